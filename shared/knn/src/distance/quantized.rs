//! Approximate distances from values quantized to 16 bits: half the work of exact ones, within a proven [`ErrorBound`].
//!
//! The distance of two rows is `a·a + b·b - 2 a·b`. For Euclidean distances, `·` is the dot product, of which one
//! instruction multiplies and adds two columns. For Manhattan distances it is the sum of the smaller value in each
//! column, since `|x - y| = x + y - 2 min(x, y)`.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::packing::Packed;
use super::quantized_table::QuantizedTable;
use super::quantizer::{CHUNK_COLUMNS, ErrorBound, Quantizer};
use super::{PairDistance, ROW_UNROLL};
use crate::block::{Block, gather_words};
use crate::lanes::Lanes;
use crate::rule::Metric;
use crate::table::{FeatureIndex, SortedTable};

/// Approximate distances on the selected columns.
pub struct QuantizedDistance<L> {
    lanes: L,
    quantizer: Quantizer,
    chunks: usize,
    error_bound: ErrorBound,
    packed: Packed,
}

impl<L: Lanes> QuantizedDistance<L> {
    /// Quantizes with a scale fitted to these features. `None` if the error bound would not hold for them.
    pub fn new(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> Option<Self> {
        Some(Self::with_quantizer(
            lanes,
            table,
            None,
            features,
            Quantizer::fit(table, features)?,
        ))
    }

    /// Quantizes with `quantizer`, or reads `prequantized`, in which case the scale must be the table's common one.
    pub fn with_quantizer(
        lanes: L,
        table: &SortedTable,
        prequantized: Option<&QuantizedTable>,
        features: &[FeatureIndex],
        quantizer: Quantizer,
    ) -> Self {
        let packed = match prequantized {
            Some(prequantized) => Packed::new(lanes, prequantized, table.rows, features, quantizer),
            None => Packed::new(lanes, (table, quantizer.scale), table.rows, features, quantizer),
        };
        let chunks = features.len().div_ceil(CHUNK_COLUMNS);
        Self {
            lanes,
            quantizer,
            chunks,
            error_bound: quantizer.error_bound(features.len(), chunks),
            packed,
        }
    }

    /// The number of chunks of columns, whose sums are each shifted down and then added.
    pub fn chunks(&self) -> usize {
        self.chunks
    }

    /// Computes the distances from a block to `count` groups of `ROWS` rows, from row `first` on.
    #[inline(always)]
    fn compute_rows<const ROWS: usize>(
        &self,
        (queries, own_norms): (&[i32], L::Ints),
        first: usize,
        count: usize,
        tag_mask: i32,
        out: &mut [i32],
    ) {
        let (block_len, packed, norms) = (self.packed.block_len, &*self.packed.words, &*self.packed.norms);
        let queries = &queries[..block_len];
        let groups = norms[first..]
            .chunks_exact(ROWS)
            .zip(out.chunks_exact_mut(ROWS * L::COUNT))
            .take(count);
        for (group, (norms, out)) in groups.enumerate() {
            let first = first + group * ROWS;
            let rows = &packed[first / L::COUNT * block_len..][..block_len];
            let offset = (first % L::COUNT).min(L::COUNT.saturating_sub(ROWS));
            let mut distances = [own_norms; ROWS];
            if block_len <= CHUNK_COLUMNS / 2 * L::COUNT {
                self.subtract_dots(&mut distances, queries, rows, offset);
            } else {
                for (queries, rows) in queries
                    .chunks(CHUNK_COLUMNS / 2 * L::COUNT)
                    .zip(rows.chunks(CHUNK_COLUMNS / 2 * L::COUNT))
                {
                    self.subtract_dots(&mut distances, queries, rows, offset);
                }
            }
            for row in 0..ROWS {
                ((distances[row] + norms[row]) & !tag_mask).store_slice(&mut out[row * L::COUNT..][..L::COUNT]);
            }
        }
    }

    #[inline(always)]
    fn subtract_dots<const ROWS: usize>(
        &self,
        distances: &mut [L::Ints; ROWS],
        queries: &[i32],
        rows: &[i32],
        offset: usize,
    ) {
        let mut dots = [self.lanes.int(0); ROWS];
        let words = queries.chunks_exact(L::COUNT).zip(rows.chunks_exact(L::COUNT));
        match self.quantizer.metric {
            Metric::Euclidean => {
                for (queries, rows) in words {
                    let queries = self.lanes.ints(queries);
                    for (dot, &row) in dots.iter_mut().zip(&rows[offset..offset + ROWS]) {
                        *dot += L::dot_halves(queries, self.lanes.int(row));
                    }
                }
            }
            Metric::Manhattan => {
                let weights = self.lanes.int(self.quantizer.weights());
                for (queries, rows) in words {
                    let queries = self.lanes.ints(queries);
                    for (dot, &row) in dots.iter_mut().zip(&rows[offset..offset + ROWS]) {
                        *dot += L::dot_halves(L::min_halves(queries, self.lanes.int(row)), weights);
                    }
                }
            }
        }
        for (distance, dot) in distances.iter_mut().zip(dots) {
            *distance -= dot >> self.quantizer.shift;
        }
    }
}

impl<L: Lanes> PairDistance for QuantizedDistance<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        let Packed {
            block_len,
            words,
            norms,
        } = &self.packed;
        let (queries, norms) = match block {
            Block::Aligned(block) => (&words[block * block_len..], &norms[block * L::COUNT..]),
            Block::Gathered { words, .. } => words.split_at(*block_len),
        };
        self.lanes.vectorize(
            #[inline(always)]
            move || {
                // On short, wide data the partial groups at both ends are much of the work, so they are not padded.
                let (block, origin) = ((queries, self.lanes.ints(norms)), rows.start / L::COUNT * L::COUNT);
                let (mut first, end) = (rows.start / 2 * 2, rows.end.next_multiple_of(2));
                while first < end {
                    let out = &mut out[(first - origin) * L::COUNT..];
                    let in_block = (L::COUNT - first % L::COUNT).min(end - first);
                    let (width, count) = if in_block == L::COUNT {
                        (L::COUNT, (end - first) / L::COUNT)
                    } else {
                        (in_block.min(ROW_UNROLL), 1)
                    };
                    match width {
                        2 => self.compute_rows::<2>(block, first, count, tag_mask, out),
                        4 => self.compute_rows::<4>(block, first, count, tag_mask, out),
                        6 => self.compute_rows::<6>(block, first, count, tag_mask, out),
                        16 if L::COUNT == 16 => self.compute_rows::<16>(block, first, count, tag_mask, out),
                        _ => self.compute_rows::<ROW_UNROLL>(block, first, count, tag_mask, out),
                    }
                    first += width * count;
                }
            },
        );
    }

    fn gathered_len(&self) -> usize {
        self.packed.block_len + L::COUNT
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        let (words, norms) = out.split_at_mut(self.packed.block_len);
        gather_words(self.lanes, &self.packed.words, rows, words);
        gather_words(self.lanes, &self.packed.norms, rows, norms);
    }

    fn error_bound(&self, _: Block) -> Option<ErrorBound> {
        Some(self.error_bound)
    }
}
