//! Scores the new rows that have a label.

use swarmsift_data::Targets;
use swarmsift_stats::{Confusion, wilson};
use swarmsift_study::selection::{PredictedClasses, PredictedValues, PredictionScores, ValueScores};

use super::count_distinct;
use crate::residuals::{Prediction, Residuals};
use crate::scores::{Forecasts, class_scores, independent_rows, macro_auc};

/// `scored` holds rows with their classes. A class that the model lacks is one past its last.
pub fn of_classes(
    summary: &PredictedClasses,
    predicted: &[u32],
    scored: &[(usize, u32)],
    groups: Option<&[u32]>,
) -> Option<PredictionScores> {
    let names = &summary.class_names;
    let (mut confusion, mut forecasts) = (Confusion::new(names.len()), Forecasts::new(names.len()));
    for &(row, label) in scored {
        confusion.record(label, predicted[row]);
        if let Some(probabilities) = &summary.probabilities {
            forecasts.push(label, &probabilities[row]);
        }
    }
    let targets = Targets {
        labels: scored.iter().map(|&(_, label)| label).collect(),
        classes: names.len() + 1,
        groups: groups.map(|groups| scored.iter().map(|&(row, _)| groups[row]).collect()),
        response: None,
        given_splits: None,
    };
    let classes = class_scores(&confusion, &forecasts.roc_curves(), names, 1);
    (!scored.is_empty()).then(|| PredictionScores {
        labelled_rows: confusion.rows(),
        groups: targets.groups.as_deref().map(count_distinct),
        unknown_class_rows: targets.class_counts(0..scored.len())[names.len()],
        accuracy: confusion.accuracy(),
        interval: wilson(
            confusion.accuracy(),
            independent_rows(&targets).iter().sum::<usize>() as f64,
        ),
        balanced_accuracy: confusion.balanced_accuracy(),
        auc: macro_auc(&classes),
        majority_accuracy: confusion.majority_rate(),
        classes,
    })
}

/// `scored` holds the rows to score.
pub fn of_values(
    values: &PredictedValues,
    actual: &[f64],
    scored: &[usize],
    groups: Option<&[u32]>,
) -> Option<ValueScores> {
    let prediction = |&row: &usize| Prediction {
        actual: actual[row],
        predicted: values.predictions[row],
        interval: values.intervals[row],
        unit: groups.map_or(row, |groups| groups[row] as usize),
        fold: 0,
    };
    let residuals = Residuals {
        rows: scored.iter().map(prediction).collect(),
        folds: 1,
    };
    (!scored.is_empty()).then(|| ValueScores {
        labelled_rows: scored.len(),
        groups: groups.map(|groups| count_distinct(&Vec::from_iter(scored.iter().map(|&row| groups[row])))),
        errors: residuals.scores(),
        coverage: residuals.coverage(),
    })
}
