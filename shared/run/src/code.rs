//! The algorithms and models of this build by identity, so that builds which differ in some can share the rest.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use swarmsift_search::{PartVersion, part_version, parts, parts_of};
use swarmsift_study::{BuiltInCode, RunSpec};
use swarmsift_types::ModelSpec;

use crate::known_answer::{PIPELINE_ANSWER, REGRESSION_ANSWER, known_answer, known_answers};
use crate::run::CHECKPOINT_VERSION;

/// What a worker of this build announces.
pub fn built_in_code() -> BuiltInCode {
    let models = known_answers().map(model_identity);
    BuiltInCode {
        identities: parts()
            .map(identity)
            .chain(models)
            .chain([pipeline_identity()])
            .collect(),
        state_formats: parts().map(|part| (part.to_owned(), part_format(part))).collect(),
    }
}

/// The identities that a worker must have announced to compute this run as this build would.
pub fn identities_needed(spec: &RunSpec) -> Vec<String> {
    let model = identity_of_model(&spec.fitness.model);
    let pipeline = spec.pipeline.map(|_| pipeline_identity());
    let searches = parts_of(&spec.settings).map(identity);
    searches.chain([model]).chain(pipeline).collect()
}

/// The same for a model alone.
pub fn identity_of_model(model: &ModelSpec) -> String {
    model_identity(known_answer(model))
}

/// The format in which a worker with this `code` saves the run. `None` stands for the format of this build.
pub fn foreign_state_format(spec: &RunSpec, code: &BuiltInCode) -> Option<String> {
    let format = |part| code.state_formats.get(part).map_or("", String::as_str);
    let is_ours = parts_of(&spec.settings).all(|part| format(part) == part_format(part));
    (!is_ours).then(|| parts_of(&spec.settings).map(format).collect())
}

fn version(part: &str) -> PartVersion {
    static VERSIONS: LazyLock<BTreeMap<&str, OnceLock<PartVersion>>> =
        LazyLock::new(|| parts().map(|part| (part, OnceLock::new())).collect());
    let (name, version) = VERSIONS.get_key_value(part).expect("planning has checked the name");
    *version.get_or_init(|| part_version(name))
}

fn identity(part: &str) -> String {
    format!("{part}@{}", version(part).results.short())
}

fn part_format(part: &str) -> String {
    format!("{CHECKPOINT_VERSION}-{}", version(part).state_format.short())
}

/// It covers both tasks, as a run's spec does not say which is its own.
fn model_identity(answer: &str) -> String {
    format!("model@{answer}+{REGRESSION_ANSWER}")
}

fn pipeline_identity() -> String {
    format!("pipeline@{PIPELINE_ANSWER}")
}
