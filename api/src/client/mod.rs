//! The client of a coordinator.

mod connection;
mod fetch;
mod health;
mod submit;

use std::path::Path;
use std::time::Duration;

use connection::{Connection, Retry};
pub use fetch::Mirror;
use swarmsift_proto::{Contact, pb};
use swarmsift_report::access::Access;
use swarmsift_store::{Store, Writer};
use swarmsift_study::StudyId;
use swarmsift_study::status::{ClusterStatus, StudyState, StudyStatus, UnderWay};
use swarmsift_text::{count, did_you_mean, printable};

use crate::observer::SharedObserver;
use crate::runtime::Runtime;
use crate::study::open_store;
use crate::{Error, Event, Observer, Result, Results, Study};

/// The fewest digits of an id that name a study.
const MIN_ID_DIGITS: usize = 4;

/// Submits, follows, fetches and removes the studies on a cluster.
///
/// Calls that take an [`Observer`] fail soon if the coordinator is not there at first. Once it has answered, they outlast
/// its restarts. The other calls keep trying for two seconds.
///
/// ```no_run
/// use swarmsift::{Client, Contact, Study, default_owner};
///
/// let mut client = Client::new(Contact { access_file: "access.json".into(), address: None })?;
/// let id = client.submit(&Study::from_file("study.toml")?, &default_owner(), &mut ())?;
/// client.wait(id, &mut ())?;
/// let results = client.fetch(id, Some("results".as_ref()), &mut ())?;
/// println!("{}", results.summary()?);
/// # Ok::<(), swarmsift::Error>(())
/// ```
pub struct Client {
    connection: Connection,
    timeout: Duration,
    runtime: Runtime,
}

impl Client {
    /// It dials on the first call.
    pub fn new(contact: Contact) -> Result<Self> {
        Ok(Self {
            connection: Connection::new(contact),
            timeout: Duration::MAX,
            runtime: Runtime::new()?,
        })
    }

    /// Makes short calls, such as [`Client::status`], give up after this long. A frozen coordinator is otherwise noticed
    /// only after 20 seconds.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// The coordinator's studies and workers.
    pub fn status(&mut self) -> Result<ClusterStatus> {
        self.short_call(async |connection| connection.status(None, Retry::Briefly).await)
    }

    /// A study by its id, the start of its id, or its name.
    ///
    /// Among several of one name, `owner`'s own come first, and then those in the `preferred` state. If that leaves a
    /// doubt, the error lists them.
    pub fn find(&mut self, wanted: &str, owner: &str, preferred: Option<StudyState>) -> Result<StudyStatus> {
        let studies = self.status()?.studies;
        let has_id = |study: &StudyStatus| wanted.len() >= MIN_ID_DIGITS && study.id.to_string().starts_with(wanted);
        let mut meant: Vec<&StudyStatus> = studies
            .iter()
            .filter(|study| study.name == wanted || has_id(study))
            .collect();
        let priority = |study: &StudyStatus| (study.owner == owner, Some(study.state) == preferred);
        let highest = meant.iter().map(|study| priority(study)).max();
        meant.retain(|study| Some(priority(study)) == highest);
        match meant[..] {
            [only] => Ok(only.clone()),
            [] => {
                let hint = did_you_mean(wanted, studies.iter().map(|study| study.name.as_str()));
                Err(Error::invalid(format!(
                    "the coordinator has no study `{wanted}`; {}",
                    printable(&hint)
                )))
            }
            _ => {
                let line = |study: &&StudyStatus| {
                    let (runs, owner) = (count(study.runs, "run"), printable(&study.owner));
                    format!("\n  {}  {}, {runs}, by {owner}", study.id, study.state)
                };
                let lines: String = meant.iter().map(line).collect();
                Err(Error::invalid(format!(
                    "`{wanted}` could be any of these, oldest first; give its id:{lines}"
                )))
            }
        }
    }

    /// Uploads the datasets that the coordinator lacks, and starts the study.
    ///
    /// The same study from the same owner is one study: submitting it again resumes it and retries its failed runs.
    pub fn submit(&mut self, study: &Study, owner: &str, observer: &mut dyn Observer) -> Result<StudyId> {
        let id = self.long_call(observer, async |connection, observer| {
            connection.submit(study, owner, Retry::Forever(observer)).await
        })?;
        observer.notify(Event::Submitted {
            id,
            name: &study.plan.name,
            runs: study.plan.run_count(),
        });
        Ok(id)
    }

    /// Reports progress until every run of the study has finished or failed.
    pub fn wait(&mut self, id: StudyId, observer: &mut dyn Observer) -> Result<StudyStatus> {
        self.long_call(observer, async |connection, observer| {
            loop {
                let status = connection.status(Some(id), Retry::Forever(observer)).await?;
                match status.studies.first() {
                    Some(study) if study.state == StudyState::Finished => return Ok(study.clone()),
                    Some(study) if study.state == StudyState::Running => observer.progress(study, &status),
                    other => {
                        return Err(Error::Abandoned {
                            study: id,
                            state: other.map(|study| study.state),
                        });
                    }
                }
            }
        })
    }

    /// Downloads the study with as many runs as it has so far: into the results folder `out`, or else into memory.
    ///
    /// It is not known here who may read the data, so only you can read the files, unless the folder has the study already.
    pub fn fetch(&mut self, id: StudyId, out: Option<&Path>, observer: &mut dyn Observer) -> Result<Results> {
        let has_study = out.is_some_and(|out| Store::open(out).is_ok_and(|store| store.study(id).is_ok()));
        let access = if has_study {
            Access::default()
        } else {
            Access::private()
        };
        let mut store = open_store(out, &access)?;
        self.fetch_into(id, &mut store, observer)?;
        Results::conclude(store.into_reader(), id, out)
    }

    pub(crate) fn fetch_into(&mut self, id: StudyId, store: &mut Writer, observer: &mut dyn Observer) -> Result<()> {
        self.long_call(observer, async |connection, observer| {
            connection
                .fetch(id, None, store, Retry::Forever(observer))
                .await
                .map(drop)
        })
    }

    /// How the study's unfinished runs stood at their last checkpoints.
    pub fn under_way(&mut self, id: StudyId) -> Result<UnderWay> {
        let reply = self.request(async |grpc| Ok(grpc.under_way(pb::StudyName { study: id.into() }).await?))?;
        serde_json::from_slice(&reply.get_ref().json).map_err(Error::internal)
    }

    /// Stops a study, and keeps its finished runs. Unless `requester` is its owner, that takes `force`.
    pub fn cancel(&mut self, id: StudyId, requester: &str, force: bool) -> Result<()> {
        self.request(async |grpc| Ok(grpc.cancel(change(id, requester, force)).await?))
            .map(drop)
    }

    /// Removes a study, with the runs and data that no other uses. Unless `requester` is its owner, that takes `force`.
    pub fn delete(&mut self, id: StudyId, requester: &str, force: bool) -> Result<()> {
        self.request(async |grpc| Ok(grpc.delete(change(id, requester, force)).await?))
            .map(drop)
    }

    fn request<T>(&mut self, attempt: impl AsyncFnMut(&mut swarmsift_proto::Client) -> Result<T>) -> Result<T> {
        self.short_call(async |connection| connection.call(Retry::Briefly, attempt).await)
    }

    fn short_call<T>(&mut self, call: impl AsyncFnOnce(&mut Connection) -> Result<T>) -> Result<T> {
        let outcome = self.runtime.block_on(within(self.timeout, call(&mut self.connection)));
        if outcome.is_err() {
            self.connection.hang_up();
        }
        outcome
    }

    fn long_call<T>(
        &mut self,
        observer: &mut dyn Observer,
        call: impl AsyncFnOnce(&mut Connection, &SharedObserver) -> Result<T>,
    ) -> Result<T> {
        if !self.connection.has_answered {
            self.status()?;
        }
        let observer = SharedObserver::new(observer);
        self.runtime.block_on(async {
            tokio::select! {
                outcome = call(&mut self.connection, &observer) => outcome,
                () = observer.cancelled() => Err(Error::Detached),
            }
        })
    }
}

async fn within<T>(timeout: Duration, call: impl Future<Output = Result<T>>) -> Result<T> {
    let outcome = tokio::time::timeout(timeout, call).await;
    outcome.map_err(|_| Error::Disconnected("the coordinator does not answer".to_owned()))?
}

fn change(study: StudyId, requester: &str, force: bool) -> pb::StudyChange {
    pb::StudyChange {
        study: study.into(),
        requester: requester.to_owned(),
        force,
    }
}
