//! The scores of the outer folds, with their intervals.

use swarmsift_stats::{Confusion, Roc, estimate_mean, round_for_ties, wilson};
use swarmsift_study::selection::{Estimate, Gain, Permutations};
use swarmsift_study::{ErrorMeasure, RunResult, SearchResult};

use crate::scores::Forecasts;

const LEVEL: f64 = 0.95;

/// The scores of `runs`. `effective_rows` has, for each class, the number of rows that count as separate evidence.
pub fn estimate(runs: &[RunResult], effective_rows: &[usize]) -> Estimate {
    let confusion = pooled(runs);
    let interval = |measure: ErrorMeasure, rows: f64| {
        widened_interval(measure.accuracy(&confusion), &fold_scores(runs, measure), runs, rows)
    };
    let sizes: Vec<f64> = effective_rows
        .iter()
        .filter(|&&rows| rows > 0)
        .map(|&rows| rows as f64)
        .collect();
    // The number of rows whose plain accuracy would be as uncertain as the balanced accuracy of these.
    let balanced_rows = (sizes.len() * sizes.len()) as f64 / sizes.iter().map(|size| size.recip()).sum::<f64>();
    Estimate {
        accuracy: confusion.accuracy(),
        interval: interval(ErrorMeasure::Plain, sizes.iter().sum()),
        balanced_accuracy: confusion.balanced_accuracy(),
        balanced_interval: interval(ErrorMeasure::Balanced, balanced_rows),
        mean_size: mean_size(runs),
    }
}

/// The mean number of features that the outer folds selected.
pub fn mean_size(runs: &[RunResult]) -> f64 {
    outer_folds(runs).map(|fold| fold.selected.len()).sum::<usize>() as f64 / outer_folds(runs).count() as f64
}

/// The interval of `auc`, the pooled area of `class` against the others, from the forecasts of the `folds` of `runs`.
pub fn auc_interval(
    auc: f64,
    class: u32,
    folds: &[Forecasts],
    runs: &[RunResult],
    effective_rows: &[usize],
) -> [f64; 2] {
    let curves = folds.iter().filter_map(|fold| Roc::of(fold.of_class(class)));
    let areas: Vec<f64> = curves.map(|roc| roc.auc()).collect();
    let positives = effective_rows[class as usize] as f64;
    let negatives = effective_rows.iter().sum::<usize>() as f64 - positives;
    // The number of rows whose accuracy at chance varies as much as the Mann-Whitney statistic of these.
    let rows = 3.0 * positives * negatives / (positives + negatives + 1.0);
    widened_interval(auc, &areas, runs, rows.max(1.0))
}

/// The interval from the folds' `scores`, widened to cover Wilson's for so many `rows`.
/// The spread over folds is nil when every fold is perfect, but a few dozen rows never prove that much.
fn widened_interval(centre: f64, scores: &[f64], runs: &[RunResult], rows: f64) -> [f64; 2] {
    let radius = corrected_radius(scores, runs);
    let [low, high] = wilson(centre, rows);
    [low.min(centre - radius).max(0.0), high.max(centre + radius).min(1.0)]
}

/// By how much `runs` beat `baseline` on the same folds.
pub fn gain(runs: &[RunResult], baseline: &[RunResult], measure: ErrorMeasure) -> Gain {
    let pairs = fold_scores(runs, measure)
        .into_iter()
        .zip(fold_scores(baseline, measure));
    let differences: Vec<f64> = pairs.map(|(own, other)| own - other).collect();
    let radius = corrected_radius(&differences, runs);
    let difference = measure.accuracy(&pooled(runs)) - measure.accuracy(&pooled(baseline));
    Gain {
        difference,
        interval: [(difference - radius).max(-1.0), (difference + radius).min(1.0)],
    }
}

/// Compares the score `observed` with the `scores` of runs on shuffled labels. `None` if there are none.
pub fn permutation_test(scores: &[f64], observed: f64) -> Option<Permutations> {
    (!scores.is_empty()).then(|| Permutations {
        count: scores.len(),
        mean: scores.iter().sum::<f64>() / scores.len() as f64,
        as_good: scores
            .iter()
            .filter(|&&score| round_for_ties(score - observed) >= 0.0)
            .count(),
    })
}

/// The searches that have test rows.
pub fn outer_folds(runs: &[RunResult]) -> impl Iterator<Item = &SearchResult> + Clone {
    let searches = runs.iter().flat_map(|run| &run.searches);
    searches.filter(|search| search.predictions.is_some())
}

/// The sum of the runs' confusion matrices.
pub fn pooled(runs: &[RunResult]) -> Confusion {
    let mut pooled = Confusion::default();
    for confusion in runs.iter().filter_map(|run| run.evaluation.confusion()) {
        pooled.merge(confusion);
    }
    pooled
}

fn fold_scores(runs: &[RunResult], measure: ErrorMeasure) -> Vec<f64> {
    let score = |fold: &SearchResult| match measure {
        ErrorMeasure::Plain => fold.test_accuracy,
        ErrorMeasure::Balanced => fold.test_balanced_accuracy,
    };
    outer_folds(runs).filter_map(score).collect()
}

/// Half of Nadeau and Bengio's interval, which allows for the folds' sharing most of their training rows.
/// A single hold-out split has no spread, and gets 0.
fn corrected_radius(scores: &[f64], runs: &[RunResult]) -> f64 {
    let test_to_train = 1.0 / (outer_folds(&runs[..1]).count() - 1) as f64;
    estimate_mean(scores, test_to_train, LEVEL).map_or(0.0, |estimate| estimate.corrected.high - estimate.mean)
}
