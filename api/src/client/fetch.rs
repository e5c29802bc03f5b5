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
use crate::{Error, ErrorKind, Result};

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
        let mut download = Download {
            id,
            after,
            store,
            cursor: None,
            resume: None,
        };
        loop {
            let before = download.resume;
            match self.call(retry, async |client| download.receive(client).await).await {
                // A download that is getting on is resumed, however long it has taken.
                Err(error) if error.kind() == ErrorKind::Connection && download.resume != before => {}
                outcome => return outcome.map(|()| download.cursor),
            }
        }
    }
}

/// One fetch, which may take several connections.
struct Download<'a> {
    id: StudyId,
    after: Option<pb::Cursor>,
    store: &'a mut Writer,
    /// That of the first connection. A later one would pass over runs that finished behind `resume`.
    cursor: Option<pb::Cursor>,
    /// How far the store has got, once it has the study.
    resume: Option<pb::FetchPosition>,
}

impl Download<'_> {
    async fn receive(&mut self, client: &mut swarmsift_proto::Client) -> Result<()> {
        let request = pb::FetchRequest {
            study: self.id.to_string(),
            after: self.after,
            resume: self.resume,
        };
        let mut messages = MessageReader::new(client.fetch(request).await?.into_inner(), MAX_MESSAGE_BYTES);
        let study = (messages.next().await?).ok_or_else(|| Error::internal("the coordinator sent no study"))?;
        if self.resume.is_none() {
            self.store_study(study)?;
        }
        let (mut runs, mut bytes, mut position) = (Vec::new(), 0, self.resume);
        loop {
            let run = messages.next::<pb::StoredRun>().await;
            if !matches!(run, Ok(Some(_))) || runs.len() == RUNS_PER_COMMIT || bytes >= BYTES_PER_COMMIT {
                (self.store).commit(std::mem::take(&mut runs).iter().map(|(key, change)| (key, change)))?;
                (bytes, self.resume) = (0, position);
            }
            let Some(run) = run? else { return Ok(()) };
            bytes += run.outcome.as_ref().map_or(0, Stored::encoded_len);
            position = run.next.or(position);
            runs.push(change_of(run)?);
        }
    }

    fn store_study(&mut self, study: pb::StoredStudy) -> Result<()> {
        let (plan, targets): (Plan, Vec<Targets>) = match self.after {
            Some(_) => (self.store.reader().study(self.id)?.plan, Vec::new()),
            None => (
                // The coordinator may be of an earlier release.
                swarmsift_store::read_plan(&String::from_utf8_lossy(&study.plan)).map_err(Error::internal)?,
                serde_json::from_slice(&study.targets).map_err(Error::internal)?,
            ),
        };
        (self.store).put_study(self.id, &study.owner, &plan, &targets.iter().collect::<Vec<_>>())?;
        if self.after.is_none() {
            self.store.discard_damaged(&plan)?;
        }
        if study.cancelled {
            self.store.cancel(self.id)?;
        }
        (self.cursor, self.resume) = (study.cursor, Some(pb::FetchPosition::default()));
        Ok(())
    }
}

fn change_of(
    pb::StoredRun {
        cell,
        seed,
        outcome,
        judge,
        ..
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
