//! Small line charts side by side, each with its own scales, that together fit one page.

use super::axis::{Area, Axis, Scale};
use super::drawing::{Anchor, Drawing, FONT_SIZE, FULL_WIDTH, LINE_HEIGHT, MARGIN, NARROW_WIDTH};
use super::font;
use super::lines::{Panel, draw_panel};
use super::style::LegendEntry;

/// A grid of line charts with one legend.
#[derive(Clone, Debug)]
pub struct ChartGrid {
    pub x: Axis,
    pub y: Axis,
    /// At most [`Self::MAX_PANELS`], and at least one.
    pub panels: Vec<Panel>,
    pub legend: Vec<LegendEntry>,
}

impl ChartGrid {
    /// The most panels that fit a page with their legend and a caption.
    pub const MAX_PANELS: usize = 20;

    pub fn draw(&self) -> Drawing {
        let (width, columns, height) = match self.panels.len() {
            1 => (NARROW_WIDTH, 1, 150.0),
            2 | 4 => (FULL_WIDTH, 2, 125.0),
            3..=9 => (FULL_WIDTH, 3, 100.0),
            _ => (FULL_WIDTH, 4, 70.0),
        };
        let fit = |panel: &Panel| {
            let points = || panel.series.iter().flat_map(|series| &series.points);
            let heights = points().flat_map(|point| point.band.unwrap_or([point.y; 2]));
            let x = Scale::fit(&self.x, points().map(|point| point.x), if columns > 2 { 4 } else { 7 });
            (x, Scale::fit(&self.y, heights, if height > 100.0 { 7 } else { 5 }))
        };
        let scales: Vec<(Scale, Scale)> = self.panels.iter().map(fit).collect();
        let left = MARGIN + LINE_HEIGHT + 3.0;
        let tick_width = scales.iter().map(|(_, y)| y.left_margin() - left).fold(0.0, f64::max);
        let pitch = (width - left - Area::RIGHT_MARGIN / 2.0) / columns as f64;

        let mut drawing = Drawing::new(width, "", left);
        let (top, heading_height) = (drawing.bottom, LINE_HEIGHT + 1.0);
        for (index, (panel, (x, y))) in self.panels.iter().zip(&scales).enumerate() {
            let left = left + (index % columns) as f64 * pitch;
            let row_height = heading_height + height + Area::TICK_LABEL_HEIGHT;
            let top = top + heading_height + (index / columns) as f64 * row_height;
            let frame = Area {
                left: left + tick_width,
                top,
                right: left + pitch - Area::RIGHT_MARGIN / 2.0,
                bottom: top + height,
            };
            let heading = font::elide(&panel.heading, FONT_SIZE, frame.right - frame.left);
            drawing.text(
                [(frame.left + frame.right) / 2.0, top - 6.0],
                &heading,
                FONT_SIZE,
                Anchor::Middle,
            );
            frame.draw_y_axis(&mut drawing, y, true);
            frame.draw_x_axis(&mut drawing, x, true);
            draw_panel(
                &mut drawing,
                panel,
                |at_x, at_y| [frame.x(x, at_x), frame.y(y, at_y)],
                columns == 1,
            );
            drawing.bottom = frame.bottom + Area::TICK_LABEL_HEIGHT;
        }
        let ((x, y), middle) = (&scales[0], (top + drawing.bottom) / 2.0);
        y.label_left(&mut drawing, middle);
        x.label_below(&mut drawing, (left + tick_width + width - Area::RIGHT_MARGIN) / 2.0);
        drawing.legend(&self.legend, true);
        drawing
    }
}
