//! Tests between two algorithms on one dataset.

use std::collections::HashMap;

use swarmsift_stats::{ALPHA, Interval, Test, TestResult, Verdict, compare, estimate_mean, holm};
use swarmsift_study::HolmFamily;

use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::run_metrics::RunMetrics;

const CONFIDENCE_LEVEL: f64 = 1.0 - ALPHA;

/// The two 95% intervals of a mean.
#[derive(Clone, Copy, Default)]
pub struct Intervals {
    /// The t interval, which holds for further splits of the same rows.
    pub plain: Option<Interval>,
    /// Nadeau and Bengio's corrected interval, which holds for new rows. Only held-out scores have one.
    pub corrected: Option<Interval>,
    /// The p-value of the corrected t test against a mean of zero.
    pub p_corrected: Option<f64>,
}

impl Intervals {
    /// The intervals for the mean of `metric`. A run that is paired with a baseline counts as its difference from it.
    pub fn of(metric: Metric, runs: &[(&RunMetrics, Option<&RunMetrics>)], test_to_train: Option<f64>) -> Self {
        let mut by_run = Vec::with_capacity(runs.len());
        // The correction is for the overlap between single splits, so under cross-validation it needs every fold.
        let mut by_split = Vec::with_capacity(runs.len());
        for &(run, baseline) in runs {
            let Some(value) = run.get(metric) else { continue };
            let splits = run.by_split(metric).iter();
            match baseline {
                Some(baseline) => {
                    by_run.extend(baseline.get(metric).map(|baseline| value - baseline));
                    by_split.extend(splits.zip(baseline.by_split(metric)).map(|(a, b)| a - b));
                }
                None => {
                    by_run.push(value);
                    by_split.extend(splits);
                }
            }
        }
        let both = runs.iter().flat_map(|&(run, baseline)| [Some(run), baseline]);
        let unit = metric.unit_of(both.filter_map(|run| run?.get(metric)));
        let estimate = |values: &[f64], ratio: f64| {
            let in_units = Vec::from_iter(values.iter().map(|value| value / unit));
            estimate_mean(&in_units, ratio, CONFIDENCE_LEVEL).ok()
        };
        let plain = estimate(&by_run, 0.0);
        let corrected = test_to_train.and_then(|ratio| estimate(&by_split, ratio));
        // Scores are pooled over a run's folds, which is not their mean where folds are unequal.
        let centre = by_run.iter().sum::<f64>() / by_run.len() as f64;
        Self {
            plain: plain.map(|estimate| Interval {
                low: unit * estimate.plain.low,
                high: unit * estimate.plain.high,
            }),
            corrected: corrected
                .map(|estimate| Interval::around(centre, unit * (estimate.corrected.high - estimate.mean))),
            p_corrected: corrected.and_then(|estimate| estimate.p),
        }
    }
}

/// A test of algorithm `a` against `b` on one dataset and one metric. The control is always `a`.
pub struct PairwiseTest {
    pub dataset: usize,
    pub metric: Metric,
    pub a: usize,
    pub b: usize,
    pub result: TestResult,
    pub p_holm: f64,
    /// The number of seeds that both finished. It is `None` if their runs had different splits.
    pub pairs: Option<usize>,
    /// The mean of `a - b` over those seeds, or else the difference of their means.
    pub difference: Option<f64>,
    pub intervals: Intervals,
}

impl PairwiseTest {
    fn new(results: &ResultGrid, dataset: usize, metric: Metric, (a, b): (usize, usize)) -> Option<Self> {
        if metric == Metric::Fitness && !results.have_same_fitness(a, b) {
            return None;
        }
        let (of_a, of_b) = (results.runs((dataset, a)), results.runs((dataset, b)));
        let is_paired = results.algorithms[a].shares_splits() && results.algorithms[b].shares_splits();
        let with_metric = |run: &&RunMetrics| is_paired && run.get(metric).is_some();
        let by_seed: HashMap<u64, &RunMetrics> = of_b
            .finished
            .iter()
            .filter(with_metric)
            .map(|run| (run.seed, run))
            .collect();
        let pairs = Vec::from_iter(
            (of_a.finished.iter().filter(with_metric)).filter_map(|run| Some((run, Some(*by_seed.get(&run.seed)?)))),
        );
        let paired: (Vec<f64>, Vec<f64>) = pairs
            .iter()
            .filter_map(|&(a, b)| a.get(metric).zip(b?.get(metric)))
            .unzip();
        let total: f64 = paired.0.iter().zip(&paired.1).map(|(a, b)| a - b).sum();
        let (test, samples) = match results.statistics.test {
            Test::SignedRank if is_paired => (Test::SignedRank, paired),
            _ => (Test::RankSum, (of_a.values(metric), of_b.values(metric))),
        };
        let unit = metric.unit_of(samples.0.iter().chain(&samples.1).copied());
        let in_units = |values: Vec<f64>| Vec::from_iter(values.into_iter().map(|value| value / unit));
        let result = compare(&in_units(samples.0), &in_units(samples.1), test, metric.better()).ok()?;
        let is_score = results.metrics.scores().any(|score| score == metric);
        Some(Self {
            dataset,
            metric,
            a,
            b,
            result,
            p_holm: result.p,
            pairs: is_paired.then_some(pairs.len()),
            difference: match is_paired {
                true => (!pairs.is_empty()).then(|| total / pairs.len() as f64),
                false => Some(of_a.mean(metric)? - of_b.mean(metric)?),
            },
            intervals: Intervals::of(
                metric,
                &pairs,
                results.datasets[dataset].splits.test_to_train.filter(|_| is_score),
            ),
        })
    }

    /// The outcome for `a`, after Holm's correction.
    pub fn verdict(&self) -> Verdict {
        self.result.verdict(self.p_holm, ALPHA)
    }
}

/// Every pairwise test of a report.
pub struct PairwiseTests {
    pub all: Vec<PairwiseTest>,
    /// The position in `all` of each test against the control, by the other algorithm's index and the metric.
    with_control: HashMap<(GridIndex, Metric), usize>,
    /// The number of tests in the largest family that Holm's correction covers.
    pub largest_family: usize,
}

impl PairwiseTests {
    pub fn new(results: &ResultGrid) -> Self {
        let mut pairs: Vec<(usize, usize)> = results.non_controls().map(|rival| (results.control, rival)).collect();
        if results.statistics.family == HolmFamily::AllPairs {
            for a in results.non_controls() {
                pairs.extend(results.non_controls().filter(|&b| b > a).map(|b| (a, b)));
            }
        }
        let metrics = Vec::from_iter(results.metrics.tested().filter(|&metric| results.has(metric)));
        let mut all = Vec::new();
        for dataset in 0..results.datasets.len() {
            for &metric in &metrics {
                all.extend(
                    pairs
                        .iter()
                        .filter_map(|&pair| PairwiseTest::new(results, dataset, metric, pair)),
                );
            }
        }

        let mut families: HashMap<(Option<usize>, Metric), Vec<&mut PairwiseTest>> = HashMap::new();
        for test in &mut all {
            let dataset = (results.statistics.family != HolmFamily::AllDatasets).then_some(test.dataset);
            families.entry((dataset, test.metric)).or_default().push(test);
        }
        let largest_family = families.values().map(Vec::len).max().unwrap_or(0);
        for family in families.into_values() {
            let adjusted = holm(&family.iter().map(|test| test.result.p).collect::<Vec<_>>());
            for (test, p_holm) in family.into_iter().zip(adjusted) {
                test.p_holm = p_holm;
            }
        }

        let of_control = all.iter().enumerate().filter(|(_, test)| test.a == results.control);
        let with_control = of_control
            .map(|(position, test)| (((test.dataset, test.b), test.metric), position))
            .collect();
        Self {
            all,
            with_control,
            largest_family,
        }
    }

    /// The test of the control against the algorithm at `index`. Share of features has the same test as size.
    pub fn with_control(&self, index: GridIndex, metric: Metric) -> Option<&PairwiseTest> {
        let metric = if metric == Metric::Share { Metric::Size } else { metric };
        self.with_control.get(&(index, metric)).map(|&index| &self.all[index])
    }

    /// The outcome of that test for the control.
    pub fn verdict(&self, index: GridIndex, metric: Metric) -> Option<Verdict> {
        self.with_control(index, metric).map(PairwiseTest::verdict)
    }
}

/// Describes the test and its correction, as a phrase for notes.
pub fn describe_test(results: &ResultGrid) -> String {
    let family = match results.statistics.family {
        HolmFamily::Control => "over its rivals on each dataset",
        HolmFamily::AllPairs => "over all pairs on each dataset",
        HolmFamily::AllDatasets => "over its rivals on all datasets",
    };
    let imported = || results.algorithms.iter().filter_map(|view| view.imported());
    let has_unpaired = imported().any(|imported| !imported.are_means && !imported.same_splits);
    let unpaired = match results.statistics.test {
        Test::SignedRank if has_unpaired => ", or rank-sum test for runs imported from other splits",
        _ => "",
    };
    let means = if imported().any(|imported| imported.are_means) {
        "; imported means are not tested"
    } else {
        ""
    };
    format!(
        "two-sided Wilcoxon {} test{unpaired}, Holm-adjusted {family}, p ≤ {ALPHA}{means}",
        results.statistics.test.name()
    )
}
