//! Which datasets each user holds, and how much they store.
//!
//! A dataset has one file, whoever uploaded it. A user holds it only if a study of theirs has it or they have just sent
//! every byte of it, so a hash neither gives access nor shows that somebody else has the data.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use swarmsift_data::Digest;
use swarmsift_store::{Store, StoreError, StoreErrorKind, StoredStudy};
use swarmsift_study::{Plan, StudyId};
use tonic::Status;

use super::auth::Caller;
use super::service::{Service, run_blocking, store_status};
use super::{ADMIN, lock};

/// Uploads that no study has claimed are forgotten once their user has sent nothing for this long.
pub const UNCLAIMED_TTL: Duration = Duration::from_secs(3600);

/// What some studies store. What several of them share is counted once.
#[derive(Default)]
pub struct Usage {
    pub bytes: u64,
    pub studies: usize,
    datasets: HashSet<Digest>,
    cells: HashSet<Digest>,
}

impl Usage {
    /// Each user's usage of the store in a state folder.
    pub fn by_user(state: &Path) -> Result<HashMap<String, Self>, StoreError> {
        match Store::open(state) {
            Err(error) if matches!(error.kind, StoreErrorKind::Missing) => Ok(HashMap::new()),
            store => store.and_then(|store| Self::of_studies(&store, store.studies()?)),
        }
    }

    fn of_studies(store: &Store, studies: Vec<StudyId>) -> Result<HashMap<String, Self>, StoreError> {
        let mut by_user: HashMap<String, Self> = HashMap::new();
        for id in studies {
            let Some(StoredStudy { plan, .. }) = store.intact_study(id)? else {
                continue;
            };
            let Some(user) = plan.user() else { continue };
            let usage = by_user.entry(user.to_owned()).or_default();
            usage.add_inputs(&plan);
            for cell in plan.cells().filter(|&cell| usage.cells.insert(cell)) {
                usage.bytes += store.run_bytes(cell)?;
            }
        }
        Ok(by_user)
    }

    fn add_inputs(&mut self, plan: &Plan) {
        self.studies += 1;
        self.bytes += serde_json::to_vec(plan).expect("a plan serialises").len() as u64;
        for dataset in &plan.datasets {
            self.add_dataset(dataset.digest, dataset.bytes);
        }
    }

    fn add_dataset(&mut self, dataset: Digest, bytes: u64) {
        if self.datasets.insert(dataset) {
            self.bytes = self.bytes.saturating_add(bytes);
        }
    }
}

/// One user's uploads that no study has claimed yet.
struct Unclaimed {
    complete: HashMap<Digest, u64>,
    bytes_under_way: u64,
    last_ended: Instant,
}

impl Unclaimed {
    /// Fails if these and `usage` together are over the limit.
    fn check(&self, mut usage: Usage, limit: Option<u64>) -> Result<(), Status> {
        for (&dataset, &bytes) in &self.complete {
            usage.add_dataset(dataset, bytes);
        }
        let needed = usage.bytes.saturating_add(self.bytes_under_way);
        match limit {
            Some(limit) if needed > limit => Err(Status::resource_exhausted(format!(
                "with this you would store {} on the coordinator, and your limit is {}; \
                 delete a study, or ask the admin for more",
                ByteSize(needed).display().si(),
                ByteSize(limit).display().si()
            ))),
            _ => Ok(()),
        }
    }
}

/// The unclaimed uploads of all users, and of the admin. After a restart there are none, and a client sends them again.
#[derive(Clone, Default)]
pub struct Uploads(Arc<Mutex<HashMap<String, Unclaimed>>>);

impl Uploads {
    pub fn has(&self, user: &str, dataset: Digest) -> bool {
        self.with(user, |unclaimed| unclaimed.complete.contains_key(&dataset))
    }

    /// Hands the datasets of a plan over to its study.
    pub fn claim(&self, plan: &Plan) {
        let is_in_plan = |digest| plan.datasets.iter().any(|dataset| dataset.digest == digest);
        self.with(plan.user().unwrap_or(ADMIN), |unclaimed| {
            unclaimed.complete.retain(|&digest, _| !is_in_plan(digest))
        });
    }

    /// The datasets whose studies may still come.
    pub fn unclaimed(&self) -> HashSet<Digest> {
        let users = self.current();
        users
            .values()
            .flat_map(|unclaimed| unclaimed.complete.keys())
            .copied()
            .collect()
    }

    pub fn reserve(&self, user: &str, dataset: Digest, bytes: u64) -> Reservation {
        self.with(user, |unclaimed| unclaimed.bytes_under_way += bytes);
        Reservation {
            uploads: self.clone(),
            user: user.to_owned(),
            dataset,
            bytes,
        }
    }

    fn current(&self) -> MutexGuard<'_, HashMap<String, Unclaimed>> {
        let mut users = lock(&self.0);
        users.retain(|_, unclaimed| unclaimed.bytes_under_way > 0 || unclaimed.last_ended.elapsed() < UNCLAIMED_TTL);
        users
    }

    fn with<T>(&self, user: &str, action: impl FnOnce(&mut Unclaimed) -> T) -> T {
        let mut users = self.current();
        action(users.entry(user.to_owned()).or_insert_with(|| Unclaimed {
            complete: HashMap::new(),
            bytes_under_way: 0,
            last_ended: Instant::now(),
        }))
    }
}

/// Room for one upload under way. It is given back when this is dropped.
pub struct Reservation {
    uploads: Uploads,
    user: String,
    dataset: Digest,
    bytes: u64,
}

impl Reservation {
    /// Records that the user has sent the whole dataset.
    pub fn complete(self) {
        self.uploads.with(&self.user, |unclaimed| {
            unclaimed.complete.insert(self.dataset, self.bytes)
        });
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.uploads.with(&self.user, |unclaimed| {
            unclaimed.bytes_under_way -= self.bytes;
            unclaimed.last_ended = Instant::now();
        });
    }
}

impl Service {
    /// Makes room for an upload, or fails if it would take the caller over their limit.
    pub async fn reserve_upload(&self, caller: &Caller, dataset: Digest, bytes: u64) -> Result<Reservation, Status> {
        let user = &caller.name;
        let reservation = self.uploads.reserve(user, dataset, bytes);
        if caller.limits.max_storage.is_some() {
            let mut usage = self.usage(user).await?;
            // A second upload of a dataset replaces the first.
            if usage.datasets.contains(&dataset) {
                usage.bytes = usage.bytes.saturating_sub(bytes);
            }
            self.uploads.with(user, |unclaimed| {
                unclaimed.complete.remove(&dataset);
                unclaimed.check(usage, caller.limits.max_storage)
            })?;
        }
        Ok(reservation)
    }

    /// Fails if a study would take its user over their limit. One that was accepted before may always be resumed.
    pub async fn check_storage(&self, caller: &Caller, plan: &Plan) -> Result<(), Status> {
        let (Some(user), Some(limit)) = (caller.user(), caller.limits.max_storage) else {
            return Ok(());
        };
        if self.study_name(caller, plan.id(user)).await.is_ok() {
            return Ok(());
        }
        let mut usage = self.usage(user).await?;
        usage.add_inputs(plan);
        self.uploads.with(user, |unclaimed| unclaimed.check(usage, Some(limit)))
    }

    async fn usage(&self, user: &str) -> Result<Usage, Status> {
        let (name, state) = (user.to_owned(), self.state.clone());
        let studies = self.engine.call(move |engine| engine.studies_of(&name)).await?;
        let read = move || Usage::of_studies(&Store::open(&state)?, studies);
        let mut by_user = run_blocking(move || read().map_err(store_status)).await?;
        Ok(by_user.remove(user).unwrap_or_default())
    }
}
