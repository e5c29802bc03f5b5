//! Jobs that wait for a worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::Needs;

/// The ids of waiting jobs, by what they need of a worker, so that jobs which no worker can do block no others.
#[derive(Default)]
pub struct JobQueue(BTreeMap<Arc<Needs>, BTreeSet<u64>>);

impl JobQueue {
    pub fn insert(&mut self, job: u64, needs: &Arc<Needs>) {
        self.0.entry(needs.clone()).or_default().insert(job);
    }

    pub fn remove(&mut self, job: u64, needs: &Needs) {
        if let Some(jobs) = self.0.get_mut(needs)
            && jobs.remove(&job)
            && jobs.is_empty()
        {
            self.0.remove(needs);
        }
    }

    /// The oldest of the jobs with the same needs, for all needs.
    pub fn heads(&self) -> impl Iterator<Item = u64> {
        self.0.values().filter_map(|jobs| jobs.first().copied())
    }

    /// The oldest job for which `find_worker` gives a worker, with that worker.
    pub fn first_match<W>(&self, find_worker: impl Fn(u64) -> Option<W>) -> Option<(u64, W)> {
        let matches = self.heads().filter_map(|job| Some((job, find_worker(job)?)));
        matches.min_by_key(|&(job, _)| job)
    }
}
