//! The columns of the main CSV files.

use serde::Serialize;

use crate::results::grid::ResultGrid;
use crate::results::metrics::Metric;
use crate::results::rows::{Comparison, RunRow};
use crate::sheet::Value;

/// A CSV column: its header, and how to get its value from a row.
pub type CsvColumn<Row> = (&'static str, fn(&Row) -> Value<'_>);

pub fn headers<Row>(columns: &[CsvColumn<Row>]) -> impl Iterator<Item = &'static str> {
    columns.iter().map(|(header, _)| *header)
}

pub fn fields<'a, Row>(columns: &[CsvColumn<Row>], row: &'a Row) -> impl Iterator<Item = Value<'a>> {
    columns.iter().map(move |(_, value)| value(row))
}

/// The columns of `runs.csv` between the main scores and the further ones. None may depend on the time or the machine.
pub const RUN_COLUMNS: &[CsvColumn<RunRow>] = &[
    ("fitness", |run| run.fitness.into()),
    ("search_error", |run| run.search_error.into()),
    ("size", |run| run.size.into()),
    ("evaluations", |run| run.evaluations.into()),
    ("protocol", |run| run.protocol.to_string().into()),
    ("estimate", |run| run.estimate.into()),
    ("reconstructed", |run| run.reconstructed.into()),
    ("selected", |run| space_separated(&run.selected).into()),
];

pub const COMPARISON_COLUMNS: &[CsvColumn<Comparison>] = &[
    ("dataset", |row| row.dataset.as_str().into()),
    ("metric", |row| row.metric.name().into()),
    ("a", |row| row.a.as_str().into()),
    ("b", |row| row.b.as_str().into()),
    ("test", |row| row.test.name().into()),
    ("p", |row| row.p.into()),
    ("p_holm", |row| row.p_holm.into()),
    ("a12", |row| row.a12.into()),
    ("verdict", |row| row.verdict.name().into()),
    ("magnitude", |row| row.magnitude.name().into()),
    ("rank_biserial", |row| row.rank_biserial.into()),
    ("method", |row| row.method.name().into()),
    ("n", |row| row.n.into()),
    ("pairs", |row| row.pairs.into()),
    ("dropped", |row| row.dropped.into()),
    ("family", |row| <&str>::from(row.family).into()),
    ("difference", |row| row.difference.into()),
    ("same_rows_low", |row| row.same_rows_low.into()),
    ("same_rows_high", |row| row.same_rows_high.into()),
    ("new_rows_low", |row| row.new_rows_low.into()),
    ("new_rows_high", |row| row.new_rows_high.into()),
    ("p_corrected", |row| row.p_corrected.into()),
    ("estimate", |row| row.estimate.into()),
    ("reconstructed", |row| row.reconstructed.into()),
    ("imported", |row| row.imported.into()),
];

pub fn space_separated(features: &[u32]) -> String {
    let mut digits = itoa::Buffer::new();
    let mut text = String::with_capacity(5 * features.len());
    for &feature in features {
        text.push_str(digits.format(feature));
        text.push(' ');
    }
    text.pop();
    text
}

/// The column that names the positive class, for a task that has classes.
pub fn positive_column(results: &ResultGrid) -> Option<&'static str> {
    let has_classes = results.datasets[0].entry.task.is_classification();
    has_classes.then_some("positive_class")
}

/// The metrics that results can be imported with.
pub fn imported_metrics(results: &ResultGrid) -> impl Iterator<Item = Metric> + use<> {
    results.metrics.scores().chain([Metric::Size])
}

/// The header of a file whose rows each belong to one run: its name, `columns`, and its swept values.
pub fn per_run_header(results: &ResultGrid, columns: impl IntoIterator<Item = &'static str>) -> Vec<String> {
    let names = ["dataset", "algorithm", "seed"].into_iter().chain(columns);
    names.map(str::to_owned).chain(results.swept_columns.clone()).collect()
}

/// The headers of the main CSV files. They name the fields of an empty table, which has no row to show them.
#[derive(Clone, Debug, Serialize)]
pub struct CsvHeaders {
    /// The header of `runs.csv`.
    pub runs: Vec<String>,
    /// The header of `times.csv`.
    pub times: Vec<String>,
    /// The header of `comparisons.csv`.
    pub comparisons: Vec<String>,
    /// The header of `failures.csv`.
    pub failures: Vec<String>,
    /// The header of `judges.csv`.
    pub judges: Vec<String>,
    /// The header of `judge-comparisons.csv`.
    pub judge_comparisons: Vec<String>,
    /// The header of `judge-failures.csv`.
    pub judge_failures: Vec<String>,
    /// The header of `imported.csv`.
    pub imported: Vec<String>,
}

impl CsvHeaders {
    pub(crate) fn new(results: &ResultGrid) -> Self {
        let names = |metrics: &'static [Metric]| metrics.iter().map(|metric| metric.name());
        let (main, further) = (|| names(results.metrics.main), || names(results.metrics.further));
        let runs = main()
            .chain(headers(RUN_COLUMNS))
            .chain(further())
            .chain(positive_column(results));
        let of_side = |side| {
            results
                .swept_columns
                .iter()
                .map(move |column| format!("{side}_{column}"))
        };
        let comparisons = Vec::from_iter(
            headers(COMPARISON_COLUMNS)
                .map(str::to_owned)
                .chain(of_side("a"))
                .chain(of_side("b")),
        );
        let imported = imported_metrics(results).map(Metric::name);
        Self {
            runs: per_run_header(results, runs),
            times: per_run_header(results, ["seconds"]),
            failures: per_run_header(results, ["reason"]),
            judges: per_run_header(
                results,
                ["judge"].into_iter().chain(main()).chain(further()).chain(["estimate"]),
            ),
            judge_comparisons: [vec!["judge".to_owned()], comparisons.clone()].concat(),
            judge_failures: per_run_header(results, ["judge", "reason"]),
            imported: Vec::from_iter(
                ["dataset", "algorithm", "seed", "kind"]
                    .into_iter()
                    .chain(imported)
                    .map(str::to_owned),
            ),
            comparisons,
        }
    }
}
