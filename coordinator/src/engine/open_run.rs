//! A run whose optimizer is stepped here while workers score its masks.

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use swarmsift_run::{Batch, Run, RunError, Step};
use swarmsift_study::job::Job;
use swarmsift_study::{EncodedRun, RunSpec};
use swarmsift_types::Losses;

use super::StepContext;
use crate::scheduler::TIME_SLICE;

/// The fixed cost of scoring a mask, counted in features: choosing neighbours costs about as much as this many more.
const FIXED_COST_IN_FEATURES: usize = 12;

pub struct OpenRun {
    run: Run,
    batch: Batch,
    /// The positions in the batch that each Score job has.
    parts: Vec<Vec<usize>>,
    losses: Losses,
    last_saved: Instant,
}

/// A run after a step of its optimizer.
pub enum Stepped {
    /// It has a new batch to score. Its saved state comes with it when a checkpoint is due.
    Open(Box<OpenRun>, Option<Vec<u8>>),
    Finished(EncodedRun),
}

impl OpenRun {
    /// Starts or resumes a run, and steps it to its first batch.
    pub fn open(spec: RunSpec, saved: Option<Vec<u8>>, step_context: &StepContext) -> Result<Stepped, RunError> {
        let samples = (step_context.load)(spec.dataset)?;
        let mut run = Run::new(spec, samples, saved.as_deref())?;
        let step = run.step(&step_context.splits, None)?;
        Ok(Self::from_step(run, step, Instant::now()))
    }

    /// Gives the optimizer its batch's losses, once every part has them.
    pub fn step(self, step_context: &StepContext) -> Result<Stepped, RunError> {
        let Self {
            mut run,
            batch,
            losses,
            last_saved,
            ..
        } = self;
        let step = run.step(&step_context.splits, Some((batch, &losses)))?;
        Ok(Self::from_step(run, step, last_saved))
    }

    fn from_step(run: Run, step: Step, last_saved: Instant) -> Stepped {
        match step {
            Step::Finished(finished) => Stepped::Finished(finished.encode()),
            Step::Score(batch) => {
                let saved = (last_saved.elapsed() >= TIME_SLICE).then(|| run.save()).flatten();
                let last_saved = if saved.is_some() { Instant::now() } else { last_saved };
                let losses = Losses::zeros(batch.masks.len(), batch.split.strata().rows.len());
                Stepped::Open(
                    Box::new(Self {
                        run,
                        batch,
                        parts: Vec::new(),
                        losses,
                        last_saved,
                    }),
                    saved,
                )
            }
        }
    }

    pub fn masks(&self) -> usize {
        self.batch.masks.len()
    }

    pub fn save(&self) -> Option<Vec<u8>> {
        self.run.save()
    }

    /// The Score job for one of `parts` parts of the batch.
    pub fn job(&mut self, part: usize, parts: usize) -> Job {
        if self.parts.is_empty() {
            let costs: Vec<usize> = self
                .batch
                .masks
                .iter()
                .map(|mask| mask.size() + FIXED_COST_IN_FEATURES)
                .collect();
            self.parts = partition(&costs, parts);
        }
        let masks = self.parts[part]
            .iter()
            .map(|&position| self.batch.masks[position].clone())
            .collect();
        Job::Score {
            split: self.batch.split.spec().clone(),
            masks,
            fitness: Box::new(self.run.fitness().clone()),
            bounds: self.batch.bounds.select(&self.parts[part]),
        }
    }

    /// Takes a part's losses, unless they cannot be right for it.
    pub fn set_losses(&mut self, part: usize, losses: &Losses, took: Duration) -> bool {
        let positions = &self.parts[part];
        let bounds = self.batch.bounds.select(positions);
        let is_possible = |(position, of_mask): (usize, &[f64])| {
            self.batch.split.strata().allows(of_mask) || (Losses::is_lost(of_mask) && bounds.can_lose(position))
        };
        if (losses.iter().len(), losses.strata()) != (positions.len(), self.losses.strata())
            || !losses.iter().enumerate().all(is_possible)
        {
            return false;
        }
        for (&position, of_mask) in positions.iter().zip(losses.iter()) {
            self.losses.of_mask_mut(position).copy_from_slice(of_mask);
        }
        self.run.add_time(took);
        true
    }
}

/// Partitions positions into parts of about equal cost by the longest-processing-time rule: the costliest first, each
/// to the lightest part. Within a part they ascend, since a mask's score may lower the bounds of later masks only.
fn partition(costs: &[usize], parts: usize) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..costs.len()).collect();
    order.sort_by_key(|&position| Reverse(costs[position]));
    let mut loads = vec![(0, Vec::new()); parts];
    for position in order {
        let (load, part) = loads.iter_mut().min_by_key(|(load, _)| *load).expect("there is a part");
        *load += costs[position];
        part.push(position);
    }
    let mut parts: Vec<Vec<usize>> = loads.into_iter().map(|(_, part)| part).collect();
    parts.iter_mut().for_each(|part| part.sort_unstable());
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn parts_are_even_in_cost_and_none_is_empty() {
        assert_eq!(super::partition(&[1, 9, 2, 3, 3], 2), [vec![1], vec![0, 2, 3, 4]]);
        assert_eq!(super::partition(&[5, 5, 5], 3), [[0], [1], [2]]);
    }
}
