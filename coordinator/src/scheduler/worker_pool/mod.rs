//! The workers and the jobs assigned to them.
//!
//! - **Leases.** A worker that stays silent is evicted, and its jobs are requeued.
//! - **Capabilities.** A job goes only to a worker that has its code, and memory to spare for it.
//! - **Prefetch.** Each worker holds a short queue of jobs, so that its threads never wait for the network. It
//!   answers for short runs in [bundles](swarmsift_study::bundle), and its queue is then filled again in one go.
//! - **Work stealing.** An idle worker takes jobs that are still queued on another.
//! - **Speculative execution.** An idle thread runs a second attempt at a late job, and the first outcome counts.
//! - **Stalls.** Jobs that wait behind a slow link or a long job are given to other workers.
//! - **Poison jobs.** A job whose workers keep crashing is run in isolation, and fails its run if they still do.

mod placement;
mod rebalancing;
mod stalls;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use swarmsift_study::Capabilities;
use swarmsift_study::job::{AttemptId, MemoryNeed};

use super::core_limits::{CoreLimits, CoreShare};
use super::crashes::{Departure, LostWorkers};
use super::job_queue::JobQueue;
use super::memory::MemoryLedger;
use super::{Action, JobKind, Needs, Offer, RunRef, Time, WorkerId};

/// Each thread is kept supplied with about twice this much work. Half makes a bundle, and half hides the latency of the
/// network and the store.
const PREFETCH: Duration = Duration::from_millis(500);

/// No job is taken to compute for less than this.
const MIN_WORK: Duration = Duration::from_micros(100);

/// Where a job must not wait long, queues are this many times shorter.
const URGENCY: u32 = 5;

/// A worker that a speculative attempt overtook gets the lowest priority for this many times as long as it had the job.
/// A slow worker then costs a small share of the time, and one that was late only once is soon back.
const STRAGGLER_PENALTY: u32 = 10;

struct JobState {
    run: RunRef,
    kind: JobKind,
    needs: Arc<Needs>,
    /// The estimated time that it takes.
    cost: Duration,
    attempts: u32,
    /// The workers whose outcome is awaited, each with its attempt number.
    assignees: Vec<(WorkerId, u32)>,
    lost_workers: LostWorkers,
}

impl JobState {
    /// The load that the job adds to a worker: its cost, within limits. The minimum bounds the length of a worker's
    /// queue. It is higher for Score jobs, each of which keeps a run open on the coordinator.
    ///
    /// A limit on cores is kept only on average over the length of a queue, so queues are short while one is in force.
    fn weight(&self, core_limits: &CoreLimits) -> Duration {
        let (min_weight, is_urgent) = match self.kind {
            JobKind::Advance => (PREFETCH / 128, core_limits.is_in_force()),
            JobKind::Score { .. } => (PREFETCH / 4, true),
        };
        let cost = self.cost.saturating_mul(if is_urgent { URGENCY } else { 1 });
        cost.clamp(min_weight, PREFETCH)
    }
}

/// An attempt that was sent to a worker and has no outcome yet, even if it was cancelled.
struct Assignment {
    attempt_id: AttemptId,
    run: RunRef,
    memory: MemoryNeed,
    weight: Duration,
    /// Its estimated cost, from [`MIN_WORK`] to [`PREFETCH`].
    work: Duration,
    /// When a thread was heard to be free for it. Workers take jobs in order.
    started: Option<Time>,
    went_to_idle_thread: bool,
    /// Whether the job is a suspect, so that its worker gets no other.
    is_isolated: bool,
}

/// The sort key of an available worker. The lowest gets the next job.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    is_straggler: bool,
    is_busy: bool,
    load: Duration,
    /// When its load last changed, so that equal workers are used round-robin.
    last_used: u64,
    id: WorkerId,
}

struct WorkerState {
    threads: usize,
    capabilities: Capabilities,
    memory: MemoryLedger,
    last_heard: Time,
    assigned: VecDeque<Assignment>,
    load: Duration,
    /// The sum of its assignments' work.
    work: Duration,
    is_draining: bool,
    straggler_until: Option<Time>,
    transferring_since: Option<Time>,
    /// Whether it has been transferring for so long that it takes no job.
    is_stalled: bool,
    /// Whether every thread has been on its job for so long that it takes no other.
    is_blocked: bool,
    /// Its entry in [`WorkerPool::available`], if it can take another job.
    priority: Option<Priority>,
}

impl WorkerState {
    /// How long a new job would wait at least, on a worker with no idle thread. Those that run may be about to end.
    fn queue_time(&self) -> Duration {
        let (jobs, threads) = (self.assigned.len() as u32, self.threads as u32);
        self.work / jobs * (jobs - threads) / threads
    }
}

#[derive(Default)]
pub struct WorkerPool {
    workers: BTreeMap<WorkerId, WorkerState>,
    /// The workers that can take another job.
    available: BTreeSet<Priority>,
    threads: usize,
    jobs: BTreeMap<u64, JobState>,
    /// Unassigned jobs.
    ready: JobQueue,
    /// Unassigned jobs that must run in isolation.
    suspects: JobQueue,
    /// A worker that takes no job, because it is making room for a large one.
    reserved: Option<WorkerId>,
    pub core_limits: CoreLimits,
    /// The source of job ids and of `last_used`.
    counter: u64,
}

impl WorkerPool {
    pub fn threads(&self) -> usize {
        self.threads
    }

    /// Whether the worker computes for all users.
    pub fn is_shared(&self, id: WorkerId) -> bool {
        self.workers[&id].capabilities.user().is_none()
    }

    pub fn load_of(&self, id: WorkerId) -> Option<(usize, Time)> {
        self.workers
            .get(&id)
            .map(|worker| (worker.assigned.len(), worker.last_heard))
    }

    pub fn join(&mut self, id: WorkerId, offer: Offer, now: Time) {
        let threads = offer.threads;
        let worker = WorkerState {
            threads,
            capabilities: offer.capabilities,
            memory: MemoryLedger::new(offer.memory, threads),
            last_heard: now,
            assigned: VecDeque::new(),
            load: Duration::ZERO,
            work: Duration::ZERO,
            is_draining: false,
            straggler_until: None,
            transferring_since: None,
            is_stalled: false,
            is_blocked: false,
            priority: None,
        };
        self.workers.insert(id, worker);
        self.threads += threads;
        self.update_priority(id);
    }

    pub fn renew_lease(&mut self, id: WorkerId, now: Time) {
        self.workers.entry(id).and_modify(|worker| worker.last_heard = now);
    }

    /// Gives the worker no more jobs.
    pub fn drain(&mut self, id: WorkerId) {
        if let Some(worker) = self.workers.get_mut(&id).filter(|worker| !worker.is_draining) {
            worker.is_draining = true;
            self.threads -= worker.threads;
            self.update_priority(id);
        }
    }

    /// Removes a worker, and requeues its jobs unless they prove to be poison.
    pub fn remove(&mut self, id: WorkerId, departure: Departure, actions: &mut Vec<Action>) {
        let Some(was_draining) = self.workers.get(&id).map(|worker| worker.is_draining) else {
            return;
        };
        self.drain(id);
        let assigned = self
            .workers
            .remove(&id)
            .map(|worker| worker.assigned)
            .unwrap_or_default();
        for Assignment { attempt_id, .. } in &assigned {
            let Some(job) = self.release(id, *attempt_id) else {
                continue;
            };
            if !was_draining {
                job.lost_workers.record(departure, assigned.len() == 1);
            }
            if job.lost_workers.is_poison() {
                actions.push(Action::FailPoisonedRun(job.run, job.lost_workers));
                self.drop_job(attempt_id.job, actions);
            } else {
                self.requeue(attempt_id.job);
            }
        }
    }

    /// Evicts the workers whose lease has expired, and ends straggler penalties that have run out.
    pub fn expire(&mut self, now: Time, lease: Duration, actions: &mut Vec<Action>) {
        let silent = self
            .workers
            .iter()
            .filter(|(_, worker)| now.saturating_sub(worker.last_heard) > lease);
        for id in silent.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.remove(id, Departure::Evicted, actions);
            actions.push(Action::Evict(id));
        }
        let recovered = self
            .workers
            .iter()
            .filter(|(_, worker)| worker.straggler_until.is_some_and(|until| until <= now));
        for id in recovered.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.set_straggler_until(id, None);
        }
    }

    pub fn add_job(&mut self, run: RunRef, kind: JobKind, cost: Duration, needs: Arc<Needs>) -> u64 {
        self.counter += 1;
        self.ready.insert(self.counter, &needs);
        self.jobs.insert(
            self.counter,
            JobState {
                run,
                kind,
                needs,
                cost,
                attempts: 0,
                assignees: Vec::new(),
                lost_workers: LostWorkers::default(),
            },
        );
        self.counter
    }

    pub fn drop_job(&mut self, job: u64, actions: &mut Vec<Action>) {
        self.cancel_attempts(job, actions);
        self.dequeue(job);
        self.jobs.remove(&job);
    }

    pub fn pending_job(&self, worker: WorkerId, attempt_id: AttemptId) -> Option<(RunRef, JobKind)> {
        let job = self.jobs.get(&attempt_id.job)?;
        job.assignees
            .contains(&(worker, attempt_id.attempt))
            .then_some((job.run, job.kind))
    }

    pub fn return_job(&mut self, worker: WorkerId, attempt_id: AttemptId, now: Time) {
        self.remove_assignment(worker, attempt_id, now);
        if self.release(worker, attempt_id).is_some() {
            self.requeue(attempt_id.job);
        }
    }

    /// Finishes a job and cancels its other attempts. Returns the time from sending to outcome, if the job did not wait
    /// for a thread.
    pub fn complete(
        &mut self,
        worker: WorkerId,
        attempt_id: AttemptId,
        now: Time,
        actions: &mut Vec<Action>,
    ) -> Option<Duration> {
        let others = self
            .release(worker, attempt_id)
            .map(|job| job.assignees.clone())
            .unwrap_or_default();
        // A worker whose earlier attempt was overtaken is a straggler.
        for (overtaken, attempt) in others.into_iter().filter(|&(_, attempt)| attempt < attempt_id.attempt) {
            let earlier = AttemptId { attempt, ..attempt_id };
            let mut assigned = self.workers[&overtaken].assigned.iter();
            let started = assigned
                .find(|assignment| assignment.attempt_id == earlier)
                .and_then(|assignment| assignment.started);
            let until = started.map(|started| now + (now - started) * STRAGGLER_PENALTY);
            self.set_straggler_until(overtaken, until);
        }
        self.drop_job(attempt_id.job, actions);
        let assignment = self.remove_assignment(worker, attempt_id, now)?;
        let started = assignment.started.filter(|_| assignment.went_to_idle_thread)?;
        Some(now.saturating_sub(started))
    }

    /// Assigns jobs until none is left that a worker can take.
    pub fn assign_ready_jobs(&mut self, now: Time, actions: &mut Vec<Action>) {
        while let Some((job, worker)) = self.next_assignment() {
            self.dequeue(job);
            self.assign(job, worker, now, actions);
        }
    }

    fn dequeue(&mut self, job_id: u64) {
        if let Some(job) = self.jobs.get(&job_id) {
            self.ready.remove(job_id, &job.needs);
            self.suspects.remove(job_id, &job.needs);
        }
    }

    fn assign(&mut self, job_id: u64, id: WorkerId, now: Time, actions: &mut Vec<Action>) {
        let job = self.jobs.get_mut(&job_id).expect("only known jobs are sent");
        let worker = self.workers.get_mut(&id).expect("only known workers are available");
        job.attempts += 1;
        job.assignees.push((id, job.attempts));
        let attempt_id = AttemptId {
            job: job_id,
            attempt: job.attempts,
        };
        let went_to_idle_thread = worker.assigned.len() < worker.threads;
        let work = job.cost.clamp(MIN_WORK, PREFETCH);
        if worker.capabilities.user().is_none() {
            let share = if went_to_idle_thread || work == PREFETCH {
                CoreShare::WHOLE
            } else {
                CoreShare::queued(work, worker.queue_time())
            };
            self.core_limits.acquire(&job.needs.capabilities, attempt_id, share);
        }
        let weight = job.weight(&self.core_limits);
        let started = went_to_idle_thread.then_some(now);
        let memory = job.needs.memory(job.kind);
        worker.memory.add(job.run, memory);
        worker.assigned.push_back(Assignment {
            attempt_id,
            run: job.run,
            memory,
            weight,
            work,
            started,
            went_to_idle_thread,
            is_isolated: job.lost_workers.is_suspect(),
        });
        worker.load += weight;
        worker.work += work;
        actions.push(Action::Assign {
            worker: id,
            attempt_id,
            run: job.run,
            kind: job.kind,
            memory,
        });
        self.update_priority(id);
    }

    fn cancel_attempts(&mut self, job: u64, actions: &mut Vec<Action>) {
        let Some(state) = self.jobs.get_mut(&job) else { return };
        for (worker, attempt) in state.assignees.drain(..) {
            let attempt_id = AttemptId { job, attempt };
            self.core_limits.release(&state.needs.capabilities, attempt_id);
            actions.push(Action::Cancel { worker, attempt_id });
        }
    }

    /// Stops awaiting this attempt's outcome. Returns the job if it was awaited until now.
    fn release(&mut self, worker: WorkerId, attempt_id: AttemptId) -> Option<&mut JobState> {
        let job = self.jobs.get_mut(&attempt_id.job)?;
        let position = job
            .assignees
            .iter()
            .position(|&assignee| assignee == (worker, attempt_id.attempt))?;
        job.assignees.remove(position);
        self.core_limits.release(&job.needs.capabilities, attempt_id);
        Some(job)
    }

    /// Makes a job ready again, unless another attempt at it is still running.
    fn requeue(&mut self, job_id: u64) {
        let job = &self.jobs[&job_id];
        if !job.assignees.is_empty() {
            return;
        }
        if job.lost_workers.is_suspect() {
            self.suspects.insert(job_id, &job.needs);
        } else {
            self.ready.insert(job_id, &job.needs);
        }
    }

    /// Takes an attempt off a worker's queue, which starts the next one there.
    fn remove_assignment(&mut self, id: WorkerId, attempt_id: AttemptId, now: Time) -> Option<Assignment> {
        let worker = self.workers.get_mut(&id)?;
        let position = worker
            .assigned
            .iter()
            .position(|assignment| assignment.attempt_id == attempt_id)?;
        let assignment = worker.assigned.remove(position)?;
        worker.load -= assignment.weight;
        worker.work -= assignment.work;
        worker.is_blocked &= position >= worker.threads;
        worker.memory.remove(assignment.run, assignment.memory);
        if let Some(next) = worker.assigned.get_mut(worker.threads - 1) {
            next.started.get_or_insert(now);
        }
        self.update_priority(id);
        Some(assignment)
    }

    fn set_straggler_until(&mut self, id: WorkerId, until: Option<Time>) {
        self.workers
            .entry(id)
            .and_modify(|worker| worker.straggler_until = until);
        self.update_priority(id);
    }

    fn update_priority(&mut self, id: WorkerId) {
        let worker = self.workers.get_mut(&id).expect("only known workers have a priority");
        if let Some(old) = worker.priority.take() {
            self.available.remove(&old);
        }
        let load = worker.load / worker.threads as u32;
        if !worker.is_draining
            && !worker.is_stalled
            && !worker.is_blocked
            && load < 2 * PREFETCH
            && !worker.runs_a_suspect()
        {
            self.counter += 1;
            let (is_straggler, is_busy) = (
                worker.straggler_until.is_some(),
                worker.assigned.len() >= worker.threads,
            );
            let priority = Priority {
                is_straggler,
                is_busy,
                load,
                last_used: self.counter,
                id,
            };
            worker.priority = Some(priority);
            self.available.insert(priority);
        }
    }
}
