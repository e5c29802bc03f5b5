//! What a run needs of a worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use swarmsift_data::Digest;
use swarmsift_types::{ModelSpec, PythonCode, Settings};

use crate::{AlgorithmConfig, Judge};

/// The identity of the right to start commands. Only the worker inside a local study has it.
const COMMANDS: &str = "commands";

/// The built-in algorithms and models of a worker's build.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct BuiltInCode {
    /// One for each. Two builds give the same results with those that they have in common.
    pub identities: Vec<String>,
    /// For each algorithm by name, the format of its saved state.
    pub state_formats: BTreeMap<String, String>,
}

/// Python code that a job runs.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PythonNeed {
    pub code: PythonCode,
    /// What a worker must offer to be given that job.
    pub capability: String,
}

impl PythonNeed {
    /// That of a model, if it is in Python.
    ///
    /// A library may take text as a path to read or as code to run. So the capability covers the arguments that hold any,
    /// and only the numbers and switches are left to whoever submits a study.
    pub fn of_model(model: &ModelSpec) -> Option<Self> {
        let ModelSpec::Python(model) = model else { return None };
        let texts = Vec::from_iter(model.parameters.iter().filter(|(_, value)| has_text(value)));
        let offered = serde_json::to_vec(&(&model.code.identity, texts)).expect("arguments serialise");
        Some(Self {
            code: model.code.clone(),
            capability: format!("model:{}", Digest::of(&offered)),
        })
    }

    /// Those of a run's optimizers and of its fitness's model.
    pub fn of_run(settings: &Settings, model: &ModelSpec) -> Vec<Self> {
        let of_optimizer = |code: &PythonCode| Self {
            code: code.clone(),
            capability: code.identity.clone(),
        };
        let optimizers = settings.python_code().map(of_optimizer);
        optimizers.chain(Self::of_model(model)).collect()
    }

    /// Those of a whole study.
    pub fn of_study(algorithms: &[AlgorithmConfig], judges: &[Judge]) -> BTreeSet<Self> {
        let of_runs = (algorithms.iter()).flat_map(|config| Self::of_run(&config.settings, &config.fitness.model));
        let of_judges = judges.iter().filter_map(|judge| Self::of_model(&judge.model));
        of_runs.chain(of_judges).collect()
    }
}

fn has_text(value: &serde_json::Value) -> bool {
    match value {
        serde_json::Value::Array(items) => items.iter().any(has_text),
        other => other.is_string() || other.is_object(),
    }
}

/// A set of things that a worker has or that a run needs, each known by its identity. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capabilities {
    identities: Arc<BTreeSet<String>>,
    user: Option<Arc<str>>,
}

impl Capabilities {
    /// What a run with these settings and this model needs.
    pub fn needed_by(settings: &Settings, model: &ModelSpec) -> Self {
        let python = PythonNeed::of_run(settings, model)
            .into_iter()
            .map(|need| need.capability);
        python
            .chain(settings.runs_command().then(|| COMMANDS.to_owned()))
            .collect()
    }

    /// The same for a run of `user`, or for a worker that computes for `user` alone.
    #[must_use]
    pub fn with_user(self, user: Option<&str>) -> Self {
        let user = user.map(Arc::from);
        Self { user, ..self }
    }

    /// The same with more identities.
    #[must_use]
    pub fn with(mut self, identities: impl IntoIterator<Item = String>) -> Self {
        Arc::make_mut(&mut self.identities).extend(identities);
        self
    }

    /// Whose run or worker it is. A worker of no user is shared by all.
    pub fn user(&self) -> Option<&str> {
        self.user.as_deref()
    }

    /// Whether it has no identity.
    pub fn is_empty(&self) -> bool {
        self.identities.is_empty()
    }

    /// Whether a worker that has this may do a run with these `needs`.
    pub fn covers(&self, needs: &Self) -> bool {
        (self.user.is_none() || self.user == needs.user) && needs.identities.is_subset(&self.identities)
    }

    /// The identities, in order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.identities.iter().map(String::as_str)
    }
}

impl<T: Into<String>> FromIterator<T> for Capabilities {
    fn from_iter<I: IntoIterator<Item = T>>(identities: I) -> Self {
        Self {
            identities: Arc::new(identities.into_iter().map(Into::into).collect()),
            user: None,
        }
    }
}
