//! Decides which worker does which job, and when. It does no I/O, is told the time, and sees only ids and costs.
//!
//! A run advances in *turns*, which are the scheduling quantum. A turn is either one Advance job, or the Score jobs of
//! one batch followed by an optimizer step on the coordinator. Between turns the run waits in a fair queue, so each
//! turn is shared out fairly and may be of either kind.
//!
//! A run has [`Needs`]: code, and memory. Its jobs go only to workers that have the code and room for them. While there
//! is none, it waits and holds up nothing else.
//!
//! Events go in through the methods of [`Scheduler`], and the [`Action`]s that follow come out of [`Scheduler::poll`].

mod core_limits;
mod costs;
mod crashes;
mod fair_queue;
mod job_queue;
mod memory;
mod needs;
mod worker_pool;

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use costs::{Capacity, CostEstimator};
pub use crashes::{Departure, LostWorkers, POISON_CRASH_LIMIT, POISON_LOSS_LIMIT};
use fair_queue::{FairQueue, QueuedRun};
use needs::Demand;
pub use needs::{Needs, Shortage};
use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};
use swarmsift_study::job::{AttemptId, JobStats, MemoryNeed};
use swarmsift_study::{Capabilities, RunId};
use worker_pool::WorkerPool;

/// Time since any fixed moment.
pub type Time = Duration;

/// How long an Advance job runs before it pauses, which bounds the work that a crash loses.
pub const TIME_SLICE: Duration = Duration::from_secs(3);

/// How often [`Scheduler::tick`] should be called while there is work.
pub const TICK: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WorkerId(pub u64);

/// Identifies a study from when it enters the scheduler until it leaves. A study that is cancelled and resumed gets a
/// new id, so late events of the old activation cannot touch it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ActivationId(pub u64);

/// A run of an active study.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunRef {
    pub study: ActivationId,
    pub run: RunId,
}

/// What the jobs sent to workers hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "kebab-case")]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Dispatch {
    /// Whole runs while there are enough to fill the workers; then masks, where splitting a batch pays.
    Auto,
    /// Batches of masks to score. The optimizers are stepped on the coordinator.
    Masks,
    /// Whole runs, a time slice at a time.
    Runs,
}

/// The scheduler's settings.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    pub dispatch: Dispatch,
    /// How long a worker may be silent before it is evicted and its jobs are requeued.
    pub lease: Duration,
    /// The threads that the coordinator steps optimizers on.
    pub step_threads: usize,
    /// The memory for runs that are open on the coordinator. A run that does not fit is sent whole, whatever
    /// `dispatch` says.
    pub max_open_bytes: u64,
}

/// What a worker has.
#[derive(Clone, Debug)]
pub struct Offer {
    pub threads: usize,
    /// The bytes that its jobs may take together.
    pub memory: u64,
    pub capabilities: Capabilities,
}

/// What a job does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum JobKind {
    /// Carries a whole run forward for one time slice.
    Advance,
    /// Scores one of the `parts` into which a batch of masks is split.
    Score { part: usize, parts: usize },
}

/// Something that the scheduler's caller must do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    /// Send a job to a worker.
    Assign {
        worker: WorkerId,
        attempt_id: AttemptId,
        run: RunRef,
        kind: JobKind,
        memory: MemoryNeed,
    },
    /// Tell a worker that a job's result is no longer needed.
    Cancel { worker: WorkerId, attempt_id: AttemptId },
    /// The worker's lease expired. The scheduler has removed it; close its connection.
    Evict(WorkerId),
    /// Open the run on the coordinator, or give it its batch's losses; then call [`Scheduler::step_done`].
    Step(RunRef),
    /// The run has a poison job, one that keeps crashing workers. Fail the run.
    FailPoisonedRun(RunRef, LostWorkers),
}

/// What a run needs after a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AfterTurn {
    /// It has finished, failed or been removed.
    Done,
    /// It is saved, as after an Advance job.
    Resume,
    /// It is open on the coordinator, with a batch of this many masks.
    Score(usize),
}

/// A turn in progress.
struct Turn {
    /// The estimated cost, which its study was charged in advance.
    estimate: Duration,
    spent: JobStats,
    /// The part of that time that was spent on the user's own workers, which is not charged.
    unshared: Duration,
    /// Its jobs that are not done yet.
    jobs: Vec<u64>,
    is_advance: bool,
}

/// A fair, fault-tolerant scheduler of runs over workers.
pub struct Scheduler {
    policy: Policy,
    fair_queue: FairQueue,
    costs: CostEstimator,
    worker_pool: WorkerPool,
    turns: BTreeMap<RunRef, Turn>,
    /// The bytes of each run that is open on the coordinator.
    open: BTreeMap<RunRef, u64>,
    running_steps: usize,
    is_paused: bool,
    actions: Vec<Action>,
}

impl Scheduler {
    pub fn new(policy: Policy) -> Self {
        Self {
            policy,
            fair_queue: FairQueue::default(),
            costs: CostEstimator::default(),
            worker_pool: WorkerPool::default(),
            turns: BTreeMap::new(),
            open: BTreeMap::new(),
            running_steps: 0,
            is_paused: false,
            actions: Vec::new(),
        }
    }

    /// Queues a study's runs. `needs_of` is asked about one run of each algorithm on each dataset.
    /// Runs with the same needs begin in the order given.
    pub fn add_study(
        &mut self,
        study: ActivationId,
        owner: &str,
        runs: impl IntoIterator<Item = RunId>,
        needs_of: impl Fn(RunId) -> Needs,
    ) {
        self.fair_queue.add(study, owner, runs, needs_of);
    }

    /// Queues further runs of a study that was added.
    pub fn add_runs(
        &mut self,
        study: ActivationId,
        runs: impl IntoIterator<Item = RunId>,
        needs_of: impl Fn(RunId) -> Needs,
    ) {
        self.fair_queue.extend(study, runs, needs_of);
    }

    /// Unfinished runs of a study that no worker could do, and why. Every kind of needs has at least one.
    pub fn shortages(&self, study: ActivationId) -> Vec<(RunId, Shortage)> {
        let under_way = self.turns.keys().copied().filter(|run| run.study == study);
        let shortage = |run| {
            let demand = Demand::new(run, self.fair_queue.needs(run), JobKind::Advance);
            Some((run.run, self.worker_pool.shortage(demand)?))
        };
        self.fair_queue
            .representatives(study)
            .chain(under_way)
            .filter_map(shortage)
            .collect()
    }

    /// Drops a study's queued runs, and cancels its jobs.
    pub fn remove_study(&mut self, study: ActivationId) {
        let under_way: Vec<RunRef> = self.turns.keys().filter(|run| run.study == study).copied().collect();
        for run in under_way {
            self.end_turn(run, AfterTurn::Done);
        }
        self.open.retain(|run, _| run.study != study);
        self.fair_queue.remove(study);
        self.costs.forget(study);
    }

    /// Limits how many threads of the shared workers each of these users may take. Jobs under way are left to end.
    pub fn set_core_limits(&mut self, limits: HashMap<String, usize>) {
        self.worker_pool.core_limits.set(limits);
    }

    /// While paused, turns in progress finish and no other begins.
    pub fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    pub fn worker_joined(&mut self, worker: WorkerId, offer: Offer, now: Time) {
        self.worker_pool.join(worker, offer, now);
    }

    /// Records that a message came from the worker.
    pub fn renew_lease(&mut self, worker: WorkerId, now: Time) {
        self.worker_pool.renew_lease(worker, now);
    }

    /// Records whether a dataset or a large message is on its way to or from the worker, as of its latest heartbeat.
    /// Returns true when that has just become so long that others are given its jobs.
    pub fn set_transferring(&mut self, worker: WorkerId, is_transferring: bool, now: Time) -> bool {
        self.worker_pool.set_transferring(worker, is_transferring, now)
    }

    /// Gives the worker no more jobs.
    pub fn worker_draining(&mut self, worker: WorkerId) {
        self.worker_pool.drain(worker);
    }

    /// Removes the worker, and requeues its jobs.
    pub fn worker_left(&mut self, worker: WorkerId, departure: Departure) {
        self.worker_pool.remove(worker, departure, &mut self.actions);
    }

    /// The run and kind of this attempt's job, or `None` if its outcome is no longer needed.
    pub fn pending_job(&self, worker: WorkerId, attempt_id: AttemptId) -> Option<(RunRef, JobKind)> {
        self.worker_pool.pending_job(worker, attempt_id)
    }

    /// Records that the worker returned a job undone, or sent an outcome that is no longer needed.
    pub fn job_returned(&mut self, worker: WorkerId, attempt_id: AttemptId, now: Time) {
        self.worker_pool.return_job(worker, attempt_id, now);
    }

    /// Records that a pending job is done. After an Advance job, call [`Scheduler::end_turn`] as well.
    pub fn job_done(&mut self, worker: WorkerId, attempt_id: AttemptId, stats: JobStats, now: Time) {
        let Some((run, kind)) = self.pending_job(worker, attempt_id) else {
            return;
        };
        if let Some(took) = self.worker_pool.complete(worker, attempt_id, now, &mut self.actions) {
            self.costs.observe_round_trip(took.saturating_sub(stats.total()));
        }
        let turn = self.turns.get_mut(&run).expect("a pending job belongs to a turn");
        turn.spent += stats;
        if !self.worker_pool.is_shared(worker) {
            turn.unshared = turn.unshared.saturating_add(stats.total());
        }
        turn.jobs.retain(|&job| job != attempt_id.job);
        if kind != JobKind::Advance && turn.jobs.is_empty() {
            turn.spent.batches += 1;
            self.step(run);
        }
    }

    /// Records that an [`Action::Step`] is done. Call it even if the study is gone, and then [`Scheduler::end_turn`].
    pub fn step_done(&mut self, run: RunRef, took: Duration) {
        self.running_steps -= 1;
        if let Some(turn) = self.turns.get_mut(&run) {
            turn.spent.stepping += took;
        }
    }

    /// Ends a run's turn: cancels its remaining jobs, charges its study the true cost, and queues it again unless it is
    /// done.
    pub fn end_turn(&mut self, run: RunRef, next: AfterTurn) {
        let Some(turn) = self.turns.remove(&run) else { return };
        for &job in &turn.jobs {
            self.worker_pool.drop_job(job, &mut self.actions);
        }
        let cost = turn.spent.total().saturating_sub(turn.unshared);
        self.fair_queue.settle(run.study, turn.estimate, cost);
        self.costs.observe(run, turn.spent, turn.is_advance);
        match next {
            AfterTurn::Done => _ = self.open.remove(&run),
            AfterTurn::Resume => self.fair_queue.requeue_run(QueuedRun { run, masks: None }),
            AfterTurn::Score(masks) => self.fair_queue.requeue_run(QueuedRun {
                run,
                masks: Some(masks),
            }),
        }
    }

    /// Acts on deadlines: evicts workers whose lease expired, and lets others take queued, late and stalled jobs.
    pub fn tick(&mut self, now: Time) {
        self.worker_pool.expire(now, self.policy.lease, &mut self.actions);
        self.worker_pool.relieve_blocked_workers(now, &mut self.actions);
        let pool = &self.worker_pool;
        let can_run = |run, needs: &Needs| pool.shortage(Demand::new(run, needs, JobKind::Advance)).is_none();
        self.fair_queue.mark_stuck(can_run);
        self.schedule(now);
        self.worker_pool.steal_and_speculate(now, &mut self.actions);
        self.worker_pool.relieve_stalled_workers(now, &mut self.actions);
    }

    /// Schedules what it can, and returns the actions since the last call.
    pub fn poll(&mut self, now: Time) -> Vec<Action> {
        self.schedule(now);
        std::mem::take(&mut self.actions)
    }

    /// The threads of all workers that take jobs.
    pub fn threads(&self) -> usize {
        self.worker_pool.threads()
    }

    /// How many jobs a worker holds, and when it was last heard from.
    pub fn worker_load(&self, worker: WorkerId) -> Option<(usize, Time)> {
        self.worker_pool.load_of(worker)
    }

    /// Begins turns and assigns their jobs, until the workers are full or no run can begin.
    fn schedule(&mut self, now: Time) {
        loop {
            self.worker_pool.assign_ready_jobs(now, &mut self.actions);
            if self.is_paused || !self.worker_pool.has_available_worker() {
                return;
            }
            let can_begin = |run, needs: &Needs| self.worker_for_turn(run, needs).is_some();
            let Some(queued) = self.fair_queue.peek(can_begin) else {
                return;
            };
            if !self.begin_turn(queued) {
                return;
            }
        }
    }

    /// Begins a turn of the run at the head of the queue. Returns false if it must wait for the coordinator's steps.
    fn begin_turn(&mut self, QueuedRun { run, masks }: QueuedRun) -> bool {
        let (needs, pool) = (self.fair_queue.needs(run).clone(), &self.worker_pool);
        let worker = self.worker_for_turn(run, &needs);
        let is_shared = worker.is_none_or(|worker| pool.is_shared(worker));
        let can_run = |run, needs: &Needs| pool.shortage(Demand::new(run, needs, JobKind::Advance)).is_none();
        let capacity = Capacity {
            threads: pool.threads(),
            runs: self.fair_queue.count(pool.threads(), can_run) + self.turns.len(),
            step_threads: self.policy.step_threads,
        };
        let is_advance = match self.policy.dispatch {
            _ if needs.score.is_none() || masks.is_none() && !self.can_open(&needs) => true,
            Dispatch::Auto => !self.costs.is_worth_splitting(run, capacity),
            forced => forced == Dispatch::Runs,
        };
        let (estimate, jobs) = match masks {
            _ if is_advance => {
                self.open.remove(&run);
                let estimate = self.costs.estimate_advance(run);
                (
                    estimate,
                    vec![self.worker_pool.add_job(run, JobKind::Advance, estimate, needs)],
                )
            }
            Some(masks) => {
                let (estimate, parts) = self.costs.estimate_batch(run, masks, capacity);
                let add = |part| {
                    self.worker_pool.add_job(
                        run,
                        JobKind::Score { part, parts },
                        estimate / parts as u32,
                        needs.clone(),
                    )
                };
                (estimate, (0..parts).map(add).collect())
            }
            // Opening more runs than the coordinator can step would only fill its memory.
            None if self.running_steps >= 2 * self.policy.step_threads => return false,
            None => {
                self.open.insert(run, needs.advance.total());
                self.step(run);
                (Duration::ZERO, Vec::new())
            }
        };
        // A turn on a user's own worker takes nothing from the others' shares.
        let estimate = if is_shared { estimate } else { Duration::ZERO };
        self.fair_queue.pop(run, is_shared);
        self.fair_queue.prepay(run.study, estimate);
        self.turns.insert(
            run,
            Turn {
                estimate,
                spent: JobStats::default(),
                unshared: Duration::ZERO,
                jobs,
                is_advance,
            },
        );
        true
    }

    fn worker_for_turn(&self, run: RunRef, needs: &Needs) -> Option<WorkerId> {
        let goes_first = |other| self.fair_queue.is_not_ahead(other, run.study);
        self.worker_pool
            .worker_for_turn(Demand::new(run, needs, JobKind::Advance), goes_first)
    }

    fn can_open(&self, needs: &Needs) -> bool {
        let bytes = self
            .open
            .values()
            .copied()
            .fold(needs.advance.total(), u64::saturating_add);
        bytes <= self.policy.max_open_bytes
    }

    fn step(&mut self, run: RunRef) {
        self.running_steps += 1;
        self.actions.push(Action::Step(run));
    }
}
