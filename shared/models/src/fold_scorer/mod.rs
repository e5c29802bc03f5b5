//! Scores subsets with the models that give each class a score, or each row a value, from statistics that all masks share.

mod kernel_ridge;
mod layout;
mod lda;
mod naive_bayes;
#[cfg(test)]
mod tests;

use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::Array2;
use rayon::prelude::*;
use swarmsift_data::Mask;
use swarmsift_types::{LossBound, Losses, Predictions};

pub(crate) use self::kernel_ridge::KernelRidgeFolds;
use self::layout::Layout;
pub(crate) use self::lda::LdaFolds;
pub(crate) use self::naive_bayes::NaiveBayesFolds;
use crate::linalg::{rows_of, vectorised};
use crate::{LossBounds, ScoringRows, SubsetScorer};

/// Takes the scores of some positions, as classes by positions. It breaks once it needs no more.
type Sink<'a> = dyn FnMut(Range<usize>, &Array2<f64>) -> ControlFlow<()> + 'a;

/// A classifier that predicts each fold of a [`Layout`] from the other rows.
pub(crate) trait FoldModel: Send + Sync {
    /// What is set before fitting.
    type Hyperparameters;

    /// Computes what all masks share.
    fn new(rows: ScoringRows, layout: &Layout, hyperparameters: Self::Hyperparameters) -> Self;

    /// Gives `sink` the scores of every predicted position. The highest wins, and a class without rows has -∞.
    /// For a continuous target, which only some models take, there is one row of predictions.
    fn score(&self, layout: &Layout, mask: &Mask, sink: &mut Sink) -> ControlFlow<()>;

    /// Turns one row's scores into weights that are in proportion to the probabilities. By default they are logarithms.
    fn to_weights(scores: &mut [f64]) {
        let highest = scores.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        for score in scores {
            *score = libm::exp(*score - highest);
        }
    }
}

pub(crate) struct FoldScorer<M> {
    layout: Layout,
    model: M,
}

impl<M: FoldModel> FoldScorer<M> {
    pub fn new(rows: ScoringRows, hyperparameters: M::Hyperparameters) -> Self {
        let layout = Layout::new(rows);
        Self {
            model: M::new(rows, &layout, hyperparameters),
            layout,
        }
    }

    /// Adds the mask's losses to `errors`, by stratum. It breaks if they reach `bound`.
    fn add_losses(&self, mask: &Mask, bound: Option<LossBound>, errors: &mut [f64]) -> ControlFlow<()> {
        let check = |errors: &[f64]| match bound {
            Some(bound) if bound.is_reached(errors.iter().copied()) => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        };
        check(errors)?;
        self.model.score(&self.layout, mask, &mut |positions, scores| {
            if let Some(response) = &self.layout.response {
                for (position, predicted) in positions.zip(scores) {
                    let residual = predicted - response[position];
                    errors[self.layout.labels[position] as usize] += residual * residual;
                }
                return check(errors);
            }
            for (winner, &label) in winners(scores).into_iter().zip(&self.layout.labels[positions]) {
                if winner != u64::from(label) {
                    errors[label as usize] += 1.0;
                }
            }
            check(errors)
        })
    }
}

impl<M: FoldModel> SubsetScorer for FoldScorer<M> {
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses> {
        let mut losses = Losses::zeros(masks.len(), self.layout.classes());
        for (position, mask) in masks.iter().enumerate() {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            _ = self.add_losses(mask, None, losses.of_mask_mut(position));
        }
        Some(losses)
    }

    fn bounded_losses(&self, masks: &[Mask], bounds: &mut dyn LossBounds, interrupt: &AtomicBool) -> Option<Losses> {
        let mut losses = Losses::zeros(masks.len(), self.layout.classes());
        for (position, mask) in masks.iter().enumerate() {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            match self.add_losses(mask, Some(bounds.bound(position)), losses.of_mask_mut(position)) {
                ControlFlow::Break(()) => losses.set_lost(position),
                ControlFlow::Continue(()) => bounds.record(position, losses.of_mask_mut(position)),
            }
        }
        Some(losses)
    }

    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses {
        let classes = self.layout.classes();
        let mut sums = vec![0.0; masks.len() * classes];
        (sums.par_chunks_mut(classes).zip(masks)).for_each(|(errors, mask)| _ = self.add_losses(mask, None, errors));
        Losses::from_flat(classes, sums).expect("each mask has a loss for each class")
    }

    fn predict(&self, mask: &Mask) -> Predictions {
        let (rows, classes) = (self.layout.predicted(), self.layout.classes());
        if self.layout.response.is_some() {
            let mut values = vec![0.0; rows];
            _ = self.model.score(&self.layout, mask, &mut |positions, predicted| {
                for (&row, &value) in self.layout.order[positions].iter().zip(predicted) {
                    values[row] = value;
                }
                ControlFlow::Continue(())
            });
            return Predictions::Values(values);
        }
        let (mut labels, mut probabilities) = (vec![0; rows], vec![0.0; rows * classes]);
        _ = self.model.score(&self.layout, mask, &mut |positions, scores| {
            let rows = self.layout.order[positions].iter();
            for ((&row, winner), scores) in rows.zip(winners(scores)).zip(scores.columns()) {
                labels[row] = winner as u32;
                let mut weights = scores.to_vec();
                M::to_weights(&mut weights);
                let sum: f64 = weights.iter().sum();
                for (probability, weight) in probabilities[row * classes..].iter_mut().zip(weights) {
                    *probability = weight / sum;
                }
            }
            ControlFlow::Continue(())
        });
        Predictions::Classes {
            labels,
            probabilities: Some(probabilities),
        }
    }
}

/// The class with the highest score in each column. A tie goes to the first.
fn winners(scores: &Array2<f64>) -> Vec<u64> {
    let (mut highest, mut winners) = (vec![f64::NEG_INFINITY; scores.ncols()], vec![0; scores.ncols()]);
    vectorised(
        #[inline(always)]
        || {
            for (class, scores) in (0..).zip(rows_of(scores)) {
                for ((highest, winner), &score) in highest.iter_mut().zip(&mut winners).zip(scores) {
                    (*highest, *winner) = if score > *highest {
                        (score, class)
                    } else {
                        (*highest, *winner)
                    };
                }
            }
        },
    );
    winners
}
