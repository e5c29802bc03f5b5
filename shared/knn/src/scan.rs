//! Brute-force search for a vector of queries at a time: all their exact distances, then the k-th, then a count.
//!
//! This decides any query, whatever its ties and whatever k, so it also finishes what a tiled search leaves undecided.

use fearless_simd::prelude::*;

use crate::answers::{Answers, Question};
use crate::block::QueryBlocks;
use crate::distance::{ExactDistance, PairDistance};
use crate::lanes::{Lanes, MAX_LANES, fill_lanes, load, one_if};
use crate::scratch::Scratch;
use crate::table::SortedTable;
use crate::tally::Tally;
use crate::ties::tied_keys;
use crate::top_k::{MAX_LISTED_K, NO_NEIGHBOUR, Selector, with_selector};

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
    for (first, queries) in (0..).step_by(L::COUNT).zip(queries.chunks(L::COUNT)) {
        let blocks = QueryBlocks::gather::<L>(exact, queries);
        let block = blocks.block(0);
        for rows in block.other_rows::<L>(table) {
            exact.compute(block, rows.clone(), 0, &mut distances[rows.start * L::COUNT..]);
        }
        let k = lanes.ints(&fill_lanes(queries).map(|query| table.k_for(query) as i32));
        lanes.vectorize(
            #[inline(always)]
            || {
                block.exclude_pairs(lanes, table, 0, &mut distances);
                let scan = Scan {
                    lanes,
                    table,
                    distances: &distances,
                };
                scan.count(scan.kth(k), &mut tally);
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
    fn kth(&self, k: L::Ints) -> L::Ints {
        match self.table.uniform_k() {
            Some(k @ ..=MAX_LISTED_K) => with_selector!(k, selector => self.kth_by_list(selector, k)),
            _ => self.kth_by_bisection(k),
        }
    }

    #[inline(always)]
    fn kth_by_list(&self, selector: impl Selector, k: usize) -> L::Ints {
        let mut list = Scratch::filled(selector.length() * L::COUNT, NO_NEIGHBOUR);
        selector.insert(
            self.lanes,
            &mut list,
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
            let (mut nearer, mut within) = (lanes.int(0), lanes.int(0));
            let fours = self.distances[run.start * L::COUNT..run.end * L::COUNT].chunks_exact(4 * L::COUNT);
            for distances in fours.remainder().chunks_exact(L::COUNT) {
                nearer += one_if::<L>(lanes.ints(distances).simd_lt(low));
                within += one_if::<L>(lanes.ints(distances).simd_le(high));
            }
            for four in fours {
                for distances in load::<L, 4>(lanes, four) {
                    nearer += one_if::<L>(distances.simd_lt(low));
                    within += one_if::<L>(distances.simd_le(high));
                }
            }
            tally.add_counts(table.labels[run.start], nearer, within - nearer);
        }
        if let Some(response) = &table.response {
            for (distances, &target) in self.distances.chunks_exact(L::COUNT).zip(&response.fixed) {
                let (nearer, within) = (lanes.ints(distances).simd_lt(low), lanes.ints(distances).simd_le(high));
                tally.add_targets(target.into(), nearer, within & !nearer);
            }
        }
    }
}
