//! The runs of one algorithm on one dataset: computed, imported, or scored by a judge.

use std::collections::{HashMap, HashSet};

use swarmsift_data::Digest;
use swarmsift_stats::{SampleSummary, Stability, stability};
use swarmsift_store::{Store, StoreError};
use swarmsift_study::{DatasetEntry, ImportedResults, Plan, Protocol, RunDetail, RunKey, RunResult, judging_cell};

use super::metrics::Metric;
use super::run_metrics::RunMetrics;

/// The runs of one algorithm on one dataset.
#[derive(Default)]
pub struct RunGroup {
    /// The key under which the store holds these runs, together with each one's seed. Imported runs have none.
    pub cell: Option<Digest>,
    /// The finished runs, in the order of the plan's seeds.
    pub finished: Vec<RunMetrics>,
    /// The means and the standard deviations, where only those were imported.
    published: Option<Box<[RunMetrics; 2]>>,
    /// The seed and error message of each failed run.
    pub failures: Vec<(u64, String)>,
    /// How alike the runs' subsets are, where that is defined. Features that are always kept do not count.
    pub stability: Option<Stability>,
    /// The other features that were selected most often, each with the number of runs that selected it.
    pub most_selected: Vec<(usize, usize)>,
}

impl RunGroup {
    pub fn read(store: &Store, plan: &Plan, dataset: usize, algorithm: usize) -> Result<Self, StoreError> {
        const MAX_FEATURES_LISTED: usize = 5;
        let (cell, entry) = (plan.cell(dataset, algorithm), &plan.datasets[dataset]);
        let (runs, failures) = store.outcomes(cell)?;
        let runs = in_seed_order(&plan.seeds, runs);
        let mut failures = in_seed_order(&plan.seeds, failures);
        // Another study may have finished a run since it failed in this one.
        let finished: HashSet<u64> = runs.iter().map(|(seed, _)| *seed).collect();
        failures.retain(|(seed, _)| !finished.contains(seed));

        // A free feature's position among the free ones is its own, less the kept ones before it.
        let among_free = |&feature: &u32| {
            let kept_before = entry.keep.binary_search(&(feature as usize)).err()?;
            Some(feature as usize - kept_before)
        };
        let subsets = (runs.iter()).map(|(_, run)| run.answer().selected.iter().filter_map(among_free));
        let mut counts = selection_counts(runs.iter().map(|(_, run)| run), entry.features());
        for &kept in &entry.keep {
            counts[kept] = 0;
        }
        let measure = |(seed, run): &(u64, RunResult)| RunMetrics::new(*seed, run, entry, &plan.algorithms[algorithm]);
        Ok(Self {
            cell: Some(cell),
            finished: runs.iter().map(measure).collect(),
            published: None,
            failures,
            stability: stability(subsets, entry.features() - entry.keep.len()).ok(),
            most_selected: top_features(counts, MAX_FEATURES_LISTED),
        })
    }

    /// The rows of `imported` that are about the plan's dataset at this position. Runs without a seed are numbered.
    pub fn imported(imported: &ImportedResults, plan: &Plan, dataset: usize) -> Self {
        let measure = |seed, values: &std::collections::BTreeMap<String, f64>| {
            let mut metrics = RunMetrics::empty(seed, plan.validation.protocol == Protocol::NestedCv);
            for (name, &value) in values {
                match Metric::from_name(name) {
                    Some(Metric::Size) => metrics.set_size(value, &plan.datasets[dataset]),
                    Some(metric) => metrics.set(metric, value),
                    None => {}
                }
            }
            metrics
        };
        let mut group = Self::default();
        for (number, row) in (0..).zip(imported.rows.iter().filter(|row| row.dataset == dataset)) {
            if imported.are_means {
                group.published = Some(Box::new([measure(0, &row.values), measure(0, &row.sds)]));
            } else {
                group.finished.push(measure(row.seed.unwrap_or(number), &row.values));
            }
        }
        group
    }

    /// The scores that the judge with this identity gave to these runs, as far as it has.
    pub fn judged(&self, store: &Store, plan: &Plan, judge: Digest, entry: &DatasetEntry) -> Result<Self, StoreError> {
        let Some(cell) = self.cell else {
            return Ok(Self::default());
        };
        let is_pooled = plan.validation.protocol == Protocol::NestedCv;
        let judgements = in_seed_order(&self.seeds(), store.judgements(cell, judge)?).into_iter();
        let finished = judgements.map(|(seed, judgement)| {
            RunMetrics::empty(seed, is_pooled).with_scores(&judgement.evaluation, judgement.auc, entry)
        });
        let finished = Vec::from_iter(finished);
        let mut failures = in_seed_order(&self.seeds(), store.failures(judging_cell(cell, judge))?);
        let judged: HashSet<u64> = finished.iter().map(|run| run.seed).collect();
        failures.retain(|(seed, _)| !judged.contains(seed));
        Ok(Self {
            cell: self.cell,
            finished,
            failures,
            ..Self::default()
        })
    }

    pub fn seeds(&self) -> Vec<u64> {
        self.finished.iter().map(|run| run.seed).collect()
    }

    /// The metric of each finished run that has it.
    pub fn values(&self, metric: Metric) -> Vec<f64> {
        self.finished.iter().filter_map(|run| run.get(metric)).collect()
    }

    /// Whether there is a [mean](Self::mean) of this metric.
    pub fn has(&self, metric: Metric) -> bool {
        let published = self.published.iter().map(|published| &published[0]);
        self.finished
            .iter()
            .chain(published)
            .any(|run| run.get(metric).is_some())
    }

    /// `None` for published means, whose runs are not known.
    pub fn summary(&self, metric: Metric) -> Option<SampleSummary> {
        SampleSummary::of(&self.values(metric)).ok()
    }

    pub fn mean(&self, metric: Metric) -> Option<f64> {
        match &self.published {
            Some(published) => published[0].get(metric),
            None => self.summary(metric).map(|summary| summary.mean),
        }
    }

    pub fn sd(&self, metric: Metric) -> Option<f64> {
        match &self.published {
            Some(published) => published[1].get(metric),
            None => {
                let values = self.values(metric);
                let unit = metric.unit_of(values.iter().copied());
                let in_units = Vec::from_iter(values.iter().map(|value| value / unit));
                Some(unit * SampleSummary::of(&in_units).ok()?.sd?)
            }
        }
    }

    /// Reads the stored results of these runs, which are too large to keep in memory. Runs that have finished since the
    /// grid was read are left out.
    pub fn read_full_results(&self, store: &Store) -> Result<Vec<(&RunMetrics, RunResult)>, StoreError> {
        let Some(cell) = self.cell else { return Ok(Vec::new()) };
        let mut stored: HashMap<u64, RunResult> = store.results(cell)?.into_iter().collect();
        let runs = self.finished.iter();
        Ok(runs.filter_map(|run| Some((run, stored.remove(&run.seed)?))).collect())
    }

    /// Reads the trace, front, migrations and predictions of one run.
    pub fn read_detail(&self, store: &Store, seed: u64) -> Result<Option<RunDetail>, StoreError> {
        self.cell.map_or(Ok(None), |cell| store.detail(RunKey { cell, seed }))
    }
}

/// Picks the entries for `seeds`, in that order. The store also holds other studies' seeds, in its own order.
pub fn in_seed_order<T>(seeds: &[u64], stored: Vec<(u64, T)>) -> Vec<(u64, T)> {
    let mut stored: HashMap<u64, T> = stored.into_iter().collect();
    seeds.iter().filter_map(|seed| stored.remove_entry(seed)).collect()
}

/// Counts, for each feature, the runs that selected it.
pub fn selection_counts<'a>(runs: impl Iterator<Item = &'a RunResult>, features: usize) -> Vec<usize> {
    let mut counts = vec![0; features];
    for &feature in runs.flat_map(|run| &run.answer().selected) {
        if let Some(count) = counts.get_mut(feature as usize) {
            *count += 1;
        }
    }
    counts
}

/// Returns up to `limit` features that were selected at all, each with its count, the most frequent first.
pub fn top_features(counts: Vec<usize>, limit: usize) -> Vec<(usize, usize)> {
    let mut top: Vec<(usize, usize)> = Vec::with_capacity(limit + 1);
    for (feature, count) in counts.into_iter().enumerate().filter(|&(_, count)| count > 0) {
        top.insert(top.partition_point(|&(_, other)| other >= count), (feature, count));
        top.truncate(limit);
    }
    top
}
