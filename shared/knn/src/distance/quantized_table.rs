//! A cached, quantized copy of a short, wide table.
//!
//! On such a table, loading the selected columns takes as long as computing with them, and 16-bit values halve it.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::quantizer::{self, CHUNK_COLUMNS, ROUNDING_BIAS};
use super::width_limit::WidthLimit;
use crate::table::{FeatureIndex, SortedTable, StridedMatrix};

/// With more rows, computing outweighs loading, and the copy would only take memory.
const MAX_ROWS: usize = 256;

/// Making a [`QuantizedTable`] costs as much as it saves on dozens of masks of all columns, and many tables only ever
/// score a few masks. So it is made once masks could have read each of its columns this many times.
const MIN_READS: usize = 8;

/// What is derived from one table for quantized distances, each part on first use.
#[derive(Default)]
pub struct QuantizationCache {
    common_scale: OnceLock<Option<f32>>,
    quantized: OnceLock<Option<QuantizedTable>>,
    requested_columns: AtomicUsize,
    pub width_limit: WidthLimit,
}

impl QuantizationCache {
    /// The table's [`quantizer::common_scale`].
    pub fn common_scale(&self, table: &SortedTable) -> Option<f32> {
        *self.common_scale.get_or_init(|| quantizer::common_scale(table))
    }

    /// The quantized copy of the table. `None` if its columns have no common scale.
    pub fn quantized_table(&self, table: &SortedTable) -> Option<&QuantizedTable> {
        let quantize = || Some(QuantizedTable::new(table, self.common_scale(table)?));
        self.quantized.get_or_init(quantize).as_ref()
    }

    /// Counts a mask of so many columns that could use the quantized copy, and says whether that is now worth having.
    pub fn request_quantized_table(&self, table: &SortedTable, columns: usize) -> bool {
        self.quantized.get().is_some()
            || self.requested_columns.fetch_add(columns, Ordering::Relaxed) >= MIN_READS * table.features()
    }
}

/// A table's values as 16-bit integers, with a row-major copy of the exact values for re-ranking.
pub struct QuantizedTable {
    /// The values quantized at the table's common scale, column after column.
    quantized: Vec<u16>,
    padded_rows: usize,
    /// The exact values, row after row.
    by_row: Vec<f32>,
    features: usize,
}

impl QuantizedTable {
    /// Whether these features should be read from the copy. Fewer would get a finer scale of their own.
    pub fn is_worthwhile(table: &SortedTable, features: &[FeatureIndex]) -> bool {
        table.rows <= MAX_ROWS && features.len() >= CHUNK_COLUMNS
    }

    fn new(table: &SortedTable, scale: f32) -> Self {
        let (features, padded_rows) = (table.features(), table.labels.len());
        let columns = table.columns(&Vec::from_iter(0..features as FeatureIndex));
        let mut quantized = Vec::with_capacity(features * padded_rows);
        let mut by_row = vec![0.0; features * table.rows];
        for (first, columns) in (0..).step_by(CHUNK_COLUMNS).zip(columns.chunks(CHUNK_COLUMNS)) {
            for column in columns {
                let centre = column.stats.centre;
                quantized.extend(
                    column
                        .values
                        .iter()
                        .map(|value| ((value - centre) * scale + ROUNDING_BIAS).to_bits() as u16),
                );
            }
            for (row, cells) in by_row.chunks_exact_mut(features).enumerate() {
                for (cell, column) in cells[first..].iter_mut().zip(columns) {
                    *cell = column.values[row];
                }
            }
        }
        Self {
            quantized,
            padded_rows,
            by_row,
            features,
        }
    }

    /// The quantized values from the start of a column on.
    #[inline(always)]
    pub fn column(&self, feature: FeatureIndex) -> &[u16] {
        &self.quantized[feature as usize * self.padded_rows..]
    }

    /// The exact values.
    pub fn cells(&self) -> StridedMatrix<'_> {
        StridedMatrix {
            values: &self.by_row,
            row_stride: self.features,
            feature_stride: 1,
        }
    }
}
