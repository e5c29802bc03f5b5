//! Connects a worker's gRPC stream to the engine.

use futures_util::{StreamExt, stream};
use swarmsift_proto::frames::MessageReader;
use swarmsift_proto::{PROTOCOL_VERSION, is_transient, pb};
use swarmsift_study::status::WorkerInfo;
use tokio::sync::mpsc;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Status, Streaming};

use super::auth::Caller;
use super::service::{ResponseStream, Service};
use super::worker_stream::{WorkerReader, frames_of};
use crate::engine::Outgoing;

const MAX_HELLO_BYTES: u64 = 1 << 20;

impl Service {
    /// Checks a worker's hello and registers it with the engine. Returns the stream of messages to the worker.
    pub async fn serve_worker(
        &self,
        caller: Caller,
        incoming: Streaming<pb::Frame>,
    ) -> Result<ResponseStream<pb::Frame>, Status> {
        let mut messages = MessageReader::new(incoming, MAX_HELLO_BYTES);
        let hello: pb::Hello = messages
            .next()
            .await?
            .ok_or_else(|| Status::invalid_argument("a worker says hello first"))?;
        if hello.protocol != PROTOCOL_VERSION {
            tracing::warn!(
                host = hello.host,
                build = hello.build,
                "turned away a worker of another protocol"
            );
            return Err(Status::failed_precondition(format!(
                "this worker is build {} and the coordinator is build {}, which speak different protocols; \
                 use the same swarmsift on both",
                hello.build, self.build
            )));
        }
        let mut info = WorkerInfo::try_from(hello)?;
        info.user = caller.user().map(str::to_owned);
        let mut grants = self.grants.open_session(&caller);

        // The scheduler bounds the jobs that a worker holds, and with them this queue.
        let (sender, outgoing) = mpsc::unbounded_channel();
        let send = move |messages: Vec<Outgoing>| {
            for (message, _) in &messages {
                grants.cover(message);
            }
            _ = sender.send(messages);
        };
        let (engine, spool_folder) = (self.engine.clone(), self.state.clone());
        tokio::spawn(async move {
            if let Ok(worker) = engine.call(|engine| engine.register_worker(info, |_| send)).await {
                let reader = WorkerReader {
                    frames: messages.into_frames(),
                    spool_folder,
                    engine: engine.clone(),
                    worker,
                    bundle: Vec::new(),
                };
                match reader.forward().await {
                    Err(status) if !is_transient(&status) => {
                        engine.cast(move |engine| engine.evict(worker, status.message()))
                    }
                    _ => engine.cast(move |engine| engine.on_disconnect(worker)),
                }
            }
        });
        let messages = UnboundedReceiverStream::new(outgoing).flat_map(stream::iter);
        Ok(Box::pin(
            messages.flat_map(|(message, state)| frames_of(message, state)),
        ))
    }
}
