//! Puts rows, columns, classes and groups in an order that depends only on the values.
//!
//! Each gets a hash that sums over its cells, so that their order does not matter, and is sorted by it. Ties, as between
//! identical columns, keep the order that they came in.

use std::borrow::Cow;

use swarmsift_data::{Samples, Targets};
use swarmsift_models::encoding::MAX_LEVELS;
use swarmsift_search::toolkit::{Random, vectorised};

use crate::unit::Unit;

/// Larger tables are subsampled to this many rows, and to fewer if they are wide.
const MAX_ROWS: usize = 20_000;
const MAX_CELLS: usize = 20_000_000;
const MIN_SAMPLED_ROWS: usize = 2000;

/// The training rows in canonical order.
pub(crate) struct Canonical {
    /// Shuffled rows. Every class has some. In a subsample, the rare classes stay whole.
    pub samples: Samples,
    /// The dataset's position of each feature.
    pub features: Vec<usize>,
    /// The dataset's code of each class.
    pub classes: Vec<u32>,
    /// The number of the dataset's classes, with those that have no training rows.
    pub dataset_classes: usize,
    /// The rows of each class before subsampling.
    pub class_counts: Vec<usize>,
    /// The unit of a continuous target, which `samples` hold as z-scores.
    pub unit: Option<Unit>,
}

impl Canonical {
    /// Takes only `columns` of `train`.
    pub fn new(train: &Samples, columns: &[usize], seed: u64) -> Self {
        // The strata of a continuous target are cut again, so that they owe nothing to other rows.
        let stratified = (train.targets().response.clone())
            .map(|response| Targets::continuous(response).with_groups(train.targets().groups.clone()));
        let targets = stratified.as_ref().unwrap_or(train.targets());
        let taken = take(train, &Vec::from_iter(0..train.rows()), columns);
        let hash_columns = |row_hashes: &[u64]| {
            let mut hashes = vec![0_u64; columns.len()];
            for (row, &row_hash) in row_hashes.iter().enumerate() {
                add_cell_hashes(&mut hashes, taken.row(row), row_hash);
            }
            hashes
        };
        // A row's class enters by its size and a column by its values, before either has a hash of its own.
        let counts = targets.class_counts(0..train.rows());
        let class_sizes: Vec<u64> = targets
            .labels
            .iter()
            .map(|&label| mix(counts[label as usize] as u64))
            .collect();
        let by_values = hash_columns(&class_sizes);
        let hash_row = |row| sum_cell_hashes(taken.row(row), &by_values);
        let mut row_hashes: Vec<u64> = (0..train.rows()).map(hash_row).collect();
        let class_hashes = absorb(&mut row_hashes, &targets.labels);
        let group_hashes = (targets.groups.as_deref()).map(|groups| absorb(&mut row_hashes, groups));

        let features: Vec<usize> = order(&hash_columns(&row_hashes))
            .iter()
            .map(|&at| columns[at])
            .collect();
        let classes: Vec<usize> = order(&class_hashes)
            .into_iter()
            .filter(|&class| counts[class] > 0)
            .collect();
        let mut rows = order(&row_hashes);
        if let Some(response) = &targets.response {
            rows.sort_by(|&a, &b| (row_hashes[a].cmp(&row_hashes[b])).then(response[a].total_cmp(&response[b])));
        }
        Random::new("swarmsift pipeline rows", &[seed]).shuffle(&mut rows);
        let max_rows = (MAX_CELLS / count_terms(train, columns.iter().copied())).clamp(MIN_SAMPLED_ROWS, MAX_ROWS);
        let rows = subsample(&rows, targets, max_rows);

        let renumbered = |codes: &[u32], order: &[usize]| {
            let mut numbers = vec![0; order.iter().max().map_or(0, |last| last + 1)];
            for (&code, number) in order.iter().zip(0..) {
                numbers[code] = number;
            }
            rows.iter().map(|&row| numbers[codes[row] as usize]).collect()
        };
        let groups = targets.groups.as_deref().zip(group_hashes);
        let (unit, response) = (targets.select(&rows).response.as_deref().map(Unit::standardise)).unzip();
        let canonical_targets = Targets {
            labels: renumbered(&targets.labels, &classes),
            classes: classes.len(),
            groups: groups
                .filter(|(groups, _)| are_several(groups))
                .map(|(groups, hashes)| renumbered(groups, &order(&hashes))),
            response,
            given_splits: None,
        };
        Self {
            samples: train.select(&rows, &features).with_targets(canonical_targets),
            features,
            class_counts: classes.iter().map(|&class| counts[class]).collect(),
            classes: classes.iter().map(|&class| class as u32).collect(),
            dataset_classes: targets.classes,
            unit,
        }
    }

    /// The canonical positions of these features of the dataset, ascending.
    pub fn positions_of(&self, features: &[usize]) -> Vec<usize> {
        (0..self.features.len())
            .filter(|&position| features.contains(&self.features[position]))
            .collect()
    }
}

/// The number of classes. A continuous target costs as much as two, and counts as that.
pub(crate) fn class_count(targets: &Targets) -> usize {
    if targets.response.is_some() { 2 } else { targets.classes }
}

/// Rows that are all of one group can only be split as if they had none.
pub(crate) fn are_several(groups: &[u32]) -> bool {
    groups.iter().any(|&group| group != groups[0])
}

/// The most terms that these features have, but for gaps: one for a number, and one for each frequent level.
pub(crate) fn count_terms(samples: &Samples, features: impl Iterator<Item = usize>) -> usize {
    let terms = |feature: usize| {
        if !samples.categorical()[feature] {
            return 1;
        }
        let last_code = samples.values().column(feature).iter().copied().fold(0.0, f64::max);
        (last_code as usize).min(MAX_LEVELS - 1) + 1
    };
    features.map(terms).sum()
}

/// At most about `max_rows` of `rows`: the first of each class, up to the same number from each.
/// For a continuous target they are simply the first.
pub(crate) fn subsample(rows: &[usize], targets: &Targets, max_rows: usize) -> Vec<usize> {
    if rows.len() <= max_rows || targets.response.is_some() {
        return rows[..rows.len().min(max_rows)].to_vec();
    }
    let counts = targets.class_counts(rows.iter().copied());
    let fits = |quota: &usize| counts.iter().map(|count| count.min(quota)).sum::<usize>() <= max_rows;
    let quotas: Vec<usize> = (1..=max_rows).collect();
    let mut left = vec![quotas.partition_point(fits).max(1); targets.classes];
    let mut taken = Vec::new();
    for &row in rows {
        let left = &mut left[targets.labels[row] as usize];
        if *left > 0 {
            *left -= 1;
            taken.push(row);
        }
    }
    taken
}

/// As [`Samples::select`], but without a copy if that is all of `samples` in their order.
pub(crate) fn take<'a>(samples: &'a Samples, rows: &[usize], features: &[usize]) -> Cow<'a, Samples> {
    let is_all = |positions: &[usize], count: usize| positions.iter().copied().eq(0..count);
    if is_all(rows, samples.rows()) && is_all(features, samples.features()) {
        return Cow::Borrowed(samples);
    }
    Cow::Owned(samples.select(rows, features))
}

/// Adds the hash of each cell of a row to that of its column.
fn add_cell_hashes(column_hashes: &mut [u64], cells: &[f64], row_hash: u64) {
    vectorised(
        #[inline(always)]
        || {
            for (hash, cell) in column_hashes.iter_mut().zip(cells) {
                *hash = hash.wrapping_add(mix(cell.to_bits() ^ row_hash));
            }
        },
    );
}

fn sum_cell_hashes(cells: &[f64], column_hashes: &[u64]) -> u64 {
    vectorised(
        #[inline(always)]
        || {
            let mut sum = 0_u64;
            for (cell, hash) in cells.iter().zip(column_hashes) {
                sum = sum.wrapping_add(mix(cell.to_bits() ^ hash));
            }
            sum
        },
    )
}

/// Hashes each code by its rows, and then mixes that into the rows' hashes.
fn absorb(row_hashes: &mut [u64], codes: &[u32]) -> Vec<u64> {
    let mut hashes = vec![0_u64; codes.iter().max().map_or(0, |&last| last as usize + 1)];
    for (&row_hash, &code) in row_hashes.iter().zip(codes) {
        hashes[code as usize] = hashes[code as usize].wrapping_add(mix(row_hash));
    }
    for (row_hash, &code) in row_hashes.iter_mut().zip(codes) {
        *row_hash = mix(*row_hash ^ hashes[code as usize]);
    }
    hashes
}

/// Positions by ascending hash.
fn order(hashes: &[u64]) -> Vec<usize> {
    let mut pairs: Vec<(u64, usize)> = hashes.iter().copied().zip(0..).collect();
    pairs.sort_unstable();
    pairs.into_iter().map(|(_, position)| position).collect()
}

/// The output function of SplitMix64.
#[inline(always)]
fn mix(bits: u64) -> u64 {
    let bits = bits.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
