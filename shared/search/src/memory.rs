//! Estimates the memory of a search from its settings and the shape of its data.
//!
//! An algorithm is assumed to need what others of its [`Family`] do. One that needs more says so in [`own_memory`].
//! The test `shared/run/tests/footprint.rs` holds every algorithm to its estimate.

use swarmsift_types::{Budget, Migration, Settings};

use crate::engine::{MAX_CACHE_BYTES, check_coordinates};
use crate::settings::{OptimizerKind, ResolvedIsland, ResolvedSettings, resolve};
use crate::{Family, SearchError, algorithm, planned_evaluations};

/// The vectors for each individual: its position, two candidates, and one of the optimizer's such as a velocity.
const VECTORS_PER_INDIVIDUAL: u64 = 4;
/// The vectors for each island, such as its best position and its leaders.
const VECTORS_PER_ISLAND: u64 = 6;
/// The copies of a batch's masks: as candidates, as individuals, in the pending batch and on their way to be scored.
const COPIES_OF_MASKS: u64 = 5;
/// What holds a mask and its score, apart from its bits.
const MASK_OVERHEAD: u64 = 192;

/// Upper estimates for one search, in bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct SearchMemory {
    /// What is saved in a checkpoint.
    pub state: u64,
    /// What is not: caches, and the scratch space of a step.
    pub scratch: u64,
    /// The most migrations that it records. They are part of `state`.
    pub migrations: u64,
}

/// The memory of a search on so many training rows and features. It is zero for settings that are not valid.
pub fn memory(settings: &Settings, budget: Budget, rows: usize, features: usize) -> SearchMemory {
    let Ok(resolved) = resolve(settings, budget) else {
        return SearchMemory::default();
    };
    let (rows, searched) = (rows as u64, searched_features(&resolved, features) as u64);
    let mask = features as u64 / 8 + MASK_OVERHEAD;
    let migrations = resolved.max_migrations();
    let mut state = migrations * size_of::<Migration>() as u64;
    let mut scratch = resolved
        .prefilter
        .map_or(0, |(filter, _)| own_memory(filter.name, rows, features as u64).1);
    for ResolvedIsland {
        optimizer, schedule, ..
    } in &resolved.islands
    {
        let (family, (own_state, own_scratch)) = match optimizer {
            OptimizerKind::BuiltIn(algorithm) => (algorithm.family, own_memory(algorithm.name, rows, searched)),
            OptimizerKind::Command(_) | OptimizerKind::Python(_) => (Family::Continuous, (0, 0)),
        };
        let population = schedule.population as u64;
        let vectors = match family {
            Family::Continuous | Family::Binary => VECTORS_PER_INDIVIDUAL * population,
            Family::Genetic | Family::Stepwise | Family::Filter => 0,
        };
        state += (vectors + VECTORS_PER_ISLAND) * 8 * searched + COPIES_OF_MASKS * population * mask + own_state;
        scratch += own_scratch;
    }
    let cache = planned_evaluations(settings, budget, features).saturating_mul(mask);
    SearchMemory {
        state,
        scratch: scratch + cache.min(2 * MAX_CACHE_BYTES as u64),
        migrations,
    }
}

/// Fails if a search on so many features, of which `kept` are in every subset, would be refused when it starts.
pub fn check_size(settings: &Settings, budget: Budget, features: usize, kept: usize) -> Result<(), SearchError> {
    let resolved = resolve(settings, budget)?;
    let free = searched_features(&resolved, features.saturating_sub(kept));
    check_coordinates(resolved.individuals(), free)
}

/// The most of so many features that a search's answer can have. Not every algorithm obeys `max_features`.
pub fn max_subset_size(settings: &Settings, features: usize) -> usize {
    let is_capped = settings
        .built_in_names()
        .filter_map(algorithm)
        .all(|known| known.code.capped);
    settings
        .max_features
        .filter(|_| is_capped)
        .unwrap_or(features)
        .min(features)
}

/// What an algorithm needs beyond its family's share: its state, and its scratch space.
fn own_memory(algorithm: &str, rows: u64, features: u64) -> (u64, u64) {
    let values = rows * features;
    match algorithm {
        // Binned rows, and a cache of the redundancy of each pair of features.
        "ecwsa" => (values + 80 * features, (2 * features * features).min(1 << 30) + values),
        // Batches of up to 1,024 masks.
        "sbs" | "sfs" | "sffs" => (COPIES_OF_MASKS * features.min(1024) * (features / 8 + MASK_OVERHEAD), 0),
        // A swarm on the features that its first phase leaves.
        "sfe-pso" => (30 * VECTORS_PER_INDIVIDUAL * 8 * features, 0),
        // Copies of the rows, and distances between pairs of them.
        "sift" => (0, 12 * values + 8 * rows.min(2000).pow(2)),
        "relieff" | "mrmr" | "mutual-info" => (0, 6 * values + 128 * features),
        _ => (0, 64 * features),
    }
}

fn searched_features(resolved: &ResolvedSettings, features: usize) -> usize {
    resolved.prefilter.map_or(features, |(_, top)| top.min(features))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn backward_and_forward_selection_have_batches_of_one_size() {
        assert_eq!(own_memory("sbs", 100, 20_000), own_memory("sfs", 100, 20_000));
    }

    #[test]
    fn a_cap_does_not_shrink_all_features() {
        let size = |name| {
            let mut settings = Settings::new(name);
            settings.max_features = Some(10);
            max_subset_size(&settings, 500)
        };
        assert_eq!(["gwo", "all-features"].map(size), [10, 500]);
    }
}
