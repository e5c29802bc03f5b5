//! What a coordinator checks by itself: that its engine answers, and that its dataset files are intact and in use.

use std::collections::HashSet;
use std::convert::Infallible;
use std::fs::{self, DirEntry};
use std::sync::Arc;
use std::time::Duration;

use swarmsift_data::Digest;
use tokio::time::{sleep, timeout};
use tonic_health::ServingStatus;
use tonic_health::server::HealthReporter;

use super::datasets::DatasetFiles;
use crate::engine::{Engine, EngineHandle};

/// An engine that takes longer than this to answer counts as stuck.
pub const ENGINE_TIMEOUT: Duration = Duration::from_secs(10);
/// How long after the last upload its study may still be submitted.
const UPLOAD_GRACE: Duration = Duration::from_secs(3600);

/// Reports the whole server and its `service` as not serving whenever the engine takes `limit` to answer.
pub async fn watch_engine(engine: &EngineHandle, health: HealthReporter, service: &str, limit: Duration) -> Infallible {
    let report = async |status| {
        health.set_service_status("", status).await;
        health.set_service_status(service, status).await;
    };
    loop {
        let mut answer = std::pin::pin!(engine.call(|_| ()));
        if timeout(limit, &mut answer).await.is_err() {
            tracing::error!("the engine is stuck; the disk may hang, or another program may be changing the store");
            report(ServingStatus::NotServing).await;
            _ = answer.await;
            tracing::info!("the engine answers again");
            report(ServingStatus::Serving).await;
        }
        sleep(limit / 10).await;
    }
}

/// Removes now and then the uploads whose study never came.
pub async fn sweep_datasets(engine: &EngineHandle, datasets: Arc<DatasetFiles>) -> Infallible {
    loop {
        sleep(UPLOAD_GRACE / 4).await;
        let datasets = datasets.clone();
        engine.cast(move |engine| datasets.remove_orphans(engine, UPLOAD_GRACE));
    }
}

impl DatasetFiles {
    /// Removes the dataset's file if it does not match its hash, so that a submission uploads it again.
    pub fn discard_if_damaged(&self, digest: Digest) {
        let hash = |(file, _)| Digest::of_reader(file);
        if self.file(digest).and_then(hash).is_ok_and(|found| found != digest) {
            tracing::warn!(
                dataset = digest.short(),
                "a dataset's file is damaged, and is uploaded again"
            );
            _ = self.remove(digest);
        }
    }

    /// Removes the files that no study uses. If any of them is newer than `grace`, a submission may be under way that
    /// needs them all, and none is removed. It takes the engine, so that no study can start meanwhile.
    pub fn remove_orphans(&self, engine: &Engine, grace: Duration) {
        let Ok(in_use) = engine.datasets_in_use() else { return };
        let in_use: HashSet<String> = in_use.iter().map(Digest::to_string).collect();
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let orphans = Vec::from_iter(entries.filter(|entry| !in_use.contains(&*entry.file_name().to_string_lossy())));
        let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        if orphans.iter().any(|entry| age(entry).unwrap_or_default() < grace) {
            return;
        }
        for orphan in orphans {
            if fs::remove_file(orphan.path()).is_ok() {
                tracing::info!(file = %orphan.file_name().display(), "removed an upload that no study uses");
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use swarmsift_run::{RunError, SplitCache};
    use swarmsift_store::Writer;
    use tonic_health::pb::HealthCheckRequest;
    use tonic_health::pb::health_server::Health;
    use tonic_health::server::HealthService;

    use super::*;
    use crate::engine::{Site, StepContext};
    use crate::scheduler::{Dispatch, Policy};

    #[tokio::test]
    async fn health_fails_for_as_long_as_the_engine_is_stuck() {
        let policy = Policy {
            dispatch: Dispatch::Auto,
            lease: Duration::MAX,
            step_threads: 1,
            max_open_bytes: 0,
        };
        let context = StepContext {
            pool: Arc::new(rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap()),
            splits: Arc::new(SplitCache::new(1)),
            load: Arc::new(|_| Err(RunError(String::new()))),
            site: Site::Local,
        };
        let engine = Engine::spawn(Writer::in_memory().unwrap(), policy, context);
        let reporter = HealthReporter::new();
        let health = HealthService::from_health_reporter(reporter.clone());
        let becomes = async |wanted: ServingStatus| {
            let check = || health.check(tonic::Request::new(HealthCheckRequest::default()));
            while check().await.unwrap().get_ref().status() != wanted.into() {
                sleep(Duration::from_millis(5)).await;
            }
        };
        let stall = async {
            let (release, released) = std::sync::mpsc::channel::<()>();
            engine.cast(move |_| _ = released.recv());
            becomes(ServingStatus::NotServing).await;
            drop(release);
            becomes(ServingStatus::Serving).await;
        };
        tokio::select! {
            never = watch_engine(&engine, reporter, "service", Duration::from_millis(50)) => match never {},
            ended = timeout(Duration::from_secs(120), stall) => ended.unwrap(),
        }
    }
}
