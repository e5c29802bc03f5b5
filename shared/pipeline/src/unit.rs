//! Standardises a continuous target.

use serde::{Deserialize, Serialize};
use swarmsift_models::linalg::dot;
use swarmsift_models::regression::centred;

/// The target's own unit: a standardised value `z` stands for `mean + deviation * z`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Unit {
    pub mean: f64,
    pub deviation: f64,
}

impl Unit {
    /// The unit of `values`, and their z-scores.
    pub fn standardise(values: &[f64]) -> (Self, Vec<f64>) {
        let (mean, centred) = centred(values);
        // As shares of the largest, squares neither overflow nor vanish.
        let largest = centred
            .iter()
            .map(|value| value.abs())
            .fold(f64::MIN_POSITIVE, f64::max);
        let shares: Vec<f64> = centred.iter().map(|value| value / largest).collect();
        let spread = (dot(&shares, &shares) / values.len() as f64).sqrt();
        let unit = Self {
            mean,
            deviation: spread * largest,
        };
        (
            unit,
            shares
                .iter()
                .map(|share| share / spread.max(f64::MIN_POSITIVE))
                .collect(),
        )
    }
}
