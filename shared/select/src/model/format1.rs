//! The first format of `model.json`: nearest neighbours, stored as the training rows of the selected features.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Column, ColumnKind, Samples, Scaling, Targets};
use swarmsift_formats::TrainingSchema;
use swarmsift_types::{ModelSpec, Predictions};

use super::{Description, Profile, RowHashes};
use crate::SelectError;

/// The scaler is not stored: it is a pure function of these rows, and is fitted on them again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Format1 {
    format: String,
    format_version: u32,
    k: usize,
    scaling: Scaling,
    reading: TrainingSchema,
    label: String,
    classes: Vec<String>,
    features: Vec<Column>,
    /// For each row, its position in `classes`.
    labels: Vec<u32>,
    /// Unscaled, with `null` for a gap and a category as its position among the levels.
    rows: Vec<Vec<Option<f64>>>,
}

impl Format1 {
    /// Checks the model, and works out what later formats store.
    pub fn describe(&self) -> Result<Description, SelectError> {
        let samples = self.samples()?;
        let class_counts = samples.targets().class_counts(0..samples.rows());
        Ok(Description {
            reading: self.reading.clone(),
            label: self.label.clone(),
            classes: self.classes.clone(),
            features: self.features.clone(),
            profiles: (0..samples.features())
                .map(|feature| Profile::of(&samples, feature, &class_counts))
                .collect(),
            training_rows: RowHashes::of_selected_features(&samples),
        })
    }

    pub fn classify(&self, rows: ArrayView2<f64>) -> Result<Predictions, SelectError> {
        let model = swarmsift_models::FittedModel::fit(&ModelSpec::knn(self.k), self.scaling, &self.samples()?);
        // The votes were never calibrated.
        Ok(Predictions::Classes {
            labels: model.classify(rows),
            probabilities: None,
        })
    }

    fn samples(&self) -> Result<Samples, SelectError> {
        if self.k == 0 || self.rows.iter().any(|row| row.len() != self.features.len()) {
            return Err(SelectError::damaged(
                "`k` is 0, or a row has not one value for each feature",
            ));
        }
        let shape = (self.rows.len(), self.features.len());
        let values = Array2::from_shape_fn(shape, |(row, feature)| self.rows[row][feature].unwrap_or(f64::NAN));
        let categorical = self.features.iter().map(|feature| feature.kind != ColumnKind::Numeric);
        let targets = Targets::of_classes(self.labels.clone(), self.classes.len());
        Samples::new(values, categorical.collect(), targets).map_err(SelectError::damaged)
    }
}
