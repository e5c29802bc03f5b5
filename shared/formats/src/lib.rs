//! Reads data files into datasets.
//!
//! Each reader in `formats` yields one raw table of numbers and text, and `infer` alone decides what its columns
//! are. Where a file can be read in two ways, the error names the place and the option that settles it.
//!
//! [`read`] reads a file, and [`MemoryTable`] takes values that are in memory already.

mod cell;
mod error;
mod formats;
mod infer;
mod keys;
mod limits;
mod memory;
mod names;
mod notation;
mod options;
pub mod parallel;
mod patterns;
mod reading;
mod records;
mod side_columns;
mod table;
mod training_schema;

use std::path::Path;

use swarmsift_data::{Column, GivenSplits};

pub use error::{ErrorKind, ReadError};
pub use formats::is_catching_panics;
pub use infer::{NewRows, TrainAndTest};
pub use memory::{MemoryTable, Series};
pub use options::{ColumnRef, Decimal, Delimiter, LetterCase, ReadOptions, TaskChoice, Transform};
pub use reading::{LeftOutReason, Loaded, Reading, RowNames, Unmatched, minority_count};
pub use records::Records;
pub use side_columns::SideColumn;
pub use training_schema::TrainingSchema;

/// Reads a labelled dataset from a file of any supported format.
pub fn read(path: &Path, options: &ReadOptions) -> Result<Loaded, ReadError> {
    infer::read(path, options).map_err(|error| error.in_file(path))
}

/// Reads the test file at `path` as `options` read `train`, and joins the two. Their `label_file` is the test file's.
pub fn read_test_file(path: &Path, train: &Loaded, options: &ReadOptions) -> Result<TrainAndTest, ReadError> {
    infer::read_test_file(path, train, options).map_err(|error| error.in_file(path))
}

/// Reads a file that gives each row of `data` its side or fold.
pub fn read_splits(path: &Path, data: &Loaded) -> Result<GivenSplits, ReadError> {
    infer::read_splits(path, data).map_err(|error| error.in_file(path))
}

/// Reads rows to be classified by a model that uses the features `wanted` and whose label was called `label`.
pub fn read_new_rows(
    path: &Path,
    options: &ReadOptions,
    wanted: &[Column],
    label: &str,
    schema: &TrainingSchema,
) -> Result<NewRows, ReadError> {
    infer::read_new_rows(path, options, wanted, label, schema).map_err(|error| error.in_file(path))
}
