//! The steps of an exact distance, for a vector of queries and a few rows at a time.

use fearless_simd::prelude::*;

use super::ROW_UNROLL;
use crate::column::ColumnStats;
use crate::lanes::Lanes;
use crate::rule::Metric;
use crate::table::{FeatureIndex, SortedTable};

/// How the differences in some columns add up to a distance: [`Metric::add`] for vectors.
pub struct Summation {
    metric: Metric,
    /// For each column, whether its differences are capped at 1. It is empty if none is, which is faster.
    caps: Vec<bool>,
}

impl Summation {
    pub fn new<'a>(metric: Metric, columns: impl Iterator<Item = &'a ColumnStats> + Clone) -> Self {
        let caps = columns.map(|column| column.capped);
        let caps = if caps.clone().any(|capped| capped) {
            caps.collect()
        } else {
            Vec::new()
        };
        Self { metric, caps }
    }

    /// That of some of a table's features. Their statistics are read only if some column is capped.
    pub fn of_table(table: &SortedTable, features: &[FeatureIndex]) -> Self {
        let checked = if table.has_capped_column { features } else { &[] };
        Self::new(table.rule.metric, table.column_stats(checked))
    }

    /// The distances from a vector of queries to a few rows, a vector for each row. The columns add to `so_far`.
    /// `difference` is given a column's item and the number of a row.
    #[inline(always)]
    pub fn distances<L: Lanes, T>(
        &self,
        lanes: L,
        so_far: [L::Ints; ROW_UNROLL],
        columns: impl Iterator<Item = T>,
        difference: impl Fn(&T, usize) -> L::Floats,
    ) -> [L::Ints; ROW_UNROLL] {
        // The plain `mul_add` is not fused on every CPU.
        let mut sums = [lanes.float(0.0); ROW_UNROLL];
        for (sum, bits) in sums.iter_mut().zip(so_far) {
            *sum = bits.bitcast();
        }
        match (self.metric, self.caps.is_empty()) {
            (Metric::Euclidean, true) => {
                for column in columns {
                    for (row, sum) in sums.iter_mut().enumerate() {
                        let delta = difference(&column, row);
                        *sum = delta.mul_add_precise(delta, *sum);
                    }
                }
            }
            (Metric::Manhattan, true) => {
                for column in columns {
                    for (row, sum) in sums.iter_mut().enumerate() {
                        *sum += difference(&column, row).abs();
                    }
                }
            }
            (metric, false) => {
                for (column, &capped) in columns.zip(&self.caps) {
                    let cap = lanes.float(if capped { 1.0 } else { f32::INFINITY });
                    for (row, sum) in sums.iter_mut().enumerate() {
                        let delta = difference(&column, row).abs().min(cap);
                        *sum = match metric {
                            Metric::Euclidean => delta.mul_add_precise(delta, *sum),
                            Metric::Manhattan => delta + *sum,
                        };
                    }
                }
            }
        }
        let mut bits = [lanes.int(0); ROW_UNROLL];
        for (bits, sum) in bits.iter_mut().zip(sums) {
            *bits = sum.bitcast();
        }
        bits
    }
}
