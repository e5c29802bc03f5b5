//! The store's format. Its version is SQLite's `user_version`: the number of migrations applied.
//!
//! A released migration is never edited; a change is a new one at the end of the list. Only a writer migrates. A reader
//! takes any older format as it is, so it can open a folder that it may not change.

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

use crate::StoreErrorKind;

/// "swsf", which tells our files from other SQLite databases.
const APPLICATION_ID: i32 = 0x7377_7366;

/// A page of this size holds several small runs, and each page costs a system call to write or read.
pub const PAGE_BYTES: u32 = 16 << 10;

const STEPS: &[M] = &[M::up(FORMAT_1), M::up(FORMAT_2), M::up(FORMAT_3)];

const FORMAT_1: &str = "PRAGMA application_id = 0x73777366;
    CREATE TABLE studies (
        id TEXT PRIMARY KEY,
        position INTEGER NOT NULL,  -- order of submission
        owner TEXT NOT NULL,
        cancelled INTEGER NOT NULL,
        plan TEXT NOT NULL          -- JSON
    ) STRICT;
    CREATE TABLE datasets (
        digest TEXT PRIMARY KEY,
        targets BLOB NOT NULL       -- MessagePack: labels and groups, from which splits are rebuilt
    ) STRICT;
    CREATE TABLE runs (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,  -- the rowid, which is thus never used twice, even after a delete
        cell BLOB NOT NULL,         -- hash of the data, the settings and the algorithm's code
        seed INTEGER NOT NULL,
        result BLOB NOT NULL,       -- MessagePack
        detail BLOB NOT NULL,       -- MessagePack
        UNIQUE (cell, seed)
    ) STRICT;
    CREATE TABLE failures (
        cell BLOB NOT NULL,
        seed INTEGER NOT NULL,
        reason TEXT NOT NULL,
        PRIMARY KEY (cell, seed)
    ) STRICT;
    CREATE TABLE checkpoints (
        cell BLOB NOT NULL,
        seed INTEGER NOT NULL,
        build TEXT NOT NULL,        -- only that build reads the state
        state BLOB NOT NULL,
        PRIMARY KEY (cell, seed)
    ) STRICT;";

/// Plans changed too, and `format1` reads the old ones. Rows that format 1 stored have no checksum.
const FORMAT_2: &str = "CREATE TABLE judgements (
        serial INTEGER PRIMARY KEY AUTOINCREMENT,
        cell BLOB NOT NULL,
        seed INTEGER NOT NULL,
        judge BLOB NOT NULL,        -- hash of the judge's model, which is no part of the run's identity
        judgement BLOB NOT NULL,    -- MessagePack
        checksum INTEGER NOT NULL,
        UNIQUE (cell, judge, seed)
    ) STRICT;
    ALTER TABLE studies ADD COLUMN checksum INTEGER;
    ALTER TABLE datasets ADD COLUMN checksum INTEGER;
    ALTER TABLE runs ADD COLUMN checksum INTEGER;
    ALTER TABLE checkpoints ADD COLUMN checksum INTEGER;";

/// Subsets and traces are delta-coded, which a reader of format 2 would take for plain lists. Older rows stay as they are.
const FORMAT_3: &str = "";

/// The newest format, which is the one that this build writes.
pub const FORMAT_VERSION: u32 = STEPS.len() as u32;

/// Brings the store to the newest format.
pub fn migrate(connection: &mut Connection) -> Result<(), StoreErrorKind> {
    let version = version(connection)?;
    if version == 0 {
        // These can be set only before the first table is made. The second lets a deletion shrink the file.
        connection.pragma_update(None, "page_size", PAGE_BYTES)?;
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    if version < FORMAT_VERSION {
        Migrations::from_slice(STEPS).to_latest(connection)?;
    }
    Ok(())
}

/// What a query names to get a row's checksum.
pub fn checksum_column(connection: &Connection) -> Result<&'static str, StoreErrorKind> {
    let mut query = connection.prepare_cached("PRAGMA user_version")?;
    let version: u32 = query.query_row([], |row| row.get(0))?;
    Ok(if version < 2 { "NULL" } else { "checksum" })
}

/// The store's format, if this build can read it. It is 0 for a database with nothing in it yet.
pub fn version(connection: &Connection) -> Result<u32, StoreErrorKind> {
    let version: u32 = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    let application: i32 = connection.pragma_query_value(None, "application_id", |row| row.get(0))?;
    let tables: i64 = connection.query_row("SELECT count(*) FROM sqlite_schema", [], |row| row.get(0))?;
    match version {
        _ if application != APPLICATION_ID && tables > 0 => Err(StoreErrorKind::Foreign),
        newer if newer > FORMAT_VERSION => Err(StoreErrorKind::Newer(newer)),
        _ => Ok(version),
    }
}
