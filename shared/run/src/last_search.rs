//! A run's answer, without the searches that estimate its accuracy.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use swarmsift_data::Samples;
use swarmsift_study::{RunResult, RunSpec};

use crate::{Run, RunError, SplitCache, Step};

/// Computes only the last search of a run, on the calling thread. `None` if `interrupt` gets set.
///
/// Under `nested-cv` that is the search on all rows. The result has the whole run's answer, and no accuracy.
pub fn last_search(
    spec: RunSpec,
    samples: Arc<Samples>,
    interrupt: &AtomicBool,
) -> Result<Option<RunResult>, RunError> {
    let (mut run, splits) = (Run::of_last_search(spec, samples)?, SplitCache::new(1));
    let mut step = run.step(&splits, None)?;
    while !interrupt.load(Ordering::Relaxed) {
        let batch = match step {
            Step::Score(batch) => batch,
            Step::Finished(finished) => return Ok(Some(finished.result)),
        };
        let Some(losses) = run.losses(&batch, interrupt) else {
            break;
        };
        step = run.step(&splits, Some((batch, &losses)))?;
    }
    Ok(None)
}
