//! Describes the features that were chosen.

use std::cmp::Reverse;

use swarmsift_data::{Dataset, Samples};
use swarmsift_diagnostics::inlier_range;
use swarmsift_study::RunResult;
use swarmsift_study::selection::{Feature, MAX_LISTED, StandIn};

use super::estimate::outer_folds;
use super::stand_in::{StandIns, pearson};

/// The selected features and the runners-up, those most often chosen first. `selected` and `kept` ascend.
pub fn describe(dataset: &Dataset, runs: &[RunResult], selected: &[usize], kept: &[usize]) -> [Vec<Feature>; 2] {
    let (samples, folds) = (dataset.samples(), outer_folds(runs).count());
    let mut times_chosen = vec![0_usize; samples.features()];
    for &feature in outer_folds(runs).flat_map(|fold| &fold.selected) {
        times_chosen[feature as usize] += 1;
    }
    let mut order: Vec<usize> = (0..samples.features()).collect();
    order.sort_by_key(|&feature| Reverse(times_chosen[feature]));
    let (chosen, mut others): (Vec<usize>, Vec<usize>) = order
        .iter()
        .partition(|feature| selected.binary_search(feature).is_ok());
    others.retain(|&feature| times_chosen[feature] > 0);
    others.truncate(MAX_LISTED);

    let name = |feature: usize| dataset.columns()[feature].name.clone();
    let describe = |&feature: &usize| Feature {
        name: name(feature),
        frequency: times_chosen[feature] as f64 / folds as f64,
        kept: kept.contains(&feature),
        highest_in: highest_class(samples, feature).map(|class| dataset.classes()[class].clone()),
        target_correlation: target_correlation(samples, feature),
        stand_in: None,
    };
    let mut features: Vec<Feature> = chosen.iter().map(describe).collect();
    let stand_ins = StandIns::new(samples, selected);
    for (feature, &position) in features.iter_mut().zip(&chosen).take(MAX_LISTED) {
        feature.stand_in = stand_ins.closest(position).map(|(other, correlation)| StandIn {
            name: name(other),
            correlation,
        });
    }
    [features, others.iter().map(describe).collect()]
}

/// Nogueira's index over the outer folds. Kept features are in every subset, and are left out.
pub fn stability(runs: &[RunResult], features: usize, kept: &[usize]) -> Option<f64> {
    let position_among_free = |&feature: &u32| match kept.binary_search(&(feature as usize)) {
        Ok(_) => None,
        Err(kept_before) => Some(feature as usize - kept_before),
    };
    let subsets = outer_folds(runs).map(|fold| fold.selected.iter().filter_map(position_among_free));
    Some(swarmsift_stats::stability(subsets, features - kept.len()).ok()?.index)
}

/// The class in which a numeric feature has its highest mean, without outlying cells.
fn highest_class(samples: &Samples, feature: usize) -> Option<usize> {
    if samples.categorical()[feature] || samples.targets().response.is_some() {
        return None;
    }
    let values = samples.values();
    let values = values.column(feature);
    let [low, high] = inlier_range(values.iter().copied())?;
    let (mut sums, mut counts) = (
        vec![0.0; samples.targets().classes],
        vec![0.0; samples.targets().classes],
    );
    for (value, &label) in values.iter().zip(&samples.targets().labels) {
        if (low..=high).contains(value) {
            sums[label as usize] += value;
            counts[label as usize] += 1.0;
        }
    }
    let mean = |class: usize| sums[class] / counts[class];
    let present = (0..sums.len()).filter(|&class| counts[class] > 0.0);
    present.max_by(|&a, &b| mean(a).total_cmp(&mean(b)))
}

/// Pearson's r of a numeric feature with a continuous target, over the rows in which neither is outlying.
fn target_correlation(samples: &Samples, feature: usize) -> Option<f64> {
    let response = (samples.targets().response.as_ref()).filter(|_| !samples.categorical()[feature])?;
    let values = samples.values().column(feature).to_vec();
    let [own, target] =
        [&values, response].map(|values| inlier_range(values.iter().copied()).map(|[low, high]| low..=high));
    let (own, target) = (own?, target?);
    let pairs = values
        .iter()
        .zip(response)
        .filter(|(a, b)| own.contains(a) && target.contains(b));
    let (a, b): (Vec<f64>, Vec<f64>) = pairs.unzip();
    Some(pearson(&a, &b)).filter(|r| r.is_finite())
}
