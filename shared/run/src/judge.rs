//! Scores a finished run's subsets with a judge.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use swarmsift_data::{Mask, Samples};
use swarmsift_study::job::{JobStats, Judging};
use swarmsift_study::{Evaluation, Judgement, PooledPredictions, Protocol, SplitSpec};

use crate::cpu_clock::CpuClock;
use crate::{RunError, SplitCache};

/// Fits the judge on each search's training rows and subset, and predicts the rows that the protocol reports.
///
/// It gives the encoded [`Judgement`]. `Ok(None)` means that `interrupt` was set.
pub fn judge(
    Judging { split, subsets }: &Judging,
    samples: &Samples,
    splits: &SplitCache,
    interrupt: &AtomicBool,
) -> Result<Option<(Vec<u8>, JobStats)>, RunError> {
    let (started, mut cpu, rows) = (Instant::now(), CpuClock::of_thread(), Vec::from_iter(0..samples.rows()));
    let (mut evaluation, mut pooled) = (Evaluation::empty(samples.targets()), PooledPredictions::default());
    for (index, subset) in subsets.iter().enumerate() {
        if interrupt.load(Ordering::Relaxed) {
            return Ok(None);
        }
        // Each feature is imputed and scaled by itself, so those outside the subset can be left out.
        let features = Vec::from_iter(subset.iter().map(|&feature| feature as usize));
        let selected = samples.select(&rows, &features).with_targets(samples.targets().clone());
        let spec = SplitSpec { index, ..split.clone() };
        let data = splits.build(spec, Arc::new(selected))?;
        let mask = Mask::full(features.len());
        let predictions = match data.predict_test(&mask) {
            Some(predictions) => {
                evaluation.merge(&data.test_evaluation(&predictions));
                predictions
            }
            None if split.validation.protocol == Protocol::CvOnly => {
                let predictions = data.scorer().predict(&mask);
                evaluation.merge(&data.training_evaluation(&predictions));
                predictions
            }
            None => continue,
        };
        pooled.push(data.reported_labels(), predictions);
    }
    let judgement = Judgement {
        evaluation,
        auc: pooled.auc(),
        predictions: pooled.pack(),
    };
    let stats = JobStats {
        scoring: started.elapsed(),
        cpu: cpu.lap(),
        masks: subsets.len() as u64,
        ..JobStats::default()
    };
    Ok(Some((judgement.encode(), stats)))
}
