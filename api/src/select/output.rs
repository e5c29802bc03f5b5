//! The folder that a selection is saved in.

use std::path::{Path, PathBuf};

use swarmsift_formats::ReadOptions;
use swarmsift_report::ReportError;
use swarmsift_report::access::Access;
use swarmsift_report::selection::{NamedColumn, Origin, REDUCED_TABLE, ReducedTable};
use swarmsift_select::{Procedure, TrainingData};
use swarmsift_text::{Message, option};

use super::Selection;
use crate::data::{is_same_file, source_files};
use crate::{Error, Result};

/// Where in the folder the runs are stored, so that an interrupted selection carries on.
const RUNS: &str = "runs";

/// The folder that a selection is saved in, and what it records of its origin.
#[derive(Clone, Debug, Default)]
pub struct Output {
    /// The folder.
    pub folder: PathBuf,
    /// The files that the table came from. What is saved is no more readable than they are.
    pub sources: Vec<PathBuf>,
    /// The command that repeats the selection, for the page.
    pub command: Option<String>,
}

impl Output {
    /// The output of a selection on `file`, read with `options`. It fails at once if saving would replace a study or the file.
    pub fn for_file(folder: PathBuf, file: &Path, options: &ReadOptions) -> Result<Self> {
        let output = Self {
            folder,
            sources: source_files(file, options),
            command: None,
        };
        output.check()?;
        Ok(output)
    }

    fn check(&self) -> Result<()> {
        let refuse = |what: String| Err(Error::invalid(format!("{what}; give {} another folder", option("out"))));
        if self.folder.join(swarmsift_store::FILE_NAME).exists() {
            return refuse(format!("{} holds a study's results", self.folder.display()));
        }
        match self
            .sources
            .iter()
            .find(|source| is_same_file(&self.folder.join(REDUCED_TABLE), source))
        {
            Some(source) => refuse(format!("{} would be overwritten", source.display())),
            None => Ok(()),
        }
    }

    fn access(&self) -> Access {
        Access::of(self.sources.iter().map(PathBuf::as_path))
    }

    /// Makes the folder of the runs, and returns it.
    pub(super) fn prepare(&self) -> Result<PathBuf> {
        self.check()?;
        let runs = self.folder.join(RUNS);
        self.access().create_folder(&runs).map_err(Error::writing(&runs))?;
        Ok(runs)
    }

    /// `features` are the selected ones, as positions in `data`.
    pub(super) fn save(
        &self,
        selection: &Selection,
        features: &[usize],
        data: &TrainingData,
        procedure: &Procedure,
        spell: fn(&Message) -> String,
    ) -> Result<()> {
        let names = data.reading.row_names.iter().map(|names| (&names.column, &names.names));
        let groups = data.group_columns.iter().map(|groups| (&groups.column, &groups.values));
        let mut leading: Vec<NamedColumn> = Vec::new();
        for (heading, values) in names.chain(groups) {
            if leading.iter().all(|column| column.heading != heading) {
                leading.push(NamedColumn { heading, values });
            }
        }
        let reduced = ReducedTable {
            leading,
            dataset: &data.dataset,
            features,
            label: &data.reading.label,
        };
        let origin = Origin {
            command: self.command.as_deref(),
            reading: &spell(&data.reading_summary),
            digest: procedure.dataset_entry().digest,
            sources: &procedure.selector().sources(),
        };
        let (summary, model) = (&selection.summary, selection.model.to_json());
        swarmsift_report::selection::write(&self.folder, &self.access(), summary, &model, &reduced, &origin)
            .map_err(ReportError::from)?;
        Ok(())
    }
}
