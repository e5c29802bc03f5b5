//! The `[[algorithms]]` tables.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use swarmsift_types::{ARCHIPELAGO, Command, Islands, Prefilter, PythonCode, Settings, Value};

use super::decode::{allow_only, from_table};
use super::{KeyError, SpecErrorKind, SpecOrigin, SpecValue, Table};
use crate::Registry;

/// The keys of an algorithm's table that are not its parameters.
const KEYS: [&str; 8] = [
    "name",
    "label",
    "max_features",
    "prefilter",
    "islands",
    "command",
    "python",
    "results",
];

/// Finds a study's Python code. This crate starts no interpreter, so the caller supplies one.
pub trait PythonSource {
    /// Finds the code that `reference` names, without running it. A path in it is relative to the study's `origin`.
    /// An error is a message for the user.
    fn identify(&mut self, reference: &str, origin: &SpecOrigin) -> Result<PythonCode, String>;
}

/// For studies that have no Python code.
impl PythonSource for () {
    fn identify(&mut self, _: &str, _: &SpecOrigin) -> Result<PythonCode, String> {
        Err("Python code cannot be used here".to_owned())
    }
}

/// What turns an algorithm's table into its settings.
pub(super) struct Resolver<'a> {
    pub origin: &'a SpecOrigin,
    pub registry: &'a dyn Registry,
    pub python: &'a mut dyn PythonSource,
}

/// One `[[algorithms]]` table: an algorithm, or a sweep over its settings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AlgorithmSpec {
    /// A built-in algorithm, `archipelago` for a mix of islands, or any name for code of your own.
    /// If it is empty, Python code lends its own name.
    #[serde(default)]
    pub name: String,
    /// Its name in the results; by default `name`. Swept values are added to it.
    pub label: Option<String>,
    /// The program and arguments of an optimizer that runs as another process.
    pub command: Option<Vec<String>>,
    /// An optimizer in Python, as `file.py:name` or `package.module:name`.
    pub python: Option<String>,
    /// A file of runs or means that were computed elsewhere, in place of computing any.
    pub results: Option<PathBuf>,
    /// Its parameters, `max_features`, `prefilter` and `islands`. A list sweeps.
    #[serde(flatten)]
    pub settings: Table,
}

impl AlgorithmSpec {
    /// The named algorithm with its defaults.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            label: None,
            command: None,
            python: None,
            results: None,
            settings: Table::new(),
        }
    }

    /// Sets a parameter or another of its [settings](Self::settings). A `Vec` of values sweeps.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Into<SpecValue>) -> Self {
        self.settings.insert(key.to_owned(), value.into());
        self
    }

    /// Its `name`, or else that of its Python function or class.
    pub(super) fn name(&self) -> Result<&str, KeyError> {
        match &self.python {
            _ if !self.name.is_empty() => Ok(&self.name),
            Some(reference) => Ok(reference.rsplit([':', '.']).next().unwrap_or(reference)),
            None => Err(KeyError::new("", "`name` is missing here")),
        }
    }

    /// The settings at one point of its sweep, which `table` holds.
    pub(super) fn resolve(&self, table: &Table, resolver: &mut Resolver) -> Result<Settings, KeyError> {
        let (name, origin) = (self.name()?, resolver.origin);
        let SettingsTable {
            max_features,
            prefilter,
            islands,
            parameters,
        } = from_table(table, &[])?;
        if self.command.is_none() && self.python.is_none() {
            let known = match name {
                ARCHIPELAGO => Vec::new(),
                name => resolver.registry.parameter_names(name).map_err(|unknown| KeyError {
                    kind: SpecErrorKind::UnknownAlgorithm,
                    ..KeyError::new("name", unknown)
                })?,
            };
            allow_only(&parameters, &known, &KEYS)?;
        }
        let islands = islands.map(|islands| islands.resolve(resolver));
        let python = (self.python.as_ref()).map(|reference| resolver.python.identify(reference, origin));
        Ok(Settings {
            name: name.to_owned(),
            parameters: values(&parameters)?,
            max_features,
            prefilter: prefilter.map(|PrefilterTable { filter, top }| Prefilter { filter, top }),
            islands: islands.transpose().map_err(|error| error.within("islands"))?,
            command: self.command.clone().map(|argv| Command {
                argv,
                folder: origin.folder(),
            }),
            python: python.transpose().map_err(|error| KeyError::new("python", error))?,
        })
    }
}

#[derive(Deserialize)]
struct SettingsTable {
    max_features: Option<usize>,
    prefilter: Option<PrefilterTable>,
    islands: Option<IslandsTable>,
    #[serde(flatten)]
    parameters: Table,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PrefilterTable {
    filter: String,
    top: usize,
}

#[derive(Deserialize)]
struct IslandsTable {
    #[serde(default)]
    members: Vec<SpecValue>,
    #[serde(flatten)]
    parameters: Table,
}

impl IslandsTable {
    fn resolve(self, resolver: &mut Resolver) -> Result<Islands, KeyError> {
        allow_only(
            &self.parameters,
            &resolver.registry.island_parameter_names(),
            &["members"],
        )?;
        let mut members = Vec::new();
        for (position, given) in self.members.iter().enumerate() {
            let settings = member(given).and_then(|member| member.resolve(&member.settings, resolver));
            members.push(settings.map_err(|error| error.within(position).within("members"))?);
        }
        Ok(Islands {
            parameters: values(&self.parameters)?,
            members,
        })
    }
}

/// A member is an algorithm's name, or a table like one of `[[algorithms]]`.
fn member(given: &SpecValue) -> Result<AlgorithmSpec, KeyError> {
    match given {
        SpecValue::String(name) => Ok(AlgorithmSpec::new(name)),
        SpecValue::Table(table) if table.contains_key("label") => Err(KeyError::new(
            "label",
            "a member has no `label`: give the whole archipelago one",
        )),
        SpecValue::Table(table) if table.contains_key("results") => {
            Err(KeyError::new("results", "a member is computed, so it has no `results`"))
        }
        SpecValue::Table(table) => from_table(table, &[]),
        _ => Err(KeyError::new(
            "",
            "each of `members` must be an algorithm's name or a table of settings",
        )),
    }
}

fn values(parameters: &Table) -> Result<BTreeMap<String, Value>, KeyError> {
    let value = |key: &String, given: &SpecValue| match given {
        SpecValue::Boolean(switch) => Ok(Value::Bool(*switch)),
        SpecValue::String(text) => Ok(Value::Text(text.clone())),
        SpecValue::Integer(number) => Ok(Value::Integer(*number)),
        SpecValue::Float(number) if number.is_finite() => Ok(Value::Number(*number)),
        _ => Err(KeyError::new("", format!("`{key}` must be a finite number, text, true or false")).within(key)),
    };
    parameters
        .iter()
        .map(|(key, given)| Ok((key.clone(), value(key, given)?)))
        .collect()
}
