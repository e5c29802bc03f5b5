//! A fitted pipeline: what is saved, and what predicts.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use swarmsift_models::additive::Effect;
use swarmsift_types::{ModelChoice, Predictions};

use crate::classifier::CalibratedClassifier;
use crate::regressor::CalibratedRegressor;

/// The rows that are predicted between two looks at the interrupt flag.
const BATCH: usize = 4096;

/// Features, a model and its calibration. Deserialising checks that the parts fit together.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct FittedPipeline(Stored);

/// The parts of a saved pipeline do not fit together.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
#[error("the model is damaged: its {0} do not fit the rest")]
pub struct DamagedPipeline(&'static str);

/// The stored form. A new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    name: ModelChoice,
    reason: String,
    held_out_error: f64,
    /// Positions among the training data's features, ascending.
    features: Vec<usize>,
    /// For each feature of `model`, its position in `features`.
    inputs: Vec<usize>,
    predictor: Predictor,
}

/// What predicts from the model's features, in its own order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Predictor {
    Classifier(CalibratedClassifier),
    Regressor(CalibratedRegressor),
}

/// What fitting has found.
pub(crate) struct Parts {
    /// The dataset's position of each of the model's features.
    pub inputs: Vec<usize>,
    pub predictor: Predictor,
    pub name: ModelChoice,
    pub reason: String,
    pub held_out_error: f64,
}

impl FittedPipeline {
    pub(crate) fn new(parts: Parts) -> Self {
        let mut features = parts.inputs.clone();
        features.sort_unstable();
        Self(Stored {
            name: parts.name,
            reason: parts.reason,
            held_out_error: parts.held_out_error,
            inputs: parts
                .inputs
                .iter()
                .map(|input| features.partition_point(|feature| feature < input))
                .collect(),
            features,
            predictor: parts.predictor,
        })
    }

    /// The selected features, as ascending positions among those of the training data.
    pub fn features(&self) -> &[usize] {
        &self.0.features
    }

    /// The number of classes of the training data, and 0 for a continuous target.
    pub fn classes(&self) -> usize {
        match &self.0.predictor {
            Predictor::Classifier(classifier) => classifier.classes(),
            Predictor::Regressor(_) => 0,
        }
    }

    /// The model that was taken, which is never `Auto`.
    pub fn model(&self) -> ModelChoice {
        self.0.name
    }

    /// The model's name: `additive`, `kernel-ridge`, `linear` or `knn`.
    pub fn model_name(&self) -> &'static str {
        self.0.name.into()
    }

    /// A plain sentence that says which model was taken, and why.
    pub fn reason(&self) -> &str {
        &self.0.reason
    }

    /// The error on the inner folds. It errs low, since those folds chose the model.
    pub fn held_out_error(&self) -> f64 {
        self.0.held_out_error
    }

    /// The class that has a threshold, and the probability from which it is predicted.
    pub fn threshold(&self) -> Option<(u32, f64)> {
        match &self.0.predictor {
            Predictor::Classifier(classifier) => classifier.threshold(),
            Predictor::Regressor(_) => None,
        }
    }

    /// Classes with calibrated probabilities, or values. `rows` has a column for each of [`Self::features`], with NaN for a gap.
    ///
    /// # Panics
    /// If `rows` has another number of columns.
    pub fn predict(&self, rows: ArrayView2<f64>) -> Predictions {
        self.predict_unless_interrupted(rows, &AtomicBool::new(false))
            .expect("nothing interrupts it")
    }

    /// As [`Self::predict`], but it gives `None` soon after `interrupt` is set.
    pub fn predict_unless_interrupted(&self, rows: ArrayView2<f64>, interrupt: &AtomicBool) -> Option<Predictions> {
        assert_eq!(
            rows.ncols(),
            self.0.features.len(),
            "a column for each selected feature"
        );
        let (mut labels, mut numbers) = (Vec::new(), Vec::new());
        for batch in rows.axis_chunks_iter(Axis(0), BATCH) {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            let inputs = &self.0.inputs;
            let batch = Array2::from_shape_fn(batch.dim(), |(row, input)| batch[[row, inputs[input]]]);
            match &self.0.predictor {
                Predictor::Classifier(classifier) => classifier.predict(batch.view(), &mut labels, &mut numbers),
                Predictor::Regressor(regressor) => numbers.extend(regressor.predict(batch.view())),
            }
        }
        Some(match self.0.predictor {
            Predictor::Classifier(_) => Predictions::Classes {
                labels,
                probabilities: Some(numbers),
            },
            Predictor::Regressor(_) => Predictions::Values(numbers),
        })
    }

    /// For each value that it predicted, the interval that should hold the actual one at [`INTERVAL_LEVEL`](crate::INTERVAL_LEVEL).
    /// Classes have none.
    pub fn intervals(&self, predictions: &Predictions) -> Vec<[f64; 2]> {
        match (&self.0.predictor, predictions) {
            (Predictor::Regressor(regressor), Predictions::Values(values)) => {
                values.iter().map(|&value| regressor.interval(value)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// For the additive model, the effect of each of [`Self::features`] on the calibrated log-odds, or on the target.
    pub fn effects(&self) -> Option<Vec<Effect>> {
        let effects = match &self.0.predictor {
            Predictor::Classifier(classifier) => classifier.effects(),
            Predictor::Regressor(regressor) => regressor.effects(),
        };
        let mut effects: Vec<_> = self.0.inputs.iter().zip(effects?).collect();
        effects.sort_by_key(|(position, _)| **position);
        Some(effects.into_iter().map(|(_, effect)| effect).collect())
    }
}

impl TryFrom<Stored> for FittedPipeline {
    type Error = DamagedPipeline;

    fn try_from(stored: Stored) -> Result<Self, DamagedPipeline> {
        let features = stored.features.len();
        require(features > 0 && stored.features.is_sorted_by(|a, b| a < b), "features")?;
        require(is_permutation(stored.inputs.iter().copied(), features), "features")?;
        require(stored.name != ModelChoice::Auto, "parameters")?;
        match &stored.predictor {
            Predictor::Classifier(classifier) => classifier.check(stored.name, features)?,
            Predictor::Regressor(regressor) => require(regressor.has_shape(features), "parameters")?,
        }
        Ok(Self(stored))
    }
}

impl From<FittedPipeline> for Stored {
    fn from(fitted: FittedPipeline) -> Self {
        fitted.0
    }
}

pub(crate) fn require(holds: bool, part: &'static str) -> Result<(), DamagedPipeline> {
    holds.then_some(()).ok_or(DamagedPipeline(part))
}

pub(crate) fn is_permutation(positions: impl Iterator<Item = usize>, count: usize) -> bool {
    let mut sorted: Vec<usize> = positions.collect();
    sorted.sort_unstable();
    sorted.into_iter().eq(0..count)
}
