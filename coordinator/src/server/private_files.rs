//! Files that only their owner may read.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// Writes a file atomically, with mode 600 from its first byte. One that is already right is left alone, so that a
/// coordinator can restart on a full disk.
pub fn write_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    if std::fs::read(path).is_ok_and(|present| present == bytes) {
        return Ok(());
    }
    let path = std::path::absolute(path)?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    give_to_owner_of_folder(file.as_file(), &path);
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(&path)?;
    Ok(())
}

/// Opens a file for appending, and makes it with mode 600 if it is not there.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.create(true).append(true).open(path)?;
    give_to_owner_of_folder(&file, path);
    Ok(file)
}

/// What root writes into a private folder, as under `sudo`, must stay readable for the coordinator that owns it. For
/// anybody else this changes nothing.
fn give_to_owner_of_folder(file: &File, path: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        let folder = path.parent().and_then(|folder| folder.metadata().ok());
        if let Some(folder) = folder.filter(|folder| folder.mode() & 0o022 == 0) {
            _ = fchown(file, Some(folder.uid()), None);
        }
    }
}
