//! Scalar quantization of values to 16-bit integers, and the error bound of the resulting distances. docs/fitness.md
//! has the proof.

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
const NORM_RANGE: RangeInclusive<f32> = 1e-10..=1e12;
const MAX_COLUMNS: usize = 1 << 20;
/// The most that shifting one chunk's sums down can add to a distance.
pub const MAX_TRUNCATION: usize = 3;
/// The largest ratio between a table's widest columns and its narrowest at which they share a scale. For a mask of
/// narrow columns, that scale is so much coarser than it need be, and leaves more votes undecided.
const MAX_RADIUS_RATIO: f32 = 4.0;

/// A uniform quantizer: a value becomes `round(scale * (x - centre))`, with one scale for all columns.
#[derive(Clone, Copy)]
pub struct Quantizer {
    pub scale: f32,
    /// Dot products are divided by `2^shift`, so a distance counts units of `2^(shift + 1)`. It fits 30 bits.
    pub shift: u32,
    pub error_bound: ErrorBound,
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
        if capped || table.rule.metric != Metric::Euclidean || !NORM_RANGE.contains(&norm) {
            return None;
        }
        Self::with_scale(
            (MAX_CHUNK_NORM / norm).min(MAX_QUANTIZED / f32::from_bits(widest)),
            features.len(),
        )
    }

    /// A quantizer for this many columns, none wider than those that `scale` was fitted to.
    pub fn with_scale(scale: f32, columns: usize) -> Option<Self> {
        let chunks = columns.div_ceil(CHUNK_COLUMNS);
        let shift = chunks.next_power_of_two().ilog2() + 2;
        (1..=MAX_COLUMNS).contains(&columns).then(|| Self {
            scale,
            shift,
            error_bound: ErrorBound::new(columns, chunks, shift),
        })
    }
}

/// A scale that fits the table's widest columns, and so any mask. `None` if no one scale suits all columns.
pub fn common_scale(table: &SortedTable) -> Option<f32> {
    let mut features = table.varying_features();
    if table.column_stats(&features).any(|column| column.capped) {
        return None;
    }
    let radius = |feature: FeatureIndex| table.column(feature).stats.radius;
    let narrowest = features.iter().copied().map(radius).reduce(f32::min)?;
    if features.len() > CHUNK_COLUMNS {
        features.select_nth_unstable_by(CHUNK_COLUMNS, |&a, &b| radius(b).total_cmp(&radius(a)));
        features.truncate(CHUNK_COLUMNS);
    }
    let mean_square = features.iter().map(|&feature| radius(feature).powi(2)).sum::<f32>() / features.len() as f32;
    let is_even = mean_square.sqrt() <= MAX_RADIUS_RATIO * narrowest;
    Quantizer::fit(table, &features)
        .filter(|_| is_even)
        .map(|quantizer| quantizer.scale)
}

/// How far a quantized distance can be from the exact one.
#[derive(Clone, Copy)]
pub struct ErrorBound {
    /// The most that shifting sums can add to a distance.
    truncation: f32,
    /// The most that rounding values to integers can change the square root of a distance.
    quantization: f32,
    /// The factor by which `f32` rounding, and the tolerance of a tie, can move the square roots of two exact distances
    /// apart.
    rounding: f32,
}

impl ErrorBound {
    /// The bound for a distance on `columns` columns that was added up from the sums of `chunks` chunks.
    pub fn new(columns: usize, chunks: usize, shift: u32) -> Self {
        const OWN_ROUNDINGS: usize = 32;
        let roundings = columns + 2 + OWN_ROUNDINGS + MAX_TIED_ULPS as usize;
        Self {
            truncation: (MAX_TRUNCATION * chunks) as f32,
            quantization: 1.01 * (columns as f32 / (2 << shift) as f32).sqrt(),
            rounding: 1.0 / (1.0 - roundings as f32 * (f32::EPSILON / 2.0)),
        }
    }

    /// The quantized distance above which a row is certainly further, in exact distance, than any row at `distances` or
    /// below.
    #[inline(always)]
    pub fn cutoff<L: Lanes>(self, distances: L::Ints) -> L::Ints {
        let furthest = distances.to_float::<L::Floats>().sqrt() + self.quantization;
        let rival = furthest * self.rounding + self.quantization;
        (rival * rival + (self.truncation + 1.0)).to_int()
    }
}
