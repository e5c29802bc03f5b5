//! The right to write a folder's generated files, which one process has at a time.
//!
//! A lock would let a process that is paused hold up all others. So the holder keeps a folder for its drafts, and shows
//! there that it is alive. When it falls silent, the next process takes that folder away. Every file is published by a
//! rename out of that folder, so a holder that has lost it can change nothing more.

use std::fs;
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use tempfile::TempDir;

/// Starts the name of a holder's folder.
const PREFIX: &str = ".drafts-";
/// Starts the name of one that has been taken away, and is being removed.
const EXPIRED_PREFIX: &str = ".expired-drafts-";
const HEARTBEAT_FILE: &str = "heartbeat";
const HEARTBEAT_INTERVAL: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Lease {
    drafts: TempDir,
    /// Dropping the sender ends the thread.
    heartbeat: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Lease {
    /// Waits until every other holder has ended, or has been silent for `patience`. It removes what they left.
    pub fn acquire(root: &Path, patience: Duration) -> io::Result<Self> {
        loop {
            for other in folders(root, PREFIX)? {
                wait_or_expire(root, &other, patience)?;
            }
            let drafts = tempfile::Builder::new().prefix(PREFIX).tempdir_in(root)?;
            let is_own = |folder: &PathBuf| folder.file_name() == drafts.path().file_name();
            if folders(root, PREFIX)?.iter().all(is_own) {
                for expired in folders(root, EXPIRED_PREFIX)? {
                    // A network file system keeps a file until its paused writer closes it.
                    _ = fs::remove_dir_all(expired);
                }
                return Ok(Self::hold(drafts));
            }
            // Two came at once. Both step back, for different times.
            drop(drafts);
            thread::sleep(Duration::from_millis(RandomState::new().hash_one(()) % 50));
        }
    }

    fn hold(drafts: TempDir) -> Self {
        let (file, (stop, stopped)) = (drafts.path().join(HEARTBEAT_FILE), mpsc::channel());
        let thread = thread::spawn(move || {
            // A count, since the times of files on a network may be cached or off.
            let mut beats = 0_u64;
            while stopped.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                beats += 1;
                _ = fs::write(&file, beats.to_string());
            }
        });
        Self {
            drafts,
            heartbeat: Some((stop, thread)),
        }
    }

    /// Where the holder makes its drafts.
    pub fn drafts(&self) -> &Path {
        self.drafts.path()
    }

    /// Whether another process has taken over.
    pub fn is_lost(&self) -> bool {
        !self.drafts().exists()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.heartbeat.take() {
            drop(stop);
            _ = thread.join();
        }
    }
}

/// The folders in `root` whose names start with `prefix`. Links are not followed.
fn folders(root: &Path, prefix: &str) -> io::Result<Vec<PathBuf>> {
    let entries = fs::read_dir(root)?.flatten().filter(|entry| {
        entry.file_name().as_encoded_bytes().starts_with(prefix.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
    });
    Ok(entries.map(|entry| entry.path()).collect())
}

fn wait_or_expire(root: &Path, drafts: &Path, patience: Duration) -> io::Result<()> {
    let (mut last_beat, mut heard) = (None, Instant::now());
    while drafts.exists() {
        let beat = fs::read(drafts.join(HEARTBEAT_FILE)).ok();
        if beat != last_beat {
            (last_beat, heard) = (beat, Instant::now());
        } else if heard.elapsed() >= patience {
            let name = drafts.file_name().unwrap_or_default().to_string_lossy();
            return match fs::rename(drafts, root.join(name.replacen(PREFIX, EXPIRED_PREFIX, 1))) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error),
                _ => Ok(()),
            };
        }
        thread::sleep(POLL_INTERVAL);
    }
    Ok(())
}
