//! Tiled brute-force search: keeps each query's top k as its distances are computed, and answers where the distances'
//! error cannot change the answer.

mod rerank;
mod tiles;
mod vote;

use fearless_simd::prelude::*;

use self::rerank::Reranker;
use self::tiles::{Tiles, TopKLists};
use self::vote::{ApproximateLists, ListedClasses, MAX_CLASSES};
use crate::answers::{Answers, Question, UNDECIDED};
use crate::block::QueryBlocks;
use crate::distance::PairDistance;
use crate::lanes::{Lanes, set_bits};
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
    /// The answer for each query. Some may be left undecided.
    ///
    /// Keys are tagged with classes if that is enough, since those take few bits and need no look-up. Otherwise they are
    /// tagged with row indices, so that the possible neighbours can be re-ranked by their exact distances.
    pub fn answer(&self, queries: &QueryBlocks) -> Answers {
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

        let (row, error_bound) = (|key: &i32| (key & tag_mask) as usize, self.distance.error_bound());
        let mut answers = Answers::undecided(table, self.question, queries.queries);
        let (mut reranker, mut labels) = (Reranker::default(), Scratch::uncleared(length * L::COUNT));
        lanes.vectorize(
            #[inline(always)]
            || {
                let blocks = keys
                    .chunks_exact(length * L::COUNT)
                    .zip(answers.classes.chunks_mut(L::COUNT));
                for (block, (keys, classes)) in blocks.enumerate() {
                    let lists = ApproximateLists {
                        lanes,
                        keys,
                        k,
                        tag_mask,
                        error_bound,
                    };
                    let (prefixes, mut winners) = (lists.prefixes(), lanes.int(UNDECIDED));
                    if has_equal_votes {
                        if reranks {
                            for (label, key) in labels.iter_mut().zip(keys) {
                                *label = table.labels[row(key).min(table.labels.len() - 1)];
                            }
                        }
                        let listed = ListedClasses {
                            tags: if reranks { &labels } else { keys },
                            count: table.classes,
                        };
                        winners = lists.winners(&listed, &prefixes);
                        classes.copy_from_slice(&winners.as_slice()[..classes.len()]);
                    }
                    if reranks {
                        let is_listed = winners.simd_eq(UNDECIDED) & prefixes.possible.simd_lt(length as i32);
                        for lane in set_bits(is_listed.to_bitmask() & ((1 << classes.len()) - 1)) {
                            let rows = keys[lane..].iter().step_by(L::COUNT).map(row);
                            reranker.add(
                                (block * L::COUNT + lane, queries.block(block).row::<L>(lane)),
                                rows.take(prefixes.possible[lane] as usize),
                                prefixes.certain[lane] as usize,
                            );
                        }
                    }
                }
            },
        );
        reranker.answer(self, &mut answers);
        answers
    }

    /// How many keys beyond k to keep for re-ranking. With more columns, rows and neighbours, distances lie closer
    /// together, so more of them are possible. With very many columns, a longer list adds almost nothing to the cost.
    fn extra_keys(&self) -> usize {
        let is_large = self.features.len() >= 400 && self.table.rows >= 1600;
        let is_very_wide = self.features.len() >= 2000;
        self.k / 8 + if is_large || is_very_wide { 7 } else { 3 }
    }
}
