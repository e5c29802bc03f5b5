//! A model applied to new rows.

use serde::Serialize;

use super::{ClassScores, ValueScores};

/// The predictions for new rows, with their scores and what casts doubt on them.
#[derive(Clone, Debug, Serialize)]
pub struct PredictionSummary {
    /// The number of rows.
    pub rows: usize,
    /// A prediction for each row, with their scores.
    #[serde(flatten)]
    pub predicted: Predicted,
    /// The features with values far outside their training range.
    pub out_of_range: Vec<OutOfRange>,
    /// The other features whose values differ from the training rows' as a whole.
    pub shifts: Vec<Shift>,
    /// The features with gaps.
    pub missing_values: Vec<Gaps>,
    /// The number of labelled rows that are not scored, since the model was trained on them or on their group.
    pub training_rows: usize,
    /// How training rows were told from new ones, or why they could not be.
    pub training_rows_note: Option<String>,
}

/// Predictions in the form that the task calls for.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Predicted {
    /// For a target of classes.
    Classification(PredictedClasses),
    /// For a continuous target.
    Regression(PredictedValues),
}

impl Predicted {
    /// The classes, unless the target is continuous.
    pub fn classes(&self) -> Option<&PredictedClasses> {
        match self {
            Self::Classification(classes) => Some(classes),
            Self::Regression(_) => None,
        }
    }
}

/// Predicted classes.
#[derive(Clone, Debug, Serialize)]
pub struct PredictedClasses {
    /// A class for each row, in the table's order.
    pub predictions: Vec<String>,
    /// The model's classes.
    pub class_names: Vec<String>,
    /// For each row, the probability of each of `class_names`. A model of format 1 gives none.
    pub probabilities: Option<Vec<Vec<f64>>>,
    /// Present if any row has a label, and was not trained on.
    #[serde(flatten)]
    pub scores: Option<PredictionScores>,
}

/// Predicted values of a continuous target.
#[derive(Clone, Debug, Serialize)]
pub struct PredictedValues {
    /// A value for each row, in the table's order.
    pub predictions: Vec<f64>,
    /// For each row, the interval that should hold its actual value in 95% of rows.
    pub intervals: Vec<[f64; 2]>,
    /// Present if any row has a value, and was not trained on.
    #[serde(flatten)]
    pub scores: Option<ValueScores>,
}

/// A feature with values further outside its training range than that range is wide, or with most of them outside it.
#[derive(Clone, Debug, Serialize)]
pub struct OutOfRange {
    /// The feature's name.
    pub feature: String,
    /// Its least and greatest training value.
    pub training_range: [f64; 2],
    /// The new value that is furthest outside.
    pub furthest: f64,
    /// The rows concerned, counted from 1, ascending.
    pub rows: Vec<usize>,
}

/// A feature whose distribution differs between the new rows and the training rows.
#[derive(Clone, Debug, Serialize)]
pub struct Shift {
    /// The feature's name.
    pub feature: String,
    /// The lower quartile, median and upper quartile of the new rows.
    pub quartiles: [f64; 3],
    /// The same of the training rows.
    pub training_quartiles: [f64; 3],
    /// Whether labels rule out that another mix of classes is the cause.
    pub allows_for_classes: bool,
}

/// The gaps of one feature.
#[derive(Clone, Debug, Serialize)]
pub struct Gaps {
    /// The feature's name.
    pub feature: String,
    /// The number of rows with a gap.
    pub rows: usize,
}

/// The scores of the new rows that have a label.
#[derive(Clone, Debug, Serialize)]
pub struct PredictionScores {
    /// The number of rows that were scored.
    pub labelled_rows: u64,
    /// The number of their groups, if they have groups.
    pub groups: Option<usize>,
    /// The number of rows of a class that the model does not have. They count as errors.
    pub unknown_class_rows: usize,
    /// The share of rows that were classified correctly.
    pub accuracy: f64,
    /// Wilson's 95% interval for it. A group that is all of one class counts as one row.
    pub interval: [f64; 2],
    /// The mean of the classes' sensitivities.
    pub balanced_accuracy: f64,
    /// The area under the ROC curve; with over two classes, the mean over the classes.
    pub auc: Option<f64>,
    /// The accuracy of always answering these rows' largest class.
    pub majority_accuracy: f64,
    /// The scores of each of the model's classes.
    pub classes: Vec<ClassScores>,
}
