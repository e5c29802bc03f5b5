//! Estimates the memory of a run, before any of it is computed.
//!
//! The estimates err high, since the scheduler fills workers by them. A model states its needs in [`model_memory`],
//! and an algorithm in `swarmsift_search`'s `memory.rs`. The test `tests/footprint.rs` holds both to the real peak.

use swarmsift_data::{Samples, Task};
use swarmsift_study::job::MemoryNeed;
use swarmsift_study::limits::MAX_STATE_BYTES;
use swarmsift_study::{DatasetEntry, Plan, Protocol, RunId, RunSpec};
use swarmsift_types::ModelSpec;

/// Small buffers that do not grow with the data.
const BASE_BYTES: u64 = 1 << 20;
/// A Python interpreter with NumPy, or another program, and the data that it caches.
const PROCESS_BYTES: u64 = 128 << 20;
/// While a run is saved, there are a buffer that grows by doubling, and a copy of it.
const COPIES_TO_SAVE: u64 = 3;
/// One migration in a stored result, with the names of its fields.
const STORED_MIGRATION_BYTES: u64 = 64;
/// A predicted value and the ends of its interval take as much as the probabilities of this many classes.
const CLASSES_OF_REGRESSION: u64 = 3;

/// The size of a dataset.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub rows: u64,
    pub features: u64,
    pub classes: u64,
}

impl From<&DatasetEntry> for Shape {
    fn from(dataset: &DatasetEntry) -> Self {
        Self {
            rows: dataset.rows as u64,
            features: dataset.features() as u64,
            classes: counted_classes(dataset.task, dataset.classes.len()),
        }
    }
}

impl From<&Samples> for Shape {
    fn from(samples: &Samples) -> Self {
        Self {
            rows: samples.rows() as u64,
            features: samples.features() as u64,
            classes: counted_classes(samples.targets().task(), samples.targets().classes),
        }
    }
}

fn counted_classes(task: Task, classes: usize) -> u64 {
    match task {
        Task::Classification => classes as u64,
        Task::Regression => CLASSES_OF_REGRESSION,
    }
}

impl Shape {
    fn values(self) -> u64 {
        self.rows * self.features
    }

    fn dataset_bytes(self) -> u64 {
        8 * self.values() + 16 * self.rows + self.features
    }

    /// The scaled rows of one search with their scaler and lists of rows, and the model's copy of them.
    pub(crate) fn split_bytes(self, model: &ModelSpec) -> u64 {
        4 * self.values() + 64 * (self.features + 2 * self.rows) + model_memory(model, self).0
    }
}

/// Upper estimates of the memory of one run, in bytes.
#[derive(Clone, Copy, Debug)]
pub struct Footprint {
    /// What an Advance job needs.
    pub advance: MemoryNeed,
    /// What a Score job needs. `None` for a run whose work is in its steps, and which therefore belongs whole on a
    /// worker: one that fits pipelines, or runs the user's code.
    pub score: Option<MemoryNeed>,
    /// Its saved state. `None` if that is too large, so that the run is never saved.
    pub state: Option<u64>,
    /// Its stored result.
    pub result: u64,
}

impl Footprint {
    /// That of a run in a plan, and of any that differs only in its seed.
    pub fn of(plan: &Plan, run: RunId) -> Self {
        Self::new(&plan.spec(run), (&plan.datasets[run.dataset as usize]).into())
    }

    /// What a judge needs to score a run on `dataset`. It copies only the selected features, which may be all.
    pub fn of_judging(model: &ModelSpec, spec: &RunSpec, dataset: &DatasetEntry) -> MemoryNeed {
        let all = Shape::from(dataset);
        let selected = Shape {
            features: swarmsift_search::max_subset_size(&spec.settings, dataset.features()) as u64,
            ..all
        };
        let process = model.python_code().map_or(0, |_| PROCESS_BYTES + all.dataset_bytes());
        MemoryNeed {
            dataset: all.dataset_bytes(),
            run: selected.dataset_bytes() + 4 * selected.values() + selected.split_bytes(model) + process,
            thread: BASE_BYTES + model_memory(model, selected).1 + 48 * all.rows * (all.classes + 1),
            message: 16 * spec.validation.searches() as u64 * selected.features,
        }
    }

    pub fn new(spec: &RunSpec, shape: Shape) -> Self {
        let Shape { rows, features, .. } = shape;
        let search = swarmsift_search::memory(&spec.settings, spec.budget, rows as usize, features as usize);
        let subsets = (spec.validation.searches() as u64 + 1) * 5 * features;
        let predictions = rows * (8 + 9 * shape.classes);
        let result = (64 << 10) + subsets + predictions + search.migrations * STORED_MIGRATION_BYTES;
        let state = Some(search.state + subsets + predictions).filter(|&bytes| bytes <= MAX_STATE_BYTES);

        let split = shape.split_bytes(&spec.fitness.model);
        let score = MemoryNeed {
            dataset: shape.dataset_bytes(),
            run: split,
            thread: BASE_BYTES + model_memory(&spec.fitness.model, shape).1,
            message: 0,
        };
        let fits_pipelines = spec.pipeline.is_some() && spec.validation.protocol != Protocol::CvOnly;
        let runs_own_code = !spec.python_needs().is_empty() || spec.settings.runs_command();
        // Saving, testing a subset on a split of its own and fitting a pipeline never happen at once.
        let passing = [
            state.map_or(0, |bytes| COPIES_TO_SAVE * bytes),
            split + 3 * result,
            if fits_pipelines { pipeline_memory(shape) } else { 0 },
        ];
        let process = if runs_own_code {
            PROCESS_BYTES + score.dataset
        } else {
            0
        };
        Self {
            advance: MemoryNeed {
                run: split + search.state + search.scratch + passing.into_iter().max().unwrap_or(0) + process,
                message: state.unwrap_or(0),
                ..score
            },
            score: (!fits_pipelines && !runs_own_code).then_some(score),
            state,
            result,
        }
    }
}

/// What a model needs as a fitness: the bytes that it keeps for a split, and those of each thread that scores a mask.
fn model_memory(model: &ModelSpec, shape: Shape) -> (u64, u64) {
    let Shape { rows, features, .. } = shape;
    let values = shape.values();
    match model {
        // Columns are padded to whole vectors. Distances between all pairs of rows are cached for small tables.
        ModelSpec::Knn { .. } => {
            let padded = rows.next_multiple_of(16) * features;
            let pairs = rows.next_multiple_of(16).min(2048).pow(2);
            (
                5 * padded + 48 * features,
                4 * padded + 48 * features + 4 * pairs + 512 * rows,
            )
        }
        // What an estimator holds is not known. This allows for scikit-learn itself, and a few copies of the rows.
        ModelSpec::Python(_) => (4 * values, (128 << 20) + 48 * values),
        // Any other is taken to copy the rows for each fit, and to solve a system over its rows or its features.
        _ => {
            let side = rows.min(2000).max(features.min(rows));
            (16 * values, 32 * values + 24 * side * side + 32 * rows * shape.classes)
        }
    }
}

/// A pipeline copies the rows for its folds, and solves systems of up to 2,000 rows.
fn pipeline_memory(shape: Shape) -> u64 {
    (16 << 20)
        + 40 * shape.values()
        + 32 * shape.rows.min(2000).pow(2)
        + 256 * (shape.features + shape.rows * shape.classes)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;
    use swarmsift_data::{Column, ColumnKind, Dataset, Targets};

    use super::*;

    #[test]
    fn a_plan_and_a_worker_count_a_regression_alike() {
        let column = Column {
            name: "x".to_owned(),
            kind: ColumnKind::Numeric,
        };
        let targets = Targets::continuous((0..100).map(f64::from).collect());
        let dataset = Dataset::with_targets(Array2::zeros((100, 1)), vec![column], targets, Vec::new()).unwrap();
        let planned = Shape::from(&DatasetEntry::new("table".to_owned(), &dataset));
        assert_eq!([planned.classes, Shape::from(dataset.samples()).classes], [3, 3]);
    }
}
