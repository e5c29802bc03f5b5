//! Keeps a slow link or a long job from holding up the jobs behind it.
//!
//! Only idle threads steal and speculate, and a busy cluster has none. So two kinds of worker get no new job, and lose
//! those that they cannot get on with:
//!
//! - A *stalled* one has long been sending or receiving. Its jobs are also queued on another; the first outcome counts.
//! - A *blocked* one has a long job on every thread. The short jobs that wait behind those are requeued.

use std::time::Duration;

use super::{PREFETCH, WorkerId, WorkerPool, WorkerState};
use crate::scheduler::{Action, TIME_SLICE, Time};

/// A worker is stalled once it has been in the middle of transfers for this long.
const STALL_TIME: Duration = Duration::from_secs(5);
/// A job is long once it has taken this much.
const LONG_JOB: Duration = TIME_SLICE.saturating_mul(2);

impl WorkerState {
    /// Whether it may queue another's job, which is one more than it would otherwise hold.
    fn can_relieve(&self) -> bool {
        self.transferring_since.is_none()
            && !self.is_blocked
            && !self.runs_a_suspect()
            && self.load / (self.threads as u32) < 3 * PREFETCH
    }
}

impl WorkerPool {
    /// Returns whether the worker has just stalled.
    pub fn set_transferring(&mut self, id: WorkerId, is_transferring: bool, now: Time) -> bool {
        let Some(worker) = self.workers.get_mut(&id) else {
            return false;
        };
        worker.transferring_since = is_transferring.then(|| worker.transferring_since.unwrap_or(now));
        let is_stalled = worker.transferring_since.is_some_and(|since| now >= since + STALL_TIME);
        let was_stalled = std::mem::replace(&mut worker.is_stalled, is_stalled);
        if was_stalled != is_stalled {
            self.update_priority(id);
        }
        is_stalled && !was_stalled
    }

    pub fn relieve_blocked_workers(&mut self, now: Time, actions: &mut Vec<Action>) {
        let has_become_blocked = |(_, worker): &(_, &WorkerState)| {
            let latest_start = worker.assigned.get(worker.threads - 1).and_then(|last| last.started);
            !worker.is_blocked && latest_start.is_some_and(|started| now >= started + LONG_JOB)
        };
        for id in Vec::from_iter(self.workers.iter().filter(has_become_blocked).map(|(&id, _)| id)) {
            let worker = self.workers.get_mut(&id).expect("it was just found");
            worker.is_blocked = true;
            let queued = Vec::from_iter(worker.assigned.range(worker.threads..).map(|queued| queued.attempt_id));
            self.update_priority(id);
            for attempt_id in queued {
                // A long job stays, since its saved state may be large and is there already.
                let is_short = self.jobs.get(&attempt_id.job).is_some_and(|job| job.cost < LONG_JOB);
                if is_short && self.release(id, attempt_id).is_some() {
                    actions.push(Action::Cancel { worker: id, attempt_id });
                    self.requeue(attempt_id.job);
                }
            }
        }
    }

    /// Starts another attempt at each job that only stalled workers have.
    pub fn relieve_stalled_workers(&mut self, now: Time, actions: &mut Vec<Action>) {
        let stalled = self.workers.values().filter(|worker| worker.is_stalled);
        let held = stalled.flat_map(|worker| &worker.assigned);
        for job in Vec::from_iter(held.map(|assignment| assignment.attempt_id.job)) {
            if let Some(worker) = self.worker_to_take_over(job) {
                self.assign(job, worker, now, actions);
            }
        }
    }

    fn worker_to_take_over(&self, job_id: u64) -> Option<WorkerId> {
        let (job, is_stalled) = (self.jobs.get(&job_id)?, |id| self.workers[&id].is_stalled);
        // A job without a worker is back in the queue.
        if job.assignees.is_empty() || !job.assignees.iter().all(|&(id, _)| is_stalled(id)) {
            return None;
        }
        let demand = self.demand(job_id);
        let can_take = |&(&id, worker): &(&WorkerId, &WorkerState)| {
            worker.can_relieve()
                && self.reserved != Some(id)
                && self.may_use(worker, demand)
                && worker.has_room(demand)
                && (!job.lost_workers.is_suspect() || worker.assigned.is_empty())
        };
        let order =
            |(_, worker): &(_, &WorkerState)| (worker.straggler_until.is_some(), worker.load / worker.threads as u32);
        let (&id, _) = self.workers.iter().filter(can_take).min_by_key(order)?;
        Some(id)
    }
}
