//! Carries out the scheduler's decisions. One thread drives this state; others reach it through an [`EngineHandle`].

mod checkpoints;
mod handle;
mod judging;
mod needs;
mod open_run;
mod runs;
mod spool;
mod studies;
mod totals;
mod users;
mod workers;
mod write_buffer;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

pub use handle::{EngineHandle, EngineStopped};
use handle::{EngineRequest, SharedEngine};
pub use needs::needs_of;
use rayon::ThreadPool;
use runs::RunState;
pub use spool::{MAX_IN_MEMORY_BYTES, SpoolFile, Spooled};
pub use studies::StudyError;
use studies::{ActiveStudy, KnownStudy};
use swarmsift_data::{Digest, Samples};
use swarmsift_run::{RunError, SplitCache};
use swarmsift_store::{StoreError, Writer};
use swarmsift_study::StudyId;
use swarmsift_study::status::ClusterStatus;
use tokio::sync::watch;
pub use totals::Totals;
use workers::ConnectedWorker;
pub use workers::{Delivery, Outgoing};
use write_buffer::WriteBuffer;

use crate::scheduler::{Action, ActivationId, Policy, RunRef, Scheduler, TICK, Time, WorkerId};

/// How often the engine wakes while no study is active.
const IDLE_TICK: Duration = Duration::from_secs(1);

/// Loads a dataset by its hash. It is called on the pool's threads.
pub type DatasetLoader = dyn Fn(Digest) -> Result<Arc<Samples>, RunError> + Send + Sync;

/// What the engine needs to step optimizers itself, which it does for runs whose masks it sends out.
#[derive(Clone)]
pub struct StepContext {
    pub pool: Arc<ThreadPool>,
    pub splits: Arc<SplitCache>,
    pub load: Arc<DatasetLoader>,
    pub site: Site,
}

/// Where the engine runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Site {
    /// In one process with its only worker.
    Local,
    /// Behind a server. Large saved states are kept in temporary files in this folder.
    Cluster(PathBuf),
}

impl Site {
    fn spool_folder(&self) -> Option<&Path> {
        match self {
            Self::Local => None,
            Self::Cluster(folder) => Some(folder),
        }
    }
}

/// The state of every study, run and worker.
pub struct Engine {
    scheduler: Scheduler,
    write_buffer: WriteBuffer,
    step_context: StepContext,
    build: String,
    /// Every stored study, oldest first.
    studies: Vec<KnownStudy>,
    active: BTreeMap<ActivationId, ActiveStudy>,
    runs: HashMap<RunRef, RunState>,
    workers: BTreeMap<WorkerId, ConnectedWorker>,
    totals: Totals,
    last_id: u64,
    started: Instant,
    handle: EngineHandle,
    /// Signalled when a study ends, and dropped when the engine does.
    study_ended: watch::Sender<()>,
}

impl Engine {
    /// Starts the engine's thread, with no study and no worker.
    pub fn spawn(store: Writer, policy: Policy, step_context: StepContext) -> EngineHandle {
        let shared = Arc::default();
        let (handle, events, study_ended) = EngineHandle::new(&shared);
        let engine = Self {
            scheduler: Scheduler::new(policy),
            write_buffer: WriteBuffer::new(store),
            step_context,
            build: swarmsift_run::build_id(),
            studies: Vec::new(),
            active: BTreeMap::new(),
            runs: HashMap::new(),
            workers: BTreeMap::new(),
            totals: Totals::default(),
            last_id: 0,
            started: Instant::now(),
            handle: handle.clone(),
            study_ended,
        };
        *shared.lock().expect("nothing has used it") = Some(engine);
        std::thread::spawn(move || Self::serve(&shared, &events));
        handle
    }

    /// The status of the workers, and of all studies or `only` one.
    pub fn status(&self, only: Option<StudyId>) -> ClusterStatus {
        self.status_for(None, only)
    }

    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Writes all buffered results to the store. If that fails, scheduling pauses until a commit succeeds.
    pub fn commit(&mut self) -> Result<(), StoreError> {
        let outcome = self.write_buffer.commit();
        // Work that cannot be stored would only pile up in memory.
        self.scheduler.set_paused(outcome.is_err());
        outcome?;
        self.close_complete_studies();
        Ok(())
    }

    /// The engine's event loop.
    fn serve(shared: &SharedEngine, events: &Receiver<EngineRequest>) {
        let (mut last_tick, mut timeout) = (Time::ZERO, IDLE_TICK);
        loop {
            let event = events.recv_timeout(timeout);
            let mut guard = shared.lock().expect("an action of the engine panicked");
            let engine = guard.as_mut().expect("only this thread stops the engine");
            match event {
                Ok(EngineRequest::Run(action)) => {
                    engine.handle.queued.fetch_sub(1, Ordering::SeqCst);
                    action(engine);
                }
                Ok(EngineRequest::Stop(done)) => {
                    let committed = engine.commit();
                    let store = guard.take().expect("it was just used").write_buffer.store;
                    _ = done.send(committed.map(|()| store));
                    return;
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            engine.after_event(&mut last_tick);
            timeout = if engine.active.is_empty() { IDLE_TICK } else { TICK };
        }
    }

    /// Does what the last event and the time call for.
    fn after_event(&mut self, last_tick: &mut Time) {
        let now = self.now();
        if now - *last_tick >= TICK {
            // Heartbeats that arrived while this thread was held up must be read before leases are checked.
            if now - *last_tick < 2 * IDLE_TICK {
                self.scheduler.tick(now);
            }
            self.record_elapsed(now - *last_tick);
            *last_tick = now;
            if !self.active.is_empty() {
                self.write_buffer.touch_heartbeat();
            }
        }
        self.apply_actions();
        if self.should_commit() {
            // The buffer logs a failure, and keeps the changes for its next commit.
            _ = self.commit();
            self.apply_actions();
        }
    }

    fn should_commit(&self) -> bool {
        let can_close_a_study =
            self.write_buffer.problem().is_none() && self.active.values().any(ActiveStudy::is_complete);
        self.write_buffer.is_due() || can_close_a_study
    }

    /// Carries out the scheduler's actions until it has no more. Each worker is sent its messages together.
    fn apply_actions(&mut self) {
        let mut addressed = Vec::new();
        while let actions = self.scheduler.poll(self.now())
            && !actions.is_empty()
        {
            for action in actions {
                if let Action::Assign { worker, .. } | Action::Cancel { worker, .. } = action {
                    addressed.push(worker);
                }
                match action {
                    Action::Assign {
                        worker,
                        attempt_id,
                        run,
                        kind,
                        memory,
                    } => self.assign(worker, attempt_id, run, kind, memory),
                    Action::Cancel { worker, attempt_id } => self.cancel_attempt(worker, attempt_id),
                    Action::Evict(worker) => self.evict(worker, "its lease ran out"),
                    Action::Step(run) => self.step(run),
                    Action::FailPoisonedRun(run, lost) => self.fail_poisoned_run(run, lost),
                }
            }
        }
        for worker in addressed {
            self.workers.entry(worker).and_modify(ConnectedWorker::flush);
        }
    }

    fn now(&self) -> Time {
        self.started.elapsed()
    }

    fn next_id(&mut self) -> u64 {
        self.last_id += 1;
        self.last_id
    }
}
