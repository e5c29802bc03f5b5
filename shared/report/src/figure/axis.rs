//! Axes: the range that holds the data, round ticks within it, and the frame that they make.

use libm::{exp10, log10};

use super::drawing::{Anchor, Drawing, FONT_SIZE, LINE_HEIGHT, MARGIN, SMALL_FONT_SIZE, Stroke};
use super::font;
use crate::text;

const TICK_LENGTH: f64 = 2.5;

/// An axis before it is fitted to data: its label and the rules for its range and ticks.
#[derive(Clone, Debug)]
pub struct Axis {
    label: String,
    is_count: bool,
    /// The ratio of the greatest value to the least above which the scale is logarithmic.
    log_scale_above: f64,
    /// Values that the range covers even if the data does not.
    must_include: Vec<f64>,
    /// The lowest and highest value that may get a tick.
    tick_limits: [f64; 2],
    /// The names of the positions 0, 1, and so on, if the axis is of categories.
    categories: Vec<String>,
}

impl Axis {
    /// An axis for values of either sign.
    pub fn signed(label: impl Into<String>) -> Self {
        Self {
            tick_limits: [f64::NEG_INFINITY, f64::INFINITY],
            ..Self::new(label)
        }
    }

    /// A linear axis.
    pub fn new(label: impl Into<String>) -> Self {
        let tick_limits = [0.0, f64::INFINITY];
        Self {
            label: label.into(),
            is_count: false,
            log_scale_above: f64::INFINITY,
            must_include: Vec::new(),
            tick_limits,
            categories: Vec::new(),
        }
    }

    /// A linear axis with no tick above 100.
    pub fn percent(label: impl Into<String>) -> Self {
        Self {
            tick_limits: [0.0, 100.0],
            ..Self::new(label)
        }
    }

    /// A linear axis whose ticks fall on whole numbers.
    pub fn count(label: impl Into<String>) -> Self {
        Self {
            is_count: true,
            ..Self::new(label)
        }
    }

    /// An axis of subset sizes: a count that becomes logarithmic when its values are far apart.
    pub fn size(label: impl Into<String>) -> Self {
        Self {
            log_scale_above: 30.0,
            ..Self::count(label)
        }
    }

    /// A count on a logarithmic scale, provided that its values span a few ticks.
    pub fn logarithmic(label: impl Into<String>) -> Self {
        Self {
            log_scale_above: 5.0,
            ..Self::count(label)
        }
    }

    /// An axis of ratios: logarithmic, and covering at least a half to double.
    pub fn ratio(label: impl Into<String>) -> Self {
        Self {
            log_scale_above: 1.0,
            must_include: vec![0.5, 2.0],
            ..Self::new(label)
        }
    }

    /// An axis whose positions 0, 1, and so on have these names.
    pub fn categories(label: impl Into<String>, categories: Vec<String>) -> Self {
        Self {
            categories,
            ..Self::new(label)
        }
    }

    /// Extends the range to cover `value`.
    pub fn including(mut self, value: f64) -> Self {
        self.must_include.push(value);
        self
    }
}

/// An axis fitted to its data.
pub(super) struct Scale {
    label: String,
    is_logarithmic: bool,
    /// The ends of the axis, as logarithms if it is logarithmic.
    range: [f64; 2],
    /// Each tick's value and label.
    pub ticks: Vec<(f64, String)>,
}

impl Scale {
    /// Chooses a range that covers `values`, and at most `max_ticks` round ticks within it.
    pub fn fit(axis: &Axis, values: impl IntoIterator<Item = f64>, max_ticks: usize) -> Self {
        if !axis.categories.is_empty() {
            return Self::categorical(axis, max_ticks);
        }
        let values = values
            .into_iter()
            .chain(axis.must_include.iter().copied())
            .filter(|value| value.is_finite());
        let extremes = values
            .map(|value| [value; 2])
            .reduce(|[low, high], [value, _]| [low.min(value), high.max(value)]);
        let [mut low, mut high] = extremes.unwrap_or([0.0, 1.0]);
        if low > 0.0 && high / low > axis.log_scale_above {
            return Self::logarithmic(axis, [log10(low), log10(high)], max_ticks);
        }
        let min_span = if axis.is_count {
            2.0
        } else {
            (high.abs() * 0.02).max(1e-4)
        };
        if high - low < min_span {
            let middle = (low + high) / 2.0;
            [low, high] = [middle - min_span / 2.0, middle + min_span / 2.0];
        }
        let range = padded([low, high]);
        let power = log10((high - low) / max_ticks as f64).floor() as i32;
        let lowest_value = extremes.map_or(0.0, |[lowest, _]| lowest);
        let visible = [
            range[0].max(axis.tick_limits[0].min(lowest_value)),
            range[1].min(axis.tick_limits[1]),
        ];
        let multiples =
            |step: f64| (visible[0] / step - 1e-9).ceil() as i64..=(visible[1] / step + 1e-9).floor() as i64;
        // The smallest step of 1, 2 or 5 times a power of ten that gives few enough ticks.
        let (step, decimals) = (power..)
            .flat_map(|power| [1.0, 2.0, 5.0].map(|digit| (digit * exp10(f64::from(power)), (-power).max(0) as usize)))
            .find(|&(step, decimals)| (decimals == 0 || !axis.is_count) && multiples(step).count() <= max_ticks)
            .expect("some step is long enough");
        let tick = |value: f64| match decimals {
            0 => (value, text::whole(value)),
            _ => (value, text::fixed(value, decimals)),
        };
        let ticks = multiples(step).map(|multiple| tick(multiple as f64 * step)).collect();
        Self {
            label: axis.label.clone(),
            is_logarithmic: false,
            range,
            ticks,
        }
    }

    /// It names as many categories as fit where `max_ticks` numbers would.
    fn categorical(axis: &Axis, max_ticks: usize) -> Self {
        const WIDTH_PER_TICK: f64 = 24.0;
        let (count, width) = (axis.categories.len(), max_ticks as f64 * WIDTH_PER_TICK);
        let step = count.div_ceil(max_ticks + 2);
        let room = width * step as f64 / count as f64;
        let tick = |(position, name): (usize, &String)| (position as f64, font::elide(name, SMALL_FONT_SIZE, room));
        Self {
            label: axis.label.clone(),
            is_logarithmic: false,
            range: [-0.4, count as f64 - 0.6],
            ticks: axis.categories.iter().enumerate().step_by(step).map(tick).collect(),
        }
    }

    fn logarithmic(axis: &Axis, range: [f64; 2], max_ticks: usize) -> Self {
        let range = padded(range);
        let ticks_at = |digits: &[f64]| -> Vec<(f64, String)> {
            let lowest = if axis.is_count { 0 } else { range[0].floor() as i32 };
            let values =
                (lowest..=range[1] as i32).flat_map(|power| digits.iter().map(move |d| d * exp10(f64::from(power))));
            values
                .filter(|&v| (range[0]..=range[1]).contains(&log10(v)))
                .map(|v| (v, text::significant(v, 1)))
                .collect()
        };
        let finer = [ticks_at(&[1.0, 2.0, 5.0]), ticks_at(&[1.0, 3.0])];
        let ticks = finer
            .into_iter()
            .find(|ticks| ticks.len() <= max_ticks)
            .unwrap_or_else(|| ticks_at(&[1.0]));
        Self {
            label: format!("{} (log scale)", axis.label),
            is_logarithmic: true,
            range,
            ticks,
        }
    }

    /// Maps a value to 0 at the low end of the axis and 1 at the high end.
    pub fn normalise(&self, value: f64) -> f64 {
        let value = if self.is_logarithmic {
            log10(value.max(f64::MIN_POSITIVE))
        } else {
            value
        };
        let share = (value - self.range[0]) / (self.range[1] - self.range[0]);
        if share.is_nan() { 0.0 } else { share.clamp(0.0, 1.0) }
    }

    /// The width that a vertical axis' label and ticks need.
    pub fn left_margin(&self) -> f64 {
        let widest = self
            .ticks
            .iter()
            .map(|(_, label)| font::width(label, SMALL_FONT_SIZE))
            .fold(0.0, f64::max);
        MARGIN + LINE_HEIGHT + 3.0 + widest + TICK_LENGTH + 2.0
    }

    /// Draws the label of a horizontal axis under the drawing.
    pub fn label_below(&self, drawing: &mut Drawing, centre: f64) {
        drawing.centred_line(&self.label, FONT_SIZE, centre);
    }

    /// Draws the label of a vertical axis, rotated, at the drawing's left edge.
    pub fn label_left(&self, drawing: &mut Drawing, centre: f64) {
        drawing
            .text(
                [MARGIN + FONT_SIZE - 1.0, centre - 3.0],
                &self.label,
                FONT_SIZE,
                Anchor::Middle,
            )
            .angle = 90.0;
    }
}

fn padded([low, high]: [f64; 2]) -> [f64; 2] {
    let padding = 0.04 * (high - low);
    [low - padding, high + padding]
}

/// A rectangle on the page, usually the area in which data is plotted.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

impl Area {
    /// Adds one plot area with both labelled axes below what `drawing` has. `width` is that of the whole drawing.
    pub(super) fn with_axes(drawing: &mut Drawing, x: &Scale, y: &Scale, [width, height]: [f64; 2]) -> Self {
        let frame = Self {
            left: y.left_margin(),
            top: drawing.bottom,
            right: width - Self::RIGHT_MARGIN,
            bottom: drawing.bottom + height,
        };
        frame.draw_y_axis(drawing, y, true);
        frame.draw_x_axis(drawing, x, true);
        drawing.bottom = frame.bottom + Self::TICK_LABEL_HEIGHT;
        y.label_left(drawing, frame.top + height / 2.0);
        x.label_below(drawing, (frame.left + frame.right) / 2.0);
        frame
    }

    /// The height of the ticks and their labels under a plot.
    pub const TICK_LABEL_HEIGHT: f64 = 14.0;
    /// The margin right of a plot, which holds half of the last tick label.
    pub const RIGHT_MARGIN: f64 = 12.0;

    pub fn x(&self, scale: &Scale, value: f64) -> f64 {
        self.left + scale.normalise(value) * (self.right - self.left)
    }

    pub fn y(&self, scale: &Scale, value: f64) -> f64 {
        self.bottom - scale.normalise(value) * (self.bottom - self.top)
    }

    pub fn draw_x_axis(&self, drawing: &mut Drawing, scale: &Scale, with_tick_labels: bool) {
        for (value, label) in &scale.ticks {
            let x = self.x(scale, *value);
            drawing.line([[x, self.top], [x, self.bottom]], Stroke::GRID);
            drawing.line([[x, self.bottom], [x, self.bottom + TICK_LENGTH]], Stroke::AXIS);
            if with_tick_labels {
                drawing.text(
                    [x, self.bottom + TICK_LENGTH + 5.5],
                    label,
                    SMALL_FONT_SIZE,
                    Anchor::Middle,
                );
            }
        }
        drawing.line([[self.left, self.bottom], [self.right, self.bottom]], Stroke::AXIS);
    }

    pub fn draw_y_axis(&self, drawing: &mut Drawing, scale: &Scale, with_tick_labels: bool) {
        for (value, label) in &scale.ticks {
            let y = self.y(scale, *value);
            drawing.line([[self.left, y], [self.right, y]], Stroke::GRID);
            drawing.line([[self.left - TICK_LENGTH, y], [self.left, y]], Stroke::AXIS);
            if with_tick_labels {
                drawing.text([self.left - TICK_LENGTH - 2.0, y], label, SMALL_FONT_SIZE, Anchor::End);
            }
        }
        drawing.line([[self.left, self.top], [self.left, self.bottom]], Stroke::AXIS);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis, values: &[f64]) -> String {
        let scale = Scale::fit(&axis, values.iter().copied(), 6);
        scale
            .ticks
            .into_iter()
            .map(|(_, label)| label)
            .collect::<Vec<_>>()
            .join(" ")
    }

    #[test]
    fn ticks_are_round_and_possible() {
        assert_eq!(ticks(Axis::new(""), &[0.012, 0.061]), "0.02 0.03 0.04 0.05 0.06");
        assert_eq!(ticks(Axis::count(""), &[10.0, 4020.0]), "0 1,000 2,000 3,000 4,000");
        assert_eq!(ticks(Axis::count(""), &[3.0, 3.0]), "2 3 4");
        assert_eq!(
            ticks(Axis::percent(""), &[100.0, f64::NAN]),
            "99.0 99.2 99.4 99.6 99.8 100.0"
        );
        assert_eq!(ticks(Axis::size(""), &[1.0, 5000.0]), "1 10 100 1,000");
        assert_eq!(ticks(Axis::new(""), &[]), "0.0 0.2 0.4 0.6 0.8 1.0");
    }
}
