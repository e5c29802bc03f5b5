//! Ranks and tests across datasets, in which each dataset counts once, by its mean over seeds.

use swarmsift_stats::{
    ALPHA, Friedman, TestResult, Undefined, Verdict, friedman, mean_ranks, pairwise_holm, round_for_ties,
};

use crate::results::grid::ResultGrid;
use crate::results::metrics::Metric;

/// The algorithms ranked across datasets, on each of several metrics.
pub struct Rankings {
    headline: Metric,
    /// A ranking for each metric on which any dataset counts, the headline score first.
    pub by_metric: Vec<Ranking>,
}

/// The ranking on one metric. Its lists, and the positions that its methods take, follow `algorithms`.
pub struct Ranking {
    pub metric: Metric,
    /// The computed algorithms that have the metric, and the imported ones that have it on all of `datasets`.
    pub algorithms: Vec<usize>,
    /// The datasets that count: those on which each of those computed algorithms has the metric.
    pub datasets: Vec<usize>,
    /// The mean over seeds, by dataset and then algorithm.
    table: Vec<Vec<f64>>,
    pub means: Vec<f64>,
    pub mean_ranks: Vec<f64>,
    pub friedman: Result<Friedman, Undefined>,
    /// The test of the control against each other algorithm, with Holm's correction over those tests.
    pub with_control: Vec<Option<PostHocTest>>,
}

/// A post-hoc signed-rank test between two algorithms across datasets.
#[derive(Clone, Copy)]
pub struct PostHocTest {
    pub result: TestResult,
    pub p_holm: f64,
    /// The outcome for the first of the pair. It is a tie if Friedman's test found no difference.
    pub verdict: Verdict,
}

impl Rankings {
    pub fn new(results: &ResultGrid) -> Self {
        let is_comparable = |metric: &Metric| match metric {
            Metric::Fitness => results.has_shared_fitness(),
            _ => !metric.has_unit(),
        };
        let metrics = results.metrics.tested().filter(is_comparable).map(Ranking::metric_for);
        Self {
            headline: results.headline(),
            by_metric: metrics.filter_map(|metric| Ranking::new(results, metric)).collect(),
        }
    }

    pub fn ranking(&self, metric: Metric) -> Option<&Ranking> {
        self.by_metric.iter().find(|ranking| ranking.metric == metric)
    }

    /// The ranking on the headline score.
    pub fn headline(&self) -> Option<&Ranking> {
        self.ranking(self.headline)
    }
}

impl Ranking {
    /// What is ranked for a metric that is tested on each dataset. Sizes compare across datasets only as shares.
    pub fn metric_for(tested: Metric) -> Metric {
        if tested == Metric::Size { Metric::Share } else { tested }
    }

    fn new(results: &ResultGrid, metric: Metric) -> Option<Self> {
        let has = |dataset, algorithm| results.runs((dataset, algorithm)).has(metric);
        let mut algorithms = Vec::from_iter((0..results.computed()).filter(|&a| results.algorithm_has(a, metric)));
        algorithms.first()?;
        let datasets = Vec::from_iter((0..results.datasets.len()).filter(|&d| algorithms.iter().all(|&a| has(d, a))));
        let imported = results.computed()..results.algorithms.len();
        algorithms.extend(imported.filter(|&a| datasets.iter().all(|&d| has(d, a))));
        let row = |&dataset: &usize| {
            algorithms
                .iter()
                .filter_map(|&a| results.runs((dataset, a)).mean(metric))
                .collect()
        };
        let table: Vec<Vec<f64>> = datasets.iter().map(row).collect();
        let control = algorithms.iter().position(|&algorithm| algorithm == results.control);
        let mean_ranks = mean_ranks(&table, metric.better()).ok()?;
        let count = mean_ranks.len();
        let means = (0..count)
            .map(|a| table.iter().map(|row| row[a]).sum::<f64>() / table.len() as f64)
            .collect();
        let friedman = friedman(&table, metric.better());
        let mut ranking = Self {
            metric,
            algorithms,
            datasets,
            table,
            means,
            mean_ranks,
            friedman,
            with_control: vec![None; count],
        };
        if let Some(control) = control.filter(|_| ranking.table.len() > 1) {
            let pairs: Vec<(usize, usize)> = (0..count)
                .filter(|&a| a != control)
                .map(|rival| (control, rival))
                .collect();
            for (&(_, rival), test) in pairs.iter().zip(ranking.post_hoc(&pairs)) {
                ranking.with_control[rival] = Some(test);
            }
        }
        Some(ranking)
    }

    /// The position of one of the grid's algorithms, if it is ranked.
    pub fn position(&self, algorithm: usize) -> Option<usize> {
        self.algorithms.binary_search(&algorithm).ok()
    }

    /// The grid's algorithms in the [order](Self::order) of their ranks.
    pub fn best_first(&self) -> Vec<usize> {
        self.order()
            .into_iter()
            .map(|position| self.algorithms[position])
            .collect()
    }

    /// The positions from the best mean rank to the worst. The better mean breaks a tie.
    pub fn order(&self) -> Vec<usize> {
        let rank = |a: usize| round_for_ties(self.mean_ranks[a]);
        let mean = |a: usize| round_for_ties(self.metric.better().oriented(self.means[a]));
        let mut order: Vec<usize> = (0..self.means.len()).collect();
        order.sort_by(|&a, &b| rank(a).total_cmp(&rank(b)).then(mean(b).total_cmp(&mean(a))));
        order
    }

    /// Whether a pair may be called significantly different. With three or more algorithms, Friedman's test must first
    /// find a difference.
    pub fn allows_post_hoc(&self) -> bool {
        self.friedman.map_or(true, |test| test.p <= ALPHA)
    }

    /// Tests `pairs`, with Holm's correction over all of them.
    pub fn post_hoc(&self, pairs: &[(usize, usize)]) -> Vec<PostHocTest> {
        let with_verdict = |(result, p_holm): (TestResult, f64)| {
            let verdict = if self.allows_post_hoc() {
                result.verdict(p_holm, ALPHA)
            } else {
                Verdict::Tie
            };
            PostHocTest {
                result,
                p_holm,
                verdict,
            }
        };
        pairwise_holm(&self.table, pairs, self.metric.better())
            .into_iter()
            .flatten()
            .map(with_verdict)
            .collect()
    }
}
