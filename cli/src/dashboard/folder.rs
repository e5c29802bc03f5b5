//! A results folder as the dashboard's source.
//!
//! `run` has no status service, and even testing its lock could block a `run` that starts at that moment. So progress
//! is read from the store's rows, the rate from how they grow, and liveness from the files' modification times.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use swarmsift::StudyId;
use swarmsift::status::{ClusterStatus, StudyState, StudyStatus};
use swarmsift::store::{FILE_NAME, LOCK_NAME, Store, StoredStudy};

use super::{Snapshot, Throttle};
use crate::error::{OrFail, Result};

/// A `run` touches its heartbeat every few seconds. After this long without one, it seems to have stopped.
const HEARTBEAT_TIMEOUT: Duration = Duration::from_secs(15);
/// The period over which the rate of finished runs is measured.
const RATE_WINDOW: Duration = Duration::from_secs(600);
const STARTUP_TIMEOUT: Duration = Duration::from_secs(3);

pub struct FolderWatcher(Arc<Mutex<FolderState>>);

impl FolderWatcher {
    /// Gives a `run` that was started at the same moment a little time to store its study.
    pub async fn wait_for_store(folder: &Path) -> Self {
        let started = Instant::now();
        while open(folder).is_err() && started.elapsed() < STARTUP_TIMEOUT {
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        Self(Arc::new(Mutex::new(FolderState::new(folder))))
    }

    pub async fn poll(&self) -> Result<Snapshot> {
        let state = self.0.clone();
        let poll = move || state.lock().unwrap_or_else(PoisonError::into_inner).poll();
        tokio::task::spawn_blocking(poll).await.or_fail()?
    }
}

struct FolderState {
    folder: PathBuf,
    /// The store's modification time when its runs were last counted.
    store_modified: Option<SystemTime>,
    /// The modification time of the lock file, which is the heartbeat, at that moment.
    heartbeat_modified: Option<SystemTime>,
    /// When either last changed, by this machine's clock: a file server's may be off.
    last_activity: SystemTime,
    /// A study's id is a hash of its plan, so these never go stale.
    plans: HashMap<StudyId, StoredStudy>,
    studies: Vec<StudyStatus>,
    eta: EtaEstimator,
    throttle: Throttle,
}

impl FolderState {
    fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            store_modified: None,
            heartbeat_modified: None,
            last_activity: SystemTime::now(),
            plans: HashMap::new(),
            studies: Vec::new(),
            eta: EtaEstimator::default(),
            throttle: Throttle::new(),
        }
    }

    fn poll(&mut self) -> Result<Snapshot> {
        let now = SystemTime::now();
        let [modified, heartbeat_modified] =
            [FILE_NAME, LOCK_NAME].map(|name| self.folder.join(name).metadata().and_then(|file| file.modified()).ok());
        let last_activity = match self.store_modified {
            None => modified.max(heartbeat_modified).map_or(now, |latest| latest.min(now)),
            store_modified if (store_modified, self.heartbeat_modified) != (modified, heartbeat_modified) => now,
            _ => self.last_activity,
        };
        let silent_for = last_activity
            .elapsed()
            .ok()
            .filter(|&silence| silence >= HEARTBEAT_TIMEOUT);
        // File times can be coarse, so counting goes on for a while after the last change.
        if self.store_modified.is_none() || (silent_for.is_none() && self.throttle.is_ready()) {
            self.studies = self.throttle.run(|| read_statuses(&self.folder, &mut self.plans))?;
            (self.store_modified, self.heartbeat_modified, self.last_activity) =
                (modified, heartbeat_modified, last_activity);
        }
        if silent_for.is_some() {
            self.eta = EtaEstimator::default();
        }
        let mut studies = self.studies.clone();
        if let Some(latest) = studies.last_mut().filter(|latest| latest.state == StudyState::Running) {
            latest.seconds_left = self.eta.seconds_left(latest, Instant::now());
        }
        Ok(Snapshot {
            status: ClusterStatus {
                studies,
                ..ClusterStatus::default()
            },
            source_error: None,
            is_refused: false,
            silent_for,
            modified: self.store_modified,
        })
    }
}

/// The store and its latest study.
fn open(folder: &Path) -> Result<(Store, StudyId)> {
    let store = Store::open(folder)?;
    let latest = store.latest_study()?;
    Ok((store, latest))
}

/// The status of each study in the folder. Only the latest can be running; unfinished ones before it count as
/// cancelled.
fn read_statuses(folder: &Path, plans: &mut HashMap<StudyId, StoredStudy>) -> Result<Vec<StudyStatus>> {
    let (store, latest) = open(folder)?;
    let status = |id| {
        let StoredStudy { owner, plan, .. } = match plans.entry(id) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => match store.intact_study(id)? {
                Some(study) => new.insert(study),
                None => return Ok(StudyStatus::damaged(id)),
            },
        };
        let unfinished = store.unfinished(plan)?;
        let state = if id == latest {
            StudyState::Running
        } else {
            StudyState::Cancelled
        };
        let (judgements, _) = store.judging_progress(plan, &unfinished)?;
        Ok(StudyStatus::new(
            id,
            owner.clone(),
            plan,
            &unfinished,
            judgements,
            || state,
        ))
    };
    store.studies()?.into_iter().map(status).collect()
}

/// Estimates a study's time left from how fast its runs ended recently.
#[derive(Default)]
struct EtaEstimator {
    study: Option<StudyId>,
    /// The number of remaining runs at each moment that it changed.
    remaining: VecDeque<(Instant, usize)>,
}

impl EtaEstimator {
    fn seconds_left(&mut self, study: &StudyStatus, now: Instant) -> Option<f64> {
        let remaining = study.runs - study.finished - study.failed;
        if self.study.replace(study.id) != Some(study.id)
            || self.remaining.back().is_some_and(|&(_, last)| last < remaining)
        {
            self.remaining.clear();
        }
        if self.remaining.back().is_none_or(|&(_, last)| last > remaining) {
            self.remaining.push_back((now, remaining));
        }
        while self.remaining.len() > 2 && now - self.remaining[0].0 > RATE_WINDOW {
            self.remaining.pop_front();
        }
        let (then, before) = self.remaining[0];
        (before > remaining).then(|| (now - then).as_secs_f64() * remaining as f64 / (before - remaining) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_rate_and_starts_over_when_runs_are_redone() {
        let (mut eta, start) = (EtaEstimator::default(), Instant::now());
        let estimates = [(0, 20), (5, 20), (10, 40), (20, 60), (30, 0), (40, 50)].map(|(second, finished)| {
            let (id, name, owner, state) = ("1".parse().unwrap(), String::new(), String::new(), StudyState::Running);
            let study = StudyStatus {
                id,
                name,
                owner,
                state,
                runs: 100,
                finished,
                failed: 0,
                judgements: Default::default(),
                seconds_left: None,
                missing_code: Vec::new(),
                missing_algorithms: Vec::new(),
                memory_needed: None,
            };
            eta.seconds_left(&study, start + Duration::from_secs(second))
        });
        assert_eq!(estimates, [None, None, Some(30.0), Some(20.0), None, Some(10.0)]);
    }
}
