//! Bounds, which let a model stop scoring a mask once it has lost.

use serde::{Deserialize, Serialize};

use crate::Score;

/// What a mask must beat to matter to its search. A mask that beats neither value has *lost*.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// It matters if its fitness is lower.
    pub fitness: f64,
    /// It also matters if its error is lower, since it then joins the Pareto front. 0 where no front is kept.
    pub error: f64,
}

impl Bound {
    /// The bound of a mask whose score always matters.
    pub const NONE: Self = Self {
        fitness: f64::INFINITY,
        error: 0.0,
    };

    /// Whether a mask with this score has lost.
    pub fn is_reached(&self, score: &Score) -> bool {
        score.fitness >= self.fitness && score.error >= self.error
    }
}

/// The bounds of a batch of masks. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BatchBounds {
    /// The bound of each mask. A mask past the end has none.
    pub each: Vec<Bound>,
    /// Whether a mask must also beat the fitness of every earlier mask of the batch.
    pub tighten: bool,
}

impl BatchBounds {
    /// The bound of the mask at `position`, given the lowest fitness of any masks before it.
    pub fn at(&self, position: usize, lowest_before: f64) -> Bound {
        let mut bound = self.each.get(position).copied().unwrap_or(Bound::NONE);
        if self.tighten {
            bound.fitness = bound.fitness.min(lowest_before);
        }
        bound
    }

    /// The bounds of the masks at these positions, which ascend.
    pub fn select(&self, positions: &[usize]) -> Self {
        let each = positions.iter().map_while(|&position| self.each.get(position));
        Self {
            each: each.copied().collect(),
            tighten: self.tighten,
        }
    }
}

/// A [`Bound`] as a model sees it: the mask has lost once the weighted sum of its losses reaches `limit`.
///
/// No row's loss is negative, so the sum over some of the rows is enough. The limit allows for rounding, so they can
/// be added up in `f64` in any order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LossBound<'a> {
    /// The weight of each stratum's loss. All are 1 under the plain error.
    pub weights: &'a [f64],
    /// Infinite if the mask cannot lose, and 0 if it has lost already.
    pub limit: f64,
}

impl LossBound<'_> {
    /// Whether these losses by stratum, of all rows or of some, prove that the mask has lost.
    pub fn is_reached<L: Into<f64>>(&self, losses: impl IntoIterator<Item = L>) -> bool {
        let weighted = losses.into_iter().zip(self.weights);
        let sum: f64 = weighted.map(|(loss, weight)| loss.into() * weight).sum();
        self.limit.is_finite() && sum >= self.limit
    }
}
