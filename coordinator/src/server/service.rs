//! The gRPC calls. Anything that blocks runs off the runtime's one thread.

use std::path::PathBuf;
use std::pin::Pin;
use std::sync::Arc;

use futures_util::{StreamExt, stream};
use swarmsift_proto::pb::coordinator_server::Coordinator;
use swarmsift_proto::{MAX_DATASET_BYTES, pb};
use swarmsift_store::{Store, StoreError, StoreErrorKind};
use swarmsift_study::StudyId;
use swarmsift_study::status::UserStatus;
use tokio::sync::mpsc;
use tokio_stream::Stream;
use tokio_stream::wrappers::ReceiverStream;
use tonic::{Request, Response, Status, Streaming};

use super::auth::Caller;
use super::datasets::{DatasetFiles, parse_digest};
use super::grants::Grants;
use super::quota::Uploads;
use super::{AuditAction, AuditLog, fetch};
use crate::engine::{Engine, EngineHandle, EngineStopped, StudyError};

pub type ResponseStream<T> = Pin<Box<dyn Stream<Item = Result<T, Status>> + Send>>;
type RpcResult<T> = Result<Response<T>, Status>;

pub struct Service {
    pub engine: EngineHandle,
    pub datasets: Arc<DatasetFiles>,
    pub state: PathBuf,
    pub build: String,
    pub audit: AuditLog,
    pub grants: Grants,
    pub uploads: Uploads,
}

impl Service {
    /// The name of a study that the caller may see. Every call about one study begins with this.
    pub async fn study_name(&self, caller: &Caller, study: StudyId) -> Result<String, Status> {
        let caller = caller.clone();
        Ok(self
            .engine
            .call(move |engine| engine.study_name(caller.user(), study))
            .await??)
    }

    /// Rejects a worker or client whose results could differ from the coordinator's.
    pub fn require_same_build(&self, who: &str, build: &str) -> Result<(), Status> {
        if build == self.build {
            return Ok(());
        }
        Err(Status::failed_precondition(format!(
            "this {who} is build {build} and the coordinator is build {}, so their results could differ; \
             use the same swarmsift on both",
            self.build
        )))
    }
}

#[tonic::async_trait]
impl Coordinator for Service {
    type WorkStream = ResponseStream<pb::Frame>;
    type DownloadStream = ResponseStream<pb::Chunk>;
    type FetchStream = ResponseStream<pb::Frame>;

    async fn work(&self, request: Request<Streaming<pb::Frame>>) -> RpcResult<Self::WorkStream> {
        self.serve_worker(Caller::of(&request), request.into_inner())
            .await
            .map(Response::new)
    }

    async fn download(&self, request: Request<pb::DatasetName>) -> RpcResult<Self::DownloadStream> {
        let (digest, datasets) = (parse_digest(&request.get_ref().digest)?, self.datasets.clone());
        let caller = Caller::of(&request);
        self.grants.check(&caller, digest)?;
        self.audit
            .record_unless_repeated(&caller.audit_entry(AuditAction::Download, digest.short(), ""));
        Ok(Response::new(stream_from_thread(move |send| {
            datasets.send(digest, request.get_ref().offset, &mut |chunk| send(vec![chunk]))
        })))
    }

    async fn upload(&self, request: Request<Streaming<pb::Chunk>>) -> RpcResult<pb::Empty> {
        let caller = Caller::of(&request);
        let (mut chunks, datasets, runtime) = (
            request.into_inner(),
            self.datasets.clone(),
            tokio::runtime::Handle::current(),
        );
        let first = chunks
            .message()
            .await?
            .ok_or_else(|| Status::invalid_argument("the upload is empty"))?;
        let (digest, bytes) = (parse_digest(&first.digest)?, first.length.min(MAX_DATASET_BYTES));
        let reservation = self.reserve_upload(&caller, digest, bytes).await?;
        let mut first = Some(first);
        let next_chunk = move || {
            first
                .take()
                .map_or_else(|| runtime.block_on(chunks.message()), |first| Ok(Some(first)))
        };
        let account = caller.name.clone();
        run_blocking(move || datasets.receive(&account, next_chunk)).await?;
        reservation.complete();
        self.audit.record(&caller.audit_entry(
            AuditAction::Upload,
            digest.short(),
            bytesize::ByteSize(bytes).display().si(),
        ));
        Ok(Response::new(pb::Empty {}))
    }

    async fn submit(&self, request: Request<Streaming<pb::Frame>>) -> RpcResult<pb::Submitted> {
        self.handle_submission(Caller::of(&request), request.into_inner())
            .await
            .map(Response::new)
    }

    async fn status(&self, request: Request<pb::StatusRequest>) -> RpcResult<pb::StatusReply> {
        let caller = Caller::of(&request);
        let user = caller.user().map(|name| UserStatus {
            name: name.to_owned(),
            limits: caller.limits,
        });
        let mut status = match &request.get_ref().follow {
            Some(study) => self.engine.follow_as(caller.user(), parse_id(study)?).await?,
            None => {
                self.engine
                    .call(move |engine| engine.status_for(caller.user(), None))
                    .await?
            }
        };
        status.user = user;
        Ok(Response::new(pb::StatusReply {
            json: serde_json::to_vec(&status).expect("a status serialises"),
        }))
    }

    async fn under_way(&self, request: Request<pb::StudyName>) -> RpcResult<pb::UnderWayReply> {
        let (study, state, build) = (
            parse_id(&request.get_ref().study)?,
            self.state.clone(),
            self.build.clone(),
        );
        self.study_name(&Caller::of(&request), study).await?;
        let read = move || Store::open(&state).and_then(|store| store.under_way(&store.study(study)?.plan, &build));
        let runs = run_blocking(move || read().map_err(store_status)).await?;
        Ok(Response::new(pb::UnderWayReply {
            json: serde_json::to_vec(&runs).expect("a status serialises"),
        }))
    }

    async fn cancel(&self, request: Request<pb::StudyChange>) -> RpcResult<pb::Empty> {
        let caller = Caller::of(&request);
        let (study, requester) = parse_change(&caller, request)?;
        let name = self.study_name(&caller, study).await?;
        self.engine
            .call(move |engine| engine.cancel(study, requester.as_deref()))
            .await??;
        self.audit.record(&caller.audit_entry(AuditAction::Cancel, study, name));
        Ok(Response::new(pb::Empty {}))
    }

    async fn delete(&self, request: Request<pb::StudyChange>) -> RpcResult<pb::Empty> {
        let caller = Caller::of(&request);
        let ((study, requester), datasets) = (parse_change(&caller, request)?, self.datasets.clone());
        let name = self.study_name(&caller, study).await?;
        // Files are removed on the engine's thread, where no study that needs them can start meanwhile.
        let release = move |unused| {
            datasets
                .remove(unused)
                .unwrap_or_else(|error| tracing::warn!(%error, "could not remove a dataset"));
        };
        self.engine
            .call(move |engine| engine.delete(study, requester.as_deref(), release))
            .await??;
        self.audit.record(&caller.audit_entry(AuditAction::Delete, study, name));
        Ok(Response::new(pb::Empty {}))
    }

    async fn fetch(&self, request: Request<pb::FetchRequest>) -> RpcResult<Self::FetchStream> {
        let (study, after, state) = (
            parse_id(&request.get_ref().study)?,
            request.get_ref().after,
            self.state.clone(),
        );
        let (caller, resume) = (Caller::of(&request), request.get_ref().resume);
        let entry = caller.audit_entry(AuditAction::Fetch, study, self.study_name(&caller, study).await?);
        match (after, resume) {
            (None, None) => self.audit.record(&entry),
            _ => self.audit.record_unless_repeated(&entry),
        }
        // What is on disk is worth fetching even when the rest cannot be put there.
        _ = self.engine.call(Engine::commit).await?;
        Ok(Response::new(stream_from_thread(move |send| {
            fetch::send_study(&state, study, after, resume, send).map_err(store_status)
        })))
    }
}

fn parse_id(study: &str) -> Result<StudyId, Status> {
    study
        .parse()
        .map_err(|_| Status::invalid_argument("a study's id is 12 hexadecimal digits"))
}

/// The study to change, and the requester whose ownership must be checked, unless the change is forced. A user
/// can name only their own studies, and needs no such check.
fn parse_change(caller: &Caller, request: Request<pb::StudyChange>) -> Result<(StudyId, Option<String>), Status> {
    let pb::StudyChange {
        study,
        requester,
        force,
    } = request.into_inner();
    Ok((
        parse_id(&study)?,
        (!force && caller.user().is_none()).then_some(requester),
    ))
}

pub async fn run_blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Status> + Send + 'static,
) -> Result<T, Status> {
    tokio::task::spawn_blocking(work)
        .await
        .map_err(|error| Status::aborted(error.to_string()))?
}

/// Streams what `produce` sends from a blocking thread. Its `send` function blocks while the client is behind, and
/// returns false once the client has gone.
fn stream_from_thread<T: Send + 'static>(
    produce: impl FnOnce(&mut dyn FnMut(Vec<T>) -> bool) -> Result<(), Status> + Send + 'static,
) -> ResponseStream<T> {
    let (sender, items) = mpsc::channel(2);
    tokio::task::spawn_blocking(move || {
        if let Err(status) = produce(&mut |items| sender.blocking_send(items.into_iter().map(Ok).collect()).is_ok()) {
            _ = sender.blocking_send(vec![Err(status)]);
        }
    });
    Box::pin(ReceiverStream::new(items).flat_map(stream::iter))
}

pub fn store_status(error: StoreError) -> Status {
    match error.kind {
        StoreErrorKind::NoStudy(_) => Status::not_found(error.kind.to_string()),
        StoreErrorKind::DiskFull => Status::resource_exhausted(format!("on the coordinator, {}", error.kind)),
        _ => Status::data_loss(format!("on the coordinator, {error}")),
    }
}

impl From<EngineStopped> for Status {
    fn from(stopped: EngineStopped) -> Self {
        Self::unavailable(stopped.to_string())
    }
}

impl From<StudyError> for Status {
    fn from(error: StudyError) -> Self {
        match error {
            StudyError::NoStudy(_) => Self::not_found(error.to_string()),
            StudyError::NotOwner { .. } => {
                let mut status = Self::permission_denied(error.to_string());
                status.metadata_mut().insert(swarmsift_proto::NEEDS_FORCE, 1.into());
                status
            }
            StudyError::Store(error) => store_status(error),
        }
    }
}
