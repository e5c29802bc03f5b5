//! Uploading a study and its data.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use swarmsift_data::Samples;
use swarmsift_proto::frames::{PART_BYTES, over_limit, split};
use swarmsift_proto::{Client, MAX_STUDY_BYTES, pb};
use swarmsift_run::build_id;
use swarmsift_study::{DatasetEntry, StudyId};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::connection::{Connection, Retry};
use crate::{Error, ErrorKind, Result, Study};

impl Connection {
    /// Uploads the datasets that the coordinator lacks, and starts or resumes the study.
    pub async fn submit(&mut self, study: &Study, owner: &str, retry: Retry<'_, '_>) -> Result<StudyId> {
        if study.plan.runs_commands() {
            return Err(Error::CommandsOnCluster);
        }
        let design = serde_json::to_vec(&study.plan.design()).expect("a design serialises");
        if design.len() as u64 > MAX_STUDY_BYTES {
            return Err(over_limit("a study description", design.len() as u64, MAX_STUDY_BYTES).into());
        }
        let submission = pb::Submission {
            build: build_id(),
            owner: owner.to_owned(),
            design,
        };
        // The bytes left to upload, as the coordinator last said.
        let mut left = u64::MAX;
        loop {
            let before = left;
            let attempt = async |client: &mut Client| upload_and_submit(client, study, &submission, &mut left).await;
            match self.call(retry, attempt).await {
                // An upload that is getting on is resumed, however long it has taken.
                Err(error) if error.kind() == ErrorKind::Connection && left < before => {}
                outcome => return outcome,
            }
        }
    }
}

async fn upload_and_submit(
    client: &mut Client,
    study: &Study,
    submission: &pb::Submission,
    left: &mut u64,
) -> Result<StudyId> {
    loop {
        let pb::Submitted { study: id, missing } =
            client.submit(tokio_stream::iter(split(submission))).await?.into_inner();
        if missing.is_empty() {
            return id.parse().map_err(Error::internal);
        }
        let mut offsets: HashMap<String, u64> = missing.into_iter().map(|name| (name.digest, name.offset)).collect();
        // Two entries may be the same data, which is sent once. A stream has at least one chunk.
        let uploads = study
            .plan
            .datasets
            .iter()
            .zip(&study.data)
            .filter_map(|(dataset, samples)| {
                let offset = offsets.remove(&dataset.digest.to_string())?;
                Some((dataset, samples, offset.min(dataset.bytes - 1)))
            });
        let uploads: Vec<_> = uploads.collect();
        *left = uploads.iter().map(|(dataset, _, offset)| dataset.bytes - offset).sum();
        for (dataset, samples, offset) in uploads {
            upload(client, dataset, samples.clone(), offset).await?;
        }
    }
}

async fn upload(client: &mut Client, dataset: &DatasetEntry, samples: Arc<Samples>, offset: u64) -> Result<()> {
    let (sender, chunks) = mpsc::channel(2);
    let writer = ChunkWriter {
        sender,
        digest: dataset.digest.to_string(),
        length: dataset.bytes,
        position: 0,
        skipped: offset,
    };
    // It can fail only because the call did, and the call says why.
    tokio::task::spawn_blocking(move || samples.write_to(writer));
    client.upload(ReceiverStream::new(chunks)).await?;
    Ok(())
}

/// Sends what is written to it as chunks, so that a dataset is never in memory twice.
struct ChunkWriter {
    sender: mpsc::Sender<pb::Chunk>,
    digest: String,
    length: u64,
    position: u64,
    /// The bytes at the start that the coordinator has already.
    skipped: u64,
}

impl Write for ChunkWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.position < self.skipped {
            let count = (bytes.len() as u64).min(self.skipped - self.position);
            self.position += count;
            return Ok(count as usize);
        }
        let part = &bytes[..bytes.len().min(PART_BYTES)];
        let chunk = pb::Chunk {
            digest: self.digest.clone(),
            length: self.length,
            part: part.to_vec().into(),
            offset: self.position,
        };
        self.position += part.len() as u64;
        self.sender
            .blocking_send(chunk)
            .map_err(|_| io::ErrorKind::BrokenPipe)?;
        Ok(part.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
