//! Cross-validates candidates. Each fold's features are chosen again without its rows.

use ndarray::{Array2, Axis};

use swarmsift_data::split::{self, Split};
use swarmsift_models::linalg::{dot, rows_of};
use swarmsift_models::{argmax, class_counts};
use swarmsift_stats::relative_error;

use crate::calibration::Calibration;
use crate::candidates::Candidate;
use crate::canonical::subsample;
use crate::choice::drop_hopeless;
use crate::regressor::shrinkage;
use crate::subsets::{Chooser, Method};

const FOLDS: usize = 5;
/// No further fold is held out once there are this many held-out rows, and so many outside the largest class.
const ENOUGH_ROWS: usize = 600;
const ENOUGH_MINORITY_ROWS: usize = 300;
/// One model on more given features than this is calibrated on two folds alone, since each fit is costly.
const MANY_FEATURES: usize = 1000;
/// The most rows of one fold that are predicted.
const MAX_FOLD_ROWS: usize = 1500;

/// A model's scores for rows that had no part in choosing its features or in fitting it.
#[derive(Clone)]
pub(crate) struct HeldOut {
    /// Rows by classes, or one column of predicted values.
    pub scores: Array2<f64>,
    pub labels: Vec<u32>,
    /// The values of a continuous target, and empty for classes.
    pub response: Vec<f64>,
}

impl HeldOut {
    /// The predicted values of a continuous target.
    pub fn predicted(&self) -> &[f64] {
        self.scores.as_slice().expect("the layout is standard")
    }

    /// Each row's Brier score after calibration. If `balanced`, as if all classes were equally frequent.
    /// For a continuous target it is the squared error.
    pub fn losses(&self, balanced: bool) -> Vec<f64> {
        if !self.response.is_empty() {
            let slope = shrinkage(self.predicted(), &self.response);
            let misses = self
                .predicted()
                .iter()
                .zip(&self.response)
                .map(|(own, actual)| slope * own - actual);
            return misses.map(|miss| miss * miss).collect();
        }
        self.row_losses(balanced, |probabilities, label| {
            let misses = probabilities
                .iter()
                .enumerate()
                .map(|(class, p)| p - f64::from(class == label));
            misses.map(|miss| miss * miss).sum()
        })
    }

    /// The share of the rows whose most probable class is wrong, weighted as the losses are. It is 0 without rows.
    /// For a continuous target it is 1 - R², up to 1.
    pub fn error(&self, balanced: bool) -> f64 {
        if !self.response.is_empty() {
            return relative_error(self.losses(false).iter().sum(), dot(&self.response, &self.response));
        }
        let errors = self.row_losses(balanced, |probabilities, label| {
            f64::from(argmax(probabilities.iter().copied()) != label)
        });
        (errors.iter().sum::<f64>() / errors.len().max(1) as f64).clamp(0.0, 1.0)
    }

    /// Each row's `loss`, given its calibrated probabilities and its class, times its weight.
    fn row_losses(&self, balanced: bool, loss: impl Fn(&[f64], usize) -> f64) -> Vec<f64> {
        let classes = self.scores.ncols();
        let counts = class_counts(&self.labels, classes);
        let present = counts.iter().filter(|&&count| count > 0).count();
        let mut calibration = Calibration::fit(self);
        if balanced {
            calibration = calibration.for_population(&vec![1; classes]);
        }
        let weighted = |(probabilities, &label): (&[f64], &u32)| {
            let weight = self.labels.len() as f64 / (present * counts[label as usize]) as f64;
            loss(probabilities, label as usize) * if balanced { weight } else { 1.0 }
        };
        rows_of(&calibration.probabilities(&self.scores))
            .zip(&self.labels)
            .map(weighted)
            .collect()
    }
}

/// A candidate with what cross-validation showed of it.
pub(crate) struct Trial {
    pub candidate: Candidate,
    pub held_out: HeldOut,
    /// The sizes of its subsets, summed over the folds.
    pub summed_sizes: usize,
    /// Whether it is taken unless another is clearly better.
    pub is_preferred: bool,
}

/// `None` if it was interrupted. A table too small to split gives trials without held-out rows.
pub(crate) fn cross_validate(chooser: &Chooser, candidates: Vec<Candidate>) -> Option<Vec<Trial>> {
    let (task, targets) = (chooser.task, chooser.task.samples.targets());
    let untried = |(position, candidate)| Trial {
        candidate,
        is_preferred: position == 0,
        held_out: HeldOut {
            scores: Array2::zeros((0, if targets.response.is_some() { 1 } else { targets.classes })),
            labels: Vec::new(),
            response: Vec::new(),
        },
        summed_sizes: 0,
    };
    let mut trials: Vec<Trial> = candidates.into_iter().enumerate().map(untried).collect();
    let rows: Vec<usize> = (0..targets.rows()).collect();
    let folds = split::folds(targets, &rows, FOLDS, task.seed, 0).unwrap_or_default();
    let is_baseline = matches!(&trials[..], [only] if only.candidate.method == Method::All);
    let most_folds = if is_baseline && task.samples.features() > MANY_FEATURES {
        2
    } else {
        FOLDS
    };
    for fold in 0..most_folds as u32 {
        let Split { train, mut test } = Split::around_fold(&folds, fold);
        let learnt = targets.class_counts(train.iter().copied());
        test.retain(|&row| targets.response.is_some() || learnt[targets.labels[row] as usize] > 0);
        let test = subsample(&test, targets, MAX_FOLD_ROWS);
        if test.is_empty() {
            continue;
        }
        let subsets = chooser.on(&train);
        for trial in &mut trials {
            let features = subsets.subset(trial.candidate.method)?;
            let tested = task.samples.select(&test, &features);
            let scores = trial.candidate.scores(task.samples, &train, &features, tested.values());
            task.check_interrupt()?;
            (trial.held_out.scores.append(Axis(0), scores.view())).expect("a score for each class");
            trial.held_out.labels.extend(&tested.targets().labels);
            trial
                .held_out
                .response
                .extend(tested.targets().response.iter().flatten());
            trial.summed_sizes += features.len();
        }
        if is_enough(&trials[0].held_out) {
            break;
        }
        drop_hopeless(&mut trials, task.balanced);
    }
    Some(trials)
}

fn is_enough(held_out: &HeldOut) -> bool {
    if !held_out.response.is_empty() {
        return held_out.response.len() >= ENOUGH_ROWS;
    }
    let counts = class_counts(&held_out.labels, held_out.scores.ncols());
    let outside_largest = held_out.labels.len() - counts.iter().max().unwrap_or(&0);
    held_out.labels.len() >= ENOUGH_ROWS && outside_largest >= ENOUGH_MINORITY_ROWS
}
