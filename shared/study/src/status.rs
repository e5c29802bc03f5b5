//! The status of studies, workers and unfinished runs. The fields of [`ClusterStatus`] are documented output.

use std::fmt;
use std::io::{BufReader, Read};

use serde::{Deserialize, Serialize};
use swarmsift_text::{memory_size, quote_some};
use swarmsift_types::{Interim, PythonCode};

use crate::{BuiltInCode, Plan, RunId, StudyId};

const MAX_NAME_LENGTH: usize = 1000;

/// A coordinator's studies and workers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ClusterStatus {
    pub studies: Vec<StudyStatus>,
    pub workers: Vec<WorkerStatus>,
    /// What keeps all studies from going on, such as a full disk.
    pub problem: Option<String>,
    /// The user who asked, and whose studies alone are listed. An admin is not a user.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<UserStatus>,
}

/// A user's name and limits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UserStatus {
    pub name: String,
    #[serde(flatten)]
    pub limits: Limits,
}

/// What a user may take of a cluster. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Bytes of datasets, study descriptions and finished runs on the coordinator.
    pub max_storage: Option<u64>,
    /// Jobs at once on the shared workers.
    pub max_cores: Option<usize>,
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
    /// Its stored plan cannot be read. Submitting it again mends it.
    Damaged,
}

impl fmt::Display for StudyState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A study's progress, in runs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StudyStatus {
    pub id: StudyId,
    pub name: String,
    pub owner: String,
    pub state: StudyState,
    pub runs: usize,
    pub finished: usize,
    pub failed: usize,
    /// The judges' scores of those runs.
    #[serde(default, skip_serializing_if = "JudgementCounts::is_empty")]
    pub judgements: JudgementCounts,
    pub seconds_left: Option<f64>,
    /// The Python code that some of its runs wait for, because no worker has it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_code: Vec<PythonCode>,
    /// Its built-in algorithms that wait, because the workers' builds would give other results.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub missing_algorithms: Vec<String>,
    /// The bytes that its largest run needs, if no worker has them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub memory_needed: Option<u64>,
}

/// How far a study's judges are. Each makes one judgement of each run that has not failed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JudgementCounts {
    pub total: usize,
    pub finished: usize,
    pub failed: usize,
}

impl JudgementCounts {
    pub fn is_empty(&self) -> bool {
        self.total == 0
    }

    /// Those that have neither finished nor failed.
    pub fn remaining(&self) -> usize {
        self.total - self.finished - self.failed
    }
}

impl StudyStatus {
    /// The status of a study of which only the id can be read.
    pub fn damaged(id: StudyId) -> Self {
        Self {
            id,
            name: id.to_string(),
            owner: "unknown".to_owned(),
            state: StudyState::Damaged,
            runs: 0,
            finished: 0,
            failed: 0,
            judgements: JudgementCounts::default(),
            seconds_left: None,
            missing_code: Vec::new(),
            missing_algorithms: Default::default(),
            memory_needed: None,
        }
    }

    /// The status of a stored study, from its `unfinished` runs and whether each has failed. It is in the state that
    /// `if_incomplete` gives, unless they all have and no judgement remains.
    pub fn new(
        id: StudyId,
        owner: String,
        plan: &Plan,
        unfinished: &[(RunId, bool)],
        judgements: JudgementCounts,
        if_incomplete: impl FnOnce() -> StudyState,
    ) -> Self {
        let failed = unfinished.iter().filter(|(_, failed)| *failed).count();
        let is_complete = failed == unfinished.len() && judgements.remaining() == 0;
        Self {
            id,
            // One study's name must not make the status of all too large to send.
            name: plan.name.chars().take(MAX_NAME_LENGTH).collect(),
            owner,
            state: if is_complete {
                StudyState::Finished
            } else {
                if_incomplete()
            },
            runs: plan.run_count(),
            finished: plan.run_count() - unfinished.len(),
            failed,
            judgements,
            seconds_left: None,
            missing_code: Vec::new(),
            missing_algorithms: Vec::new(),
            memory_needed: None,
        }
    }

    /// Says what memory or build some of its runs wait for, if any do.
    pub fn shortage(&self) -> Option<String> {
        if let Some(bytes) = self.memory_needed {
            return Some(format!(
                "some of its runs need {} of memory, and no worker has that much for its jobs",
                memory_size(bytes)
            ));
        }
        let names = quote_some(&self.missing_algorithms);
        (!names.is_empty()).then(|| format!("no worker's build gives the coordinator's results for {names}"))
    }
}

/// What a worker says of itself when it joins.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WorkerInfo {
    /// The user whose access file it joined with, and for whom alone it computes. The coordinator sets this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    pub host: String,
    pub pid: u32,
    pub threads: usize,
    /// The bytes that its jobs and caches may take together.
    pub memory: u64,
    pub instruction_set: String,
    pub build: String,
    #[serde(skip)]
    pub built_in: BuiltInCode,
    /// The identities of what it offers beyond the built-in algorithms, such as Python code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub capabilities: Vec<String>,
}

/// A connected worker and its load.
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

/// An unfinished run, as of its last checkpoint.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunStatus {
    pub run: RunId,
    /// The share of its budget that is spent.
    pub progress: f64,
    /// Under `nested-cv`, of the search that it is at.
    pub search: Interim,
}

/// The first bytes of every checkpoint. It lets a run be shown without reading its population.
#[derive(Serialize, Deserialize)]
pub struct CheckpointHeader {
    /// The share of the run's budget that is spent.
    pub progress: f64,
    /// `None` until the search has anything to show.
    pub search: Option<Interim>,
}

impl RunStatus {
    /// Reads only the header of `checkpoint`.
    pub fn from_checkpoint(run: RunId, checkpoint: impl Read) -> Option<Self> {
        let (CheckpointHeader { progress, search }, _) =
            postcard::from_io((BufReader::new(checkpoint), &mut [0; 8])).ok()?;
        Some(Self {
            run,
            progress,
            search: search?,
        })
    }
}
