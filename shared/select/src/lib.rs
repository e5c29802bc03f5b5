//! From one table to a small set of features, what to expect of it, and a model for new rows.
//!
//! A [`Procedure`] says which studies to run, and leaves running them to its caller. Their results make a
//! [`Summary`], which [`write`] puts in a folder beside a [`Model`].

mod estimate;
mod folder;
mod model;
mod page;
mod prediction;
mod procedure;
mod stand_in;
mod summary;
mod tables;
mod verdict;

pub use estimate::{ClassScores, Estimate};
pub use folder::{Headings, MODEL, Named, PAGE, REDUCED_TABLE, write};
pub use model::Model;
pub use page::Origin;
pub use prediction::Predictions;
pub use procedure::{Procedure, Request, Results};
pub use summary::Summary;

/// A request or a saved model that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct SelectError(String);

impl SelectError {
    fn new(cause: impl ToString) -> Self {
        Self(cause.to_string())
    }
}
