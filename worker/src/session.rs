//! A worker's main loop: connect to the coordinator, serve it until the connection ends, and reconnect.

use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use swarmsift_host::HostPool;
use swarmsift_proto::frames::MessageReader;
use swarmsift_proto::{
    AccessError, ConnectError, Contact, HEARTBEAT_INTERVAL, MAX_MESSAGE_BYTES, backoff, is_transient, pb,
};
use swarmsift_run::{SplitCache, build_id, built_in_code};
use swarmsift_study::job::{CoordinatorMessage, Job, JobOutcome, WorkerMessage};
use swarmsift_study::status::WorkerInfo;
use swarmsift_study::{BuiltInCode, Capabilities};
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::Status;

use crate::Executor;
use crate::datasets::DatasetCache;
use crate::outbox::Outbox;

/// How long a stopping worker waits for its jobs to reach the end of a mask.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(3);
/// How long it then waits for the coordinator to read its last messages.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(1);

static IS_CRASHING: AtomicBool = AtomicBool::new(false);

/// Lets this process's worker tell its coordinator that it is aborting, and waits long enough for that.
///
/// A job that crashes workers is then told from one whose workers are preempted. It may be called in a signal handler.
pub fn report_crash() {
    IS_CRASHING.store(true, Ordering::Relaxed);
    std::thread::sleep(HEARTBEAT_INTERVAL * 3 / 2);
}

/// How a worker is run.
pub struct WorkerSettings {
    pub contact: Contact,
    /// The bytes for jobs and caches together.
    pub memory: u64,
    /// The most of them that cached datasets take.
    pub cache_bytes: usize,
    /// Stop after this long without a job, connected or not.
    pub exit_when_idle: Option<Duration>,
    /// The Python code that it offers.
    pub python: Arc<HostPool>,
}

/// Why a worker could not join its coordinator.
#[derive(Debug, thiserror::Error)]
pub enum WorkerError {
    #[error(transparent)]
    Connect(#[from] ConnectError),
    #[error("{}", .0.message())]
    Call(#[from] Status),
}

impl WorkerError {
    fn is_retryable(&self) -> bool {
        match self {
            Self::Connect(ConnectError::Unreachable { .. } | ConnectError::Access(AccessError::Missing(_))) => true,
            Self::Connect(_) => false,
            Self::Call(status) => is_transient(status),
        }
    }
}

pub fn host_name() -> String {
    gethostname::gethostname().to_string_lossy().into_owned()
}

/// What a worker with this thread pool tells the coordinator about itself, apart from its built-in code.
pub fn worker_info(pool: &ThreadPool, memory: u64, capabilities: &Capabilities) -> WorkerInfo {
    WorkerInfo {
        user: None,
        host: host_name(),
        pid: std::process::id(),
        memory,
        build: build_id(),
        built_in: BuiltInCode::default(),
        threads: pool.current_num_threads(),
        instruction_set: swarmsift_models::instruction_set().to_owned(),
        capabilities: capabilities.iter().map(str::to_owned).collect(),
    }
}

/// Runs a worker until `stop` resolves or its idle timeout expires. It fails only on an error that a retry would not
/// fix.
pub async fn work(
    settings: WorkerSettings,
    pool: ThreadPool,
    stop: impl Future<Output = ()>,
) -> Result<(), WorkerError> {
    let mut worker = Worker {
        splits: Arc::new(SplitCache::new(pool.current_num_threads())),
        datasets: Arc::new(DatasetCache::new(settings.cache_bytes)),
        pool: Arc::new(pool),
        settings,
        last_busy: Instant::now(),
    };
    let mut stop = pin!(stop);
    loop {
        let session = tokio::select! {
            session = worker.connect_with_retry() => session?,
            () = &mut stop => None,
        };
        let Some(mut session) = session else { return Ok(()) };
        let ended = tokio::select! {
            ended = worker.serve(&mut session) => ended,
            () = &mut stop => Ok(()),
        };
        match ended {
            Ok(()) => {
                session.shut_down().await;
                return Ok(());
            }
            Err(status) => tracing::warn!(cause = status.message(), "lost the coordinator"),
        }
        session.executor.stop();
        // A coordinator that drops us at once, again and again, must not make this a busy loop.
        tokio::time::sleep(backoff().next().unwrap_or_default()).await;
    }
}

struct Worker {
    settings: WorkerSettings,
    pool: Arc<ThreadPool>,
    splits: Arc<SplitCache>,
    datasets: Arc<DatasetCache>,
    last_busy: Instant,
}

/// One connection to the coordinator.
struct Session {
    executor: Executor,
    inbox: MessageReader,
    outbox: Outbox,
}

impl Worker {
    fn idle_timeout_expired(&self) -> bool {
        let is_expired = self
            .settings
            .exit_when_idle
            .is_some_and(|limit| self.last_busy.elapsed() >= limit);
        if is_expired {
            tracing::info!("stopping, as there has been no work");
        }
        is_expired
    }

    /// Connects, retrying with backoff. Returns `None` if the idle timeout expires first.
    async fn connect_with_retry(&self) -> Result<Option<Session>, WorkerError> {
        let mut last_error = String::new();
        for delay in backoff() {
            match self.connect().await {
                Ok(session) => return Ok(Some(session)),
                Err(error) if !error.is_retryable() => return Err(error),
                Err(error) if error.to_string() != last_error => {
                    last_error = error.to_string();
                    tracing::warn!("waiting: {last_error}");
                }
                Err(_) => {}
            }
            if self.idle_timeout_expired() {
                break;
            }
            tokio::time::sleep(delay).await;
        }
        Ok(None)
    }

    async fn connect(&self) -> Result<Session, WorkerError> {
        let info = WorkerInfo {
            built_in: built_in_code(),
            ..worker_info(&self.pool, self.settings.memory, &self.settings.python.capabilities())
        };
        let mut client = self.settings.contact.worker_client().await?;
        let (outbox, outgoing) = Outbox::new(&info.clone().into());
        let inbox = MessageReader::new(
            client.work(UnboundedReceiverStream::new(outgoing)).await?.into_inner(),
            MAX_MESSAGE_BYTES,
        );
        tracing::info!(
            threads = info.threads,
            memory = info.memory,
            instruction_set = info.instruction_set,
            "joined the coordinator"
        );

        let (datasets, worker_outbox) = (self.datasets.clone(), outbox.clone());
        datasets.set_client(client);
        let load = move |digest, idle_bytes| datasets.get(digest, idle_bytes);
        let executor = Executor::new(
            self.pool.clone(),
            self.settings.memory,
            self.splits.clone(),
            self.settings.python.clone(),
            load,
            move |message| worker_outbox.send(message),
        );
        Ok(Session {
            executor,
            inbox,
            outbox,
        })
    }

    /// Handles messages and sends heartbeats. It returns when the idle timeout expires, and fails when the connection
    /// ends.
    async fn serve(&mut self, session: &mut Session) -> Result<(), Status> {
        let mut heartbeat = tokio::time::interval(HEARTBEAT_INTERVAL);
        heartbeat.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                message = session.inbox.next::<pb::CoordinatorMessage>() => {
                    self.last_busy = Instant::now();
                    session.handle_message(message?.ok_or_else(|| Status::unavailable("it closed the connection"))?.try_into()?);
                }
                _ = heartbeat.tick() => {
                    if IS_CRASHING.load(Ordering::Relaxed) {
                        session.outbox.send(WorkerMessage::Crashing);
                        // It must not join again in the moment that is left.
                        std::future::pending::<()>().await;
                    }
                    let is_transferring = session.inbox.is_midway() || self.datasets.is_downloading();
                    session.outbox.send(if is_transferring { WorkerMessage::Transferring } else { WorkerMessage::Heartbeat });
                    if !session.executor.is_idle() {
                        self.last_busy = Instant::now();
                    } else if self.idle_timeout_expired() {
                        return Ok(());
                    }
                }
            }
        }
    }
}

impl Session {
    fn handle_message(&mut self, mut message: CoordinatorMessage) {
        self.outbox.on_received(&message);
        if let (Some(state), CoordinatorMessage::Assign(_, Job::Advance { saved, .. }, _)) =
            (self.inbox.take_state(), &mut message)
        {
            *saved = Some(state.into());
        }
        match message {
            // A coordinator refuses such studies, but a worker does not rely on that.
            CoordinatorMessage::Assign(attempt_id, Job::Advance { spec, .. }, _) if spec.settings.runs_command() => {
                self.outbox.send(WorkerMessage::Outcome(
                    attempt_id,
                    JobOutcome::Failed("workers never run commands".to_owned()),
                ));
            }
            message => self.executor.handle_message(message),
        }
    }

    async fn shut_down(mut self) {
        tracing::info!("handing back unfinished jobs");
        self.executor.drain(DRAIN_TIMEOUT).await;
        self.outbox.close();
        // The coordinator ends its side once it has read all of ours.
        let closed = async { while let Ok(Some(_)) = self.inbox.next::<pb::CoordinatorMessage>().await {} };
        _ = tokio::time::timeout(CLOSE_TIMEOUT, closed).await;
    }
}
