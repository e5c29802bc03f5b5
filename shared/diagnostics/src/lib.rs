//! Finds what would make results on a dataset mislead.
//!
//! [`dependence`] finds rows that are not independent, and groups them. [`findings`] words that for the user, with the
//! results of the checks for leaks and stray values.

pub mod dependence;
mod findings;

use swarmsift_formats::{LeftOutReason, Loaded, SideColumn, parallel};
use swarmsift_types::{Finding, FindingKind};

use dependence::{Context, Dependence, OtherColumn};
pub use findings::inlier_range;

/// All that the checks found in one dataset.
#[derive(Clone, Debug)]
pub struct Diagnosis {
    /// How its rows depend on each other.
    pub dependence: Dependence,
    /// What a careful reader should know before trusting results on it, the gravest first.
    pub findings: Vec<Finding>,
    /// The columns that are not features, which [`dependence::Source`] refers to.
    pub other_columns: Vec<OtherColumn>,
}

impl Diagnosis {
    /// Runs every check. `required_features` are never taken for the names of groups.
    pub fn of(loaded: &Loaded, required_features: &[usize]) -> Self {
        let other_columns = other_columns(loaded);
        let context = Context {
            other_columns: &other_columns,
            required_features,
        };
        let samples = loaded.dataset.samples();
        let (dependence, scanned) = parallel::join(
            samples.values().len(),
            || Dependence::find(&loaded.dataset, context),
            || findings::Scanned::new(samples),
        );
        Self {
            findings: findings::findings(loaded, &dependence, scanned),
            dependence,
            other_columns,
        }
    }

    /// The findings that could make random splits flatter an accuracy: leaks, and rows that are not independent.
    pub fn flattering(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| match finding.kind {
            FindingKind::DuplicatedRows => self.dependence.copies.is_some(),
            FindingKind::GivesLabelAway
            | FindingKind::NearlyGivesLabelAway
            | FindingKind::Replicates
            | FindingKind::GroupColumn
            | FindingKind::SerialDependence => true,
            _ => false,
        })
    }
}

/// The findings of [`Diagnosis::of`].
pub fn findings(loaded: &Loaded) -> Vec<Finding> {
    Diagnosis::of(loaded, &[]).findings
}

fn other_columns(Loaded { reading, .. }: &Loaded) -> Vec<OtherColumn> {
    let is_id = |name: &String| {
        let mut left_out = reading.ignored.iter().zip(&reading.ignored_reasons);
        left_out.any(|(other, reason)| other == name && *reason == LeftOutReason::RepeatedId)
    };
    let column = |column: SideColumn| {
        let text = |code: &Option<u32>| {
            code.map(|code| column.levels[code as usize].clone())
                .unwrap_or_default()
        };
        OtherColumn {
            values: column.codes.iter().map(text).collect(),
            is_id: is_id(&column.name),
            is_date: column.is_date,
            name: column.name,
        }
    };
    reading.side_columns().into_iter().map(column).collect()
}
