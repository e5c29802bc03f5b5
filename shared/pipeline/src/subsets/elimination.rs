//! Backward elimination for a continuous target: the terms along which the kernel model is flattest go first.

use ndarray::Array2;
use swarmsift_models::regression::{KernelFit, centred};
use swarmsift_search::toolkit::top_scoring;

use super::Task;
use super::pool::Pool;

/// It looks at this many rows, or at a share of more.
const MIN_ROWS: usize = 250;
const ROW_SHARE: usize = 4;
/// The share of the terms that each step keeps, above the cap and below it.
const KEPT_ABOVE_CAP: f64 = 0.5;
const KEPT_BELOW_CAP: f64 = 0.75;
/// It ends once a subset's cost is this far above the least.
const HOPELESS: f64 = 20.0;

/// Free terms of the pool.
pub(super) struct Survivors {
    /// The first subset that is within the cap.
    pub at_cap: Vec<usize>,
    /// The subset of the least deviance, with a charge for each feature that grows with the number to choose from.
    pub best: Vec<usize>,
}

/// `None` if the work is to stop.
pub(super) fn run(task: &Task, pool: &Pool) -> Option<Survivors> {
    let response = pool.targets.response.as_deref().expect("the target is continuous");
    let rows = response.len().min(MIN_ROWS.max(response.len() / ROW_SHARE));
    let (_, response) = centred(&response[..rows]);
    let mut free: Vec<usize> = pool.free().collect();
    let mut weights = vec![1.0; pool.kept + free.len()];
    let (mut at_cap, mut best, mut least_cost) = (None, Vec::new(), f64::INFINITY);
    while !free.is_empty() {
        task.check_interrupt()?;
        let terms: Vec<usize> = (0..pool.kept).chain(free.iter().copied()).collect();
        let values = Array2::from_shape_fn((rows, terms.len()), |(row, term)| pool.values[[terms[term], row]]);
        let fit = KernelFit::new(&values, &weights, &response);
        let size = pool.features_of(&free).len();
        let left = if size > task.free_slots() {
            ((KEPT_ABOVE_CAP * free.len() as f64) as usize).max(free.len() * task.free_slots() / size)
        } else {
            at_cap.get_or_insert_with(|| free.clone());
            let cost = fit.deviance + size as f64 * libm::log(pool.tests);
            if cost <= least_cost {
                (best, least_cost) = (free.clone(), cost);
            } else if cost > least_cost + HOPELESS {
                break;
            }
            (KEPT_BELOW_CAP * free.len() as f64).round() as usize
        };
        let (of_kept, of_free) = fit.slopes.split_at(pool.kept);
        let steepest = top_scoring(of_free, left.min(free.len() - 1));
        // The square root tempers the weights, so that a term that starts badly can still catch up.
        let slopes = of_kept
            .iter()
            .chain(steepest.iter().map(|&position| &of_free[position]));
        weights = slopes.map(|slope| slope.sqrt()).collect();
        free = steepest.iter().map(|&position| free[position]).collect();
    }
    Some(Survivors {
        at_cap: at_cap.unwrap_or_default(),
        best,
    })
}
