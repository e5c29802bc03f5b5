//! Exact distances on ternary columns: those that hold only 0, ½ and 1, as two or three evenly spaced levels do after
//! min-max scaling.
//!
//! Their distances are whole numbers of quarters or halves, which `f32` adds without rounding, so they can be summed in any
//! order. A value takes two bits, the XOR of two values gives their difference, and one table look-up handles two
//! columns.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use super::ROW_UNROLL;
use crate::lanes::{Lanes, MAX_LANES};
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The columns packed into one lane: two in the low half of each byte.
pub const COLUMNS_PER_LANE: usize = 8;
/// The numbers of columns that this handles. Fewer are faster as floats, and with more a sum might not be exact in
/// `f32`.
const COLUMN_RANGE: RangeInclusive<usize> = 5..=1 << 22;
/// The quarters that two columns add to a Euclidean distance, indexed by the XOR of their codes.
const QUARTERS: [u8; 16] = [0, 1, 1, 4, 1, 2, 2, 5, 1, 2, 2, 5, 4, 5, 5, 8];
/// The same in halves, for a Manhattan distance.
const HALVES: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
/// The look-ups that can be added before a byte overflows.
const MAX_LOOKUPS_PER_BYTE: usize = 31;

/// Whether the distances on these features can be computed here.
pub fn applies_to(table: &SortedTable, features: &[FeatureIndex]) -> bool {
    COLUMN_RANGE.contains(&features.len())
        && (table.is_all_ternary() || table.column_stats(features).all(|column| column.codes.is_some()))
}

/// Packs the codes: for each block of rows, a vector for each [`COLUMNS_PER_LANE`] columns.
#[inline(always)]
pub fn pack<L: Lanes>(lanes: L, table: &SortedTable, columns: &[FeatureIndex]) -> Scratch {
    let blocks = table.rows.div_ceil(L::COUNT);
    let block_len = columns.len().div_ceil(COLUMNS_PER_LANE) * L::COUNT;
    let mut packed = Scratch::uncleared(blocks * block_len);
    let out = &mut *packed;
    let bit_offset = |index: usize| (index / 2 * 8 + index % 2 * 2) as u32;
    for (step, columns) in columns.chunks(COLUMNS_PER_LANE).enumerate() {
        // Positions past the last column repeat it, and are then cleared.
        let used = (0..columns.len()).fold(0, |used, index| used | 3 << bit_offset(index));
        let mut codes = [&[][..]; COLUMNS_PER_LANE];
        for (index, codes) in codes.iter_mut().enumerate() {
            *codes = &table.codes(columns[index.min(columns.len() - 1)])[..blocks * L::COUNT];
        }
        for block in 0..blocks {
            let mut vector = lanes.int(0);
            for (index, codes) in codes.iter().enumerate() {
                let codes = &codes[block * L::COUNT..(block + 1) * L::COUNT];
                vector |= L::Ints::from_fn(lanes.simd(), |lane| i32::from(codes[lane])) << bit_offset(index);
            }
            (vector & used).store_slice(&mut out[block * block_len + step * L::COUNT..][..L::COUNT]);
        }
    }
    packed
}

/// The distances, in quarters or halves and as the bits of an `f32`, from one packed block to a few rows of another.
#[inline(always)]
pub fn distances<L: Lanes>(
    lanes: L,
    metric: Metric,
    queries: &[i32],
    rows: &[i32],
    first_lane: usize,
) -> [L::Ints; ROW_UNROLL] {
    let (mut totals, chunk) = ([lanes.int(0); ROW_UNROLL], MAX_LOOKUPS_PER_BYTE * L::COUNT);
    let steps = match metric {
        Metric::Euclidean => &[QUARTERS; MAX_LANES / 4],
        Metric::Manhattan => &[HALVES; MAX_LANES / 4],
    };
    let steps = L::Bytes::from_slice(lanes.simd(), &steps.as_flattened()[..4 * L::COUNT]);
    if queries.len() <= chunk {
        add_steps(lanes, steps, &mut totals, queries, rows, first_lane);
    } else {
        for (queries, rows) in queries.chunks(chunk).zip(rows.chunks(chunk)) {
            add_steps(lanes, steps, &mut totals, queries, rows, first_lane);
        }
    }
    for total in &mut totals {
        *total = total.to_float::<L::Floats>().bitcast();
    }
    totals
}

#[inline(always)]
fn add_steps<L: Lanes>(
    lanes: L,
    steps: L::Bytes,
    totals: &mut [L::Ints; ROW_UNROLL],
    queries: &[i32],
    rows: &[i32],
    first_lane: usize,
) {
    let mut sums = [lanes.int(0); ROW_UNROLL];
    for (queries, rows) in queries.chunks_exact(L::COUNT).zip(rows.chunks_exact(L::COUNT)) {
        let queries = lanes.ints(queries);
        for (sum, &row) in sums.iter_mut().zip(&rows[first_lane..][..ROW_UNROLL]) {
            *sum += steps
                .swizzle_dyn_within_blocks((queries ^ row).bitcast::<L::Bytes>())
                .bitcast::<L::Ints>();
        }
    }
    for (total, sum) in totals.iter_mut().zip(sums) {
        *total += L::add_bytes(sum);
    }
}
