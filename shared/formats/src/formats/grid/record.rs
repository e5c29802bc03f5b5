//! One row of text cells.

use std::collections::BTreeMap;

use super::Fields;
use crate::cell::normalize;
use crate::patterns::is_spreadsheet_error;

/// A row, and the line of the file on which it starts.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    pub line: usize,
    pub fields: Fields,
}

impl Record {
    pub fn is_blank(&self) -> bool {
        self.fields.iter().all(is_blank)
    }

    pub fn is_comment(&self) -> bool {
        let first = self.fields.get(0).unwrap_or_default().trim();
        first.starts_with('#') && !is_spreadsheet_error(first)
    }

    /// Whether the two rows say the same, leaving aside a `#` before either.
    pub fn repeats(&self, other: &Self) -> bool {
        let same = |(a, b)| normalize(a).trim_start_matches(['#', ' ']) == normalize(b).trim_start_matches(['#', ' ']);
        self.fields.iter().zip(other.fields.iter()).all(same) && self.extent() == other.extent()
    }

    /// The number of cells up to the last that holds something.
    pub fn extent(&self) -> usize {
        (0..self.fields.len())
            .rfind(|&column| !is_blank(&self.fields[column]))
            .map_or(0, |last| last + 1)
    }
}

pub(super) fn is_blank(field: &str) -> bool {
    field.trim().is_empty()
}

/// The most frequent of `values`, the largest among equals; 0 if there are none.
pub(crate) fn mode(values: impl Iterator<Item = usize>) -> usize {
    let mut counts = BTreeMap::new();
    for value in values {
        *counts.entry(value).or_insert(0_usize) += 1;
    }
    counts
        .into_iter()
        .max_by_key(|&(_, count)| count)
        .map_or(0, |(value, _)| value)
}
