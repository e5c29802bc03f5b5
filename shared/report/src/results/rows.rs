//! The results as flat, owned rows. The CSV files are written from these, and fields are named as their columns are.

use std::collections::BTreeMap;

use serde::Serialize;
use swarmsift_stats::{Magnitude, PValueMethod, Test, Verdict, WinTieLoss};
use swarmsift_study::{HolmFamily, Protocol, RunResult};

use super::Analysis;
use super::grid::{GridIndex, ResultGrid};
use super::metrics::Metric;
use super::run_metrics::RunMetrics;
use crate::sheet::Value;

/// Values by metric. One that is undefined, such as the AUC of a model without probabilities, is `None`.
pub type Scores = BTreeMap<Metric, Option<f64>>;

/// An algorithm's swept values by their columns, such as `param_population` and `fitness_alpha`.
pub type SweptFields = BTreeMap<String, Value<'static>>;

fn scores(results: &ResultGrid, run: &RunMetrics) -> Scores {
    results
        .metrics
        .scores()
        .map(|metric| (metric, run.get(metric)))
        .collect()
}

/// `prefix` comes before each column.
fn swept_fields(results: &ResultGrid, algorithm: usize, prefix: &str) -> SweptFields {
    let columns = results.swept_columns.iter().map(|column| format!("{prefix}{column}"));
    columns
        .zip(results.algorithms[algorithm].swept_fields(&results.swept_columns))
        .collect()
}

/// One finished run: one algorithm on one dataset under one seed. Scores are fractions, not percentages.
///
/// Under `nested-cv` the scores are pooled over the outer folds, while the subset and its fitness come from a last
/// search on all rows.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RunRow {
    /// The dataset's name.
    pub dataset: String,
    /// The algorithm's label.
    pub algorithm: String,
    /// The seed of the split and of the search.
    pub seed: u64,
    /// The task's scores, such as accuracy and AUC. `estimate` says whether their rows were held out.
    #[serde(flatten)]
    pub scores: Scores,
    /// The class that sensitivity, specificity, precision and F1 are about, if there are two.
    pub positive_class: Option<String>,
    /// The subset's fitness in the search. Lower is better.
    pub fitness: f64,
    /// The error term of that fitness.
    pub search_error: f64,
    /// The number of features selected.
    pub size: usize,
    /// The number of subsets scored, repeats included.
    pub evaluations: u64,
    /// The validation protocol.
    pub protocol: Protocol,
    /// `held out` if the search never saw the scored rows, and otherwise `optimistic`.
    pub estimate: &'static str,
    /// Whether the algorithm was reconstructed from an incomplete description.
    pub reconstructed: bool,
    /// The positions of the selected features, from 0, ascending.
    pub selected: Vec<u32>,
    /// The names of those features, in the same order.
    pub selected_names: Vec<String>,
    /// CPU time. It is the only field that differs between repeats, so it is in `times.csv`.
    pub seconds: f64,
    /// The values that its algorithm has in a sweep.
    #[serde(flatten)]
    pub swept: SweptFields,
}

impl RunRow {
    /// Builds the row without `selected_names`, which no file holds and which are costly on wide data.
    pub(crate) fn new(
        results: &ResultGrid,
        (dataset, algorithm): GridIndex,
        metrics: &RunMetrics,
        run: &RunResult,
    ) -> Self {
        let (search, entry) = (run.answer(), results.datasets[dataset].entry);
        Self {
            dataset: results.dataset_name(dataset).to_owned(),
            algorithm: results.label(algorithm).to_owned(),
            seed: metrics.seed,
            scores: scores(results, metrics),
            positive_class: entry
                .positive_class()
                .map(|class| entry.classes[class as usize].clone()),
            fitness: search.score.fitness,
            search_error: search.score.error,
            size: search.selected.len(),
            evaluations: run.evaluations(),
            protocol: results.protocol(),
            estimate: results.estimate(),
            reconstructed: results.algorithms[algorithm].is_reconstructed,
            selected: search.selected.clone(),
            selected_names: Vec::new(),
            seconds: run.seconds,
            swept: swept_fields(results, algorithm, ""),
        }
    }

    /// One of its `scores`.
    pub fn score(&self, metric: Metric) -> Option<f64> {
        *self.scores.get(&metric)?
    }

    /// Fills in `selected_names` from the names of all the dataset's features.
    pub(crate) fn with_names(mut self, feature_names: &[String]) -> Self {
        let name = |&feature: &u32| feature_names.get(feature as usize).cloned().unwrap_or_default();
        self.selected_names = self.selected.iter().map(name).collect();
        self
    }
}

/// A run that ended in an error.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct FailedRun {
    /// The dataset's name.
    pub dataset: String,
    /// The algorithm's label.
    pub algorithm: String,
    /// The run's seed.
    pub seed: u64,
    /// The judge that failed on it, if the run itself finished.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<String>,
    /// The error's message.
    pub reason: String,
    /// The values that its algorithm has in a sweep.
    #[serde(flatten)]
    pub swept: SweptFields,
}

/// The failed runs, in plan order.
pub fn failures(results: &ResultGrid) -> impl Iterator<Item = FailedRun> {
    results
        .indices()
        .into_iter()
        .flat_map(move |index @ (dataset, algorithm)| {
            results
                .runs(index)
                .failures
                .iter()
                .map(move |(seed, reason)| FailedRun {
                    dataset: results.dataset_name(dataset).to_owned(),
                    algorithm: results.label(algorithm).to_owned(),
                    seed: *seed,
                    judge: results.judge.as_ref().map(|judge| judge.label.to_owned()),
                    reason: reason.clone(),
                    swept: swept_fields(results, algorithm, ""),
                })
        })
}

/// The runs that a judge failed on, by judge and then in plan order.
pub fn judge_failures(analysis: &Analysis) -> impl Iterator<Item = FailedRun> {
    analysis.judges.iter().flat_map(|judged| failures(&judged.results))
}

/// A two-sided Wilcoxon test of algorithm `a` against `b`, on one dataset and one metric.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    /// The dataset's name.
    pub dataset: String,
    /// What was compared: a score, size, fitness or an indicator of fronts.
    pub metric: Metric,
    /// The first algorithm's label. The control is always `a`.
    pub a: String,
    /// The second algorithm's label.
    pub b: String,
    /// Signed-rank or rank-sum.
    pub test: Test,
    /// The p-value before correction.
    pub p: f64,
    /// The p-value after Holm's correction over `family`.
    pub p_holm: f64,
    /// Vargha and Delaney's effect size: the chance that a run of `a` is better than a run of `b`.
    pub a12: f64,
    /// The outcome for `a`.
    pub verdict: Verdict,
    /// The size of `a12` in words.
    pub magnitude: Magnitude,
    /// The rank-biserial correlation. It is positive when `a` is better.
    pub rank_biserial: f64,
    /// How the p-value was computed.
    pub method: PValueMethod,
    /// The number of values that the test ranked.
    pub n: usize,
    /// The number of seeds that both algorithms finished. Runs that are imported from other splits have none.
    pub pairs: usize,
    /// The number of seeds that either did not finish.
    pub dropped: usize,
    /// Which tests Holm's correction covered together.
    pub family: HolmFamily,
    /// The mean of `a - b` over the pairs.
    pub difference: Option<f64>,
    /// The low end of the difference's 95% interval for further splits of the same rows.
    pub same_rows_low: Option<f64>,
    /// The high end of that interval.
    pub same_rows_high: Option<f64>,
    /// The low end of Nadeau and Bengio's 95% interval for new rows. Only held-out accuracies have one.
    pub new_rows_low: Option<f64>,
    /// The high end of that interval.
    pub new_rows_high: Option<f64>,
    /// The p-value of Nadeau and Bengio's corrected t test, which goes with the interval for new rows.
    pub p_corrected: Option<f64>,
    /// `held out` or `optimistic`.
    pub estimate: &'static str,
    /// Whether either algorithm was reconstructed from an incomplete description.
    pub reconstructed: bool,
    /// Whether either algorithm's results were computed elsewhere.
    pub imported: bool,
    /// The judge whose scores were compared, unless they are those of the fitness's model.
    pub judge: Option<String>,
    /// The values that the two have in a sweep, with `a_` or `b_` before their columns.
    #[serde(flatten)]
    pub swept: SweptFields,
}

/// Every pairwise test, by dataset, then metric, then pair.
pub fn comparisons(analysis: &Analysis) -> impl Iterator<Item = Comparison> {
    let results = &analysis.results;
    analysis.pairwise.all.iter().map(move |test| {
        let (result, intervals) = (test.result, test.intervals);
        Comparison {
            dataset: results.dataset_name(test.dataset).to_owned(),
            metric: test.metric,
            a: results.label(test.a).to_owned(),
            b: results.label(test.b).to_owned(),
            test: result.test,
            p: result.p,
            p_holm: test.p_holm,
            a12: result.a12,
            verdict: test.verdict(),
            magnitude: Magnitude::of(result.a12),
            rank_biserial: result.effect,
            method: result.method,
            n: result.n,
            pairs: test.pairs.unwrap_or(0),
            dropped: test
                .pairs
                .map_or(0, |pairs| results.plan.seeds.len().saturating_sub(pairs)),
            family: results.statistics.family,
            difference: test.difference,
            same_rows_low: intervals.plain.map(|interval| interval.low),
            same_rows_high: intervals.plain.map(|interval| interval.high),
            new_rows_low: intervals.corrected.map(|interval| interval.low),
            new_rows_high: intervals.corrected.map(|interval| interval.high),
            p_corrected: intervals.p_corrected,
            estimate: results.estimate(),
            reconstructed: results.algorithms[test.a].is_reconstructed || results.algorithms[test.b].is_reconstructed,
            imported: [test.a, test.b]
                .iter()
                .any(|&algorithm| results.algorithms[algorithm].is_imported()),
            judge: results.judge.as_ref().map(|judge| judge.label.to_owned()),
            swept: swept_fields(results, test.a, "a_")
                .into_iter()
                .chain(swept_fields(results, test.b, "b_"))
                .collect(),
        }
    })
}

/// One algorithm's rank across datasets on one metric. Each dataset counts once, by its mean over seeds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    /// What is ranked: a score, share of features, an indicator of fronts or, if all algorithms share one, fitness.
    pub metric: Metric,
    /// The algorithm's label.
    pub algorithm: String,
    /// The number of datasets ranked: those on which every ranked algorithm has a finished run.
    pub datasets: usize,
    /// The metric's mean over those datasets.
    pub mean: f64,
    /// The Friedman mean rank. 1 is the best.
    pub mean_rank: f64,
    /// The datasets on which the control significantly wins, ties and loses against this algorithm.
    pub control_record: Option<WinTieLoss>,
    /// The Holm-adjusted p-value of a signed-rank test against the control. It needs two datasets.
    pub p_holm: Option<f64>,
    /// The outcome of that test for the control. It is a tie if Friedman's test finds no difference.
    pub control_verdict: Option<Verdict>,
    /// The p-value of Friedman's test over all algorithms, by Iman and Davenport's F. It needs two datasets and three
    /// algorithms.
    pub p_friedman: Option<f64>,
    /// `held out` or `optimistic`.
    pub estimate: &'static str,
    /// Whether the algorithm was reconstructed from an incomplete description.
    pub reconstructed: bool,
    /// Whether its results were computed elsewhere.
    pub imported: bool,
}

/// Every ranking's algorithms, the best first.
pub fn standings(analysis: &Analysis) -> Vec<Standing> {
    let Analysis { results, rankings, .. } = analysis;
    let mut rows = Vec::new();
    for ranking in &rankings.by_metric {
        for position in ranking.order() {
            let algorithm = ranking.algorithms[position];
            let post_hoc = ranking.with_control[position];
            rows.push(Standing {
                metric: ranking.metric,
                algorithm: results.label(algorithm).to_owned(),
                datasets: ranking.datasets.len(),
                mean: ranking.means[position],
                mean_rank: ranking.mean_ranks[position],
                control_record: analysis.control_record(algorithm, ranking.metric),
                p_holm: post_hoc.map(|test| test.p_holm),
                control_verdict: post_hoc.map(|test| test.verdict),
                p_friedman: ranking.friedman.ok().map(|test| test.p),
                estimate: results.estimate_of(algorithm),
                imported: results.algorithms[algorithm].is_imported(),
                reconstructed: results.algorithms[algorithm].is_reconstructed,
            });
        }
    }
    rows
}

/// A judge's scores of one run's subset.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct JudgedRun {
    /// The dataset's name.
    pub dataset: String,
    /// The algorithm's label.
    pub algorithm: String,
    /// The run's seed.
    pub seed: u64,
    /// The judge's label.
    pub judge: String,
    /// The task's scores, on the same rows as the run's own.
    #[serde(flatten)]
    pub scores: Scores,
    /// `held out` or `optimistic`.
    pub estimate: &'static str,
    /// The values that its algorithm has in a sweep.
    #[serde(flatten)]
    pub swept: SweptFields,
}

/// Every judge's scores, by judge and then in plan order.
pub fn judged_runs(analysis: &Analysis) -> impl Iterator<Item = JudgedRun> {
    analysis
        .judges
        .iter()
        .zip(&analysis.results.plan.judges)
        .flat_map(|(Analysis { results, .. }, judge)| {
            results
                .indices()
                .into_iter()
                .flat_map(move |index @ (dataset, algorithm)| {
                    results.runs(index).finished.iter().map(move |run| JudgedRun {
                        dataset: results.dataset_name(dataset).to_owned(),
                        algorithm: results.label(algorithm).to_owned(),
                        seed: run.seed,
                        judge: judge.label.clone(),
                        scores: scores(results, run),
                        estimate: results.estimate(),
                        swept: swept_fields(results, algorithm, ""),
                    })
                })
        })
}

/// One imported run, or the imported means on one dataset, as it was read.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ImportedRun {
    /// The dataset's name.
    pub dataset: String,
    /// The algorithm's label.
    pub algorithm: String,
    /// The run's seed, if its file gives one.
    pub seed: Option<u64>,
    /// `run` or `mean`.
    pub kind: &'static str,
    /// The task's scores, and the size.
    #[serde(flatten)]
    pub scores: Scores,
}

/// The imported rows on the datasets that the report covers, by algorithm.
pub fn imported_runs(results: &ResultGrid) -> impl Iterator<Item = ImportedRun> {
    let imported = results.algorithms.iter().filter_map(|view| view.imported());
    let rows = imported.flat_map(|imported| imported.rows.iter().map(move |row| (imported, row)));
    rows.filter_map(|(imported, row)| {
        let dataset = &results.plan.datasets.get(row.dataset)?.name;
        let metrics = results.metrics.scores().chain([Metric::Size]);
        (results.datasets.iter().any(|covered| covered.entry.name == *dataset)).then(|| ImportedRun {
            dataset: dataset.clone(),
            algorithm: imported.label.clone(),
            seed: row.seed,
            kind: if imported.are_means { "mean" } else { "run" },
            scores: metrics
                .map(|metric| (metric, row.values.get(metric.name()).copied()))
                .collect(),
        })
    })
}
