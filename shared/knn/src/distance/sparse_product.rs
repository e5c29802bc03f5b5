//! Approximate distances on sparse columns, from the values above each column's minimum alone.
//!
//! The distance of two rows is `a·a + b·b - 2 a·b`, as in [`quantized`](super::quantized). The product needs only the
//! columns that one row occupies, where an exact sum needs those of all rows in a tile.
//!
//! # The error bound
//!
//! Let `u = 2^-24`, and let `M` be the largest `a·a`.
//!
//! 1. Subtracting the minimum moves each value by at most `u` times itself. So a distance's norm moves by at most `2u`
//!    times the largest norm of a row.
//! 2. The terms of a product are positive. If the query occupies `n` columns, each term passes through at most `n + 2`
//!    roundings, those of the scale included. The product is at most `sqrt(a·a M)`, or for Manhattan distances `a·a`.
//! 3. Three numbers are cut to integers, and one of them counts twice. The sums `a·a` are otherwise as good as exact.

use std::ops::Range;
use std::sync::Arc;

use fearless_simd::prelude::*;

use super::PairDistance;
use super::quantizer::{ErrorBound, NORM_RANGE};
use super::sparse::{Entry, SparseBlocks};
use crate::block::Block;
use crate::lanes::Lanes;
use crate::rule::Metric;

/// What the largest `a·a` is scaled to, so that every distance fits 30 bits.
const LARGEST_NORM: f32 = (1 << 28) as f32;
/// The most columns that a row may occupy. Up to here, the bound's margin of 1% covers the errors of errors.
const MAX_ENTRIES: usize = 1 << 16;
const ROUNDING: f32 = 1.01 * f32::EPSILON / 2.0;

pub struct SparseProduct<L> {
    lanes: L,
    metric: Metric,
    blocks: Arc<SparseBlocks>,
    /// The occupied columns of each row in turn, and where each row's start.
    entries: Vec<Entry>,
    starts: Vec<usize>,
    /// The most entries of a row.
    longest: usize,
    /// Each row's product with itself, times `scale`.
    norms: Vec<i32>,
    scale: f32,
}

impl<L: Lanes> SparseProduct<L> {
    /// `None` if the error bound would not hold.
    pub fn new(lanes: L, metric: Metric, blocks: Arc<SparseBlocks>) -> Option<Self> {
        let (entries, starts) = blocks.entries_by_row(lanes);
        let rows = || starts.array_windows().map(|&[start, end]| &entries[start..end]);
        let term = |entry: &Entry| match metric {
            Metric::Euclidean => f64::from(entry.excess) * f64::from(entry.excess),
            Metric::Manhattan => f64::from(entry.excess),
        };
        let norms: Vec<f64> = rows().map(|row| row.iter().map(term).sum()).collect();
        let (largest, longest) = (
            norms.iter().copied().fold(0.0, f64::max) as f32,
            rows().map(<[_]>::len).max()?,
        );
        let scale = LARGEST_NORM / largest;
        (NORM_RANGE.contains(&largest) && longest <= MAX_ENTRIES).then(|| Self {
            lanes,
            metric,
            blocks,
            entries,
            starts,
            longest,
            norms: norms.iter().map(|norm| (norm * f64::from(scale)) as i32).collect(),
            scale,
        })
    }

    /// The most that rounding can change a product with this row.
    fn product_error(&self, row: usize) -> f32 {
        let (entries, norm) = (self.starts[row + 1] - self.starts[row], self.norms[row] as f32 + 1.0);
        let largest_product = match self.metric {
            Metric::Euclidean => (norm * LARGEST_NORM).sqrt(),
            Metric::Manhattan => norm,
        };
        (entries + 2) as f32 * ROUNDING * largest_product
    }

    /// `term` is a column's part of a product, given the excess of the queries and of the row.
    #[inline(always)]
    fn compute_with(
        &self,
        block: Block,
        rows: Range<usize>,
        tag_mask: i32,
        out: &mut [i32],
        term: impl Fn(L::Floats, f32) -> L::Floats,
    ) {
        let lanes = self.lanes;
        let (vectors, starts) = self.blocks.vectors_of(block);
        let own_norms = L::Ints::from_fn(lanes.simd(), |lane| self.norms[block.row::<L>(lane)]);
        let out = out[rows.start % L::COUNT * L::COUNT..].chunks_exact_mut(L::COUNT);
        for (row, out) in rows.zip(out) {
            let mut product = lanes.float(0.0);
            for entry in &self.entries[self.starts[row]..self.starts[row + 1]] {
                let start = starts[entry.column as usize] as usize;
                product += term(
                    lanes.floats(&vectors[start..start + L::COUNT]) - entry.minimum,
                    entry.excess,
                );
            }
            let product: L::Ints = (product * self.scale).to_int();
            ((own_norms + self.norms[row] - product - product).max(0) & !tag_mask).store_slice(out);
        }
    }
}

impl<L: Lanes> PairDistance for SparseProduct<L> {
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]) {
        self.lanes.vectorize(
            #[inline(always)]
            || match self.metric {
                Metric::Euclidean => self.compute_with(
                    block,
                    rows,
                    tag_mask,
                    out,
                    #[inline(always)]
                    |queries, row| queries * row,
                ),
                Metric::Manhattan => self.compute_with(
                    block,
                    rows,
                    tag_mask,
                    out,
                    #[inline(always)]
                    |queries, row| queries.min(row),
                ),
            },
        );
    }

    fn gathered_len(&self) -> usize {
        self.blocks.gathered_len::<L>()
    }

    fn gather(&self, rows: &[usize], out: &mut [i32]) {
        self.blocks.gather::<L>(rows, out);
    }

    fn error_bound(&self, block: Block) -> Option<ErrorBound> {
        let products = (0..L::COUNT).map(|lane| self.product_error(block.row::<L>(lane)));
        let error = 2.0 * products.fold(0.0, f32::max) + 4.0;
        let largest_norm = match self.metric {
            Metric::Euclidean => LARGEST_NORM.sqrt(),
            Metric::Manhattan => LARGEST_NORM,
        };
        // The rule's sum is rounded only where a row is occupied. One distance may be too low and the other too high.
        let terms = 2 * self.longest;
        Some(ErrorBound::new(
            self.metric,
            terms,
            2.0 * ROUNDING * largest_norm,
            2.0 * error,
        ))
    }
}
