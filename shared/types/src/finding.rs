//! What a check of a dataset found.

use serde::Serialize;
use swarmsift_text::Message;

/// Something about a dataset that could make its results mislead.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What it is about.
    pub kind: FindingKind,
    /// What was found, and what to do about it.
    pub message: Message,
}

/// What a [`Finding`] is about. docs/data-files.md describes each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingKind {
    /// One feature nearly decides the class or the target.
    GivesLabelAway,
    /// One feature of few levels gives the class of nearly all rows.
    NearlyGivesLabelAway,
    /// Some rows have the same features.
    DuplicatedRows,
    /// Some rows nearly repeat others.
    Replicates,
    /// A column names subjects or batches.
    GroupColumn,
    /// Neighbouring rows are not independent.
    SerialDependence,
    /// Nearly every row has its group's usual class.
    GroupDecidesClass,
    /// A few values of a continuous target lie far from the rest.
    OutlyingTargets,
    /// A value such as -999 seems to stand for a gap.
    SentinelValues,
    /// A few cells lie far from the rest of their column.
    OutlyingCells,
    /// A feature is missing more often in some classes.
    GapsFollowClass,
    /// The features look like read counts that were not normalised.
    RawCounts,
    /// A feature looks like an ID, or an ID repeats.
    PossibleId,
    /// A few features are named like dates.
    NamesAsDates,
    /// A feature has one value, up to rounding.
    ConstantFeatures,
    /// A class has too few rows to be in every fold.
    SmallClasses,
}
