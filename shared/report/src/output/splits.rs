//! `splits/`: the fold or test set of each row under each seed, so that a result can be checked in another tool.

use std::collections::BTreeMap;

use swarmsift_data::Targets;
use swarmsift_store::Store;
use swarmsift_study::{Protocol, RowRole};

use crate::ReportError;
use crate::folder::{Folder, WriteError};
use crate::results::grid::ResultGrid;
use crate::sheet::Value;

pub fn write(store: &Store, results: &ResultGrid, folder: &mut Folder) -> Result<(), ReportError> {
    let plan = results.plan;
    let folds_of = |algorithm: usize| plan.algorithms[algorithm].fitness.folds;
    // Algorithms with another number of inner folds than the first get files of their own, where files show those.
    let shows_inner_folds = matches!(results.protocol(), Protocol::Holdout | Protocol::CvOnly);
    let positions = results.algorithms[..results.computed()]
        .iter()
        .map(|view| view.position_in_plan);
    let other_fold_counts: BTreeMap<_, usize> = positions
        .filter(|&a| shows_inner_folds && folds_of(a) != folds_of(0))
        .map(|a| (folds_of(a), a))
        .collect();

    for dataset in &results.datasets {
        let targets = store.targets(dataset.entry.digest)?;
        let splits_by_seed = |algorithm| {
            let targets = &targets;
            plan.seeds
                .iter()
                .map(move |&seed| plan.splits(targets, algorithm, seed))
        };
        let subfolders = other_fold_counts
            .iter()
            .map(|(folds, &algorithm)| (format!("{folds}-folds/"), algorithm));
        for (subfolder, algorithm) in [(String::new(), 0)].into_iter().chain(subfolders) {
            let columns: Vec<_> = splits_by_seed(algorithm)
                .map(|splits| splits.map(|splits| splits.roles()))
                .collect::<Result<_, _>>()?;
            let cell = |placement: &RowRole| match *placement {
                RowRole::Fold(fold) => Value::from(fold),
                side => Value::from(side.to_string()),
            };
            write_columns(
                folder,
                &format!("splits/{subfolder}{}.csv", dataset.file_stem),
                &plan.seeds,
                &columns,
                cell,
            )?;
        }
        if plan.validation.shuffle_labels {
            let columns: Vec<_> = splits_by_seed(0)
                .map(|splits| splits.map(|splits| target_cells(&splits.targets)))
                .collect::<Result<_, _>>()?;
            let name = format!("splits/shuffled-labels/{}.csv", dataset.file_stem);
            write_columns(folder, &name, &plan.seeds, &columns, Value::clone)?;
        }
    }
    Ok(())
}

/// Each row's value, or the position of its class.
fn target_cells(targets: &Targets) -> Vec<Value<'static>> {
    match &targets.response {
        Some(response) => response.iter().map(|&value| value.into()).collect(),
        None => targets.labels.iter().map(|&class| class.into()).collect(),
    }
}

/// Writes a CSV file with a column for each seed.
fn write_columns<T>(
    folder: &mut Folder,
    name: &str,
    seeds: &[u64],
    columns: &[Vec<T>],
    cell: impl Fn(&T) -> Value<'static>,
) -> Result<(), WriteError> {
    let mut sheet = folder.sheet(name, seeds.iter().map(|seed| format!("seed_{seed}")))?;
    for row in 0..columns[0].len() {
        sheet.row(columns.iter().map(|column| cell(&column[row])))?;
    }
    sheet.finish()
}
