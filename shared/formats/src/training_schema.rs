//! What a model remembers of how its training file was read, so that a value means the same in new rows.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swarmsift_data::{Column, ColumnKind, Task};

use crate::options::{LetterCase, ReadOptions, Transform};
use crate::reading::{Loaded, RepeatedName};

/// How a model's training data was read. It is stored in `model.json`, so a new field needs a default.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainingSchema {
    #[serde(skip_serializing_if = "Task::is_classification")]
    pub(crate) task: Task,
    transform: Option<Transform>,
    missing: Vec<String>,
    letter_case: Option<LetterCase>,
    classes: Vec<String>,
    ignore_classes: Vec<String>,
    /// The columns that were not features. Counts per million depend on which columns are counts.
    pub(crate) ignore: Vec<String>,
    pub(crate) categorical: Vec<String>,
    pub(crate) numeric_features: Option<usize>,
    /// Those columns can be matched only by their position.
    pub(crate) unnamed_columns: Option<usize>,
    /// What "not detected" is read as, by numeric feature.
    pub(crate) non_detect_values: BTreeMap<String, f64>,
    /// The features whose names were repeated. None in a model that matches such features by their order.
    pub(crate) repeats: Option<BTreeMap<String, RepeatedName>>,
    /// Some class, level or group is named like `1.1`, which `1.10` then is not.
    pub(crate) has_fractional_codes: bool,
}

impl TrainingSchema {
    /// The schema for a model of any of the dataset's features. `options` are those that gave `loaded`.
    pub fn of(loaded: &Loaded, options: &ReadOptions) -> Self {
        let Loaded { dataset, reading } = loaded;
        let mut categorical = Vec::new();
        let mut codes: Vec<&String> = dataset.classes().iter().chain(&reading.group_names).collect();
        for column in dataset.columns() {
            if let ColumnKind::Categorical { levels } = &column.kind {
                categorical.push(column.name.clone());
                codes.extend(levels);
            }
        }
        let is_fractional = |code: &String| {
            code.parse()
                .is_ok_and(|number: f64| number.is_finite() && number.fract() != 0.0)
        };
        Self {
            task: dataset.task(),
            transform: reading.transform,
            missing: options.missing.clone(),
            letter_case: options.letter_case,
            classes: options.classes.clone(),
            ignore_classes: options.ignore_classes.clone(),
            ignore: reading.ignored.iter().chain(&reading.group).cloned().collect(),
            numeric_features: Some(dataset.columns().len() - categorical.len()),
            unnamed_columns: Some(reading.unnamed_columns),
            categorical,
            non_detect_values: non_detect_values(loaded),
            repeats: Some(reading.repeats.clone()),
            has_fractional_codes: codes.into_iter().any(is_fractional),
        }
    }

    /// Whether the training data was transformed.
    pub fn has_transform(&self) -> bool {
        self.transform.is_some()
    }

    /// Forgets what concerns only other features than these, which keeps the model of a wide table small.
    #[must_use]
    pub fn for_features(mut self, features: &[Column]) -> Self {
        let is_kept = |name: &String| features.iter().any(|feature| feature.name == *name);
        self.non_detect_values.retain(|name, _| is_kept(name));
        if let Some(repeats) = &mut self.repeats {
            repeats.retain(|name, _| is_kept(name));
        }
        self
    }

    /// For a table that was written from the training data, and so is transformed already.
    #[must_use]
    pub fn without_transform(self) -> Self {
        Self {
            transform: None,
            ..self
        }
    }

    /// `options`, with those of training that decide what a value means.
    pub(crate) fn added_to(&self, options: &ReadOptions) -> ReadOptions {
        let mut options = options.clone();
        options.transform = options.transform.or(self.transform);
        options.letter_case = options.letter_case.or(self.letter_case);
        options.missing.extend_from_slice(&self.missing);
        options.ignore_classes.extend_from_slice(&self.ignore_classes);
        if options.classes.is_empty() {
            options.classes.clone_from(&self.classes);
        }
        options
    }
}

/// The value of a non-detect in each numeric feature, also in those that had none in training.
fn non_detect_values(Loaded { dataset, reading }: &Loaded) -> BTreeMap<String, f64> {
    let samples = dataset.samples();
    let mut ranges = vec![(f64::NAN, f64::NAN); samples.features()];
    for row in 0..samples.rows() {
        for ((lowest, highest), &value) in ranges.iter_mut().zip(samples.row(row)) {
            (*lowest, *highest) = (lowest.min(value), highest.max(value));
        }
    }
    let mut values = reading.non_detect_values.clone();
    for (column, (lowest, highest)) in dataset.columns().iter().zip(ranges) {
        if column.kind == ColumnKind::Numeric && !lowest.is_nan() {
            let value = value_below(lowest, highest, reading.transform.is_some());
            values.entry(column.name.clone()).or_insert(value);
        }
    }
    values
}

/// The value that stands for "not detected" in a column with this range: half the lowest amount.
///
/// On a log2 scale that is one less. Where there is no half, it is a tenth of the range below the lowest value.
pub(crate) fn value_below(lowest: f64, highest: f64, is_log_scale: bool) -> f64 {
    if is_log_scale {
        lowest - 1.0
    } else if lowest > 0.0 {
        lowest / 2.0
    } else if highest > lowest {
        lowest - (highest - lowest) / 10.0
    } else {
        lowest - 1.0
    }
}
