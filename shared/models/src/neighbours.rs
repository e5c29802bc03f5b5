//! Finds rows' nearest training rows, for the models that need more of them than a vote.

use ndarray::{Array2, Axis};

use crate::linalg::{has_wide_vectors, vectorised};

/// The training rows and the queries whose distances are computed together.
const TILE_ROWS: usize = 64;
const TILE_QUERIES: usize = 4;
/// The queries that meet one tile of training rows while it is in cache.
const BATCH: usize = 64;

/// For each of `queries`, the positions of its `count` nearest `training` rows, nearest first.
///
/// Both are rows by terms. A tie goes to the earlier position.
pub(crate) fn nearest_rows(
    training: &Array2<f64>,
    queries: &Array2<f64>,
    count: usize,
) -> impl Iterator<Item = Vec<usize>> {
    let tiles: Vec<_> = tiled::<TILE_ROWS>(training).collect();
    let mut groups = tiled::<TILE_QUERIES>(queries);
    let is_wide = has_wide_vectors();
    let batches = std::iter::from_fn(move || {
        let groups: Vec<_> = groups.by_ref().take(BATCH / TILE_QUERIES).collect();
        let mut found = vec![Nearest::new(count); groups.len() * TILE_QUERIES];
        vectorised(
            #[inline(always)]
            || {
                for (tile, first) in tiles.iter().zip((0..).step_by(TILE_ROWS)) {
                    for (group, found) in groups.iter().zip(found.chunks_mut(TILE_QUERIES)) {
                        let distances = match is_wide {
                            true => squared_distances::<TILE_ROWS>(group, tile),
                            false => squared_distances::<{ TILE_ROWS / 4 }>(group, tile),
                        };
                        for (found, distances) in found.iter_mut().zip(&distances) {
                            found.offer(distances, first, training.nrows());
                        }
                    }
                }
            },
        );
        (!found.is_empty()).then_some(found)
    });
    batches.flatten().take(queries.nrows()).map(Nearest::into_positions)
}

/// Each `WIDTH` rows as terms by rows. The last are padded with zeros.
fn tiled<const WIDTH: usize>(rows: &Array2<f64>) -> impl Iterator<Item = Vec<[f32; WIDTH]>> {
    rows.axis_chunks_iter(Axis(0), WIDTH).map(|rows| {
        let mut tile = vec![[0.0; WIDTH]; rows.ncols()];
        for (lane, row) in rows.rows().into_iter().enumerate() {
            for (term, &value) in tile.iter_mut().zip(row) {
                term[lane] = value as f32;
            }
        }
        tile
    })
}

/// The sums for `WIDTH` rows at a time stay in registers.
#[inline(always)]
fn squared_distances<const WIDTH: usize>(
    queries: &[[f32; TILE_QUERIES]],
    rows: &[[f32; TILE_ROWS]],
) -> [[f32; TILE_ROWS]; TILE_QUERIES] {
    #[inline(always)]
    fn add_squares(sums: &mut [f32], values: &[f32], own: f32) {
        for (sum, value) in sums.iter_mut().zip(values) {
            *sum += (value - own) * (value - own);
        }
    }
    let mut distances = [[0.0; TILE_ROWS]; TILE_QUERIES];
    for part in 0..TILE_ROWS / WIDTH {
        let [mut first, mut second, mut third, mut fourth] = [[0.0; WIDTH]; TILE_QUERIES];
        for (own, values) in queries.iter().zip(rows) {
            let values = &values.as_chunks::<WIDTH>().0[part];
            add_squares(&mut first, values, own[0]);
            add_squares(&mut second, values, own[1]);
            add_squares(&mut third, values, own[2]);
            add_squares(&mut fourth, values, own[3]);
        }
        for (distances, sums) in distances.iter_mut().zip([first, second, third, fourth]) {
            distances.as_chunks_mut().0[part] = sums;
        }
    }
    distances
}

/// The rows that may still be among one query's nearest.
#[derive(Clone)]
struct Nearest {
    count: usize,
    /// A distance's bits, and then the row's position. Floats that are not negative are in the order of their bits.
    keys: Vec<u64>,
    /// A later row must be nearer than this.
    bound: u32,
}

impl Nearest {
    fn new(count: usize) -> Self {
        Self {
            count,
            keys: Vec::new(),
            bound: u32::MAX,
        }
    }

    /// `distances` start at the row `first`. Those from the row `end` on are padding.
    #[inline(always)]
    fn offer(&mut self, distances: &[f32; TILE_ROWS], first: usize, end: usize) {
        let mut nearer = 0_u64;
        for (lane, distance) in distances.iter().enumerate() {
            nearer |= u64::from(distance.to_bits() < self.bound) << lane;
        }
        nearer &= u64::MAX >> (first + TILE_ROWS).saturating_sub(end);
        while nearer != 0 {
            let lane = nearer.trailing_zeros() as usize;
            (self.keys).push((u64::from(distances[lane].to_bits()) << 32) | (first + lane) as u64);
            nearer &= nearer - 1;
        }
        if self.keys.len() >= 3 * self.count {
            self.prune();
        }
    }

    fn prune(&mut self) {
        if self.keys.len() > self.count {
            self.bound = (*self.keys.select_nth_unstable(self.count - 1).1 >> 32) as u32;
            self.keys.truncate(self.count);
        }
    }

    fn into_positions(mut self) -> Vec<usize> {
        self.prune();
        self.keys.sort_unstable();
        self.keys.iter().map(|&key| key as u32 as usize).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_finds_the_rows_that_a_stable_sort_puts_first() {
        // Whole numbers give exact distances, with many ties.
        let table = |rows, terms| Array2::from_shape_fn((rows, terms), |(row, term)| (row * (row + term) % 7) as f64);
        for (rows, terms, count) in [(3, 2, 5), (64, 0, 5), (131, 3, 1), (700, 9, 80)] {
            let (training, queries) = (table(rows, terms), table(BATCH + 3, terms) + 1.0);
            let expected = queries.rows().into_iter().map(|query| {
                let mut order = Vec::from_iter(0..rows);
                order.sort_by_cached_key(|&row| (&training.row(row) - &query).mapv(|gap| gap * gap).sum() as u64);
                order.truncate(count);
                order
            });
            assert!(nearest_rows(&training, &queries, count).eq(expected), "{rows}");
        }
    }
}
