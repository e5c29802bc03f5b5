//! Element-wise loops over features, compiled for each SIMD instruction set and chosen at run time.
//!
//! They give the same bits everywhere, since each lane does plain IEEE arithmetic and Rust never fuses operations. A
//! step vectorises if it is inlined and has no calls or indexing: make it a `move` closure, and mark a long one
//! `#[inline(always)]`.

use std::array;
use std::cell::Cell;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f64x8};
use swarmsift_data::Mask;

use super::random::to_unit_interval;

thread_local! {
    static SIMD_LEVEL: Cell<Level> = Cell::new(Level::new());
}

/// Runs `work` with this thread's loops limited to one instruction set, for tests and benchmarks.
pub fn with_simd_level<R>(level: Level, work: impl FnOnce() -> R) -> R {
    let previous = SIMD_LEVEL.replace(level);
    let result = work();
    SIMD_LEVEL.set(previous);
    result
}

/// The instruction set that this thread's loops use.
pub(crate) fn simd_level() -> Level {
    SIMD_LEVEL.get()
}

/// Runs `work`, compiled for the instruction set in use. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    dispatch!(simd_level(), _ => work())
}

/// The one loop behind every `update` and `combine`. `draws` holds `U` runs of one draw for each element of `out`.
///
/// It spells out its inner loops: `array::map` and `from_fn` are not always inlined, which stops vectorisation.
#[inline(always)]
pub(super) fn map_features<const I: usize, const U: usize>(
    out: &mut [f64],
    inputs: [&[f64]; I],
    offset: usize,
    draws: &[u32],
    step: impl Fn(f64, [f64; I], [f64; U]) -> f64,
) {
    let (mut rows, mut runs) = (inputs, [draws; U]);
    for input in 0..I {
        rows[input] = &inputs[input][offset..][..out.len()];
    }
    for run in 0..U {
        runs[run] = &draws[run * out.len()..][..out.len()];
    }
    for j in 0..out.len() {
        let (mut values, mut uniforms) = ([0.0; I], [0.0; U]);
        for input in 0..I {
            values[input] = rows[input][j];
        }
        for run in 0..U {
            uniforms[run] = to_unit_interval(runs[run][j]);
        }
        out[j] = step(out[j], values, uniforms);
    }
}

/// `out[j] = step(out[j], inputs[..][j])` for every feature.
pub fn update<const I: usize>(out: &mut [f64], inputs: [&[f64]; I], step: impl Fn(f64, [f64; I]) -> f64) {
    vectorised(
        #[inline(always)]
        move || {
            map_features(
                out,
                inputs,
                0,
                &[],
                #[inline(always)]
                move |old, values, []| step(old, values),
            );
        },
    );
}

/// A new vector of `step(inputs[..][j])`.
pub fn combine<const I: usize>(inputs: [&[f64]; I], step: impl Fn([f64; I]) -> f64) -> Vec<f64> {
    let mut out = vec![0.0; inputs[0].len()];
    update(
        &mut out,
        inputs,
        #[inline(always)]
        move |_, values| step(values),
    );
    out
}

/// The mean of one or more rows, feature by feature.
pub fn mean(rows: &[&[f64]]) -> Vec<f64> {
    let mut total = rows[0].to_vec();
    for row in rows[1..].iter() {
        update(&mut total, [row], |total, [value]| total + value);
    }
    let count = rows.len() as f64;
    update(&mut total, [], move |total, []| total / count);
    total
}

/// The sum of `values`, added in 16 lanes and so in one fixed order.
pub fn sum(values: &[f64]) -> f64 {
    let (blocks, rest) = values.as_chunks::<16>();
    let lanes = vectorised(
        #[inline(always)]
        || {
            blocks.iter().fold([0.0; 16], |lanes: [f64; 16], block| {
                array::from_fn(|lane| lanes[lane] + block[lane])
            })
        },
    );
    lanes.iter().chain(rest).sum()
}

/// A vector whose element `j` is `rows[picks[j]][j]`, with each pick rounded down.
pub fn gather(rows: &[&[f64]], mut picks: Vec<f64>) -> Vec<f64> {
    for (j, pick) in picks.iter_mut().enumerate() {
        *pick = rows[*pick as u32 as usize][j];
    }
    picks
}

/// The features whose coordinate is above one half.
pub fn threshold(position: &[f64]) -> Mask {
    Mask::from_words(
        position.len(),
        dispatch!(simd_level(), simd => words_above_half(simd, position)),
    )
}

#[inline(always)]
fn words_above_half<S: Simd>(simd: S, position: &[f64]) -> Vec<u64> {
    let mut words = vec![0; position.len().div_ceil(64)];
    let (bytes, (eights, rest)) = (
        bytemuck::cast_slice_mut::<u64, u8>(&mut words),
        position.as_chunks::<8>(),
    );
    for (byte, eight) in bytes.iter_mut().zip(eights) {
        *byte = f64x8::from_slice(simd, eight).simd_gt(0.5).to_bitmask() as u8;
    }
    if let Some(byte) = bytes.get_mut(eights.len()) {
        *byte = rest.iter().rev().fold(0, |byte, &x| (byte << 1) | u8::from(x > 0.5));
    }
    words
}

/// A mask as zeros and ones.
pub fn bits_of(mask: &Mask) -> Vec<f64> {
    let mut position = vec![0.0; mask.features()];
    vectorised(
        #[inline(always)]
        || {
            for (block, &word) in position.chunks_mut(64).zip(mask.words()) {
                for (bit, x) in block.iter_mut().enumerate() {
                    *x = if (word >> bit) & 1 == 1 { 1.0 } else { 0.0 };
                }
            }
        },
    );
    position
}

/// Combines masks 64 features at a time, as in `merge([a, b], |[a, b]| a & !b)`.
pub fn merge<const I: usize>(masks: [&Mask; I], step: impl Fn([u64; I]) -> u64) -> Mask {
    let words = (0..masks[0].words().len()).map(|word| step(masks.map(|mask| mask.words()[word])));
    Mask::from_words(masks[0].features(), words.collect())
}
