//! Imputation and scaling, fitted on training rows alone.

use ndarray::Array2;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumMessage, EnumString, IntoStaticStr, VariantArray};

use crate::targets::gather;
use crate::{Samples, Targets};

/// How features are brought to one scale.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(Display, EnumMessage, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Scaling {
    /// Maps the training rows' range to 0..1.
    #[default]
    MinMax,
    /// Divides by the standard deviation with divisor n, as scikit-learn does.
    ZScore,
    /// Leaves the values as they are.
    None,
}

/// Rows ready for the kernel: imputed, scaled and rounded to f32. Every value is finite.
#[derive(Clone, Debug, PartialEq)]
pub struct Prepared {
    /// Features by rows in standard layout, so that each feature is contiguous.
    pub columns: Array2<f32>,
    /// A categorical feature holds unscaled codes.
    pub categorical: Vec<bool>,
    /// Each row's class, or for a continuous target its quantile bin.
    pub labels: Vec<u32>,
    /// The classes of the whole dataset; these rows may lack some.
    pub classes: usize,
    /// Each row's value in the target's own unit, if the target is continuous.
    pub response: Option<Vec<f64>>,
}

impl Prepared {
    pub fn rows(&self) -> usize {
        self.columns.ncols()
    }

    pub fn features(&self) -> usize {
        self.columns.nrows()
    }

    #[inline]
    pub fn column(&self, feature: usize) -> &[f32] {
        self.columns.row(feature).to_slice().expect("the layout is standard")
    }

    /// The same rows with these features alone, in the order given.
    pub fn with_only(&self, features: &[usize]) -> Self {
        let mut cells = Vec::with_capacity(features.len() * self.rows());
        for &feature in features {
            cells.extend_from_slice(self.column(feature));
        }
        Self {
            columns: Array2::from_shape_vec((features.len(), self.rows()), cells).expect("one value a cell"),
            categorical: features.iter().map(|&feature| self.categorical[feature]).collect(),
            labels: self.labels.clone(),
            classes: self.classes,
            response: self.response.clone(),
        }
    }
}

/// Per feature: `scaled = (value or fill - offset) / divisor`, and 0 where the divisor is 0.
#[derive(Clone, Debug, PartialEq)]
pub struct Scaler {
    fill: Vec<f64>,
    offset: Vec<f64>,
    divisor: Vec<f64>,
}

impl Scaler {
    /// Fits on `rows`. Gaps are filled with the median, or for a categorical feature the mode.
    ///
    /// Finding those is slow, so it is done only for features with a gap somewhere in `samples`:
    /// apply the scaler to rows of these same samples.
    pub fn fit(samples: &Samples, rows: &[usize], scaling: Scaling) -> Self {
        let fill = fill_values(samples, rows);
        let fold = |start: f64, step: &dyn Fn(&mut [f64], &[f64])| {
            let (mut totals, mut filled) = (vec![start; fill.len()], fill.clone());
            for &row in rows {
                for ((out, &value), &fill) in filled.iter_mut().zip(samples.row(row)).zip(&fill) {
                    *out = if value.is_nan() { fill } else { value };
                }
                step(&mut totals, &filled);
            }
            totals
        };
        let (mut offset, mut divisor) = (vec![0.0; fill.len()], vec![1.0; fill.len()]);
        if scaling != Scaling::None {
            offset = fold(f64::INFINITY, &|lows, row| combine(lows, row, f64::min));
            divisor = fold(f64::NEG_INFINITY, &|highs, row| combine(highs, row, f64::max));
            combine(&mut divisor, &offset, |high, low| high - low);
        }
        if scaling == Scaling::ZScore {
            let count = rows.len() as f64;
            offset = fold(0.0, &|sums, row| combine(sums, row, |sum, value| sum + value));
            for sum in &mut offset {
                *sum /= count;
            }
            let squares = fold(0.0, &|sums, row| {
                for ((sum, value), mean) in sums.iter_mut().zip(row).zip(&offset) {
                    *sum += (value - mean) * (value - mean);
                }
            });
            // The range tells a constant column, whose variance can round to a little above 0.
            combine(&mut divisor, &squares, |range, sum| {
                if range > 0.0 { (sum / count).sqrt() } else { 0.0 }
            });
        }
        for feature in (0..fill.len()).filter(|&feature| samples.categorical()[feature]) {
            (offset[feature], divisor[feature]) = (0.0, 1.0);
        }
        Self { fill, offset, divisor }
    }

    /// Prepares `rows` in the order given. `targets` has an entry for every row of `samples`.
    pub fn apply(&self, samples: &Samples, targets: &Targets, rows: &[usize]) -> Prepared {
        // Transposing a few features at a time keeps both the reads and the writes in cache.
        const BLOCK: usize = 32;
        let mut cells = vec![0.0; samples.features() * rows.len()];
        for (index, block) in cells.chunks_mut(BLOCK * rows.len().max(1)).enumerate() {
            let span = index * BLOCK..samples.features().min((index + 1) * BLOCK);
            let (fill, offset, divisor) = (
                &self.fill[span.clone()],
                &self.offset[span.clone()],
                &self.divisor[span.clone()],
            );
            let mut scaled = [0.0; BLOCK];
            for (position, &row) in rows.iter().enumerate() {
                let inputs = samples.row(row)[span.clone()].iter().zip(fill).zip(offset).zip(divisor);
                for (out, (((&value, &fill), &offset), &divisor)) in scaled.iter_mut().zip(inputs) {
                    let value = if value.is_nan() { fill } else { value };
                    let value = if divisor > 0.0 { (value - offset) / divisor } else { 0.0 };
                    *out = (value as f32).clamp(f32::MIN, f32::MAX);
                }
                for (out, &value) in block[position..].iter_mut().step_by(rows.len()).zip(&scaled) {
                    *out = value;
                }
            }
        }
        Prepared {
            columns: Array2::from_shape_vec((samples.features(), rows.len()), cells).expect("one value a cell"),
            categorical: samples.categorical().to_vec(),
            labels: gather(&targets.labels, rows),
            classes: targets.classes,
            response: targets.response.as_deref().map(|response| gather(response, rows)),
        }
    }
}

fn combine(totals: &mut [f64], values: &[f64], step: impl Fn(f64, f64) -> f64) {
    for (total, &value) in totals.iter_mut().zip(values) {
        *total = step(*total, value);
    }
}

fn fill_values(samples: &Samples, rows: &[usize]) -> Vec<f64> {
    // A sum is NaN exactly when a gap went into it, since values are too small to overflow.
    let mut sums = vec![0.0; samples.features()];
    for row in 0..samples.rows() {
        combine(&mut sums, samples.row(row), |sum, value| sum + value);
    }
    let fill = |feature: usize| {
        let mut seen: Vec<f64> = rows
            .iter()
            .map(|&row| samples.row(row)[feature])
            .filter(|v| !v.is_nan())
            .collect();
        seen.sort_unstable_by(f64::total_cmp);
        match seen.len() {
            0 => 0.0,
            // `max_by_key` keeps the last of equals, so going backwards gives a tie to the lowest code.
            _ if samples.categorical()[feature] => seen
                .chunk_by(|a, b| a == b)
                .rev()
                .max_by_key(|run| run.len())
                .map_or(0.0, |run| run[0]),
            count => (seen[(count - 1) / 2] + seen[count / 2]) / 2.0,
        }
    };
    sums.iter()
        .enumerate()
        .map(|(feature, sum)| if sum.is_nan() { fill(feature) } else { 0.0 })
        .collect()
}
