//! A fixed test file, read as the training file was and put after its rows.

use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexSet;
use ndarray::{Axis, concatenate};
use swarmsift_data::{Dataset, GivenSplits, Targets};
use swarmsift_text::Message;

use super::NewRows;
use crate::error::{Error, Result, bail, count, quote, quote_some};
use crate::options::ReadOptions;
use crate::reading::Loaded;
use crate::training_schema::TrainingSchema;

/// A training file and its test file as one dataset.
#[derive(Clone, Debug)]
pub struct TrainAndTest {
    /// The training rows and then the test rows, with that as its given split.
    pub dataset: Dataset,
    /// The number of test rows.
    pub test_rows: usize,
    /// How many of them have the same features as a training row.
    pub copies: usize,
    /// Choices made in reading the test file, a sentence each.
    pub notes: Vec<Message>,
}

/// `options` are those that gave `train`, but with the test file's own `label_file`.
pub(crate) fn read(path: &Path, train: &Loaded, options: &ReadOptions) -> Result<TrainAndTest> {
    let Loaded { dataset, reading } = train;
    let schema = TrainingSchema::of(train, options);
    let test = super::read_new_rows(path, options, dataset.columns(), &reading.label, &schema)?;
    let (rows, targets) = joint_targets(train, &test)?;
    if rows.is_empty() {
        bail!("no row has a label");
    }
    let targets = targets.with_groups(joint_groups(train, &test, &rows)?);

    let (training, testing) = (dataset.samples().values(), test.values.select(Axis(0), &rows));
    let values = concatenate![Axis(0), training, testing];
    let split = GivenSplits::train_then_test(training.nrows(), rows.len());
    let dataset = Dataset::with_targets(values, dataset.columns().to_vec(), targets, dataset.classes().to_vec())
        .and_then(|dataset| dataset.with_given_splits(split))
        .map_err(|error| Error::new(error.to_string()))?;

    let mut notes = test.notes;
    if let unlabelled @ 1.. = test.values.nrows() - rows.len() {
        notes.push(format!("Left out {} with no label to score.", count(unlabelled, "test row")).into());
    }
    let bytes_of = |row| bytemuck::cast_slice::<f64, u8>(dataset.samples().row(row));
    let in_training: HashSet<&[u8]> = (0..training.nrows()).map(bytes_of).collect();
    let test_rows = training.nrows()..dataset.samples().rows();
    let copies = test_rows.filter(|&row| in_training.contains(bytes_of(row))).count();
    Ok(TrainAndTest {
        copies,
        test_rows: rows.len(),
        dataset,
        notes,
    })
}

/// The test rows that have a label, and the targets of the training rows and then of those.
fn joint_targets(Loaded { dataset, reading }: &Loaded, test: &NewRows) -> Result<(Vec<usize>, Targets)> {
    let (training, classes) = (dataset.samples().targets(), dataset.classes());
    if let (Some(trained), Some(tested)) = (&training.response, &test.response) {
        let rows = Vec::from_iter((0..tested.len()).filter(|&row| !tested[row].is_nan()));
        // The training rows keep their strata, so that no test value bears on their folds.
        let mut targets = training.clone();
        targets.labels.resize(trained.len() + rows.len(), 0);
        targets.response = Some(
            trained
                .iter()
                .copied()
                .chain(rows.iter().map(|&row| tested[row]))
                .collect(),
        );
        return Ok((rows, targets));
    }
    let (Some(codes), Some(names)) = (test.class_codes(classes), &test.labels) else {
        bail!(
            "it has no label column {}; a test file needs its labels, in that column or in a `test_label_file`",
            quote(&reading.label)
        );
    };
    let unknown = (codes.iter().zip(names)).filter(|(code, _)| **code == Some(classes.len()));
    let unknown: IndexSet<&String> = unknown.filter_map(|(_, name)| name.as_ref()).collect();
    if !unknown.is_empty() {
        bail!(
            "it has labels that no training row has: {}; the classes are {}. To leave those rows out, give `ignore_classes`",
            quote_some(unknown),
            quote_some(classes)
        );
    }
    let rows = Vec::from_iter((0..codes.len()).filter(|&row| codes[row].is_some()));
    let tested = codes.iter().flatten().map(|&code| code as u32);
    let labels = training.labels.iter().copied().chain(tested).collect();
    Ok((rows, Targets::of_classes(labels, classes.len())))
}

/// The groups of the training rows and then of `rows`. A test row that names no group is one of its own.
fn joint_groups(Loaded { dataset, reading }: &Loaded, test: &NewRows, rows: &[usize]) -> Result<Option<Vec<u32>>> {
    let Some(mut groups) = dataset.samples().targets().groups.clone() else {
        return Ok(None);
    };
    let name_of = |row: usize| test.groups.as_ref().and_then(|names| names[row].as_ref());
    let in_training: HashSet<&String> = reading.group_names.iter().collect();
    let shared: IndexSet<&String> = (rows.iter().filter_map(|&row| name_of(row)))
        .filter(|name| in_training.contains(name))
        .collect();
    if !shared.is_empty() {
        bail!(
            "the training file has rows of {} too ({}), so these rows are not independent of it",
            count(shared.len(), "group"),
            quote_some(shared)
        );
    }
    let (first, mut new) = (groups.iter().max().map_or(0, |last| last + 1), IndexSet::new());
    groups.extend(
        rows.iter()
            .map(|&row| first + new.insert_full(name_of(row).ok_or(row)).0 as u32),
    );
    Ok(Some(groups))
}
