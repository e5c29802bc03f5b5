//! The `[[datasets]]` tables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use swarmsift_data::Dataset;

use super::{ImportRequest, KeyError, SpecValue, Table, decode};
use crate::{DatasetEntry, Design, ImportedResults};

/// The keys of a dataset's table that are not options for reading it.
const KEYS: [&str; 8] = [
    "path",
    "name",
    "test_path",
    "test_label_file",
    "split_file",
    "max_features",
    "keep",
    "positive",
];

/// One `[[datasets]]` table: a file, a benchmark set, or data in memory.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DatasetSpec {
    /// The data file.
    pub path: Option<PathBuf>,
    /// Its name in the results; by default the file's stem. With no `path` and no `data`, it names a benchmark set.
    pub name: Option<String>,
    /// A file of test rows, which every seed then has.
    pub test_path: Option<PathBuf>,
    /// The labels of the test file, if they are in a file of their own.
    pub test_label_file: Option<PathBuf>,
    /// A file that gives each row's side or fold.
    pub split_file: Option<PathBuf>,
    /// A cap on the subset size, for every algorithm.
    pub max_features: Option<usize>,
    /// The names of features that every subset includes.
    pub keep: Vec<String>,
    /// Which of two classes is the positive one; by default the smaller.
    pub positive: Option<SpecValue>,
    /// The options for reading the file, such as `label`.
    #[serde(flatten)]
    pub reading: Table,
    /// The data itself, in place of a file.
    #[serde(skip)]
    pub data: Option<Arc<Dataset>>,
}

impl DatasetSpec {
    /// The data in a file.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self {
            path: Some(path.into()),
            ..Self::default()
        }
    }

    /// The benchmark set with this name.
    pub fn benchmark(name: impl Into<String>) -> Self {
        Self {
            name: Some(name.into()),
            ..Self::default()
        }
    }

    /// Data that is already in memory.
    pub fn in_memory(name: impl Into<String>, data: impl Into<Arc<Dataset>>) -> Self {
        Self {
            name: Some(name.into()),
            data: Some(data.into()),
            ..Self::default()
        }
    }

    /// Sets an option for reading the file.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<SpecValue>) -> Self {
        self.reading.insert(key.to_owned(), value.into());
        self
    }

    /// The options for reading the file, as the reader's own type.
    pub fn reading_options<T: DeserializeOwned>(&self) -> Result<T, KeyError> {
        decode::from_table(&self.reading, &KEYS)
    }

    /// An error about the data as a whole, at the key that says which data is meant.
    pub fn error(&self, message: impl std::fmt::Display) -> KeyError {
        KeyError::new(if self.path.is_some() { "path" } else { "name" }, message)
    }

    /// The position among `classes` of the one that `positive` names. A number or a switch stands for its text.
    fn positive_class(&self, classes: &[String]) -> Result<Option<u32>, KeyError> {
        let Some(given) = &self.positive else { return Ok(None) };
        let error = |message: String| KeyError::new("positive", message);
        if classes.is_empty() {
            return Err(error(
                "`positive` is for two classes, and this target is continuous".to_owned(),
            ));
        }
        if classes.len() != 2 {
            return Err(error(format!(
                "`positive` is for two classes, and this data has {}",
                classes.len()
            )));
        }
        let name = given.as_str().map_or_else(|| given.to_string(), str::to_owned);
        let is_same_value = |class: &String| {
            class.eq_ignore_ascii_case(&name) || class.parse::<f64>().is_ok_and(|number| name.parse() == Ok(number))
        };
        let found =
            (classes.iter().position(|class| *class == name)).or_else(|| classes.iter().position(is_same_value));
        let unknown = || {
            error(format!(
                "the data has no class `{name}`; it has `{}` and `{}`",
                classes[0], classes[1]
            ))
        };
        Ok(Some(found.ok_or_else(unknown)? as u32))
    }

    pub(super) fn entry(&self, name: String, read: &ReadDataset) -> Result<DatasetEntry, KeyError> {
        let mut keep = Vec::new();
        for (position, feature) in self.keep.iter().enumerate() {
            let found = read.dataset.feature(feature);
            keep.push(found.map_err(|unknown| KeyError::new(&format!("keep.{position}"), unknown))?);
        }
        keep.sort_unstable();
        keep.dedup();
        let min_cap = keep.len().max(1);
        if self.max_features.is_some_and(|cap| cap < min_cap) {
            return Err(KeyError::new(
                "max_features",
                format!("`max_features` must be at least {min_cap}"),
            ));
        }
        Ok(DatasetEntry {
            max_features: self.max_features,
            keep,
            credit: read.credit.clone(),
            reading: read.reading.clone(),
            findings: read.findings.clone(),
            other_findings: read.other_findings.clone(),
            positive: self.positive_class(read.dataset.classes())?,
            ..DatasetEntry::new(name, &read.dataset)
        })
    }
}

/// Finds and reads a study's data. This crate knows no file format, so the caller supplies one.
pub trait DataSource {
    /// A dataset that has been found but not yet read.
    type Located;

    /// Checks the table and finds its data, which is quick. It gives the dataset's name too.
    /// `folder` is what paths are relative to.
    fn locate(&mut self, spec: &DatasetSpec, folder: &Path) -> Result<(String, Self::Located), KeyError>;

    /// Reads the dataset that the study calls `name`. An error is a message for the user.
    fn read(&mut self, name: &str, located: Self::Located) -> Result<ReadDataset, String>;

    /// Reads a file of results on the datasets of `design`. An error is a message for the user.
    fn import(&mut self, request: &ImportRequest, _design: &Design) -> Result<ImportedResults, String> {
        Err(format!("{} cannot be read here", request.path.display()))
    }
}

/// What a [`DataSource`] read.
pub struct ReadDataset {
    pub dataset: Dataset,
    /// How its file was read: the label, what was left out and so on.
    pub reading: Option<String>,
    /// What was found in it that could flatter an accuracy.
    pub findings: Vec<String>,
    /// What else was found in it.
    pub other_findings: Vec<String>,
    /// Whom to cite for the data.
    pub credit: Option<String>,
}
