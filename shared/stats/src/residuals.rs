//! Scores of predictions for a continuous target.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The sums from which R², RMSE and MAE follow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Residuals {
    pub rows: u64,
    pub squared_error: f64,
    pub absolute_error: f64,
    /// The mean of the actual values.
    pub mean: f64,
    /// The sum of their squared deviations from that mean.
    pub total_squares: f64,
}

impl Residuals {
    /// Adds a row.
    pub fn record(&mut self, actual: f64, predicted: f64) {
        self.merge(&Self {
            rows: 1,
            squared_error: (actual - predicted) * (actual - predicted),
            absolute_error: (actual - predicted).abs(),
            mean: actual,
            total_squares: 0.0,
        });
    }

    /// Adds the rows of `other`. Chan's update keeps the sum of squares accurate, however large the mean.
    pub fn merge(&mut self, other: &Self) {
        let (gap, share) = (
            other.mean - self.mean,
            other.rows as f64 / (self.rows + other.rows).max(1) as f64,
        );
        self.total_squares += other.total_squares + gap * gap * (share * self.rows as f64);
        self.mean += gap * share;
        self.rows += other.rows;
        self.squared_error += other.squared_error;
        self.absolute_error += other.absolute_error;
    }

    /// The share of the actual values' variance that the predictions explain, as scikit-learn's `r2_score`. It is
    /// negative if they do worse than the mean. Without variance, it is 1 for exact predictions and otherwise 0.
    pub fn r2(&self) -> f64 {
        if self.total_squares > 0.0 {
            1.0 - self.squared_error / self.total_squares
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
        relative_error(self.squared_error, self.total_squares)
    }
}

/// The error of a regression, from 0 to 1 like that of a classification: 1 - R², and 1 where R² is negative.
pub fn relative_error(squared_error: f64, total_squares: f64) -> f64 {
    if squared_error == 0.0 {
        0.0
    } else {
        (squared_error / total_squares).min(1.0)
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
