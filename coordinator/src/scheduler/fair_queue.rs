//! Weighted fair queuing of the runs that wait for a turn. Each owner gets an equal share of the computing time, and
//! each of their studies an equal part of that share.

use std::collections::{BTreeMap, VecDeque};

use swarmsift_study::{Capabilities, RunId};

use super::{ActivationId, RunRef, TIME_SLICE};

/// A run that waits for its next turn.
#[derive(Clone, Copy)]
pub struct QueuedRun {
    pub run: RunRef,
    /// The size of its batch, if it is open on the coordinator.
    pub masks: Option<usize>,
}

/// A study's waiting runs that need the same of a worker.
#[derive(Default)]
struct Lane {
    /// Runs that have begun go first, so that few are half done at any time.
    started: VecDeque<QueuedRun>,
    unstarted: VecDeque<RunId>,
}

impl Lane {
    fn len(&self) -> usize {
        self.started.len() + self.unstarted.len()
    }

    fn front(&self, study: ActivationId) -> Option<QueuedRun> {
        let unstarted = self.unstarted.front().map(|&run| QueuedRun {
            run: RunRef { study, run },
            masks: None,
        });
        self.started.front().copied().or(unstarted)
    }
}

struct StudyQueue {
    owner: String,
    /// The study's virtual time: the seconds of work that it has received, each multiplied by the number of studies
    /// that its owner has here. The study with the lowest is served next.
    usage: f64,
    /// What each algorithm's runs need of a worker.
    needs: Vec<Capabilities>,
    lanes: BTreeMap<Capabilities, Lane>,
}

impl StudyQueue {
    fn is_empty(&self) -> bool {
        self.lanes.values().all(|lane| lane.len() == 0)
    }

    fn lane_of(&mut self, run: RunId) -> &mut Lane {
        self.lanes
            .entry(self.needs[run.algorithm as usize].clone())
            .or_default()
    }

    /// The next run among those that can begin. They go seed by seed, so that an unfinished study has pairs to compare.
    /// Within a seed, runs with needs go first, since fewer workers can do them.
    fn peek(&self, study: ActivationId, can_begin: impl Fn(&Capabilities) -> bool) -> Option<QueuedRun> {
        let fronts = (self.lanes.iter()).filter_map(|(needs, lane)| Some((needs, lane.front(study)?)));
        let open = fronts.filter(|(needs, _)| can_begin(needs));
        let next = open.min_by_key(|(needs, queued)| (queued.run.run.seed_index, needs.is_empty()));
        next.map(|(_, queued)| queued)
    }

    /// Lets a study that could not use its share keep only one time slice of credit.
    fn limit_credit(&mut self, virtual_time: f64) {
        self.usage = self.usage.max(virtual_time - TIME_SLICE.as_secs_f64());
    }
}

#[derive(Default)]
pub struct FairQueue {
    queues: BTreeMap<ActivationId, StudyQueue>,
    /// The usage of the study served last. A new study starts from here.
    virtual_time: f64,
}

impl FairQueue {
    pub fn add(
        &mut self,
        study: ActivationId,
        owner: &str,
        runs: impl IntoIterator<Item = RunId>,
        needs: Vec<Capabilities>,
    ) {
        let mut queue = StudyQueue {
            owner: owner.to_owned(),
            usage: self.virtual_time,
            needs,
            lanes: BTreeMap::new(),
        };
        for run in runs {
            queue.lane_of(run).unstarted.push_back(run);
        }
        self.queues.insert(study, queue);
    }

    pub fn remove(&mut self, study: ActivationId) {
        self.queues.remove(&study);
    }

    /// What each algorithm of a study needs of a worker.
    pub fn needs(&self, study: ActivationId) -> &[Capabilities] {
        self.queues.get(&study).map_or(&[], |queue| &queue.needs)
    }

    pub fn has_runs_needing(&self, study: ActivationId, needs: &Capabilities) -> bool {
        let lane = self.queues.get(&study).and_then(|queue| queue.lanes.get(needs));
        lane.is_some_and(|lane| lane.len() > 0)
    }

    /// The number of waiting runs whose needs pass `counts`.
    pub fn len(&self, counts: impl Fn(&Capabilities) -> bool) -> usize {
        let lanes = self.queues.values().flat_map(|queue| &queue.lanes);
        lanes
            .filter(|(needs, _)| counts(needs))
            .map(|(_, lane)| lane.len())
            .sum()
    }

    /// The run whose turn is next, among those whose needs pass `can_begin`.
    pub fn peek(&self, can_begin: impl Fn(&Capabilities) -> bool) -> Option<QueuedRun> {
        let next =
            (self.queues.iter()).filter_map(|(&study, queue)| Some((queue.usage, queue.peek(study, &can_begin)?)));
        next.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, queued)| queued)
    }

    /// Removes the run that [`FairQueue::peek`] gave. Virtual time moves only if its turn is on a shared worker.
    pub fn pop(&mut self, RunRef { study, run }: RunRef, is_shared: bool) {
        let queue = self.queues.get_mut(&study).expect("the study has a waiting run");
        let lane = queue.lane_of(run);
        if lane.started.pop_front().is_none() {
            lane.unstarted.pop_front();
        }
        if !is_shared {
            return;
        }
        self.virtual_time = queue.usage;
        // A waiting study with less usage was passed over for want of a worker.
        for queue in self.queues.values_mut().filter(|queue| !queue.is_empty()) {
            queue.limit_credit(self.virtual_time);
        }
    }

    /// Queues a run that has had a turn and needs another.
    pub fn requeue_run(&mut self, queued: QueuedRun) {
        if let Some(queue) = self.queues.get_mut(&queued.run.study) {
            if queue.is_empty() {
                queue.limit_credit(self.virtual_time);
            }
            queue.lane_of(queued.run.run).started.push_back(queued);
        }
    }

    /// Adds `seconds` of work to a study's usage. A negative number corrects an estimate that was too high.
    pub fn charge(&mut self, study: ActivationId, seconds: f64) {
        let Some(owner) = self.queues.get(&study).map(|queue| &queue.owner) else {
            return;
        };
        let owners_studies = self.queues.values().filter(|queue| queue.owner == *owner).count();
        self.queues
            .entry(study)
            .and_modify(|queue| queue.usage += seconds * owners_studies as f64);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_with_and_without_needs_advance_seed_by_seed() {
        let run = |index: u32| RunId {
            dataset: 0,
            algorithm: index % 2,
            seed_index: index / 2,
        };
        let mut queue = FairQueue::default();
        queue.add(
            ActivationId(0),
            "me",
            (0..4).map(run),
            vec![Capabilities::default(), Capabilities::from_iter(["code"])],
        );
        let take_next = || {
            let next = queue.peek(|_| true)?.run;
            queue.pop(next, true);
            Some(next.run)
        };
        assert_eq!(Vec::from_iter(std::iter::from_fn(take_next)), [1, 0, 3, 2].map(run));
    }
}
