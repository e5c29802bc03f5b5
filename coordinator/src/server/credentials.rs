//! The coordinator's TLS key, certificate and token, which it makes itself.

use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use swarmsift_proto::{Access, SERVER_NAME};
use tonic::transport::Identity;

use super::ServerError;
use super::private_files::write_private;

/// The coordinator's secrets. It has no `Debug`, so that they cannot be logged by accident.
#[derive(Serialize, Deserialize)]
pub struct Credentials {
    key: String,
    certificate: String,
    token: String,
}

impl Credentials {
    pub fn read(path: &Path) -> Result<Self, ServerError> {
        // The parser's own message could quote a secret.
        let parse = |bytes: Vec<u8>| {
            serde_json::from_slice(&bytes).map_err(|_| io::Error::other("it does not hold credentials"))
        };
        std::fs::read(path).and_then(parse).map_err(ServerError::at(path))
    }

    /// Makes new credentials and keeps them at `path`, in place of any that were there.
    pub fn create(path: &Path) -> Result<Self, ServerError> {
        let create = || {
            let made = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()]).map_err(io::Error::other)?;
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
            let token = blake3::Hash::from(secret).to_string();
            let credentials = Self {
                key: made.signing_key.serialize_pem(),
                certificate: made.cert.pem(),
                token,
            };
            write_private(path, &serde_json::to_vec_pretty(&credentials)?)?;
            Ok(credentials)
        };
        create().map_err(ServerError::at(path))
    }

    pub fn read_or_create(path: &Path) -> Result<Self, ServerError> {
        if path.exists() {
            Self::read(path)
        } else {
            Self::create(path)
        }
    }

    /// The admin's access file, for this coordinator at `address`.
    pub fn access(&self, address: &str) -> Access {
        Access {
            account: None,
            address: address.to_owned(),
            certificate: self.certificate.clone(),
            token: self.token.clone(),
        }
    }

    /// Writes the admin's access file.
    pub fn write_access(&self, address: &str, path: &Path) -> Result<(), ServerError> {
        write_private(path, self.access(address).to_json().as_bytes()).map_err(ServerError::at(path))
    }

    pub(super) fn identity(&self) -> Identity {
        Identity::from_pem(&self.certificate, &self.key)
    }
}
