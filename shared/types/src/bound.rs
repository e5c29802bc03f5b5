//! Bounds, which let a model stop scoring a mask once it has lost.

use serde::{Deserialize, Serialize};

use crate::Score;

/// What a mask must beat to matter to its search. A mask that beats neither value has *lost*.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bound {
    /// It matters if its fitness is lower.
    pub fitness: f64,
    /// It also matters if its error is lower, as for a place on a Pareto front. 0 if only the fitness counts.
    pub error: f64,
}

impl Bound {
    /// The bound of a mask whose score always matters.
    pub const NONE: Self = Self {
        fitness: f64::INFINITY,
        error: f64::INFINITY,
    };

    /// Whether a mask can reach it.
    pub fn is_finite(&self) -> bool {
        self.fitness.is_finite() && self.error.is_finite()
    }

    /// Whether a mask with this score has lost.
    pub fn is_reached(&self, score: &Score) -> bool {
        score.fitness >= self.fitness && score.error >= self.error
    }

    /// The lower of each value.
    pub fn min(self, other: Self) -> Self {
        Self {
            fitness: self.fitness.min(other.fitness),
            error: self.error.min(other.error),
        }
    }

    /// The higher of each value.
    pub fn max(self, other: Self) -> Self {
        Self {
            fitness: self.fitness.max(other.fitness),
            error: self.error.max(other.error),
        }
    }
}

impl From<Score> for Bound {
    fn from(Score { fitness, error, .. }: Score) -> Self {
        Self { fitness, error }
    }
}

/// The bounds of a batch of masks. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BatchBounds {
    /// The bound of each mask. A mask past the end has none.
    pub each: Vec<Bound>,
    /// Whether each mask's score lowers the bounds of the masks after it.
    pub tighten: bool,
}

impl BatchBounds {
    /// The bound of the mask at `position`, given the lowest fitness and error of any masks before it.
    pub fn at(&self, position: usize, lowest_before: Bound) -> Bound {
        let bound = self.each.get(position).copied().unwrap_or(Bound::NONE);
        if self.tighten { bound.min(lowest_before) } else { bound }
    }

    /// Whether the mask at `position` may be reported as lost.
    pub fn can_lose(&self, position: usize) -> bool {
        (self.tighten && position > 0) || self.at(position, Bound::NONE).is_finite()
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
