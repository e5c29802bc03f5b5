//! A study's outcome in brief, for a notebook.

use maud::html;
use swarmsift_store::Store;
use swarmsift_study::StudyId;

use super::figures::{DatasetFigures, drawn_algorithms, rank_diagrams};
use super::html_report::headline;
use super::{SearchFigures, Summary};
use crate::ReportError;
use crate::page::{fragment, show_figure, show_table};
use crate::results::traces::TraceStats;
use crate::results::{Analysis, ReportFilter};

/// Tables and figures are shown for only so many datasets.
const MAX_DATASETS: usize = 3;

/// The headline, the means and the main figures, as HTML to place in another page.
pub fn html_fragment(store: &Store, study: StudyId) -> Result<String, ReportError> {
    let stored = store.study(study)?;
    let analysis = Analysis::read(store, &stored, &ReportFilter::default())?;
    let (results, summary) = (&analysis.results, Summary::new(&analysis));
    let mut figures = Vec::from_iter(rank_diagrams(&analysis).into_iter().take(1).map(|(_, figure)| figure));
    for dataset in 0..results.datasets.len().min(MAX_DATASETS) {
        let drawn = drawn_algorithms(results, dataset).into_iter();
        let without_traces = DatasetFigures {
            results,
            dataset,
            traces_by_algorithm: &Vec::from_iter(drawn.map(|algorithm| (algorithm, TraceStats::default()))),
            most_selected: &vec![],
        };
        figures.extend(without_traces.outcomes().map(|(_, figure)| figure));
        figures.extend(SearchFigures::read(store, &stored, dataset)?.curves);
    }
    let tables = summary
        .standings
        .iter()
        .chain(summary.overviews.iter().take(MAX_DATASETS))
        .chain(&summary.by_judge);
    Ok(fragment(&html! {
        (headline(&summary))
        @if summary.finished > 0 {
            div.tables { @for table in tables { (show_table(table)) } }
            div.plots { @for figure in &figures { (show_figure(figure)) } }
        }
        @if results.datasets.len() > MAX_DATASETS {
            p.note { "This shows the first " (MAX_DATASETS) " datasets. The report in the results folder has all." }
        }
    }))
}
