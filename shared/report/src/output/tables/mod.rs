//! The tables of a study's report.

mod across_datasets;
mod imported;
mod judges;
mod scores;
mod searches;
mod setup;
mod significance;

pub use across_datasets::{friedman, ranks, standings, win_tie_loss};
pub use imported::against_imported;
pub use judges::judges;
pub use scores::{main_scores, metric, overview};
pub use searches::{exploration, fronts, overfitting, stability};
pub use setup::{algorithms, datasets, findings, missing};
pub use significance::{differences, intervals, p_values};
use swarmsift_stats::Interval;

use crate::results::algorithm_view::mark_notes;
use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::pairwise::describe_test;
use crate::sheet::Value;
use crate::table::{Cell, Table, TableBuilder};
use crate::text::count;

/// From this many datasets on, tables put the algorithms side by side, as papers do.
pub const MIN_DATASETS_TO_PIVOT: usize = 3;

/// A table of the report, in the two forms that it is written in.
pub struct ReportTable {
    /// The stem of its files in `tables/`.
    pub stem: String,
    /// The form for the page and for LaTeX, which may be pivoted.
    pub shown: Table,
    /// The long form for the CSV and the workbook, with one row for each thing measured.
    pub data: Table,
}

impl ReportTable {
    /// Shows a table as it is.
    pub fn plain(stem: &str, table: Table) -> Self {
        Self {
            stem: stem.to_owned(),
            shown: table.clone(),
            data: table,
        }
    }

    /// Shows a table that has the same algorithms under every dataset. A single dataset moves into the title, and
    /// several get a count of their significance marks.
    pub fn by_dataset(stem: &str, results: &ResultGrid, data: Table) -> Self {
        let shown = match results.datasets.len() {
            1 => data.clone().with_first_key_in_title(),
            datasets => data.clone().with_tally(data.rows() / datasets),
        };
        let stem = stem.to_owned();
        Self { stem, shown, data }
    }

    /// The same, pivoted if the datasets are many.
    fn grid(stem: &str, results: &ResultGrid, data: Table) -> Self {
        let (datasets, mut table) = (results.datasets.len(), Self::by_dataset(stem, results, data));
        if datasets >= MIN_DATASETS_TO_PIVOT {
            table.shown = table.shown.pivot(table.data.rows() / datasets);
        }
        table
    }
}

fn algorithm_cell(results: &ResultGrid, algorithm: usize) -> Cell {
    Cell::new(results.label(algorithm).to_owned(), results.name(algorithm))
}

/// The cell for where the control would be compared with itself.
fn control_cell() -> Cell {
    Cell::new(Value::Missing, "control")
}

/// Starts a table with a row for each dataset and algorithm in `indices`.
fn grid_table<'a>(
    results: &ResultGrid,
    title: impl AsRef<str>,
    indices: &'a [GridIndex],
) -> TableBuilder<'a, GridIndex> {
    Table::of(title, indices)
        .key("dataset", "Dataset", |&(dataset, _)| {
            Cell::text(results.dataset_name(dataset))
        })
        .key("algorithm", "Algorithm", |&(_, algorithm)| {
            algorithm_cell(results, algorithm)
        })
}

/// Finishes a table of results with the columns that describe each algorithm, and the notes on the marks in names.
fn finish_results_table<T>(results: &ResultGrid, table: TableBuilder<T>, algorithm: impl Fn(&T) -> usize) -> Table {
    let notes = mark_notes(table.items().iter().map(|item| &results.algorithms[algorithm(item)]));
    let table = table.csv_only_columns(&results.tag_columns(), |item| results.tags(algorithm(item)));
    notes.into_iter().fold(table, TableBuilder::note).finish()
}

/// The same for a [`grid_table`].
fn finish_grid_table(results: &ResultGrid, table: TableBuilder<GridIndex>) -> Table {
    finish_results_table(results, table, |&(_, algorithm)| algorithm)
}

/// The note that explains the significance marks. It is empty for a single algorithm.
fn significance_note(results: &ResultGrid) -> String {
    match results.algorithms.len() {
        1 => String::new(),
        _ => format!(
            "+ and − mark those significantly better and worse than {} ({}).",
            results.name(results.control),
            describe_test(results)
        ),
    }
}

/// `30 seeds`, or `at most 30 seeds` if runs are missing. Imported results have seeds of their own.
fn describe_seeds(results: &ResultGrid) -> String {
    let is_complete = results.finished() == results.planned();
    let at_most = if is_complete { "" } else { "at most " };
    let others = if results.has_imported() {
        ", unless imported"
    } else {
        ""
    };
    format!("{at_most}{}{others}", count(results.plan.seeds.len(), "seed"))
}

fn value_cell(metric: Metric, value: Option<f64>) -> Cell {
    Cell::number(value, |value| metric.format(value))
}

/// Adds an interval, which is shown as one column and written to the CSV as `{name}_low` and `{name}_high`.
fn interval_columns<'a, T>(
    table: TableBuilder<'a, T>,
    name: &str,
    heading: &str,
    format: impl Fn(f64) -> String,
    interval: impl Fn(&T) -> Option<Interval>,
) -> TableBuilder<'a, T> {
    let show = |Interval { low, high }| Cell::text(format!("[{}, {}]", format(low), format(high)));
    table
        .number("", heading, |item| interval(item).map_or_else(Cell::missing, show))
        .csv_only(&format!("{name}_low"), |item| {
            interval(item).map(|interval| interval.low)
        })
        .csv_only(&format!("{name}_high"), |item| {
            interval(item).map(|interval| interval.high)
        })
}
