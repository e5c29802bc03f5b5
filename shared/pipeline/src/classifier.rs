//! The part of a fitted pipeline that predicts classes: a model, its calibration and a decision rule.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use swarmsift_models::FittedModel;
use swarmsift_models::additive::Effect;
use swarmsift_models::linalg::rows_of;
use swarmsift_types::{ModelChoice, PipelineSpec};

use crate::calibration::Calibration;
use crate::canonical::Canonical;
use crate::decision::Rule;
use crate::fitted::{DamagedPipeline, is_permutation, require};
use crate::validation::HeldOut;

/// It takes rows with the model's features, in the model's own order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CalibratedClassifier {
    /// For each of the dataset's classes, its position in `calibration` and `rule`, if it had training rows.
    classes: Vec<Option<usize>>,
    /// For each class of `calibration` and `rule`, its position in `model`.
    outputs: Vec<usize>,
    model: FittedModel,
    calibration: Calibration,
    rule: Rule,
}

impl CalibratedClassifier {
    /// `model_classes` has the dataset's code of each of the model's classes.
    pub fn new(
        model: FittedModel,
        model_classes: &[u32],
        table: &Canonical,
        spec: &PipelineSpec,
        held_out: &HeldOut,
    ) -> Self {
        let position = |codes: &[u32], class: u32| codes.iter().position(|&code| code == class);
        let calibration = Calibration::fit(held_out).for_population(&table.class_counts);
        Self {
            classes: (0..table.dataset_classes as u32)
                .map(|class| position(&table.classes, class))
                .collect(),
            outputs: table
                .classes
                .iter()
                .filter_map(|&class| position(model_classes, class))
                .collect(),
            model,
            rule: Rule::new(spec, table, &calibration, held_out),
            calibration,
        }
    }

    /// Moves the decision rule if it gives all these rows one class.
    pub fn avoid_one_class(&mut self, rows: ArrayView2<f64>) {
        let probabilities = self.probabilities(rows);
        self.rule.avoid_one_class(&probabilities);
    }

    pub fn classes(&self) -> usize {
        self.classes.len()
    }

    pub fn threshold(&self) -> Option<(u32, f64)> {
        let (class, probability) = self.rule.threshold?;
        Some((self.dataset_class(class), probability))
    }

    /// Appends each row's class, and its probability of each of the dataset's classes.
    pub fn predict(&self, rows: ArrayView2<f64>, labels: &mut Vec<u32>, probabilities: &mut Vec<f64>) {
        let of_rows = self.probabilities(rows);
        let votes = match self.rule.threshold {
            None => self.model.votes(rows),
            Some(_) => None,
        };
        let decide = |row| self.dataset_class(self.rule.decide(row));
        labels.extend(votes.unwrap_or_else(|| rows_of(&of_rows).map(decide).collect()));
        probabilities.extend(rows_of(&of_rows).flat_map(|row| self.in_dataset_order(row)));
    }

    pub fn effects(&self) -> Option<Vec<Effect>> {
        self.model.effects(|scores| {
            self.in_dataset_order(scores)
                .map(|score| score * self.calibration.slope)
                .collect()
        })
    }

    pub fn check(&self, name: ModelChoice, features: usize) -> Result<(), DamagedPipeline> {
        let classes = self.outputs.len();
        let model_classes = match name {
            ModelChoice::Knn => self.classes.len(),
            _ => classes,
        };
        require(
            is_permutation(self.classes.iter().flatten().copied(), classes),
            "classes",
        )?;
        require(
            classes > 0 && self.outputs.iter().all(|&output| output < model_classes),
            "classes",
        )?;
        require(self.model.has_shape(features, model_classes), "parameters")?;
        require(self.calibration.has_shape(classes), "probabilities")?;
        require(self.rule.has_shape(classes), "thresholds")
    }

    /// Rows by canonical classes.
    fn probabilities(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let (scores, outputs) = (self.model.scores(rows), &self.outputs);
        let scores = Array2::from_shape_fn((rows.nrows(), outputs.len()), |(row, class)| {
            scores[[row, outputs[class]]]
        });
        self.calibration.probabilities(&scores)
    }

    /// A class that had no training rows gets 0.
    fn in_dataset_order(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        let value = |class: &Option<usize>| class.and_then(|class| values.get(class).copied()).unwrap_or(0.0);
        self.classes.iter().map(value)
    }

    fn dataset_class(&self, class: usize) -> u32 {
        let position = self.classes.iter().position(|&own| own == Some(class));
        position.expect("each class is one of the dataset's") as u32
    }
}
