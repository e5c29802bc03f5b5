//! Uploaded datasets, each in a file named by its hash. They pass through in chunks, and are read whole only for
//! runs that the coordinator steps itself.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use backon::{BlockingRetryable, ConstantBuilder};
use swarmsift_data::{Digest, Samples, Targets};
use swarmsift_proto::frames::{PART_BYTES, over_limit};
use swarmsift_proto::{MAX_DATASET_BYTES, pb};
use swarmsift_run::{MemoryCache, RunError};
use tonic::Status;

use super::partial_uploads::PartialUploads;
use super::{DATASETS_FOLDER, lock};

/// How often a failed read is retried, a second apart.
const READ_ATTEMPTS: usize = 60;
/// Starts the name of a file that is still being uploaded.
const UPLOAD_PREFIX: &str = "upload-";

pub struct DatasetFiles {
    pub(super) folder: PathBuf,
    loaded: MemoryCache<Digest, Samples>,
    partial: PartialUploads,
}

impl DatasetFiles {
    /// Opens the state's folder of datasets, and removes uploads that a crash cut short.
    pub fn open(state: &Path) -> io::Result<Self> {
        let folder = state.join(DATASETS_FOLDER);
        fs::create_dir_all(&folder)?;
        for entry in fs::read_dir(&folder)? {
            let entry = entry?;
            if entry.file_name().to_string_lossy().starts_with(UPLOAD_PREFIX) {
                fs::remove_file(entry.path())?;
            }
        }
        let loaded = MemoryCache::new(usize::MAX, 1);
        loaded.limit_idle(super::IDLE_CACHE_BYTES);
        Ok(Self {
            folder,
            loaded,
            partial: PartialUploads::default(),
        })
    }

    pub fn has(&self, digest: Digest) -> bool {
        self.path(digest).is_file()
    }

    pub fn size(&self, digest: Digest) -> io::Result<u64> {
        Ok(self.file(digest)?.1)
    }

    pub fn remove(&self, digest: Digest) -> io::Result<()> {
        fs::remove_file(self.path(digest))
    }

    pub fn load(&self, digest: Digest) -> Result<Arc<Samples>, RunError> {
        let read = || {
            let (file, length) = self.file(digest)?;
            let samples = Samples::read_from(file, length)?;
            if samples.digest().0 != digest {
                let cause = "the coordinator's copy is damaged; submitting the study again replaces it";
                return Err(io::Error::new(io::ErrorKind::InvalidData, cause));
            }
            Ok((samples, length as usize))
        };
        let read_with_retry = || {
            read.retry(ConstantBuilder::new().with_max_times(READ_ATTEMPTS))
                .when(is_retryable)
                .call()
        };
        self.loaded
            .get(&digest, read_with_retry)
            .map_err(|error| RunError(format!("its dataset could not be read: {error}")))
    }

    /// The dataset's number of features, and its targets.
    pub fn describe(&self, digest: Digest) -> io::Result<(usize, Targets)> {
        let (file, length) = self.file(digest)?;
        Samples::read_header(file, length).map(|(categorical, targets)| (categorical.len(), targets))
    }

    /// How many bytes of this dataset the account has sent in an upload that broke off.
    pub fn received(&self, account: &str, digest: Digest) -> u64 {
        (self.partial.find(account, digest)).map_or(0, |upload| lock(&upload).received())
    }

    /// Stores an upload, if it is complete and matches its hash. If its connection breaks, the account can resume it.
    pub fn receive(
        &self,
        account: &str,
        mut next_chunk: impl FnMut() -> Result<Option<pb::Chunk>, Status>,
    ) -> Result<(), Status> {
        let first = next_chunk()?.ok_or_else(|| Status::invalid_argument("the upload is empty"))?;
        let (digest, length) = (parse_digest(&first.digest)?, first.length);
        if length > MAX_DATASET_BYTES {
            return Err(over_limit("a dataset", length, MAX_DATASET_BYTES));
        }
        let upload = match self.partial.find(account, digest).filter(|_| first.offset > 0) {
            Some(upload) => upload,
            None => {
                let file = tempfile::Builder::new().prefix(UPLOAD_PREFIX).tempfile_in(&self.folder);
                self.partial.start(account, digest, file.map_err(io_status)?)
            }
        };
        let mut next = Some(first);
        while let Some(chunk) = next {
            lock(&upload).append(&pb::Chunk { length, ..chunk })?;
            next = next_chunk()?;
        }
        // A stream whose connection was closed ends as a whole one does.
        if lock(&upload).received() < length {
            return Err(Status::unavailable("the upload was cut short"));
        }
        let mut file = lock(&upload).finish(length)?;
        file.rewind().map_err(io_status)?;
        Samples::read_header(&mut file, length).map_err(|error| Status::invalid_argument(error.to_string()))?;
        file.as_file().sync_all().map_err(io_status)?;
        file.persist(self.path(digest))
            .map_err(|error| io_status(error.error))?;
        tracing::info!(dataset = digest.short(), bytes = length, "received a dataset");
        Ok(())
    }

    /// Sends a dataset in chunks, from `offset` on. It stops early if `send` returns false: the client has gone.
    pub fn send(&self, digest: Digest, mut offset: u64, mut send: impl FnMut(pb::Chunk) -> bool) -> Result<(), Status> {
        let (mut file, length) = self.file(digest).map_err(io_status)?;
        file.seek(io::SeekFrom::Start(offset.min(length))).map_err(io_status)?;
        loop {
            let mut part = Vec::with_capacity(PART_BYTES);
            let read = (&file)
                .take(PART_BYTES as u64)
                .read_to_end(&mut part)
                .map_err(io_status)?;
            let chunk = pb::Chunk {
                digest: digest.to_string(),
                length,
                part: part.into(),
                offset,
            };
            offset += read as u64;
            if read == 0 || !send(chunk) {
                return Ok(());
            }
        }
    }

    fn path(&self, digest: Digest) -> PathBuf {
        self.folder.join(digest.to_string())
    }

    pub(super) fn file(&self, digest: Digest) -> io::Result<(File, u64)> {
        let file = File::open(self.path(digest))?;
        let length = file.metadata()?.len();
        Ok((file, length))
    }
}

pub fn parse_digest(hex: &str) -> Result<Digest, Status> {
    hex.parse()
        .map_err(|_| Status::invalid_argument("a dataset is named by 64 hexadecimal digits"))
}

/// The gRPC status for an error on a dataset's file.
pub fn io_status(error: io::Error) -> Status {
    match error.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            Status::resource_exhausted("the coordinator's disk is full")
        }
        _ if is_retryable(&error) => {
            tracing::warn!(%error, "cannot get at a dataset's file for now");
            Status::unavailable(format!("the coordinator cannot get at its datasets: {error}"))
        }
        _ => Status::data_loss(format!("the coordinator cannot use its copy of the dataset: {error}")),
    }
}

/// Whether a retry may help, as with too many open files. It will not if the file is missing, damaged or forbidden.
fn is_retryable(error: &io::Error) -> bool {
    use io::ErrorKind::{InvalidData, NotFound, PermissionDenied, ReadOnlyFilesystem, UnexpectedEof};
    !matches!(
        error.kind(),
        NotFound | InvalidData | UnexpectedEof | PermissionDenied | ReadOnlyFilesystem
    )
}
