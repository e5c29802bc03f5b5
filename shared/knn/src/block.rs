//! Queries in blocks, one in each lane, and the rows that each block is compared with.

use std::ops::Range;
use std::slice::ChunksExactMut;

use fearless_simd::prelude::*;

use crate::distance::PairDistance;
use crate::lanes::Lanes;
use crate::scratch::Scratch;
use crate::table::SortedTable;
use crate::top_k::NO_NEIGHBOUR;

/// One query for each lane.
#[derive(Clone, Copy)]
pub enum Block<'a> {
    /// The table's block of this number. It meets only rows of later folds, and each distance serves both rows.
    Aligned(usize),
    /// Any queries in ascending order, with the `words` of [`PairDistance::gather`]. It meets rows of all other folds.
    Gathered { queries: &'a [usize], words: &'a [i32] },
}

impl Block<'_> {
    /// The row in a lane. Spare lanes hold padding, or repeat the last query.
    #[inline(always)]
    pub fn row<L: Lanes>(self, lane: usize) -> usize {
        match self {
            Self::Aligned(block) => block * L::COUNT + lane,
            Self::Gathered { queries, .. } => queries[lane.min(queries.len() - 1)],
        }
    }

    /// The rows to compute distances to. The two ranges have no block in common.
    #[inline]
    pub fn other_rows<L: Lanes>(self, table: &SortedTable) -> [Range<usize>; 2] {
        let own = table.fold_rows(self.row::<L>(0));
        if let Self::Aligned(_) = self {
            return [0..0, own.end..table.rows];
        }
        let skipped = own.start.next_multiple_of(L::COUNT)..own.end / L::COUNT * L::COUNT;
        if own.contains(&self.row::<L>(L::COUNT - 1)) && !skipped.is_empty() {
            [0..skipped.start, skipped.end..table.rows]
        } else {
            [0..0, 0..table.rows]
        }
    }

    /// Sets to [`NO_NEIGHBOUR`] the pairs that this block does not meet. `strip` has a vector for each row from `first`.
    #[inline(always)]
    pub fn exclude_pairs<L: Lanes>(self, lanes: L, table: &SortedTable, first: usize, strip: &mut [i32]) {
        let (far, end) = (
            lanes.int(NO_NEIGHBOUR),
            table.fold_rows(self.row::<L>(L::COUNT - 1)).end,
        );
        let start = match self {
            Self::Aligned(_) => first,
            Self::Gathered { queries, .. } => table.fold_rows(queries[0]).start.max(first),
        };
        if start < end {
            let [lowest, highest] = match self {
                Self::Aligned(block) => [lanes.int(0), lanes.ints(&table.folds[block * L::COUNT..])],
                Self::Gathered { .. } => [L::Ints::from_fn(lanes.simd(), |lane| table.folds[self.row::<L>(lane)]); 2],
            };
            let vectors = vectors_from::<L>(strip, start - first);
            for (distances, &fold) in vectors.zip(&table.folds[start..end]) {
                let is_met = highest.simd_lt(fold) | lowest.simd_gt(fold);
                is_met.select(lanes.ints(distances), far).store_slice(distances);
            }
        }
        for padding in vectors_from::<L>(strip, table.rows - first) {
            far.store_slice(padding);
        }
    }
}

/// The vectors of a strip from this one on, if it has any.
#[inline(always)]
fn vectors_from<L: Lanes>(strip: &mut [i32], first: usize) -> ChunksExactMut<'_, i32> {
    strip
        .get_mut(first * L::COUNT..)
        .unwrap_or_default()
        .chunks_exact_mut(L::COUNT)
}

/// The queries of one search: all of a table's, or some of them.
pub struct QueryBlocks<'a> {
    /// The number of queries.
    pub queries: usize,
    /// The number of blocks.
    pub blocks: usize,
    lanes: usize,
    gathered: Option<(&'a [usize], Scratch)>,
}

impl<'a> QueryBlocks<'a> {
    pub fn all<L: Lanes>(table: &SortedTable) -> Self {
        Self {
            queries: table.queries,
            blocks: table.queries.div_ceil(L::COUNT),
            lanes: L::COUNT,
            gathered: None,
        }
    }

    /// `queries` are in ascending order.
    pub fn gather<L: Lanes>(distance: &dyn PairDistance, queries: &'a [usize]) -> Self {
        let (blocks, length) = (queries.len().div_ceil(L::COUNT), distance.gathered_len());
        let mut words = Scratch::uncleared(blocks * length);
        for (block, queries) in queries.chunks(L::COUNT).enumerate() {
            distance.gather(queries, &mut words[block * length..][..length]);
        }
        Self {
            queries: queries.len(),
            blocks,
            lanes: L::COUNT,
            gathered: Some((queries, words)),
        }
    }

    #[inline]
    pub fn block(&self, block: usize) -> Block<'_> {
        let Some((queries, words)) = &self.gathered else {
            return Block::Aligned(block);
        };
        let length = words.len() / self.blocks;
        Block::Gathered {
            queries: &queries[block * self.lanes..queries.len().min((block + 1) * self.lanes)],
            words: &words[block * length..][..length],
        }
    }
}

/// Copies the words of `rows`, which are in ascending order, out of `packed`. Its blocks are as long as `out`. Spare lanes
/// repeat the last row.
pub fn gather_words<L: Lanes>(lanes: L, packed: &[i32], rows: &[usize], out: &mut [i32]) {
    let length = out.len();
    lanes.vectorize(
        #[inline(always)]
        || {
            let wanted = L::Ints::from_fn(lanes.simd(), |lane| rows[lane.min(rows.len() - 1)] as i32);
            // The four bytes of each row's lane.
            let bytes: L::Bytes = ((wanted & (L::COUNT as i32 - 1)) * 0x0404_0404 + 0x0302_0100).bitcast();
            let mut done = 0;
            while let Some(row) = rows.get(done) {
                // A block's words go to its own lanes and all later ones, which later blocks overwrite.
                let (block, first) = (row / L::COUNT, (row / L::COUNT * L::COUNT) as i32);
                let (is_taken, words) = (wanted.simd_ge(first), &packed[block * length..][..length]);
                for (out, words) in out.chunks_exact_mut(L::COUNT).zip(words.chunks_exact(L::COUNT)) {
                    let moved = lanes.ints(words).bitcast::<L::Bytes>().swizzle_dyn(bytes);
                    is_taken
                        .select(moved.bitcast::<L::Ints>(), lanes.ints(out))
                        .store_slice(out);
                }
                done = wanted.simd_lt(first + L::COUNT as i32).to_bitmask().count_ones() as usize;
            }
        },
    );
}
