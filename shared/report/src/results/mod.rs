//! The statistics of a study, computed from its stored runs. Nothing here draws or writes a file.

pub mod algorithm_view;
pub mod caveats;
pub mod filter;
pub mod fronts;
pub mod grid;
pub mod headline;
pub mod held_out;
pub mod metrics;
pub mod pairwise;
pub mod ranking;
pub mod rows;
pub mod run_group;
pub mod run_metrics;
pub mod traces;

pub use filter::ReportFilter;
use grid::ResultGrid;
use metrics::Metric;
use pairwise::PairwiseTests;
use ranking::Rankings;
use swarmsift_stats::WinTieLoss;
use swarmsift_store::{Store, StoredStudy};

use crate::ReportError;

/// The runs' final scores, with the tests and rankings that follow from them.
pub struct Analysis<'a> {
    pub results: ResultGrid<'a>,
    pub pairwise: PairwiseTests,
    pub rankings: Rankings,
    /// The same for the scores of each judge.
    pub judges: Vec<Self>,
}

impl<'a> Analysis<'a> {
    pub fn read(store: &Store, study: &'a StoredStudy, filter: &ReportFilter) -> Result<Self, ReportError> {
        let results = ResultGrid::read(store, study, filter)?.with_front_indicators(store)?;
        Ok(Self {
            judges: results.judged(store)?.into_iter().map(Self::of).collect(),
            ..Self::of(results)
        })
    }

    fn of(results: ResultGrid<'a>) -> Self {
        Self {
            pairwise: PairwiseTests::new(&results),
            rankings: Rankings::new(&results),
            judges: Vec::new(),
            results,
        }
    }

    /// The control's verdicts against `rival`, counted over the ranked datasets. `None` if the two were never tested.
    pub fn control_record(&self, rival: usize, metric: Metric) -> Option<WinTieLoss> {
        let verdict_on = |&dataset: &usize| self.pairwise.verdict((dataset, rival), metric);
        let record: WinTieLoss = self
            .rankings
            .ranking(metric)?
            .datasets
            .iter()
            .filter_map(verdict_on)
            .collect();
        (record != WinTieLoss::default()).then_some(record)
    }
}
