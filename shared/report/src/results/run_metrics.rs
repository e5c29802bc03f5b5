//! The value of each metric for one run.

use strum::{EnumCount, VariantArray};
use swarmsift_stats::Confusion;
use swarmsift_study::{AlgorithmConfig, DatasetEntry, ErrorMeasure, Evaluation, RunResult, SearchResult};
use swarmsift_types::Stop;

use super::metrics::Metric;

/// The metrics of one finished run. They are small, so those of a whole study stay in memory.
pub struct RunMetrics {
    pub seed: u64,
    /// By metric, with NaN for one that the run does not have.
    values: [f64; Metric::COUNT],
    /// Under `nested-cv`, the scores that are known for each outer fold.
    by_fold: Option<Vec<(Metric, Vec<f64>)>>,
    /// Whether every search ran until its budget ended, so that none stopped early.
    pub spent_budget: bool,
}

impl RunMetrics {
    /// A run with no metric yet. `is_pooled` says that its scores are pooled over outer folds.
    pub fn empty(seed: u64, is_pooled: bool) -> Self {
        Self {
            seed,
            values: [f64::NAN; Metric::COUNT],
            by_fold: is_pooled.then(Vec::new),
            spent_budget: false,
        }
    }

    pub fn new(seed: u64, run: &RunResult, dataset: &DatasetEntry, config: &AlgorithmConfig) -> Self {
        let folds = outer_folds(run);
        let searches = if folds.is_empty() { &run.searches } else { folds };
        let search_error = searches.iter().map(|search| search.score.error).sum::<f64>() / searches.len() as f64;
        let mut metrics = Self::empty(seed, !folds.is_empty()).with_scores(&run.evaluation, run.auc, dataset);
        let held_out = match (&run.evaluation, config.fitness.error) {
            (Evaluation::Residuals(_), _) => Metric::R2,
            (_, ErrorMeasure::Plain) => Metric::Accuracy,
            (_, ErrorMeasure::Balanced) => Metric::BalancedAccuracy,
        };
        metrics.set(Metric::HeldOutScore, metrics.get(held_out));
        metrics.set(Metric::SearchScore, 1.0 - search_error);
        metrics.set_size(run.answer().selected.len() as f64, dataset);
        metrics.set(Metric::Fitness, run.answer().score.fitness);
        metrics.set(Metric::Evaluations, run.evaluations() as f64);
        metrics.set(Metric::Seconds, run.seconds);
        if let Some(by_fold) = &mut metrics.by_fold {
            for &metric in Metric::VARIANTS {
                let score = |fold: &SearchResult| match (metric, run.evaluation.residuals()) {
                    // A small fold's own variance is erratic, so its R² is taken against that of all rows.
                    (Metric::R2, Some(all)) => {
                        let own = fold.test_residuals?;
                        Some(1.0 - own.squared_error / own.rows as f64 / (all.total_squares / all.rows as f64))
                    }
                    _ => fold_score(fold, metric),
                };
                let scores = Vec::from_iter(folds.iter().filter_map(score));
                if !scores.is_empty() {
                    by_fold.push((metric, scores));
                }
            }
        }
        metrics.spent_budget = run.searches.iter().all(|search| search.stop == Stop::Budget);
        metrics
    }

    /// Adds the scores of a model's predictions.
    pub fn with_scores(mut self, evaluation: &Evaluation, auc: Option<f64>, dataset: &DatasetEntry) -> Self {
        match evaluation {
            Evaluation::Confusion(confusion) => self.set_class_scores(confusion, dataset.positive_class()),
            Evaluation::Residuals(residuals) => {
                self.set(Metric::R2, residuals.r2());
                self.set(Metric::Rmse, residuals.rmse());
                self.set(Metric::Mae, residuals.mae());
            }
        }
        self.set(Metric::Auc, auc);
        self
    }

    fn set_class_scores(&mut self, confusion: &Confusion, positive: Option<u32>) {
        self.set(Metric::Accuracy, confusion.accuracy());
        self.set(Metric::BalancedAccuracy, confusion.balanced_accuracy());
        self.set(Metric::MacroF1, confusion.macro_f1());
        self.set(Metric::Mcc, confusion.mcc());
        let scores = confusion.one_against_rest(positive);
        self.set(Metric::Sensitivity, scores.sensitivity);
        self.set(Metric::Specificity, scores.specificity);
        self.set(Metric::Precision, scores.precision);
        self.set(Metric::F1, scores.f1);
    }

    /// Sets the size, and with it the share of features.
    pub fn set_size(&mut self, size: f64, dataset: &DatasetEntry) {
        self.set(Metric::Size, size);
        self.set(Metric::Share, size / dataset.features() as f64);
    }

    pub fn set(&mut self, metric: Metric, value: impl Into<Option<f64>>) {
        self.values[metric as usize] = value.into().unwrap_or(f64::NAN);
    }

    pub fn get(&self, metric: Metric) -> Option<f64> {
        Some(self.values[metric as usize]).filter(|value| value.is_finite())
    }

    /// The metric on each test set: one value for each outer fold, or else one for the run. Empty if it is not known.
    pub fn by_split(&self, metric: Metric) -> &[f64] {
        match &self.by_fold {
            Some(by_fold) => (by_fold.iter().find(|(known, _)| *known == metric)).map_or(&[], |(_, values)| values),
            None if self.get(metric).is_some() => std::slice::from_ref(&self.values[metric as usize]),
            None => &[],
        }
    }
}

/// The searches on a run's outer folds: all but the last. Empty unless the protocol is `nested-cv`.
pub fn outer_folds(run: &RunResult) -> &[SearchResult] {
    &run.searches[..run.searches.len() - 1]
}

/// A search's score on its own test rows, for the metrics that it keeps.
pub fn fold_score(search: &SearchResult, metric: Metric) -> Option<f64> {
    match metric {
        Metric::Accuracy => search.test_accuracy,
        Metric::BalancedAccuracy => search.test_balanced_accuracy,
        Metric::R2 => Some(search.test_residuals.filter(|own| own.total_squares > 0.0)?.r2()),
        Metric::Rmse => Some(search.test_residuals?.rmse()),
        Metric::Mae => Some(search.test_residuals?.mae()),
        _ => None,
    }
}
