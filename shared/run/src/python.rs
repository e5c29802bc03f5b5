//! What a run needs to call optimizers in Python.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use swarmsift_search::python::{Interpreter, Scorer};
use swarmsift_search::{Problem, Search, SearchError};
use swarmsift_study::RunSpec;

use crate::SplitData;
use crate::bounds::SplitFitness;

/// The interpreter of this process, for one job.
#[derive(Clone)]
pub struct PythonContext {
    interpreter: Arc<dyn Interpreter>,
    pub(crate) interrupt: Arc<AtomicBool>,
    /// The masks that were scored for Python functions, which never come out of the run as batches.
    masks: Arc<AtomicU64>,
}

impl PythonContext {
    /// Setting `interrupt` ends the job after the mask at hand.
    pub fn new(interpreter: Arc<dyn Interpreter>, interrupt: Arc<AtomicBool>) -> Self {
        Self {
            interpreter,
            interrupt,
            masks: Arc::default(),
        }
    }

    pub(crate) fn masks(&self) -> u64 {
        self.masks.load(Ordering::Relaxed)
    }

    /// See [`Search::with_python`].
    pub(crate) fn connect(
        &self,
        search: Search,
        spec: &RunSpec,
        problem: &Problem,
        split: &Arc<SplitData>,
    ) -> Result<Option<Search>, SearchError> {
        let (context, fitness, split) = (self.clone(), spec.fitness.clone(), Arc::clone(split));
        let scorer: Scorer = Box::new(move |masks| {
            if context.interrupt.load(Ordering::Relaxed) {
                return None;
            }
            if masks.is_empty() {
                return Some(Vec::new());
            }
            let losses = split.scorer().losses(masks, &context.interrupt)?;
            context.masks.fetch_add(masks.len() as u64, Ordering::Relaxed);
            Some(SplitFitness::new(&fitness, &split).scores(masks, &losses))
        });
        search.with_python(&*self.interpreter, (&spec.settings, spec.budget), problem, scorer)
    }
}
