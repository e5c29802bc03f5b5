//! Opening a store, and reading its studies.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use swarmsift_data::{Digest, Targets};
use swarmsift_study::{Plan, StudyId};

use crate::{FILE_NAME, StoreError, StoreErrorKind, checksum, copy, file, format1, schema, within};

/// A study as the store has it.
pub struct StoredStudy {
    pub id: StudyId,
    pub owner: String,
    pub cancelled: bool,
    pub plan: Plan,
}

/// Reads a store, also while another process writes it. Each call is one short query, so the writer never waits long.
pub struct Store {
    /// `None` for a store in memory.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) connection: RefCell<Connection>,
    /// What [`file::current_copy`] gave just before the connection was made.
    copy: RefCell<Option<PathBuf>>,
}

impl Store {
    /// Opens the store in `folder`, and changes nothing there.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        let store = within(folder, || {
            // Connecting to an empty file would set it up, and that is for its writer to do.
            if !folder
                .join(FILE_NAME)
                .metadata()
                .is_ok_and(|file| file.is_file() && file.len() > 0)
            {
                return Err(StoreErrorKind::Missing);
            }
            Self::connect(folder)
        })?;
        store.query(|connection| match schema::version(connection)? {
            0 => Err(StoreErrorKind::Missing),
            _ => Ok(()),
        })?;
        Ok(store)
    }

    pub(crate) fn connect(folder: &Path) -> Result<Self, StoreErrorKind> {
        loop {
            let copy = file::current_copy(folder);
            let connection = file::connect(folder);
            if copy == file::current_copy(folder) {
                return Ok(Self {
                    folder: Some(folder.to_owned()),
                    connection: connection?.into(),
                    copy: copy.into(),
                });
            }
        }
    }

    pub(crate) fn in_memory() -> Result<Self, StoreErrorKind> {
        Ok(Self {
            folder: None,
            connection: Connection::open_in_memory()?.into(),
            copy: None.into(),
        })
    }

    /// The path of its database, unless it is in memory.
    pub fn file(&self) -> Option<PathBuf> {
        Some(self.folder.as_ref()?.join(FILE_NAME))
    }

    /// Whether `folder` is the one that holds it.
    pub fn is_in(&self, folder: &Path) -> bool {
        let own = self.folder.as_ref().and_then(|own| own.canonicalize().ok());
        own.is_some() && own == folder.canonicalize().ok()
    }

    /// Every study, oldest first.
    pub fn studies(&self) -> Result<Vec<StudyId>, StoreError> {
        self.parsed("SELECT id FROM studies ORDER BY position")
    }

    /// The datasets that its studies use.
    pub fn datasets(&self) -> Result<HashSet<Digest>, StoreError> {
        self.parsed("SELECT digest FROM datasets")
    }

    /// The study last run or fetched into this folder, which is the one that its files show.
    pub fn latest_study(&self) -> Result<StudyId, StoreError> {
        let latest = self.studies()?.pop();
        within(self.name(), || latest.ok_or(StoreErrorKind::Missing))
    }

    pub fn study(&self, id: StudyId) -> Result<StoredStudy, StoreError> {
        self.query(|connection| {
            let (key, checksum) = (id.to_string(), schema::checksum_column(connection)?);
            let sql = format!("SELECT owner, plan, {checksum}, cancelled IS NOT 0 FROM studies WHERE id = ?");
            let mut query = connection.prepare(&sql)?;
            let mut rows = query.query([&key])?;
            let row = rows.next()?.ok_or(StoreErrorKind::NoStudy(id))?;
            let read = || {
                let (owner, plan) = (row.get_ref(0).ok()?.as_str().ok()?, row.get_ref(1).ok()?.as_str().ok()?);
                let actual = checksum::of(&[key.as_bytes(), owner.as_bytes(), plan.as_bytes()]);
                checksum::holds(row.get_ref(2).ok()?, actual, || true).then_some(())?;
                Some(StoredStudy {
                    id,
                    owner: owner.to_owned(),
                    cancelled: row.get(3).ok()?,
                    plan: format1::read_plan(plan).ok()?,
                })
            };
            read().ok_or(StoreErrorKind::DamagedStudy(id))
        })
    }

    /// The study, or `None` if it is damaged.
    pub fn intact_study(&self, id: StudyId) -> Result<Option<StoredStudy>, StoreError> {
        match self.study(id) {
            Err(error) if error.is_damage() || matches!(error.kind, StoreErrorKind::NoStudy(_)) => Ok(None),
            study => study.map(Some),
        }
    }

    pub fn targets(&self, dataset: Digest) -> Result<Targets, StoreError> {
        self.query(|connection| {
            let (key, checksum) = (dataset.to_string(), schema::checksum_column(connection)?);
            let mut query =
                connection.prepare(&format!("SELECT targets, {checksum} FROM datasets WHERE digest = ?"))?;
            let mut rows = query.query([&key])?;
            let targets = rows.next()?.and_then(|row| {
                let bytes = row.get_ref(0).ok()?.as_blob().ok()?;
                checksum::holds(row.get_ref(1).ok()?, checksum::of(&[key.as_bytes(), bytes]), || true).then_some(())?;
                rmp_serde::from_slice(bytes).ok()
            });
            targets.ok_or(StoreErrorKind::DamagedTargets)
        })
    }

    /// Copies the store into the empty file `to`, without holding up its writer. The copy has all that was stored before
    /// the call, and is on disk when it returns.
    pub fn copy_to(&self, to: &Path) -> Result<(), StoreError> {
        self.query(|connection| {
            std::fs::File::options().write(true).truncate(true).open(to)?;
            copy::database(connection, to)
        })
    }

    /// The first column of each row. A value that does not parse is damaged, and is left out.
    fn parsed<T: std::str::FromStr, All: FromIterator<T>>(&self, sql: &str) -> Result<All, StoreError> {
        self.query(|connection| {
            let mut query = connection.prepare(sql)?;
            let values = query.query_map([], |row| {
                Ok(row.get_ref(0)?.as_str().ok().and_then(|text| text.parse().ok()))
            })?;
            Ok(values.filter_map(Result::transpose).collect::<Result<_, _>>()?)
        })
    }

    /// What errors call it.
    pub(crate) fn name(&self) -> &Path {
        self.folder.as_deref().unwrap_or(Path::new("the results in memory"))
    }

    /// Runs `read` on the current database. It is tried again if it fails because the writer has replaced the file, which
    /// a network file system then takes away.
    pub(crate) fn query<T>(&self, read: impl Fn(&Connection) -> Result<T, StoreErrorKind>) -> Result<T, StoreError> {
        within(self.name(), || {
            self.follow_link()?;
            loop {
                let outcome = read(&self.connection.borrow());
                if outcome.is_ok() || !self.follow_link()? {
                    return outcome;
                }
            }
        })
    }

    /// Connects again if the database's file has been replaced, and returns whether it has.
    pub(crate) fn follow_link(&self) -> Result<bool, StoreErrorKind> {
        let Some(folder) = &self.folder else { return Ok(false) };
        if file::current_copy(folder).is_none_or(|copy| Some(copy) == *self.copy.borrow()) {
            return Ok(false);
        }
        let current = Self::connect(folder)?;
        self.connection.swap(&current.connection);
        self.copy.swap(&current.copy);
        Ok(true)
    }
}
