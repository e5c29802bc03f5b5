//! Mutual information between discrete variables, in nats.

use swarmsift_data::Targets;

use super::Prepared;

/// The fixed-point unit of `n ln n`. Integer sums do not depend on their order, so equal tables tie exactly.
const RESOLUTION: f64 = 1.0 / 4_294_967_296.0;

/// A discrete variable: a small integer code for each row.
pub struct DiscreteVariable {
    codes: Vec<u32>,
    levels: usize,
}

impl DiscreteVariable {
    /// A variable with these codes. They should be small, since a count is kept for each number up to the largest.
    pub fn new(codes: Vec<u32>) -> Self {
        Self {
            levels: codes.iter().max().map_or(0, |&last| last as usize + 1),
            codes,
        }
    }

    /// Discretizes a feature. One that is categorical or has at most three values stays as it is. Any other is cut into
    /// three bins, at half a standard deviation on each side of its mean.
    pub fn of_feature(rows: &Prepared, feature: usize) -> Self {
        let column = rows.column(feature);
        let mut levels = Vec::new();
        if rows.categorical[feature] {
            levels = column.to_vec();
            levels.sort_unstable_by(f32::total_cmp);
            levels.dedup();
        } else if !column.iter().all(|&x| insert_among_three(&mut levels, x)) {
            let (values, count) = (|| column.iter().map(|&x| f64::from(x)), column.len() as f64);
            let mean = values().sum::<f64>() / count;
            let margin = 0.5 * (values().map(|x| (x - mean) * (x - mean)).sum::<f64>() / count).sqrt();
            return Self::new(
                values()
                    .map(|x| u32::from(x >= mean - margin) + u32::from(x > mean + margin))
                    .collect(),
            );
        }
        Self::new(
            column
                .iter()
                .map(|x| levels.partition_point(|level| level < x) as u32)
                .collect(),
        )
    }
}

/// The entry in an algorithm's `departures` that describes [`discrete_target`].
pub const TARGET_BINS_NOTE: &str = "For mutual information, a continuous target is cut into quantile bins: one for every \
                                    10 training rows, but from 2 to 10.";

/// The rows' classes, or the quantile bins of a continuous target. Unlike the strata, those depend on no other row.
pub fn discrete_target(rows: &Prepared) -> Targets {
    match &rows.response {
        Some(response) => Targets::continuous(response.clone()),
        None => Targets::of_classes(rows.labels.clone(), rows.classes),
    }
}

/// Adds `x` to the sorted, distinct `levels`. Returns false if there are then more than three.
fn insert_among_three(levels: &mut Vec<f32>, x: f32) -> bool {
    if !levels.contains(&x) {
        levels.insert(levels.partition_point(|&level| level < x), x);
    }
    levels.len() <= 3
}

/// The mutual information of `y` with each of `xs`. It takes time in proportion to the rows, whatever the levels.
pub fn mutual_information(xs: &[DiscreteVariable], y: &DiscreteVariable) -> Vec<f64> {
    let rows = y.codes.len();
    let n_ln_n: Vec<i64> = (0..=rows)
        .map(|n| (n as f64 * libm::log(n.max(1) as f64) / RESOLUTION) as i64)
        .collect();
    let mut order: Vec<usize> = (0..rows).collect();
    order.sort_by_key(|&row| y.codes[row]);
    let groups: Vec<&[usize]> = order.chunk_by(|&a, &b| y.codes[a] == y.codes[b]).collect();
    let of_y: i64 = groups.iter().map(|group| n_ln_n[group.len()]).sum();

    let mut counts = vec![0; xs.iter().map(|x| x.levels).max().unwrap_or(0)];
    let mut sum = |x: &DiscreteVariable, group: &[usize]| sum_n_ln_n(x, group, &n_ln_n, &mut counts);
    let information = |x: &DiscreteVariable| {
        let joint: i64 = groups.iter().map(|group| sum(x, group)).sum();
        (joint - sum(x, &order) - of_y + n_ln_n[rows]).max(0) as f64 * RESOLUTION / rows as f64
    };
    xs.iter().map(information).collect()
}

/// The sum of `n ln n` over the counts of `x`'s values in `rows`. `counts` is all zero before and after.
#[inline(always)]
fn sum_n_ln_n(x: &DiscreteVariable, rows: &[usize], n_ln_n: &[i64], counts: &mut [usize]) -> i64 {
    let codes = x.codes.as_slice();
    for &row in rows {
        counts[codes[row] as usize] += 1;
    }
    let mut take = |level: usize| n_ln_n[std::mem::take(&mut counts[level])];
    if x.levels <= rows.len() {
        (0..x.levels).map(take).sum()
    } else {
        rows.iter().map(|&row| take(codes[row] as usize)).sum()
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::LN_2;

    use super::*;
    use crate::toolkit::testing::{assert_close, table};

    #[test]
    fn many_values_are_cut_at_half_a_deviation_and_few_are_kept() {
        let mut rows = table(
            &[[0., 9., 7.], [4., 0., 3.], [5., 0.1, 0.], [6., 0., 5.], [10., 9., 7.]],
            &[0; 5],
        );
        rows.categorical[2] = true;
        let codes = [0, 1, 2].map(|feature| DiscreteVariable::of_feature(&rows, feature).codes);
        assert_eq!(codes, [[0, 1, 1, 1, 2], [2, 0, 1, 0, 2], [3, 1, 0, 2, 3]]);
    }

    #[test]
    fn a_copy_or_an_identifier_tells_all_and_an_independent_variable_nothing() {
        let xs = [[1, 1, 0, 0], [0, 1, 2, 3], [0, 1, 0, 1], [0; 4]].map(|codes| DiscreteVariable::new(codes.to_vec()));
        let found = mutual_information(&xs, &DiscreteVariable::new(vec![0, 0, 1, 1]));
        assert_close(found.try_into().unwrap(), [LN_2, LN_2, 0.0, 0.0]);
    }
}
