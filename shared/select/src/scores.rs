//! Scores of predictions, which a selection's estimate and new rows share.

use std::collections::BTreeMap;

use swarmsift_data::Targets;
use swarmsift_stats::{Confusion, Forecast, Roc};
use swarmsift_study::selection::ClassScores;

/// Rows' true classes, with the probabilities that were predicted for them.
pub struct Forecasts {
    classes: usize,
    labels: Vec<u32>,
    /// Rows by classes, in row-major order.
    probabilities: Vec<f64>,
}

impl Forecasts {
    pub fn new(classes: usize) -> Self {
        Self {
            classes,
            labels: Vec::new(),
            probabilities: Vec::new(),
        }
    }

    /// The rows of all `parts`.
    pub fn pooled(classes: usize, parts: &[Self]) -> Self {
        let mut pooled = Self::new(classes);
        for (probabilities, label) in parts.iter().flat_map(Self::rows) {
            pooled.push(label, probabilities);
        }
        pooled
    }

    /// Adds a row, with a probability for each class.
    pub fn push(&mut self, label: u32, probabilities: &[f64]) {
        self.labels.push(label);
        self.probabilities.extend_from_slice(probabilities);
    }

    fn rows(&self) -> impl Iterator<Item = (&[f64], u32)> {
        self.probabilities
            .chunks_exact(self.classes)
            .zip(self.labels.iter().copied())
    }

    /// The forecasts of one class against the others.
    pub fn of_class(&self, class: u32) -> impl Iterator<Item = Forecast> {
        self.rows()
            .map(move |(row, label)| (row[class as usize], label == class))
    }

    /// The forecasts of each row's most probable class.
    pub fn of_most_probable(&self) -> impl Iterator<Item = Forecast> {
        self.rows().map(|(row, label)| {
            let class = swarmsift_models::argmax(row.iter().copied());
            (row[class], class == label as usize)
        })
    }

    /// The ROC curve of each class that some rows have, and some do not.
    pub fn roc_curves(&self) -> Vec<Option<Roc>> {
        (0..self.classes as u32)
            .map(|class| Roc::of(self.of_class(class)))
            .collect()
    }
}

/// The scores of each class. `confusion` counts each row `repeats` times.
pub fn class_scores(
    confusion: &Confusion,
    curves: &[Option<Roc>],
    names: &[String],
    repeats: usize,
) -> Vec<ClassScores> {
    let scores = |(class, name): (u32, &String)| {
        let rows: u64 = (0..names.len() as u32)
            .map(|predicted| confusion.count(class, predicted))
            .sum();
        ClassScores {
            name: name.clone(),
            rows: rows / repeats as u64,
            sensitivity: confusion.sensitivity(class),
            specificity: confusion.specificity(class),
            auc: curves[class as usize].as_ref().map(Roc::auc),
        }
    };
    (0..).zip(names).map(scores).collect()
}

/// The mean AUC of the classes that have one.
pub fn macro_auc(classes: &[ClassScores]) -> Option<f64> {
    let areas: Vec<f64> = classes.iter().filter_map(|class| class.auc).collect();
    (!areas.is_empty()).then(|| areas.iter().sum::<f64>() / areas.len() as f64)
}

/// How many rows of each class count as separate evidence. A group that is all of one class counts once.
pub fn independent_rows(targets: &Targets) -> Vec<usize> {
    let Some(groups) = &targets.groups else {
        return targets.class_counts(0..targets.rows());
    };
    let mut members: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
    for (row, &group) in groups.iter().enumerate() {
        members.entry(group).or_default().push(row);
    }
    for rows in members.values_mut() {
        if rows.iter().all(|&row| targets.are_equal(row, rows[0])) {
            rows.truncate(1);
        }
    }
    targets.class_counts(members.into_values().flatten())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_patient_counts_once_and_a_batch_of_several_classes_in_full() {
        let targets = Targets {
            labels: vec![0, 0, 0, 1, 1, 0, 1, 1],
            classes: 2,
            groups: Some(vec![0, 0, 0, 1, 1, 2, 2, 2]),
            response: None,
            given_splits: None,
        };
        assert_eq!(independent_rows(&targets), [2, 3]);
    }
}
