//! Tells the scheduler what a study's runs need, and users what those runs wait for.

use std::collections::BTreeSet;

use swarmsift_run::{Footprint, identities_needed};
use swarmsift_study::status::StudyStatus;
use swarmsift_study::{Capabilities, Plan, RunId};

use super::{Engine, Site};
use crate::scheduler::{ActivationId, Needs, Shortage};

/// What each run of `plan` needs at this site.
pub fn needs_of<'a>(plan: &'a Plan, site: &Site) -> impl Fn(RunId) -> Needs + use<'a> {
    let (own_code, is_local) = (plan.needs(), *site == Site::Local);
    move |run| {
        let capabilities: Capabilities = own_code[run.algorithm as usize].clone();
        let Footprint {
            mut advance, mut score, ..
        } = Footprint::of(plan, run);
        let is_scarce = !capabilities.is_empty();
        let capabilities = if is_local {
            // The worker is this build, and has the datasets already.
            for need in score.iter_mut().chain([&mut advance]) {
                need.dataset = 0;
            }
            capabilities
        } else {
            capabilities.with(identities_needed(&plan.spec(run)))
        };
        Needs {
            capabilities,
            is_scarce,
            advance,
            score,
        }
    }
}

impl Engine {
    /// Fills in what the study has runs for that no worker could do.
    pub(super) fn add_shortages(&self, study: ActivationId, status: &mut StudyStatus) {
        let (mut python, mut built_in) = (BTreeSet::new(), BTreeSet::new());
        for (run, shortage) in self.scheduler.shortages(study) {
            let config = &self.active[&study].plan.algorithms[run.algorithm as usize];
            match shortage {
                Shortage::Memory(bytes) => status.memory_needed = status.memory_needed.max(Some(bytes)),
                Shortage::Code if config.settings.runs_python() => python.extend(config.settings.python_code()),
                Shortage::Code if self.scheduler.threads() > 0 => _ = built_in.insert(config.sweep_name()),
                Shortage::Code => {}
            }
        }
        status.missing_code = python.into_iter().cloned().collect();
        status.missing_algorithms = built_in.into_iter().map(str::to_owned).collect();
        if !status.missing_code.is_empty() || status.shortage().is_some() {
            status.seconds_left = None;
        }
    }
}
