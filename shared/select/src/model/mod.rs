//! The saved model: a fitted pipeline, and what it takes to read and judge new rows.

mod fingerprints;
mod format1;
mod profile;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};
use swarmsift_data::Column;
use swarmsift_formats::TrainingSchema;
use swarmsift_pipeline::FittedPipeline;
use swarmsift_types::{ModelChoice, Predictions};

use crate::{SelectError, TrainingData};
pub use fingerprints::{GroupSet, RowHashes, RowSet};
use format1::Format1;
pub use profile::Profile;

const FORMAT: &str = "swarmsift model";
/// Goes up with any change that an older swarmsift would misread. Older versions must stay readable.
const FORMAT_VERSION: u32 = 2;

/// What predicts new rows. It is saved as JSON, and every later version reads that.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) description: Description,
    predictor: Predictor,
}

/// All that a model holds beside its predictor. It is stored, so a new field needs a default.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Description {
    /// The options that new rows must be read with.
    pub reading: TrainingSchema,
    pub label: String,
    pub classes: Vec<String>,
    pub features: Vec<Column>,
    /// For each numeric feature, the distribution of its training values.
    pub profiles: Vec<Option<Profile>>,
    pub training_rows: RowHashes,
}

#[derive(Clone, Debug)]
enum Predictor {
    Pipeline(Box<FittedPipeline>),
    Format1(Box<Format1>),
}

#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    format_version: u32,
}

#[derive(Serialize, Deserialize)]
struct Format2 {
    #[serde(flatten)]
    stamp: Stamp,
    #[serde(flatten)]
    description: Description,
    pipeline: FittedPipeline,
}

impl Model {
    /// The model of a pipeline that was fitted on `data`.
    pub fn new(data: &TrainingData, pipeline: FittedPipeline) -> Self {
        let (dataset, selected) = (&data.dataset, pipeline.features());
        let profile = |&feature: &usize| Profile::of(dataset.samples(), feature, &data.effective_rows);
        let profiles: Vec<Option<Profile>> = selected.iter().map(profile).collect();
        let features: Vec<Column> = selected
            .iter()
            .map(|&feature| dataset.columns()[feature].clone())
            .collect();
        let training_rows = RowHashes::of(data, selected, &profiles);
        let description = Description {
            reading: data
                .schema
                .clone()
                .for_features(&[&features[..], &training_rows.other_features].concat()),
            label: data.reading.label.clone(),
            classes: dataset.classes().to_vec(),
            features,
            training_rows,
            profiles,
        };
        Self {
            description,
            predictor: Predictor::Pipeline(Box::new(pipeline)),
        }
    }

    /// Reads what [`Self::to_json`] of this or an earlier version wrote.
    pub fn from_json(json: &[u8]) -> Result<Self, SelectError> {
        let version = match serde_json::from_slice::<Stamp>(json) {
            Ok(stamp) if stamp.format == FORMAT => stamp.format_version,
            Err(error) if !error.is_data() => return Err(SelectError::damaged(error)),
            _ => return Err(SelectError::NotAModel),
        };
        match version {
            ..=1 => {
                let stored: Format1 = serde_json::from_slice(json).map_err(SelectError::damaged)?;
                Ok(Self {
                    description: stored.describe()?,
                    predictor: Predictor::Format1(Box::new(stored)),
                })
            }
            FORMAT_VERSION => Self::checked(serde_json::from_slice(json).map_err(SelectError::damaged)?),
            found => Err(SelectError::NewerModel {
                found,
                supported: FORMAT_VERSION,
            }),
        }
    }

    fn checked(
        Format2 {
            description, pipeline, ..
        }: Format2,
    ) -> Result<Self, SelectError> {
        let (features, classes) = (description.features.len(), description.classes.len());
        let parts_fit = pipeline.features().len() == features
            && pipeline.classes() == classes
            && description.profiles.len() == features
            && description
                .profiles
                .iter()
                .flatten()
                .all(|profile| profile.has_classes(classes.max(1)));
        if !parts_fit {
            return Err(SelectError::damaged("its parts differ in their features or classes"));
        }
        Ok(Self {
            description,
            predictor: Predictor::Pipeline(Box::new(pipeline)),
        })
    }

    /// The contents of `model.json`.
    pub fn to_json(&self) -> Vec<u8> {
        let json = match &self.predictor {
            Predictor::Format1(stored) => serde_json::to_vec(stored),
            Predictor::Pipeline(pipeline) => serde_json::to_vec(&Format2 {
                stamp: Stamp {
                    format: FORMAT.to_owned(),
                    format_version: FORMAT_VERSION,
                },
                description: self.description.clone(),
                pipeline: FittedPipeline::clone(pipeline),
            }),
        };
        json.expect("a model serialises")
    }

    /// Which model it is. It is never `Auto`.
    pub fn kind(&self) -> ModelChoice {
        match &self.predictor {
            Predictor::Pipeline(pipeline) => pipeline.model(),
            Predictor::Format1(_) => ModelChoice::Knn,
        }
    }

    /// The name of the training data's label.
    pub fn label(&self) -> &str {
        &self.description.label
    }

    /// The names of its classes. A model of a continuous target has none.
    pub fn classes(&self) -> &[String] {
        &self.description.classes
    }

    /// The selected features, in the training table's order.
    pub fn features(&self) -> &[Column] {
        &self.description.features
    }

    /// The interval around each of the values that it predicted.
    pub(crate) fn intervals(&self, predictions: &Predictions) -> Vec<[f64; 2]> {
        match &self.predictor {
            Predictor::Pipeline(pipeline) => pipeline.intervals(predictions),
            Predictor::Format1(_) => Vec::new(),
        }
    }

    /// Predicts rows that have a column for each of [`Self::features`], already transformed and encoded.
    pub(crate) fn predict(&self, rows: ArrayView2<f64>) -> Result<Predictions, SelectError> {
        match &self.predictor {
            Predictor::Pipeline(pipeline) => Ok(pipeline.predict(rows)),
            Predictor::Format1(stored) => stored.classify(rows),
        }
    }
}
