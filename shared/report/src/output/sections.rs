//! The sections of the page that hold the tables of results.

use maud::{Markup, html};

use super::Summary;
use super::figures::{rank_diagrams, sensitivity_plots};
use super::publisher::Publisher;
use super::tables::{self, ReportTable};
use crate::ReportError;
use crate::results::Analysis;
use crate::results::metrics::Metric;
use crate::text::printable;

/// A section of the page.
pub struct Section {
    /// The anchor that the navigation links to.
    pub id: &'static str,
    pub heading: &'static str,
    pub content: Markup,
}

impl Section {
    pub fn new(id: &'static str, heading: &'static str, content: Markup) -> Self {
        Self { id, heading, content }
    }
}

/// `exploration` is by dataset, then computed algorithm.
pub fn result_sections(
    analysis: &Analysis,
    summary: &Summary,
    exploration: &[Vec<Option<f64>>],
    publisher: &mut Publisher,
) -> Result<Vec<Section>, ReportError> {
    let results = &analysis.results;
    let mut overview = Some(ReportTable::by_dataset(
        "overview",
        results,
        tables::overview(analysis, &results.indices()),
    ));
    let standings = summary
        .standings
        .clone()
        .map(|table| ReportTable::plain("standings", table));
    // With many datasets the overview is too long to come first.
    let leading_overview = overview.take_if(|_| results.datasets.len() < tables::MIN_DATASETS_TO_PIVOT);
    let mut diagrams = rank_diagrams(analysis).into_iter();
    let outcome = html! {
        (publisher.tables([standings, leading_overview])?)
        (publisher.figures(diagrams.next())?)
    };
    let scores = score_tables(analysis).chain([tables::overfitting(results), overview]);
    let mut sections = vec![
        Section::new("outcome", "Outcome", outcome),
        Section::new("accuracy", "Scores", publisher.tables(scores)?),
    ];
    if results.algorithms.len() > 1 {
        let no_friedman_reason = analysis.rankings.headline().and_then(|ranking| ranking.friedman.err());
        let content = html! {
            (publisher.tables(test_tables(analysis))?)
            (publisher.figures(diagrams)?)
            @if let Some(reason) = no_friedman_reason { p.note { "There is no Friedman test or critical-difference diagram: " (reason) "." } }
        };
        sections.push(Section::new("tests", "Significance", content));
    }
    if !analysis.judges.is_empty() {
        sections.push(Section::new("judges", "Judges", judges(analysis, summary, publisher)?));
    }
    let of_metric = |metric| tables::metric(analysis, metric);
    let subsets = [
        of_metric(Metric::Size),
        of_metric(Metric::Share),
        Some(tables::stability(results)),
    ];
    sections.push(Section::new("subsets", "Subsets", publisher.tables(subsets)?));
    if let Some(overview) = tables::fronts(analysis) {
        let tests = tests_of(analysis, "-fronts", " for the Pareto fronts", &Metric::OF_FRONTS);
        let fronts = [Some(overview)]
            .into_iter()
            .chain(Metric::OF_FRONTS.map(of_metric))
            .chain(tests);
        sections.push(Section::new("fronts", "Pareto fronts", publisher.tables(fronts)?));
    }
    let plots = sensitivity_plots(results);
    if !plots.is_empty() {
        sections.push(Section::new(
            "sweeps",
            "Parameter sensitivity",
            publisher.figures(plots)?,
        ));
    }
    let costs = [Metric::Fitness, Metric::Evaluations, Metric::Seconds]
        .into_iter()
        .map(of_metric);
    let search = costs.chain([tables::exploration(results, exploration)]);
    sections.push(Section::new("search", "Fitness and cost", publisher.tables(search)?));
    Ok(sections)
}

/// The tables of the scores of predictions.
fn score_tables(analysis: &Analysis) -> impl Iterator<Item = Option<ReportTable>> {
    let results = &analysis.results;
    let first = [
        tables::metric(analysis, results.headline()),
        Some(tables::intervals(results)),
        Some(tables::main_scores(analysis)),
    ];
    let further = results.metrics.further.iter();
    first
        .into_iter()
        .chain(further.map(|&metric| tables::metric(analysis, metric)))
}

/// The p-values and the ranks of `metrics`, with `suffix` after their stems and `subject` in their titles.
fn tests_of(analysis: &Analysis, suffix: &str, subject: &str, metrics: &[Metric]) -> [Option<ReportTable>; 2] {
    [
        tables::p_values(analysis, suffix, subject, metrics),
        tables::ranks(analysis, suffix, subject, metrics),
    ]
}

fn test_tables(analysis: &Analysis) -> impl Iterator<Item = Option<ReportTable>> {
    let metrics = analysis.results.metrics;
    let first = tests_of(analysis, "", "", &Vec::from_iter(metrics.first_tested()));
    let others = tests_of(
        analysis,
        &format!("-{}", metrics.stem),
        " for the other scores",
        &Vec::from_iter(metrics.other_scores()),
    );
    let summaries = [
        tables::win_tie_loss(analysis),
        tables::friedman(analysis),
        tables::differences(analysis),
        tables::against_imported(&analysis.results),
    ];
    first.into_iter().chain(others).chain(summaries)
}

/// The judges side by side, and then each one's scores and tests.
fn judges(analysis: &Analysis, summary: &Summary, publisher: &mut Publisher) -> Result<Markup, ReportError> {
    let mut content = vec![publisher.tables([tables::judges(analysis)])?];
    for (judged, outcome) in analysis.judges.iter().zip(&summary.judges) {
        publisher.set_judge(judged.results.judge.as_ref());
        content.push(html! {
            details {
                summary { b { (printable(&outcome.judge)) } span.note { (outcome.answer) } }
                @if judged.results.finished() > 0 {
                    (publisher.tables(score_tables(judged).chain(test_tables(judged)))?)
                    (publisher.figures(rank_diagrams(judged))?)
                }
            }
        });
    }
    publisher.set_judge(None);
    Ok(html! { @for part in content { (part) } })
}
