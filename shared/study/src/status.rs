//! How studies, workers and unfinished runs stand. `status --json` prints a [`Status`].

use std::fmt;

use serde::{Deserialize, Serialize};
use swarmsift_search::Interim;

use crate::{RunId, StudyId};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub studies: Vec<StudyStatus>,
    pub workers: Vec<WorkerStatus>,
    /// What keeps all studies from going on, such as a full disk.
    pub problem: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StudyState {
    Running,
    /// Every run has finished or failed, and is on disk.
    Finished,
    Cancelled,
    /// Begun by a build whose results differ from this one's, so that it cannot be carried on.
    Outdated,
}

impl fmt::Display for StudyState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyStatus {
    pub id: StudyId,
    pub name: String,
    pub owner: String,
    pub state: StudyState,
    pub runs: usize,
    pub finished: usize,
    pub failed: usize,
    pub seconds_left: Option<f64>,
}

/// What a worker says of itself when it joins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerInfo {
    pub host: String,
    pub pid: u32,
    pub threads: usize,
    pub instruction_set: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerStatus {
    pub id: u64,
    #[serde(flatten)]
    pub info: WorkerInfo,
    pub jobs: usize,
    /// Masks scored since it joined, and per second lately. Those answered from a cache are not counted.
    pub masks: u64,
    pub masks_per_second: f64,
    pub seconds_since_heard: f64,
}

/// A study's runs that have a checkpoint.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UnderWay {
    /// The first few, in plan order.
    pub runs: Vec<RunStatus>,
    pub total: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStatus {
    pub run: RunId,
    /// The share of its budget that is spent.
    pub progress: f64,
    /// Under `nested-cv`, of the search that it is at.
    pub search: Interim,
}
