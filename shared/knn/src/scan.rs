//! Brute-force search for a vector of queries at a time: all their exact distances, then the k-th, then a count.
//!
//! This decides any query, whatever its ties and whatever k, so it also finishes what a tiled search leaves undecided.

use fearless_simd::prelude::*;

use crate::answers::{Answers, Question};
use crate::block::Block;
use crate::distance::{ExactDistance, PairDistance};
use crate::lanes::{Lanes, MAX_LANES, load, one_if};
use crate::scratch::Scratch;
use crate::table::SortedTable;
use crate::tally::Tally;
use crate::ties::tied_keys;
use crate::top_k::{MAX_LISTED_K, NO_NEIGHBOUR, Selector, with_selector};

const MAX_LIST_LENGTH: usize = MAX_LISTED_K.next_multiple_of(8);

/// The answer for each of `queries`, which are in ascending order.
pub fn answer<L: Lanes>(
    lanes: L,
    table: &SortedTable,
    exact: &ExactDistance<L>,
    question: Question,
    queries: &[usize],
) -> Answers {
    let mut distances = Scratch::uncleared(table.rows.next_multiple_of(L::COUNT) * L::COUNT);
    let mut tally = Tally::new(lanes, table, question);
    let mut answers = Answers::undecided(table, question, queries.len());
    let (mut words, mut list) = (
        Scratch::uncleared(exact.gathered_len()),
        Scratch::uncleared(MAX_LIST_LENGTH * L::COUNT),
    );
    for (first, queries) in (0..).step_by(L::COUNT).zip(queries.chunks(L::COUNT)) {
        exact.gather(queries, &mut words);
        let block = Block::Gathered { queries, words: &words };
        for rows in block.other_rows::<L>(table) {
            exact.compute(block, rows.clone(), 0, &mut distances[rows.start * L::COUNT..]);
        }
        let k = match table.uniform_k() {
            Some(k) => lanes.int(k as i32),
            None => L::Ints::from_fn(lanes.simd(), |lane| table.k_for(block.row::<L>(lane)) as i32),
        };
        lanes.vectorize(
            #[inline(always)]
            || {
                block.exclude_pairs(lanes, table, 0, &mut distances);
                let scan = Scan {
                    lanes,
                    table,
                    distances: &distances,
                };
                scan.count(scan.kth(k, &mut list), &mut tally);
            },
        );
        let positions: [usize; MAX_LANES] = std::array::from_fn(|lane| first + lane);
        tally.close(&k, &positions[..queries.len()], &mut answers);
    }
    answers
}

/// The distances from one vector of queries to every row.
struct Scan<'a, L> {
    lanes: L,
    table: &'a SortedTable,
    /// One vector for each row.
    distances: &'a [i32],
}

impl<L: Lanes> Scan<'_, L> {
    #[inline(always)]
    fn kth(&self, k: L::Ints, list: &mut [i32]) -> L::Ints {
        match self.table.uniform_k() {
            Some(k @ ..=MAX_LISTED_K) => with_selector!(k, selector => self.kth_by_list(selector, k, list)),
            _ => self.kth_by_bisection(k),
        }
    }

    #[inline(always)]
    fn kth_by_list(&self, selector: impl Selector, k: usize, list: &mut [i32]) -> L::Ints {
        list[..selector.length() * L::COUNT].fill(NO_NEIGHBOUR);
        selector.insert(
            self.lanes,
            list,
            0..self.distances.len() / (4 * L::COUNT),
            #[inline(always)]
            |four| load::<L, 4>(self.lanes, &self.distances[four * 4 * L::COUNT..]),
        );
        self.lanes.ints(&list[(k - 1) * L::COUNT..])
    }

    /// The k-th smallest distance, found bit by bit as the largest value with fewer than `k` distances below it.
    #[inline(always)]
    fn kth_by_bisection(&self, k: L::Ints) -> L::Ints {
        let mut kth = self.lanes.int(0);
        for bit in (0..31).rev() {
            let (trial, mut below) = (kth | (1 << bit), self.lanes.int(0));
            for four in self.distances.chunks_exact(4 * L::COUNT) {
                for distances in load::<L, 4>(self.lanes, four) {
                    below += one_if::<L>(distances.simd_lt(trial));
                }
            }
            kth = below.simd_lt(k).select(trial, kth);
        }
        kth
    }

    /// Adds the rows that are nearer than `kth`, or tied with it, to the tally.
    #[inline(always)]
    fn count(&self, kth: L::Ints, tally: &mut Tally<L>) {
        let (lanes, table, [low, high]) = (self.lanes, self.table, tied_keys::<L>(kth));
        for run in &table.runs {
            let (mut nearer, mut beyond) = (lanes.int(0), lanes.int(0));
            for distances in self.distances[run.start * L::COUNT..run.end * L::COUNT].chunks_exact(L::COUNT) {
                nearer -= lanes.ints(distances).simd_lt(low).to_vector();
                beyond -= lanes.ints(distances).simd_gt(high).to_vector();
            }
            tally.add_counts(
                table.labels[run.start],
                nearer,
                lanes.int(run.len() as i32) - beyond - nearer,
            );
        }
        if let Some(response) = &table.response {
            for (distances, &target) in self.distances.chunks_exact(L::COUNT).zip(&response.fixed) {
                let (nearer, within) = (lanes.ints(distances).simd_lt(low), lanes.ints(distances).simd_le(high));
                tally.add_targets(target.into(), nearer, within & !nearer);
            }
        }
    }
}
