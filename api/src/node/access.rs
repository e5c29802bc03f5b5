//! Making a coordinator's access files.

use std::path::PathBuf;

use swarmsift_coordinator::server::{
    self, ACCESS_FILE, ADMIN, Accounts, AuditAction, AuditEntry, AuditLog, CREDENTIALS_FILE, Credentials, Role,
    WORKER_FILE,
};
use swarmsift_proto::Access;
use swarmsift_text::option;

use super::{DEFAULT_PORT, with_port};
use crate::{Error, Result};

/// Asks for the access file of the coordinator that has a state folder.
#[derive(Clone, Debug, Default)]
pub struct AccessRequest {
    /// The coordinator's state folder. Credentials are made there if it has none.
    pub state: PathBuf,
    /// The address for the file. By default it is the one that the coordinator last had.
    pub advertise: Option<String>,
    /// The credentials that the coordinator is started with, if they are not in the state folder.
    pub credentials: Option<PathBuf>,
    /// Makes a new key and token, so that every older access file stops working. The coordinator must not be running.
    pub replace: bool,
}

impl AccessRequest {
    /// The text of the admin's access file. It holds the token, so keep it as you would a password.
    pub fn issue(self) -> Result<String> {
        Ok(self.admin_access()?.to_json())
    }

    /// The text of an account's access file, which a running coordinator accepts at once. It is the same each time,
    /// until the account is revoked. The account is made if it is new.
    pub fn issue_for(self, name: &str, role: Role) -> Result<String> {
        if role == Role::Admin {
            return Err(Error::invalid("there is one admin, who has no account"));
        }
        let state = self.state.clone();
        let admin = self.admin_access()?;
        let (is_new, access) = Accounts::edit(&state, |accounts| {
            Ok((accounts.grant(name, role)?, accounts.access(name, &admin)))
        })?;
        if is_new {
            AuditLog::new(&state).record(&AuditEntry::now(ADMIN, AuditAction::Grant, name, role));
        }
        Ok(access.expect("the account was just granted").to_json())
    }

    fn admin_access(self) -> Result<Access> {
        let access_file = self.state.join(ACCESS_FILE);
        let credentials_file = self.credentials.unwrap_or_else(|| self.state.join(CREDENTIALS_FILE));
        let last = Access::read(&access_file).ok();
        let last_address = last.as_ref().map(|last| last.address.as_str());
        let last_port = last_address.and_then(|last| last.rsplit(':').next()?.parse().ok());
        let host = self.advertise.as_deref().or(last_address).unwrap_or("127.0.0.1");
        let address = with_port(host, last_port.unwrap_or(DEFAULT_PORT))?;

        if let Some(last) = &last {
            if !self.replace {
                return Ok(Access {
                    address,
                    ..last.clone()
                });
            }
            if !Credentials::read(&credentials_file).is_ok_and(|own| own.access(&address).token == last.token) {
                return Err(Error::invalid(format!(
                    "the coordinator last ran with other credentials than {}, so replacing those would revoke nothing; \
                     name its own with {}, or if they are gone, delete {}",
                    credentials_file.display(),
                    option("credentials").with("FILE"),
                    access_file.display()
                )));
            }
        }
        if !self.replace && credentials_file.exists() {
            return Ok(Credentials::read(&credentials_file)?.access(&address));
        }
        // A running coordinator would go on accepting the old token.
        let _lock = server::lock_state(&self.state).map_err(|error| match error.into() {
            Error::Store(error) if matches!(error.kind, swarmsift_store::StoreErrorKind::Locked) => {
                Error::CoordinatorRunning
            }
            other => other,
        })?;
        let credentials = Credentials::create(&credentials_file)?;
        if let Some(last) = last_address {
            credentials.write_access(last, &access_file)?;
        }
        let admin = credentials.access(last_address.unwrap_or(&address));
        Accounts::read(&self.state)?.write_worker_access(&admin, &self.state.join(WORKER_FILE))?;
        Ok(credentials.access(&address))
    }
}
