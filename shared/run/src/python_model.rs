//! Scores subsets with an estimator in Python, by fitting it for each mask and fold.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use ndarray::Array2;
use swarmsift_data::split::Split;
use swarmsift_data::{Mask, Prepared};
use swarmsift_models::{LossBounds, ScoringRows, SubsetScorer};
use swarmsift_types::{Losses, Predictions, PythonModel};

use crate::RunError;

/// One fit of an estimator, and the rows for it to predict.
pub struct FitRequest<'a> {
    pub model: &'a PythonModel,
    /// For all that is random in the estimator.
    pub seed: u32,
    /// Rows by features, imputed and scaled.
    pub train: Array2<f64>,
    /// The classes of the training rows, each below `classes`.
    pub labels: Vec<u32>,
    pub classes: usize,
    /// The values of the training rows, if the target is continuous. They then take the place of the classes.
    pub response: Option<Vec<f64>>,
    pub test: Array2<f64>,
    /// Whether each feature holds the codes of categories.
    pub categorical: &'a [bool],
    /// Whether to give probabilities too, if the estimator has scores.
    pub with_probabilities: bool,
}

/// Fits estimators in Python.
pub trait Estimators: Send + Sync {
    /// Gives one class for each test row, and any probabilities for each class, or else one finite value.
    /// An error is a message for the user.
    fn fit_and_predict(&self, request: FitRequest) -> Result<Predictions, String>;
}

/// The estimators of this process.
///
/// A scorer cannot fail. So it keeps the first error here and acts as if interrupted, and [`Self::check`] then reports it.
pub struct PythonModels {
    estimators: Arc<dyn Estimators>,
    failure: Mutex<Option<String>>,
}

impl PythonModels {
    pub fn new(estimators: Arc<dyn Estimators>) -> Self {
        Self {
            estimators,
            failure: Mutex::default(),
        }
    }

    /// Does a job, whose outcome counts only if no estimator failed in it.
    pub fn check<T>(&self, job: impl FnOnce() -> Result<T, RunError>) -> Result<T, RunError> {
        let outcome = RunError::catch(job);
        self.failure().take().map_or(outcome, |reason| Err(RunError(reason)))
    }

    fn fit_and_predict(&self, request: FitRequest) -> Option<Predictions> {
        if self.failure().is_some() {
            return None;
        }
        let name = &request.model.code.name;
        let fail = |reason| *self.failure() = Some(format!("the model `{name}` failed: {reason}"));
        self.estimators.fit_and_predict(request).map_err(fail).ok()
    }

    fn failure(&self) -> MutexGuard<'_, Option<String>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) struct PythonScorer {
    models: Arc<PythonModels>,
    model: PythonModel,
    seed: u32,
    train: Prepared,
    /// The test rows, or else each training row's fold.
    held_out: HeldOut,
}

enum HeldOut {
    Rows(Prepared),
    Folds(Vec<u32>),
}

impl PythonScorer {
    pub fn new(models: Arc<PythonModels>, model: &PythonModel, seed: u64, rows: ScoringRows) -> Self {
        Self {
            models,
            model: model.clone(),
            // scikit-learn takes seeds of 32 bits.
            seed: (seed ^ (seed >> 32)) as u32,
            train: rows.training().clone(),
            held_out: match rows {
                ScoringRows::CrossValidation { folds, .. } => HeldOut::Folds(folds.to_vec()),
                ScoringRows::TrainTest { test, .. } => HeldOut::Rows(test.clone()),
            },
        }
    }

    fn predicted(&self) -> &Prepared {
        match &self.held_out {
            HeldOut::Rows(test) => test,
            HeldOut::Folds(_) => &self.train,
        }
    }

    /// Each fold's rows among [`Self::predicted`], with their predictions unless the estimator failed.
    fn folds(&self, mask: &Mask, with_probabilities: bool) -> impl Iterator<Item = (Vec<usize>, Option<Predictions>)> {
        let features = Vec::from_iter(mask.selected());
        let categorical = Vec::from_iter(features.iter().map(|&feature| self.train.categorical[feature]));
        let last = match &self.held_out {
            HeldOut::Rows(_) => 0,
            HeldOut::Folds(folds) => folds.iter().copied().max().unwrap_or(0),
        };
        (0..=last).map(move |fold| {
            let Split { train, test } = match &self.held_out {
                HeldOut::Folds(folds) => Split::around_fold(folds, fold),
                HeldOut::Rows(test) => Split {
                    train: (0..self.train.rows()).collect(),
                    test: (0..test.rows()).collect(),
                },
            };
            let values = |from: &Prepared, rows: &[usize]| {
                let value = |(row, column): (usize, usize)| f64::from(from.column(features[column])[rows[row]]);
                Array2::from_shape_fn((rows.len(), features.len()), value)
            };
            let predictions = self.models.fit_and_predict(FitRequest {
                model: &self.model,
                seed: self.seed,
                train: values(&self.train, &train),
                labels: train.iter().map(|&row| self.train.labels[row]).collect(),
                classes: self.train.classes,
                response: (self.train.response.as_ref()).map(|all| train.iter().map(|&row| all[row]).collect()),
                test: values(self.predicted(), &test),
                categorical: &categorical,
                with_probabilities,
            });
            (test, predictions)
        })
    }

    fn score(&self, masks: &[Mask], mut bounds: Option<&mut dyn LossBounds>, interrupt: &AtomicBool) -> Option<Losses> {
        let mut losses = Losses::zeros(masks.len(), self.train.classes);
        'masks: for (position, mask) in masks.iter().enumerate() {
            for (rows, predictions) in self.folds(mask, false) {
                if interrupt.load(Ordering::Relaxed) {
                    return None;
                }
                let errors = losses.of_mask_mut(position);
                let (predictions, Prepared { labels, response, .. }) = (predictions?, self.predicted());
                for (position, &row) in rows.iter().enumerate() {
                    errors[labels[row] as usize] += match &predictions {
                        Predictions::Classes { labels: predicted, .. } => f64::from(predicted[position] != labels[row]),
                        Predictions::Values(predicted) => {
                            let residual = predicted[position] - response.as_ref()?[row];
                            residual * residual
                        }
                    };
                }
                if (bounds.as_ref()).is_some_and(|bounds| bounds.bound(position).is_reached(errors.iter().copied())) {
                    losses.set_lost(position);
                    continue 'masks;
                }
            }
            if let Some(bounds) = &mut bounds {
                bounds.record(position, losses.of_mask_mut(position));
            }
        }
        Some(losses)
    }
}

impl SubsetScorer for PythonScorer {
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses> {
        self.score(masks, None, interrupt)
    }

    fn bounded_losses(&self, masks: &[Mask], bounds: &mut dyn LossBounds, interrupt: &AtomicBool) -> Option<Losses> {
        self.score(masks, Some(bounds), interrupt)
    }

    /// An interpreter runs one thread at a time.
    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses {
        let losses = self.losses(masks, &AtomicBool::new(false));
        losses.unwrap_or_else(|| Losses::zeros(masks.len(), self.train.classes))
    }

    fn predict(&self, mask: &Mask) -> Predictions {
        let (rows, classes) = (self.predicted().rows(), self.train.classes);
        if self.train.response.is_some() {
            let mut all_values = vec![0.0; rows];
            for (rows, predictions) in self.folds(mask, false) {
                let Some(Predictions::Values(values)) = predictions else {
                    break;
                };
                for (row, value) in rows.into_iter().zip(values) {
                    all_values[row] = value;
                }
            }
            return Predictions::Values(all_values);
        }
        let (mut all_labels, mut all_probabilities) = (vec![0; rows], Some(vec![0.0; rows * classes]));
        for (rows, predictions) in self.folds(mask, true) {
            let Some(Predictions::Classes { labels, probabilities }) = predictions else {
                break;
            };
            all_probabilities = all_probabilities.filter(|_| probabilities.is_some());
            for (position, row) in rows.into_iter().enumerate() {
                all_labels[row] = labels[position];
                if let Some((all, own)) = all_probabilities.as_mut().zip(probabilities.as_ref()) {
                    all[row * classes..][..classes].copy_from_slice(&own[position * classes..][..classes]);
                }
            }
        }
        Predictions::Classes {
            labels: all_labels,
            probabilities: all_probabilities,
        }
    }
}
