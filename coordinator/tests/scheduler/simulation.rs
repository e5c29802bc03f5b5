//! A cluster in virtual time: the real scheduler, with simulated workers, runs and network.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::time::Duration;

use swarmsift_coordinator::scheduler::{
    Action, ActivationId, AfterTurn, Departure, Dispatch, JobKind, Needs, Offer, POISON_CRASH_LIMIT, POISON_LOSS_LIMIT,
    Policy, RunRef, Scheduler, TICK, TIME_SLICE, Time, WorkerId,
};
use swarmsift_study::job::{AttemptId, JobStats, MemoryNeed};
use swarmsift_study::{Capabilities, RunId, bundle};

pub const LEASE: Duration = Duration::from_secs(5);
pub const OPEN_BYTES: u64 = 1000;
const MASKS: u32 = 10;
/// The number of sets of code. Each is a bit mask of two pieces.
pub const CODE_SETS: u8 = 4;

fn capabilities(code: u8) -> Capabilities {
    (0..2)
        .filter(|piece| code >> piece & 1 == 1)
        .map(|piece| format!("code {piece}"))
        .collect()
}

/// The memory of a run of this size. Its dataset is its own, and of that size too.
pub fn memory_of(size: u32) -> MemoryNeed {
    let size = u64::from(size);
    MemoryNeed {
        dataset: size,
        run: 2 * size,
        thread: size,
        message: size / 10,
    }
}

fn needs(run: RunId, user: &str) -> Needs {
    let advance = memory_of(run.dataset);
    Needs {
        capabilities: capabilities(run.algorithm as u8).with_user(Some(user)),
        is_scarce: run.algorithm > 0,
        advance,
        score: (run.algorithm == 0).then_some(advance),
    }
}

/// What these jobs take on a worker, of which the first `threads` are running.
fn bytes_in_use<'a>(jobs: impl Iterator<Item = &'a SentJob>, threads: usize) -> u64 {
    let (mut datasets, mut runs, mut bytes) = (BTreeSet::new(), BTreeSet::new(), 0);
    for (position, SentJob { run, .. }) in jobs.enumerate() {
        let need = memory_of(run.run.dataset);
        bytes += need.message;
        if position < threads {
            bytes += need.thread
                + need.run * u64::from(runs.insert(*run))
                + need.dataset * u64::from(datasets.insert((run.study, run.run.dataset)));
        }
    }
    bytes
}

#[derive(Clone, Copy)]
pub struct RunProfile {
    pub batches: u32,
    pub mask: Duration,
    pub step: Duration,
    /// What it does to any worker that starts on it.
    pub poison: Option<Fault>,
    /// See [`memory_of`].
    pub size: u32,
    /// The set of code that it needs.
    pub code: u8,
}

#[derive(Clone, Copy)]
pub struct Machine {
    pub threads: usize,
    pub memory: u64,
    pub slowdown: u32,
    /// One way.
    pub latency: Duration,
    pub repeats_replies: bool,
    /// The set of code that it offers.
    pub code: u8,
    /// Whose own worker it is. One of no user is shared.
    pub user: Option<&'static str>,
}

#[derive(Clone, Copy)]
pub enum Fault {
    Kill,
    /// It aborts, and says so first.
    Crash,
    Freeze(Duration),
    /// It waits for a slow link: it does nothing but send heartbeats.
    Stall(Duration),
    Drain,
}

pub enum Event {
    Submit {
        study: ActivationId,
        owner: &'static str,
        runs: Vec<RunProfile>,
    },
    Cancel(ActivationId),
    Join(Machine),
    /// A fault of the worker at this position, modulo the number of workers that are up.
    Fault(usize, Fault),
    Tick,
    Arrive(WorkerId, SentJob),
    Cancelled(WorkerId, AttemptId),
    Computed(WorkerId, AttemptId),
    /// A message reaches the coordinator.
    Outcomes(WorkerId, Vec<Outcome>),
    /// The coordinator has had the time to deal with it.
    Handled(WorkerId, Vec<Outcome>),
    Stepped(RunRef),
}

/// A job, and what it cost unless it was returned.
type Outcome = (SentJob, Option<JobStats>);

#[derive(Clone, Copy)]
pub struct SentJob {
    attempt_id: AttemptId,
    run: RunRef,
    work: JobKind,
    /// The batch that the run was at when the job was sent.
    from: u32,
    went_to_idle_thread: bool,
}

struct SimulatedWorker {
    machine: Machine,
    /// The first `threads` of them are running, each with what it will have cost.
    jobs: VecDeque<(SentJob, Option<JobStats>)>,
    /// The results that wait for a bundle.
    held: Vec<Outcome>,
    frozen_until: Time,
    /// Whether it is heard from while it is frozen.
    is_stalled: bool,
}

pub struct SimulatedRun {
    pub kind: RunProfile,
    user: &'static str,
    done: u32,
    is_open: bool,
    parts_in: Vec<usize>,
    parts: usize,
    /// The workers that were lost while they had no other job, and those of them that crashed.
    pub solo_losses: u32,
    pub solo_crashes: u32,
    pub ended: Option<Time>,
    pub failed_as_poison: bool,
}

pub struct Simulation {
    pub scheduler: Scheduler,
    now: Time,
    events: BTreeMap<(Time, u64), Event>,
    counter: u64,
    /// Studies that are yet to be submitted.
    studies_to_submit: usize,
    workers: BTreeMap<WorkerId, SimulatedWorker>,
    /// The jobs that the coordinator has sent each worker and not heard back on.
    unanswered: BTreeMap<WorkerId, Vec<SentJob>>,
    pub runs: BTreeMap<RunRef, SimulatedRun>,
    unfinished: usize,
    core_limits: HashMap<String, usize>,
    pub score_jobs: usize,
    /// The messages with outcomes that workers have sent.
    pub bundles: usize,
    /// The time that workers have spent on jobs that they finished.
    pub computed: Duration,
    pub coordinator: CoordinatorTime,
}

/// The time that the coordinator takes. It deals with one message at a time.
pub struct CoordinatorTime {
    pub per_outcome: Duration,
    /// What passes on this clock while the scheduler decides is added.
    pub clock: fn() -> Duration,
    pub spent: Duration,
    busy_until: Time,
}

impl CoordinatorTime {
    /// Returns how long from `now` it will be busy.
    fn spend(&mut self, time: Duration, now: Time) -> Duration {
        self.spent += time;
        self.busy_until = self.busy_until.max(now) + time;
        self.busy_until - now
    }
}

impl Simulation {
    pub fn new(dispatch: Dispatch) -> Self {
        let scheduler = Scheduler::new(Policy {
            dispatch,
            lease: LEASE,
            step_threads: 2,
            max_open_bytes: OPEN_BYTES,
        });

        Self {
            scheduler,
            now: Time::ZERO,
            events: BTreeMap::new(),
            counter: 0,
            studies_to_submit: 0,
            workers: BTreeMap::new(),
            unanswered: BTreeMap::new(),
            runs: BTreeMap::new(),
            unfinished: 0,
            core_limits: HashMap::new(),
            score_jobs: 0,
            bundles: 0,
            computed: Duration::ZERO,
            coordinator: CoordinatorTime {
                per_outcome: Duration::ZERO,
                clock: || Duration::ZERO,
                spent: Duration::ZERO,
                busy_until: Time::ZERO,
            },
        }
    }

    /// Limits a user's threads on shared workers. Call it before the simulation runs.
    pub fn limit_cores(&mut self, user: &str, cores: usize) {
        self.core_limits.insert(user.to_owned(), cores);
        self.scheduler.set_core_limits(self.core_limits.clone());
    }

    pub fn schedule(&mut self, delay: Duration, event: Event) {
        self.studies_to_submit += usize::from(matches!(event, Event::Submit { .. }));
        self.counter += 1;
        self.events.insert((self.now + delay, self.counter), event);
    }

    /// Runs until every study has ended, and returns when that was.
    pub fn run_to_end(&mut self) -> Time {
        self.run_until(Time::MAX)
    }

    /// Runs until `deadline`, or until every study has ended if that is sooner.
    pub fn run_until(&mut self, deadline: Time) -> Time {
        if self.now.is_zero() {
            self.schedule(TICK, Event::Tick);
        }
        while self.unfinished + self.studies_to_submit > 0 && self.now < deadline {
            let ((time, _), event) = self.events.pop_first().expect("ticks never end");
            assert!(time < Duration::from_secs(3600), "{} runs are stuck", self.unfinished);
            self.now = time;
            let is_at_coordinator = matches!(event, Event::Handled(..) | Event::Tick);
            let started = is_at_coordinator.then(self.coordinator.clock);
            self.handle_event(event);
            while let actions = self.scheduler.poll(self.now)
                && !actions.is_empty()
            {
                for action in actions {
                    self.apply_action(action);
                }
                self.check_core_limits();
            }
            if let Some(started) = started {
                self.coordinator.spend((self.coordinator.clock)() - started, self.now);
            }
        }
        self.now
    }

    fn check_core_limits(&self) {
        for (user, &limit) in &self.core_limits {
            let shared = (self.unanswered.iter()).filter(|(id, _)| self.workers[*id].machine.user.is_none());
            let sent = shared.flat_map(|(&id, jobs)| jobs.iter().map(move |job| (id, job)));
            let on_threads = sent.filter(|(_, job)| job.went_to_idle_thread);
            let pending = on_threads.filter_map(|(id, job)| self.scheduler.pending_job(id, job.attempt_id));
            let taken = pending.filter(|(run, _)| self.runs[run].user == user).count();
            assert!(
                taken <= limit,
                "{user} was given {taken} threads of shared workers, and may have {limit}"
            );
        }
    }

    fn handle_event(&mut self, event: Event) {
        match event {
            Event::Submit { study, owner, runs } => {
                let ids: Vec<RunId> = (0..)
                    .zip(&runs)
                    .map(|(seed, kind)| RunId {
                        dataset: kind.size,
                        algorithm: kind.code.into(),
                        seed_index: seed,
                    })
                    .collect();
                for (&run, kind) in ids.iter().zip(runs) {
                    let fresh = SimulatedRun {
                        kind,
                        user: owner,
                        done: 0,
                        is_open: false,
                        parts_in: vec![],
                        parts: 0,
                        solo_losses: 0,
                        solo_crashes: 0,
                        ended: None,
                        failed_as_poison: false,
                    };
                    self.runs.insert(RunRef { study, run }, fresh);
                }
                self.studies_to_submit -= 1;
                self.unfinished += ids.len();
                self.scheduler.add_study(study, owner, ids, |run| needs(run, owner));
            }
            Event::Cancel(study) => {
                self.scheduler.remove_study(study);
                self.unfinished -= self
                    .runs
                    .extract_if(.., |run, state| run.study == study && state.ended.is_none())
                    .count();
            }
            Event::Join(machine) => {
                self.counter += 1;
                let id = WorkerId(self.counter);
                self.workers.insert(
                    id,
                    SimulatedWorker {
                        machine,
                        jobs: VecDeque::new(),
                        held: Vec::new(),
                        frozen_until: Time::ZERO,
                        is_stalled: false,
                    },
                );
                self.unanswered.insert(id, Vec::new());
                let offer = Offer {
                    threads: machine.threads,
                    memory: machine.memory,
                    capabilities: capabilities(machine.code).with_user(machine.user),
                };
                self.scheduler.worker_joined(id, offer, self.now);
            }
            Event::Fault(position, fault) => {
                if let Some(&id) = self.workers.keys().nth(position % self.workers.len().max(1)) {
                    self.inject_fault(id, fault);
                }
            }
            Event::Tick => {
                if self.now.subsec_millis() == 0 {
                    for id in Vec::from_iter(self.workers.keys().copied()) {
                        let worker = &self.workers[&id];
                        let is_frozen = worker.frozen_until > self.now;
                        if !is_frozen || worker.is_stalled {
                            self.scheduler.renew_lease(id, self.now);
                            self.scheduler.set_transferring(id, is_frozen, self.now);
                            self.send_held(id);
                        }
                    }
                }
                self.scheduler.tick(self.now);
                self.schedule(TICK, Event::Tick);
            }
            Event::Arrive(id, _) | Event::Cancelled(id, _) | Event::Computed(id, _) => match self.workers.get(&id) {
                Some(worker) if worker.frozen_until > self.now => self.schedule(worker.frozen_until - self.now, event),
                Some(_) => self.at_worker(id, event),
                None => {}
            },
            Event::Outcomes(id, outcomes) => {
                let cost = self.coordinator.per_outcome * outcomes.len() as u32;
                let wait = self.coordinator.spend(cost, self.now);
                self.schedule(wait, Event::Handled(id, outcomes));
            }
            Event::Handled(id, outcomes) => {
                for (job, stats) in outcomes {
                    self.handle_outcome(id, job, stats);
                }
            }
            Event::Stepped(run) => {
                self.scheduler
                    .step_done(run, self.runs.get(&run).map_or(Duration::ZERO, |state| state.kind.step));
                let Some(state) = self.runs.get_mut(&run) else { return };
                state.done += u32::from(std::mem::replace(&mut state.is_open, true));
                self.end_turn(run, AfterTurn::Score(MASKS as usize));
            }
        }
    }

    /// A worker that goes is replaced a moment later, as Compose or Slurm would do.
    fn inject_fault(&mut self, id: WorkerId, fault: Fault) {
        let mut worker = self.workers.remove(&id).unwrap();
        match fault {
            Fault::Freeze(span) | Fault::Stall(span) => {
                worker.is_stalled = matches!(fault, Fault::Stall(_));
                worker.frozen_until = self.now + span;
                self.workers.insert(id, worker);
                return;
            }
            Fault::Drain => self.scheduler.worker_draining(id),
            Fault::Kill | Fault::Crash => {
                if let Some([only]) = self.unanswered.get(&id).map(Vec::as_slice) {
                    self.runs.entry(only.run).and_modify(|run| {
                        run.solo_losses += 1;
                        run.solo_crashes += u32::from(matches!(fault, Fault::Crash));
                    });
                }
            }
        }
        self.unanswered.remove(&id);
        let departure = match fault {
            Fault::Crash => Departure::Crashed,
            _ => Departure::Disconnected,
        };
        self.scheduler.worker_left(id, departure);
        self.schedule(Duration::from_millis(300), Event::Join(worker.machine));
    }

    fn at_worker(&mut self, id: WorkerId, event: Event) {
        let SimulatedWorker {
            machine, jobs, held, ..
        } = self.workers.get_mut(&id).unwrap();
        let (machine, is_cancel) = (*machine, matches!(event, Event::Cancelled(..)));
        let mut take = |attempt_id| {
            jobs.iter()
                .position(|(job, _)| job.attempt_id == attempt_id)
                .and_then(|position| jobs.remove(position))
        };
        let outcome = match event {
            Event::Computed(_, attempt_id) => take(attempt_id),
            Event::Cancelled(_, attempt_id) => take(attempt_id).map(|(job, _)| (job, None)),
            Event::Arrive(_, job) => {
                jobs.push_back((job, None));
                None
            }
            _ => unreachable!("only those three happen at a worker"),
        };
        let bytes = bytes_in_use(jobs.iter().map(|(job, _)| job), machine.threads);
        assert!(bytes <= machine.memory, "a worker ran out of memory");
        let mut started = Vec::new();
        for (job, stats) in jobs
            .iter_mut()
            .take(machine.threads)
            .filter(|(_, stats)| stats.is_none())
        {
            // A job of a cancelled study is about to be withdrawn.
            let Some(kind) = self.runs.get(&job.run).map(|run| run.kind) else {
                continue;
            };
            started.push((
                job.attempt_id,
                stats.insert(cost(job, kind, machine.slowdown)).total(),
                kind.poison,
            ));
        }
        let is_result = |(job, stats): Outcome| {
            let last = self.runs.get(&job.run).map(|run| run.kind.batches);
            job.work == JobKind::Advance && stats.is_some_and(|stats| Some(job.from + stats.batches as u32) == last)
        };
        held.extend(outcome);
        let is_due = |outcome| !is_result(outcome) || bundle::is_due(held.len(), jobs.len(), machine.threads);
        if is_cancel || outcome.is_some_and(is_due) {
            self.send_held(id);
        }
        self.computed += outcome.and_then(|(_, stats)| stats).unwrap_or_default().total();
        if let Some(fault) = started.iter().find_map(|&(.., poison)| poison) {
            return self.inject_fault(id, fault);
        }
        for (attempt_id, took, _) in started {
            self.schedule(took, Event::Computed(id, attempt_id));
        }
    }

    fn send_held(&mut self, id: WorkerId) {
        let worker = self.workers.get_mut(&id).unwrap();
        let (machine, outcomes) = (worker.machine, std::mem::take(&mut worker.held));
        if !outcomes.is_empty() {
            self.bundles += 1;
            let copies = if machine.repeats_replies { 2 } else { 1 };
            for outcomes in std::iter::repeat_n(outcomes, copies) {
                self.schedule(machine.latency, Event::Outcomes(id, outcomes));
            }
        }
    }

    fn handle_outcome(&mut self, id: WorkerId, job: SentJob, stats: Option<JobStats>) {
        self.unanswered
            .entry(id)
            .and_modify(|jobs| jobs.retain(|other| other.attempt_id != job.attempt_id));
        self.scheduler.renew_lease(id, self.now);
        let (Some(pending_job), Some(stats)) = (self.scheduler.pending_job(id, job.attempt_id), stats) else {
            return self.scheduler.job_returned(id, job.attempt_id, self.now);
        };
        assert_eq!(pending_job, (job.run, job.work));
        let run = self.runs.get_mut(&job.run).unwrap();
        assert_eq!(job.from, run.done, "a stale outcome was accepted");
        self.scheduler.job_done(id, job.attempt_id, stats, self.now);
        match job.work {
            JobKind::Score { part, .. } => run.parts_in.push(part),
            JobKind::Advance => {
                run.done += stats.batches as u32;
                self.end_turn(job.run, AfterTurn::Resume);
            }
        }
    }

    fn end_turn(&mut self, run: RunRef, otherwise: AfterTurn) {
        let state = self.runs.get_mut(&run).unwrap();
        assert!(state.ended.is_none(), "a run went on after its end");
        let is_over = state.failed_as_poison || state.done == state.kind.batches;
        if is_over {
            state.ended = Some(self.now);
            self.unfinished -= 1;
        }
        self.scheduler
            .end_turn(run, if is_over { AfterTurn::Done } else { otherwise });
    }

    fn apply_action(&mut self, action: Action) {
        match action {
            Action::Assign {
                worker,
                attempt_id,
                run,
                kind: work,
                ..
            } => {
                let state = self.runs.get_mut(&run).unwrap();
                let machine = self.workers[&worker].machine;
                assert!(
                    machine.user.is_none_or(|user| user == state.user),
                    "a user's worker was sent another's job"
                );
                let lacking = state.kind.code & !machine.code;
                assert_eq!(lacking, 0, "a worker was sent a job whose code it lacks");
                match work {
                    JobKind::Advance => state.is_open = false,
                    JobKind::Score { parts, .. } => {
                        assert!(state.is_open, "masks of a run that is not open");
                        state.parts = parts;
                        self.score_jobs += 1;
                    }
                }
                let job = SentJob {
                    attempt_id,
                    run,
                    work,
                    from: state.done,
                    went_to_idle_thread: (self.unanswered.get(&worker))
                        .is_some_and(|jobs| jobs.len() < machine.threads),
                };
                self.unanswered
                    .get_mut(&worker)
                    .expect("jobs go only to workers that are there")
                    .push(job);
                self.schedule(machine.latency, Event::Arrive(worker, job));
            }
            Action::Cancel { worker, attempt_id } => {
                if let Some(latency) = self.workers.get(&worker).map(|worker| worker.machine.latency) {
                    self.schedule(latency, Event::Cancelled(worker, attempt_id));
                }
            }
            // It stays among the workers, so that it answers its old jobs when it wakes.
            Action::Evict(id) => {
                let SimulatedWorker {
                    machine, frozen_until, ..
                } = self.workers[&id];
                assert!(
                    frozen_until + Duration::from_secs(1) >= self.now,
                    "a worker that was heard from was evicted"
                );
                self.unanswered.remove(&id);
                self.schedule(frozen_until.saturating_sub(self.now), Event::Join(machine));
            }
            Action::Step(run) => {
                let state = self.runs.get_mut(&run).unwrap();
                assert_eq!(state.kind.code, 0, "the coordinator has no code");
                state.parts_in.sort_unstable();
                let expected = 0..if state.is_open { state.parts } else { 0 };
                assert!(
                    state.parts_in.drain(..).eq(expected),
                    "each part is scored exactly once before a step"
                );
                let step = state.kind.step;
                assert!(
                    memory_of(run.run.dataset).total() <= OPEN_BYTES,
                    "the coordinator ran out of memory"
                );
                self.schedule(step, Event::Stepped(run));
            }
            Action::FailPoisonedRun(run, _) => {
                let state = self.runs.get_mut(&run).unwrap();
                assert!(
                    state.solo_crashes >= POISON_CRASH_LIMIT || state.solo_losses >= POISON_LOSS_LIMIT,
                    "a run was failed as poison too early"
                );
                state.failed_as_poison = true;
                self.end_turn(run, AfterTurn::Done);
            }
        }
    }
}

fn cost(job: &SentJob, kind: RunProfile, slowdown: u32) -> JobStats {
    let (mask, step) = (kind.mask * slowdown, kind.step * slowdown);
    match job.work {
        JobKind::Score { part, parts } => {
            let masks = (part as u32..MASKS).step_by(parts).count() as u32;
            JobStats {
                scoring: mask * masks,
                masks: masks.into(),
                ..JobStats::default()
            }
        }
        JobKind::Advance => {
            let batches = (TIME_SLICE.div_duration_f64(mask * MASKS + step).ceil() as u32).min(kind.batches - job.from);
            JobStats {
                scoring: mask * MASKS * batches,
                stepping: step * batches,
                batches: batches.into(),
                masks: (batches * MASKS).into(),
                ..JobStats::default()
            }
        }
    }
}
