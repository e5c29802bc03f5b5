//! A selection's figures.

use swarmsift_study::ErrorMeasure;
use swarmsift_study::selection::{ClassificationScores, Estimate, Feature, RocCurve, SelectionSummary};

use super::measure_name;
use crate::figure::{
    self, Axis, BarChart, Colour, Dash, Figure, Heatmap, LegendEntry, LineChart, Marker, Point, Series, SeriesStyle,
};
use crate::text::fixed;
use crate::values;

const MAX_BARS: usize = 30;

/// A straight grey line between two points.
fn guide(label: &str, dash: Dash, ends: [[f64; 2]; 2]) -> Series {
    Series {
        key: LegendEntry::new(label, SeriesStyle::line(Colour::GREY, dash)),
        points: ends.map(|[x, y]| Point::new(x, y)).into(),
    }
}

/// A score against the number of features.
pub struct SizeCurve {
    /// The score's name in the title, and in the CSV.
    pub names: [&'static str; 2],
    pub axis: Axis,
    pub sizes: Vec<Point>,
    pub selection: Point,
    pub all_features: f64,
    /// What is answered without any feature, and its score.
    pub baseline: (&'static str, f64),
}

pub fn accuracy_by_size(scores: &ClassificationScores) -> Figure {
    let point = |estimate: &Estimate| {
        let (score, interval) = estimate.by(scores.measure);
        Point {
            x: estimate.mean_size,
            y: 100.0 * score,
            band: Some(interval.map(|edge| 100.0 * edge)),
        }
    };
    let guess = match scores.measure {
        ErrorMeasure::Plain => scores.majority_accuracy,
        ErrorMeasure::Balanced => scores.chance_balanced_accuracy,
    };
    by_size(SizeCurve {
        names: ["Accuracy", "percent"],
        axis: Axis::percent(format!("Held-out {} (%)", measure_name(scores.measure))),
        sizes: scores.sizes.iter().map(point).collect(),
        selection: point(&scores.estimate),
        all_features: point(&scores.all_features).y,
        baseline: ("largest class", 100.0 * guess),
    })
}

pub fn by_size(shown: SizeCurve) -> Figure {
    let (mut curve, [title, column]) = (shown.sizes, shown.names);
    curve.sort_by(|a, b| a.x.total_cmp(&b.x));
    let own = Point {
        band: None,
        ..shown.selection
    };
    let ends = [own.x.min(1.0), curve.last().map_or(own.x, |last| last.x.max(own.x))];
    let level = |label: &str, score: f64, dash| guide(label, dash, ends.map(|x| [x, score]));
    let diamond = SeriesStyle {
        marker: Marker::Diamond,
        ..SeriesStyle::nth(1)
    };
    let series = vec![
        Series {
            key: LegendEntry::new("exactly that many", SeriesStyle::nth(0)),
            points: curve,
        },
        Series {
            key: LegendEntry::new("this selection", diamond),
            points: vec![own],
        },
        level("all features", shown.all_features, Dash::Dashed),
        level(shown.baseline.0, shown.baseline.1, Dash::Dotted),
    ];
    let mut rows = Vec::new();
    for Series { key, points } in &series {
        for &Point { x, y, band } in points {
            rows.push(values![
                &key.label,
                x,
                y,
                band.map(|[low, _]| low),
                band.map(|[_, high]| high)
            ]);
        }
    }
    let data = figure::data(["series", "mean_size", column, "low", "high"], rows);
    Figure {
        title: format!("{title} against size"),
        caption: "The same model at a range of sizes, with a 95% band. It rests on fewer splits than this selection's \
                  own score, and the selection did not use it; a size picked from it will do somewhat worse than it shows."
            .to_owned(),
        drawing: LineChart::comparing("", Axis::size("Mean number of features"), shown.axis, series, None).draw(),
        data,
    }
}

pub fn frequencies(summary: &SelectionSummary) -> Figure {
    let selected = summary.features.iter().map(|feature| (feature, true));
    let runners_up = summary.runners_up.iter().map(|feature| (feature, false));
    let mut all: Vec<(&Feature, bool)> = selected.chain(runners_up).collect();
    all.sort_by(|a, b| b.0.frequency.total_cmp(&a.0.frequency));
    let bar = |&(feature, is_selected): &(&Feature, bool)| {
        let label = if is_selected {
            feature.name.clone()
        } else {
            format!("({})", feature.name)
        };
        (label, vec![100.0 * feature.frequency])
    };
    let bars = BarChart {
        heading: String::new(),
        axis: Axis::percent("Outer splits that chose it (%)").including(100.0),
        keys: vec![LegendEntry::new("chosen", SeriesStyle::nth(0))],
        rows: all.iter().take(MAX_BARS).map(bar).collect(),
    };
    let rows = all
        .iter()
        .map(|&(feature, is_selected)| values![&feature.name, feature.frequency, is_selected]);
    Figure {
        title: "Selection frequencies".to_owned(),
        caption: "The features most often chosen. Those in brackets are not in the selection from all rows.".to_owned(),
        drawing: bars.draw(),
        data: figure::data(["feature", "frequency", "selected"], rows),
    }
}

pub fn confusion(scores: &ClassificationScores) -> Figure {
    let names = || scores.classes.iter().map(|class| &class.name);
    let heatmap = Heatmap {
        heading: String::new(),
        measure: "Predicted class".to_owned(),
        columns: names().cloned().collect(),
        rows: names().cloned().zip(scores.confusion.iter().cloned()).collect(),
        max_value: scores.confusion.iter().flatten().copied().fold(0.0, f64::max),
        decimals: 1,
    };
    let mut rows = Vec::new();
    for (truth, counts) in names().zip(&scores.confusion) {
        rows.extend(
            names()
                .zip(counts)
                .map(|(predicted, &count)| values![truth, predicted, count]),
        );
    }
    Figure {
        title: "Confusion matrix".to_owned(),
        caption: "Held-out rows of each true class (down) by predicted class, as a mean over the repeats.".to_owned(),
        drawing: heatmap.draw(),
        data: figure::data(["class", "predicted", "rows"], rows),
    }
}

pub fn roc(scores: &ClassificationScores) -> Figure {
    let scores_of = |curve: &RocCurve| scores.classes.iter().find(|class| class.name == curve.class);
    let of_class = |(position, curve): (usize, &RocCurve)| {
        let auc = scores_of(curve).and_then(|class| class.auc).unwrap_or(f64::NAN);
        let style = SeriesStyle::nth(position);
        let label = format!("AUC {}: {}", fixed(auc, 2), curve.class);
        Series {
            key: LegendEntry::new(label, SeriesStyle::line(style.colour, style.dash)),
            points: curve
                .points
                .iter()
                .map(|[x, y]| Point::new(100.0 * x, 100.0 * y))
                .collect(),
        }
    };
    let mut series: Vec<Series> = scores.roc.iter().enumerate().map(of_class).collect();
    if let [only] = &scores.roc[..]
        && let Some((sensitivity, specificity)) =
            scores_of(only).and_then(|class| class.sensitivity.zip(class.specificity))
    {
        series.push(Series {
            key: LegendEntry::new("the model's decision", SeriesStyle::nth(1)),
            points: vec![Point::new(100.0 - 100.0 * specificity, 100.0 * sensitivity)],
        });
    }
    let (x, y) = (Axis::percent("100 − specificity (%)"), Axis::percent("Sensitivity (%)"));
    let mut chart = LineChart::comparing("", x, y, series, None);
    let chance = guide("chance", Dash::Dotted, [[0.0; 2], [100.0; 2]]);
    chart.legend.push(chance.key.clone());
    for panel in &mut chart.panels {
        panel.series.insert(0, chance.clone());
    }
    let mut rows = Vec::new();
    for curve in &scores.roc {
        rows.extend(curve.points.iter().map(|&[x, y]| values![&curve.class, x, y]));
    }
    Figure {
        title: "ROC curve".to_owned(),
        caption:
            "Sensitivity against false alarms as the threshold moves, for a class against the others, on held-out rows."
                .to_owned(),
        drawing: chart.draw(),
        data: figure::data(["class", "false_positive_rate", "sensitivity"], rows),
    }
}

pub fn calibration(scores: &ClassificationScores) -> Figure {
    let bins = &scores.calibration;
    let event = match &scores.roc[..] {
        [only] => only.class.as_str(),
        _ => "the most probable class",
    };
    // A rare class gets small probabilities, which would crowd a full axis.
    let end = 100.0
        * bins
            .iter()
            .map(|bin| bin.predicted.max(bin.observed))
            .fold(0.0, f64::max);
    let series = vec![
        guide("perfect calibration", Dash::Dotted, [[0.0; 2], [end; 2]]),
        Series {
            key: LegendEntry::new(event, SeriesStyle::nth(0)),
            points: bins
                .iter()
                .map(|bin| Point::new(100.0 * bin.predicted, 100.0 * bin.observed))
                .collect(),
        },
    ];
    let (x, y) = (
        Axis::percent("Predicted probability (%)"),
        Axis::percent("Observed share (%)"),
    );
    let rows = bins.iter().map(|bin| values![bin.predicted, bin.observed, bin.share]);
    Figure {
        title: "Calibration".to_owned(),
        caption: format!(
            "Held-out rows in bins of about equal size, by their probability of {event}. Points on the line mean that \
             the probabilities can be taken as they are."
        ),
        drawing: LineChart::comparing("", x, y, series, None).draw(),
        data: figure::data(["predicted", "observed", "share_of_rows"], rows),
    }
}
