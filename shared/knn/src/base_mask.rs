//! Reuses distances between similar masks, such as those of one population.
//!
//! The distances of a *base mask* are cached. Another mask then needs only the columns that it adds or removes.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use swarmsift_data::Mask;

use crate::block::Block;
use crate::distance::quantized_table::{QuantizationCache, QuantizedTable};
use crate::distance::quantizer::{CHUNK_COLUMNS, Quantizer};
use crate::distance::{DeltaDistance, DistanceMatrix, PairDistance, QuantizedDistance};
use crate::lanes::Lanes;
use crate::table::{FeatureIndex, SortedTable, StridedMatrix};

/// A distance is cached for every pair of rows, which takes 16 MB at this many.
const MAX_ROWS: usize = 2048;
/// A base is chosen from at least this many masks, which may come in several batches.
const MIN_MASKS: usize = 8;

thread_local! {
    static RECENT: RefCell<RecentMasks> = RefCell::default();
}

/// The masks that this thread last scored on one table. A population drifts slowly, so a base serves several batches.
#[derive(Default)]
struct RecentMasks {
    table: u64,
    masks: Vec<Mask>,
    base: Option<Rc<BaseMask>>,
}

/// A mask whose quantized distances are cached on first use. It serves one table on one instruction set.
pub struct BaseMask {
    mask: Mask,
    /// The size of the largest mask whose distances fit its quantizer.
    max_columns: usize,
    distances: OnceCell<Option<BaseDistances>>,
}

/// The cached distances of a base, and how they were quantized.
struct BaseDistances {
    quantizer: Quantizer,
    /// Whether they came from the [`QuantizedTable`]. It may round a value differently, and a column must be subtracted
    /// exactly as it was added.
    is_prequantized: bool,
    cached: DistanceMatrix,
    /// The number of chunks that they were added up from.
    chunks: usize,
}

impl BaseMask {
    /// This thread's base for a batch of masks. The majority of the latest masks replaces it if that would have saved
    /// more on them than it costs.
    pub fn for_batch(table: &SortedTable, cache: &QuantizationCache, masks: &[Mask]) -> Option<Rc<Self>> {
        let overhead = overhead_in_columns(table);
        let is_unsuitable = table.rows > MAX_ROWS || table.is_all_ternary() || cache.common_scale(table).is_none();
        if is_unsuitable || masks.iter().all(|mask| mask.size() <= overhead) {
            return None;
        }
        RECENT.with_borrow_mut(|recent| {
            if recent.table != table.id {
                *recent = RecentMasks {
                    table: table.id,
                    ..RecentMasks::default()
                };
            }
            recent.masks.extend_from_slice(masks);
            if recent.masks.len() >= MIN_MASKS {
                let masks = std::mem::take(&mut recent.masks);
                let saved = |base: &Self| masks.iter().map(|mask| base.columns_saved(table, mask)).sum::<usize>();
                let candidate = Self::new(majority(&masks), masks.iter().map(Mask::size).max().unwrap_or(0));
                let cost = candidate.mask.size() + overhead;
                if saved(&candidate) > recent.base.as_deref().map_or(0, saved) + cost {
                    recent.base = Some(Rc::new(candidate));
                }
            }
            recent.base.clone()
        })
    }

    /// A base for masks of up to `largest` features.
    pub fn new(mask: Mask, largest: usize) -> Self {
        // The quantizer is the same for any number of columns up to this.
        let max_columns = largest.max(mask.size()).max(CHUNK_COLUMNS).next_power_of_two();
        Self {
            mask,
            max_columns,
            distances: OnceCell::new(),
        }
    }

    /// The work that this base saves on `mask`, counted in columns.
    pub fn columns_saved(&self, table: &SortedTable, mask: &Mask) -> usize {
        let size = mask.size();
        if size > self.max_columns {
            return 0;
        }
        let words = mask.words().iter().zip(self.mask.words());
        let hamming_distance: usize = words.map(|(a, b)| (a ^ b).count_ones() as usize).sum();
        size.saturating_sub(hamming_distance + overhead_in_columns(table))
    }

    /// The distances of a mask of at most `max_columns` features, and the exact values to re-rank from. `None` if the
    /// table's columns have no common scale.
    pub fn delta_distance<'a, L: Lanes>(
        &'a self,
        lanes: L,
        table: &'a SortedTable,
        cache: &'a QuantizationCache,
        mask: &Mask,
    ) -> Option<(DeltaDistance<'a, L>, StridedMatrix<'a>)> {
        let BaseDistances {
            quantizer,
            is_prequantized,
            cached,
            chunks,
        } = self
            .distances
            .get_or_init(|| self.compute_distances(lanes, table, cache))
            .as_ref()?;
        let prequantized = is_prequantized.then(|| cache.quantized_table(table)).flatten();
        let [added, removed] = [difference(mask, &self.mask), difference(&self.mask, mask)].map(|change| {
            let features = select(lanes, table, &change);
            (!features.is_empty())
                .then(|| QuantizedDistance::with_quantizer(lanes, table, prequantized, &features, *quantizer))
        });
        let delta = DeltaDistance::new(lanes, (cached, *chunks), [added, removed], *quantizer, mask.size());
        Some((delta, prequantized.map_or_else(|| table.cells(), QuantizedTable::cells)))
    }

    fn compute_distances<L: Lanes>(
        &self,
        lanes: L,
        table: &SortedTable,
        cache: &QuantizationCache,
    ) -> Option<BaseDistances> {
        let features = Some(select(lanes, table, &self.mask)).filter(|features| !features.is_empty())?;
        let quantizer = Quantizer::with_scale(table.rule.metric, cache.common_scale(table)?, self.max_columns)?;
        let prequantized = QuantizedTable::is_worthwhile(table, &features)
            .then(|| cache.quantized_table(table))
            .flatten();
        let distance = QuantizedDistance::with_quantizer(lanes, table, prequantized, &features, quantizer);
        let strips = |block, rows, out: &mut [i32]| distance.compute(Block::Aligned(block), rows, 0, out);
        Some(BaseDistances {
            quantizer,
            is_prequantized: prequantized.is_some(),
            cached: DistanceMatrix::new(lanes, table, &strips),
            chunks: distance.chunks(),
        })
    }
}

/// The cost of caching distances, or of loading and updating them, counted in columns. It grows once they no longer fit
/// the CPU's cache.
fn overhead_in_columns(table: &SortedTable) -> usize {
    const MIN_COLUMNS: usize = 24;
    const ROWS_PER_COLUMN: usize = 40;
    (table.rows / ROWS_PER_COLUMN).max(MIN_COLUMNS)
}

/// [`SortedTable::select`], compiled for the instruction set.
pub fn select<L: Lanes>(lanes: L, table: &SortedTable, mask: &Mask) -> Vec<FeatureIndex> {
    lanes.vectorize(
        #[inline(always)]
        || table.select(mask),
    )
}

/// The features of `mask` that are not in `other`.
fn difference(mask: &Mask, other: &Mask) -> Mask {
    Mask::from_words(
        mask.features(),
        mask.words().iter().zip(other.words()).map(|(a, b)| a & !b).collect(),
    )
}

/// The features that over half of `masks` hold.
fn majority(masks: &[Mask]) -> Mask {
    // A bit-sliced counter: bit `j` of `digits[i]` is binary digit `i` of feature `j`'s count. Counts start at
    // `top - needed`, so that the top digit is set exactly when `needed` masks hold the feature.
    let (needed, words) = (masks.len() / 2 + 1, masks[0].words().len());
    let top = needed.next_power_of_two();
    let initial_digit = |digit| {
        let is_set = (top - needed) >> digit & 1 == 1;
        vec![if is_set { u64::MAX } else { 0 }; words]
    };
    let mut digits: Vec<Vec<u64>> = (0..=top.ilog2()).map(initial_digit).collect();
    let mut carries = vec![0; words];
    for mask in masks {
        carries.copy_from_slice(mask.words());
        for digit in &mut digits {
            for (word, carry) in digit.iter_mut().zip(&mut carries) {
                (*word, *carry) = (*word ^ *carry, *word & *carry);
            }
        }
    }
    Mask::from_words(masks[0].features(), digits.pop().expect("there is a digit"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_majority_is_over_half_for_any_number_of_masks() {
        for count in 1..=70 {
            // Feature j is in j of the masks.
            let masks: Vec<Mask> = (0..count)
                .map(|mask| Mask::from_fn(count + 1, |feature| mask < feature))
                .collect();
            assert_eq!(
                majority(&masks),
                Mask::from_fn(count + 1, |feature| 2 * feature > count)
            );
        }
    }
}
