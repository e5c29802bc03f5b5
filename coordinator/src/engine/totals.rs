//! Counters for monitoring.

/// What has happened since the engine started.
#[derive(Clone, Copy, Debug, Default)]
pub struct Totals {
    pub runs_finished: u64,
    pub runs_failed: u64,
    /// Masks that workers scored.
    pub masks: u64,
    /// Workers whose connection ended, cleanly or not.
    pub workers_left: u64,
    /// Workers that were removed for silence or for a bad reply.
    pub workers_evicted: u64,
}
