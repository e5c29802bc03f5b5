//! Accounts for the memory that a worker's jobs take.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::iter::repeat_n;

use swarmsift_study::job::MemoryNeed;

use super::{ActivationId, RunRef};

/// The memory of one worker, and the jobs that it holds.
///
/// Only as many of them run at once as it has threads, and those are taken to be the largest.
pub struct MemoryLedger {
    capacity: u64,
    threads: usize,
    /// The datasets and the messages.
    resident: u64,
    datasets: Multiset<(ActivationId, u32)>,
    runs: Multiset<(RunRef, u64)>,
    run_bytes: Multiset<u64>,
    thread_bytes: Multiset<u64>,
}

impl MemoryLedger {
    pub fn new(capacity: u64, threads: usize) -> Self {
        Self {
            capacity,
            threads,
            resident: 0,
            datasets: Multiset::new(),
            runs: Multiset::new(),
            run_bytes: Multiset::new(),
            thread_bytes: Multiset::new(),
        }
    }

    /// Whether the job would fit if there were no other.
    pub fn could_hold(&self, need: MemoryNeed) -> bool {
        need.total() <= self.capacity
    }

    /// Whether the job fits beside the others.
    pub fn has_room(&self, run: RunRef, need: MemoryNeed) -> bool {
        let unless = |is_there, bytes| if is_there { 0 } else { bytes };
        let parts = [
            self.resident,
            need.message,
            unless(self.datasets.contains(&dataset_of(run)), need.dataset),
            (self.run_bytes).sum_of_largest(self.threads, unless(self.runs.contains(&(run, need.run)), need.run)),
            self.thread_bytes.sum_of_largest(self.threads, need.thread),
        ];
        parts.into_iter().fold(0, u64::saturating_add) <= self.capacity
    }

    /// Whether one of its jobs is at least as large as this one.
    pub fn holds_as_large(&self, need: MemoryNeed) -> bool {
        self.run_bytes
            .0
            .last_key_value()
            .is_some_and(|(&bytes, _)| bytes >= need.run)
    }

    pub fn add(&mut self, run: RunRef, need: MemoryNeed) {
        self.resident += need.message;
        self.thread_bytes.insert(need.thread);
        if self.datasets.insert(dataset_of(run)) {
            self.resident += need.dataset;
        }
        if self.runs.insert((run, need.run)) {
            self.run_bytes.insert(need.run);
        }
    }

    pub fn remove(&mut self, run: RunRef, need: MemoryNeed) {
        self.resident -= need.message;
        self.thread_bytes.remove(need.thread);
        if self.datasets.remove(dataset_of(run)) {
            self.resident -= need.dataset;
        }
        if self.runs.remove((run, need.run)) {
            self.run_bytes.remove(need.run);
        }
    }
}

fn dataset_of(run: RunRef) -> (ActivationId, u32) {
    (run.study, run.run.dataset)
}

struct Multiset<T>(BTreeMap<T, usize>);

impl<T: Ord> Multiset<T> {
    fn new() -> Self {
        Self(BTreeMap::new())
    }

    fn contains(&self, item: &T) -> bool {
        self.0.contains_key(item)
    }

    /// Returns whether it is the first of its kind.
    fn insert(&mut self, item: T) -> bool {
        let count = self.0.entry(item).or_default();
        *count += 1;
        *count == 1
    }

    /// Returns whether it was the last of its kind.
    fn remove(&mut self, item: T) -> bool {
        match self.0.entry(item) {
            Entry::Occupied(last) if *last.get() == 1 => last.remove() == 1,
            entry => {
                entry.and_modify(|count| *count -= 1);
                false
            }
        }
    }
}

impl Multiset<u64> {
    /// The sum of the `count` largest among its items and one more.
    fn sum_of_largest(&self, count: usize, one_more: u64) -> u64 {
        let mut descending = self.0.iter().rev().flat_map(|(&item, &times)| repeat_n(item, times));
        let all_but_last: u64 = descending.by_ref().take(count - 1).sum();
        all_but_last + descending.next().unwrap_or(0).max(one_more)
    }
}
