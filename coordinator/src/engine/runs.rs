//! Turns the scheduler's actions into jobs and steps, and their outcomes into changes to runs.

use std::time::Instant;

use swarmsift_run::RunError;
use swarmsift_store::Change;
use swarmsift_study::job::{Advanced, AttemptId, CoordinatorMessage, Job, JobOutcome, MemoryNeed};

use super::Engine;
use super::checkpoints::SavedRun;
use super::open_run::{OpenRun, Stepped};
use super::spool::Spooled;
use crate::scheduler::{AfterTurn, JobKind, LostWorkers, RunRef, WorkerId};

/// The state of a run that has begun. One that has not, or that is being stepped, has none.
pub enum RunState {
    Saved(SavedRun),
    /// In memory on the coordinator, with a batch for Score jobs.
    Open(Box<OpenRun>),
}

impl Engine {
    /// Builds a job and sends it to a worker.
    pub(super) fn assign(
        &mut self,
        worker: WorkerId,
        attempt_id: AttemptId,
        run: RunRef,
        kind: JobKind,
        memory: MemoryNeed,
    ) {
        // An earlier action of the same round may have ended the run. The job is then never sent.
        if self.scheduler.pending_job(worker, attempt_id).is_none() {
            return self.scheduler.job_returned(worker, attempt_id, self.now());
        }
        let mut state_file = None;
        let job = match (kind, self.judging(run), self.runs.get_mut(&run)) {
            (_, Some(id), _) => match self.judging_job(run, id) {
                Some(job) => job,
                None => return self.scheduler.job_returned(worker, attempt_id, self.now()),
            },
            (JobKind::Score { part, parts }, _, Some(RunState::Open(open))) => open.job(part, parts),
            (JobKind::Score { .. }, ..) => unreachable!("the scheduler scores only runs that it was told are open"),
            (JobKind::Advance, ..) => {
                let spec = Box::new(self.active[&run.study].plan.spec(run.run));
                let (state, slice) = self.state_and_slice(run, worker, memory.message);
                let saved = match state {
                    Some(Spooled::Memory(bytes)) => Some(bytes),
                    Some(Spooled::File(file)) => {
                        state_file = Some(file);
                        None
                    }
                    None => None,
                };
                Job::Advance { spec, saved, slice }
            }
        };
        if let Some(worker) = self.workers.get_mut(&worker) {
            worker.send(CoordinatorMessage::Assign(attempt_id, job, memory), state_file);
        }
    }

    /// Applies the outcome of a pending job. Returns false, having changed nothing, if it is not valid for that job.
    /// `delivered` is a paused run's state, if that came apart from the outcome.
    pub(super) fn apply_outcome(
        &mut self,
        worker: WorkerId,
        attempt_id: AttemptId,
        run: RunRef,
        kind: JobKind,
        outcome: JobOutcome,
        delivered: Option<Spooled>,
    ) -> bool {
        let features = self.active[&run.study].plan.datasets[run.run.dataset as usize].features();
        let (change, stats) = match (kind, outcome) {
            (_, JobOutcome::Judged(judgement, stats)) => match self.judged(run, judgement) {
                None => return false,
                change => (change, stats),
            },
            (_, JobOutcome::Advanced(..)) if self.judging(run).is_some() => return false,
            (JobKind::Score { part, .. }, JobOutcome::Scored(losses, stats)) => {
                let Some(RunState::Open(open)) = self.runs.get_mut(&run) else {
                    return false;
                };
                if !open.set_losses(part, &losses, stats.cpu) {
                    return false;
                }
                (None, stats)
            }
            (JobKind::Advance, JobOutcome::Advanced(Advanced::Paused(bytes), stats)) => {
                let state = delivered.unwrap_or_else(|| Spooled::new(&bytes, self.step_context.site.spool_folder()));
                drop(bytes);
                if !self.keep_state(run, worker, state, stats.total()) {
                    return false;
                }
                (None, stats)
            }
            (JobKind::Advance, JobOutcome::Advanced(Advanced::Finished(result), stats))
                if result.is_well_formed(features) =>
            {
                (Some(Change::Finished(result)), stats)
            }
            (_, JobOutcome::Failed(reason)) => {
                self.scheduler.end_turn(run, AfterTurn::Done);
                self.scheduler.job_returned(worker, attempt_id, self.now());
                self.record(run, Change::Failed { reason });
                return true;
            }
            _ => return false,
        };
        self.scheduler.job_done(worker, attempt_id, stats, self.now());
        if let Some(finished) = change {
            self.scheduler.end_turn(run, AfterTurn::Done);
            self.record(run, finished);
        } else if kind == JobKind::Advance {
            self.scheduler.end_turn(run, AfterTurn::Resume);
        }
        true
    }

    /// Steps the run's optimizer on the thread pool, opening the run first if need be.
    pub(super) fn step(&mut self, run: RunRef) {
        if !self.runs.contains_key(&run) {
            self.saved_run(run);
        }
        let (spec, state) = (self.active[&run.study].plan.spec(run.run), self.runs.remove(&run));
        let (step_context, handle) = (self.step_context.clone(), self.handle.clone());
        self.step_context.pool.spawn_fifo(move || {
            let clock = Instant::now();
            let stepped = RunError::catch(|| match state {
                Some(RunState::Open(open)) => open.step(&step_context),
                Some(RunState::Saved(saved)) if saved.foreign_format.is_none() => {
                    OpenRun::open(spec, saved.state.to_vec().ok(), &step_context)
                }
                _ => OpenRun::open(spec, None, &step_context),
            });
            let took = clock.elapsed();
            handle.cast_urgently(move |engine| {
                engine.scheduler.step_done(run, took);
                engine.after_step(run, stepped);
            });
        });
    }

    fn after_step(&mut self, run: RunRef, stepped: Result<Stepped, RunError>) {
        if !self.active.contains_key(&run.study) {
            return;
        }
        let (next, change) = match stepped {
            Ok(Stepped::Open(open, saved)) => {
                let next = AfterTurn::Score(open.masks());
                self.runs.insert(run, RunState::Open(open));
                if let Some(state) = saved {
                    self.store_checkpoint(run, state);
                }
                (next, None)
            }
            Ok(Stepped::Finished(result)) => (AfterTurn::Done, Some(Change::Finished(result))),
            Err(RunError(reason)) => (AfterTurn::Done, Some(Change::Failed { reason })),
        };
        self.scheduler.end_turn(run, next);
        if let Some(change) = change {
            self.record(run, change);
        }
    }

    pub(super) fn fail_poisoned_run(&mut self, run: RunRef, lost: LostWorkers) {
        self.scheduler.end_turn(run, AfterTurn::Done);
        let reason = format!(
            "{} workers died while running nothing but this run; it may need more memory",
            lost.alone
        );
        self.record(run, Change::Failed { reason });
    }

    /// Counts a change to a run in its study, and buffers it for the store.
    pub(super) fn record(&mut self, run: RunRef, change: Change) {
        if let Some(id) = self.judging(run) {
            return self.record_judging(run, id, change);
        }
        let study = self
            .active
            .get_mut(&run.study)
            .expect("only active studies' runs change");
        let key = study.plan.key(run.run);
        let change = match change {
            Change::Finished(_) if study.plan.command_changed(run.run, &swarmsift_run::BuiltIn) => Change::Failed {
                reason: "a file that its command names changed while the study was running".to_owned(),
            },
            change => change,
        };
        match &change {
            Change::Checkpoint { .. } | Change::Judged { .. } => return self.write_buffer.record(key, change),
            Change::Finished(_) => {
                study.finished += 1;
                self.totals.runs_finished += 1;
            }
            Change::Failed { reason } => {
                study.failed += 1;
                self.totals.runs_failed += 1;
                let dataset = &study.plan.datasets[run.run.dataset as usize].name;
                let algorithm = &study.plan.algorithms[run.run.algorithm as usize].label;
                tracing::warn!(dataset, algorithm, seed = key.seed, reason, "a run failed");
            }
        }
        self.runs.remove(&run);
        self.judge_ended_run(run, matches!(change, Change::Finished(_)));
        self.write_buffer.record(key, change);
    }
}
