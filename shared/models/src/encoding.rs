//! Turns a feature into bounded numeric terms, so that no single cell can outweigh the others.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::linalg::{rows_of_mut, vectorised};
use crate::sorting::for_each_sorted_column;

/// The value of an indicator. Two categories are then as far apart as the standardised values of an even yes/no column.
const INDICATOR: f64 = std::f64::consts::SQRT_2;
/// A column whose range is no more than this share of its magnitude differs only by rounding.
const ROUNDING: f64 = 1e-12;
/// Only the most frequent levels of a categorical feature get an indicator.
pub const MAX_LEVELS: usize = 64;
/// The quantiles that stand for a column's distribution.
const KNOTS: usize = 33;
/// The normal scores at which a curve may bend: about the 27th and 73rd percentiles.
const BENDS: [f64; 2] = [-0.6, 0.6];
/// A linear term goes on beyond its training range for this share of that range.
const MARGIN: f64 = 0.25;
/// Standardised values span at most this much, which keeps a mostly constant column from dominating distances.
const MAX_SPAN: f64 = 8.0;
/// Fewer neighbouring z-scores than this are computed one by one.
const MIN_VECTORISED: usize = 8;

/// How one feature becomes terms. It is fitted on training values, without their labels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Encoding {
    pub(crate) values: Values,
    /// Whether a last term marks the rows with a gap. A gap is 0 in all other terms.
    pub(crate) marks_gaps: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Values {
    /// No term.
    Constant,
    /// One term: the value winsorised to `low..=high`, and then standardised.
    Winsorised { low: f64, high: f64, mean: f64, scale: f64 },
    /// As `Winsorised`. If `curved`, a hinge at each of `bends` too. A feature of two values has none.
    Linear {
        low: f64,
        high: f64,
        mean: f64,
        scale: f64,
        bends: Option<[f64; 2]>,
        curved: bool,
    },
    /// The normal score of the value's rank, interpolated between knots. If `curved`, a hinge at each bend too.
    Ranked { knots: Vec<(f64, f64)>, curved: bool },
    /// An indicator for each of these codes, which ascend.
    Levels(Vec<f64>),
}

impl Encoding {
    /// Winsorised z-scores, for models that use distances or covariances.
    pub fn standardised(column: ArrayView1<f64>, categorical: bool) -> Self {
        Self::new(column, categorical, winsorised)
    }

    /// Z-scores that stay linear over a long tail, and somewhat beyond the training range. A regression needs that.
    pub fn linear(column: ArrayView1<f64>, categorical: bool) -> Self {
        Self::new(column, categorical, linear)
    }

    /// Normal scores of ranks.
    pub(crate) fn ranked(column: ArrayView1<f64>, categorical: bool) -> Self {
        Self::new(column, categorical, |sorted| Values::Ranked {
            knots: knots(sorted),
            curved: false,
        })
    }

    fn new(column: ArrayView1<f64>, categorical: bool, numeric: fn(&[f64]) -> Values) -> Self {
        of_columns(column.insert_axis(Axis(1)), &[categorical], numeric).remove(0)
    }

    /// `sorted` has the values of so many `rows` that are not gaps.
    fn of_sorted(sorted: &[f64], rows: usize, categorical: bool, numeric: fn(&[f64]) -> Values) -> Self {
        let min_rows = (rows / 20).clamp(1, 5);
        let values = match sorted[..] {
            [low, .., high] if categorical && low < high => levels(sorted, min_rows),
            [low, .., high] if high - low > ROUNDING * low.abs().max(high.abs()) => numeric(sorted),
            _ => Values::Constant,
        };
        let gaps = rows - sorted.len();
        Self {
            values,
            marks_gaps: gaps.min(sorted.len()) >= min_rows,
        }
    }

    /// The same encoding with bends, if it can have any and the feature has values enough.
    pub(crate) fn curved(&self) -> Option<Self> {
        let mut encoding = self.clone();
        match &mut encoding.values {
            Values::Ranked { knots, curved } if knots.len() > 2 => *curved = true,
            Values::Linear {
                bends: Some(_), curved, ..
            } => *curved = true,
            _ => return None,
        }
        Some(encoding)
    }

    /// The number of terms.
    pub fn width(&self) -> usize {
        let of_values = match &self.values {
            Values::Constant => 0,
            Values::Ranked { curved: true, .. } | Values::Linear { curved: true, .. } => 1 + BENDS.len(),
            Values::Winsorised { .. } | Values::Linear { .. } | Values::Ranked { .. } => 1,
            Values::Levels(codes) => codes.len(),
        };
        of_values + usize::from(self.marks_gaps)
    }

    /// The arguments of [`z_score`], if that is its only term.
    fn as_z_score(&self) -> Option<[f64; 4]> {
        match self.values {
            Values::Winsorised { low, high, mean, scale }
            | Values::Linear {
                low, high, mean, scale, ..
            } if self.width() == 1 => Some([low, high, mean, scale]),
            _ => None,
        }
    }

    /// Calls `set` with the position and value of each term that may differ from 0.
    #[inline]
    pub fn encode(&self, value: f64, mut set: impl FnMut(usize, f64)) {
        if value.is_nan() {
            if self.marks_gaps {
                set(self.width() - 1, INDICATOR);
            }
            return;
        }
        match &self.values {
            Values::Constant => {}
            Values::Winsorised { low, high, mean, scale } => set(0, z_score(value, [*low, *high, *mean, *scale])),
            Values::Linear {
                low,
                high,
                mean,
                scale,
                bends,
                curved,
            } => {
                set(0, z_score(value, [*low, *high, *mean, *scale]));
                let value = value.max(*low).min(*high);
                if let (Some([lower, upper]), true) = (bends, curved) {
                    set(1, (value - lower).min(0.0) / scale);
                    set(2, (value - upper).max(0.0) / scale);
                }
            }
            Values::Ranked { knots, curved } => {
                let score = interpolate(knots, value);
                set(0, score);
                if *curved {
                    set(1, (score - BENDS[0]).min(0.0));
                    set(2, (score - BENDS[1]).max(0.0));
                }
            }
            Values::Levels(codes) => {
                if let Ok(level) = codes.binary_search_by(|code| code.total_cmp(&value)) {
                    set(level, INDICATOR);
                }
            }
        }
    }
}

/// The standardised encoding of each column.
pub fn standardised(values: ArrayView2<f64>, categorical: &[bool]) -> Vec<Encoding> {
    of_columns(values, categorical, winsorised)
}

/// The linear encoding of each column.
pub fn linear_terms(values: ArrayView2<f64>, categorical: &[bool]) -> Vec<Encoding> {
    of_columns(values, categorical, linear)
}

fn of_columns(values: ArrayView2<f64>, categorical: &[bool], numeric: fn(&[f64]) -> Values) -> Vec<Encoding> {
    let mut encodings = Vec::with_capacity(categorical.len());
    for_each_sorted_column(values, |sorted| {
        let categorical = categorical[encodings.len()];
        encodings.push(Encoding::of_sorted(sorted, values.nrows(), categorical, numeric));
    });
    encodings
}

/// The number of terms of all `encodings`.
pub(crate) fn width(encodings: &[Encoding]) -> usize {
    encodings.iter().map(Encoding::width).sum()
}

/// Rows by terms, for `rows` that have one value for each encoding.
pub fn encode(encodings: &[Encoding], rows: ArrayView2<f64>) -> Array2<f64> {
    let mut terms = Array2::zeros((rows.nrows(), width(encodings)));
    let (mut first_feature, mut first_term) = (0, 0);
    // Neighbouring z-scores are computed together, as vectors.
    for run in encodings.chunk_by(|a, b| a.as_z_score().is_some() == b.as_z_score().is_some()) {
        let values = rows.slice(ndarray::s![.., first_feature..first_feature + run.len()]);
        let z_scores: Vec<[f64; 4]> = run.iter().filter_map(Encoding::as_z_score).collect();
        let [low, high, mean, scale] = [0, 1, 2, 3].map(|part| Vec::from_iter(z_scores.iter().map(|own| own[part])));
        for (out, row) in rows_of_mut(&mut terms).zip(values.rows()) {
            let mut out = &mut out[first_term..];
            if let Some(row) = row.to_slice().filter(|_| z_scores.len() >= MIN_VECTORISED) {
                vectorised(
                    #[inline(always)]
                    || {
                        let arguments = low.iter().zip(&high).zip(mean.iter().zip(&scale));
                        for ((out, &value), ((&low, &high), (&mean, &scale))) in out.iter_mut().zip(row).zip(arguments)
                        {
                            let score = z_score(value, [low, high, mean, scale]);
                            *out = if value.is_nan() { 0.0 } else { score };
                        }
                    },
                );
                continue;
            }
            for (encoding, &value) in run.iter().zip(row) {
                encoding.encode(value, |term, value| out[term] = value);
                out = &mut out[encoding.width()..];
            }
        }
        (first_feature, first_term) = (first_feature + run.len(), first_term + width(run));
    }
    terms
}

#[inline(always)]
fn z_score(value: f64, [low, high, mean, scale]: [f64; 4]) -> f64 {
    (clamp(value, low, high) - mean) / scale
}

/// As `value.max(low).min(high)`, without their work for NaN.
#[inline(always)]
fn clamp(value: f64, low: f64, high: f64) -> f64 {
    let value = if value > low { value } else { low };
    if value < high { value } else { high }
}

fn levels(sorted: &[f64], min_rows: usize) -> Values {
    let runs = sorted.chunk_by(|a, b| a == b);
    let mut frequent: Vec<&[f64]> = runs.filter(|run| run.len() >= min_rows).collect();
    frequent.sort_by_key(|run| std::cmp::Reverse(run.len()));
    let mut codes: Vec<f64> = frequent.iter().take(MAX_LEVELS).map(|run| run[0]).collect();
    codes.sort_by(f64::total_cmp);
    Values::Levels(codes)
}

/// The fences lie beyond the first and last deciles by the distance between them: 3.8 deviations of a normal column.
fn winsorised(sorted: &[f64]) -> Values {
    let [low, high] = fences(sorted, 1.0);
    let (low, high) = (sorted[0].max(low), sorted[sorted.len() - 1].min(high));
    let [mean, scale] = moments(sorted, low, high);
    Values::Winsorised { low, high, mean, scale }
}

/// The limits lie a little beyond the furthest values that are within fences twice as far out.
fn linear(sorted: &[f64]) -> Values {
    let [low, high] = fences(sorted, 2.0);
    let inliers = &sorted[sorted.partition_point(|&value| value < low)..sorted.partition_point(|&value| value <= high)];
    let (first, last) = (inliers[0], inliers[inliers.len() - 1]);
    let (low, high) = (first - MARGIN * (last - first), last + MARGIN * (last - first));
    let [mean, scale] = moments(sorted, low.max(sorted[0]), high.min(sorted[sorted.len() - 1]));
    let bend = |score: f64| sorted[(swarmsift_stats::normal_tail(-score) * sorted.len() as f64) as usize];
    let has_values_between = inliers.iter().any(|&value| first < value && value < last);
    Values::Linear {
        low,
        high,
        mean,
        scale,
        bends: has_values_between.then(|| BENDS.map(bend)),
        curved: false,
    }
}

/// The values that lie beyond the first and last deciles by so many times the distance between them.
fn fences(sorted: &[f64], distances: f64) -> [f64; 2] {
    let last = sorted.len() - 1;
    let tenth = (sorted.len() / 10).max(usize::from(sorted.len() > 4));
    let (lower, upper) = (sorted[tenth], sorted[last - tenth]);
    let mut reach = upper - lower;
    let noise = ROUNDING * lower.abs();
    if reach <= noise {
        // Most values are the same, so the others' median distance from them gives the scale.
        let distances = sorted.iter().map(|value| (value - lower).abs());
        let mut distances: Vec<f64> = distances.filter(|&distance| distance > noise).collect();
        distances.sort_by(f64::total_cmp);
        let median = distances.get(distances.len().saturating_sub(1) / 2);
        reach = 2.0 * median.unwrap_or(&noise);
    }
    [lower - distances * reach, upper + distances * reach]
}

/// The mean of the values within these limits, and the scale that standardises them.
fn moments(sorted: &[f64], low: f64, high: f64) -> [f64; 2] {
    let count = sorted.len() as f64;
    // As shares of the range, squares neither overflow nor vanish.
    let inverse_range = 1.0 / (high - low).max(f64::MIN_POSITIVE);
    let shares = || {
        sorted
            .iter()
            .map(|&value| (clamp(value, low, high) - low) * inverse_range)
    };
    let mean = shares().sum::<f64>() / count;
    let deviation = (shares().map(|share| (share - mean) * (share - mean)).sum::<f64>() / count).sqrt();
    [
        low + mean / inverse_range,
        deviation.max(1.0 / MAX_SPAN) / inverse_range,
    ]
}

/// Distinct values with the normal scores of their mid-ranks. They are closer together towards the ends.
fn knots(sorted: &[f64]) -> Vec<(f64, f64)> {
    let last = (sorted.len() - 1) as f64;
    let at_knot = |knot: usize| {
        let even = knot as f64 / (KNOTS - 1) as f64;
        sorted[(even * even * (3.0 - 2.0 * even) * last).round() as usize]
    };
    let mut values: Vec<f64> = (0..KNOTS).map(at_knot).collect();
    values.dedup();
    let with_score = |value: f64| {
        let below = sorted.partition_point(|&other| other < value);
        let up_to = sorted.partition_point(|&other| other <= value);
        (value, normal_score((below + up_to + 1) as f64 / 2.0 / (last + 2.0)))
    };
    values.into_iter().map(with_score).collect()
}

/// The normal quantile of `share`, as Tukey's lambda distribution approximates it.
fn normal_score(share: f64) -> f64 {
    4.91 * (libm::pow(share, 0.14) - libm::pow(1.0 - share, 0.14))
}

/// Linear between the knots, and level beyond them.
fn interpolate(knots: &[(f64, f64)], value: f64) -> f64 {
    let (below, above) = knots.split_at(knots.partition_point(|knot| knot.0 <= value));
    match (below.last(), above.first()) {
        (Some(&(x0, y0)), Some(&(x1, y1))) => y0 + (y1 - y0) * ((value - x0) / (x1 - x0)),
        (Some(&(_, score)), None) | (None, Some(&(_, score))) => score,
        (None, None) => 0.0,
    }
}

#[cfg(test)]
mod tests {
    use ndarray::Array1;

    use super::*;

    fn terms(column: &[f64], categorical: bool) -> Array2<f64> {
        let column = Array1::from(column.to_vec()).insert_axis(Axis(1));
        encode(&standardised(column.view(), &[categorical]), column.view())
    }

    #[test]
    fn a_stray_cell_leaves_the_others_spread_out() {
        let mut column: Vec<f64> = (0..100).map(f64::from).collect();
        column[50] = 99_999.0;
        let terms = terms(&column, false);
        assert!(terms[[99, 0]] - terms[[0, 0]] > 3.0 && terms[[50, 0]] < 5.0);
    }

    #[test]
    fn a_stray_cell_does_not_hide_a_rare_flag() {
        let mut column = vec![0.0; 100];
        column[..6].copy_from_slice(&[1.0, 1.0, 1.0, 1.0, 1.0, 9999.0]);
        let terms = terms(&column, false);
        assert!(terms[[0, 0]] - terms[[99, 0]] > 3.0);
    }

    #[test]
    fn rounding_noise_is_constant_but_small_values_are_not() {
        assert_eq!(terms(&[1.0, 0.999_999_999_999_999_9, 1.0], false).ncols(), 0);
        assert_eq!(terms(&[1e-200, 3e-200], false).column(0).to_vec(), [-1.0, 1.0]);
    }

    #[test]
    fn columns_get_the_same_terms_together_as_alone() {
        let values = Array2::from_shape_fn((100, 40), |(row, column)| match (row, column) {
            (0, _) | (..10, 12) => f64::NAN,
            (_, 25) => 1.0,
            _ => libm::tan((row * row + row * column) as f64),
        });
        let together = encode(&standardised(values.view(), &[false; 40]), values.view());
        let alone = Vec::from_iter(
            values
                .columns()
                .into_iter()
                .map(|column| terms(&column.to_vec(), false)),
        );
        let alone = ndarray::concatenate(Axis(1), &Vec::from_iter(alone.iter().map(|terms| terms.view()))).unwrap();
        assert_eq!(together, alone);
    }

    #[test]
    fn gaps_and_levels_get_indicators() {
        let shown = terms(&[0.0, 2.0, f64::NAN], true) / INDICATOR;
        assert_eq!(shown, Array2::<f64>::eye(3));
        assert_eq!(
            terms(&[5.0, 5.0, f64::NAN], false).column(0).to_vec(),
            [0.0, 0.0, INDICATOR]
        );
    }
}
