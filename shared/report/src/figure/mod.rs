//! Charts, drawn once and written as SVG or PDF.
//!
//! A chart is plain data with a `draw` method. Text is measured in a font that is built in, and that PDFs embed, so
//! the layout is the same on every machine. A narrow drawing suits one column of a journal, and a wide one the page.

mod agreement;
mod axis;
mod chart_grid;
mod critical_difference;
mod drawing;
mod font;
mod heatmap;
mod horizontal;
mod lines;
mod pdf;
mod scatter;
mod style;
mod svg;

pub use agreement::AgreementPlot;
pub use axis::Axis;
pub use chart_grid::ChartGrid;
pub use critical_difference::CriticalDifferenceDiagram;
pub use drawing::Drawing;
pub use heatmap::Heatmap;
pub use horizontal::{BarChart, BoxPlot, BoxStats, DotPlot, DumbbellChart};
pub use lines::{LineChart, Panel, Point, Series};
pub use scatter::{ScatterPlot, ScatterPoint};
pub use style::{Colour, Dash, LegendEntry, Marker, SeriesStyle};

use crate::sheet::Value;

/// A drawing with its title, caption and data.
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
