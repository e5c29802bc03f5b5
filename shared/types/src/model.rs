//! What models give back.

use serde::{Deserialize, Serialize};

/// The loss of each mask of a batch, summed over the rows of each stratum.
///
/// For classification a stratum is a class, and its loss is the number of its rows that were misclassified. For
/// regression it is a quantile bin of the target, and its loss is the sum of its rows' squared errors.
#[derive(Clone, Debug, PartialEq)]
pub struct Losses {
    strata: usize,
    /// Masks by strata, in row-major order.
    sums: Vec<f64>,
}

impl Losses {
    /// Zero losses for this many masks. There is at least one stratum.
    pub fn zeros(masks: usize, strata: usize) -> Self {
        Self {
            strata,
            sums: vec![0.0; masks * strata],
        }
    }

    /// `sums` holds `strata` numbers for each mask. `None` if it does not.
    pub fn from_flat(strata: usize, sums: Vec<f64>) -> Option<Self> {
        (strata > 0 && sums.len().is_multiple_of(strata)).then_some(Self { strata, sums })
    }

    /// The numbers of all masks, one mask after another.
    pub fn into_flat(self) -> Vec<f64> {
        self.sums
    }

    /// The number of strata.
    pub fn strata(&self) -> usize {
        self.strata
    }

    /// Each mask's losses, in the batch's order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[f64]> {
        self.sums.chunks_exact(self.strata)
    }

    /// The losses of the mask at this position in the batch.
    pub fn of_mask_mut(&mut self, position: usize) -> &mut [f64] {
        &mut self.sums[position * self.strata..][..self.strata]
    }

    /// Marks the mask at this position as lost: it reached its bound, and its losses are not known.
    pub fn set_lost(&mut self, position: usize) {
        self.of_mask_mut(position).fill(f64::INFINITY);
    }

    /// Whether one mask's losses are the mark of [`Self::set_lost`].
    pub fn is_lost(of_mask: &[f64]) -> bool {
        of_mask.iter().all(|&loss| loss == f64::INFINITY)
    }
}

/// What a model predicts for some rows, in their order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Predictions {
    /// For a target of classes.
    Classes {
        /// Each row's class, as a position among the dataset's classes.
        labels: Vec<u32>,
        /// Rows by classes, in row-major order, if the model gives probabilities.
        probabilities: Option<Vec<f64>>,
    },
    /// For a continuous target.
    Values(Vec<f64>),
}

impl Predictions {
    /// Each row's class, unless the target is continuous.
    pub fn labels(&self) -> Option<&[u32]> {
        match self {
            Self::Classes { labels, .. } => Some(labels),
            Self::Values(_) => None,
        }
    }
}
