//! Stratified splits and folds. They depend only on the seed, the labels, the groups and the split settings.

use std::collections::BTreeMap;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;

use crate::Targets;

/// Training rows are cross-validated in their turn, which takes two rows or groups.
const MIN_TRAINING_UNITS: usize = 2;

/// Why rows cannot be split.
#[derive(Debug, thiserror::Error, PartialEq, Eq)]
pub enum SplitError {
    /// There are too few rows or groups.
    #[error("{purpose} needs at least {needed} {unit}, and has {found}")]
    TooFew {
        purpose: &'static str,
        unit: &'static str,
        needed: usize,
        found: usize,
    },
    /// A split that the user gave does not suit the protocol or the groups.
    #[error("{0}")]
    Unsuitable(String),
}

/// Row numbers, each side in ascending order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    pub train: Vec<usize>,
    pub test: Vec<usize>,
}

impl Split {
    /// Tests on the rows of one fold and trains on the rest.
    pub fn around_fold(folds: &[u32], fold: u32) -> Self {
        let (test, train) = (0..folds.len()).partition(|&row| folds[row] == fold);
        Self { train, test }
    }
}

/// Holds out `test_share` of the rows, rounded up. Every class keeps a training row, unless groups forbid it.
pub fn holdout(targets: &Targets, test_share: f64, seed: u64) -> Result<Split, SplitError> {
    let mut random = generator("holdout", seed, 0);
    let rows: Vec<usize> = (0..targets.rows()).collect();
    let units = shuffled_units(targets, &rows, &mut random);
    require("holding rows out", MIN_TRAINING_UNITS + 1, &units, targets)?;
    if targets.groups.is_some() {
        let sides = [(1.0 - test_share, MIN_TRAINING_UNITS), (test_share, 1)];
        return Ok(Split::around_fold(&place_groups(targets, &rows, &units, &sides), 1));
    }

    let counts = targets.class_counts(rows);
    // The small term keeps 0.3 * 10 from rounding up to 4.
    let wanted = (test_share * units.len() as f64 - 1e-9).ceil() as usize;
    let mut quotas = apportion(&counts, wanted.clamp(1, units.len() - MIN_TRAINING_UNITS), &mut random);
    let mut sides = vec![0; units.len()];
    for unit in &units {
        let quota = &mut quotas[targets.labels[unit[0]] as usize];
        sides[unit[0]] = u32::from(*quota > 0);
        *quota = quota.saturating_sub(1);
    }
    let split = Split::around_fold(&sides, 1);
    if split.test.is_empty() {
        return Err(SplitError::TooFew {
            purpose: "holding rows out",
            unit: "rows of one class",
            needed: 2,
            found: 1,
        });
    }
    Ok(split)
}

/// The fold of each of `rows`. With fewer rows or groups than `count`, each is a fold of its own.
///
/// `round` tells apart the several sets of folds that one seed may need.
pub fn folds(targets: &Targets, rows: &[usize], count: usize, seed: u64, round: u64) -> Result<Vec<u32>, SplitError> {
    let units = shuffled_units(targets, rows, &mut generator("folds", seed, round));
    require("cross-validation", 2, &units, targets)?;
    let count = count.min(units.len());
    if targets.groups.is_some() {
        return Ok(place_groups(
            targets,
            rows,
            &units,
            &vec![(1.0 / count as f64, 1); count],
        ));
    }
    // Dealing class after class without starting again keeps the folds' sizes within one of each other.
    let mut positions = Vec::from_iter(units.into_iter().map(|unit| unit[0]));
    positions.sort_by_cached_key(|&position| targets.labels[rows[position]]);
    let mut folds = vec![0; rows.len()];
    for (dealt, position) in positions.into_iter().enumerate() {
        folds[position] = (dealt % count) as u32;
    }
    Ok(folds)
}

/// The targets in a random order, which breaks their link to the features.
/// Where every group has a single class or value, whole groups swap them, so that this still holds.
pub fn shuffle_labels(targets: &Targets, seed: u64) -> Targets {
    let mut random = generator("labels", seed, 0);
    // The row whose target each row gets.
    let mut sources: Vec<usize> = (0..targets.rows()).collect();
    let units = shuffled_units(targets, &sources, &mut random);
    if units
        .iter()
        .all(|unit| unit.iter().all(|&row| targets.are_equal(row, unit[0])))
    {
        let mut firsts: Vec<usize> = units.iter().map(|unit| unit[0]).collect();
        firsts.shuffle(&mut random);
        for (unit, first) in units.iter().zip(firsts) {
            for &row in unit {
                sources[row] = first;
            }
        }
    } else {
        sources.shuffle(&mut random);
    }
    targets.select(&sources).with_groups(targets.groups.clone())
}

fn generator(purpose: &str, seed: u64, round: u64) -> Xoshiro256PlusPlus {
    let mut hasher = blake3::Hasher::new();
    hasher
        .update(purpose.as_bytes())
        .update(&seed.to_le_bytes())
        .update(&round.to_le_bytes());
    Xoshiro256PlusPlus::from_seed(hasher.finalize().into())
}

/// The sampling units in a random order, as positions in `rows`. A unit is a group, or a row where there are no groups.
fn shuffled_units(targets: &Targets, rows: &[usize], random: &mut Xoshiro256PlusPlus) -> Vec<Vec<usize>> {
    let mut units: Vec<Vec<usize>> = match &targets.groups {
        None => (0..rows.len()).map(|position| vec![position]).collect(),
        Some(groups) => {
            let mut members: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
            for (position, &row) in rows.iter().enumerate() {
                members.entry(groups[row]).or_default().push(position);
            }
            members.into_values().collect()
        }
    };
    units.shuffle(random);
    units
}

fn require(purpose: &'static str, needed: usize, units: &[Vec<usize>], targets: &Targets) -> Result<(), SplitError> {
    let unit = if targets.groups.is_some() { "groups" } else { "rows" };
    if units.len() >= needed {
        Ok(())
    } else {
        Err(SplitError::TooFew {
            purpose,
            unit,
            needed,
            found: units.len(),
        })
    }
}

/// Shares `wanted` test rows among the classes by largest remainder, leaving each class one row.
fn apportion(counts: &[usize], wanted: usize, random: &mut Xoshiro256PlusPlus) -> Vec<usize> {
    let total: usize = counts.iter().sum();
    let mut quotas: Vec<usize> = counts.iter().map(|count| count * wanted / total).collect();
    let mut order: Vec<usize> = (0..counts.len()).collect();
    order.shuffle(random);
    order.sort_by_key(|&class| std::cmp::Reverse(counts[class] * wanted % total));
    let mut left = wanted - quotas.iter().sum::<usize>();
    while left > 0 && !order.is_empty() {
        order.retain(|&class| quotas[class] + 1 < counts[class]);
        for &class in order.iter().take(left) {
            quotas[class] += 1;
        }
        left = left.saturating_sub(order.len());
    }
    quotas
}

/// Stratified group assignment: each group in turn goes to the part that is furthest below its share of that group's
/// classes. Each of `parts` is a share of the rows, and the fewest groups that the part must get.
fn place_groups(targets: &Targets, rows: &[usize], groups: &[Vec<usize>], parts: &[(f64, usize)]) -> Vec<u32> {
    let totals = targets.class_counts(rows.iter().copied());
    let mut held = vec![vec![0; targets.classes]; parts.len()];
    let mut still_needed: Vec<usize> = parts.iter().map(|part| part.1).collect();
    let mut placed = vec![0; rows.len()];
    for (done, group) in groups.iter().enumerate() {
        let counts = targets.class_counts(group.iter().map(|&position| rows[position]));
        // How much the part's chi-squared distance from its share would grow.
        let imbalance = |part: usize| -> f64 {
            let of_class = |c: usize| (counts[c] * (2 * held[part][c] + counts[c])) as f64 / totals[c] as f64;
            (0..targets.classes)
                .filter(|&class| counts[class] > 0)
                .map(of_class)
                .sum::<f64>()
                / parts[part].0
        };
        let none_to_spare = groups.len() - done <= still_needed.iter().sum();
        let part = (0..parts.len())
            .filter(|&part| !none_to_spare || still_needed[part] > 0)
            .min_by(|&a, &b| imbalance(a).total_cmp(&imbalance(b)))
            .expect("there is a part to choose");
        still_needed[part] = still_needed[part].saturating_sub(1);
        for (held, count) in held[part].iter_mut().zip(&counts) {
            *held += count;
        }
        for &position in group {
            placed[position] = part as u32;
        }
    }
    placed
}
