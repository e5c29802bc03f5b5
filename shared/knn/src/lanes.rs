//! The SIMD abstraction that the kernel is written over. A lane always holds a pair of rows, never a feature.
//!
//! A *block* is as many consecutive rows as a vector has lanes.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i16x16, i16x32, i32x8, i32x16, mask32x8, mask32x16, u8x32, u8x64};

/// Rows are padded to a multiple of this, so that they fill whole vectors of either width.
pub const MAX_LANES: usize = 16;

/// An instruction set that the CPU is known to have, with the vector width to use on it.
///
/// Code that handles vectors must be inlined into [`Lanes::vectorize`], or it is compiled without those instructions.
pub trait Lanes: Copy + Send + Sync {
    /// The number of lanes.
    const COUNT: usize;
    type Simd: Simd;
    type Floats: SimdFloat<Self::Simd, Element = f32, ByteVector = Self::Bytes, Mask = Self::Mask32>
        + SimdCvtFloat<Self::Ints>;
    type Ints: SimdInt<Self::Simd, Element = i32, ByteVector = Self::Bytes, Mask = Self::Mask32>
        + SimdCvtTruncate<Self::Floats>;
    type Mask32: SimdMask<Self::Simd, Element = i32, Ints = Self::Ints> + Select<Self::Ints>;
    type Bytes: SimdBase<Self::Simd, Element = u8, ByteVector = Self::Bytes>;
    /// A square matrix: as many vectors as there are lanes.
    type Square: AsMut<[Self::Ints]>;

    fn simd(self) -> Self::Simd;

    /// The sum of the four bytes in each lane.
    fn add_bytes(a: Self::Ints) -> Self::Ints;

    /// Reads each lane as two `i16`, and gives their dot product.
    fn dot_halves(a: Self::Ints, b: Self::Ints) -> Self::Ints;

    /// Reads each lane as two `i16`, and gives the smaller in each half.
    fn min_halves(a: Self::Ints, b: Self::Ints) -> Self::Ints;

    /// The columns of a square matrix that is stored row after row.
    fn transpose(self, square: &[i32]) -> Self::Square;

    /// Whether this is the portable level, which lacks a fused multiply-add and a table look-up.
    fn is_portable(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.simd().level().as_avx2().is_none();
        #[cfg(not(target_arch = "x86_64"))]
        return !cfg!(target_arch = "aarch64");
    }

    #[inline(always)]
    fn vectorize<R>(self, job: impl FnOnce() -> R) -> R {
        self.simd().vectorize(job)
    }

    #[inline(always)]
    fn floats(self, values: &[f32]) -> Self::Floats {
        Self::Floats::from_slice(self.simd(), &values[..Self::COUNT])
    }

    #[inline(always)]
    fn ints(self, values: &[i32]) -> Self::Ints {
        Self::Ints::from_slice(self.simd(), &values[..Self::COUNT])
    }

    #[inline(always)]
    fn float(self, value: f32) -> Self::Floats {
        Self::Floats::splat(self.simd(), value)
    }

    #[inline(always)]
    fn int(self, value: i32) -> Self::Ints {
        Self::Ints::splat(self.simd(), value)
    }
}

/// 1 in the lanes that are true, and 0 in the others.
#[inline(always)]
pub fn one_if<L: Lanes>(flags: L::Mask32) -> L::Ints {
    flags.to_vector() & 1
}

/// The first `N` vectors of `values`.
#[inline(always)]
pub fn load<L: Lanes, const N: usize>(lanes: L, values: &[i32]) -> [L::Ints; N] {
    let (mut vectors, values) = ([lanes.int(0); N], &values[..N * L::COUNT]);
    for (index, vector) in vectors.iter_mut().enumerate() {
        *vector = lanes.ints(&values[index * L::COUNT..]);
    }
    vectors
}

/// Writes `vectors` at the start of `values`.
#[inline(always)]
pub fn store<L: Lanes, const N: usize>(vectors: &[L::Ints; N], values: &mut [i32]) {
    let values = &mut values[..N * L::COUNT];
    for (index, vector) in vectors.iter().enumerate() {
        vector.store_slice(&mut values[index * L::COUNT..][..L::COUNT]);
    }
}

/// One item for each lane. Spare lanes repeat the last item.
#[inline(always)]
pub fn fill_lanes<T: Copy>(items: &[T]) -> [T; MAX_LANES] {
    std::array::from_fn(|lane| items[lane.min(items.len() - 1)])
}

/// Eight lanes: one AVX2 register, or two of NEON or SSE2.
#[derive(Clone, Copy, Debug)]
pub struct Lanes8<S>(pub S);

/// Sixteen lanes: one AVX-512 register.
#[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
#[derive(Clone, Copy, Debug)]
pub struct Lanes16<S>(pub S);

impl<S: Simd> Lanes for Lanes8<S> {
    const COUNT: usize = 8;
    type Simd = S;
    type Floats = f32x8<S>;
    type Ints = i32x8<S>;
    type Mask32 = mask32x8<S>;
    type Bytes = u8x32<S>;
    type Square = [i32x8<S>; 8];

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn add_bytes(a: i32x8<S>) -> i32x8<S> {
        a.bitcast::<u8x32<S>>()
            .pairwise_widening_add()
            .bitcast::<i16x16<S>>()
            .pairwise_widening_add()
    }

    #[inline(always)]
    fn dot_halves(a: i32x8<S>, b: i32x8<S>) -> i32x8<S> {
        a.bitcast::<i16x16<S>>().pairwise_dot_product(b.bitcast::<i16x16<S>>())
    }

    #[inline(always)]
    fn min_halves(a: i32x8<S>, b: i32x8<S>) -> i32x8<S> {
        a.bitcast::<i16x16<S>>().min(b.bitcast::<i16x16<S>>()).bitcast()
    }

    #[inline(always)]
    fn transpose(self, square: &[i32]) -> Self::Square {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0.level().as_avx2() {
            let mut columns = [self.int(0); 8];
            for (column, values) in columns.iter_mut().zip(avx2::transpose(avx2, square)) {
                *column = self.ints(values.as_slice());
            }
            return columns;
        }
        transpose_by_interleaving(self, square)
    }
}

impl<S: Simd> Lanes for Lanes16<S> {
    const COUNT: usize = 16;
    type Simd = S;
    type Floats = f32x16<S>;
    type Ints = i32x16<S>;
    type Mask32 = mask32x16<S>;
    type Bytes = u8x64<S>;
    type Square = [i32x16<S>; 16];

    #[inline(always)]
    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn add_bytes(a: i32x16<S>) -> i32x16<S> {
        a.bitcast::<u8x64<S>>()
            .pairwise_widening_add()
            .bitcast::<i16x32<S>>()
            .pairwise_widening_add()
    }

    #[inline(always)]
    fn dot_halves(a: i32x16<S>, b: i32x16<S>) -> i32x16<S> {
        a.bitcast::<i16x32<S>>().pairwise_dot_product(b.bitcast::<i16x32<S>>())
    }

    #[inline(always)]
    fn min_halves(a: i32x16<S>, b: i32x16<S>) -> i32x16<S> {
        a.bitcast::<i16x32<S>>().min(b.bitcast::<i16x32<S>>()).bitcast()
    }

    #[inline(always)]
    fn transpose(self, square: &[i32]) -> Self::Square {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = self.0.level().as_avx512() {
            let mut columns = [self.int(0); 16];
            for (column, values) in columns.iter_mut().zip(avx512::transpose(avx512, square)) {
                *column = self.ints(values.as_slice());
            }
            return columns;
        }
        transpose_by_interleaving(self, square)
    }
}

/// Transposes by perfect shuffles, each of which moves one bit of a value's row index into its column index.
#[inline(always)]
fn transpose_by_interleaving<L: Lanes, const N: usize>(lanes: L, square: &[i32]) -> [L::Ints; N] {
    let mut rows = [lanes.int(0); N];
    for (index, row) in rows.iter_mut().enumerate() {
        *row = lanes.ints(&square[index * N..]);
    }
    for _ in 0..N.ilog2() {
        let before = rows;
        for index in 0..N / 2 {
            (rows[2 * index], rows[2 * index + 1]) = before[index].interleave(before[index + N / 2]);
        }
    }
    rows
}

/// The transpose for AVX2. Its shuffles are cheap only within each half of a register, so the halves are put in place
/// while loading.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _mm256_unpackhi_epi32, _mm256_unpackhi_epi64, _mm256_unpacklo_epi32, _mm256_unpacklo_epi64,
    };

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx2, i32x4, i32x8};

    #[inline(always)]
    pub fn transpose(avx2: Avx2, square: &[i32]) -> [i32x8<Avx2>; 8] {
        let [a, b, c, d] = four_columns(avx2, &square[..60]);
        let [e, f, g, h] = four_columns(avx2, &square[4..64]);
        [a, b, c, d, e, f, g, h]
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn four_columns(avx2: Avx2, square: &[i32]) -> [i32x8<Avx2>; 4] {
            let half = |row: usize| i32x4::from_slice(avx2, &square[8 * row..][..4]);
            let rows = |upper: usize| -> __m256i { half(upper).combine(half(upper + 4)).into() };
            let (a, b, c, d) = (rows(0), rows(1), rows(2), rows(3));
            let (ab_low, ab_high) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (cd_low, cd_high) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
            [
                _mm256_unpacklo_epi64(ab_low, cd_low).simd_into(avx2),
                _mm256_unpackhi_epi64(ab_low, cd_low).simd_into(avx2),
                _mm256_unpacklo_epi64(ab_high, cd_high).simd_into(avx2),
                _mm256_unpackhi_epi64(ab_high, cd_high).simd_into(avx2),
            ]
        }
    );
}

/// The transpose for AVX-512. Interleaving needs more registers than there are, and the cost of the spill depends on
/// where the stack happens to lie. This takes half of the columns at a time.
#[cfg(target_arch = "x86_64")]
mod avx512 {
    use std::arch::x86_64::{
        __m512i, _mm512_shuffle_i32x4, _mm512_unpackhi_epi32, _mm512_unpackhi_epi64, _mm512_unpacklo_epi32,
        _mm512_unpacklo_epi64,
    };

    use fearless_simd::prelude::*;
    use fearless_simd::{Avx512, i32x8, i32x16};

    #[inline(always)]
    pub fn transpose(avx512: Avx512, square: &[i32]) -> [i32x16<Avx512>; 16] {
        let [a, b, c, d, e, f, g, h] = eight_columns(avx512, &square[..248]);
        let [i, j, k, l, m, n, o, p] = eight_columns(avx512, &square[8..256]);
        [a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p]
    }

    /// Eight columns of the row `upper`, then of the fourth row below it.
    #[inline(always)]
    fn two_rows(avx512: Avx512, square: &[i32], upper: usize) -> i32x16<Avx512> {
        let first = i32x8::from_slice(avx512, &square[16 * upper..][..8]);
        first.combine(i32x8::from_slice(avx512, &square[16 * (upper + 4)..][..8]))
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn eight_columns(avx512: Avx512, square: &[i32]) -> [i32x16<Avx512>; 8] {
            // The left four and the right four columns of every fourth row, one row to each quarter of a register.
            let mut quarters: [[__m512i; 2]; 4] = [[i32x16::splat(avx512, 0).into(); 2]; 4];
            for (first, sides) in quarters.iter_mut().enumerate() {
                let top = two_rows(avx512, square, first).into();
                let bottom = two_rows(avx512, square, first + 8).into();
                sides[0] = _mm512_shuffle_i32x4::<0b10_00_10_00>(top, bottom);
                sides[1] = _mm512_shuffle_i32x4::<0b11_01_11_01>(top, bottom);
            }
            let [a, b, c, d] = quarters;
            let mut columns = [i32x16::splat(avx512, 0); 8];
            for side in 0..2 {
                let (ab_low, ab_high) = (
                    _mm512_unpacklo_epi32(a[side], b[side]),
                    _mm512_unpackhi_epi32(a[side], b[side]),
                );
                let (cd_low, cd_high) = (
                    _mm512_unpacklo_epi32(c[side], d[side]),
                    _mm512_unpackhi_epi32(c[side], d[side]),
                );
                columns[4 * side] = _mm512_unpacklo_epi64(ab_low, cd_low).simd_into(avx512);
                columns[4 * side + 1] = _mm512_unpackhi_epi64(ab_low, cd_low).simd_into(avx512);
                columns[4 * side + 2] = _mm512_unpacklo_epi64(ab_high, cd_high).simd_into(avx512);
                columns[4 * side + 3] = _mm512_unpackhi_epi64(ab_high, cd_high).simd_into(avx512);
            }
            columns
        }
    );
}
