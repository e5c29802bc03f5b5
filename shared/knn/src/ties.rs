//! Which distances count as tied with the k-th.
//!
//! Sums that are equal in exact arithmetic differ in `f32` by the order of their terms. So a tie has a tolerance, and
//! the order of the columns does not decide a vote.

use std::ops::Mul;

use fearless_simd::prelude::*;

use crate::lanes::Lanes;

/// The relative tolerance of a tie.
pub const TOLERANCE: f32 = 1.0 / (1 << 20) as f32;

/// Two distances that are both tied with the k-th are at most this many `f32` values apart: the tolerance is up to 16
/// of them on each side, and each end is rounded.
pub const MAX_TIED_ULPS: i32 = 34;

/// The least and the greatest distance that are tied with `kth`. A row below the first is nearer.
#[inline(always)]
pub fn tied_range<T: Mul<f32, Output = T> + Copy>(kth: T) -> [T; 2] {
    [kth * (1.0 - TOLERANCE), kth * (1.0 + TOLERANCE)]
}

/// [`tied_range`] of distances given as their bits. The range of a key that is no distance reaches up to that key.
#[inline(always)]
pub fn tied_keys<L: Lanes>(kth: L::Ints) -> [L::Ints; 2] {
    let [low, high] = tied_range(kth.bitcast::<L::Floats>());
    [low.bitcast(), high.bitcast::<L::Ints>().max(kth)]
}
