//! Packs the selected columns for [`QuantizedDistance`](super::QuantizedDistance): quantized, two to a lane, and with
//! each block of rows contiguous.

use fearless_simd::prelude::*;

use super::quantized_table::QuantizedTable;
use super::quantizer::{CHUNK_COLUMNS, Quantizer, ROUNDING_BIAS};
use crate::lanes::Lanes;
use crate::prefetch::prefetch;
use crate::rule::Metric;
use crate::scratch::Scratch;
use crate::table::{FeatureIndex, SortedTable};

/// The columns that are packed at a time: few enough for their addresses to stay in registers.
const STEP: usize = 8;
/// The next columns are loaded this far. From there on the CPU sees the pattern.
const PREFETCHED_ROWS: usize = 96;

/// Where quantized values come from.
pub trait Source: Copy {
    type Value;

    /// A column's padded values, and what must be subtracted from them.
    fn column(&self, feature: FeatureIndex) -> (&[Self::Value], f32);

    /// A vector of those values, quantized, in the low halves of the lanes.
    fn quantize<L: Lanes>(self, lanes: L, values: &[Self::Value], centre: f32) -> L::Ints;
}

impl Source for &QuantizedTable {
    type Value = u16;

    #[inline(always)]
    fn column(&self, feature: FeatureIndex) -> (&[u16], f32) {
        (QuantizedTable::column(self, feature), 0.0)
    }

    #[inline(always)]
    fn quantize<L: Lanes>(self, lanes: L, values: &[u16], _: f32) -> L::Ints {
        L::Ints::from_fn(lanes.simd(), |lane| i32::from(values[lane]))
    }
}

/// A table, and the scale for its values.
impl Source for (&SortedTable, f32) {
    type Value = f32;

    #[inline(always)]
    fn column(&self, feature: FeatureIndex) -> (&[f32], f32) {
        let column = self.0.column(feature);
        (column.values, column.stats.centre)
    }

    #[inline(always)]
    fn quantize<L: Lanes>(self, lanes: L, values: &[f32], centre: f32) -> L::Ints {
        (lanes.floats(values) - centre).mul_add(self.1, ROUNDING_BIAS).bitcast()
    }
}

/// The packed columns.
pub struct Packed {
    /// The number of 32-bit words in one block.
    pub block_len: usize,
    pub words: Scratch,
    /// Each row's product with itself in the units of a distance, rounded up so that no distance is too low.
    pub norms: Scratch,
}

impl Packed {
    pub fn new<L: Lanes>(
        lanes: L,
        source: impl Source,
        rows: usize,
        features: &[FeatureIndex],
        quantizer: Quantizer,
    ) -> Self {
        let (blocks, block_len) = (rows.div_ceil(L::COUNT), features.len().div_ceil(2) * L::COUNT);
        let mut words = Scratch::uncleared(blocks * block_len);
        let [mut norms, mut squares] = [(); 2].map(|()| Scratch::filled(blocks * L::COUNT, 0));
        lanes.vectorize(
            #[inline(always)]
            || {
                let mut packer = Packer {
                    lanes,
                    source,
                    quantizer,
                    words: &mut words,
                    block_len,
                    offset: 0,
                    squares: &mut squares,
                };
                let mut upcoming = features.iter().skip(2 * STEP);
                for chunk in features.chunks(CHUNK_COLUMNS) {
                    let (steps, rest) = chunk.as_chunks::<STEP>();
                    for features in steps {
                        for &feature in upcoming.by_ref().take(STEP) {
                            prefetch(lanes, &source.column(feature).0[..rows.min(PREFETCHED_ROWS)]);
                        }
                        packer.pack(features, !0);
                    }
                    for pair in rest.chunks(2) {
                        let kept_bits = if pair.len() == 2 { !0 } else { 0xffff };
                        packer.pack(&[pair[0], pair[pair.len() - 1]], kept_bits);
                    }
                    let squares = packer.squares.chunks_exact_mut(L::COUNT);
                    for (norms, squares) in norms.chunks_exact_mut(L::COUNT).zip(squares) {
                        (lanes.ints(norms) + (lanes.ints(squares) >> (quantizer.shift + 1)) + 1).store_slice(norms);
                        lanes.int(0).store_slice(squares);
                    }
                }
            },
        );
        Self {
            block_len,
            words,
            norms,
        }
    }
}

struct Packer<'a, L, S> {
    lanes: L,
    source: S,
    quantizer: Quantizer,
    words: &'a mut [i32],
    block_len: usize,
    /// Where the next columns go in each block.
    offset: usize,
    /// Each row's product with itself in this chunk.
    squares: &'a mut [i32],
}

impl<L: Lanes, S: Source> Packer<'_, L, S> {
    /// Packs an even number of columns. Each lane keeps only `kept_bits`.
    #[inline(always)]
    fn pack<const COLUMNS: usize>(&mut self, features: &[FeatureIndex; COLUMNS], kept_bits: i32) {
        let weights = self.lanes.int(self.quantizer.weights());
        // A value is multiplied by itself or by the weight.
        match self.quantizer.metric {
            Metric::Euclidean => self.pack_with(features, kept_bits, |values| values),
            Metric::Manhattan => self.pack_with(features, kept_bits, |_| weights),
        }
        self.offset += COLUMNS / 2 * L::COUNT;
    }

    #[inline(always)]
    fn pack_with<const COLUMNS: usize>(
        &mut self,
        features: &[FeatureIndex; COLUMNS],
        kept_bits: i32,
        factors: impl Fn(L::Ints) -> L::Ints,
    ) {
        let (lanes, source, rows) = (self.lanes, self.source, self.squares.len());
        let mut columns = [(&[][..], 0.0); COLUMNS];
        for (column, &feature) in columns.iter_mut().zip(features) {
            let (values, centre) = source.column(feature);
            *column = (&values[..rows], centre);
        }
        let mut start = self.offset;
        for block in 0..rows / L::COUNT {
            let (rows, out) = (
                block * L::COUNT..(block + 1) * L::COUNT,
                &mut self.words[start..][..COLUMNS / 2 * L::COUNT],
            );
            let mut sum = lanes.ints(&self.squares[rows.clone()]);
            for (pair, out) in columns.as_chunks::<2>().0.iter().zip(out.chunks_exact_mut(L::COUNT)) {
                let low = source.quantize(lanes, &pair[0].0[rows.clone()], pair[0].1);
                let high = source.quantize(lanes, &pair[1].0[rows.clone()], pair[1].1);
                let both = ((low & 0xffff) | (high << 16)) & kept_bits;
                sum += L::dot_halves(both, factors(both));
                both.store_slice(out);
            }
            sum.store_slice(&mut self.squares[rows]);
            start += self.block_len;
        }
    }
}
