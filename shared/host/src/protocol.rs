//! The messages between a host and the process that started it. Each is its length, then its postcard bytes.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use swarmsift_study::job::{Advanced, JobStats};

/// Starts the line that a host writes first, which ends with its build's id. Anything before it is not ours.
pub const GREETING: &str = "swarmsift host of build ";

/// A Python optimizer or model with its sources, as they were when it was found. It goes only to this process's own hosts.
#[derive(Clone, Serialize, Deserialize)]
pub struct Bundle {
    /// See [`PythonCode::identity`](swarmsift_types::PythonCode::identity).
    pub identity: String,
    /// What the Python package needs to load it.
    pub contents: Vec<u8>,
    /// The user's own files that it was read from.
    pub files: Vec<PathBuf>,
}

/// A message to a host.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// Find code without running it.
    Identify { reference: String, folder: PathBuf },
    /// Import code.
    Load(Bundle),
    /// Do an Advance job. The spec is JSON, since postcard cannot read its optional fields.
    Advance {
        spec: Vec<u8>,
        saved: Option<Vec<u8>>,
        slice: Duration,
    },
    /// Do a Judge job, which is JSON too.
    Judge(Vec<u8>),
    /// The dataset that the host asked for. Its encoding follows the message.
    Dataset { length: u64 },
    /// Pause the job at hand, if there is one.
    Interrupt,
}

/// A message from a host.
#[derive(Serialize, Deserialize)]
pub enum Reply {
    Identified(Bundle),
    Loaded,
    /// It does not have the dataset of the job at hand.
    NeedsDataset,
    /// `None` for an interrupted run that cannot be saved.
    Advanced(Option<(Advanced, JobStats)>),
    /// `None` if it was interrupted.
    Judged(Option<(Vec<u8>, JobStats)>),
    /// The request failed for this reason. The host can take another.
    Failed(String),
}

pub fn write_message(mut out: impl Write, message: &impl Serialize) -> io::Result<()> {
    const LENGTH: usize = size_of::<u64>();
    let mut bytes = postcard::to_extend(message, vec![0; LENGTH]).map_err(io::Error::other)?;
    let length = (bytes.len() - LENGTH) as u64;
    bytes[..LENGTH].copy_from_slice(&length.to_le_bytes());
    out.write_all(&bytes)
}

pub fn read_message<T: DeserializeOwned>(mut input: impl Read) -> io::Result<T> {
    let mut length = [0; size_of::<u64>()];
    input.read_exact(&mut length)?;
    let mut bytes = Vec::new();
    input.take(u64::from_le_bytes(length)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(io::Error::other)
}
