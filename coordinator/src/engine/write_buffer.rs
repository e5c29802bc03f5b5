//! Group commit: buffers changes to runs and stores them together.
//!
//! Runs are deterministic, so a lost group only costs time.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use swarmsift_store::{Change, StoreError, Writer};
use swarmsift_study::{RunKey, RunResult};

const COMMIT_INTERVAL: Duration = Duration::from_secs(1);
/// Changes of this size are committed at once, which bounds the buffer's memory.
const MAX_PENDING_BYTES: usize = 4 << 20;
/// How often the store's heartbeat is touched, by which a dashboard knows that a local run is alive.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(3);

pub struct WriteBuffer {
    pub store: Writer,
    pending: HashMap<RunKey, Change>,
    /// The size of the changes since the last attempt to commit.
    new_bytes: usize,
    last_attempt: Instant,
    last_heartbeat: Instant,
    problem: Option<String>,
}

impl WriteBuffer {
    pub fn new(store: Writer) -> Self {
        let now = Instant::now();
        Self {
            store,
            pending: HashMap::new(),
            new_bytes: 0,
            last_attempt: now,
            last_heartbeat: now,
            problem: None,
        }
    }

    /// Buffers a change, in place of any earlier one to the same run.
    pub fn record(&mut self, run: RunKey, change: Change) {
        self.new_bytes += match &change {
            Change::Finished(run) => run.result.len() + run.detail.len(),
            Change::Checkpoint { state, .. } => state.len(),
            Change::Judged { judgement, .. } => judgement.len(),
            Change::Failed { .. } => 0,
        };
        // Two studies may share a run, and the slower must not undo the faster's result.
        if !matches!(
            self.pending.get(&run),
            Some(Change::Finished(_) | Change::Judged { .. })
        ) {
            self.pending.insert(run, change);
        }
    }

    /// A finished run's result, whether or not it is committed. `None` if it cannot be read.
    pub fn result(&self, run: RunKey) -> Option<RunResult> {
        match self.pending.get(&run) {
            Some(Change::Finished(encoded)) => encoded.decode_result(),
            _ => self.store.reader().result(run).ok()?,
        }
    }

    pub fn touch_heartbeat(&mut self) {
        if self.last_heartbeat.elapsed() >= HEARTBEAT_INTERVAL {
            self.store.touch_heartbeat();
            self.last_heartbeat = Instant::now();
        }
    }

    /// Whether it is time to commit.
    pub fn is_due(&self) -> bool {
        !self.pending.is_empty()
            && (self.last_attempt.elapsed() >= COMMIT_INTERVAL || self.new_bytes >= MAX_PENDING_BYTES)
    }

    /// Why the last commit failed, if it did. Its changes are kept for the next.
    pub fn problem(&self) -> Option<&str> {
        self.problem.as_deref()
    }

    pub fn commit(&mut self) -> Result<(), StoreError> {
        if self.pending.is_empty() {
            return Ok(());
        }
        let outcome = self.store.commit(&self.pending);
        (self.last_attempt, self.new_bytes) = (Instant::now(), 0);
        let problem = outcome.as_ref().err().map(ToString::to_string);
        match &problem {
            Some(problem) if self.problem.is_none() => {
                tracing::error!("work is on hold until results can be stored: {problem}")
            }
            None if self.problem.is_some() => tracing::info!("results can be stored again"),
            _ => {}
        }
        self.problem = problem;
        outcome?;
        self.pending.clear();
        Ok(())
    }
}
