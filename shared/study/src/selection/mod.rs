//! The results of a selection and of its predictions, as plain data.
//!
//! `swarmsift-select` computes them, and `swarmsift-report` shows them. Their fields are those of the JSON output.

#![deny(missing_docs)]

mod effects;
mod predictions;
mod regression;
mod summary;

pub use effects::{EffectLevel, Effects, FeatureEffect, FeatureValue};
pub use predictions::{
    Gaps, OutOfRange, Predicted, PredictedClasses, PredictedValues, PredictionScores, PredictionSummary, Shift,
};
pub use regression::{Coverage, ErrorScores, OutlyingTargets, RegressionEstimate, RegressionScores, ValueScores};
pub use summary::{
    ClassScores, ClassificationScores, Estimate, Feature, Gain, MAX_LISTED, Permutations, RocCurve, Scores,
    SelectionSummary, SplitKind, StandIn, Threshold,
};
