//! Finds rows that were copied, as oversampling or a join does.
//!
//! Independent rows can be equal too, where features have few levels. They then differ in just one feature more often
//! still, so the number of such near misses tells how many equal rows chance would give.

use swarmsift_data::Samples;
use swarmsift_formats::parallel;

use super::Partition;

/// Fewer copies than this share of every class cannot move an estimate, and leave the splits as they are.
const MIN_SHARE_OF_A_CLASS: f64 = 0.01;
/// Copies agree in their class at least this much beyond chance, as Cohen's kappa scales it.
const MIN_KAPPA: f64 = 0.2;

/// Rows that repeat earlier ones far more often than chance explains.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Copies {
    /// How many rows repeat an earlier one.
    pub rows: usize,
    /// The first such row, and the row that it repeats.
    pub example: [usize; 2],
    /// The one feature in which copies differ, such as a visit number.
    pub except_feature: Option<usize>,
}

/// Each row that equals an earlier one in every feature, with the first such row. Then the copies, if chance does not
/// explain them, and the sets that they form with their originals.
pub fn find(samples: &Samples) -> (Vec<[usize; 2]>, Option<(Copies, Partition)>) {
    let all: Vec<usize> = (0..samples.features()).collect();
    let rows = DistinctRows::new(samples, &all);
    let near_misses = rows.near_misses();
    // If one feature accounts for nearly all near misses, the rows may be copies apart from it.
    let total: f64 = near_misses.iter().sum();
    let accounts_for_them = |&pairs: &f64| pairs > 0.9 * total && pairs > 0.05 * samples.rows() as f64;
    if let Some(feature) = near_misses.iter().position(accounts_for_them) {
        let others: Vec<usize> = all.iter().copied().filter(|&other| other != feature).collect();
        let apart = DistinctRows::new(samples, &others);
        if let Some(found) = apart.copies(&apart.near_misses(), Some(feature)) {
            return (rows.repeats(), Some(found));
        }
    }
    (rows.repeats(), rows.copies(&near_misses, None))
}

/// The rows of a table, compared in some of its features.
struct DistinctRows<'a> {
    samples: &'a Samples,
    features: &'a [usize],
    /// For each row, the sums of its cells' hashes over alternate features.
    halves: Vec<[u64; 2]>,
    sets: Partition,
    /// One row of each set.
    originals: Vec<usize>,
}

impl<'a> DistinctRows<'a> {
    fn new(samples: &'a Samples, features: &'a [usize]) -> Self {
        let salts: Vec<u64> = features.iter().map(|&feature| salt(feature)).collect();
        let halves_of = |&row: &usize| {
            let values = samples.row(row);
            let hashes = features.iter().zip(&salts);
            let hashes = hashes.map(|(&feature, &salt)| cell_hash(salt, values[feature]));
            // The two sums take turns.
            let mut sums = hashes.fold([0_u64; 2], |[due, other], hash| [other, due.wrapping_add(hash)]);
            sums.rotate_left(features.len() % 2);
            sums
        };
        let rows = Vec::from_iter(0..samples.rows());
        let halves = parallel::map_halves(&rows, features.len(), |rows| rows.iter().map(halves_of).collect());
        let sets = Partition::by_key(halves.iter().map(Some));
        Self {
            samples,
            features,
            halves,
            originals: sets.first_rows(),
            sets,
        }
    }

    /// For each feature, the pairs of distinct rows that differ in it alone.
    fn near_misses(&self) -> Vec<f64> {
        // Such a pair agrees in the half of the features that this one is not in. Few rows share a half.
        let sharing = [0, 1].map(|half| {
            let mut rows = Vec::from_iter(self.originals.iter().map(|&row| (self.halves[row][half], row)));
            rows.sort_unstable_by_key(|&(sum, _)| sum);
            let alike = rows.chunk_by(|a, b| a.0 == b.0).filter(|rows| rows.len() > 1);
            Vec::from_iter(alike.flatten().map(|&(_, row)| row))
        });
        let in_feature = |(position, &feature): (usize, &usize)| {
            let without = |&row: &usize| {
                let [even, odd] = self.halves[row];
                let cell = cell_hash(salt(feature), self.samples.row(row)[feature]);
                even.wrapping_add(odd).wrapping_sub(cell)
            };
            equal_pairs(sharing[1 - position % 2].iter().map(without).collect())
        };
        self.features.iter().enumerate().map(in_feature).collect()
    }

    /// About how many distinct rows chance would repeat.
    fn expected_repeats(&self, near_misses: f64) -> f64 {
        let pairs = pairs_among(self.samples.rows());
        // `odds` is how much likelier a near miss is than a match, if the features are independent.
        let (mut if_independent, mut odds) = (pairs, 0.0);
        for &feature in self.features {
            let values = (0..self.samples.rows()).map(|row| self.samples.row(row)[feature].to_bits());
            let agreement = equal_pairs(values.collect()) / pairs;
            if_independent *= agreement;
            odds += (1.0 - agreement) / agreement;
        }
        if near_misses == 0.0 {
            return if_independent;
        }
        // Correlated features give more near misses than independent ones, and matches gain on them further.
        let excess = near_misses / (if_independent * odds);
        let from_near_misses = (near_misses / odds * excess.sqrt()).min(near_misses);
        from_near_misses.max(if_independent)
    }

    /// Each row that repeats an earlier one, with its original.
    fn repeats(&self) -> Vec<[usize; 2]> {
        let with_original = |(row, &set): (usize, &u32)| [row, self.originals[set as usize]];
        let pairs = self.sets.codes().iter().enumerate().map(with_original);
        pairs.filter(|[row, original]| row != original).collect()
    }

    fn copies(&self, near_misses: &[f64], except_feature: Option<usize>) -> Option<(Copies, Partition)> {
        let (targets, repeats) = (self.samples.targets(), self.repeats());
        let class_sizes = targets.class_counts(0..targets.rows());
        let matters = |(&copies, &size): (&usize, &usize)| copies as f64 > MIN_SHARE_OF_A_CLASS * size as f64;
        let in_classes = targets.class_counts(repeats.iter().map(|[row, _]| *row));
        if !in_classes.iter().zip(&class_sizes).any(matters) {
            return None;
        }
        // Copies of one sample share its class. Rows that do so only by chance flatter nothing.
        let share = |rows: usize| rows as f64 / targets.rows() as f64;
        let by_chance: f64 = class_sizes.iter().map(|&size| share(size) * share(size)).sum();
        let agreeing = repeats
            .iter()
            .filter(|&&[row, original]| targets.labels[row] == targets.labels[original]);
        if agreeing.count() as f64 / (repeats.len() as f64) < by_chance + MIN_KAPPA * (1.0 - by_chance) {
            return None;
        }
        let repeated = self.sets.members().iter().filter(|rows| rows.len() > 1).count();
        let expected = self.expected_repeats(near_misses.iter().sum());
        let copies = Copies {
            rows: repeats.len(),
            example: repeats[0],
            except_feature,
        };
        (repeated as f64 > 2.0 * expected + 5.0 * expected.sqrt()).then(|| (copies, self.sets.clone()))
    }
}

fn pairs_among(count: usize) -> f64 {
    count as f64 * (count as f64 - 1.0) / 2.0
}

fn equal_pairs(mut keys: Vec<u64>) -> f64 {
    keys.sort_unstable();
    keys.chunk_by(|a, b| a == b).map(|run| pairs_among(run.len())).sum()
}

/// Sums of these hashes let one cell be taken out of a row's hash.
fn cell_hash(salt: u64, value: f64) -> u64 {
    mix(salt ^ value.to_bits())
}

fn salt(feature: usize) -> u64 {
    mix(feature as u64 + 1)
}

/// SplitMix64's finaliser.
fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
