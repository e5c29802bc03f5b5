//! Datasets by algorithms, with each cell filling as its runs finish.

use maud::{Markup, html};
use swarmsift::report::{Summary, SummaryRow};
use swarmsift::store::StoredStudy;

use super::number;
use super::results::dataset_link;
use crate::terminal::output::printable;

const MAX_CELLS: usize = 4000;
const MAX_ALGORITHMS_ACROSS: usize = 12;

pub fn grid(study: &StoredStudy, summary: &Summary) -> Markup {
    let (datasets, algorithms) = (study.plan.datasets.len(), study.plan.algorithms.len());
    // A sweep has many settings with long labels, which read better down the side.
    let is_transposed = algorithms > datasets.max(MAX_ALGORITHMS_ACROSS);
    let (rows, columns) = if is_transposed {
        (algorithms, datasets)
    } else {
        (datasets, algorithms)
    };
    let shown = rows.min(MAX_CELLS.div_ceil(columns));

    let by_dataset: Vec<&[SummaryRow]> = summary.results.chunks(algorithms).collect();
    let metric = summary.metric;
    let mean = |row: &SummaryRow| Some(row.headline?.mean);
    // Means are compared as they are shown, so that values that look equal are all in bold.
    let text = |mean: Option<f64>| mean.map(|mean| metric.format_briefly(mean));
    let best: Vec<Option<String>> = by_dataset
        .iter()
        .map(|rows| text(rows.iter().filter_map(mean).reduce(f64::max)))
        .collect();
    let heading = |is_dataset: bool, position: usize| {
        if is_dataset {
            return dataset_link(study, position, false);
        }
        let name = name(&by_dataset[0][position]);
        html! { span title=(name) { (name) } }
    };
    let cell_at = |row: usize, column: usize| {
        let (dataset, algorithm) = if is_transposed { (column, row) } else { (row, column) };
        let result = &by_dataset[dataset][algorithm];
        let score = text(mean(result));
        let is_best = algorithms > 1 && score.is_some() && score == best[dataset];
        cell(result, score, study.plan.seeds.len(), is_best)
    };
    html! {
        div.scroll tabindex="0" {
            table.grid {
                thead { tr {
                    th scope="col" { @if is_transposed { "Algorithm" } @else { "Dataset" } }
                    @for column in 0..columns { th scope="col" { (heading(is_transposed, column)) } }
                } }
                tbody { @for row in 0..shown { tr {
                    th.first scope="row" { (heading(!is_transposed, row)) }
                    @for column in 0..columns { (cell_at(row, column)) }
                } } }
            }
        }
        p.note {
            "Mean " (metric.with_unit(metric.noun())) ", " (summary.estimate) ", of the runs finished so far; the highest on each dataset is in bold. "
            "A cell fills as its runs end."
            @if summary.failed > 0 { " Those with a failed run are marked with !." }
            @if summary.results.iter().any(|row| row.reconstructed) { " † Reconstructed: not the published algorithm." }
            @if shown < rows { " These are the first " (number(shown)) " of " (number(rows)) " rows; the report has all." }
        }
    }
}

pub fn name(row: &SummaryRow) -> String {
    printable(&row.algorithm) + if row.reconstructed { "†" } else { "" }
}

fn cell(row: &SummaryRow, score: Option<String>, seeds: usize, is_best: bool) -> Markup {
    let failed = row.failures.len();
    // Only an empty cell looks empty, and only a full one full.
    let tenths = match row.runs + failed {
        0 => 0,
        ended => (10 * ended / seeds).max(1),
    };
    html! {
        td.best[is_best].failed[failed > 0] data-tenths=(tenths)
            title={ (row.runs) " of " (seeds) " finished" @if failed > 0 { ", " (failed) " failed" } } {
            (score.as_deref().unwrap_or("–"))
        }
    }
}
