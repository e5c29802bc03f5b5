//! The mRMR score of a subset: its features' mean mutual information with the class (relevance), minus their mean
//! mutual information with each other (redundancy).
//!
//! The redundancy of all pairs is a triangular matrix. On wide data the time goes into reading it, so it is cut into
//! strips that fit in the processor's cache, and each strip serves many masks before the next is read.

use std::array;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::binned::{BinnedRows, GROUP, UNITS_PER_NAT};
use crate::toolkit::*;

/// A matrix is cached if it has at most this many times the pairs that one iteration reads.
const MAX_UNUSED_PAIRS: usize = 16;
/// A cached matrix is made anew once at most this share of its features is in use.
const MIN_SHARE_IN_USE: f64 = 0.4;
/// The limit on the caches of all searches in a process together. Strips that do not fit are computed each time.
const MAX_CACHED_BYTES: usize = 1 << 30;

static CACHED_BYTES: AtomicUsize = AtomicUsize::new(0);

/// Three masks of two features or more. Each holds the one before it.
pub type Chain = [Mask; 3];

/// Computes mRMR scores on one set of training rows.
#[derive(Serialize, Deserialize)]
pub struct MrmrScorer {
    data: BinnedRows,
    relevance: Vec<u32>,
    #[serde(skip)]
    cached: Option<PairMatrix>,
}

impl MrmrScorer {
    pub fn new(rows: &Prepared) -> Self {
        let data = BinnedRows::new(rows);
        Self {
            relevance: data.relevance(rows),
            data,
            cached: None,
        }
    }

    /// Until the next call, only features of these masks may be scored.
    pub fn prepare(&mut self, masks: &[&Mask]) {
        let union = |all: Mask, mask: &&Mask| merge([&all, mask], |[all, mask]| all | mask);
        let in_use = masks.iter().fold(Mask::empty(self.relevance.len()), union);
        let pairs_read: usize = masks.iter().map(|mask| mask.size().pow(2)).sum();
        let is_worthwhile = in_use.size().pow(2) <= MAX_UNUSED_PAIRS * pairs_read;
        self.cached.take_if(|matrix| {
            let is_too_wide = in_use.size() as f64 <= MIN_SHARE_IN_USE * matrix.features.len() as f64;
            (is_worthwhile && is_too_wide) || in_use.selected().any(|feature| matrix.places[feature] == ABSENT)
        });
        if is_worthwhile {
            self.cached.get_or_insert_with(|| PairMatrix::new(&in_use));
        }
    }

    /// The score of each mask; higher is better.
    pub fn scores(&mut self, chains: &[Chain]) -> Vec<[f64; 3]> {
        let alone = |chain: &Chain| PairMatrix::new(&chain[2]).sums(&self.data, std::slice::from_ref(chain))[0];
        let redundancies = match &mut self.cached {
            Some(matrix) => matrix.sums(&self.data, chains),
            None => chains.iter().map(alone).collect(),
        };
        let score = |mask: &Mask, redundancy: u128| {
            let size = mask.size() as f64;
            let relevance: u64 = mask.selected().map(|feature| u64::from(self.relevance[feature])).sum();
            (relevance as f64 / size - redundancy as f64 / (size * (size - 1.0) / 2.0)) / UNITS_PER_NAT
        };
        let of_chain = |(chain, sums): (&Chain, [u128; 3])| array::from_fn(|link| score(&chain[link], sums[link]));
        chains.iter().zip(redundancies).map(of_chain).collect()
    }
}

/// The place of a feature that a matrix lacks.
const ABSENT: u32 = u32::MAX;

/// [`GROUP`] columns of the matrix, from the diagonal down. What is not below the diagonal is 0.
type Strip = Vec<StripRow>;

/// Aligned, so that reading it loads no more cache lines than it fills.
#[derive(Clone)]
#[repr(align(64))]
struct StripRow([u32; GROUP]);

/// The redundancy of each pair of some features.
struct PairMatrix {
    features: Vec<usize>,
    /// For each feature of the data, its index in `features`.
    places: Vec<u32>,
    /// Those that have been computed and fit in memory.
    strips: Vec<Option<Strip>>,
}

impl PairMatrix {
    fn new(mask: &Mask) -> Self {
        let (features, mut places) = (Vec::from_iter(mask.selected()), vec![ABSENT; mask.features()]);
        for (place, &feature) in (0..).zip(&features) {
            places[feature] = place;
        }
        Self {
            strips: vec![None; features.len().div_ceil(GROUP)],
            features,
            places,
        }
    }

    /// For each mask, the sum over its pairs of features.
    fn sums(&mut self, data: &BinnedRows, chains: &[Chain]) -> Vec<[u128; 3]> {
        let places = |mask: &Mask| Vec::from_iter(mask.selected().map(|feature| self.places[feature]));
        let added = |larger: &Mask, smaller: &Mask| places(&merge([larger, smaller], |[all, old]| all & !old));
        // What each mask of a chain adds to the one before it.
        let layers = Vec::from_iter(chains.iter().map(|[a, b, c]| [places(a), added(b, a), added(c, b)]));
        let mut unread = Vec::from_iter(layers.iter().map(|layers| layers.each_ref().map(Vec::as_slice)));
        let mut sums = vec![[0; 3]; chains.len()];
        for (first, kept) in (0..).step_by(GROUP).zip(&mut self.strips) {
            let is_cached = kept.is_some();
            let strip = kept.take().unwrap_or_else(|| strip(data, &self.features[first..]));
            for (layers, sums) in unread.iter_mut().zip(&mut sums) {
                add_strip(&strip, first, layers, sums);
            }
            let reserve = |used: usize| Some(used + size_of_val(&strip[..])).filter(|&sum| sum <= MAX_CACHED_BYTES);
            if is_cached || CACHED_BYTES.try_update(Relaxed, Relaxed, reserve).is_ok() {
                *kept = Some(strip);
            }
        }
        sums
    }
}

impl Drop for PairMatrix {
    fn drop(&mut self) {
        let bytes = self.strips.iter().flatten().map(|strip| size_of_val(&strip[..]));
        CACHED_BYTES.fetch_sub(bytes.sum(), Relaxed);
    }
}

/// The first strip of the matrix of these features.
fn strip(data: &BinnedRows, features: &[usize]) -> Strip {
    let mut columns = data.group(&features[..GROUP.min(features.len())]);
    let mut strip = Vec::from_iter(features.iter().map(|&feature| StripRow(columns.redundancy(feature))));
    for (place, StripRow(row)) in strip.iter_mut().take(GROUP).enumerate() {
        row[place..].fill(0);
    }
    strip
}

/// Adds to a chain's `sums` its pairs in the strip that starts at place `first`, and takes the strip's own places off
/// the front of its `layers`.
fn add_strip(strip: &[StripRow], first: usize, layers: &mut [&[u32]; 3], sums: &mut [u128; 3]) {
    let rows = *layers;
    let columns = layers.each_mut().map(|layer| {
        let within = layer
            .iter()
            .take_while(|&&place| (place as usize) < first + GROUP)
            .count();
        layer.split_off(..within).expect("they were counted")
    });
    if columns.iter().all(|layer| layer.is_empty()) {
        return;
    }
    let mut column_sums = [0u64; GROUP];
    for link in 0..3 {
        column_sums = vectorised(
            #[inline(always)]
            move || {
                for &place in rows[link] {
                    let StripRow(row) = &strip[place as usize - first];
                    for lane in 0..GROUP {
                        column_sums[lane] += u64::from(row[lane]);
                    }
                }
                column_sums
            },
        );
        let selected = columns[..=link].iter().copied().flatten();
        sums[link] += u128::from(selected.map(|&place| column_sums[place as usize - first]).sum::<u64>());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use ndarray::Array2;

    use super::super::binned::bins_of;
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
            let chains = [[2, 3, 4], [9, 40, 70], [5, 5, 25]].map(|sizes| {
                let mut features = Vec::from_iter(3..FEATURES);
                random.shuffle(&mut features);
                sizes.map(|size| Mask::from_selected(FEATURES, features[..size].iter().copied()))
            });
            let fresh = scorer.scores(&chains);
            for (mask, score) in chains.as_flattened().iter().zip(fresh.as_flattened()) {
                assert!((score - score_by_definition(&rows, mask)).abs() < 1e-7);
            }
            // The cache first lacks a chain's features, then has them all, and then is made anew for a few.
            for chains_in_use in [2..3, 0..3, 2..3] {
                let masks = Vec::from_iter(chains[chains_in_use.clone()].iter().map(|[.., largest]| largest));
                scorer.prepare(&masks);
                assert!(scorer.cached.is_some());
                for _ in 0..2 {
                    assert_eq!(
                        scorer.scores(&chains[chains_in_use.clone()]),
                        fresh[chains_in_use.clone()]
                    );
                }
            }
        }
    }
}
