//! Estimates the cost of jobs from those done so far, and decides when splitting a batch over workers is faster.

use std::collections::BTreeMap;
use std::time::Duration;

use swarmsift_study::job::JobStats;

use super::{ActivationId, RunRef, TIME_SLICE};

/// The time to score a mask that is assumed until a cell's first batch is measured.
const DEFAULT_MASK_COST: Duration = Duration::from_millis(10);

/// The least that a message is assumed to cost, however near the worker is.
const MIN_ROUND_TRIP: Duration = Duration::from_micros(100);

/// How many batches of a new cell are split to measure its cost. The first alone would include loading its data.
const TRIAL_BATCHES: u64 = 3;

/// A batch is split only if that should take at most this share of the unsplit time, since splitting also loads the
/// coordinator.
const MAX_SPLIT_TIME_RATIO: f64 = 0.8;

/// The cluster's resources and load at one moment.
#[derive(Clone, Copy)]
pub struct Capacity {
    pub threads: usize,
    /// Unfinished runs of all studies, counted no further than it takes to pass `threads`.
    pub runs: usize,
    pub step_threads: usize,
}

/// A study, a dataset and an algorithm. Runs that differ only in their seed cost about the same.
type CellKey = (ActivationId, u32, u32);

/// The measured costs of one algorithm on one dataset.
#[derive(Default)]
struct CellCosts {
    stats: JobStats,
    advance_time: Duration,
    advances: u32,
}

#[derive(Default)]
pub struct CostEstimator {
    cells: BTreeMap<CellKey, CellCosts>,
    round_trip: Option<Duration>,
}

impl CostEstimator {
    /// Records what one turn cost.
    pub fn observe(&mut self, run: RunRef, stats: JobStats, is_advance: bool) {
        if stats.masks > 0 {
            let cell = self.cells.entry(cell_of(run)).or_default();
            cell.stats += stats;
            if is_advance {
                cell.advance_time = cell.advance_time.saturating_add(stats.total());
                cell.advances += 1;
            }
        }
    }

    /// Records a network round trip. Only the shortest is kept, since any other includes a wait for data or for a core.
    pub fn observe_round_trip(&mut self, took: Duration) {
        self.round_trip = Some(self.round_trip.map_or(took, |shortest| shortest.min(took)));
    }

    pub fn forget(&mut self, study: ActivationId) {
        self.cells.retain(|cell, _| cell.0 != study);
    }

    /// How long an Advance job of this run should take.
    pub fn estimate_advance(&self, run: RunRef) -> Duration {
        self.cells
            .get(&cell_of(run))
            .and_then(|cell| cell.advance_time.checked_div(cell.advances))
            .unwrap_or(TIME_SLICE)
    }

    /// How long a batch should take in all, and into how many jobs to split it.
    pub fn estimate_batch(&self, run: RunRef, masks: usize, capacity: Capacity) -> (Duration, usize) {
        let per_mask = match self.cells.get(&cell_of(run)) {
            Some(CellCosts { stats, .. }) => stats.scoring.div_f64(stats.masks as f64),
            None => DEFAULT_MASK_COST,
        };
        let cost = per_mask.saturating_mul(masks as u32);
        let to_fill_workers = capacity.threads.div_ceil(capacity.runs);
        let worth_sending = cost.div_duration_f64(MIN_ROUND_TRIP) as usize;
        let to_bound_losses = cost.div_duration_f64(TIME_SLICE).ceil() as usize;
        (
            cost,
            to_fill_workers.min(worth_sending).max(to_bound_losses).clamp(1, masks),
        )
    }

    /// Whether the run would go faster with its batches spread over idle threads than whole on one.
    pub fn is_worth_splitting(&self, run: RunRef, capacity: Capacity) -> bool {
        let Capacity {
            threads,
            runs,
            step_threads,
        } = capacity;
        if runs >= threads {
            return false;
        }
        let known = self
            .cells
            .get(&cell_of(run))
            .filter(|cell| cell.stats.batches >= TRIAL_BATCHES);
        let Some(CellCosts { stats, .. }) = known else {
            return true;
        };
        let batches = stats.batches as f64;
        let scoring = stats.scoring.as_secs_f64() / batches;
        let stepping = stats.stepping.as_secs_f64() / batches;
        let parallelism = (threads as f64 / runs as f64).min(stats.masks as f64 / batches);
        let step_contention = (runs as f64 / step_threads as f64).max(1.0);
        let round_trip = self.round_trip.unwrap_or_default().max(MIN_ROUND_TRIP).as_secs_f64();
        scoring / parallelism + stepping * step_contention + round_trip < MAX_SPLIT_TIME_RATIO * (scoring + stepping)
    }
}

fn cell_of(RunRef { study, run }: RunRef) -> CellKey {
    (study, run.dataset, run.algorithm)
}
