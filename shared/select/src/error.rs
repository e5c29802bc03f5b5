//! Why a selection or a prediction cannot be made.

use swarmsift_data::split::SplitError;
use swarmsift_formats::ReadError;
use swarmsift_study::PlanError;
use swarmsift_text::Message;

/// Why a selection or a prediction cannot be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SelectError {
    /// An option has a value that cannot be used, alone or with this data.
    #[error("{0}")]
    InvalidOption(Message),
    /// There are too few rows or groups for cross-validation.
    #[error(transparent)]
    Split(#[from] SplitError),
    /// The studies cannot be planned.
    #[error(transparent)]
    Plan(#[from] PlanError),
    /// The new rows cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// The table of new rows is empty.
    #[error("there are no rows to predict")]
    NoRows,
    /// The file is JSON of some other kind.
    #[error("this is not a model that `swarmsift select` wrote")]
    NotAModel,
    /// The model was saved by a later version.
    #[error("the model has format {found} and this swarmsift reads up to {supported}; use a newer swarmsift")]
    NewerModel {
        /// The model's format version.
        found: u32,
        /// The latest that this version reads.
        supported: u32,
    },
    /// The model's parts are missing, or do not fit together.
    #[error("the model is damaged: {0}")]
    DamagedModel(String),
}

impl SelectError {
    /// The error's text, with the options that it names left for the caller to spell.
    pub fn message(&self) -> Message {
        match self {
            Self::InvalidOption(message) => message.clone(),
            Self::Read(error) => error.message(),
            other => other.to_string().into(),
        }
    }

    pub(crate) fn invalid(text: String) -> Self {
        Self::InvalidOption(Message::new(text))
    }

    pub(crate) fn damaged(cause: impl ToString) -> Self {
        let cause = cause.to_string();
        Self::DamagedModel(cause.trim_start_matches("the model is damaged: ").to_owned())
    }
}
