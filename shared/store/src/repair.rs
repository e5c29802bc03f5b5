//! Finding damaged rows, and dropping them so that they are computed again.

use std::collections::HashSet;
use std::ops::ControlFlow;

use rusqlite::{Connection, TransactionBehavior};
use swarmsift_study::{Plan, RunId, RunKey};

use crate::runs::{JUDGEMENTS, RUNS};
use crate::{StoreError, StoreErrorKind, Writer};

impl Writer {
    /// Reads every run and judgement of `plan`, and drops those that are damaged. It returns the runs that it dropped.
    pub fn discard_damaged(&mut self, plan: &Plan) -> Result<Vec<RunId>, StoreError> {
        let (seeds, mut discarded) = (HashSet::<&u64>::from_iter(&plan.seeds), HashSet::new());
        self.exclusively(|connection| {
            check_index_order(connection)?;
            let mut damaged = Vec::new();
            for (cell, table) in plan.cells().flat_map(|cell| [(cell, RUNS), (cell, JUDGEMENTS)]) {
                table.scan(connection, cell, ("", [cell.0]), |row| {
                    if row.columns.is_none() && seeds.contains(&row.seed) {
                        damaged.push((table.name, row.rowid, RunKey { cell, seed: row.seed }));
                    }
                    ControlFlow::Continue(())
                })?;
            }
            if damaged.is_empty() {
                return Ok(());
            }
            discarded.extend(damaged.iter().filter(|row| row.0 == RUNS.name).map(|row| row.2));
            let change = connection.transaction_with_behavior(TransactionBehavior::Exclusive)?;
            for (table, rowid, run) in damaged {
                // The row's number came from the index, which may be what is damaged.
                let sql = format!("DELETE FROM {table} NOT INDEXED WHERE rowid = ? AND cell = ? AND seed = ?");
                if change.execute(&sql, (rowid, run.cell.0, run.seed as i64))? == 0 {
                    return Err(damaged_index());
                }
            }
            Ok(change.commit()?)
        })?;
        if discarded.is_empty() {
            return Ok(Vec::new());
        }
        Ok(plan.runs().filter(|&run| discarded.contains(&plan.key(run))).collect())
    }
}

/// One entry out of order hides its neighbours, and SQLite does not notice. Its own check would read every run.
fn check_index_order(connection: &Connection) -> Result<(), StoreErrorKind> {
    let mut query = connection.prepare("SELECT cell, seed FROM runs ORDER BY cell, seed")?;
    let mut last = None;
    for key in query.query_map([], |row| <([u8; 32], i64)>::try_from(row))? {
        let key = Some(key?);
        if key <= last {
            return Err(damaged_index());
        }
        last = key;
    }
    Ok(())
}

fn damaged_index() -> StoreErrorKind {
    StoreErrorKind::Damaged("an index does not match its table".to_owned())
}
