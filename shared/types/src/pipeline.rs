//! What a pipeline is asked to do: choose features and a model, and turn probabilities into classes.

use serde::{Deserialize, Serialize};

/// The settings of the whole procedure that is fitted on training rows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PipelineSpec {
    /// The model, or `Auto` to compare them.
    pub model: ModelChoice,
    /// The most features to select, kept ones included. Without it: 5 a class, but 20 to 50.
    pub max_features: Option<usize>,
    /// Whether to select exactly that many, or all features if there are fewer.
    pub exact_size: bool,
    /// How probabilities become a class.
    pub decision: Decision,
}

/// The model of a pipeline.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::EnumMessage,
    strum::VariantArray,
    strum::VariantNames
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ModelChoice {
    /// The additive model, the linear one or kernel ridge, by cross-validation on the training rows.
    #[default]
    Auto,
    /// 5 nearest neighbours on min-max scaled features.
    Knn,
    /// Additive regression, which is logistic for classes.
    Additive,
    /// Kernel ridge regression, on class indicators or on the target.
    KernelRidge,
    /// Linear discriminant analysis with shrinkage, or ridge regression for a continuous target.
    Linear,
}

/// The rule that turns a row's probabilities into its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Decision {
    /// Decides as `Balanced`, but the selection weighs the classes equally only if one has over twice the rows of another.
    /// Nearest neighbours take their plain vote, unless there is a threshold.
    #[default]
    Auto,
    /// The class of the highest probability, which gives the best accuracy.
    MostProbable,
    /// The class whose probability is highest against its share of the rows, which gives the best balanced accuracy.
    Balanced,
    /// `class` whenever its probability is at least `probability`, and otherwise the best other class.
    Threshold {
        /// A position among the dataset's classes.
        class: u32,
        /// From 0 to 1.
        probability: f64,
    },
    /// As `Threshold`, with the threshold that finds this share of the held-out rows of `class`.
    Sensitivity {
        /// A position among the dataset's classes.
        class: u32,
        /// From 0 to 1.
        target: f64,
    },
}

impl Decision {
    /// Whether classes of these sizes count equally in the selection, and in the scores that judge it.
    pub fn is_balanced(self, class_counts: &[usize]) -> bool {
        let present = || class_counts.iter().copied().filter(|&count| count > 0);
        match self {
            Self::Balanced => true,
            Self::MostProbable => false,
            _ => present().max() > present().min().map(|fewest| 2 * fewest),
        }
    }
}
