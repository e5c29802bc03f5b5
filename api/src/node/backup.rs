//! Copying a coordinator's state folder while it runs.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use swarmsift_coordinator::server::DATASETS_FOLDER;
use swarmsift_data::Digest;
use swarmsift_report::access::Access;
use swarmsift_store::{FILE_NAME, Store, is_store_file};
use swarmsift_text::option;

use crate::{Error, Result};

/// What a backup holds.
#[derive(Clone, Debug, Serialize)]
pub struct Backup {
    /// The number of studies.
    pub studies: usize,
    /// The number of datasets.
    pub datasets: usize,
    /// The datasets that the state folder has lost or damaged. Submitting their studies uploads them again.
    pub missing_datasets: Vec<String>,
}

/// Copies the state folder `state` to the new folder `out`, whether or not its coordinator is running. A coordinator
/// that is started on the copy carries on from it.
///
/// The copy holds data and keys, so only its owner can read it. It gets its name once it is whole and on disk.
pub fn back_up(state: &Path, out: &Path) -> Result<Backup> {
    if !state.join(DATASETS_FOLDER).is_dir() {
        let state = state.display();
        return Err(Error::invalid(format!("{state} is not a coordinator's state folder")));
    }
    let store = Store::open(state)?;
    if out.symlink_metadata().is_ok() {
        let (key, out) = (option("out"), out.display());
        return Err(Error::invalid(format!("{key}: {out} exists; name a new folder")));
    }
    let draft = Draft::beside(out).map_err(Error::writing(out))?;
    let (root, private) = (draft.folder.path(), Access::private());

    let database = root.join(FILE_NAME);
    private.create_new(&database).map_err(Error::writing(&database))?;
    store.copy_to(&database)?;
    let copy = Store::open(root)?;
    let mut backup = Backup {
        studies: copy.studies()?.len(),
        datasets: 0,
        missing_datasets: Vec::new(),
    };
    let folder = root.join(DATASETS_FOLDER);
    private.create_folder(&folder).map_err(Error::writing(&folder))?;
    for digest in copy.datasets()? {
        let name = digest.to_string();
        let (from, to) = (state.join(DATASETS_FOLDER).join(&name), folder.join(&name));
        if copy_dataset(&from, &to, digest).map_err(copying(&from))? {
            backup.datasets += 1;
        } else {
            backup.missing_datasets.push(name);
        }
    }
    drop(copy);
    // The credentials, the accounts, the log and the access files.
    for entry in fs::read_dir(state).map_err(Error::reading(state))? {
        let (from, name) = entry
            .map(|entry| (entry.path(), entry.file_name()))
            .map_err(Error::reading(state))?;
        let text = name.to_string_lossy();
        if from.is_file() && !text.starts_with('.') && !is_store_file(&text) {
            copy_file(&from, &root.join(&name)).map_err(copying(&from))?;
        }
    }
    draft.finish().map_err(Error::writing(out))?;
    Ok(backup)
}

/// A private folder that is removed unless it is finished.
struct Draft {
    folder: tempfile::TempDir,
    target: PathBuf,
}

impl Draft {
    fn beside(target: &Path) -> io::Result<Self> {
        let target = std::path::absolute(target)?;
        let parent = target.parent().unwrap_or(&target);
        fs::create_dir_all(parent)?;
        // Not hidden, so that one left by a kill is noticed.
        let prefix = format!("{}.incomplete-", target.file_name().unwrap_or_default().display());
        let folder = tempfile::Builder::new().prefix(&prefix).tempdir_in(parent)?;
        Access::private().create_folder(folder.path())?;
        Ok(Self { folder, target })
    }

    fn finish(mut self) -> io::Result<()> {
        sync_folder(&self.folder.path().join(DATASETS_FOLDER))?;
        sync_folder(self.folder.path())?;
        fs::rename(self.folder.path(), &self.target)?;
        self.folder.disable_cleanup(true);
        sync_folder(self.target.parent().unwrap_or(&self.target))
    }
}

fn sync_folder(folder: &Path) -> io::Result<()> {
    if cfg!(unix) {
        File::open(folder)?.sync_all()
    } else {
        Ok(())
    }
}

/// Returns whether `from` was there and intact.
fn copy_dataset(from: &Path, to: &Path, digest: Digest) -> io::Result<bool> {
    match copy_file(from, to) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(false),
        copied => copied?,
    }
    let is_intact = Digest::of_reader(File::open(to)?)? == digest;
    if !is_intact {
        fs::remove_file(to)?;
    }
    Ok(is_intact)
}

fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let mut source = File::open(from)?;
    let mut copy = Access::private().create_new(to)?;
    io::copy(&mut source, &mut copy)?;
    copy.sync_all()
}

fn copying(path: &Path) -> impl FnOnce(io::Error) -> Error {
    let action = format!("cannot copy {}", path.display());
    |source| Error::Io { action, source }
}
