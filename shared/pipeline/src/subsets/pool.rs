//! Screens the features down to a pool of the most relevant, without near-copies.
//!
//! It works on terms: a number is one term, and each level of a category and the gaps of a feature are one more each.

use std::ops::Range;

use ndarray::Array2;
use swarmsift_data::Targets;
use swarmsift_data::split::shuffle_labels;
use swarmsift_models::linalg::dot;
use swarmsift_search::toolkit::{top_scoring, vectorised};

use super::Task;
use super::terms::Terms;
use crate::canonical::{class_count, subsample};

const MAX_ROWS: usize = 2000;
/// The pool has a term for each row, within these bounds.
const MIN_TERMS: usize = 400;
const MAX_TERMS: usize = 800;
/// It looks at no more than this many terms for each that the pool can hold.
const LOOK_AHEAD: usize = 3;
/// Terms that correlate at least this strongly are near-copies.
const NEAR_COPY: f64 = 0.95;
/// The most near-copies that are set aside.
const MAX_COPIES: usize = 200;
/// The labels are shuffled until about this many relevances by chance are known, but 2 to 20 times.
const NULL_SCORES: usize = 2000;
/// The false discovery rates of the terms that are plausible, and of those that are supported.
const PLAUSIBLE_RATE: f64 = 0.2;
const SUPPORTED_RATE: f64 = 0.05;

/// The terms that the selection methods look at, on at most [`MAX_ROWS`] rows.
pub(super) struct Pool {
    /// Terms by rows: those of the kept features, the free ones, and then near-copies of those. None is constant.
    pub values: Array2<f64>,
    /// The feature of each term.
    pub owners: Vec<usize>,
    /// The number of terms of kept features.
    pub kept: usize,
    /// The number of free terms. They are in order of relevance.
    free: usize,
    /// How many free terms differ between the classes by more than shuffled labels make them, at [`PLAUSIBLE_RATE`].
    pub plausible: usize,
    /// The same at [`SUPPORTED_RATE`].
    pub supported: usize,
    /// For each near-copy, the term that it copies.
    pub originals: Vec<usize>,
    /// The number of tests to correct for: about how many of the table's features are not near-copies.
    pub tests: f64,
    pub targets: Targets,
    /// The feature of every term of the table, most relevant first.
    ranking: Vec<usize>,
}

impl Pool {
    pub fn new(task: &Task, terms: &Terms, rows: &[usize]) -> Self {
        let targets = task.samples.select(rows, &[]).targets().clone();
        let shuffles = (NULL_SCORES / terms.owners.len().max(1)).clamp(2, 20) as u64;
        let shuffled = (0..shuffles).map(|shuffle| shuffle_labels(&targets, task.seed.wrapping_add(shuffle)));
        let mut by_chance = terms.relevances(rows, &Vec::from_iter(shuffled.chain([targets.clone()])));
        let relevance = by_chance.pop().expect("the true targets are the last");
        let ranked = top_scoring(&relevance, relevance.len());
        let cutoffs = cutoffs(terms, &ranked, &relevance, &by_chance);

        let rows = if task.balanced {
            subsample(rows, task.samples.targets(), MAX_ROWS)
        } else {
            rows[..rows.len().min(MAX_ROWS)].to_vec()
        };
        let size = rows.len().clamp(MIN_TERMS, MAX_TERMS).max(2 * task.cap());
        let (kept, free): (Vec<usize>, Vec<usize>) = ranked
            .iter()
            .partition(|&&term| task.keep.contains(&terms.owners[term]));
        let mut members = Members::default();
        for term in kept {
            members.add_unless_redundant(term, terms, &rows, f64::INFINITY);
        }
        let kept = members.terms.len();
        for &term in free.iter().take(LOOK_AHEAD * size) {
            if members.terms.len() < kept + size {
                members.add_unless_redundant(term, terms, &rows, NEAR_COPY);
            }
        }
        // Many classes need many features, even where a wide table has too few rows to show which: two each.
        let least = 1 + if task.is_wide() {
            2 * class_count(&targets).saturating_sub(2)
        } else {
            0
        };
        let [plausible, supported] = cutoffs.map(|cutoff| {
            let found = members.terms[kept..].iter().filter(|&&term| relevance[term] >= cutoff);
            found.count().max(least)
        });
        let distinct_share = members.terms.len() as f64 / (members.terms.len() + members.copies.len()).max(1) as f64;
        let (copies, originals): (Vec<usize>, Vec<usize>) = members.copies.iter().copied().take(MAX_COPIES).unzip();
        let pooled = [&members.terms[..], &copies].concat();
        Self {
            values: Array2::from_shape_fn((pooled.len(), rows.len()), |(term, row)| {
                terms.values[[rows[row], pooled[term]]]
            }),
            owners: pooled.iter().map(|&term| terms.owners[term]).collect(),
            kept,
            free: members.terms.len() - kept,
            originals,
            tests: (distinct_share * task.samples.features() as f64).max(1.0),
            plausible,
            supported,
            targets: task.samples.select(&rows, &[]).targets().clone(),
            ranking: ranked.iter().map(|&term| terms.owners[term]).collect(),
        }
    }

    /// The terms to choose among.
    pub fn free(&self) -> Range<usize> {
        self.kept..self.kept + self.free
    }

    /// The features of these terms, each once, in their order.
    pub fn features_of(&self, terms: &[usize]) -> Vec<usize> {
        let mut features = Vec::new();
        for &term in terms {
            if !features.contains(&self.owners[term]) {
                features.push(self.owners[term]);
            }
        }
        features
    }

    /// Features with which to fill a subset, best first, with repeats. Near-copies come after the whole pool.
    pub fn reserves(&self) -> impl Iterator<Item = usize> {
        self.owners.iter().chain(&self.ranking).copied()
    }
}

/// The terms admitted so far, each with its values centred and scaled to length 1.
#[derive(Default)]
struct Members {
    terms: Vec<usize>,
    directions: Vec<Vec<f64>>,
    /// The terms that were refused as near-copies, each with the position of the member that it copies.
    copies: Vec<(usize, usize)>,
}

impl Members {
    /// Admits a term unless it is constant, or its correlation with a member reaches `limit`.
    fn add_unless_redundant(&mut self, term: usize, terms: &Terms, rows: &[usize], limit: f64) {
        let mut direction: Vec<f64> = rows.iter().map(|&row| terms.values[[row, term]]).collect();
        let mean = direction.iter().sum::<f64>() / rows.len() as f64;
        for value in direction.iter_mut() {
            *value -= mean;
        }
        let length = dot(&direction, &direction).sqrt();
        if length < 1e-6 {
            return;
        }
        for value in direction.iter_mut() {
            *value /= length;
        }
        let original = vectorised(
            #[inline(always)]
            || {
                for (position, member) in self.directions.iter().enumerate() {
                    if dot(member, &direction).abs() >= limit {
                        return Some(position);
                    }
                }
                None
            },
        );
        match original {
            None => {
                self.terms.push(term);
                self.directions.push(direction);
            }
            // The two levels of a yes/no feature mirror each other, but that is no second feature.
            Some(position) if terms.owners[self.terms[position]] == terms.owners[term] => {}
            Some(position) => self.copies.push((term, position)),
        }
    }
}

/// The least relevance of a plausible term and of a supported one. Shuffled labels estimate the false discoveries.
fn cutoffs(terms: &Terms, ranked: &[usize], relevance: &[f64], of_shuffles: &[Vec<f64>]) -> [f64; 2] {
    let (shuffles, mut by_chance) = (of_shuffles.len(), of_shuffles.concat());
    let ranked = &ranked[..ranked.len().min(LOOK_AHEAD * MAX_TERMS)];
    let lowest = ranked.last().map_or(0.0, |&term| relevance[term]);
    by_chance.retain(|&chance| chance >= lowest);
    by_chance.sort_unstable_by(|a, b| b.total_cmp(a));
    // The two levels of a yes/no feature are one discovery.
    let mut discoveries = ranked.to_vec();
    discoveries.dedup_by_key(|term| terms.owners[*term]);
    [PLAUSIBLE_RATE, SUPPORTED_RATE].map(|rate| {
        let holds = |&(count, own): &(usize, f64)| {
            by_chance.partition_point(|&chance| chance >= own) as f64 <= rate * (shuffles * count) as f64
        };
        let counted = (1..).zip(discoveries.iter().map(|&term| relevance[term]));
        counted.filter(holds).last().map_or(f64::INFINITY, |(_, own)| own)
    })
}
