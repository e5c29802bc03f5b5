//! Scores subsets with any model, by fitting it again for each mask and fold.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::Array2;
use rayon::prelude::*;
use swarmsift_data::split::Split;
use swarmsift_data::{Mask, Prepared, Samples, Scaling, Targets};
use swarmsift_types::{Losses, ModelSpec, Predictions};

use crate::{FittedModel, ScoringRows, SubsetScorer};

pub(crate) struct RefitScorer {
    spec: ModelSpec,
    /// The rows that are predicted come first.
    samples: Samples,
    splits: Vec<Split>,
}

impl RefitScorer {
    pub fn new(spec: ModelSpec, rows: ScoringRows) -> Self {
        let (samples, splits) = match rows {
            ScoringRows::CrossValidation { rows, folds } => {
                let last = folds.iter().copied().max().unwrap_or(0);
                let splits = (0..=last).map(|fold| Split::around_fold(folds, fold));
                (joined(&[rows]), splits.collect())
            }
            ScoringRows::TrainTest { train, test } => {
                let split = Split {
                    test: (0..test.rows()).collect(),
                    train: (test.rows()..test.rows() + train.rows()).collect(),
                };
                (joined(&[test, train]), vec![split])
            }
        };
        Self { spec, samples, splits }
    }

    fn classify(&self, mask: &Mask) -> Vec<u32> {
        let features: Vec<usize> = mask.selected().collect();
        let mut labels = vec![0; self.splits.iter().map(|split| split.test.len()).sum()];
        for Split { train, test } in &self.splits {
            let model = FittedModel::fit(&self.spec, Scaling::None, &self.samples.select(train, &features));
            let predicted = model.classify(self.samples.select(test, &features).values());
            for (&row, label) in test.iter().zip(predicted) {
                labels[row] = label;
            }
        }
        labels
    }

    fn count_errors(&self, predictions: &[Vec<u32>]) -> Losses {
        let targets = self.samples.targets();
        let mut losses = Losses::zeros(predictions.len(), targets.classes);
        for (position, predicted) in predictions.iter().enumerate() {
            for (predicted, &actual) in predicted.iter().zip(&targets.labels) {
                losses.of_mask_mut(position)[actual as usize] += f64::from(*predicted != actual);
            }
        }
        losses
    }
}

impl SubsetScorer for RefitScorer {
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses> {
        let classify = |mask| (!interrupt.load(Ordering::Relaxed)).then(|| self.classify(mask));
        Some(self.count_errors(&masks.iter().map(classify).collect::<Option<Vec<_>>>()?))
    }

    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses {
        self.count_errors(&masks.par_iter().map(|mask| self.classify(mask)).collect::<Vec<_>>())
    }

    fn predict(&self, mask: &Mask) -> Predictions {
        Predictions::Classes {
            labels: self.classify(mask),
            probabilities: None,
        }
    }
}

/// The rows of all `parts`, one after another.
fn joined(parts: &[&Prepared]) -> Samples {
    let mut values = Array2::zeros((0, parts[0].features()));
    for row in parts.iter().flat_map(|part| part.columns.columns()) {
        values
            .push_row(row.mapv(f64::from).view())
            .expect("the parts have the same features");
    }
    let targets = Targets {
        labels: parts.iter().flat_map(|part| part.labels.iter().copied()).collect(),
        classes: parts[0].classes,
        groups: None,
        response: (parts
            .iter()
            .map(|part| part.response.as_deref())
            .collect::<Option<Vec<_>>>())
        .map(|parts| parts.concat()),
        given_splits: None,
    };
    let unlabelled = Targets::of_classes(vec![0; targets.rows()], 1);
    // A few rows of a dataset may be fewer than its classes, which `Samples::new` refuses.
    let samples = Samples::new(values, parts[0].categorical.clone(), unlabelled);
    samples.expect("prepared rows are finite").with_targets(targets)
}
