//! Scores of predictions for a continuous target.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The sums from which R², RMSE and MAE follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Residuals {
    pub rows: u64,
    pub squared_error: f64,
    pub absolute_error: f64,
    /// The squared error of predicting the training rows' mean.
    pub baseline_squared_error: f64,
}

impl Residuals {
    /// Adds a row. `baseline` is the mean target of the rows that the model was trained on.
    pub fn record(&mut self, actual: f64, predicted: f64, baseline: f64) {
        self.rows += 1;
        self.squared_error += (actual - predicted) * (actual - predicted);
        self.absolute_error += (actual - predicted).abs();
        self.baseline_squared_error += (actual - baseline) * (actual - baseline);
    }

    /// Adds the rows of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.rows += other.rows;
        self.squared_error += other.squared_error;
        self.absolute_error += other.absolute_error;
        self.baseline_squared_error += other.baseline_squared_error;
    }

    /// The share of the baseline's squared error that the predictions remove. It is negative if they do worse.
    /// Where the baseline is exact, it is 1 for exact predictions and otherwise 0.
    pub fn r2(&self) -> f64 {
        if self.baseline_squared_error > 0.0 {
            1.0 - self.squared_error / self.baseline_squared_error
        } else {
            1.0 - self.error()
        }
    }

    /// The root mean squared error.
    pub fn rmse(&self) -> f64 {
        (self.squared_error / self.rows.max(1) as f64).sqrt()
    }

    /// The mean absolute error.
    pub fn mae(&self) -> f64 {
        self.absolute_error / self.rows.max(1) as f64
    }

    /// The [`relative_error`] of the predictions.
    pub fn error(&self) -> f64 {
        relative_error(self.squared_error, self.baseline_squared_error)
    }
}

/// The error of a regression, from 0 to 1 like that of a classification: 1 - R², and 1 where R² is negative.
pub fn relative_error(squared_error: f64, baseline_squared_error: f64) -> f64 {
    if squared_error == 0.0 {
        0.0
    } else {
        (squared_error / baseline_squared_error).min(1.0)
    }
}

/// Kish's design effect: how many of these rows are worth one independent row, given how alike a group's values are.
pub fn design_effect(values: &[f64], groups: &[u32]) -> f64 {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let mut sums: BTreeMap<u32, f64> = BTreeMap::new();
    for (value, &group) in values.iter().zip(groups) {
        *sums.entry(group).or_default() += value - mean;
    }
    let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
    (sums.values().map(|sum| sum * sum).sum::<f64>() / squares).max(1.0)
}
