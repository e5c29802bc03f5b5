//! Scalar quantization of values to 16-bit integers, and the error bound of the resulting distances.
//!
//! With `s` columns selected, each value becomes `q = round(S * (x - centre))`. The scale `S` is common to all columns,
//! and as large as lets a value fit 16 bits and a sum over [`CHUNK_COLUMNS`] columns fit 31.
//!
//! # The error bound
//!
//! For two rows, let `N` be the norm of their difference in these integers, `d` its true norm, and `D` the rule's. The
//! norm is the Manhattan distance, or the square root of a Euclidean sum.
//!
//! 1. Each `q` is within 0.504 of its real value: 0.5 from rounding to an integer, and the rest from two `f32`
//!    operations on a number below 2^15. So each difference is off by less than 1.01. By the triangle inequality
//!    `|N - S * d| <= E`, where `E` is `1.01 * sqrt(s)` for Euclidean distances and `1.01 * s` for Manhattan ones.
//! 2. Each term of the rule's sum passes through at most `s + 2` roundings of relative size `u = 2^-24`. So the square
//!    roots of two sums move apart by at most the factor `r = 1 / (1 - (s + 2) * u)`, and the sums by its square.
//! 3. So row B is strictly further than row A whenever `N_B > (N_A + E) * r + E`, with `r` squared for Manhattan.
//!
//! Each chunk's sum is shifted down before it is added. It is rounded so that the total is never too low, and too high
//! by at most [`MAX_TRUNCATION`] for each chunk. The cutoff allows for that, for the tolerance of a tie, and for its own
//! roundings. Values are not quantized where `D` could overflow or lose a noticeable part to underflow, nor for a
//! categorical column of more than two codes.

use std::ops::RangeInclusive;

use fearless_simd::prelude::*;

use crate::lanes::Lanes;
use crate::rule::Metric;
use crate::table::{FeatureIndex, SortedTable};
use crate::ties::MAX_TIED_ULPS;

/// The columns in a chunk, which are summed before the sum is shifted down. Fewer would allow a finer scale.
pub const CHUNK_COLUMNS: usize = 128;
/// The largest norm of a quantized row on one chunk, apart from rounding, so that a dot product fits 31 bits.
pub const MAX_CHUNK_NORM: f32 = 46_300.0;
/// The largest magnitude of a quantized value, so that it fits 16 bits.
pub const MAX_QUANTIZED: f32 = 32_700.0;
/// Adding this to a small `f32` leaves the nearest integer in the low bits.
pub const ROUNDING_BIAS: f32 = (3 << 22) as f32;
/// The norms for which exact distances cannot overflow, and lose less to underflow than the error bound allows.
pub const NORM_RANGE: RangeInclusive<f32> = 1e-10..=1e12;
const MAX_COLUMNS: usize = 1 << 20;
/// The most that shifting one chunk's sums down can add to a distance.
pub const MAX_TRUNCATION: usize = 3;
/// The largest ratio between a table's widest columns and its lower quartile at which they share a scale. For a mask of
/// narrow columns, that scale is so much coarser than it need be, and leaves more votes undecided.
const MAX_RADIUS_RATIO: f32 = 5.0;

/// A uniform quantizer: a value becomes `round(scale * (x - centre))`, with one scale for all columns.
#[derive(Clone, Copy)]
pub struct Quantizer {
    pub scale: f32,
    pub metric: Metric,
    /// What a Manhattan sum is multiplied by, so that it is as large as fits and a key's tag takes little of it.
    weight: i32,
    /// A chunk's sums are divided by `2^shift`, so a distance counts units of `2^(shift + 1)`. It fits 30 bits.
    pub shift: u32,
}

impl Quantizer {
    /// The finest quantizer for these columns. `None` if the error bound does not hold for them.
    pub fn fit(table: &SortedTable, features: &[FeatureIndex]) -> Option<Self> {
        let (mut widest, mut squared_norm, mut capped) = (0, 0.0_f32, false);
        for chunk in features.chunks(CHUNK_COLUMNS) {
            let mut sum = 0.0;
            for stats in table.column_stats(chunk) {
                sum += stats.radius * stats.radius;
                // Radii are positive, so their bits are in the same order, and quicker to compare.
                widest = widest.max(stats.radius.to_bits());
                capped |= stats.capped;
            }
            squared_norm = squared_norm.max(sum);
        }
        let norm = squared_norm.sqrt();
        if capped || !NORM_RANGE.contains(&norm) {
            return None;
        }
        let (metric, finest) = (table.rule.metric, MAX_QUANTIZED / f32::from_bits(widest));
        let scale = match metric {
            Metric::Euclidean => finest.min(MAX_CHUNK_NORM / norm),
            Metric::Manhattan => finest,
        };
        Self::with_scale(metric, scale, features.len())
    }

    /// A quantizer for up to this many columns, none wider than those that `scale` was fitted to.
    pub fn with_scale(metric: Metric, scale: f32, columns: usize) -> Option<Self> {
        (1..=MAX_COLUMNS).contains(&columns).then(|| Self {
            scale,
            metric,
            weight: (1 << 16) >> columns.clamp(4, CHUNK_COLUMNS).next_power_of_two().ilog2(),
            shift: columns.div_ceil(CHUNK_COLUMNS).next_power_of_two().ilog2() + 2,
        })
    }

    /// The weight of a Manhattan sum in both halves of a lane.
    #[inline(always)]
    pub fn weights(&self) -> i32 {
        self.weight << 16 | self.weight
    }

    /// The bound for a distance on `columns` columns that was added up from the sums of `chunks` chunks.
    pub fn error_bound(&self, columns: usize, chunks: usize) -> ErrorBound {
        let units = columns as f32 / (2 << self.shift) as f32;
        let units = match self.metric {
            Metric::Euclidean => units.sqrt(),
            Metric::Manhattan => units * self.weight as f32,
        };
        ErrorBound::new(self.metric, columns, 1.01 * units, (MAX_TRUNCATION * chunks) as f32)
    }
}

/// A scale that fits the table's widest columns, and so any mask. `None` if no one scale suits all columns.
pub fn common_scale(table: &SortedTable) -> Option<f32> {
    let mut features = table.varying_features();
    if table.column_stats(&features).any(|column| column.capped) {
        return None;
    }
    let radius = |feature: FeatureIndex| table.column(feature).stats.radius;
    let mut radii = Vec::from_iter(features.iter().copied().map(radius));
    let lower_quartile =
        (!radii.is_empty()).then(|| *radii.select_nth_unstable_by(features.len() / 4, f32::total_cmp).1)?;
    if features.len() > CHUNK_COLUMNS {
        features.select_nth_unstable_by(CHUNK_COLUMNS, |&a, &b| radius(b).total_cmp(&radius(a)));
        features.truncate(CHUNK_COLUMNS);
    }
    let mean_square = features.iter().map(|&feature| radius(feature).powi(2)).sum::<f32>() / features.len() as f32;
    let is_even = mean_square.sqrt() <= MAX_RADIUS_RATIO * lower_quartile;
    Quantizer::fit(table, &features)
        .filter(|_| is_even)
        .map(|quantizer| quantizer.scale)
}

/// How far a quantized distance can be from the exact one.
#[derive(Clone, Copy)]
pub struct ErrorBound {
    metric: Metric,
    /// The most that shifting or rounding sums can move two distances apart.
    truncation: f32,
    /// The most that rounding values to integers can change a norm.
    quantization: f32,
    /// The factor by which `f32` rounding, and the tolerance of a tie, can move two exact norms apart.
    rounding: f32,
}

impl ErrorBound {
    /// The bound where the rule's sum has up to so many `terms`. The other arguments are its fields.
    pub fn new(metric: Metric, terms: usize, quantization: f32, truncation: f32) -> Self {
        const OWN_ROUNDINGS: usize = 32;
        let roundings = terms + 2 + OWN_ROUNDINGS + MAX_TIED_ULPS as usize;
        let rounding = 1.0 / (1.0 - roundings as f32 * (f32::EPSILON / 2.0));
        Self {
            metric,
            truncation,
            quantization,
            rounding: if metric == Metric::Euclidean {
                rounding
            } else {
                rounding * rounding
            },
        }
    }

    /// The quantized distance above which a row is certainly further, in exact distance, than any row at `distances` or
    /// below.
    #[inline(always)]
    pub fn cutoff<L: Lanes>(self, distances: L::Ints) -> L::Ints {
        let (distances, is_squared) = (distances.to_float::<L::Floats>(), self.metric == Metric::Euclidean);
        let norm = if is_squared { distances.sqrt() } else { distances };
        let rival = (norm + self.quantization) * self.rounding + self.quantization;
        (if is_squared { rival * rival } else { rival } + (self.truncation + 1.0)).to_int()
    }
}
