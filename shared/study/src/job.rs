//! The jobs that a worker does, and the messages about them. All are pure functions, so doing one twice is harmless.

use std::ops::AddAssign;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use swarmsift_data::{Digest, Mask, Scaling};
use swarmsift_types::{BatchBounds, Budget, Losses, ModelSpec, PipelineSpec, Settings};

use crate::{EncodedRun, Fitness, FoldCount, PythonNeed, Validation};

/// All that a run's result depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunSpec {
    pub dataset: Digest,
    pub seed: u64,
    pub validation: Validation,
    pub fitness: Fitness,
    pub budget: Budget,
    pub keep: Vec<usize>,
    pub settings: Settings,
    /// See [`Design::fronts`](crate::Design::fronts).
    #[serde(default)]
    pub fronts: bool,
    /// See [`AlgorithmConfig::pipeline`](crate::AlgorithmConfig::pipeline).
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<PipelineSpec>,
}

impl RunSpec {
    /// The Python code of its optimizers and of its fitness.
    pub fn python_needs(&self) -> Vec<PythonNeed> {
        PythonNeed::of_run(&self.settings, &self.fitness.model)
    }

    /// The split of the run's search with this index.
    pub fn split(&self, index: usize) -> SplitSpec {
        SplitSpec {
            dataset: self.dataset,
            seed: self.seed,
            validation: self.validation,
            model: self.fitness.model.clone(),
            folds: self.fitness.folds,
            scaling: self.fitness.scaling,
            index,
        }
    }
}

/// All that a mask's losses depend on: the rows of one search, their scaling and the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SplitSpec {
    pub dataset: Digest,
    pub seed: u64,
    pub validation: Validation,
    pub model: ModelSpec,
    pub folds: FoldCount,
    pub scaling: Scaling,
    /// Which of the run's searches this is.
    pub index: usize,
}

/// All that a judge's score of a run depends on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judging {
    /// The split of the run's first search, with the judge as its model.
    pub split: SplitSpec,
    /// The features that each search selected.
    pub subsets: Vec<Vec<u32>>,
}

/// Identifies one attempt at a job. Its outcome carries this id, so that late and duplicate outcomes can be ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttemptId {
    pub job: u64,
    pub attempt: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Job {
    /// Computes the losses of these masks. One whose `fitness` reaches its bound may be marked as lost instead.
    Score {
        split: SplitSpec,
        masks: Vec<Mask>,
        fitness: Box<Fitness>,
        bounds: BatchBounds,
    },
    /// Steps a run from its `saved` state for about `slice`, and gives its result or its new state.
    Advance {
        spec: Box<RunSpec>,
        saved: Option<Arc<[u8]>>,
        slice: Duration,
    },
    /// Scores a finished run's subsets with a judge.
    Judge(Box<Judging>),
}

/// The memory that a job needs on its worker, in bytes, by what shares it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct MemoryNeed {
    /// Shared by all jobs on the dataset.
    pub dataset: u64,
    /// Shared by the running jobs of one run.
    pub run: u64,
    /// Its own, while it runs.
    pub thread: u64,
    /// Its own, also while it waits for a thread.
    pub message: u64,
}

impl MemoryNeed {
    /// What it needs on a worker that has no other job.
    pub fn total(self) -> u64 {
        [self.run, self.thread, self.message]
            .into_iter()
            .fold(self.dataset, u64::saturating_add)
    }
}

/// A message from the coordinator to a worker.
#[derive(Clone, Debug, PartialEq)]
#[expect(clippy::large_enum_variant, reason = "nearly every message is a job")]
pub enum CoordinatorMessage {
    /// Run this job, and keep so much memory free for it.
    Assign(AttemptId, Job, MemoryNeed),
    /// The job's result is no longer needed. The worker still sends an outcome, so that its load is known.
    Cancel(AttemptId),
}

/// How an attempt at a job ended.
#[derive(Clone, Debug, PartialEq)]
pub enum JobOutcome {
    Scored(Losses, JobStats),
    Advanced(Advanced, JobStats),
    /// An encoded [`Judgement`](crate::Judgement).
    Judged(Vec<u8>, JobStats),
    /// The job would fail on any worker.
    Failed(String),
    /// The job was interrupted or never started, and can be given to another worker.
    Returned,
}

/// A message from a worker to the coordinator.
#[derive(Clone, Debug, PartialEq)]
pub enum WorkerMessage {
    Outcome(AttemptId, JobOutcome),
    /// Renews the worker's lease.
    Heartbeat,
    /// The same while a dataset or a large message is on its way to or from the worker.
    Transferring,
    /// The worker is shutting down, and takes no more jobs.
    Draining,
    /// The worker is about to abort.
    Crashing,
}

impl Job {
    pub fn dataset(&self) -> Digest {
        match self {
            Self::Score { split, .. } => split.dataset,
            Self::Advance { spec, .. } => spec.dataset,
            Self::Judge(judging) => judging.split.dataset,
        }
    }

    /// The Python code that it runs. A job that has any is done in a host.
    pub fn python_needs(&self) -> Vec<PythonNeed> {
        match self {
            Self::Score { .. } => Vec::new(),
            Self::Advance { spec, .. } => spec.python_needs(),
            Self::Judge(judging) => Vec::from_iter(PythonNeed::of_model(&judging.split.model)),
        }
    }
}

/// The time that a job took and the work that it did. The scheduler chooses the dispatch mode by these.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobStats {
    pub scoring: Duration,
    pub stepping: Duration,
    /// The CPU time of a Score job. That of an Advance job is in its run.
    pub cpu: Duration,
    pub batches: u64,
    pub masks: u64,
}

impl JobStats {
    pub fn total(&self) -> Duration {
        self.scoring.saturating_add(self.stepping)
    }
}

impl AddAssign for JobStats {
    fn add_assign(&mut self, more: Self) {
        self.scoring = self.scoring.saturating_add(more.scoring);
        self.stepping = self.stepping.saturating_add(more.stepping);
        self.cpu = self.cpu.saturating_add(more.cpu);
        self.batches = self.batches.saturating_add(more.batches);
        self.masks = self.masks.saturating_add(more.masks);
    }
}

/// Where an Advance job left its run.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Advanced {
    /// The run's saved state.
    Paused(Vec<u8>),
    Finished(EncodedRun),
}
