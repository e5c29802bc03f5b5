//! What a run needs of a worker.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use swarmsift_types::Settings;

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

/// A set of things that a worker has or that a run needs, each known by its identity. Clones are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Capabilities {
    identities: Arc<BTreeSet<String>>,
    user: Option<Arc<str>>,
}

impl Capabilities {
    /// What a run with these settings needs.
    pub fn needed_by(settings: &Settings) -> Self {
        let python = settings.python_code().map(|code| code.identity.as_str());
        python.chain(settings.runs_command().then_some(COMMANDS)).collect()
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
