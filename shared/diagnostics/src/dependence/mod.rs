//! Finds rows that are not independent, and groups them so that no split separates them.
//!
//! There are four checks, and each builds on those before it: copies of a row, a column that names subjects or batches,
//! serial dependence between neighbouring rows, and replicates that nothing names. They go by values, and not by names.

mod blocks;
mod cliques;
mod copies;
mod group_column;
mod level_counts;
mod levels;
mod partition;
pub(crate) mod ranks;
mod replicates;
mod serial;

use swarmsift_data::{Dataset, Samples, Targets};
use swarmsift_formats::parallel;

pub use copies::Copies;
pub use group_column::{GroupColumn, Source};
pub(crate) use levels::sort_key;
pub use levels::{OtherColumn, prefix};
use partition::Partition;
pub use replicates::Replicates;
pub use serial::SerialDependence;

/// The number of outer folds, and so the fewest groups that merging may leave.
const FOLDS: usize = 5;

/// What is known of a table beyond its features.
#[derive(Clone, Copy, Default)]
pub struct Context<'a> {
    /// The columns that are not features, from the data file or a sample sheet.
    pub other_columns: &'a [OtherColumn],
    /// The features that the user asked for. They are never taken for groups.
    pub required_features: &'a [usize],
}

/// How the rows of a dataset depend on each other.
#[derive(Clone, Debug)]
pub struct Dependence {
    /// Present if rows were copied, and are not in one group already.
    pub copies: Option<Copies>,
    /// The columns that name subjects or batches, the finest first.
    pub group_columns: Vec<GroupColumn>,
    /// Present if neighbouring rows are not independent.
    pub serial: Option<SerialDependence>,
    /// Present if rows come in tight little sets that neither a column nor their order explains.
    pub replicates: Option<Replicates>,
    /// Each row that equals an earlier one in every feature, with the first such row.
    pub(crate) repeats: Vec<[usize; 2]>,
    units: Partition,
}

impl Dependence {
    /// Runs the checks. If the dataset has groups already, only copies are looked for.
    pub fn find(dataset: &Dataset, context: Context) -> Self {
        let samples = &with_classes(dataset.samples());
        let mut found = Self::as_given(dataset);
        let (repeats, copies) = copies::find(samples);
        found.repeats = repeats;
        if let Some((copies, sets)) = copies {
            let merged = found.units.merged_with(&sets);
            if merged.len() < found.units.len() && merged.len() >= FOLDS.min(found.units.len()) {
                (found.copies, found.units) = (Some(copies), merged);
            }
        }
        if samples.targets().groups.is_some() {
            return found;
        }
        let copies = found.units.clone();
        found.group_columns = group_column::find(samples, dataset.columns(), context, &mut found.units);
        let (serial, replicates) = parallel::join(
            samples.values().len(),
            || serial::find(samples, &copies, &found.units, &found.id_features()),
            || (found.group_columns.is_empty()).then(|| replicates::find(samples, &copies))?,
        );
        found.serial = serial;
        if let Some((replicates, sets)) = replicates.filter(|_| found.serial.is_none()) {
            (found.replicates, found.units) = (Some(replicates), sets);
        }
        found
    }

    /// The dataset's own groups, with no check.
    pub fn as_given(dataset: &Dataset) -> Self {
        let targets = dataset.samples().targets();
        Self {
            copies: None,
            group_columns: Vec::new(),
            serial: None,
            replicates: None,
            repeats: Vec::new(),
            units: match &targets.groups {
                Some(groups) => Partition::by_key(groups.iter().map(Some)),
                None => Partition::singletons(targets.rows()),
            },
        }
    }

    /// The features that name groups, in ascending order. A model must not use them.
    pub fn id_features(&self) -> Vec<usize> {
        let mut features = Vec::new();
        for column in &self.group_columns {
            if let Source::Feature(feature) = column.source {
                features.push(feature);
            }
        }
        features.sort_unstable();
        features
    }

    /// Each row's group, if a check called for groups that the dataset does not have.
    pub fn groups(&self) -> Option<Vec<u32>> {
        let is_needed = self.copies.is_some() || self.replicates.is_some() || !self.group_columns.is_empty();
        is_needed.then(|| self.units.codes().to_vec())
    }

    /// Each row's block, for blocked cross-validation. A block is a stretch of the file, and holds whole groups.
    pub fn blocks(&self, dataset: &Dataset) -> Vec<u32> {
        blocks::contiguous(dataset.samples().targets(), &self.units, FOLDS)
    }
}

/// The checks ask whether rows share their class. A continuous target has two: below its median, and above.
fn with_classes(samples: &Samples) -> Samples {
    let targets = samples.targets();
    match &targets.response {
        None => samples.clone(),
        Some(response) => {
            (samples.clone()).with_targets(Targets::in_bins(response.clone(), 2).with_groups(targets.groups.clone()))
        }
    }
}
