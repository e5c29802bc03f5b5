//! Where runs are computed.

use std::num::NonZeroUsize;

use swarmsift_proto::Contact;
use swarmsift_store::{Store, Writer};
use swarmsift_study::StudyId;

use crate::threads::thread_count;
use crate::{Client, Observer, Result, Study, local};

/// Where runs are computed. The results are the same to the byte.
#[derive(Clone, Debug)]
pub enum Backend {
    /// In this process.
    Local {
        /// By default, as many as Slurm or the container allows, or else one for each core.
        threads: Option<NonZeroUsize>,
        /// The bytes that the process may use. Fewer runs are computed at once if they would not fit. By default, what
        /// the machine, the container, Slurm and `ulimit` allow.
        memory: Option<u64>,
    },
    /// On a coordinator's workers. The data is uploaded to the coordinator.
    Cluster {
        /// How to reach the coordinator.
        contact: Contact,
        /// Whose study it is there; usually [`default_owner`]. With a user's access file it is always that user.
        owner: String,
    },
}

impl Default for Backend {
    fn default() -> Self {
        Self::Local {
            threads: None,
            memory: None,
        }
    }
}

/// The name of the user who runs this process.
pub fn default_owner() -> String {
    // The static binary cannot look up a user who is known only to LDAP or the like.
    let user = whoami::username().ok().or_else(|| std::env::var("USER").ok());
    user.unwrap_or_else(|| "anonymous".to_owned())
}

impl Backend {
    /// Fails if nothing could be computed here, so that no folder is made in vain.
    pub(crate) fn check(&self) -> Result<()> {
        match self {
            Self::Local { threads, .. } => thread_count(*threads).map(drop),
            Self::Cluster { contact, .. } => Client::new(contact.clone())?.status().map(drop),
        }
    }

    /// Brings every run of `study` into `store`, finished or failed.
    pub(crate) fn compute(
        &self,
        study: Study,
        mut store: Writer,
        observer: &mut dyn Observer,
    ) -> Result<(StudyId, Store)> {
        match self {
            Self::Local { threads, memory } => local::run(study, store, *threads, *memory, observer),
            Self::Cluster { contact, owner } => {
                let mut client = Client::new(contact.clone())?;
                let id = client.submit(&study, owner, observer)?;
                drop(study);
                client.wait(id, observer)?;
                client.fetch_into(id, &mut store, observer)?;
                Ok((id, store.into_reader()))
            }
        }
    }
}
