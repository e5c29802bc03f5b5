//! Convergence, size and diversity curves of the searches on one dataset.

use super::{DatasetFigures, FigureText, NamedFigure, legend_entry};
use crate::figure::{Axis, Colour, Dash, LegendEntry, LineChart, Panel, Point, Series, SeriesStyle};
use crate::output::fitness::describe_fitness;
use crate::results::grid::ResultGrid;
use crate::results::traces::{CurvePoint, MeanCurve, TraceStats};
use crate::sheet::Value;
use crate::values;

pub(super) const BAND_NOTE: &str = "The line is the mean over seeds, and the band one standard error to each side.";

/// What a curve's x axis counts.
#[derive(Clone, Copy)]
pub(super) struct XAxis {
    /// The name of its column in the figure's CSV.
    pub column: &'static str,
    label: &'static str,
}

pub(super) const ITERATION: XAxis = XAxis {
    column: "iteration",
    label: "Iteration",
};
pub(super) const EVALUATIONS: XAxis = XAxis {
    column: "evaluations",
    label: "Evaluations",
};

/// One algorithm's mean curve, sampled for drawing.
pub(super) struct SampledCurve {
    pub algorithm: usize,
    runs: usize,
    points: Vec<CurvePoint>,
}

impl XAxis {
    /// It is logarithmic if the longest curve is over three times as long as the median, which would otherwise squeeze
    /// most of them into a corner.
    pub fn axis<'a>(self, curves: impl IntoIterator<Item = &'a SampledCurve>) -> Axis {
        let lines = curves.into_iter().filter(|curve| curve.points.len() > 1);
        let mut ends = Vec::from_iter(lines.filter_map(|curve| curve.points.last()).map(|point| point.x));
        ends.sort_unstable();
        match ends.last() {
            Some(longest) if longest / 3 > ends[(ends.len() - 1) / 2] => Axis::logarithmic(self.label),
            _ => Axis::count(self.label),
        }
    }
}

impl SampledCurve {
    /// Each point's x, mean, standard deviation and number of runs.
    pub fn rows(&self) -> impl Iterator<Item = [Value<'static>; 4]> {
        // The traces have single precision, and more digits would only be noise.
        let round = |value: f64| (value * 1e7).round() / 1e7;
        (self.points.iter()).map(move |point| values![point.x, round(point.mean), point.sd.map(round), self.runs])
    }

    /// A point multiplied by `scale`, with a band of one standard error to each side.
    fn with_band(&self, CurvePoint { x, mean, sd }: CurvePoint, scale: f64) -> Point {
        let standard_error = sd.map(|sd| sd / (self.runs as f64).sqrt());
        Point {
            x: x.into(),
            y: scale * mean,
            band: standard_error.map(|error| [scale * (mean - error), scale * (mean + error)]),
        }
    }
}

/// The curves as series, multiplied by `scale`. A method that scores only one subset becomes a horizontal baseline.
pub(super) fn series(results: &ResultGrid, curves: &[SampledCurve], scale: f64) -> Vec<Series> {
    let xs = || {
        let lines = curves.iter().filter(|curve| curve.points.len() > 1);
        lines.flat_map(|curve| &curve.points).map(|point| point.x)
    };
    let x_range = xs().min().zip(xs().max());
    let series = |curve: &SampledCurve| {
        let points = match (&curve.points[..], x_range) {
            (&[only], Some((start, end))) => &[start, end].map(|x| CurvePoint { x, ..only }),
            (points, _) => points,
        };
        Series {
            key: legend_entry(&results.algorithms[curve.algorithm]),
            points: points.iter().map(|&point| curve.with_band(point, scale)).collect(),
        }
    };
    curves.iter().map(series).collect()
}

impl DatasetFigures<'_> {
    /// Samples the curve that `pick` chooses of each algorithm that has it.
    fn sample_curves(&self, pick: impl Fn(&TraceStats) -> Option<&MeanCurve>) -> Vec<SampledCurve> {
        let sample = |(algorithm, traces): &(usize, TraceStats)| {
            let curve = pick(traces).filter(|curve| curve.runs > 0)?;
            Some(SampledCurve {
                algorithm: *algorithm,
                runs: curve.runs,
                points: curve.samples(),
            })
        };
        self.traces_by_algorithm.iter().filter_map(sample).collect()
    }

    fn curve_figure(
        &self,
        text: FigureText,
        x: XAxis,
        y_column: &str,
        curves: &[SampledCurve],
        chart: impl FnOnce() -> LineChart,
    ) -> Option<NamedFigure> {
        let rows = curves
            .iter()
            .flat_map(|curve| curve.rows().map(|row| (curve.algorithm, row)));
        self.figure(text, [x.column, y_column, "sd", "runs"], rows, || chart().draw())
    }

    fn line_chart(&self, x: XAxis, y: Axis, curves: &[SampledCurve], scale: f64) -> LineChart {
        let control = curves.iter().position(|curve| curve.algorithm == self.results.control);
        LineChart::comparing(
            &self.heading(),
            x.axis(curves),
            y,
            series(self.results, curves, scale),
            control,
        )
    }

    /// A convergence figure for each fitness setting, since their values do not compare. `note` ends each caption.
    fn convergence(&self, x: XAxis, note: &str, curves: Vec<SampledCurve>) -> Vec<NamedFigure> {
        let mut by_fitness: Vec<Vec<SampledCurve>> = Vec::new();
        for curve in curves {
            let is_comparable =
                |group: &&mut Vec<SampledCurve>| self.results.have_same_fitness(group[0].algorithm, curve.algorithm);
            match by_fitness.iter_mut().find(is_comparable) {
                Some(group) => group.push(curve),
                None => by_fitness.push(vec![curve]),
            }
        }
        let title = format!("Convergence by {}", x.column);
        let mut figures = Vec::new();
        for (number, curves) in (1..).zip(&by_fitness) {
            let mut stem = format!("convergence-by-{}", x.column);
            let mut settings = String::new();
            let fitness = self.results.algorithms[curves[0].algorithm].fitness();
            if let Some(fitness) = fitness.filter(|_| !self.results.has_shared_fitness()) {
                stem += &format!("-{number}");
                settings = format!(", with {}", describe_fitness(fitness));
            }
            let text = FigureText {
                stem: &stem,
                title: &title,
                caption: &format!("The best fitness so far{settings}; lower is better. {BAND_NOTE}{note}"),
            };
            let chart = || self.line_chart(x, Axis::new("Best training fitness"), curves, 1.0);
            figures.extend(self.curve_figure(text, x, "fitness", curves, chart));
        }
        figures
    }

    /// The best fitness by iteration. If any method has a population, those without are left out: their iterations are
    /// batches, which do not compare with generations.
    pub(super) fn fitness_by_iteration(&self) -> Vec<SampledCurve> {
        let has_population = |traces: &TraceStats| traces.diversity.runs > 0;
        let any_has_population = self
            .traces_by_algorithm
            .iter()
            .any(|(_, traces)| has_population(traces));
        self.sample_curves(|traces| {
            (has_population(traces) || !any_has_population).then_some(&traces.fitness_by_iteration)
        })
    }

    pub(super) fn fitness_by_evaluations(&self) -> Vec<SampledCurve> {
        self.sample_curves(|traces| Some(&traces.fitness_by_evaluations))
    }

    pub(super) fn convergence_by_iteration(&self) -> Vec<NamedFigure> {
        let curves = self.fitness_by_iteration();
        let note = if curves.len() < self.traces_by_algorithm.len() {
            " Methods without a population are left out."
        } else {
            ""
        };
        self.convergence(ITERATION, note, curves)
    }

    pub(super) fn convergence_by_evaluations(&self) -> Vec<NamedFigure> {
        self.convergence(EVALUATIONS, "", self.fitness_by_evaluations())
    }

    pub(super) fn score_along_search(&self) -> Option<NamedFigure> {
        let score = self.results.headline();
        let text = FigureText {
            stem: &format!("{}-along-search", score.stem()),
            title: &format!("Training {} along the search", score.noun()),
            caption: &format!(
                "The best subset's cross-validated score on the training rows, which overstates its worth on new rows. {BAND_NOTE}"
            ),
        };
        let curves = self.sample_curves(|traces| Some(&traces.search_score));
        let y = self.search_score_axis("training ");
        let chart = || self.line_chart(EVALUATIONS, y, &curves, score.scale());
        self.curve_figure(text, EVALUATIONS, "search_score", &curves, chart)
    }

    pub(super) fn size_along_search(&self) -> Option<NamedFigure> {
        let text = FigureText {
            stem: "size-along-search",
            title: "Size along the search",
            caption: &format!("The number of features in the best subset so far. {BAND_NOTE}"),
        };
        let curves = self.sample_curves(|traces| Some(&traces.size));
        let chart = || self.line_chart(EVALUATIONS, Axis::size("Features selected"), &curves, 1.0);
        self.curve_figure(text, EVALUATIONS, "size", &curves, chart)
    }

    pub(super) fn diversity(&self) -> Option<NamedFigure> {
        let text = FigureText {
            stem: "diversity",
            title: "Diversity",
            caption: &format!("The mean distance of a coordinate from the population's median. {BAND_NOTE}"),
        };
        let curves = self.sample_curves(|traces| Some(&traces.diversity));
        let y = Axis::new("Population diversity").including(0.0);
        let chart = || self.line_chart(ITERATION, y, &curves, 1.0);
        self.curve_figure(text, ITERATION, "diversity", &curves, chart)
    }

    /// Exploration against exploitation, in a panel for each algorithm.
    pub(super) fn exploration(&self) -> Option<NamedFigure> {
        let text = FigureText {
            stem: "exploration",
            title: "Exploration and exploitation",
            caption: &format!(
                "Exploration is diversity as a share of the run's greatest, and exploitation is the rest. {BAND_NOTE}"
            ),
        };
        let curves = self.sample_curves(|traces| Some(&traces.exploration));
        let exploration = LegendEntry::new("Exploration", SeriesStyle::line(Colour::INK, Dash::Solid));
        let exploitation = LegendEntry::new("Exploitation", SeriesStyle::line(Colour::GREY, Dash::Dotted));
        let panel = |Series { key, points }| {
            let complement = Series {
                key: exploitation.clone(),
                points: points
                    .iter()
                    .map(|point: &Point| Point::new(point.x, 100.0 - point.y))
                    .collect(),
            };
            let solid = LegendEntry::new("", SeriesStyle::line(key.style.colour, Dash::Solid));
            Panel {
                heading: key.label,
                series: vec![complement, Series { key: solid, points }],
            }
        };
        self.curve_figure(text, ITERATION, "exploration", &curves, || LineChart {
            heading: self.heading(),
            x: Axis::count(ITERATION.label),
            y: Axis::percent("Share (%)").including(0.0).including(100.0),
            panels: series(self.results, &curves, 100.0).into_iter().map(panel).collect(),
            legend: vec![exploration, exploitation.clone()],
        })
    }
}
