//! Line charts with error bands, in one panel or in a grid that shares its axes.

use super::axis::{Area, Axis, Scale};
use super::drawing::{Anchor, Drawing, FONT_SIZE, FULL_WIDTH, LINE_HEIGHT, NARROW_WIDTH, Shape, Stroke, Xy};
use super::font;
use super::style::{Colour, Dash, LegendEntry, Marker, SeriesStyle};

/// More curves than this cannot be followed in one panel.
const MAX_SERIES_PER_PANEL: usize = 10;

/// A point of a curve.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The low and high edge of the error band.
    pub band: Option<[f64; 2]>,
}

impl Point {
    /// A point without an error band.
    pub fn new(x: impl Into<f64>, y: f64) -> Self {
        Self {
            x: x.into(),
            y,
            band: None,
        }
    }
}

/// One curve.
#[derive(Clone, Debug)]
pub struct Series {
    pub key: LegendEntry,
    /// The curve's points, in order of `x`.
    pub points: Vec<Point>,
}

/// One plot area of a chart, with its curves.
#[derive(Clone, Debug)]
pub struct Panel {
    pub heading: String,
    pub series: Vec<Series>,
}

/// A line chart of one or more panels.
#[derive(Clone, Debug)]
pub struct LineChart {
    pub heading: String,
    pub x: Axis,
    pub y: Axis,
    pub panels: Vec<Panel>,
    pub legend: Vec<LegendEntry>,
}

impl LineChart {
    /// Puts all series in one panel. If they are too many, each gets its own, with the series at `reference` in grey
    /// behind it.
    pub fn comparing(heading: &str, x: Axis, y: Axis, series: Vec<Series>, reference: Option<usize>) -> Self {
        let heading = heading.to_owned();
        if series.len() <= MAX_SERIES_PER_PANEL {
            let legend = series.iter().map(|series| series.key.clone()).collect();
            return Self {
                heading,
                x,
                y,
                panels: vec![Panel {
                    heading: String::new(),
                    series,
                }],
                legend,
            };
        }
        let reference_series = reference
            .and_then(|index| series.get(index))
            .map(|Series { key, points }| Series {
                key: LegendEntry::new(&key.label, SeriesStyle::line(Colour::GREY.tint(0.7), Dash::Solid)),
                points: points.iter().map(|&point| Point { band: None, ..point }).collect(),
            });
        let panel = |series: Series| Panel {
            heading: series.key.label.clone(),
            series: reference_series.iter().cloned().chain([series]).collect(),
        };
        let legend = reference_series
            .iter()
            .map(|s| LegendEntry::new(format!("{}, for comparison", s.key.label), s.key.style))
            .collect();
        Self {
            heading,
            x,
            y,
            panels: series.into_iter().map(panel).collect(),
            legend,
        }
    }

    pub fn draw(&self) -> Drawing {
        let (width, columns, height) = match self.panels.len() {
            0 | 1 => (NARROW_WIDTH, 1, 150.0),
            2 => (NARROW_WIDTH, 2, 135.0),
            4 => (NARROW_WIDTH, 2, 70.0),
            3 => (FULL_WIDTH, 3, 120.0),
            count @ 5..=12 => (FULL_WIDTH, count.div_ceil(count.div_ceil(4)), 78.0),
            _ => (FULL_WIDTH, 5, 60.0),
        };
        let points = || {
            self.panels
                .iter()
                .flat_map(|panel| &panel.series)
                .flat_map(|series| &series.points)
        };
        let x = Scale::fit(&self.x, points().map(|point| point.x), if columns == 1 { 7 } else { 4 });
        let heights = points().flat_map(|point| point.band.unwrap_or([point.y; 2]));
        let y = Scale::fit(&self.y, heights, if height > 100.0 { 7 } else { 5 });

        const GAP: f64 = 9.0;
        let mut drawing = Drawing::new(width, &self.heading, y.left_margin());
        let (left, top) = (y.left_margin(), drawing.bottom);
        let pitch = (width - Area::RIGHT_MARGIN + GAP - left) / columns as f64;
        let heading_height = if self.panels.iter().any(|panel| !panel.heading.is_empty()) {
            LINE_HEIGHT + 1.0
        } else {
            0.0
        };
        for (index, panel) in self.panels.iter().enumerate() {
            let (row, column) = (index / columns, index % columns);
            let left = left + column as f64 * pitch;
            let top = top + heading_height + row as f64 * (heading_height + height + Area::TICK_LABEL_HEIGHT - 4.0);
            let frame = Area {
                left,
                top,
                right: left + pitch - GAP,
                bottom: top + height,
            };
            if !panel.heading.is_empty() {
                let heading = font::elide(&panel.heading, FONT_SIZE, pitch - GAP);
                drawing.text(
                    [(frame.left + frame.right) / 2.0, top - 6.0],
                    &heading,
                    FONT_SIZE,
                    Anchor::Middle,
                );
            }
            frame.draw_y_axis(&mut drawing, &y, column == 0);
            frame.draw_x_axis(&mut drawing, &x, index + columns >= self.panels.len());
            draw_panel(
                &mut drawing,
                panel,
                |at_x, at_y| [frame.x(&x, at_x), frame.y(&y, at_y)],
                columns == 1,
            );
            drawing.bottom = frame.bottom + Area::TICK_LABEL_HEIGHT;
        }
        let middle = (top + heading_height + drawing.bottom - Area::TICK_LABEL_HEIGHT) / 2.0;
        y.label_left(&mut drawing, middle);
        x.label_below(&mut drawing, (left + width - Area::RIGHT_MARGIN) / 2.0);
        drawing.legend(&self.legend, true);
        drawing
    }
}

pub(super) fn draw_panel(drawing: &mut Drawing, panel: &Panel, to_page: impl Fn(f64, f64) -> Xy, is_large: bool) {
    for Series { key, points } in &panel.series {
        let edge = |side: usize| {
            simplify(
                points
                    .iter()
                    .filter_map(|point| Some(to_page(point.x, point.band?[side]))),
            )
        };
        match (&edge(0)[..], &edge(1)[..]) {
            ([], _) => {}
            (&[low], &[high]) => drawing.line([low, high], Stroke::solid(key.style.colour, 0.6)),
            (low, high) => drawing.shapes.push(Shape::Band(
                low.iter().chain(high.iter().rev()).copied().collect(),
                key.style.colour,
            )),
        }
    }
    for (index, Series { key, points }) in panel.series.iter().enumerate() {
        let placed: Vec<Xy> = points.iter().map(|point| to_page(point.x, point.y)).collect();
        if placed.len() > 1 {
            drawing.line(simplify(placed.iter().copied()), Stroke::of(key.style));
        }
        // A few markers on a long curve, staggered so that those of curves that coincide all show.
        let markers = if is_large { 5 } else { 3 };
        let every = if placed.len() <= 16 { 1 } else { placed.len() / markers };
        let first = every * (2 * index + 1) / (2 * panel.series.len());
        let style = match (placed.len(), key.style.marker) {
            (1, Marker::None) => SeriesStyle {
                marker: Marker::HollowCircle,
                ..key.style
            },
            _ => key.style,
        };
        let radius = if is_large { 2.1 } else { 1.7 };
        for &at in placed.iter().skip(first).step_by(every) {
            drawing.marker(at, style, radius);
        }
    }
}

/// Drops the inner points of flat stretches, which make up most of a convergence curve.
fn simplify(points: impl Iterator<Item = Xy>) -> Vec<Xy> {
    let mut kept: Vec<Xy> = Vec::new();
    for point in points {
        if let [.., start, last] = kept[..]
            && (last[1] - start[1]).abs() < 0.05
            && (point[1] - start[1]).abs() < 0.05
        {
            kept.pop();
        }
        kept.push(point);
    }
    kept
}
