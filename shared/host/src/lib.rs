//! The Python processes, called *hosts*, that run users' optimizers and models.
//!
//! A host has imported the `swarmsift` package, and does whole jobs: the optimizer, the search and the kernel share one
//! thread, so an evaluation crosses no pipe. A crash ends only that host and its job.
//!
//! [`HostPool`] starts hosts and reuses them. [`serve`] is the other end, inside a host. This crate links no interpreter.

mod pool;
mod process;
mod protocol;
mod serve;

pub use pool::HostPool;
pub use process::set_default_interpreter;
pub use protocol::Bundle;
pub use serve::{Channel, CodeLoader, serve};
pub use swarmsift_run::{Estimators, FitRequest};
pub use swarmsift_search::python::{AskTell, Interpreter, Objective, SearchOver, Task};
pub use swarmsift_search::toolkit::Individual;
pub use swarmsift_types::{Predictions, PythonCode};
