//! One search's rows, scaled and ready to score masks on.

use std::sync::{Arc, OnceLock};

use swarmsift_data::split::SplitError;
use swarmsift_data::{Digest, Mask, Prepared, Samples, Scaler, Targets};
use swarmsift_models::{ScoringRows, SubsetScorer, scorer};
use swarmsift_study::{Evaluation, SearchRows, SplitSpec, Splits, Strata};
use swarmsift_types::{ModelSpec, Predictions};

use crate::python_model::PythonScorer;
use crate::{MemoryCache, PythonModels, RunError, Shape};

const CACHED_BYTES: usize = 128 << 20;

/// The training and test rows of one search, with the model that scores masks on them.
///
/// The costly parts are built on first use: a coordinator that only steps an optimizer never needs most of them.
pub struct SplitData {
    spec: SplitSpec,
    samples: Arc<Samples>,
    /// The targets of all rows. They are not the dataset's own if the study shuffles them.
    targets: Targets,
    rows: SearchRows,
    groups: Option<Vec<u32>>,
    is_last: bool,
    strata: Strata,
    scaled: OnceLock<(Scaler, Arc<Prepared>)>,
    testing: OnceLock<Prepared>,
    scorer: OnceLock<Box<dyn SubsetScorer>>,
    python: Option<Arc<PythonModels>>,
}

impl SplitData {
    pub fn new(spec: SplitSpec, samples: Arc<Samples>) -> Result<Self, SplitError> {
        let Splits { targets, mut searches } = Splits::new(samples.targets(), &spec.validation, spec.folds, spec.seed)?;
        let is_last = spec.index + 1 == searches.len();
        let rows = searches.swap_remove(spec.index);
        let scored_rows = if rows.folds.is_some() { &rows.train } else { &rows.test };
        let has_several_groups = !targets.are_one_group(&rows.train);
        Ok(Self {
            strata: Strata::new(&targets, scored_rows),
            groups: targets
                .groups
                .as_ref()
                .filter(|_| has_several_groups)
                .map(|groups| rows.train.iter().map(|&row| groups[row]).collect()),
            targets,
            spec,
            samples,
            rows,
            is_last,
            scaled: OnceLock::new(),
            testing: OnceLock::new(),
            scorer: OnceLock::new(),
            python: None,
        })
    }

    pub fn spec(&self) -> &SplitSpec {
        &self.spec
    }

    /// Whether its search is the run's last.
    pub fn is_last(&self) -> bool {
        self.is_last
    }

    /// The strata of the rows that the fitness predicts.
    pub fn strata(&self) -> &Strata {
        &self.strata
    }

    /// The training rows, imputed and scaled.
    pub fn training(&self) -> &Arc<Prepared> {
        &self.scaled().1
    }

    /// The training rows with every feature, neither imputed nor scaled.
    pub(crate) fn training_as_read(&self) -> Samples {
        let targets = self.targets.select(&self.rows.train).with_groups(self.groups.clone());
        let features: Vec<usize> = (0..self.samples.features()).collect();
        self.samples.select(&self.rows.train, &features).with_targets(targets)
    }

    /// The test rows with these features, neither imputed nor scaled.
    pub(crate) fn testing_as_read(&self, features: &[usize]) -> Samples {
        self.samples.select(&self.rows.test, features)
    }

    pub(crate) fn training_rows(&self) -> usize {
        self.rows.train.len()
    }

    pub(crate) fn has_test_rows(&self) -> bool {
        !self.rows.test.is_empty()
    }

    /// Sets predictions for the test rows against their targets.
    pub(crate) fn test_evaluation(&self, predictions: &Predictions) -> Evaluation {
        Evaluation::of(&self.targets, &self.rows.test, predictions)
    }

    /// The group of each training row, if rows are grouped.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// The model that gives the fitness its losses.
    pub fn scorer(&self) -> &dyn SubsetScorer {
        let build = || {
            let train = &**self.training();
            let rows = match &self.rows.folds {
                Some(folds) => ScoringRows::CrossValidation { rows: train, folds },
                None => ScoringRows::TrainTest {
                    train,
                    test: self.testing(),
                },
            };
            self.scorer_on(rows)
        };
        self.scorer.get_or_init(build).as_ref()
    }

    fn scorer_on(&self, rows: ScoringRows) -> Box<dyn SubsetScorer> {
        match (&self.spec.model, &self.python) {
            (ModelSpec::Python(model), Some(python)) => {
                Box::new(PythonScorer::new(python.clone(), model, self.spec.seed, rows))
            }
            (model, _) => scorer(model, rows),
        }
    }

    /// How the subset predicts the test rows, if there are any.
    pub fn test(&self, mask: &Mask) -> Option<Evaluation> {
        Some(self.test_evaluation(&self.predict_test(mask)?))
    }

    /// What the subset predicts for the test rows, if there are any.
    pub(crate) fn predict_test(&self, mask: &Mask) -> Option<Predictions> {
        if !self.has_test_rows() {
            return None;
        }
        // Only a few subsets are ever tested, so the model is not given the features that they leave out.
        let features: Vec<usize> = mask.selected().collect();
        let (train, test) = (
            &self.training().with_only(&features),
            &self.testing().with_only(&features),
        );
        let predictions = self
            .scorer_on(ScoringRows::TrainTest { train, test })
            .predict(&Mask::full(features.len()));
        Some(predictions)
    }

    /// Sets the predictions of the search's own cross-validation against the training rows' targets.
    pub(crate) fn training_evaluation(&self, predictions: &Predictions) -> Evaluation {
        Evaluation::of(&self.targets, &self.rows.train, predictions)
    }

    /// The classes of the test rows or, if there are none, of the training rows.
    pub(crate) fn reported_labels(&self) -> impl Iterator<Item = u32> {
        let rows = if self.has_test_rows() {
            &self.rows.test
        } else {
            &self.rows.train
        };
        rows.iter().map(|&row| self.targets.labels[row])
    }

    fn scaled(&self) -> &(Scaler, Arc<Prepared>) {
        self.scaled.get_or_init(|| {
            let scaler = Scaler::fit(&self.samples, &self.rows.train, self.spec.scaling);
            let training = scaler.apply(&self.samples, &self.targets, &self.rows.train);
            (scaler, Arc::new(training))
        })
    }

    fn testing(&self) -> &Prepared {
        self.testing
            .get_or_init(|| self.scaled().0.apply(&self.samples, &self.targets, &self.rows.test))
    }
}

/// The splits lately used in this process. The algorithms of a study share them, seed by seed.
pub struct SplitCache {
    splits: MemoryCache<Vec<u8>, SplitData>,
    python: Option<Arc<PythonModels>>,
}

impl SplitCache {
    /// It keeps a split for each of `threads`, whatever their size.
    pub fn new(threads: usize) -> Self {
        Self::with_budget(CACHED_BYTES, threads)
    }

    /// The same, with this much memory for further splits.
    pub fn with_budget(bytes: usize, threads: usize) -> Self {
        Self {
            splits: MemoryCache::new(bytes, threads + 1),
            python: None,
        }
    }

    /// The same, for a process that can fit models in Python.
    #[must_use]
    pub fn with_python(self, models: Arc<PythonModels>) -> Self {
        let python = Some(models);
        Self { python, ..self }
    }

    /// See [`MemoryCache::limit_idle`]. Splits of other datasets than `next` are dropped at once, as they keep those
    /// datasets in memory.
    pub fn limit_idle(&self, bytes: usize, next: Option<Digest>) {
        self.splits.limit_idle(bytes);
        self.splits
            .trim(|_, split| split.is_some_and(|split| Some(split.spec.dataset) == next));
    }

    pub fn get(&self, spec: SplitSpec, samples: &Arc<Samples>) -> Result<Arc<SplitData>, RunError> {
        let bytes = Shape::from(&**samples).split_bytes(&spec.model) as usize;
        let key = rmp_serde::to_vec_named(&spec).expect("a split's settings serialise");
        self.splits
            .get(&key, || Ok((self.build(spec, samples.clone())?, bytes)))
    }

    /// A split that is not kept.
    pub(crate) fn build(&self, spec: SplitSpec, samples: Arc<Samples>) -> Result<SplitData, RunError> {
        crate::test_model(&spec.model, samples.targets().task()).map_err(|error| RunError(error.to_string()))?;
        if spec.model.python_code().is_some() && self.python.is_none() {
            return Err(RunError("its model is in Python, and this process has none".to_owned()));
        }
        Ok(SplitData {
            python: self.python.clone(),
            ..SplitData::new(spec, samples)?
        })
    }
}
