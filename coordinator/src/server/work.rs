//! Connects a worker's gRPC stream to the engine.

use swarmsift_proto::frames::{self, MessageReader};
use swarmsift_proto::{MAX_MESSAGE_BYTES, is_transient, pb};
use swarmsift_study::job::{CoordinatorMessage, WorkerMessage};
use swarmsift_study::status::WorkerInfo;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

use super::auth::Caller;
use super::service::{ResponseStream, Service};
use crate::engine::EngineHandle;
use crate::scheduler::WorkerId;

impl Service {
    /// Checks a worker's hello and registers it with the engine. Returns the stream of messages to the worker.
    pub async fn serve_worker(
        &self,
        caller: Caller,
        incoming: Streaming<pb::Frame>,
    ) -> Result<ResponseStream<pb::Frame>, Status> {
        let mut messages = MessageReader::new(incoming, MAX_MESSAGE_BYTES);
        let hello: pb::Hello = messages
            .next()
            .await?
            .ok_or_else(|| Status::invalid_argument("a worker says hello first"))?;
        self.require_same_build("worker", &hello.build).inspect_err(|_| {
            tracing::warn!(
                host = hello.host,
                build = hello.build,
                "turned away a worker of another build"
            )
        })?;
        let mut info = WorkerInfo::try_from(hello)?;
        info.user = caller.user().map(str::to_owned);
        let mut grants = self.grants.open_session(&caller);

        // The scheduler bounds the jobs that a worker holds, and with them this queue.
        let (sender, outgoing) = mpsc::unbounded_channel();
        let send = move |message: CoordinatorMessage| {
            grants.cover(&message);
            for frame in frames::split(&pb::CoordinatorMessage::from(message)) {
                _ = sender.send(Ok(frame));
            }
        };
        let engine = self.engine.clone();
        tokio::spawn(async move {
            if let Ok(worker) = engine.call(|engine| engine.register_worker(info, |_| send)).await {
                match forward_messages(&engine, worker, messages).await {
                    Err(status) if !is_transient(&status) => {
                        engine.cast(move |engine| engine.evict(worker, status.message()))
                    }
                    _ => engine.cast(move |engine| engine.on_disconnect(worker)),
                }
            }
        });
        Ok(Box::pin(UnboundedReceiverStream::new(outgoing)))
    }
}

/// Passes a worker's messages to the engine until its stream ends.
async fn forward_messages(engine: &EngineHandle, worker: WorkerId, mut messages: MessageReader) -> Result<(), Status> {
    let forward = |message| engine.cast(move |engine| engine.handle_message(worker, message));
    // Heartbeats queue behind a large message, so each of its frames counts as one.
    while let Some(message) = messages
        .next_with_progress::<pb::WorkerMessage>(|| forward(WorkerMessage::Heartbeat))
        .await?
    {
        forward(message.try_into()?);
    }
    Ok(())
}
