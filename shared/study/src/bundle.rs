//! When a worker sends the results of short runs. It holds them back and sends them as a *bundle*, because a message
//! costs the coordinator more than a result does. The coordinator answers with as many new jobs, also together.
//!
//! Each run is still a job of its own. A result that is lost with its worker is computed again.

use std::time::Duration;

/// The longest that a result is held. It leaves with the worker's next heartbeat, or any other message.
pub const MAX_HOLD: Duration = Duration::from_secs(1);

/// Whether a worker with `held` results and `unfinished` jobs must send the results now.
///
/// That is when half of its queue is done. The other half keeps its threads busy until new jobs arrive.
pub fn is_due(held: usize, unfinished: usize, threads: usize) -> bool {
    let waiting = unfinished.saturating_sub(threads - 1);
    held >= waiting
}
