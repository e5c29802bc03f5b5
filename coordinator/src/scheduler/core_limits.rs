//! Limits on how many threads of the shared workers a user's jobs may take at once.

use std::collections::{HashMap, HashSet};

use swarmsift_study::Capabilities;
use swarmsift_study::job::AttemptId;

#[derive(Default)]
pub struct CoreLimits {
    limits: HashMap<String, usize>,
    /// Each user's pending attempts on shared workers. They are kept for all users, as a limit may be set at any time.
    attempts: HashMap<String, HashSet<AttemptId>>,
}

impl CoreLimits {
    pub fn set(&mut self, limits: HashMap<String, usize>) {
        self.limits = limits;
    }

    /// Whether a job with these needs may take another thread of a shared worker.
    pub fn has_room(&self, needs: &Capabilities) -> bool {
        let is_at_limit = |user| {
            let taken = self.attempts.get(user).map_or(0, HashSet::len);
            self.limits.get(user).is_some_and(|&limit| taken >= limit)
        };
        !needs.user().is_some_and(is_at_limit)
    }

    /// Whether a user with a limit has a job on a shared worker.
    pub fn is_in_force(&self) -> bool {
        let has_job = |user| self.attempts.get(user).is_some_and(|attempts| !attempts.is_empty());
        self.limits.keys().any(has_job)
    }

    /// Counts an attempt that was sent to a shared worker.
    pub fn acquire(&mut self, needs: &Capabilities, attempt: AttemptId) {
        if let Some(user) = needs.user() {
            self.attempts.entry(user.to_owned()).or_default().insert(attempt);
        }
    }

    /// Stops counting an attempt, if it was counted.
    pub fn release(&mut self, needs: &Capabilities, attempt: AttemptId) {
        if let Some(attempts) = needs.user().and_then(|user| self.attempts.get_mut(user)) {
            attempts.remove(&attempt);
        }
    }
}
