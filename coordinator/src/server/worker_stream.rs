//! The frames of a worker's session. Large messages and saved states pass through files, a frame at a time.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use futures_util::stream::{self, Stream, StreamExt};
use prost::Message;
use swarmsift_proto::frames::{self, PART_BYTES, over_limit};
use swarmsift_proto::{MAX_MESSAGE_BYTES, MAX_REPLY_BYTES, pb};
use swarmsift_study::job::{CoordinatorMessage, WorkerMessage};
use tokio::sync::Semaphore;
use tonic::{Status, Streaming};

use super::service::run_blocking;
use crate::engine::{Delivery, EngineHandle, MAX_IN_MEMORY_BYTES, SpoolFile, Spooled};
use crate::scheduler::WorkerId;

/// A longer bundle is passed on in parts, so that other workers get their turn.
const MAX_BUNDLE_MESSAGES: usize = 256;

/// Only one large message is in memory at a time, however many workers send one.
static LARGE_MESSAGE: Semaphore = Semaphore::const_new(1);

/// The frames of a message to a worker. A saved state is read only as fast as the worker takes it.
pub fn frames_of(
    message: CoordinatorMessage,
    state: Option<SpoolFile>,
) -> impl Stream<Item = Result<pb::Frame, Status>> {
    let starts = state.into_iter().flat_map(|file| {
        let starts = (0..file.length).step_by(PART_BYTES);
        starts.map(move |start| (file.clone(), start))
    });
    let state = stream::iter(starts).then(|(file, start)| {
        run_blocking(move || {
            Ok(pb::Frame {
                length: file.length,
                part: file.read(start, PART_BYTES as u64).map_err(spool_status)?.into(),
                is_state: true,
            })
        })
    });
    state.chain(stream::iter(
        frames::split(&pb::CoordinatorMessage::from(message)).map(Ok),
    ))
}

/// Reads what a worker sends.
pub struct WorkerReader {
    pub frames: Streaming<pb::Frame>,
    pub spool_folder: PathBuf,
    pub engine: EngineHandle,
    pub worker: WorkerId,
    /// Messages that the engine has not been given yet.
    pub bundle: Vec<(WorkerMessage, Option<Delivery>)>,
}

impl WorkerReader {
    /// Passes the worker's messages to the engine until its stream ends.
    pub async fn forward(mut self) -> Result<(), Status> {
        let outcome = self.read_all().await;
        self.deliver();
        outcome
    }

    fn deliver(&mut self) {
        if !self.bundle.is_empty() {
            self.engine.deliver(self.worker, std::mem::take(&mut self.bundle));
        }
    }

    /// The next frame. Messages that arrive together go to the engine together, when there is a wait for more.
    async fn next_frame(&mut self) -> Result<Option<pb::Frame>, Status> {
        if self.bundle.len() < MAX_BUNDLE_MESSAGES
            && let Some(frame) = self.frames.message().now_or_never()
        {
            return frame;
        }
        self.deliver();
        self.frames.message().await
    }

    async fn read_all(&mut self) -> Result<(), Status> {
        let mut state = None;
        while let Some(first) = self.next_frame().await? {
            let (is_state, started) = (first.is_state, Instant::now());
            let bytes = self.read_rest(first).await?;
            if is_state {
                state = Some((bytes, started.elapsed()));
                continue;
            }
            let state = state
                .take()
                .map(|(state, took): (Spooled, Duration)| Delivery { state, took });
            if let Spooled::Memory(bytes) = &bytes {
                self.bundle.push((decode(bytes)?, state));
                continue;
            }
            let _permit = LARGE_MESSAGE.acquire().await;
            let message = run_blocking(move || decode(&bytes.to_vec().map_err(spool_status)?)).await?;
            self.engine.deliver(self.worker, vec![(message, state)]);
            // This returns once the engine has handled the message, and committed it if it is large.
            self.engine.call(|_| ()).await?;
        }
        Ok(())
    }

    /// The whole of the message or state that starts with this frame.
    async fn read_rest(&mut self, first: pb::Frame) -> Result<Spooled, Status> {
        let (length, mut part) = (first.length, first.part);
        let limit = if first.is_state {
            MAX_MESSAGE_BYTES
        } else {
            MAX_REPLY_BYTES
        };
        if length > limit {
            return Err(over_limit("a message", length, limit));
        }
        if length <= MAX_IN_MEMORY_BYTES {
            return Ok(Spooled::Memory(part[..].into()));
        }
        self.deliver();
        let folder = self.spool_folder.clone();
        let mut file = run_blocking(move || SpoolFile::create(&folder).map_err(spool_status)).await?;
        loop {
            file = run_blocking(move || file.append(&part).map_err(spool_status)).await?;
            if file.length >= length {
                return Ok(Spooled::File(file));
            }
            // Heartbeats queue behind a large message, so each of its frames counts as one.
            self.engine
                .deliver(self.worker, vec![(WorkerMessage::Transferring, None)]);
            let next = self.frames.message().await?;
            part = next.ok_or_else(|| Status::unavailable("a message was cut short"))?.part;
        }
    }
}

const _: () = assert!(MAX_IN_MEMORY_BYTES <= PART_BYTES as u64, "a small message is one frame");

fn decode(bytes: &[u8]) -> Result<WorkerMessage, Status> {
    let message = pb::WorkerMessage::decode(bytes).map_err(|error| Status::invalid_argument(error.to_string()))?;
    Ok(message.try_into()?)
}

/// The worker is dropped without blame on its jobs, and joins again.
fn spool_status(error: std::io::Error) -> Status {
    Status::resource_exhausted(format!("the coordinator cannot use a temporary file: {error}"))
}
