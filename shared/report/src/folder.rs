//! A folder of generated files that may also hold the user's own.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use swarmsift_data::Digest;
use tempfile::NamedTempFile;

use crate::access::Access;
pub use crate::file_names::{Naming, file_stems};
use crate::lease::Lease;
use crate::sheet::{Sheet, Value};

/// Lists the files that were generated, which are the only ones ever replaced or removed.
/// It is not hidden, so that it comes along when a folder's contents are copied.
const MANIFEST: &str = "generated-files.txt";
/// Starts the name of a file that is being written.
const DRAFT_PREFIX: &str = ".draft-";
/// How long another process that writes the folder may be silent before this one takes over.
const PATIENCE: Duration = Duration::from_secs(2);

/// A file could not be written.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}: {cause}", path.display())]
pub struct WriteError {
    path: PathBuf,
    cause: io::Error,
}

/// Runs `work`, and adds `path` to its error.
fn with_path<T>(path: &Path, work: impl FnOnce() -> io::Result<T>) -> Result<T, WriteError> {
    work().map_err(|cause| WriteError {
        path: path.to_owned(),
        cause,
    })
}

/// A folder that generated files are written to, each atomically. Names are relative, with `/` between their parts.
pub struct Folder {
    root: PathBuf,
    /// The folder of the [`Lease`], through which every change goes.
    drafts: PathBuf,
    access: Access,
    /// Opened when the first new name is listed.
    manifest: Option<File>,
    previously_written: BTreeSet<String>,
    written: BTreeSet<String>,
}

impl Folder {
    /// Creates the folder if need be, and lets `write` generate its files, with no more than `access`. Then it removes the
    /// files that were generated before and not this time.
    ///
    /// Processes that fill one folder take turns. If this one is paused and another takes over, `write` is called again.
    /// So it should read its input itself, or old results could replace newer ones.
    pub fn fill<T, E: From<WriteError>>(
        root: &Path,
        access: &Access,
        mut write: impl FnMut(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let new_folders = Vec::from_iter(root.ancestors().take_while(|folder| !folder.exists()));
        let mut patience = PATIENCE;
        loop {
            let lease = with_path(root, || {
                fs::create_dir_all(root).and_then(|()| Lease::acquire(root, patience))
            })?;
            let outcome = Self::open(root, lease.drafts(), access)
                .map_err(E::from)
                .and_then(|mut folder| {
                    let written = write(&mut folder)?;
                    folder.finish()?;
                    Ok(written)
                });
            if outcome.is_ok() {
                return outcome;
            }
            if !lease.is_lost() {
                drop(lease);
                // Only those that are still empty go.
                new_folders.iter().for_each(|folder| _ = fs::remove_dir(folder));
                return outcome;
            }
            // On a very slow machine, two processes would otherwise take the folder from each other for ever.
            patience *= 2;
        }
    }

    fn open(root: &Path, drafts: &Path, access: &Access) -> Result<Self, WriteError> {
        let listing = with_path(root, || match fs::read_to_string(root.join(MANIFEST)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            listing => listing,
        })?;
        Ok(Self {
            root: root.to_owned(),
            drafts: drafts.to_owned(),
            access: access.clone(),
            manifest: None,
            previously_written: listing.lines().map(str::to_owned).collect(),
            written: BTreeSet::new(),
        })
    }

    /// Writes a whole file.
    pub fn write(&mut self, name: &str, contents: impl AsRef<[u8]>) -> Result<(), WriteError> {
        let path = self.root.join(name);
        with_path(&path, || commit(self.temp_file(name)?, &path, contents.as_ref()))
    }

    /// Starts a CSV file, which is filled row by row and appears when it is finished.
    pub fn sheet<T: AsRef<str>>(
        &mut self,
        name: &str,
        header: impl IntoIterator<Item = T>,
    ) -> Result<SheetFile, WriteError> {
        let path = self.root.join(name);
        Ok(SheetFile {
            sheet: with_path(&path, || Sheet::new(self.temp_file(name)?, header))?,
            path,
        })
    }

    /// Removes the files that were generated before and not this time, and rewrites the manifest.
    fn finish(self) -> Result<(), WriteError> {
        self.remove_stray_drafts();
        let stale_files = self.previously_written.difference(&self.written).map(Path::new);
        for stale in stale_files.filter(|name| self.is_own_file(name)) {
            let path = self.root.join(stale);
            with_path(&path, || fs::rename(&path, self.drafts.join("stale")))?;
            for parent in stale
                .ancestors()
                .skip(1)
                .filter(|parent| !parent.as_os_str().is_empty())
            {
                // Only an empty folder is removed, so an error is expected.
                let _ = fs::remove_dir(self.root.join(parent));
            }
        }
        let listing: String = self.written.iter().flat_map(|name| [name, "\n"]).collect();
        let path = self.root.join(MANIFEST);
        drop(self.manifest);
        with_path(&path, || {
            commit(
                temp_file_in(&self.drafts, DRAFT_PREFIX, &self.access)?,
                &path,
                listing.as_bytes(),
            )
        })
    }

    /// Removes the drafts that an earlier release left beside its files when it was killed.
    fn remove_stray_drafts(&self) {
        let folders = self
            .previously_written
            .iter()
            .filter_map(|name| Path::new(name).parent());
        for folder in BTreeSet::from_iter(folders) {
            for entry in fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten() {
                if has_prefix(&entry, DRAFT_PREFIX) && self.is_own_file(&folder.join(entry.file_name())) {
                    _ = fs::remove_file(entry.path());
                }
            }
        }
    }

    /// Whether `name` is a regular file inside the folder. A results folder may come from someone else, so its manifest
    /// must not lead outside it.
    fn is_own_file(&self, name: &Path) -> bool {
        name.components().all(|part| matches!(part, Component::Normal(_)))
            && name
                .ancestors()
                .all(|part| part.as_os_str().is_empty() || !self.root.join(part).is_symlink())
            && self.root.join(name).is_file()
    }

    /// Lists `name` in the manifest, and creates the temporary file that will be renamed to it.
    fn temp_file(&mut self, name: &str) -> io::Result<NamedTempFile> {
        let path = self.root.join(name);
        if self.written.insert(name.to_owned()) && !self.previously_written.contains(name) {
            if path.symlink_metadata().is_ok() {
                let cause = "a file that swarmsift did not write is there; move it, and run the same command again";
                return Err(io::Error::new(io::ErrorKind::AlreadyExists, cause));
            }
            // Listed before it exists, so that a process killed at any point leaves no file unaccounted for.
            let manifest = match &mut self.manifest {
                Some(manifest) => manifest,
                closed => closed.insert(
                    File::options()
                        .append(true)
                        .create(true)
                        .open(self.root.join(MANIFEST))?,
                ),
            };
            manifest.write_all(format!("{name}\n").as_bytes())?;
        }
        let draft = temp_file_in(&self.drafts, DRAFT_PREFIX, &self.access)?;
        fs::create_dir_all(path.parent().unwrap_or(&self.root))?;
        Ok(draft)
    }
}

/// Writes one file atomically, in place of any that is there. A link is followed, and a device such as a pipe is written to.
pub fn write_file(path: &Path, access: &Access, contents: &[u8]) -> Result<(), WriteError> {
    with_path(path, || {
        if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            return fs::write(path, contents);
        }
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let (folder, name) = (
            target.parent().unwrap_or(&target),
            target.file_name().unwrap_or_default(),
        );
        // The drafts of one name share a prefix, so those that a kill left can be found.
        let prefix = format!(".swarmsift-{}-", Digest::of(name.as_encoded_bytes()).short());
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        for draft in entries.filter(|entry| has_prefix(entry, &prefix)) {
            let age = || draft.metadata().ok()?.modified().ok()?.elapsed().ok();
            if age().is_some_and(|age| age > Duration::from_secs(60)) {
                _ = fs::remove_file(draft.path());
            }
        }
        commit(temp_file_in(folder, &prefix, access)?, &target, contents)
    })
}

fn has_prefix(entry: &fs::DirEntry, prefix: &str) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
}

fn temp_file_in(folder: &Path, prefix: &str, access: &Access) -> io::Result<NamedTempFile> {
    // `create_new` gives the usual permissions, where a temporary file's own would be private.
    tempfile::Builder::new()
        .prefix(prefix)
        .make_in(folder, |path| access.create_new(path))
}

/// Appends `rest` to a temporary file, and renames it to `path`.
fn commit(mut temp_file: NamedTempFile, path: &Path, rest: &[u8]) -> io::Result<()> {
    temp_file.write_all(rest)?;
    temp_file.persist(path)?;
    Ok(())
}

/// A CSV file that is being written. It appears under its name on [`SheetFile::finish`].
pub struct SheetFile {
    sheet: Sheet<NamedTempFile>,
    path: PathBuf,
}

impl SheetFile {
    pub fn row<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> Result<(), WriteError> {
        with_path(&self.path, || self.sheet.row(values))
    }

    pub fn finish(self) -> Result<(), WriteError> {
        with_path(&self.path, || commit(self.sheet.finish()?, &self.path, &[]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fill(root: &Path, name: &str, contents: &str) -> Result<(), WriteError> {
        Folder::fill(root, &Access::default(), |folder| folder.write(name, contents))
    }

    fn names(root: &Path) -> BTreeSet<String> {
        let entries = fs::read_dir(root).unwrap();
        entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect()
    }

    #[test]
    fn a_file_of_the_users_is_never_replaced() {
        let root = tempfile::tempdir().unwrap();
        fs::write(root.path().join("runs.csv"), "mine").unwrap();
        for _ in 0..2 {
            let error = fill(root.path(), "runs.csv", "ours").unwrap_err();
            assert!(error.to_string().contains("swarmsift did not write"), "{error}");
        }
        assert_eq!(fs::read_to_string(root.path().join("runs.csv")).unwrap(), "mine");
    }

    #[test]
    fn only_stale_generated_files_are_removed() {
        let outer = tempfile::tempdir().unwrap();
        let root = outer.path().join("results");
        let interrupted = Folder::fill(&root, &Access::default(), |folder| {
            for name in ["kept.csv", "tables/old.csv", "figures/wine/old.svg"] {
                folder.write(name, "old")?;
            }
            writeln!(folder.manifest.as_ref().unwrap(), "../outside.txt").unwrap();
            folder.write("kept.csv/impossible", "")
        });
        assert!(interrupted.is_err());
        for name in ["tables/mine.csv", "../outside.txt", "figures/wine/.draft-abc"] {
            fs::write(root.join(name), "").unwrap();
        }

        fill(&root, "kept.csv", "new").unwrap();
        assert_eq!(fs::read_to_string(root.join("kept.csv")).unwrap(), "new");
        let exists =
            ["tables/mine.csv", "../outside.txt", "tables/old.csv", "figures"].map(|name| root.join(name).exists());
        assert_eq!(exists, [true, true, false, false]);
    }

    #[test]
    fn writers_that_come_at_once_take_turns() {
        let root = tempfile::tempdir().unwrap();
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..5).for_each(|_| fill(root.path(), "runs.csv", "ours").unwrap()));
            }
        });
        assert_eq!(Vec::from_iter(names(root.path())), [MANIFEST, "runs.csv"]);
    }

    #[test]
    fn a_writer_that_was_taken_over_publishes_nothing_old_and_starts_again() {
        let root = tempfile::tempdir().unwrap();
        let mut attempts = 0;
        let filled = Folder::fill(root.path(), &Access::default(), |folder| {
            attempts += 1;
            assert!(!root.path().join("runs.csv").exists());
            let sheet = folder.sheet("runs.csv", [format!("attempt {attempts}")])?;
            if attempts == 1 {
                drop(Lease::acquire(root.path(), Duration::ZERO).unwrap());
            }
            sheet.finish()
        });
        filled.unwrap();
        assert!(
            fs::read_to_string(root.path().join("runs.csv"))
                .unwrap()
                .contains("attempt 2")
        );
        assert_eq!(Vec::from_iter(names(root.path())), [MANIFEST, "runs.csv"]);
    }
}
