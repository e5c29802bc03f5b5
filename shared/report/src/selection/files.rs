//! The files of a selection's folder.

use std::path::Path;

use swarmsift_data::{ColumnKind, Dataset};
use swarmsift_study::selection::SelectionSummary;

use super::page::{Origin, page};
use crate::PAGE;
use crate::access::Access;
use crate::folder::{Folder, WriteError};
use crate::sheet::Value;

/// The table of the selected features.
pub const REDUCED_TABLE: &str = "reduced.csv";
/// The saved model.
pub const MODEL: &str = "model.json";
const SUMMARY: &str = "summary.json";

/// A column of text with its heading.
#[derive(Clone, Copy)]
pub struct NamedColumn<'a> {
    pub heading: &'a str,
    /// One for each row.
    pub values: &'a [String],
}

/// The selected features of a dataset, between the columns that name its rows and its label.
pub struct ReducedTable<'a> {
    /// The rows' names and groups.
    pub leading: Vec<NamedColumn<'a>>,
    pub dataset: &'a Dataset,
    /// Positions among the dataset's features.
    pub features: &'a [usize],
    /// The label's heading.
    pub label: &'a str,
}

/// Writes the model, the summary, the reduced table and the page with its tables and figures.
pub fn write(
    root: &Path,
    access: &Access,
    summary: &SelectionSummary,
    model: &[u8],
    reduced: &ReducedTable,
    origin: &Origin,
) -> Result<(), WriteError> {
    Folder::fill(root, access, |folder| {
        folder.write(MODEL, model)?;
        folder.write(
            SUMMARY,
            serde_json::to_vec_pretty(summary).expect("a summary serialises"),
        )?;
        reduced.write(folder)?;
        let page = page(folder, summary, origin)?;
        folder.write(PAGE, page)
    })
}

impl ReducedTable<'_> {
    fn write(&self, folder: &mut Folder) -> Result<(), WriteError> {
        let (samples, columns) = (self.dataset.samples(), self.dataset.columns());
        let mut header: Vec<&str> = self.leading.iter().map(|column| column.heading).collect();
        header.extend(self.features.iter().map(|&feature| columns[feature].name.as_str()));
        header.push(self.label);
        let mut sheet = folder.sheet(REDUCED_TABLE, header)?;
        for (row, &class) in samples.targets().labels.iter().enumerate() {
            let names = self.leading.iter().map(|column| name_cell(&column.values[row]));
            let cell = |&feature: &usize| match (samples.row(row)[feature], &columns[feature].kind) {
                (value, _) if value.is_nan() => Value::Missing,
                (value, ColumnKind::Numeric) => Value::Number(value),
                (code, ColumnKind::Categorical { levels }) => name_cell(&levels[code as usize]),
            };
            let label = match &samples.targets().response {
                Some(response) => Value::Number(response[row]),
                None => name_cell(&self.dataset.classes()[class as usize]),
            };
            sheet.row(names.chain(self.features.iter().map(cell)).chain([label]))?;
        }
        sheet.finish()
    }
}

/// A name as a CSV cell. A class called -1 is a number, and must not be escaped as text that starts like a formula is.
pub(super) fn name_cell(text: &str) -> Value<'_> {
    match text.parse::<f64>() {
        Ok(number) if number < 0.0 && number.is_finite() && number.to_string() == text => Value::Number(number),
        _ => text.into(),
    }
}
