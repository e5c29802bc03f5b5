//! Puts an engine on the network: gRPC over TLS, with a token on every call but health.

mod account_watcher;
mod accounts;
mod audit;
mod auth;
mod credentials;
mod datasets;
mod fetch;
mod gate;
mod grants;
mod metrics;
mod partial_uploads;
mod private_files;
mod quota;
mod service;
mod submit;
mod upkeep;
mod work;
mod worker_stream;

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use account_watcher::AccountWatcher;
pub use accounts::{ACCOUNTS_FILE, ADMIN, Account, AccountError, Accounts, DEFAULT_WORKER, Role};
pub use audit::{AUDIT_FILE, AuditAction, AuditEntry, AuditLog};
use auth::Authenticator;
use axum::serve::Listener;
pub use credentials::Credentials;
use datasets::DatasetFiles;
pub use gate::{Connection, Gate};
use quota::Uploads;
pub use quota::Usage;
use rayon::ThreadPool;
use service::Service;
use swarmsift_proto::pb::coordinator_server::{CoordinatorServer, SERVICE_NAME};
use swarmsift_proto::{CONNECTION_WINDOW, PING_INTERVAL, PING_TIMEOUT, STREAM_WINDOW};
use swarmsift_run::SplitCache;
use swarmsift_store::{StoreError, Writer};
use tokio::net::TcpListener;
use tonic::service::Routes;
use tonic::transport::{Server, ServerTlsConfig};

use crate::engine::{Engine, EngineStopped, Site, StepContext};
use crate::scheduler::Policy;

pub const ACCESS_FILE: &str = "access.json";
pub const WORKER_FILE: &str = "worker.json";
pub const CREDENTIALS_FILE: &str = "credentials.json";
pub const DATASETS_FOLDER: &str = "datasets";

/// The memory for datasets that no open run uses, and the same again for their splits.
const IDLE_CACHE_BYTES: usize = 8 << 20;
const MAX_STREAMS_PER_CONNECTION: u32 = 256;

/// How a coordinator is run.
pub struct ServerSettings {
    /// The folder that holds the store, the datasets and the access file.
    pub state: PathBuf,
    pub credentials: Credentials,
    /// The address that goes into the access file.
    pub advertise: String,
    /// Where the access file is written besides the state folder.
    pub access_copy: Option<PathBuf>,
    /// The same for the workers' access file.
    pub worker_access_copy: Option<PathBuf>,
    pub policy: Policy,
}

/// Why a coordinator could not start, or stopped.
#[derive(Debug, thiserror::Error)]
pub enum ServerError {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error("{}: {}", .0.display(), .1)]
    File(PathBuf, io::Error),
    #[error(transparent)]
    Account(#[from] AccountError),
    #[error("cannot serve: {0}")]
    Transport(#[from] tonic::transport::Error),
    #[error(transparent)]
    Stopped(#[from] EngineStopped),
}

impl ServerError {
    fn at(path: &Path) -> impl FnOnce(io::Error) -> Self {
        |error| Self::File(path.to_owned(), error)
    }
}

/// Locks a mutex even if a panic has poisoned it, so that one failed call does not fail all later ones.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Locks the state folder, and opens its store. A new folder is readable by its owner only, as it will hold people's
/// data.
pub fn lock_state(state: &Path) -> Result<Writer, ServerError> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(state).map_err(ServerError::at(state))?;
    #[cfg(unix)]
    {
        // SQLite gives its journal the mode of the database.
        use std::os::unix::fs::OpenOptionsExt;
        let store = state.join(swarmsift_store::FILE_NAME);
        if !store.exists() {
            std::fs::File::options()
                .create(true)
                .append(true)
                .mode(0o600)
                .open(&store)
                .map_err(ServerError::at(&store))?;
        }
    }
    Ok(Writer::open(state)?)
}

/// Resumes the stored studies and serves until `stop` resolves. `pool` steps optimizers.
pub async fn serve(
    settings: ServerSettings,
    store: Writer,
    listener: TcpListener,
    pool: ThreadPool,
    stop: impl Future<Output = ()>,
) -> Result<(), ServerError> {
    let ServerSettings {
        state,
        credentials,
        advertise,
        access_copy,
        worker_access_copy,
        policy,
    } = settings;
    // Each worker is an open connection, and the usual soft limit is 1,024.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(%error, "could not raise the limit on open files");
    }
    let datasets = Arc::new(DatasetFiles::open(&state).map_err(ServerError::at(&state))?);
    let loader = datasets.clone();
    let splits = Arc::new(SplitCache::new(pool.current_num_threads()));
    splits.limit_idle(IDLE_CACHE_BYTES, None);
    let step_context = StepContext {
        pool: Arc::new(pool),
        splits,
        load: Arc::new(move |digest| loader.load(digest)),
        site: Site::Cluster(state.clone()),
    };
    let engine = Engine::spawn(store, policy, step_context);
    let authenticator = Arc::new(Authenticator::new(state.clone(), credentials.access(&advertise)));
    let mut accounts = AccountWatcher {
        authenticator: authenticator.clone(),
        engine: engine.clone(),
        worker_files: worker_access_copy
            .into_iter()
            .chain([state.join(WORKER_FILE)])
            .collect(),
        applied: Accounts::default(),
    };
    accounts.update()?;
    engine.call(Engine::restore).await??;
    let (files, uploads) = (datasets.clone(), Uploads::default());
    engine
        .call(move |engine| files.remove_orphans(engine, &Uploads::default(), Duration::ZERO))
        .await?;
    let sweep = upkeep::sweep_datasets(&engine, datasets.clone(), uploads.clone());

    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<CoordinatorServer<Service>>().await;
    let service = Service {
        engine: engine.clone(),
        datasets,
        state: state.clone(),
        build: swarmsift_run::build_id(),
        audit: AuditLog::new(&state),
        grants: Default::default(),
        uploads,
    };
    let scrape = axum::routing::get(metrics::scrape).with_state((engine.clone(), authenticator.clone()));
    let private = Routes::new(CoordinatorServer::new(service))
        .into_axum_router()
        .route(metrics::PATH, scrape)
        .route_layer(axum::middleware::from_fn_with_state(authenticator, auth::authenticate));
    let router = Server::builder()
        .tls_config(
            ServerTlsConfig::new()
                .identity(credentials.identity())
                .timeout(PING_TIMEOUT),
        )?
        .http2_keepalive_interval(Some(PING_INTERVAL))
        .http2_keepalive_timeout(Some(PING_TIMEOUT))
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_concurrent_streams(MAX_STREAMS_PER_CONNECTION)
        .add_routes(Routes::from(private).add_service(health_service));

    let access_file = state.join(ACCESS_FILE);
    for path in access_copy.iter().chain([&access_file]) {
        credentials.write_access(&advertise, path)?;
    }
    let listening: Option<SocketAddr> = listener.local_addr().ok();
    tracing::info!(listen = listening.map(tracing::field::display), advertise, access = %access_file.display(), "ready");

    let incoming = futures_util::stream::unfold(Gate::new(listener), async |mut gate| {
        Some((io::Result::Ok(gate.accept().await.0), gate))
    });
    // There is no waiting for streams to close: workers and clients come back by themselves.
    tokio::select! {
        served = router.serve_with_incoming(incoming) => served?,
        never = accounts.watch() => match never {},
        never = upkeep::watch_engine(&engine, health, SERVICE_NAME, upkeep::ENGINE_TIMEOUT) => match never {},
        never = sweep => match never {},
        () = engine.stopped() => return Err(EngineStopped.into()),
        () = stop => tracing::info!("stopping"),
    }
    engine.stop().await??;
    Ok(())
}
