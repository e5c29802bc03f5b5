//! A study with every default filled in and every sweep multiplied out. It holds no data and names no data file.

use std::collections::{BTreeSet, HashSet};
use std::fmt;
use std::hash::Hash;
use std::ops::{Deref, DerefMut};

use serde::{Deserialize, Serialize};
use swarmsift_data::{Digest, Targets, Task};
use swarmsift_types::{Budget, Settings};

use crate::identity::{self, Fingerprints};
use crate::settings::{check_model, check_model_task};
use crate::spec::KeyError;
use crate::{
    AlgorithmConfig, AlgorithmDescription, Capabilities, DatasetEntry, ImportedResults, Judge, PythonNeed, Registry,
    RunId, RunKey, RunSpec, Splits, Statistics, StudyId, Validation,
};

/// The most runs that one study may have.
pub const MAX_RUNS: usize = 2_000_000;

/// The most judges that one study may have.
pub const MAX_JUDGES: usize = 32;

/// The most that a study's runs times its judges may be.
const MAX_JUDGEMENTS: usize = 4 * MAX_RUNS;

/// Why a design cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct PlanError(String);

/// A study's experimental design: every algorithm is to run on every dataset with every seed. It is not yet checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Design {
    pub name: String,
    pub seeds: Vec<u64>,
    pub validation: Validation,
    pub budget: Budget,
    pub statistics: Statistics,
    pub datasets: Vec<DatasetEntry>,
    pub algorithms: Vec<AlgorithmConfig>,
    /// The position in `algorithms` of the one that the others are tested against.
    pub control: usize,
    /// The models that score every run's subsets, beside the fitness's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub judges: Vec<Judge>,
    /// Whether every run keeps its Pareto front of error against size, as a multi-objective algorithm always does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fronts: bool,
    /// Algorithms whose results were computed elsewhere. They have no runs, and only the report knows them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub imported: Vec<ImportedResults>,
}

/// A checked [`Design`], with the identities of its runs. It is stored as JSON, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Plan {
    #[serde(flatten)]
    design: Design,
    /// The version of swarmsift that made the plan.
    version: String,
    /// By dataset, then algorithm. They are stored so that a later build, whose own would differ, still finds the runs.
    cells: Vec<Vec<Digest>>,
    /// On a coordinator, the user whose study it is. See [`Plan::with_user`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    user: Option<String>,
    /// The identity of each judge, stored for the same reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    judge_ids: Vec<Digest>,
}

impl Deref for Plan {
    type Target = Design;

    fn deref(&self) -> &Design {
        &self.design
    }
}

impl DerefMut for Plan {
    fn deref_mut(&mut self) -> &mut Design {
        &mut self.design
    }
}

impl Plan {
    /// Checks `design`, fills in its algorithms' defaults and provenance, and gives each cell its identity.
    pub fn new(mut design: Design, registry: &dyn Registry) -> Result<Self, PlanError> {
        design.check()?;
        let algorithms = std::mem::take(&mut design.algorithms);
        let judge_id = |judge: &Judge| identity::judge(&judge.model, registry.model_fingerprint(&judge.model));
        let mut plan = Self {
            user: None,
            cells: vec![Vec::new(); design.datasets.len()],
            judge_ids: design.judges.iter().map(judge_id).collect(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            design,
        };
        for config in algorithms {
            let description = registry
                .describe(&config.settings, plan.budget)
                .map_err(|error| about(&config.label, error))?;
            for dataset in 0..plan.datasets.len() {
                let (run, entry) = (
                    plan.run_spec(dataset, &config.settings, &config, 0),
                    &plan.datasets[dataset],
                );
                (registry.check_size(&run, entry))
                    .map_err(|error| about(&format!("{} on {}", config.label, entry.name), error))?;
                let cell = plan.identify(dataset, &config, &description, registry);
                plan.cells[dataset].push(cell);
            }
            let AlgorithmDescription {
                with_defaults: settings,
                provenance,
                ..
            } = description;
            plan.algorithms.push(AlgorithmConfig {
                settings,
                provenance,
                ..config
            });
        }
        Ok(plan)
    }

    /// The same plan as `user`'s, or as nobody's.
    ///
    /// A user's cells have identities of their own. So no run, checkpoint or failure is shared between users, and none
    /// can read or spoil another's.
    #[must_use]
    pub fn with_user(mut self, user: Option<&str>) -> Self {
        // Exclusive or is its own inverse, so this takes the last user's mask off and puts the next one's on.
        for name in self.user.as_deref().into_iter().chain(user) {
            let mask = Digest::of(format!("user={name}").as_bytes());
            for cell in self.cells.iter_mut().flatten() {
                cell.0 = std::array::from_fn(|byte| cell.0[byte] ^ mask.0[byte]);
            }
        }
        self.user = user.map(str::to_owned);
        self
    }

    /// The user whose study it is. There is none for a local study or an admin's.
    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// What the plan was made from.
    pub fn design(&self) -> Design {
        self.design.clone()
    }

    /// Whether this build would give the runs the same results, and so may add to them.
    pub fn is_current(&self, registry: &dyn Registry) -> bool {
        Self::new(self.design(), registry).is_ok_and(|rebuilt| {
            rebuilt.judge_ids == self.judge_ids && rebuilt.with_user(self.user()).cells == self.cells
        })
    }

    /// What the scores of the judge at this position are stored under, beside each run's key.
    pub fn judge_id(&self, judge: usize) -> Digest {
        self.judge_ids[judge]
    }

    /// Whether the run starts a command whose files have changed since the plan was made.
    pub fn command_changed(&self, run: RunId, registry: &dyn Registry) -> bool {
        let config = &self.algorithms[run.algorithm as usize];
        let settings = &config.settings;
        let is_as_planned = |now| self.identify(run.dataset as usize, config, &now, registry) == self.key(run).cell;
        settings.runs_command() && !registry.describe(settings, self.budget).is_ok_and(is_as_planned)
    }

    /// The version of swarmsift that made the plan.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// The identity shared by the runs of one algorithm on one dataset.
    pub fn cell(&self, dataset: usize, algorithm: usize) -> Digest {
        self.cells[dataset][algorithm]
    }

    /// The identity of every cell.
    pub fn cells(&self) -> impl Iterator<Item = Digest> {
        self.cells.iter().flatten().copied()
    }

    /// What the run is stored under.
    pub fn key(&self, run: RunId) -> RunKey {
        RunKey {
            cell: self.cell(run.dataset as usize, run.algorithm as usize),
            seed: self.seeds[run.seed_index as usize],
        }
    }

    /// A run in words, such as "gwo on wine, seed 3".
    pub fn describe(&self, run: RunId) -> String {
        let (algorithm, dataset) = (
            &self.algorithms[run.algorithm as usize],
            &self.datasets[run.dataset as usize],
        );
        format!("{} on {}, seed {}", algorithm.label, dataset.name, self.key(run).seed)
    }

    /// The same plan from the same person always has the same id, so submitting it again makes no second study.
    pub fn id(&self, owner: &str) -> StudyId {
        let digest = Digest::of(&serde_json::to_vec(&(owner, self)).expect("a plan serialises"));
        digest.short().parse().expect("a short digest is hexadecimal")
    }

    /// The number of runs: datasets times algorithms times seeds.
    pub fn run_count(&self) -> usize {
        self.datasets.len() * self.algorithms.len() * self.seeds.len()
    }

    /// Every run, in plan order.
    pub fn runs(&self) -> impl Iterator<Item = RunId> + use<> {
        let (algorithms, seeds) = (self.algorithms.len() as u32, self.seeds.len() as u32);
        (0..self.run_count() as u32).map(move |index| RunId {
            dataset: index / seeds / algorithms,
            algorithm: index / seeds % algorithms,
            seed_index: index % seeds,
        })
    }

    /// All that a worker needs to compute the run.
    pub fn spec(&self, run: RunId) -> RunSpec {
        let config = &self.algorithms[run.algorithm as usize];
        self.run_spec(
            run.dataset as usize,
            &config.settings,
            config,
            self.seeds[run.seed_index as usize],
        )
    }

    /// Whether any algorithm is another program.
    pub fn runs_commands(&self) -> bool {
        self.algorithms.iter().any(|config| config.settings.runs_command())
    }

    /// Whether any algorithm, fitness or judge is Python code.
    pub fn runs_python(&self) -> bool {
        !self.python_needs().is_empty()
    }

    /// All of that code.
    pub fn python_needs(&self) -> BTreeSet<PythonNeed> {
        PythonNeed::of_study(&self.algorithms, &self.judges)
    }

    /// What a worker needs for the runs of each algorithm.
    pub fn needs(&self) -> Vec<Capabilities> {
        (self.algorithms.iter())
            .map(|config| Capabilities::needed_by(&config.settings, &config.fitness.model).with_user(self.user()))
            .collect()
    }

    /// The rows that every run of `algorithm` with `seed` uses on the dataset that has these `targets`.
    pub fn splits(&self, targets: &Targets, algorithm: usize, seed: u64) -> Result<Splits, PlanError> {
        Splits::new(
            targets,
            &self.validation,
            self.algorithms[algorithm].fitness.folds,
            seed,
        )
        .map_err(|error| PlanError(error.to_string()))
    }

    fn identify(
        &self,
        dataset: usize,
        config: &AlgorithmConfig,
        algorithm: &AlgorithmDescription,
        registry: &dyn Registry,
    ) -> Digest {
        let code = Fingerprints {
            algorithm: algorithm.fingerprint,
            model: match self.datasets[dataset].task {
                Task::Classification => registry.model_fingerprint(&config.fitness.model),
                Task::Regression => registry.regression_fingerprint(),
            },
            pipeline: registry.pipeline_fingerprint(),
        };
        identity::cell(&self.run_spec(dataset, &algorithm.without_defaults, config, 0), code)
    }

    /// `settings` take the place of those of `config`.
    fn run_spec(&self, dataset: usize, settings: &Settings, config: &AlgorithmConfig, seed: u64) -> RunSpec {
        let dataset = &self.datasets[dataset];
        let max_features = settings.max_features.into_iter().chain(dataset.max_features).min();
        RunSpec {
            dataset: dataset.digest,
            seed,
            validation: self.validation,
            fitness: config.fitness.clone(),
            fronts: self.fronts,
            pipeline: config.pipeline,
            budget: self.budget,
            keep: dataset.keep.clone(),
            settings: Settings {
                max_features,
                ..settings.clone()
            },
        }
    }
}

impl Design {
    /// Checks that all datasets have one task, and that each model suits it. There is a dataset.
    pub(crate) fn check_task(&self) -> Result<(), KeyError> {
        let first = &self.datasets[0];
        if let Some(position) = self.datasets.iter().position(|dataset| dataset.task != first.task) {
            let mut pair = [first, &self.datasets[position]];
            pair.sort_by_key(|dataset| dataset.task.is_classification());
            let [continuous, classes] = pair.map(|dataset| &dataset.name);
            let message = format!(
                "`{continuous}` has a continuous target and `{classes}` has classes, but R² and accuracy cannot be \
                 ranked together; make a study for each, or set a dataset's `task` if it was misread"
            );
            return Err(KeyError::new(&format!("datasets.{position}"), message));
        }
        for config in &self.algorithms {
            let at =
                |error: crate::RangeError| KeyError::new(&format!("fitness.{}", error.key), about(&first.name, error));
            config.fitness.check_task(first.task).map_err(at)?;
        }
        for judge in &self.judges {
            let at = |error| KeyError::new("judges", format!("the judge `{}`: {error}", judge.label));
            check_model_task(&judge.model, first.task).map_err(at)?;
        }
        Ok(())
    }

    /// A coordinator relies on this, and on the registry, for designs that clients send.
    fn check(&self) -> Result<(), PlanError> {
        let runs = self
            .datasets
            .len()
            .saturating_mul(self.algorithms.len())
            .saturating_mul(self.seeds.len());
        require(runs > 0, || {
            "a study needs a dataset, an algorithm and a seed".to_owned()
        })?;
        require(runs <= MAX_RUNS, || {
            format!("the study has {runs} runs; the limit is {MAX_RUNS}")
        })?;
        require(self.control < self.algorithms.len(), || {
            "the control is not among the algorithms".to_owned()
        })?;
        require(self.seeds.iter().all(|&seed| i64::try_from(seed).is_ok()), || {
            "a seed is too large".to_owned()
        })?;
        (self.statistics.check_size(self.datasets.len(), self.algorithms.len())).map_err(PlanError)?;
        crate::limits::check_datasets(&self.datasets).map_err(PlanError)?;
        distinct("seed", self.seeds.iter())?;
        distinct("dataset", self.datasets.iter().map(|dataset| &dataset.name))?;
        let labels = self.algorithms.iter().map(|config| &config.label);
        distinct(
            "algorithm",
            labels.chain(self.imported.iter().map(|imported| &imported.label)),
        )?;
        self.validation.check().map_err(|error| about(&self.name, error))?;
        for config in &self.algorithms {
            config.fitness.check().map_err(|error| about(&config.label, error))?;
        }
        require(self.judges.len() <= MAX_JUDGES, || {
            format!("a study may have at most {MAX_JUDGES} judges")
        })?;
        let judgements = runs * self.judges.len();
        require(judgements <= MAX_JUDGEMENTS, || {
            format!("the study's judges would score {judgements} runs in all; the limit is {MAX_JUDGEMENTS}")
        })?;
        distinct("judge", self.judges.iter().map(|judge| &judge.label))?;
        for judge in &self.judges {
            check_model(&judge.model).map_err(|error| about(&judge.label, error))?;
        }
        self.check_task().map_err(|error| PlanError(error.to_string()))?;
        for dataset in &self.datasets {
            let (name, kept) = (&dataset.name, dataset.keep.len());
            let in_range = dataset.keep.last().is_none_or(|&last| last < dataset.features());
            require(in_range && dataset.keep.is_sorted_by(|a, b| a < b), || {
                format!("{name}: `keep` is not a subset")
            })?;
            let caps = self.algorithms.iter().filter_map(|config| config.settings.max_features);
            let cap = caps.chain(dataset.max_features).min().unwrap_or(usize::MAX);
            require(cap >= kept.max(1), || {
                format!("{name}: `max_features` is {cap}, and must be at least {}", kept.max(1))
            })?;
        }
        Ok(())
    }
}

fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), PlanError> {
    if holds { Ok(()) } else { Err(PlanError(message())) }
}

fn about(subject: &str, error: impl fmt::Display) -> PlanError {
    PlanError(format!("{subject}: {error}"))
}

fn distinct<T: fmt::Display + Eq + Hash + Copy>(
    what: &str,
    mut items: impl Iterator<Item = T>,
) -> Result<(), PlanError> {
    let mut seen = HashSet::new();
    match items.find(|&item| !seen.insert(item)) {
        Some(item) => Err(PlanError(format!("{what} `{item}` is given twice"))),
        None => Ok(()),
    }
}
