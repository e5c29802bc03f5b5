//! The limits on a study's size. Planning checks them, so they are the same locally and on a cluster.

use swarmsift_text::{grouped, memory_size};

use crate::{DatasetEntry, HolmFamily, Statistics};

/// The largest dataset, at 8 bytes a value.
pub const MAX_DATASET_BYTES: u64 = 16 << 30;
/// The largest description of a study. Feature names are nearly all of it.
pub const MAX_STUDY_BYTES: u64 = 128 << 20;
/// The largest result of one run, with its traces, migrations and predictions.
pub const MAX_RESULT_BYTES: u64 = 256 << 20;
/// A run whose state may be larger than this is never saved. It is computed in one job.
pub const MAX_STATE_BYTES: u64 = 256 << 20;
/// The most pairs of algorithms, summed over the datasets, that `all-pairs` tests.
pub const MAX_PAIRS: u64 = 200_000;

/// What is left of [`MAX_STUDY_BYTES`] for all but the names of features.
const SETTINGS_BYTES: u64 = 8 << 20;

impl Statistics {
    /// Fails if a report on so many datasets and algorithms would have too many tests.
    pub fn check_size(&self, datasets: usize, algorithms: usize) -> Result<(), String> {
        let pairs = datasets as u64 * algorithms as u64 * algorithms.saturating_sub(1) as u64 / 2;
        if self.family != HolmFamily::AllPairs || pairs <= MAX_PAIRS {
            return Ok(());
        }
        Err(format!(
            "`all-pairs` would test {} pairs of algorithms, and the limit is {}; use the family `control`, or fewer \
             algorithms",
            grouped(pairs),
            grouped(MAX_PAIRS)
        ))
    }
}

/// Fails if a dataset, or the names of all their features, could not be sent to a coordinator.
pub(crate) fn check_datasets(datasets: &[DatasetEntry]) -> Result<(), String> {
    for dataset in datasets {
        within(&format!("`{}`", dataset.name), dataset.bytes, MAX_DATASET_BYTES)?;
    }
    let names = datasets.iter().flat_map(|dataset| &dataset.feature_names);
    let bytes = names.map(|name| (name.len() + "\"\",".len()) as u64).sum();
    within(
        "the list of all features' names",
        bytes,
        MAX_STUDY_BYTES - SETTINGS_BYTES,
    )
}

/// Fails with a message about `what` if it is over its limit.
pub fn within(what: &str, bytes: u64, limit: u64) -> Result<(), String> {
    if bytes <= limit {
        return Ok(());
    }
    let (bytes, limit) = (memory_size(bytes), memory_size(limit));
    Err(format!("{what} takes {bytes}, and the limit is {limit}"))
}
