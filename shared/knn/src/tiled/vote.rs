//! What a top-k list of approximate distances proves: which rows can be neighbours, and often which class wins.
//!
//! A key is only near its row's distance, but each key has a *cutoff*: a row whose key is above it is certainly further,
//! and too far to be tied. A row whose cutoff is below key k + 1 is *certain*, and has a whole vote. The remaining votes
//! go, at most one each, to the other *possible* rows: those within the cutoff of key k. If the last key is possible, so
//! are the rows that are not on the list. A class is accepted only if the least that it can get beats the most that any
//! other class can.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::answers::UNDECIDED;
use crate::distance::quantizer::ErrorBound;
use crate::lanes::{Lanes, one_if};
use crate::ties::MAX_TIED_ULPS;
use crate::top_k::{MAX_LISTED_K, NO_NEIGHBOUR};

/// The bits of a [`ranking`] below its votes.
const CLASS_BITS: u32 = NO_NEIGHBOUR.ilog2() - MAX_LISTED_K.ilog2();
/// The most classes that a vote can have here.
pub const MAX_CLASSES: usize = 1 << CLASS_BITS;

/// The top-k lists of one block of queries: a vector for each rank, and more ranks than `k`.
pub struct ApproximateLists<'a, L> {
    pub lanes: L,
    pub keys: &'a [i32],
    pub k: usize,
    pub tag_mask: i32,
    pub error_bound: Option<ErrorBound>,
}

/// For each lane, how many of the first keys are certain, and how many are certain or possible.
pub struct Prefixes<L: Lanes> {
    pub certain: L::Ints,
    pub possible: L::Ints,
    /// The least of `certain` and the greatest of `possible`.
    pub doubtful_ranks: Range<usize>,
}

/// The classes of the listed rows.
pub struct ListedClasses<'a> {
    /// Laid out as the keys are, with the class under the tag mask.
    pub tags: &'a [i32],
    /// The number of classes in the table.
    pub count: usize,
}

impl<L: Lanes> ApproximateLists<'_, L> {
    #[inline(always)]
    pub fn prefixes(&self) -> Prefixes<L> {
        let (k, is_query) = (self.k, self.key(0).simd_ne(NO_NEIGHBOUR));
        let (mut certain, mut possible) = (self.lanes.int(k as i32), self.lanes.int(k as i32));
        let (reach, mut ranks) = (self.cutoff(k - 1), k..k);
        while ranks.end < self.length() {
            let is_possible = self.key(ranks.end).simd_le(reach) & is_query;
            if !is_possible.any_true() {
                break;
            }
            (possible, ranks.end) = (possible + one_if::<L>(is_possible), ranks.end + 1);
        }
        while ranks.start > 0 && ranks.end > k {
            let is_doubtful = self.key(k).simd_le(self.cutoff(ranks.start - 1)) & is_query;
            if !is_doubtful.any_true() {
                break;
            }
            (certain, ranks.start) = (certain - one_if::<L>(is_doubtful), ranks.start - 1);
        }
        Prefixes {
            certain,
            possible,
            doubtful_ranks: ranks,
        }
    }

    /// The class that exact distances must give when all votes are equal, or [`UNDECIDED`].
    #[inline(always)]
    pub fn winners(&self, classes: &ListedClasses, prefixes: &Prefixes<L>) -> L::Ints {
        let (lanes, ranks) = (self.lanes, prefixes.doubtful_ranks.clone());
        let mut best = lanes.int(0);
        for index in 0..classes.count.min(self.k) {
            let class = self.candidate(classes, self.k, index);
            best = best.max(ranking::<L>(class, self.count(classes, class, self.k)));
        }
        let leader = !best & (MAX_CLASSES as i32 - 1);
        if ranks.is_empty() {
            return leader;
        }

        let remaining = lanes.int(self.k as i32) - prefixes.certain;
        let unlisted = prefixes.possible.simd_eq(self.length() as i32).to_vector() & remaining;
        let [certain, doubtful] = self.certain_and_doubtful(classes, leader, prefixes);
        let doubtful_of_others = prefixes.possible - prefixes.certain - doubtful + unlisted;
        let min_votes = certain + (remaining - doubtful_of_others).max(0);
        let mut is_decided = min_votes.simd_gt(unlisted);
        for index in 0..classes.count.min(ranks.end) {
            let rival = self.candidate(classes, ranks.end, index);
            let [certain, doubtful] = self.certain_and_doubtful(classes, rival, prefixes);
            let max_votes = certain + remaining.min(doubtful + unlisted);
            is_decided &=
                rival.simd_eq(leader) | ranking::<L>(leader, min_votes).simd_gt(ranking::<L>(rival, max_votes));
        }
        is_decided.select(leader, lanes.int(UNDECIDED))
    }

    #[inline(always)]
    fn length(&self) -> usize {
        self.keys.len() / L::COUNT
    }

    #[inline(always)]
    fn key(&self, rank: usize) -> L::Ints {
        self.lanes.ints(&self.keys[rank * L::COUNT..])
    }

    #[inline(always)]
    fn cutoff(&self, rank: usize) -> L::Ints {
        let highest = self.key(rank) | self.tag_mask;
        match self.error_bound {
            Some(error_bound) => error_bound.cutoff::<L>(highest) | self.tag_mask,
            None => (highest.min(NO_NEIGHBOUR - MAX_TIED_ULPS) + MAX_TIED_ULPS) | self.tag_mask,
        }
    }

    #[inline(always)]
    fn class(&self, classes: &ListedClasses, rank: usize) -> L::Ints {
        self.lanes.ints(&classes.tags[rank * L::COUNT..]) & self.tag_mask
    }

    /// Goes through the classes of the first `ranks` keys: by class or by rank, whichever are fewer.
    #[inline(always)]
    fn candidate(&self, classes: &ListedClasses, ranks: usize, index: usize) -> L::Ints {
        if classes.count <= ranks {
            self.lanes.int(index as i32)
        } else {
            self.class(classes, index)
        }
    }

    /// How many of the first `ranks` keys have this class.
    #[inline(always)]
    fn count(&self, classes: &ListedClasses, class: L::Ints, ranks: usize) -> L::Ints {
        let mut count = self.lanes.int(0);
        for tags in classes.tags[..ranks * L::COUNT].chunks_exact(L::COUNT) {
            count -= (self.lanes.ints(tags) & self.tag_mask).simd_eq(class).to_vector();
        }
        count
    }

    /// How many rows of this class are certain, and how many others are possible.
    #[inline(always)]
    fn certain_and_doubtful(&self, classes: &ListedClasses, class: L::Ints, prefixes: &Prefixes<L>) -> [L::Ints; 2] {
        let mut certain = self.count(classes, class, prefixes.doubtful_ranks.start);
        let mut possible = certain;
        for rank in prefixes.doubtful_ranks.clone() {
            let has_class = self.class(classes, rank).simd_eq(class);
            certain += one_if::<L>(has_class & prefixes.certain.simd_gt(rank as i32));
            possible += one_if::<L>(has_class & prefixes.possible.simd_gt(rank as i32));
        }
        [certain, possible - certain]
    }
}

/// A number that is higher for more votes, and among equal votes for a lower class.
#[inline(always)]
fn ranking<L: Lanes>(class: L::Ints, votes: L::Ints) -> L::Ints {
    (votes << CLASS_BITS) | (!class & (MAX_CLASSES as i32 - 1))
}
