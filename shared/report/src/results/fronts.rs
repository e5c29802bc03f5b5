//! The hypervolume and the inverted generational distance of each run's Pareto front.

use swarmsift_stats::{hypervolume, igd, non_dominated};
use swarmsift_store::{Store, StoreError};
use swarmsift_study::{DatasetEntry, FrontMember};

use super::metrics::Metric;
use super::run_group::RunGroup;
use super::run_metrics::RunMetrics;

/// The two errors of a member of a Pareto front: on the training rows, and on the test rows.
pub const FRONT_ERRORS: [fn(&FrontMember) -> Option<f64>; 2] =
    [|member| Some(member.score.error), |member| member.test_error];

/// The hypervolume and the IGD for each of [`FRONT_ERRORS`].
const INDICATORS: [[Metric; 2]; 2] = [
    [Metric::SearchHypervolume, Metric::SearchIgd],
    [Metric::HeldOutHypervolume, Metric::HeldOutIgd],
];

/// Error against size over the size limit.
type Front = Vec<[f64; 2]>;

/// The divisor of subset sizes in a front: the dataset's `max_features`, or else its number of features.
pub fn size_limit(entry: &DatasetEntry) -> usize {
    entry.max_features.unwrap_or(usize::MAX).min(entry.features())
}

/// Gives the runs on one dataset their indicators. The reference front of the IGD is the best of all these runs.
pub fn add_indicators(
    store: &Store,
    entry: &DatasetEntry,
    is_held_out: bool,
    groups: &mut [RunGroup],
) -> Result<(), StoreError> {
    let limit = size_limit(entry) as f64;
    let mut runs: Vec<(&mut RunMetrics, [Front; 2])> = Vec::new();
    for group in groups {
        let mut fronts = Vec::new();
        for seed in group.seeds() {
            // An algorithm keeps a front in all its runs or in none, so most details need not be read.
            let Some(detail) = group
                .read_detail(store, seed)?
                .filter(|detail| !detail.front.is_empty())
            else {
                break;
            };
            let points = |error: fn(&FrontMember) -> Option<f64>| {
                let point = |member| Some([error(member)?, f64::from(member.score.size) / limit]);
                non_dominated(detail.front.iter().filter_map(point))
            };
            fronts.push((detail.front.len(), FRONT_ERRORS.map(points)));
        }
        for (run, (members, fronts)) in group.finished.iter_mut().zip(fronts) {
            run.set(Metric::FrontSize, members as f64);
            runs.push((run, fronts));
        }
    }
    for (side, [volume, distance]) in INDICATORS.into_iter().enumerate().take(1 + usize::from(is_held_out)) {
        let reference = non_dominated(runs.iter().flat_map(|(_, fronts)| fronts[side].iter().copied()));
        for (run, fronts) in runs.iter_mut().filter(|(_, fronts)| !fronts[side].is_empty()) {
            run.set(volume, hypervolume(&fronts[side], [1.0, 1.0]).ok());
            run.set(distance, igd(&fronts[side], &reference).ok());
        }
    }
    Ok(())
}
