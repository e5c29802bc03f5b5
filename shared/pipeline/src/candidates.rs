//! The pairs of a selection method and a model that are tried.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use swarmsift_data::{Samples, Scaling};
use swarmsift_models::FittedModel;
use swarmsift_models::regression::Regressor;
use swarmsift_types::{ModelChoice, ModelSpec};

use crate::Selector;
use crate::canonical::{class_count, count_terms, subsample, take};
use crate::subsets::{Method, Subsets, max_additive_rows};

/// With more classes than this, the additive model is tried only if it is asked for.
const MAX_ADDITIVE_CLASSES: usize = 10;
/// The most terms of given features on which the additive model is tried, and on which it is fitted if asked for.
const MAX_TRIED_TERMS: usize = 200;
const MAX_FITTED_TERMS: usize = 500;
/// The smooth kernel model suits noisy classes, and learns from no more rows than this. Rare classes stay whole.
const MAX_SMOOTH_ROWS: usize = 1500;

const ADDITIVE: ModelSpec = ModelSpec::Additive;
const LINEAR: ModelSpec = ModelSpec::Lda { shrinkage: 0.3 };
const UNSHRUNKEN: ModelSpec = ModelSpec::Lda { shrinkage: 1e-6 };
const SMOOTH: ModelSpec = ModelSpec::KernelRidge { ridge: 1.5 };
const MEDIUM: ModelSpec = ModelSpec::KernelRidge { ridge: 0.3 };
const SHARP: ModelSpec = ModelSpec::KernelRidge { ridge: 0.05 };
/// For a continuous target, each model raises its penalty from here as far as the training rows call for.
const TUNED_KERNEL: ModelSpec = ModelSpec::KernelRidge { ridge: 0.01 };
const TUNED_LINEAR: ModelSpec = ModelSpec::Lda { shrinkage: 1e-7 };

#[derive(Clone, Debug)]
pub(crate) struct Candidate {
    pub method: Method,
    pub model: ModelSpec,
}

impl Candidate {
    pub fn fit(&self, samples: &Samples, rows: &[usize], features: &[usize]) -> FittedModel {
        let max_rows = match self.model {
            SMOOTH => MAX_SMOOTH_ROWS,
            ADDITIVE => 2 * max_additive_rows(samples.targets().classes),
            _ => rows.len(),
        };
        let rows = subsample(rows, samples.targets(), max_rows);
        FittedModel::fit(&self.model, Scaling::MinMax, &take(samples, &rows, features))
    }

    pub fn fit_regressor(&self, samples: &Samples, rows: &[usize], features: &[usize]) -> Regressor {
        Regressor::fit(&self.model, &take(samples, rows, features))
    }

    /// What it gives `new_rows` after a fit on `rows`: a score for each class, or one column of values.
    pub fn scores(
        &self,
        samples: &Samples,
        rows: &[usize],
        features: &[usize],
        new_rows: ArrayView2<f64>,
    ) -> Array2<f64> {
        if samples.targets().response.is_none() {
            return self.fit(samples, rows, features).scores(new_rows);
        }
        Array1::from(self.fit_regressor(samples, rows, features).predict(new_rows)).insert_axis(Axis(1))
    }

    pub fn name(&self) -> ModelChoice {
        match self.model {
            ModelSpec::Knn { .. } => ModelChoice::Knn,
            ModelSpec::Additive => ModelChoice::Additive,
            ModelSpec::KernelRidge { .. } => ModelChoice::KernelRidge,
            ModelSpec::Lda { .. } => ModelChoice::Linear,
            ModelSpec::NaiveBayes | ModelSpec::Python(_) => unreachable!("no candidate has this model"),
        }
    }
}

/// The candidates for one table.
pub(crate) struct Candidates {
    /// The first is taken unless another is clearly better. After it, smaller subsets are preferred.
    pub list: Vec<Candidate>,
    /// How many standard errors are clearly better.
    pub margin: f64,
}

impl Candidates {
    /// `all_rows` shows what kind of table it is.
    pub fn new(all_rows: &Subsets, selector: Selector, choice: ModelChoice) -> Self {
        let task = all_rows.task();
        let (method, mut margin) = (given_method(selector), 1.0);
        let given_terms = match method {
            Method::All => count_terms(task.samples, 0..task.samples.features()),
            _ => 0,
        };
        let choice = match choice {
            ModelChoice::Additive if given_terms > MAX_FITTED_TERMS => ModelChoice::Linear,
            _ => choice,
        };
        let is_regression = task.samples.targets().response.is_some();
        let mut pairs = match selector {
            _ if choice == ModelChoice::Knn => vec![(method, ModelSpec::default())],
            _ if is_regression => {
                margin = 0.5;
                regression_pairs(all_rows, selector, choice)
            }
            // With more features than rows, a kernel has nothing to add to a linear model.
            Selector::AllFeatures if task.is_wide() && choice == ModelChoice::Auto => vec![(method, LINEAR)],
            // A few dozen rows compare models poorly, and a full panel of many markers is seldom beaten.
            Selector::Default if task.is_wide() && all_rows.could_fill_the_cap() => {
                margin = 1.5;
                vec![
                    (Method::SiftToCap, MEDIUM),
                    (Method::SiftToCap, LINEAR),
                    (Method::Forward, MEDIUM),
                    (Method::StrictStepwise, ADDITIVE),
                ]
            }
            Selector::Default => vec![
                (Method::StrictStepwise, ADDITIVE),
                (Method::LenientStepwise, ADDITIVE),
                (Method::Sift, SMOOTH),
                (Method::Sift, SHARP),
                (Method::Forward, LINEAR),
                (Method::Forward, SMOOTH),
                (Method::Forward, SHARP),
                (Method::SiftToCap, SHARP),
            ],
            _ => [ADDITIVE, LINEAR, SMOOTH, SHARP].map(|model| (method, model)).to_vec(),
        };
        if selector == Selector::Default && choice != ModelChoice::Knn && all_rows.has_near_copies() {
            pairs.push((Method::Contrasts, if is_regression { TUNED_LINEAR } else { UNSHRUNKEN }));
        }
        let additive_is_costly =
            class_count(task.samples.targets()) > MAX_ADDITIVE_CLASSES || given_terms > MAX_TRIED_TERMS;
        let is_wanted = |candidate: &Candidate| match choice {
            ModelChoice::Auto => candidate.model != ADDITIVE || !additive_is_costly,
            _ => candidate.name() == choice,
        };
        let candidates = pairs.into_iter().map(|(method, model)| Candidate { method, model });
        Self {
            list: candidates.filter(is_wanted).collect(),
            margin,
        }
    }
}

fn regression_pairs(all_rows: &Subsets, selector: Selector, choice: ModelChoice) -> Vec<(Method, ModelSpec)> {
    let (method, is_wide) = (given_method(selector), all_rows.task().is_wide());
    match selector {
        Selector::AllFeatures if is_wide && choice == ModelChoice::Auto => vec![(method, TUNED_LINEAR)],
        Selector::Default if is_wide && all_rows.could_fill_the_cap() => vec![
            (Method::Forward, LINEAR),
            (Method::Forward, TUNED_KERNEL),
            (Method::SiftToCap, TUNED_KERNEL),
            (Method::Sparse, TUNED_LINEAR),
            (Method::StrictStepwise, ADDITIVE),
        ],
        // Few features stand out here, so a full panel would be mostly noise.
        Selector::Default if is_wide => vec![
            (Method::Sparse, TUNED_LINEAR),
            (Method::StrictStepwise, ADDITIVE),
            (Method::Sift, TUNED_KERNEL),
            (Method::Forward, LINEAR),
        ],
        Selector::Default => vec![
            (Method::StrictStepwise, ADDITIVE),
            (Method::LenientStepwise, ADDITIVE),
            (Method::Sift, TUNED_KERNEL),
            (Method::Forward, TUNED_LINEAR),
            (Method::Forward, TUNED_KERNEL),
            (Method::SiftToCap, TUNED_KERNEL),
        ],
        _ => [ADDITIVE, TUNED_LINEAR, TUNED_KERNEL]
            .map(|model| (method, model))
            .to_vec(),
    }
}

/// The method of the inner folds where the pipeline's own methods do not choose the features.
fn given_method(selector: Selector) -> Method {
    match selector {
        Selector::Searched(_) | Selector::AllFeatures => Method::All,
        Selector::Default | Selector::Sifted(_) => Method::PlainSift,
    }
}
