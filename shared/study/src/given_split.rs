//! What a split that the user gave means under each protocol.

use std::collections::HashMap;

use swarmsift_data::split::{Split, SplitError};
use swarmsift_data::{RowRole, Targets, dense_folds};

use crate::Protocol;

/// The rows' roles under one seed. They suit the protocol, and part no group.
#[derive(Clone, Copy)]
pub(crate) struct GivenSplit<'a> {
    roles: &'a [RowRole],
    protocol: Protocol,
}

impl<'a> GivenSplit<'a> {
    /// `None` if the seed is to draw the split.
    pub fn of(targets: &'a Targets, protocol: Protocol, seed: u64) -> Result<Option<Self>, SplitError> {
        let Some(given) = &targets.given_splits else {
            return Ok(None);
        };
        let Some(roles) = given.of_seed(seed) else {
            return unsuitable(format!(
                "the file has no column for seed {seed}; it must be called `seed_{seed}`"
            ));
        };
        match (protocol, roles.iter().all(|role| role.fold().is_some())) {
            (Protocol::NestedCv | Protocol::CvOnly, false) => {
                return unsuitable(format!(
                    "`{protocol}` needs a fold for every row; for training and test rows, use the protocol `holdout`"
                ));
            }
            (Protocol::Holdout | Protocol::TestAsFitness, _) if !roles.contains(&RowRole::Test) => {
                return unsuitable(format!(
                    "`{protocol}` needs rows that are marked `test`; for folds alone, use the protocol `nested-cv`"
                ));
            }
            _ => {}
        }
        let mut first_rows = HashMap::new();
        for (row, group) in targets.groups.iter().flatten().enumerate() {
            let first = *first_rows.entry(group).or_insert(row);
            if roles[first] != roles[row] {
                return unsuitable(format!(
                    "rows {} and {} are of one `group`, but have `{}` and `{}`; a group must stay together",
                    first + 1,
                    row + 1,
                    roles[first],
                    roles[row]
                ));
            }
        }
        Ok(Some(Self { roles, protocol }))
    }

    /// Tests on the rows that are marked so, and trains on the rest.
    pub fn holdout(self) -> Result<Split, SplitError> {
        let (test, train): (_, Vec<_>) = (0..self.roles.len()).partition(|&row| self.roles[row] == RowRole::Test);
        if train.len() < 2 {
            return unsuitable("fewer than two rows are left for training");
        }
        Ok(Split { train, test })
    }

    /// Whether it has the folds of the search's own cross-validation.
    pub fn has_inner_folds(self) -> bool {
        self.protocol != Protocol::NestedCv && self.roles.iter().any(|role| role.fold().is_some())
    }

    /// The fold of each of `rows`, numbered from 0.
    pub fn folds(self, rows: &[usize]) -> Result<Vec<u32>, SplitError> {
        match dense_folds(rows.iter().map(|&row| self.roles[row])) {
            None => {
                unsuitable("some training rows have a fold and others are marked `train`; give all a fold, or none")
            }
            Some(folds) if !folds.contains(&1) => unsuitable("cross-validation needs two folds, and the file has one"),
            Some(folds) => Ok(folds),
        }
    }
}

fn unsuitable<T>(message: impl Into<String>) -> Result<T, SplitError> {
    Err(SplitError::Unsuitable(message.into()))
}
