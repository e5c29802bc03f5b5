//! What a search has found so far: the best mask, the Pareto front and the convergence trace.

use serde::{Deserialize, Serialize};
use swarmsift_data::Mask;
use swarmsift_types::{Score, Trace};

use super::archipelago::Archipelago;
use crate::Outcome;

/// A longer trace is thinned to every second point.
const MAX_TRACE_POINTS: usize = 256;

/// The running record of one search, over all its islands.
#[derive(Serialize, Deserialize)]
pub struct History {
    pub evaluations: u64,
    pub best: Option<(Mask, Score)>,
    /// The Pareto front, if it is kept. Sizes rise and errors fall.
    front: Option<Vec<(Mask, Score)>>,
    is_multi_objective: bool,
    points: Vec<TracePoint>,
    /// One iteration in this many is traced.
    stride: u64,
}

/// The state of a search at the end of one iteration.
#[derive(Serialize, Deserialize)]
struct TracePoint {
    iteration: u64,
    evaluations: u64,
    best: Score,
    diversity: Option<f64>,
}

impl History {
    pub fn new(is_multi_objective: bool) -> Self {
        Self {
            evaluations: 0,
            best: None,
            front: is_multi_objective.then(Vec::new),
            is_multi_objective,
            points: Vec::new(),
            stride: 1,
        }
    }

    pub fn keep_front(&mut self) {
        self.front.get_or_insert_default();
    }

    pub fn keeps_front(&self) -> bool {
        self.front.is_some()
    }

    pub fn best_fitness(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |(_, best)| best.fitness)
    }

    /// The error that a mask must be below to join the front. Without a front it is 0, and `size` is not called.
    pub fn error_to_join_front(&self, size: impl FnOnce() -> usize) -> f64 {
        let Some(front) = &self.front else { return 0.0 };
        let size = size();
        let no_larger = &front[..front.partition_point(|(_, member)| member.size as usize <= size)];
        no_larger.last().map_or(f64::INFINITY, |(_, member)| member.error)
    }

    /// Counts one evaluation. `mask` is called only if the mask is the best so far or on the front.
    pub fn record_evaluation(&mut self, score: Score, mask: impl Fn() -> Mask) {
        self.evaluations += 1;
        if score == Score::EMPTY || score == Score::UNKNOWN {
            return;
        }
        let weakly_dominates = |a: &Score, b: &Score| a.error <= b.error && a.size <= b.size;
        let mut wins_ties = false;
        if score.error < self.error_to_join_front(|| score.size as usize)
            && let Some(front) = &mut self.front
        {
            front.retain(|(_, old)| !weakly_dominates(&score, old));
            front.insert(front.partition_point(|(_, old)| old.size < score.size), (mask(), score));
            // The answer of a multi-objective method stays on its front.
            wins_ties = self.is_multi_objective
                && self
                    .best
                    .as_ref()
                    .is_some_and(|(_, best)| weakly_dominates(&score, best));
        }
        let to_beat = self.best_fitness();
        if score.fitness < to_beat || (wins_ties && score.fitness == to_beat) {
            self.best = Some((mask(), score));
        }
    }

    /// Adds a point to the trace if one is due. `diversity` is called only then.
    pub fn end_iteration(&mut self, iteration: u64, diversity: impl FnOnce() -> Option<f64>) {
        if self
            .points
            .last()
            .is_none_or(|last| iteration >= last.iteration + self.stride)
        {
            self.add_point(iteration, diversity);
        }
        if self.points.len() > MAX_TRACE_POINTS {
            self.points = std::mem::take(&mut self.points).into_iter().step_by(2).collect();
            self.stride *= 2;
        }
    }

    /// Gives the latest points, which have no diversity yet, this one.
    pub fn fill_diversity(&mut self, diversity: f64) {
        let latest = self.points.iter_mut().rev();
        for point in latest.take_while(|point| point.diversity.is_none()) {
            point.diversity = Some(diversity);
        }
    }

    /// Renumbers a trace of more than `iterations` iterations in proportion, so that it has that many. Of the points
    /// that then fall in one iteration, the latest is kept.
    pub fn compress_to(&mut self, iterations: u64) {
        let last = self.points.last().map_or(0, |last| last.iteration);
        if last <= iterations {
            return;
        }
        for mut point in std::mem::take(&mut self.points) {
            point.iteration = (point.iteration * iterations).div_ceil(last);
            self.points.pop_if(|earlier| earlier.iteration == point.iteration);
            self.points.push(point);
        }
    }

    /// Ends the trace with the last evaluation.
    pub fn close(&mut self, archipelago: &Archipelago) {
        let next_iteration = self.points.last().map_or(0, |last| last.iteration + 1);
        self.add_point(archipelago.last_iteration().max(next_iteration), || {
            archipelago.diversity()
        });
    }

    fn add_point(&mut self, iteration: u64, diversity: impl FnOnce() -> Option<f64>) {
        if self
            .points
            .last()
            .is_none_or(|last| last.evaluations < self.evaluations)
        {
            let best = self.best.as_ref().map_or(Score::EMPTY, |&(_, score)| score);
            self.points.push(TracePoint {
                iteration,
                evaluations: self.evaluations,
                best,
                diversity: diversity(),
            });
        }
    }

    pub fn trace(&self) -> Trace {
        let points = || self.points.iter();
        let diversity: Option<Vec<f32>> = points().map(|point| Some(point.diversity? as f32)).collect();
        Trace {
            iteration: points().map(|point| point.iteration as u32).collect(),
            evaluations: points().map(|point| point.evaluations as u32).collect(),
            fitness: points().map(|point| point.best.fitness as f32).collect(),
            error: points().map(|point| point.best.error as f32).collect(),
            size: points().map(|point| point.best.size).collect(),
            diversity: diversity.unwrap_or_default(),
        }
    }

    pub fn into_outcome(mut self, archipelago: Archipelago) -> Outcome {
        self.close(&archipelago);
        let trace = self.trace();
        let (answer, score) = self
            .best
            .expect("the first batch was told, and it holds a mask that is not empty");
        Outcome {
            answer,
            score,
            evaluations: self.evaluations,
            stop: archipelago.stop(),
            trace,
            front: self.front.unwrap_or_default(),
            migrations: archipelago.into_migrations(),
        }
    }
}
