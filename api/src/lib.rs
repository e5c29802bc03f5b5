//! Wrapper feature selection: compare search algorithms in a study, or pick a few columns of one table.
//!
//! A study runs every algorithm on every dataset with every seed. It comes from a TOML file or from values, and gives
//! the same results on one thread or on a cluster.
//!
//! ```
//! use swarmsift::{AlgorithmSpec, DatasetSpec, Metric, RunOptions, Seeds, Study, StudySpec};
//!
//! let spec = StudySpec {
//!     seeds: Seeds::Count(3),
//!     datasets: vec![DatasetSpec::file("../examples/data/wine.csv")],
//!     algorithms: vec![AlgorithmSpec::new("gwo").with("population", vec![5, 10])],
//!     ..StudySpec::default()
//! };
//! let results = Study::new(&spec)?.run(&RunOptions::default(), &mut ())?.tables()?;
//! assert_eq!(results.runs.len(), 6);
//! assert_eq!(results.runs[0].algorithm, "gwo population=5");
//! assert!(results.runs.iter().all(|run| run.score(Metric::Accuracy) > Some(0.8)));
//! # Ok::<(), swarmsift::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Run a study | [`Study`], with a [`Backend`] in its [`RunOptions`] |
//! | Read a study's results, or write its report | [`Results`] |
//! | Select features from one table, and predict new rows | [`select`] |
//! | Score subsets for a search of your own | [`FitnessFunction`] |
//! | Read a file, or make a dataset from arrays | [`data`] |
//! | Follow or cancel long work | [`Observer`] |
//! | Manage the studies on a cluster | [`Client`] |
//! | Be a coordinator or a worker | [`node`] |
//!
//! Every call blocks, and runs its own threads. From async code, call it on a blocking thread. The library prints
//! nothing, and installs no signal handler and no panic hook.

#![deny(missing_docs)]

mod backend;
pub mod catalogue;
mod client;
pub mod data;
mod error;
mod fitness;
mod given_splits;
mod imported;
mod local;
mod memory;
pub mod node;
mod observer;
pub mod pack;
mod results;
mod runtime;
pub mod select;
mod sources;
mod study;
mod threads;

pub use backend::{Backend, default_owner};
pub use client::{Client, Mirror};
pub use error::{Error, ErrorKind, Result};
pub use fitness::{FitnessFunction, Folds, PredictionScores, SubsetScore};
pub use observer::{Event, Observer};
pub use results::{Results, runs_under_way};
pub use study::{Forecast, RunOptions, Study, from_settings, read_spec};
pub use swarmsift_models::instruction_set;
pub use swarmsift_proto::Contact;
/// Tables, figures and pages, and the typed rows of a study's results.
pub use swarmsift_report as report;
pub use swarmsift_report::ReportFilter;
pub use swarmsift_report::analysis::{
    Comparison, FailedRun, ImportedRun, JudgedRun, Metric, RunRow, Standing, StudyResults, Summary,
};
/// The database in a results folder, for readers that need more than [`Results`] gives.
pub use swarmsift_store as store;
pub use swarmsift_study::spec::{
    AlgorithmSpec, BudgetSpec, DatasetSpec, MODELS, Seeds, SpecError, SpecValue, StudySpec, Table,
};
pub use swarmsift_study::{
    ErrorMeasure, Fitness, FoldCount, HolmFamily, Judge, Plan, Protocol, Statistics, StudyId, Test, status,
};
/// The wording of counts and hints, and [`Message`](text::Message), which errors and notes are made of.
pub use swarmsift_text as text;
pub use swarmsift_types::{Distance, ModelSpec, Votes};
pub use threads::{ThreadPool, choose_instruction_set_from_environment, thread_pool};

/// What the Python package needs to run users' optimizers. Other programs need only name them in a study.
pub use swarmsift_host as host;

/// The built-in algorithms, with their parameters and sources.
///
/// ```
/// let gwo = swarmsift::algorithms::algorithm("gwo").unwrap();
/// assert_eq!(gwo.parameters[0].name, "population");
/// ```
pub mod algorithms {
    pub use swarmsift_search::{Algorithm, Family, Parameter, algorithm, algorithms};
    pub use swarmsift_types::{Basis, Value};
}
