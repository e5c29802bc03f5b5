//! The `[[algorithms]]` tables that have `results`.

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Deserialize;

use super::{AlgorithmSpec, DataSource, KeyError, StudySpec, from_table};
use crate::{Design, ImportedResults};

/// A file of results that a study asks for.
#[derive(Clone, Debug)]
pub struct ImportRequest {
    pub path: PathBuf,
    /// The algorithm whose rows are wanted, if the file holds several.
    pub name: String,
    pub label: String,
    /// Whether the runs had this study's splits.
    pub same_splits: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ImportTable {
    #[serde(default)]
    same_splits: bool,
}

impl AlgorithmSpec {
    fn import_request(&self, path: PathBuf) -> Result<ImportRequest, KeyError> {
        if self.command.is_some() || self.python.is_some() {
            let message = "imported `results` are not computed, so they take no `command` or `python`";
            return Err(KeyError::new("results", message));
        }
        let ImportTable { same_splits } = from_table(&self.settings, &["name", "label", "results"])?;
        let name = match self.name.trim() {
            "" => path.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            _ => self.name.clone(),
        };
        Ok(ImportRequest {
            label: self.label.clone().unwrap_or_else(|| name.clone()),
            path,
            name,
            same_splits,
        })
    }
}

impl StudySpec {
    /// Reads the results that the study imports. `design` has all else.
    pub(super) fn import(
        &self,
        design: &Design,
        source: &mut impl DataSource,
    ) -> Result<Vec<ImportedResults>, KeyError> {
        let mut labels: HashSet<String> = design.algorithms.iter().map(|config| config.label.clone()).collect();
        let mut imported = Vec::new();
        for (position, spec) in self.algorithms.iter().enumerate() {
            let Some(path) = &spec.results else { continue };
            let here = |error: KeyError| error.within(position).within("algorithms");
            let request = spec.import_request(self.origin.folder().join(path)).map_err(here)?;
            let label = &request.label;
            if label.trim().is_empty() || !labels.insert(label.clone()) {
                let message = format!("imported results need a `label` of their own, and `{label}` is not one");
                return Err(here(KeyError::new("results", message)));
            }
            let read = source.import(&request, design);
            imported.push(read.map_err(|message| here(KeyError::new("results", message)))?);
        }
        Ok(imported)
    }

    /// Whether `label` names imported results.
    pub(super) fn imports(&self, label: &str) -> bool {
        let request = |spec: &AlgorithmSpec| spec.import_request(spec.results.clone()?).ok();
        self.algorithms
            .iter()
            .filter_map(request)
            .any(|request| request.label == label)
    }
}
