//! Downloading a study and its runs.

use std::path::PathBuf;

use swarmsift_data::{Digest, Targets};
use swarmsift_proto::frames::MessageReader;
use swarmsift_proto::pb::stored_run::Outcome as Stored;
use swarmsift_proto::{MAX_MESSAGE_BYTES, pb};
use swarmsift_store::{Change, Writer};
use swarmsift_study::{Plan, RunKey, StudyId, judging_cell};

use super::Client;
use super::connection::{Connection, Retry};
use crate::{Error, Result};

/// Runs are held in memory until there are this many, or this many bytes of them.
const RUNS_PER_COMMIT: usize = 2000;
const BYTES_PER_COMMIT: usize = 8 << 20;

/// A local copy of one study on a cluster. Each update downloads only the runs that are new.
pub struct Mirror {
    study: StudyId,
    folder: PathBuf,
    cursor: Option<pb::Cursor>,
}

impl Mirror {
    /// The copy's store goes in `folder`, which nothing else may write.
    pub fn new(study: StudyId, folder: PathBuf) -> Self {
        Self {
            study,
            folder,
            cursor: None,
        }
    }

    /// Brings the copy up to date.
    pub fn update(&mut self, client: &mut Client) -> Result<()> {
        let mut store = Writer::open(&self.folder)?;
        let fetch = client
            .connection
            .fetch(self.study, self.cursor, &mut store, Retry::Briefly);
        self.cursor = client.runtime.block_on(fetch)?;
        Ok(())
    }
}

impl Connection {
    /// Copies the study into `store`. `after` is what the last call for this study and store returned, if there was one.
    pub async fn fetch(
        &mut self,
        id: StudyId,
        after: Option<pb::Cursor>,
        store: &mut Writer,
        retry: Retry<'_, '_>,
    ) -> Result<Option<pb::Cursor>> {
        self.call(retry, async |client| {
            let frames = client
                .fetch(pb::FetchRequest {
                    study: id.to_string(),
                    after,
                })
                .await?
                .into_inner();
            let mut messages = MessageReader::new(frames, MAX_MESSAGE_BYTES);
            let Some(pb::StoredStudy {
                owner,
                plan,
                targets,
                cancelled,
                cursor,
            }) = messages.next().await?
            else {
                return Err(Error::internal("the coordinator sent no study"));
            };
            let (plan, targets): (Plan, Vec<Targets>) = match after {
                Some(_) => (store.reader().study(id)?.plan, Vec::new()),
                None => (
                    // The coordinator may be of an earlier release.
                    swarmsift_store::read_plan(&String::from_utf8_lossy(&plan)).map_err(Error::internal)?,
                    serde_json::from_slice(&targets).map_err(Error::internal)?,
                ),
            };
            store.put_study(id, &owner, &plan, &targets.iter().collect::<Vec<_>>())?;
            if after.is_none() {
                store.discard_damaged(&plan)?;
            }
            if cancelled {
                store.cancel(id)?;
            }

            let (mut runs, mut bytes) = (Vec::new(), 0);
            loop {
                let run: Option<pb::StoredRun> = messages.next().await?;
                if run.is_none() || runs.len() == RUNS_PER_COMMIT || bytes >= BYTES_PER_COMMIT {
                    bytes = 0;
                    store.commit(std::mem::take(&mut runs).iter().map(|(key, change)| (key, change)))?;
                }
                let Some(run) = run else { return Ok(cursor) };
                bytes += run.outcome.as_ref().map_or(0, Stored::encoded_len);
                runs.push(change_of(run)?);
            }
        })
        .await
    }
}

fn change_of(
    pb::StoredRun {
        cell,
        seed,
        outcome,
        judge,
    }: pb::StoredRun,
) -> Result<(RunKey, Change)> {
    let digest = |text: String| text.parse::<Digest>().map_err(Error::internal);
    let (cell, judge) = (digest(cell)?, judge.map(digest).transpose()?);
    let change = match (outcome, judge) {
        (Some(Stored::Finished(run)), None) => Change::Finished(run.into()),
        (Some(Stored::Judged(judgement)), Some(judge)) => Change::Judged { cell, judge, judgement },
        (Some(Stored::Failed(reason)), _) => Change::Failed { reason },
        _ => return Err(Error::internal("the coordinator sent a run without its outcome")),
    };
    let cell = judge.map_or(cell, |judge| judging_cell(cell, judge));
    Ok((RunKey { cell, seed }, change))
}
