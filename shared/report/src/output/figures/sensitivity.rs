//! Sensitivity plots: how the score and the size change with each swept setting.

use std::collections::BTreeMap;

use swarmsift_stats::SampleSummary;
use swarmsift_study::SweptValue;

use super::{NamedFigure, legend_entry, paged_stem, tagged_data, with_footnotes};
use crate::figure::{Axis, ChartGrid, Figure, LegendEntry, Panel, Point, Series};
use crate::folder::{Naming, file_stems};
use crate::results::grid::ResultGrid;
use crate::results::metrics::Metric;
use crate::text::printable;
use crate::values;

const MAX_LINES: usize = 12;

/// One swept setting.
struct Sweep<'a> {
    results: &'a ResultGrid<'a>,
    /// Its values: ascending if they are numbers, and otherwise in the study's order.
    values: Vec<&'a SweptValue>,
    lines: Vec<Line<'a>>,
    /// The number of algorithms that have no line.
    left_out: usize,
}

/// The settings of one `[[algorithms]]` table.
struct Line<'a> {
    name: &'a str,
    /// The algorithms at each of the sweep's values. They are several if other settings are swept too.
    algorithms: Vec<Vec<usize>>,
}

/// Two figures for each swept setting, with a panel for each dataset.
pub fn sensitivity_plots(results: &ResultGrid) -> Vec<NamedFigure> {
    let stems = file_stems(results.swept_columns.iter().map(String::as_str), Naming::Plain);
    let datasets = Vec::from_iter(0..results.datasets.len());
    let mut figures = Vec::new();
    for (column, stem) in results.swept_columns.iter().zip(stems) {
        let Some(sweep) = Sweep::new(results, column) else {
            continue;
        };
        for metric in [results.headline(), Metric::Size] {
            for (page, datasets) in datasets.chunks(ChartGrid::MAX_PANELS).enumerate() {
                let stem = paged_stem(&format!("sweep-{stem}-{}", metric.stem()), page);
                figures.push((stem, sweep.figure(metric, datasets)));
            }
        }
    }
    figures
}

impl<'a> Sweep<'a> {
    /// `None` if the report covers only one of its values.
    fn new(results: &'a ResultGrid<'a>, column: &str) -> Option<Self> {
        let views = results.algorithms.iter().enumerate();
        let swept = Vec::from_iter(views.filter_map(|(a, view)| Some((a, view.config()?, view.swept_value(column)?))));
        let is_same =
            |a: &SweptValue, b: &SweptValue| a.value == b.value || a.number().is_some_and(|a| b.number() == Some(a));
        let mut values: Vec<&SweptValue> = Vec::new();
        for &(.., value) in &swept {
            if !values.iter().any(|known| is_same(known, value)) {
                values.push(value);
            }
        }
        let number = |value: &SweptValue| value.number().unwrap_or(f64::INFINITY);
        values.sort_by(|a, b| number(a).total_cmp(&number(b)));
        let mut lines: Vec<Line> = Vec::new();
        for (algorithm, config, value) in swept {
            let name = config.sweep_name();
            if lines.last().is_none_or(|line| line.name != name) {
                let algorithms = vec![Vec::new(); values.len()];
                lines.push(Line { name, algorithms });
            }
            lines.last_mut()?.algorithms[values.iter().position(|known| is_same(known, value))?].push(algorithm);
        }
        let left_out = lines.len().saturating_sub(MAX_LINES);
        lines.truncate(MAX_LINES);
        (values.len() > 1).then_some(Self {
            results,
            values,
            lines,
            left_out,
        })
    }

    fn key(&self, line: &Line) -> LegendEntry {
        let first = &self.results.algorithms[line.algorithms.concat()[0]];
        let name = printable(line.name) + if first.is_reconstructed { "†" } else { "" };
        LegendEntry::new(name, legend_entry(first).style)
    }

    /// The mean of these algorithms' runs, with a band of one standard error. Runs that share a seed share a split,
    /// so each seed counts once.
    fn point(&self, metric: Metric, dataset: usize, position: usize, algorithms: &[usize]) -> Option<Point> {
        let mut by_seed: BTreeMap<u64, Vec<f64>> = BTreeMap::new();
        for &algorithm in algorithms {
            for run in &self.results.runs((dataset, algorithm)).finished {
                by_seed.entry(run.seed).or_default().extend(run.get(metric));
            }
        }
        let means = by_seed
            .values()
            .filter_map(|values| Some(SampleSummary::of(values).ok()?.mean));
        let SampleSummary { count, mean, sd, .. } = SampleSummary::of(&Vec::from_iter(means)).ok()?;
        let error = sd.map(|sd| sd / (count as f64).sqrt());
        Some(Point {
            x: position as f64,
            y: metric.scale() * mean,
            band: error.map(|error| [mean - error, mean + error].map(|edge| metric.scale() * edge)),
        })
    }

    fn figure(&self, metric: Metric, datasets: &[usize]) -> Figure {
        let (results, swept) = (self.results, self.values[0]);
        let panel = |&dataset: &usize| {
            let series = |line: &Line| {
                let points = line.algorithms.iter().enumerate();
                Series {
                    key: self.key(line),
                    points: points
                        .filter_map(|(at, algorithms)| self.point(metric, dataset, at, algorithms))
                        .collect(),
                }
            };
            Panel {
                heading: results.dataset_name(dataset).to_owned(),
                series: self.lines.iter().map(series).collect(),
            }
        };
        let setting = match swept.of_fitness {
            true => format!("{} of the fitness", swept.setting()),
            false => swept.setting().to_owned(),
        };
        let chart = ChartGrid {
            x: Axis::categories(&setting, self.values.iter().map(|swept| swept.value.clone()).collect()),
            y: match metric {
                Metric::Size => Axis::new("Features selected"),
                _ => super::score_axis(results),
            },
            panels: datasets.iter().map(panel).collect(),
            legend: self.lines.iter().map(|line| self.key(line)).collect(),
        };
        let drawn = Vec::from_iter(self.lines.iter().flat_map(|line| line.algorithms.concat()));
        let indices = datasets
            .iter()
            .flat_map(|&dataset| drawn.iter().map(move |&algorithm| (dataset, algorithm)));
        let rows = indices.map(|index| {
            let runs = results.runs(index);
            (index, values![runs.mean(metric), runs.sd(metric), runs.finished.len()])
        });
        let spread = match self
            .lines
            .iter()
            .flat_map(|line| &line.algorithms)
            .any(|at_value| at_value.len() > 1)
        {
            true => "Means over seeds and over the other swept settings, with a band of one standard error over seeds.",
            false => super::curves::BAND_NOTE,
        };
        let left_out = match self.left_out {
            0 => String::new(),
            _ => format!(" Only the first {MAX_LINES} algorithms are drawn."),
        };
        Figure {
            title: format!("Sensitivity of {} to {setting}", metric.noun()),
            caption: format!("{spread} The values are evenly spaced.{left_out}"),
            data: tagged_data(results, [metric.name(), "sd", "runs"], rows),
            drawing: with_footnotes(results, chart.draw(), drawn),
        }
    }
}
