//! The log of who did what, as one JSON object a line.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::io::{self, BufRead, BufReader, Write};
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::{Duration, Instant, SystemTime};

use serde::{Deserialize, Serialize};

use super::private_files::open_to_append;
use super::{ServerError, lock};

pub const AUDIT_FILE: &str = "audit.jsonl";
/// How often a repeated call is logged, such as a dashboard's fetch of new runs, or the workers' download of a dataset.
const REPEAT_INTERVAL: Duration = Duration::from_secs(3600);

/// What was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum AuditAction {
    Upload,
    Download,
    Submit,
    Fetch,
    Cancel,
    Delete,
    Grant,
    Limit,
    Revoke,
}

/// One line of the log.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AuditEntry {
    /// In UTC, as RFC 3339 writes it.
    pub time: String,
    /// Whose access file was used.
    pub account: String,
    /// Where the call came from. A change of accounts is not a call.
    pub address: Option<IpAddr>,
    pub action: AuditAction,
    /// A study's id, the start of a dataset's hash, or an account's name.
    pub target: String,
    /// A study's name, a dataset's size, or an account's role or limits.
    pub detail: String,
}

impl AuditEntry {
    pub fn now(account: &str, action: AuditAction, target: impl ToString, detail: impl ToString) -> Self {
        Self {
            time: humantime::format_rfc3339_seconds(SystemTime::now()).to_string(),
            account: account.to_owned(),
            address: None,
            action,
            target: target.to_string(),
            detail: swarmsift_text::shortened(&detail.to_string(), 200),
        }
    }
}

pub struct AuditLog {
    path: PathBuf,
    /// When each account's repeated use of each target was last logged.
    recent: Mutex<HashMap<(String, String), Instant>>,
}

impl AuditLog {
    pub fn new(state: &Path) -> Self {
        Self {
            path: state.join(AUDIT_FILE),
            recent: Mutex::default(),
        }
    }

    /// Appends a line. A failure stops nothing, since a full disk must not keep anyone from deleting a study.
    pub fn record(&self, entry: &AuditEntry) {
        let line = serde_json::to_string(entry).expect("an entry serialises") + "\n";
        // The file is opened each time, so that it can be rotated.
        if let Err(error) = open_to_append(&self.path).and_then(|mut file| file.write_all(line.as_bytes())) {
            tracing::error!(%error, line, "could not write to the audit log");
        }
    }

    /// As [`AuditLog::record`], unless this has lately logged the same account doing the same.
    pub(super) fn record_unless_repeated(&self, entry: &AuditEntry) {
        let mut recent = lock(&self.recent);
        recent.retain(|_, logged| logged.elapsed() < REPEAT_INTERVAL);
        if let Entry::Vacant(new) = recent.entry((entry.account.clone(), entry.target.clone())) {
            new.insert(Instant::now());
            self.record(entry);
        }
    }

    /// Every entry, oldest first. A line that a full disk cut short is left out.
    pub fn read(&self) -> Result<Vec<AuditEntry>, ServerError> {
        let lines: io::Result<Vec<Vec<u8>>> = match std::fs::File::open(&self.path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            file => file.and_then(|file| BufReader::new(file).split(b'\n').collect()),
        };
        let lines = lines.map_err(ServerError::at(&self.path))?;
        Ok(lines
            .iter()
            .filter_map(|line| serde_json::from_slice(line).ok())
            .collect())
    }
}
