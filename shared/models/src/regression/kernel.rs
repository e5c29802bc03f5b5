//! Kernel ridge regression on a continuous target, with a weight for each term.
//!
//! The kernel is that of [`KernelRidge`](crate::kernel_ridge). A first fit with equal weights shows how steeply the
//! prediction changes along each term. That root mean square slope becomes the term's weight in the distance, as in one
//! step of a recursive feature machine (Radhakrishnan et al., Science 383, 2024).

use ndarray::{Array2, ArrayView2, aview1, s};
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;

use super::{centred_response, solve_dual};
use crate::encoding::{self, Encoding};
use crate::kernel_ridge::{MAX_SOLVED_ROWS, NEAREST_ROWS, kernel, upper_kernel};
use crate::linalg::{dot, gather_rows, mirrored, product, rows_of, rows_of_mut, vectorised};
use crate::neighbours::nearest_rows;

/// The weights and the ridge are chosen on no more rows than this.
const MAX_TUNING_ROWS: usize = 250;
/// The ridge of a fit that only measures slopes.
const PILOT_RIDGE: f64 = 0.1;
/// The multiples of the least ridge that are tried.
const RIDGE_STEPS: [f64; 3] = [1.0, 7.0, 50.0];
/// Rows nearer than this, in eighths of a deviation, are copies: the kernel has no slope between them.
const MIN_DISTANCE: f64 = 1e-5;

/// A fitted kernel model of a continuous target.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelRegression {
    encodings: Vec<Encoding>,
    term_weights: Vec<f64>,
    /// The training rows by weighted terms, in row-major order.
    terms: Vec<f64>,
    mean: f64,
    /// Each training row's dual weight, or with `local_ridge` its centred target.
    values: Vec<f64>,
    /// Present if there were too many rows to solve for at once.
    local_ridge: Option<f64>,
}

impl KernelRegression {
    pub(super) fn fit(train: &Samples, least_ridge: f64) -> Self {
        let encodings = encoding::standardised(train.values(), train.categorical());
        let mut terms = encoding::encode(&encodings, train.values());
        let (mean, response) = centred_response(train);
        let step = train.rows().div_ceil(MAX_TUNING_ROWS);
        let few_values: Vec<f64> = response.iter().copied().step_by(step).collect();
        let few_rows = |terms: &Array2<f64>| terms.slice(s![..;step, ..]).as_standard_layout().into_owned();
        let pilot = KernelFit::new(&few_rows(&terms), &vec![1.0; terms.ncols()], &few_values);
        let term_weights = unit_length(&pilot.slopes);
        terms *= &aview1(&term_weights);

        let few_kernel = own_kernel(&few_rows(&terms));
        let with_ridge = |ridge: f64| (ridge, solve_dual(few_kernel.clone(), ridge, &few_values));
        let fits = RIDGE_STEPS.into_iter().map(|step| with_ridge(step * least_ridge));
        let (ridge, (few_weights, _)) = fits.min_by(|a, b| a.1.1.total_cmp(&b.1.1)).expect("a ridge is tried");
        let is_local = train.rows() > MAX_SOLVED_ROWS;
        Self {
            values: match step {
                1 => few_weights,
                _ if is_local => response,
                _ => solve_dual(own_kernel(&terms), ridge, &response).0,
            },
            encodings,
            term_weights,
            terms: terms.into_iter().collect(),
            mean,
            local_ridge: is_local.then_some(ridge),
        }
    }

    pub(super) fn predict(&self, rows: ArrayView2<f64>) -> Vec<f64> {
        let queries = encoding::encode(&self.encodings, rows) * aview1(&self.term_weights);
        let training = crate::matrix(&self.terms, self.values.len()).to_owned();
        let predict = |queries: &Array2<f64>, training: &Array2<f64>, weights: &[f64]| -> Vec<f64> {
            let kernel = kernel(1, queries, training);
            rows_of(&kernel).map(|row| self.mean + dot(row, weights)).collect()
        };
        let Some(ridge) = self.local_ridge else {
            return predict(&queries, &training, &self.values);
        };
        let neighbours = nearest_rows(&training, &queries, NEAREST_ROWS);
        let from_nearest = |(query, near): (&[f64], Vec<usize>)| {
            let values: Vec<f64> = near.iter().map(|&row| self.values[row]).collect();
            let terms = gather_rows(&training, &near);
            let (weights, _) = solve_dual(own_kernel(&terms), ridge, &values);
            predict(&crate::matrix(query, 1).to_owned(), &terms, &weights)[0]
        };
        rows_of(&queries).zip(neighbours).map(from_nearest).collect()
    }

    pub(super) fn has_shape(&self, features: usize) -> bool {
        let width = encoding::width(&self.encodings);
        !self.values.is_empty()
            && (self.encodings.len(), self.term_weights.len()) == (features, width)
            && self.terms.len() == self.values.len() * width
    }
}

/// What one fit of the kernel model shows of its terms.
pub struct KernelFit {
    /// Minus twice the log marginal likelihood, up to a constant. The lower, the better the terms suit the target.
    pub deviance: f64,
    /// The root mean square slope of the prediction along each term, up to a factor.
    pub slopes: Vec<f64>,
}

impl KernelFit {
    /// `terms` is rows by standardised terms, which count in proportion to `weights`. `response` is about centred.
    pub fn new(terms: &Array2<f64>, weights: &[f64], response: &[f64]) -> Self {
        let weights = unit_length(weights);
        let terms = terms * &aview1(&weights);
        let mut kernel = mirrored(own_kernel(&terms));
        let (dual, deviance) = solve_dual(kernel.clone(), PILOT_RIDGE, response);
        // Each cell becomes its column's dual weight, times the kernel's derivative over the distance.
        for row in rows_of_mut(&mut kernel) {
            vectorised(
                #[inline(always)]
                || {
                    for (cell, weight) in row.iter_mut().zip(&dual) {
                        let decay = *cell - 1.0;
                        let inverse_base = decay.sqrt().sqrt();
                        let pull = weight * decay * inverse_base * inverse_base / (1.0 - inverse_base);
                        *cell = if 1.0 - inverse_base > MIN_DISTANCE { pull } else { 0.0 };
                    }
                },
            );
        }
        let (pulled, ones) = (product(kernel.view(), terms.view()), vec![1.0; dual.len()]);
        let mut squares = vec![0.0; weights.len()];
        for ((pulls, own), pulled) in rows_of(&kernel).zip(rows_of(&terms)).zip(rows_of(&pulled)) {
            let total = dot(pulls, &ones);
            for ((square, own), pulled) in squares.iter_mut().zip(own).zip(pulled) {
                *square += (total * own - pulled) * (total * own - pulled);
            }
        }
        Self {
            deviance,
            slopes: squares
                .iter()
                .zip(weights)
                .map(|(square, weight)| square.sqrt() * weight)
                .collect(),
        }
    }
}

/// The upper triangle of the kernel matrix. The weights of the terms have length 1, so they count as one feature.
fn own_kernel(terms: &Array2<f64>) -> Array2<f64> {
    upper_kernel(1, terms)
}

/// `weights` scaled to length 1, or equal weights if they have no length.
fn unit_length(weights: &[f64]) -> Vec<f64> {
    let length = dot(weights, weights).sqrt();
    let scaled = |weight: &f64| match length.is_normal() {
        true => weight / length,
        false => 1.0 / (weights.len() as f64).sqrt(),
    };
    weights.iter().map(scaled).collect()
}
