//! Applies a model to new rows, and scores those that have a label.

mod overlap;

use std::collections::{BTreeMap, BTreeSet};

use swarmsift_data::{Column, Targets};
use swarmsift_formats::{NewRows, ReadError, TrainingSchema};
use swarmsift_stats::{Confusion, wilson};
use swarmsift_study::selection::{Gaps, PredictionScores, PredictionSummary};
use swarmsift_types::Predictions;

use crate::model::{Description, GroupSet};
use crate::scores::{Forecasts, class_scores, independent_rows, macro_auc};
use crate::{Model, SelectError};
use overlap::{Evidence, Overlap};

/// A table is transformed already if this share of its rows are training rows as they stand.
const MIN_SHARE_AS_TRAINED: f64 = 0.9;

/// New rows with their predictions.
#[derive(Clone, Debug)]
pub struct Classified {
    /// The rows as they were read.
    pub rows: NewRows,
    /// Their predictions and scores.
    pub summary: PredictionSummary,
}

/// Classifies a table. `read` gives some of its columns as a schema says.
pub fn predict(
    model: &Model,
    read: impl Fn(&[Column], &TrainingSchema) -> Result<NewRows, ReadError>,
) -> Result<Classified, SelectError> {
    let description = &model.description;
    let (rows, schema) = read_transformed_once(description, &read)?;
    if rows.values.nrows() == 0 {
        return Err(SelectError::NoRows);
    }
    let Predictions::Classes {
        labels: predicted,
        probabilities,
    } = model.classify(rows.values.view())?
    else {
        return Err(SelectError::damaged("it predicts no classes"));
    };
    let classes = model.classes();
    let probabilities = probabilities.map(|all| Vec::from_iter(all.chunks_exact(classes.len()).map(<[f64]>::to_vec)));
    let labels = rows.class_codes(classes).unwrap_or_default();
    let training_groups = training_groups(description, &rows);
    let groups = own_groups(&rows, &training_groups);

    let mut summary = PredictionSummary {
        rows: predicted.len(),
        predictions: predicted.iter().map(|&class| classes[class as usize].clone()).collect(),
        class_names: classes.to_vec(),
        probabilities,
        out_of_range: Vec::new(),
        shifts: Vec::new(),
        missing_values: Vec::new(),
        training_rows: 0,
        training_rows_note: None,
        scores: None,
    };
    let units = groups.as_ref().map_or(predicted.len(), |groups| count_distinct(groups));
    compare_with_training(&mut summary, description, &rows, &labels, units);
    if labels.iter().any(Option::is_some) {
        let other_features = &description.training_rows.other_features;
        let others = (!other_features.is_empty())
            .then(|| read(other_features, &schema).ok())
            .flatten();
        let names = description
            .training_rows
            .names
            .as_ref()
            .and_then(|names| column(&rows, &names.column));
        let evidence = Evidence {
            selected: rows.values.view(),
            others: others
                .as_ref()
                .map(|others| others.values.view())
                .filter(|values| values.nrows() == predicted.len()),
            names: names.as_deref(),
            groups: &training_groups,
        };
        let overlap = Overlap::find(
            description,
            &evidence,
            &Vec::from_iter(labels.iter().map(Option::is_some)),
        );
        let to_score = |row: usize| Some((row, labels[row].filter(|_| !overlap.is_known[row])? as u32));
        let scored: Vec<(usize, u32)> = (0..labels.len()).filter_map(to_score).collect();
        summary.training_rows = overlap.is_known.iter().filter(|&&is_known| is_known).count();
        summary.training_rows_note = overlap.note();
        summary.scores = scores(&summary, &predicted, &scored, groups.as_deref());
    }
    Ok(Classified { rows, summary })
}

/// Reads the model's features with the training data's transform, unless they hold training rows after that transform.
/// That is how a reduced table is known, wherever it was copied to.
fn read_transformed_once(
    model: &Description,
    read: impl Fn(&[Column], &TrainingSchema) -> Result<NewRows, ReadError>,
) -> Result<(NewRows, TrainingSchema), ReadError> {
    let share_of_training_rows = |rows: &NewRows| {
        let known = rows
            .values
            .rows()
            .into_iter()
            .filter(|row| model.training_rows.selected.contains(row.iter().copied()));
        known.count() as f64 / rows.values.nrows() as f64
    };
    let transformed = read(&model.features, &model.reading);
    if model.reading.has_transform() {
        let schema = model.reading.clone().without_transform();
        if let Ok(mut rows) = read(&model.features, &schema) {
            let share = share_of_training_rows(&rows);
            if share >= MIN_SHARE_AS_TRAINED && share > transformed.as_ref().map_or(0.0, share_of_training_rows) {
                rows.notes
                    .push("These are training rows after their transform, so it is not applied again.".into());
                return Ok((rows, schema));
            }
        }
    }
    Ok((transformed?, model.reading.clone()))
}

/// The text of a column, with an empty string for a gap.
fn column(rows: &NewRows, name: &str) -> Option<Vec<String>> {
    match &rows.row_names {
        Some(names) if names.column == name => Some(names.names.clone()),
        _ => Some(rows.texts(name)?.into_iter().map(Option::unwrap_or_default).collect()),
    }
}

/// Each of the model's group columns that the table has, with each row's group.
fn training_groups<'a>(model: &'a Description, rows: &NewRows) -> Vec<(&'a GroupSet, Vec<Option<u64>>)> {
    let mut found = Vec::new();
    for set in &model.training_rows.groups {
        if let Some(values) = column(rows, &set.column) {
            found.push((set, values.iter().map(|value| set.group_of(value)).collect()));
        }
    }
    found
}

/// Each new row's group: by the column that the options name, or else by the model's coarsest group column.
fn own_groups(rows: &NewRows, training_groups: &[(&GroupSet, Vec<Option<u64>>)]) -> Option<Vec<u32>> {
    /// A row without a key is a group of its own.
    fn numbered<K: Ord>(keys: impl Iterator<Item = Option<K>>) -> Vec<u32> {
        let mut first_rows = BTreeMap::new();
        let number = |(row, key): (u32, Option<K>)| key.map_or(row, |key| *first_rows.entry(key).or_insert(row));
        (0..).zip(keys).map(number).collect()
    }
    match &rows.groups {
        Some(names) => Some(numbered(names.iter().map(Option::as_ref))),
        None => Some(numbered(training_groups.last()?.1.iter().copied())),
    }
}

fn count_distinct(groups: &[u32]) -> usize {
    BTreeSet::from_iter(groups).len()
}

/// Fills in the gaps, the values out of range and the shifts. `units` is how many of the rows are independent.
fn compare_with_training(
    summary: &mut PredictionSummary,
    model: &Description,
    rows: &NewRows,
    labels: &[Option<usize>],
    units: usize,
) {
    for ((feature, profile), values) in model.features.iter().zip(&model.profiles).zip(rows.values.columns()) {
        let (name, values) = (&feature.name, values.to_vec());
        if let gaps @ 1.. = values.iter().filter(|value| value.is_nan()).count() {
            summary.missing_values.push(Gaps {
                feature: name.clone(),
                rows: gaps,
            });
        }
        let Some(profile) = profile else { continue };
        let far = profile.out_of_range(name, &values);
        if far.as_ref().is_none_or(|far| 2 * far.rows.len() <= values.len()) {
            summary.shifts.extend(profile.shift(name, &values, labels, units));
        }
        summary.out_of_range.extend(far);
    }
}

/// `scored` holds rows with their classes. A class that the model lacks is one past its last.
fn scores(
    summary: &PredictionSummary,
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
