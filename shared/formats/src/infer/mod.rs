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
mod target;
mod transform;

pub(crate) use self::dataset::{from_table, read};
pub use self::new_rows::NewRows;
pub(crate) use self::new_rows::{match_to_model, read as read_new_rows};
pub(crate) use self::open::{NamedTable, prepare};
