//! What can be wrong with a study, and where.

use std::fmt;
use std::path::PathBuf;

use crate::RangeError;

/// The kinds of mistake that an interface tells apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SpecErrorKind {
    UnknownAlgorithm,
    Other,
}

/// Something wrong with the value at a key.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct KeyError {
    /// The keys and list positions that lead to the value. It is empty for the table at hand as a whole.
    pub path: Vec<String>,
    pub message: String,
    pub kind: SpecErrorKind,
}

impl KeyError {
    /// `key` may lead into inner tables with dots, as `islands.count` does.
    pub fn new(key: &str, message: impl fmt::Display) -> Self {
        Self {
            path: key.split_terminator('.').map(str::to_owned).collect(),
            message: message.to_string(),
            kind: SpecErrorKind::Other,
        }
    }

    /// The same error, as seen from the table or list that holds its own at `key`.
    #[must_use]
    pub fn within(mut self, key: impl fmt::Display) -> Self {
        self.path.insert(0, key.to_string());
        self
    }
}

impl From<RangeError> for KeyError {
    fn from(error: RangeError) -> Self {
        Self::new(error.key, &error)
    }
}

/// The first mistake in a study.
#[derive(Clone, Debug, thiserror::Error)]
pub struct SpecError {
    /// The study file, if there is one.
    pub file: Option<PathBuf>,
    /// The number, from 1, and the text of the line at fault.
    pub line: Option<(usize, String)>,
    /// The key at fault, such as `algorithms.0.population`. It is empty if no single key is.
    pub key: String,
    /// What is wrong.
    pub message: String,
    /// The kind of mistake.
    pub kind: SpecErrorKind,
}

impl SpecError {
    /// Whether the study names an algorithm that does not exist.
    pub fn is_unknown_algorithm(&self) -> bool {
        self.kind == SpecErrorKind::UnknownAlgorithm
    }
}

impl From<KeyError> for SpecError {
    fn from(KeyError { path, message, kind }: KeyError) -> Self {
        Self {
            file: None,
            line: None,
            key: path.join("."),
            message,
            kind,
        }
    }
}

impl fmt::Display for SpecError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            file,
            line,
            key,
            message,
            ..
        } = self;
        match (file.as_ref().map(|file| file.display()), line) {
            (Some(file), Some((number, text))) => write!(f, "{file}, line {number}: {message}\n{number:>5} | {text}"),
            (Some(file), None) => write!(f, "{file}: {message}"),
            (None, _) if key.is_empty() => f.write_str(message),
            (None, _) => write!(f, "{key}: {message}"),
        }
    }
}
