//! Sorts the columns of a row-major table, several at a time in the lanes of a vector.

use ndarray::{ArrayView2, Axis};

use crate::linalg::vectorised;

const LANES: usize = 16;
/// The key of a gap, which sorts last.
const GAP: i64 = i64::MAX;

/// Calls `each` for one column after another, with its values that are not gaps, ascending.
pub fn for_each_sorted_column(values: ArrayView2<f64>, mut each: impl FnMut(&[f64])) {
    let (mut keys, mut sorted) = (vec![[0; LANES]; values.nrows()], Vec::new());
    for block in values.axis_chunks_iter(Axis(1), LANES) {
        for (keys, row) in keys.iter_mut().zip(block.rows()) {
            for (own, &value) in keys.iter_mut().zip(row) {
                *own = key(value);
            }
        }
        // A lone column is sorted sooner by comparisons.
        if block.ncols() == 1 {
            let mut own: Vec<i64> = keys.iter().map(|keys| keys[0]).collect();
            own.sort_unstable();
            refill(&mut sorted, own.into_iter());
            each(&sorted);
            continue;
        }
        sort_lanes(&mut keys);
        for lane in 0..block.ncols() {
            refill(&mut sorted, keys.iter().map(|keys| keys[lane]));
            each(&sorted);
        }
    }
}

fn refill(sorted: &mut Vec<f64>, keys: impl Iterator<Item = i64>) {
    sorted.clear();
    sorted.extend(keys.map(|key| f64::from_bits(flip(key) as u64)));
    sorted.truncate(sorted.partition_point(|value| !value.is_nan()));
}

fn key(value: f64) -> i64 {
    if value.is_nan() {
        GAP
    } else {
        flip(value.to_bits() as i64)
    }
}

/// This map of a float's bits keeps the order of floats, and is its own inverse.
fn flip(bits: i64) -> i64 {
    bits ^ (((bits >> 63) as u64) >> 1) as i64
}

/// Batcher's merge exchange, a sorting network (Knuth, The Art of Computer Programming, algorithm 5.2.2M).
fn sort_lanes(keys: &mut [[i64; LANES]]) {
    let top = keys.len().next_power_of_two() / 2;
    let halves = |from: usize| std::iter::successors(Some(from), |step| Some(step / 2)).take_while(|&step| step > 0);
    for run in halves(top) {
        exchange(keys, 0, run, run);
        for span in halves(top).take_while(|&span| span > run) {
            exchange(keys, run, run, span - run);
        }
    }
}

/// Orders each row of every other `run` of rows, from the row `first` on, with the row `distance` after it.
fn exchange(keys: &mut [[i64; LANES]], first: usize, run: usize, distance: usize) {
    vectorised(
        #[inline(always)]
        || {
            let (mut row, end) = (first, keys.len().saturating_sub(distance));
            while row < end {
                let (mut low, mut high) = (keys[row], keys[row + distance]);
                for (low, high) in low.iter_mut().zip(&mut high) {
                    (*low, *high) = ((*low).min(*high), (*low).max(*high));
                }
                (keys[row], keys[row + distance]) = (low, high);
                row += 1;
                if row & (run - 1) == 0 {
                    row += run;
                }
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;

    #[test]
    fn every_column_is_sorted_without_its_gaps() {
        for rows in (0..70).chain([255, 256, 257, 1000]) {
            let values = Array2::from_shape_fn((rows, 2 * LANES + 1), |(row, column)| match (row * 7 + column) % 11 {
                0 => -f64::NAN,
                _ => (50.0 * libm::sin((row * row + column * (row + 3)) as f64)).round(),
            });
            let mut columns = values.columns().into_iter();
            for_each_sorted_column(values.view(), |sorted| {
                let mut expected = columns.next().unwrap().to_vec();
                expected.retain(|value| !value.is_nan());
                expected.sort_by(f64::total_cmp);
                assert_eq!(sorted, expected);
            });
            assert!(columns.next().is_none());
        }
    }
}
