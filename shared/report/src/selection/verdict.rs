//! What a selection's numbers come to, in plain sentences.

use swarmsift_study::ErrorMeasure;
use swarmsift_study::selection::{ClassificationScores, Permutations, Scores, SelectionSummary};
use swarmsift_text::{Message, quote};
use swarmsift_types::ModelChoice;

use super::{measure_name, percent, percent_range, regression};
use crate::text::{count, fixed, p_value, signed, significant};

/// Under this, the splits disagree on most of what they choose.
const LOW_STABILITY: f64 = 0.4;

/// The score that comparisons go by.
#[derive(Clone, Copy)]
enum Measure {
    /// An accuracy of this name.
    Share(&'static str),
    R2,
}

/// The sentences for [`SelectionSummary::verdict`]. The first is the headline.
pub fn verdict(summary: &SelectionSummary) -> Vec<Message> {
    let (mut sentences, measure, on_majority, on_decisions) = match &summary.scores {
        Scores::Classification(scores) => (
            vec![headline(summary, scores)],
            Measure::Share(measure_name(scores.measure)),
            against_majority(scores),
            on_decision(summary, scores),
        ),
        Scores::Regression(scores) => (regression::verdict(summary, scores), Measure::R2, None, None),
    };
    sentences.extend(summary.permutations.map(|test| on_shuffles(measure, &test)));
    if summary.better_than_chance {
        sentences.extend(on_majority);
        sentences.push(against_all_features(summary, measure));
        if summary.stability.is_some_and(|index| index < LOW_STABILITY) {
            sentences.push(
                "The choice changes much from split to split: trust the features that were chosen often, and expect \
                 other sets to do as well as this one."
                    .to_owned(),
            );
        }
    }
    sentences.push(summary.model_reason.clone());
    sentences.extend(on_decisions);
    if summary.is_reconstructed {
        let name = &summary.algorithm;
        sentences.push(format!(
            "`{name}` is a reconstruction, and these are not the published algorithm's results."
        ));
    }
    sentences.extend(summary.split_reason.iter().map(|reason| reason.template().to_owned()));
    for finding in summary
        .findings
        .iter()
        .filter(|finding| summary.cautions.contains(&finding.kind))
    {
        sentences.push(format!("Caution: {}", finding.message.template()));
    }
    sentences.into_iter().map(Message::new).collect()
}

fn headline(summary: &SelectionSummary, scores: &ClassificationScores) -> String {
    let estimate = &scores.estimate;
    let (accuracy, balanced) = (percent(estimate.accuracy), percent(estimate.balanced_accuracy));
    let (range, balanced_range) = (
        percent_range(estimate.interval),
        percent_range(estimate.balanced_interval),
    );
    let auc = scores
        .auc
        .map(|auc| format!(" The AUC is {}.", fixed(auc, 3)))
        .unwrap_or_default();
    if let Some(sentence) = at_threshold(scores).filter(|_| summary.better_than_chance) {
        return sentence;
    }
    match (summary.better_than_chance, scores.measure) {
        (true, ErrorMeasure::Plain) => format!(
            "Expect an accuracy of {accuracy} on new rows like these (95% interval {range}), and a balanced accuracy \
             of {balanced}.{auc}"
        ),
        (true, ErrorMeasure::Balanced) => format!(
            "Expect a balanced accuracy of {balanced} on new rows like these (95% interval {balanced_range}), and an \
             accuracy of {accuracy}.{auc}"
        ),
        (false, _) => format!(
            "The result is no better than chance: balanced accuracy is {balanced} (95% interval {balanced_range}), and \
             guessing gets {}.{auc} Do not rely on these features.",
            percent(scores.chance_balanced_accuracy)
        ),
    }
}

/// What a threshold finds, and at what cost.
fn at_threshold(scores: &ClassificationScores) -> Option<String> {
    let name = &scores.threshold.as_ref()?.class;
    let class = scores.classes.iter().find(|class| class.name == *name)?;
    Some(format!(
        "Expect a sensitivity of {} for {} on new rows like these, and a specificity of {}. Its AUC is {}.",
        percent(class.sensitivity?),
        quote(name),
        percent(class.specificity?),
        fixed(class.auc?, 3)
    ))
}

fn on_shuffles(measure: Measure, test: &Permutations) -> String {
    let (name, mean) = match measure {
        Measure::Share(name) => (name, percent(test.mean)),
        Measure::R2 => ("R²", fixed(test.mean, 3)),
    };
    let too_few = if test.can_be_significant() {
        ""
    } else {
        " It takes 19 shuffles or more to reach 0.05."
    };
    format!(
        "With shuffled labels the procedure's {name} averaged {mean}, and {} of {} did as well as the true labels: p = {}.{too_few}",
        test.as_good,
        count(test.count, "shuffle"),
        p_value(test.p_value()),
    )
}

fn against_majority(scores: &ClassificationScores) -> Option<String> {
    (scores.estimate.interval[0] <= scores.majority_accuracy).then(|| {
        let majority = percent(scores.majority_accuracy);
        format!("By plain accuracy it is no better than always answering the largest class, which gets {majority}.")
    })
}

fn against_all_features(summary: &SelectionSummary, measure: Measure) -> String {
    let (gain, all) = (&summary.gain_over_all_features, count(summary.feature_count, "feature"));
    let (factor, decimals, unit) = match measure {
        Measure::Share(name) => (100.0, 1, format!("points of {name}")),
        Measure::R2 => (1.0, 3, "in R²".to_owned()),
    };
    let [difference, low, high] =
        [gain.difference, gain.interval[0], gain.interval[1]].map(|x| signed(factor * x, decimals));
    let by = format!("{difference} {unit} (95% interval {low} to {high})");
    if summary.better_than_all_features {
        format!("The selection is better than using all {all}: {by}.")
    } else if gain.interval[1] < 0.0 {
        format!("The selection is worse than using all {all}: {by}.")
    } else {
        format!("As far as these rows can show, the selection is no better than using all {all}, and no worse: {by}.")
    }
}

fn on_decision(summary: &SelectionSummary, scores: &ClassificationScores) -> Option<String> {
    if let Some(threshold) = &scores.threshold {
        let aim = threshold.target_sensitivity.map(|target| {
            format!(
                ", which was chosen on held-out rows for a sensitivity of {}",
                percent(target)
            )
        });
        return Some(format!(
            "{} is predicted from a probability of {}{}.",
            quote(&threshold.class),
            significant(threshold.probability, 3),
            aim.unwrap_or_default()
        ));
    }
    let what = match summary.model {
        ModelChoice::Knn => "the selection went by balanced error",
        _ => "the selection and the predictions weigh the classes equally",
    };
    (scores.measure == ErrorMeasure::Balanced).then(|| format!("One class is over twice another, so {what}."))
}
