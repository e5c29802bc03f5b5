//! One run as a state machine, and the jobs that workers do.
//!
//! This is where a study's data meets the code: a [`Run`] steps an optimizer of `swarmsift-search`, and its
//! [`SplitData`] scores the masks with a model of `swarmsift-models`. A run is a pure function of its spec and its data.

mod advance;
mod bounds;
mod built_in;
mod cache;
mod code;
mod cpu_clock;
mod estimate;
mod execute;
mod footprint;
mod front;
mod judge;
mod known_answer;
mod last_search;
mod pipeline;
mod python;
mod python_model;
mod run;
mod split_data;

pub use built_in::BuiltIn;
pub use cache::MemoryCache;
pub use code::{built_in_code, foreign_state_format, identities_needed, identity_of_model};
pub use estimate::{estimate_time, planned_evaluations};
pub use execute::{execute, execute_python};
pub use footprint::{Footprint, Shape};
pub use judge::judge;
pub use known_answer::{WrongAnswer, build_id, self_test, test_model, test_pipeline};
pub use last_search::last_search;
pub use python::PythonContext;
pub use python_model::{Estimators, FitRequest, PythonModels};
pub use run::{Batch, Run, RunError, Step};
pub use split_data::{SplitCache, SplitData};
