//! The mutual information filter: ranks each feature by its mutual information with the class.

use crate::toolkit::information::{DiscreteVariable, TARGET_BINS_NOTE, discrete_target, mutual_information};
use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "mutual-info",
    title: "Mutual information ranking",
    source: "",
    basis: Basis::Textbook,
    departures: &[
        FILTER_SIZE_NOTE,
        BINNING_NOTE,
        TARGET_BINS_NOTE,
        "Scores are those of scikit-learn's `mutual_info_score` on these bins, not of its randomised \
         `mutual_info_classif`.",
    ],
    family: Family::Filter,
    parameters: &[],
    code: Code::filter::<MutualInfo>(),
};

pub const BINNING_NOTE: &str = "A numeric feature with more than three values is cut into three bins, at half a standard \
                              deviation each side of its mean.";

struct MutualInfo;

impl Filter for MutualInfo {
    fn rank(rows: &Prepared, top: usize, _: &Parameters, _: &mut Random) -> Vec<usize> {
        top_scoring(&binned_with_relevance(rows).1, top)
    }
}

/// Each feature discretized, and its mutual information with the class.
pub fn binned_with_relevance(rows: &Prepared) -> (Vec<DiscreteVariable>, Vec<f64>) {
    let features: Vec<DiscreteVariable> = (0..rows.features())
        .map(|feature| DiscreteVariable::of_feature(rows, feature))
        .collect();
    let relevance = mutual_information(&features, &DiscreteVariable::new(discrete_target(rows).labels));
    (features, relevance)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, twelve_rows};

    #[test]
    fn scores_are_scikit_learns() {
        let (_, relevance) = binned_with_relevance(&twelve_rows());
        assert_close(
            relevance.try_into().unwrap(),
            [0.679193266, 0.196964098, 0.082931657, 0.522481727],
        );
    }
}
