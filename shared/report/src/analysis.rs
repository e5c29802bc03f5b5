//! A study's results as typed, owned rows, for programs that do not want to read the CSV files.
//!
//! ```no_run
//! use swarmsift_report::ReportFilter;
//! use swarmsift_report::analysis::{Metric, analyse};
//! use swarmsift_store::Store;
//!
//! let store = Store::open("results".as_ref())?;
//! let results = analyse(&store, store.latest_study()?, &ReportFilter::default())?;
//! for run in &results.runs {
//!     println!("{} on {}: {:?} with {:?}", run.algorithm, run.dataset, run.score(Metric::Auc), run.selected_names);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use serde::Serialize;
pub use swarmsift_stats::{Magnitude, PValueMethod, Test, Verdict, WinTieLoss};
use swarmsift_store::Store;
use swarmsift_study::StudyId;

pub use crate::output::{CsvHeaders, Summary};
pub use crate::results::metrics::Metric;
pub use crate::results::rows::{Comparison, FailedRun, ImportedRun, JudgedRun, RunRow, Scores, Standing, SweptFields};
use crate::results::{Analysis, rows};
use crate::{ReportError, ReportFilter};

/// The results of a study, or of the part of it that a [`ReportFilter`] names.
#[derive(Clone, Debug, Serialize)]
pub struct StudyResults {
    /// The headline, its caveats, and each algorithm's means. Its `Display` is the text that ends a run.
    pub summary: Summary,
    /// The finished runs, by dataset, then algorithm, then seed: the rows of `runs.csv`.
    pub runs: Vec<RunRow>,
    /// The tests between two algorithms on one dataset: the rows of `comparisons.csv`.
    pub comparisons: Vec<Comparison>,
    /// The ranking across datasets, by metric and then from the best algorithm down. The headline score comes first.
    pub standings: Vec<Standing>,
    /// The runs that failed: the rows of `failures.csv`.
    pub failures: Vec<FailedRun>,
    /// Each judge's scores of each run: the rows of `judges.csv`.
    pub judges: Vec<JudgedRun>,
    /// The tests on those scores: the rows of `judge-comparisons.csv`.
    pub judge_comparisons: Vec<Comparison>,
    /// The runs that a judge failed on: the rows of `judge-failures.csv`.
    pub judge_failures: Vec<FailedRun>,
    /// The results that were computed elsewhere: the rows of `imported.csv`.
    pub imported: Vec<ImportedRun>,
    /// The columns of those files, which depend on the task and on what is swept.
    pub headers: CsvHeaders,
}

/// Analyses the runs of `study` that have finished so far. It writes no file.
pub fn analyse(store: &Store, study: StudyId, filter: &ReportFilter) -> Result<StudyResults, ReportError> {
    let stored = store.study(study)?;
    let analysis = Analysis::read(store, &stored, filter)?;
    let results = &analysis.results;
    let mut runs = Vec::with_capacity(results.finished());
    for index @ (dataset, _) in results.indices() {
        let feature_names = &results.datasets[dataset].entry.feature_names;
        for (metrics, run) in results.runs(index).read_full_results(store)? {
            runs.push(RunRow::new(results, index, metrics, &run).with_names(feature_names));
        }
    }
    Ok(StudyResults {
        summary: Summary::new(&analysis),
        runs,
        comparisons: rows::comparisons(&analysis).collect(),
        standings: rows::standings(&analysis),
        failures: rows::failures(results).collect(),
        judges: rows::judged_runs(&analysis).collect(),
        judge_comparisons: analysis.judges.iter().flat_map(rows::comparisons).collect(),
        judge_failures: rows::judge_failures(&analysis).collect(),
        imported: rows::imported_runs(results).collect(),
        headers: CsvHeaders::new(results),
    })
}
