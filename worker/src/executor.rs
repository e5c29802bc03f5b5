//! Runs jobs on a thread pool. A local run uses this same executor.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use rayon::ThreadPool;
use swarmsift_data::{Digest, Samples};
use swarmsift_host::HostPool;
use swarmsift_run::SplitCache;
use swarmsift_study::job::{Advanced, AttemptId, CoordinatorMessage, Job, JobOutcome, MemoryNeed, WorkerMessage};
use swarmsift_study::limits::{self, MAX_RESULT_BYTES};

/// Why a job's dataset could not be loaded.
pub enum LoadError {
    /// The connection broke. The job is returned, to be tried again.
    Transient,
    /// A retry would not help. The job fails with this reason.
    Permanent(String),
}

/// Loads a dataset, and keeps no more than so many bytes of others that are not in use.
type DatasetLoader = dyn Fn(Digest, usize) -> Result<Arc<Samples>, LoadError> + Send + Sync;

#[derive(Default)]
struct JobTable {
    /// The interrupt flag of each job that has no outcome yet.
    in_flight: HashMap<AttemptId, Arc<AtomicBool>>,
    /// The dataset and the memory of each job that has a thread.
    running: HashMap<AttemptId, (Digest, MemoryNeed)>,
    stopping: bool,
}

impl JobTable {
    fn bytes_in_use(&self) -> u64 {
        let datasets: HashMap<Digest, u64> = self
            .running
            .values()
            .map(|&(digest, need)| (digest, need.dataset))
            .collect();
        let own = self.running.values().map(|(_, need)| need.total() - need.dataset);
        own.chain(datasets.into_values()).fold(0, u64::saturating_add)
    }
}

struct Shared {
    /// The bytes for jobs and caches together. The scheduler keeps the jobs within it, and caches get the rest.
    memory: u64,
    splits: Arc<SplitCache>,
    python: Arc<HostPool>,
    load: Box<DatasetLoader>,
    send_message: Box<dyn Fn(WorkerMessage) + Send + Sync>,
    jobs: Mutex<JobTable>,
}

/// Runs the jobs of one connection to a coordinator. Every job gets exactly one outcome, through `send_message`.
#[derive(Clone)]
pub struct Executor {
    pool: Arc<ThreadPool>,
    shared: Arc<Shared>,
}

impl Executor {
    /// `load` is called on the pool, and may block.
    pub fn new(
        pool: Arc<ThreadPool>,
        memory: u64,
        splits: Arc<SplitCache>,
        python: Arc<HostPool>,
        load: impl Fn(Digest, usize) -> Result<Arc<Samples>, LoadError> + Send + Sync + 'static,
        send_message: impl Fn(WorkerMessage) + Send + Sync + 'static,
    ) -> Self {
        Self {
            pool,
            shared: Arc::new(Shared {
                memory,
                splits,
                python,
                load: Box::new(load),
                send_message: Box::new(send_message),
                jobs: Mutex::default(),
            }),
        }
    }

    /// Queues or cancels a job. It does not block.
    pub fn handle_message(&self, message: CoordinatorMessage) {
        let mut jobs = self.shared.jobs();
        match message {
            CoordinatorMessage::Cancel(attempt_id) => {
                if let Some(interrupt) = jobs.in_flight.get(&attempt_id) {
                    interrupt.store(true, Ordering::Relaxed);
                }
            }
            CoordinatorMessage::Assign(attempt_id, job, memory) => {
                let interrupt = Arc::new(AtomicBool::new(jobs.stopping));
                jobs.in_flight.insert(attempt_id, interrupt.clone());
                let shared = self.shared.clone();
                self.pool.spawn_fifo(move || {
                    shared.jobs().running.insert(attempt_id, (job.dataset(), memory));
                    let outcome = within_limits(shared.run(job, &interrupt));
                    shared.jobs().running.remove(&attempt_id);
                    (shared.send_message)(WorkerMessage::Outcome(attempt_id, outcome));
                    shared.jobs().in_flight.remove(&attempt_id);
                });
            }
        }
    }

    /// The bytes for its jobs and caches together.
    pub fn memory(&self) -> u64 {
        self.shared.memory
    }

    /// Whether every job has had its outcome sent.
    pub fn is_idle(&self) -> bool {
        self.shared.jobs().in_flight.is_empty()
    }

    /// Interrupts every job at its next mask, and any later job at once.
    pub fn stop(&self) {
        let mut jobs = self.shared.jobs();
        jobs.stopping = true;
        for interrupt in jobs.in_flight.values() {
            interrupt.store(true, Ordering::Relaxed);
        }
    }

    /// Shuts down gracefully: tells the coordinator, interrupts the jobs, and waits at most `timeout` for their
    /// outcomes, which hold each run's progress.
    pub async fn drain(&self, timeout: Duration) {
        (self.shared.send_message)(WorkerMessage::Draining);
        self.stop();
        let deadline = tokio::time::Instant::now() + timeout;
        while !self.is_idle() && tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

impl Shared {
    fn jobs(&self) -> MutexGuard<'_, JobTable> {
        self.jobs.lock().expect("nothing panics under this lock")
    }

    fn run(&self, job: Job, interrupt: &AtomicBool) -> JobOutcome {
        if interrupt.load(Ordering::Relaxed) {
            return JobOutcome::Returned;
        }
        let spare = self.memory.saturating_sub(self.jobs().bytes_in_use());
        let spare = usize::try_from(spare).unwrap_or(usize::MAX);
        // A split keeps its dataset, which is the smaller of the two, in memory.
        self.splits.limit_idle(spare / 4, Some(job.dataset()));
        match (self.load)(job.dataset(), spare / 2) {
            Ok(samples) if job.python_needs().is_empty() => {
                swarmsift_run::execute(job, samples, &self.splits, interrupt)
            }
            Ok(samples) => self.python.execute(job, &samples, interrupt),
            Err(LoadError::Transient) => JobOutcome::Returned,
            Err(LoadError::Permanent(reason)) => JobOutcome::Failed(reason),
        }
    }
}

/// Fails a run whose result is over the limit, although planning estimated it to be within.
fn within_limits(outcome: JobOutcome) -> JobOutcome {
    let JobOutcome::Advanced(Advanced::Finished(run), _) = &outcome else {
        return outcome;
    };
    let bytes = (run.result.len() + run.detail.len()) as u64;
    limits::within("its result", bytes, MAX_RESULT_BYTES).map_or_else(JobOutcome::Failed, |()| outcome)
}
