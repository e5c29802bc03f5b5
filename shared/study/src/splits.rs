//! Which rows each search of a run trains and is tested on.

use swarmsift_data::split::{self, Split, SplitError};
use swarmsift_data::{RowRole, Targets};

use crate::given_split::GivenSplit;
use crate::{FoldCount, Protocol, Validation};

/// The rows of one search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SearchRows {
    pub train: Vec<usize>,
    /// Empty when the search trains on every row.
    pub test: Vec<usize>,
    /// The fold of each training row, or `None` when the test rows give the fitness.
    pub folds: Option<Vec<u32>>,
}

/// All searches of a run. Every algorithm gets the same splits for a seed, so that runs compare in pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Splits {
    /// The labels that the run uses, which are not the dataset's own when the study shuffles them.
    pub targets: Targets,
    /// The last search gives the run's subset.
    pub searches: Vec<SearchRows>,
}

impl Splits {
    /// `folds` is the number of folds of each search's own cross-validation, unless those are given.
    pub fn new(targets: &Targets, validation: &Validation, folds: FoldCount, seed: u64) -> Result<Self, SplitError> {
        let protocol = validation.protocol;
        let given = GivenSplit::of(targets, protocol, seed)?;
        let targets = if validation.shuffle_labels {
            split::shuffle_labels(targets, seed)
        } else {
            targets.clone()
        };
        let unstratified = (!validation.stratify).then(|| targets.unstratified());
        let strata = unstratified.as_ref().unwrap_or(&targets);
        let everything = Split {
            train: (0..targets.rows()).collect(),
            test: Vec::new(),
        };
        let splits = match protocol {
            Protocol::Holdout | Protocol::TestAsFitness => vec![match given {
                Some(given) => given.holdout()?,
                None => split::holdout(strata, validation.test_share, seed)?,
            }],
            Protocol::CvOnly => vec![everything],
            Protocol::NestedCv => {
                let outer = match given {
                    Some(given) => given.folds(&everything.train)?,
                    None => split::folds(strata, &everything.train, validation.outer_folds, seed, u64::MAX)?,
                };
                let last = outer.iter().copied().max().unwrap_or(0);
                (0..=last)
                    .map(|fold| Split::around_fold(&outer, fold))
                    .chain([everything])
                    .collect()
            }
        };
        let with_folds = |(round, Split { train, test }): (u64, Split)| {
            // With two groups, an outer fold trains on one. Its own folds can then only be of rows.
            let ungrouped =
                (!test.is_empty() && strata.are_one_group(&train)).then(|| strata.clone().with_groups(None));
            let strata = ungrouped.as_ref().unwrap_or(strata);
            let folds = match given {
                _ if protocol == Protocol::TestAsFitness => None,
                Some(given) if given.has_inner_folds() => Some(given.folds(&train)?),
                _ => Some(split::folds(strata, &train, folds.at_most(), seed, round)?),
            };
            Ok(SearchRows { train, test, folds })
        };
        let searches = (0..).zip(splits).map(with_folds).collect::<Result<_, _>>()?;
        Ok(Self { targets, searches })
    }

    /// Each row's role: its outer fold under `nested-cv`, and otherwise `Test` or its role among the training rows.
    pub fn roles(&self) -> Vec<RowRole> {
        let mut roles = vec![RowRole::Test; self.targets.rows()];
        if let [only] = &self.searches[..] {
            for (position, &row) in only.train.iter().enumerate() {
                roles[row] = only
                    .folds
                    .as_ref()
                    .map_or(RowRole::Train, |folds| RowRole::Fold(folds[position]));
            }
        } else {
            for (fold, search) in (0..).zip(&self.searches) {
                for &row in &search.test {
                    roles[row] = RowRole::Fold(fold);
                }
            }
        }
        roles
    }
}
