//! Reading runs, judgements and checkpoints. None is given out unless its checksum holds.

use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

use rusqlite::{Connection, MAIN_DB, Params, params};
use serde::de::DeserializeOwned;
use swarmsift_data::Digest;
use swarmsift_study::status::{RunStatus, UnderWay};
use swarmsift_study::{EncodedRun, Judgement, Plan, RunDetail, RunId, RunKey, RunResult};

use crate::{Store, StoreError, StoreErrorKind, checksum, schema};

/// The reason given for a run that counts as failed because it is damaged.
pub const DAMAGED_RUN: &str = "its stored result is damaged; run or submit the study again, and it is computed anew";

/// A page of runs or judgements ends once it has this size.
const LIST_PAGE_BYTES: usize = 1 << 20;

/// Values of a cell's runs, each with its seed.
pub type BySeed<T> = Vec<(u64, T)>;

/// A table that is keyed by cell and seed, and the two columns that its checksum covers besides.
#[derive(Clone, Copy)]
pub(crate) struct RunTable {
    pub name: &'static str,
    columns: &'static str,
    /// Checks a row that has no checksum.
    is_well_formed: fn(&[u8], &[u8]) -> bool,
}

pub(crate) const RUNS: RunTable = RunTable {
    name: "runs",
    columns: "result, detail",
    is_well_formed: |result, detail| decode::<RunResult>(result).is_some() && decode::<RunDetail>(detail).is_some(),
};
pub(crate) const JUDGEMENTS: RunTable = RunTable {
    name: "judgements",
    columns: "judge, judgement",
    is_well_formed: |_, _| false,
};
const CHECKPOINTS: RunTable = RunTable {
    name: "checkpoints",
    columns: "build, state",
    is_well_formed: |_, _| false,
};

/// A row of a [`RunTable`].
pub(crate) struct StoredRow<'a> {
    pub rowid: i64,
    pub seed: u64,
    /// Its two columns, or `None` if it is damaged.
    pub columns: Option<(&'a [u8], &'a [u8])>,
}

impl RunTable {
    /// Visits by seed the rows of `cell` that meet `condition`. `values` are the cell and those of the condition.
    ///
    /// Each row is read by a query of its own, so one that SQLite cannot read hides no other.
    pub fn scan(
        self,
        connection: &Connection,
        cell: Digest,
        (condition, values): (&str, impl Params),
        mut visit: impl FnMut(StoredRow) -> ControlFlow<()>,
    ) -> Result<(), StoreErrorKind> {
        let Self { name, columns, .. } = self;
        let sql = format!("SELECT rowid, seed FROM {name} WHERE cell = ? {condition} ORDER BY seed");
        let mut list = connection.prepare_cached(&sql)?;
        let mut keys = list.query(values)?;
        let mut prepared = None;
        while let Some(key) = keys.next()? {
            let read = match &mut prepared {
                Some(read) => read,
                None => {
                    let checksum = schema::checksum_column(connection)?;
                    let sql = format!("SELECT {columns}, {checksum} FROM {name} WHERE rowid = ?");
                    prepared.insert(connection.prepare_cached(&sql)?)
                }
            };
            let (rowid, seed) = (key.get(0)?, key.get::<_, i64>(1)? as u64);
            let mut rows = read.query([rowid])?;
            let row = match rows.next().map_err(StoreErrorKind::from) {
                Err(StoreErrorKind::Damaged(_)) => None,
                row => row?,
            };
            let columns = row.and_then(|row| {
                let [first, second] = [0, 1].map(|column| row.get_ref_unwrap(column).as_bytes().ok());
                let (first, second) = first.zip(second)?;
                let actual = checksum::of_run(RunKey { cell, seed }, first, second);
                checksum::holds(row.get_ref_unwrap(2), actual, || (self.is_well_formed)(first, second))
                    .then_some((first, second))
            });
            if visit(StoredRow { rowid, seed, columns }).is_break() {
                break;
            }
        }
        Ok(())
    }
}

impl Store {
    /// Finished runs are numbered from 1 as they are stored. Every run stored from now on has a number above this.
    pub fn last_serial(&self) -> Result<u64, StoreError> {
        self.last_rowid(RUNS)
    }

    pub(crate) fn last_rowid(&self, RunTable { name, .. }: RunTable) -> Result<u64, StoreError> {
        self.query(|connection| {
            let sql = format!("SELECT coalesce(max(rowid), 0) FROM {name}");
            Ok(connection.query_row(&sql, [], |row| row.get::<_, i64>(0))? as u64)
        })
    }

    /// A page of the runs of a cell that were stored since [`Self::last_serial`] was `serial`, by seed from `first_seed`
    /// on. It is empty past the last. Like the other lists by seed, it may hold seeds of other studies. A damaged run is
    /// `None`.
    pub fn runs_after(
        &self,
        cell: Digest,
        serial: u64,
        first_seed: u64,
    ) -> Result<BySeed<Option<EncodedRun>>, StoreError> {
        let Ok(first_seed) = i64::try_from(first_seed) else {
            return Ok(Vec::new());
        };
        let values = params![cell.0, first_seed, serial as i64];
        let later = ("AND seed >= ? AND +rowid > ?", values);
        self.page(RUNS, cell, later, first_seed, |result, detail| {
            Some(EncodedRun {
                result: result.to_owned(),
                detail: detail.to_owned(),
            })
        })
    }

    /// As [`Self::rows`], from `first_seed` on and only until a page is full.
    pub(crate) fn page<T>(
        &self,
        table: RunTable,
        cell: Digest,
        condition: (&str, impl Params + Copy),
        first_seed: i64,
        convert: impl Fn(&[u8], &[u8]) -> Option<T>,
    ) -> Result<BySeed<Option<T>>, StoreError> {
        self.query(|connection| {
            let (mut page, mut bytes) = (Vec::new(), 0);
            table.scan(connection, cell, condition, |row| {
                // A damaged index may give a seed out of order, from which the next page must not start.
                if row.seed as i64 >= first_seed {
                    bytes += row.columns.map_or(0, |(first, second)| first.len() + second.len());
                    page.push((row.seed, row.columns.and_then(|(first, second)| convert(first, second))));
                }
                if bytes < LIST_PAGE_BYTES {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
            Ok(page)
        })
    }

    /// A cell's finished runs by seed, without those that are damaged.
    pub fn results(&self, cell: Digest) -> Result<BySeed<RunResult>, StoreError> {
        let rows = self.rows(RUNS, cell, ("", [cell.0]), |result, _| decode(result))?;
        Ok(intact(rows))
    }

    /// A cell's finished runs, and its failed runs with the reasons. A damaged run counts as failed.
    pub fn outcomes(&self, cell: Digest) -> Result<(BySeed<RunResult>, BySeed<String>), StoreError> {
        let rows = self.rows(RUNS, cell, ("", [cell.0]), |result, _| decode(result))?;
        let mut failures = self.failures(cell)?;
        let damaged = rows.iter().filter(|(_, result)| result.is_none());
        failures.extend(damaged.map(|&(seed, _)| (seed, DAMAGED_RUN.to_owned())));
        Ok((intact(rows), failures))
    }

    /// What `judge` made of a cell's finished runs, by seed, without judgements that are damaged.
    pub fn judgements(&self, cell: Digest, judge: Digest) -> Result<BySeed<Judgement>, StoreError> {
        if self.query(schema::version)? < 2 {
            return Ok(Vec::new());
        }
        let of_judge = ("AND judge = ?", [cell.0, judge.0]);
        Ok(intact(self.rows(
            JUDGEMENTS,
            cell,
            of_judge,
            |stored_judge, judgement| decode(judgement).filter(|_| stored_judge == judge.0),
        )?))
    }

    /// A cell's failed runs by seed, with the reasons.
    pub fn failures(&self, cell: Digest) -> Result<BySeed<String>, StoreError> {
        self.query(|connection| {
            let mut query =
                connection.prepare_cached("SELECT seed, reason FROM failures WHERE cell = ? ORDER BY seed")?;
            let rows = query.query_map([cell.0], |row| {
                let reason = String::from_utf8_lossy(row.get_ref(1)?.as_bytes().unwrap_or_default());
                Ok((row.get::<_, i64>(0)? as u64, reason.into_owned()))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// A run's result, unless the run is unfinished or damaged.
    pub fn result(&self, run: RunKey) -> Result<Option<RunResult>, StoreError> {
        let of_seed = ("AND seed = ?", (run.cell.0, run.seed as i64));
        let mut rows = self.rows(RUNS, run.cell, of_seed, |result, _| decode(result))?;
        Ok(rows.pop().and_then(|(_, result)| result))
    }

    /// A run's detail, unless the run is unfinished or damaged.
    pub fn detail(&self, run: RunKey) -> Result<Option<RunDetail>, StoreError> {
        let of_seed = ("AND seed = ?", (run.cell.0, run.seed as i64));
        let mut rows = self.rows(RUNS, run.cell, of_seed, |_, detail| decode(detail))?;
        Ok(rows.pop().and_then(|(_, detail)| detail))
    }

    /// The saved states of a cell's unfinished runs by seed, as far as `build` saved them and they are intact.
    pub fn checkpoints(&self, cell: Digest, build: &str) -> Result<BySeed<Vec<u8>>, StoreError> {
        let of_build = ("AND build = ?", (cell.0, build));
        Ok(intact(self.rows(CHECKPOINTS, cell, of_build, |_, state| {
            Some(state.to_owned())
        })?))
    }

    /// The seeds of the cell's runs that `build` saved, each with the size of its state. No state is read.
    pub fn checkpoint_sizes(&self, cell: Digest, build: &str) -> Result<BySeed<u64>, StoreError> {
        self.query(|connection| {
            let sql = "SELECT seed, length(state) FROM checkpoints WHERE cell = ? AND build = ? ORDER BY seed";
            let mut query = connection.prepare_cached(sql)?;
            let rows = query.query_map((cell.0, build), |row| {
                Ok((row.get::<_, i64>(0)? as u64, row.get::<_, i64>(1)? as u64))
            })?;
            Ok(rows.collect::<Result<_, _>>()?)
        })
    }

    /// One run's saved state, if `build` saved it and it is intact.
    pub fn checkpoint(&self, run: RunKey, build: &str) -> Result<Option<Vec<u8>>, StoreError> {
        let of_run = ("AND seed = ? AND build = ?", (run.cell.0, run.seed as i64, build));
        let mut rows = self.rows(CHECKPOINTS, run.cell, of_run, |_, state| Some(state.to_owned()))?;
        Ok(rows.pop().and_then(|(_, state)| state))
    }

    /// How the runs of `plan` stood when `build` last saved them.
    pub fn under_way(&self, plan: &Plan, build: &str) -> Result<UnderWay, StoreError> {
        const MAX_RUNS_SHOWN: usize = 10;
        let firsts = plan.runs().step_by(plan.seeds.len());
        let cells: HashMap<Digest, RunId> = firsts.map(|run| (plan.key(run).cell, run)).collect();
        let seeds: HashMap<u64, u32> = plan.seeds.iter().copied().zip(0..).collect();
        self.query(|connection| {
            // Outside one transaction, a row's number could pass to another run's checkpoint.
            let (reading, mut saved) = (connection.unchecked_transaction()?, Vec::new());
            let sql = "SELECT cell, seed, rowid FROM checkpoints WHERE build = ?";
            for row in reading.prepare(sql)?.query_map([build], |row| row.try_into())? {
                let (cell, seed, row): ([u8; 32], i64, i64) = row?;
                let place = cells.get(&Digest(cell)).zip(seeds.get(&(seed as u64)));
                saved.extend(place.map(|(&first, &seed_index)| (RunId { seed_index, ..first }, row)));
            }
            saved.sort_unstable();
            let mut runs = Vec::new();
            for &(run, row) in saved.iter().take(MAX_RUNS_SHOWN) {
                runs.extend(RunStatus::from_checkpoint(
                    run,
                    reading.blob_open(MAIN_DB, "checkpoints", "state", row, true)?,
                ));
            }
            Ok(UnderWay {
                runs,
                total: saved.len(),
            })
        })
    }

    /// The runs of `plan` that have not finished, in plan order, each with whether it failed. It reads no result, so a
    /// damaged run counts as finished until [`Writer::discard_damaged`](crate::Writer::discard_damaged) finds it.
    pub fn unfinished(&self, plan: &Plan) -> Result<Vec<(RunId, bool)>, StoreError> {
        let mut unfinished = Vec::new();
        let runs: Vec<RunId> = plan.runs().collect();
        for of_cell in runs.chunks(plan.seeds.len()) {
            let cell = plan.key(of_cell[0]).cell;
            let finished: HashSet<i64> = self.query(|connection| {
                let mut query = connection.prepare_cached("SELECT seed FROM runs WHERE cell = ?")?;
                let seeds = query.query_map([cell.0], |row| row.get(0))?;
                Ok(seeds.collect::<Result<_, _>>()?)
            })?;
            let failed: HashSet<u64> = self.failures(cell)?.into_iter().map(|(seed, _)| seed).collect();
            let left = of_cell
                .iter()
                .zip(&plan.seeds)
                .filter(|&(_, &seed)| !finished.contains(&(seed as i64)));
            unfinished.extend(left.map(|(&run, seed)| (run, failed.contains(seed))));
        }
        Ok(unfinished)
    }

    /// What `convert` makes of each row that [`RunTable::scan`] visits, or `None` for one that is damaged.
    fn rows<T>(
        &self,
        table: RunTable,
        cell: Digest,
        condition: (&str, impl Params + Copy),
        convert: impl Fn(&[u8], &[u8]) -> Option<T>,
    ) -> Result<BySeed<Option<T>>, StoreError> {
        self.query(|connection| {
            let mut rows = Vec::new();
            table.scan(connection, cell, condition, |row| {
                rows.push((row.seed, row.columns.and_then(|(first, second)| convert(first, second))));
                ControlFlow::Continue(())
            })?;
            Ok(rows)
        })
    }
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    rmp_serde::from_slice(bytes).ok()
}

fn intact<T>(rows: BySeed<Option<T>>) -> BySeed<T> {
    rows.into_iter().filter_map(|(seed, row)| Some((seed, row?))).collect()
}
