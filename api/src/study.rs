//! Planning and running a study.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use swarmsift_data::Samples;
use swarmsift_host::HostPool;
use swarmsift_report::access::Access;
use swarmsift_run::{BuiltIn, estimate_time, planned_evaluations};
use swarmsift_store::{FILE_NAME, Store, Writer};
use swarmsift_study::spec::{Table, from_table};
use swarmsift_study::{Plan, RunId, StudyId, StudySpec, find_by_label};
use swarmsift_text::{did_you_mean, option};

use crate::catalogue::Cache;
use crate::data::read_text;
use crate::memory::{largest_run, memory_for_jobs};
use crate::sources::Sources;
use crate::threads::{thread_count, thread_pool};
use crate::{Backend, Error, Event, Observer, Result, Results};

/// Reads a study file, without its data. The spec can be changed before it is planned.
pub fn read_spec(path: &Path) -> Result<StudySpec> {
    Ok(StudySpec::from_toml(&read_text(path)?, path)?)
}

/// Makes options, such as [`ReadOptions`](crate::data::ReadOptions), from settings by their keys.
///
/// Its errors are worded as a study file's are.
pub fn from_settings<T: DeserializeOwned>(settings: &Table) -> Result<T> {
    from_table(settings, &[]).map_err(|error| Error::invalid(error.message))
}

/// A study that is checked and has its data, ready to run. Clones share the data.
///
/// ```
/// use swarmsift::{RunOptions, Seeds, Study, read_spec};
///
/// let mut spec = read_spec("../examples/quickstart.toml".as_ref())?;
/// spec.seeds = Seeds::List(vec![7]);
/// spec.datasets.truncate(1);
/// let folder = tempfile::tempdir().unwrap();
/// let options = RunOptions { out: Some(folder.path().into()), ..RunOptions::default() };
///
/// Study::new(&spec)?.run(&options, &mut ())?;
/// assert!(folder.path().join("runs.csv").exists());
/// assert_eq!(Study::new(&spec)?.forecast(&options)?.runs_to_do, 0);
/// # Ok::<(), swarmsift::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Study {
    pub(crate) plan: Plan,
    /// In the order of the plan's datasets.
    pub(crate) data: Vec<Arc<Samples>>,
    /// Its Python code, as it was when the study was planned.
    pub(crate) python: Arc<HostPool>,
    /// The user's files that hold its data.
    pub(crate) data_files: Vec<PathBuf>,
    /// Who may read its data, splits and imported results, and so its results.
    pub(crate) access: Access,
}

/// How to run a study. By default it runs on all of this machine's cores, and its results stay in memory.
#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// Where the runs are computed.
    pub backend: Backend,
    /// The results folder, which gets the store, the tables and the report. Runs that it has are not computed again.
    pub out: Option<PathBuf>,
    /// The labels of algorithms whose stored runs are computed again all the same.
    pub redo: Vec<String>,
    /// Lets the study start the programs that its `command` keys name, and run its `python` code.
    pub allow_commands: bool,
}

/// What running a study would take.
#[derive(Clone, Debug, Serialize)]
pub struct Forecast {
    /// The label of each algorithm, with sweeps multiplied out.
    pub algorithms: Vec<String>,
    /// All of the study's runs.
    pub runs: usize,
    /// The runs that are not stored yet. The other fields are about these.
    pub runs_to_do: usize,
    /// About how many masks they score.
    pub evaluations: u64,
    /// The threads of this machine that the time is for.
    pub threads: usize,
    /// A rough time, which leaves out the judges, and the runs of commands and of Python code.
    pub seconds: f64,
    /// The bytes that the largest of them may need, with its dataset. A worker must have that much for its jobs.
    pub memory_per_run: u64,
    /// The bytes that it takes to keep all threads busy. With less, fewer runs are computed at once.
    pub memory: u64,
    /// Whether each of them fits in the memory of this process. The time leaves out those that do not.
    pub fits: bool,
}

impl Study {
    /// Checks `spec` and reads its data. Python code that it names is read too, and not run.
    pub fn new(spec: &StudySpec) -> Result<Self> {
        Self::load(spec, &Cache::default(), &mut ())
    }

    /// Reads a study file and its data.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        Self::new(&read_spec(path.as_ref())?)
    }

    /// As [`Study::new`], but takes benchmark sets from `cache` and tells `observer` how each file was read.
    pub fn load(spec: &StudySpec, cache: &Cache, observer: &mut dyn Observer) -> Result<Self> {
        Self::load_with_python(spec, HostPool::default(), cache, observer)
    }

    /// As [`Study::load`], for a study that names Python objects which were put into `python`.
    pub fn load_with_python(
        spec: &StudySpec,
        mut python: HostPool,
        cache: &Cache,
        observer: &mut dyn Observer,
    ) -> Result<Self> {
        let mut sources = Sources {
            cache,
            observer,
            files: Vec::new(),
            other_files: Vec::new(),
        };
        let (plan, data) = spec.plan(&BuiltIn, &mut sources, &mut python)?;
        let access = Access::of(sources.files.iter().chain(&sources.other_files).map(PathBuf::as_path));
        python.offer(plan.python_needs());
        let python = Arc::new(python);
        Ok(Self {
            plan,
            data,
            python,
            data_files: sources.files,
            access,
        })
    }

    /// Its datasets, algorithms and seeds, with every default filled in.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Computes the runs that are not stored yet, and writes the report if there is a results folder.
    ///
    /// A run that fails is no error of this call: the results list it, and running the study again retries it.
    pub fn run(self, options: &RunOptions, observer: &mut dyn Observer) -> Result<Results> {
        let redone = self.redone(options)?;
        let runs_own_code = self.plan.runs_commands() || self.plan.runs_python();
        if matches!(options.backend, Backend::Local { .. }) && runs_own_code && !options.allow_commands {
            return Err(Error::CommandsNotAllowed);
        }
        options.backend.check()?;
        // A folder that cannot be written should be known now, not hours from now.
        let mut store = open_store(options.out.as_deref(), &self.access)?;
        if let Some(id) = self.outdated_study(store.reader())? {
            observer.notify(Event::EarlierStudyKept { id });
        }
        store.forget(redone.iter().map(|&run| self.plan.key(run)))?;
        let (id, store) = options.backend.compute(self, store, observer)?;
        Results::conclude(store, id, options.out.as_deref())
    }

    /// Counts what [`Study::run`] would compute, and estimates its time on this machine. That takes up to a few seconds.
    pub fn forecast(&self, options: &RunOptions) -> Result<Forecast> {
        let plan = &self.plan;
        let mut to_do = self.redone(options)?;
        match options.out.as_deref().map(Store::open) {
            Some(Ok(store)) => to_do.extend(store.unfinished(plan)?.into_iter().map(|(run, _)| run)),
            Some(Err(error)) if !matches!(error.kind, swarmsift_store::StoreErrorKind::Missing) => {
                return Err(error.into());
            }
            _ => to_do.extend(plan.runs()),
        }
        let to_do = Vec::from_iter(to_do);
        let (threads, memory) = match options.backend {
            Backend::Local { threads, memory } => (thread_count(threads)?, memory),
            Backend::Cluster { .. } => (thread_count(None)?, None),
        };
        let of_cell = |runs: &[RunId]| planned_evaluations(plan, runs[0]).saturating_mul(runs.len() as u64);
        let free = memory_for_jobs(memory, &thread_pool(Some(NonZeroUsize::MIN))?);
        let time = estimate_time(plan, &self.data, &to_do, free).map_err(Error::internal)?;
        let largest = largest_run(plan, to_do.chunk_by(RunId::shares_cell).map(|runs| runs[0]));
        let data: u64 = plan.datasets.iter().map(|dataset| dataset.bytes).sum();
        Ok(Forecast {
            fits: largest.total() - largest.dataset <= free,
            memory_per_run: largest.total(),
            memory: data + (largest.total() - largest.dataset) * threads.min(to_do.len()) as u64,
            algorithms: plan.algorithms.iter().map(|config| config.label.clone()).collect(),
            runs: plan.run_count(),
            runs_to_do: to_do.len(),
            evaluations: to_do
                .chunk_by(RunId::shares_cell)
                .map(of_cell)
                .fold(0, u64::saturating_add),
            threads,
            seconds: time.as_secs_f64() / threads as f64,
        })
    }

    /// The folder's latest study, if it has this one's name and was run by other code.
    fn outdated_study(&self, store: &Store) -> Result<Option<StudyId>> {
        let Some(id) = store.studies()?.pop() else {
            return Ok(None);
        };
        let Some(earlier) = store.intact_study(id)?.map(|study| study.plan) else {
            return Ok(None);
        };
        let is_outdated = || earlier != self.plan && !earlier.runs_commands() && !earlier.is_current(&BuiltIn);
        Ok((earlier.name == self.plan.name && is_outdated()).then_some(id))
    }

    fn redone(&self, options: &RunOptions) -> Result<BTreeSet<RunId>> {
        let (configs, redo) = (&self.plan.algorithms, option("redo"));
        if matches!(options.backend, Backend::Cluster { .. }) && !options.redo.is_empty() {
            return Err(Error::invalid(format!(
                "{redo} works only locally; on a cluster, delete the study first"
            )));
        }
        let mut runs = BTreeSet::new();
        for label in &options.redo {
            let meant = BTreeSet::from_iter(find_by_label(configs, label));
            if meant.is_empty() {
                let hint = did_you_mean(label, configs.iter().map(|config| config.label.as_str()));
                return Err(Error::invalid(format!(
                    "{redo}: the study has no algorithm `{label}`; {hint}"
                )));
            }
            runs.extend(self.plan.runs().filter(|run| meant.contains(&(run.algorithm as usize))));
        }
        Ok(runs)
    }
}

/// The store in `folder`, or else one in memory. It holds each row's label, so it gets no more than `access`. The files
/// that are made from a store get no more than it has.
pub(crate) fn open_store(folder: Option<&Path>, access: &Access) -> Result<Writer> {
    let Some(folder) = folder else {
        return Ok(Writer::in_memory()?);
    };
    let file = folder.join(FILE_NAME);
    let created = std::fs::create_dir_all(folder).and_then(|()| access.create_or_restrict(&file));
    created.map_err(Error::writing(file))?;
    Ok(Writer::open(folder)?)
}
