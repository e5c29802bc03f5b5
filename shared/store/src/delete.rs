//! Deleting a study, so that nothing of it stays in the file.

use std::collections::HashSet;

use rusqlite::Connection;
use swarmsift_data::Digest;
use swarmsift_study::StudyId;

use crate::write::delete_cells;
use crate::{StoreError, StoreErrorKind, Writer};

/// The value of `PRAGMA auto_vacuum` under which free pages can be cut off without rewriting the file.
const INCREMENTAL: i64 = 2;

/// What one study has and no other.
struct Unshared {
    cells: HashSet<Digest>,
    /// Pairs of a cell and a judge. Another study may have the cell without that judge.
    judged_cells: HashSet<(Digest, Digest)>,
    datasets: HashSet<Digest>,
}

impl Writer {
    /// Removes a study and whatever no other study uses, and gives the space back. `release` is called first for each
    /// such dataset, because on a full disk even deleting needs room for SQLite's journal.
    pub fn delete_study(&mut self, id: StudyId, mut release: impl FnMut(Digest)) -> Result<(), StoreError> {
        let Unshared {
            cells,
            judged_cells,
            datasets,
        } = self.used_only_by(id)?;
        for &dataset in &datasets {
            release(dataset);
        }
        self.change(|change| {
            change.execute("DELETE FROM studies WHERE id = ?", [id.to_string()])?;
            // Moving rows between pages can leave old bytes in a page's unused part, so the table of names is made anew.
            change.execute_batch(
                "CREATE TABLE kept AS SELECT * FROM studies; DELETE FROM studies;
                 INSERT INTO studies SELECT * FROM kept; DROP TABLE kept",
            )?;
            for dataset in &datasets {
                change.execute("DELETE FROM datasets WHERE digest = ?", [dataset.to_string()])?;
            }
            delete_cells(change, &["failures"], &cells)?;
            // Zeroing the runs' pages would need a journal of their size, and they are cut off below.
            change.pragma_update(None, "secure_delete", "FAST")?;
            for (cell, judge) in &judged_cells {
                change
                    .prepare_cached("DELETE FROM judgements WHERE cell = ? AND judge = ?")?
                    .execute([cell.0, judge.0])?;
            }
            delete_cells(change, &["runs", "checkpoints", "judgements"], &cells)
        })?;
        match self.exclusively(release_free_pages) {
            Err(error) if matches!(error.kind, StoreErrorKind::DiskFull) => {
                tracing::warn!(
                    "the disk is too full to shrink the store; new runs will reuse the deleted study's space"
                );
                Ok(())
            }
            outcome => outcome,
        }
    }

    fn used_only_by(&self, id: StudyId) -> Result<Unshared, StoreError> {
        let store = self.reader();
        let own = store.intact_study(id)?;
        let (mut cells, mut datasets): (HashSet<Digest>, HashSet<Digest>) = match &own {
            Some(study) => (
                study.plan.stored_cells().collect(),
                study.plan.datasets.iter().map(|dataset| dataset.digest).collect(),
            ),
            // A damaged plan no longer says what is its own, so all that no intact study uses goes with it.
            None => (store.query(all_cells)?, store.datasets()?),
        };
        let mut judged_cells: HashSet<_> = own.iter().flat_map(|study| study.plan.judged_cells()).collect();
        for other in store.studies()?.into_iter().filter(|&other| other != id) {
            let Some(other) = store.intact_study(other)? else {
                continue;
            };
            for cell in other.plan.stored_cells() {
                cells.remove(&cell);
            }
            for pair in other.plan.judged_cells() {
                judged_cells.remove(&pair);
            }
            for dataset in &other.plan.datasets {
                datasets.remove(&dataset.digest);
            }
        }
        Ok(Unshared {
            cells,
            judged_cells,
            datasets,
        })
    }
}

fn all_cells(connection: &Connection) -> Result<HashSet<Digest>, StoreErrorKind> {
    let sql = "SELECT cell FROM runs UNION SELECT cell FROM failures UNION SELECT cell FROM checkpoints \
               UNION SELECT cell FROM judgements";
    let mut query = connection.prepare(sql)?;
    let cells = query.query_map([], |row| row.get(0).map(Digest))?;
    Ok(cells.collect::<Result<_, _>>()?)
}

/// Shrinks the file by its free pages.
fn release_free_pages(connection: &mut Connection) -> Result<(), StoreErrorKind> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    if pragma("auto_vacuum")? != INCREMENTAL {
        // A store from format 1 is rewritten once.
        return Ok(connection.execute_batch("PRAGMA auto_vacuum = INCREMENTAL; VACUUM")?);
    }
    // On a full disk, each step makes room for the journal of the next.
    let (mut free, mut pages) = (pragma("freelist_count")?, 64);
    while free > 0 {
        connection.pragma(None, "incremental_vacuum", pages, |_| Ok(()))?;
        (free, pages) = (free - pages, pages * 2);
    }
    Ok(())
}
