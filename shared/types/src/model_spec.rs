//! Names a model and its hyperparameters.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};
use swarmsift_text::grouped;

use crate::PythonCode;

/// How far apart two rows are, for nearest neighbours. Two different categories are 1 apart under both.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Distance {
    /// From the sum of the squared differences.
    #[default]
    Euclidean,
    /// The sum of the absolute differences.
    Manhattan,
}

/// What a neighbour's vote weighs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Votes {
    /// Every neighbour's weighs the same.
    #[default]
    Plain,
    /// One over the number of training rows in the neighbour's class.
    Balanced,
}

/// A model and its hyperparameters.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, IntoStaticStr)]
#[serde(tag = "name", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ModelSpec {
    /// k nearest neighbours.
    Knn {
        /// The number of neighbours that vote.
        k: usize,
        /// How far apart two rows are.
        #[serde(default, skip_serializing_if = "is_default")]
        distance: Distance,
        /// What a neighbour's vote weighs.
        #[serde(default, skip_serializing_if = "is_default")]
        votes: Votes,
    },
    /// Additive logistic regression on bounded terms.
    Additive,
    /// Kernel ridge regression on class indicators.
    KernelRidge {
        /// The penalty on the diagonal of the kernel matrix. It is positive.
        ridge: f64,
    },
    /// Linear discriminant analysis.
    Lda {
        /// What is added to the diagonal of the covariance of standardised features. It is positive.
        shrinkage: f64,
    },
    /// Naive Bayes: Gaussian for numbers, and counts for categories.
    NaiveBayes,
    /// An estimator in Python, with the interface of scikit-learn.
    Python(Box<PythonModel>),
}

/// Names an estimator in Python.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PythonModel {
    /// Its class, or an instance to clone.
    pub code: PythonCode,
    /// Its keyword arguments.
    pub parameters: BTreeMap<String, serde_json::Value>,
}

/// Kernel ridge was asked to score subsets on this many rows.
#[derive(Debug, thiserror::Error)]
#[error(
    "`kernel-ridge` scores subsets on at most {} training rows, and here there are {}; use another model",
    grouped(ModelSpec::MAX_KERNEL_ROWS as u64),
    grouped(self.0 as u64)
)]
pub struct TooManyRows(usize);

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl ModelSpec {
    /// The number of neighbours where none is given.
    pub const DEFAULT_K: usize = 5;
    /// The ridge penalty where none is given.
    pub const DEFAULT_RIDGE: f64 = 0.3;
    /// The shrinkage where none is given.
    pub const DEFAULT_SHRINKAGE: f64 = 0.3;
    /// The most rows that kernel ridge solves for at once. Its time grows with their cube.
    pub const MAX_KERNEL_ROWS: usize = 2000;

    /// `k` nearest neighbours by Euclidean distance, with plain votes.
    pub const fn knn(k: usize) -> Self {
        Self::Knn {
            k,
            distance: Distance::Euclidean,
            votes: Votes::Plain,
        }
    }

    /// Its name in a study file, such as `lda`. For Python code it is the name of the class, such as `SVC`.
    pub fn name(&self) -> &str {
        match self {
            Self::Python(model) => model.code.name.rsplit([':', '.']).next().unwrap_or_default(),
            built_in => built_in.into(),
        }
    }

    /// Its name in a sentence, such as `linear discriminant analysis`.
    pub fn title(&self) -> &str {
        match self {
            Self::Knn { .. } => "k-nearest neighbours",
            Self::Additive => "additive logistic regression",
            Self::KernelRidge { .. } => "kernel ridge regression",
            Self::Lda { .. } => "linear discriminant analysis",
            Self::NaiveBayes => "naive Bayes",
            Self::Python(_) => self.name(),
        }
    }

    /// Its name, then each hyperparameter that is not at its default, such as `knn k=1` or `SVC C=10`.
    pub fn label(&self) -> String {
        let usual = match self {
            Self::Knn { .. } => vec![("k", Self::DEFAULT_K.to_string())],
            Self::KernelRidge { .. } => vec![("ridge", Self::DEFAULT_RIDGE.to_string())],
            Self::Lda { .. } => vec![("shrinkage", Self::DEFAULT_SHRINKAGE.to_string())],
            _ => Vec::new(),
        };
        let own = self.hyperparameters().into_iter().filter(|pair| !usual.contains(pair));
        own.fold(self.name().to_owned(), |label, (key, value)| {
            format!("{label} {key}={value}")
        })
    }

    /// Fails if the model cannot score subsets on so many training rows.
    pub fn check_rows(&self, rows: usize) -> Result<(), TooManyRows> {
        match self {
            Self::KernelRidge { .. } if rows > Self::MAX_KERNEL_ROWS => Err(TooManyRows(rows)),
            _ => Ok(()),
        }
    }

    /// The code that it runs, if it is in Python.
    pub fn python_code(&self) -> Option<&PythonCode> {
        match self {
            Self::Python(model) => Some(&model.code),
            _ => None,
        }
    }

    /// Euclidean distance and plain votes go without saying.
    fn hyperparameters(&self) -> Vec<(&str, String)> {
        match self {
            Self::Knn { k, distance, votes } => {
                let distance = (!is_default(distance)).then(|| ("distance", distance.to_string()));
                let votes = (!is_default(votes)).then(|| ("votes", votes.to_string()));
                [("k", k.to_string())]
                    .into_iter()
                    .chain(distance)
                    .chain(votes)
                    .collect()
            }
            Self::KernelRidge { ridge } => vec![("ridge", ridge.to_string())],
            Self::Lda { shrinkage } => vec![("shrinkage", shrinkage.to_string())],
            Self::Additive | Self::NaiveBayes => Vec::new(),
            Self::Python(model) => {
                let text = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                let parameters = model.parameters.iter();
                parameters.map(|(key, value)| (key.as_str(), text(value))).collect()
            }
        }
    }
}

/// The model as a study file sets it.
impl fmt::Display for ModelSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = match self {
            Self::Knn { .. } => None,
            Self::Python(model) => Some(("model", model.code.name.clone())),
            _ => Some(("model", self.name().to_owned())),
        };
        let settings = name.into_iter().chain(self.hyperparameters());
        let settings: Vec<String> = settings.map(|(key, value)| format!("{key} = {value}")).collect();
        f.write_str(&settings.join(", "))
    }
}

impl Default for ModelSpec {
    fn default() -> Self {
        Self::knn(Self::DEFAULT_K)
    }
}
