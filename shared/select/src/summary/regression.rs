//! The held-out scores of a regression.

use swarmsift_diagnostics::inlier_range;
use swarmsift_study::RunResult;
use swarmsift_study::selection::{Gain, OutlyingTargets, RegressionEstimate, RegressionScores, Scores};
use swarmsift_types::Predictions;

use super::estimate::{mean_size, permutation_test};
use super::{Assessment, Runs};
use crate::residuals::{Prediction, Residuals};
use crate::{Procedure, SelectError};

/// The most rows that are listed for the plot of predicted against actual.
const MAX_PLOTTED: usize = 1000;

pub(super) fn assess(procedure: &Procedure, response: &[f64], runs: &Runs) -> Result<Assessment, SelectError> {
    let folds = OuterFolds {
        procedure,
        range: scored_range(procedure, response),
        is_shuffled: false,
    };
    let selector_runs = &runs.estimate[0];
    let [own, mean] = folds.residuals(selector_runs, 0)?;
    let [all_features, _] = folds.residuals(&runs.estimate[1], 0)?;
    let (difference, radius) = (own.r2() - all_features.r2(), own.gain_radius(&all_features));

    let shuffled = OuterFolds {
        is_shuffled: true,
        ..folds
    };
    let shuffles = runs.permutations.iter().flat_map(|runs| runs.chunks(1)).zip(0..);
    let shuffled_scores = shuffles.map(|(run, repeat)| Ok(shuffled.residuals(run, repeat)?[0].r2()));
    let shuffled_scores: Vec<f64> = shuffled_scores.collect::<Result<_, SelectError>>()?;

    let outlying_targets = match response.iter().filter(|&&value| !folds.is_scored(value)).count() {
        0 => None,
        rows => {
            let with_them = OuterFolds {
                range: [f64::MIN, f64::MAX],
                ..folds
            };
            let r2_with_them = with_them.residuals(selector_runs, 0)?[0].r2();
            Some(OutlyingTargets { rows, r2_with_them })
        }
    };
    let estimate = |residuals: &Residuals, runs: &[RunResult]| RegressionEstimate {
        errors: residuals.scores(),
        mean_size: mean_size(runs),
    };
    let of_size = |runs: &Vec<RunResult>| Ok(estimate(&folds.residuals(runs, 0)?[0], runs));
    let first_repeat = &own.rows[..own.rows.partition_point(|row| row.fold < own.folds)];
    let plotted = first_repeat.iter().step_by(first_repeat.len().div_ceil(MAX_PLOTTED));
    let scores = RegressionScores {
        target: procedure.data.reading.label.clone(),
        estimate: estimate(&own, selector_runs),
        all_features: estimate(&all_features, &runs.estimate[1]),
        mean: mean.scores(),
        coverage: own.coverage(),
        outlying_targets,
        held_out: plotted.map(|row| [row.actual, row.predicted]).collect(),
        sizes: runs.sizes.iter().map(of_size).collect::<Result<_, SelectError>>()?,
    };
    Ok(Assessment {
        beats_guessing: scores.estimate.errors.r2_interval.is_some_and(|[low, _]| low > 0.0),
        gain: Gain {
            difference,
            interval: [difference - radius, difference + radius],
        },
        permutations: permutation_test(&shuffled_scores, own.r2()),
        scores: Scores::Regression(scores),
    })
}

/// The values of the target that are scored: all but those that the checks call outlying and no feature explains.
/// One slip in typing would otherwise make any model look no better than the mean.
fn scored_range(procedure: &Procedure, response: &[f64]) -> [f64; 2] {
    let learnt = swarmsift_pipeline::learnt_range(procedure.data.dataset.samples());
    let ranges = learnt.zip(inlier_range(response.iter().copied()));
    let (learnt, inliers) = ranges.expect("the target is continuous");
    [learnt[0].min(inliers[0]), learnt[1].max(inliers[1])]
}

/// Sets runs' predictions against the target.
#[derive(Clone, Copy)]
struct OuterFolds<'a> {
    procedure: &'a Procedure<'a>,
    range: [f64; 2],
    is_shuffled: bool,
}

impl OuterFolds<'_> {
    fn is_scored(&self, value: f64) -> bool {
        (self.range[0]..=self.range[1]).contains(&value)
    }

    /// The residuals of `runs`, which start at the repeat `first`, and those of the training rows' mean.
    fn residuals(&self, runs: &[RunResult], first: usize) -> Result<[Residuals; 2], SelectError> {
        let (mut own, mut of_mean, mut fold) = (Vec::new(), Vec::new(), 0);
        for (run, repeat) in runs.iter().zip(first..) {
            let splits = self.procedure.splits_of(run, repeat, self.is_shuffled)?;
            let response = splits.targets.response.as_deref().unwrap_or_default();
            for (rows, search) in splits.searches.iter().zip(&run.searches) {
                let Some(Predictions::Values(values)) = &search.predictions else {
                    continue;
                };
                let training = rows
                    .train
                    .iter()
                    .map(|&row| response[row])
                    .filter(|&value| self.is_scored(value));
                let mean = training.clone().sum::<f64>() / training.count().max(1) as f64;
                for ((&row, &predicted), &interval) in rows.test.iter().zip(values).zip(&search.intervals) {
                    let prediction = Prediction {
                        actual: response[row],
                        predicted,
                        interval,
                        unit: splits
                            .targets
                            .groups
                            .as_ref()
                            .map_or(row, |groups| groups[row] as usize),
                        fold,
                    };
                    if self.is_scored(prediction.actual) {
                        own.push(prediction);
                        of_mean.push(Prediction {
                            predicted: mean,
                            ..prediction
                        });
                    }
                }
                fold += 1;
            }
        }
        let folds = fold / runs.len();
        Ok([own, of_mean].map(|rows| Residuals { rows, folds }))
    }
}
