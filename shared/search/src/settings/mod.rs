//! Settings resolution: checks a user's settings, fills in their defaults and works out each island's budget.

mod defaults;
pub(crate) mod migration;
mod resolve;
mod schedule;

use swarmsift_types::{Budget, Settings};

pub use self::defaults::{with_defaults, without_defaults};
pub use self::migration::island_parameters;
pub(crate) use self::resolve::{MAX_EVALUATIONS, OptimizerKind, ResolvedIsland, ResolvedSettings, resolve};
pub(crate) use self::schedule::Schedule;
use crate::SettingError;

/// Checks everything about the settings that does not depend on the data.
pub fn check(settings: &Settings, budget: Budget) -> Result<(), SettingError> {
    resolve(settings, budget).map(drop)
}

/// The number of evaluations in one search. It is an estimate if batches vary in size or the algorithm can finish
/// early, and 0 for settings that fail [`check`].
pub fn planned_evaluations(settings: &Settings, budget: Budget, features: usize) -> u64 {
    let Ok(resolved) = resolve(settings, budget) else {
        return 0;
    };
    let features = resolved.prefilter.map_or(features, |(_, top)| top.min(features));
    let planned = |island: &ResolvedIsland| {
        let expected = match island.optimizer {
            OptimizerKind::BuiltIn(algorithm) => (algorithm.code.expected_evaluations)(features, resolved.max_features),
            OptimizerKind::Command(_) | OptimizerKind::Python(_) => None,
        };
        island.schedule.evaluations.min(expected.unwrap_or(u64::MAX))
    };
    resolved.islands.iter().map(planned).sum()
}
