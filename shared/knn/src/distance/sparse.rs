//! Skips the columns that add nothing to an exact distance, in tables where most values are their column's minimum.
//!
//! A column in which a block of queries and a group of rows all hold the minimum adds exactly 0 to each of their sums.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::ROW_UNROLL;
use crate::bits::list_set_bits;
use crate::lanes::Lanes;
use crate::table::{FeatureIndex, SortedTable};

/// Skipping pays if at most this share of the columns is left.
const MAX_OCCUPANCY: f32 = 0.4;
/// With fewer columns, finding those that are left costs more than it saves.
const MIN_COLUMNS: usize = 64;

/// Whether the columns should be skipped for these features.
pub fn applies_to(table: &SortedTable, features: &[FeatureIndex]) -> bool {
    table.occupancy <= MAX_OCCUPANCY && features.len() >= MIN_COLUMNS && !table.has_capped_column
}

/// The vectors that follow the values of each packed block. They have a bit for each value above its column's minimum.
pub fn flag_vectors(columns: usize) -> usize {
    2 * columns.div_ceil(64)
}

/// Which of the selected columns are *occupied* in each group of [`ROW_UNROLL`] rows: not all at their minimum.
pub struct OccupiedColumns {
    columns: usize,
    /// For each group, a bit for each column.
    groups: Vec<u64>,
}

impl OccupiedColumns {
    /// Writes the flags of each block of `packed`, from its values.
    #[inline(always)]
    pub fn new<L: Lanes>(lanes: L, table: &SortedTable, features: &[FeatureIndex], packed: &mut [i32]) -> Self {
        let minima = Vec::from_iter(table.column_stats(features).map(|stats| stats.minimum));
        let mut occupied = Self {
            columns: features.len(),
            groups: Vec::new(),
        };
        for block in packed.chunks_exact_mut((features.len() + flag_vectors(features.len())) * L::COUNT) {
            let (values, flags) = block.split_at_mut(features.len() * L::COUNT);
            flags.fill(0);
            let columns = minima.chunks(32).zip(values.chunks(32 * L::COUNT));
            for ((minima, values), out) in columns.zip(flags.chunks_exact_mut(L::COUNT)) {
                let mut flags = lanes.int(0);
                for (bit, (&minimum, values)) in minima.iter().zip(values.chunks_exact(L::COUNT)).enumerate() {
                    flags |= lanes.ints(values).bitcast::<L::Floats>().simd_gt(minimum).to_vector() & (1 << bit);
                }
                flags.store_slice(out);
            }
            for first in (0..L::COUNT).step_by(ROW_UNROLL) {
                let words = occupied.in_lanes::<L>(block, first..first + ROW_UNROLL);
                occupied.groups.extend(words);
            }
        }
        occupied
    }

    /// A bit for each column that is occupied in these lanes of a packed block.
    #[inline(always)]
    pub fn in_lanes<L: Lanes>(&self, block: &[i32], lanes: Range<usize>) -> Vec<u64> {
        let any = |flags: &[i32]| u64::from(flags[lanes.clone()].iter().fold(0, |any, &flags| any | flags as u32));
        let pairs = block[self.columns * L::COUNT..].chunks_exact(2 * L::COUNT);
        pairs.map(|pair| any(pair) | any(&pair[L::COUNT..]) << 32).collect()
    }

    /// Lists the columns that are occupied in a group of rows or in `of_queries`, in ascending order.
    #[inline(always)]
    pub fn list<'a>(&self, of_queries: &[u64], group: usize, buffer: &'a mut Vec<u32>) -> &'a [u32] {
        let words = of_queries.iter().zip(&self.groups[group * of_queries.len()..]);
        list_set_bits(words.map(|(queries, rows)| queries | rows), self.columns, buffer)
    }
}
