//! A selection as studies for the engine.
//!
//! The estimate is nested cross-validation: the whole pipeline is fitted for each outer fold, and never sees that fold.
//! A pipeline includes imputation, scaling, the choice of features and model, and calibration.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use swarmsift_pipeline::{FittedPipeline, Selector};
use swarmsift_run::BuiltIn;
use swarmsift_study::{
    AlgorithmConfig, DatasetEntry, Design, ErrorMeasure, Fitness, Plan, Protocol, RunResult, RunSpec, Splits,
    Statistics, Validation,
};
use swarmsift_text::option;
use swarmsift_types::{Budget, ModelChoice, PipelineSpec, Settings, Value};

use crate::request::{DEFAULT_ALGORITHM, require};
use crate::{Request, SelectError, TrainingData};

/// The splits are repeated until about this many rows have been predicted.
const PREDICTIONS: usize = 3000;
const MIN_REPEATS: usize = 2;
const MAX_REPEATS: usize = 10;
const DEFAULT_EVALUATIONS: u64 = 2000;
/// A method that ends by itself may take this many.
const MAX_EVALUATIONS: u64 = 1_000_000;
/// The sizes of the curve of accuracy against size.
const SIZES: [usize; 7] = [1, 2, 3, 5, 10, 20, 50];
/// From this many rows, one hold-out split is enough for that curve.
const MIN_ROWS_FOR_HOLDOUT: usize = 1500;
const ALL_FEATURES: &str = "all-features";
const EXACT_SIZE: &str = "exact_size";

/// A checked request on one table. It plans the studies, and fits the final pipeline.
pub struct Procedure<'a> {
    pub(crate) data: &'a TrainingData,
    pub(crate) request: &'a Request,
    pub(crate) entry: DatasetEntry,
    pub(crate) positive: u32,
    spec: PipelineSpec,
    /// The selector, then all features.
    estimate: Plan,
}

impl<'a> Procedure<'a> {
    /// Checks `request` against the data.
    pub fn new(data: &'a TrainingData, request: &'a Request) -> Result<Self, SelectError> {
        let entry = DatasetEntry {
            keep: request.kept(&data.dataset)?,
            ..DatasetEntry::new(data.name.clone(), &data.dataset)
        };
        let spec = request.pipeline(&data.dataset)?;
        let selector = config("selected", &request.algorithm, spec, &entry);
        require(
            !spec.exact_size || selector.settings.parameters.contains_key(EXACT_SIZE),
            || {
                let (exact, cap) = (option("exact_features"), option("max_features"));
                format!(
                    "`{}` chooses its own size, so give it {cap} in place of {exact}",
                    request.algorithm
                )
            },
        )?;
        swarmsift_search::check(&selector.settings, Budget::Evaluations(DEFAULT_EVALUATIONS))
            .map_err(|error| SelectError::invalid(error.to_string()))?;
        require(request.evaluations != Some(0), || {
            format!("{} must be at least 1", option("evaluations"))
        })?;
        let unlimited = PipelineSpec {
            max_features: None,
            exact_size: false,
            ..spec
        };
        let validation = Validation {
            protocol: Protocol::NestedCv,
            ..Validation::default()
        };
        let design = Design {
            name: format!("select {}", data.name),
            seeds: seeds(
                request,
                request.repeats.unwrap_or_else(|| default_repeats(data, &validation)),
            ),
            validation,
            budget: Budget::Evaluations(
                request
                    .evaluations
                    .unwrap_or_else(|| default_evaluations(&selector.settings, &entry)),
            ),
            statistics: Statistics::default(),
            judges: Vec::new(),
            fronts: false,
            imported: Vec::new(),
            algorithms: vec![selector, config(ALL_FEATURES, ALL_FEATURES, unlimited, &entry)],
            datasets: vec![entry.clone()],
            control: 0,
        };
        Ok(Self {
            data,
            request,
            positive: request.positive_class(&data.dataset)?,
            spec,
            estimate: Plan::new(design, &BuiltIn)?,
            entry,
        })
    }

    /// The selector and all features, under nested cross-validation.
    pub fn estimate_plan(&self) -> Result<Plan, SelectError> {
        self.checked(self.estimate.design())
    }

    /// The selector on shuffled labels, if that was asked for.
    pub fn permutation_plan(&self) -> Result<Option<Plan>, SelectError> {
        let mut design = self.selector_alone("shuffled labels", self.request.permutations);
        design.validation.shuffle_labels = true;
        (self.request.permutations > 0)
            .then(|| self.checked(design))
            .transpose()
    }

    /// The selector at a range of sizes, if that was asked for. It is only ever shown, and no choice depends on it.
    ///
    /// With the pipeline `fitted` on all rows, it tries only that model, and sizes up to twice that pipeline's.
    pub fn size_plan(&self, fitted: Option<&FittedPipeline>) -> Result<Option<Plan>, SelectError> {
        const LARGEST_AT_LEAST: usize = 10;
        let largest = fitted.map_or(usize::MAX, |fitted| LARGEST_AT_LEAST.max(2 * fitted.features().len()));
        let is_possible =
            |size: &usize| (self.entry.keep.len()..self.entry.features()).contains(size) && *size <= largest;
        let of_size = |size: usize| {
            let spec = PipelineSpec {
                model: fitted.map_or(self.spec.model, FittedPipeline::model),
                max_features: Some(size),
                exact_size: true,
                ..self.spec
            };
            config(&format!("at most {size}"), &self.request.algorithm, spec, &self.entry)
        };
        let is_knn = self.spec.model == ModelChoice::Knn;
        let mut design = self.selector_alone(
            "by size",
            if is_knn {
                self.estimate.seeds.len().div_ceil(3)
            } else {
                1
            },
        );
        design.algorithms = SIZES.into_iter().filter(is_possible).map(of_size).collect();
        if !is_knn && self.entry.rows >= MIN_ROWS_FOR_HOLDOUT && group_count(self.data).is_none_or(|groups| groups > 2)
        {
            design.validation.protocol = Protocol::Holdout;
        }
        (self.request.size_curve && !design.algorithms.is_empty())
            .then(|| self.checked(design))
            .transpose()
    }

    /// The run whose last search, on all rows, gives [`Self::fit`] its features if it needs any. It is the estimate's first.
    pub fn search_run(&self) -> Result<Option<RunSpec>, SelectError> {
        let first_run = |plan: Plan| plan.spec(plan.runs().next().expect("a plan has runs"));
        self.needs_search()
            .then(|| self.estimate_plan().map(first_run))
            .transpose()
    }

    /// Whether the features come from a study's search, and not from the pipeline itself.
    pub fn needs_search(&self) -> bool {
        self.request.algorithm != DEFAULT_ALGORITHM || self.spec.model == ModelChoice::Knn
    }

    /// Fits the pipeline on all rows, with the features of `search` if one is needed. `None` if `interrupt` gets set.
    pub fn fit(&self, search: Option<&RunResult>, interrupt: &AtomicBool) -> Option<FittedPipeline> {
        let found: Option<Vec<usize>> =
            search.map(|run| run.answer().selected.iter().map(|&feature| feature as usize).collect());
        let selector = match &found {
            None => Selector::Default,
            Some(features) if self.request.algorithm == DEFAULT_ALGORITHM => Selector::Sifted(features),
            Some(features) => Selector::Searched(features),
        };
        let (samples, seed) = (self.data.dataset.samples(), self.estimate.seeds[0]);
        swarmsift_pipeline::fit_unless_interrupted(samples, &self.entry.keep, selector, &self.spec, seed, interrupt)
    }

    /// The dataset as the plans describe it.
    pub fn dataset_entry(&self) -> &DatasetEntry {
        &self.entry
    }

    /// The selector, with its sources.
    pub fn selector(&self) -> &AlgorithmConfig {
        &self.estimate.algorithms[0]
    }

    /// The splits of a run of any of its plans. Only a run on one hold-out split has a single search.
    pub(crate) fn splits_of(
        &self,
        run: &RunResult,
        repeat: usize,
        shuffle_labels: bool,
    ) -> Result<Splits, SelectError> {
        let mut validation = self.estimate.validation;
        validation.shuffle_labels = shuffle_labels;
        if run.searches.len() == 1 {
            validation.protocol = Protocol::Holdout;
        }
        self.splits(&validation, seeds(self.request, repeat + 1)[repeat])
    }

    fn splits(&self, validation: &Validation, seed: u64) -> Result<Splits, SelectError> {
        Ok(Splits::new(
            self.data.dataset.samples().targets(),
            validation,
            self.selector().fitness.folds,
            seed,
        )?)
    }

    fn selector_alone(&self, purpose: &str, repeats: usize) -> Design {
        Design {
            name: format!("{}, {purpose}", self.estimate.name),
            seeds: seeds(self.request, repeats),
            algorithms: vec![self.selector().clone()],
            ..self.estimate.design()
        }
    }

    /// The plan of `design`, if the rows are enough for its splits.
    fn checked(&self, design: Design) -> Result<Plan, SelectError> {
        self.splits(&design.validation, design.seeds[0])?;
        Ok(Plan::new(design, &BuiltIn)?)
    }
}

/// An algorithm whose subsets go through the pipeline `spec`.
fn config(label: &str, algorithm: &str, spec: PipelineSpec, entry: &DatasetEntry) -> AlgorithmConfig {
    let is_balanced = spec.decision.is_balanced(&entry.class_counts);
    let mut settings = Settings {
        max_features: spec.max_features,
        ..swarmsift_search::with_defaults(&Settings::new(algorithm))
    };
    for (flag, is_on) in [("balanced", is_balanced), (EXACT_SIZE, spec.exact_size)] {
        if let Some(value) = settings.parameters.get_mut(flag) {
            *value = Value::Bool(is_on);
        }
    }
    let fitness = Fitness {
        error: if is_balanced {
            ErrorMeasure::Balanced
        } else {
            ErrorMeasure::Plain
        },
        ..Fitness::default()
    };
    AlgorithmConfig {
        pipeline: Some(spec),
        ..AlgorithmConfig::new(label, settings, fitness)
    }
}

fn seeds(request: &Request, count: usize) -> Vec<u64> {
    (0..count as u64)
        .map(|repeat| (u64::from(request.seed) << 24) + repeat)
        .collect()
}

fn group_count(data: &TrainingData) -> Option<usize> {
    let groups = data.dataset.samples().targets().groups.as_ref()?;
    Some(BTreeSet::from_iter(groups).len())
}

fn default_repeats(data: &TrainingData, validation: &Validation) -> usize {
    // Where each fold is one group or block, a repeat would only test the same folds again.
    match group_count(data) {
        Some(groups) if groups <= validation.outer_folds => 1,
        _ => PREDICTIONS
            .div_ceil(data.dataset.samples().rows())
            .clamp(MIN_REPEATS, MAX_REPEATS),
    }
}

fn default_evaluations(selector: &Settings, entry: &DatasetEntry) -> u64 {
    let planned =
        swarmsift_search::planned_evaluations(selector, Budget::Evaluations(MAX_EVALUATIONS), entry.features());
    if planned < MAX_EVALUATIONS {
        MAX_EVALUATIONS
    } else {
        DEFAULT_EVALUATIONS
    }
}
