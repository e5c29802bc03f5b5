//! Splits that the user gave, in place of those that a seed draws.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// What a splits file says of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "u32", into = "u32")]
pub enum RowRole {
    Train,
    Test,
    Fold(u32),
}

impl RowRole {
    /// The fold's number, if it is one.
    pub fn fold(self) -> Option<u32> {
        match self {
            Self::Fold(fold) => Some(fold),
            _ => None,
        }
    }
}

impl fmt::Display for RowRole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Train => f.write_str("train"),
            Self::Test => f.write_str("test"),
            Self::Fold(fold) => fold.fmt(f),
        }
    }
}

impl From<u32> for RowRole {
    fn from(code: u32) -> Self {
        match code {
            0 => Self::Train,
            1 => Self::Test,
            _ => Self::Fold(code - 2),
        }
    }
}

impl From<RowRole> for u32 {
    fn from(role: RowRole) -> Self {
        match role {
            RowRole::Train => 0,
            RowRole::Test => 1,
            RowRole::Fold(fold) => fold + 2,
        }
    }
}

/// Each row's role, from a splits file or a test file. Clones share the roles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum GivenSplits {
    /// One split for all seeds.
    Fixed(Arc<[RowRole]>),
    /// A split for each seed.
    BySeed(Arc<BTreeMap<u64, Vec<RowRole>>>),
}

impl GivenSplits {
    /// The first `train` rows train, and the `test` rows after them test.
    pub fn train_then_test(train: usize, test: usize) -> Self {
        let role = |row| if row < train { RowRole::Train } else { RowRole::Test };
        Self::Fixed((0..train + test).map(role).collect())
    }

    /// The roles under `seed`, if there are any.
    pub fn of_seed(&self, seed: u64) -> Option<&[RowRole]> {
        match self {
            Self::Fixed(roles) => Some(roles),
            Self::BySeed(by_seed) => by_seed.get(&seed).map(Vec::as_slice),
        }
    }

    /// Whether every split has a role for each of so many rows.
    pub fn covers(&self, rows: usize) -> bool {
        match self {
            Self::Fixed(roles) => roles.len() == rows,
            Self::BySeed(by_seed) => by_seed.values().all(|roles| roles.len() == rows),
        }
    }
}

/// The folds of `roles`, numbered from 0 without gaps. `None` if one of them is not a fold.
pub fn dense_folds(roles: impl Iterator<Item = RowRole>) -> Option<Vec<u32>> {
    let folds: Vec<u32> = roles.map(RowRole::fold).collect::<Option<_>>()?;
    let distinct = Vec::from_iter(BTreeSet::from_iter(folds.iter().copied()));
    let position = |fold: &u32| distinct.partition_point(|other| other < fold) as u32;
    Some(folds.iter().map(position).collect())
}
