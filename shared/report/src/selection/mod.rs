//! A selection and its predictions as text, tables, figures and files.

mod effects;
mod figures;
mod files;
mod page;
mod predictions;
mod regression;
mod tables;
mod verdict;

pub use files::{MODEL, NamedColumn, REDUCED_TABLE, ReducedTable, write};
pub use page::{Origin, selection_html};
pub use predictions::{PredictionTable, holds_predictions, prediction_text, prediction_warnings};
pub use tables::selection_text;
pub use verdict::verdict;

use swarmsift_study::ErrorMeasure;

use crate::text::fixed;

fn percent(share: f64) -> String {
    format!("{}%", fixed(100.0 * share, 1))
}

/// An interval of shares, as `71.2 to 86.7%`.
fn percent_range([low, high]: [f64; 2]) -> String {
    format!("{} to {}", fixed(100.0 * low, 1), percent(high))
}

fn measure_name(measure: ErrorMeasure) -> &'static str {
    match measure {
        ErrorMeasure::Plain => "accuracy",
        ErrorMeasure::Balanced => "balanced accuracy",
    }
}
