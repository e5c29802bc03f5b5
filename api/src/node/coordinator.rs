//! Being a coordinator.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use swarmsift_coordinator::scheduler::{Dispatch, Policy};
use swarmsift_coordinator::server::{self, CREDENTIALS_FILE, Credentials, ServerSettings};
use swarmsift_proto::HEARTBEAT_INTERVAL;

use super::{DEFAULT_PORT, listen, with_port};
use crate::observer::SharedObserver;
use crate::runtime::Runtime;
use crate::{Error, Observer, Result, thread_pool};

/// The memory for runs that the coordinator steps itself.
const OPEN_RUN_BYTES: u64 = 128 << 20;
const DEFAULT_LEASE: Duration = Duration::from_secs(15);

/// A coordinator's settings.
#[derive(Clone, Debug)]
pub struct Coordinator {
    /// The folder for studies, data and credentials. Started again on it, the coordinator carries on.
    pub state: PathBuf,
    /// `HOST:PORT`. By default it is [`DEFAULT_PORT`] on loopback, or a free port if that is taken.
    pub listen: Option<String>,
    /// The address for the access file. By default it is where it listens, or this host's name for 0.0.0.0.
    pub advertise: Option<String>,
    /// Whether workers are sent batches of masks or stretches of whole runs. By default it is whichever is faster.
    pub dispatch: Option<Dispatch>,
    /// How long a silent worker keeps its jobs; 15 seconds by default.
    pub lease: Option<Duration>,
    /// A second place for the admin's access file, for those who must not see the state folder.
    pub access_copy: Option<PathBuf>,
    /// A second place for `worker.json`, the access file that can only compute.
    pub worker_access_copy: Option<PathBuf>,
    /// Credentials that were made ahead. By default they are made in the state folder.
    pub credentials: Option<PathBuf>,
    /// The threads that step optimizers.
    pub threads: Option<NonZeroUsize>,
}

impl Coordinator {
    /// The default settings, with this state folder.
    pub fn new(state: impl Into<PathBuf>) -> Self {
        Self {
            state: state.into(),
            listen: None,
            advertise: None,
            dispatch: None,
            lease: None,
            access_copy: None,
            worker_access_copy: None,
            credentials: None,
            threads: None,
        }
    }

    /// Resumes the stored studies, writes `access.json` and `worker.json` in the state folder, and serves until `observer` cancels.
    pub fn serve(self, observer: &mut dyn Observer) -> Result<()> {
        let lease = self.lease.unwrap_or(DEFAULT_LEASE);
        if lease < 2 * HEARTBEAT_INTERVAL {
            return Err(Error::invalid(
                "`lease` must be at least 2s, since workers report once a second",
            ));
        }
        let pool = thread_pool(self.threads)?;
        swarmsift_run::self_test()?;

        let store = server::lock_state(&self.state)?;
        let credentials = match &self.credentials {
            Some(path) => Credentials::read(path).map_err(|error| Error::invalid(error.to_string()))?,
            None => Credentials::read_or_create(&self.state.join(CREDENTIALS_FILE))?,
        };
        let observer = SharedObserver::new(observer);
        Runtime::new()?.block_on(async {
            let listener = listen(self.listen.as_deref(), DEFAULT_PORT).await?;
            let bound = listener.local_addr().map_err(Error::internal)?;
            let advertise = match &self.advertise {
                Some(given) => with_port(given, bound.port())?,
                None if bound.ip().is_unspecified() => with_port(&swarmsift_worker::host_name(), bound.port())?,
                None => bound.to_string(),
            };
            let policy = Policy {
                dispatch: self.dispatch.unwrap_or(Dispatch::Auto),
                lease,
                step_threads: pool.current_num_threads(),
                max_open_bytes: OPEN_RUN_BYTES,
            };
            let settings = ServerSettings {
                state: self.state,
                credentials,
                advertise,
                access_copy: self.access_copy,
                worker_access_copy: self.worker_access_copy,
                policy,
            };
            Ok(server::serve(settings, store, listener, pool, observer.cancelled()).await?)
        })
    }
}
