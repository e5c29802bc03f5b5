//! Uploads that have begun. One whose connection breaks is kept for a while, so that it can be resumed.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use swarmsift_data::Digest;
use swarmsift_proto::pb;
use tempfile::NamedTempFile;
use tonic::Status;

use super::datasets::io_status;
use super::lock;

/// How long after its last chunk an upload can be resumed.
const RESUME_TIME: Duration = Duration::from_secs(1800);

/// The start of a dataset. Several calls may add to it, since a broken one can linger beside its successor.
pub struct PartialUpload {
    digest: Digest,
    /// `None` once it has been taken.
    file: Option<NamedTempFile>,
    hasher: blake3::Hasher,
    last_chunk: Instant,
}

impl PartialUpload {
    /// Adds what is new in `chunk`.
    pub fn append(&mut self, chunk: &pb::Chunk) -> Result<(), Status> {
        let (Some(file), Some(known)) = (&mut self.file, self.hasher.count().checked_sub(chunk.offset)) else {
            return Err(Status::unavailable("the upload must start again"));
        };
        let new = chunk.part.get(known as usize..).unwrap_or_default();
        let written = match self.hasher.update(new).count() > chunk.length {
            true => Err(Status::invalid_argument("the upload is longer than it said")),
            false => file.write_all(new).map_err(io_status),
        };
        self.last_chunk = Instant::now();
        written.inspect_err(|_| self.file = None)
    }

    /// Ends the upload, and gives its file if that is all of the dataset.
    pub fn finish(&mut self, length: u64) -> Result<NamedTempFile, Status> {
        let file = (self.file.take()).ok_or_else(|| Status::unavailable("the upload must start again"))?;
        if self.hasher.count() != length || Digest::from(self.hasher.finalize()) != self.digest {
            return Err(Status::invalid_argument("the upload does not match its hash"));
        }
        Ok(file)
    }

    pub fn received(&self) -> u64 {
        self.hasher.count()
    }
}

/// The latest upload of each account. So no account learns of another's, and none can fill the disk with them.
#[derive(Default)]
pub struct PartialUploads(Mutex<HashMap<String, Arc<Mutex<PartialUpload>>>>);

impl PartialUploads {
    /// The account's unfinished upload of this dataset, if it has one.
    pub fn find(&self, account: &str, digest: Digest) -> Option<Arc<Mutex<PartialUpload>>> {
        let mut uploads = lock(&self.0);
        uploads.retain(|_, upload| {
            let upload = lock(upload);
            upload.file.is_some() && upload.last_chunk.elapsed() < RESUME_TIME
        });
        (uploads.get(account).cloned()).filter(|upload| lock(upload).digest == digest)
    }

    pub fn start(&self, account: &str, digest: Digest, file: NamedTempFile) -> Arc<Mutex<PartialUpload>> {
        let upload = Arc::new(Mutex::new(PartialUpload {
            digest,
            file: Some(file),
            hasher: blake3::Hasher::new(),
            last_chunk: Instant::now(),
        }));
        lock(&self.0).insert(account.to_owned(), upload.clone());
        upload
    }
}
