//! Linear discriminant analysis, fold by fold. A class's score is its discriminant plus the logarithm of its prior.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};
use std::sync::OnceLock;

use ndarray::{Array2, ArrayView1, s};
use swarmsift_data::Mask;

use super::layout::Terms;
use super::{FoldModel, Layout, Sink};
use crate::ScoringRows;
use crate::lda::{Discriminant, centre_by_class, factor_scatter};
use crate::linalg::{Cholesky, add_scaled, dot, gather_rows, gram, product, rows_of, rows_of_mut, transposed};

/// The most memory for the scatter matrices of all terms.
const MAX_CACHED_BYTES: usize = 32 << 20;
/// The share of its mean that is added to the diagonal of the rows' dot products, which rounding may leave indefinite.
const JITTER: f64 = 1e-12;

/// The class means and the scatter within classes, of all terms on the rows that predict one fold.
struct Moments {
    means: Array2<f64>,
    scatter: Array2<f64>,
    rows: usize,
}

pub(crate) struct LdaFolds {
    terms: Terms,
    shrinkage: f64,
    log_priors: Array2<f64>,
    moments: OnceLock<Vec<Moments>>,
}

impl FoldModel for LdaFolds {
    /// The shrinkage.
    type Hyperparameters = f64;

    fn new(rows: ScoringRows, layout: &Layout, shrinkage: f64) -> Self {
        Self {
            terms: Terms::new(rows, layout),
            shrinkage,
            log_priors: layout.log_priors(),
            moments: OnceLock::new(),
        }
    }

    fn score(&self, layout: &Layout, mask: &Mask, sink: &mut Sink) -> ControlFlow<()> {
        let (terms, positions) = (self.terms.of(mask), layout.order.len());
        let cached_bytes = layout.folds.len() * self.terms.values.nrows().pow(2) * size_of::<f64>();
        if !layout.has_many_folds() && cached_bytes <= MAX_CACHED_BYTES && terms.len() <= layout.training.len() {
            return self.score_from_moments(layout, &terms, sink);
        }
        let mut values = self.terms.gather(&terms, 0..positions);
        if layout.cross_validates() && terms.len() > positions {
            values = dual_coordinates(&values);
        }
        if layout.has_many_folds() {
            return self.score_by_downdating(layout, &values, sink);
        }
        let by_rows = transposed(values.view());
        for (index, fold) in layout.folds.iter().enumerate() {
            let (training, labels) = training_rows(layout, fold, &by_rows);
            let fitted = Discriminant::new(training, &labels, layout.classes(), self.shrinkage);
            let products = product(fitted.weights.view(), values.slice(s![.., fold.clone()]));
            sink(fold.clone(), &self.with_offsets(products, &fitted, index))?;
        }
        ControlFlow::Continue(())
    }
}

impl LdaFolds {
    fn score_from_moments(&self, layout: &Layout, terms: &[usize], sink: &mut Sink) -> ControlFlow<()> {
        let moments = self.moments.get_or_init(|| {
            let by_rows = transposed(self.terms.values.view());
            let of_fold = |fold| {
                let (mut residuals, labels) = training_rows(layout, fold, &by_rows);
                Moments {
                    means: centre_by_class(&mut residuals, &labels, layout.classes()),
                    scatter: gram(residuals.t()),
                    rows: labels.len(),
                }
            };
            layout.folds.iter().map(of_fold).collect()
        });
        for (index, (fold, moments)) in layout.folds.iter().zip(moments).enumerate() {
            let means = submatrix(&moments.means, 0..layout.classes(), terms);
            let scatter = submatrix(&moments.scatter, terms.iter().copied(), terms);
            let fitted = Discriminant::from_scatter(means, scatter, moments.rows, self.shrinkage);
            let products = product(fitted.weights.view(), self.terms.gather(terms, fold.clone()).view());
            sink(fold.clone(), &self.with_offsets(products, &fitted, index))?;
        }
        ControlFlow::Continue(())
    }

    fn with_offsets(&self, mut products: Array2<f64>, fitted: &Discriminant, fold: usize) -> Array2<f64> {
        let priors = self.log_priors.row(fold);
        for ((scores, intercept), prior) in rows_of_mut(&mut products).zip(fitted.intercepts()).zip(priors) {
            for score in scores {
                *score += intercept + prior;
            }
        }
        products
    }

    /// Factors the scatter of all rows, and takes each fold out of it again. `values` is terms by positions.
    fn score_by_downdating(&self, layout: &Layout, values: &Array2<f64>, sink: &mut Sink) -> ControlFlow<()> {
        let mut residuals = transposed(values.view());
        centre_by_class(&mut residuals, &layout.labels, layout.classes());
        let scatter = gram(residuals.t());
        // The penalty grows with the training rows, so folds of one size share a factor.
        let mut by_size: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, fold) in layout.folds.iter().enumerate() {
            by_size.entry(fold.len()).or_default().push(index);
        }
        for (size, folds) in by_size {
            let factor = factor_scatter(scatter.clone(), layout.training.len() - size, self.shrinkage);
            let mut whitened = values.clone();
            factor.whiten_columns(&mut whitened);
            let mut residuals = transposed(whitened.view());
            let means = centre_by_class(&mut residuals, &layout.labels, layout.classes());
            for index in folds {
                let (fold, priors) = (&layout.folds[index], self.log_priors.row(index));
                sink(
                    fold.clone(),
                    &downdated_scores(layout, fold, &residuals, &means, priors),
                )?;
            }
        }
        ControlFlow::Continue(())
    }
}

/// The scores of a fold, from the `residuals` and `means` of all rows in coordinates where their scatter is `I`.
///
/// Without the fold the scatter is `I - VᵀV`, where `V` has one row for each of the fold's. By Woodbury's identity the
/// squared Mahalanobis length of `d` is then `dᵀd + (Vd)ᵀ(I - VVᵀ)⁻¹Vd`.
fn downdated_scores(
    layout: &Layout,
    fold: &Range<usize>,
    residuals: &Array2<f64>,
    means: &Array2<f64>,
    log_priors: ArrayView1<f64>,
) -> Array2<f64> {
    let (counts, labels) = (layout.counts_for(fold), &layout.labels[fold.clone()]);
    let mut removed = residuals.slice(s![fold.clone(), ..]).to_owned();
    let (mut rows, mut sums) = (removed.clone(), Array2::zeros(means.dim()));
    let mut sums: Vec<&mut [f64]> = rows_of_mut(&mut sums).collect();
    let all_means: Vec<&[f64]> = rows_of(means).collect();
    for (row, &label) in rows_of_mut(&mut rows).zip(labels) {
        add_scaled(sums[label as usize], 1.0, row);
        add_scaled(row, 1.0, all_means[label as usize]);
    }
    // A class's mean moves when its rows leave, which takes a further part out of the scatter.
    for (row, &label) in rows_of_mut(&mut removed).zip(labels) {
        let (before, after) = (layout.counts[label as usize] as f64, counts[label as usize] as f64);
        if after > 0.0 {
            add_scaled(
                row,
                ((before / after).sqrt() - 1.0) / (before - after),
                sums[label as usize],
            );
        }
    }
    let removed: Vec<&[f64]> = rows_of(&removed).collect();
    let capacitance = |(a, b): (usize, usize)| f64::from(a == b) - dot(removed[a], removed[b]);
    let capacitance = Cholesky::new(Array2::from_shape_fn((fold.len(), fold.len()), capacitance));
    let project = |point: &[f64]| {
        let mut projection: Vec<f64> = removed.iter().map(|removed| dot(removed, point)).collect();
        capacitance.whiten(&mut projection);
        projection.extend_from_slice(point);
        projection
    };
    let points: Vec<Vec<f64>> = rows_of(&rows).map(project).collect();
    let training = (layout.training.len() - fold.len()) as f64;
    let mut scores = Array2::zeros((layout.classes(), fold.len()));
    for (class, scores) in rows_of_mut(&mut scores).enumerate() {
        let mut mean = all_means[class].to_vec();
        add_scaled(&mut mean, -1.0 / counts[class].max(1) as f64, sums[class]);
        let mean = project(&mean);
        for (score, point) in scores.iter_mut().zip(&points) {
            *score = training * (dot(&mean, point) - dot(&mean, &mean) / 2.0) + log_priors[class];
        }
    }
    scores
}

/// The dual form: as many terms as there are rows, in which any two rows have the same dot product as in `values`.
///
/// The shrinkage treats all directions alike, so the discriminant depends on nothing else.
fn dual_coordinates(values: &Array2<f64>) -> Array2<f64> {
    let mut products = gram(values.t());
    let jitter = JITTER * products.diag().iter().sum::<f64>() / products.nrows() as f64;
    products.diag_mut().mapv_inplace(|square| square + jitter);
    Cholesky::new(products).into_upper()
}

/// The rows of `by_rows` that predict `fold`, and their classes.
fn training_rows(layout: &Layout, fold: &Range<usize>, by_rows: &Array2<f64>) -> (Array2<f64>, Vec<u32>) {
    let positions = layout.training_for(fold);
    let labels = positions.iter().map(|&position| layout.labels[position]).collect();
    (gather_rows(by_rows, &positions), labels)
}

fn submatrix(matrix: &Array2<f64>, rows: impl ExactSizeIterator<Item = usize>, columns: &[usize]) -> Array2<f64> {
    let (all, shape) = (
        matrix.as_slice().expect("the layout is standard"),
        (rows.len(), columns.len()),
    );
    let mut cells = Vec::with_capacity(shape.0 * shape.1);
    for row in rows {
        let row = &all[row * matrix.ncols()..];
        cells.extend(columns.iter().map(|&column| row[column]));
    }
    Array2::from_shape_vec(shape, cells).expect("whole rows")
}
