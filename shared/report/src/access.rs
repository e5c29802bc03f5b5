//! Keeps a file that holds data no more readable than the files that the data came from.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

/// The most that other users may do with a new file. The default sets no limit beyond the umask.
///
/// It goes by Unix permission bits, of the sources and of the folders above them. Elsewhere a new file inherits its
/// folder's rules.
#[derive(Clone, Debug, Default)]
pub struct Access {
    limits: Vec<Limit>,
}

/// A source, or a folder above one, that is closed to some users.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(not(unix), allow(dead_code))]
struct Limit {
    /// The group that it is open to, if any.
    group: Option<u32>,
    /// Set for a folder, which by itself guards whatever is inside it.
    folder: Option<PathBuf>,
}

impl Access {
    /// For the owner alone, as when it is not known who may read the source.
    pub fn private() -> Self {
        Self {
            limits: vec![Limit::default()],
        }
    }

    /// Creates an empty file if there is none, and closes it to those who may not read the sources.
    pub fn create_or_restrict(&self, path: &Path) -> io::Result<()> {
        match self.create_new(path) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => self.restrict(path),
            created => created.map(drop),
        }
    }

    /// Creates a folder if need be, and closes it to those who may not read the sources.
    pub fn create_folder(&self, path: &Path) -> io::Result<()> {
        std::fs::create_dir_all(path)?;
        self.restrict(path)
    }
}

#[cfg(unix)]
mod unix {
    use std::fs::{self, Metadata, Permissions};
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};

    use super::*;

    const READ: u32 = 0o4;
    const SEARCH: u32 = 0o1;

    impl Access {
        /// No more than all of these files allow.
        pub fn of<'a>(sources: impl IntoIterator<Item = &'a Path>) -> Self {
            let mut limits = Vec::new();
            for source in sources {
                // A source that cannot be examined counts as private.
                let Ok(source) = source.canonicalize() else {
                    return Self::private();
                };
                let folders = source
                    .ancestors()
                    .skip(1)
                    .filter_map(|folder| Limit::of(folder, SEARCH));
                for limit in folders.chain(Limit::of(&source, READ)) {
                    if !limits.contains(&limit) {
                        limits.push(limit);
                    }
                }
            }
            Self { limits }
        }

        /// Creates a file that does not exist yet.
        pub fn create_new(&self, path: &Path) -> io::Result<File> {
            let mut options = File::options();
            let file = options.read(true).write(true).create_new(true).open(path)?;
            // Its group is known only now. Whoever opened it meanwhile must not see the data, so it is made again.
            let made = file.metadata()?;
            let forbidden = self.forbidden(path, &made)?;
            if made.mode() & forbidden == 0 {
                return Ok(file);
            }
            drop(file);
            fs::remove_file(path)?;
            options.mode(0o666 & !forbidden).open(path)
        }

        pub(super) fn restrict(&self, path: &Path) -> io::Result<()> {
            let target = path.metadata()?;
            match target.mode() & self.forbidden(path, &target)? {
                0 => Ok(()),
                excess => fs::set_permissions(path, Permissions::from_mode(target.mode() & !excess)),
            }
        }

        /// The permission bits that `target`, which is at `path`, must not have.
        fn forbidden(&self, path: &Path, target: &Metadata) -> io::Result<u32> {
            if self.limits.is_empty() {
                return Ok(0);
            }
            let path = path.canonicalize()?;
            let is_guarded = |limit: &&Limit| limit.folder.as_ref().is_some_and(|folder| path.starts_with(folder));
            let bits = |limit: &Limit| {
                if limit.group == Some(target.gid()) {
                    0o007
                } else {
                    0o077
                }
            };
            let limits = self.limits.iter().filter(|limit| !is_guarded(limit));
            Ok(limits.fold(0, |all, limit| all | bits(limit)))
        }
    }

    impl Limit {
        /// `None` if everyone has `permission` on `path`.
        fn of(path: &Path, permission: u32) -> Option<Self> {
            let Ok(found) = path.metadata() else {
                return Some(Self::default());
            };
            let (group_may, others_may) = (found.mode() & permission << 3 != 0, found.mode() & permission != 0);
            (!group_may || !others_may).then(|| Self {
                group: group_may.then(|| found.gid()),
                folder: (permission == SEARCH).then(|| path.to_owned()),
            })
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;

        #[test]
        fn a_closed_folder_limits_only_what_leaves_it() {
            let root = tempfile::tempdir().unwrap();
            let path = |name: &str| root.path().join(name);
            let file = |name: &str| {
                fs::write(path(name), "").unwrap();
                fs::set_permissions(path(name), Permissions::from_mode(0o644)).unwrap();
            };
            fs::create_dir(path("home")).unwrap();
            file("home/data");
            for (folder_mode, outside) in [(0o755, 0o644), (0o711, 0o644), (0o750, 0o640), (0o700, 0o600)] {
                fs::set_permissions(path("home"), Permissions::from_mode(folder_mode)).unwrap();
                let access = Access::of([path("home/data").as_path()]);
                let modes = ["home/out", "out"].map(|name| {
                    file(name);
                    access.create_or_restrict(&path(name)).unwrap();
                    path(name).metadata().unwrap().mode() & 0o777
                });
                assert_eq!(modes, [0o644, outside], "{folder_mode:o}");
            }
        }
    }
}

#[cfg(not(unix))]
impl Access {
    /// No more than all of these files allow.
    pub fn of<'a>(_sources: impl IntoIterator<Item = &'a Path>) -> Self {
        Self::default()
    }

    /// Creates a file that does not exist yet.
    pub fn create_new(&self, path: &Path) -> io::Result<File> {
        File::create_new(path)
    }

    fn restrict(&self, _path: &Path) -> io::Result<()> {
        Ok(())
    }
}
