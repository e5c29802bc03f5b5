//! The space that runs take.

use swarmsift_data::Digest;

use crate::{Store, StoreError};

impl Store {
    /// The size of a cell's finished runs, judgements and checkpoints.
    pub fn run_bytes(&self, cell: Digest) -> Result<u64, StoreError> {
        self.query(|connection| {
            let sql = "SELECT coalesce(sum(bytes), 0) FROM (
                SELECT length(result) + length(detail) AS bytes FROM runs WHERE cell = ?1
                UNION ALL SELECT length(judgement) FROM judgements WHERE cell = ?1
                UNION ALL SELECT length(state) FROM checkpoints WHERE cell = ?1)";
            let mut query = connection.prepare_cached(sql)?;
            Ok(query.query_row([cell.0], |row| row.get::<_, i64>(0))? as u64)
        })
    }
}
