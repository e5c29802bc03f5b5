//! What planning needs to know of algorithms and models.

use swarmsift_data::Digest;
use swarmsift_types::{Budget, ModelSpec, Provenance, Settings};

use crate::spec::KeyError;
use crate::{DatasetEntry, RunSpec};

/// The algorithms and models that a process can run. `swarmsift-run` has the built-in ones.
pub trait Registry {
    /// The names of an algorithm's parameters, or a message that says that there is no such algorithm.
    fn parameter_names(&self, algorithm: &str) -> Result<Vec<&str>, String>;

    /// The names of the parameters of islands.
    fn island_parameter_names(&self) -> Vec<&str>;

    /// Checks `settings` as far as that needs no data.
    fn check(&self, settings: &Settings, budget: Budget) -> Result<(), KeyError>;

    /// Fails if this run on this dataset would be over a limit on its size.
    fn check_size(&self, run: &RunSpec, dataset: &DatasetEntry) -> Result<(), String>;

    /// Checks `settings` in the same way as [`Self::check`], and describes the algorithm that they run.
    fn describe(&self, settings: &Settings, budget: Budget) -> Result<AlgorithmDescription, KeyError>;

    /// Changes whenever the model, or the splitting and scaling of its rows, would give other losses.
    fn model_fingerprint(&self, model: &ModelSpec) -> &str;

    /// The same for every model of a continuous target.
    fn regression_fingerprint(&self) -> &str;

    /// Changes whenever a pipeline would give other features or predictions.
    fn pipeline_fingerprint(&self) -> &str;
}

/// What a [`Registry`] says of valid settings.
pub struct AlgorithmDescription {
    /// The settings with every parameter written out.
    pub with_defaults: Settings,
    /// The settings without any parameter that has its default.
    pub without_defaults: Settings,
    pub provenance: Vec<Provenance>,
    /// Changes whenever the algorithm's code would search otherwise.
    pub fingerprint: Digest,
}
