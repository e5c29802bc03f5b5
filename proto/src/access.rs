//! The access file: all that a worker or client needs to find a coordinator, trust it and authenticate.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// The name in every coordinator's certificate. It is fixed so that any address or tunnel works.
pub const SERVER_NAME: &str = "swarmsift";

/// The contents of an access file. It has no `Debug`, so that the token cannot be logged by accident.
#[derive(Clone, Serialize, Deserialize)]
pub struct Access {
    /// The role and name of its account, such as `user ada`, for people to read. The admin's file has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub account: Option<String>,
    pub address: String,
    /// The coordinator's certificate, as PEM. Clients trust this one and no other.
    pub certificate: String,
    pub token: String,
}

/// Why an access file could not be used.
#[derive(Debug, thiserror::Error)]
pub enum AccessError {
    #[error("there is no access file {}; a coordinator writes access.json in its state folder", .0.display())]
    Missing(PathBuf),
    #[error("cannot read the access file {}: {}", .0.display(), .1)]
    Unreadable(PathBuf, io::Error),
    #[error("{} is not an access file as a coordinator writes it: {}", .0.display(), .1)]
    Invalid(PathBuf, &'static str),
}

impl Access {
    pub fn read(path: &Path) -> Result<Self, AccessError> {
        let bytes = std::fs::read(path).map_err(|error| match error.kind() {
            // NFS calls a file stale if a coordinator on another node has just replaced it.
            io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle => AccessError::Missing(path.to_owned()),
            _ => AccessError::Unreadable(path.to_owned(), error),
        })?;
        // The parser's own message could quote the token.
        serde_json::from_slice(&bytes).map_err(|_| {
            AccessError::Invalid(
                path.to_owned(),
                "it should be JSON with an address, a certificate and a token",
            )
        })
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("text serialises") + "\n"
    }
}
