//! Models that score the subsets of finished runs.

use serde::{Deserialize, Serialize};
use swarmsift_data::Digest;
use swarmsift_types::ModelSpec;

use crate::job::Judging;
use crate::{Plan, RunId, RunKey, RunResult, SplitSpec};

/// A model that scores every run's subsets on the rows that the protocol reports. It is no part of a run's identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    /// Its name in the results, such as `lda` or `SVC C=10`.
    pub label: String,
    pub model: ModelSpec,
}

impl From<ModelSpec> for Judge {
    fn from(model: ModelSpec) -> Self {
        Self {
            label: model.label(),
            model,
        }
    }
}

/// One judge's work on one run, as positions in a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JudgingId {
    pub run: RunId,
    pub judge: usize,
}

/// What takes the place of `cell` where the failures of `judge` on its runs are stored.
pub fn judging_cell(cell: Digest, judge: Digest) -> Digest {
    Digest::of([cell.0, judge.0].as_flattened())
}

impl Plan {
    /// What a judging's failure is stored under.
    pub fn judging_key(&self, JudgingId { run, judge }: JudgingId) -> RunKey {
        let RunKey { cell, seed } = self.key(run);
        let cell = judging_cell(cell, self.judge_id(judge));
        RunKey { cell, seed }
    }

    /// Every cell, and its [`judging_cell`] for each judge.
    pub fn stored_cells(&self) -> impl Iterator<Item = Digest> {
        let judgings = self.judged_cells().map(|(cell, judge)| judging_cell(cell, judge));
        self.cells().chain(judgings)
    }

    /// Each pair of a cell and a judge's identity, under which judgements are stored.
    pub fn judged_cells(&self) -> impl Iterator<Item = (Digest, Digest)> {
        let of_judges = move |cell| (0..self.judges.len()).map(move |judge| (cell, self.judge_id(judge)));
        self.cells().flat_map(of_judges)
    }

    /// All that a worker needs to judge the run that had this `result`.
    pub fn judging(&self, JudgingId { run, judge }: JudgingId, result: RunResult) -> Judging {
        Judging {
            split: SplitSpec {
                model: self.judges[judge].model.clone(),
                ..self.spec(run).split(0)
            },
            subsets: result.searches.into_iter().map(|search| search.selected).collect(),
        }
    }
}
