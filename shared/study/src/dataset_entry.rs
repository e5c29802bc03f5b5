//! What a plan knows of a dataset.

use serde::{Deserialize, Serialize};
use swarmsift_data::{Dataset, Digest, Task};

/// A dataset's names and shape, without its values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DatasetEntry {
    /// Its name in the results.
    pub name: String,
    /// The hash of the parsed numbers.
    pub digest: Digest,
    /// The size of those numbers when encoded.
    pub bytes: u64,
    pub rows: usize,
    pub feature_names: Vec<String>,
    #[serde(default, skip_serializing_if = "Task::is_classification")]
    pub task: Task,
    /// Empty for regression, as are their counts.
    pub classes: Vec<String>,
    pub class_counts: Vec<usize>,
    /// A cap on the subset size, for every algorithm.
    pub max_features: Option<usize>,
    /// Features that every subset includes.
    pub keep: Vec<usize>,
    /// Whom to cite for the data, where that is known.
    pub credit: Option<String>,
    /// How its file was read: the label, the groups, what was left out and any transform.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    /// What was found in the data that could flatter an accuracy, such as dependent rows. Each is a few sentences.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<String>,
    /// What else was found in it, such as stray values or constant features.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_findings: Vec<String>,
    /// The position of the positive class, if the study names it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub positive: Option<u32>,
}

impl DatasetEntry {
    /// Describes `dataset`, with no cap and no kept feature.
    pub fn new(name: String, dataset: &Dataset) -> Self {
        let samples = dataset.samples();
        let (digest, bytes) = samples.digest();
        Self {
            name,
            digest,
            bytes,
            rows: samples.rows(),
            feature_names: dataset.feature_names().map(str::to_owned).collect(),
            task: dataset.task(),
            classes: dataset.classes().to_vec(),
            class_counts: match dataset.task() {
                Task::Classification => samples.targets().class_counts(0..samples.rows()),
                Task::Regression => Vec::new(),
            },
            max_features: None,
            keep: Vec::new(),
            credit: None,
            reading: None,
            findings: Vec::new(),
            other_findings: Vec::new(),
            positive: None,
        }
    }

    /// The class that sensitivity, precision and F1 are about: the one named, or else the smaller. `None` unless there are two.
    pub fn positive_class(&self) -> Option<u32> {
        let smaller = swarmsift_stats::smallest_class(&self.class_counts).filter(|_| self.classes.len() == 2)?;
        Some(self.positive.filter(|&class| class < 2).unwrap_or(smaller as u32))
    }

    /// The number of features.
    pub fn features(&self) -> usize {
        self.feature_names.len()
    }
}
