//! The number of folds of a cross-validation.

use std::fmt;
use std::str::FromStr;

use serde::de::{self, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

const LEAVE_ONE_OUT: &str = "loo";
const EXPECTED: &str = "a whole number, or \"loo\" to leave one out";

/// How many folds a cross-validation has. A study file gives it as a number or as `"loo"`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FoldCount {
    /// This many, or one for each row or group if those are fewer.
    Count(usize),
    /// One for each row, or for each group where rows are grouped.
    LeaveOneOut,
}

impl FoldCount {
    /// The count to ask a splitter for, which makes no more folds than there are rows or groups.
    pub fn at_most(self) -> usize {
        match self {
            Self::Count(count) => count,
            Self::LeaveOneOut => usize::MAX,
        }
    }
}

impl From<usize> for FoldCount {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl fmt::Display for FoldCount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::LeaveOneOut => f.write_str(LEAVE_ONE_OUT),
        }
    }
}

/// Text that is no number of folds.
#[derive(Debug, thiserror::Error)]
#[error("expected {EXPECTED}")]
pub struct ParseFoldCountError;

impl FromStr for FoldCount {
    type Err = ParseFoldCountError;

    fn from_str(text: &str) -> Result<Self, ParseFoldCountError> {
        match text {
            LEAVE_ONE_OUT => Ok(Self::LeaveOneOut),
            _ => text.parse().map(Self::Count).map_err(|_| ParseFoldCountError),
        }
    }
}

impl Serialize for FoldCount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Count(count) => count.serialize(serializer),
            Self::LeaveOneOut => serializer.serialize_str(LEAVE_ONE_OUT),
        }
    }
}

impl<'a> Deserialize<'a> for FoldCount {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(FoldCountVisitor)
    }
}

struct FoldCountVisitor;

impl Visitor<'_> for FoldCountVisitor {
    type Value = FoldCount;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_u64<E: de::Error>(self, count: u64) -> Result<FoldCount, E> {
        Ok(FoldCount::Count(count.try_into().unwrap_or(usize::MAX)))
    }

    fn visit_i64<E: de::Error>(self, count: i64) -> Result<FoldCount, E> {
        let count = u64::try_from(count).map_err(|_| E::invalid_value(Unexpected::Signed(count), &self))?;
        self.visit_u64(count)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<FoldCount, E> {
        match text {
            LEAVE_ONE_OUT => Ok(FoldCount::LeaveOneOut),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}
