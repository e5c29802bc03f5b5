//! A study's results as typed rows, and as tables, figures and a page.
//!
//! [`analysis::analyse`] returns the results as plain data, and [`write()`] fills a results folder with them.
//!
//! [`selection`] does the same for the result of `select` and its predictions.
//!
//! The crate has three layers:
//! - `results` computes a study's statistics from its store, and [`analysis`] is their public form;
//! - `output` turns those into CSV files, tables, figures and `report.html`;
//! - [`table`], [`figure`], [`page`], [`sheet`], [`folder`] and [`text`] know nothing of studies, and serve any page.

pub mod access;
pub mod analysis;
mod error;
mod file_names;
mod lease;
mod output;
mod results;

pub mod figure;
pub mod folder;
pub mod page;
pub mod selection;
pub mod sheet;
pub mod table;
pub mod text;

pub use error::ReportError;
pub use output::{
    JudgeSummary, MetricSummary, PAGE, PredictionFiles, RunsUnderWay, SearchFigures, Summary, SummaryRow, holds_times,
    html_fragment, predictions_csv, summarise, write, write_with,
};
pub use results::ReportFilter;
pub use results::caveats::excerpt;
