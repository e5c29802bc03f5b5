//! Predictions set against the truth. This is where the task decides the loss and the scores.

use serde::{Deserialize, Serialize};
use swarmsift_data::{Targets, Task};
use swarmsift_stats::{Confusion, Residuals, relative_error};
use swarmsift_types::Predictions;

use crate::ErrorMeasure;

/// Predictions set against the truth, in the form that the target calls for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Evaluation {
    /// For a target of classes.
    Confusion(Confusion),
    /// For a continuous target.
    Residuals(Residuals),
}

impl Evaluation {
    /// That of no rows.
    pub fn empty(targets: &Targets) -> Self {
        match targets.task() {
            Task::Classification => Self::Confusion(Confusion::new(targets.classes)),
            Task::Regression => Self::Residuals(Residuals::default()),
        }
    }

    /// That of the `predictions` for these `rows`.
    pub fn of(targets: &Targets, rows: &[usize], predictions: &Predictions) -> Self {
        let mut evaluation = Self::empty(targets);
        match (&mut evaluation, predictions, &targets.response) {
            (Self::Confusion(confusion), Predictions::Classes { labels, .. }, _) => {
                for (&row, &predicted) in rows.iter().zip(labels) {
                    confusion.record(targets.labels[row], predicted);
                }
            }
            (Self::Residuals(residuals), Predictions::Values(values), Some(response)) => {
                for (&row, &predicted) in rows.iter().zip(values) {
                    residuals.record(response[row], predicted);
                }
            }
            _ => unreachable!("a model predicts what its target holds"),
        }
        evaluation
    }

    /// Adds the rows of `other`, which is of the same target.
    pub fn merge(&mut self, other: &Self) {
        match (self, other) {
            (Self::Confusion(own), Self::Confusion(other)) => own.merge(other),
            (Self::Residuals(own), Self::Residuals(other)) => own.merge(other),
            _ => unreachable!("a target has one task"),
        }
    }

    /// The error from 0 to 1, as a fitness takes it.
    pub fn error(&self, measure: ErrorMeasure) -> f64 {
        match self {
            Self::Confusion(confusion) => 1.0 - measure.accuracy(confusion),
            Self::Residuals(residuals) => residuals.error(),
        }
    }

    /// The confusion matrix, unless the target is continuous.
    pub fn confusion(&self) -> Option<&Confusion> {
        match self {
            Self::Confusion(confusion) => Some(confusion),
            Self::Residuals(_) => None,
        }
    }

    /// The residuals, if the target is continuous.
    pub fn residuals(&self) -> Option<Residuals> {
        match self {
            Self::Confusion(_) => None,
            Self::Residuals(residuals) => Some(*residuals),
        }
    }
}

/// What turns a mask's losses on some rows into an error from 0 to 1.
#[derive(Clone, Debug, PartialEq)]
pub struct Strata {
    /// The number of rows in each stratum.
    pub rows: Vec<usize>,
    /// For a continuous target, the squared error of answering its mean. Without it, losses count misclassified rows.
    pub total_squares: Option<f64>,
}

impl Strata {
    /// Those of these `rows` of `targets`.
    pub fn new(targets: &Targets, rows: &[usize]) -> Self {
        let total_squares = |response: &Vec<f64>| {
            let mut residuals = Residuals::default();
            for &row in rows {
                residuals.record(response[row], response[row]);
            }
            residuals.total_squares
        };
        Self {
            rows: targets.class_counts(rows.iter().copied()),
            total_squares: targets.response.as_ref().map(total_squares),
        }
    }

    /// Those of classes with so many rows.
    pub fn of_classes(rows: impl Into<Vec<usize>>) -> Self {
        Self {
            rows: rows.into(),
            total_squares: None,
        }
    }

    /// The total loss at which the plain error is 1.
    pub fn full_loss(&self) -> f64 {
        self.total_squares
            .unwrap_or_else(|| self.rows.iter().sum::<usize>() as f64)
    }

    /// The error of a mask with these losses, by stratum.
    pub fn error(&self, losses: &[f64], measure: ErrorMeasure) -> f64 {
        match measure {
            ErrorMeasure::Plain => relative_error(losses.iter().sum(), self.full_loss()),
            ErrorMeasure::Balanced => {
                let present = || losses.iter().zip(&self.rows).filter(|(_, rows)| **rows > 0);
                let sum_of_rates: f64 = present().map(|(&loss, &rows)| loss / rows as f64).sum();
                sum_of_rates / present().count() as f64
            }
        }
    }

    /// Whether a mask could have these losses. Those from another process are checked before they are used.
    pub fn allows(&self, losses: &[f64]) -> bool {
        let is_possible = |(&loss, &rows): (&f64, &usize)| match self.total_squares {
            None => loss.fract() == 0.0 && (0.0..=rows as f64).contains(&loss),
            Some(_) => loss == 0.0 || (rows > 0 && loss > 0.0 && loss.is_finite()),
        };
        losses.len() == self.rows.len() && losses.iter().zip(&self.rows).all(is_possible)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooled_residuals_give_scikit_learns_scores_however_large_the_mean() {
        for offset in [0.0, 1e9] {
            let shifted = |values: &[f64]| Vec::from_iter(values.iter().map(|value| value + offset));
            let targets = Targets::continuous(shifted(&[3.0, -0.5, 2.0, 7.0]));
            let mut pooled = Evaluation::empty(&targets);
            for (rows, values) in [([0, 1], [2.5, 0.0]), ([2, 3], [2.0, 8.0])] {
                pooled.merge(&Evaluation::of(&targets, &rows, &Predictions::Values(shifted(&values))));
            }
            let residuals = pooled.residuals().unwrap();
            assert!((residuals.r2() - 0.948_608_137_044_967_9).abs() < 1e-9);
            assert_eq!((residuals.rmse(), residuals.mae()), (0.375_f64.sqrt(), 0.5));
        }
    }

    #[test]
    fn the_error_of_a_regression_is_one_less_r2_and_at_most_one() {
        let strata = Strata::new(&Targets::continuous(vec![0.0, 2.0, 4.0, 6.0]), &[0, 1, 2, 3]);
        let error = |losses: [f64; 2]| strata.error(&losses, ErrorMeasure::Plain);
        assert!((error([1.5, 3.5]) - 0.25).abs() < 1e-15);
        assert_eq!(error([30.0, 0.0]), 1.0);
        assert!(strata.allows(&[0.1, 99.0]));
        for impossible in [-0.1, f64::NAN, f64::INFINITY] {
            assert!(!strata.allows(&[impossible, 1.0]));
        }
    }
}
