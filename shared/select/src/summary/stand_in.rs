//! Finds features that were not chosen but hold nearly the same information as one that was.

use std::collections::BTreeMap;

use swarmsift_data::{Prepared, Samples, Scaler, Scaling};
use swarmsift_models::linalg::dot;
use swarmsift_models::regression::centred;

const MIN_CORRELATION: f64 = 0.8;
/// Filling gaps weakens a correlation, so one that reaches this is computed again without them.
const MIN_CORRELATION_WITH_GAPS_FILLED: f64 = 0.4;

pub struct StandIns<'a> {
    samples: &'a Samples,
    /// All rows. Numeric features have mean 0 and variance 1.
    standardised: Prepared,
    candidates: Vec<usize>,
}

impl<'a> StandIns<'a> {
    /// `selected` is in ascending order.
    pub fn new(samples: &'a Samples, selected: &[usize]) -> Self {
        let rows: Vec<usize> = (0..samples.rows()).collect();
        let features = 0..samples.features();
        Self {
            samples,
            standardised: Scaler::fit(samples, &rows, Scaling::ZScore).apply(samples, samples.targets(), &rows),
            candidates: features
                .filter(|feature| selected.binary_search(feature).is_err())
                .collect(),
        }
    }

    /// The closest feature of the same kind, with Pearson's r or, between categories, Cramér's V. The first wins a tie.
    pub fn closest(&self, feature: usize) -> Option<(usize, f64)> {
        let categorical = self.samples.categorical();
        let same_kind = self
            .candidates
            .iter()
            .filter(|&&other| categorical[other] == categorical[feature]);
        same_kind
            .rev()
            .map(|&other| (other, self.correlation(feature, other).clamp(-1.0, 1.0)))
            .filter(|(_, correlation)| correlation.abs() >= MIN_CORRELATION)
            .max_by(|a, b| a.1.abs().total_cmp(&b.1.abs()))
    }

    fn correlation(&self, feature: usize, other: usize) -> f64 {
        let (a, b) = (self.standardised.column(feature), self.standardised.column(other));
        if self.samples.categorical()[feature] {
            return cramers_v(a, b);
        }
        let filled = a.iter().zip(b).map(|(&a, &b)| f64::from(a) * f64::from(b)).sum::<f64>() / a.len() as f64;
        if filled.abs() < MIN_CORRELATION_WITH_GAPS_FILLED {
            return filled;
        }
        let is_complete = |&row: &usize| !(self.samples.row(row)[feature] + self.samples.row(row)[other]).is_nan();
        let complete: Vec<usize> = (0..a.len()).filter(is_complete).collect();
        if complete.len() == a.len() {
            return filled;
        }
        let [a, b] = [a, b].map(|column| Vec::from_iter(complete.iter().map(|&row| f64::from(column[row]))));
        pearson(&a, &b)
    }
}

pub fn pearson(a: &[f64], b: &[f64]) -> f64 {
    let ((_, a), (_, b)) = (centred(a), centred(b));
    dot(&a, &b) / (dot(&a, &a).sqrt() * dot(&b, &b).sqrt())
}

/// Cramér's V, scaled by the larger number of levels, so that a feature with a level for every row stands in for nothing.
fn cramers_v(a: &[f32], b: &[f32]) -> f64 {
    fn tally<T: Ord>(items: impl Iterator<Item = T>) -> BTreeMap<T, f64> {
        let mut counts = BTreeMap::new();
        for item in items {
            *counts.entry(item).or_default() += 1.0;
        }
        counts
    }
    let pairs = || a.iter().zip(b).map(|(&a, &b)| (a as u32, b as u32));
    let (in_a, in_b) = (tally(pairs().map(|pair| pair.0)), tally(pairs().map(|pair| pair.1)));
    let phi_squared = tally(pairs())
        .iter()
        .map(|((a, b), n)| n * n / (in_a[a] * in_b[b]))
        .sum::<f64>()
        - 1.0;
    (phi_squared.max(0.0) / (in_a.len().max(in_b.len()) - 1).max(1) as f64).sqrt()
}

#[cfg(test)]
mod tests {
    use super::cramers_v;

    #[test]
    fn categories_stand_in_for_each_other_whatever_their_codes() {
        let levels = [0.0, 0.0, 1.0, 1.0, 2.0, 2.0];
        assert_eq!(cramers_v(&levels, &[2.0, 2.0, 0.0, 0.0, 1.0, 1.0]), 1.0);
        assert_eq!(cramers_v(&levels, &[0.0, 1.0, 0.0, 1.0, 0.0, 1.0]), 0.0);
        assert_eq!(cramers_v(&[0.0; 6], &[0.0; 6]), 0.0);
        assert!(cramers_v(&levels, &[0.0, 1.0, 2.0, 3.0, 4.0, 5.0]) < 0.7);
    }
}
