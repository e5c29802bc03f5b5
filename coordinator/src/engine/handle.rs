//! The engine is an actor: other threads reach it only through closures, which run one at a time.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak, mpsc};
use std::time::Duration;

use swarmsift_store::{StoreError, Writer};
use swarmsift_study::StudyId;
use swarmsift_study::job::{JobOutcome, WorkerMessage};
use swarmsift_study::status::{ClusterStatus, StudyState};
use tokio::sync::{oneshot, watch};

use super::{Delivery, Engine};
use crate::scheduler::WorkerId;

/// How long [`EngineHandle::follow`] waits, which is how often a progress bar moves.
const LONG_POLL_TIMEOUT: Duration = Duration::from_millis(250);

pub enum EngineRequest {
    Run(Box<dyn FnOnce(&mut Engine) + Send>),
    Stop(oneshot::Sender<Result<Writer, StoreError>>),
}

/// The engine's thread has ended.
#[derive(Debug, thiserror::Error)]
#[error("the coordinator has stopped")]
pub struct EngineStopped;

/// The engine, until it has stopped.
pub(super) type SharedEngine = Mutex<Option<Engine>>;

/// Runs closures on the engine, in the order sent.
#[derive(Clone)]
pub struct EngineHandle {
    events: mpsc::Sender<EngineRequest>,
    study_ended: watch::Receiver<()>,
    engine: Weak<SharedEngine>,
    /// The closures that were sent to the engine's thread, and have not begun.
    pub(super) queued: Arc<AtomicUsize>,
}

impl EngineHandle {
    pub(super) fn new(engine: &Arc<SharedEngine>) -> (Self, mpsc::Receiver<EngineRequest>, watch::Sender<()>) {
        let (events, inbox) = mpsc::channel();
        let (signal, study_ended) = watch::channel(());
        let handle = Self {
            events,
            study_ended,
            engine: Arc::downgrade(engine),
            queued: Arc::default(),
        };
        (handle, inbox, signal)
    }

    /// Runs `action` on the engine's thread without waiting for it. It does nothing if the engine has stopped.
    pub fn cast(&self, action: impl FnOnce(&mut Engine) + Send + 'static) {
        self.queued.fetch_add(1, Ordering::SeqCst);
        _ = self.events.send(EngineRequest::Run(Box::new(action)));
    }

    /// As [`EngineHandle::cast`], but on the calling thread if the engine is idle. It is for the short actions between
    /// two batches of a run, during which all its workers wait: waking a thread takes longer than they do.
    pub fn cast_urgently(&self, action: impl FnOnce(&mut Engine) + Send + 'static) {
        let Some(shared) = self.engine.upgrade() else { return };
        // A panic poisons the lock, which ends the engine's thread as one of its own would.
        _ = catch_unwind(AssertUnwindSafe(|| {
            if let Ok(mut guard) = shared.try_lock()
                && let Some(engine) = &mut *guard
                && self.queued.load(Ordering::SeqCst) == 0
            {
                action(engine);
                engine.apply_actions();
                if engine.should_commit() {
                    self.cast(|_| ());
                }
            } else {
                self.cast(action);
            }
        }));
    }

    /// Hands over messages that came from a worker together, each with any saved state that came before it.
    pub fn deliver(&self, worker: WorkerId, messages: Vec<(WorkerMessage, Option<Delivery>)>) {
        let is_urgent = matches!(messages[..], [(WorkerMessage::Outcome(_, JobOutcome::Scored(..)), _)]);
        let receive = move |engine: &mut Engine| {
            for (message, delivery) in messages {
                engine.receive(worker, message, delivery);
            }
        };
        if is_urgent {
            self.cast_urgently(receive)
        } else {
            self.cast(receive)
        }
    }

    /// Runs `action` on the engine's thread, and waits for its result.
    pub async fn call<T: Send + 'static>(
        &self,
        action: impl FnOnce(&mut Engine) -> T + Send + 'static,
    ) -> Result<T, EngineStopped> {
        let (sender, result) = oneshot::channel();
        self.cast(|engine| _ = sender.send(action(engine)));
        result.await.map_err(|_| EngineStopped)
    }

    /// Long-polls one study's status. It returns at once if the study has ended, and otherwise when it ends or a moment
    /// has passed.
    pub async fn follow(&self, study: StudyId) -> Result<ClusterStatus, EngineStopped> {
        self.follow_as(None, study).await
    }

    /// As [`EngineHandle::follow`], with only what the user `viewer` may see.
    pub async fn follow_as(&self, viewer: Option<&str>, study: StudyId) -> Result<ClusterStatus, EngineStopped> {
        let mut study_ended = self.study_ended.clone();
        study_ended.mark_unchanged();
        let status = || {
            let viewer = viewer.map(str::to_owned);
            self.call(move |engine| engine.status_for(viewer.as_deref(), Some(study)))
        };
        let before = status().await?;
        if before.studies.iter().all(|study| study.state != StudyState::Running) {
            return Ok(before);
        }
        _ = tokio::time::timeout(LONG_POLL_TIMEOUT, study_ended.changed()).await;
        status().await
    }

    /// Commits, ends the engine's thread, and gives the store back.
    pub async fn stop(&self) -> Result<Result<Writer, StoreError>, EngineStopped> {
        let (done, outcome) = oneshot::channel();
        _ = self.events.send(EngineRequest::Stop(done));
        outcome.await.map_err(|_| EngineStopped)
    }

    /// Resolves when the engine's thread has ended, as it would on a panic.
    pub async fn stopped(&self) {
        let mut study_ended = self.study_ended.clone();
        while study_ended.changed().await.is_ok() {}
    }
}
