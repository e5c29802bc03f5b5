//! Exact distances: the `f32` sums that the KNN rule defines. They are never negative, so their bits, read as integers,
//! are in the same order.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantizer::ErrorBound;
use super::sparse::{self, SparseBlocks};
use super::{DistanceMatrix, PairDistance, ROW_UNROLL, Summation, ternary};
use crate::block::{Block, gather_words};
use crate::lanes::{Lanes, load};
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The columns of a tall table that are copied at a time, so that both reads and writes are mostly consecutive.
const COPIED_COLUMNS: usize = 8;
/// Up to so many blocks, the CPU keeps up with writes to each, and one column is copied at a time.
const MAX_SHORT_BLOCKS: usize = 16;
/// A table of at most so many rows, with more selected values than fit the cache, is summed a few columns at a time.
const MAX_STREAMED_ROWS: usize = 512;
const MIN_STREAMED_VALUES: usize = 200_000;
const STREAMED_COLUMNS: usize = 128;

/// Exact distances on the selected columns, which are packed so that each block of rows is contiguous.
pub struct ExactDistance<L> {
    lanes: L,
    packing: Packing,
    /// The number of 32-bit words in one block.
    block_len: usize,
    /// Empty if the packing holds the values.
    packed: Scratch,
}

/// How the values are packed.
enum Packing {
    Floats(Summation),
    /// As floats, of which most can be skipped.
    Sparse(Summation, SparseBlocks),
    /// As [`ternary`] codes.
    Ternary(Metric),
    /// Not at all: the distances are summed already.
    Summed(DistanceMatrix),
}

impl<L: Lanes> ExactDistance<L> {
    pub fn new(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> Self {
        let (packing, vectors, packed) = if ternary::applies_to(table, features) {
            let packed = lanes.vectorize(
                #[inline(always)]
                || ternary::pack(lanes, table, features),
            );
            let vectors = features.len().div_ceil(ternary::COLUMNS_PER_LANE);
            (Packing::Ternary(table.rule.metric), vectors, packed)
        } else if sparse::applies_to(table, features)
            && let Some(blocks) = lanes.vectorize(
                #[inline(always)]
                || SparseBlocks::new(lanes, table, features),
            )
        {
            let summation = Summation::new(table.rule.metric, table.column_stats(features));
            (
                Packing::Sparse(summation, blocks),
                features.len(),
                Scratch::uncleared(0),
            )
        } else if table.rows <= MAX_STREAMED_ROWS && table.rows * features.len() >= MIN_STREAMED_VALUES {
            (
                Packing::Summed(Self::stream(lanes, table, features)),
                0,
                Scratch::uncleared(0),
            )
        } else {
            return Self::of_floats(lanes, table, features);
        };
        Self {
            lanes,
            packing,
            block_len: vectors * L::COUNT,
            packed,
        }
    }

    fn of_floats(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> Self {
        let packed = lanes.vectorize(
            #[inline(always)]
            || match table.rows.div_ceil(L::COUNT) {
                ..=MAX_SHORT_BLOCKS => pack_floats::<L, 1>(table, features),
                _ => pack_floats::<L, COPIED_COLUMNS>(table, features),
            },
        );
        Self {
            lanes,
            packing: Packing::Floats(Summation::new(table.rule.metric, table.column_stats(features))),
            block_len: features.len() * L::COUNT,
            packed,
        }
    }

    /// Sums all distances, with each part of the columns packed only while it is in use.
    fn stream(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> DistanceMatrix {
        let strip_len = table.rows.next_multiple_of(L::COUNT) * L::COUNT;
        let mut strips = Scratch::filled(table.queries.div_ceil(L::COUNT) * strip_len, 0);
        for features in features.chunks(STREAMED_COLUMNS) {
            let part = Self::of_floats(lanes, table, features);
            for (block, strip) in strips.chunks_exact_mut(strip_len).enumerate() {
                let rows = DistanceMatrix::rows_of_strip::<L>(table, block);
                let out = &mut strip[rows.start * L::COUNT..];
                part.add_up(Block::Aligned(block), rows, Output::Added, out);
            }
        }
        DistanceMatrix::new(lanes, table, &|block, rows, out| {
            let summed = &strips[block * strip_len..][rows.start * L::COUNT..strip_len];
            out[..summed.len()].copy_from_slice(summed);
        })
    }

    #[inline(always)]
    fn queries<'a>(&'a self, block: Block<'a>) -> &'a [i32] {
        match block {
            Block::Aligned(block) => self.block(block),
            Block::Gathered { words, .. } => words,
        }
    }

    #[inline(always)]
    fn block(&self, block: usize) -> &[i32] {
        &self.packed[block * self.block_len..][..self.block_len]
    }

    fn add_up(&self, block: Block, rows: Range<usize>, output: Output, out: &mut [i32]) {
        let (lanes, zeros) = (self.lanes, [self.lanes.int(0); ROW_UNROLL]);
        let kept_bits = match output {
            Output::Keys { tag_mask } => !tag_mask,
            Output::Added => !0,
        };
        lanes.vectorize(
            #[inline(always)]
            move || match &self.packing {
                Packing::Floats(summation) => {
                    let queries = floats(self.queries(block));
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first, out| {
                            let so_far = match output {
                                Output::Added => load::<L, ROW_UNROLL>(lanes, out),
                                Output::Keys { .. } => zeros,
                            };
                            let rows = floats(self.block(first / L::COUNT));
                            let columns = queries.chunks_exact(L::COUNT).zip(rows.chunks_exact(L::COUNT));
                            sum_columns(lanes, summation, so_far, columns, first)
                        },
                    );
                }
                Packing::Sparse(summation, blocks) => {
                    let (queries, mut buffer) = (blocks.queries(lanes, block), Vec::new());
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first, _| {
                            let columns = blocks.columns::<L>(&queries, first / ROW_UNROLL, &mut buffer);
                            sum_columns(lanes, summation, zeros, columns, first)
                        },
                    );
                }
                Packing::Ternary(metric) => {
                    let queries = self.queries(block);
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first, _| {
                            ternary::distances(lanes, *metric, queries, self.block(first / L::COUNT), first % L::COUNT)
                        },
                    );
                }
                Packing::Summed(matrix) => {
                    matrix.copy_tiles::<L>(block, &rows, out);
                    let tiles = rows.end.div_ceil(L::COUNT) - rows.start / L::COUNT;
                    for out in out.chunks_exact_mut(L::COUNT * L::COUNT).take(tiles) {
                        let mut tile = lanes.transpose(out);
                        for (&distances, out) in tile.as_mut().iter().zip(out.chunks_exact_mut(L::COUNT)) {
                            (distances & kept_bits).store_slice(out);
                        }
                    }
                }
            },
        );
    }

    /// Writes the `distances` to each group of rows. It is given the group's first row and its output.
    #[inline(always)]
    fn for_groups(
        (rows, kept_bits, out): (Range<usize>, i32, &mut [i32]),
        mut distances: impl FnMut(usize, &[i32]) -> [L::Ints; ROW_UNROLL],
    ) {
        let groups = rows.start / ROW_UNROLL..rows.end.div_ceil(ROW_UNROLL);
        let out = &mut out[groups.start * ROW_UNROLL % L::COUNT * L::COUNT..];
        for (group, out) in groups.zip(out.chunks_exact_mut(ROW_UNROLL * L::COUNT)) {
            let distances = distances(group * ROW_UNROLL, out);
            for (distances, out) in distances.into_iter().zip(out.chunks_exact_mut(L::COUNT)) {
                (distances & kept_bits).store_slice(out);
            }
        }
    }
}

/// The distances to the group of rows from `first` on. Each column is a vector of queries and one of the group's block.
#[inline(always)]
fn sum_columns<'a, L: Lanes>(
    lanes: L,
    summation: &Summation,
    so_far: [L::Ints; ROW_UNROLL],
    columns: impl Iterator<Item = (&'a [f32], &'a [f32])>,
    first: usize,
) -> [L::Ints; ROW_UNROLL] {
    let lane = first % L::COUNT / ROW_UNROLL * ROW_UNROLL;
    summation.distances(
        lanes,
        so_far,
        columns,
        #[inline(always)]
        |(queries, rows), row| lanes.floats(queries) - rows[lane + row],
    )
}

/// What becomes of computed distances.
#[derive(Clone, Copy)]
enum Output {
    /// They replace the output, with room for a tag.
    Keys { tag_mask: i32 },
    /// They continue the sums in the output. The packing must be of plain floats.
    Added,
}

impl<L: Lanes> PairDistance for ExactDistance<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        self.add_up(block, rows, Output::Keys { tag_mask }, out);
    }

    fn gathered_len(&self) -> usize {
        self.block_len
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        match &self.packing {
            Packing::Sparse(_, blocks) => blocks.gather::<L>(rows, out),
            _ => gather_words(self.lanes, &self.packed, rows, out),
        }
    }

    fn error_bound(&self) -> Option<ErrorBound> {
        None
    }
}

/// For each block of rows, a vector for each feature. `STEP` columns are copied at a time.
#[inline(always)]
fn pack_floats<L: Lanes, const STEP: usize>(table: &SortedTable, features: &[FeatureIndex]) -> Scratch {
    let block_len = features.len() * L::COUNT;
    let mut packed = Scratch::uncleared(table.rows.div_ceil(L::COUNT) * block_len);
    let cells = packed.as_floats_mut();
    for (first, features) in (0..).step_by(STEP * L::COUNT).zip(features.chunks(STEP)) {
        let mut columns = [&[][..]; STEP];
        for (column, &feature) in columns.iter_mut().zip(features) {
            *column = table.column(feature).values;
        }
        for (row, block) in (0..).step_by(L::COUNT).zip(cells.chunks_exact_mut(block_len)) {
            for (out, column) in block[first..]
                .chunks_exact_mut(L::COUNT)
                .zip(&columns[..features.len()])
            {
                out.copy_from_slice(&column[row..][..L::COUNT]);
            }
        }
    }
    packed
}

#[inline(always)]
fn floats(words: &[i32]) -> &[f32] {
    bytemuck::cast_slice(words)
}
