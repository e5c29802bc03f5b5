//! Limits on how many threads of the shared workers a user's jobs may take.
//!
//! A job counts as one core, unless it is short and joins a queue. It then waits for most of its time on the worker, and
//! counts as the share of that time in which it computes.

use std::collections::HashMap;
use std::time::Duration;

use swarmsift_study::Capabilities;
use swarmsift_study::job::AttemptId;

/// The part of a core that a job takes, in millionths.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct CoreShare(u64);

impl CoreShare {
    pub const WHOLE: Self = Self(1_000_000);

    /// The share of a job that computes for `cost` after it has waited for `wait`.
    pub fn queued(cost: Duration, wait: Duration) -> Self {
        let share = cost.div_duration_f64(cost + wait);
        Self((share * Self::WHOLE.0 as f64).ceil() as u64)
    }
}

/// One user's pending attempts on shared workers.
#[derive(Default)]
struct Taken {
    attempts: HashMap<AttemptId, CoreShare>,
    total: u64,
}

#[derive(Default)]
pub struct CoreLimits {
    limits: HashMap<String, usize>,
    /// Kept for all users, as a limit may be set at any time.
    taken: HashMap<String, Taken>,
}

impl CoreLimits {
    pub fn set(&mut self, limits: HashMap<String, usize>) {
        self.limits = limits;
    }

    /// Whether a shared worker may get another job with these needs.
    pub fn has_room(&self, needs: &Capabilities) -> bool {
        let is_at_limit = |user| {
            let cores = self.taken.get(user).map_or(0, |taken| taken.total / CoreShare::WHOLE.0);
            self.limits.get(user).is_some_and(|&limit| cores >= limit as u64)
        };
        !needs.user().is_some_and(is_at_limit)
    }

    /// Whether a user with a limit has a job on a shared worker.
    pub fn is_in_force(&self) -> bool {
        let has_job = |user| self.taken.get(user).is_some_and(|taken| !taken.attempts.is_empty());
        self.limits.keys().any(has_job)
    }

    /// Whether the attempt is counted, and as a whole core.
    pub fn counts_whole(&self, needs: &Capabilities, attempt: AttemptId) -> bool {
        let taken = needs.user().and_then(|user| self.taken.get(user));
        taken.and_then(|taken| taken.attempts.get(&attempt)) == Some(&CoreShare::WHOLE)
    }

    /// Counts an attempt that was sent to a shared worker.
    pub fn acquire(&mut self, needs: &Capabilities, attempt: AttemptId, share: CoreShare) {
        if let Some(user) = needs.user() {
            let taken = self.taken.entry(user.to_owned()).or_default();
            taken.attempts.insert(attempt, share);
            taken.total += share.0;
        }
    }

    /// Stops counting an attempt, if it was counted.
    pub fn release(&mut self, needs: &Capabilities, attempt: AttemptId) {
        if let Some(taken) = needs.user().and_then(|user| self.taken.get_mut(user))
            && let Some(share) = taken.attempts.remove(&attempt)
        {
            taken.total -= share.0;
        }
    }
}
