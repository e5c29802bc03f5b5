//! Incremental distances: one mask's, from the cached distances of a similar mask.
//!
//! With one quantizer, a distance is a sum of integers, one for each column. So only the columns that were
//! added or removed need be computed. The error bound counts the chunks of all three sums.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantizer::{ErrorBound, MAX_TRUNCATION, Quantizer};
use super::{DistanceMatrix, PairDistance, QuantizedDistance};
use crate::block::Block;
use crate::lanes::Lanes;
use crate::scratch::Scratch;

/// Cached distances, plus those on the added columns, minus those on the removed ones.
pub struct DeltaDistance<'a, L> {
    lanes: L,
    cached: &'a DistanceMatrix,
    /// The added and the removed columns.
    changes: [Option<QuantizedDistance<L>>; 2],
    error_bound: ErrorBound,
}

impl<'a, L: Lanes> DeltaDistance<'a, L> {
    /// The `cached` distances were added up from so many `chunks`. `changes` holds the added and the removed columns.
    /// All use `quantizer`, and the result has at most `columns` columns.
    pub fn new(
        lanes: L,
        (cached, chunks): (&'a DistanceMatrix, usize),
        changes: [Option<QuantizedDistance<L>>; 2],
        quantizer: Quantizer,
        columns: usize,
    ) -> Self {
        let chunks = chunks + changes.iter().flatten().map(QuantizedDistance::chunks).sum::<usize>();
        Self {
            lanes,
            cached,
            changes,
            error_bound: quantizer.error_bound(columns, chunks),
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
        self.cached.prefetch(lanes, block, &rows);
        let [mut removed, mut cached] = [(); 2].map(|()| Scratch::uncleared(out.len()));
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
                self.cached.copy_tiles::<L>(block, &rows, &mut cached);
                let changes = out.chunks_exact_mut(tile_size).zip(removed.chunks_exact(tile_size));
                for (cached, (added, removed)) in cached.chunks_exact(tile_size).zip(changes) {
                    let mut tile = lanes.transpose(cached);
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

    fn error_bound(&self, _: Block) -> Option<ErrorBound> {
        Some(self.error_bound)
    }
}
