//! Finds the worker for a job: one that has its code and room for it.
//!
//! A large job would wait for ever on workers that small jobs keep busy. So it *reserves* one, which takes no other job
//! until the large one fits.

use super::{WorkerId, WorkerPool, WorkerState};
use crate::scheduler::ActivationId;
use crate::scheduler::needs::{Demand, Shortage};

impl WorkerState {
    /// Whether it could do the job if it had no other.
    fn could_do(&self, demand: Demand) -> bool {
        !self.is_draining && self.memory.could_hold(demand.memory) && self.capabilities.covers(demand.capabilities)
    }

    pub(super) fn runs_a_suspect(&self) -> bool {
        self.assigned.front().is_some_and(|assignment| assignment.is_isolated)
    }

    /// Whether it could do the job beside those that it has.
    pub(super) fn has_room(&self, demand: Demand) -> bool {
        self.could_do(demand) && self.memory.has_room(demand.run, demand.memory)
    }
}

impl WorkerPool {
    /// Whether any worker can take another job.
    pub fn has_available_worker(&self) -> bool {
        !self.available.is_empty()
    }

    /// The worker for which a turn may begin now, if there is one.
    ///
    /// It may lack room for the moment, unless a study that `goes_first` has a job that waits already.
    pub fn worker_for_turn(&self, demand: Demand, goes_first: impl Fn(ActivationId) -> bool) -> Option<WorkerId> {
        self.next_worker(demand).or_else(|| {
            let mut waiting = self.ready.heads().map(|job| self.demand(job));
            let has_worker = |other| self.workers.values().any(|worker| self.may_use(worker, other));
            if waiting.any(|other| goes_first(other.run.study) && has_worker(other)) {
                return None;
            }
            self.first_available(demand, |worker| !self.awaits_suspect(worker))
        })
    }

    /// Why no worker, busy or not, could do this job. `None` if one could.
    pub fn shortage(&self, demand: Demand) -> Option<Shortage> {
        if self.workers.values().any(|worker| worker.could_do(demand)) {
            return None;
        }
        let has_code = |worker: &WorkerState| !worker.is_draining && worker.capabilities.covers(demand.capabilities);
        Some(match self.workers.values().any(has_code) {
            true => Shortage::Memory(demand.memory.total()),
            false => Shortage::Code,
        })
    }

    /// The waiting job to assign next, and its worker.
    pub(super) fn next_assignment(&mut self) -> Option<(u64, WorkerId)> {
        let reservation = self.ready.first_match(|job| self.worker_to_reserve(self.demand(job)));
        self.reserved = reservation.map(|(_, worker)| worker);
        let empty_worker = |job| self.first_available(self.demand(job), |worker| worker.assigned.is_empty());
        (self.suspects.first_match(empty_worker))
            .or_else(|| self.ready.first_match(|job| self.next_worker(self.demand(job))))
    }

    /// If no worker has room for the job, one that must make room. A worker with a job as large needs no reservation,
    /// since there is room when that ends.
    fn worker_to_reserve(&self, demand: Demand) -> Option<WorkerId> {
        let mut usable = self.workers.iter().filter(|(_, worker)| self.may_use(worker, demand));
        if usable
            .clone()
            .any(|(_, worker)| worker.memory.has_room(demand.run, demand.memory))
        {
            return None;
        }
        let (&id, _) = usable.find(|(_, worker)| !worker.memory.holds_as_large(demand.memory))?;
        Some(id)
    }

    /// The worker that the job would go to now, if any can take it.
    fn next_worker(&self, demand: Demand) -> Option<WorkerId> {
        self.first_available(demand, |worker| {
            worker.memory.has_room(demand.run, demand.memory) && !self.awaits_suspect(worker)
        })
    }

    /// A worker that could run a waiting suspect gets nothing else, so that it empties and can run that alone.
    fn awaits_suspect(&self, worker: &WorkerState) -> bool {
        self.suspects.heads().any(|job| self.may_use(worker, self.demand(job)))
    }

    /// Whether the worker could do the job once it has room, within the limit on the cores of the job's user.
    pub(super) fn may_use(&self, worker: &WorkerState, demand: Demand) -> bool {
        let is_allowed = worker.capabilities.user().is_some() || self.core_limits.has_room(demand.capabilities);
        is_allowed && !worker.is_stalled && worker.could_do(demand)
    }

    fn first_available(&self, demand: Demand, is_wanted: impl Fn(&WorkerState) -> bool) -> Option<WorkerId> {
        self.available.iter().map(|priority| priority.id).find(|&id| {
            let worker = &self.workers[&id];
            self.reserved != Some(id) && self.may_use(worker, demand) && is_wanted(worker)
        })
    }

    pub(super) fn demand(&self, job: u64) -> Demand<'_> {
        let job = &self.jobs[&job];
        Demand::new(job.run, &job.needs, job.kind)
    }
}
