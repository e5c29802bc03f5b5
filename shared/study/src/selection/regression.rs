//! The scores of predictions for a continuous target.

use serde::Serialize;

/// The held-out scores of a regression.
#[derive(Clone, Debug, Serialize)]
pub struct RegressionScores {
    /// The target's name.
    pub target: String,
    /// The scores of the whole procedure.
    #[serde(flatten)]
    pub estimate: RegressionEstimate,
    /// The scores with no selection, on the same folds.
    pub all_features: RegressionEstimate,
    /// The scores of always answering the training rows' mean, on the same folds.
    pub mean: ErrorScores,
    /// How the prediction intervals did.
    pub coverage: Coverage,
    /// The rows that are in none of these scores, since their target lies far from the rest.
    pub outlying_targets: Option<OutlyingTargets>,
    /// `[actual, predicted]` of the first repeat's held-out rows, or of an even sample of them.
    pub held_out: Vec<[f64; 2]>,
    /// The estimate at a range of sizes, if it was asked for.
    pub sizes: Vec<RegressionEstimate>,
}

/// Scores on held-out rows, pooled over all repeats.
#[derive(Clone, Debug, Serialize)]
pub struct RegressionEstimate {
    /// R², RMSE and MAE.
    #[serde(flatten)]
    pub errors: ErrorScores,
    /// The mean number of selected features.
    pub mean_size: f64,
}

/// How far predictions lie from the actual values.
#[derive(Clone, Debug, Serialize)]
pub struct ErrorScores {
    /// 1 less the squared error over the variance of the actual values. `None` if they have none.
    pub r2: Option<f64>,
    /// Its 95% interval.
    pub r2_interval: Option<[f64; 2]>,
    /// The root mean squared error, in the target's unit.
    pub rmse: f64,
    /// Its 95% interval. A single row or group gives none.
    pub rmse_interval: Option<[f64; 2]>,
    /// The mean absolute error, in the target's unit.
    pub mae: f64,
    /// Its 95% interval.
    pub mae_interval: Option<[f64; 2]>,
}

/// How prediction intervals did on rows that the model never saw.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Coverage {
    /// The share of the rows that they are meant to hold.
    pub level: f64,
    /// The share that they held.
    pub observed: f64,
    /// Their mean width, in the target's unit.
    pub mean_width: f64,
}

/// Rows whose target lies far from the rest.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct OutlyingTargets {
    /// Their number.
    pub rows: usize,
    /// The held-out R² with them.
    pub r2_with_them: f64,
}

/// The scores of the new rows that have a value of the target.
#[derive(Clone, Debug, Serialize)]
pub struct ValueScores {
    /// The number of rows that were scored.
    pub labelled_rows: usize,
    /// The number of their groups, if they have groups.
    pub groups: Option<usize>,
    /// R², RMSE and MAE.
    #[serde(flatten)]
    pub errors: ErrorScores,
    /// How the prediction intervals did.
    pub coverage: Coverage,
}
