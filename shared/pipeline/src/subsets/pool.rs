//! Screens the features down to a pool of the most relevant, without near-copies.
//!
//! It works on terms: a number is one term, and each level of a category and the gaps of a feature are one more each.

use std::ops::Range;

use ndarray::Array2;
use swarmsift_data::split::shuffle_labels;
use swarmsift_data::{Samples, Targets};
use swarmsift_models::encoding;
use swarmsift_models::linalg::{add_scaled, dot, rows_of, rows_of_mut};
use swarmsift_models::regression::centred;
use swarmsift_search::toolkit::{top_scoring, vectorised};

use super::Task;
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

/// The standardised terms of all rows and features. Labels have no part in them, so all folds share them.
pub(super) struct Terms {
    /// Rows by terms.
    values: Array2<f64>,
    /// The feature of each term.
    owners: Vec<usize>,
}

impl Terms {
    pub fn new(samples: &Samples) -> Self {
        let encodings = match samples.targets().response {
            None => encoding::standardised(samples.values(), samples.categorical()),
            Some(_) => encoding::linear_terms(samples.values(), samples.categorical()),
        };
        let owners = encodings
            .iter()
            .zip(0..)
            .flat_map(|(encoding, feature)| std::iter::repeat_n(feature, encoding.width()));
        Self {
            owners: owners.collect(),
            values: encoding::encode(&encodings, samples.values()),
        }
    }

    /// For each term, the share of its variance over `rows` that lies between the classes, or that a continuous target
    /// explains. -1 if it has no variance. `targets` are those of `rows`.
    fn relevance(&self, rows: &[usize], targets: &Targets) -> Vec<f64> {
        let all_rows: Vec<&[f64]> = rows_of(&self.values).collect();
        // A continuous target is as one class, with a second sum in which each row is weighted by its value.
        let response = targets.response.as_deref().map(|response| centred(response).1);
        let mut class_sums = Array2::zeros((class_count(targets), self.owners.len()));
        let mut sums: Vec<&mut [f64]> = rows_of_mut(&mut class_sums).collect();
        let [mut totals, mut squares, mut between] = [(); 3].map(|()| vec![0.0; self.owners.len()]);
        vectorised(
            #[inline(always)]
            || {
                for (position, &row) in rows.iter().enumerate() {
                    if let Some(response) = &response {
                        add_scaled(sums[0], 1.0, all_rows[row]);
                        add_scaled(sums[1], response[position], all_rows[row]);
                    } else {
                        add_scaled(sums[targets.labels[position] as usize], 1.0, all_rows[row]);
                    }
                    for (square, value) in squares.iter_mut().zip(all_rows[row]) {
                        *square += value * value;
                    }
                }
            },
        );
        let sizes: Vec<f64> = match &response {
            Some(response) => vec![rows.len() as f64, dot(response, response).max(f64::MIN_POSITIVE)],
            None => (targets.class_counts(0..rows.len()).iter())
                .map(|&count| count.max(1) as f64)
                .collect(),
        };
        for sums in &sums[..if response.is_some() { 1 } else { sums.len() }] {
            add_scaled(&mut totals, 1.0, sums);
        }
        for (sums, size) in sums.iter().zip(sizes) {
            let share = 1.0 / size;
            for (between, sum) in between.iter_mut().zip(&**sums) {
                *between += sum * sum * share;
            }
        }
        let share = |term: usize| {
            let of_mean = totals[term] * totals[term] / rows.len() as f64;
            let variation = squares[term] - of_mean;
            if variation > 1e-9 {
                (between[term] - of_mean) / variation
            } else {
                -1.0
            }
        };
        (0..self.owners.len()).map(share).collect()
    }
}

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
        let relevance = terms.relevance(rows, &targets);
        let ranked = top_scoring(&relevance, relevance.len());
        let cutoffs = cutoffs(terms, rows, &targets, &ranked, &relevance, task.seed);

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
fn cutoffs(
    terms: &Terms,
    rows: &[usize],
    targets: &Targets,
    ranked: &[usize],
    relevance: &[f64],
    seed: u64,
) -> [f64; 2] {
    let (shuffles, mut by_chance) = ((NULL_SCORES / relevance.len().max(1)).clamp(2, 20), Vec::new());
    for shuffle in 0..shuffles as u64 {
        let shuffled = shuffle_labels(targets, seed.wrapping_add(shuffle));
        by_chance.extend(terms.relevance(rows, &shuffled));
    }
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
