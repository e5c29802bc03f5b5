//! k nearest neighbours, on the kernel of `swarmsift-knn`.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Mask, Prepared, Samples, Scaler, Scaling, Targets};
use swarmsift_knn::{Evaluator, Limit, Metric, Prediction, Rule};
use swarmsift_types::{Distance, LossBound, Losses, Predictions, Votes};

use crate::{Fit, LossBounds, Predict, ScoringRows, SubsetScorer};

/// The number of neighbours, their distance and the weight of their votes.
pub type KnnSettings = (usize, Distance, Votes);

fn rule((k, distance, votes): KnnSettings) -> Rule {
    Rule {
        k,
        metric: match distance {
            Distance::Euclidean => Metric::Euclidean,
            Distance::Manhattan => Metric::Manhattan,
        },
        is_balanced: votes == Votes::Balanced,
    }
}

pub struct KnnScorer {
    evaluator: Evaluator,
    strata: usize,
}

impl KnnScorer {
    pub fn new(settings: KnnSettings, rows: ScoringRows) -> Self {
        let rule = rule(settings);
        let (evaluator, strata) = match rows {
            ScoringRows::CrossValidation { rows, folds } => {
                (Evaluator::cross_validation(rows, folds, rule), rows.classes)
            }
            ScoringRows::TrainTest { train, test } => (Evaluator::train_test(train, test, rule), train.classes),
        };
        Self { evaluator, strata }
    }

    fn score_in_turn(
        &self,
        masks: &[Mask],
        mut bounds: Option<&mut dyn LossBounds>,
        interrupt: &AtomicBool,
    ) -> Option<Losses> {
        let (mut losses, mut batch) = (Losses::zeros(masks.len(), self.strata), self.evaluator.batch(masks));
        for (position, mask) in masks.iter().enumerate() {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            let bound = bounds.as_ref().map(|bounds| bounds.bound(position));
            let limit = bound.map(|LossBound { weights, limit }| Limit { weights, total: limit });
            let Some(exact) = batch.losses(mask, limit.filter(|limit| limit.total.is_finite())) else {
                losses.set_lost(position);
                continue;
            };
            losses.of_mask_mut(position).copy_from_slice(&exact);
            if let Some(bounds) = &mut bounds {
                bounds.record(position, &exact);
            }
        }
        Some(losses)
    }
}

impl SubsetScorer for KnnScorer {
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses> {
        self.score_in_turn(masks, None, interrupt)
    }

    fn bounded_losses(&self, masks: &[Mask], bounds: &mut dyn LossBounds, interrupt: &AtomicBool) -> Option<Losses> {
        self.score_in_turn(masks, Some(bounds), interrupt)
    }

    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses {
        let sums = self.evaluator.losses_in_parallel(masks).concat();
        Losses::from_flat(self.strata, sums).expect("each mask has a loss for each stratum")
    }

    fn predict(&self, mask: &Mask) -> Predictions {
        match self.evaluator.predict(mask) {
            Prediction::Classes { labels, shares } => Predictions::Classes {
                labels,
                probabilities: Some(shares),
            },
            Prediction::Values(means) => Predictions::Values(means),
        }
    }
}

/// Fitted nearest neighbours: the training rows as they were read. Its scores are shares of the vote, or for a
/// continuous target one column of predictions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knn {
    k: usize,
    #[serde(default)]
    distance: Distance,
    #[serde(default)]
    votes: Votes,
    scaling: Scaling,
    /// Rows by features, in row-major order.
    values: Vec<Option<f64>>,
    categorical: Vec<bool>,
    targets: Targets,
}

impl Fit for Knn {
    type Hyperparameters = (KnnSettings, Scaling);

    fn fit(train: &Samples, ((k, distance, votes), scaling): Self::Hyperparameters) -> Self {
        let known = |&value: &f64| (!value.is_nan()).then_some(value);
        Self {
            k,
            distance,
            votes,
            scaling,
            values: train.values().iter().map(known).collect(),
            categorical: train.categorical().to_vec(),
            targets: Targets {
                groups: None,
                ..train.targets().clone()
            },
        }
    }
}

impl Predict for Knn {
    /// The vote follows the rule of the fitness.
    fn votes(&self, rows: ArrayView2<f64>) -> Option<Vec<u32>> {
        match self.predict(rows) {
            Prediction::Classes { labels, .. } => Some(labels),
            Prediction::Values(_) => None,
        }
    }

    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let (width, scores) = match self.predict(rows) {
            Prediction::Classes { shares, .. } => (self.targets.classes, shares),
            Prediction::Values(means) => (1, means),
        };
        Array2::from_shape_vec((rows.nrows(), width), scores).expect("each row has its scores")
    }

    fn has_shape(&self, features: usize, classes: usize) -> bool {
        self.k > 0 && (self.categorical.len(), self.targets.classes) == (features, classes) && self.training().is_some()
    }
}

impl Knn {
    fn predict(&self, rows: ArrayView2<f64>) -> Prediction {
        let [train, test] = self.prepare(rows);
        let rule = rule((self.k, self.distance, self.votes));
        Evaluator::train_test(&train, &test, rule).predict(&Mask::full(train.features()))
    }

    /// Whether this is a whole model of a continuous target, with so many features.
    pub(crate) fn is_regression_of(&self, features: usize) -> bool {
        self.targets.response.is_some() && self.has_shape(features, self.targets.classes)
    }

    fn training(&self) -> Option<Samples> {
        let cells = self.values.iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        let values = Array2::from_shape_vec((self.targets.rows(), self.categorical.len()), cells).ok()?;
        Samples::new(values, self.categorical.clone(), self.targets.clone()).ok()
    }

    /// The training rows and `rows`, imputed and scaled as the training rows alone say.
    fn prepare(&self, rows: ArrayView2<f64>) -> [Prepared; 2] {
        // The scaler must see the new rows to know which features need a value for gaps. It is not fitted on them.
        let samples = self.training().expect("the shape was checked").followed_by(rows);
        let all: Vec<usize> = (0..samples.rows()).collect();
        let (train, test) = all.split_at(self.targets.rows());
        let scaler = Scaler::fit(&samples, train, self.scaling);
        [train, test].map(|rows| scaler.apply(&samples, samples.targets(), rows))
    }
}
