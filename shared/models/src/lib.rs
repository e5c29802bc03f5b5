//! The models that score subsets of features and predict new rows.
//!
//! A model has two uses:
//!
//! - Once a subset is chosen, it is fitted on those features ([`Fit`]) and takes new rows ([`Predict`]). A
//!   [`FittedModel`] is any such model, as data that can be saved.
//! - As a search's fitness, it is a [`SubsetScorer`]: it holds fixed rows and gives the losses of many masks. Each model
//!   computes once what all masks and folds share.
//!
//! A new model is one file here that implements [`Fit`] and [`Predict`], a variant of [`ModelSpec`], and its arms in
//! [`FittedModel`]. It must give the same bits on every machine: sum in a fixed order, and take functions such as `exp`
//! from `libm`.
//!
//! ```
//! use ndarray::array;
//! use swarmsift_data::{Samples, Scaling, Targets};
//! use swarmsift_models::FittedModel;
//! use swarmsift_types::ModelSpec;
//!
//! let targets = Targets::of_classes(vec![0, 0, 1, 1], 2);
//! let train = Samples::new(array![[1.0], [2.0], [8.0], [9.0]], vec![false], targets)?;
//! let model = FittedModel::fit(&ModelSpec::knn(1), Scaling::MinMax, &train);
//! assert_eq!(model.classify(array![[7.0], [0.0]].view()), [1, 0]);
//! # Ok::<(), swarmsift_data::DataError>(())
//! ```

pub mod additive;
pub mod encoding;
mod fitted;
mod fold_scorer;
mod kernel_ridge;
mod knn;
mod lda;
pub mod linalg;
mod neighbours;
mod refit;
pub mod regression;
pub mod sorting;

use std::sync::atomic::AtomicBool;

use ndarray::{Array2, ArrayView2};
pub use swarmsift_data::class_counts;
use swarmsift_data::{Mask, Prepared, Samples};
pub use swarmsift_knn::{UnknownInstructionSet, choose_instruction_set_from_environment, instruction_set};
use swarmsift_types::{LossBound, Losses, ModelSpec, Predictions};

pub use crate::fitted::FittedModel;
use crate::fold_scorer::{FoldScorer, KernelRidgeFolds, LdaFolds, NaiveBayesFolds};
pub use crate::lda::Discriminant;

/// The rows that a [`SubsetScorer`] predicts, and those that it learns from.
#[derive(Clone, Copy)]
pub enum ScoringRows<'a> {
    /// Each row is predicted from the rows of the other folds. Folds are numbered from 0, and are at least two.
    CrossValidation { rows: &'a Prepared, folds: &'a [u32] },
    /// Each test row is predicted from the training rows.
    TrainTest { train: &'a Prepared, test: &'a Prepared },
}

impl<'a> ScoringRows<'a> {
    /// The rows that are learnt from, in any fold.
    pub fn training(self) -> &'a Prepared {
        let (Self::CrossValidation { rows, .. } | Self::TrainTest { train: rows, .. }) = self;
        rows
    }
}

/// Scores subsets of features on fixed rows. It is called once for a batch, so dynamic dispatch costs nothing.
pub trait SubsetScorer: Send + Sync {
    /// The losses of `masks`, computed on the calling thread. `None` if `interrupt` was set before the last began.
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses>;

    /// As [`Self::losses`], but it may stop scoring a mask that has reached its bound, and mark it with
    /// [`Losses::set_lost`]. The losses of every other mask are exact.
    fn bounded_losses(&self, masks: &[Mask], _bounds: &mut dyn LossBounds, interrupt: &AtomicBool) -> Option<Losses> {
        self.losses(masks, interrupt)
    }

    /// The same numbers as [`Self::losses`], computed on the current rayon pool.
    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses;

    /// The predictions behind one mask's losses.
    fn predict(&self, mask: &Mask) -> Predictions;
}

/// The bounds on the losses of a batch of masks. Ask for them in the batch's order, each just before its mask is scored.
pub trait LossBounds {
    /// The bound of the mask at this position in the batch.
    fn bound(&self, position: usize) -> LossBound<'_>;

    /// Takes the exact losses of a mask, which may tighten the bounds of the masks after it.
    fn record(&mut self, position: usize, losses: &[f64]);
}

/// A model that learns from training rows.
pub trait Fit: Predict {
    /// What is set before fitting.
    type Hyperparameters;

    /// Learns from every row and feature of `train`, in which every class has a row. The values are as they were read:
    /// the model does its own imputation and scaling.
    fn fit(train: &Samples, hyperparameters: Self::Hyperparameters) -> Self;
}

/// A fitted model. It takes rows with the training rows' features, and NaN for a gap. No row affects another's result.
pub trait Predict {
    /// Rows by classes: the higher, the more the row is like the class. They need not be calibrated.
    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64>;

    /// Each row's class, for a model that decides by a vote and not by its highest score.
    fn votes(&self, _rows: ArrayView2<f64>) -> Option<Vec<u32>> {
        None
    }

    /// Whether this is a whole model of so many features and classes. One that was read from a file may not be.
    fn has_shape(&self, features: usize, classes: usize) -> bool;
}

/// The model that `spec` names, as a fitness on `rows`.
pub fn scorer(spec: &ModelSpec, rows: ScoringRows) -> Box<dyn SubsetScorer> {
    match *spec {
        ModelSpec::Knn { k, distance, votes } => Box::new(knn::KnnScorer::new((k, distance, votes), rows)),
        ModelSpec::NaiveBayes => Box::new(FoldScorer::<NaiveBayesFolds>::new(rows, ())),
        ModelSpec::Lda { shrinkage } => Box::new(FoldScorer::<LdaFolds>::new(rows, shrinkage)),
        ModelSpec::KernelRidge { ridge } => Box::new(FoldScorer::<KernelRidgeFolds>::new(rows, ridge)),
        _ => Box::new(refit::RefitScorer::new(spec.clone(), rows)),
    }
}

/// The position of the greatest value, or of the first of several.
pub fn argmax(values: impl IntoIterator<Item = f64>) -> usize {
    let greatest = values.into_iter().enumerate().min_by(|a, b| b.1.total_cmp(&a.1));
    greatest.map_or(0, |(position, _)| position)
}

/// `cells` as a matrix of this many rows, in row-major order.
fn matrix(cells: &[f64], rows: usize) -> ArrayView2<'_, f64> {
    ArrayView2::from_shape((rows, cells.len() / rows), cells).expect("the cells fill whole rows")
}
