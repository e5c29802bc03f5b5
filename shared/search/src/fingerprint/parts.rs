//! Fingerprints of the parts of a build, one for each algorithm. By these, builds that differ can share a study.

use swarmsift_data::Digest;
use swarmsift_types::{ARCHIPELAGO, Settings};

use super::encoder::Encoder;
use super::probe::{self, Probe};
use super::{ENGINE_REVISION, PYTHON_REVISION, revision, source_versions};
use crate::{Family, algorithm};

/// The part that calls Python optimizers.
const PYTHON: &str = "python";

/// The version of one part of a build: an algorithm, islands, or the calling of Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PartVersion {
    /// Equal for two builds only if the part gives the same results in both.
    pub results: Digest,
    /// Equal for two builds only if they can also load each other's saved searches.
    pub state_format: Digest,
}

/// The name of every part of this build.
pub fn parts() -> impl Iterator<Item = &'static str> {
    source_versions().iter().map(|version| version.name).chain([PYTHON])
}

/// The names of the parts that `settings` run.
pub fn parts_of(settings: &Settings) -> impl Iterator<Item = &str> {
    let islands = settings.islands.is_some().then_some(ARCHIPELAGO);
    let python = settings.runs_python().then_some(PYTHON);
    settings.built_in_names().chain(islands).chain(python)
}

/// The version of one of [`parts`]. It runs short searches.
pub fn part_version(name: &'static str) -> PartVersion {
    let mut results = Encoder::new("swarmsift part 1");
    results.integer(ENGINE_REVISION);
    let probe = match name {
        PYTHON => Probe::Defaults("sca"),
        ARCHIPELAGO => Probe::Islands("random"),
        _ => Probe::Defaults(name),
    };
    match name {
        PYTHON => results.integer(PYTHON_REVISION),
        _ => results.text(revision::of(name)),
    }
    results.digest(probe.clone().cached_digest());
    if algorithm(name).is_some_and(|algorithm| algorithm.family == Family::Filter) {
        results.digest(Probe::Prefilter(name).cached_digest());
    }

    let mut state_format = Encoder::new("swarmsift state format 1");
    // A refactoring keeps the revision but may change the saved state.
    if let Some(version) = source_versions().iter().find(|version| version.name == name) {
        state_format.text(&version.source_hash);
    }
    probe::encode_state(&mut state_format, &probe);
    PartVersion {
        results: results.finish(),
        state_format: state_format.finish(),
    }
}
