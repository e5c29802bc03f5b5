//! The tiled distance matrix. Neighbours are selected as each tile is computed, so the matrix is never stored.
//!
//! ```text
//! for each tile (a block of queries against a block of rows):
//!     compute its distances, and make keys by putting the other row's tag in their low bits
//!     insert the keys into the top-k lists of the queries
//!     if the rows are queries too, insert the keys, transposed, into their lists
//! ```
//!
//! So a search of all queries computes one triangle of the matrix.

use fearless_simd::prelude::*;

use crate::bits::set_bits;
use crate::block::{Block, QueryBlocks};
use crate::distance::PairDistance;
use crate::lanes::{Lanes, load};
use crate::scratch::Scratch;
use crate::table::SortedTable;
use crate::threads::ThreadCount;
use crate::top_k::{NO_NEIGHBOUR, Selector, with_selector};

/// The rows in a panel, which stay in cache while all blocks are compared with them. A `u64` has a bit for every four.
const PANEL_ROWS: usize = 256;
/// From this many rows for each listed key on, most tiles change no list. Those that do are marked first and inserted
/// afterwards, since a branch for each tile would be mispredicted too often.
const MIN_ROWS_PER_KEY_TO_FILTER: usize = 100;

/// The distances from some queries to a table's rows, computed tile by tile.
pub struct Tiles<'a, L> {
    pub lanes: L,
    pub table: &'a SortedTable,
    pub distance: &'a dyn PairDistance,
    pub queries: &'a QueryBlocks<'a>,
    /// The tag of each row: its class or its index.
    pub tags: &'a [i32],
    /// The low bits of a key, which hold the tag.
    pub tag_mask: i32,
}

/// For each block of queries, `length` vectors of keys in ascending order.
pub struct TopKLists {
    pub keys: Scratch,
    pub length: usize,
}

impl<L: Lanes> Tiles<'_, L> {
    /// The smallest keys of every query, `at_least` of them for each.
    pub fn top_k_lists(&self, at_least: usize, threads: ThreadCount) -> TopKLists {
        with_selector!(at_least, selector => {
            let job = |part| self.partial_lists(selector, part, threads.count());
            let keys = threads.map_reduce(&job, |ours, theirs| self.merge(selector, ours, &theirs));
            TopKLists { keys, length: selector.length() }
        })
    }

    /// The lists of all queries from the tiles of every `parts`-th block, starting with block `part`.
    fn partial_lists(&self, selector: impl Selector, part: usize, parts: usize) -> Scratch {
        let (table, blocks) = (self.table, self.queries.blocks);
        let mut lists = Scratch::filled(blocks * selector.length() * L::COUNT, NO_NEIGHBOUR);
        let mut strip = Scratch::uncleared(PANEL_ROWS * L::COUNT);
        for panel in (0..table.rows).step_by(PANEL_ROWS) {
            for index in (part..blocks).step_by(parts) {
                let block = self.queries.block(index);
                for rows in block.other_rows::<L>(table) {
                    let rows = rows.start.max(panel)..rows.end.min(panel + PANEL_ROWS);
                    if rows.is_empty() {
                        continue;
                    }
                    let (first, end) = (rows.start / L::COUNT * L::COUNT, rows.end.next_multiple_of(L::COUNT));
                    let strip = &mut strip[..(end - first) * L::COUNT];
                    self.distance.compute(block, rows, self.tag_mask, strip);
                    self.update_lists(selector, &mut lists, (index, block), first, strip);
                }
            }
        }
        lists
    }

    /// Inserts a strip of distances into the lists. It has a vector for each row from `first` on, in whole blocks.
    fn update_lists(
        &self,
        selector: impl Selector,
        lists: &mut [i32],
        (index, block): (usize, Block),
        first: usize,
        strip: &mut [i32],
    ) {
        self.lanes.vectorize(
            #[inline(always)]
            move || {
                block.exclude_pairs(self.lanes, self.table, first, strip);
                let list = &mut lists[index * selector.length() * L::COUNT..];
                self.update_query_lists(selector, list, &self.tags[first..], strip);
                if let (Block::Aligned(_), Some(others)) = (block, lists.get_mut(first * selector.length()..)) {
                    self.update_row_lists(selector, others, &self.tags[index * L::COUNT..][..L::COUNT], strip);
                }
            },
        );
    }

    #[inline(always)]
    fn filters_tiles(&self, selector: impl Selector) -> bool {
        self.table.rows >= MIN_ROWS_PER_KEY_TO_FILTER * selector.length()
    }

    /// Inserts the strip into the lists of its own block of queries.
    #[inline(always)]
    fn update_query_lists(&self, selector: impl Selector, list: &mut [i32], tags: &[i32], strip: &[i32]) {
        let lanes = self.lanes;
        let mut improving = u64::MAX >> (64 - strip.len() / (4 * L::COUNT));
        if self.filters_tiles(selector) {
            let last = lanes.ints(&list[(selector.length() - 1) * L::COUNT..]);
            improving = 0;
            for distances in strip.chunks_exact(4 * L::COUNT).rev() {
                let [a, b, c, d] = load::<L, 4>(lanes, distances);
                improving = 2 * improving + u64::from(a.min(b).min(c.min(d)).simd_lt(last).any_true());
            }
        }
        selector.insert(
            lanes,
            list,
            set_bits(improving),
            #[inline(always)]
            |four| {
                let mut keys = load::<L, 4>(lanes, &strip[four * 4 * L::COUNT..]);
                add_tags::<L>(&mut keys, &tags[four * 4..][..4]);
                keys
            },
        );
    }

    /// Inserts each tile of the strip, transposed, into the lists of that tile's rows.
    #[inline(always)]
    fn update_row_lists(&self, selector: impl Selector, lists: &mut [i32], tags: &[i32], strip: &[i32]) {
        let (lanes, list_size, tile_size) = (self.lanes, selector.length() * L::COUNT, L::COUNT * L::COUNT);
        let tiles = (lists.len() / list_size).min(strip.len() / tile_size);
        let mut improving = (1 << tiles) - 1;
        if self.filters_tiles(selector) {
            improving = 0;
            for (list, tile) in lists.chunks_exact(list_size).zip(strip.chunks_exact(tile_size)).rev() {
                let mut signs = lanes.int(0);
                for (distances, &last) in tile.chunks_exact(L::COUNT).zip(&list[list_size - L::COUNT..]) {
                    signs |= lanes.ints(distances) - last;
                }
                improving = 2 * improving + u64::from(signs.simd_lt(0).any_true());
            }
        }
        for tile in set_bits(improving) {
            let mut keys = lanes.transpose(&strip[tile * tile_size..][..tile_size]);
            add_tags::<L>(keys.as_mut(), tags);
            let fours = keys.as_mut().as_chunks::<4>().0;
            selector.insert(lanes, &mut lists[tile * list_size..], 0..L::COUNT / 4, |four| {
                fours[four]
            });
        }
    }

    /// Merges the lists of two parts.
    fn merge(&self, selector: impl Selector, mut ours: Scratch, theirs: &[i32]) -> Scratch {
        let (lanes, list_size) = (self.lanes, selector.length() * L::COUNT);
        lanes.vectorize(
            #[inline(always)]
            || {
                for (ours, theirs) in ours.chunks_exact_mut(list_size).zip(theirs.chunks_exact(list_size)) {
                    selector.insert(
                        lanes,
                        ours,
                        0..selector.length() / 2,
                        #[inline(always)]
                        |pair| {
                            let [a, b] = load::<L, 2>(lanes, &theirs[pair * 2 * L::COUNT..]);
                            [a, b, lanes.int(NO_NEIGHBOUR), lanes.int(NO_NEIGHBOUR)]
                        },
                    );
                }
            },
        );
        ours
    }
}

#[inline(always)]
fn add_tags<L: Lanes>(distances: &mut [L::Ints], tags: &[i32]) {
    for (key, &tag) in distances.iter_mut().zip(tags) {
        *key |= tag;
    }
}
