//! Schema inference: a raw table's label, its features and their types, and what is left out.

mod class_filter;
mod companions;
mod dataset;
mod faults;
mod identifiers;
mod label;
mod levels;
mod lookup;
mod matching;
mod model_features;
mod new_rows;
mod numeric;
mod open;
mod roles;
mod sample_sheet;
mod split_file;
mod target;
mod test_file;
mod transform;

pub(crate) use self::dataset::{from_table, read};
pub use self::new_rows::NewRows;
pub(crate) use self::new_rows::{match_to_model, read as read_new_rows};
pub(crate) use self::open::{NamedTable, prepare};
pub(crate) use self::split_file::read as read_splits;
pub use self::test_file::TrainAndTest;
pub(crate) use self::test_file::read as read_test_file;
