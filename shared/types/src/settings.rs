//! What a search is asked to do.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Value;

/// The name of a mix of islands that has no outer algorithm.
pub const ARCHIPELAGO: &str = "archipelago";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Budget {
    /// For each island. A method without generations gets `population * (iterations + 1)` evaluations.
    Iterations(u64),
    /// For the whole search, split equally among its islands.
    Evaluations(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub name: String,
    /// A parameter that is left out has its default. Those of a command or of Python code are free-form.
    pub parameters: BTreeMap<String, Value>,
    pub max_features: Option<usize>,
    pub prefilter: Option<Prefilter>,
    pub islands: Option<Islands>,
    pub command: Option<Command>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub python: Option<PythonCode>,
}

/// Confines a search to the `top` features of a filter's ranking, and those that are always kept.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefilter {
    pub filter: String,
    pub top: usize,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Islands {
    /// Such as `count`, `topology` and `interval`.
    pub parameters: BTreeMap<String, Value>,
    /// A mix, cycled over the islands; if empty, every island runs the outer settings.
    /// Members have a name and parameters only: the cap and the prefilter are the outer settings'.
    pub members: Vec<Settings>,
}

/// An optimizer in another program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Command {
    pub argv: Vec<String>,
    /// The working folder. It is no part of a run's identity.
    pub folder: PathBuf,
}

/// Names an optimizer or a model in Python. It holds no code: a process can run it only if it has code with this identity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct PythonCode {
    /// What the study calls it, such as `wolves.py:optimize`. It is only shown, and never imported.
    pub name: String,
    /// The hash of its source and of the user's own modules that it imports.
    pub identity: String,
    /// The name of the study file that has it, if there is one.
    pub study_file: Option<String>,
}

impl Settings {
    /// The named algorithm, with no parameter set.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            parameters: BTreeMap::new(),
            max_features: None,
            prefilter: None,
            islands: None,
            command: None,
            python: None,
        }
    }

    pub fn with(mut self, parameter: &str, value: impl Into<Value>) -> Self {
        self.parameters.insert(parameter.to_owned(), value.into());
        self
    }

    pub fn runs_command(&self) -> bool {
        self.command.is_some() || self.members().iter().any(Self::runs_command)
    }

    /// The Python optimizers that these settings run.
    pub fn python_code(&self) -> impl Iterator<Item = &PythonCode> {
        self.searchers().iter().filter_map(|settings| settings.python.as_ref())
    }

    pub fn runs_python(&self) -> bool {
        self.python_code().next().is_some()
    }

    /// Whether `name` is that of a built-in algorithm, and not the user's name for code of their own.
    pub fn is_built_in(&self) -> bool {
        self.command.is_none() && self.python.is_none()
    }

    /// The names of the built-in algorithms that these settings run, then of their prefilter.
    pub fn built_in_names(&self) -> impl Iterator<Item = &str> {
        let built_in = self.searchers().iter().filter(|settings| settings.is_built_in());
        let prefilter = self.prefilter.iter().map(|prefilter| prefilter.filter.as_str());
        built_in.map(|settings| settings.name.as_str()).chain(prefilter)
    }

    /// The algorithms of a mix of islands; empty for anything else.
    pub fn members(&self) -> &[Self] {
        self.islands.as_ref().map_or(&[], |islands| &islands.members)
    }

    /// The settings that islands run in turn: the members of a mix, or else these.
    pub fn searchers(&self) -> &[Self] {
        if self.members().is_empty() {
            std::slice::from_ref(self)
        } else {
            self.members()
        }
    }
}
