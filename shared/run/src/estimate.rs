//! Estimates what runs will cost: evaluations and time.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use swarmsift_data::Samples;
use swarmsift_study::{Plan, RunId};

use crate::{Footprint, Run, RunError, SplitCache, Step};

const TRIAL_TIME: Duration = Duration::from_secs(4);
const MAX_TRIALS: usize = 200;

/// About how many evaluations one run takes; methods that may finish early take fewer.
pub fn planned_evaluations(plan: &Plan, run: RunId) -> u64 {
    let features = plan.datasets[run.dataset as usize].features();
    let of_one_search = swarmsift_search::planned_evaluations(&plan.spec(run).settings, plan.budget, features);
    of_one_search.saturating_mul(plan.validation.searches() as u64)
}

/// The time that `runs` would take on one thread, found by timing the start of some of them.
///
/// It errs high, since a search's first masks are its largest and
/// are never answered from its cache. Runs of the user's own code are not started, and count for nothing. Nor do
/// those that need more than `memory` beside their data.
pub fn estimate_time(plan: &Plan, data: &[Arc<Samples>], runs: &[RunId], memory: u64) -> Result<Duration, RunError> {
    let needs = plan.needs();
    let is_built_in = |cell: &&[RunId]| needs[cell[0].algorithm as usize].is_empty();
    let fits = |cell: &&[RunId]| {
        let need = Footprint::of(plan, cell[0]).advance;
        need.total() - need.dataset <= memory
    };
    let cells: Vec<&[RunId]> = runs
        .chunk_by(RunId::shares_cell)
        .filter(is_built_in)
        .filter(fits)
        .collect();
    let stride = cells.len().div_ceil(MAX_TRIALS).max(1);
    let allowance = TRIAL_TIME / cells.len().div_ceil(stride).max(1) as u32;
    let splits = SplitCache::new(1);
    splits.limit_idle(0, None);
    let mut total = Duration::ZERO;
    for sample in cells
        .chunk_by(|a, b| a[0].dataset == b[0].dataset)
        .flat_map(|of_dataset| of_dataset.chunks(stride))
    {
        let first = sample[0][0];
        let run = Run::new(plan.spec(first), data[first.dataset as usize].clone(), None)?;
        let count: usize = sample.iter().map(|cell| cell.len()).sum();
        total += trial(run, &splits, allowance)?.saturating_mul(count as u32);
    }
    Ok(total)
}

fn trial(mut run: Run, splits: &SplitCache, allowance: Duration) -> Result<Duration, RunError> {
    let started = Instant::now();
    let mut step = run.step(splits, None)?;
    while let Step::Score(batch) = step {
        if started.elapsed() > allowance && run.progress() > 0.0 {
            return Ok(started.elapsed().div_f64(run.progress()));
        }
        let losses = run
            .losses(&batch, &AtomicBool::new(false))
            .expect("nothing interrupts a trial");
        step = run.step(splits, Some((batch, &losses)))?;
    }
    Ok(started.elapsed())
}
