//! Why a study could not be analysed or reported.

use swarmsift_store::StoreError;
use swarmsift_study::PlanError;
use swarmsift_text::Message;

use crate::folder::WriteError;

/// An error from analysing a study or writing its files.
#[derive(Debug, thiserror::Error)]
pub enum ReportError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    Write(#[from] WriteError),
    #[error("cannot make the Excel workbook: {0}")]
    Workbook(#[from] rust_xlsxwriter::XlsxError),
    #[error("the stored study cannot be split as it was: {0}")]
    Splits(#[from] PlanError),
    /// The [`ReportFilter`](crate::ReportFilter) names a dataset or algorithm that the study does not have.
    #[error("{0}")]
    Filter(Message),
}

impl ReportError {
    /// The message, with the options that it names not yet spelt.
    pub fn message(&self) -> Message {
        match self {
            Self::Filter(message) => message.clone(),
            other => other.to_string().into(),
        }
    }

    /// Whether the user's input caused the error.
    pub fn is_bad_input(&self) -> bool {
        match self {
            Self::Store(error) => error.is_bad_input(),
            Self::Filter(_) => true,
            Self::Write(_) | Self::Workbook(_) | Self::Splits(_) => false,
        }
    }
}
