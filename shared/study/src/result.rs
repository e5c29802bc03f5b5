//! What a finished run leaves. These types are the store's format: a new field needs a default.

use serde::{Deserialize, Serialize};
use swarmsift_stats::{Confusion, Residuals};
use swarmsift_types::{Migration, ModelChoice, Predictions, Score, Stop, Trace};

use crate::{DatasetEntry, Evaluation, PackedPredictions, delta_coding};

/// A judge's score of a finished run's subsets. A judge is a model other than the fitness, and repeats no search.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judgement {
    pub evaluation: Evaluation,
    /// As [`RunResult::auc`].
    pub auc: Option<f64>,
    /// For the same rows as [`RunDetail::predictions`].
    pub predictions: PackedPredictions,
}

impl Judgement {
    /// As it travels and is stored: in MessagePack, with field names.
    pub fn encode(&self) -> Vec<u8> {
        rmp_serde::to_vec_named(self).expect("a judgement serialises")
    }

    /// Whether these bytes could be a judgement on `dataset`. Those from another process are checked before they are kept.
    pub fn is_well_formed(encoded: &[u8], dataset: &DatasetEntry) -> bool {
        rmp_serde::from_slice(encoded).is_ok_and(|Self { evaluation, auc, .. }| {
            evaluation.confusion().map_or(0, Confusion::classes) == dataset.classes.len()
                && auc.is_none_or(|auc| (0.0..=1.0).contains(&auc))
        })
    }
}

/// The subset that one search chose, and how well it did.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchResult {
    /// Positions among the dataset's features, ascending.
    #[serde(with = "delta_coding")]
    pub selected: Vec<u32>,
    /// The search's own score of that subset.
    pub score: Score,
    /// The share of this search's test rows that the subset classifies correctly, where it has any.
    pub test_accuracy: Option<f64>,
    #[serde(default)]
    pub test_balanced_accuracy: Option<f64>,
    /// What takes the place of those accuracies for a continuous target.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test_residuals: Option<Residuals>,
    /// What was predicted for this search's test rows, where the run keeps that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub predictions: Option<Predictions>,
    /// The prediction interval of each value that the run's pipeline predicted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub intervals: Vec<[f64; 2]>,
    /// The model that the run's pipeline took, if one was fitted for this search.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<ModelChoice>,
    /// The masks that the search scored.
    pub evaluations: u64,
    pub stop: Stop,
}

/// A run's subsets and scores.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    /// The predictions that the protocol reports, pooled over outer folds.
    #[serde(flatten)]
    pub evaluation: Evaluation,
    /// The area under the ROC curve of those predictions, if they have probabilities.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub auc: Option<f64>,
    /// One search, or under `nested-cv` one for each outer fold and then one on all rows.
    pub searches: Vec<SearchResult>,
    /// The CPU time of all threads and processes that worked on it. The only field that differs between repeats.
    pub seconds: f64,
}

impl RunResult {
    /// The search that gives the run's subset, size and fitness.
    pub fn answer(&self) -> &SearchResult {
        self.searches.last().expect("a run has at least one search")
    }

    pub fn evaluations(&self) -> u64 {
        self.searches.iter().map(|search| search.evaluations).sum()
    }
}

/// A subset on the Pareto front of error against size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FrontMember {
    #[serde(with = "delta_coding")]
    pub selected: Vec<u32>,
    pub score: Score,
    /// The error on the test rows, where the search has any. It is balanced if the score's is. Under `nested-cv` with
    /// `fronts`, it is estimated from the fronts of the outer folds.
    pub test_error: Option<f64>,
}

/// The convergence trace, front and migrations of a run's last search, and the run's predictions.
///
/// It is kept apart from [`RunResult`] because it is far larger.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunDetail {
    #[serde(with = "StoredTrace")]
    pub trace: Trace,
    pub front: Vec<FrontMember>,
    pub migrations: Vec<Migration>,
    /// For the test rows of each search that has any, or under `cv-only` for all rows. A pipeline's are in its
    /// [`SearchResult`] instead.
    #[serde(default)]
    pub predictions: PackedPredictions,
}

/// How a [`Trace`] is stored.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Trace")]
struct StoredTrace {
    #[serde(with = "delta_coding")]
    iteration: Vec<u32>,
    #[serde(with = "delta_coding")]
    evaluations: Vec<u32>,
    #[serde(with = "delta_coding")]
    fitness: Vec<f32>,
    #[serde(with = "delta_coding")]
    error: Vec<f32>,
    #[serde(with = "delta_coding")]
    size: Vec<u32>,
    #[serde(with = "delta_coding")]
    diversity: Vec<f32>,
}

/// All that is stored of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct FinishedRun {
    pub result: RunResult,
    pub detail: RunDetail,
}

/// A finished run as it travels and is stored: each part in MessagePack, with field names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct EncodedRun {
    pub result: Vec<u8>,
    pub detail: Vec<u8>,
}

impl EncodedRun {
    pub fn decode_result(&self) -> Option<RunResult> {
        rmp_serde::from_slice(&self.result).ok()
    }

    /// Whether this could be a run on `features` features. Results from another process are checked before they are kept.
    pub fn is_well_formed(&self, features: usize) -> bool {
        match (rmp_serde::from_slice(&self.result), rmp_serde::from_slice(&self.detail)) {
            (Ok(result), Ok(detail)) => FinishedRun { result, detail }.is_plausible(features),
            _ => false,
        }
    }
}

impl FinishedRun {
    pub fn encode(&self) -> EncodedRun {
        EncodedRun {
            result: rmp_serde::to_vec_named(&self.result).expect("a result serialises"),
            detail: rmp_serde::to_vec_named(&self.detail).expect("a run's detail serialises"),
        }
    }

    fn is_plausible(&self, features: usize) -> bool {
        let is_subset = |selected: &[u32], score: &Score| {
            selected.is_sorted_by(|a, b| a < b)
                && selected.last().is_some_and(|&last| (last as usize) < features)
                && selected.len() == score.size as usize
                && score.fitness.is_finite()
                && (0.0..=1.0).contains(&score.error)
        };
        let searches = &self.result.searches;
        !searches.is_empty()
            && searches.iter().all(|search| is_subset(&search.selected, &search.score))
            && self
                .detail
                .front
                .iter()
                .all(|member| is_subset(&member.selected, &member.score))
            && self.result.auc.is_none_or(|auc| (0.0..=1.0).contains(&auc))
            && self.result.seconds.is_finite()
    }
}
