//! The minimum redundancy, maximum relevance (mRMR) filter. It adds, one at a time, the feature with the most mutual
//! information with the class, minus the mean that it has with those already chosen.

use super::mutual_info::{BINNING_NOTE, binned_with_relevance};
use crate::toolkit::information::{TARGET_BINS_NOTE, mutual_information};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "mrmr",
    title: "Minimum redundancy, maximum relevance",
    source: "Peng, Long and Ding (2005), IEEE Transactions on Pattern Analysis and Machine Intelligence 27(8), \
             1226-1238",
    basis: Basis::ThirdPartyCode,
    departures: &[
        FILTER_SIZE_NOTE,
        BINNING_NOTE,
        TARGET_BINS_NOTE,
        "The criterion is relevance less mean redundancy, as in scikit-feature.",
    ],
    family: Family::Filter,
    parameters: &[],
    code: Code::filter::<Mrmr>(),
};

struct Mrmr;

impl Filter for Mrmr {
    fn rank(rows: &Prepared, top: usize, _: &Parameters, _: &mut Random) -> Vec<usize> {
        let (features, mut relevance) = binned_with_relevance(rows);
        let mut redundancy = vec![0.0; features.len()];
        let mut chosen = Vec::with_capacity(top);
        while chosen.len() < top {
            if let Some(&last) = chosen.last() {
                update(
                    &mut redundancy,
                    [&mutual_information(&features, &features[last])],
                    |sum, [new]| sum + new,
                );
            }
            let count = chosen.len().max(1) as f64;
            let merit = combine([&relevance, &redundancy], move |[relevance, redundancy]| {
                relevance - redundancy / count
            });
            let better = |best: usize, feature: usize| if merit[feature] > merit[best] { feature } else { best };
            let next = (1..merit.len()).fold(0, better);
            relevance[next] = f64::NEG_INFINITY;
            chosen.push(next);
        }
        chosen
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::table;

    #[test]
    fn a_copy_of_a_chosen_feature_comes_after_a_weaker_but_new_one() {
        let rows = [
            [0., 0., 0.],
            [0., 0., 0.],
            [0., 0., 1.],
            [0., 0., 0.],
            [1., 1., 0.],
            [1., 1., 0.],
            [1., 1., 1.],
            [1., 1., 1.],
        ];
        let rows = table(&rows, &[0, 0, 1, 1, 2, 2, 3, 3]);
        assert_eq!(
            Mrmr::rank(&rows, 3, &Parameters::default(), &mut Random::new("test", &[])),
            [0, 2, 1]
        );
    }
}
