//! k nearest neighbours, on the kernel of `swarmsift-knn`.

use std::sync::atomic::{AtomicBool, Ordering};

use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};
use swarmsift_data::{Mask, Prepared, Samples, Scaler, Scaling, Targets};
use swarmsift_knn::Evaluator;
use swarmsift_types::{Losses, Predictions};

use crate::linalg::{rows_of, rows_of_mut};
use crate::neighbours::{Neighbours, nearest};
use crate::{Fit, Predict, ScoringRows, SubsetScorer};

/// Vote shares come from at most this many training rows, evenly spaced. Classes come from all.
const MAX_VOTERS: usize = 20_000;
/// Distances within this share of the k-th are tied with it.
const TIE: f32 = 1.0 / (1 << 20) as f32;

pub struct KnnScorer {
    evaluator: Evaluator,
    classes: usize,
}

impl KnnScorer {
    pub fn new(k: usize, rows: ScoringRows) -> Self {
        let (evaluator, classes) = match rows {
            ScoringRows::CrossValidation { rows, folds } => (Evaluator::cross_validation(rows, folds, k), rows.classes),
            ScoringRows::TrainTest { train, test } => (Evaluator::train_test(train, test, k), train.classes),
        };
        Self { evaluator, classes }
    }
}

impl SubsetScorer for KnnScorer {
    fn losses(&self, masks: &[Mask], interrupt: &AtomicBool) -> Option<Losses> {
        let mut losses = Losses::zeros(masks.len(), self.classes);
        let mut errors = self.evaluator.errors_of_each(masks);
        for position in 0..masks.len() {
            if interrupt.load(Ordering::Relaxed) {
                return None;
            }
            copy_errors(&errors.next()?, losses.of_mask_mut(position));
        }
        Some(losses)
    }

    fn losses_in_parallel(&self, masks: &[Mask]) -> Losses {
        let mut losses = Losses::zeros(masks.len(), self.classes);
        for (position, errors) in self.evaluator.errors_in_parallel(masks).iter().enumerate() {
            copy_errors(errors, losses.of_mask_mut(position));
        }
        losses
    }

    fn predict(&self, mask: &Mask) -> Predictions {
        Predictions::Classes {
            labels: self.evaluator.predict(mask),
            probabilities: None,
        }
    }
}

fn copy_errors(errors: &[u32], losses: &mut [f64]) {
    for (loss, &count) in losses.iter_mut().zip(errors) {
        *loss = count.into();
    }
}

/// Fitted nearest neighbours: the training rows as they were read. Its scores are shares of the vote.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Knn {
    k: usize,
    scaling: Scaling,
    /// Rows by features, in row-major order.
    values: Vec<Option<f64>>,
    categorical: Vec<bool>,
    targets: Targets,
}

impl Fit for Knn {
    /// The number of neighbours, and the scaling.
    type Hyperparameters = (usize, Scaling);

    fn fit(train: &Samples, (k, scaling): (usize, Scaling)) -> Self {
        let known = |&value: &f64| (!value.is_nan()).then_some(value);
        Self {
            k,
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
        if rows.is_empty() {
            return Some(Vec::new());
        }
        let [train, test] = self.prepare(rows);
        Some(Evaluator::train_test(&train, &test, self.k).predict(&Mask::full(train.features())))
    }

    fn scores(&self, rows: ArrayView2<f64>) -> Array2<f64> {
        let [train, test] = self.prepare(rows);
        let step = train.rows().div_ceil(MAX_VOTERS);
        let labels: Vec<u32> = train.labels.iter().copied().step_by(step).collect();
        let by_rows = |columns: ArrayView2<f32>| {
            Array2::from_shape_fn(columns.t().dim(), |(row, feature)| f64::from(columns[[feature, row]]))
        };
        let voters = by_rows(train.columns.slice(s![.., ..;step]));
        let mut neighbours = Neighbours::new(&voters, |feature| self.categorical[feature]);
        let k = self.k.min(labels.len());
        let mut shares = Array2::zeros((rows.nrows(), self.targets.classes));
        for (shares, query) in rows_of_mut(&mut shares).zip(rows_of(&by_rows(test.columns.view()))) {
            let distances = neighbours.measure(query);
            let kth = nearest(distances, k).last().map_or(0.0, |&row| distances[row]);
            let (low, high) = (kth * (1.0 - TIE), kth * (1.0 + TIE));
            let voters = || distances.iter().zip(&labels).filter(|(distance, _)| **distance <= high);
            let nearer = voters().filter(|(distance, _)| **distance < low).count();
            let tied_vote = (k - nearer) as f64 / (voters().count() - nearer) as f64;
            for (&distance, &label) in voters() {
                shares[label as usize] += if distance < low { 1.0 } else { tied_vote } / k as f64;
            }
        }
        shares
    }

    fn has_shape(&self, features: usize, classes: usize) -> bool {
        self.k > 0 && (self.categorical.len(), self.targets.classes) == (features, classes) && self.training().is_some()
    }
}

impl Knn {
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
