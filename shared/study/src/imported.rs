//! Results that were computed elsewhere, and that a study's report sets beside its own.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The most rows that one algorithm may import.
pub const MAX_IMPORTED_ROWS: usize = 20_000;

/// One algorithm's runs, or only their means. The plan holds the numbers, so a report needs no file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImportedResults {
    /// Its name in the results.
    pub label: String,
    /// The name of the file that they came from.
    pub file: String,
    /// Whether each dataset has one row of means, and not a row for each run.
    pub are_means: bool,
    /// Whether each run had this study's split for its seed.
    pub same_splits: bool,
    pub rows: Vec<ImportedRow>,
    /// What a reader should know of how the file was read, such as the rows that were left out. Each is a sentence.
    pub notes: Vec<String>,
}

/// One run, or the means on one dataset.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImportedRow {
    /// The position of its dataset in the plan.
    pub dataset: usize,
    pub seed: Option<u64>,
    /// Scores and the size, by their names in `runs.csv`.
    pub values: BTreeMap<String, f64>,
    /// The standard deviations that go with means.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sds: BTreeMap<String, f64>,
}
