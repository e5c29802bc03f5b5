//! The plain data that studies, searches and models share.
//!
//! These types are stored and sent. They live apart from the code that acts on them, so that the store, the report and
//! the protocol link no algorithm and no model.

mod bound;
mod finding;
mod model;
mod model_spec;
mod pipeline;
mod provenance;
mod settings;
mod trace;
mod value;

pub use bound::{BatchBounds, Bound, LossBound};
pub use finding::{Finding, FindingKind};
pub use model::{Losses, Predictions};
pub use model_spec::{Distance, ModelSpec, PythonModel, TooManyRows, Votes};
pub use pipeline::{Decision, ModelChoice, PipelineSpec};
pub use provenance::{Basis, Provenance};
pub use settings::{ARCHIPELAGO, Budget, Command, Islands, Prefilter, PythonCode, Settings};
pub use trace::{Interim, IslandInterim, Migration, Score, Stop, Trace};
pub use value::Value;
