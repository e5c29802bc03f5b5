//! How subsets are scored, validated and compared.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};
use swarmsift_data::{Scaling, Task};
use swarmsift_stats::Confusion;
pub use swarmsift_stats::Test;
use swarmsift_types::{ModelSpec, Score, Votes};

use crate::{FoldCount, Strata};

/// A setting that is not allowed, named by its key in the study file.
#[derive(Debug, thiserror::Error)]
#[error("`{key}` must be {allowed}")]
pub struct RangeError {
    pub key: &'static str,
    allowed: &'static str,
}

fn require(holds: bool, key: &'static str, allowed: &'static str) -> Result<(), RangeError> {
    if holds {
        Ok(())
    } else {
        Err(RangeError { key, allowed })
    }
}

/// Checks that a model can be a fitness or a judge, and that its hyperparameters are in their ranges.
pub(crate) fn check_model(model: &ModelSpec) -> Result<(), RangeError> {
    let penalty = |value, key| require((1e-6..=1e6).contains(&value), key, "from 1e-6 to 1e6, such as 0.3");
    match *model {
        ModelSpec::Knn { k, .. } => require(k > 0, "k", "at least 1, such as 5"),
        ModelSpec::Lda { shrinkage } => penalty(shrinkage, "shrinkage"),
        ModelSpec::KernelRidge { ridge } => penalty(ridge, "ridge"),
        ModelSpec::NaiveBayes | ModelSpec::Python(_) => Ok(()),
        ModelSpec::Additive => require(false, "model", "one that can score subsets"),
    }
}

/// Checks that a model can predict the task's target.
pub(crate) fn check_model_task(model: &ModelSpec, task: Task) -> Result<(), RangeError> {
    match model {
        _ if task.is_classification() => Ok(()),
        ModelSpec::Knn { votes, .. } => require(
            *votes == Votes::Plain,
            "votes",
            "`plain` for a continuous target, which has no classes to balance",
        ),
        ModelSpec::KernelRidge { .. } | ModelSpec::Python(_) => Ok(()),
        _ => require(
            false,
            "model",
            "`knn`, `kernel-ridge` or a regressor in Python: the target is continuous, and this model needs classes",
        ),
    }
}

/// Which rows the search sees, and which give the reported accuracy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Protocol {
    /// The search cross-validates on the training rows, and the test rows give the accuracy.
    #[default]
    Holdout,
    /// A search for each outer fold, which that fold then tests, and one more on all rows.
    NestedCv,
    /// The search cross-validates on all rows, and that gives the accuracy too. It is optimistic.
    CvOnly,
    /// The test rows give both the fitness and the accuracy. It is optimistic.
    TestAsFitness,
}

impl Protocol {
    /// Whether the reported accuracy comes from rows that the search never saw.
    pub fn is_held_out(self) -> bool {
        matches!(self, Self::Holdout | Self::NestedCv)
    }

    /// The words that go with this protocol's accuracies in every output.
    pub fn label(self) -> &'static str {
        if self.is_held_out() { "held out" } else { "optimistic" }
    }
}

/// How a study splits its rows.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    pub protocol: Protocol,
    /// The share of rows set aside under `holdout` and `test-as-fitness`.
    pub test_share: f64,
    /// The number of outer folds under `nested-cv`.
    pub outer_folds: usize,
    /// Permutes the labels afresh for each seed, so that an honest accuracy must be at chance.
    pub shuffle_labels: bool,
    /// Keeps the classes in proportion in the splits that a seed draws.
    #[serde(default = "stratifies_by_default")]
    pub stratify: bool,
}

fn stratifies_by_default() -> bool {
    true
}

impl Default for Validation {
    fn default() -> Self {
        Self {
            protocol: Protocol::default(),
            test_share: 0.3,
            outer_folds: 5,
            shuffle_labels: false,
            stratify: stratifies_by_default(),
        }
    }
}

impl Validation {
    /// The searches in a run, unless there are fewer rows or groups than outer folds.
    pub fn searches(&self) -> usize {
        if self.protocol == Protocol::NestedCv {
            self.outer_folds + 1
        } else {
            1
        }
    }

    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), RangeError> {
        require(
            self.test_share > 0.0 && self.test_share < 1.0,
            "test_share",
            "above 0 and below 1, such as 0.3",
        )?;
        require(
            (2..=1000).contains(&self.outer_folds),
            "outer_folds",
            "from 2 to 1000, such as 5",
        )
    }
}

/// How misclassified rows make an error rate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ErrorMeasure {
    /// The share of rows misclassified, or for a continuous target 1 - R².
    #[default]
    Plain,
    /// The mean over classes of the share misclassified.
    Balanced,
}

impl ErrorMeasure {
    /// Accuracy under this measure: 1 - error.
    pub fn accuracy(self, confusion: &Confusion) -> f64 {
        match self {
            Self::Plain => confusion.accuracy(),
            Self::Balanced => confusion.balanced_accuracy(),
        }
    }
}

/// How a subset is scored: `alpha * error + (1 - alpha) * size / features`. Lower is better.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fitness {
    /// The model whose error is taken.
    pub model: ModelSpec,
    /// The number of folds of the search's cross-validation.
    pub folds: FoldCount,
    /// The weight of the error, against the subset's size.
    pub alpha: f64,
    /// How features are scaled for the model.
    pub scaling: Scaling,
    /// How the error is taken.
    pub error: ErrorMeasure,
}

impl Default for Fitness {
    fn default() -> Self {
        Self {
            model: ModelSpec::default(),
            folds: FoldCount::Count(5),
            alpha: 0.99,
            scaling: Scaling::default(),
            error: ErrorMeasure::default(),
        }
    }
}

impl Fitness {
    /// Checks that each setting is in its range.
    pub fn check(&self) -> Result<(), RangeError> {
        check_model(&self.model)?;
        require(self.folds.at_most() >= 2, "folds", "at least 2, such as 5")?;
        require((0.0..=1.0).contains(&self.alpha), "alpha", "from 0 to 1, such as 0.99")
    }

    /// Checks that its settings suit the task. Some are about classes.
    pub fn check_task(&self, task: Task) -> Result<(), RangeError> {
        check_model_task(&self.model, task)?;
        let is_suited = task.is_classification() || self.error == ErrorMeasure::Plain;
        require(
            is_suited,
            "error",
            "`plain` for a continuous target, which has no classes to balance",
        )
    }

    /// Scores a subset of `size` among `features`, given its summed loss in each of the `strata`.
    pub fn score(&self, losses: &[f64], strata: &Strata, size: usize, features: usize) -> Score {
        self.weigh(strata.error(losses, self.error), size, features)
    }

    /// The same, given its error.
    pub fn weigh(&self, error: f64, size: usize, features: usize) -> Score {
        let fitness = if size == 0 {
            1.0
        } else {
            self.alpha * error + (1.0 - self.alpha) * size as f64 / features as f64
        };
        Score {
            fitness,
            error,
            size: size as u32,
        }
    }
}

/// The comparisons of one metric that Holm's correction covers together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum HolmFamily {
    /// The control against each rival, on one dataset.
    #[default]
    Control,
    /// Every pair of algorithms, on one dataset.
    AllPairs,
    /// The control against each rival, on all datasets.
    AllDatasets,
}

/// How a study's algorithms are compared.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Statistics {
    /// The Wilcoxon test to use.
    pub test: Test,
    /// What Holm's correction covers together.
    pub family: HolmFamily,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fitness_weighs_error_against_size() {
        let score = |alpha, size| {
            Fitness {
                alpha,
                ..Fitness::default()
            }
            .score(&[1.0, 4.0], &Strata::of_classes([50, 50]), size, 13)
            .fitness
        };
        assert!((score(0.99, 4) - 0.052577).abs() < 1e-6);
        assert!((score(0.5, 4) - 0.178846).abs() < 1e-6);
        assert_eq!(score(0.5, 0), 1.0);
    }

    #[test]
    fn balanced_error_counts_each_present_class_alike() {
        let balanced = Fitness {
            error: ErrorMeasure::Balanced,
            ..Fitness::default()
        };
        assert_eq!(
            balanced
                .score(&[0.0, 0.0, 5.0], &Strata::of_classes([90, 0, 10]), 1, 2)
                .error,
            0.25
        );
    }
}
