//! How many rows a study's splits really hold out. Groups and given splits can make that differ from what was asked.

use swarmsift_store::Store;
use swarmsift_study::{Plan, Protocol, SearchRows, Splits};

use super::grid::ResultGrid;
use crate::ReportError;
use crate::text::count;

/// The shape of one dataset's splits.
#[derive(Clone, Copy)]
pub struct SplitShape {
    /// The ratio of test rows to training rows, where rows are held out and differ from split to split.
    pub test_to_train: Option<f64>,
    /// The fewest and the most rows that a run reports on.
    pub reported_rows: [usize; 2],
    /// The searches of a run that have test rows.
    test_sets: usize,
    is_grouped: bool,
    /// Whether there are several seeds, and all have the same test rows.
    pub is_fixed: bool,
}

impl SplitShape {
    pub fn read(store: &Store, plan: &Plan, dataset: usize) -> Result<Self, ReportError> {
        let targets = store.targets(plan.datasets[dataset].digest)?;
        let is_grouped = targets.groups.is_some();
        let is_given = targets.given_splits.is_some();
        // Without groups, the splits that seeds draw have one size.
        let seeds = plan
            .seeds
            .iter()
            .take(if is_grouped || is_given { usize::MAX } else { 3 });
        let (mut test, mut train, mut first) = (0, 0, None);
        let mut shape = Self {
            test_to_train: None,
            reported_rows: [usize::MAX, 0],
            test_sets: 0,
            is_grouped,
            is_fixed: is_given && plan.seeds.len() > 1,
        };
        for &seed in seeds {
            let splits = plan.splits(&targets, plan.control, seed)?;
            let rows = reported_rows(&splits).iter().map(|rows| rows.len()).sum::<usize>();
            shape.reported_rows = [shape.reported_rows[0].min(rows), shape.reported_rows[1].max(rows)];
            let tested = Vec::from_iter(splits.searches.iter().filter(|search| !search.test.is_empty()));
            test += tested.iter().map(|search| search.test.len()).sum::<usize>();
            train += tested.iter().map(|search| search.train.len()).sum::<usize>();
            shape.test_sets = tested.len();
            let test_sets = Vec::from_iter(tested.iter().map(|search| search.test.clone()));
            shape.is_fixed &= !test_sets.is_empty() && *first.get_or_insert_with(|| test_sets.clone()) == test_sets;
        }
        if plan.validation.protocol.is_held_out() && !shape.is_fixed {
            shape.test_to_train = Some(test as f64 / train as f64);
        }
        Ok(shape)
    }
}

/// The rows whose predictions a run reports: the test rows of each search that has any, or else all rows.
pub fn reported_rows(splits: &Splits) -> Vec<&[usize]> {
    match &splits.searches[..] {
        [SearchRows { train, test, .. }] if test.is_empty() => vec![train],
        searches => Vec::from_iter(
            searches
                .iter()
                .map(|search| &search.test[..])
                .filter(|rows| !rows.is_empty()),
        ),
    }
}

/// Says which rows the scores come from, as a clause.
pub fn describe_protocol(results: &ResultGrid) -> String {
    let validation = results.plan.validation;
    let shapes = || results.datasets.iter().map(|dataset| dataset.splits);
    let source = match validation.protocol {
        Protocol::Holdout => format!("{}, which the search never saw", describe_test_rows(results)),
        Protocol::NestedCv => {
            let folds = range(shapes().map(|shape| shape.test_sets as f64), "");
            format!("{folds} outer folds, which the searches never saw")
        }
        Protocol::CvOnly => "the same cross-validation that the search optimised".to_owned(),
        Protocol::TestAsFitness => format!("the same {} that the search optimised", describe_test_rows(results)),
    };
    let remarks = [
        (shapes().all(|shape| shape.is_grouped), ", groups kept whole"),
        (shapes().all(|shape| shape.is_fixed), ", one fixed split"),
        (!validation.stratify, ", not stratified"),
        (validation.shuffle_labels, ", labels shuffled"),
    ];
    let remarks: String = remarks
        .iter()
        .filter(|remark| remark.0)
        .map(|remark| remark.1)
        .collect();
    let seeds = count(results.plan.seeds.len(), "seed");
    format!("it comes from {source} ({}, {seeds}{remarks})", validation.protocol)
}

/// The share that was asked for, if the splits miss it only by rounding to whole rows, and otherwise the real shares.
fn describe_test_rows(results: &ResultGrid) -> String {
    let asked = results.plan.validation.test_share;
    let splits = || {
        let datasets = results.datasets.iter();
        datasets.flat_map(|dataset| (dataset.splits.reported_rows).map(|test| (test as f64, dataset.entry.rows as f64)))
    };
    if splits().all(|(test, rows)| (test - asked * rows).abs() < (0.005 * rows).max(1.0)) {
        return format!("{}% of the rows", (asked * 1000.0).round() / 10.0);
    }
    let percentages = splits().map(|(test, rows)| (100.0 * test / rows).round());
    format!("{} of the rows", range(percentages, "%"))
}

/// Such as `20% to 35%`, or `20%` if all values are equal.
fn range(values: impl Iterator<Item = f64>, unit: &str) -> String {
    let [low, high] = values.fold([f64::INFINITY, 0.0], |[low, high], value| {
        [low.min(value), value.max(high)]
    });
    match low == high {
        true => format!("{low}{unit}"),
        false => format!("{low}{unit} to {high}{unit}"),
    }
}
