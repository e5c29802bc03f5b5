//! Confidence intervals: for the mean of scores or of paired differences over resampled splits, and for a share.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::distribution::{critical_value, t_two_tails};
use crate::{SampleSummary, Undefined, round_for_ties};

/// The 97.5th percentile of the standard normal distribution.
pub(crate) const Z_95: f64 = 1.959963984540054;

/// A confidence interval, with both ends included.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Interval {
    pub low: f64,
    pub high: f64,
}

impl Interval {
    pub fn around(centre: f64, radius: f64) -> Self {
        Self {
            low: centre - radius,
            high: centre + radius,
        }
    }

    pub fn contains(&self, value: f64) -> bool {
        (self.low..=self.high).contains(&value)
    }
}

/// The mean of scores over resampled splits, with its confidence intervals.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MeanEstimate {
    pub mean: f64,
    pub sd: f64,
    /// Student's t interval. It holds for further splits of the same rows.
    pub plain: Interval,
    /// Nadeau and Bengio's interval, which is wider because the splits overlap. It holds for new rows.
    pub corrected: Interval,
    /// The corrected t statistic against a mean of zero. `None` if all values are equal.
    pub t: Option<f64>,
    /// The p-value of `t`. `None` if all values are equal, unless they are all zero.
    pub p: Option<f64>,
}

/// The two-sided critical value of Student's t. It takes a bisection, and a report needs the same few many times.
fn critical_t(degrees_of_freedom: usize, level: f64) -> f64 {
    thread_local! {
        static KNOWN: RefCell<BTreeMap<(usize, u64), f64>> = const { RefCell::new(BTreeMap::new()) };
    }
    let find = || critical_value(|t| t_two_tails(t, degrees_of_freedom), 1.0 - level);
    KNOWN.with_borrow_mut(|known| *known.entry((degrees_of_freedom, level.to_bits())).or_insert_with(find))
}

/// Estimates the mean of `values`, with intervals at a confidence `level` such as 0.95.
///
/// `test_to_train` is the ratio of test rows to training rows, which is 1 / (K - 1) for K folds. Neither interval is
/// clipped to the range of the scores.
pub fn estimate_mean(values: &[f64], test_to_train: f64, level: f64) -> Result<MeanEstimate, Undefined> {
    let SampleSummary { count, mean, sd, .. } = SampleSummary::of(values)?;
    let sd = sd.ok_or(Undefined::OneRun)?;
    if !test_to_train.is_finite() {
        return Err(Undefined::NotFinite);
    }
    let critical_t = critical_t(count - 1, level);
    let corrected_error = sd * (1.0 / count as f64 + test_to_train).sqrt();
    let t = (sd > 0.0).then(|| mean / corrected_error);
    Ok(MeanEstimate {
        mean,
        sd,
        plain: Interval::around(mean, critical_t * sd / (count as f64).sqrt()),
        corrected: Interval::around(mean, critical_t * corrected_error),
        t,
        p: t.map(|t| t_two_tails(t, count - 1))
            .or((round_for_ties(mean) == 0.0).then_some(1.0)),
    })
}

/// Wilson's 95% score interval for a proportion, `share`, of independent `rows`.
pub fn wilson(share: f64, rows: f64) -> [f64; 2] {
    let z2_over_n = Z_95 * Z_95 / rows;
    let centre = share + z2_over_n / 2.0;
    let radius = (z2_over_n * share * (1.0 - share) + z2_over_n * z2_over_n / 4.0).sqrt();
    [
        ((centre - radius) / (1.0 + z2_over_n)).clamp(0.0, share),
        ((centre + radius) / (1.0 + z2_over_n)).clamp(share, 1.0),
    ]
}

#[cfg(test)]
mod tests {
    #[test]
    fn wilsons_interval_is_scipys() {
        // binomtest(k, n).proportion_ci(method="wilson")
        for (share, rows, expected) in [(1.0, 72.0, [0.949349, 1.0]), (0.8, 100.0, [0.711171, 0.866633])] {
            let found = super::wilson(share, rows);
            assert!(
                found
                    .iter()
                    .zip(expected)
                    .all(|(found, expected)| (found - expected).abs() < 1e-6),
                "{found:?}"
            );
        }
    }
}
