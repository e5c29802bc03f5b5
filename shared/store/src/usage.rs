//! The space that runs take.

use swarmsift_data::Digest;

use crate::{Store, StoreError};

impl Store {
    /// The size of a cell's finished runs and their judgements.
    pub fn run_bytes(&self, cell: Digest) -> Result<u64, StoreError> {
        self.query(|connection| {
            let sql = "SELECT (SELECT coalesce(sum(length(result) + length(detail)), 0) FROM runs WHERE cell = ?1)
                + (SELECT coalesce(sum(length(judgement)), 0) FROM judgements WHERE cell = ?1)";
            let mut query = connection.prepare_cached(sql)?;
            Ok(query.query_row([cell.0], |row| row.get::<_, i64>(0))? as u64)
        })
    }
}
