//! Exact distances: the `f32` sums that the KNN rule defines. They are never negative, so their bits, read as integers,
//! are in the same order.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;

use super::quantizer::ErrorBound;
use super::sparse::{self, SparseBlocks};
use super::{DistanceMatrix, PairDistance, ROW_UNROLL, Summation, streamed, ternary};
use crate::block::{Block, gather_words};
use crate::lanes::Lanes;
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The columns of a tall table that are copied at a time, so that both reads and writes are mostly consecutive.
const COPIED_COLUMNS: usize = 8;
/// Up to so many blocks, the CPU keeps up with writes to each, and one column is copied at a time.
const MAX_SHORT_BLOCKS: usize = 16;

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
    Sparse(Summation, Arc<SparseBlocks>),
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
            let summation = Summation::of_table(table, features);
            (
                Packing::Sparse(summation, Arc::new(blocks)),
                features.len(),
                Scratch::uncleared(0),
            )
        } else if streamed::applies_to(table, features) {
            (
                Packing::Summed(streamed::distances(lanes, table, features)),
                0,
                Scratch::uncleared(0),
            )
        } else {
            let packed = lanes.vectorize(
                #[inline(always)]
                || match table.rows.div_ceil(L::COUNT) {
                    ..=MAX_SHORT_BLOCKS => pack_floats::<L, 1>(table, features),
                    _ => pack_floats::<L, COPIED_COLUMNS>(table, features),
                },
            );
            (
                Packing::Floats(Summation::of_table(table, features)),
                features.len(),
                packed,
            )
        };
        Self {
            lanes,
            packing,
            block_len: vectors * L::COUNT,
            packed,
        }
    }

    /// The columns, if they are packed as sparse ones.
    pub fn sparse_blocks(&self) -> Option<Arc<SparseBlocks>> {
        match &self.packing {
            Packing::Sparse(_, blocks) => Some(blocks.clone()),
            _ => None,
        }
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

    fn add_up(&self, block: Block, rows: Range<usize>, kept_bits: i32, out: &mut [i32]) {
        let lanes = self.lanes;
        lanes.vectorize(
            #[inline(always)]
            move || match &self.packing {
                Packing::Floats(summation) => {
                    let queries = floats(self.queries(block));
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first| {
                            let rows = floats(self.block(first / L::COUNT));
                            let columns = queries.chunks_exact(L::COUNT).zip(rows.chunks_exact(L::COUNT));
                            sum_columns(lanes, summation, columns, first)
                        },
                    );
                }
                Packing::Sparse(summation, blocks) => {
                    let (queries, mut buffer) = (blocks.queries(lanes, block), Vec::new());
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first| {
                            let columns = blocks.columns::<L>(&queries, first / ROW_UNROLL, &mut buffer);
                            sum_columns(lanes, summation, columns, first)
                        },
                    );
                }
                Packing::Ternary(metric) => {
                    let queries = self.queries(block);
                    Self::for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |first| {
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

    /// Writes the `distances` to each group of rows. It is given the group's first row.
    #[inline(always)]
    fn for_groups(
        (rows, kept_bits, out): (Range<usize>, i32, &mut [i32]),
        mut distances: impl FnMut(usize) -> [L::Ints; ROW_UNROLL],
    ) {
        let groups = rows.start / ROW_UNROLL..rows.end.div_ceil(ROW_UNROLL);
        let out = &mut out[groups.start * ROW_UNROLL % L::COUNT * L::COUNT..];
        for (group, out) in groups.zip(out.chunks_exact_mut(ROW_UNROLL * L::COUNT)) {
            let distances = distances(group * ROW_UNROLL);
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
    columns: impl Iterator<Item = (&'a [f32], &'a [f32])>,
    first: usize,
) -> [L::Ints; ROW_UNROLL] {
    let lane = first % L::COUNT / ROW_UNROLL * ROW_UNROLL;
    summation.distances(
        lanes,
        [lanes.int(0); ROW_UNROLL],
        columns,
        #[inline(always)]
        |(queries, rows), row| lanes.floats(queries) - rows[lane + row],
    )
}

impl<L: Lanes> PairDistance for ExactDistance<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        self.add_up(block, rows, !tag_mask, out);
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

    fn error_bound(&self, _: Block) -> Option<ErrorBound> {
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
