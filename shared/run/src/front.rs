//! A run's Pareto front, with each member's error on rows that no search saw.

use serde::{Deserialize, Serialize};
use swarmsift_study::FrontMember;

/// The fronts of the outer folds of `nested-cv`, as each member's size and test error. Sizes rise.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct FoldFronts(Vec<Vec<(u32, f64)>>);

impl FoldFronts {
    pub fn push(&mut self, front: &[FrontMember]) {
        let tested = |member: &FrontMember| Some((member.score.size, member.test_error?));
        self.0.push(front.iter().filter_map(tested).collect());
    }

    /// Gives a test error to each member of the last search's front, which has no test rows of its own.
    ///
    /// It is the mean over the folds of the test error of the fold's largest member that is no larger, or else of its
    /// smallest. That choice reads no test row.
    pub fn estimate(&self, front: &mut [FrontMember]) {
        for member in front.iter_mut().filter(|_| !self.0.is_empty()) {
            let of_fold = |fold: &Vec<(u32, f64)>| {
                let no_larger = fold.partition_point(|&(size, _)| size <= member.score.size);
                Some(fold.get(no_larger.saturating_sub(1))?.1)
            };
            let total: Option<f64> = self.0.iter().map(of_fold).sum();
            member.test_error = total.map(|total| total / self.0.len() as f64);
        }
    }
}

#[cfg(test)]
mod tests {
    use swarmsift_types::Score;

    use super::*;

    #[test]
    fn each_fold_gives_its_largest_member_that_is_no_larger_or_else_its_smallest() {
        let folds = FoldFronts(vec![vec![(1, 0.5), (3, 0.25)], vec![(2, 0.125), (5, 0.75)]]);
        let mut front = [1, 3, 6].map(|size| FrontMember {
            selected: Vec::new(),
            score: Score { size, ..Score::EMPTY },
            test_error: None,
        });
        folds.estimate(&mut front);
        assert_eq!(front.map(|member| member.test_error.unwrap()), [0.3125, 0.1875, 0.5]);
    }
}
