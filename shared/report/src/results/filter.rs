//! The part of a study that a report covers.

use swarmsift_data::Digest;
use swarmsift_study::{HolmFamily, Plan, Statistics, Test, find_by_label};
use swarmsift_text::did_you_mean;

use crate::ReportError;
use crate::folder::{Naming, file_stems};
use crate::text::printable;

/// The part of a study to report on, and the statistics to use. The default is the whole study, as its file describes
/// it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ReportFilter {
    /// The names of the datasets to keep. Empty means all.
    pub datasets: Vec<String>,
    /// The labels of the algorithms to keep. The name of a parameter sweep stands for all its settings. Empty means
    /// all.
    pub algorithms: Vec<String>,
    /// The label of the control. The default is the study's, or the first of `algorithms` if they leave it out.
    pub control: Option<String>,
    /// The Wilcoxon test to use in place of the study's.
    pub test: Option<Test>,
    /// The tests that Holm's correction covers together, in place of the study's choice.
    pub family: Option<HolmFamily>,
}

/// A filter with its names turned into positions in the plan, in the plan's order.
pub(super) struct ResolvedFilter {
    pub datasets: Vec<usize>,
    pub algorithms: Vec<usize>,
    pub control: usize,
    pub statistics: Statistics,
}

impl ReportFilter {
    /// Whether the filter changes nothing.
    pub fn is_whole_study(&self) -> bool {
        *self == Self::default()
    }

    /// A name for the folder of this filter's files, which differs from that of any other filter.
    pub fn folder_name(&self) -> String {
        let names = self
            .algorithms
            .iter()
            .chain(&self.datasets)
            .chain(&self.control)
            .map(String::as_str);
        let words: Vec<&str> = names
            .chain(self.test.map(Test::name))
            .chain(self.family.map(<&str>::from))
            .collect();
        let prefix: String = file_stems([words.join("_").as_str()], Naming::Plain)[0]
            .chars()
            .take(40)
            .collect();
        // The hashed text is fixed, so that a filter always finds the folder that it wrote before.
        let Self {
            datasets,
            algorithms,
            control,
            test,
            family,
        } = self;
        let identity = format!(
            "Selection {{ datasets: {datasets:?}, algorithms: {algorithms:?}, control: {control:?}, \
             test: {test:?}, family: {family:?} }}"
        );
        format!("{prefix}-{}", &Digest::of(identity.as_bytes()).short()[..6])
    }

    pub(super) fn resolve(&self, plan: &Plan) -> Result<ResolvedFilter, ReportError> {
        let names: Vec<&str> = plan.datasets.iter().map(|dataset| dataset.name.as_str()).collect();
        let (computed, imported) = (
            plan.algorithms.len(),
            plan.imported.iter().map(|imported| imported.label.as_str()),
        );
        let labels = Vec::from_iter(
            plan.algorithms
                .iter()
                .map(|config| config.label.as_str())
                .chain(imported),
        );
        let find_dataset = |name: &str| names.iter().position(|&known| known == name).into_iter().collect();
        let find_algorithms = |label: &str| match labels.iter().position(|&known| known == label) {
            Some(position) => vec![position],
            None => find_by_label(&plan.algorithms, label),
        };
        let mut datasets = positions("dataset", &self.datasets, &names, find_dataset)?;
        let mut algorithms = positions("algorithm", &self.algorithms, &labels, find_algorithms)?;
        let control = match &self.control {
            Some(label) => positions("algorithm", std::slice::from_ref(label), &labels, find_algorithms)?[0],
            None if algorithms.contains(&plan.control) => plan.control,
            None => algorithms
                .iter()
                .copied()
                .find(|&algorithm| algorithm < computed)
                .unwrap_or(plan.control),
        };
        if control >= computed {
            let message = format!(
                "the control must be an algorithm that the study ran, and `{}` is imported",
                labels[control]
            );
            return Err(ReportError::Filter(printable(&message).into()));
        }
        algorithms.push(control);
        for list in [&mut datasets, &mut algorithms] {
            list.sort_unstable();
            list.dedup();
        }
        let test = self.test.unwrap_or(plan.statistics.test);
        let family = self.family.unwrap_or(plan.statistics.family);
        let statistics = Statistics { test, family };
        (statistics.check_size(datasets.len(), algorithms.len())).map_err(|error| ReportError::Filter(error.into()))?;
        Ok(ResolvedFilter {
            datasets,
            algorithms,
            control,
            statistics,
        })
    }
}

/// Looks up each `wanted` entry with `find`. An entry that is not found whole is split at its commas; the label of a
/// parameter sweep may hold commas itself.
fn positions(
    what: &str,
    wanted: &[String],
    known: &[&str],
    find: impl Fn(&str) -> Vec<usize>,
) -> Result<Vec<usize>, ReportError> {
    if wanted.is_empty() {
        return Ok((0..known.len()).collect());
    }
    let mut positions = Vec::new();
    for entry in wanted {
        let names = if find(entry).is_empty() {
            entry.split(',').map(str::trim).collect()
        } else {
            vec![entry.as_str()]
        };
        for name in names {
            let found = find(name);
            if found.is_empty() {
                let hint = did_you_mean(name, known.iter().copied());
                return Err(ReportError::Filter(
                    printable(&format!("the study has no {what} `{name}`; {hint}")).into(),
                ));
            }
            positions.extend(found);
        }
    }
    Ok(positions)
}
