//! An island's optimizer, of whichever kind.

use serde::{Deserializer, Serializer, de, ser};

use super::command::CommandOptimizer;
use super::python::{ClassOptimizer, FunctionOptimizer};
use crate::settings::{OptimizerKind, ResolvedIsland};
use crate::toolkit::code::DynOptimizer;
use crate::toolkit::*;
use crate::{SearchError, algorithm};

/// What a Python class is saved under, in place of an algorithm's name.
const PYTHON_CLASS: &str = "<python>";

/// An optimizer of any kind. It is saved as its algorithm's name and its own bytes.
pub enum AnyOptimizer {
    BuiltIn(&'static Algorithm, Box<dyn DynOptimizer>),
    Command(CommandOptimizer),
    /// Every Python optimizer starts as this, since only an interpreter can tell a class from a function.
    PythonClass(ClassOptimizer),
    PythonFunction(FunctionOptimizer),
}

impl AnyOptimizer {
    pub fn start(resolved: &ResolvedIsland, setup: &Setup, random: &mut Random) -> Result<Self, SearchError> {
        Ok(match &resolved.optimizer {
            OptimizerKind::BuiltIn(algorithm) => Self::BuiltIn(algorithm, (algorithm.code.start)(setup, random)),
            OptimizerKind::Command(command) => {
                Self::Command(CommandOptimizer::start(command, setup, &resolved.schedule, random)?)
            }
            OptimizerKind::Python(_) => {
                Self::PythonClass(ClassOptimizer::new(external_seed(random), setup.population()))
            }
        })
    }

    pub fn family(&self) -> Family {
        match self {
            Self::BuiltIn(algorithm, _) => algorithm.family,
            Self::Command(_) => Family::Stepwise,
            Self::PythonClass(_) | Self::PythonFunction(_) => Family::Continuous,
        }
    }

    /// Whether the engine sees its iterations. A function's are inside its own loop.
    pub fn has_generations(&self) -> bool {
        self.family().has_generations() && !matches!(self, Self::PythonFunction(_))
    }

    pub fn keeps_front(&self) -> bool {
        matches!(self, Self::BuiltIn(algorithm, _) if algorithm.code.keeps_front)
    }

    pub fn starts_above_cap(&self) -> bool {
        matches!(self, Self::BuiltIn(algorithm, _) if algorithm.code.starts_above_cap)
    }

    pub fn as_dyn(&mut self) -> &mut dyn DynOptimizer {
        match self {
            Self::BuiltIn(_, optimizer) => optimizer.as_mut(),
            Self::Command(optimizer) => optimizer,
            Self::PythonClass(optimizer) => optimizer,
            Self::PythonFunction(optimizer) => optimizer,
        }
    }
}

/// The seed of an optimizer that has a generator of its own. Every language's generator takes a seed of 31 bits.
pub fn external_seed(random: &mut Random) -> u32 {
    random.index(1 << 31) as u32
}

impl Serialize for AnyOptimizer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let saved = match self {
            Self::BuiltIn(algorithm, optimizer) => optimizer.save().map(|bytes| (algorithm.name, bytes)),
            Self::PythonClass(optimizer) => optimizer.save().map(|bytes| (PYTHON_CLASS, bytes)),
            Self::Command(_) | Self::PythonFunction(_) => None,
        };
        saved
            .ok_or_else(|| ser::Error::custom("this optimizer cannot be saved"))?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for AnyOptimizer {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, bytes) = <(String, Vec<u8>)>::deserialize(deserializer)?;
        let loaded = match algorithm(&name) {
            Some(algorithm) => (algorithm.code.load)(&bytes).map(|optimizer| Self::BuiltIn(algorithm, optimizer)),
            None if name == PYTHON_CLASS => ClassOptimizer::load(&bytes).map(Self::PythonClass),
            None => return Err(de::Error::custom(format!("unknown algorithm `{name}`"))),
        };
        loaded.map_err(de::Error::custom)
    }
}
