//! Exact distances: the `f32` sums that the KNN rule defines. They are never negative, so their bits, read as integers,
//! are in the same order.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::quantizer::ErrorBound;
use super::{PairDistance, ROW_UNROLL, ternary};
use crate::block::{Block, gather_words};
use crate::column::ColumnStats;
use crate::lanes::Lanes;
use crate::rule::Metric;
use crate::scratch::Scratch;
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

    /// The distances from a vector of queries to a few rows, a vector for each row.
    /// `difference` is given a column's item and the number of a row.
    #[inline(always)]
    pub fn distances<L: Lanes, T>(
        &self,
        lanes: L,
        columns: impl Iterator<Item = T>,
        difference: impl Fn(&T, usize) -> L::Floats,
    ) -> [L::Ints; ROW_UNROLL] {
        // The plain `mul_add` is not fused on every CPU.
        let mut sums = [lanes.float(0.0); ROW_UNROLL];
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

/// Exact distances on the selected columns, which are packed so that each block of rows is contiguous.
pub struct ExactDistance<L> {
    lanes: L,
    packing: Packing,
    /// The number of 32-bit words in one block.
    block_len: usize,
    packed: Scratch,
}

/// How the values are packed: as floats, or as [`ternary`] codes.
enum Packing {
    Floats(Summation),
    Ternary(Metric),
}

impl<L: Lanes> ExactDistance<L> {
    pub fn new(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> Self {
        if ternary::applies_to(table, features) {
            let packed = lanes.vectorize(
                #[inline(always)]
                || ternary::pack(lanes, table, features),
            );
            let block_len = features.len().div_ceil(ternary::COLUMNS_PER_LANE) * L::COUNT;
            return Self {
                lanes,
                packing: Packing::Ternary(table.rule.metric),
                block_len,
                packed,
            };
        }
        let block_len = features.len() * L::COUNT;
        let mut packed = Scratch::uncleared(table.rows.div_ceil(L::COUNT) * block_len);
        let cells = packed.as_floats_mut();
        for (index, &feature) in features.iter().enumerate() {
            for (values, block) in table
                .column(feature)
                .values
                .chunks_exact(L::COUNT)
                .zip(cells.chunks_exact_mut(block_len))
            {
                block[index * L::COUNT..][..L::COUNT].copy_from_slice(values);
            }
        }
        Self {
            lanes,
            packing: Packing::Floats(Summation::new(table.rule.metric, table.column_stats(features))),
            block_len,
            packed,
        }
    }

    #[inline(always)]
    fn block(&self, block: usize) -> &[i32] {
        &self.packed[block * self.block_len..][..self.block_len]
    }

    #[inline(always)]
    fn distances(&self, queries: &[i32], first_row: usize) -> [L::Ints; ROW_UNROLL] {
        let (lanes, rows, first_lane) = (self.lanes, self.block(first_row / L::COUNT), first_row % L::COUNT);
        match &self.packing {
            Packing::Ternary(metric) => ternary::distances(lanes, *metric, queries, rows, first_lane),
            Packing::Floats(summation) => {
                let [queries, rows] = [queries, rows].map(bytemuck::cast_slice::<i32, f32>);
                summation.distances(
                    lanes,
                    queries.chunks_exact(L::COUNT).zip(rows.chunks_exact(L::COUNT)),
                    #[inline(always)]
                    |(queries, rows), row| lanes.floats(queries) - rows[first_lane + row],
                )
            }
        }
    }
}

impl<L: Lanes> PairDistance for ExactDistance<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        let queries = match block {
            Block::Aligned(block) => self.block(block),
            Block::Gathered { words, .. } => words,
        };
        let groups = rows.start / ROW_UNROLL..rows.end.div_ceil(ROW_UNROLL);
        let out = &mut out[groups.start * ROW_UNROLL % L::COUNT * L::COUNT..];
        self.lanes.vectorize(
            #[inline(always)]
            move || {
                for (group, out) in groups.zip(out.chunks_exact_mut(ROW_UNROLL * L::COUNT)) {
                    let distances = self.distances(queries, group * ROW_UNROLL);
                    for (distances, out) in distances.into_iter().zip(out.chunks_exact_mut(L::COUNT)) {
                        (distances & !tag_mask).store_slice(out);
                    }
                }
            },
        );
    }

    fn gathered_len(&self) -> usize {
        self.block_len
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        gather_words::<L>(&self.packed, rows, out);
    }

    fn error_bound(&self) -> Option<ErrorBound> {
        None
    }
}
