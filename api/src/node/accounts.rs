//! Managing a coordinator's accounts, whether it runs or not.

use std::path::PathBuf;

use bytesize::ByteSize;
use serde::Serialize;
use swarmsift_coordinator::server::{
    ACCESS_FILE, ADMIN, Accounts, AuditAction, AuditEntry, AuditLog, CREDENTIALS_FILE, Role, Usage,
};
use swarmsift_study::status::Limits;

use crate::{Error, Result};

/// The accounts in a coordinator's state folder. [`AccessRequest::issue_for`](super::AccessRequest::issue_for) makes
/// them. A running coordinator follows every change within a second.
#[derive(Clone, Debug)]
pub struct Administration {
    state: PathBuf,
}

/// An account, with what it stores.
#[derive(Clone, Debug, Serialize)]
pub struct AccountSummary {
    /// Its name, which for a user is the owner of their studies.
    pub name: String,
    /// What its access file allows.
    pub role: Role,
    /// Whether it has no access file that works.
    pub revoked: bool,
    /// The number of its studies.
    pub studies: usize,
    /// The bytes that count towards its limit on storage.
    pub storage: u64,
    /// What it may take.
    #[serde(flatten)]
    pub limits: Limits,
}

impl Administration {
    /// Fails unless `state` is a coordinator's state folder.
    pub fn open(state: impl Into<PathBuf>) -> Result<Self> {
        let state = state.into();
        for file in [ACCESS_FILE, CREDENTIALS_FILE] {
            if state.join(file).try_exists().map_err(Error::reading(&state))? {
                return Ok(Self { state });
            }
        }
        Err(Error::invalid(format!(
            "{} is not a coordinator's state folder",
            state.display()
        )))
    }

    /// Every account, by name.
    pub fn accounts(&self) -> Result<Vec<AccountSummary>> {
        let (accounts, mut usage) = (Accounts::read(&self.state)?, Usage::by_user(&self.state)?);
        let summaries = accounts.iter().map(|(name, account)| {
            let usage = usage.remove(name).unwrap_or_default();
            AccountSummary {
                name: name.to_owned(),
                role: account.role,
                revoked: account.revoked,
                studies: usage.studies,
                storage: usage.bytes,
                limits: account.limits,
            }
        });
        Ok(summaries.collect())
    }

    /// Stops an account's access file from working, and ends its connections. Its studies stay, and go on running.
    pub fn revoke(&self, name: &str) -> Result<()> {
        Accounts::edit(&self.state, |accounts| accounts.revoke(name))?;
        self.log(AuditAction::Revoke, name, "");
        Ok(())
    }

    /// Changes a user's limits.
    pub fn limit(&self, user: &str, change: impl FnOnce(&mut Limits)) -> Result<()> {
        let Limits { max_storage, max_cores } = Accounts::edit(&self.state, |accounts| {
            let limits = accounts.limits_mut(user)?;
            change(limits);
            Ok(*limits)
        })?;
        let [storage, cores] = [
            max_storage.map(|bytes| ByteSize(bytes).display().si().to_string()),
            max_cores.map(|cores| cores.to_string()),
        ]
        .map(|limit| limit.unwrap_or_else(|| "unlimited".to_owned()));
        self.log(AuditAction::Limit, user, &format!("storage {storage}, cores {cores}"));
        Ok(())
    }

    /// Who did what, oldest first.
    pub fn audit_log(&self) -> Result<Vec<AuditEntry>> {
        Ok(AuditLog::new(&self.state).read()?)
    }

    fn log(&self, action: AuditAction, account: &str, detail: &str) {
        AuditLog::new(&self.state).record(&AuditEntry::now(ADMIN, action, account, detail));
    }
}
