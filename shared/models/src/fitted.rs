//! Any fitted model, as data that can be saved.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Samples, Scaling, Targets};
use swarmsift_types::ModelSpec;

use crate::additive::{Additive, Effect};
use crate::kernel_ridge::KernelRidge;
use crate::knn::Knn;
use crate::lda::Lda;
use crate::linalg::{rows_of, rows_of_mut};
use crate::{Fit, Predict, argmax, class_counts};

/// The rows that are scored at a time, which bounds memory.
const BATCH: usize = 4096;

/// A fitted model. After reading one from a file, ask [`FittedModel::has_shape`] before anything else.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedModel {
    classes: usize,
    /// The classes that had training rows, ascending. `parameters` numbers them from 0.
    seen: Vec<u32>,
    parameters: Parameters,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Parameters {
    Knn(Knn),
    Additive(Additive),
    KernelRidge(KernelRidge),
    Lda(Lda),
}

impl Parameters {
    fn model(&self) -> &dyn Predict {
        match self {
            Self::Knn(model) => model,
            Self::Additive(model) => model,
            Self::KernelRidge(model) => model,
            Self::Lda(model) => model,
        }
    }
}

impl FittedModel {
    /// Learns from every row and feature of `train`. Only nearest neighbours use `scaling`.
    pub fn fit(spec: &ModelSpec, scaling: Scaling, train: &Samples) -> Self {
        let Targets { labels, classes, .. } = train.targets();
        let counts = class_counts(labels, *classes);
        let seen: Vec<u32> = (0..*classes as u32)
            .filter(|&class| counts[class as usize] > 0)
            .collect();
        let mut train = Cow::Borrowed(train);
        if seen.len() < *classes {
            let position = |label: &u32| seen.partition_point(|class| class < label) as u32;
            let targets = Targets::of_classes(labels.iter().map(position).collect(), seen.len());
            train = Cow::Owned(train.into_owned().with_targets(targets));
        }
        let parameters = match *spec {
            ModelSpec::Knn { k, distance, votes } => Parameters::Knn(Knn::fit(&train, ((k, distance, votes), scaling))),
            ModelSpec::Additive => Parameters::Additive(Additive::fit(&train, ())),
            ModelSpec::KernelRidge { ridge } => Parameters::KernelRidge(KernelRidge::fit(&train, ridge)),
            ModelSpec::Lda { shrinkage } => Parameters::Lda(Lda::fit(&train, shrinkage)),
            ModelSpec::NaiveBayes | ModelSpec::Python(_) => unreachable!("no pipeline has this model"),
        };
        Self {
            classes: *classes,
            seen,
            parameters,
        }
    }

    /// Rows by classes: the higher, the more the row is like the class. They are not calibrated.
    ///
    /// They ignore how frequent the classes are, except for nearest neighbours. A class that had no training rows gets
    /// the row's lowest score.
    pub fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let mut scores = Array2::zeros((rows.nrows(), self.classes));
        let mut outputs = rows_of_mut(&mut scores);
        for batch in rows.axis_chunks_iter(Axis(0), BATCH) {
            for (own, output) in rows_of(&self.parameters.model().scores(batch)).zip(&mut outputs) {
                output.fill(own.iter().copied().fold(f64::INFINITY, f64::min));
                for (&class, &score) in self.seen.iter().zip(own) {
                    output[class as usize] = score;
                }
            }
        }
        drop(outputs);
        scores
    }

    /// For nearest neighbours, the class that wins each row's vote.
    pub fn votes(&self, rows: ArrayView2<f64>) -> Option<Vec<u32>> {
        let votes = self.parameters.model().votes(rows)?;
        Some(votes.iter().map(|&class| self.seen[class as usize]).collect())
    }

    /// For the additive model, each feature's effect. `rescale` is given a score for each class that had rows.
    pub fn effects(&self, rescale: impl Fn(&[f64]) -> Vec<f64>) -> Option<Vec<Effect>> {
        match &self.parameters {
            Parameters::Additive(additive) => Some(additive.effects(rescale)),
            _ => None,
        }
    }

    /// Whether this is a whole model of so many features and classes, so that using it cannot panic.
    pub fn has_shape(&self, features: usize, classes: usize) -> bool {
        let seen = self.seen.len();
        self.classes == classes
            && self.seen.is_sorted_by(|a, b| a < b)
            && self.seen.last().is_some_and(|&last| (last as usize) < classes)
            && self.parameters.model().has_shape(features, seen)
    }

    /// The winner of each row's vote, or else the class of its highest score.
    pub fn classify(&self, rows: ArrayView2<f64>) -> Vec<u32> {
        self.votes(rows).unwrap_or_else(|| {
            let best = |scores: &[f64]| self.seen[argmax(self.seen.iter().map(|&class| scores[class as usize]))];
            rows_of(&self.scores(rows)).map(best).collect()
        })
    }
}
