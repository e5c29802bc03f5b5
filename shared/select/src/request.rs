//! What a selection is asked to do.

use serde::Deserialize;
use swarmsift_data::Dataset;
use swarmsift_text::{OptionRef, count, did_you_mean, option, quote, split_names};
use swarmsift_types::{Decision, ModelChoice, PipelineSpec};

use crate::SelectError;

const EXACT_FEATURES: OptionRef = option("exact_features");
const KEEP: OptionRef = option("keep");
const MAX_FEATURES: OptionRef = option("max_features");
const POSITIVE: OptionRef = option("positive");
const SENSITIVITY: OptionRef = option("sensitivity");
const THRESHOLD: OptionRef = option("threshold");

/// The selector that the pipeline has built in.
pub(crate) const DEFAULT_ALGORITHM: &str = "sift";
const MAX_REPEATS: usize = 1000;
const MAX_PERMUTATIONS: usize = 100_000;

/// The settings of a selection. The default of each suits most tables.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    /// The selector's name.
    pub algorithm: String,
    /// The model, or `Auto` to choose one on held-out rows.
    pub model: ModelChoice,
    /// How rows are cut into folds.
    pub split: SplitChoice,
    /// The most features to select, kept ones included.
    pub max_features: Option<usize>,
    /// The exact number of features to select, kept ones included.
    pub exact_features: Option<usize>,
    /// The names of features that must be selected. An entry may list several, with commas between them.
    pub keep: Vec<String>,
    /// The class that a threshold, the ROC curve and the odds ratios are about. Of two, it is the smaller by default.
    pub positive: Option<String>,
    /// Predict the positive class from this probability on.
    pub threshold: Option<f64>,
    /// Choose the threshold that finds this share of the positive class.
    pub sensitivity: Option<f64>,
    /// Decides the splits and every other draw.
    pub seed: u32,
    /// The repeats of the outer cross-validation. By default, enough for 3,000 predictions, and from 2 to 10.
    pub repeats: Option<usize>,
    /// The number of shuffles of the labels for a permutation test.
    pub permutations: usize,
    /// The most subsets that one search may score.
    pub evaluations: Option<u64>,
    /// Whether to measure the score at a range of sizes as well.
    pub size_curve: bool,
}

impl Default for Request {
    fn default() -> Self {
        Self {
            algorithm: DEFAULT_ALGORITHM.to_owned(),
            model: ModelChoice::Auto,
            split: SplitChoice::Auto,
            max_features: None,
            exact_features: None,
            keep: Vec::new(),
            positive: None,
            threshold: None,
            sensitivity: None,
            seed: 0,
            repeats: None,
            permutations: 0,
            evaluations: None,
            size_curve: false,
        }
    }
}

/// How rows are to be cut into folds. Groups that the data was read with are never split.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SplitChoice {
    /// Keep copies, subjects and batches together, and use blocked folds if neighbouring rows are not independent.
    #[default]
    Auto,
    /// Stratified random folds, whatever the checks find.
    Random,
    /// As `Auto`, but always with blocked folds.
    Blocked,
}

impl Request {
    /// The positions of the kept features, ascending.
    pub(crate) fn kept(&self, dataset: &Dataset) -> Result<Vec<usize>, SelectError> {
        let find = |name: &str| {
            dataset
                .feature(name)
                .map_err(|unknown| SelectError::invalid(format!("{KEEP}: {unknown}")))
        };
        let names = self
            .keep
            .iter()
            .flat_map(|list| split_names(list, dataset.feature_names()));
        let mut kept = names.map(find).collect::<Result<Vec<_>, _>>()?;
        kept.sort_unstable();
        kept.dedup();
        Ok(kept)
    }

    /// Checks the options against the data, and gives those that concern the pipeline.
    pub(crate) fn pipeline(&self, dataset: &Dataset) -> Result<PipelineSpec, SelectError> {
        require(
            self.repeats.is_none_or(|repeats| (1..=MAX_REPEATS).contains(&repeats)),
            || format!("{} must be from 1 to {MAX_REPEATS}", option("repeats")),
        )?;
        require(self.permutations <= MAX_PERMUTATIONS, || {
            format!("{} must be at most {MAX_PERMUTATIONS}", option("permutations"))
        })?;
        Ok(PipelineSpec {
            model: self.model,
            max_features: self.size(dataset)?,
            exact_size: self.exact_features.is_some(),
            decision: self.decision(dataset)?,
        })
    }

    fn size(&self, dataset: &Dataset) -> Result<Option<usize>, SelectError> {
        let (size, name) = match (self.max_features, self.exact_features) {
            (None, None) => return Ok(None),
            (Some(size), None) => (size, MAX_FEATURES),
            (None, Some(size)) => (size, EXACT_FEATURES),
            (Some(_), Some(_)) => {
                return Err(SelectError::invalid(format!(
                    "give {MAX_FEATURES} or {EXACT_FEATURES}, not both"
                )));
            }
        };
        let (features, kept) = (dataset.columns().len(), self.kept(dataset)?.len());
        require(size > 0, || format!("{name} must be at least 1"))?;
        require(size >= kept, || {
            format!("{kept} features are to be kept, but {name} is {size}")
        })?;
        require(self.exact_features.is_none() || size <= features, || {
            format!("{name} is {size}, but the data has only {}", count(features, "feature"))
        })?;
        require(self.algorithm != "all-features" || size >= features, || {
            format!("`all-features` takes every feature, so it cannot keep to {name}")
        })?;
        Ok(Some(size))
    }

    fn decision(&self, dataset: &Dataset) -> Result<Decision, SelectError> {
        let about_classes = [
            (self.positive.is_some(), POSITIVE),
            (self.threshold.is_some(), THRESHOLD),
            (self.sensitivity.is_some(), SENSITIVITY),
        ];
        for (is_given, name) in about_classes {
            require(!is_given || dataset.task().is_classification(), || {
                format!("{name} is about a class, but the target is continuous")
            })?;
        }
        let class = self.positive_class(dataset)?;
        let (share, name) = match (self.threshold, self.sensitivity) {
            (None, None) => return Ok(Decision::Auto),
            (Some(probability), None) => (probability, THRESHOLD),
            (None, Some(target)) => (target, SENSITIVITY),
            (Some(_), Some(_)) => {
                return Err(SelectError::invalid(format!(
                    "give {THRESHOLD} or {SENSITIVITY}, not both"
                )));
            }
        };
        require(share > 0.0 && share < 1.0, || {
            format!("{name} must be between 0 and 1, such as 0.9")
        })?;
        let has_a_smaller_class = matches!(class_counts(dataset)[..], [first, second] if first != second);
        require(self.positive.is_some() || has_a_smaller_class, || {
            format!("name the class that {name} is for with {POSITIVE}")
        })?;
        Ok(match self.threshold {
            Some(probability) => Decision::Threshold { class, probability },
            None => Decision::Sensitivity { class, target: share },
        })
    }

    /// The class that was named, or else the smallest. Of equal ones it is the last, such as `yes` or `1`.
    pub(crate) fn positive_class(&self, dataset: &Dataset) -> Result<u32, SelectError> {
        let (classes, counts) = (dataset.classes(), class_counts(dataset));
        let Some(name) = &self.positive else {
            return Ok(swarmsift_stats::smallest_class(&counts[..classes.len()]).unwrap_or(0) as u32);
        };
        let unknown = || {
            let advice = did_you_mean(name, classes.iter().map(String::as_str));
            SelectError::invalid(format!("{POSITIVE}: the data has no class {}; {advice}", quote(name)))
        };
        Ok(classes.iter().position(|class| class == name).ok_or_else(unknown)? as u32)
    }
}

fn class_counts(dataset: &Dataset) -> Vec<usize> {
    dataset.samples().targets().class_counts(0..dataset.samples().rows())
}

pub(crate) fn require(holds: bool, text: impl FnOnce() -> String) -> Result<(), SelectError> {
    if holds {
        Ok(())
    } else {
        Err(SelectError::invalid(text()))
    }
}
