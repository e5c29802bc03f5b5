//! All exact distances of a short table whose selected columns do not fit the cache.
//!
//! The columns are added to all sums a few at a time, in the rule's order. Meanwhile the CPU loads the next few.

use std::ops::Range;
use std::slice::ChunksExact;

use super::{DistanceMatrix, ROW_UNROLL, Summation};
use crate::lanes::{Lanes, MAX_LANES, load, store};
use crate::prefetch::prefetch;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

const MAX_ROWS: usize = 512;
const MIN_VALUES: usize = 200_000;
/// The columns that are summed at a time.
const STEP: usize = 64;
/// The rows in a panel, which stay in cache while all blocks are compared with them.
const PANEL_ROWS: usize = 64;

/// Whether the distances on these features should be streamed.
pub fn applies_to(table: &SortedTable, features: &[FeatureIndex]) -> bool {
    table.rows <= MAX_ROWS && table.rows * features.len() >= MIN_VALUES
}

pub fn distances<L: Lanes>(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> DistanceMatrix {
    let (blocks, strip_len) = (
        table.queries.div_ceil(L::COUNT),
        table.rows.next_multiple_of(L::COUNT) * L::COUNT,
    );
    let groups_of = |block| (later_rows::<L>(table, block).step_by(ROW_UNROLL)).map(move |row| (block, row));
    let mut groups = Vec::from_iter((0..blocks).flat_map(groups_of));
    groups.sort_by_key(|&(_, row)| row / PANEL_ROWS);
    let mut strips = Scratch::filled(blocks * strip_len, 0);
    // An odd number of cache lines, so that the columns do not compete for the same sets of the cache.
    let stride = table.labels.len() | MAX_LANES;
    let (mut buffer, share) = (Scratch::uncleared(STEP * stride), STEP.div_ceil(groups.len().max(1)));
    for (step, part) in features.chunks(STEP).enumerate() {
        let columns = &mut buffer.as_floats_mut()[..part.len() * stride];
        for (out, &feature) in columns.chunks_exact_mut(stride).zip(part) {
            let values = table.column(feature).values;
            out[..values.len()].copy_from_slice(values);
        }
        let (summation, columns) = (&Summation::of_table(table, part), &*columns);
        let mut upcoming = features.iter().skip((step + 1) * STEP).take(STEP);
        for &(block, row) in &groups {
            for &feature in upcoming.by_ref().take(share) {
                prefetch(lanes, table.column(feature).values);
            }
            let sums = &mut strips[block * strip_len + row * L::COUNT..];
            // On its own, the loop keeps its sums in registers.
            lanes.vectorize(
                #[inline(always)]
                move || {
                    add_columns(
                        lanes,
                        summation,
                        columns.chunks_exact(stride),
                        (block * L::COUNT, row),
                        sums,
                    )
                },
            );
        }
    }
    DistanceMatrix::new(lanes, table, &|block, rows, out| {
        let summed = &strips[block * strip_len..][rows.start * L::COUNT..strip_len];
        out[..summed.len()].copy_from_slice(summed);
        if rows.start == block * L::COUNT {
            mirror::<L>(out);
        }
    })
}

/// The rows after the fold of a block's first query, and as many more as make whole groups.
fn later_rows<L: Lanes>(table: &SortedTable, block: usize) -> Range<usize> {
    let count = (table.rows - table.fold_rows(block * L::COUNT).end).next_multiple_of(ROW_UNROLL);
    let first = table.rows.saturating_sub(count);
    first..first + count
}

/// Adds `columns` to the `sums` between the block of queries and the group of rows that start at these rows.
#[inline(always)]
fn add_columns<L: Lanes>(
    lanes: L,
    summation: &Summation,
    columns: ChunksExact<f32>,
    (query, row): (usize, usize),
    sums: &mut [i32],
) {
    let sums = &mut sums[..ROW_UNROLL * L::COUNT];
    let added = summation.distances(
        lanes,
        load::<L, ROW_UNROLL>(lanes, sums),
        columns,
        #[inline(always)]
        |column, offset| lanes.floats(&column[query..]) - column[row..][..ROW_UNROLL][offset],
    );
    store::<L, ROW_UNROLL>(&added, sums);
}

/// Completes the tile of a block against itself, in which a pair may have been summed one way round only.
fn mirror<L: Lanes>(tile: &mut [i32]) {
    for row in 0..L::COUNT {
        for query in row + 1..L::COUNT {
            tile[row * L::COUNT + query] = tile[query * L::COUNT + row];
        }
    }
}

#[cfg(all(test, target_arch = "x86_64"))]
mod tests {
    use fearless_simd::Level;
    use ndarray::Array2;
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};
    use swarmsift_data::Prepared;

    use super::*;
    use crate::block::Block;
    use crate::lanes::{Lanes8, Lanes16};

    fn check<L: Lanes>(lanes: L, table: &SortedTable) {
        let features = table.varying_features();
        let matrix = distances(lanes, table, &features);
        let mut tiles = vec![0; table.labels.len() * L::COUNT];
        for query in 0..table.queries {
            matrix.copy_tiles::<L>(Block::Aligned(query / L::COUNT), &(0..table.rows), &mut tiles);
            for row in (0..table.rows).filter(|row| !table.fold_rows(query).contains(row)) {
                let expected = table.columns(&features).iter().fold(0.0, |sum, column| {
                    (table.rule.metric).add(sum, column.values[query] - column.values[row], false)
                });
                let found = tiles[(row / L::COUNT * L::COUNT + query % L::COUNT) * L::COUNT + row % L::COUNT];
                assert_eq!(found as u32, expected.to_bits(), "{query} to {row} of {}", table.rows);
            }
        }
    }

    #[test]
    fn each_sum_has_the_bits_of_the_rule_wherever_folds_and_blocks_end() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        let simd = Level::new().as_sse2().unwrap();
        for rows in (2..=34).chain([70]) {
            let prepared = Prepared {
                columns: Array2::from_shape_simple_fn((STEP + 3, rows), || random.random()),
                categorical: vec![false; STEP + 3],
                labels: vec![0; rows],
                classes: 1,
                response: None,
            };
            let test_rows = random.random_range(1..rows);
            let by_turns = |count: usize| (Vec::from_iter((0..rows).map(|row| (row % count) as u32)), rows);
            let held_out = (
                Vec::from_iter((0..rows).map(|row| u32::from(row >= test_rows))),
                test_rows,
            );
            for (folds, queries) in [by_turns(2), by_turns(5), by_turns(rows), held_out] {
                let table = SortedTable::new(&[&prepared], &folds, queries, 1.into());
                check(Lanes8(simd), &table);
                check(Lanes16(simd), &table);
            }
        }
    }
}
