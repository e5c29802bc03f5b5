//! Skips the columns that add nothing to an exact distance, in tables where most values are their column's minimum.
//!
//! A column in which a block of queries and a group of rows all hold the minimum adds exactly 0 to each of their sums.
//! A column is *occupied* in some rows if they do not all hold its minimum.

use fearless_simd::prelude::*;

use super::ROW_UNROLL;
use crate::bits::{list_set_bits, set_bits};
use crate::block::Block;
use crate::lanes::{Lanes, fill_lanes};
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// Skipping pays if at most this share of the columns is left.
const MAX_OCCUPANCY: f32 = 0.4;
/// With fewer columns, finding those that are left costs more than it saves.
pub const MIN_COLUMNS: usize = 64;

/// Whether the columns should be skipped for these features.
pub fn applies_to(table: &SortedTable, features: &[FeatureIndex]) -> bool {
    table.occupancy <= MAX_OCCUPANCY && features.len() >= MIN_COLUMNS && !table.has_capped_column
}

/// The selected columns, with one vector for all the blocks in which a column is not occupied. So they fit the cache.
pub struct SparseBlocks {
    columns: usize,
    /// For each group of [`ROW_UNROLL`] rows, a bit for each occupied column.
    groups: Vec<u64>,
    /// Each column's minimum, and then the occupied columns of each block.
    vectors: Scratch,
    /// Where each column's vector starts: for the minima, and then for each block.
    starts: Vec<u32>,
}

/// A value that is above its column's minimum.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    /// Its place among the selected columns.
    pub column: u32,
    pub minimum: f32,
    pub excess: f32,
}

/// A block of queries, with a bit for each occupied column.
pub struct SparseQueries<'a> {
    vectors: &'a [f32],
    starts: &'a [u32],
    occupied: Vec<u64>,
}

impl SparseBlocks {
    /// `None` if the vectors are too many to be numbered.
    #[inline(always)]
    pub fn new<L: Lanes>(lanes: L, table: &SortedTable, features: &[FeatureIndex]) -> Option<Self> {
        let (columns, blocks) = (table.columns(features), table.rows.div_ceil(L::COUNT));
        let words = columns.len().div_ceil(64);
        let block_words = L::COUNT / ROW_UNROLL * words;
        let (mut groups, mut count) = (vec![0; blocks * block_words], columns.len());
        for (index, column) in columns.iter().enumerate() {
            let vectors = column.values.chunks_exact(L::COUNT);
            for (values, groups) in vectors.zip(groups.chunks_exact_mut(block_words)) {
                let rows = lanes.floats(values).simd_gt(column.stats.minimum).to_bitmask();
                count += usize::from(rows != 0);
                for group in 0..L::COUNT / ROW_UNROLL {
                    let is_occupied = rows >> (group * ROW_UNROLL) & ((1 << ROW_UNROLL) - 1) != 0;
                    groups[group * words + index / 64] |= u64::from(is_occupied) << (index % 64);
                }
            }
        }

        let mut vectors = Scratch::uncleared(u32::try_from(count * L::COUNT).ok()? as usize);
        let mut free = vectors
            .as_floats_mut()
            .chunks_exact_mut(L::COUNT)
            .zip((0..).step_by(L::COUNT));
        let mut starts = Vec::with_capacity((blocks + 1) * columns.len());
        for (column, (vector, start)) in columns.iter().zip(&mut free) {
            vector.fill(column.stats.minimum);
            starts.push(start);
        }
        for (block, groups) in groups.chunks_exact(block_words).enumerate() {
            starts.extend_from_within(..columns.len());
            for word in 0..words {
                for (bit, (vector, start)) in set_bits(in_any_group(groups, word, words)).zip(&mut free) {
                    let index = 64 * word + bit;
                    vector.copy_from_slice(&columns[index].values[block * L::COUNT..][..L::COUNT]);
                    starts[(block + 1) * columns.len() + index] = start;
                }
            }
        }
        Some(Self {
            columns: columns.len(),
            groups,
            vectors,
            starts,
        })
    }

    #[inline(always)]
    fn starts_of(&self, block: usize) -> &[u32] {
        &self.starts[(block + 1) * self.columns..][..self.columns]
    }

    /// The entries of each row in turn, padding included, and where each row's start, with their total at the end.
    pub fn entries_by_row<L: Lanes>(&self, lanes: L) -> (Vec<Entry>, Vec<usize>) {
        let (mut entries, mut starts) = (Vec::new(), vec![0]);
        let (minima, mut rows) = (
            bytemuck::cast_slice::<_, f32>(&self.vectors),
            vec![Vec::new(); L::COUNT],
        );
        for block in 0..self.starts.len() / self.columns - 1 {
            let queries = self.queries(lanes, Block::Aligned(block));
            let occupied = (0..).step_by(64).zip(&queries.occupied);
            for column in occupied.flat_map(|(first, &word)| set_bits(word).map(move |bit| first + bit)) {
                let (values, minimum) = (
                    &queries.vectors[queries.starts[column] as usize..],
                    minima[column * L::COUNT],
                );
                let above = (0..L::COUNT).fold(0, |above, lane| above | u64::from(values[lane] > minimum) << lane);
                for lane in set_bits(above) {
                    let (column, excess) = (column as u32, values[lane] - minimum);
                    rows[lane].push(Entry {
                        column,
                        minimum,
                        excess,
                    });
                }
            }
            for row in &mut rows {
                entries.append(row);
                starts.push(entries.len());
            }
        }
        (entries, starts)
    }

    /// The number of words that [`Self::gather`] writes.
    pub fn gathered_len<L: Lanes>(&self) -> usize {
        self.columns * L::COUNT
    }

    /// Some vectors, and where the block's vector of each column starts among them.
    #[inline(always)]
    pub fn vectors_of<'a>(&'a self, block: Block<'a>) -> (&'a [f32], &'a [u32]) {
        match block {
            Block::Aligned(block) => (bytemuck::cast_slice(&self.vectors), self.starts_of(block)),
            Block::Gathered { words, .. } => (bytemuck::cast_slice(words), &self.starts[..self.columns]),
        }
    }

    /// Writes a vector for each column, with one of `rows` in each lane.
    pub fn gather<L: Lanes>(&self, rows: &[usize], out: &mut [i32]) {
        let vectors = &*self.vectors;
        for (lane, &row) in fill_lanes(rows)[..L::COUNT].iter().enumerate() {
            for (out, &start) in out.chunks_exact_mut(L::COUNT).zip(self.starts_of(row / L::COUNT)) {
                out[lane] = vectors[start as usize + row % L::COUNT];
            }
        }
    }

    #[inline(always)]
    pub fn queries<'a, L: Lanes>(&'a self, lanes: L, block: Block<'a>) -> SparseQueries<'a> {
        let words = self.columns.div_ceil(64);
        let mut occupied = vec![0; words];
        match block {
            Block::Aligned(block) => {
                let groups = self.groups.chunks_exact(L::COUNT / ROW_UNROLL * words).nth(block);
                for (word, occupied) in occupied.iter_mut().enumerate() {
                    *occupied = in_any_group(groups.expect("the block is there"), word, words);
                }
            }
            Block::Gathered { words, .. } => {
                let columns = words.chunks_exact(L::COUNT).zip(self.vectors.chunks_exact(L::COUNT));
                for (index, (values, minimum)) in columns.enumerate() {
                    let is_occupied = lanes.ints(values).simd_ne(lanes.ints(minimum)).any_true();
                    occupied[index / 64] |= u64::from(is_occupied) << (index % 64);
                }
            }
        }
        let (vectors, starts) = self.vectors_of(block);
        SparseQueries {
            vectors,
            starts,
            occupied,
        }
    }

    /// The vectors of `queries` and of a group's block, for each column that is occupied in either, in ascending order.
    #[inline(always)]
    pub fn columns<'a, L: Lanes>(
        &'a self,
        queries: &'a SparseQueries,
        group: usize,
        buffer: &'a mut Vec<u32>,
    ) -> impl Iterator<Item = (&'a [f32], &'a [f32])> {
        let of_group = &self.groups[group * queries.occupied.len()..];
        let words = queries
            .occupied
            .iter()
            .zip(of_group)
            .map(|(queries, rows)| queries | rows);
        let vector = |vectors: &'a [f32], start: u32| &vectors[start as usize..start as usize + L::COUNT];
        let (own_vectors, own_starts) = (queries.vectors, &queries.starts[..self.columns]);
        let (vectors, starts) = (
            bytemuck::cast_slice(&self.vectors),
            self.starts_of(group * ROW_UNROLL / L::COUNT),
        );
        list_set_bits(words, self.columns, buffer).iter().map(move |&column| {
            let column = column as usize;
            (vector(own_vectors, own_starts[column]), vector(vectors, starts[column]))
        })
    }
}

/// One word of the union of some groups' bits. Each group has so many `words`.
#[inline(always)]
fn in_any_group(groups: &[u64], word: usize, words: usize) -> u64 {
    groups[word..].iter().step_by(words).fold(0, |any, bits| any | bits)
}
