//! Tiled brute-force search: keeps each query's top k as its distances are computed, and answers where the distances'
//! error cannot change the answer.

mod rerank;
mod tiles;
mod vote;

use fearless_simd::prelude::*;

use self::rerank::{ListedQuery, Reranker};
use self::tiles::{Tiles, TopKLists};
use self::vote::{ApproximateLists, ListedClasses, MAX_CLASSES};
use crate::answers::{Answers, Question, UNDECIDED};
use crate::bits::set_bits;
use crate::block::QueryBlocks;
use crate::distance::PairDistance;
use crate::lanes::Lanes;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable, StridedMatrix};
use crate::threads::ThreadCount;

/// A tiled search of one table with one kind of distance.
pub struct TiledSearch<'a, L> {
    pub lanes: L,
    pub table: &'a SortedTable,
    pub features: &'a [FeatureIndex],
    pub distance: &'a dyn PairDistance,
    /// The table's exact values.
    pub cells: StridedMatrix<'a>,
    /// Whether scanning a query costs so much that it is better to re-rank its possible neighbours.
    pub prefers_reranking: bool,
    pub question: Question,
    /// At most [`MAX_LISTED_K`](crate::top_k::MAX_LISTED_K).
    pub k: usize,
    pub threads: ThreadCount,
}

impl<L: Lanes> TiledSearch<'_, L> {
    /// The answer for each query, and the number of exact distances that they took. Some may be left undecided.
    ///
    /// Keys are tagged with classes if that is enough, since those take few bits and need no look-up. Otherwise they are
    /// tagged with row indices, so that the possible neighbours can be re-ranked by their exact distances.
    pub fn answer(&self, queries: &QueryBlocks) -> (Answers, usize) {
        let Self { lanes, table, k, .. } = *self;
        let has_equal_votes =
            self.question == Question::Class && !table.rule.is_balanced && table.classes <= MAX_CLASSES;
        let reranks = self.prefers_reranking || !has_equal_votes;
        let (tags, tag_count, extra_keys) = if reranks {
            (&table.indices, table.rows.max(table.classes), self.extra_keys())
        } else {
            (&table.labels, table.classes, 1)
        };
        let tag_mask = tag_count.next_power_of_two() as i32 - 1;
        let tiles = Tiles {
            lanes,
            table,
            distance: self.distance,
            queries,
            tags,
            tag_mask,
        };
        let TopKLists { keys, length } = tiles.top_k_lists(k + extra_keys, self.threads);

        let mut answers = Answers::undecided(table, self.question, queries.queries);
        let mut reranker = Reranker::new(self, tag_mask);
        let mut labels = Scratch::uncleared(length * L::COUNT);
        lanes.vectorize(
            #[inline(always)]
            || {
                for (block, keys) in keys.chunks_exact(length * L::COUNT).enumerate() {
                    let positions = block * L::COUNT..queries.queries.min((block + 1) * L::COUNT);
                    let lists = ApproximateLists {
                        lanes,
                        keys,
                        k,
                        tag_mask,
                        error_bound: self.distance.error_bound(queries.block(block)),
                    };
                    let (prefixes, mut winners) = (lists.prefixes(), lanes.int(UNDECIDED));
                    if has_equal_votes {
                        let relevant = &keys[..prefixes.doubtful_ranks.end * L::COUNT];
                        let listed = ListedClasses {
                            tags: if reranks {
                                look_up(&table.labels, relevant, tag_mask, &mut labels)
                            } else {
                                keys
                            },
                            count: table.classes,
                        };
                        winners = lists.winners(&listed, &prefixes);
                        answers.classes[positions.clone()].copy_from_slice(&winners.as_slice()[..positions.len()]);
                    }
                    if reranks {
                        let is_listed = winners.simd_eq(UNDECIDED) & prefixes.possible.simd_lt(length as i32);
                        for lane in set_bits(is_listed.to_bitmask() & ((1 << positions.len()) - 1)) {
                            let query = ListedQuery {
                                position: positions.start + lane,
                                keys: &keys[lane..],
                                certain: prefixes.certain[lane] as usize,
                                possible: prefixes.possible[lane] as usize,
                            };
                            reranker.add(queries.block(block).row::<L>(lane), query);
                        }
                    }
                }
            },
        );
        let reranked = reranker.pairs();
        reranker.answer(&mut answers);
        (answers, reranked)
    }

    /// How many keys beyond k to keep for re-ranking. With more columns, rows and neighbours, distances lie closer
    /// together, so more of them are possible. With very many columns, a longer list adds almost nothing to the cost.
    fn extra_keys(&self) -> usize {
        let is_large = self.features.len() >= 400 && self.table.rows >= 1600;
        let is_very_wide = self.features.len() >= 2000;
        self.k / 8 + if is_large || is_very_wide { 7 } else { 3 }
    }
}

/// Writes into `out` the label of the row that each key is tagged with.
#[inline(always)]
fn look_up<'a>(labels: &[i32], keys: &[i32], tag_mask: i32, out: &'a mut [i32]) -> &'a [i32] {
    let last = labels.len() - 1;
    for (label, key) in out.iter_mut().zip(keys) {
        *label = labels[last.min((key & tag_mask) as usize)];
    }
    out
}
