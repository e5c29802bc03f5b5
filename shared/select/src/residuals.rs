//! Scores of predictions for a continuous target, which a selection's estimate and new rows share.

use std::collections::BTreeMap;

use swarmsift_pipeline::INTERVAL_LEVEL;
use swarmsift_stats::estimate_mean;
use swarmsift_study::selection::{Coverage, ErrorScores};

const LEVEL: f64 = 0.95;
/// No end of an interval lies further from its score than e to this power, as a factor.
const MAX_LOG_RADIUS: f64 = 10.0;

/// One prediction of one row.
#[derive(Clone, Copy)]
pub struct Prediction {
    pub actual: f64,
    pub predicted: f64,
    pub interval: [f64; 2],
    /// The row's group, or else the row: predictions of one unit are not independent.
    pub unit: usize,
    /// Its outer fold, counted over all repeats.
    pub fold: usize,
}

impl Prediction {
    fn miss(&self) -> f64 {
        (self.predicted - self.actual).abs()
    }
}

/// Predictions beside the actual values. There is at least one.
#[derive(Clone)]
pub struct Residuals {
    pub rows: Vec<Prediction>,
    /// The number of folds of each repeat.
    pub folds: usize,
}

impl Residuals {
    pub fn scores(&self) -> ErrorScores {
        let ones = vec![1.0; self.rows.len()];
        let unexplained = self
            .has_variance()
            .then(|| self.ratio(&self.squared_errors(), &self.squared_deviations()));
        let (mean_square, around_square) = self.ratio(&self.squared_errors(), &ones);
        let (mae, mae_interval) = self.ratio(&Vec::from_iter(self.rows.iter().map(Prediction::miss)), &ones);
        ErrorScores {
            r2: unexplained.map(|(share, _)| 1.0 - share),
            r2_interval: unexplained
                .and_then(|(_, interval)| interval)
                .map(|[low, high]| [1.0 - high, 1.0 - low]),
            rmse: mean_square.sqrt(),
            rmse_interval: around_square.map(|interval| interval.map(f64::sqrt)),
            mae,
            mae_interval,
        }
    }

    /// R², or 0 if the actual values are all the same.
    pub fn r2(&self) -> f64 {
        if self.has_variance() {
            1.0 - sum(&self.squared_errors()) / sum(&self.squared_deviations())
        } else {
            0.0
        }
    }

    /// The radius of the interval of the difference in R² from `other`, which predicts the same rows.
    pub fn gain_radius(&self, other: &Self) -> f64 {
        let variance = (sum(&self.squared_deviations()) / self.rows.len() as f64).max(f64::MIN_POSITIVE);
        let pairs = other.squared_errors().into_iter().zip(self.squared_errors());
        let gains: Vec<f64> = pairs.map(|(other, own)| (other - own) / variance).collect();
        self.radius(&gains).unwrap_or(0.0)
    }

    pub fn coverage(&self) -> Coverage {
        let mean = |value: fn(&Prediction) -> f64| self.rows.iter().map(value).sum::<f64>() / self.rows.len() as f64;
        Coverage {
            level: INTERVAL_LEVEL,
            observed: mean(|row| f64::from((row.interval[0]..=row.interval[1]).contains(&row.actual))),
            mean_width: mean(|row| row.interval[1] - row.interval[0]),
        }
    }

    fn has_variance(&self) -> bool {
        self.rows.iter().any(|row| row.actual != self.rows[0].actual) && sum(&self.squared_deviations()) > 0.0
    }

    fn squared_errors(&self) -> Vec<f64> {
        self.rows.iter().map(|row| row.miss() * row.miss()).collect()
    }

    fn squared_deviations(&self) -> Vec<f64> {
        let mean = self.rows.iter().map(|row| row.actual).sum::<f64>() / self.rows.len() as f64;
        self.rows
            .iter()
            .map(|row| (row.actual - mean) * (row.actual - mean))
            .collect()
    }

    /// The ratio of two sums, and its interval by the delta method on the log scale.
    fn ratio(&self, numerators: &[f64], denominators: &[f64]) -> (f64, Option<[f64; 2]>) {
        let [above, below] = [numerators, denominators].map(|values| sum(values) / values.len() as f64);
        let influence = |(a, b): (&f64, &f64)| if above > 0.0 { a / above - b / below } else { 0.0 };
        let radius = self.radius(&Vec::from_iter(numerators.iter().zip(denominators).map(influence)));
        let interval =
            |radius: f64| [-1.0, 1.0].map(|side| above / below * libm::exp(side * radius.min(MAX_LOG_RADIUS)));
        (above / below, radius.map(interval))
    }

    /// Half the interval of the mean of `values`, which has one for each prediction. It is the wider of two:
    /// the cluster-robust one over the units, and Nadeau and Bengio's over the folds.
    fn radius(&self, values: &[f64]) -> Option<f64> {
        let mean = sum(values) / values.len() as f64;
        let by = |key: fn(&Prediction) -> usize, test_to_train: f64| {
            let mut sums: BTreeMap<usize, f64> = BTreeMap::new();
            for (row, value) in self.rows.iter().zip(values) {
                *sums.entry(key(row)).or_default() += value - mean;
            }
            let mean_size = values.len() as f64 / sums.len() as f64;
            let shares: Vec<f64> = sums.values().map(|sum| sum / mean_size).collect();
            let estimate = estimate_mean(&shares, test_to_train, LEVEL).ok()?;
            Some(estimate.corrected.high - estimate.mean)
        };
        let radii = [
            by(|row| row.unit, 0.0),
            by(|row| row.fold, 1.0 / (self.folds - 1) as f64),
        ];
        radii.into_iter().flatten().reduce(f64::max)
    }
}

fn sum(values: &[f64]) -> f64 {
    values.iter().sum()
}
