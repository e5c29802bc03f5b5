//! The CSV files that hold every run, feature, test, front and migration.

use swarmsift_store::Store;
use swarmsift_study::{FrontMember, Protocol, SearchResult};
use swarmsift_types::Migration;

use super::columns::{
    COMPARISON_COLUMNS, CsvColumn, CsvHeaders, RUN_COLUMNS, fields, headers, imported_metrics, per_run_header,
    positive_column, space_separated,
};
use crate::folder::{Folder, SheetFile, WriteError};
use crate::results::Analysis;
use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::rows::{self, RunRow, SweptFields};
use crate::results::run_group::{selection_counts, top_features};
use crate::results::run_metrics::{fold_score, outer_folds};
use crate::results::traces::TraceStats;
use crate::sheet::Value;
use crate::{ReportError, values};

/// A dataset's most selected features: each one's position, and how many runs of each algorithm selected it.
pub type TopFeatures = Vec<(usize, Vec<usize>)>;

/// How many of a dataset's most selected features its figure shows.
const MAX_FEATURES_DRAWN: usize = 20;

/// The columns of an outer fold of a `nested-cv` run, after its number and scores.
const OUTER_FOLD_COLUMNS: &[CsvColumn<SearchResult>] = &[
    ("fitness", |search| search.score.fitness.into()),
    ("size", |search| search.selected.len().into()),
    ("evaluations", |search| search.evaluations.into()),
    ("selected", |search| space_separated(&search.selected).into()),
];

const MIGRATION_COLUMNS: &[CsvColumn<Migration>] = &[
    ("iteration", |migration| migration.iteration.into()),
    ("from", |migration| migration.from.into()),
    ("to", |migration| migration.to.into()),
    ("fitness", |migration| migration.fitness.into()),
    ("size", |migration| migration.size.into()),
    ("accepted", |migration| migration.accepted.into()),
];

const FRONT_COLUMNS: &[CsvColumn<FrontMember>] = &[
    ("size", |member| member.score.size.into()),
    ("search_error", |member| member.score.error.into()),
    ("held_out_error", |member| member.test_error.into()),
    ("selected", |member| space_separated(&member.selected).into()),
];

/// A CSV file that is created with its first row.
struct LazyFile {
    name: &'static str,
    header: Vec<String>,
    sheet: Option<SheetFile>,
}

impl LazyFile {
    fn new(name: &'static str, header: Vec<String>) -> Self {
        Self {
            name,
            header,
            sheet: None,
        }
    }

    /// Creates the file if need be. Call it for a file that must exist even without rows.
    fn open(&mut self, folder: &mut Folder) -> Result<&mut SheetFile, WriteError> {
        match &mut self.sheet {
            Some(sheet) => Ok(sheet),
            unopened => Ok(unopened.insert(folder.sheet(self.name, &self.header)?)),
        }
    }

    /// Adds a row about one run, for a header from [`per_run_header`].
    fn append<'a>(
        &mut self,
        folder: &mut Folder,
        (results, (dataset, algorithm), seed): (&'a ResultGrid, GridIndex, u64),
        fields: impl IntoIterator<Item = Value<'a>>,
    ) -> Result<(), WriteError> {
        let name = values![results.dataset_name(dataset), results.label(algorithm), seed];
        let swept: Vec<Value> = results.algorithms[algorithm].swept_fields(&results.swept_columns);
        self.open(folder)?.row(name.into_iter().chain(fields).chain(swept))
    }

    /// Adds a row whose last columns are those of `swept`.
    fn append_swept<'a>(
        &mut self,
        folder: &mut Folder,
        fields: impl IntoIterator<Item = Value<'a>>,
        swept: &SweptFields,
    ) -> Result<(), WriteError> {
        let columns = &self.header[self.header.len() - swept.len()..];
        let swept: Vec<Value> = columns.iter().map(|column| swept[column].clone()).collect();
        self.open(folder)?.row(fields.into_iter().chain(swept))
    }

    fn finish(self) -> Result<(), WriteError> {
        self.sheet.map_or(Ok(()), SheetFile::finish)
    }
}

/// Writes `runs.csv`, `times.csv`, `outer-folds.csv`, `front-indicators.csv` and `features/`, and returns each dataset's
/// most selected features. Only the runs of one algorithm on one dataset are in memory at a time.
pub fn write_runs(store: &Store, results: &ResultGrid, folder: &mut Folder) -> Result<Vec<TopFeatures>, ReportError> {
    let CsvHeaders { runs, times, .. } = CsvHeaders::new(results);
    let (mut runs_file, mut times_file) = (LazyFile::new("runs.csv", runs), LazyFile::new("times.csv", times));
    let fold_scores = results.metrics.by_fold.iter();
    let of_folds = ["fold"]
        .into_iter()
        .chain(fold_scores.clone().map(|metric| metric.name()));
    let of_folds = of_folds.chain(headers(OUTER_FOLD_COLUMNS));
    let mut folds_file = LazyFile::new("outer-folds.csv", per_run_header(results, of_folds));
    let of_fronts = per_run_header(results, Metric::OF_FRONTS.map(Metric::name));
    let mut fronts_file = LazyFile::new("front-indicators.csv", of_fronts);
    runs_file.open(folder)?;
    times_file.open(folder)?;
    if results.protocol() == Protocol::NestedCv {
        folds_file.open(folder)?;
    }

    let mut most_selected = Vec::new();
    for (dataset, dataset_results) in results.datasets.iter().enumerate() {
        let mut counts = Vec::new();
        for (algorithm, group) in dataset_results.runs[..results.computed()].iter().enumerate() {
            let runs = group.read_full_results(store)?;
            for (metrics, run) in &runs {
                let row = RunRow::new(results, (dataset, algorithm), metrics, run);
                let name = (results, (dataset, algorithm), row.seed);
                let of = |list: &'static [Metric]| list.iter().map(|&metric| Value::from(metrics.get(metric)));
                let positive =
                    positive_column(results).map(|_| row.positive_class.as_deref().map(Value::number_or_text).into());
                let first = of(results.metrics.main).chain(fields(RUN_COLUMNS, &row));
                runs_file.append(folder, name, first.chain(of(results.metrics.further)).chain(positive))?;
                times_file.append(folder, name, values![row.seconds])?;
                for (number, search) in outer_folds(run).iter().enumerate() {
                    let scores = fold_scores
                        .clone()
                        .map(|&metric| Value::from(fold_score(search, metric)));
                    folds_file.append(
                        folder,
                        name,
                        values![number]
                            .into_iter()
                            .chain(scores)
                            .chain(fields(OUTER_FOLD_COLUMNS, search)),
                    )?;
                }
                if metrics.get(Metric::FrontSize).is_some() {
                    fronts_file.append(folder, name, of(&Metric::OF_FRONTS))?;
                }
            }
            let features = dataset_results.entry.features();
            counts.push(selection_counts(runs.iter().map(|(_, run)| run), features));
        }
        most_selected.push(write_features(results, dataset, &counts, folder)?);
    }
    for file in [runs_file, times_file, folds_file, fronts_file] {
        file.finish()?;
    }
    Ok(most_selected)
}

/// Writes `comparisons.csv` and, where they have rows, `failures.csv`, the judges' files and `imported.csv`.
pub fn write_rows(analysis: &Analysis, folder: &mut Folder) -> Result<(), WriteError> {
    let (results, headers) = (&analysis.results, CsvHeaders::new(&analysis.results));
    let mut comparisons = LazyFile::new("comparisons.csv", headers.comparisons);
    comparisons.open(folder)?;
    for row in rows::comparisons(analysis) {
        comparisons.append_swept(folder, fields(COMPARISON_COLUMNS, &row), &row.swept)?;
    }
    let mut of_judges = LazyFile::new("judge-comparisons.csv", headers.judge_comparisons);
    for row in analysis.judges.iter().flat_map(rows::comparisons) {
        let judge = values![row.judge.as_ref()].into_iter();
        of_judges.append_swept(folder, judge.chain(fields(COMPARISON_COLUMNS, &row)), &row.swept)?;
    }
    let mut failures = LazyFile::new("failures.csv", headers.failures);
    for run in rows::failures(results) {
        failures.append_swept(
            folder,
            values![&run.dataset, &run.algorithm, run.seed, &run.reason],
            &run.swept,
        )?;
    }
    let mut judges = LazyFile::new("judges.csv", headers.judges);
    for run in rows::judged_runs(analysis) {
        let name = values![&run.dataset, &run.algorithm, run.seed, &run.judge].into_iter();
        let scores = results.metrics.scores().map(|metric| run.scores[&metric].into());
        judges.append_swept(folder, name.chain(scores).chain(values![run.estimate]), &run.swept)?;
    }
    let mut judge_failures = LazyFile::new("judge-failures.csv", headers.judge_failures);
    for run in rows::judge_failures(analysis) {
        let row = values![&run.dataset, &run.algorithm, run.seed, run.judge.as_ref(), &run.reason];
        judge_failures.append_swept(folder, row, &run.swept)?;
    }
    let mut imported = LazyFile::new("imported.csv", headers.imported);
    for run in rows::imported_runs(results) {
        let name = values![&run.dataset, &run.algorithm, run.seed, run.kind].into_iter();
        let scores = imported_metrics(results).map(|metric| run.scores[&metric].into());
        imported.open(folder)?.row(name.chain(scores))?;
    }
    [comparisons, of_judges, failures, judges, judge_failures, imported]
        .into_iter()
        .try_for_each(LazyFile::finish)
}

/// Writes one dataset's file in `features/`. `counts[algorithm][feature]` is how many runs selected the feature.
fn write_features(
    results: &ResultGrid,
    dataset: usize,
    counts: &[Vec<usize>],
    folder: &mut Folder,
) -> Result<TopFeatures, WriteError> {
    let dataset = &results.datasets[dataset];
    let labels = (0..counts.len()).map(|algorithm| format!("chosen by {}", results.label(algorithm)));
    let header = ["position", "feature"].map(str::to_owned).into_iter().chain(labels);
    let mut sheet = folder.sheet(&format!("features/{}.csv", dataset.file_stem), header)?;
    let counts_of = |feature: usize| counts.iter().map(move |by_feature| by_feature[feature]);
    let mut totals = Vec::with_capacity(dataset.entry.features());
    for (feature, name) in dataset.entry.feature_names.iter().enumerate() {
        let by_algorithm = counts_of(feature).map(Value::from);
        sheet.row(values![feature, name].into_iter().chain(by_algorithm))?;
        totals.push(counts_of(feature).sum());
    }
    sheet.finish()?;
    let top = top_features(totals, MAX_FEATURES_DRAWN).into_iter();
    Ok(top
        .map(|(feature, _)| (feature, counts_of(feature).collect()))
        .collect())
}

/// Reads the runs' traces for the figures. It writes `fronts.csv` and `migrations.csv` in the same pass, since traces
/// are too large to read twice.
pub struct TraceReader {
    fronts_file: LazyFile,
    migrations_file: LazyFile,
}

impl TraceReader {
    pub fn new(results: &ResultGrid) -> Self {
        Self {
            fronts_file: LazyFile::new("fronts.csv", per_run_header(results, headers(FRONT_COLUMNS))),
            migrations_file: LazyFile::new("migrations.csv", per_run_header(results, headers(MIGRATION_COLUMNS))),
        }
    }

    /// Reads the traces of one algorithm on one dataset.
    pub fn read(
        &mut self,
        store: &Store,
        results: &ResultGrid,
        index: GridIndex,
        folder: &mut Folder,
    ) -> Result<TraceStats, ReportError> {
        let group = results.runs(index);
        let mut stats = TraceStats::default();
        for seed in group.finished.iter().map(|run| run.seed) {
            let Some(mut detail) = group.read_detail(store, seed)? else {
                continue;
            };
            let name = (results, index, seed);
            stats.add_trace(&detail.trace);
            for migration in &detail.migrations {
                self.migrations_file
                    .append(folder, name, fields(MIGRATION_COLUMNS, migration))?;
                stats.add_migration(migration);
            }
            for member in &mut detail.front {
                if !results.protocol().is_held_out() {
                    member.test_error = None;
                }
                self.fronts_file.append(folder, name, fields(FRONT_COLUMNS, member))?;
            }
            if !detail.front.is_empty() {
                stats.add_front(seed, detail.front);
            }
        }
        Ok(stats)
    }

    pub fn finish(self) -> Result<(), WriteError> {
        self.fronts_file.finish()?;
        self.migrations_file.finish()
    }
}

/// Whether the file with this path in a results folder holds times, which differ from one repeat to the next.
pub fn holds_times(name: &str) -> bool {
    ["times.csv", "tables/time.csv", "tables/time.tex"].contains(&name)
}
