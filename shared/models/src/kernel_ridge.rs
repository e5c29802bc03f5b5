//! Kernel ridge regression on class indicators, for features that matter together.
//!
//! With `d` the root mean square gap between two rows' standardised features, the kernel is `1 + (1 + d / 8)⁻⁴`. The
//! constant is the intercept. The rest is a generalised Cauchy kernel, which is close to `exp(-d / 2)` and vectorises.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;

use crate::encoding::{self, Encoding};
use crate::linalg::{Cholesky, dot, gather_rows, product, rows_of, rows_of_mut, upper_gram, vectorised};
use crate::neighbours::nearest_rows;
use crate::{Fit, Predict};

/// With more training rows than this, each new row is predicted from its nearest rows alone.
pub(crate) const MAX_SOLVED_ROWS: usize = swarmsift_types::ModelSpec::MAX_KERNEL_ROWS;
pub(crate) const NEAREST_ROWS: usize = 80;

/// A fitted kernel ridge model. Its scores estimate each class's probability if all classes were equally frequent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelRidge {
    encodings: Vec<Encoding>,
    /// The training rows by terms, in row-major order.
    terms: Vec<f64>,
    labels: Vec<u32>,
    /// The penalty of each class's rows. It is in proportion to their number, so that classes count equally.
    ridges: Vec<f64>,
    /// Classes by training rows, in row-major order. `None` if there were too many rows to solve for at once.
    dual_weights: Option<Vec<f64>>,
}

impl Fit for KernelRidge {
    /// The ridge penalty.
    type Hyperparameters = f64;

    fn fit(train: &Samples, ridge: f64) -> Self {
        let encodings = encoding::standardised(train.values(), train.categorical());
        let terms = encoding::encode(&encodings, train.values());
        let targets = train.targets();
        let counts = crate::class_counts(&targets.labels, targets.classes);
        let mut model = Self {
            encodings,
            terms: terms.iter().copied().collect(),
            labels: targets.labels.clone(),
            ridges: KernelMachine::ridges(&counts, ridge),
            dual_weights: None,
        };
        model.dual_weights = model.machine(&terms).dual_weights();
        model
    }
}

impl Predict for KernelRidge {
    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let queries = encoding::encode(&self.encodings, rows);
        let training = crate::matrix(&self.terms, self.labels.len()).to_owned();
        self.machine(&training).scores(self.dual_weights.as_deref(), &queries)
    }

    fn has_shape(&self, features: usize, classes: usize) -> bool {
        let rows = self.labels.len();
        rows > 0
            && self.encodings.len() == features
            && self.ridges.len() == classes
            && self.labels.iter().all(|&label| (label as usize) < classes)
            && self.terms.len() == rows * encoding::width(&self.encodings)
            && (self.dual_weights.as_ref()).is_none_or(|weights| weights.len() == classes * rows)
    }
}

impl KernelRidge {
    fn machine<'a>(&'a self, training: &'a Array2<f64>) -> KernelMachine<'a> {
        KernelMachine {
            features: self.encodings.iter().filter(|encoding| encoding.width() > 0).count(),
            training,
            labels: &self.labels,
            ridges: &self.ridges,
        }
    }
}

/// The model on rows that are already encoded.
#[derive(Clone, Copy)]
pub(crate) struct KernelMachine<'a> {
    /// The number of features behind the terms.
    pub features: usize,
    /// Rows by terms.
    pub training: &'a Array2<f64>,
    pub labels: &'a [u32],
    /// The penalty of each class's rows.
    pub ridges: &'a [f64],
}

impl KernelMachine<'_> {
    /// Each class's penalty, for classes of these sizes.
    pub fn ridges(counts: &[usize], ridge: f64) -> Vec<f64> {
        let present = counts.iter().filter(|&&count| count > 0).count();
        let even = counts.iter().sum::<usize>() as f64 / present as f64;
        counts.iter().map(|&count| ridge * count as f64 / even).collect()
    }

    /// Classes by training rows: 1 where the row is of the class.
    pub fn indicators(&self) -> Array2<f64> {
        let is_of_class = |(class, row): (usize, usize)| f64::from(self.labels[row] as usize == class);
        Array2::from_shape_fn((self.ridges.len(), self.labels.len()), is_of_class)
    }

    /// Classes by training rows, in row-major order. `None` if there are too many rows to solve for at once.
    pub fn dual_weights(&self) -> Option<Vec<f64>> {
        (self.labels.len() <= MAX_SOLVED_ROWS).then(|| {
            let mut weights = self.indicators();
            self.factor().solve_rows(&mut weights);
            weights.into_iter().collect()
        })
    }

    /// `queries` by classes.
    pub fn scores(&self, dual_weights: Option<&[f64]>, queries: &Array2<f64>) -> Array2<f64> {
        let classes = self.ridges.len();
        if let Some(weights) = dual_weights {
            let kernel = kernel(self.features, queries, self.training);
            return product(kernel.view(), crate::matrix(weights, classes).t());
        }
        let neighbours = nearest_rows(self.training, queries, NEAREST_ROWS);
        let mut scores = Array2::zeros((queries.nrows(), classes));
        for ((scores, query), near) in rows_of_mut(&mut scores).zip(rows_of(queries)).zip(neighbours) {
            let labels: &[u32] = &Vec::from_iter(near.iter().map(|&row| self.labels[row]));
            let training = &gather_rows(self.training, &near);
            let query = crate::matrix(query, 1).to_owned();
            let mut influence: Vec<f64> = kernel(self.features, &query, training).into_iter().collect();
            let local = KernelMachine {
                training,
                labels,
                ..*self
            };
            local.factor().solve(&mut influence);
            for (influence, &label) in influence.iter().zip(labels) {
                scores[label as usize] += influence;
            }
        }
        scores
    }

    /// Factors the penalised kernel matrix of the training rows.
    pub fn factor(&self) -> Cholesky {
        let mut kernel = upper_kernel(self.features, self.training);
        for (own, &label) in kernel.diag_mut().iter_mut().zip(self.labels) {
            *own += self.ridges[label as usize];
        }
        Cholesky::new(kernel)
    }
}

/// The kernel between each row of `a` and each row of `b`, whose terms stand for so many features.
pub(crate) fn kernel(features: usize, a: &Array2<f64>, b: &Array2<f64>) -> Array2<f64> {
    kernel_from_products(features, product(a.view(), b.t()), a, b, false)
}

/// The upper triangle of the kernel matrix of `rows`, which is all that a Cholesky factor needs.
pub(crate) fn upper_kernel(features: usize, rows: &Array2<f64>) -> Array2<f64> {
    kernel_from_products(features, upper_gram(rows.view()), rows, rows, true)
}

fn kernel_from_products(
    features: usize,
    mut products: Array2<f64>,
    a: &Array2<f64>,
    b: &Array2<f64>,
    upper_only: bool,
) -> Array2<f64> {
    let step = 1.0 / (8.0 * (features.max(1) as f64).sqrt());
    let squares: Vec<f64> = rows_of(b).map(|row| dot(row, row)).collect();
    for (index, (products, row)) in rows_of_mut(&mut products).zip(rows_of(a)).enumerate() {
        let (own, first) = (dot(row, row), if upper_only { index } else { 0 });
        vectorised(
            #[inline(always)]
            || {
                for (cell, other) in products[first..].iter_mut().zip(&squares[first..]) {
                    let base = 1.0 + (own + other - 2.0 * *cell).abs().sqrt() * step;
                    *cell = 1.0 + 1.0 / ((base * base) * (base * base));
                }
            },
        );
    }
    products
}
