//! The distribution of a numeric feature in the training rows, which new rows are compared with.

use serde::{Deserialize, Serialize};
use swarmsift_data::Samples;
use swarmsift_diagnostics::inlier_range;
use swarmsift_study::selection::{OutOfRange, Shift};

/// The octiles cut the values into this many bins.
const BINS: usize = 8;
/// A shift counts from this many standard deviations, and this many standard errors.
const MIN_SHIFT: f64 = 0.3;
const MIN_Z: f64 = 3.3;
/// Fewer new rows than this show no distribution.
const MIN_ROWS: usize = 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    /// The least and the greatest value, without outlying cells.
    range: [f64; 2],
    octiles: [f64; BINS - 1],
    /// For each class, its rows in each bin. A continuous target is one class.
    counts: Vec<[u32; BINS]>,
    /// The number of training rows that count as separate evidence.
    effective_rows: usize,
}

impl Profile {
    /// `None` for a categorical feature, and for one without values.
    pub fn of(samples: &Samples, feature: usize, effective_rows: &[usize]) -> Option<Self> {
        if samples.categorical()[feature] {
            return None;
        }
        let values = samples.values().column(feature).to_vec();
        let has_classes = samples.targets().task().is_classification();
        let mut profile = Self {
            range: inlier_range(values.iter().copied())?,
            octiles: quantiles(&values),
            counts: vec![[0; BINS]; if has_classes { samples.targets().classes } else { 1 }],
            effective_rows: effective_rows.iter().sum(),
        };
        for (&value, &label) in values.iter().zip(&samples.targets().labels) {
            if let Some(bin) = profile.bin(value) {
                profile.counts[if has_classes { label as usize } else { 0 }][bin] += 1;
            }
        }
        Some(profile)
    }

    pub fn has_classes(&self, classes: usize) -> bool {
        self.counts.len() == classes
    }

    /// A value's bin, from 0 to 7. A value that several octiles share goes in the middle of them.
    pub fn bin(&self, value: f64) -> Option<usize> {
        let below = self.octiles.partition_point(|&octile| octile < value);
        let up_to = self.octiles.partition_point(|&octile| octile <= value);
        (!value.is_nan()).then_some(below.midpoint(up_to))
    }

    /// The values that lie further outside the training range than that is wide, or all outside it if most do.
    pub fn out_of_range(&self, feature: &str, values: &[f64]) -> Option<OutOfRange> {
        const MIN_ROWS_OUTSIDE: usize = 5;
        let [low, high] = self.range;
        let excess = |row: usize| (low - values[row]).max(values[row] - high);
        let beyond = |allowed: f64| Vec::from_iter((0..values.len()).filter(|&row| excess(row) > allowed));
        // Values in a smaller unit crowd just below the range, and are never far from it.
        let outside = beyond(0.0);
        let are_most_outside = outside.len() >= MIN_ROWS_OUTSIDE && outside.len() * 2 > values.len();
        let rows = if are_most_outside { outside } else { beyond(high - low) };
        let furthest = *rows.iter().max_by(|&&a, &&b| excess(a).total_cmp(&excess(b)))?;
        Some(OutOfRange {
            feature: feature.to_owned(),
            training_range: self.range,
            furthest: values[furthest],
            rows: rows.iter().map(|row| row + 1).collect(),
        })
    }

    /// Tests the new values' bins for another location or spread. `units` is how many of the rows are independent.
    ///
    /// A row with a label is compared with the training rows of its class, and any other with all of them.
    pub fn shift(&self, feature: &str, values: &[f64], labels: &[Option<usize>], units: usize) -> Option<Shift> {
        let all: [u32; BINS] = std::array::from_fn(|bin| self.counts.iter().map(|counts| counts[bin]).sum());
        let of_class = |row: usize| {
            self.counts
                .get(labels.get(row).copied()??)
                .filter(|counts| **counts != [0; BINS])
        };
        let binned = |row: usize| Some((self.bin(values[row])?, of_class(row)));
        let rows: Vec<(usize, Option<&[u32; BINS]>)> = (0..values.len()).filter_map(binned).collect();
        if rows.len() < MIN_ROWS {
            return None;
        }
        let standard_error = (1.0 / units.min(rows.len()) as f64 + 1.0 / self.effective_rows as f64).sqrt();
        let differs_in = |score: fn(usize) -> f64| {
            let (mut difference, mut variance) = (0.0, 0.0);
            for &(bin, counts) in &rows {
                let [mean, of_row] = mean_and_variance(counts.unwrap_or(&all), score);
                difference += (score(bin) - mean) / rows.len() as f64;
                variance += of_row / rows.len() as f64;
            }
            variance > 0.0 && difference.abs() / variance.sqrt() >= MIN_SHIFT.max(MIN_Z * standard_error)
        };
        let location: fn(usize) -> f64 = |bin| bin as f64;
        let spread: fn(usize) -> f64 = |bin| (bin as f64 - (BINS - 1) as f64 / 2.0).abs();
        (differs_in(location) || differs_in(spread)).then(|| Shift {
            feature: feature.to_owned(),
            quartiles: quantiles(values),
            training_quartiles: [1, 3, 5].map(|octile| self.octiles[octile]),
            allows_for_classes: rows.iter().all(|(_, counts)| counts.is_some()),
        })
    }
}

fn mean_and_variance(counts: &[u32; BINS], score: fn(usize) -> f64) -> [f64; 2] {
    let total: f64 = counts.iter().copied().map(f64::from).sum();
    let mean_of =
        |value: &dyn Fn(usize) -> f64| (0..BINS).map(|bin| f64::from(counts[bin]) * value(bin)).sum::<f64>() / total;
    let mean = mean_of(&score);
    [mean, mean_of(&|bin| (score(bin) - mean) * (score(bin) - mean))]
}

/// The `N` values that cut those present into equal parts. There is at least one.
fn quantiles<const N: usize>(values: &[f64]) -> [f64; N] {
    let mut sorted: Vec<f64> = values.iter().copied().filter(|value| !value.is_nan()).collect();
    sorted.sort_unstable_by(f64::total_cmp);
    std::array::from_fn(|cut| sorted[(cut + 1) * sorted.len() / (N + 1)])
}
