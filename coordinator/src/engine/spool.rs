//! Keeps large messages and saved states in temporary files, so that memory does not grow with their size or number.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

/// Anything larger goes into a file.
pub const MAX_IN_MEMORY_BYTES: u64 = 64 << 10;

/// Bytes in memory or in a temporary file. Clones share them.
#[derive(Clone)]
pub enum Spooled {
    Memory(Arc<[u8]>),
    File(SpoolFile),
}

impl Spooled {
    /// Puts `bytes` in a file in `folder` if they are many. They stay in memory if the file cannot be written.
    pub fn new(bytes: &[u8], folder: Option<&Path>) -> Self {
        let folder = folder.filter(|_| bytes.len() as u64 > MAX_IN_MEMORY_BYTES);
        let file = folder.and_then(|folder| SpoolFile::create(folder).and_then(|file| file.append(bytes)).ok());
        file.map_or_else(|| Self::Memory(bytes.into()), Self::File)
    }

    pub fn length(&self) -> u64 {
        match self {
            Self::Memory(bytes) => bytes.len() as u64,
            Self::File(file) => file.length,
        }
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        match self {
            Self::Memory(bytes) => Ok(bytes.to_vec()),
            Self::File(file) => file.read(0, file.length),
        }
    }
}

/// A file without a name, which goes when its last clone does, or its process.
#[derive(Clone)]
pub struct SpoolFile {
    file: Arc<Mutex<File>>,
    pub length: u64,
}

impl SpoolFile {
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            file: Arc::new(tempfile::tempfile_in(folder)?.into()),
            length: 0,
        })
    }

    pub fn append(mut self, bytes: &[u8]) -> io::Result<Self> {
        self.at(self.length, |file| file.write_all(bytes))?;
        self.length += bytes.len() as u64;
        Ok(self)
    }

    /// Up to `count` bytes from `start` on.
    pub fn read(&self, start: u64, count: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; count.min(self.length - start) as usize];
        self.at(start, |file| file.read_exact(&mut bytes))?;
        Ok(bytes)
    }

    fn at(&self, position: u64, work: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(position))?;
        work(&mut file)
    }
}
