//! Registers and removes workers, and handles their messages.

use std::time::Duration;

use swarmsift_study::Capabilities;
use swarmsift_study::job::{AttemptId, CoordinatorMessage, JobOutcome, WorkerMessage};
use swarmsift_study::status::{WorkerInfo, WorkerStatus};

use super::{Engine, SpoolFile, Spooled};
use crate::scheduler::{Departure, Offer, WorkerId};

/// The time constant of the moving average of a worker's throughput.
const THROUGHPUT_WINDOW_SECONDS: f64 = 10.0;

/// A smaller state says too little about the speed of the link that it came over.
const MIN_TIMED_BYTES: u64 = 256 << 10;

/// A saved state that came from a worker.
pub struct Delivery {
    pub state: Spooled,
    /// How long it took to arrive.
    pub took: Duration,
}

/// A message to a worker. The file is the saved state of an Advance job, if the job does not hold it.
pub type Outgoing = (CoordinatorMessage, Option<SpoolFile>);

pub struct ConnectedWorker {
    pub info: WorkerInfo,
    /// Dropping it closes the connection.
    sender: Box<dyn FnMut(Vec<Outgoing>) + Send>,
    outbox: Vec<Outgoing>,
    /// How slow its link was for the last large state.
    pub seconds_per_byte: f64,
    masks: u64,
    /// Exponentially decaying sums, whose ratio is the recent throughput.
    recent_masks: f64,
    recent_seconds: f64,
}

impl ConnectedWorker {
    /// Queues a message until [`ConnectedWorker::flush`].
    pub fn send(&mut self, message: CoordinatorMessage, state: Option<SpoolFile>) {
        self.outbox.push((message, state));
    }

    pub fn flush(&mut self) {
        if !self.outbox.is_empty() {
            (self.sender)(std::mem::take(&mut self.outbox));
        }
    }

    pub fn record_elapsed(&mut self, elapsed: Duration) {
        let decay = (-elapsed.as_secs_f64() / THROUGHPUT_WINDOW_SECONDS).exp();
        self.recent_masks *= decay;
        self.recent_seconds = self.recent_seconds * decay + elapsed.as_secs_f64();
    }
}

impl Engine {
    /// Adds a worker. `sender` is given the worker's new id, and returns a function that sends it messages without
    /// blocking.
    pub fn register_worker<L: FnMut(Vec<Outgoing>) + Send + 'static>(
        &mut self,
        info: WorkerInfo,
        sender: impl FnOnce(WorkerId) -> L,
    ) -> WorkerId {
        let id = WorkerId(self.next_id());
        tracing::info!(
            worker = id.0,
            host = info.host,
            pid = info.pid,
            threads = info.threads,
            memory = info.memory,
            build = info.build,
            "a worker joined"
        );
        let capabilities = Capabilities::from_iter(info.capabilities.iter().chain(&info.built_in.identities));
        let offer = Offer {
            threads: info.threads,
            memory: info.memory,
            capabilities: capabilities.with_user(info.user.as_deref()),
        };
        self.scheduler.worker_joined(id, offer, self.now());
        self.workers.insert(
            id,
            ConnectedWorker {
                info,
                sender: Box::new(sender(id)),
                outbox: Vec::new(),
                seconds_per_byte: 0.0,
                masks: 0,
                recent_masks: 0.0,
                recent_seconds: 0.0,
            },
        );
        id
    }

    /// Handles a message from a worker, which a saved state may have come before. Any message renews its lease.
    pub(super) fn receive(&mut self, worker: WorkerId, message: WorkerMessage, delivery: Option<Delivery>) {
        if let (Some(Delivery { state, took }), Some(worker)) = (&delivery, self.workers.get_mut(&worker))
            && state.length() >= MIN_TIMED_BYTES
        {
            worker.seconds_per_byte = took.as_secs_f64() / state.length() as f64;
        }
        let state = delivery.map(|delivery| delivery.state);
        self.scheduler.renew_lease(worker, self.now());
        match message {
            WorkerMessage::Heartbeat => _ = self.scheduler.set_transferring(worker, false, self.now()),
            WorkerMessage::Transferring => {
                if self.scheduler.set_transferring(worker, true, self.now()) {
                    tracing::info!(
                        worker = worker.0,
                        "a worker waits for its link, so others may do its jobs"
                    );
                }
            }
            WorkerMessage::Draining => self.scheduler.worker_draining(worker),
            WorkerMessage::Outcome(attempt_id, outcome) => self.handle_outcome(worker, attempt_id, outcome, state),
            WorkerMessage::Crashing => self.remove_worker(worker, Departure::Crashed),
        }
    }

    /// Removes a worker whose connection ended.
    pub fn on_disconnect(&mut self, worker: WorkerId) {
        self.remove_worker(worker, Departure::Disconnected);
    }

    fn remove_worker(&mut self, worker: WorkerId, departure: Departure) {
        if let Some((jobs, _)) = self.scheduler.worker_load(worker) {
            tracing::info!(worker = worker.0, jobs_handed_on = jobs, ?departure, "a worker left");
            self.totals.workers_left += 1;
        }
        self.workers.remove(&worker);
        self.scheduler.worker_left(worker, departure);
    }

    /// Removes a worker and closes its connection. Its jobs are not suspected of crashing it.
    pub fn evict(&mut self, worker: WorkerId, reason: &str) {
        if self.workers.remove(&worker).is_some() {
            tracing::warn!(worker = worker.0, reason, "dropped a worker");
            self.totals.workers_evicted += 1;
        }
        self.scheduler.worker_left(worker, Departure::Evicted);
    }

    fn handle_outcome(&mut self, worker: WorkerId, attempt_id: AttemptId, outcome: JobOutcome, state: Option<Spooled>) {
        if let (JobOutcome::Scored(_, stats) | JobOutcome::Advanced(_, stats), Some(worker)) =
            (&outcome, self.workers.get_mut(&worker))
        {
            worker.masks = worker.masks.saturating_add(stats.masks);
            self.totals.masks = self.totals.masks.saturating_add(stats.masks);
            worker.recent_masks += stats.masks as f64;
        }
        match self.scheduler.pending_job(worker, attempt_id) {
            Some((run, kind)) if outcome != JobOutcome::Returned => {
                if !self.apply_outcome(worker, attempt_id, run, kind, outcome, state) {
                    self.evict(worker, "its reply does not fit the job");
                }
            }
            _ => self.scheduler.job_returned(worker, attempt_id, self.now()),
        }
    }

    pub(super) fn cancel_attempt(&mut self, worker: WorkerId, attempt_id: AttemptId) {
        self.workers
            .entry(worker)
            .and_modify(|worker| worker.send(CoordinatorMessage::Cancel(attempt_id), None));
    }

    pub(super) fn worker_status(&self, id: WorkerId, worker: &ConnectedWorker) -> Option<WorkerStatus> {
        let (jobs, last_heard) = self.scheduler.worker_load(id)?;
        Some(WorkerStatus {
            id: id.0,
            info: worker.info.clone(),
            jobs,
            masks: worker.masks,
            masks_per_second: worker.recent_masks / worker.recent_seconds.max(1.0),
            seconds_since_heard: self.now().saturating_sub(last_heard).as_secs_f64(),
        })
    }
}
