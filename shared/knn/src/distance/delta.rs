//! Incremental distances: one mask's, from the cached distances of a similar mask.
//!
//! With one quantizer, a squared distance is a sum of integers, one for each column. So only the columns that were
//! added or removed need be computed.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantizer::{ErrorBound, MAX_TRUNCATION, Quantizer};
use super::{PairDistance, QuantizedDistance};
use crate::block::Block;
use crate::lanes::{Lanes, MAX_LANES};
use crate::scratch::{Scratch, cache_line_offset};
use crate::table::SortedTable;

/// The quantized distances from each query to the rows of other folds.
pub struct CachedDistances {
    /// For each block of rows, a vector for each query. Not a [`Scratch`], which would stay with the thread for good.
    distances: Vec<i32>,
    /// The items before this are skipped, so that vectors start on a cache line.
    first: usize,
    /// The number of queries, padded to whole blocks.
    queries: usize,
    chunks: usize,
}

impl CachedDistances {
    pub fn new<L: Lanes>(lanes: L, table: &SortedTable, quantized: &QuantizedDistance<L>) -> Self {
        let [rows, queries] = [table.rows, table.queries].map(|count| count.next_multiple_of(L::COUNT));
        let distances = vec![0; rows * queries + MAX_LANES];
        let mut cached = Self {
            first: cache_line_offset(distances.as_ptr()),
            distances,
            queries,
            chunks: quantized.chunks(),
        };
        let (mut strip, tile_size) = (Scratch::uncleared(rows * L::COUNT), L::COUNT * L::COUNT);
        for block in 0..queries / L::COUNT {
            let first = table.fold_rows(block * L::COUNT).end / L::COUNT;
            quantized.compute(Block::Aligned(block), first * L::COUNT..table.rows, 0, &mut strip);
            lanes.vectorize(
                #[inline(always)]
                || {
                    for (other, tile) in (first..rows / L::COUNT).zip(strip.chunks_exact(tile_size)) {
                        let start = cached.start::<L>(other, block * L::COUNT);
                        let out = cached.distances[start..][..tile_size].chunks_exact_mut(L::COUNT);
                        for (distances, out) in lanes.transpose(tile).as_mut().iter().zip(out) {
                            distances.store_slice(out);
                        }
                        if other != block && other * L::COUNT < queries {
                            let start = cached.start::<L>(block, other * L::COUNT);
                            cached.distances[start..][..tile_size].copy_from_slice(tile);
                        }
                    }
                },
            );
        }
        cached
    }

    /// Where the distances from a query to a block of rows start.
    #[inline(always)]
    fn start<L: Lanes>(&self, block: usize, query: usize) -> usize {
        self.first + (block * self.queries + query) * L::COUNT
    }

    /// The distances from `queries` to a block of rows, a vector for each row.
    #[inline(always)]
    fn tile<L: Lanes>(&self, lanes: L, queries: Block, block: usize, buffer: &mut [i32]) -> L::Square {
        let tile = match queries {
            Block::Aligned(first) => &self.distances[self.start::<L>(block, first * L::COUNT)..],
            Block::Gathered { .. } => {
                for (lane, out) in buffer.chunks_exact_mut(L::COUNT).enumerate() {
                    let start = self.start::<L>(block, queries.row::<L>(lane));
                    lanes.ints(&self.distances[start..]).store_slice(out);
                }
                buffer
            }
        };
        lanes.transpose(&tile[..L::COUNT * L::COUNT])
    }
}

/// Cached distances, plus those on the added columns, minus those on the removed ones.
pub struct DeltaDistance<'a, L> {
    lanes: L,
    cached: &'a CachedDistances,
    /// The added and the removed columns.
    changes: [Option<QuantizedDistance<L>>; 2],
    error_bound: ErrorBound,
}

impl<'a, L: Lanes> DeltaDistance<'a, L> {
    /// `changes` holds the added and the removed columns. All use `quantizer`, and the result has at most `columns`
    /// columns.
    pub fn new(
        lanes: L,
        cached: &'a CachedDistances,
        changes: [Option<QuantizedDistance<L>>; 2],
        quantizer: Quantizer,
        columns: usize,
    ) -> Self {
        let chunks = cached.chunks + changes.iter().flatten().map(QuantizedDistance::chunks).sum::<usize>();
        Self {
            lanes,
            cached,
            changes,
            error_bound: ErrorBound::new(columns, chunks, quantizer.shift),
        }
    }

    /// Where each change's words lie in a gathered block.
    fn word_ranges(&self) -> [Range<usize>; 2] {
        let length = |change: &Option<QuantizedDistance<L>>| change.as_ref().map_or(0, PairDistance::gathered_len);
        let [added, removed] = self.changes.each_ref().map(length);
        [0..added, added..added + removed]
    }
}

impl<L: Lanes> PairDistance for DeltaDistance<'_, L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        let (lanes, tile_size) = (self.lanes, L::COUNT * L::COUNT);
        let mut scratch = Scratch::uncleared(out.len() + tile_size);
        let (removed, buffer) = scratch.split_at_mut(out.len());
        for ((change, range), out) in self
            .changes
            .iter()
            .zip(self.word_ranges())
            .zip([&mut *out, &mut *removed])
        {
            let block = match block {
                Block::Gathered { queries, words } => Block::Gathered {
                    queries,
                    words: &words[range],
                },
                aligned => aligned,
            };
            match change {
                Some(change) => change.compute(block, rows.clone(), 0, out),
                None => out.fill(0),
            }
        }
        // The subtracted distances may be too high by this much, and no result may be too low.
        let allowance = (MAX_TRUNCATION * self.changes[1].as_ref().map_or(0, QuantizedDistance::chunks)) as i32;
        lanes.vectorize(
            #[inline(always)]
            || {
                let changes = out.chunks_exact_mut(tile_size).zip(removed.chunks_exact(tile_size));
                for (other, (added, removed)) in (rows.start / L::COUNT..rows.end.div_ceil(L::COUNT)).zip(changes) {
                    let mut tile = self.cached.tile(lanes, block, other, buffer);
                    let changes = added.chunks_exact_mut(L::COUNT).zip(removed.chunks_exact(L::COUNT));
                    for (&cached, (added, removed)) in tile.as_mut().iter().zip(changes) {
                        let distances = cached - lanes.ints(removed) + lanes.ints(added) + allowance;
                        (distances & !tag_mask).store_slice(added);
                    }
                }
            },
        );
    }

    fn gathered_len(&self) -> usize {
        self.word_ranges()[1].end
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        for (change, range) in self.changes.iter().zip(self.word_ranges()) {
            if let Some(change) = change {
                change.gather(rows, &mut out[range]);
            }
        }
    }

    fn error_bound(&self) -> Option<ErrorBound> {
        Some(self.error_bound)
    }
}
