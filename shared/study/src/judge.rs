//! Models that score the subsets of finished runs.

use serde::{Deserialize, Serialize};
use swarmsift_types::ModelSpec;

/// A model that scores every run's subsets on the rows that the protocol reports. It is no part of a run's identity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Judge {
    /// Its name in the results, such as `lda` or `SVC C=10`.
    pub label: String,
    pub model: ModelSpec,
}

impl From<ModelSpec> for Judge {
    fn from(model: ModelSpec) -> Self {
        Self {
            label: model.label(),
            model,
        }
    }
}
