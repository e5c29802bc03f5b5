//! Scores a batch no further than its search needs: turns bounds on the fitness into bounds on the loss.

use std::sync::atomic::AtomicBool;

use swarmsift_data::Mask;
use swarmsift_models::{LossBounds, SubsetScorer};
use swarmsift_study::{ErrorMeasure, Fitness, Strata};
use swarmsift_types::{BatchBounds, Bound, LossBound, Losses, Score};

use crate::SplitData;

/// A share of a value that is far more than its rounding error, even in a sum over millions of rows.
const ROUNDING_MARGIN: f64 = 1e-9;

/// The fitness on the rows of one search.
#[derive(Clone, Copy)]
pub(crate) struct SplitFitness<'a> {
    fitness: &'a Fitness,
    strata: &'a Strata,
}

impl<'a> SplitFitness<'a> {
    pub fn new(fitness: &'a Fitness, split: &'a SplitData) -> Self {
        Self {
            fitness,
            strata: split.strata(),
        }
    }

    /// The score of each mask, given their losses. That of a lost mask is [`Score::UNKNOWN`].
    pub fn scores(self, masks: &[Mask], losses: &Losses) -> Vec<Score> {
        let score = |(mask, losses): (&Mask, &[f64])| {
            if Losses::is_lost(losses) {
                Score::UNKNOWN
            } else {
                self.fitness.score(losses, self.strata, mask.size(), mask.features())
            }
        };
        masks.iter().zip(losses.iter()).map(score).collect()
    }

    /// The losses of `masks`. One that reaches its bound may be marked as lost. `None` if `interrupt` was set.
    pub fn losses(
        self,
        scorer: &dyn SubsetScorer,
        masks: &[Mask],
        bounds: &BatchBounds,
        interrupt: &AtomicBool,
    ) -> Option<Losses> {
        if !(0..masks.len()).any(|position| bounds.can_lose(position)) {
            return scorer.losses(masks, interrupt);
        }
        let mut limits = Limits::new(self, masks, bounds);
        // A mask that would lose without a single error has lost on its size.
        let open: Vec<usize> = (0..masks.len())
            .filter(|&position| !limits.loses_on_size(position))
            .collect();
        if open.len() == masks.len() {
            return scorer.bounded_losses(masks, &mut limits, interrupt);
        }
        let mut losses = Losses::zeros(masks.len(), self.strata.rows.len());
        (0..masks.len()).for_each(|position| losses.set_lost(position));
        if !open.is_empty() {
            let masks: Vec<Mask> = open.iter().map(|&position| masks[position].clone()).collect();
            let bounds = bounds.select(&open);
            let scored = scorer.bounded_losses(&masks, &mut Limits::new(self, &masks, &bounds), interrupt)?;
            for (&position, of_mask) in open.iter().zip(scored.iter()) {
                losses.of_mask_mut(position).copy_from_slice(of_mask);
            }
        }
        Some(losses)
    }

    fn score_with_error(self, error: f64, mask: &Mask) -> Score {
        self.fitness.weigh(error, mask.size(), mask.features())
    }
}

/// The bounds on the losses of a batch, as it is scored.
struct Limits<'a> {
    fitness: SplitFitness<'a>,
    masks: &'a [Mask],
    bounds: &'a BatchBounds,
    /// The error is the weighted sum of the losses, divided by `full_loss`.
    weights: Vec<f64>,
    full_loss: f64,
    lowest: Bound,
}

impl<'a> Limits<'a> {
    fn new(fitness: SplitFitness<'a>, masks: &'a [Mask], bounds: &'a BatchBounds) -> Self {
        let (by_stratum, full_loss) = (&fitness.strata.rows, fitness.strata.full_loss());
        let present = by_stratum.iter().filter(|&&rows| rows > 0).count();
        let weight = |&of_stratum: &usize| match fitness.fitness.error {
            ErrorMeasure::Plain => 1.0,
            ErrorMeasure::Balanced => full_loss / (present * of_stratum.max(1)) as f64,
        };
        Self {
            weights: by_stratum.iter().map(weight).collect(),
            fitness,
            masks,
            bounds,
            full_loss,
            lowest: Bound::NONE,
        }
    }

    fn loses_on_size(&self, position: usize) -> bool {
        let flawless = self.fitness.score_with_error(0.0, &self.masks[position]);
        self.bounds.at(position, self.lowest).is_reached(&flawless)
    }

    /// The least weighted loss at which the mask has surely reached its bound.
    fn limit(&self, position: usize) -> f64 {
        let (bound, mask) = (self.bounds.at(position, self.lowest), &self.masks[position]);
        let SplitFitness { fitness, strata } = self.fitness;
        let flawless = self.fitness.score_with_error(0.0, mask);
        if bound.is_reached(&flawless) {
            return 0.0;
        }
        let mut error = bound.error;
        if flawless.fitness < bound.fitness {
            error = error.max((bound.fitness * (1.0 + ROUNDING_MARGIN) - flawless.fitness) / fitness.alpha);
        }
        let limit = error * self.full_loss * (1.0 + ROUNDING_MARGIN);
        if strata.total_squares.is_some() {
            // The error of a regression stops at 1, however high the loss.
            return if error <= 1.0 && limit > 0.0 {
                limit
            } else {
                f64::INFINITY
            };
        }
        if !(fitness.error == ErrorMeasure::Plain && limit.is_finite()) {
            return limit;
        }
        // Ties with the bound are common, and the margin would miss them. A count can be tested exactly.
        let errors = limit.ceil();
        let is_tied = bound.is_reached(&self.fitness.score_with_error((errors - 1.0) / self.full_loss, mask));
        errors - f64::from(is_tied)
    }
}

impl LossBounds for Limits<'_> {
    fn bound(&self, position: usize) -> LossBound<'_> {
        LossBound {
            weights: &self.weights,
            limit: self.limit(position),
        }
    }

    fn record(&mut self, position: usize, losses: &[f64]) {
        if self.bounds.tighten {
            let (SplitFitness { fitness, strata }, mask) = (self.fitness, &self.masks[position]);
            let score = fitness.score(losses, strata, mask.size(), mask.features());
            self.lowest = self.lowest.min(score.into());
        }
    }
}

#[cfg(test)]
mod tests {
    use swarmsift_search::toolkit::Random;
    use swarmsift_types::Predictions;

    use super::*;

    const ROWS: [usize; 4] = [41, 0, 7, 23];

    #[test]
    fn a_limit_is_reached_only_by_a_mask_that_has_lost_and_by_every_one_that_clearly_has() {
        let mut random = Random::new("test", &[]);
        for case in 0..20_000 {
            let fitness = Fitness {
                alpha: [0.99, 0.5, 1.0, 0.0, 1e-12][case % 5],
                error: [ErrorMeasure::Plain, ErrorMeasure::Balanced][case % 2],
                ..Fitness::default()
            };
            let counts_errors = case % 3 > 0 || fitness.error == ErrorMeasure::Balanced;
            let strata = Strata {
                rows: ROWS.into(),
                total_squares: (!counts_errors).then(|| [0.0, 0.45, 3.0][random.index(3)]),
            };
            let mut draw = || {
                let step = if counts_errors { 1.0 } else { 0.1 };
                let losses = ROWS.map(|rows| step * random.index(rows.min(3) + 1) as f64);
                let mask = Mask::from_selected(9, 0..=random.index(3));
                (losses, fitness.score(&losses, &strata, mask.size(), 9), mask)
            };
            let ((losses, score, mask), (_, rival, _)) = (draw(), draw());
            let bound = Bound {
                fitness: [rival.fitness, rival.fitness.next_up()][random.index(2)],
                error: [0.0, rival.error][random.index(2)],
            };
            let bounds = BatchBounds {
                each: vec![bound],
                tighten: false,
            };
            let on_rows = SplitFitness {
                fitness: &fitness,
                strata: &strata,
            };
            let masks = [mask];
            let is_stopped = Limits::new(on_rows, &masks, &bounds).bound(0).is_reached(losses);
            assert!(!is_stopped || bound.is_reached(&score), "{score:?} against {bound:?}");

            let is_exact = counts_errors && fitness.error == ErrorMeasure::Plain && fitness.alpha != 1e-12;
            let is_clear =
                strata.full_loss() > 0.0 && score.fitness > bound.fitness + 1e-6 && score.error > bound.error + 1e-6;
            let must_stop = is_clear || (is_exact && bound.is_reached(&score));
            assert!(is_stopped || !must_stop, "{score:?} against {bound:?}");
        }
    }

    /// It has one error for each feature of a mask, and must not be given more than three.
    struct SmallMasksOnly;

    impl SubsetScorer for SmallMasksOnly {
        fn losses(&self, masks: &[Mask], _: &AtomicBool) -> Option<Losses> {
            assert!(masks.iter().all(|mask| mask.size() <= 3));
            Losses::from_flat(1, masks.iter().map(|mask| mask.size() as f64).collect())
        }

        fn losses_in_parallel(&self, _: &[Mask]) -> Losses {
            unreachable!()
        }

        fn predict(&self, _: &Mask) -> Predictions {
            unreachable!()
        }
    }

    #[test]
    fn a_mask_that_loses_on_its_size_is_not_scored() {
        let (fitness, strata) = (Fitness::default(), Strata::of_classes([50]));
        let on_rows = SplitFitness {
            fitness: &fitness,
            strata: &strata,
        };
        let bound = Bound {
            fitness: fitness.weigh(0.0, 4, 9).fitness,
            error: 0.0,
        };
        let bounds = BatchBounds {
            each: vec![bound; 4],
            tighten: false,
        };
        let masks = [4, 3, 9, 1].map(|size| Mask::from_selected(9, 0..size));
        let losses = on_rows.losses(&SmallMasksOnly, &masks, &bounds, &AtomicBool::new(false));
        assert_eq!(losses.unwrap().into_flat(), [f64::INFINITY, 3.0, f64::INFINITY, 1.0]);
    }
}
