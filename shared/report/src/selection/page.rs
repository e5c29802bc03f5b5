//! A selection's one-page report.

use maud::{Markup, html};
use swarmsift_data::Digest;
use swarmsift_study::selection::{Effects, MAX_LISTED, Scores, SelectionSummary};
use swarmsift_types::ModelChoice;

use super::{MODEL, REDUCED_TABLE, effects, figures, regression, tables};
use crate::figure::Figure;
use crate::folder::{Folder, WriteError};
use crate::page::{document, fragment, publish_figure, publish_table, show_figure, show_table};
use crate::text::{count, printable};

/// With more classes, a confusion matrix or ROC curves cannot be read, and are left to the JSON.
const MAX_CLASSES: usize = 60;

/// What it takes to repeat a selection.
pub struct Origin<'a> {
    /// The command line, if there was one.
    pub command: Option<&'a str>,
    /// How the data was read.
    pub reading: &'a str,
    /// The hash of the data's numbers.
    pub digest: Digest,
    /// The publications behind the selector.
    pub sources: &'a [String],
}

/// Writes the tables and figures, and returns the page that shows them.
pub fn page(folder: &mut Folder, summary: &SelectionSummary, origin: &Origin) -> Result<String, WriteError> {
    let [features, all_features] = [MAX_LISTED, usize::MAX].map(|limit| tables::features(summary, limit));
    let mut tables = vec![publish_table(folder, "features", &features, &all_features)?];
    for (stem, table) in tables::scores(summary) {
        tables.push(publish_table(folder, stem, &table, &table)?);
    }
    let (baseline, target) = match &summary.scores {
        Scores::Classification(scores) => ("chance", count(scores.classes.len(), "class")),
        Scores::Regression(_) => ("the mean", "a continuous target".to_owned()),
    };
    let publish = |(stem, figure): &(&str, Figure)| publish_figure(folder, stem, figure);
    let plots = main_figures(summary, true)
        .iter()
        .map(publish)
        .collect::<Result<Vec<_>, _>>()?;
    let effects = summary
        .effects
        .as_ref()
        .map(|effects| effects_section(folder, effects))
        .transpose()?;
    let title = format!(
        "{}: {} selected",
        printable(&summary.dataset),
        count(summary.selected.len(), "feature")
    );
    let body = html! {
        h1 { (title) }
        p.byline {
            span.badge { "held out" }
            @if !summary.better_than_chance { span.badge.warning { "no better than " (baseline) } }
            (count(summary.rows, "row")) ", " (count(summary.feature_count, "feature")) ", "
            (target) ". swarmsift " (env!("CARGO_PKG_VERSION")) "."
        }
        (verdict(summary))
        div.tables { @for table in tables { (table) } }
        div.plots { @for plot in plots { (plot) } }
        @if let Some(effects) = effects { (effects) }
        h2 { "To repeat this selection" }
        dl {
            @if let Some(command) = origin.command { dt { "Command" } dd { code { (printable(command)) } } }
            dt { "Data" } dd { (printable(origin.reading)) " " code { (origin.digest) } }
            dt { "Model" } dd { (describe(summary.model, &summary.scores)) }
            dt { "Selector" } dd { (summary.algorithm) @for source in origin.sources { ": " (source) } }
        }
        p.note {
            a href=(REDUCED_TABLE) { (REDUCED_TABLE) } " is the table with these features alone. "
            code { "swarmsift predict" } " predicts new rows with " (MODEL) "."
        }
    };
    Ok(document(&title, &body))
}

/// The verdict with the main tables and figures, as HTML to place in another page, such as a notebook.
pub fn selection_html(summary: &SelectionSummary) -> String {
    let tables = [
        tables::features(summary, MAX_LISTED),
        tables::scores(summary).swap_remove(0).1,
    ];
    let figures = main_figures(summary, false);
    fragment(&html! {
        (verdict(summary))
        div.tables { @for table in &tables { (show_table(table)) } }
        div.plots { @for (_, figure) in &figures { (show_figure(figure)) } }
    })
}

fn verdict(summary: &SelectionSummary) -> Markup {
    html! {
        @if let Some((headline, others)) = summary.verdict.split_first() {
            p.answer { (headline) }
            ul { @for sentence in others { li { (sentence) } } }
        }
    }
}

/// Each figure with the stem of its files. `always_by_size` shows the score against size even without its curve.
fn main_figures(summary: &SelectionSummary, always_by_size: bool) -> Vec<(&'static str, Figure)> {
    let mut figures = Vec::new();
    let frequencies = ("frequencies", figures::frequencies(summary));
    match &summary.scores {
        Scores::Classification(scores) => {
            if always_by_size || !scores.sizes.is_empty() {
                figures.push(("accuracy-by-size", figures::accuracy_by_size(scores)));
            }
            figures.push(frequencies);
            if !scores.roc.is_empty() && scores.classes.len() <= MAX_CLASSES {
                figures.push(("roc", figures::roc(scores)));
            }
            if !scores.calibration.is_empty() {
                figures.push(("calibration", figures::calibration(scores)));
            }
            if scores.classes.len() <= MAX_CLASSES {
                figures.push(("confusion", figures::confusion(scores)));
            }
        }
        Scores::Regression(scores) => {
            figures.push(("predicted-against-actual", regression::predicted_against_actual(scores)));
            if always_by_size || !scores.sizes.is_empty() {
                figures.push(("r2-by-size", regression::r2_by_size(scores)));
            }
            figures.push(frequencies);
        }
    }
    figures
}

fn effects_section(folder: &mut Folder, effects: &Effects) -> Result<Markup, WriteError> {
    let [shown, all] = [MAX_LISTED, usize::MAX].map(|limit| effects::table(effects, limit));
    let table = publish_table(folder, "effects", &shown, &all)?;
    let mut plots = vec![publish_figure(folder, "effects", &effects::forest_plot(effects))?];
    for (number, curve) in (1..).zip(effects::curves(effects)) {
        plots.push(publish_figure(folder, &format!("effect-{number}"), &curve)?);
    }
    Ok(html! {
        h2 { "What each feature does" }
        div.tables { (table) }
        div.plots { @for plot in plots { (plot) } }
    })
}

fn describe(model: ModelChoice, scores: &Scores) -> &'static str {
    let is_regression = matches!(scores, Scores::Regression(_));
    match model {
        ModelChoice::Additive if is_regression => "Additive regression",
        ModelChoice::KernelRidge if is_regression => "Kernel ridge regression",
        ModelChoice::Linear if is_regression => "Ridge regression",
        ModelChoice::Auto => "Chosen by cross-validation",
        ModelChoice::Knn => "5 nearest neighbours, on min-max scaled features",
        ModelChoice::Additive => "Additive logistic regression",
        ModelChoice::KernelRidge => "Kernel ridge regression on class indicators",
        ModelChoice::Linear => "Linear discriminant analysis with shrinkage",
    }
}
