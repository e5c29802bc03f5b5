//! Applies a model to new rows, and scores those that have a label.

mod overlap;
mod scores;

use std::collections::{BTreeMap, BTreeSet};

use swarmsift_data::Column;
use swarmsift_formats::{NewRows, ReadError, TrainingSchema};
use swarmsift_study::selection::{Gaps, Predicted, PredictedClasses, PredictedValues, PredictionSummary};
use swarmsift_types::Predictions;

use crate::model::{Description, GroupSet};
use crate::{Model, SelectError};
use overlap::{Evidence, Overlap};

/// A table is transformed already if this share of its rows are training rows as they stand.
const MIN_SHARE_AS_TRAINED: f64 = 0.9;

/// New rows with their predictions.
#[derive(Clone, Debug)]
pub struct PredictedRows {
    /// The rows as they were read.
    pub rows: NewRows,
    /// Their predictions and scores.
    pub summary: PredictionSummary,
}

/// Predicts a table's rows. `read` gives some of its columns as a schema says.
pub fn predict(
    model: &Model,
    read: impl Fn(&[Column], &TrainingSchema) -> Result<NewRows, ReadError>,
) -> Result<PredictedRows, SelectError> {
    let description = &model.description;
    let (rows, schema) = read_transformed_once(description, &read)?;
    if rows.values.nrows() == 0 {
        return Err(SelectError::NoRows);
    }
    let predictions = model.predict(rows.values.view())?;
    let count = rows.values.nrows();
    let (labels, is_labelled): (Vec<Option<usize>>, Vec<bool>) = match &rows.response {
        Some(response) => (Vec::new(), response.iter().map(|value| !value.is_nan()).collect()),
        None => {
            let labels = rows.class_codes(model.classes()).unwrap_or_default();
            (labels.clone(), labels.iter().map(Option::is_some).collect())
        }
    };
    let training_groups = training_groups(description, &rows);
    let groups = own_groups(&rows, &training_groups);
    let mut overlap = None;
    if is_labelled.contains(&true) {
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
                .filter(|values| values.nrows() == count),
            names: names.as_deref(),
            groups: &training_groups,
        };
        overlap = Some(Overlap::find(description, &evidence, &is_labelled));
    }
    let is_known = overlap.as_ref().map_or(&[][..], |overlap| &overlap.is_known);
    let scored: Vec<usize> = (0..is_known.len())
        .filter(|&row| is_labelled[row] && !is_known[row])
        .collect();
    let intervals = model.intervals(&predictions);
    let predicted = match predictions {
        Predictions::Classes {
            labels: predicted,
            probabilities,
        } => {
            let names = model.classes();
            let mut classes = PredictedClasses {
                predictions: predicted.iter().map(|&class| names[class as usize].clone()).collect(),
                class_names: names.to_vec(),
                probabilities: probabilities.map(|all| all.chunks_exact(names.len()).map(<[f64]>::to_vec).collect()),
                scores: None,
            };
            let scored: Vec<(usize, u32)> = scored
                .iter()
                .filter_map(|&row| Some((row, labels[row]? as u32)))
                .collect();
            classes.scores = scores::of_classes(&classes, &predicted, &scored, groups.as_deref());
            Predicted::Classification(classes)
        }
        Predictions::Values(predictions) => {
            let mut values = PredictedValues {
                predictions,
                intervals,
                scores: None,
            };
            values.scores = (rows.response.as_ref())
                .and_then(|actual| scores::of_values(&values, actual, &scored, groups.as_deref()));
            Predicted::Regression(values)
        }
    };
    let mut summary = PredictionSummary {
        rows: count,
        predicted,
        out_of_range: Vec::new(),
        shifts: Vec::new(),
        missing_values: Vec::new(),
        training_rows: is_known.iter().filter(|&&is_known| is_known).count(),
        training_rows_note: overlap.as_ref().and_then(Overlap::note),
    };
    let units = groups.as_ref().map_or(count, |groups| count_distinct(groups));
    compare_with_training(&mut summary, description, &rows, &labels, units);
    Ok(PredictedRows { rows, summary })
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
