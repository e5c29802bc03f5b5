//! Weighted fair queuing of the runs that wait for a turn. Each owner gets an equal share of the computing time, and
//! each of their studies an equal part of that share.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use swarmsift_study::RunId;

use super::{ActivationId, Needs, RunRef, TIME_SLICE};

/// A run that waits for its next turn.
#[derive(Clone, Copy)]
pub struct QueuedRun {
    pub run: RunRef,
    /// The size of its batch, if it is open on the coordinator.
    pub masks: Option<usize>,
}

/// A study's waiting runs that need the same of a worker.
struct Lane {
    needs: Arc<Needs>,
    /// Runs that have begun go first, so that few are half done at any time.
    started: VecDeque<QueuedRun>,
    unstarted: VecDeque<RunId>,
}

/// The order of a study's lanes, by their next runs. They go seed by seed, so that an unfinished study has pairs to
/// compare. Within a seed, runs that few workers can do go first.
type LaneOrder = (u32, bool, RunId, usize);

impl Lane {
    fn len(&self) -> usize {
        self.started.len() + self.unstarted.len()
    }

    fn order(&self, position: usize) -> Option<LaneOrder> {
        let started = self.started.front().map(|queued| queued.run.run);
        let next = started.or(self.unstarted.front().copied())?;
        Some((next.seed_index, !self.needs.is_scarce, next, position))
    }
}

#[derive(Default)]
struct StudyQueue {
    owner: String,
    /// The study's virtual time: the seconds of work that it has received, each multiplied by the number of studies
    /// that its owner has here. The study with the lowest is served next.
    usage: f64,
    /// The estimated seconds of its turns in progress, which `usage` includes.
    prepaid: f64,
    /// Whether no worker could do any of its waiting runs. It then takes no part of its owner's share.
    is_stuck: bool,
    lanes: Vec<Lane>,
    /// The position in `lanes` for each dataset and algorithm.
    lane_of_cell: HashMap<(u32, u32), usize>,
    lane_of_needs: BTreeMap<Arc<Needs>, usize>,
    /// The lanes that have runs.
    waiting: BTreeSet<LaneOrder>,
}

impl StudyQueue {
    fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    fn change_lane(&mut self, run: RunId, change: impl FnOnce(&mut Lane)) {
        let position = self.lane_of_cell[&(run.dataset, run.algorithm)];
        let lane = &mut self.lanes[position];
        if let Some(order) = lane.order(position) {
            self.waiting.remove(&order);
        }
        change(lane);
        self.waiting.extend(lane.order(position));
    }

    /// The lanes that have runs, in order, each with its next run.
    fn fronts(&self, study: ActivationId) -> impl Iterator<Item = (QueuedRun, &Lane)> {
        self.waiting.iter().map(move |&(_, _, run, position)| {
            let lane = &self.lanes[position];
            let masks = lane.started.front().and_then(|queued| queued.masks);
            let run = RunRef { study, run };
            (QueuedRun { run, masks }, lane)
        })
    }

    /// Lets a study that could not use its share keep only one time slice of credit.
    fn limit_credit(&mut self, virtual_time: f64) {
        self.usage = self.usage.max(virtual_time - TIME_SLICE.as_secs_f64());
    }
}

#[derive(Default)]
pub struct FairQueue {
    queues: BTreeMap<ActivationId, StudyQueue>,
    /// The usage of the study served last, without its turns in progress. A new study starts from here.
    virtual_time: f64,
}

impl FairQueue {
    pub fn add(
        &mut self,
        study: ActivationId,
        owner: &str,
        runs: impl IntoIterator<Item = RunId>,
        needs_of: impl Fn(RunId) -> Needs,
    ) {
        let queue = StudyQueue {
            owner: owner.to_owned(),
            usage: self.virtual_time,
            ..StudyQueue::default()
        };
        self.queues.insert(study, queue);
        self.extend(study, runs, needs_of);
    }

    /// Queues further runs of a study that is here.
    pub fn extend(
        &mut self,
        study: ActivationId,
        runs: impl IntoIterator<Item = RunId>,
        needs_of: impl Fn(RunId) -> Needs,
    ) {
        let queue = self.queues.get_mut(&study).expect("the study is queued");
        if queue.is_empty() {
            queue.limit_credit(self.virtual_time);
        }
        for run in runs {
            let position = *queue
                .lane_of_cell
                .entry((run.dataset, run.algorithm))
                .or_insert_with(|| {
                    *(queue.lane_of_needs.entry(Arc::new(needs_of(run)))).or_insert_with_key(|needs| {
                        queue.lanes.push(Lane {
                            needs: needs.clone(),
                            started: VecDeque::new(),
                            unstarted: VecDeque::new(),
                        });
                        queue.lanes.len() - 1
                    })
                });
            let lane = &mut queue.lanes[position];
            lane.unstarted.push_back(run);
            if lane.len() == 1 {
                queue.waiting.extend(lane.order(position));
            }
        }
    }

    pub fn remove(&mut self, study: ActivationId) {
        self.queues.remove(&study);
    }

    /// What a run of a queued study needs.
    pub fn needs(&self, RunRef { study, run }: RunRef) -> &Arc<Needs> {
        let queue = &self.queues[&study];
        &queue.lanes[queue.lane_of_cell[&(run.dataset, run.algorithm)]].needs
    }

    /// Whether study `a` has had no more than `b` of its share.
    pub fn is_not_ahead(&self, a: ActivationId, b: ActivationId) -> bool {
        self.queues[&a].usage <= self.queues[&b].usage
    }

    /// One waiting run of a study for each kind of needs.
    pub fn representatives(&self, study: ActivationId) -> impl Iterator<Item = RunRef> {
        let fronts = self
            .queues
            .get(&study)
            .into_iter()
            .flat_map(move |queue| queue.fronts(study));
        fronts.map(|(queued, _)| queued.run)
    }

    /// The number of waiting runs that pass `counts`. It stops counting once there are `enough`.
    pub fn count(&self, enough: usize, counts: impl Fn(RunRef, &Needs) -> bool) -> usize {
        let mut count = 0;
        for (queued, lane) in self.queues.iter().flat_map(|(&study, queue)| queue.fronts(study)) {
            if count >= enough {
                break;
            }
            if counts(queued.run, &lane.needs) {
                count += lane.len();
            }
        }
        count
    }

    /// Notes which studies have waiting runs of which none passes `can_run`.
    pub fn mark_stuck(&mut self, can_run: impl Fn(RunRef, &Needs) -> bool) {
        for (&study, queue) in &mut self.queues {
            let has_work = queue
                .fronts(study)
                .any(|(queued, lane)| can_run(queued.run, &lane.needs));
            queue.is_stuck = !has_work && !queue.is_empty();
        }
    }

    /// The run whose turn is next, among those that pass `can_begin`.
    pub fn peek(&self, can_begin: impl Fn(RunRef, &Needs) -> bool) -> Option<QueuedRun> {
        let next = self.queues.iter().filter_map(|(&study, queue)| {
            let (queued, _) = queue
                .fronts(study)
                .find(|(queued, lane)| can_begin(queued.run, &lane.needs))?;
            Some((queue.usage, queued))
        });
        next.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, queued)| queued)
    }

    /// Removes the run that [`FairQueue::peek`] gave. Virtual time moves only if its turn is on a shared worker.
    pub fn pop(&mut self, RunRef { study, run }: RunRef, is_shared: bool) {
        let owners_studies = self.owners_studies(study);
        let queue = self.queues.get_mut(&study).expect("the study has a waiting run");
        queue.change_lane(run, |lane| {
            if lane.started.pop_front().is_none() {
                lane.unstarted.pop_front();
            }
        });
        if !is_shared {
            return;
        }
        self.virtual_time = queue.usage - queue.prepaid * owners_studies;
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
            queue.change_lane(queued.run.run, |lane| lane.started.push_back(queued));
        }
    }

    /// Charges a study the estimated cost of a turn that begins.
    pub fn prepay(&mut self, study: ActivationId, estimate: Duration) {
        self.charge(study, estimate.as_secs_f64(), 0.0);
    }

    /// Replaces that estimate by the true cost.
    pub fn settle(&mut self, study: ActivationId, estimate: Duration, cost: Duration) {
        self.charge(study, -estimate.as_secs_f64(), cost.as_secs_f64());
    }

    fn charge(&mut self, study: ActivationId, prepaid: f64, spent: f64) {
        let owners_studies = self.owners_studies(study);
        if let Some(queue) = self.queues.get_mut(&study) {
            queue.usage += (prepaid + spent) * owners_studies;
            queue.prepaid += prepaid;
        }
    }

    /// How many studies divide the share of this one's owner.
    fn owners_studies(&self, study: ActivationId) -> f64 {
        let owner = self.queues.get(&study).map(|queue| &queue.owner);
        let owned = self.queues.iter().filter(|(_, queue)| Some(&queue.owner) == owner);
        owned.filter(|(id, queue)| **id == study || !queue.is_stuck).count() as f64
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
        queue.add(ActivationId(0), "me", (0..4).map(run), |run| Needs {
            is_scarce: run.algorithm == 1,
            ..Needs::default()
        });
        let take_next = || {
            let next = queue.peek(|_, _| true)?.run;
            queue.pop(next, true);
            Some(next.run)
        };
        assert_eq!(Vec::from_iter(std::iter::from_fn(take_next)), [1, 0, 3, 2].map(run));
    }
}
