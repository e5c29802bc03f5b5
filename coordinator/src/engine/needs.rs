//! Tells the scheduler what a study's runs need, and users what those runs wait for.

use std::collections::BTreeSet;

use swarmsift_run::{Footprint, identities_needed, identity_of_model};
use swarmsift_study::status::StudyStatus;
use swarmsift_study::{Capabilities, Plan, PythonNeed, RunId};

use super::judging::judging_of;
use super::{Engine, Site};
use crate::scheduler::{ActivationId, Needs, Shortage};

/// What each run or judging of `plan` needs at this site.
pub fn needs_of<'a>(plan: &'a Plan, site: &Site) -> impl Fn(RunId) -> Needs + use<'a> {
    let is_local = *site == Site::Local;
    move |scheduled| {
        let judging = judging_of(plan, scheduled);
        let run = judging.map_or(scheduled, |id| id.run);
        let (spec, dataset) = (plan.spec(run), &plan.datasets[run.dataset as usize]);
        let (capabilities, built_in, mut advance, mut score) = match judging {
            Some(id) => {
                let model = &plan.judges[id.judge].model;
                let python = Capabilities::from_iter(PythonNeed::of_model(model).map(|need| need.capability));
                (
                    python,
                    vec![identity_of_model(model)],
                    Footprint::of_judging(model, &spec, dataset),
                    None,
                )
            }
            None => {
                let Footprint { advance, score, .. } = Footprint::new(&spec, dataset.into());
                let own_code = Capabilities::needed_by(&spec.settings, &spec.fitness.model);
                let built_in = if is_local { Vec::new() } else { identities_needed(&spec) };
                (own_code, built_in, advance, score)
            }
        };
        let capabilities = capabilities.with_user(plan.user());
        let is_scarce = !capabilities.is_empty();
        let capabilities = if is_local {
            // The worker is this build, and has the datasets already.
            for need in score.iter_mut().chain([&mut advance]) {
                need.dataset = 0;
            }
            capabilities
        } else {
            capabilities.with(built_in)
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
            let plan = &self.active[&study].plan;
            let (name, own_code) = match judging_of(plan, run).map(|id| &plan.judges[id.judge]) {
                Some(judge) => (judge.label.as_str(), Vec::from_iter(PythonNeed::of_model(&judge.model))),
                None => {
                    let config = &plan.algorithms[run.algorithm as usize];
                    (
                        config.sweep_name(),
                        PythonNeed::of_run(&config.settings, &config.fitness.model),
                    )
                }
            };
            match shortage {
                Shortage::Memory(bytes) => status.memory_needed = status.memory_needed.max(Some(bytes)),
                Shortage::Code if !own_code.is_empty() => python.extend(own_code.into_iter().map(|need| need.code)),
                Shortage::Code if self.scheduler.threads() > 0 => _ = built_in.insert(name),
                Shortage::Code => {}
            }
        }
        status.missing_code = python.into_iter().collect();
        status.missing_algorithms = built_in.into_iter().map(str::to_owned).collect();
        if !status.missing_code.is_empty() || status.shortage().is_some() {
            status.seconds_left = None;
        }
    }
}
