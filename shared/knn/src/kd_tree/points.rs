//! Deduplication: rows that are equal on the selected columns are merged into points.

use std::ops::Range;

use fearless_simd::prelude::*;

use crate::column::ColumnView;
use crate::lanes::Lanes;
use crate::scratch::Scratch;
use crate::table::SortedTable;

/// The fold of all duplicates where each row is a fold. A query then finds itself, and is taken out afterwards.
const NO_FOLD: i32 = -1;

/// A count of the rows with one point, fold and class, which always vote together.
#[derive(Clone, Copy, Default)]
pub struct Duplicates {
    pub fold: i32,
    pub class: i32,
    pub rows: i32,
}

/// The rows at each point, counted by fold and class.
pub struct DistinctPoints {
    /// The counts of each point in turn, sorted by fold.
    duplicates: Vec<Duplicates>,
    sums: Vec<i128>,
    /// Where each point's counts start.
    starts: Vec<u32>,
}

/// Each row's point, and each point's first row. They are found with an open-addressing hash table.
pub fn deduplicate<L: Lanes>(lanes: L, table: &SortedTable, columns: &[ColumnView]) -> (Vec<u32>, Vec<u32>) {
    const VACANT: i32 = -1;
    let hashes = lanes.vectorize(
        #[inline(always)]
        || hashes(lanes, table, columns),
    );
    let hashes = &hashes[..table.rows];
    let bits = (2 * table.rows).next_power_of_two().ilog2();
    let mut slots = Scratch::filled(1 << bits, VACANT);
    let slots = &mut *slots;
    let (mut points, mut representatives) = (Vec::with_capacity(table.rows), Vec::with_capacity(table.rows));
    for (row, &hash) in hashes.iter().enumerate() {
        let is_equal = |other: usize| hashes[other] == hash && columns.iter().all(|c| c.values[other] == c.values[row]);
        let mut slot = (hash as u32 >> (32 - bits)) as usize;
        while slots[slot] != VACANT && !is_equal(slots[slot] as usize) {
            slot = (slot + 1) & (slots.len() - 1);
        }
        if slots[slot] == VACANT {
            slots[slot] = row as i32;
            points.push(representatives.len() as u32);
            representatives.push(row as u32);
        } else {
            points.push(points[slots[slot] as usize]);
        }
    }
    (points, representatives)
}

#[inline(always)]
fn hashes<L: Lanes>(lanes: L, table: &SortedTable, columns: &[ColumnView]) -> Scratch {
    const GOLDEN_RATIO: i32 = 0x9e37_79b1_u32 as i32;
    let mut hashes = Scratch::filled(table.labels.len(), 0);
    for column in columns {
        for (hashes, values) in hashes
            .chunks_exact_mut(L::COUNT)
            .zip(column.values.chunks_exact(L::COUNT))
        {
            let mixed = lanes.ints(hashes) + lanes.floats(values).bitcast::<L::Ints>();
            ((mixed ^ (mixed >> 15)) * GOLDEN_RATIO).store_slice(hashes);
        }
    }
    hashes
}

/// Groups rows by point, and within a point by key. Rows of one key must be consecutive.
///
/// Returns where each point's groups start, with their total at the end, and each row's group.
pub fn group(point_of_row: &[u32], points: usize, keys: &[i32]) -> (Vec<u32>, Vec<u32>) {
    // For each point, its last key and its number of groups so far.
    let mut seen = vec![(-1, 0); points];
    let mut group_of_row = Vec::from_iter(point_of_row.iter().zip(keys).map(|(&point, &key)| {
        let (last_key, groups) = seen[point as usize];
        let groups = groups + u32::from(last_key != key);
        seen[point as usize] = (key, groups);
        groups - 1
    }));
    let mut starts = vec![0; points + 1];
    for (point, (_, groups)) in seen.into_iter().enumerate() {
        starts[point + 1] = starts[point] + groups;
    }
    for (group, &point) in group_of_row.iter_mut().zip(point_of_row) {
        *group += starts[point as usize];
    }
    (starts, group_of_row)
}

impl DistinctPoints {
    pub fn new(table: &SortedTable, point_of_row: &[u32], count: usize) -> Self {
        let mut run_of_row = Scratch::uncleared(table.rows);
        for (run, rows) in (0..).zip(&table.runs) {
            run_of_row[rows.clone()].fill(run);
        }
        let (starts, entry_of_row) = group(point_of_row, count, &run_of_row);
        let mut duplicates = vec![Duplicates::default(); starts[count] as usize];
        for rows in &table.runs {
            let fold = if table.leaves_one_out {
                NO_FOLD
            } else {
                table.folds[rows.start]
            };
            let class = table.labels[rows.start];
            for &entry in &entry_of_row[rows.clone()] {
                let entry = &mut duplicates[entry as usize];
                let rows = entry.rows + 1;
                *entry = Duplicates { fold, class, rows };
            }
        }
        let mut sums = Vec::new();
        if let Some(response) = &table.response {
            sums.resize(duplicates.len(), 0);
            for (&entry, &target) in entry_of_row.iter().zip(&response.fixed) {
                sums[entry as usize] += i128::from(target);
            }
        }
        Self {
            duplicates,
            sums,
            starts,
        }
    }

    #[inline(always)]
    pub fn duplicates(&self, point: usize) -> &[Duplicates] {
        &self.duplicates[self.entries(point)]
    }

    /// The sum of the fixed-point targets of each of a point's [`Self::duplicates`]. The target must be continuous.
    #[inline(always)]
    pub fn sums(&self, point: usize) -> &[i128] {
        &self.sums[self.entries(point)]
    }

    #[inline(always)]
    fn entries(&self, point: usize) -> Range<usize> {
        self.starts[point] as usize..self.starts[point + 1] as usize
    }
}
