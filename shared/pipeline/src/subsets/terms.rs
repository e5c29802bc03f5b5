//! The standardised terms of a table, and how much each tells of the target.

use ndarray::Array2;
use swarmsift_data::{Samples, Targets};
use swarmsift_models::encoding;
use swarmsift_models::linalg::{add_scaled, dot, rows_of};
use swarmsift_models::regression::centred;
use swarmsift_search::toolkit::vectorised;

use crate::canonical::class_count;

/// The terms whose sums stay in cache while the rows go by.
const BLOCK: usize = 512;

/// The standardised terms of all rows and features. Labels have no part in them, so all folds share them.
pub(super) struct Terms {
    /// Rows by terms.
    pub values: Array2<f64>,
    /// The feature of each term.
    pub owners: Vec<usize>,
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

    /// For each of `targets`, which are those of `rows`, the relevance of each term: the share of its variance that
    /// lies between the classes, or that a continuous target explains. It is -1 if the term has no variance.
    pub fn relevances(&self, rows: &[usize], targets: &[Targets]) -> Vec<Vec<f64>> {
        let all_rows: Vec<&[f64]> = rows_of(&self.values).collect();
        let mut tallies: Vec<Tally> = targets.iter().map(Tally::new).collect();
        for first in (0..self.owners.len()).step_by(BLOCK) {
            let block = first..self.owners.len().min(first + BLOCK);
            let mut squares = vec![0.0; block.len()];
            vectorised(
                #[inline(always)]
                || {
                    for (position, &row) in rows.iter().enumerate() {
                        let values = &all_rows[row][block.clone()];
                        for (square, value) in squares.iter_mut().zip(values) {
                            *square += value * value;
                        }
                        for tally in &mut tallies {
                            tally.add(position, values);
                        }
                    }
                },
            );
            for tally in &mut tallies {
                tally.finish_block(&squares);
            }
        }
        tallies.into_iter().map(|tally| tally.relevances).collect()
    }
}

/// The sums of a block of terms over each class.
///
/// A continuous target is as one class, with a second sum in which each row is weighted by its centred value.
struct Tally<'a> {
    labels: &'a [u32],
    response: Option<Vec<f64>>,
    sums: Vec<[f64; BLOCK]>,
    /// For each of `sums`, the sum of its rows' squared weights.
    sizes: Vec<f64>,
    /// Those of the finished blocks.
    relevances: Vec<f64>,
}

impl<'a> Tally<'a> {
    fn new(targets: &'a Targets) -> Self {
        let response = targets.response.as_deref().map(|response| centred(response).1);
        let sizes = match &response {
            Some(response) => vec![targets.rows() as f64, dot(response, response).max(f64::MIN_POSITIVE)],
            None => (targets.class_counts(0..targets.rows()).iter())
                .map(|&count| count.max(1) as f64)
                .collect(),
        };
        Self {
            labels: &targets.labels,
            response,
            sums: vec![[0.0; BLOCK]; class_count(targets)],
            sizes,
            relevances: Vec::new(),
        }
    }

    #[inline(always)]
    fn add(&mut self, row: usize, values: &[f64]) {
        if let Some(response) = &self.response {
            add_scaled(&mut self.sums[0], 1.0, values);
            add_scaled(&mut self.sums[1], response[row], values);
        } else {
            add_scaled(&mut self.sums[self.labels[row] as usize], 1.0, values);
        }
    }

    fn finish_block(&mut self, squares: &[f64]) {
        let classes = if self.response.is_some() { 1 } else { self.sums.len() };
        for (term, squares) in squares.iter().enumerate() {
            let total: f64 = self.sums[..classes].iter().map(|sums| sums[term]).sum();
            let parts = self.sums.iter().zip(&self.sizes);
            let between: f64 = parts.map(|(sums, size)| sums[term] * sums[term] * (1.0 / size)).sum();
            let of_mean = total * total / self.labels.len() as f64;
            let variation = squares - of_mean;
            (self.relevances).push(if variation > 1e-9 {
                (between - of_mean) / variation
            } else {
                -1.0
            });
        }
        self.sums.fill([0.0; BLOCK]);
    }
}
