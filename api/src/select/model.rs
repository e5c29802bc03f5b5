//! A fitted model, and its predictions.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use swarmsift_data::Column;
use swarmsift_formats::{MemoryTable, NewRows, ReadOptions};
use swarmsift_pipeline::FittedPipeline;
use swarmsift_report::access::Access;
use swarmsift_report::folder::Folder;
use swarmsift_report::selection::{MODEL, NamedColumn, PredictionTable, holds_predictions};
use swarmsift_report::{PAGE, ReportError};
use swarmsift_select::{PredictedRows, TrainingData};
use swarmsift_study::selection::PredictionSummary;
use swarmsift_text::{Message, option};
use swarmsift_types::ModelChoice;

use crate::data::{is_same_file, source_files};
use crate::{Error, Result};

/// Selected features with the model that was fitted on them. It predicts new rows.
///
/// Kernel ridge and nearest neighbours hold the training rows of those features, so guard a model as you would the data.
#[derive(Clone, Debug)]
pub struct Model(swarmsift_select::Model);

impl Model {
    pub(super) fn new(data: &TrainingData, pipeline: FittedPipeline) -> Self {
        Self(swarmsift_select::Model::new(data, pipeline))
    }

    /// Reads the model that [`select`](super::select) saved in `folder`, in this version or an earlier one.
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join(MODEL);
        let json = fs::read(&path).map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                let out = option("out");
                Error::invalid(format!(
                    "there is no {}; give a folder that `select` wrote with {out}",
                    path.display()
                ))
            }
            _ => Error::reading(&path)(error),
        })?;
        Self::from_json(&json).map_err(|error| Error::invalid(format!("{}: {error}", path.display())))
    }

    /// Saves the model alone in `folder`, for [`Self::open`]. It replaces only a model that was saved in this way.
    ///
    /// Only its owner can read the file, since it may hold rows of the data.
    pub fn save(&self, folder: &Path) -> Result<()> {
        if folder.join(PAGE).exists() {
            let folder = folder.display();
            return Err(Error::invalid(format!(
                "{folder} holds a report; save the model in another folder"
            )));
        }
        let written = Folder::fill(folder, &Access::private(), |folder| folder.write(MODEL, self.to_json()));
        Ok(written.map_err(ReportError::from)?)
    }

    /// Reads what [`Self::to_json`] gave, in this version or an earlier one.
    pub fn from_json(json: &[u8]) -> Result<Self> {
        swarmsift_run::self_test()?;
        swarmsift_run::test_pipeline()?;
        Ok(Self(swarmsift_select::Model::from_json(json)?))
    }

    /// The model as `model.json` holds it.
    pub fn to_json(&self) -> Vec<u8> {
        self.0.to_json()
    }

    /// Which model it is. It is never `Auto`.
    pub fn kind(&self) -> ModelChoice {
        self.0.kind()
    }

    /// The selected features, in the training table's order.
    pub fn features(&self) -> &[Column] {
        self.0.features()
    }

    /// The names of its classes, in the order of each row's probabilities. A model of a continuous target has none.
    pub fn classes(&self) -> &[String] {
        self.0.classes()
    }

    /// Predicts rows in memory. Features are matched by name. If the table has labels, the predictions are scored.
    pub fn predict(&self, table: &MemoryTable, options: &ReadOptions) -> Result<Predictions> {
        let read = |wanted: &[Column], schema: &_| table.new_rows(options, wanted, self.0.label(), schema);
        Ok(Predictions::new(swarmsift_select::predict(&self.0, read)?, Vec::new()))
    }

    /// As [`Self::predict`], for the rows of a file.
    pub fn predict_file(&self, file: &Path, options: &ReadOptions) -> Result<Predictions> {
        let read = |wanted: &[Column], schema: &_| {
            swarmsift_formats::read_new_rows(file, options, wanted, self.0.label(), schema)
        };
        Ok(Predictions::new(
            swarmsift_select::predict(&self.0, read)?,
            source_files(file, options),
        ))
    }
}

/// A model's predictions for a table.
#[derive(Clone, Debug)]
pub struct Predictions {
    /// Each row's prediction, their scores, and what casts doubt on them.
    pub summary: PredictionSummary,
    rows: NewRows,
    /// The files that the rows came from.
    sources: Vec<PathBuf>,
}

impl Predictions {
    fn new(PredictedRows { rows, summary }: PredictedRows, sources: Vec<PathBuf>) -> Self {
        Self { summary, rows, sources }
    }

    /// The choices that were made in reading the rows, a sentence each.
    pub fn notes(&self) -> &[Message] {
        &self.rows.notes
    }

    /// The predictions as CSV, with the rows' names and labels if they have any.
    pub fn to_csv(&self) -> Vec<u8> {
        let table = PredictionTable {
            summary: &self.summary,
            names: self.rows.row_names.as_ref().map(|names| NamedColumn {
                heading: &names.column,
                values: &names.names,
            }),
            labels: self.rows.labels.as_deref(),
        };
        let mut csv = Vec::new();
        table.write_csv(&mut csv).expect("memory can be written to");
        csv
    }

    /// Writes [`Self::to_csv`] to a file that is no more readable than the rows' own.
    ///
    /// It replaces only an empty file, or earlier predictions to which nothing was added.
    pub fn save(&self, path: &Path) -> Result<()> {
        let out = option("out");
        if path
            .extension()
            .is_some_and(|ending| ending.eq_ignore_ascii_case("xlsx"))
        {
            let advice =
                format!("predictions are written as CSV, which Excel opens; give {out} a name that ends in .csv");
            return Err(Error::invalid(advice));
        }
        let classes = (self.summary.predicted.classes()).map_or(&[][..], |classes| &classes.class_names);
        let is_ours = || File::open(path).is_ok_and(|file| holds_predictions(file, classes));
        if path.is_file() && (self.sources.iter().any(|source| is_same_file(path, source)) || !is_ours()) {
            return Err(Error::invalid(format!(
                "{} would be overwritten; give {out} another name",
                path.display()
            )));
        }
        let access = Access::of(self.sources.iter().map(PathBuf::as_path));
        swarmsift_report::folder::write_file(path, &access, &self.to_csv()).map_err(ReportError::from)?;
        Ok(())
    }
}
