//! Turns the neighbours of a vector of queries into answers. Every route ends here, unless a vote is clear beforehand.
//!
//! All sums are of integers, so the order in which a route meets the neighbours cannot change a bit.

use fearless_simd::prelude::*;

use crate::answers::{Answers, Question};
use crate::bits::set_bits;
use crate::lanes::{Lanes, MAX_LANES};
use crate::table::SortedTable;

/// Where a neighbour stands against the k-th distance.
#[derive(Clone, Copy)]
pub enum Standing {
    /// It has a whole vote.
    Nearer,
    /// It shares the votes that are left.
    Tied,
}

/// The neighbours of one query in each lane. Each pair of numbers is indexed by [`Standing`].
pub struct Tally<'a, L: Lanes> {
    lanes: L,
    table: &'a SortedTable,
    question: Question,
    /// For each class, the number of neighbours.
    counts: Vec<[L::Ints; 2]>,
    /// For each lane, the sum of the neighbours' fixed-point targets.
    sums: [[i128; 2]; MAX_LANES],
}

impl<'a, L: Lanes> Tally<'a, L> {
    pub fn new(lanes: L, table: &'a SortedTable, question: Question) -> Self {
        Self {
            lanes,
            table,
            question,
            counts: vec![[lanes.int(0); 2]; table.classes],
            sums: [[0; 2]; MAX_LANES],
        }
    }

    /// Counts rows of one class. For a mean, [`Self::add_targets`] must get the same rows.
    #[inline(always)]
    pub fn add_counts(&mut self, class: i32, nearer: L::Ints, tied: L::Ints) {
        let counts = &mut self.counts[class as usize];
        *counts = [counts[0] + nearer, counts[1] + tied];
    }

    /// Adds a sum of targets in the lanes where its rows are nearer or tied.
    #[inline(always)]
    pub fn add_targets(&mut self, sum: i128, nearer: L::Mask32, tied: L::Mask32) {
        let tied = tied.to_bitmask();
        for lane in set_bits(nearer.to_bitmask() | tied) {
            self.sums[lane][(tied >> lane & 1) as usize] += sum;
        }
    }

    /// Adds rows to one lane, or with a `sign` of -1 takes them out.
    #[inline(always)]
    pub fn add_rows(&mut self, lane: usize, rows: impl IntoIterator<Item = usize>, standing: Standing, sign: i32) {
        let standing = standing as usize;
        let Some(response) = &self.table.response else {
            for row in rows {
                self.counts[self.table.labels[row] as usize][standing][lane] += sign;
            }
            return;
        };
        // A mean needs only the number of rows in all strata together.
        let (mut count, mut sum) = (0, 0);
        for row in rows {
            (count, sum) = (count + 1, sum + i128::from(response.fixed[row]));
        }
        self.counts[0][standing][lane] += sign * count;
        self.sums[lane][standing] += i128::from(sign) * sum;
    }

    /// Writes each lane's answer at its one of `positions`, and starts afresh. `k` is each lane's number of votes.
    pub fn close(&mut self, k: &L::Ints, positions: &[usize], answers: &mut Answers) {
        let lanes = self.lanes;
        lanes.vectorize(
            #[inline(always)]
            || {
                let (mut remaining, mut all_tied) = (*k, lanes.int(0));
                for &[nearer, tied] in &self.counts {
                    (remaining, all_tied) = (remaining - nearer, all_tied + tied);
                }
                let votes = Votes::<L> {
                    k: *k,
                    remaining,
                    tied: all_tied.max(1),
                };
                match self.question {
                    Question::Mean => self.write_means(&votes, positions, answers),
                    _ => self.write_classes(&votes, positions, answers),
                }
                self.counts.fill([lanes.int(0); 2]);
            },
        );
    }

    #[inline(always)]
    fn write_means(&mut self, votes: &Votes<L>, positions: &[usize], answers: &mut Answers) {
        let response = self.table.response.as_ref().expect("a mean is of a continuous target");
        let sums = std::mem::take(&mut self.sums);
        for (lane, (&position, [nearer, mut tied])) in positions.iter().zip(sums).enumerate() {
            if tied != 0 && votes.remaining[lane] != votes.tied[lane] {
                tied = tied * i128::from(votes.remaining[lane]) / i128::from(votes.tied[lane]);
            }
            answers.classes[position] = 0;
            answers.values[position] = response.mean(nearer + tied, votes.k[lane]);
        }
    }

    #[inline(always)]
    fn write_classes(&self, votes: &Votes<L>, positions: &[usize], answers: &mut Answers) {
        let [k, remaining, all_tied] = [votes.k, votes.remaining, votes.tied].map(widen::<L>);
        let (mut winners, mut best) = ([0; MAX_LANES], [0.0; MAX_LANES]);
        for (class, (&[nearer, tied], &divisor)) in self.counts.iter().zip(&self.table.vote_divisors).enumerate() {
            if (nearer | tied).simd_eq(0).all_true() {
                continue;
            }
            // One division of whole numbers, so that equal fractions give equal floats.
            let (nearer, tied, mut scores) = (widen::<L>(nearer), widen::<L>(tied), [0.0; MAX_LANES]);
            for lane in 0..L::COUNT {
                let parts = nearer[lane] * all_tied[lane] + tied[lane] * remaining[lane];
                scores[lane] = parts / (k[lane] * all_tied[lane] * divisor);
                let wins = scores[lane] > best[lane];
                winners[lane] = if wins { class } else { winners[lane] };
                best[lane] = if wins { scores[lane] } else { best[lane] };
            }
            if self.question == Question::Shares {
                for (&position, score) in positions.iter().zip(scores) {
                    answers.values_mut(position)[class] = score;
                }
            }
        }
        for (&position, winner) in positions.iter().zip(winners) {
            answers.classes[position] = winner as i32;
            if self.table.rule.is_balanced {
                let shares = answers.values_mut(position);
                let total: f64 = shares.iter().sum();
                shares.iter_mut().for_each(|share| *share /= total);
            }
        }
    }
}

/// For each lane, `remaining` of the `k` votes are shared among `tied` rows.
struct Votes<L: Lanes> {
    k: L::Ints,
    remaining: L::Ints,
    tied: L::Ints,
}

#[inline(always)]
fn widen<L: Lanes>(counts: L::Ints) -> [f64; MAX_LANES] {
    let mut wide = [0.0; MAX_LANES];
    for (wide, &count) in wide.iter_mut().zip(counts.as_slice()) {
        *wide = f64::from(count);
    }
    wide
}
