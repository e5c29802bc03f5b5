//! Tells a poison job, which kills the workers that run it, from one whose workers are killed from outside.

/// A job that was on this many lost workers is a suspect. It runs alone, so that another loss can be attributed to it.
/// One is not enough: all the jobs of every preempted worker would run one at a time.
const LOSSES_BEFORE_ISOLATION: u32 = 2;

/// A job is poison, and fails its run, once this many workers have reported a crash while it was their only job.
pub const POISON_CRASH_LIMIT: u32 = 3;

/// The same for workers that were lost without a word. That is usually preemption, but the kernel ends a process that
/// is out of memory in the same way. A job lasts one time slice, so a healthy run starts this count again every few
/// seconds.
pub const POISON_LOSS_LIMIT: u32 = 10;

/// Why a worker left.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Departure {
    /// It said that it was aborting, as when an allocation fails or a stack overflows.
    Crashed,
    /// Its connection ended. Unless it was draining, one of its jobs may have caused that.
    Disconnected,
    /// The coordinator removed it.
    Evicted,
}

/// The workers that were lost while they held one job.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LostWorkers {
    all: u32,
    /// Those that held no other job.
    pub alone: u32,
    /// Those of them that reported a crash.
    pub crashed: u32,
}

impl LostWorkers {
    pub fn record(&mut self, departure: Departure, was_alone: bool) {
        if departure != Departure::Evicted {
            self.all += 1;
            self.alone += u32::from(was_alone);
            self.crashed += u32::from(was_alone && departure == Departure::Crashed);
        }
    }

    pub fn is_suspect(self) -> bool {
        self.all >= LOSSES_BEFORE_ISOLATION
    }

    pub fn is_poison(self) -> bool {
        self.crashed >= POISON_CRASH_LIMIT || self.alone >= POISON_LOSS_LIMIT
    }
}
