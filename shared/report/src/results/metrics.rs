//! What is measured of a run, and which of it each task reports.

use serde::Serialize;
use strum::{EnumCount, IntoStaticStr, VariantArray};
use swarmsift_data::Task;
use swarmsift_stats::Better;

use crate::text::{fixed, signed, significant, whole};

/// A quantity that is measured once for each run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[derive(EnumCount, IntoStaticStr, VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Metric {
    /// The share of the scored rows that were classified correctly.
    Accuracy,
    /// The mean recall over classes.
    BalancedAccuracy,
    /// The mean F1 score over classes.
    MacroF1,
    /// Matthews' correlation coefficient.
    Mcc,
    /// The recall of the positive class. Like the next three, it is a macro average if there are over two classes.
    Sensitivity,
    /// The recall of the negative class.
    Specificity,
    /// The share of the positive predictions that were right.
    Precision,
    /// The harmonic mean of precision and sensitivity.
    F1,
    /// The area under the ROC curve.
    Auc,
    /// The coefficient of determination: the share of the scored rows' variance that is explained.
    R2,
    /// The root mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The number of features selected.
    Size,
    /// The features selected, as a share of all the dataset's features.
    Share,
    /// The value that the search minimised.
    Fitness,
    /// The number of subsets scored, repeats included.
    Evaluations,
    /// CPU time.
    Seconds,
    /// The training score: 1 - the search's error. It is balanced accuracy if the fitness uses balanced error.
    SearchScore,
    /// The reported score of the same kind as `SearchScore`.
    HeldOutScore,
    /// The number of subsets on the Pareto front.
    FrontSize,
    /// The front's hypervolume on the training rows.
    SearchHypervolume,
    /// The hypervolume of the same subsets on the test rows.
    HeldOutHypervolume,
    /// The front's inverted generational distance on the training rows.
    SearchIgd,
    /// That of the same subsets on the test rows.
    HeldOutIgd,
}

/// How a metric's values are shown.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Percent,
    Decimals(usize),
    /// In the target's unit, whose scale is not known beforehand.
    Significant,
    Whole,
    Seconds,
}

impl Metric {
    /// The indicators of a Pareto front.
    pub(crate) const OF_FRONTS: [Self; 4] = [
        Self::SearchHypervolume,
        Self::HeldOutHypervolume,
        Self::SearchIgd,
        Self::HeldOutIgd,
    ];

    /// Its heading, its name in a sentence, its better direction and its format.
    fn definition(self) -> (&'static str, &'static str, Better, Format) {
        use Better::{Higher, Lower};
        use Format::{Decimals, Percent, Significant};
        match self {
            Self::Accuracy => ("Accuracy", "accuracy", Higher, Percent),
            Self::BalancedAccuracy => ("Balanced accuracy", "balanced accuracy", Higher, Percent),
            Self::MacroF1 => ("Macro-F1", "macro-averaged F1", Higher, Percent),
            Self::Mcc => ("MCC", "Matthews' correlation", Higher, Decimals(3)),
            Self::Sensitivity => ("Sensitivity", "sensitivity", Higher, Percent),
            Self::Specificity => ("Specificity", "specificity", Higher, Percent),
            Self::Precision => ("Precision", "precision", Higher, Percent),
            Self::F1 => ("F1", "F1", Higher, Percent),
            Self::Auc => ("AUC", "AUC", Higher, Decimals(3)),
            Self::R2 => ("R²", "R²", Higher, Decimals(3)),
            Self::Rmse => ("RMSE", "RMSE", Lower, Significant),
            Self::Mae => ("MAE", "MAE", Lower, Significant),
            Self::Size => ("Size", "size", Lower, Decimals(1)),
            Self::Share => ("Share of features", "share of features", Lower, Percent),
            Self::Fitness => ("Fitness", "fitness", Lower, Decimals(4)),
            Self::Evaluations => ("Evaluations", "evaluations", Lower, Format::Whole),
            Self::Seconds => ("Seconds", "CPU time", Lower, Format::Seconds),
            Self::SearchScore => ("Training", "training score", Higher, Percent),
            Self::HeldOutScore => ("Held out", "held-out score", Higher, Percent),
            Self::FrontSize => ("Members", "front size", Higher, Decimals(1)),
            Self::SearchHypervolume => ("Training HV", "training hypervolume", Higher, Decimals(4)),
            Self::HeldOutHypervolume => ("Test HV", "test hypervolume", Higher, Decimals(4)),
            Self::SearchIgd => ("Training IGD", "training IGD", Lower, Decimals(4)),
            Self::HeldOutIgd => ("Test IGD", "test IGD", Lower, Decimals(4)),
        }
    }

    /// The metric's name in CSV files.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The metric with this name in CSV files.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|metric| metric.name() == name)
    }

    /// The metric's heading in tables.
    pub fn heading(self) -> &'static str {
        self.definition().0
    }

    /// Whether higher or lower values are better.
    pub fn better(self) -> Better {
        self.definition().2
    }

    /// The scores of predictions for this task, the headline score first.
    pub fn scores_of(task: Task) -> impl Iterator<Item = Self> {
        TaskMetrics::of(task).scores()
    }

    /// The metric's name in a sentence.
    pub fn noun(self) -> &'static str {
        self.definition().1
    }

    /// The metric's name in file names.
    pub(crate) fn stem(self) -> String {
        self.name().replace('_', "-")
    }

    pub(crate) fn short_heading(self) -> &'static str {
        match self {
            Self::BalancedAccuracy => "Bal. acc.",
            _ => self.heading(),
        }
    }

    pub(crate) fn is_percentage(self) -> bool {
        self.definition().3 == Format::Percent
    }

    /// Whether it is in the target's unit, so that its values on different datasets do not compare.
    pub(crate) fn has_unit(self) -> bool {
        self.definition().3 == Format::Significant
    }

    /// What to divide `values` by before statistics. Those find ties at ten decimals, whatever the target's unit is.
    pub(crate) fn unit_of(self, values: impl Iterator<Item = f64>) -> f64 {
        match self.has_unit() {
            true => values.fold(f64::MIN_POSITIVE, f64::max),
            false => 1.0,
        }
    }

    /// What its values are multiplied by for display.
    pub(crate) fn scale(self) -> f64 {
        if self.is_percentage() { 100.0 } else { 1.0 }
    }

    /// `text` with ` (%)` after it, if the metric is shown so.
    pub fn with_unit(self, text: &str) -> String {
        format!("{text}{}", if self.is_percentage() { " (%)" } else { "" })
    }

    /// A value as a table shows it. Fractions become percentages.
    pub(crate) fn format(self, value: f64) -> String {
        match self.definition().3 {
            Format::Percent => fixed(100.0 * value, 2),
            Format::Decimals(decimals) => fixed(value, decimals),
            Format::Significant => significant(value, 4),
            Format::Whole => whole(value),
            Format::Seconds if value < 0.001 => significant(value, 1),
            Format::Seconds => fixed(value, if value < 100.0 { 3 } else { 0 }),
        }
    }

    /// A value as a sentence or an interval shows it, without its unit.
    pub fn format_briefly(self, value: f64) -> String {
        match self.is_percentage() {
            true => fixed(100.0 * value, 1),
            false => self.format(value),
        }
    }

    /// A difference between two values, with its sign.
    pub(crate) fn format_difference(self, difference: f64) -> String {
        signed(self.scale() * difference, if self.is_percentage() { 2 } else { 3 })
    }
}

/// The scores of predictions that the report of one task has.
pub struct TaskMetrics {
    /// The score that the headline, the standings and the figures are about.
    pub headline: Metric,
    /// The scores that come first in `runs.csv`. All but the headline share a table.
    pub main: &'static [Metric],
    /// The scores that come last in `runs.csv`.
    pub further: &'static [Metric],
    /// The scores that stand beside size and fitness in the first tables of p-values and ranks.
    pub leading: &'static [Metric],
    /// The scores in `outer-folds.csv`.
    pub by_fold: &'static [Metric],
    /// The title of the table of the main scores.
    pub title: &'static str,
    /// The stem of that table.
    pub stem: &'static str,
}

impl TaskMetrics {
    pub fn of(task: Task) -> &'static Self {
        use Metric::*;
        match task {
            Task::Classification => &Self {
                headline: Accuracy,
                main: &[Accuracy, BalancedAccuracy, MacroF1, Mcc],
                further: &[Sensitivity, Specificity, Precision, F1, Auc],
                leading: &[Accuracy, BalancedAccuracy],
                by_fold: &[Accuracy],
                title: "Scores that allow for unequal classes",
                stem: "classification",
            },
            Task::Regression => &Self {
                headline: R2,
                main: &[R2, Rmse, Mae],
                further: &[],
                leading: &[R2],
                by_fold: &[R2, Rmse, Mae],
                title: "Prediction errors, in the target's unit",
                stem: "regression",
            },
        }
    }

    pub fn scores(&'static self) -> impl Iterator<Item = Metric> {
        self.main.iter().chain(self.further).copied()
    }

    /// The leading scores, then size and fitness.
    pub fn first_tested(&'static self) -> impl Iterator<Item = Metric> {
        self.leading.iter().copied().chain([Metric::Size, Metric::Fitness])
    }

    /// The scores that are not leading.
    pub fn other_scores(&'static self) -> impl Iterator<Item = Metric> {
        self.scores().filter(|metric| !self.leading.contains(metric))
    }

    /// Every metric on which algorithms are tested against each other.
    pub fn tested(&'static self) -> impl Iterator<Item = Metric> {
        self.first_tested().chain(self.other_scores()).chain(Metric::OF_FRONTS)
    }
}
