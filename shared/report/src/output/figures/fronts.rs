//! The Pareto fronts of multi-objective methods.

use super::{DatasetFigures, FigureText, NamedFigure};
use crate::figure::{Axis, Dash, LegendEntry, LineChart, Panel, Point, Series, SeriesStyle};
use crate::results::fronts::FRONT_ERRORS;
use crate::results::metrics::Metric;
use crate::results::traces::TraceStats;
use crate::text::count;
use crate::values;

/// The figure's panels, in the order of [`FRONT_ERRORS`].
const PANELS: [Metric; 2] = [Metric::SearchScore, Metric::HeldOutScore];

/// One line of the figure.
struct FrontLine {
    algorithm: usize,
    metric: Metric,
    /// `None` for the mean over all seeds.
    seed: Option<u64>,
    /// Each member's size and accuracy.
    points: Vec<(u32, f64)>,
}

fn front_lines(algorithm: usize, traces: &TraceStats) -> Vec<FrontLine> {
    let mut lines = Vec::new();
    for (panel, metric) in PANELS.into_iter().enumerate() {
        let line = |seed, points| FrontLine {
            algorithm,
            metric,
            seed,
            points,
        };
        let error = FRONT_ERRORS[panel];
        for (seed, members) in &traces.fronts {
            let points = members
                .iter()
                .filter_map(|member| Some((member.score.size, 1.0 - error(member)?)));
            lines.push(line(Some(*seed), points.collect()));
        }
        let mean = traces.mean_fronts[panel].samples();
        lines.push(line(None, mean.iter().map(|point| (point.x, point.mean)).collect()));
    }
    lines.retain(|line| !line.points.is_empty());
    lines
}

impl DatasetFigures<'_> {
    pub(super) fn fronts(&self) -> Option<NamedFigure> {
        let algorithms = || self.traces_by_algorithm.iter();
        let mut lines: Vec<FrontLine> = algorithms()
            .flat_map(|(algorithm, traces)| front_lines(*algorithm, traces))
            .collect();
        // The means are drawn last, on top.
        lines.sort_by_key(|line| line.seed.is_none());
        let rows = lines.iter().flat_map(|line| {
            let points = line.points.iter();
            points.map(|&(size, score)| (line.algorithm, values![line.metric.name(), line.seed, size, score]))
        });
        let seeds = count(algorithms().map(|(_, traces)| traces.fronts.len()).max()?, "seed");
        let floor = match self.results.headline() {
            Metric::R2 => " An R² below 0 counts as 0.",
            _ => "",
        };
        let caption = format!(
            "Subsets that no other beat in both training error and size. Faint lines are the fronts of the \
             first {seeds}; the marked line is the mean over all seeds of the largest member within each size.{floor}"
        );
        let text = FigureText {
            stem: "fronts",
            title: "Pareto fronts",
            caption: &caption,
        };
        self.figure(text, ["measure", "seed", "size", "score"], rows, || {
            self.front_chart(&lines).draw()
        })
    }

    fn front_chart(&self, lines: &[FrontLine]) -> LineChart {
        let series = |line: &FrontLine| {
            let mut style = self.legend_entry(line.algorithm).style;
            if line.seed.is_some() {
                style = SeriesStyle::line(style.colour.tint(0.25), Dash::Solid);
            }
            let points = line
                .points
                .iter()
                .map(|&(size, score)| Point::new(size, self.results.headline().scale() * score));
            Series {
                key: LegendEntry::new("", style),
                points: points.collect(),
            }
        };
        let panels = PANELS.map(|metric| Panel {
            heading: metric.heading().to_owned(),
            series: lines.iter().filter(|line| line.metric == metric).map(series).collect(),
        });
        let with_fronts = self
            .traces_by_algorithm
            .iter()
            .filter(|(_, traces)| !traces.fronts.is_empty());
        LineChart {
            heading: self.heading(),
            x: Axis::size("Features selected"),
            y: self.search_score_axis(""),
            panels: panels.into_iter().filter(|panel| !panel.series.is_empty()).collect(),
            legend: with_fronts
                .map(|(algorithm, _)| self.legend_entry(*algorithm))
                .collect(),
        }
    }
}
