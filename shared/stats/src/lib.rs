//! Tests, intervals and scores for comparing algorithms.
//!
//! Every test is two-sided. A result that is not defined is an [`Undefined`] that says why, never a NaN. All
//! arithmetic has one fixed order and goes through `libm`, so every machine gets the same bits.

mod comparison;
mod confusion;
mod distribution;
mod friedman;
mod hypervolume;
mod imbalance;
mod interval;
mod probabilities;
mod rank;
mod rank_sum;
mod residuals;
mod signed_rank;
mod stability;
mod summary;

pub use comparison::{Magnitude, PValueMethod, Test, TestResult, Verdict, WinTieLoss, compare, holm, pairwise_holm};
pub use confusion::{Confusion, OneAgainstRest};
pub use distribution::{chi_square_tail, normal_tail};
pub use friedman::{Friedman, cliques, critical_difference, friedman, mean_ranks, nemenyi_q};
pub use hypervolume::{hypervolume, igd, non_dominated};
pub use imbalance::{is_imbalanced, smallest_class};
pub use interval::{Interval, MeanEstimate, estimate_mean, wilson};
pub use probabilities::{CalibrationBin, Forecast, Roc, calibration_curve};
pub use rank::{Better, round_for_ties};
pub use rank_sum::{RankSum, rank_sum};
pub use residuals::{Residuals, design_effect, relative_error};
pub use signed_rank::{SignedRank, pairs_needed, signed_rank};
pub use stability::{Stability, stability};
pub use summary::{SampleSummary, quantile};

/// The significance level: a difference counts when its adjusted p-value is at most this.
pub const ALPHA: f64 = 0.05;

/// Why a statistic has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Undefined {
    #[error("there are no values")]
    Empty,
    #[error("a value is not a finite number")]
    NotFinite,
    #[error("the samples differ in length")]
    UnequalLengths,
    #[error("it needs at least two runs")]
    OneRun,
    #[error("it needs at least two datasets")]
    OneDataset,
    #[error("it needs at least three algorithms")]
    TooFewAlgorithms,
    #[error("every run chose all the features, or none")]
    AllOrNoFeatures,
    #[error("a subset names a feature that does not exist")]
    UnknownFeature,
}

/// Checks that a sample is not empty, and holds only finite values.
fn check_sample(values: &[f64]) -> Result<(), Undefined> {
    match values {
        [] => Err(Undefined::Empty),
        _ if values.iter().all(|value| value.is_finite()) => Ok(()),
        _ => Err(Undefined::NotFinite),
    }
}
