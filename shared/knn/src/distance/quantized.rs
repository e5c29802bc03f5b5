//! Approximate distances from values quantized to 16 bits: half the work of exact ones, within a proven [`ErrorBound`].
//!
//! The distance of two rows is `a·a + b·b - 2 a·b`. For Euclidean distances, `·` is the dot product, of which one
//! instruction multiplies and adds two columns. For Manhattan distances it is the sum of the smaller value in each
//! column, since `|x - y| = x + y - 2 min(x, y)`.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantized_table::QuantizedTable;
use super::quantizer::{CHUNK_COLUMNS, ErrorBound, Quantizer, ROUNDING_BIAS};
use super::{PairDistance, ROW_UNROLL};
use crate::block::{Block, gather_words};
use crate::lanes::{Lanes, load, store};
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The blocks packed at a time: few enough for their norms to stay in registers.
const BLOCK_UNROLL: usize = 6;
/// The columns of a taller table that are packed at a time: few enough for the CPU to prefetch each.
const STREAMED_COLUMNS: usize = 16;

/// Approximate distances on the selected columns. These are quantized, two to a lane, and packed so that each block of
/// rows is contiguous.
pub struct QuantizedDistance<L> {
    lanes: L,
    quantizer: Quantizer,
    columns: usize,
    /// The number of 32-bit words in one block.
    block_len: usize,
    packed: Scratch,
    /// Each row's product with itself in the units of a distance, rounded up so that no distance is too low.
    norms: Scratch,
}

/// A function that writes a feature's quantized values, from a given row on, into the low halves of some vectors.
trait Quantize<L: Lanes>: Fn(FeatureIndex, usize, &mut [L::Ints]) + Copy {}
impl<L: Lanes, F: Fn(FeatureIndex, usize, &mut [L::Ints]) + Copy> Quantize<L> for F {}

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
        match prequantized {
            Some(prequantized) => Self::build(
                lanes,
                table,
                features,
                quantizer,
                #[inline(always)]
                move |feature, first_row, out: &mut [L::Ints]| {
                    let values = &prequantized.column(feature)[first_row..][..out.len() * L::COUNT];
                    for (out, values) in out.iter_mut().zip(values.chunks_exact(L::COUNT)) {
                        *out = L::Ints::from_fn(lanes.simd(), |lane| i32::from(values[lane]));
                    }
                },
            ),
            None => Self::build(
                lanes,
                table,
                features,
                quantizer,
                #[inline(always)]
                move |feature, first_row, out: &mut [L::Ints]| {
                    let column = table.column(feature);
                    let values = &column.values[first_row..][..out.len() * L::COUNT];
                    for (out, values) in out.iter_mut().zip(values.chunks_exact(L::COUNT)) {
                        *out = (lanes.floats(values) - column.stats.centre)
                            .mul_add(quantizer.scale, ROUNDING_BIAS)
                            .bitcast();
                    }
                },
            ),
        }
    }

    /// The number of chunks of columns, whose sums are each shifted down and then added.
    pub fn chunks(&self) -> usize {
        self.columns.div_ceil(CHUNK_COLUMNS)
    }

    fn build(
        lanes: L,
        table: &SortedTable,
        features: &[FeatureIndex],
        quantizer: Quantizer,
        quantize: impl Quantize<L>,
    ) -> Self {
        let (blocks, block_len) = (table.rows.div_ceil(L::COUNT), features.len().div_ceil(2) * L::COUNT);
        let mut packed = Scratch::uncleared(blocks * block_len);
        let [mut norms, mut squares] = [(); 2].map(|()| Scratch::filled(blocks * L::COUNT, 0));
        let step = if blocks <= 2 * BLOCK_UNROLL {
            CHUNK_COLUMNS
        } else {
            STREAMED_COLUMNS
        };
        lanes.vectorize(
            #[inline(always)]
            || {
                let mut offset = 0;
                for chunk in features.chunks(CHUNK_COLUMNS) {
                    for features in chunk.chunks(step) {
                        for first in (0..blocks).step_by(BLOCK_UNROLL) {
                            let packer = Packer {
                                lanes,
                                quantizer,
                                first_row: first * L::COUNT,
                                packed: &mut packed[first * block_len + offset..],
                                block_len,
                                squares: &mut squares[first * L::COUNT..],
                            };
                            match blocks - first {
                                1 => packer.pack::<1>(features, quantize),
                                2 => packer.pack::<2>(features, quantize),
                                3 => packer.pack::<3>(features, quantize),
                                4 => packer.pack::<4>(features, quantize),
                                5 => packer.pack::<5>(features, quantize),
                                _ => packer.pack::<BLOCK_UNROLL>(features, quantize),
                            }
                        }
                        offset += step / 2 * L::COUNT;
                    }
                    for (norms, squares) in norms.chunks_exact_mut(L::COUNT).zip(squares.chunks_exact_mut(L::COUNT)) {
                        (lanes.ints(norms) + (lanes.ints(squares) >> (quantizer.shift + 1)) + 1).store_slice(norms);
                        lanes.int(0).store_slice(squares);
                    }
                }
            },
        );
        Self {
            lanes,
            quantizer,
            columns: features.len(),
            block_len,
            packed,
            norms,
        }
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
        let (block_len, packed, norms) = (self.block_len, &*self.packed, &*self.norms);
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
                let weights = self.lanes.int(in_both_halves(self.quantizer.weight));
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

#[inline(always)]
fn in_both_halves(value: i32) -> i32 {
    value << 16 | value
}

/// Where some columns of a few consecutive blocks go.
struct Packer<'a, L> {
    lanes: L,
    quantizer: Quantizer,
    first_row: usize,
    /// From the first column's place in the first block on.
    packed: &'a mut [i32],
    block_len: usize,
    /// From the first row on, each row's product with itself in this chunk.
    squares: &'a mut [i32],
}

impl<L: Lanes> Packer<'_, L> {
    #[inline(always)]
    fn pack<const BLOCKS: usize>(self, features: &[FeatureIndex], quantize: impl Quantize<L>) {
        let (lanes, length) = (self.lanes, features.len().div_ceil(2) * L::COUNT);
        let mut blocks = self.packed.chunks_mut(self.block_len);
        let blocks: [&mut [i32]; BLOCKS] = std::array::from_fn(|_| blocks.next().expect("the blocks are there"));
        let mut squares = load::<L, BLOCKS>(lanes, self.squares);
        // A value is multiplied by itself or by the weight.
        let (own_bits, weights) = match self.quantizer.metric {
            Metric::Euclidean => (!0, 0),
            Metric::Manhattan => (0, in_both_halves(self.quantizer.weight)),
        };
        for (offset, pair) in (0..).step_by(L::COUNT).zip(features.chunks(2)) {
            let (mut lows, mut highs) = ([lanes.int(0); BLOCKS], [lanes.int(0); BLOCKS]);
            quantize(pair[0], self.first_row, &mut lows);
            if let Some(&partner) = pair.get(1) {
                quantize(partner, self.first_row, &mut highs);
            }
            for block in 0..BLOCKS {
                let both = (lows[block] & 0xffff) | (highs[block] << 16);
                squares[block] += L::dot_halves(both, (both & own_bits) | weights);
                both.store_slice(&mut blocks[block][..length][offset..][..L::COUNT]);
            }
        }
        store::<L, BLOCKS>(&squares, self.squares);
    }
}

impl<L: Lanes> PairDistance for QuantizedDistance<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        let (queries, norms) = match block {
            Block::Aligned(block) => (&self.packed[block * self.block_len..], &self.norms[block * L::COUNT..]),
            Block::Gathered { words, .. } => words.split_at(self.block_len),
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
        self.block_len + L::COUNT
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        let (words, norms) = out.split_at_mut(self.block_len);
        gather_words(self.lanes, &self.packed, rows, words);
        gather_words(self.lanes, &self.norms, rows, norms);
    }

    fn error_bound(&self) -> Option<ErrorBound> {
        Some(self.quantizer.error_bound(self.columns, self.chunks()))
    }
}
