//! Results and checkpoints in SQLite.
//!
//! A results folder and a coordinator's state folder hold the same kind of store. Runs are kept by their identity,
//! not by study, so studies that share runs compute them once, and a changed setting never finds an old result.

mod checksum;
mod copy;
mod delete;
mod file;
mod format1;
mod judgings;
mod read;
mod repair;
mod runs;
mod schema;
mod usage;
mod write;

use std::fs::TryLockError;
use std::io;
use std::path::{Path, PathBuf};

pub use file::is_store_file;
pub use format1::read_plan;
pub use read::{Store, StoredStudy};
pub use runs::{BySeed, DAMAGED_RUN};
use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType};
use rusqlite::ErrorCode;
pub use schema::FORMAT_VERSION;
use swarmsift_study::StudyId;
pub use write::{Change, Writer};

/// The store's file in its folder.
pub const FILE_NAME: &str = "swarmsift.db";
/// The [`Writer`] holds this file, and renews its time of change to show that it is alive.
pub const LOCK_NAME: &str = ".lock";

/// A store could not be opened, read or changed.
#[derive(Debug, thiserror::Error)]
#[error("{}: {kind}", folder.display())]
pub struct StoreError {
    folder: PathBuf,
    /// What went wrong.
    pub kind: StoreErrorKind,
}

/// The kinds of [`StoreError`].
#[derive(Debug, thiserror::Error)]
pub enum StoreErrorKind {
    #[error("this is not a results folder: it has no study in a {FILE_NAME}")]
    Missing,
    #[error("{FILE_NAME} is a database of some other program")]
    Foreign,
    #[error("the store has format {0} and this swarmsift reads up to {FORMAT_VERSION}; use a newer swarmsift")]
    Newer(u32),
    #[error("another swarmsift process is writing to this folder; wait for it to end, or use another folder")]
    Locked,
    #[error("there is no study {0}")]
    NoStudy(StudyId),
    #[error("the disk is full; everything stored so far is intact")]
    DiskFull,
    #[error("the store is damaged: {0}")]
    Damaged(String),
    #[error("the stored plan of study {0} is damaged; run or submit the study again, and its finished runs are reused")]
    DamagedStudy(StudyId),
    #[error(
        "the stored labels of a dataset are damaged; run or submit the study again, and its finished runs are reused"
    )]
    DamagedTargets,
    #[error("another program keeps {FILE_NAME} locked; close it")]
    Busy,
    #[error("{0}")]
    Other(String),
}

impl StoreError {
    /// Whether what was to be read is damaged.
    pub fn is_damage(&self) -> bool {
        matches!(
            self.kind,
            StoreErrorKind::Damaged(_) | StoreErrorKind::DamagedStudy(_) | StoreErrorKind::DamagedTargets
        )
    }

    /// Whether the user named a folder that cannot serve, as opposed to the machine having failed.
    pub fn is_bad_input(&self) -> bool {
        matches!(
            self.kind,
            StoreErrorKind::Missing | StoreErrorKind::Foreign | StoreErrorKind::Newer(_) | StoreErrorKind::NoStudy(_)
        )
    }
}

impl From<rusqlite::Error> for StoreErrorKind {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Self::Damaged(error.to_string()),
            Some(ErrorCode::DatabaseBusy) => Self::Busy,
            // The tables are strict, so only damage gives a value of another type.
            None if matches!(error, InvalidColumnType(..) | FromSqlConversionFailure(..)) => {
                Self::Damaged(error.to_string())
            }
            _ => Self::Other(error.to_string()),
        }
    }
}

impl From<rusqlite_migration::Error> for StoreErrorKind {
    fn from(error: rusqlite_migration::Error) -> Self {
        match error {
            rusqlite_migration::Error::RusqliteError { err, .. } => err.into(),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<io::Error> for StoreErrorKind {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::StorageFull {
            Self::DiskFull
        } else {
            Self::Other(error.to_string())
        }
    }
}

impl From<TryLockError> for StoreErrorKind {
    fn from(error: TryLockError) -> Self {
        match error {
            TryLockError::WouldBlock => Self::Locked,
            TryLockError::Error(error) => Self::Other(format!("cannot lock the folder: {error}")),
        }
    }
}

impl From<serde_json::Error> for StoreErrorKind {
    fn from(error: serde_json::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

fn within<T>(folder: &Path, work: impl FnOnce() -> Result<T, StoreErrorKind>) -> Result<T, StoreError> {
    work().map_err(|kind| StoreError {
        folder: folder.to_owned(),
        kind,
    })
}
