//! Has each judge score each finished run.
//!
//! The scheduler takes a judging for a run of one turn, by a further algorithm. So it is shared out, retried and kept
//! waiting for a worker with its code as runs are, and whatever becomes of it, the run is already recorded.

use swarmsift_store::{Change, DAMAGED_RUN};
use swarmsift_study::job::Job;
use swarmsift_study::{Judgement, JudgingId, Plan, RunId};

use super::Engine;
use super::needs::needs_of;
use crate::scheduler::{AfterTurn, RunRef};

/// The id under which the scheduler knows a judging.
pub fn scheduled_as(plan: &Plan, JudgingId { run, judge }: JudgingId) -> RunId {
    let algorithm = run.algorithm + ((judge + 1) * plan.algorithms.len()) as u32;
    RunId { algorithm, ..run }
}

/// The judging that the scheduler knows as `id`, unless that is a run.
pub fn judging_of(plan: &Plan, id: RunId) -> Option<JudgingId> {
    let algorithms = plan.algorithms.len() as u32;
    Some(JudgingId {
        judge: (id.algorithm / algorithms).checked_sub(1)? as usize,
        run: RunId {
            algorithm: id.algorithm % algorithms,
            ..id
        },
    })
}

impl Engine {
    pub(super) fn judging(&self, RunRef { study, run }: RunRef) -> Option<JudgingId> {
        judging_of(&self.active.get(&study)?.plan, run)
    }

    /// Queues the judgings of a run that has finished, or writes off those of one that has failed.
    pub(super) fn judge_ended_run(&mut self, RunRef { study, run }: RunRef, has_finished: bool) {
        let active = self.active.get_mut(&study).expect("only active studies' runs end");
        let plan = &active.plan;
        if !has_finished {
            active.judgements.total -= plan.judges.len();
        } else if !plan.judges.is_empty() {
            let judgings = (0..plan.judges.len()).map(|judge| scheduled_as(plan, JudgingId { run, judge }));
            (self.scheduler).add_runs(study, judgings, needs_of(plan, &self.step_context.site));
        }
    }

    /// The job of a judging. If its run cannot be read, the judging fails instead.
    pub(super) fn judging_job(&mut self, scheduled: RunRef, id: JudgingId) -> Option<Job> {
        let plan = &self.active[&scheduled.study].plan;
        if let Some(result) = self.write_buffer.result(plan.key(id.run)) {
            return Some(Job::Judge(Box::new(plan.judging(id, result))));
        }
        self.scheduler.end_turn(scheduled, AfterTurn::Done);
        let reason = DAMAGED_RUN.to_owned();
        self.record_judging(scheduled, id, Change::Failed { reason });
        None
    }

    /// The change that a worker's judgement makes, unless it is malformed.
    pub(super) fn judged(&self, scheduled: RunRef, judgement: Vec<u8>) -> Option<Change> {
        let (plan, JudgingId { run, judge }) = (&self.active[&scheduled.study].plan, self.judging(scheduled)?);
        let (cell, judge) = (plan.key(run).cell, plan.judge_id(judge));
        Judgement::is_well_formed(&judgement, &plan.datasets[run.dataset as usize]).then_some(Change::Judged {
            cell,
            judge,
            judgement,
        })
    }

    /// Counts a judgement or a judge's failure in its study, and buffers it for the store.
    pub(super) fn record_judging(&mut self, scheduled: RunRef, id: JudgingId, change: Change) {
        let study = self.active.get_mut(&scheduled.study).expect("the study is active");
        let key = study.plan.judging_key(id);
        if let Change::Failed { reason } = &change {
            study.judgements.failed += 1;
            let judge = &study.plan.judges[id.judge].label;
            tracing::warn!(judge, seed = key.seed, reason, "a judge failed");
        } else {
            study.judgements.finished += 1;
        }
        self.write_buffer.record(key, change);
    }
}
