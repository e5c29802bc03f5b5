//! Checks a study's datasets against its protocol, and makes its fold counts those of the splits that were given.

use std::collections::BTreeSet;
use std::sync::Arc;

use swarmsift_data::split::SplitError;
use swarmsift_data::{GivenSplits, Samples};

use super::{KeyError, StudySpec};
use crate::{Design, FoldCount, Protocol, Splits};

impl StudySpec {
    /// Checks that each dataset can be split under each seed.
    ///
    /// Where every dataset has given folds, equally many, and the study does not say how many, it takes their number.
    pub(super) fn fit_to_splits(&self, design: &mut Design, data: &[Arc<Samples>]) -> Result<(), KeyError> {
        let mut counts = Vec::new();
        for (position, samples) in data.iter().enumerate() {
            let count = given_fold_counts(design, samples);
            counts.push(count.map_err(|error| self.split_error(design, position, &error))?);
        }
        if self.test_share.is_some() && data.iter().all(|samples| samples.targets().given_splits.is_some()) {
            let message = "`test_share` has no part where every dataset has a `test_path` or a `split_file`";
            return Err(KeyError::new("test_share", message));
        }

        let is_outer = design.validation.protocol == Protocol::NestedCv;
        let is_stated = if is_outer {
            self.outer_folds.is_some()
        } else {
            self.fitness.contains_key("folds")
        };
        let distinct = BTreeSet::from_iter(counts.iter().flatten().map(|folds| folds.count));
        if let [count] = Vec::from_iter(distinct)[..]
            && !is_stated
            && counts.iter().all(|folds| !folds.is_empty())
        {
            if is_outer {
                design.validation.outer_folds = count;
            } else {
                for config in &mut design.algorithms {
                    config.fitness.folds = count.into();
                }
            }
        }

        let (key, stated) = if is_outer {
            ("outer_folds", vec![FoldCount::Count(design.validation.outer_folds)])
        } else {
            (
                "folds",
                Vec::from_iter(design.algorithms.iter().map(|config| config.fitness.folds)),
            )
        };
        for (position, counts) in counts.iter().enumerate() {
            for &GivenFolds { count, units } in counts {
                if let Some(other) = stated.iter().find(|stated| stated.at_most().min(units) != count) {
                    let message =
                        format!("the file has {count} folds, and the study's `{key}` is {other}; they must agree");
                    return Err(KeyError::new("split_file", message).within(position).within("datasets"));
                }
            }
        }
        Ok(())
    }

    fn split_error(&self, design: &Design, position: usize, error: &SplitError) -> KeyError {
        let spec = &self.datasets[position];
        let error = match (&spec.test_path, &spec.split_file) {
            (Some(_), _) => KeyError::new("test_path", error),
            (_, Some(_)) => KeyError::new("split_file", error),
            _ => spec.error(format!("`{}` is too small: {error}", design.datasets[position].name)),
        };
        error.within(position).within("datasets")
    }
}

/// The folds of one given split.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct GivenFolds {
    count: usize,
    /// The rows or groups in them, which is the most folds that there could be.
    units: usize,
}

/// Splits a dataset under the study's seeds, and returns the folds that were given for it and that the protocol uses.
fn given_fold_counts(design: &Design, samples: &Samples) -> Result<BTreeSet<GivenFolds>, SplitError> {
    let targets = samples.targets();
    // Whether rows can be split depends on the seed only where it picks a given split, and not on the number of folds.
    let seeds = match targets.given_splits {
        Some(GivenSplits::BySeed(_)) => &design.seeds[..],
        _ => &design.seeds[..1],
    };
    let mut found = BTreeSet::new();
    for &seed in seeds {
        Splits::new(targets, &design.validation, 2.into(), seed)?;
        let roles = targets.given_splits.as_ref().and_then(|given| given.of_seed(seed));
        let (mut folds, mut units) = (BTreeSet::new(), BTreeSet::new());
        for (row, role) in roles.unwrap_or_default().iter().enumerate() {
            if let Some(fold) = role.fold() {
                folds.insert(fold);
                units.insert(targets.groups.as_ref().map_or(row, |groups| groups[row] as usize));
            }
        }
        if !folds.is_empty() && design.validation.protocol != Protocol::TestAsFitness {
            found.insert(GivenFolds {
                count: folds.len(),
                units: units.len(),
            });
        }
    }
    Ok(found)
}
