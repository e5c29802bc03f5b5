//! Matrix products and Cholesky factors, with the same bits on every CPU.
//!
//! Each element of a product is summed in ascending order of the inner index, without fused multiply-adds. Vector lanes
//! hold different elements, so the instruction set changes only the speed.

use std::sync::LazyLock;

use fearless_simd::{Level, dispatch};
use ndarray::{Array2, ArrayView1, ArrayView2, ArrayViewMut2, Axis, s};

/// The rows of the tile of a product that stays in registers. Its columns fill two vectors.
const TILE_ROWS: usize = 4;
/// The stretch of the inner index that is packed at a time, so that it stays in cache.
const DEPTH: usize = 256;
/// The rows of a triangular matrix that one product brings up to date.
const BLOCK: usize = 48;
const MIN_PIVOT: f64 = 1e-12;

/// The instruction set of the nearest-neighbour kernel, so that `SWARMSIFT_SIMD` holds for every model.
static LEVEL: LazyLock<Level> = LazyLock::new(|| match swarmsift_knn::instruction_set() {
    "portable" => Level::baseline(),
    #[cfg(target_arch = "x86_64")]
    "avx2" => Level::new().as_avx2().map_or(Level::baseline(), Level::Avx2),
    _ => Level::new(),
});

pub(crate) fn simd_level() -> Level {
    *LEVEL
}

/// Compiles `work` for each instruction set. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(*LEVEL, _ => work())
}

/// Whether vectors hold 512 bits. Tiles that suit those would not fit the registers of any other CPU.
pub(crate) fn has_wide_vectors() -> bool {
    swarmsift_knn::instruction_set() == "avx512"
}

/// The matrix product of `a` and `b`.
pub fn product(a: ArrayView2<f64>, b: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((a.nrows(), b.ncols()));
    add_product(result.view_mut(), 1.0, a, b, false);
    result
}

/// The dot product of each row of `a` with each other.
pub fn gram(a: ArrayView2<f64>) -> Array2<f64> {
    mirrored(upper_gram(a))
}

/// The symmetric matrix with this upper triangle.
pub(crate) fn mirrored(mut matrix: Array2<f64>) -> Array2<f64> {
    for row in 0..matrix.nrows() {
        for column in 0..row {
            matrix[[row, column]] = matrix[[column, row]];
        }
    }
    matrix
}

/// As [`gram`], but only the upper triangle is sure to be filled in.
pub(crate) fn upper_gram(a: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((a.nrows(), a.nrows()));
    add_product(result.view_mut(), 1.0, a, a.t(), true);
    result
}

/// The transpose of `a`, in standard layout.
pub(crate) fn transposed(a: ArrayView2<f64>) -> Array2<f64> {
    let mut result = Array2::zeros((a.ncols(), a.nrows()));
    result.assign(&a.t());
    result
}

/// Adds `sign * a * b` to `out`, whose rows are contiguous. With `upper_only` it skips tiles below the diagonal.
fn add_product(out: ArrayViewMut2<f64>, sign: f64, a: ArrayView2<f64>, b: ArrayView2<f64>, upper_only: bool) {
    match has_wide_vectors() {
        true => add_tiles::<16>(out, sign, a, b, upper_only),
        false => add_tiles::<8>(out, sign, a, b, upper_only),
    }
}

fn add_tiles<const TILE_COLUMNS: usize>(
    mut out: ArrayViewMut2<f64>,
    sign: f64,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
    upper_only: bool,
) {
    let (mut left, mut right) = (Vec::new(), Vec::new());
    let mut rows: Vec<&mut [f64]> = (out.rows_mut().into_iter())
        .map(|row| row.into_slice().expect("rows are contiguous"))
        .collect();
    for (a, b) in a
        .axis_chunks_iter(Axis(1), DEPTH)
        .zip(b.axis_chunks_iter(Axis(0), DEPTH))
    {
        left.clear();
        for strip in a.axis_chunks_iter(Axis(0), TILE_ROWS) {
            pack::<TILE_ROWS>(strip.t(), &mut left);
        }
        for (index, strip) in b.axis_chunks_iter(Axis(1), TILE_COLUMNS).enumerate() {
            right.clear();
            pack::<TILE_COLUMNS>(strip, &mut right);
            let columns = index * TILE_COLUMNS..index * TILE_COLUMNS + strip.ncols();
            let needed = if upper_only { columns.end } else { rows.len() };
            vectorised(
                #[inline(always)]
                || {
                    for (rows, left) in rows[..needed].chunks_mut(TILE_ROWS).zip(left.chunks(right.len())) {
                        for (row, sums) in rows.iter_mut().zip(&tile(left, &right)) {
                            add_scaled(&mut row[columns.clone()], sign, sums);
                        }
                    }
                },
            );
        }
    }
}

/// Appends each row of `strip`, padded with zeros to `WIDTH` values.
fn pack<const WIDTH: usize>(strip: ArrayView2<f64>, packed: &mut Vec<[f64; WIDTH]>) {
    if strip.ncols() == WIDTH && strip.strides()[1] == 1 {
        let whole = |row: ArrayView1<f64>| *row.to_slice().and_then(<[f64]>::as_array).expect("the stride is 1");
        return packed.extend(strip.rows().into_iter().map(whole));
    }
    if strip.ncols() == WIDTH && strip.strides()[0] == 1 {
        let column = |lane| {
            strip
                .index_axis_move(Axis(1), lane)
                .to_slice()
                .expect("the stride is 1")
        };
        let columns: [&[f64]; WIDTH] = std::array::from_fn(column);
        return packed.extend((0..strip.nrows()).map(|row| std::array::from_fn(|lane| columns[lane][row])));
    }
    let padded = |row: ArrayView1<f64>| std::array::from_fn(|lane| row.get(lane).copied().unwrap_or(0.0));
    packed.extend(strip.rows().into_iter().map(padded));
}

#[inline(always)]
fn tile<const TILE_COLUMNS: usize>(
    left: &[[f64; TILE_ROWS]],
    right: &[[f64; TILE_COLUMNS]],
) -> [[f64; TILE_COLUMNS]; TILE_ROWS] {
    let [mut first, mut second, mut third, mut fourth] = [[0.0; TILE_COLUMNS]; TILE_ROWS];
    for (factors, values) in left.iter().zip(right) {
        add_scaled(&mut first, factors[0], values);
        add_scaled(&mut second, factors[1], values);
        add_scaled(&mut third, factors[2], values);
        add_scaled(&mut fourth, factors[3], values);
    }
    [first, second, third, fourth]
}

/// Adds `factor * values` to `out`.
#[inline(always)]
pub fn add_scaled(out: &mut [f64], factor: f64, values: &[f64]) {
    for (out, value) in out.iter_mut().zip(values) {
        *out += factor * value;
    }
}

/// The dot product, summed in eight interleaved parts so that it vectorises.
#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut parts = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        for lane in 0..8 {
            parts[lane] += a[lane] * b[lane];
        }
    }
    let rest: f64 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
    parts.iter().sum::<f64>() + rest
}

/// The rows of a matrix in standard layout.
pub fn rows_of(matrix: &Array2<f64>) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
    let cells = matrix.as_slice().expect("the layout is standard");
    (0..matrix.nrows()).map(move |row| &cells[row * matrix.ncols()..][..matrix.ncols()])
}

/// A copy of these rows of a matrix in standard layout.
pub(crate) fn gather_rows(matrix: &Array2<f64>, rows: &[usize]) -> Array2<f64> {
    let (cells, width) = (matrix.as_slice().expect("the layout is standard"), matrix.ncols());
    let mut gathered = Vec::with_capacity(rows.len() * width);
    for row in rows {
        gathered.extend_from_slice(&cells[row * width..][..width]);
    }
    Array2::from_shape_vec((rows.len(), width), gathered).expect("one value a cell")
}

/// The rows of a matrix in standard layout, to be changed.
pub fn rows_of_mut(matrix: &mut Array2<f64>) -> impl Iterator<Item = &mut [f64]> {
    (matrix.rows_mut().into_iter()).map(|row| row.into_slice().expect("the layout is standard"))
}

/// The upper triangular `U` for which `UᵀU` is a given positive definite matrix.
pub struct Cholesky {
    upper: Array2<f64>,
}

impl Cholesky {
    /// Reads only the upper triangle. A pivot that rounding has made too small is raised, so this never fails.
    pub fn new(mut matrix: Array2<f64>) -> Self {
        let size = matrix.nrows();
        for start in (0..size).step_by(BLOCK) {
            let end = size.min(start + BLOCK);
            let (done, block) = matrix.slice_mut(s![..end, start..]).split_at(Axis(0), start);
            let above = done.slice(s![.., ..end - start]);
            add_product(block, -1.0, above.t(), done.view(), false);
            let cells = matrix.as_slice_mut().expect("the layout is standard");
            vectorised(
                #[inline(always)]
                || {
                    for row in start..end {
                        let (earlier, own) = cells[..(row + 1) * size].split_at_mut(row * size);
                        let own = &mut own[row..];
                        for earlier in earlier[start * size..].chunks_exact(size) {
                            add_scaled(own, -earlier[row], &earlier[row..]);
                        }
                        own[0] = own[0].max(MIN_PIVOT);
                        let scale = 1.0 / own[0].sqrt();
                        for value in own.iter_mut() {
                            *value *= scale;
                        }
                    }
                },
            );
        }
        Self { upper: matrix }
    }

    /// The logarithm of the determinant of `UᵀU`.
    pub fn log_determinant(&self) -> f64 {
        2.0 * self.upper.diag().iter().map(|&pivot| libm::log(pivot)).sum::<f64>()
    }

    /// Solves `Uᵀx = b` in place. The squared length of `x` is then `bᵀ(UᵀU)⁻¹b`.
    pub fn whiten(&self, b: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                for (index, row) in rows_of(&self.upper).enumerate() {
                    b[index] /= row[index];
                    let solved = b[index];
                    add_scaled(&mut b[index + 1..], -solved, &row[index + 1..]);
                }
            },
        );
    }

    /// Does the same for each column of `columns`.
    pub(crate) fn whiten_columns(&self, columns: &mut Array2<f64>) {
        self.substitute(columns.view_mut(), 0);
    }

    /// The inverse of `Uᵀ`, which is lower triangular.
    pub(crate) fn whitener(&self) -> Array2<f64> {
        let size = self.upper.nrows();
        let mut inverse = Array2::eye(size);
        for first in (0..size).step_by(2 * BLOCK) {
            self.substitute(
                inverse.slice_mut(s![first.., first..size.min(first + 2 * BLOCK)]),
                first,
            );
        }
        inverse
    }

    /// Forward substitution for columns that are 0 above the row `first`, and are given from there on.
    fn substitute(&self, mut columns: ArrayViewMut2<f64>, first: usize) {
        let upper = self.upper.slice(s![first.., first..]);
        for start in (0..upper.nrows()).step_by(BLOCK) {
            let end = upper.nrows().min(start + BLOCK);
            let (done, mut block) = columns.slice_mut(s![..end, ..]).split_at(Axis(0), start);
            add_product(
                block.view_mut(),
                -1.0,
                upper.slice(s![..start, start..end]).t(),
                done.view(),
                false,
            );
            let mut rows: Vec<&mut [f64]> = (block.rows_mut().into_iter())
                .map(|row| row.into_slice().expect("rows are contiguous"))
                .collect();
            vectorised(
                #[inline(always)]
                || {
                    for row in start..end {
                        let (earlier, own) = rows.split_at_mut(row - start);
                        for (index, earlier) in (start..).zip(earlier) {
                            add_scaled(own[0], -upper[[index, row]], earlier);
                        }
                        let scale = 1.0 / upper[[row, row]];
                        for value in own[0].iter_mut() {
                            *value *= scale;
                        }
                    }
                },
            );
        }
    }

    /// `U` itself.
    pub(crate) fn into_upper(mut self) -> Array2<f64> {
        for (index, row) in rows_of_mut(&mut self.upper).enumerate() {
            row[..index].fill(0.0);
        }
        self.upper
    }

    /// Solves `UᵀUx = b` in place.
    pub fn solve(&self, b: &mut [f64]) {
        self.whiten(b);
        let cells = self.upper.as_slice().expect("the layout is standard");
        vectorised(
            #[inline(always)]
            || {
                for (index, row) in cells.chunks_exact(b.len().max(1)).enumerate().rev() {
                    b[index] = (b[index] - dot(&row[index + 1..], &b[index + 1..])) / row[index];
                }
            },
        );
    }

    /// Solves for each row of `rows` in place.
    pub fn solve_rows(&self, rows: &mut Array2<f64>) {
        for row in rows_of_mut(rows) {
            self.solve(row);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn uneven(rows: usize, columns: usize) -> Array2<f64> {
        Array2::from_shape_fn((rows, columns), |(row, column)| {
            libm::sin((row * row + 7 * column * (row + 1)) as f64)
        })
    }

    #[test]
    fn a_product_has_the_bits_of_plain_sums_in_order() {
        let (a, b) = (uneven(7, 300), uneven(35, 300));
        let expected = Array2::from_shape_fn((7, 35), |(row, column)| {
            let sum = |span: std::ops::Range<usize>| span.map(|k| a[[row, k]] * b[[column, k]]).sum::<f64>();
            sum(0..DEPTH) + sum(DEPTH..300)
        });
        assert_eq!(product(a.view(), b.t()), expected);
        assert_eq!(gram(b.view()), product(b.view(), b.t()));
    }

    #[test]
    fn a_cholesky_factor_solves_its_system() {
        for size in [1, 5, BLOCK, 2 * BLOCK + 3] {
            let matrix = gram(uneven(size, 20).view()) + Array2::<f64>::eye(size);
            let expected = uneven(3, size);
            let mut solved = product(expected.view(), matrix.view());
            let factor = Cholesky::new(matrix);
            factor.solve_rows(&mut solved);
            let (whitener, upper) = (factor.whitener(), factor.into_upper());
            let errors = product(whitener.view(), upper.t()) - Array2::<f64>::eye(size);
            assert!(errors.iter().all(|error| error.abs() < 1e-9), "{size}");
            assert!((solved - expected).iter().all(|error| error.abs() < 1e-9), "{size}");
        }
    }
}
