//! Forward selection for the additive model.

use swarmsift_data::Targets;
use swarmsift_models::additive::Stepwise;

use super::Task;
use super::pool::Pool;
use crate::canonical::{class_count, subsample};

/// The features that are offered, from the top of the pool.
const MAX_OFFERED: usize = 150;
/// How many features that tell nothing are expected to pass each rule, by Bonferroni's bound.
const STRICT: f64 = 0.05;
const LENIENT: f64 = 1.0;

/// The features in the order that they entered, as far as the lenient rule lets them.
pub(super) struct Path {
    pub features: Vec<usize>,
    /// How many the strict rule lets in.
    pub strict: usize,
}

/// The most rows that are looked at. Each class is one more regression.
pub(crate) fn max_additive_rows(classes: usize) -> usize {
    (20_000 / classes).max(2000)
}

/// `None` if the work is to stop.
pub(super) fn path(task: &Task, pool: &Pool, rows: &[usize]) -> Option<Path> {
    let mut offered = pool.features_of(&pool.free().collect::<Vec<_>>());
    offered.truncate(MAX_OFFERED.max(task.free_slots()));
    let features = [&task.keep[..], &offered].concat();
    let targets = task.samples.targets();
    let rows = subsample(rows, targets, max_additive_rows(class_count(targets)));
    let samples = task.samples.select(&rows, &features);
    let mut model = Stepwise::new(&samples);
    while let Some(next) = model.best(|feature| feature < task.keep.len()) {
        task.check_interrupt()?;
        model.enter(&next);
    }

    let limit = |expected: f64| libm::log(expected / pool.tests);
    let independence = independent_share(samples.targets());
    let (mut chosen, mut strict) = (Vec::new(), 0);
    while let Some(next) = model.best(|_| true) {
        task.check_interrupt()?;
        let is_needed = task.exact_size || chosen.len() + task.keep.len() == 0;
        if !is_needed && next.log_p > limit(LENIENT) {
            break;
        }
        if strict == chosen.len() && (is_needed || next.log_p * independence <= limit(STRICT)) {
            strict += 1;
        }
        chosen.push(features[next.feature]);
        if chosen.len() == task.free_slots() {
            break;
        }
        model.enter(&next);
    }
    Some(Path {
        features: chosen,
        strict,
    })
}

/// The share of the rows that are sure to be independent evidence. A group that is all of one class counts as one row.
pub(super) fn independent_share(targets: &Targets) -> f64 {
    let Some(groups) = &targets.groups else { return 1.0 };
    if let Some(response) = &targets.response {
        return 1.0 / swarmsift_stats::design_effect(response, groups);
    }
    let mut rows: Vec<(&u32, &u32)> = groups.iter().zip(&targets.labels).collect();
    rows.sort_unstable();
    let count = |group: &[(&u32, &u32)]| {
        if group[0].1 == group[group.len() - 1].1 {
            1
        } else {
            group.len()
        }
    };
    rows.chunk_by(|a, b| a.0 == b.0).map(count).sum::<usize>() as f64 / rows.len() as f64
}
