//! Fingerprints: hashes of the code behind a result, so that a change of behaviour never returns stale results.
//!
//! A fingerprint has three parts:
//! - each algorithm's [revision], which covers its own files and its defaults;
//! - [probe] runs on small problems, which cover the code that algorithms share;
//! - [`ENGINE_REVISION`], for changes to shared code that no probe reaches.

mod encoder;
mod parts;
mod probe;
mod revision;

use std::fs::File;
use std::sync::LazyLock;

use swarmsift_data::Digest;
use swarmsift_types::{ARCHIPELAGO, Command, Settings, Value};

use self::encoder::Encoder;
pub use self::parts::{PartVersion, part_version, parts, parts_of};
use self::probe::{DiscreteChange, Probe};
pub use self::revision::{SourceVersion, source_versions};
use crate::{Parameter, SearchError, algorithm, algorithms, algorithms_of, island_parameters, python};

/// Raise this when a change to the engine, the toolkit or the command protocol alters results but no pinned
/// fingerprint. Every stored run is then computed again.
const ENGINE_REVISION: u64 = 1;

/// The same for a change to how Python optimizers are called or seeded. Only their runs are computed again.
const PYTHON_REVISION: u64 = 1;

/// The fingerprint of the code that `settings` run. With the settings themselves, it is the algorithm's share of a
/// run's identity.
///
/// It changes with the behaviour of that code, and not when an algorithm, a parameter or a choice is added.
/// A command's code is the contents of the files that its arguments name. Python code has its identity in the settings.
pub fn fingerprint(settings: &Settings) -> Result<Digest, SearchError> {
    let mut encoder = Encoder::new("swarmsift fingerprint 1");
    encoder.integer(ENGINE_REVISION);
    for algorithm in algorithms_of(settings) {
        encoder.text(revision::of(algorithm.name));
    }
    if settings.islands.is_some() {
        encoder.text(revision::of(ARCHIPELAGO));
    }
    if let Some(command) = &settings.command {
        encode_files(&mut encoder, command)?;
    }
    if settings.runs_python() {
        encoder.integer(PYTHON_REVISION);
    }
    for probe in probes_of(settings) {
        encoder.digest(probe.cached_digest());
    }
    Ok(encoder.finish())
}

/// The fingerprint of the whole crate. It is equal for two builds only if their searches give the same results and
/// they can load each other's saved searches.
pub fn build_fingerprint() -> Digest {
    static FINGERPRINT: LazyLock<Digest> = LazyLock::new(|| {
        let mut encoder = Encoder::new("swarmsift build fingerprint 1");
        encoder.integer(ENGINE_REVISION);
        encoder.integer(PYTHON_REVISION);
        // A refactoring keeps the revision but may change the saved state, so the source hash counts too.
        for version in source_versions() {
            encoder.text(&version.source_hash);
            encoder.text(&version.revision);
        }
        probe::encode_build(&mut encoder, algorithms());
        encoder.finish()
    });
    *FINGERPRINT
}

/// The probes of the code that `settings` reach. They come from a small set, so a long sweep runs few of them.
fn probes_of(settings: &Settings) -> Vec<Probe> {
    let mut probes = Vec::new();
    for searcher in settings.searchers() {
        if searcher.command.is_some() {
            // Random search stands for the engine, which is all that a command shares with the rest.
            probes.push(Probe::Defaults("random"));
        } else if searcher.python.is_some() {
            // A continuous algorithm stands for the engine with its transfer functions.
            let changed = discrete_changes(python::PARAMETERS, &searcher.parameters);
            probes.push(Probe::Defaults("sca"));
            probes.extend(changed.map(|change| Probe::With("sca", change)));
        } else if let Some(algorithm) = algorithm(&searcher.name) {
            let name = algorithm.name;
            probes.push(Probe::Defaults(name));
            let changed = discrete_changes(algorithm.parameters, &searcher.parameters);
            probes.extend(changed.map(|change| Probe::With(name, change)));
            if let Some(islands) = &settings.islands {
                probes.push(Probe::Islands(name));
                let changed = discrete_changes(island_parameters(), &islands.parameters);
                probes.extend(changed.map(|change| Probe::IslandsWith(name, change)));
            }
        }
    }
    if let Some(filter) = settings
        .prefilter
        .as_ref()
        .and_then(|prefilter| algorithm(&prefilter.filter))
    {
        probes.push(Probe::Prefilter(filter.name));
    }
    probes
}

/// The flags and choices among `given` that differ from their defaults. Unlike numbers, they lead into other code.
fn discrete_changes<'a>(
    declared: &'a [Parameter],
    given: impl IntoIterator<Item = (&'a String, &'a Value)>,
) -> impl Iterator<Item = DiscreteChange> {
    given.into_iter().filter_map(|(name, value)| {
        let parameter = declared.iter().find(|parameter| parameter.name == name)?;
        let value = parameter.accept(value).ok()?;
        if value == parameter.default() {
            return None;
        }
        match value {
            Value::Bool(flag) => Some(DiscreteChange::Flag(parameter.name, flag)),
            Value::Text(choice) => Some(DiscreteChange::Choice(parameter.name, choice)),
            Value::Integer(_) | Value::Number(_) => None,
        }
    })
}

fn encode_files(encoder: &mut Encoder, command: &Command) -> Result<(), SearchError> {
    let paths = command.argv.iter().map(|argument| command.folder.join(argument));
    for path in paths.filter(|path| path.is_file()) {
        let mut hasher = blake3::Hasher::new();
        File::open(&path)
            .and_then(|file| hasher.update_reader(file))
            .map_err(|error| SearchError::Command(format!("cannot read {}: {error}", path.display())))?;
        encoder.digest(hasher.finalize().into());
    }
    Ok(())
}
