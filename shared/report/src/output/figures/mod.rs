//! The figures of a study's report.

mod convergence_grid;
mod critical_difference;
mod curves;
mod fronts;
mod migrations;
mod outcomes;
mod sensitivity;

pub use convergence_grid::ConvergenceGrids;
pub use critical_difference::rank_diagrams;
pub use sensitivity::sensitivity_plots;
use swarmsift_study::ErrorMeasure;

use crate::figure::{Axis, Drawing, Figure, LegendEntry, SeriesStyle};
use crate::output::csv_files::TopFeatures;
use crate::results::algorithm_view::{AlgorithmView, mark_notes};
use crate::results::grid::{DatasetResults, GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::run_group::RunGroup;
use crate::results::traces::TraceStats;
use crate::sheet::{self, Value};
use crate::values;

/// The most algorithms in one figure. More would not be legible, and would make a page that no browser opens.
pub const MAX_ALGORITHMS: usize = 40;

/// The stem of a figure's files, and the figure.
pub type NamedFigure = (String, Figure);

/// The computed algorithms that a dataset's figures show: those with runs or, if too many, the control and the best.
pub fn drawn_algorithms(results: &ResultGrid, dataset: usize) -> Vec<usize> {
    let score = |algorithm| Some((algorithm, results.runs((dataset, algorithm)).mean(results.headline())?));
    let mut ranked: Vec<(usize, f64)> = (0..results.computed()).filter_map(score).collect();
    let is_control = |algorithm| algorithm == results.control;
    ranked.sort_by(|a, b| is_control(b.0).cmp(&is_control(a.0)).then(b.1.total_cmp(&a.1)));
    let mut drawn: Vec<usize> = ranked
        .into_iter()
        .take(MAX_ALGORITHMS)
        .map(|(algorithm, _)| algorithm)
        .collect();
    drawn.sort_unstable();
    drawn
}

/// An algorithm's name and style, which are the same in every figure of a study.
pub fn legend_entry(algorithm: &AlgorithmView) -> LegendEntry {
    LegendEntry::new(&algorithm.name, SeriesStyle::nth(algorithm.position_in_plan))
}

/// The words that go with a figure.
#[derive(Clone, Copy)]
struct FigureText<'a> {
    /// The stem of its files.
    stem: &'a str,
    title: &'a str,
    caption: &'a str,
}

/// Draws the figures of one dataset.
pub struct DatasetFigures<'a> {
    pub results: &'a ResultGrid<'a>,
    /// The dataset's position in `results`.
    pub dataset: usize,
    /// Each algorithm to draw, with the statistics of its traces.
    pub traces_by_algorithm: &'a [(usize, TraceStats)],
    pub most_selected: &'a TopFeatures,
}

impl DatasetFigures<'_> {
    /// All the figures, in the page's order.
    pub fn figures(&self) -> Vec<NamedFigure> {
        let mut figures = Vec::from_iter(self.outcomes());
        figures.extend(self.overfitting());
        figures.extend(self.selection_frequencies());
        figures.extend(self.score_against_size());
        figures.extend(self.convergence_by_iteration());
        figures.extend(self.convergence_by_evaluations());
        figures.extend(self.score_along_search());
        figures.extend(self.size_along_search());
        figures.extend(self.diversity());
        figures.extend(self.exploration());
        figures.extend(self.fronts());
        figures.extend(self.islands());
        figures
    }

    /// The score and the size that the runs ended with. These need no traces.
    pub fn outcomes(&self) -> impl Iterator<Item = NamedFigure> {
        self.box_plot(self.results.headline())
            .into_iter()
            .chain(self.box_plot(Metric::Size))
    }

    /// The few curves worth watching while a study runs.
    pub fn progress(&self) -> impl Iterator<Item = NamedFigure> {
        self.convergence_by_evaluations()
            .into_iter()
            .chain(self.size_along_search())
    }

    /// The figures of migration between islands.
    pub fn islands(&self) -> impl Iterator<Item = NamedFigure> {
        self.migrations()
            .into_iter()
            .chain(self.island_fitness())
            .chain(self.routes())
    }

    fn dataset(&self) -> &DatasetResults<'_> {
        &self.results.datasets[self.dataset]
    }

    fn heading(&self) -> String {
        self.dataset().entry.name.clone()
    }

    /// The axis for the score of the kind that the searches optimised. `prefix` comes before its name.
    fn search_score_axis(&self, prefix: &str) -> Axis {
        let score = self.results.headline();
        let fitnesses = self
            .algorithms()
            .filter_map(|algorithm| self.results.algorithms[algorithm].fitness());
        let name = match fitnesses
            .filter(|fitness| fitness.error == ErrorMeasure::Balanced)
            .count()
        {
            0 => score.noun(),
            balanced if balanced == self.traces_by_algorithm.len() => "balanced accuracy",
            _ => "plain or balanced accuracy",
        };
        let mut label = score.with_unit(&format!("{prefix}{name}"));
        label[..1].make_ascii_uppercase();
        axis_of(score, label)
    }

    /// The drawn algorithms, and then the imported ones that have runs with this metric.
    fn algorithms_with(&self, metric: Metric) -> impl Iterator<Item = usize> {
        let imported = self.results.computed()..self.results.algorithms.len();
        let imported = imported.filter(move |&algorithm| self.runs(algorithm).summary(metric).is_some());
        self.algorithms().chain(imported.take(MAX_ALGORITHMS))
    }

    fn algorithms(&self) -> impl Iterator<Item = usize> {
        self.traces_by_algorithm.iter().map(|&(algorithm, _)| algorithm)
    }

    fn legend_entry(&self, algorithm: usize) -> LegendEntry {
        legend_entry(&self.results.algorithms[algorithm])
    }

    fn runs(&self, algorithm: usize) -> &RunGroup {
        &self.dataset().runs[algorithm]
    }

    /// Builds a figure from its text, its data and `draw`. Each row of data belongs to one algorithm. Without rows
    /// there is no figure.
    fn figure<'v, const COLUMNS: usize>(
        &self,
        FigureText { stem, title, caption }: FigureText,
        columns: [&str; COLUMNS],
        rows: impl IntoIterator<Item = (usize, [Value<'v>; COLUMNS])>,
        draw: impl FnOnce() -> Drawing,
    ) -> Option<NamedFigure> {
        let (results, mut rows) = (self.results, rows.into_iter().peekable());
        rows.peek()?;
        let mut drawn = std::collections::BTreeSet::new();
        let rows = rows.map(|(algorithm, row)| {
            drawn.insert(algorithm);
            ((self.dataset, algorithm), row)
        });
        let figure = Figure {
            title: title.to_owned(),
            caption: caption.to_owned(),
            data: tagged_data(results, columns, rows),
            drawing: with_footnotes(results, draw(), drawn),
        };
        Some((format!("{}/{stem}", self.dataset().plain_stem), figure))
    }
}

fn axis_of(score: Metric, label: String) -> Axis {
    if score.is_percentage() {
        Axis::percent(label)
    } else {
        Axis::new(label)
    }
}

/// The axis for the headline score.
fn score_axis(results: &ResultGrid) -> Axis {
    let score = results.headline();
    axis_of(
        score,
        format!("{}, {}", score.with_unit(score.heading()), results.estimate()),
    )
}

/// The stem of one of the figures that share out many panels. `page` counts from 0.
fn paged_stem(stem: &str, page: usize) -> String {
    match page {
        0 => stem.to_owned(),
        _ => format!("{stem}-{}", page + 1),
    }
}

/// A figure's data as CSV. Each row starts with its dataset and algorithm, and ends with what describes the algorithm.
fn tagged_data<'v, const COLUMNS: usize>(
    results: &ResultGrid,
    columns: [&str; COLUMNS],
    rows: impl IntoIterator<Item = (GridIndex, [Value<'v>; COLUMNS])>,
) -> Vec<u8> {
    let header = ["dataset", "algorithm"]
        .into_iter()
        .chain(columns)
        .chain(results.tag_columns());
    let rows = rows.into_iter().map(|((dataset, algorithm), row)| {
        let mut fields = Vec::from(values![results.dataset_name(dataset), results.label(algorithm)]);
        fields.extend::<[Value; COLUMNS]>(row);
        fields.extend(results.tags(algorithm));
        fields
    });
    sheet::in_memory(header, rows)
}

/// Adds what must stay with a drawing of these algorithms.
fn with_footnotes(results: &ResultGrid, mut drawing: Drawing, algorithms: impl IntoIterator<Item = usize>) -> Drawing {
    for note in mark_notes(algorithms.into_iter().map(|algorithm| &results.algorithms[algorithm])) {
        drawing.footnote(note);
    }
    if results.plan.validation.shuffle_labels {
        drawing.footnote("The labels were shuffled.");
    }
    drawing
}
