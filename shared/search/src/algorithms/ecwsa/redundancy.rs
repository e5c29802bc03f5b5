//! The mRMR score of a subset: its features' mean mutual information with the class (relevance), minus their mean
//! mutual information with each other (redundancy).
//!
//! Information is held in fixed point. Sums are then exact, so neither their order nor the cache can change a score.

use std::array;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crate::toolkit::*;

/// The fixed-point scale. No feature has over three nats of entropy, so an amount fits in 32 bits.
const UNITS_PER_NAT: f64 = (1 << 30) as f64;
/// The bins stored for a feature. The ten bins span twice its range, so it fills six adjacent ones, or seven through
/// rounding.
const BINS: usize = 8;
/// Redundancies are cached for subsets that hold at least one feature in this many.
const DENSE_RATIO: usize = 16;
/// The limit on the caches of all searches in a process together. Pairs that do not fit are computed each time.
const MAX_CACHED_BYTES: usize = 1 << 30;

/// Computes mRMR scores on one set of training rows.
#[derive(Serialize, Deserialize)]
pub struct MrmrScorer {
    data: BinnedRows,
    relevance: Vec<u32>,
    #[serde(skip)]
    cache: RedundancyCache,
}

impl MrmrScorer {
    pub fn new(rows: &Prepared) -> Self {
        let (data, target) = (BinnedRows::new(rows), information::discrete_target(rows));
        let class = |class| {
            Mask::from_fn(rows.rows(), |row| target.labels[row] == class)
                .words()
                .to_vec()
        };
        let classes = data.variable((0..target.classes as u32).map(class));
        let relevance = (0..rows.features())
            .map(|feature| data.mutual_information(&classes, feature))
            .collect();
        Self {
            data,
            relevance,
            cache: RedundancyCache::default(),
        }
    }

    /// The score of each mask; higher is better. `None` if any of them has fewer than two features.
    ///
    /// They are scored together because on wide data the time goes into reading the cache.
    pub fn scores<const M: usize>(&mut self, masks: [&Mask; M]) -> Option<[f64; M]> {
        if masks.iter().any(|mask| mask.size() < 2) {
            return None;
        }
        let redundancies = self.redundancies(masks);
        Some(array::from_fn(|m| {
            let size = masks[m].size() as f64;
            let relevance: u64 = masks[m]
                .selected()
                .map(|feature| u64::from(self.relevance[feature]))
                .sum();
            (relevance as f64 / size - redundancies[m] as f64 / (size * (size - 1.0) / 2.0)) / UNITS_PER_NAT
        }))
    }

    /// For each mask, the sum over its pairs of features.
    fn redundancies<const M: usize>(&mut self, masks: [&Mask; M]) -> [u128; M] {
        let union = merge(masks, |words| words.iter().fold(0, |union, word| union | word));
        let is_dense = union.size() * DENSE_RATIO >= union.features();
        let involved: Vec<usize> = union.selected().collect();
        // A cached row has an entry for every feature, and a fresh one only for those involved.
        let all_lanes = is_dense.then(|| masks.map(|mask| lane_masks(mask, 0..union.features())));
        let involved_lanes = masks.map(|mask| lane_masks(mask, involved.iter().copied()));

        let mut totals = [0; M];
        for (index, &feature) in involved.iter().enumerate() {
            let cached = all_lanes
                .as_ref()
                .and_then(|lanes| Some((self.cache.row(feature, &self.data)?, lanes)));
            let fresh;
            let (row, lanes) = match cached {
                Some(cached) => cached,
                None => {
                    fresh = self.data.redundancy(feature, involved[..index].iter().copied());
                    (fresh.as_slice(), &involved_lanes)
                }
            };
            for m in (0..M).filter(|&m| masks[m].contains(feature)) {
                totals[m] += u128::from(masked_sum(row, &lanes[m]));
            }
        }
        totals
    }
}

/// SIMD lane masks: for each of `features`, all ones if it is in `mask` and zero if not.
fn lane_masks(mask: &Mask, features: impl Iterator<Item = usize>) -> Vec<u32> {
    features
        .map(|feature| u32::from(mask.contains(feature)).wrapping_neg())
        .collect()
}

fn masked_sum(values: &[u32], lanes: &[u32]) -> u64 {
    vectorised(
        #[inline(always)]
        || {
            values
                .iter()
                .zip(lanes)
                .fold(0u64, |sum, (value, flag)| sum.wrapping_add(u64::from(value & flag)))
        },
    )
}

/// The training rows, with a bit for each row in each bin of each feature.
#[derive(Serialize, Deserialize)]
struct BinnedRows {
    /// Bitsets of rows, indexed by feature, then by word of 64 rows, then by bin.
    bins: Vec<[u64; BINS]>,
    words: usize,
    /// `-p ln p` for each count of rows, in fixed point.
    entropy_terms: Vec<u32>,
    entropy: Vec<u64>,
}

/// A discrete variable, as a bitset of the rows that take each of its values.
struct BitsetVariable {
    values: Vec<Vec<u64>>,
    entropy: u64,
}

impl BinnedRows {
    fn new(rows: &Prepared) -> Self {
        let words = rows.rows().div_ceil(64);
        let mut bins = vec![[0; BINS]; rows.features() * words];
        for (feature, bins) in bins.chunks_mut(words).enumerate() {
            for (row, bin) in bins_of(rows.column(feature)).into_iter().enumerate() {
                bins[row / 64][bin] |= 1 << (row % 64);
            }
        }
        let shares = (1..=rows.rows()).map(|count| count as f64 / rows.rows() as f64);
        let entropy_terms = [0]
            .into_iter()
            .chain(shares.map(|p| (-p * libm::log(p) * UNITS_PER_NAT).round() as u32))
            .collect();
        let mut binned = Self {
            bins,
            words,
            entropy_terms,
            entropy: Vec::new(),
        };
        binned.entropy = (0..rows.features())
            .map(|feature| binned.feature(feature).entropy)
            .collect();
        binned
    }

    #[inline(always)]
    fn bins(&self, feature: usize) -> &[[u64; BINS]] {
        &self.bins[feature * self.words..][..self.words]
    }

    fn variable(&self, values: impl Iterator<Item = Vec<u64>>) -> BitsetVariable {
        let count = |rows: &[u64]| rows.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        let values: Vec<_> = values.filter(|rows| count(rows) > 0).collect();
        BitsetVariable {
            entropy: values
                .iter()
                .map(|rows| u64::from(self.entropy_terms[count(rows)]))
                .sum(),
            values,
        }
    }

    fn feature(&self, feature: usize) -> BitsetVariable {
        self.variable((0..BINS).map(|bin| self.bins(feature).iter().map(|bins| bins[bin]).collect()))
    }

    #[inline(always)]
    fn mutual_information(&self, variable: &BitsetVariable, feature: usize) -> u32 {
        let mut joint = 0;
        for rows in &variable.values {
            let mut counts = [0; BINS];
            for (rows, bins) in rows.iter().zip(self.bins(feature)) {
                counts = array::from_fn(|bin| counts[bin] + (rows & bins[bin]).count_ones() as usize);
            }
            for count in counts {
                joint += u64::from(self.entropy_terms[count]);
            }
        }
        (variable.entropy + self.entropy[feature]).saturating_sub(joint) as u32
    }

    /// The information that `feature` shares with each of `others`.
    fn redundancy(&self, feature: usize, others: impl ExactSizeIterator<Item = usize>) -> Vec<u32> {
        let (variable, mut row) = (self.feature(feature), Vec::with_capacity(others.len()));
        vectorised(
            #[inline(always)]
            || {
                for other in others {
                    row.push(self.mutual_information(&variable, other));
                }
            },
        );
        row
    }
}

/// The bin of each value. There are ten equal bins from one range below the mean to one range above it, numbered from
/// the lowest that is used.
fn bins_of(column: &[f32]) -> Vec<usize> {
    let values: Vec<f64> = column.iter().map(|&value| f64::from(value)).collect();
    let extreme = |pick: fn(f64, f64) -> f64| values.iter().copied().fold(values[0], pick);
    let (low, high) = (extreme(math::min), extreme(math::max));
    let mean = sum(&values) / values.len() as f64;
    if low == high {
        return vec![0; values.len()];
    }
    let bin = |value: f64| ((10.0 * (((value - mean) / (high - low) + 1.0) / 2.0)) as usize).min(9);
    values.iter().map(|&value| bin(value) - bin(low)).collect()
}

static CACHED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// For some features, the redundancy with each lower feature.
#[derive(Default)]
struct RedundancyCache(Vec<Option<Vec<u32>>>);

impl RedundancyCache {
    /// A feature's redundancy with each lower feature. `None` if the cache is full.
    fn row(&mut self, feature: usize, data: &BinnedRows) -> Option<&[u32]> {
        self.0.resize(data.entropy.len(), None);
        let reserve = |bytes: usize| Some(bytes + feature * size_of::<u32>()).filter(|&sum| sum <= MAX_CACHED_BYTES);
        if self.0[feature].is_none() && CACHED_BYTES.try_update(Relaxed, Relaxed, reserve).is_ok() {
            self.0[feature] = Some(data.redundancy(feature, 0..feature));
        }
        self.0[feature].as_deref()
    }
}

impl Drop for RedundancyCache {
    fn drop(&mut self) {
        CACHED_BYTES.fetch_sub(
            self.0.iter().flatten().map(|row| size_of_val(row.as_slice())).sum(),
            Relaxed,
        );
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use ndarray::Array2;

    use super::*;

    fn entropy<T: Ord>(values: impl ExactSizeIterator<Item = T>) -> f64 {
        let (share, mut shares) = (1.0 / values.len() as f64, BTreeMap::new());
        for value in values {
            *shares.entry(value).or_insert(0.0) += share;
        }
        shares.values().map(|&p| -p * libm::log(p)).sum()
    }

    fn score_by_definition(rows: &Prepared, mask: &Mask) -> f64 {
        let mutual_information =
            |u: &[usize], v: &[usize]| entropy(u.iter()) + entropy(v.iter()) - entropy(u.iter().zip(v));
        let average = |values: Vec<f64>| values.iter().sum::<f64>() / values.len() as f64;
        let labels: Vec<usize> = rows.labels.iter().map(|&label| label as usize).collect();
        let columns: Vec<_> = mask.selected().map(|feature| bins_of(rows.column(feature))).collect();
        let pairs = (0..columns.len()).flat_map(|j| (0..j).map(move |k| (j, k)));
        average(
            columns
                .iter()
                .map(|column| mutual_information(column, &labels))
                .collect(),
        ) - average(
            pairs
                .map(|(j, k)| mutual_information(&columns[j], &columns[k]))
                .collect(),
        )
    }

    #[test]
    fn bins_are_a_fifth_of_the_range_wide_and_meet_at_the_mean() {
        // The mean is 4 and the range 10, so these fall in bins 3, 3, 4, 5, 5 and 8.
        assert_eq!(bins_of(&[0.0, 1.0, 3.5, 4.5, 5.0, 10.0]), [0, 0, 1, 2, 2, 5]);
        assert_eq!(bins_of(&[7.0; 3]), [0; 3]);
    }

    #[test]
    fn cached_and_fresh_scores_agree_with_the_definition_and_exactly_with_each_other() {
        const FEATURES: usize = 90;
        let mut random = Random::new("test", &[]);
        for count in [5, 64, 150] {
            // Every seventh feature is constant, and no row is of the last class.
            let value = |(feature, row)| (feature % 7) as f32 * (random.normal() + (row % 3) as f64) as f32;
            let rows = Prepared {
                columns: Array2::from_shape_fn((FEATURES, count), value),
                categorical: vec![false; FEATURES],
                labels: (0..count as u32).map(|row| row % 3).collect(),
                classes: 4,
                response: None,
            };
            let mut scorer = MrmrScorer::new(&rows);
            let [one, sparse, dense] = [1, 4, 40].map(|size| random.subset(FEATURES, size));
            let ([fresh], [cached, of_dense]) = (
                scorer.scores([&sparse]).unwrap(),
                scorer.scores([&sparse, &dense]).unwrap(),
            );
            assert_eq!(fresh, cached);
            assert!((fresh - score_by_definition(&rows, &sparse)).abs() < 1e-7);
            assert!((of_dense - score_by_definition(&rows, &dense)).abs() < 1e-7);
            assert_eq!(scorer.scores([&dense, &one]), None);
        }
    }
}
