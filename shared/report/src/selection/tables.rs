//! A selection's tables, for the terminal and the page alike.

use swarmsift_study::selection::{
    ClassScores, ClassificationScores, Estimate, Feature, MAX_LISTED, Scores, SelectionSummary, SplitKind,
};
use swarmsift_types::ModelChoice;

use super::{effects, percent, percent_range, regression};
use crate::table::{Cell, Table};
use crate::text::{count, fixed, printable, whole, wrap};

const WIDTH: u16 = 100;
/// The terminal shows the effects of this many features, if they compare no more than this many classes.
const MAX_EFFECTS_SHOWN: usize = 8;
const MAX_EFFECT_CLASSES_SHOWN: usize = 3;

/// The tables and the verdict, for a terminal.
pub fn selection_text(summary: &SelectionSummary) -> String {
    let mut tables = vec![features(summary, MAX_LISTED)];
    if let Some(effects) = &summary.effects
        && summary.better_than_chance
        && effects.classes.len() <= MAX_EFFECT_CLASSES_SHOWN
    {
        tables.push(effects::table(effects, MAX_EFFECTS_SHOWN));
    }
    tables.extend(scores(summary).into_iter().map(|(_, table)| table));
    let mut text: String = tables.iter().map(|table| terminal(table) + "\n\n").collect();
    for sentence in &summary.verdict {
        text += &(wrapped(&sentence.to_string()) + "\n");
    }
    text
}

/// The tables of held-out scores, the main one first, each with the stem of its files.
pub(super) fn scores(summary: &SelectionSummary) -> Vec<(&'static str, Table)> {
    match &summary.scores {
        Scores::Classification(scores) => vec![
            ("accuracy", accuracy(summary, scores)),
            ("classes", classes(&scores.classes)),
        ],
        Scores::Regression(scores) => vec![("errors", regression::table(summary, scores))],
    }
}

/// A table with its title and notes.
pub(super) fn terminal(table: &Table) -> String {
    let notes: String = table.notes.iter().map(|note| format!("\n{}", wrapped(note))).collect();
    format!("{}\n{}{notes}", wrapped(&table.title), table.terminal(WIDTH))
}

pub(super) fn wrapped(text: &str) -> String {
    wrap("", &printable(text), WIDTH.into())
}

fn share(value: impl Into<Option<f64>>) -> Cell {
    Cell::number(value, percent)
}

pub(super) fn classes(classes: &[ClassScores]) -> Table {
    // Two classes have the same area.
    let shows_auc = classes.len() > 2 && classes.iter().any(|class| class.auc.is_some());
    Table::of("Each class", classes)
        .key("class", "Class", |class| Cell::text(&class.name))
        .number("rows", "Rows", |class| Cell::count(class.rows as usize))
        .number("sensitivity", "Sensitivity", |class| share(class.sensitivity))
        .number("specificity", "Specificity", |class| share(class.specificity))
        .when(shows_auc, |table| {
            table.number("auc", "AUC", |class| Cell::fixed(class.auc, 3))
        })
        .finish()
}

/// The first `limit` of the selected features.
pub(super) fn features(summary: &SelectionSummary, limit: usize) -> Table {
    let (listed, unlisted) = summary.features.split_at(summary.features.len().min(limit));
    let (size, all) = (
        whole(summary.features.len() as f64),
        count(summary.feature_count, "feature"),
    );
    let frequency = |feature: &Feature| match feature.kept {
        true => Cell::new(feature.frequency, "kept"),
        false => Cell::number(feature.frequency, |share| format!("{}%", fixed(100.0 * share, 0))),
    };
    let stand_in = |feature: &Feature| Cell::text(feature.stand_in.as_ref().map_or("", |stand_in| &stand_in.name));
    let correlation = |feature: &Feature| match &feature.stand_in {
        Some(stand_in) => Cell::fixed(stand_in.correlation, 2),
        None => Cell::text(""),
    };
    let has_classes = matches!(summary.scores, Scores::Classification(_));
    let has_stand_in = listed.iter().any(|feature| feature.stand_in.is_some());
    let stability = summary.stability.map(|index| {
        format!(
            " Stability is {}, where 1 is the same choice every time and 0 is a random one.",
            fixed(index, 2)
        )
    });
    // By default `sift` is only one of several ways of choosing that compete.
    let title = match (summary.algorithm.as_str(), summary.model) {
        ("sift", model) if model != ModelChoice::Knn => format!("Selected {size} of {all}"),
        (algorithm, _) => format!("{algorithm} chose {size} of {all}"),
    };
    Table::of(title, listed)
        .key("feature", "Feature", |feature| Cell::text(&feature.name))
        .number("frequency", "Chosen", frequency)
        .when(has_classes, |table| {
            table.text("highest_in", "Highest in", |feature| {
                Cell::text(feature.highest_in.as_deref().unwrap_or_default())
            })
        })
        .when(!has_classes, |table| {
            table.number("target_correlation", "With target", |feature| {
                Cell::fixed(feature.target_correlation, 2)
            })
        })
        .when(has_stand_in, |table| {
            table
                .text("stand_in", "Stand-in", stand_in)
                .number("correlation", "Correlation", correlation)
        })
        .when(!unlisted.is_empty(), |table| {
            table.note(format!(
                "{} more are not listed; the JSON and CSV outputs have them all.",
                unlisted.len()
            ))
        })
        .note(format!(
            "Chosen: the share of the {} outer splits that chose it too.{}",
            summary.repeats * summary.folds,
            stability.unwrap_or_default()
        ))
        .note(if has_classes {
            "Highest in: the class with the highest mean."
        } else {
            "With target: its correlation with the target, taken alone."
        })
        .when(has_stand_in, |table| {
            table.note("Stand-in: a feature that was not selected but closely follows it.")
        })
        .finish()
}

struct AccuracyRow {
    name: &'static str,
    /// Plain, then balanced.
    accuracies: [f64; 2],
    intervals: Option<[[f64; 2]; 2]>,
}

fn accuracy(summary: &SelectionSummary, scores: &ClassificationScores) -> Table {
    let estimated = |name, estimate: &Estimate| AccuracyRow {
        name,
        accuracies: [estimate.accuracy, estimate.balanced_accuracy],
        intervals: Some([estimate.interval, estimate.balanced_interval]),
    };
    let rows = [
        estimated("Selected features", &scores.estimate),
        estimated("All features", &scores.all_features),
        AccuracyRow {
            name: "Largest class",
            accuracies: [scores.majority_accuracy, scores.chance_balanced_accuracy],
            intervals: None,
        },
    ];
    let mut table = Table::of("On held-out rows", &rows).key("using", "Using", |row| Cell::text(row.name));
    for (measure, name, heading) in [
        (0, "accuracy", "Accuracy"),
        (1, "balanced_accuracy", "Balanced accuracy"),
    ] {
        let interval = |row: &AccuracyRow| row.intervals.map(|both| both[measure]);
        let range =
            |row: &AccuracyRow| interval(row).map_or_else(Cell::missing, |ends| Cell::text(percent_range(ends)));
        table = table
            .number(name, heading, |row| share(row.accuracies[measure]))
            .number("", "95% interval", range)
            .csv_only(&format!("{name}_low"), |row| interval(row).map(|[low, _]| low))
            .csv_only(&format!("{name}_high"), |row| interval(row).map(|[_, high]| high));
    }
    table.note(method(summary, "classified")).finish()
}

/// How the held-out scores came about. `verb` is what was done to each fold.
pub(super) fn method(summary: &SelectionSummary, verb: &str) -> String {
    let kind = match summary.split {
        SplitKind::Random => "",
        SplitKind::Grouped => "grouped ",
        SplitKind::Blocked => "blocked ",
    };
    format!(
        "From {} of {kind}{}-fold cross-validation. Each fold was {verb} after scaling and the whole selection \
         had been done again without it.",
        count(summary.repeats, "repeat"),
        summary.folds
    )
}
