//! The convergence curves of all datasets in one figure.

use super::curves::{BAND_NOTE, EVALUATIONS, ITERATION, SampledCurve, XAxis, series};
use super::{DatasetFigures, NamedFigure, legend_entry, paged_stem, tagged_data, with_footnotes};
use crate::figure::{Axis, ChartGrid, Figure, Panel};
use crate::results::Analysis;
use crate::results::grid::ResultGrid;

/// More curves than this cannot be followed in a small panel.
const MAX_CURVES: usize = 12;

/// Gathers the curves dataset by dataset, so that the traces need not stay in memory.
pub struct ConvergenceGrids<'a> {
    results: &'a ResultGrid<'a>,
    /// The control and its best rivals with the same fitness settings.
    algorithms: Vec<usize>,
    /// By iteration and by evaluations: each dataset's curves.
    curves: [Vec<(usize, Vec<SampledCurve>)>; 2],
}

impl<'a> ConvergenceGrids<'a> {
    pub fn new(Analysis { results, rankings, .. }: &'a Analysis) -> Self {
        let ranked = rankings.headline().into_iter().flat_map(|ranking| ranking.best_first());
        let mut algorithms = vec![results.control];
        for algorithm in ranked.chain(0..results.computed()) {
            let is_comparable = results.have_same_fitness(results.control, algorithm);
            if algorithms.len() < MAX_CURVES && is_comparable && !algorithms.contains(&algorithm) {
                algorithms.push(algorithm);
            }
        }
        algorithms.sort_unstable();
        Self {
            results,
            algorithms,
            curves: Default::default(),
        }
    }

    pub fn add(&mut self, dataset: usize, figures: &DatasetFigures) {
        let both = [figures.fitness_by_iteration(), figures.fitness_by_evaluations()];
        for (all, mut curves) in self.curves.iter_mut().zip(both) {
            curves.retain(|curve| self.algorithms.contains(&curve.algorithm));
            all.extend((!curves.is_empty()).then_some((dataset, curves)));
        }
    }

    /// A figure for each page of datasets, by iteration and by evaluations. A single dataset has none.
    pub fn figures(&self) -> Vec<NamedFigure> {
        let mut figures = Vec::new();
        for (x, curves) in [ITERATION, EVALUATIONS]
            .into_iter()
            .zip(&self.curves)
            .filter(|(_, curves)| curves.len() > 1)
        {
            for (page, panels) in curves.chunks(ChartGrid::MAX_PANELS).enumerate() {
                let stem = paged_stem(&format!("convergence-by-{}", x.column), page);
                figures.push((stem, self.figure(x, panels)));
            }
        }
        figures
    }

    fn figure(&self, x: XAxis, panels: &[(usize, Vec<SampledCurve>)]) -> Figure {
        let results = self.results;
        let curves = || {
            panels
                .iter()
                .flat_map(|(dataset, curves)| curves.iter().map(|curve| (*dataset, curve)))
        };
        let is_drawn = |&&algorithm: &&usize| curves().any(|(_, curve)| curve.algorithm == algorithm);
        let drawn: Vec<usize> = self.algorithms.iter().filter(is_drawn).copied().collect();
        let panel = |(dataset, curves): &(usize, Vec<SampledCurve>)| Panel {
            heading: results.dataset_name(*dataset).to_owned(),
            series: series(results, curves, 1.0),
        };
        let chart = ChartGrid {
            x: x.axis(curves().map(|(_, curve)| curve)),
            y: Axis::new("Best training fitness"),
            panels: panels.iter().map(panel).collect(),
            legend: drawn
                .iter()
                .map(|&algorithm| legend_entry(&results.algorithms[algorithm]))
                .collect(),
        };
        let rows = curves().flat_map(|(dataset, curve)| curve.rows().map(move |row| ((dataset, curve.algorithm), row)));
        let left_out = match results.computed() {
            all if all == drawn.len() => String::new(),
            all => format!(
                " It shows {} of the {all} algorithms. The others rank lower, have other fitness settings than \
                 the control, or have no such curve.",
                drawn.len()
            ),
        };
        Figure {
            title: format!("Convergence by {}", x.column),
            caption: format!("The best fitness so far; lower is better. {BAND_NOTE}{left_out}"),
            data: tagged_data(results, [x.column, "fitness", "sd", "runs"], rows),
            drawing: with_footnotes(results, chart.draw(), drawn),
        }
    }
}
