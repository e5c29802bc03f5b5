//! The datasets that each account may download: those of the jobs that its connected workers were sent.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard};

use swarmsift_data::Digest;
use swarmsift_study::job::CoordinatorMessage;
use tonic::Status;

use super::accounts::Role;
use super::auth::Caller;
use super::lock;

/// For each account and dataset, the number of sessions that were sent a job on it.
#[derive(Clone, Default)]
pub struct Grants(Arc<Mutex<HashMap<(String, Digest), usize>>>);

impl Grants {
    pub fn open_session(&self, caller: &Caller) -> SessionGrants {
        SessionGrants {
            grants: self.clone(),
            account: caller.name.clone(),
            datasets: HashSet::new(),
        }
    }

    /// The refusal is the same whether or not the dataset exists.
    pub fn check(&self, caller: &Caller, dataset: Digest) -> Result<(), Status> {
        match caller.role == Role::Admin || self.counts().contains_key(&(caller.name.clone(), dataset)) {
            true => Ok(()),
            false => Err(Status::permission_denied(
                "a dataset is sent only to a worker that has a job on it",
            )),
        }
    }

    fn counts(&self) -> MutexGuard<'_, HashMap<(String, Digest), usize>> {
        lock(&self.0)
    }
}

/// One worker's grants, which end when this is dropped.
pub struct SessionGrants {
    grants: Grants,
    account: String,
    datasets: HashSet<Digest>,
}

impl SessionGrants {
    /// Grants what a message to the worker needs. Call it before the message is sent.
    pub fn cover(&mut self, message: &CoordinatorMessage) {
        if let CoordinatorMessage::Assign(_, job, _) = message
            && self.datasets.insert(job.dataset())
        {
            *self
                .grants
                .counts()
                .entry((self.account.clone(), job.dataset()))
                .or_default() += 1;
        }
    }
}

impl Drop for SessionGrants {
    fn drop(&mut self) {
        let mut counts = self.grants.counts();
        for &dataset in &self.datasets {
            counts
                .entry((self.account.clone(), dataset))
                .and_modify(|sessions| *sessions -= 1);
        }
        counts.retain(|_, sessions| *sessions > 0);
    }
}
