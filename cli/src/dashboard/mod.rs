//! A live web page of a cluster or a results folder.
//!
//! One loop polls the source for a [`Snapshot`]. Results are read only when a browser asks for them, and always
//! from a store: the folder's own, or a private copy of the coordinator's. All HTML is made here, and the page's script
//! only asks for it again.

mod archive;
mod cluster;
mod folder;
mod guard;
mod routes;
mod scratch;
mod study;
mod throttle;
mod view;

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use cluster::ClusterWatcher;
use folder::FolderWatcher;
pub use guard::Guard;
use study::StudyCache;
use swarmsift::Contact;
use swarmsift::StudyId;
use swarmsift::node::{Connection, Gate};
use swarmsift::status::{ClusterStatus, StudyStatus};
use throttle::Throttle;
use tokio::net::TcpListener;
use tokio::sync::watch;

use crate::error::{OrFail, Result};
use scratch::private_folder;
use swarmsift::ErrorKind;

const POLL_INTERVAL: Duration = Duration::from_secs(1);
/// The cache of a study that nobody has viewed for this long is deleted, with its copy and its report.
const STUDY_CACHE_TTL: Duration = Duration::from_secs(3600);

/// What the dashboard shows.
#[derive(Clone)]
pub enum Source {
    Cluster(Contact),
    Folder(PathBuf),
}

/// The source's status at the last poll.
#[derive(Clone, Default)]
struct Snapshot {
    status: ClusterStatus,
    /// Why the source cannot be read now, in which case `status` is the last that could be.
    source_error: Option<String>,
    /// Whether that is because the coordinator refuses the access file. Nothing is shown then.
    is_refused: bool,
    /// How long a folder has had no write or heartbeat, once that is long enough to suggest that `run` has stopped.
    silent_for: Option<Duration>,
    /// When a folder's store last changed. It shows that runs were redone even if their number is the same.
    modified: Option<SystemTime>,
}

enum Watcher {
    Cluster(ClusterWatcher),
    Folder(FolderWatcher),
}

impl Watcher {
    async fn poll(&mut self) -> Result<Snapshot> {
        match self {
            Self::Cluster(cluster) => cluster.poll().await,
            Self::Folder(folder) => folder.poll().await,
        }
    }
}

type SharedStudy = Arc<Mutex<StudyCache>>;

/// The state that all requests share.
struct Dashboard {
    source: Source,
    owner: String,
    snapshot: watch::Receiver<Snapshot>,
    scratch: PathBuf,
    /// The studies that have been viewed, each with when it was last used.
    cache: Mutex<HashMap<StudyId, (SharedStudy, Instant)>>,
}

impl Dashboard {
    fn snapshot(&self) -> Snapshot {
        self.snapshot.borrow().clone()
    }

    /// The study asked for or else the latest: on a cluster, the owner's latest if there is one.
    fn selected_study<'a>(&self, snapshot: &'a Snapshot, wanted: Option<StudyId>) -> Option<&'a StudyStatus> {
        let studies = &snapshot.status.studies;
        match wanted {
            Some(id) => studies.iter().find(|study| study.id == id),
            None if matches!(self.source, Source::Folder(_)) => studies.last(),
            None => studies
                .iter()
                .rfind(|study| study.owner == self.owner)
                .or(studies.last()),
        }
    }

    /// Does `work` off the runtime's thread, once all earlier work on that study is done.
    async fn with_study<T: Send + 'static>(
        &self,
        id: StudyId,
        work: impl FnOnce(&mut StudyCache) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let study = self.cached_study(id)?;
        let work = move || work(&mut study.lock().unwrap_or_else(PoisonError::into_inner));
        tokio::task::spawn_blocking(work).await.or_fail()?
    }

    fn cached_study(&self, id: StudyId) -> Result<SharedStudy> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let study = match cache.remove(&id) {
            Some((study, _)) => study,
            None => Arc::new(Mutex::new(StudyCache::new(id, &self.source, &self.scratch)?)),
        };
        cache.insert(id, (study.clone(), Instant::now()));
        Ok(study)
    }

    fn evict_unused(&self) {
        let snapshot = self.snapshot.borrow();
        let exists = |id: StudyId| snapshot.status.studies.iter().any(|study| study.id == id);
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        cache.retain(|&id, (_, last_used)| exists(id) && last_used.elapsed() < STUDY_CACHE_TTL);
    }
}

/// Serves the dashboard until the future is dropped. It calls `announce` once the source is known to be valid.
pub async fn serve(
    source: Source,
    owner: String,
    listener: TcpListener,
    guard: Guard,
    announce: impl FnOnce() -> Result,
) -> Result {
    let mut watcher = match &source {
        Source::Cluster(contact) => Watcher::Cluster(ClusterWatcher::new(contact)?),
        Source::Folder(folder) => Watcher::Folder(FolderWatcher::wait_for_store(folder).await),
    };
    let (snapshots, snapshot) = watch::channel(match watcher.poll().await {
        Err(error) if error.kind == ErrorKind::Connection => Snapshot {
            source_error: Some(error.to_string()),
            ..Snapshot::default()
        },
        first => first?,
    });
    let scratch = private_folder()?;
    let dashboard = Arc::new(Dashboard {
        source,
        owner,
        snapshot,
        scratch: scratch.path().to_owned(),
        cache: Mutex::default(),
    });
    announce()?;

    let poll_forever = async {
        loop {
            tokio::time::sleep(POLL_INTERVAL).await;
            match watcher.poll().await {
                Ok(snapshot) => _ = snapshots.send_replace(snapshot),
                // The access file no longer works, so whoever holds the link sees no more than its holder.
                Err(failure) if failure.kind == ErrorKind::InvalidInput && matches!(watcher, Watcher::Cluster(_)) => {
                    snapshots.send_replace(Snapshot {
                        source_error: Some(failure.to_string()),
                        is_refused: true,
                        ..Snapshot::default()
                    });
                }
                Err(failure) => snapshots.send_modify(|snapshot| snapshot.source_error = Some(failure.to_string())),
            }
            dashboard.evict_unused();
        }
    };
    let service = routes::router(dashboard.clone(), guard).into_make_service_with_connect_info::<Connection>();
    tokio::select! {
        ended = axum::serve(Gate::new(listener), service).into_future() => ended.or_fail(),
        never = poll_forever => never,
    }
}
