//! Selecting features from one table, and predicting new rows with them.
//!
//! [`select`] chooses features and a model, and estimates how they do on new rows. [`fit`] only chooses, and is many
//! times as fast. Both take a table from a file or from memory.
//!
//! ```
//! use swarmsift::data::{ReadOptions, read};
//! use swarmsift::select::{Request, SelectOptions, select};
//!
//! let wine = read("../examples/data/wine.csv".as_ref(), &ReadOptions::default())?;
//! let request = Request { max_features: Some(3), repeats: Some(1), ..Request::default() };
//! let selection = select("wine", wine, &SelectOptions { request, ..SelectOptions::default() }, &mut ())?;
//! assert!(selection.summary.selected.len() <= 3 && selection.summary.better_than_chance);
//! # Ok::<(), swarmsift::Error>(())
//! ```

mod model;
mod output;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, mpsc};

use swarmsift_data::Samples;
use swarmsift_formats::{Loaded, ReadOptions};
use swarmsift_pipeline::FittedPipeline;
pub use swarmsift_report::PAGE;
use swarmsift_report::access::Access;
pub use swarmsift_report::selection::{prediction_text, prediction_warnings, selection_html, selection_text};
use swarmsift_select::{Procedure, Runs, TrainingData};
pub use swarmsift_select::{Request, SelectError, SplitChoice};
use swarmsift_store::Store;
pub use swarmsift_study::selection::*;
use swarmsift_study::{Plan, RunResult};
use swarmsift_text::Message;
pub use swarmsift_types::ModelChoice;

use crate::observer::POLL_INTERVAL;
use crate::study::open_store;
use crate::{Backend, Error, Observer, Result, Study};
pub use model::{Model, Predictions};
pub use output::Output;

/// What to select, where to compute it, and where to save it.
#[derive(Clone, Debug)]
pub struct SelectOptions {
    /// The selector, the model and their limits.
    pub request: Request,
    /// The options that the table was read with. New rows are read with its `transform` and the like.
    pub reading: ReadOptions,
    /// Where the cross-validation is computed.
    pub backend: Backend,
    /// Where [`select`] saves the report, the reduced table and the model.
    pub out: Option<Output>,
    /// Spells the options that the summary names. By default they are keys, as in a study file.
    pub spell: fn(&Message) -> String,
}

impl Default for SelectOptions {
    fn default() -> Self {
        Self {
            request: Request::default(),
            reading: ReadOptions::default(),
            backend: Backend::default(),
            out: None,
            spell: Message::to_string,
        }
    }
}

/// The result of [`select`].
#[derive(Clone, Debug)]
pub struct Selection {
    /// What was selected, and what to expect of it.
    pub summary: SelectionSummary,
    /// The model, fitted on all rows.
    pub model: Model,
}

/// Chooses features and a model on all rows of `table`, and estimates how that does on rows that it never saw.
pub fn select(name: &str, table: Loaded, options: &SelectOptions, observer: &mut dyn Observer) -> Result<Selection> {
    let data = TrainingData::new(name, table, &options.reading, &options.request)?;
    let procedure = Procedure::new(&data, &options.request)?;
    let estimate_plan = procedure.estimate_plan()?;
    options.backend.check()?;
    let mut runner = Runner::new(&data, &options.backend, observer);
    runner.folder = options.out.as_ref().map(Output::prepare).transpose()?;

    let needs_search = procedure.needs_search();
    let fitted = (!needs_search).then(|| runner.fit(&procedure, None)).transpose()?;
    // The estimate comes last, so that it is the study that a report on the store shows.
    let runs = Runs {
        sizes: runner.run(procedure.size_plan(fitted.as_ref())?)?,
        permutations: runner.run(procedure.permutation_plan()?)?,
        estimate: runner.run(Some(estimate_plan))?,
    };
    let fitted = match fitted {
        Some(fitted) => fitted,
        None => runner.fit(&procedure, Some(&runs.estimate[0][0]))?,
    };

    let mut summary = swarmsift_select::summarise(&procedure, &fitted, &runs)?;
    summary.verdict = swarmsift_report::selection::verdict(&summary);
    for message in summary.messages_mut() {
        *message = (options.spell)(message).into();
    }
    let features = fitted.features().to_vec();
    let model = Model::new(&data, fitted);
    let selection = Selection { summary, model };
    if let Some(out) = &options.out {
        out.save(&selection, &features, &data, &procedure, options.spell)?;
    }
    Ok(selection)
}

/// Chooses features and a model on all rows of `table`, as [`select`] does but with no estimate.
///
/// It computes on one thread of this machine, and saves nothing.
///
/// ```
/// use swarmsift::data::{MemoryTable, ReadOptions, Series};
/// use swarmsift::select::{SelectOptions, fit};
///
/// // The second column tells the classes apart.
/// let values = ndarray::Array2::from_shape_fn((40, 2), |(row, column)| [row % 3, row % 2 * 100 + row][column] as f64);
/// let classes = Series::text("class", (0..40).map(|row| Some(["low", "high"][row % 2])));
/// let table = MemoryTable::from_matrix(values.view()).with_label(classes).load(&ReadOptions::default())?;
/// let model = fit(table, &SelectOptions::default(), &mut ())?;
/// assert_eq!(model.features()[0].name, "col1");
///
/// let new_rows = ndarray::array![[0.0, 130.0], [1.0, 8.0]];
/// let predictions = model.predict(&MemoryTable::from_matrix(new_rows.view()), &ReadOptions::default())?;
/// assert_eq!(predictions.summary.predicted.classes().unwrap().predictions, ["high", "low"]);
/// # Ok::<(), swarmsift::Error>(())
/// ```
pub fn fit(table: Loaded, options: &SelectOptions, observer: &mut dyn Observer) -> Result<Model> {
    let data = TrainingData::new("data", table, &options.reading, &options.request)?;
    let procedure = Procedure::new(&data, &options.request)?;
    let mut runner = Runner::new(&data, &options.backend, observer);
    let search = runner.search(&procedure)?;
    let fitted = runner.fit(&procedure, search.as_ref())?;
    Ok(Model::new(&data, fitted))
}

/// The names of the features that [`fit`] chooses, in the table's order. It fits a model only if the choice needs one.
pub fn choose_features(table: Loaded, options: &SelectOptions, observer: &mut dyn Observer) -> Result<Vec<String>> {
    let data = TrainingData::new("data", table, &options.reading, &options.request)?;
    let procedure = Procedure::new(&data, &options.request)?;
    let mut runner = Runner::new(&data, &options.backend, observer);
    let name = |feature: usize| data.dataset.columns()[feature].name.clone();
    Ok(match runner.search(&procedure)? {
        Some(run) => Vec::from_iter(run.answer().selected.iter().map(|&feature| name(feature as usize))),
        None => Vec::from_iter(runner.fit(&procedure, None)?.features().iter().copied().map(name)),
    })
}

/// Computes the parts of one selection.
struct Runner<'a> {
    samples: Arc<Samples>,
    backend: &'a Backend,
    observer: &'a mut dyn Observer,
    /// Where the runs are stored, if not in memory.
    folder: Option<PathBuf>,
}

impl<'a> Runner<'a> {
    fn new(data: &TrainingData, backend: &'a Backend, observer: &'a mut dyn Observer) -> Self {
        Self {
            samples: Arc::new(data.dataset.samples().clone()),
            backend,
            observer,
            folder: None,
        }
    }

    /// The runs of `plan`, by algorithm and then by seed.
    fn run(&mut self, plan: Option<Plan>) -> Result<Vec<Vec<RunResult>>> {
        let Some(plan) = plan else { return Ok(Vec::new()) };
        let data = vec![self.samples.clone()];
        // The folder of the runs is as closed as the data.
        let store = open_store(self.folder.as_deref(), &Access::of(self.folder.as_deref()))?;
        let (id, store) = self.backend.compute(
            Study {
                plan,
                data,
                python: Default::default(),
                data_files: Vec::new(),
                access: Access::default(),
            },
            store,
            self.observer,
        )?;
        let plan = store.study(id)?.plan;
        (0..plan.algorithms.len())
            .map(|algorithm| runs_of(&store, &plan, algorithm))
            .collect()
    }

    /// The search on all rows, if the procedure needs one.
    fn search(&mut self, procedure: &Procedure) -> Result<Option<RunResult>> {
        let Some(spec) = procedure.search_run()? else {
            return Ok(None);
        };
        swarmsift_run::self_test()?;
        let (algorithm, samples) = (spec.settings.name.clone(), self.samples.clone());
        let searched =
            self.cancellable(|interrupt| swarmsift_run::last_search(spec, samples, interrupt).transpose())?;
        searched.map(Some).map_err(|error| Error::RunFailed {
            algorithm,
            reason: error.0,
        })
    }

    fn fit(&mut self, procedure: &Procedure, search: Option<&RunResult>) -> Result<FittedPipeline> {
        swarmsift_run::test_pipeline()?;
        self.cancellable(|interrupt| procedure.fit(search, interrupt))
    }

    /// Does `work` on a thread of its own, so that this one can ask the observer whether to interrupt it.
    fn cancellable<T: Send>(&mut self, work: impl FnOnce(&AtomicBool) -> Option<T> + Send) -> Result<T> {
        let (interrupt, (sender, receiver)) = (&AtomicBool::new(false), mpsc::channel());
        let done = std::thread::scope(|scope| {
            scope.spawn(move || sender.send(work(interrupt)).is_ok());
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Err(mpsc::RecvTimeoutError::Timeout) => {
                        if self.observer.is_cancelled() {
                            interrupt.store(true, Ordering::Relaxed);
                        }
                    }
                    ended => return ended.ok().flatten(),
                }
            }
        });
        done.ok_or(Error::FitInterrupted)
    }
}

/// The runs of one algorithm on the plan's only dataset, by seed.
fn runs_of(store: &Store, plan: &Plan, algorithm: usize) -> Result<Vec<RunResult>> {
    let cell = plan.cell(0, algorithm);
    let mut results: HashMap<u64, RunResult> = store.results(cell)?.into_iter().collect();
    match plan.seeds.iter().map(|seed| results.remove(seed)).collect() {
        Some(runs) => Ok(runs),
        None => Err(Error::RunFailed {
            algorithm: plan.algorithms[algorithm].settings.name.clone(),
            reason: store
                .failures(cell)?
                .pop()
                .map_or("it left no result".to_owned(), |(_, reason)| reason),
        }),
    }
}
