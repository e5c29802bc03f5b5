//! Being a worker.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use swarmsift_host::HostPool;
use swarmsift_proto::Contact;
use swarmsift_run::BuiltIn;
use swarmsift_worker::WorkerSettings;
pub use swarmsift_worker::report_crash;

use crate::memory::memory_for_jobs;
use crate::observer::SharedObserver;
use crate::runtime::Runtime;
use crate::{Error, Observer, Result, read_spec, thread_pool};

const DEFAULT_CACHE_MB: usize = 2048;

/// A worker's settings.
#[derive(Clone, Debug)]
pub struct Worker {
    /// How to reach the coordinator.
    pub contact: Contact,
    /// The threads that compute.
    pub threads: Option<NonZeroUsize>,
    /// The bytes that the process may use. By default, what the machine, the container, Slurm and `ulimit` allow.
    pub memory: Option<u64>,
    /// The most megabytes of that for keeping datasets; 2048 by default. The one last used is kept whatever its size.
    pub cache_mb: Option<usize>,
    /// It stops after this long without work. By default it never does.
    pub exit_when_idle: Option<Duration>,
    /// Study files whose Python optimizers and models it offers, as they are when it starts. It runs no other Python code.
    pub python_from: Vec<PathBuf>,
}

impl Worker {
    /// The default settings, for this coordinator.
    pub fn new(contact: Contact) -> Self {
        Self {
            contact,
            threads: None,
            memory: None,
            cache_mb: None,
            exit_when_idle: None,
            python_from: Vec::new(),
        }
    }

    /// Computes for the coordinator until `observer` cancels, and then hands back its unfinished jobs.
    ///
    /// It waits for the access file and for the coordinator, and comes back after any break.
    pub fn serve(self, observer: &mut dyn Observer) -> Result<()> {
        let pool = thread_pool(self.threads)?;
        let settings = WorkerSettings {
            contact: self.contact,
            memory: memory_for_jobs(self.memory, &pool),
            cache_bytes: self.cache_mb.unwrap_or(DEFAULT_CACHE_MB).saturating_mul(1 << 20),
            exit_when_idle: self.exit_when_idle,
            python: Arc::new(python_code_of(&self.python_from)?),
        };
        swarmsift_run::self_test()?;
        let observer = SharedObserver::new(observer);
        Ok(Runtime::new()?.block_on(swarmsift_worker::work(settings, pool, observer.cancelled()))?)
    }
}

/// Finds the Python code of study files, and imports it: a worker that cannot do that would fail every run it offered.
fn python_code_of(studies: &[PathBuf]) -> Result<HostPool> {
    let (mut python, mut offered) = (HostPool::default(), BTreeSet::new());
    for path in studies {
        let needs = read_spec(path)?.python_needs(&BuiltIn, &mut python)?;
        if needs.is_empty() {
            return Err(Error::invalid(format!(
                "{} has no algorithm, model or judge with a `python` key",
                path.display()
            )));
        }
        offered.extend(needs.iter().map(|need| need.code.clone()));
        python.offer(needs);
    }
    for code in &offered {
        let failure = |reason| Error::invalid(format!("`{}` cannot be loaded: {reason}", code.name));
        python.check(code).map_err(failure)?;
    }
    Ok(python)
}
