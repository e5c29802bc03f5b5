//! The models of a continuous target.

mod kernel;
mod ridge;

use ndarray::{ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Samples, Scaling, Targets};
use swarmsift_types::ModelSpec;

pub use self::kernel::{KernelFit, KernelRegression};
pub use self::ridge::Ridge;
use crate::additive::{Additive, Effect};
use crate::knn::Knn;
use crate::linalg::{Cholesky, dot};
use crate::{Fit, Predict};

/// The rows that are predicted at a time, which bounds memory.
const BATCH: usize = 4096;

/// A fitted model of a continuous target. After reading one from a file, ask [`Regressor::has_shape`] first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Regressor {
    Knn(Knn),
    Additive(Additive),
    KernelRidge(KernelRegression),
    Ridge(Ridge),
}

impl Regressor {
    /// Learns from every row and feature of `train`. Ridge regression takes the place of linear discriminant analysis.
    ///
    /// The penalty in `spec` is the least that is tried. The one of the highest marginal likelihood is taken.
    ///
    /// # Panics
    /// If the target is not continuous, or the model has no such form.
    pub fn fit(spec: &ModelSpec, train: &Samples) -> Self {
        match *spec {
            ModelSpec::Knn { k, distance, votes } => {
                // A few rows cannot fill the strata of the whole table.
                let train = train
                    .clone()
                    .with_targets(Targets::continuous(response(train).to_vec()));
                Self::Knn(Knn::fit(&train, ((k, distance, votes), Scaling::MinMax)))
            }
            ModelSpec::Additive => Self::Additive(Additive::fit(train, ())),
            ModelSpec::KernelRidge { ridge } => Self::KernelRidge(KernelRegression::fit(train, ridge)),
            ModelSpec::Lda { shrinkage } => Self::Ridge(Ridge::fit(train, shrinkage)),
            _ => panic!("{} cannot predict a continuous target", spec.title()),
        }
    }

    /// A value for each row. Rows have the training rows' features, and NaN for a gap.
    pub fn predict(&self, rows: ArrayView2<f64>) -> Vec<f64> {
        let of_batch = |batch: ArrayView2<f64>| match self {
            Self::Knn(model) => model.scores(batch).into_iter().collect(),
            Self::Additive(model) => model.scores(batch).into_iter().collect(),
            Self::KernelRidge(model) => model.predict(batch),
            Self::Ridge(model) => model.predict(batch),
        };
        rows.axis_chunks_iter(Axis(0), BATCH).flat_map(of_batch).collect()
    }

    /// For the additive model, each feature's effect on the target, times `factor`.
    pub fn effects(&self, factor: f64) -> Option<Vec<Effect>> {
        match self {
            Self::Additive(model) => Some(model.effects(|scores| vec![factor * scores[0]])),
            _ => None,
        }
    }

    /// Whether this is a whole model of so many features, so that using it cannot panic.
    pub fn has_shape(&self, features: usize) -> bool {
        match self {
            Self::Knn(model) => model.is_regression_of(features),
            Self::Additive(model) => model.has_shape(features, 1),
            Self::KernelRidge(model) => model.has_shape(features),
            Self::Ridge(model) => model.has_shape(features),
        }
    }
}

/// The mean of `values`, and each less that mean.
pub fn centred(values: &[f64]) -> (f64, Vec<f64>) {
    let mean = values.iter().sum::<f64>() / values.len().max(1) as f64;
    (mean, values.iter().map(|value| value - mean).collect())
}

fn centred_response(train: &Samples) -> (f64, Vec<f64>) {
    centred(response(train))
}

fn response(train: &Samples) -> &[f64] {
    train.targets().response.as_deref().expect("the target is continuous")
}

/// Factors `matrix` with `ridge` added to its diagonal.
fn with_ridge(mut matrix: ndarray::Array2<f64>, ridge: f64) -> Cholesky {
    matrix.diag_mut().mapv_inplace(|own| own + ridge);
    Cholesky::new(matrix)
}

/// Minus twice the log marginal likelihood of a Gaussian process, up to a constant, with its scale at the best value.
fn deviance(rows: usize, quadratic_form: f64, log_determinant: f64) -> f64 {
    rows as f64 * libm::log(quadratic_form.max(f64::MIN_POSITIVE)) + log_determinant
}

/// The dual weights for a kernel matrix, with the [`deviance`] of `response`.
fn solve_dual(kernel: ndarray::Array2<f64>, ridge: f64, response: &[f64]) -> (Vec<f64>, f64) {
    let (factor, mut weights) = (with_ridge(kernel, ridge), response.to_vec());
    factor.solve(&mut weights);
    let deviance = deviance(response.len(), dot(&weights, response), factor.log_determinant());
    (weights, deviance)
}
