//! The algorithms and models of this build, as planning sees them.

use swarmsift_search::{Parameter, algorithm, algorithms, algorithms_of, island_parameters};
use swarmsift_study::spec::KeyError;
use swarmsift_study::{AlgorithmDescription, DatasetEntry, Registry, RunSpec, limits};
use swarmsift_text::did_you_mean;
use swarmsift_types::{ARCHIPELAGO, Budget, ModelSpec, Settings};

use crate::Footprint;
use crate::known_answer::{PIPELINE_ANSWER, REGRESSION_ANSWER, known_answer};

/// The [`Registry`] of the built-in algorithms and models, and of optimizers that run as commands.
pub struct BuiltIn;

impl Registry for BuiltIn {
    fn parameter_names(&self, name: &str) -> Result<Vec<&str>, String> {
        algorithm(name)
            .map(|algorithm| names(algorithm.parameters))
            .ok_or_else(|| {
                let known = algorithms().iter().map(|algorithm| algorithm.name).chain([ARCHIPELAGO]);
                format!("unknown algorithm `{name}`; {}", did_you_mean(name, known))
            })
    }

    fn island_parameter_names(&self) -> Vec<&str> {
        names(island_parameters())
    }

    fn check(&self, settings: &Settings, budget: Budget) -> Result<(), KeyError> {
        swarmsift_search::check(settings, budget).map_err(|error| KeyError::new(&error.key, error.message))
    }

    fn check_size(&self, run: &RunSpec, dataset: &DatasetEntry) -> Result<(), String> {
        swarmsift_search::check_size(&run.settings, run.budget, dataset.features(), run.keep.len())
            .map_err(|error| error.to_string())?;
        let result = Footprint::new(run, dataset.into()).result;
        limits::within("the result of one run", result, limits::MAX_RESULT_BYTES)
    }

    fn describe(&self, settings: &Settings, budget: Budget) -> Result<AlgorithmDescription, KeyError> {
        self.check(settings, budget)?;
        Ok(AlgorithmDescription {
            with_defaults: swarmsift_search::with_defaults(settings),
            without_defaults: swarmsift_search::without_defaults(settings),
            provenance: algorithms_of(settings)
                .iter()
                .map(|algorithm| algorithm.provenance())
                .collect(),
            // It fails only if it cannot read a file that a command names.
            fingerprint: swarmsift_search::fingerprint(settings).map_err(|error| KeyError::new("command", error))?,
        })
    }

    fn model_fingerprint(&self, model: &ModelSpec) -> &str {
        known_answer(model)
    }

    fn regression_fingerprint(&self) -> &str {
        REGRESSION_ANSWER
    }

    fn pipeline_fingerprint(&self) -> &str {
        PIPELINE_ANSWER
    }
}

fn names(parameters: &[Parameter]) -> Vec<&'static str> {
    parameters.iter().map(|parameter| parameter.name).collect()
}
