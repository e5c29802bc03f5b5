//! The held-out scores of a classification.

use swarmsift_pipeline::FittedPipeline;
use swarmsift_stats::{CalibrationBin, Roc, calibration_curve};
use swarmsift_study::RunResult;
use swarmsift_study::selection::{ClassificationScores, Estimate, RocCurve, Scores, Threshold};
use swarmsift_types::Predictions;

use super::estimate::{self, estimate};
use super::{Assessment, Runs};
use crate::scores::{Forecasts, class_scores, macro_auc};
use crate::{Procedure, SelectError};

/// The points of a ROC curve are at least this far apart.
const ROC_STEP: f64 = 0.02;
/// A calibration bin holds about this many rows, within these numbers of bins.
const ROWS_PER_BIN: usize = 25;
const MIN_BINS: usize = 3;
const MAX_BINS: usize = 10;

pub(super) fn assess(procedure: &Procedure, pipeline: &FittedPipeline, runs: &Runs) -> Result<Assessment, SelectError> {
    let (data, measure) = (procedure.data, procedure.selector().fitness.error);
    let (selector_runs, baseline_runs) = (&runs.estimate[0], &runs.estimate[1]);
    let (names, repeats) = (data.dataset.classes(), selector_runs.len());

    let own = estimate(selector_runs, &data.effective_rows);
    let all_features = estimate(baseline_runs, &data.effective_rows);
    let gain = estimate::gain(selector_runs, baseline_runs, measure);
    let shuffled = runs.permutations.first().map_or(&[][..], Vec::as_slice);
    let shuffled: Vec<f64> = shuffled
        .chunks(1)
        .map(|run| measure.accuracy(&estimate::pooled(run)))
        .collect();
    let permutations = estimate::permutation_test(&shuffled, own.by(measure).0);
    let chance = 1.0 / procedure.entry.class_counts.iter().filter(|&&rows| rows > 0).count() as f64;

    let confusion = estimate::pooled(selector_runs);
    let codes = || 0..names.len() as u32;
    let mean_counts = |truth| {
        codes()
            .map(|predicted| confusion.count(truth, predicted) as f64 / repeats as f64)
            .collect()
    };
    let folds = held_out_forecasts(procedure, selector_runs)?;
    let forecasts = Forecasts::pooled(names.len(), &folds);
    let curves = forecasts.roc_curves();
    let classes = class_scores(&confusion, &curves, names, repeats);
    let threshold = pipeline.threshold().map(|(class, probability)| Threshold {
        class: names[class as usize].clone(),
        probability,
        target_sensitivity: procedure.request.sensitivity,
    });
    // A threshold gives up accuracy on purpose, so there the ranking of the rows counts too.
    let ranks_above_chance = pipeline.threshold().is_some_and(|(class, _)| {
        let interval =
            |roc: &Roc| estimate::auc_interval(roc.auc(), class, &folds, selector_runs, &data.effective_rows);
        curves[class as usize]
            .as_ref()
            .is_some_and(|roc| interval(roc)[0] > 0.5)
    });
    Ok(Assessment {
        beats_guessing: ranks_above_chance || beats_guessing(&own, confusion.majority_rate(), chance),
        gain,
        permutations,
        scores: Scores::Classification(ClassificationScores {
            estimate: own,
            auc: macro_auc(&classes),
            all_features_accuracy: all_features.accuracy,
            all_features,
            majority_accuracy: confusion.majority_rate(),
            chance_balanced_accuracy: chance,
            measure,
            threshold,
            classes,
            confusion: codes().map(mean_counts).collect(),
            roc: shown_curves(&curves, names, procedure.positive),
            calibration: calibration(&forecasts, procedure),
            sizes: runs.sizes.iter().map(|runs| size_estimate(runs, procedure)).collect(),
        }),
    })
}

/// Either accuracy must beat the most that guessing can get by it; one stray label is enough to blur the balanced one.
fn beats_guessing(estimate: &Estimate, majority: f64, chance: f64) -> bool {
    estimate.balanced_interval[0] > chance || estimate.interval[0] > majority
}

/// A run on one hold-out split has predicted only some of the rows, and its interval counts only those.
fn size_estimate(runs: &[RunResult], procedure: &Procedure) -> Estimate {
    let rows = procedure.entry.rows;
    let predicted = estimate::pooled(&runs[..1]).rows() as usize;
    let effective = procedure
        .data
        .effective_rows
        .iter()
        .map(|count| (count * predicted).div_ceil(rows));
    estimate(runs, &Vec::from_iter(effective))
}

/// The probabilities of each outer fold's test rows, in all repeats.
fn held_out_forecasts(procedure: &Procedure, runs: &[RunResult]) -> Result<Vec<Forecasts>, SelectError> {
    let targets = procedure.data.dataset.samples().targets();
    let mut folds = Vec::new();
    for (repeat, run) in runs.iter().enumerate() {
        for (rows, search) in procedure
            .splits_of(run, repeat, false)?
            .searches
            .iter()
            .zip(&run.searches)
        {
            if let Some(Predictions::Classes {
                probabilities: Some(probabilities),
                ..
            }) = &search.predictions
            {
                let mut forecasts = Forecasts::new(targets.classes);
                for (&row, of_row) in rows.test.iter().zip(probabilities.chunks_exact(targets.classes)) {
                    forecasts.push(targets.labels[row], of_row);
                }
                folds.push(forecasts);
            }
        }
    }
    Ok(folds)
}

/// Of two classes, one curve is the other's mirror image, so only that of `positive` is given.
fn shown_curves(curves: &[Option<Roc>], names: &[String], positive: u32) -> Vec<RocCurve> {
    let classes = (0..names.len()).filter(|&class| names.len() > 2 || class == positive as usize);
    let curve = |class: usize| {
        Some(RocCurve {
            class: names[class].clone(),
            points: curves[class].as_ref()?.thinned(ROC_STEP),
        })
    };
    classes.filter_map(curve).collect()
}

fn calibration(forecasts: &Forecasts, procedure: &Procedure) -> Vec<CalibrationBin> {
    let bins = (procedure.entry.rows / ROWS_PER_BIN).clamp(MIN_BINS, MAX_BINS);
    match procedure.entry.classes.len() {
        2 => calibration_curve(forecasts.of_class(procedure.positive), bins),
        _ => calibration_curve(forecasts.of_most_probable(), bins),
    }
}
