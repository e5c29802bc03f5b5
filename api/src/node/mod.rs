//! The processes of a cluster: a coordinator, which holds the studies, and the workers that compute for it.
//!
//! ```
//! use std::sync::atomic::{AtomicBool, Ordering};
//! use std::time::Duration;
//!
//! use swarmsift::node::{Coordinator, Worker};
//! use swarmsift::{AlgorithmSpec, Backend, Client, Contact, DatasetSpec, Observer, RunOptions, Study, StudySpec};
//!
//! struct Until<'a>(&'a AtomicBool);
//!
//! impl Observer for Until<'_> {
//!     fn is_cancelled(&mut self) -> bool {
//!         self.0.load(Ordering::Relaxed)
//!     }
//! }
//!
//! let state = tempfile::tempdir().unwrap();
//! let contact = Contact { access_file: state.path().join("access.json"), address: None };
//! let coordinator = Coordinator { listen: Some("127.0.0.1:0".into()), ..Coordinator::new(state.path()) };
//! let study = Study::new(&StudySpec {
//!     datasets: vec![DatasetSpec::file("../examples/data/wine.csv")],
//!     algorithms: vec![AlgorithmSpec::new("anova")],
//!     ..StudySpec::default()
//! })?;
//!
//! let done = AtomicBool::new(false);
//! let on_workers = std::thread::scope(|scope| {
//!     scope.spawn(|| coordinator.serve(&mut Until(&done)));
//!     scope.spawn(|| Worker::new(contact.clone()).serve(&mut Until(&done)));
//!     let backend = Backend::Cluster { contact: contact.clone(), owner: "me".into() };
//!     let results = Client::new(contact.clone())
//!         .and_then(|mut client| client.check_health(Duration::from_secs(60)))
//!         .and_then(|()| study.clone().run(&RunOptions { backend, ..RunOptions::default() }, &mut ()));
//!     done.store(true, Ordering::Relaxed);
//!     results
//! })?;
//!
//! let here = study.run(&RunOptions::default(), &mut ())?;
//! assert_eq!(on_workers.tables()?.runs[29].selected, here.tables()?.runs[29].selected);
//! # Ok::<(), swarmsift::Error>(())
//! ```

mod access;
mod accounts;
mod address;
mod backup;
mod coordinator;
mod worker;

pub use access::AccessRequest;
pub use accounts::{AccountSummary, Administration};
pub use address::{listen, with_port};
pub use backup::{Backup, back_up};
pub use coordinator::Coordinator;
pub use swarmsift_coordinator::scheduler::Dispatch;
pub use swarmsift_coordinator::server::{AuditAction, AuditEntry, Connection, DEFAULT_WORKER, Gate, Role};
pub use worker::{Worker, report_crash};

/// The port that a coordinator listens on unless it is told otherwise.
pub const DEFAULT_PORT: u16 = 7340;
