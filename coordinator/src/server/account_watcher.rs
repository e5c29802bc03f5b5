//! Applies changes to the accounts while the coordinator runs.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use super::auth::Authenticator;
use super::{Accounts, ServerError};
use crate::engine::EngineHandle;

/// Polling works on a network filesystem, where notifications do not.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

pub struct AccountWatcher {
    pub authenticator: Arc<Authenticator>,
    pub engine: EngineHandle,
    /// Where the access file of the default worker account is written.
    pub worker_files: Vec<PathBuf>,
    pub applied: Accounts,
}

impl AccountWatcher {
    /// Reads the accounts, and applies any change.
    pub fn update(&mut self) -> Result<(), ServerError> {
        let accounts = self.authenticator.reload()?;
        if accounts == self.applied {
            return Ok(());
        }
        let limits = (accounts.iter()).filter_map(|(name, account)| Some((name.to_owned(), account.limits.max_cores?)));
        let limits = limits.collect();
        self.engine.cast(|engine| engine.set_core_limits(limits));
        for path in &self.worker_files {
            accounts.write_worker_access(&self.authenticator.admin, path)?;
        }
        self.applied = accounts;
        Ok(())
    }

    pub async fn watch(mut self) -> Infallible {
        let mut was_failing = false;
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            let outcome = self.update();
            if let (Err(error), false) = (&outcome, was_failing) {
                tracing::error!("cannot apply the accounts: {error}");
            }
            was_failing = outcome.is_err();
        }
    }
}
