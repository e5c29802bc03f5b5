//! A scatter plot of labelled points with error bars.

use super::axis::{Area, Axis, Scale};
use super::drawing::{Anchor, Drawing, FULL_WIDTH, NARROW_WIDTH, SMALL_FONT_SIZE, Stroke, Xy};
use super::font;
use super::style::LegendEntry;

/// A labelled point.
#[derive(Clone, Debug)]
pub struct ScatterPoint {
    pub key: LegendEntry,
    pub at: [f64; 2],
    /// The length of the error bars to each side, along x and along y.
    pub error: [f64; 2],
}

/// A scatter plot.
#[derive(Clone, Debug)]
pub struct ScatterPlot {
    pub heading: String,
    pub x: Axis,
    pub y: Axis,
    pub points: Vec<ScatterPoint>,
}

impl ScatterPlot {
    /// Draws each label beside its point, or in a legend if there is no free space there.
    pub fn draw(&self) -> Drawing {
        let (width, height) = if self.points.len() > 12 {
            (FULL_WIDTH, 240.0)
        } else {
            (NARROW_WIDTH, 160.0)
        };
        let extents = |axis: usize| {
            self.points
                .iter()
                .flat_map(move |s| [-1.0, 1.0].map(|side| s.at[axis] + side * s.error[axis]))
        };
        let (x, y) = (Scale::fit(&self.x, extents(0), 8), Scale::fit(&self.y, extents(1), 7));
        let mut drawing = Drawing::new(width, &self.heading, y.left_margin());
        let frame = Area::with_axes(&mut drawing, &x, &y, [width, height]);

        let to_page = |[at_x, at_y]: Xy| [frame.x(&x, at_x), frame.y(&y, at_y)];
        for point in &self.points {
            let ([x, y], [dx, dy]) = (point.at, point.error);
            for bar in [[[x - dx, y], [x + dx, y]], [[x, y - dy], [x, y + dy]]] {
                drawing.line(bar.map(to_page), Stroke::solid(point.key.style.colour.tint(0.45), 0.7));
            }
        }
        let centres: Vec<Xy> = self.points.iter().map(|point| to_page(point.at)).collect();
        let mut labels = Vec::new();
        let mut unlabelled = Vec::new();
        for (index, ScatterPoint { key, .. }) in self.points.iter().enumerate() {
            drawing.marker(centres[index], key.style, 2.8);
            match find_label_box(
                font::width(&key.label, SMALL_FONT_SIZE),
                index,
                &centres,
                &labels,
                &frame,
            ) {
                Some(label_box) => {
                    let centre = [
                        (label_box.left + label_box.right) / 2.0,
                        (label_box.top + label_box.bottom) / 2.0,
                    ];
                    let label = drawing.text(centre, &key.label, SMALL_FONT_SIZE, Anchor::Middle);
                    label.colour = key.style.colour.darker();
                    labels.push(label_box);
                }
                None => unlabelled.push(key.clone()),
            }
        }
        drawing.legend(&unlabelled, false);
        drawing
    }
}

/// Finds space for the label of the point at `index`: at one of its four corners, inside the plot area, and clear of
/// other labels and points.
fn find_label_box(width: f64, index: usize, centres: &[Xy], labels: &[Area], frame: &Area) -> Option<Area> {
    const HEIGHT: f64 = 8.0;
    const CLEARANCE: f64 = 6.5;
    let [x, y] = centres[index];
    let corners = [y - 1.5 - HEIGHT, y + 1.5]
        .into_iter()
        .flat_map(|top| [x + 3.5, x - 3.5 - width].map(|left| (left, top)));
    corners
        .map(|(left, top)| Area {
            left,
            top,
            right: left + width,
            bottom: top + HEIGHT,
        })
        .find(|label_box| {
            let is_near = |&[x, y]: &Xy| {
                (label_box.left - CLEARANCE..label_box.right + CLEARANCE).contains(&x)
                    && (label_box.top - 5.5..label_box.bottom + 5.5).contains(&y)
            };
            let overlaps = |label: &Area| {
                label.left < label_box.right + 3.0
                    && label_box.left < label.right + 3.0
                    && label.top < label_box.bottom
                    && label_box.top < label.bottom
            };
            let is_inside = label_box.left > frame.left
                && label_box.right < frame.right + 6.0
                && label_box.top > frame.top - 2.0
                && label_box.bottom < frame.bottom;
            let mut others = centres.iter().enumerate().filter(|&(other, _)| other != index);
            is_inside && !labels.iter().any(overlaps) && !others.any(|(_, at)| is_near(at))
        })
}
