//! A stored matrix of distances, for tables of few enough rows.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::block::Block;
use crate::lanes::{Lanes, MAX_LANES};
use crate::prefetch::prefetch;
use crate::scratch::{Scratch, cache_line_offset};
use crate::table::SortedTable;

/// Writes the distances from the aligned block of this number to its [`DistanceMatrix::rows_of_strip`].
type Strips<'a> = &'a dyn Fn(usize, Range<usize>, &mut [i32]);

/// The distances from each query to the rows of other folds.
pub struct DistanceMatrix {
    /// For each query, its distance to each row. Not a [`Scratch`], which would stay with the thread for good.
    distances: Vec<i32>,
    /// The items before this are skipped, so that vectors start on a cache line.
    first: usize,
    /// The number of rows, padded to whole blocks.
    rows: usize,
}

impl DistanceMatrix {
    pub fn new<L: Lanes>(lanes: L, table: &SortedTable, strips: Strips) -> Self {
        let [rows, queries] = [table.rows, table.queries].map(|count| count.next_multiple_of(L::COUNT));
        let distances = vec![0; rows * queries + MAX_LANES];
        let mut matrix = Self {
            first: cache_line_offset(distances.as_ptr()),
            distances,
            rows,
        };
        let (mut strip, tile_size) = (Scratch::uncleared(rows * L::COUNT), L::COUNT * L::COUNT);
        for block in 0..queries / L::COUNT {
            let first = Self::rows_of_strip::<L>(table, block).start / L::COUNT;
            strips(block, first * L::COUNT..table.rows, &mut strip);
            lanes.vectorize(
                #[inline(always)]
                || {
                    for (other, tile) in (first..rows / L::COUNT).zip(strip.chunks_exact(tile_size)) {
                        for (query, distances) in (block * L::COUNT..).zip(lanes.transpose(tile).as_mut()) {
                            matrix.store::<L>(other, query, *distances);
                        }
                        for (query, distances) in (other * L::COUNT..queries).zip(tile.chunks_exact(L::COUNT)) {
                            matrix.store::<L>(block, query, lanes.ints(distances));
                        }
                    }
                },
            );
        }
        matrix
    }

    /// The rows that a block's strip must have: those of later folds, from the start of a block.
    pub fn rows_of_strip<L: Lanes>(table: &SortedTable, block: usize) -> Range<usize> {
        table.fold_rows(block * L::COUNT).end / L::COUNT * L::COUNT..table.rows
    }

    /// Where the distances from a query to a block of rows start.
    #[inline(always)]
    fn start<L: Lanes>(&self, block: usize, query: usize) -> usize {
        self.first + query * self.rows + block * L::COUNT
    }

    /// Starts to load what [`Self::copy_tiles`] would copy.
    #[inline(always)]
    pub fn prefetch<L: Lanes>(&self, lanes: L, queries: Block, rows: &Range<usize>) {
        for lane in 0..L::COUNT {
            prefetch(
                lanes,
                &self.distances[self.start::<L>(0, queries.row::<L>(lane))..][rows.clone()],
            );
        }
    }

    /// Copies the distances from `queries` to the blocks that hold `rows`. Each block gets a tile of `out`, with a vector
    /// for each query, so it has yet to be transposed.
    #[inline(always)]
    pub fn copy_tiles<L: Lanes>(&self, queries: Block, rows: &Range<usize>, out: &mut [i32]) {
        let blocks = rows.start / L::COUNT..rows.end.div_ceil(L::COUNT);
        // Query by query, since the CPU prefetches consecutive values.
        for lane in 0..L::COUNT {
            let start = self.start::<L>(blocks.start, queries.row::<L>(lane));
            let vectors = self.distances[start..][..blocks.len() * L::COUNT].chunks_exact(L::COUNT);
            for (tile, distances) in out.chunks_exact_mut(L::COUNT * L::COUNT).zip(vectors) {
                tile[lane * L::COUNT..][..L::COUNT].copy_from_slice(distances);
            }
        }
    }

    #[inline(always)]
    fn store<L: Lanes>(&mut self, block: usize, query: usize, distances: L::Ints) {
        let start = self.start::<L>(block, query);
        distances.store_slice(&mut self.distances[start..][..L::COUNT]);
    }
}
