//! The majority vote from approximate distances: a class is accepted only if no error within the bound could change it.
//!
//! A row that is certainly nearer than key k + 1 is *certain*, and has a full vote. The remaining votes go, at most one
//! each, to the *uncertain* rows: the others that are not certainly further than key k. If the last key is uncertain,
//! so are the rows that are not on the list.

use fearless_simd::prelude::*;

use super::UNDECIDED;
use crate::distance::quantizer::ErrorBound;
use crate::lanes::{Lanes, one_if};
use crate::ties::MAX_TIED_ULPS;
use crate::top_k::{MAX_TOP_K, NO_NEIGHBOUR};

/// The vote of one block of queries, from their top-k lists: a vector for each rank, and more ranks than `k`.
pub struct ApproximateVote<'a, L> {
    pub lanes: L,
    pub keys: &'a [i32],
    /// Laid out as the keys are, with the class in the `tag_mask`.
    pub classes: &'a [i32],
    pub k: usize,
    pub tag_mask: i32,
    pub error_bound: Option<ErrorBound>,
}

/// The result of a vote, for each lane.
pub struct VoteResult<L: Lanes> {
    /// The class that exact distances must give, or [`UNDECIDED`].
    pub class: L::Ints,
    /// The number of certain keys, which come first.
    pub certain: L::Ints,
    /// The number of uncertain keys, which follow them.
    pub uncertain: L::Ints,
}

impl<L: Lanes> ApproximateVote<'_, L> {
    pub fn result(&self) -> VoteResult<L> {
        self.lanes.vectorize(
            #[inline(always)]
            || self.decide(),
        )
    }

    #[inline(always)]
    fn decide(&self) -> VoteResult<L> {
        let (plurality, kth_cutoff) = (self.plurality(), self.cutoff(self.k - 1));
        let padding = self.key(0).simd_eq(NO_NEIGHBOUR);
        if (self.key(self.k).simd_gt(kth_cutoff) | padding).all_true() {
            return VoteResult {
                class: plurality,
                certain: self.lanes.int(self.k as i32),
                uncertain: self.lanes.int(0),
            };
        }
        self.bound_votes(plurality, kth_cutoff)
    }

    #[inline(always)]
    fn key(&self, rank: usize) -> L::Ints {
        self.lanes.ints(&self.keys[rank * L::COUNT..])
    }

    #[inline(always)]
    fn class(&self, rank: usize) -> L::Ints {
        self.lanes.ints(&self.classes[rank * L::COUNT..]) & self.tag_mask
    }

    /// The key above which a row is certainly further than the row at `rank`, and cannot share a tie with it.
    #[inline(always)]
    fn cutoff(&self, rank: usize) -> L::Ints {
        let highest = self.key(rank) | self.tag_mask;
        match self.error_bound {
            Some(error_bound) => error_bound.cutoff::<L>(highest) | self.tag_mask,
            None => (highest.min(NO_NEIGHBOUR - MAX_TIED_ULPS) + MAX_TIED_ULPS) | self.tag_mask,
        }
    }

    /// The most frequent class among the first k keys. A tie goes to the lowest class.
    #[inline(always)]
    fn plurality(&self) -> L::Ints {
        let (mut plurality, mut max_votes) = (self.lanes.int(0), self.lanes.int(0));
        for rank in 0..self.k {
            // Counting onwards is enough: a class gets its full count at its first key.
            let (class, mut votes) = (self.class(rank), self.lanes.int(1));
            for later in rank + 1..self.k {
                votes += one_if::<L>(self.class(later).simd_eq(class));
            }
            plurality = beats::<L>((class, votes), (plurality, max_votes)).select(class, plurality);
            max_votes = max_votes.max(votes);
        }
        plurality
    }

    /// Accepts the plurality class if the fewest votes that it can get beat the most that any other class can.
    #[inline(always)]
    fn bound_votes(&self, plurality: L::Ints, kth_cutoff: L::Ints) -> VoteResult<L> {
        let zero = self.lanes.int(0);
        let (mut certain, mut uncertain) = ([zero; MAX_TOP_K], [zero; MAX_TOP_K]);
        let (mut total_certain, mut total_uncertain, mut relevant_ranks) = (zero, zero, 0);
        for rank in 0..self.keys.len() / L::COUNT {
            if rank < self.k {
                certain[rank] = one_if::<L>(self.key(self.k).simd_gt(self.cutoff(rank)));
            }
            let within = self.key(rank).simd_le(kth_cutoff);
            uncertain[rank] = one_if::<L>(within) - certain[rank];
            (total_certain, total_uncertain) = (total_certain + certain[rank], total_uncertain + uncertain[rank]);
            relevant_ranks += usize::from(within.any_true());
        }
        let remaining = self.lanes.int(self.k as i32) - total_certain;
        let unlisted = uncertain[self.keys.len() / L::COUNT - 1] * remaining;
        let (certain, uncertain) = (&certain[..relevant_ranks], &uncertain[..relevant_ranks]);

        let uncertain_of_others = total_uncertain - self.sum_of_class(plurality, uncertain) + unlisted;
        let min_votes = self.sum_of_class(plurality, certain) + (remaining - uncertain_of_others).max(0);
        let mut is_decided = min_votes.simd_gt(unlisted);
        for rank in 0..relevant_ranks {
            let rival = self.class(rank);
            let max_votes =
                self.sum_of_class(rival, certain) + remaining.min(self.sum_of_class(rival, uncertain) + unlisted);
            is_decided &= rival.simd_eq(plurality) | beats::<L>((plurality, min_votes), (rival, max_votes));
        }
        VoteResult {
            class: is_decided.select(plurality, self.lanes.int(UNDECIDED)),
            certain: total_certain,
            uncertain: total_uncertain,
        }
    }

    /// The sum of `by_rank` over the ranks that have this class.
    #[inline(always)]
    fn sum_of_class(&self, class: L::Ints, by_rank: &[L::Ints]) -> L::Ints {
        let mut sum = self.lanes.int(0);
        for (classes, &count) in self.classes.chunks_exact(L::COUNT).zip(by_rank) {
            sum += (self.lanes.ints(classes) & self.tag_mask).simd_eq(class).to_vector() & count;
        }
        sum
    }
}

/// Whether a class wins against a rival: with more votes, or with as many and a lower index.
#[inline(always)]
fn beats<L: Lanes>((class, votes): (L::Ints, L::Ints), (rival, rival_votes): (L::Ints, L::Ints)) -> L::Mask32 {
    votes.simd_gt(rival_votes) | (votes.simd_eq(rival_votes) & class.simd_lt(rival))
}
