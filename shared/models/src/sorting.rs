//! Sorts the columns of a row-major table, several at a time in the lanes of a vector.

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8};
use ndarray::{ArrayView2, Axis};

use crate::linalg::simd_level;

const LANES: usize = 8;

/// One row of the columns that are sorted together. It fills one cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Keys([f64; LANES]);

/// Calls `each` for one column after another, with its values that are not gaps, ascending. No value is infinite.
pub fn for_each_sorted_column(values: ArrayView2<f64>, mut each: impl FnMut(&[f64])) {
    let (mut keys, mut sorted) = (vec![Keys([0.0; LANES]); values.nrows()], Vec::new());
    for block in values.axis_chunks_iter(Axis(1), LANES) {
        for (Keys(keys), row) in keys.iter_mut().zip(block.rows()) {
            match row.to_slice().and_then(<[f64]>::as_array) {
                Some(row) => *keys = row.map(key),
                None => (keys.iter_mut().zip(row)).for_each(|(own, &value)| *own = key(value)),
            }
        }
        // A lone column is sorted sooner by comparisons.
        let is_lone = block.ncols() == 1;
        if !is_lone {
            dispatch!(simd_level(), simd => sort_lanes(simd, &mut keys));
        }
        for lane in 0..block.ncols() {
            sorted.clear();
            sorted.extend(keys.iter().map(|Keys(keys)| keys[lane]));
            if is_lone {
                sorted.sort_unstable_by(f64::total_cmp);
            }
            each(&sorted[..sorted.partition_point(|value| value.is_finite())]);
        }
    }
}

/// A gap sorts last. Adding zero leaves one zero of the two.
fn key(value: f64) -> f64 {
    if value.is_nan() { f64::INFINITY } else { value + 0.0 }
}

/// Batcher's merge exchange, a sorting network (Knuth, The Art of Computer Programming, algorithm 5.2.2M).
#[inline(always)]
fn sort_lanes<S: Simd>(simd: S, keys: &mut [Keys]) {
    let top = keys.len().next_power_of_two() / 2;
    let halves = |from: usize| std::iter::successors(Some(from), |step| Some(step / 2)).take_while(|&step| step > 0);
    for run in halves(top) {
        exchange(simd, keys, 0, run, run);
        for span in halves(top).take_while(|&span| span > run) {
            exchange(simd, keys, run, run, span - run);
        }
    }
}

/// Orders each row of every other `run` of rows, from the row `first` on, with the row `distance` after it.
#[inline(always)]
fn exchange<S: Simd>(simd: S, keys: &mut [Keys], first: usize, run: usize, distance: usize) {
    let (mut row, end) = (first, keys.len().saturating_sub(distance));
    while row < end {
        let (a, b) = (
            f64x8::from_slice(simd, &keys[row].0),
            f64x8::from_slice(simd, &keys[row + distance].0),
        );
        a.min(b).store_slice(&mut keys[row].0);
        a.max(b).store_slice(&mut keys[row + distance].0);
        row += 1;
        if row & (run - 1) == 0 {
            row += run;
        }
    }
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
