//! Runs the `sift` algorithm.

use std::sync::Arc;

use ndarray::Array2;
use swarmsift_data::{Prepared, Scaler, Scaling};
use swarmsift_search::{Budget, Problem, Search, Settings};

use super::Task;
use super::pool::Pool;
use crate::canonical::are_several;

/// The features that `sift` finds on `rows`, imputed and min-max scaled as in a study.
pub(crate) fn plain_sift(task: &Task, rows: &[usize]) -> Vec<usize> {
    let (samples, targets) = (task.samples, task.samples.targets());
    let prepared = Scaler::fit(samples, rows, Scaling::MinMax).apply(samples, targets, rows);
    let groups: Option<Vec<u32>> =
        (targets.groups.as_ref()).map(|groups| rows.iter().map(|&row| groups[row]).collect());
    let cap = task.max_features.map(|_| task.cap());
    run(task, prepared, groups.as_deref(), &task.keep, cap, task.exact_size)
}

/// As many of the pool's free terms as there is room for.
pub(super) fn to_cap(task: &Task, pool: &Pool) -> Vec<usize> {
    let free: Vec<usize> = pool.free().collect();
    if free.len() <= task.free_slots() {
        return free;
    }
    among(task, pool, &free, true)
}

/// Those of `terms` that are left at the size that `sift` chooses.
pub(super) fn to_own_size(task: &Task, pool: &Pool, terms: &[usize]) -> Vec<usize> {
    among(task, pool, terms, false)
}

fn among(task: &Task, pool: &Pool, free: &[usize], exact_size: bool) -> Vec<usize> {
    let terms: Vec<usize> = (0..pool.kept).chain(free.iter().copied()).collect();
    let mut columns = Array2::zeros((terms.len(), pool.values.ncols()));
    for (mut column, &term) in columns.rows_mut().into_iter().zip(&terms) {
        let values = pool.values.row(term);
        let low = values.iter().copied().fold(f64::INFINITY, f64::min);
        let high = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        column.zip_mut_with(&values, |scaled, value| *scaled = ((value - low) / (high - low)) as f32);
    }
    let prepared = Prepared {
        columns,
        categorical: vec![false; terms.len()],
        labels: pool.targets.labels.clone(),
        classes: pool.targets.classes,
        response: pool.targets.response.clone(),
    };
    let keep: Vec<usize> = (0..pool.kept).collect();
    let cap = Some(pool.kept + task.free_slots());
    let groups = pool.targets.groups.as_deref().filter(|groups| are_several(groups));
    let chosen = run(task, prepared, groups, &keep, cap, exact_size);
    chosen[pool.kept..].iter().map(|&position| terms[position]).collect()
}

/// The selected features of `rows`, ascending.
fn run(
    task: &Task,
    rows: Prepared,
    groups: Option<&[u32]>,
    keep: &[usize],
    cap: Option<usize>,
    exact_size: bool,
) -> Vec<usize> {
    let settings = Settings {
        max_features: cap,
        ..Settings::new("sift")
            .with("balanced", task.balanced)
            .with("exact_size", exact_size)
    };
    let rows = Arc::new(rows);
    let problem = Problem {
        features: rows.features(),
        keep,
        training: &|| rows.clone(),
        groups,
    };
    // A filter proposes one mask, which is its answer whatever the score.
    let mut search =
        Search::start(&settings, Budget::Evaluations(100), &problem, task.seed, 0).expect("the settings are valid");
    let masks = search.ask().ok().flatten().expect("a filter proposes a mask");
    masks[0].selected().collect()
}
