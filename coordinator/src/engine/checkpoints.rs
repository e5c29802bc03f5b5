//! The saved states of runs between their jobs: where they are kept, which are stored, and who may read them.

use std::collections::HashSet;
use std::time::Duration;

use swarmsift_run::{Run, foreign_state_format};
use swarmsift_store::Change;
use swarmsift_study::{Plan, RunKey};

use super::runs::RunState;
use super::spool::Spooled;
use super::{Engine, Site};
use crate::scheduler::{RunRef, TIME_SLICE, WorkerId};

/// A coordinator stores no larger state, as that would take several times as much memory. It keeps it while it runs.
const MAX_STORED_BYTES: u64 = 16 << 20;
/// A time slice lasts at least a second for each so many bytes of state, so that saving takes a small share of it.
const SAVED_BYTES_PER_SECOND: f64 = 20e6;
/// On a slow link, it also lasts this many times as long as the state takes to travel one way.
const SLICE_PER_TRANSFER: f64 = 8.0;
const MAX_TIME_SLICE: Duration = Duration::from_secs(600);

/// A run that is serialised, ready for an Advance job.
#[derive(Clone)]
pub struct SavedRun {
    pub state: Spooled,
    /// The format of `state`, if it is not that of this build.
    pub foreign_format: Option<String>,
    /// About how long it would take to compute again.
    pub spent: Duration,
}

impl Engine {
    /// The runs of `plan` that have a checkpoint in the store. Asking for each run would cost more than sending it.
    pub(super) fn stored_checkpoints(&self, plan: &Plan) -> HashSet<RunKey> {
        let of_cell = |cell| {
            let sizes = self.write_buffer.store.reader().checkpoint_sizes(cell, &self.build);
            sizes.into_iter().flatten().map(move |(seed, _)| RunKey { cell, seed })
        };
        plan.cells().flat_map(of_cell).collect()
    }

    /// The run's saved state, from the store if it has had no turn here. An open run is closed, and starts again if it
    /// cannot be saved.
    pub(super) fn saved_run(&mut self, run: RunRef) -> Option<SavedRun> {
        let bytes = match self.runs.remove(&run) {
            Some(RunState::Saved(saved)) => {
                self.runs.insert(run, RunState::Saved(saved.clone()));
                return Some(saved);
            }
            Some(RunState::Open(open)) => open.save()?,
            None => {
                let study = &self.active[&run.study];
                let key = *study.checkpoints.get(&study.plan.key(run.run))?;
                // Without its checkpoint, a run only takes longer.
                self.write_buffer.store.reader().checkpoint(key, &self.build).ok()??
            }
        };
        let saved = SavedRun {
            state: Spooled::new(&bytes, self.step_context.site.spool_folder()),
            foreign_format: None,
            spent: Duration::ZERO,
        };
        self.runs.insert(run, RunState::Saved(saved.clone()));
        Some(saved)
    }

    /// The state that an Advance job on this worker starts from, and the time slice for a state of up to `state_bytes`.
    pub(super) fn state_and_slice(
        &mut self,
        run: RunRef,
        worker: WorkerId,
        state_bytes: u64,
    ) -> (Option<Spooled>, Duration) {
        let link = self.workers.get(&worker).map_or(0.0, |worker| worker.seconds_per_byte);
        let seconds = state_bytes as f64 * (SLICE_PER_TRANSFER * link).max(1.0 / SAVED_BYTES_PER_SECOND);
        let slice = Duration::from_secs_f64(seconds).clamp(TIME_SLICE, MAX_TIME_SLICE);
        match self.saved_run(run) {
            Some(saved) if saved.foreign_format == self.foreign_format(run, worker) => (Some(saved.state), slice),
            // The worker cannot read it, so the run starts again. It must get further than it had, or two builds could
            // undo each other's work for ever.
            Some(saved) => (None, saved.spent.saturating_mul(2).max(slice)),
            None => (None, slice),
        }
    }

    /// Keeps the state that a worker's job of this duration ended with. Returns false if it is not a run's.
    pub(super) fn keep_state(&mut self, run: RunRef, worker: WorkerId, state: Spooled, took: Duration) -> bool {
        let foreign_format = self.foreign_format(run, worker);
        if foreign_format.is_none()
            && self.may_store(state.length())
            && let Ok(bytes) = state.to_vec()
        {
            if self.step_context.site != Site::Local && !Run::is_saved_state(&bytes) {
                return false;
            }
            self.store_checkpoint(run, bytes);
        }
        let before = match self.runs.get(&run) {
            Some(RunState::Saved(saved)) if saved.foreign_format == foreign_format => saved.spent,
            _ => Duration::ZERO,
        };
        let saved = SavedRun {
            state,
            foreign_format,
            spent: before.saturating_add(took),
        };
        self.runs.insert(run, RunState::Saved(saved));
        true
    }

    pub(super) fn store_checkpoint(&mut self, run: RunRef, state: Vec<u8>) {
        if self.may_store(state.len() as u64) {
            let build = self.build.clone();
            self.record(run, Change::Checkpoint { build, state });
        }
    }

    /// While the store takes nothing, checkpoints would pile up in memory.
    fn may_store(&self, bytes: u64) -> bool {
        self.write_buffer.problem().is_none() && (bytes <= MAX_STORED_BYTES || self.step_context.site == Site::Local)
    }

    fn foreign_format(&self, run: RunRef, worker: WorkerId) -> Option<String> {
        let info = &self.workers.get(&worker)?.info;
        (info.build != self.build)
            .then(|| foreign_state_format(&self.active[&run.study].plan.spec(run.run), &info.built_in))?
    }
}
