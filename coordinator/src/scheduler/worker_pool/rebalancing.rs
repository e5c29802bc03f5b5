//! Gives idle workers the jobs of busy ones. The time that this takes does not grow with the length of their queues.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use swarmsift_study::bundle::MAX_HOLD;
use swarmsift_study::job::AttemptId;

use super::{WorkerId, WorkerPool};
use crate::scheduler::{Action, JobKind, TICK, Time};

/// The most workers that run one job at once, speculative attempts included.
const MAX_CONCURRENT_ATTEMPTS: usize = 3;

/// A worker's queue is left alone once this many of its jobs for each thread have found no taker.
const MAX_MISSES: usize = 8;

impl WorkerPool {
    /// Gives idle threads second attempts at jobs that are late, and then jobs that are queued on other workers.
    pub fn steal_and_speculate(&mut self, now: Time, actions: &mut Vec<Action>) {
        let thieves: BTreeSet<WorkerId> = self.idle().collect();
        if thieves.is_empty() {
            return;
        }
        for job in self.late_jobs(now) {
            let idle_worker = self.idle().find(|&id| self.can_take(id, job, false));
            if let Some(idle_worker) = idle_worker {
                self.assign(job, idle_worker, now, actions);
            }
        }
        let queuing = self.workers.iter().filter(|(_, w)| w.assigned.len() > w.threads);
        let mut victims =
            Vec::from_iter(queuing.map(|(&id, worker)| (Reverse(worker.load / worker.threads as u32), id)));
        victims.sort_unstable();
        for (_, victim) in victims {
            self.steal_from(victim, &thieves, now, actions);
        }
    }

    /// The jobs whose latest attempt has been running for too long.
    fn late_jobs(&self, now: Time) -> Vec<u64> {
        let mut is_late = BTreeMap::new();
        for (&id, worker) in &self.workers {
            for assignment in worker.assigned.iter().take(worker.threads) {
                let attempt_id = assignment.attempt_id;
                let (Some(started), Some((_, kind))) = (assignment.started, self.pending_job(id, attempt_id)) else {
                    continue;
                };
                let job = &self.jobs[&attempt_id.job];
                let may_be_held = kind == JobKind::Advance && worker.assigned.len() > worker.threads + 1;
                let grace = job.cost.max(if may_be_held { MAX_HOLD } else { Duration::ZERO });
                let deadline = job.cost.saturating_add(grace).saturating_add(TICK);
                *is_late.entry(attempt_id.job).or_insert(true) &=
                    now.saturating_sub(started) > deadline && job.assignees.len() < MAX_CONCURRENT_ATTEMPTS;
            }
        }
        Vec::from_iter(is_late.into_iter().filter_map(|(job, is_late)| is_late.then_some(job)))
    }

    /// Takes jobs from the back of a worker's queue. A thief gets one for each idle thread, and more while it has under
    /// half of what the victim has left, since the front half of that may be done already.
    fn steal_from(&mut self, victim: WorkerId, thieves: &BTreeSet<WorkerId>, now: Time, actions: &mut Vec<Action>) {
        let worker = &self.workers[&victim];
        let (threads, mut left, mut misses) = (worker.threads, worker.load, 0);
        for position in (threads..worker.assigned.len()).rev() {
            let assignment = &self.workers[&victim].assigned[position];
            let (attempt_id, weight) = (assignment.attempt_id, assignment.weight);
            if !self.is_only_attempt(victim, attempt_id) {
                left -= weight;
                continue;
            }
            let max_load = (left - weight) / (2 * threads as u32);
            let lighter = self.available.iter();
            let lighter = lighter.take_while(|other| !other.is_straggler && (!other.is_busy || other.load < max_load));
            let thief = lighter
                .map(|other| other.id)
                .find(|id| thieves.contains(id) && self.can_take(*id, attempt_id.job, true));
            match thief {
                Some(thief) => {
                    self.cancel_attempts(attempt_id.job, actions);
                    self.assign(attempt_id.job, thief, now, actions);
                    left -= weight;
                }
                None if misses + 1 < MAX_MISSES * threads => misses += 1,
                None => return,
            }
        }
    }

    fn is_only_attempt(&self, worker: WorkerId, AttemptId { job, attempt }: AttemptId) -> bool {
        self.jobs
            .get(&job)
            .is_some_and(|job| job.assignees == [(worker, attempt)])
    }

    /// Whether a worker may be given a job that another has. The job is either moved, or attempted twice.
    fn can_take(&self, id: WorkerId, job_id: u64, is_moved: bool) -> bool {
        let (job, worker) = (&self.jobs[&job_id], &self.workers[&id]);
        let (limits, needs) = (&self.core_limits, &job.needs.capabilities);
        // A job that counts as a whole core takes no more of its user's cores when it moves.
        let is_whole = |&(_, attempt): &(WorkerId, u32)| limits.counts_whole(needs, AttemptId { job: job_id, attempt });
        let may_share = limits.has_room(needs) || is_moved && job.assignees.iter().any(is_whole);
        job.assignees.iter().all(|assignee| assignee.0 != id)
            && self.reserved != Some(id)
            && worker.has_room(self.demand(job_id))
            && (may_share || !self.is_shared(id))
            && (!job.lost_workers.is_suspect() || worker.assigned.is_empty())
    }

    /// The workers with a free thread.
    fn idle(&self) -> impl Iterator<Item = WorkerId> {
        self.available
            .iter()
            .take_while(|priority| !priority.is_straggler && !priority.is_busy)
            .map(|priority| priority.id)
    }
}
