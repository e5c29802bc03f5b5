//! A study as data: what is asked for, its plan of runs, each run's identity, and the results.
//!
//! A [`StudySpec`] is what the user writes. Planning fills in its defaults, multiplies out its sweeps and reads its
//! data, which gives a [`Plan`]. This crate links no algorithm and no model: it learns of them through a [`Registry`].

mod algorithm_config;
pub mod bundle;
mod capabilities;
mod dataset_entry;
mod delta_coding;
mod evaluation;
mod fold_count;
mod given_split;
mod identity;
mod ids;
mod imported;
pub mod job;
mod judge;
pub mod limits;
mod plan;
mod predictions;
mod registry;
mod result;
pub mod selection;
mod settings;
pub mod spec;
mod splits;
pub mod status;

pub use algorithm_config::{AlgorithmConfig, SweptValue, find_by_label};
pub use capabilities::{BuiltInCode, Capabilities, PythonNeed};
pub use dataset_entry::DatasetEntry;
pub use evaluation::{Evaluation, Strata};
pub use fold_count::{FoldCount, ParseFoldCountError};
pub use ids::{RunId, RunKey, StudyId};
pub use imported::{ImportedResults, ImportedRow, MAX_IMPORTED_ROWS};
pub use job::{RunSpec, SplitSpec};
pub use judge::{Judge, JudgingId, judging_cell};
pub use plan::{Design, MAX_JUDGES, MAX_RUNS, Plan, PlanError};
pub use predictions::{PackedPredictions, PooledPredictions};
pub use registry::{AlgorithmDescription, Registry};
pub use result::{EncodedRun, FinishedRun, FrontMember, Judgement, RunDetail, RunResult, SearchResult};
pub use settings::{ErrorMeasure, Fitness, HolmFamily, Protocol, RangeError, Statistics, Test, Validation};
pub use spec::StudySpec;
pub use splits::{SearchRows, Splits};
pub use swarmsift_data::RowRole;
pub use swarmsift_stats::Residuals;
