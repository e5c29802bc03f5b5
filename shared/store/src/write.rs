//! Changing a store.

use std::collections::HashSet;
use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use rusqlite::{Connection, Transaction, TransactionBehavior, params};
use swarmsift_data::{Digest, Targets};
use swarmsift_study::{EncodedRun, Judgement, Plan, RunKey, StudyId, judging_cell};

use crate::{FILE_NAME, LOCK_NAME, Store, StoreError, StoreErrorKind, checksum, file, schema, within};

/// How long a change waits for readers before the writer moves to a copy of the database.
const READER_TIMEOUT: Duration = Duration::from_secs(1);

/// What happened to a run, or to a judging under its [`Plan::judging_key`].
pub enum Change {
    Finished(EncodedRun),
    Failed {
        reason: String,
    },
    Checkpoint {
        build: String,
        state: Vec<u8>,
    },
    /// An encoded judgement of a run of `cell`.
    Judged {
        cell: Digest,
        judge: Digest,
        judgement: Vec<u8>,
    },
}

/// The one process that may change a store. Every change is a transaction, on disk when its call returns.
pub struct Writer {
    store: Store,
    /// The operating system frees this lock when its holder ends, however it ends.
    lock: Option<File>,
}

impl Writer {
    /// Makes the folder and its store if they are not there.
    pub fn open(folder: &Path) -> Result<Self, StoreError> {
        within(folder, || {
            fs::create_dir_all(folder)?;
            let lock = File::options().create(true).append(true).open(folder.join(LOCK_NAME))?;
            lock.try_lock()?;
            file::remove_leftovers(folder);
            // Only if it is missing: closing a file drops every lock that this process has on it.
            if folder.join(FILE_NAME).symlink_metadata().is_err() {
                File::create_new(folder.join(FILE_NAME))?;
            }
            Ok(Self {
                store: Store::connect(folder)?,
                lock: Some(lock),
            })
        })?
        .migrated()
    }

    /// A store that lasts only as long as it is open, and touches no disk.
    pub fn in_memory() -> Result<Self, StoreError> {
        let store = within(Path::new("memory"), Store::in_memory)?;
        Self { store, lock: None }.migrated()
    }

    fn migrated(mut self) -> Result<Self, StoreError> {
        // A database that is not ours is refused here, before anything could try to mend it.
        self.store.query(schema::version)?;
        self.exclusively(schema::migrate)?;
        Ok(self)
    }

    /// The same store, for reading.
    pub fn reader(&self) -> &Store {
        &self.store
    }

    /// Gives up the right to write, so that another process can have it.
    pub fn into_reader(self) -> Store {
        self.store
    }

    /// Tells those who watch the folder that work goes on, though a long step stores nothing. No result depends on it.
    pub fn touch_heartbeat(&self) {
        if let Some(lock) = &self.lock {
            _ = lock.set_modified(SystemTime::now());
        }
    }

    /// Makes this the latest study, and forgets that it was cancelled or that any run or judge failed.
    /// `targets` are those of the plan's datasets, in order; they may be left out if the study is already here.
    pub fn put_study(&mut self, id: StudyId, owner: &str, plan: &Plan, targets: &[&Targets]) -> Result<(), StoreError> {
        let (id, json) = (id.to_string(), serde_json::to_string(plan).expect("a plan serialises"));
        let checksum = checksum::of(&[id.as_bytes(), owner.as_bytes(), json.as_bytes()]);
        let cells = plan.stored_cells().collect();
        self.change(|change| {
            change.execute(
                "REPLACE INTO studies VALUES (?, (SELECT coalesce(max(position), 0) + 1 FROM studies), ?, 0, ?, ?)",
                params![id, owner, json, checksum],
            )?;
            for (dataset, targets) in plan.datasets.iter().zip(targets) {
                let digest = dataset.digest.to_string();
                let targets = rmp_serde::to_vec_named(targets).expect("targets serialise");
                let checksum = checksum::of(&[digest.as_bytes(), &targets]);
                change.execute(
                    "REPLACE INTO datasets VALUES (?, ?, ?)",
                    params![digest, targets, checksum],
                )?;
            }
            delete_cells(change, &["failures"], &cells)
        })
    }

    /// Marks a study as cancelled. Its runs stay.
    pub fn cancel(&mut self, id: StudyId) -> Result<(), StoreError> {
        self.change(|change| {
            change.execute("UPDATE studies SET cancelled = 1 WHERE id = ?", [id.to_string()])?;
            Ok(())
        })
    }

    /// Records all of `changes` or none. A finished run is never replaced.
    pub fn commit<'a>(
        &mut self,
        changes: impl IntoIterator<Item = (&'a RunKey, &'a Change)>,
    ) -> Result<(), StoreError> {
        let mut changes = Vec::from_iter(changes);
        // Runs are read cell by cell, so this keeps those that are read together on the same pages.
        changes.sort_by_key(|(run, _)| (run.cell, run.seed));
        self.change(|transaction| {
            // Zeroing each replaced checkpoint would double the writes.
            transaction.pragma_update(None, "secure_delete", "FAST")?;
            for &(&run, change) in &changes {
                let (cell, seed) = (run.cell.0, run.seed as i64);
                let execute = |sql, values: &[&dyn rusqlite::ToSql]| transaction.prepare_cached(sql)?.execute(values);
                execute(
                    "DELETE FROM checkpoints WHERE cell = ? AND seed = ?",
                    params![cell, seed],
                )?;
                execute("DELETE FROM failures WHERE cell = ? AND seed = ?", params![cell, seed])?;
                match change {
                    Change::Finished(EncodedRun { result, detail }) => {
                        let sql =
                            "INSERT OR IGNORE INTO runs (cell, seed, result, detail, checksum) VALUES (?, ?, ?, ?, ?)";
                        execute(
                            sql,
                            params![cell, seed, result, detail, checksum::of_run(run, result, detail)],
                        )
                    }
                    Change::Judged { cell, judge, judgement } => execute(
                        "REPLACE INTO judgements (cell, seed, judge, judgement, checksum) VALUES (?, ?, ?, ?, ?)",
                        params![
                            cell.0,
                            seed,
                            judge.0,
                            judgement,
                            checksum::of_run(RunKey { cell: *cell, ..run }, &judge.0, judgement)
                        ],
                    ),
                    Change::Failed { reason } => {
                        execute("INSERT INTO failures VALUES (?, ?, ?)", params![cell, seed, reason])
                    }
                    Change::Checkpoint { build, state } => execute(
                        "INSERT INTO checkpoints VALUES (?, ?, ?, ?, ?)",
                        params![cell, seed, build, state, checksum::of_run(run, build.as_bytes(), state)],
                    ),
                }?;
            }
            Ok(())
        })
    }

    /// Stores a judge's score of a finished run.
    pub fn put_judgement(&mut self, run: RunKey, judge: Digest, judgement: &Judgement) -> Result<(), StoreError> {
        let (cell, judgement) = (run.cell, judgement.encode());
        let key = RunKey {
            cell: judging_cell(cell, judge),
            ..run
        };
        self.commit([(&key, &Change::Judged { cell, judge, judgement })])
    }

    /// Drops these runs, so that they are computed again.
    pub fn forget(&mut self, runs: impl IntoIterator<Item = RunKey>) -> Result<(), StoreError> {
        let runs = Vec::from_iter(runs);
        if runs.is_empty() {
            return Ok(());
        }
        self.change(|change| {
            for run in &runs {
                for table in ["runs", "checkpoints", "judgements"] {
                    let mut delete =
                        change.prepare_cached(&format!("DELETE FROM {table} WHERE cell = ? AND seed = ?"))?;
                    delete.execute(params![run.cell.0, run.seed as i64])?;
                }
            }
            Ok(())
        })
    }

    /// Runs `work` as one transaction. What it deletes is overwritten with zeros.
    pub(crate) fn change(
        &mut self,
        mut work: impl FnMut(&Transaction) -> Result<(), StoreErrorKind>,
    ) -> Result<(), StoreError> {
        self.exclusively(|connection| {
            connection.pragma_update(None, "secure_delete", "ON")?;
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
            work(&transaction)?;
            Ok(transaction.commit()?)
        })
    }

    /// Runs `work`, which changes the database. If a reader holds it up, or SQLite finds its own structures damaged, the
    /// database is replaced by a copy, and `work` runs again on that.
    pub(crate) fn exclusively(
        &mut self,
        mut work: impl FnMut(&mut Connection) -> Result<(), StoreErrorKind>,
    ) -> Result<(), StoreError> {
        let store = &self.store;
        within(store.name(), || {
            let mut is_rebuilt = false;
            loop {
                store.follow_link()?;
                let connection = &mut *store.connection.borrow_mut();
                connection.busy_timeout(READER_TIMEOUT)?;
                let outcome = work(connection);
                let is_only_read = matches!(outcome, Err(StoreErrorKind::Busy)) && !has_other_writer(connection);
                connection.busy_timeout(file::LOCK_TIMEOUT)?;
                match (outcome, &store.folder) {
                    (Err(StoreErrorKind::Busy), Some(folder)) if is_only_read => {
                        match file::replace(folder, connection) {
                            Ok(()) => tracing::info!("a reader kept the store locked, so work goes on in a copy"),
                            Err(error) => {
                                tracing::warn!("a reader keeps the store locked, and no copy can be made: {error}");
                                wait_until_unlocked(connection)?;
                            }
                        }
                    }
                    (Err(StoreErrorKind::Busy), _) => wait_until_unlocked(connection)?,
                    (Err(StoreErrorKind::Damaged(cause)), Some(folder)) if !is_rebuilt => {
                        tracing::warn!("the store is damaged, and is rebuilt from what can be read: {cause}");
                        file::replace(folder, connection)?;
                        is_rebuilt = true;
                    }
                    (outcome, _) => return outcome,
                }
            }
        })
    }
}

/// Whether another program is in the middle of a change, which a copy would lose.
fn has_other_writer(connection: &Connection) -> bool {
    connection.execute_batch("BEGIN IMMEDIATE; ROLLBACK").is_err()
}

/// Waits, up to the connection's timeout, until no other program has a lock.
fn wait_until_unlocked(connection: &Connection) -> Result<(), StoreErrorKind> {
    Ok(connection.execute_batch("BEGIN EXCLUSIVE; ROLLBACK")?)
}

pub(crate) fn delete_cells(
    change: &Transaction,
    tables: &[&str],
    cells: &HashSet<Digest>,
) -> Result<(), StoreErrorKind> {
    for cell in cells {
        for table in tables {
            change
                .prepare_cached(&format!("DELETE FROM {table} WHERE cell = ?"))?
                .execute([cell.0])?;
        }
    }
    Ok(())
}
