//! The database's file, which the writer replaces when a reader will not let go of it.
//!
//! SQLite's WAL mode lets readers and a writer work together, but needs memory shared between the processes. That is
//! unsafe on the network file systems where clusters keep home folders. So the store uses the rollback journal, under
//! which one reader can hold up every commit. The writer then moves to a copy, and leaves the old file to that reader.
//!
//! The copy gets a name that is never used again, and [`FILE_NAME`] becomes a link to it. SQLite names a journal after
//! the link's target. Under one shared name, a reader of the old file would take the new file's journal for that of a
//! crashed writer, and delete it.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::{FILE_NAME, LOCK_NAME, StoreErrorKind, copy};

/// How long a lock is waited for where there is no way around it.
pub const LOCK_TIMEOUT: Duration = Duration::from_secs(60);
/// Starts the name of a copy or a link that is not yet in use.
const DRAFT_PREFIX: &str = ".swarmsift-db-";
/// A copy is named by these, with random letters and digits between them.
const COPY_PREFIX: &str = "swarmsift.db.";
const COPY_SUFFIX: &str = ".sqlite";

/// Opens the folder's database, which must exist.
pub fn connect(folder: &Path) -> Result<Connection, StoreErrorKind> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(std::path::absolute(folder)?.join(FILE_NAME), flags)?;
    connection.busy_timeout(LOCK_TIMEOUT)?;
    // Deleting the journal is what commits, and only this level waits until the deletion itself is on disk.
    connection.pragma_update(None, "synchronous", "EXTRA")?;
    Ok(connection)
}

/// The copy that holds the folder's database, if it has ever been replaced.
pub fn current_copy(folder: &Path) -> Option<PathBuf> {
    fs::read_link(folder.join(FILE_NAME)).ok()
}

/// Whether a file of this name in a store's folder belongs to the store.
pub fn is_store_file(name: &str) -> bool {
    let name = name.strip_suffix("-journal").unwrap_or(name);
    name == FILE_NAME || name == LOCK_NAME || name.starts_with(DRAFT_PREFIX) || is_copy(name)
}

fn is_copy(name: &str) -> bool {
    name.starts_with(COPY_PREFIX) && name.ends_with(COPY_SUFFIX)
}

/// Puts a copy of `source` in place of the folder's database. Only the writer may call it.
///
/// One rename makes the change, so a process that is killed leaves either the old database or the new.
pub fn replace(folder: &Path, source: &Connection) -> Result<(), StoreErrorKind> {
    let mut builder = tempfile::Builder::new();
    let draft = builder.prefix(DRAFT_PREFIX).rand_bytes(12).tempfile_in(folder)?;
    let random = draft.path().file_name().unwrap_or_default().to_string_lossy();
    let name = format!("{COPY_PREFIX}{}{COPY_SUFFIX}", &random[DRAFT_PREFIX.len()..]);
    // Made first, so that nothing is copied in vain where there are no links.
    let link = builder.make_in(folder, |path| symlink(&name, path))?;
    copy::database(source, draft.path())?;
    copy_permissions(&folder.join(FILE_NAME), draft.as_file())?;
    draft.persist(folder.join(&name)).map_err(io::Error::from)?;
    File::open(folder)?.sync_all()?;
    link.persist(folder.join(FILE_NAME)).map_err(io::Error::from)?;
    File::open(folder)?.sync_all()?;
    remove_leftovers(folder);
    Ok(())
}

/// Removes drafts, and copies that have been replaced. Only the writer may call it.
pub fn remove_leftovers(folder: &Path) {
    let current = current_copy(folder);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        // Without the link, a copy may be all that is left of the store.
        let is_replaced = is_copy(&name) && current.as_ref().is_some_and(|current| !current.ends_with(&name));
        if is_replaced || name.starts_with(DRAFT_PREFIX) {
            _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(unix)]
fn symlink(target: &str, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Elsewhere, a file that another process has open cannot be replaced.
#[cfg(not(unix))]
fn symlink(_target: &str, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

fn copy_permissions(from: &Path, to: &File) -> io::Result<()> {
    let original = from.metadata()?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        if fchown(to, None, Some(original.gid())).is_err() {
            // In another group, the copy stays private.
            return Ok(());
        }
    }
    to.set_permissions(original.permissions())
}
