//! Predictions as CSV and as text.

use std::io::{self, Read, Write};

use swarmsift_study::selection::{OutOfRange, Predicted, PredictionScores, PredictionSummary, Shift, ValueScores};
use swarmsift_text::quote;

use super::files::{NamedColumn, name_cell};
use super::{percent, percent_range, regression, tables};
use crate::sheet::{Sheet, Value};
use crate::text::{count, fixed, list, significant, whole};

const ROW: &str = "row";
const PREDICTED: &str = "predicted";
const ACTUAL: &str = "actual";
const OUT_OF_RANGE: &str = "out_of_range";
/// A class's name after this heads its probabilities.
const PROBABILITY: &str = "p_";
/// The ends of a prediction interval.
const INTERVAL: [&str; 2] = ["low_95", "high_95"];
const MAX_SHIFTS_SHOWN: usize = 3;

/// Predictions, with the columns of the input that are written beside them.
pub struct PredictionTable<'a> {
    pub summary: &'a PredictionSummary,
    /// The rows' names.
    pub names: Option<NamedColumn<'a>>,
    /// Each row's label, if the input has labels.
    pub labels: Option<&'a [Option<String>]>,
}

impl PredictionTable<'_> {
    /// Writes a line for each row.
    pub fn write_csv(&self, out: impl Write) -> io::Result<()> {
        let summary = self.summary;
        let mut header = vec![ROW.to_owned()];
        header.extend(self.names.map(|names| names.heading.to_owned()));
        header.push(PREDICTED.to_owned());
        header.extend(self.labels.map(|_| ACTUAL.to_owned()));
        header.push(OUT_OF_RANGE.to_owned());
        match &summary.predicted {
            Predicted::Classification(classes) if classes.probabilities.is_none() => {}
            Predicted::Classification(classes) => {
                header.extend(classes.class_names.iter().map(|class| format!("{PROBABILITY}{class}")))
            }
            Predicted::Regression(_) => header.extend(INTERVAL.map(str::to_owned)),
        }
        let mut sheet = Sheet::new(out, header)?;
        for row in 0..summary.rows {
            let (predicted, numbers) = match &summary.predicted {
                Predicted::Classification(classes) => (
                    name_cell(&classes.predictions[row]),
                    classes.probabilities.as_ref().map_or(&[][..], |rows| &rows[row]),
                ),
                Predicted::Regression(values) => (Value::Number(values.predictions[row]), &values.intervals[row][..]),
            };
            let far = summary
                .out_of_range
                .iter()
                .filter(|far| far.rows.binary_search(&(row + 1)).is_ok());
            let far: Vec<&str> = far.map(|far| far.feature.as_str()).collect();
            let mut cells = vec![Value::from(row + 1)];
            cells.extend(self.names.map(|names| name_cell(&names.values[row])));
            cells.push(predicted);
            cells.extend(
                self.labels
                    .map(|labels| labels[row].as_deref().map_or(Value::Missing, name_cell)),
            );
            cells.push(far.join("; ").into());
            cells.extend(numbers.iter().map(|&number| Value::Number(number)));
            sheet.row(cells)?;
        }
        sheet.finish()?.flush()
    }
}

/// Whether `text` is empty, or is just what [`PredictionTable::write_csv`] writes: no column or row was added or moved.
///
/// Without columns of probabilities to name its classes, it must predict only `classes`.
pub fn holds_predictions(text: impl Read, classes: &[String]) -> bool {
    let mut reader = csv::Reader::from_reader(text);
    let Ok(header) = reader.headers().cloned() else {
        return false;
    };
    let header: Vec<&str> = header.iter().collect();
    let (predicted, rest) = match &header[..] {
        [] => return reader.position().byte() == 0,
        [ROW, PREDICTED, rest @ ..] => (1, rest),
        [ROW, _, PREDICTED, rest @ ..] => (2, rest),
        _ => return false,
    };
    let ([ACTUAL, OUT_OF_RANGE, rest @ ..] | [OUT_OF_RANGE, rest @ ..]) = rest else {
        return false;
    };
    let own_classes: Option<Vec<&str>> = rest.iter().map(|heading| heading.strip_prefix(PROBABILITY)).collect();
    let classes = match own_classes {
        None if rest == INTERVAL => Vec::new(),
        None => return false,
        Some(own) if own.is_empty() => classes.iter().map(String::as_str).collect(),
        Some(own) => own,
    };
    let is_prediction = |number: usize, record: csv::StringRecord| {
        let is_class =
            |class: &&str| record[predicted] == **class || record[predicted].strip_prefix('\'') == Some(class);
        let numbers = record.iter().skip(header.len() - rest.len()).map(str::parse::<f64>);
        let Ok(total) = numbers.sum::<Result<f64, _>>() else {
            return false;
        };
        let is_as_written = if rest == INTERVAL {
            // A prediction lies in the middle of its interval.
            let width = record[header.len() - 1]
                .parse()
                .map_or(0.0, |high: f64| (2.0 * high - total).abs());
            (record[predicted].parse())
                .is_ok_and(|value: f64| (total / 2.0 - value).abs() <= 1e-9 * (width + value.abs()))
        } else {
            classes.iter().any(is_class) && (rest.is_empty() || (total - 1.0).abs() < 1e-9)
        };
        record[0] == number.to_string() && is_as_written
    };
    (1..)
        .zip(reader.records())
        .all(|(number, record)| record.is_ok_and(|record| is_prediction(number, record)))
}

/// What should make the user doubt the predictions, wrapped for a terminal.
pub fn prediction_warnings(summary: &PredictionSummary) -> Vec<String> {
    let mut warnings: Vec<String> = summary
        .out_of_range
        .iter()
        .map(|far| out_of_range(far, summary.rows))
        .collect();
    warnings.extend(shifts(&summary.shifts, summary.predicted.classes().is_some()));
    if !summary.missing_values.is_empty() {
        let gaps = summary
            .missing_values
            .iter()
            .map(|gaps| format!("`{}` ({})", gaps.feature, count(gaps.rows, "row")));
        warnings.push(format!(
            "Missing values were treated as those of the training rows were: {}.",
            list(gaps)
        ));
    }
    if let Some(classes) = summary.predicted.classes()
        && let Some(scores) = classes.scores.as_ref().filter(|scores| scores.unknown_class_rows > 0)
    {
        warnings.push(format!(
            "Counted as errors: {} whose label is not among the model's classes, {}.",
            count(scores.unknown_class_rows, "row"),
            list(&classes.class_names)
        ));
    }
    warnings.iter().map(|warning| tables::wrapped(warning)).collect()
}

fn out_of_range(far: &OutOfRange, all_rows: usize) -> String {
    let [low, high] = far.training_range.map(|value| significant(value, 3));
    format!(
        "`{}` is far out of range in {} of {}: it reaches {}, and ran from {low} to {high} in training. Are its units \
         the same?",
        far.feature,
        whole(far.rows.len() as f64),
        count(all_rows, "row"),
        significant(far.furthest, 3)
    )
}

fn shifts(shifts: &[Shift], has_classes: bool) -> Option<String> {
    let quartiles = |values: [f64; 3]| {
        let [lower, median, upper] = values.map(|value| significant(value, 3));
        format!("{median} (quartiles {lower} and {upper})")
    };
    let describe = |shift: &Shift| {
        let (here, in_training) = (quartiles(shift.quartiles), quartiles(shift.training_quartiles));
        format!(
            "{} has shifted: its median is {here} here, and was {in_training} in training.",
            quote(&shift.feature)
        )
    };
    let cause = match shifts.first()?.allows_for_classes {
        _ if !has_classes => "These rows may be of another population, or may have been measured in another way.",
        true => "The mix of classes does not explain that. Were these rows measured in the same way?",
        false => "These rows may have another mix of classes, or may have been measured in another way.",
    };
    let (shown, others) = shifts.split_at(shifts.len().min(MAX_SHIFTS_SHOWN));
    let mut sentences: Vec<String> = shown.iter().map(describe).collect();
    if !others.is_empty() {
        sentences.push(format!(
            "Also shifted: {}.",
            list(others.iter().map(|shift| quote(&shift.feature)))
        ));
    }
    Some(format!("{} {cause}", sentences.join(" ")))
}

/// How many rows were predicted, and their scores, for a terminal.
pub fn prediction_text(summary: &PredictionSummary) -> String {
    let (rows, are_the_rest) = (count(summary.rows, "row"), summary.training_rows > 0);
    let (verb, sentence, table) = match &summary.predicted {
        Predicted::Classification(classes) => {
            let scores = classes.scores.as_ref();
            let table = scores.map(|scores| format!("\n\n{}", tables::terminal(&tables::classes(&scores.classes))));
            (
                "Classified",
                scores.map(|scores| scores_sentence(scores, are_the_rest)),
                table,
            )
        }
        Predicted::Regression(values) => (
            "Predicted",
            values
                .scores
                .as_ref()
                .map(|scores| errors_sentence(scores, are_the_rest)),
            None,
        ),
    };
    if sentence.is_none() && !are_the_rest {
        return format!("{verb} {rows}; there are no labels to score.");
    }
    let mut sentences = vec![format!("{verb} {rows}.")];
    sentences.extend(summary.training_rows_note.clone());
    sentences.extend(sentence);
    tables::wrapped(&sentences.join(" ")) + &table.unwrap_or_default()
}

fn on_scored_rows(rows: f64, groups: Option<usize>, are_the_rest: bool) -> String {
    let other = if are_the_rest { "other " } else { "" };
    let groups = groups.map(|groups| format!(", in {}", count(groups, "group")));
    format!(
        "On the {other}{} with a label{}",
        whole(rows),
        groups.unwrap_or_default()
    )
}

fn errors_sentence(scores: &ValueScores, are_the_rest: bool) -> String {
    format!(
        "{}, R² is {}. {} {}",
        on_scored_rows(scores.labelled_rows as f64, scores.groups, are_the_rest),
        regression::r2_with_interval(&scores.errors),
        regression::rmse_and_mae(&scores.errors),
        regression::on_coverage(&scores.coverage, "them")
    )
}

fn scores_sentence(scores: &PredictionScores, are_the_rest: bool) -> String {
    format!(
        "{}, accuracy is {} (95% interval {}) and balanced accuracy {}.{} Always answering \
         their largest class would get {}.",
        on_scored_rows(scores.labelled_rows as f64, scores.groups, are_the_rest),
        percent(scores.accuracy),
        percent_range(scores.interval),
        percent(scores.balanced_accuracy),
        scores
            .auc
            .map(|auc| format!(" The AUC is {}.", fixed(auc, 3)))
            .unwrap_or_default(),
        percent(scores.majority_accuracy)
    )
}
