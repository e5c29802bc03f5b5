//! Copies a database row by row, in transactions so short that its writer can go on.

use std::fs::File;
use std::path::Path;

use rusqlite::types::ToSqlOutput;
use rusqlite::{Connection, ErrorCode, Statement, params_from_iter};

use crate::StoreErrorKind;
use crate::schema::PAGE_BYTES;

/// The large tables. Each of their rows stands alone, and can be computed again.
const RUN_TABLES: [&str; 4] = ["runs", "judgements", "failures", "checkpoints"];
/// The most that one query reads of them.
const BATCH_BYTES: usize = 4 << 20;
const BATCH_ROWS: usize = 4096;
/// The rest of a table is given up after this many rows in a row that SQLite cannot find.
const MAX_UNREADABLE: usize = 100_000;

/// What to do with a row that SQLite cannot read.
#[derive(Clone, Copy, PartialEq)]
enum Unreadable {
    Skip,
    Fail,
}

/// Fills the empty file `to`, and waits until it is on disk. It gets all that was stored before the call, but for
/// runs that SQLite cannot read.
pub fn database(source: &Connection, to: &Path) -> Result<(), StoreErrorKind> {
    let target = Connection::open(std::path::absolute(to)?)?;
    target.pragma_update(None, "page_size", PAGE_BYTES)?;
    target.execute_batch(
        "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN",
    )?;
    for pragma in ["application_id", "user_version"] {
        let value: i64 = source.pragma_query_value(None, pragma, |row| row.get(0))?;
        target.pragma_update(None, pragma, value)?;
    }
    let schema: Vec<(bool, String, String)> = source
        .prepare("SELECT type = 'table', name, sql FROM sqlite_schema WHERE name NOT LIKE 'sqlite%'")?
        .query_map([], |row| row.try_into())?
        .collect::<Result<_, _>>()?;
    for (_, _, sql) in &schema {
        target.execute(sql, [])?;
    }
    let tables = schema.iter().filter(|(is_table, ..)| *is_table);
    let (large, small): (Vec<&str>, Vec<&str>) = tables
        .map(|(_, name, _)| name.as_str())
        .partition(|name| RUN_TABLES.contains(name));
    for table in large {
        Table::new(source, &target, table)?.copy_all(Unreadable::Skip)?;
    }
    // One transaction, so that each study has its datasets.
    let reading = source.unchecked_transaction()?;
    target.execute("DELETE FROM sqlite_sequence", [])?;
    for table in small.into_iter().chain(["sqlite_sequence"]) {
        Table::new(&reading, &target, table)?.copy_all(Unreadable::Fail)?;
    }
    drop(reading);
    target.execute_batch("COMMIT")?;
    drop(target);
    Ok(File::options().write(true).open(to)?.sync_all()?)
}

struct Table<'a> {
    select: Statement<'a>,
    insert: Statement<'a>,
    next_row: i64,
    /// Later rows are left out, so that a busy writer cannot keep the copy going for ever.
    last_row: i64,
}

impl<'a> Table<'a> {
    fn new(source: &'a Connection, target: &'a Connection, name: &str) -> Result<Self, StoreErrorKind> {
        let name = format!("\"{}\"", name.replace('"', "\"\""));
        let select = source.prepare(&format!("SELECT rowid, * FROM {name} WHERE rowid >= ? ORDER BY rowid"))?;
        let values = vec!["?"; select.column_count() - 1].join(", ");
        let last = source.query_row(&format!("SELECT coalesce(max(rowid), 0) FROM {name}"), [], |row| {
            row.get(0)
        });
        Ok(Self {
            insert: target.prepare(&format!("REPLACE INTO {name} VALUES ({values})"))?,
            select,
            next_row: 0,
            last_row: last.unwrap_or(i64::MAX),
        })
    }

    fn copy_all(&mut self, unreadable: Unreadable) -> Result<(), StoreErrorKind> {
        let mut skipped = 0;
        while skipped < MAX_UNREADABLE {
            let first = self.next_row;
            match self.copy_batch() {
                Ok(true) => skipped = 0,
                Ok(false) => break,
                Err(error) if unreadable == Unreadable::Skip && is_damage(&error) => {
                    skipped = if self.next_row == first { skipped + 1 } else { 1 };
                    self.next_row = self.next_row.saturating_add(1);
                }
                Err(error) => return Err(error.into()),
            }
        }
        Ok(())
    }

    /// Returns whether there may be more.
    fn copy_batch(&mut self) -> rusqlite::Result<bool> {
        let columns = self.select.column_count();
        let (mut rows, mut bytes) = (self.select.query([self.next_row])?, 0);
        for _ in 0..BATCH_ROWS {
            let Some(row) = rows.next()? else { return Ok(false) };
            let values = (1..columns).map(|column| row.get_ref_unwrap(column));
            bytes += values
                .clone()
                .flat_map(|value| value.as_bytes())
                .map(<[u8]>::len)
                .sum::<usize>();
            self.insert
                .execute(params_from_iter(values.map(ToSqlOutput::Borrowed)))?;
            self.next_row = self.next_row.max(row.get(0)?).saturating_add(1);
            if bytes >= BATCH_BYTES {
                break;
            }
        }
        Ok(self.next_row <= self.last_row && self.next_row < i64::MAX)
    }
}

/// A damaged row may also have a value of the wrong type, which the copy refuses.
fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(
        error.sqlite_error_code(),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::ConstraintViolation | ErrorCode::TooBig)
    )
}
