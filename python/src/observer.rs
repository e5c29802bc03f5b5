//! Progress and Ctrl-C during long work.

use std::time::Duration;

use pyo3::prelude::*;
use swarmsift::{Event, Observer};

use crate::error::{detached, with_keywords};

/// Runs `work` without the GIL, and tells `progress` how it goes. That is a `swarmsift._progress.Progress`, or None.
///
/// An exception from a signal handler, such as `KeyboardInterrupt`, stops the work in good order and is then raised.
pub fn observed<T: Send>(
    progress: &Bound<PyAny>,
    work: impl FnOnce(&mut dyn Observer) -> swarmsift::Result<T> + Send,
) -> PyResult<T> {
    let mut observer = PythonObserver {
        progress: progress.clone().unbind(),
        raised: None,
    };
    let outcome = detached(progress.py(), || work(&mut observer));
    observer.raised.map_or(outcome, Err)
}

struct PythonObserver {
    progress: Py<PyAny>,
    /// The first exception that Python code raised.
    raised: Option<PyErr>,
}

impl PythonObserver {
    fn with_python(&mut self, call: impl FnOnce(&Bound<PyAny>) -> PyResult<()>) {
        // An interpreter that is shutting down cannot be attached to.
        if let Some(Err(error)) = Python::try_attach(|py| call(self.progress.bind(py))) {
            self.raised.get_or_insert(error);
        }
    }
}

impl Observer for PythonObserver {
    fn notify(&mut self, event: Event) {
        self.with_python(|progress| {
            let called = match event {
                _ if progress.is_none() => return Ok(()),
                Event::DatasetRead { name, reading } => {
                    progress.call_method1("note", (format!("{name}: {}", with_keywords(reading)),))
                }
                Event::DatasetFinding { name, finding } => {
                    progress.call_method1("warn", (format!("{name}: {}", with_keywords(&finding.message)),))
                }
                Event::Progress { study, blocked_by } => {
                    let notice = swarmsift_cli::waiting_notice(study);
                    let blocked_by = notice.as_deref().or(blocked_by);
                    let to_judge = study.judgements.remaining();
                    progress.call_method1(
                        "update",
                        (study.finished, study.failed, study.runs, to_judge, blocked_by),
                    )
                }
                Event::RunDamaged { run } => progress.call_method1("warn", (swarmsift_cli::damaged_run_notice(run),)),
                Event::Reconnecting(reason) => progress.call_method1("wait", (reason,)),
                Event::Ended => progress.call_method0("close"),
                _ => return Ok(()),
            };
            called.map(drop)
        });
    }

    fn is_cancelled(&mut self) -> bool {
        self.with_python(|progress| progress.py().check_signals());
        self.raised.is_some()
    }

    /// Ctrl-C must give the prompt back within a second.
    fn grace_period(&self) -> Duration {
        Duration::from_millis(400)
    }
}
