//! Exact distances: the `f32` sums that the KNN rule defines. They are never negative, so their bits, read as integers,
//! are in the same order.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantizer::ErrorBound;
use super::sparse::{self, OccupiedColumns};
use super::{DistanceMatrix, PairDistance, ROW_UNROLL, Summation, ternary};
use crate::block::{Block, gather_words};
use crate::lanes::{Lanes, load};
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The columns copied at a time, so that both reads and writes are mostly consecutive.
const COPIED_COLUMNS: usize = 8;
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
    packed: Scratch,
}

/// How the values are packed.
enum Packing {
    Floats(Summation),
    /// As floats, of which most can be skipped.
    Sparse(Summation, OccupiedColumns),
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
        } else if sparse::applies_to(table, features) {
            let vectors = features.len() + sparse::flag_vectors(features.len());
            let (summation, mut packed) = pack_floats::<L>(table, features, vectors);
            let occupied = lanes.vectorize(
                #[inline(always)]
                || OccupiedColumns::new(lanes, table, features, &mut packed),
            );
            (Packing::Sparse(summation, occupied), vectors, packed)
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
        let (summation, packed) = pack_floats::<L>(table, features, features.len());
        Self {
            lanes,
            packing: Packing::Floats(summation),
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
    fn block(&self, block: usize) -> &[i32] {
        &self.packed[block * self.block_len..][..self.block_len]
    }

    fn add_up(&self, block: Block, rows: Range<usize>, output: Output, out: &mut [i32]) {
        let queries = match block {
            Block::Aligned(block) => self.block(block),
            Block::Gathered { words, .. } => words,
        };
        let (lanes, zeros) = (self.lanes, [self.lanes.int(0); ROW_UNROLL]);
        let kept_bits = match output {
            Output::Keys { tag_mask } => !tag_mask,
            Output::Added => !0,
        };
        lanes.vectorize(
            #[inline(always)]
            move || match &self.packing {
                Packing::Floats(summation) => self.for_groups(
                    (rows, kept_bits, out),
                    #[inline(always)]
                    |_, rows, lane, out| {
                        let so_far = if let Output::Added = output {
                            load::<L, ROW_UNROLL>(lanes, out)
                        } else {
                            zeros
                        };
                        summation.distances(
                            lanes,
                            so_far,
                            floats(queries)
                                .chunks_exact(L::COUNT)
                                .zip(floats(rows).chunks_exact(L::COUNT)),
                            #[inline(always)]
                            |(queries, rows), row| lanes.floats(queries) - rows[lane + row],
                        )
                    },
                ),
                Packing::Sparse(summation, occupied) => {
                    let (of_queries, mut columns) = (occupied.in_lanes::<L>(queries, 0..L::COUNT), Vec::new());
                    self.for_groups(
                        (rows, kept_bits, out),
                        #[inline(always)]
                        |group, rows, lane, _| {
                            let (queries, rows) = (floats(queries), floats(rows));
                            let values = |&column: &u32| {
                                let start = column as usize * L::COUNT;
                                (&queries[start..start + L::COUNT], &rows[start..start + L::COUNT])
                            };
                            summation.distances(
                                lanes,
                                zeros,
                                occupied.list(&of_queries, group, &mut columns).iter().map(values),
                                #[inline(always)]
                                |(queries, rows), row| lanes.floats(queries) - rows[lane + row],
                            )
                        },
                    );
                }
                Packing::Ternary(metric) => self.for_groups(
                    (rows, kept_bits, out),
                    #[inline(always)]
                    |_, rows, lane, _| ternary::distances(lanes, *metric, queries, rows, lane),
                ),
                Packing::Summed(matrix) => {
                    let others = rows.start / L::COUNT..rows.end.div_ceil(L::COUNT);
                    for (other, out) in others.zip(out.chunks_exact_mut(L::COUNT * L::COUNT)) {
                        let mut tile = matrix.tile(lanes, block, other);
                        for (&distances, out) in tile.as_mut().iter().zip(out.chunks_exact_mut(L::COUNT)) {
                            (distances & kept_bits).store_slice(out);
                        }
                    }
                }
            },
        );
    }

    /// Writes the `distances` to each group of rows. It is given a group, its block, its first lane and its output.
    #[inline(always)]
    fn for_groups(
        &self,
        (rows, kept_bits, out): (Range<usize>, i32, &mut [i32]),
        mut distances: impl FnMut(usize, &[i32], usize, &[i32]) -> [L::Ints; ROW_UNROLL],
    ) {
        let groups = rows.start / ROW_UNROLL..rows.end.div_ceil(ROW_UNROLL);
        let out = &mut out[groups.start * ROW_UNROLL % L::COUNT * L::COUNT..];
        for (group, out) in groups.zip(out.chunks_exact_mut(ROW_UNROLL * L::COUNT)) {
            let first = group * ROW_UNROLL;
            let distances = distances(group, self.block(first / L::COUNT), first % L::COUNT, out);
            for (distances, out) in distances.into_iter().zip(out.chunks_exact_mut(L::COUNT)) {
                (distances & kept_bits).store_slice(out);
            }
        }
    }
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
        gather_words(self.lanes, &self.packed, rows, out);
    }

    fn error_bound(&self) -> Option<ErrorBound> {
        None
    }
}

/// For each block of rows, so many `vectors`, of which the first hold the features.
fn pack_floats<L: Lanes>(table: &SortedTable, features: &[FeatureIndex], vectors: usize) -> (Summation, Scratch) {
    let block_len = vectors * L::COUNT;
    let mut packed = Scratch::uncleared(table.rows.div_ceil(L::COUNT) * block_len);
    let cells = packed.as_floats_mut();
    for (first, features) in (0..)
        .step_by(COPIED_COLUMNS * L::COUNT)
        .zip(features.chunks(COPIED_COLUMNS))
    {
        let mut columns = [&[][..]; COPIED_COLUMNS];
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
    (Summation::new(table.rule.metric, table.column_stats(features)), packed)
}

#[inline(always)]
fn floats(words: &[i32]) -> &[f32] {
    bytemuck::cast_slice(words)
}
