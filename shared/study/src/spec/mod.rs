//! A study as the user writes it, in a TOML file or as values.
//!
//! The types here have the study file's keys. Whatever is wrong with them is a [`KeyError`], which names the key. For a
//! study that came from a file, the [`SpecError`] that is made of it has the line too.

mod algorithms;
mod datasets;
mod decode;
mod error;
mod fitness;
mod given_splits;
mod imported;
mod models;
mod planning;
mod seeds;
mod sweep;
mod toml_file;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use algorithms::{AlgorithmSpec, PythonSource};
pub use datasets::{DataSource, DatasetSpec, ReadDataset};
pub use decode::from_table;
pub use error::{KeyError, SpecError, SpecErrorKind};
pub use imported::ImportRequest;
pub use models::MODELS;
pub use seeds::Seeds;
use serde::{Deserialize, Serialize};
/// Settings by their keys, in the order given.
pub use toml::Table;
/// The value of a setting: a number, text, a switch, a list or a table.
pub use toml::Value as SpecValue;
use toml_file::TomlFile;

use crate::{Protocol, Statistics};

/// A study before it is planned. Its fields are the keys of a study file, and have the same defaults.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct StudySpec {
    /// Names the study in the report and on a cluster. By default it is the file's stem, or else `study`.
    pub name: Option<String>,
    /// Each algorithm runs once on each dataset with each seed.
    pub seeds: Seeds,
    /// Which rows the searches see, and which give the reported accuracy.
    pub protocol: Protocol,
    /// The label of the algorithm that the others are tested against. By default it is the first.
    pub control: Option<String>,
    /// The share of rows set aside under `holdout` and `test-as-fitness`; 0.3 by default.
    pub test_share: Option<f64>,
    /// The number of outer folds under `nested-cv`; 5 by default.
    pub outer_folds: Option<usize>,
    /// Permutes the labels afresh for each seed.
    pub shuffle_labels: bool,
    /// Whether the splits that a seed draws keep the classes in proportion, as they do by default.
    pub stratify: Option<bool>,
    /// How long each search may go on.
    pub budget: BudgetSpec,
    /// `model` and its hyperparameters, `folds`, `alpha`, `scaling` and `error`. A list sweeps.
    pub fitness: Table,
    /// Models that score the chosen subsets, each given as the fitness's `model` is. They repeat no search.
    pub judges: Vec<SpecValue>,
    /// Keeps every algorithm's Pareto front of error against size.
    pub fronts: bool,
    /// How the algorithms are compared.
    pub statistics: Statistics,
    /// The data; at least one table.
    pub datasets: Vec<DatasetSpec>,
    /// The algorithms; at least one.
    pub algorithms: Vec<AlgorithmSpec>,
    /// Where the study was written.
    #[serde(skip)]
    pub origin: SpecOrigin,
}

/// A search's budget. At most one field is set, and with neither it is 100 iterations.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BudgetSpec {
    /// Generations, as papers give them.
    pub iterations: Option<u64>,
    /// The masks that one search may score.
    pub evaluations: Option<u64>,
}

/// The file that a study came from, if any. Its paths are relative to that file, or else to the working folder.
#[derive(Clone, Debug, Default)]
pub struct SpecOrigin(Option<Arc<TomlFile>>);

impl SpecOrigin {
    /// The study file.
    pub fn path(&self) -> Option<&Path> {
        self.0.as_ref().map(|source| source.path())
    }

    /// The folder that the study's paths are relative to.
    pub fn folder(&self) -> PathBuf {
        self.path()
            .and_then(Path::parent)
            .map(Path::to_owned)
            .unwrap_or_default()
    }

    fn locate(&self, error: KeyError) -> SpecError {
        match &self.0 {
            Some(source) => source.locate(error),
            None => error.into(),
        }
    }
}

impl StudySpec {
    /// Parses `text`, which is that of the study file at `path`.
    pub fn from_toml(text: &str, path: &Path) -> Result<Self, SpecError> {
        let (table, source) = TomlFile::parse(text, path)?;
        let origin = SpecOrigin(Some(Arc::new(source)));
        match decode::from_table(&table, &[]) {
            Ok(spec) => Ok(Self { origin, ..spec }),
            Err(error) => Err(origin.locate(error)),
        }
    }

    /// Takes a table with the study file's keys, and gives the same messages as for a file.
    pub fn from_table(table: &Table) -> Result<Self, SpecError> {
        Ok(decode::from_table(table, &[])?)
    }
}
