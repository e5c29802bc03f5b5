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
use super::quota::{UNCLAIMED_TTL, Uploads};
use crate::engine::{Engine, EngineHandle};

/// An engine that takes longer than this to answer counts as stuck.
pub const ENGINE_TIMEOUT: Duration = Duration::from_secs(10);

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
pub async fn sweep_datasets(engine: &EngineHandle, datasets: Arc<DatasetFiles>, uploads: Uploads) -> Infallible {
    loop {
        sleep(UNCLAIMED_TTL / 4).await;
        let (datasets, uploads) = (datasets.clone(), uploads.clone());
        engine.cast(move |engine| datasets.remove_orphans(engine, &uploads, UNCLAIMED_TTL));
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

    /// Removes the files of at least `min_age` that no study uses and no submission under way has sent. It takes the
    /// engine, so that no study can start meanwhile.
    pub fn remove_orphans(&self, engine: &Engine, uploads: &Uploads, min_age: Duration) {
        let Ok(in_use) = engine.datasets_in_use() else { return };
        let needed: HashSet<String> = in_use.union(&uploads.unclaimed()).map(Digest::to_string).collect();
        let age = |entry: &DirEntry| entry.metadata().ok()?.modified().ok()?.elapsed().ok();
        let is_orphan = |entry: &DirEntry| {
            !needed.contains(&*entry.file_name().to_string_lossy()) && age(entry).unwrap_or_default() >= min_age
        };
        for orphan in fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_orphan)
        {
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

    fn idle_engine() -> EngineHandle {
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
        Engine::spawn(Writer::in_memory().unwrap(), policy, context)
    }

    #[tokio::test]
    async fn an_abandoned_upload_is_removed_while_others_are_under_way() {
        let (state, uploads) = (tempfile::tempdir().unwrap(), Uploads::default());
        let datasets = Arc::new(DatasetFiles::open(state.path()).unwrap());
        let [abandoned, awaited, new] = [1, 2, 3].map(|byte| Digest([byte; 32]));
        let (now, long_ago) = (std::time::SystemTime::now(), std::time::UNIX_EPOCH);
        for (digest, time) in [(abandoned, long_ago), (awaited, long_ago), (new, now)] {
            let file = fs::File::create(datasets.folder.join(digest.to_string())).unwrap();
            file.set_modified(time).unwrap();
        }
        uploads.reserve("ada", awaited, 0).complete();
        let (engine, files) = (idle_engine(), datasets.clone());
        let sweep = engine.call(move |engine| files.remove_orphans(engine, &uploads, UNCLAIMED_TTL));
        sweep.await.unwrap();
        assert_eq!(
            [abandoned, awaited, new].map(|digest| datasets.has(digest)),
            [false, true, true]
        );
    }

    #[tokio::test]
    async fn health_fails_for_as_long_as_the_engine_is_stuck() {
        let engine = idle_engine();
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
