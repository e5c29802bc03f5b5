//! What is to be predicted for each row.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::dataset::expect_count;
use crate::{DataError, GivenSplits, MAX_MAGNITUDE};

/// A continuous target has one stratum for this many rows, within these limits.
const ROWS_PER_STRATUM: usize = 10;
const MIN_STRATA: usize = 2;
const MAX_STRATA: usize = 10;

/// Whether the target is a class or a number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[derive(Display, EnumString, IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Task {
    #[default]
    Classification,
    Regression,
}

impl Task {
    pub fn is_classification(&self) -> bool {
        *self == Self::Classification
    }
}

/// Each row's target and group: all that splits depend on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Targets {
    /// Each row's stratum, which splits keep in proportion.
    ///
    /// For classification it is the class: a position among the classes in sorted order (numeric if all labels are
    /// numbers), which settles tied votes. For regression it is a quantile bin of `response`, in ascending order.
    pub labels: Vec<u32>,
    /// The number of strata.
    pub classes: usize,
    /// Rows of one group stay on one side of every split. Groups are numbered from 0.
    pub groups: Option<Vec<u32>>,
    /// Each row's value, if the target is continuous.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Vec<f64>>,
    /// The splits to use, in place of those that a seed draws.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub given_splits: Option<GivenSplits>,
}

/// The number of `labels` in each class.
pub fn class_counts<'a>(labels: impl IntoIterator<Item = &'a u32>, classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for &label in labels {
        counts[label as usize] += 1;
    }
    counts
}

impl Targets {
    /// The targets of a classification, without groups.
    pub fn of_classes(labels: Vec<u32>, classes: usize) -> Self {
        Self {
            labels,
            classes,
            groups: None,
            response: None,
            given_splits: None,
        }
    }

    /// The targets of a regression, without groups. Equal values share a stratum.
    pub fn continuous(mut response: Vec<f64>) -> Self {
        // One bit pattern for zero, so that equal data has an equal digest.
        for value in &mut response {
            *value += 0.0;
        }
        let bins = (response.len() / ROWS_PER_STRATUM).clamp(MIN_STRATA, MAX_STRATA);
        Self::in_bins(response, bins)
    }

    /// The same, with at most this many strata.
    pub fn in_bins(response: Vec<f64>, bins: usize) -> Self {
        let rows = response.len();
        let mut order: Vec<usize> = (0..rows).collect();
        order.sort_unstable_by(|&a, &b| response[a].total_cmp(&response[b]));
        let (mut labels, mut classes, mut below, mut last_bin) = (vec![0; rows], 0, 0, None);
        for tied in order.chunk_by(|&a, &b| response[a] == response[b]) {
            let bin = Some((below + tied.len() / 2) * bins / rows);
            classes += usize::from(bin != last_bin);
            for &row in tied {
                labels[row] = classes as u32 - 1;
            }
            (below, last_bin) = (below + tied.len(), bin);
        }
        Self {
            response: Some(response),
            ..Self::of_classes(labels, classes)
        }
    }

    #[must_use]
    pub fn with_groups(self, groups: Option<Vec<u32>>) -> Self {
        Self { groups, ..self }
    }

    /// The same rows and groups in one stratum, so that splits take no account of the target.
    #[must_use]
    pub fn unstratified(&self) -> Self {
        Self::of_classes(vec![0; self.rows()], 1).with_groups(self.groups.clone())
    }

    pub fn task(&self) -> Task {
        match self.response {
            None => Task::Classification,
            Some(_) => Task::Regression,
        }
    }

    pub fn rows(&self) -> usize {
        self.labels.len()
    }

    /// The targets of these rows, in the order given. Strata and groups keep their numbers. No split is kept.
    #[must_use]
    pub fn select(&self, rows: &[usize]) -> Self {
        Self {
            labels: gather(&self.labels, rows),
            classes: self.classes,
            groups: self.groups.as_deref().map(|groups| gather(groups, rows)),
            response: self.response.as_deref().map(|response| gather(response, rows)),
            given_splits: None,
        }
    }

    /// Whether two rows have the same class, or the same value.
    pub fn are_equal(&self, a: usize, b: usize) -> bool {
        match &self.response {
            None => self.labels[a] == self.labels[b],
            Some(response) => response[a] == response[b],
        }
    }

    /// The number of `rows` in each stratum.
    pub fn class_counts(&self, rows: impl IntoIterator<Item = usize>) -> Vec<usize> {
        class_counts(rows.into_iter().map(|row| &self.labels[row]), self.classes)
    }

    /// Whether rows have groups, and all of `rows` are in the same one.
    pub fn are_one_group(&self, rows: &[usize]) -> bool {
        self.groups
            .as_ref()
            .is_some_and(|groups| rows.iter().all(|&row| groups[row] == groups[rows[0]]))
    }

    /// Checks that every label, value and group is in range.
    pub fn check(&self) -> Result<(), DataError> {
        expect_count("classes", self.classes.max(self.rows()), self.rows())?;
        expect_codes("class", &self.labels, self.classes)?;
        if let Some(groups) = &self.groups {
            expect_count("group entries", groups.len(), self.rows())?;
            expect_codes("group", groups, self.rows())?;
        }
        if let Some(response) = &self.response {
            expect_count("target values", response.len(), self.rows())?;
            let is_out_of_range = |value: &f64| value.is_nan() || value.abs() > MAX_MAGNITUDE;
            if let Some(row) = response.iter().position(is_out_of_range) {
                let value = response[row];
                return Err(DataError::TargetOutOfRange { row, value });
            }
        }
        match &self.given_splits {
            Some(given) if !given.covers(self.rows()) => Err(DataError::SplitsOfOtherRows),
            _ => Ok(()),
        }
    }
}

pub(crate) fn gather<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

fn expect_codes(what: &'static str, codes: &[u32], count: usize) -> Result<(), DataError> {
    match codes.iter().position(|&code| code as usize >= count) {
        Some(row) => Err(DataError::UnknownCode { row, what }),
        None => Ok(()),
    }
}
