//! What was selected, and what to expect of it.

use serde::Serialize;
use swarmsift_stats::{ALPHA, CalibrationBin};
use swarmsift_text::Message;
use swarmsift_types::{Finding, FindingKind, ModelChoice};

use super::{Effects, RegressionScores};
use crate::ErrorMeasure;

/// Only so many features are listed for a person, or given a stand-in. A swarm without a cap may select thousands.
pub const MAX_LISTED: usize = 60;

/// What was selected, and what to expect of it on new rows.
#[derive(Clone, Debug, Serialize)]
pub struct SelectionSummary {
    /// The dataset's name.
    pub dataset: String,
    /// The selector's name.
    pub algorithm: String,
    /// The model that was taken on all rows.
    pub model: ModelChoice,
    /// A sentence on why that model was taken.
    pub model_reason: String,
    /// How the rows were cut into folds.
    pub split: SplitKind,
    /// What was found of dependent rows and done about it, if anything.
    pub split_reason: Option<Message>,
    /// The names of the features chosen on all rows, in the table's order.
    pub selected: Vec<String>,
    /// The held-out scores of the whole procedure.
    #[serde(flatten)]
    pub scores: Scores,
    /// By how much the selection beats all features.
    pub gain_over_all_features: Gain,
    /// Nogueira's stability index over the outer splits. `None` if every split took every feature.
    pub stability: Option<f64>,
    /// Whether an interval lies above what guessing gets, or the mean of a continuous target, and shuffled labels do not speak against it.
    pub better_than_chance: bool,
    /// Whether the interval of `gain_over_all_features` lies above 0.
    pub better_than_all_features: bool,
    /// The p-value of the permutation test, if it was asked for.
    pub p_value: Option<f64>,
    /// The permutation test, if it was asked for.
    pub permutations: Option<Permutations>,
    /// What the numbers come to, in plain sentences.
    pub verdict: Vec<Message>,
    /// What the checks of the data found.
    pub findings: Vec<Finding>,
    /// The kinds of finding that could make this estimate mislead, since nothing was done about them.
    #[serde(skip)]
    pub cautions: Vec<FindingKind>,
    /// The selected features, those most often chosen first.
    pub features: Vec<Feature>,
    /// The others that some outer split chose, in the same order.
    pub runners_up: Vec<Feature>,
    /// For the additive model, what each feature does to the odds or to the target.
    pub effects: Option<Effects>,
    /// The number of rows.
    pub rows: usize,
    /// The number of features that could be chosen.
    pub feature_count: usize,
    /// The number of repeats of the outer cross-validation.
    pub repeats: usize,
    /// The number of its folds.
    pub folds: usize,
    /// Whether the selector is a reconstruction of a published algorithm.
    #[serde(skip)]
    pub is_reconstructed: bool,
}

/// The held-out scores, in the form that the task calls for.
#[derive(Clone, Debug, Serialize)]
#[serde(tag = "task", rename_all = "kebab-case")]
pub enum Scores {
    /// For a target of classes.
    Classification(ClassificationScores),
    /// For a continuous target.
    Regression(RegressionScores),
}

/// The held-out scores of a classification.
#[derive(Clone, Debug, Serialize)]
pub struct ClassificationScores {
    /// The held-out scores of the whole procedure.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The area under the ROC curve of the held-out probabilities; with over two classes, the mean over the classes.
    pub auc: Option<f64>,
    /// The accuracy of `all_features`.
    pub all_features_accuracy: f64,
    /// The held-out scores with no selection, on the same folds.
    pub all_features: Estimate,
    /// The accuracy of always answering the largest class.
    pub majority_accuracy: f64,
    /// The balanced accuracy of any guess.
    pub chance_balanced_accuracy: f64,
    /// The accuracy that the search, `gain_over_all_features`, `permutations` and the figure of `sizes` use.
    pub measure: ErrorMeasure,
    /// The class that has a threshold of its own, if one was asked for.
    pub threshold: Option<Threshold>,
    /// The scores of each class.
    pub classes: Vec<ClassScores>,
    /// Rows by true and predicted class, as a mean over the repeats.
    pub confusion: Vec<Vec<f64>>,
    /// The ROC curve of the positive class, or with over two classes that of each.
    pub roc: Vec<RocCurve>,
    /// Predicted against observed shares: of the positive class, or with over two classes of the most probable one.
    pub calibration: Vec<CalibrationBin>,
    /// The estimate at a range of sizes, if it was asked for.
    pub sizes: Vec<Estimate>,
}

impl SelectionSummary {
    /// Every text that may name an option, for an interface that spells options in its own way.
    pub fn messages_mut(&mut self) -> impl Iterator<Item = &mut Message> {
        let findings = self.findings.iter_mut().map(|finding| &mut finding.message);
        findings.chain(&mut self.verdict).chain(&mut self.split_reason)
    }
}

/// How rows are cut into folds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SplitKind {
    /// Stratified random folds.
    Random,
    /// Random folds of whole groups.
    Grouped,
    /// Each fold is a stretch of the file, or of each class.
    Blocked,
}

/// Scores on held-out rows, pooled over all repeats.
#[derive(Clone, Debug, Serialize)]
pub struct Estimate {
    /// The share of rows that were classified correctly.
    pub accuracy: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
    /// The mean of the classes' sensitivities.
    pub balanced_accuracy: f64,
    /// Its 95% interval.
    pub balanced_interval: [f64; 2],
    /// The mean number of selected features.
    pub mean_size: f64,
}

impl Estimate {
    /// The plain or the balanced accuracy, with its interval.
    pub fn by(&self, measure: ErrorMeasure) -> (f64, [f64; 2]) {
        match measure {
            ErrorMeasure::Plain => (self.accuracy, self.interval),
            ErrorMeasure::Balanced => (self.balanced_accuracy, self.balanced_interval),
        }
    }
}

/// A paired difference in accuracy, or in R².
#[derive(Clone, Debug, Serialize)]
pub struct Gain {
    /// The difference. One of accuracy is a share of the rows.
    pub difference: f64,
    /// Its 95% interval.
    pub interval: [f64; 2],
}

/// The scores of one class against the others.
#[derive(Clone, Debug, Serialize)]
pub struct ClassScores {
    /// The class's name.
    pub name: String,
    /// The number of its rows.
    pub rows: u64,
    /// The share of its rows that were found.
    pub sensitivity: Option<f64>,
    /// The share of the other rows that were not taken for it.
    pub specificity: Option<f64>,
    /// The area under its ROC curve.
    pub auc: Option<f64>,
}

/// The ROC curve of one class against the others.
#[derive(Clone, Debug, Serialize)]
pub struct RocCurve {
    /// The class's name.
    pub class: String,
    /// `[1 - specificity, sensitivity]`, from `[0, 0]` to `[1, 1]`.
    pub points: Vec<[f64; 2]>,
}

/// The probability from which a class is predicted.
#[derive(Clone, Debug, Serialize)]
pub struct Threshold {
    /// The class's name.
    pub class: String,
    /// The saved model's threshold.
    pub probability: f64,
    /// The sensitivity that it was chosen for, if it was not given.
    pub target_sensitivity: Option<f64>,
}

/// A feature that was chosen on all rows, or by some outer split.
#[derive(Clone, Debug, Serialize)]
pub struct Feature {
    /// The feature's name.
    pub name: String,
    /// The share of the outer splits that chose it.
    pub frequency: f64,
    /// Whether the user asked for it.
    pub kept: bool,
    /// The class in which a numeric feature's mean is highest, without outlying cells.
    pub highest_in: Option<String>,
    /// Pearson's r of a numeric feature with a continuous target, without outlying cells.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target_correlation: Option<f64>,
    /// The closest feature that was not selected, if any is close.
    pub stand_in: Option<StandIn>,
}

/// A feature that holds nearly the same information as a selected one.
#[derive(Clone, Debug, Serialize)]
pub struct StandIn {
    /// The feature's name.
    pub name: String,
    /// Pearson's r over all rows or, between categories, Cramér's V.
    pub correlation: f64,
}

/// A permutation test: the whole procedure on shuffled labels.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Permutations {
    /// The number of shuffles.
    pub count: usize,
    /// Their mean accuracy, or R².
    pub mean: f64,
    /// How many scored at least as well as the true labels.
    pub as_good: usize,
}

impl Permutations {
    /// The p-value. The true labels count as one of the shuffles, so it is never 0.
    pub fn p_value(&self) -> f64 {
        (self.as_good + 1) as f64 / (self.count + 1) as f64
    }

    /// Whether there were enough shuffles for any result to be significant.
    pub fn can_be_significant(&self) -> bool {
        Self { as_good: 0, ..*self }.p_value() <= ALPHA
    }
}
