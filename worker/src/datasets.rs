//! Fetches datasets from the coordinator by their hash, and keeps the most recent in memory.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use swarmsift_data::{Digest, Samples};
use swarmsift_proto::{Client, MAX_DATASET_BYTES, is_transient, pb};
use swarmsift_run::MemoryCache;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio_stream::StreamExt;
use tokio_stream::wrappers::ReceiverStream;
use tokio_util::io::{StreamReader, SyncIoBridge};
use tonic::Status;

use crate::LoadError;

/// How long a broken download is tried again before what it has is dropped.
const RESUME_TIME: Duration = Duration::from_secs(300);
/// A coordinator refuses a download until the worker has joined again, and has been sent a job on that dataset.
const MAX_REFUSALS: u32 = 20;
/// The pause before a job is returned after a failed download. It may come straight back, which must not become a busy
/// loop.
const RETRY_DELAY: Duration = Duration::from_millis(250);

pub struct DatasetCache {
    cache: MemoryCache<Digest, Samples>,
    /// The latest connection to the coordinator. A download outlives the one that it began on.
    client: watch::Sender<Option<Client>>,
    runtime: Handle,
}

impl DatasetCache {
    pub fn new(cache_bytes: usize) -> Self {
        Self {
            cache: MemoryCache::new(cache_bytes, 1),
            client: watch::Sender::new(None),
            runtime: Handle::current(),
        }
    }

    pub fn set_client(&self, client: Client) {
        self.client.send_replace(Some(client));
    }

    pub fn is_downloading(&self) -> bool {
        // Each download holds a receiver.
        self.client.receiver_count() > 0
    }

    /// Returns a dataset, downloading it if it is not cached. It first drops unused ones beyond `idle_bytes`.
    /// It blocks, so it must be called off the runtime's thread.
    pub fn get(&self, digest: Digest, idle_bytes: usize) -> Result<Arc<Samples>, LoadError> {
        self.cache.limit_idle(idle_bytes);
        self.cache.get(&digest, || self.download(digest)).map_err(|error| {
            let status = error.get_ref().and_then(|inner| inner.downcast_ref::<Status>());
            if status.is_some_and(is_transient) || error.kind() == io::ErrorKind::UnexpectedEof {
                std::thread::sleep(RETRY_DELAY);
                return LoadError::Transient;
            }
            let cause = status.map_or_else(|| error.to_string(), |status| status.message().to_owned());
            LoadError::Permanent(format!("its dataset could not be fetched: {cause}"))
        })
    }

    fn download(&self, digest: Digest) -> io::Result<(Samples, usize)> {
        let (sender, mut rest) = mpsc::channel(2);
        self.runtime
            .spawn(stream_chunks(digest, self.client.subscribe(), sender));
        let first = (rest.blocking_recv().ok_or(io::ErrorKind::UnexpectedEof)?).map_err(io::Error::other)?;
        let length = first.length.min(MAX_DATASET_BYTES);
        let parts = tokio_stream::once(Ok(first))
            .chain(ReceiverStream::new(rest))
            .map(|chunk| chunk.map(|chunk| chunk.part).map_err(io::Error::other));
        let samples = Samples::read_from(
            SyncIoBridge::new_with_handle(StreamReader::new(parts), self.runtime.clone()),
            length,
        )?;
        if samples.digest().0 != digest {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "its bytes do not match their hash; submitting the study again replaces it",
            ));
        }
        tracing::info!(dataset = digest.short(), bytes = length, "fetched a dataset");
        Ok((samples, length as usize))
    }
}

/// Sends each byte of a dataset once. After a break, it carries on from where it was.
async fn stream_chunks(
    digest: Digest,
    client: watch::Receiver<Option<Client>>,
    chunks: mpsc::Sender<Result<pb::Chunk, Status>>,
) {
    let (mut offset, mut last_progress, mut refusals) = (0, Instant::now(), 0);
    loop {
        let Some(mut client) = client.borrow().clone() else {
            return;
        };
        let attempt = async {
            let name = pb::DatasetName {
                digest: digest.to_string(),
                offset,
            };
            let mut incoming = client.download(name).await?.into_inner();
            while let Some(chunk) = incoming.message().await? {
                (offset, last_progress, refusals) = (offset + chunk.part.len() as u64, Instant::now(), 0);
                if chunks.send(Ok(chunk)).await.is_err() {
                    break;
                }
            }
            Ok::<_, Status>(())
        };
        match attempt.await {
            Ok(()) => return,
            Err(status) if offset > 0 && last_progress.elapsed() < RESUME_TIME && refusals < MAX_REFUSALS => {
                refusals += u32::from(!is_transient(&status));
                tracing::debug!(dataset = digest.short(), offset, "resuming a download");
                tokio::time::sleep(RETRY_DELAY).await;
            }
            Err(status) => return drop(chunks.send(Err(status)).await),
        }
    }
}
