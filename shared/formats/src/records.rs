//! A small table of named columns that is not a dataset, such as a file of results.

use std::path::Path;

use crate::ReadOptions;
use crate::error::ReadError;
use crate::formats::{self, Content};
use crate::table::RawTable;

/// The cells of a table under its header, with no meaning given to them.
pub struct Records(RawTable);

impl Records {
    /// Reads a table in any supported format.
    pub fn read(path: &Path) -> Result<Self, ReadError> {
        let options = ReadOptions {
            header: Some(true),
            ..ReadOptions::default()
        };
        let table = formats::read(path, &options, Content::SampleSheet);
        table.map(Self).map_err(|error| error.in_file(path))
    }

    pub fn rows(&self) -> usize {
        self.0.rows()
    }

    /// The name of each column.
    pub fn names(&self) -> Vec<&str> {
        (0..self.0.width()).map(|column| self.0.name(column)).collect()
    }

    /// A cell as text, which is empty if its value is missing.
    pub fn text(&self, row: usize, column: usize) -> String {
        self.0.text(row, column).into_owned()
    }

    /// A cell's number, if it is one.
    pub fn number(&self, row: usize, column: usize) -> Option<f64> {
        self.0.strings.number(self.0.cell(row, column))
    }

    /// Where a cell is in the file, for a message.
    pub fn place(&self, row: usize, column: usize) -> String {
        self.0.place(row, column)
    }
}
