//! A scatter plot of two measures of one quantity, with the line on which they agree.

use super::axis::{Area, Axis, Scale};
use super::drawing::{Drawing, NARROW_WIDTH, Stroke, Xy};
use super::style::{Colour, SeriesStyle};

const HEIGHT: f64 = 175.0;
/// With more points than this, they are drawn smaller and paler.
const FEW_POINTS: usize = 200;

/// A scatter plot whose axes have the same range.
#[derive(Clone, Debug)]
pub struct AgreementPlot<'a> {
    pub x: Axis,
    pub y: Axis,
    pub points: &'a [Xy],
}

impl AgreementPlot<'_> {
    pub fn draw(&self) -> Drawing {
        let values = || self.points.iter().flatten().copied();
        let (x, y) = (Scale::fit(&self.x, values(), 6), Scale::fit(&self.y, values(), 6));
        let mut drawing = Drawing::new(NARROW_WIDTH, "", y.left_margin());
        let frame = Area::with_axes(&mut drawing, &x, &y, [NARROW_WIDTH, HEIGHT]);
        let to_page = |[at_x, at_y]: Xy| [frame.x(&x, at_x), frame.y(&y, at_y)];
        let ends = [f64::min, f64::max].map(|pick| to_page([values().reduce(pick).unwrap_or(0.0); 2]));
        drawing.line(ends, Stroke::solid(Colour::GREY, 0.8));
        let (strength, radius) = if self.points.len() > FEW_POINTS {
            (0.6, 1.0)
        } else {
            (0.85, 1.6)
        };
        let mut style = SeriesStyle::nth(0);
        style.colour = style.colour.tint(strength);
        for &point in self.points {
            drawing.marker(to_page(point), style, radius);
        }
        drawing
    }
}
