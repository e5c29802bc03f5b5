//! Mutual information between binned features.
//!
//! It is held in fixed point. Sums are then exact, so neither their order nor a cache can change a score.

use crate::toolkit::*;

/// The fixed-point scale. No feature has over three nats of entropy, so an amount fits in 32 bits.
pub const UNITS_PER_NAT: f64 = (1 << 30) as f64;
/// The bins stored for a feature. The ten bins span twice its range, so it fills six adjacent ones, or seven through
/// rounding.
const BINS: usize = 8;
/// The features that one variable is compared with at a time.
pub const GROUP: usize = 32;

/// The training rows, with a bit for each row in each bin of each feature.
#[derive(Serialize, Deserialize)]
pub struct BinnedRows {
    /// Bitsets of rows, indexed by feature, then by bin, then by word of 64 rows.
    bins: Vec<u64>,
    words: usize,
    /// `-p ln p` for each count of rows, in fixed point.
    entropy_terms: Vec<u64>,
    entropy: Vec<u64>,
}

/// Up to [`GROUP`] features, side by side.
pub struct FeatureGroup<'a> {
    data: &'a BinnedRows,
    /// Bitsets of rows, indexed by word, then by bin, then by feature. Empty bins are left out.
    bins: Vec<u64>,
    entropy: [u64; GROUP],
    /// Room for the joint counts with a variable: by its value, then by bin, then by feature.
    counts: Vec<u32>,
}

impl BinnedRows {
    pub fn new(rows: &Prepared) -> Self {
        let words = rows.rows().div_ceil(64);
        let mut bins = vec![0; rows.features() * BINS * words];
        for (feature, bins) in bins.chunks_mut(BINS * words).enumerate() {
            for (row, bin) in bins_of(rows.column(feature)).into_iter().enumerate() {
                bins[bin * words + row / 64] |= 1 << (row % 64);
            }
        }
        let shares = (1..=rows.rows()).map(|count| count as f64 / rows.rows() as f64);
        let entropy_terms = [0]
            .into_iter()
            .chain(shares.map(|p| (-p * libm::log(p) * UNITS_PER_NAT).round() as u64))
            .collect();
        let mut binned = Self {
            bins,
            words,
            entropy_terms,
            entropy: Vec::new(),
        };
        binned.entropy = (0..rows.features())
            .map(|feature| binned.entropy_of(binned.bins(feature)))
            .collect();
        binned
    }

    #[inline(always)]
    fn bins(&self, feature: usize) -> &[u64] {
        &self.bins[feature * BINS * self.words..][..BINS * self.words]
    }

    /// The entropy of a variable, given the bitset of rows for each of its values.
    fn entropy_of(&self, values: &[u64]) -> u64 {
        let count = |rows: &[u64]| rows.iter().map(|word| word.count_ones() as usize).sum::<usize>();
        let term = |rows| self.entropy_terms[count(rows)];
        values.chunks(self.words).map(term).sum()
    }

    pub fn group(&self, features: &[usize]) -> FeatureGroup<'_> {
        let taken = |&feature: &usize| self.values(self.bins(feature));
        let width = GROUP * features.iter().map(|feature| taken(feature).count()).max().unwrap_or(1);
        let (mut bins, mut entropy) = (vec![0; self.words * width], [0; GROUP]);
        for (lane, feature) in features.iter().enumerate() {
            entropy[lane] = self.entropy[*feature];
            for (bin, rows) in taken(feature).enumerate() {
                for (word, &rows) in rows.iter().enumerate() {
                    bins[word * width + bin * GROUP + lane] = rows;
                }
            }
        }
        FeatureGroup {
            data: self,
            bins,
            entropy,
            counts: Vec::new(),
        }
    }

    /// The bitsets of the values that some row takes.
    #[inline(always)]
    fn values<'a>(&self, values: &'a [u64]) -> impl Iterator<Item = &'a [u64]> + use<'a> {
        let is_taken = |rows: &&[u64]| rows.iter().any(|&word| word != 0);
        values.chunks_exact(self.words).filter(is_taken)
    }

    /// The information that each feature shares with the class.
    pub fn relevance(&self, rows: &Prepared) -> Vec<u32> {
        let target = information::discrete_target(rows);
        let mut classes = vec![0; target.classes * self.words];
        for (row, &label) in target.labels.iter().enumerate() {
            classes[label as usize * self.words + row / 64] |= 1 << (row % 64);
        }
        let (features, entropy) = (Vec::from_iter(0..rows.features()), self.entropy_of(&classes));
        let of_group = |features| self.group(features).mutual_information(&classes, entropy);
        features.chunks(GROUP).flat_map(of_group).take(features.len()).collect()
    }
}

impl FeatureGroup<'_> {
    /// The information that each of these features shares with `feature`.
    pub fn redundancy(&mut self, feature: usize) -> [u32; GROUP] {
        self.mutual_information(self.data.bins(feature), self.data.entropy[feature])
    }

    fn mutual_information(&mut self, values: &[u64], entropy: u64) -> [u32; GROUP] {
        // The sums that are kept in registers at a time.
        const UNROLL: usize = 8;
        let (data, bins, counts) = (self.data, self.bins.as_slice(), &mut self.counts);
        let width = bins.len() / data.words;
        counts.clear();
        counts.resize(data.values(values).count() * width, 0);
        vectorised(
            #[inline(always)]
            || {
                for (rows, counts) in data.values(values).zip(counts.chunks_exact_mut(width)) {
                    for (&rows, bins) in rows.iter().zip(bins.chunks_exact(width)) {
                        for (count, &bin) in counts.iter_mut().zip(bins) {
                            *count += (rows & bin).count_ones();
                        }
                    }
                }
            },
        );
        let (terms, mut information) = (data.entropy_terms.as_slice(), [0; GROUP]);
        for first in (0..GROUP).step_by(UNROLL) {
            let mut joint = [0u64; UNROLL];
            for cell in counts.as_chunks::<GROUP>().0 {
                for lane in 0..UNROLL {
                    joint[lane] += terms[cell[first + lane] as usize];
                }
            }
            for (lane, joint) in (first..).zip(joint) {
                information[lane] = (entropy + self.entropy[lane]).saturating_sub(joint) as u32;
            }
        }
        information
    }
}

/// The bin of each value. There are ten equal bins from one range below the mean to one range above it, numbered from
/// the lowest that is used.
pub fn bins_of(column: &[f32]) -> Vec<usize> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_are_a_fifth_of_the_range_wide_and_meet_at_the_mean() {
        // The mean is 4 and the range 10, so these fall in bins 3, 3, 4, 5, 5 and 8.
        assert_eq!(bins_of(&[0.0, 1.0, 3.5, 4.5, 5.0, 10.0]), [0, 0, 1, 2, 2, 5]);
        assert_eq!(bins_of(&[7.0; 3]), [0; 3]);
    }
}
