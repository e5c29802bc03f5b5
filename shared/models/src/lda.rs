//! Linear discriminant analysis, with the covariance shrunk towards the identity of standardised features.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;

use crate::encoding::{self, Encoding};
use crate::linalg::{Cholesky, add_scaled, dot, gram, product, rows_of, rows_of_mut};
use crate::{Fit, Predict};

/// A fitted linear discriminant. Its scores are log-likelihoods, up to a constant for each row.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lda {
    encodings: Vec<Encoding>,
    /// Classes by terms, in row-major order.
    weights: Vec<f64>,
    intercepts: Vec<f64>,
}

impl Fit for Lda {
    /// The shrinkage.
    type Hyperparameters = f64;

    fn fit(train: &Samples, shrinkage: f64) -> Self {
        let encodings = encoding::standardised(train.values(), train.categorical());
        let terms = encoding::encode(&encodings, train.values());
        let targets = train.targets();
        let fitted = Discriminant::new(terms, &targets.labels, targets.classes, shrinkage);
        Self {
            encodings,
            intercepts: fitted.intercepts().collect(),
            weights: fitted.weights.into_iter().collect(),
        }
    }
}

impl Predict for Lda {
    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let terms = encoding::encode(&self.encodings, rows);
        let weights = crate::matrix(&self.weights, self.intercepts.len());
        product(terms.view(), weights.t()) + ndarray::aview1(&self.intercepts)
    }

    fn has_shape(&self, features: usize, classes: usize) -> bool {
        self.encodings.len() == features
            && self.intercepts.len() == classes
            && self.weights.len() == classes * encoding::width(&self.encodings)
    }
}

/// Each class's mean and weights, both classes by terms.
pub struct Discriminant {
    /// The class means.
    pub means: Array2<f64>,
    /// The means times the inverse of the shrunken covariance within classes.
    pub weights: Array2<f64>,
}

impl Discriminant {
    /// `terms` is rows by terms. `shrinkage` is added to the diagonal of the covariance, and is positive.
    pub fn new(mut terms: Array2<f64>, labels: &[u32], classes: usize, shrinkage: f64) -> Self {
        let means = centre_by_class(&mut terms, labels, classes);
        let (residuals, rows) = (terms, labels.len());
        if residuals.ncols() <= rows {
            return Self::from_scatter(means, gram(residuals.t()), rows, shrinkage);
        }
        // Woodbury's identity turns it into a system with one unknown for each row.
        let mut dual = product(means.view(), residuals.t());
        factor_scatter(gram(residuals.view()), rows, shrinkage).solve_rows(&mut dual);
        let weights = (&means - product(dual.view(), residuals.view())) / shrinkage;
        Self { means, weights }
    }

    /// The same from the class means of so many rows, and the sums of products of their deviations from those.
    pub(crate) fn from_scatter(means: Array2<f64>, scatter: Array2<f64>, rows: usize, shrinkage: f64) -> Self {
        let mut weights = &means * rows as f64;
        factor_scatter(scatter, rows, shrinkage).solve_rows(&mut weights);
        Self { means, weights }
    }

    /// What each class adds to the product of its weights and a row.
    pub(crate) fn intercepts(&self) -> impl Iterator<Item = f64> {
        (rows_of(&self.means).zip(rows_of(&self.weights))).map(|(mean, weights)| -dot(mean, weights) / 2.0)
    }
}

/// Subtracts its class's mean from each row of `terms`, and gives the means as classes by terms.
pub(crate) fn centre_by_class(terms: &mut Array2<f64>, labels: &[u32], classes: usize) -> Array2<f64> {
    let counts = crate::class_counts(labels, classes);
    let mut means = Array2::zeros((classes, terms.ncols()));
    let mut sums: Vec<&mut [f64]> = rows_of_mut(&mut means).collect();
    for (row, &label) in rows_of(terms).zip(labels) {
        add_scaled(sums[label as usize], 1.0 / counts[label as usize] as f64, row);
    }
    for (row, &label) in rows_of_mut(terms).zip(labels) {
        add_scaled(row, -1.0, sums[label as usize]);
    }
    means
}

/// Factors the shrunken covariance of so many rows, times their number.
pub(crate) fn factor_scatter(mut scatter: Array2<f64>, rows: usize, shrinkage: f64) -> Cholesky {
    scatter
        .diag_mut()
        .mapv_inplace(|square| square + rows as f64 * shrinkage);
    Cholesky::new(scatter)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_table_gets_the_weights_that_its_rows_repeated_would() {
        let wide = Array2::from_shape_fn((6, 9), |(row, term)| {
            libm::sin((row * row + 5 * term * row + term) as f64)
        });
        let labels = [0, 0, 1, 1, 1, 0];
        let tall = ndarray::concatenate![ndarray::Axis(0), wide, wide];
        let dual = Discriminant::new(wide, &labels, 2, 0.3).weights;
        let primal = Discriminant::new(tall, &[labels, labels].concat(), 2, 0.3).weights;
        assert!((dual - primal).iter().all(|error| error.abs() < 1e-10));
    }
}
