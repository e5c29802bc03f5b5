//! The space that runs take.

use swarmsift_data::Digest;

use crate::{Store, StoreError};

impl Store {
    /// The size of a cell's finished runs.
    pub fn run_bytes(&self, cell: Digest) -> Result<u64, StoreError> {
        self.query(|connection| {
            let sql = "SELECT coalesce(sum(length(result) + length(detail)), 0) FROM runs WHERE cell = ?";
            let mut query = connection.prepare_cached(sql)?;
            Ok(query.query_row([cell.0], |row| row.get::<_, i64>(0))? as u64)
        })
    }
}
