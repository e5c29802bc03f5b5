//! From one table to a small set of features, what to expect of it, and a model for new rows.
//!
//! [`TrainingData`] is the table, checked and with its dependent rows grouped. A [`Procedure`] on it says which studies
//! to run, and leaves running them to its caller. It fits a [`Model`], and turns the studies' runs into a summary.
//! Nothing here draws or writes a file.

#![deny(missing_docs)]

mod error;
mod model;
mod predict;
mod procedure;
mod request;
mod residuals;
mod scores;
mod summary;
mod training_data;

pub use error::SelectError;
pub use model::Model;
pub use predict::{PredictedRows, predict};
pub use procedure::Procedure;
pub use request::{Request, SplitChoice};
pub use summary::{Runs, summarise};
pub use training_data::{GroupNames, TrainingData};
