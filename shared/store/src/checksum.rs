//! The checksum of each stored row. SQLite has none: it notices damage only to its own structures.
//!
//! A checksum covers the row's key too, so a row that has moved to another key is damaged.

use rusqlite::types::ValueRef;
use swarmsift_study::RunKey;

/// The first 64 bits of the BLAKE3 hash of `fields`, each preceded by its length.
pub fn of(fields: &[&[u8]]) -> i64 {
    let mut hasher = blake3::Hasher::new();
    for field in fields {
        hasher.update(&(field.len() as u64).to_le_bytes()).update(field);
    }
    let mut first = [0; 8];
    hasher.finalize_xof().fill(&mut first);
    i64::from_le_bytes(first)
}

/// The checksum of a row that is kept under a run's key.
pub fn of_run(run: RunKey, first: &[u8], second: &[u8]) -> i64 {
    of(&[&run.cell.0, &run.seed.to_le_bytes(), first, second])
}

/// Whether the `stored` checksum is right. A row of format 1 has none, and passes only if `is_well_formed`.
pub fn holds(stored: ValueRef, actual: i64, is_well_formed: impl FnOnce() -> bool) -> bool {
    match stored {
        ValueRef::Integer(stored) => stored == actual,
        ValueRef::Null => is_well_formed(),
        _ => false,
    }
}
