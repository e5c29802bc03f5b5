//! The search algorithms for feature selection: optimizers, filters and islands, behind one ask/tell interface.
//!
//! A [`Search`] proposes *masks*, which are subsets of the features, and is told their scores. It never computes a
//! fitness itself, and what it proposes is a pure function of the settings, the seed and the scores.
//!
//! ```
//! use swarmsift_search::{Problem, Search};
//! use swarmsift_types::{Budget, Score, Settings};
//!
//! // The genetic algorithm needs no training rows, only scores.
//! let problem = Problem { features: 12, keep: &[], training: &|| unreachable!(), groups: None };
//! let (seed, index) = (1, 0);
//! let mut search = Search::start(&Settings::new("ga"), Budget::Iterations(50), &problem, seed, index)?;
//!
//! while let Some(masks) = search.ask()? {
//!     let mut scores = Vec::new();
//!     for mask in masks {
//!         // Here the best subset is the first three features.
//!         let wrong = (0..12).filter(|&feature| mask.contains(feature) != (feature < 3)).count();
//!         let error = wrong as f64 / 12.0;
//!         scores.push(Score { fitness: error, error, size: mask.size() as u32 });
//!     }
//!     search.tell(&scores)?;
//! }
//! assert_eq!(search.finish().answer.selected().collect::<Vec<_>>(), [0, 1, 2]);
//! # Ok::<(), swarmsift_search::SearchError>(())
//! ```
//!
//! A caller may save work with [`Search::bounds`]: a mask that reaches its bound needs no exact score.
//!
//! Each algorithm is one file in `algorithms`, written against the [`toolkit`]. `settings` checks what the user asked
//! for, `engine` runs it, and [`fingerprint()`] identifies the code behind a result.

mod algorithms;
mod engine;
mod error;
mod fingerprint;
mod memory;
mod outcome;
mod parameter;
mod problem;
mod registry;
mod settings;
pub mod toolkit;

pub use engine::{Search, command_cpu_time, python};
pub use error::{SearchError, SettingError};
pub use fingerprint::{
    PartVersion, SourceVersion, build_fingerprint, fingerprint, part_version, parts, parts_of, source_versions,
};
pub use memory::{SearchMemory, check_size, max_subset_size, memory};
pub use outcome::Outcome;
pub use parameter::Parameter;
pub use problem::Problem;
pub use registry::{algorithm, algorithms, algorithms_of};
pub use settings::{check, island_parameters, planned_evaluations, with_defaults, without_defaults};
pub use swarmsift_types::{
    ARCHIPELAGO, Basis, Budget, Command, Interim, IslandInterim, Islands, Migration, Prefilter, Score, Settings, Stop,
    Trace, Value,
};
pub use toolkit::{Algorithm, Family};

#[cfg(test)]
#[path = "../../../examples/own-algorithm/hill_climbers.rs"]
mod hill_climbers;

#[cfg(test)]
mod tests {
    use swarmsift_types::{Budget, Score};

    use super::*;
    use crate::settings::{ResolvedIsland, ResolvedSettings};

    #[test]
    fn the_manuals_example_algorithm_climbs_to_the_optimum() {
        let island = ResolvedIsland::with_defaults(&hill_climbers::ALGORITHM, Budget::Iterations(100));
        let plan = ResolvedSettings {
            islands: vec![island],
            migration: None,
            max_features: None,
            prefilter: None,
        };
        let problem = Problem {
            features: 20,
            keep: &[],
            training: &|| unreachable!(),
            groups: None,
        };
        let outcome = Search::from_resolved(plan, &problem, [0, 0]).unwrap().run(|mask| {
            let error = (0..20)
                .filter(|&feature| mask.contains(feature) != (feature < 3))
                .count() as f64
                / 20.0;
            Score {
                fitness: error,
                error,
                size: mask.size() as u32,
            }
        });
        assert_eq!(outcome.unwrap().answer.selected().collect::<Vec<_>>(), [0, 1, 2]);
    }
}
