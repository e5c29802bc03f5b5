//! Computes jobs for a coordinator. A worker keeps nothing that matters: it may be killed at any moment.

mod datasets;
mod executor;
mod outbox;
mod session;

pub use executor::{Executor, LoadError};
pub use session::{WorkerError, WorkerSettings, host_name, report_crash, work, worker_info};
