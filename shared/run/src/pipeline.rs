//! Fits a run's pipeline on one search's training rows, and predicts its test rows.

use std::sync::atomic::AtomicBool;

use swarmsift_data::Mask;
use swarmsift_pipeline::{FittedPipeline, Selector};
use swarmsift_study::{Protocol, RunSpec};
use swarmsift_types::{ModelChoice, PipelineSpec, Predictions, Settings};

use crate::SplitData;

/// With more rows than this, fitting a pipeline costs less than one cross-validation of nearest neighbours.
const MAX_SEARCHED_ROWS: usize = 40_000;

/// The run's pipeline under the run's cap, if it is to be fitted on this split. That takes test rows, or so many rows
/// that the pipeline's own selector should do the search on all of them.
pub(crate) fn spec_on(run: &RunSpec, split: &SplitData) -> Option<PipelineSpec> {
    let is_tall = run.validation.protocol == Protocol::NestedCv && split.training_rows() > MAX_SEARCHED_ROWS;
    let is_fitted = |pipeline: &PipelineSpec| {
        split.has_test_rows() || (is_tall && built_in_selector(&run.settings, pipeline).is_some())
    };
    let pipeline = run.pipeline.filter(is_fitted)?;
    Some(PipelineSpec {
        max_features: pipeline.max_features.into_iter().chain(run.settings.max_features).min(),
        ..pipeline
    })
}

/// The selector that takes the place of the algorithm's search, if the pipeline has that algorithm built in.
pub(crate) fn built_in_selector(settings: &Settings, pipeline: &PipelineSpec) -> Option<Selector<'static>> {
    match plain_name(settings) {
        _ if pipeline.model == ModelChoice::Knn => None,
        Some("sift") => Some(Selector::Default),
        Some("all-features") => Some(Selector::AllFeatures),
        _ => None,
    }
}

/// Fits the pipeline with the subset that a search `found`, or else with the selector that is built in.
/// `None` if it was interrupted.
pub(crate) fn fit_and_test(
    run: &RunSpec,
    pipeline: &PipelineSpec,
    split: &SplitData,
    found: Option<&Mask>,
    interrupt: &AtomicBool,
) -> Option<(FittedPipeline, Predictions)> {
    let found: Vec<usize> = found.iter().flat_map(|mask| mask.selected()).collect();
    let selector = built_in_selector(&run.settings, pipeline).unwrap_or(match plain_name(&run.settings) {
        Some("sift") => Selector::Sifted(&found),
        _ => Selector::Searched(&found),
    });
    let training = split.training_as_read();
    let fitted =
        swarmsift_pipeline::fit_unless_interrupted(&training, &run.keep, selector, pipeline, run.seed, interrupt)?;
    let predictions =
        fitted.predict_unless_interrupted(split.testing_as_read(fitted.features()).values(), interrupt)?;
    Some((fitted, predictions))
}

/// The name of a built-in algorithm that runs without a prefilter or islands.
fn plain_name(settings: &Settings) -> Option<&str> {
    let is_plain = settings.prefilter.is_none() && settings.islands.is_none() && settings.is_built_in();
    is_plain.then_some(&settings.name)
}
