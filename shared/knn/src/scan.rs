//! Brute-force search for a vector of queries at a time: all their exact distances, then the k-th, then a count.
//!
//! This decides any query, whatever its ties and whatever k, so it also finishes what a tiled search leaves undecided.

use fearless_simd::prelude::*;

use crate::distance::{ExactDistance, ROW_UNROLL};
use crate::lanes::{Lanes, MAX_LANES, fill_lanes, one_if};
use crate::scratch::Scratch;
use crate::table::SortedTable;
use crate::ties::tied_keys;
use crate::top_k::{self, NO_NEIGHBOUR, TopK, with_length};
use crate::vote_counter::VoteCounter;

/// The class of each of `queries`, which are in ascending order.
pub fn classify<L: Lanes>(lanes: L, table: &SortedTable, exact: &ExactDistance<L>, queries: &[usize]) -> Vec<i32> {
    let mut distances = Scratch::uncleared(table.rows.next_multiple_of(ROW_UNROLL) * L::COUNT);
    let (mut counter, mut classes) = (
        VoteCounter::new(lanes, table.classes),
        Vec::with_capacity(queries.len()),
    );
    for batch in queries.chunks(L::COUNT) {
        let queries = fill_lanes(batch);
        let gathered = exact.gather(&queries[..L::COUNT]);
        let (first, last) = (table.fold_rows(queries[0]), table.fold_rows(queries[L::COUNT - 1]));
        let shared_fold = if first == last { first } else { 0..0 };
        for rows in [0..shared_fold.start, shared_fold.end..table.rows] {
            let out = &mut distances[rows.start / ROW_UNROLL * ROW_UNROLL * L::COUNT..];
            exact.compute_against(&gathered, rows, 0, out);
        }
        let mut scan = Scan {
            lanes,
            table,
            queries,
            distances: &mut distances,
        };
        let winners = lanes.vectorize(
            #[inline(always)]
            || scan.winners(&mut counter),
        );
        classes.extend_from_slice(&winners.as_slice()[..batch.len()]);
    }
    classes
}

/// The distances from one vector of queries to every row.
struct Scan<'a, L> {
    lanes: L,
    table: &'a SortedTable,
    queries: [usize; MAX_LANES],
    /// One vector for each row.
    distances: &'a mut [i32],
}

impl<L: Lanes> Scan<'_, L> {
    /// The class of each query.
    #[inline(always)]
    fn winners(&mut self, counter: &mut VoteCounter<L>) -> L::Ints {
        let (lanes, table) = (self.lanes, self.table);
        self.exclude_own_folds();
        let (k, kth) = match table.uniform_k() {
            Some(k @ ..=top_k::MAX_TOP_K) => (lanes.int(k as i32), with_length!(k, N => self.top_k::<N>().0[k - 1])),
            _ => {
                let k = lanes.ints(&self.queries.map(|query| table.k_for(query) as i32));
                (k, self.kth_by_bisection(k))
            }
        };
        let [low, high] = tied_keys::<L>(kth);
        for run in &table.runs {
            let (mut nearer, mut within) = (lanes.int(0), lanes.int(0));
            let fours = self.distances[run.start * L::COUNT..run.end * L::COUNT].chunks_exact(4 * L::COUNT);
            for distances in fours.remainder().chunks_exact(L::COUNT) {
                nearer += one_if::<L>(lanes.ints(distances).simd_lt(low));
                within += one_if::<L>(lanes.ints(distances).simd_le(high));
            }
            for four in fours {
                for distances in TopK::<L, 4>::load(lanes, four).0 {
                    nearer += one_if::<L>(distances.simd_lt(low));
                    within += one_if::<L>(distances.simd_le(high));
                }
            }
            counter.add(table.labels[run.start], nearer, within - nearer);
        }
        counter.take_winners(k)
    }

    /// Sets the distances to padding, and to the rows of each query's own fold, to [`NO_NEIGHBOUR`].
    #[inline(always)]
    fn exclude_own_folds(&mut self) {
        let (lanes, table) = (self.lanes, self.table);
        let folds = lanes.ints(&self.queries.map(|query| table.folds[query]));
        let rows = table.fold_rows(self.queries[0]).start..table.fold_rows(self.queries[L::COUNT - 1]).end;
        let distances = self.distances[rows.start * L::COUNT..].chunks_exact_mut(L::COUNT);
        for (distances, &fold) in distances.zip(&table.folds[rows]) {
            folds
                .simd_eq(fold)
                .select(lanes.int(NO_NEIGHBOUR), lanes.ints(distances))
                .store_slice(distances);
        }
        self.distances[table.rows * L::COUNT..].fill(NO_NEIGHBOUR);
    }

    #[inline(always)]
    fn top_k<const N: usize>(&self) -> TopK<L, N> {
        let mut list = TopK::empty(self.lanes);
        for distances in self.distances.chunks_exact(4 * L::COUNT) {
            list.insert_four(TopK::<L, 4>::load(self.lanes, distances).0);
        }
        list
    }

    /// The k-th smallest distance, found bit by bit as the largest value with fewer than `k` distances below it.
    #[inline(always)]
    fn kth_by_bisection(&self, k: L::Ints) -> L::Ints {
        let mut kth = self.lanes.int(0);
        for bit in (0..31).rev() {
            let (trial, mut below) = (kth | (1 << bit), self.lanes.int(0));
            for four in self.distances.chunks_exact(4 * L::COUNT) {
                for distances in TopK::<L, 4>::load(self.lanes, four).0 {
                    below += one_if::<L>(distances.simd_lt(trial));
                }
            }
            kth = below.simd_lt(k).select(trial, kth);
        }
        kth
    }
}
