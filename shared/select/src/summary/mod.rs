//! Turns a procedure's runs into a summary.

mod classification;
mod effects;
mod estimate;
mod features;
mod regression;
mod stand_in;

use swarmsift_pipeline::FittedPipeline;
use swarmsift_stats::ALPHA;
use swarmsift_study::RunResult;
use swarmsift_study::selection::{Gain, Permutations, Scores, SelectionSummary};

use crate::{Procedure, SelectError};
use estimate::outer_folds;

/// The runs of a [`Procedure`]'s plans, each by algorithm and then by seed. A plan that was not run has none.
#[derive(Default)]
pub struct Runs {
    /// Of [`Procedure::estimate_plan`].
    pub estimate: Vec<Vec<RunResult>>,
    /// Of [`Procedure::permutation_plan`].
    pub permutations: Vec<Vec<RunResult>>,
    /// Of [`Procedure::size_plan`].
    pub sizes: Vec<Vec<RunResult>>,
}

/// What the runs show, by the task's own scores.
struct Assessment {
    scores: Scores,
    /// Over all features.
    gain: Gain,
    permutations: Option<Permutations>,
    beats_guessing: bool,
}

/// What `pipeline` selected, and what `runs` say to expect of it. The `verdict` is left for the report to word.
pub fn summarise(
    procedure: &Procedure,
    pipeline: &FittedPipeline,
    runs: &Runs,
) -> Result<SelectionSummary, SelectError> {
    let (data, kept, selector_runs) = (procedure.data, &procedure.entry.keep, &runs.estimate[0]);
    let dataset = &data.dataset;
    let [features, runners_up] = features::describe(dataset, selector_runs, pipeline.features(), kept);
    let Assessment {
        scores,
        gain,
        permutations,
        beats_guessing,
    } = match &dataset.samples().targets().response {
        None => classification::assess(procedure, pipeline, runs)?,
        Some(response) => regression::assess(procedure, response, runs)?,
    };
    // Shuffled labels have a veto, if there were enough shuffles for any result to pass.
    let is_vetoed = permutations.is_some_and(|test| test.can_be_significant() && test.p_value() > ALPHA);
    Ok(SelectionSummary {
        dataset: data.name.clone(),
        algorithm: procedure.request.algorithm.clone(),
        model: pipeline.model(),
        model_reason: pipeline.reason().to_owned(),
        split: data.split,
        split_reason: data.split_reason.clone(),
        selected: pipeline
            .features()
            .iter()
            .map(|&feature| dataset.columns()[feature].name.clone())
            .collect(),
        scores,
        stability: features::stability(selector_runs, dataset.columns().len(), kept),
        better_than_chance: beats_guessing && !is_vetoed,
        better_than_all_features: gain.interval[0] > 0.0,
        gain_over_all_features: gain,
        p_value: permutations.map(|test| test.p_value()),
        permutations,
        verdict: Vec::new(),
        findings: data.findings.clone(),
        cautions: data.cautions.clone(),
        features,
        runners_up,
        effects: effects::effects(pipeline, data, procedure.positive),
        rows: dataset.samples().rows(),
        feature_count: dataset.columns().len(),
        repeats: selector_runs.len(),
        folds: outer_folds(&selector_runs[..1]).count(),
        is_reconstructed: procedure.selector().reconstructed(),
    })
}
