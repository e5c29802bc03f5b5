//! `report.html`: the headline first, then the evidence, then what is needed to repeat the study.

use maud::{Markup, html};
use swarmsift_stats::SampleSummary;
use swarmsift_store::Store;
use swarmsift_types::Budget;

use super::csv_files::TraceReader;
use super::figures::{self, ConvergenceGrids, DatasetFigures, MAX_ALGORITHMS};
use super::fitness::define_fitness;
use super::publisher::{Publisher, WORKBOOK};
use super::sections::{Section, result_sections};
use super::{PAGE, Summary, tables};
use crate::ReportError;
use crate::folder::Folder;
use crate::output::csv_files::TopFeatures;
use crate::page::document;
use crate::results::Analysis;
use crate::results::grid::ResultGrid;
use crate::results::held_out::describe_protocol;
use crate::results::pairwise::describe_test;
use crate::text::{count, printable, whole};

/// Once the page holds this much of figures it links to the rest, so that it still opens quickly.
const MAX_EMBEDDED_BYTES: usize = 24 << 20;
/// With more datasets, only the first one's figures start expanded.
const MAX_DATASETS_EXPANDED: usize = 2;

/// Writes the page, and the files of its tables and figures. `has_predictions` is false if those were too many to write.
pub fn write(
    store: &Store,
    analysis: &Analysis,
    summary: &Summary,
    most_selected: &[TopFeatures],
    has_predictions: bool,
    folder: &mut Folder,
) -> Result<(), ReportError> {
    let results = &analysis.results;
    let mut sections = Vec::new();
    let mut publisher = Publisher::new(folder);
    if results.finished() > 0 {
        let (by_dataset, exploration) = dataset_figures(store, analysis, most_selected, &mut publisher)?;
        sections = result_sections(analysis, summary, &exploration, &mut publisher)?;
        sections.insert(1, Section::new("figures", "Figures", by_dataset));
    }
    if let Some(missing) = tables::missing(results) {
        sections.push(Section::new(
            "missing",
            "Missing runs",
            publisher.tables([Some(missing)])?,
        ));
    }
    if let Some(findings) = tables::findings(results) {
        sections.push(Section::new(
            "findings",
            "Checks of the data",
            publisher.tables([Some(findings)])?,
        ));
    }
    let setup = publisher.tables([Some(tables::datasets(results)), Some(tables::algorithms(results))])?;
    let repeat = html! { (settings(results, has_predictions)) (setup) (provenance(results)) };
    sections.push(Section::new("repeat", "To repeat this study", repeat));
    publisher.finish()?;

    let dimensions = [
        (results.datasets.len(), "dataset"),
        (results.algorithms.len(), "algorithm"),
        (results.plan.seeds.len(), "seed"),
    ];
    let body = html! {
        h1 { (printable(&summary.name)) }
        p.byline {
            span.badge.warning[!results.protocol().is_held_out()] { (summary.estimate) }
            (dimensions.map(|(number, noun)| count(number, noun)).join(" × "))
        }
        (headline(summary))
        nav { @for Section { id, heading, .. } in &sections { a href={ "#" (id) } { (heading) } } }
        @for Section { id, heading, content } in &sections { section id=(id) { h2 { (heading) } (content) } }
    };
    Ok(folder.write(PAGE, document(&format!("{}: swarmsift report", summary.name), &body))?)
}

/// The answer, and what limits it.
pub fn headline(summary: &Summary) -> Markup {
    html! {
        p.answer { (summary.answer) }
        @if !summary.caveats.is_empty() { ul.caveats { @for caveat in &summary.caveats { li { (caveat) } } } }
    }
}

/// The mean exploration by dataset, then computed algorithm.
type Exploration = Vec<Vec<Option<f64>>>;

/// Draws each dataset's figures, and the grids of their curves. It reads the traces one dataset at a time.
fn dataset_figures(
    store: &Store,
    analysis: &Analysis,
    most_selected: &[TopFeatures],
    publisher: &mut Publisher,
) -> Result<(Markup, Exploration), ReportError> {
    let (results, mut grids) = (&analysis.results, ConvergenceGrids::new(analysis));
    let (mut reader, mut exploration, mut page) = (TraceReader::new(results), Vec::new(), String::new());
    for (dataset, (dataset_results, most_selected)) in results.datasets.iter().zip(most_selected).enumerate() {
        let drawn = figures::drawn_algorithms(results, dataset);
        let (mut traces_by_algorithm, mut by_algorithm) = (Vec::new(), Vec::new());
        for algorithm in 0..results.computed() {
            let traces = reader.read(store, results, (dataset, algorithm), publisher.folder)?;
            by_algorithm.push(
                SampleSummary::of(&traces.exploration_by_run)
                    .ok()
                    .map(|summary| summary.mean),
            );
            if drawn.contains(&algorithm) {
                traces_by_algorithm.push((algorithm, traces));
            }
        }
        exploration.push(by_algorithm);

        let figures = DatasetFigures {
            results,
            dataset,
            traces_by_algorithm: &traces_by_algorithm,
            most_selected,
        };
        grids.add(dataset, &figures);
        let figures = figures.figures();
        let links =
            html! { @for (stem, figure) in &figures { li { a href={ "figures/" (stem) ".svg" } { (figure.title) } } } };
        let (is_empty, embedded) = (figures.is_empty(), publisher.figures(figures)?);
        let entry = dataset_results.entry;
        let markup = html! {
            details open[dataset == 0 || results.datasets.len() <= MAX_DATASETS_EXPANDED] {
                summary {
                    b { (printable(&entry.name)) }
                    span.note { (count(entry.rows, "row")) ", " (count(entry.features(), "feature")) @if !entry.classes.is_empty() { ", " (entry.classes.len()) " classes" } }
                }
                @if is_empty {
                    p { "No run has finished." }
                } @else if page.len() < MAX_EMBEDDED_BYTES {
                    (embedded)
                } @else {
                    ul { (links) }
                }
            }
        };
        page += &markup.0;
    }
    reader.finish()?;
    let markup = html! {
        @if results.algorithms.len() > MAX_ALGORITHMS {
            p {
                "Each dataset's figures show the control and its " (MAX_ALGORITHMS - 1) " best rivals, and there is no "
                "critical-difference diagram. To draw any others, make a report with the " code { "algorithms" } " option."
            }
        }
        (publisher.figures(grids.figures())?)
        (maud::PreEscaped(page))
    };
    Ok((markup, exploration))
}

/// The study's settings, as a definition list.
fn settings(results: &ResultGrid, has_predictions: bool) -> Markup {
    let plan = results.plan;
    let span = |run: &[u64]| match run {
        [first, _, .., last] => format!("{first} to {last}"),
        _ => run.iter().map(u64::to_string).collect::<Vec<_>>().join(", "),
    };
    let seeds: Vec<String> = plan.seeds.chunk_by(|a, b| a + 1 == *b).map(span).collect();
    let budget = match plan.budget {
        Budget::Iterations(iterations) => format!("{} iterations", whole(iterations as f64)),
        Budget::Evaluations(evaluations) => format!("{} evaluations", whole(evaluations as f64)),
    };
    html! {
        dl {
            dt { "Version" } dd { "swarmsift " (plan.version()) ", study " (results.study.id) }
            dt { "Protocol" } dd { (results.headline().heading()) " is " (results.estimate()) ": " (describe_protocol(results)) "." }
            dt { "Seeds" } dd { (seeds.join(", ")) }
            dt { "Budget" } dd { (budget) " for each search" }
            dt { "Fitness" } dd { (define_fitness(results.shared_fitness())) }
            @if !plan.judges.is_empty() {
                dt { "Judges" } dd { @for judge in &plan.judges { (printable(&format!("{} ({}). ", judge.label, judge.model))) } }
            }
            dt { "Control" } dd { (results.name(results.control)) " (" (describe_test(results)) ")" }
            dt { "Files" } dd {
                a href="runs.csv" { "runs.csv" } " holds every run, " a href="comparisons.csv" { "comparisons.csv" }
                " every test, " a href=(WORKBOOK) { (WORKBOOK) } " every table, and splits/ every row's place under each seed. "
                @if has_predictions {
                    "predictions/ holds each prediction that a run kept."
                } @else {
                    "The predictions are too many to write each time: make a report with the " code { "predictions" } " option."
                }
            }
        }
    }
}

/// How the data was read, and the sources to cite.
fn provenance(results: &ResultGrid) -> Markup {
    let mut sources: Vec<String> = results
        .algorithms
        .iter()
        .filter_map(|view| view.config())
        .flat_map(|config| config.sources())
        .collect();
    sources.sort_unstable();
    sources.dedup();
    let credits = results
        .datasets
        .iter()
        .filter_map(|dataset| Some((&dataset.entry.name, dataset.entry.credit.as_ref()?)));
    html! {
        h3 { "The data" }
        p.note { "How each file was read, and the BLAKE3 hash of its values and labels, which is the same in any file format." }
        ul {
            @for entry in results.datasets.iter().map(|dataset| dataset.entry) {
                li { b { (printable(&entry.name)) } ": " (printable(entry.reading.as_deref().unwrap_or_default())) " " code { (entry.digest) } }
            }
        }
        h3 { "Sources to cite" }
        ul {
            @for source in sources { li { (source) } }
            @for (name, credit) in credits { li { (printable(name)) ": " (printable(credit)) } }
            li {
                "Statistics: Holm (1979) for the correction; Vargha and Delaney (2000) for A12; Nadeau and Bengio (2003) for the "
                "interval on new rows; Demšar (2006) and Benavoli, Corani and Mangili (2016) for tests across datasets; "
                "Nogueira, Sechidis and Brown (2018) for stability."
            }
        }
    }
}
