//! Ridge regression on standardised features, with its penalty chosen by marginal likelihood.

use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;

use super::{centred_response, deviance, solve_dual, with_ridge};
use crate::encoding::{self, Encoding};
use crate::linalg::{add_scaled, dot, gram, rows_of, rows_of_mut};

/// Each penalty that is tried is this many times the one before.
const STEP: f64 = 5.0;

/// A fitted linear model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ridge {
    encodings: Vec<Encoding>,
    weights: Vec<f64>,
    intercept: f64,
}

impl Ridge {
    /// `least_penalty` is added to the diagonal of the covariance, and is positive.
    pub(super) fn fit(train: &Samples, least_penalty: f64) -> Self {
        let encodings = encoding::linear_terms(train.values(), train.categorical());
        let mut terms = encoding::encode(&encodings, train.values());
        let (rows, width) = terms.dim();
        let (mean, response) = centred_response(train);
        let means = (terms.sum_axis(Axis(0)) / rows as f64).to_vec();
        for row in rows_of_mut(&mut terms) {
            add_scaled(row, -1.0, &means);
        }
        let combined = |factors: &[f64]| {
            let mut sums = vec![0.0; width];
            for (row, &factor) in rows_of(&terms).zip(factors) {
                add_scaled(&mut sums, factor, row);
            }
            sums
        };
        // A wide table has fewer unknowns in the dual form, one for each row.
        let is_wide = width >= rows;
        let mut products = gram(if is_wide { terms.view() } else { terms.t() });
        if is_wide {
            // Centring leaves no variance along the constant, which would favour the least penalty without bound.
            products += width as f64;
        }
        let covariances = combined(&response);
        let solve = |penalty: f64| {
            let ridge = rows as f64 * penalty;
            if is_wide {
                return solve_dual(products.clone(), ridge, &response);
            }
            let (factor, mut weights) = (with_ridge(products.clone(), ridge), covariances.clone());
            factor.solve(&mut weights);
            let unexplained = dot(&response, &response) - dot(&weights, &covariances);
            let log_determinant = factor.log_determinant() - width as f64 * libm::log(ridge);
            (weights, deviance(rows, unexplained, log_determinant))
        };
        let penalties = std::iter::successors(Some(least_penalty), |penalty| {
            (*penalty < width as f64).then_some(penalty * STEP)
        });
        let (solution, _) = (penalties.map(solve).min_by(|a, b| a.1.total_cmp(&b.1))).expect("a penalty is tried");
        let weights = if is_wide { combined(&solution) } else { solution };
        Self {
            encodings,
            intercept: mean - dot(&weights, &means),
            weights,
        }
    }

    pub(super) fn predict(&self, rows: ArrayView2<f64>) -> Vec<f64> {
        let terms = encoding::encode(&self.encodings, rows);
        rows_of(&terms)
            .map(|row| self.intercept + dot(row, &self.weights))
            .collect()
    }

    pub(super) fn has_shape(&self, features: usize) -> bool {
        self.encodings.len() == features && self.weights.len() == encoding::width(&self.encodings)
    }
}
