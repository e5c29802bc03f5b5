//! Figures of the final results of the runs on one dataset.

use std::collections::HashSet;

use swarmsift_stats::SampleSummary;

use super::{DatasetFigures, FigureText, NamedFigure, score_axis};
use crate::figure::{
    Axis, BarChart, BoxPlot, BoxStats, Drawing, DumbbellChart, Heatmap, LegendEntry, ScatterPlot, ScatterPoint,
};
use crate::results::metrics::Metric;
use crate::values;

/// With more algorithms, selection frequencies are a heatmap.
const MAX_ALGORITHMS_AS_BARS: usize = 3;

impl DatasetFigures<'_> {
    /// A box plot of size or of the headline score.
    pub(super) fn box_plot(&self, metric: Metric) -> Option<NamedFigure> {
        let (title, axis) = match metric {
            Metric::Size => ("Subset size", Axis::size("Features selected")),
            _ => (metric.heading(), score_axis(self.results)),
        };
        let (stem, scale) = (&format!("box-{}", metric.stem()), metric.scale());
        let caption = "Median and quartiles over seeds. Whiskers reach the furthest run within 1.5 IQR.";
        let rows = self.algorithms_with(metric).flat_map(|algorithm| {
            let runs = self.runs(algorithm).finished.iter();
            runs.map(move |run| (algorithm, values![run.seed, run.get(metric)]))
        });
        let box_of = |algorithm| {
            let values: Vec<f64> = self
                .runs(algorithm)
                .values(metric)
                .iter()
                .map(|value| value * scale)
                .collect();
            Some((self.legend_entry(algorithm), BoxStats::of(&values)?))
        };
        self.figure(
            FigureText { stem, title, caption },
            ["seed", metric.name()],
            rows,
            || {
                let chart = BoxPlot {
                    heading: self.heading(),
                    axis,
                    boxes: self.algorithms_with(metric).filter_map(box_of).collect(),
                };
                chart.draw()
            },
        )
    }

    /// The training score beside the held-out score, where the protocol has one.
    pub(super) fn overfitting(&self) -> Option<NamedFigure> {
        if !self.results.protocol().is_held_out() {
            return None;
        }
        let text = FigureText {
            stem: "overfitting",
            title: "Overfitting",
            caption: "The subsets' mean score in the search's cross-validation on the training rows, and on unseen rows.",
        };
        let metrics = [Metric::SearchScore, Metric::HeldOutScore];
        let means = |algorithm| metrics.map(|metric| self.runs(algorithm).mean(metric).unwrap_or(0.0));
        let rows = self
            .algorithms()
            .map(|algorithm| (algorithm, means(algorithm).map(Into::into)));
        let pair = |algorithm| {
            (
                self.legend_entry(algorithm),
                means(algorithm).map(|mean| self.results.headline().scale() * mean),
            )
        };
        self.figure(text, metrics.map(Metric::name), rows, || {
            let chart = DumbbellChart {
                heading: self.heading(),
                axis: self.search_score_axis(""),
                end_names: metrics.map(|metric| metric.heading().to_owned()),
                pairs: self.algorithms().map(pair).collect(),
            };
            chart.draw()
        })
    }

    pub(super) fn score_against_size(&self) -> Option<NamedFigure> {
        let metric = self.results.headline();
        let text = FigureText {
            stem: &format!("{}-against-size", metric.stem()),
            title: &format!("{} against size", metric.heading()),
            caption: "Means over seeds, with bars of one standard error. The top left is best.",
        };
        let summarise = |algorithm| {
            let runs = self.runs(algorithm);
            Some((algorithm, runs.summary(Metric::Size)?, runs.summary(metric)?))
        };
        let summaries: Vec<_> = self.algorithms_with(metric).filter_map(summarise).collect();
        let columns = [
            "runs",
            "size",
            "size_sd",
            metric.name(),
            &format!("{}_sd", metric.name()),
        ];
        let rows = summaries.iter().map(|&(algorithm, size, score)| {
            (algorithm, values![size.count, size.mean, size.sd, score.mean, score.sd])
        });
        let standard_error = |summary: SampleSummary| summary.sd.unwrap_or(0.0) / (summary.count as f64).sqrt();
        let points = summaries.iter().map(|&(algorithm, size, score)| ScatterPoint {
            key: self.legend_entry(algorithm),
            at: [size.mean, metric.scale() * score.mean],
            error: [standard_error(size), metric.scale() * standard_error(score)],
        });
        self.figure(text, columns, rows, || {
            let chart = ScatterPlot {
                heading: self.heading(),
                x: Axis::size("Features selected"),
                y: score_axis(self.results),
                points: points.collect(),
            };
            chart.draw()
        })
    }

    /// How often each algorithm selected the dataset's most selected features.
    pub(super) fn selection_frequencies(&self) -> Option<NamedFigure> {
        let names = &self.dataset().entry.feature_names;
        let caption = match self.most_selected.len() {
            shown if shown < names.len() => format!(
                "The {shown} of {} features that were chosen most often, all algorithms together.",
                names.len()
            ),
            _ => "Every feature, the most often chosen first.".to_owned(),
        };
        let text = FigureText {
            stem: "features",
            title: "Selection frequency of each feature",
            caption: &caption,
        };
        let rows = self.algorithms().flat_map(|algorithm| {
            self.most_selected.iter().map(move |(feature, counts)| {
                let share = self.share_of_runs(counts, algorithm);
                (algorithm, values![*feature, &names[*feature], share])
            })
        });
        self.figure(text, ["position", "feature", "share_of_runs"], rows, || {
            self.draw_selection_frequencies()
        })
    }

    /// `counts` has the number of runs that selected a feature, by algorithm.
    fn share_of_runs(&self, counts: &[usize], algorithm: usize) -> f64 {
        counts[algorithm] as f64 / self.runs(algorithm).finished.len() as f64
    }

    fn draw_selection_frequencies(&self) -> Drawing {
        const MEASURE: &str = "Selection frequency (%)";
        let row = |(feature, counts): &(usize, Vec<usize>)| {
            let percentages = self
                .algorithms()
                .map(|algorithm| 100.0 * self.share_of_runs(counts, algorithm));
            (
                self.dataset().entry.feature_names[*feature].clone(),
                percentages.collect(),
            )
        };
        let rows = self.most_selected.iter().map(row).collect();
        let heading = self.heading();
        let keys: Vec<LegendEntry> = self
            .algorithms()
            .map(|algorithm| self.legend_entry(algorithm))
            .collect();
        // Bars have no markers, so each needs a colour of its own.
        let colours: HashSet<_> = keys.iter().map(|key| key.style.colour.0).collect();
        if keys.len() <= MAX_ALGORITHMS_AS_BARS && colours.len() == keys.len() {
            let axis = Axis::percent(MEASURE).including(100.0);
            return BarChart {
                heading,
                axis,
                keys,
                rows,
            }
            .draw();
        }
        let heatmap = Heatmap {
            heading,
            measure: MEASURE.to_owned(),
            columns: keys.into_iter().map(|key| key.label).collect(),
            rows,
            max_value: 100.0,
            decimals: 0,
        };
        heatmap.draw()
    }
}
