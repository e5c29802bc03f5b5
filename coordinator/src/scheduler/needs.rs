//! What runs need of a worker.

use swarmsift_study::Capabilities;
use swarmsift_study::job::MemoryNeed;

use super::{JobKind, RunRef};

/// What a run needs, and any that differs only in its seed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Needs {
    pub capabilities: Capabilities,
    /// Whether few workers are likely to have them, as with the code of a Python optimizer.
    pub is_scarce: bool,
    /// The memory of an Advance job. The same is taken on the coordinator while the run is open there.
    pub advance: MemoryNeed,
    /// The memory of a Score job. `None` if the run must never be opened on the coordinator.
    pub score: Option<MemoryNeed>,
}

impl Needs {
    pub fn memory(&self, kind: JobKind) -> MemoryNeed {
        match kind {
            JobKind::Advance => self.advance,
            JobKind::Score { .. } => self.score.unwrap_or(self.advance),
        }
    }
}

/// What one job needs.
#[derive(Clone, Copy)]
pub(super) struct Demand<'a> {
    pub run: RunRef,
    pub capabilities: &'a Capabilities,
    pub memory: MemoryNeed,
}

impl<'a> Demand<'a> {
    pub fn new(run: RunRef, needs: &'a Needs, kind: JobKind) -> Self {
        Self {
            run,
            capabilities: &needs.capabilities,
            memory: needs.memory(kind),
        }
    }
}

/// Why no worker could do a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shortage {
    /// None has its code.
    Code,
    /// None that has its code has these bytes.
    Memory(u64),
}
