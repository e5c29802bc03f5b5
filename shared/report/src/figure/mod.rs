//! Charts, drawn once and written as SVG or PDF.
//!
//! A chart is plain data with a `draw` method. Text is measured in a font that is built in, and that PDFs embed, so
//! the layout is the same on every machine. A narrow drawing suits one column of a journal, and a wide one the page.

mod axis;
mod drawing;
mod font;
mod heatmap;
mod lines;
mod look;
mod pdf;
mod ranks;
mod rows;
mod scatter;
mod svg;

pub use axis::Axis;
pub use drawing::Drawing;
pub use heatmap::Heatmap;
pub use lines::{Lines, Panel, Point, Series};
pub use look::{Colour, Dash, Key, Look, Marker};
pub use ranks::RankDiagram;
pub use rows::{Bars, BoxStats, Boxes, Gaps};
pub use scatter::{Scatter, Spot};

use crate::sheet::Value;

/// A drawing with what explains it.
pub struct Figure {
    pub title: String,
    pub caption: String,
    pub drawing: Drawing,
    /// The plotted numbers as CSV.
    pub data: Vec<u8>,
}

/// Rows as CSV, for [`Figure::data`].
pub fn data<'a, const COLUMNS: usize>(
    header: [&str; COLUMNS],
    rows: impl IntoIterator<Item = [Value<'a>; COLUMNS]>,
) -> Vec<u8> {
    crate::sheet::in_memory(header, rows)
}
