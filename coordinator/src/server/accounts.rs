//! The accounts of a coordinator, which are kept in its state folder. Another process may change them while it runs.
//!
//! The file holds no token. Each is derived from the admin's, so replacing the credentials revokes every access file.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use swarmsift_proto::Access;
use swarmsift_study::status::Limits;
use swarmsift_text::{did_you_mean, quote};

use super::ServerError;
use super::private_files::{open_to_append, write_private};

pub const ACCOUNTS_FILE: &str = "accounts.json";
const LOCK_FILE: &str = "accounts.lock";

/// The name under which the admin is logged. No account may have it.
pub const ADMIN: &str = "admin";
/// The worker account that every coordinator has from the start, so that its file can be made ahead.
pub const DEFAULT_WORKER: &str = "workers";
const MAX_NAME_LENGTH: usize = 64;

/// What an access file allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    /// Everything.
    Admin,
    /// Submit, see and change their own studies, and compute for those alone.
    User,
    /// Compute for everybody.
    Worker,
    /// Read the metrics.
    Monitor,
}

/// Why an account could not be made or changed.
#[derive(Debug, thiserror::Error)]
pub enum AccountError {
    #[error(
        "{} cannot be an account's name: use up to {MAX_NAME_LENGTH} letters, digits and `._-@`, and begin with a letter or digit",
        quote(.0)
    )]
    BadName(String),
    #[error("`{ADMIN}` is not an account: the admin's access file changes only when the credentials are replaced")]
    Admin,
    #[error("there is no account {}; {hint}", quote(name))]
    Unknown { name: String, hint: String },
    #[error("`{name}` is a {actual} account, not a {wanted} account")]
    OtherRole { name: String, actual: Role, wanted: Role },
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Account {
    pub role: Role,
    /// A revoked account keeps its studies and limits, and can be given a new file.
    pub revoked: bool,
    #[serde(flatten)]
    pub limits: Limits,
    /// Random, and new after each revocation.
    salt: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Accounts {
    accounts: BTreeMap<String, Account>,
}

impl Accounts {
    pub fn read(state: &Path) -> Result<Self, ServerError> {
        let path = state.join(ACCOUNTS_FILE);
        let mut all: Self = match std::fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            bytes => bytes.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        }
        .map_err(ServerError::at(&path))?;
        all.accounts.entry(DEFAULT_WORKER.to_owned()).or_insert(Account {
            role: Role::Worker,
            revoked: false,
            limits: Limits::default(),
            salt: String::new(),
        });
        Ok(all)
    }

    /// Applies `change` and saves the outcome, under a lock, so that no change undoes another.
    pub fn edit<T>(state: &Path, change: impl FnOnce(&mut Self) -> Result<T, AccountError>) -> Result<T, ServerError> {
        let (path, lock_path) = (state.join(ACCOUNTS_FILE), state.join(LOCK_FILE));
        let lock = open_to_append(&lock_path).map_err(ServerError::at(&lock_path))?;
        lock.lock().map_err(ServerError::at(&lock_path))?;
        let mut accounts = Self::read(state)?;
        let outcome = change(&mut accounts)?;
        let json = serde_json::to_vec_pretty(&accounts).expect("accounts serialise");
        write_private(&path, &json).map_err(ServerError::at(&path))?;
        Ok(outcome)
    }

    /// Every account, by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Account)> {
        self.accounts.iter().map(|(name, account)| (name.as_str(), account))
    }

    /// Makes sure that the account exists and is not revoked. Returns whether that gave it a new access file.
    pub fn grant(&mut self, name: &str, role: Role) -> Result<bool, AccountError> {
        check_name(name)?;
        let limits = match self.accounts.contains_key(name) {
            true => match self.with_role(name, role)? {
                Account { revoked: false, .. } => return Ok(false),
                revoked => revoked.limits,
            },
            false => Limits::default(),
        };
        let salt = format!("{:016x}", getrandom::u64().expect("the system gives random numbers"));
        let account = Account {
            role,
            revoked: false,
            limits,
            salt,
        };
        self.accounts.insert(name.to_owned(), account);
        Ok(true)
    }

    pub fn revoke(&mut self, name: &str) -> Result<(), AccountError> {
        self.find(name)?.revoked = true;
        Ok(())
    }

    pub fn limits_mut(&mut self, user: &str) -> Result<&mut Limits, AccountError> {
        Ok(&mut self.with_role(user, Role::User)?.limits)
    }

    /// The access file of an account that is not revoked, given the admin's.
    pub fn access(&self, name: &str, admin: &Access) -> Option<Access> {
        let Account { role, salt, .. } = self.accounts.get(name).filter(|account| !account.revoked)?;
        let key = blake3::derive_key("swarmsift account token 1", admin.token.as_bytes());
        Some(Access {
            token: blake3::keyed_hash(&key, format!("{role} {name} {salt}").as_bytes()).to_string(),
            account: Some(format!("{role} {name}")),
            ..admin.clone()
        })
    }

    /// Writes the access file of [`DEFAULT_WORKER`], unless it is revoked.
    pub fn write_worker_access(&self, admin: &Access, path: &Path) -> Result<(), ServerError> {
        match self.access(DEFAULT_WORKER, admin) {
            Some(access) => write_private(path, access.to_json().as_bytes()).map_err(ServerError::at(path)),
            None => Ok(()),
        }
    }

    fn find(&mut self, name: &str) -> Result<&mut Account, AccountError> {
        check_name(name)?;
        let hint = did_you_mean(name, self.accounts.keys().map(String::as_str));
        let name = name.to_owned();
        self.accounts.get_mut(&name).ok_or(AccountError::Unknown { name, hint })
    }

    fn with_role(&mut self, name: &str, wanted: Role) -> Result<&mut Account, AccountError> {
        match self.find(name)? {
            account if account.role == wanted => Ok(account),
            other => Err(AccountError::OtherRole {
                name: name.to_owned(),
                actual: other.role,
                wanted,
            }),
        }
    }
}

fn check_name(name: &str) -> Result<(), AccountError> {
    let is_valid = name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= MAX_NAME_LENGTH
        && name.chars().all(|c| c.is_alphanumeric() || "._-@".contains(c));
    match name {
        ADMIN => Err(AccountError::Admin),
        _ if is_valid => Ok(()),
        _ => Err(AccountError::BadName(name.to_owned())),
    }
}
