//! `predictions/`: what each run predicted for each row that its scores come from.

use swarmsift_store::Store;
use swarmsift_study::{PackedPredictions, Protocol};
use swarmsift_types::Predictions;

use crate::folder::{Folder, SheetFile};
use crate::results::Analysis;
use crate::results::grid::ResultGrid;
use crate::results::held_out::reported_rows;
use crate::results::run_group::in_seed_order;
use crate::sheet::{Sheet, Value};
use crate::{ReportError, values};

/// With more fields in all, the files would take longer to write than the rest of the report.
const MAX_FIELDS_UNASKED: usize = 10_000_000;

/// When a report includes the predictions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PredictionFiles {
    /// Unless they are over about a million rows.
    #[default]
    IfSmall,
    /// However many they are.
    Always,
}

/// Writes a file for each dataset, and each judge, that has predictions. Returns false if they are too many.
pub fn write(
    store: &Store,
    analysis: &Analysis,
    when: PredictionFiles,
    folder: &mut Folder,
) -> Result<bool, ReportError> {
    let all = || {
        [analysis]
            .into_iter()
            .chain(&analysis.judges)
            .map(|analysis| &analysis.results)
    };
    let datasets = || all().flat_map(|results| (0..results.datasets.len()).map(move |dataset| (results, dataset)));
    let fields = |(results, dataset): (&ResultGrid, usize)| {
        let of_dataset = &results.datasets[dataset];
        let runs: usize = of_dataset.runs[..results.computed()]
            .iter()
            .map(|runs| runs.finished.len())
            .sum();
        runs * of_dataset.splits.reported_rows[1] * header(results, dataset).len()
    };
    if when == PredictionFiles::IfSmall && datasets().map(fields).sum::<usize>() > MAX_FIELDS_UNASKED {
        return Ok(false);
    }
    for (results, dataset) in datasets() {
        let judge = results
            .judge
            .as_ref()
            .map_or(String::new(), |judge| format!("judge-{}/", judge.stem));
        let name = format!("predictions/{judge}{}.csv", results.datasets[dataset].file_stem);
        let mut file: Option<SheetFile> = None;
        for_each_row(store, results, dataset, |row| {
            let file = match &mut file {
                Some(file) => file,
                unopened => unopened.insert(folder.sheet(&name, header(results, dataset))?),
            };
            Ok(file.row(row)?)
        })?;
        file.map(SheetFile::finish).transpose()?;
    }
    Ok(true)
}

/// One dataset's file, in memory.
pub fn csv(store: &Store, results: &ResultGrid, dataset: usize) -> Result<Vec<u8>, ReportError> {
    const IN_MEMORY: &str = "rows of equal length can be written to memory";
    let mut sheet = Sheet::new(Vec::new(), header(results, dataset)).expect(IN_MEMORY);
    for_each_row(store, results, dataset, |row| {
        sheet.row(row).expect(IN_MEMORY);
        Ok(())
    })?;
    Ok(sheet.finish().expect(IN_MEMORY))
}

fn header(results: &ResultGrid, dataset: usize) -> Vec<String> {
    let classes = results.datasets[dataset].entry.classes.iter();
    let first = ["dataset", "algorithm", "seed", "fold", "row", "actual", "predicted"].map(str::to_owned);
    first
        .into_iter()
        .chain(classes.map(|class| format!("p_{class}")))
        .collect()
}

fn for_each_row(
    store: &Store,
    results: &ResultGrid,
    dataset: usize,
    mut write: impl FnMut(&mut dyn Iterator<Item = Value>) -> Result<(), ReportError>,
) -> Result<(), ReportError> {
    let entry = results.datasets[dataset].entry;
    let (targets, has_folds) = (store.targets(entry.digest)?, results.protocol() == Protocol::NestedCv);
    let classes: Vec<Value> = entry.classes.iter().map(|class| Value::number_or_text(class)).collect();
    let class = |class: u32| classes.get(class as usize).cloned().unwrap_or(Value::Missing);
    for (algorithm, view) in results.algorithms[..results.computed()].iter().enumerate() {
        let runs = results.runs((dataset, algorithm));
        let mut write_run = |seed, packed: &PackedPredictions| -> Result<(), ReportError> {
            let Some(by_search) = packed.unpack() else {
                return Ok(());
            };
            let splits = results.plan.splits(&targets, view.position_in_plan, seed)?;
            for (fold, (rows, predictions)) in reported_rows(&splits).into_iter().zip(&by_search).enumerate() {
                for (position, &row) in rows.iter().enumerate() {
                    let (actual, predicted, shares) = match predictions {
                        Predictions::Classes { labels, probabilities } => (
                            class(splits.targets.labels[row]),
                            labels.get(position).map(|&label| class(label)),
                            probabilities.as_deref().unwrap_or_default(),
                        ),
                        Predictions::Values(values) => (
                            splits.targets.response.as_ref().map(|response| response[row]).into(),
                            values.get(position).map(|&value| value.into()),
                            &[][..],
                        ),
                    };
                    let share = |class| Value::from(shares.get(position * classes.len() + class).copied());
                    let first = values![
                        &entry.name,
                        view.label,
                        seed,
                        has_folds.then_some(fold),
                        row,
                        actual,
                        predicted
                    ];
                    write(&mut first.into_iter().chain((0..classes.len()).map(share)))?;
                }
            }
            Ok(())
        };
        match results.judge.as_ref().zip(runs.cell) {
            Some((judge, cell)) => {
                for (seed, judgement) in in_seed_order(&runs.seeds(), store.judgements(cell, judge.id)?) {
                    write_run(seed, &judgement.predictions)?;
                }
            }
            None => {
                for seed in runs.seeds() {
                    if let Some(detail) = runs.read_detail(store, seed)? {
                        write_run(seed, &detail.predictions)?;
                    }
                }
            }
        }
    }
    Ok(())
}
