//! The CPU time of a run's work. Waiting, and other programs on the machine, add nothing to it.

use std::time::Duration;

use cpu_time::{ProcessTime, ThreadTime};

/// Measures CPU time, user and system, in laps.
pub(crate) struct CpuClock {
    read: fn() -> Duration,
    last: Duration,
}

impl CpuClock {
    /// Counts the calling thread, and the optimizer programs that it has waited for.
    pub fn of_thread() -> Self {
        Self::start(|| ThreadTime::now().as_duration() + swarmsift_search::command_cpu_time())
    }

    /// Counts all threads and ended children of a process that does one job at a time, as a Python host does.
    pub fn of_process() -> Self {
        Self::start(|| ProcessTime::now().as_duration() + of_children())
    }

    fn start(read: fn() -> Duration) -> Self {
        Self { read, last: read() }
    }

    /// The time since the start or the last lap.
    pub fn lap(&mut self) -> Duration {
        let last = std::mem::replace(&mut self.last, (self.read)());
        self.last.saturating_sub(last)
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn of_children() -> Duration {
    // SAFETY: `rusage` holds only integers, so zeros are a valid one, and the call writes nothing but that struct.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    let duration = |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    duration(usage.ru_utime) + duration(usage.ru_stime)
}

#[cfg(not(unix))]
fn of_children() -> Duration {
    swarmsift_search::command_cpu_time()
}
