//! The sentences, the table and the figures of a continuous target's scores.

use swarmsift_study::selection::{Coverage, ErrorScores, RegressionEstimate, RegressionScores, SelectionSummary};
use swarmsift_text::quote;

use super::figures::{SizeCurve, by_size};
use super::{percent, tables};
use crate::figure::{self, AgreementPlot, Axis, Figure, Point};
use crate::table::{Cell, Table};
use crate::text::{count, fixed, significant};
use crate::values;

/// The curve against size shows no R² below this.
const LOWEST_SHOWN: f64 = -0.5;

fn r2_text(r2: f64) -> String {
    fixed(r2, 3)
}

fn amount(value: f64) -> String {
    significant(value, 3)
}

fn range([low, high]: [f64; 2], format: fn(f64) -> String) -> String {
    format!("{} to {}", format(low), format(high))
}

/// R² with its interval, where it has those.
pub fn r2_with_interval(errors: &ErrorScores) -> String {
    let interval = errors
        .r2_interval
        .map(|ends| format!(" (95% interval {})", range(ends, r2_text)));
    errors.r2.map_or("undefined".to_owned(), r2_text) + &interval.unwrap_or_default()
}

pub fn rmse_and_mae(errors: &ErrorScores) -> String {
    format!(
        "The RMSE is {} and the MAE {}.",
        amount(errors.rmse),
        amount(errors.mae)
    )
}

/// `rows` says which rows the intervals were tested on.
pub fn on_coverage(coverage: &Coverage, rows: &str) -> String {
    format!(
        "The {}% prediction intervals held {} of {rows}, and are {} wide on average.",
        fixed(100.0 * coverage.level, 0),
        percent(coverage.observed),
        amount(coverage.mean_width)
    )
}

/// The headline, and what qualifies it.
pub fn verdict(summary: &SelectionSummary, scores: &RegressionScores) -> Vec<String> {
    let (errors, target) = (&scores.estimate.errors, quote(&scores.target));
    let r2 = r2_with_interval(errors);
    let mut sentences = if summary.better_than_chance {
        vec![
            format!(
                "Expect an R² of {r2} for {target} on new rows like these. {}",
                rmse_and_mae(errors)
            ),
            on_coverage(&scores.coverage, "the held-out rows"),
        ]
    } else {
        vec![format!(
            "The result is no better than the mean: R² is {r2}. The RMSE is {}, and always answering the mean of \
             {target} gets {}. Do not rely on these features.",
            amount(errors.rmse),
            amount(scores.mean.rmse)
        )]
    };
    sentences.extend(scores.outlying_targets.map(|outlying| {
        format!(
            "The model and these scores leave out {} with a target far from the rest. Scored on all rows, R² is {}.",
            count(outlying.rows, "row"),
            r2_text(outlying.r2_with_them)
        )
    }));
    sentences
}

pub fn table(summary: &SelectionSummary, scores: &RegressionScores) -> Table {
    type Score = (Option<f64>, Option<[f64; 2]>);
    let rows = [
        ("Selected features", &scores.estimate.errors),
        ("All features", &scores.all_features.errors),
        ("The mean", &scores.mean),
    ];
    let mut table = Table::of("On held-out rows", &rows).key("using", "Using", |row| Cell::text(row.0));
    for (position, (name, heading)) in [("r2", "R²"), ("rmse", "RMSE"), ("mae", "MAE")].into_iter().enumerate() {
        let score = |(_, errors): &(&str, &ErrorScores)| -> Score {
            [
                (errors.r2, errors.r2_interval),
                (Some(errors.rmse), errors.rmse_interval),
                (Some(errors.mae), errors.mae_interval),
            ][position]
        };
        let format = if position == 0 { r2_text } else { amount };
        table = table
            .number(name, heading, |row| Cell::number(score(row).0, format))
            .number("", "95% interval", |row| {
                (score(row).1).map_or_else(Cell::missing, |ends| Cell::text(range(ends, format)))
            })
            .csv_only(&format!("{name}_low"), |row| score(row).1.map(|[low, _]| low))
            .csv_only(&format!("{name}_high"), |row| score(row).1.map(|[_, high]| high));
    }
    table.note(tables::method(summary, "predicted")).finish()
}

pub fn r2_by_size(scores: &RegressionScores) -> Figure {
    let r2 = |errors: &ErrorScores| errors.r2.unwrap_or(0.0).max(LOWEST_SHOWN);
    let point = |estimate: &RegressionEstimate| Point {
        x: estimate.mean_size,
        y: r2(&estimate.errors),
        band: (estimate.errors.r2_interval).map(|ends| ends.map(|end| end.max(LOWEST_SHOWN))),
    };
    by_size(SizeCurve {
        names: ["R²", "r2"],
        axis: Axis::signed("Held-out R²"),
        sizes: scores.sizes.iter().map(point).collect(),
        selection: point(&scores.estimate),
        all_features: r2(&scores.all_features.errors),
        baseline: ("the mean", r2(&scores.mean)),
    })
}

pub fn predicted_against_actual(scores: &RegressionScores) -> Figure {
    let plot = AgreementPlot {
        x: Axis::signed(format!("Actual {}", scores.target)),
        y: Axis::signed(format!("Predicted {}", scores.target)),
        points: &scores.held_out,
    };
    let rows = scores
        .held_out
        .iter()
        .map(|&[actual, predicted]| values![actual, predicted]);
    Figure {
        title: "Predicted against actual".to_owned(),
        caption: format!(
            "{}, each predicted by a model that never saw it. Points on the line are exact.",
            count(scores.held_out.len(), "held-out row")
        ),
        drawing: plot.draw(),
        data: figure::data(["actual", "predicted"], rows),
    }
}
