//! The toolkit for writing an algorithm. `use crate::toolkit::*` is all that its file needs; start at [`Optimizer`] or
//! [`Filter`].
//!
//! Results must have the same bits on every machine. So take random numbers from [`Random`], scalar functions from
//! `libm` and those inside per-feature loops from [`math`]; never call `f64::sin`, `exp`, `powi` and their like.

mod algorithm;
mod bounds;
pub(crate) mod code;
pub mod information;
pub mod math;
mod operators;
mod optimizer;
mod random;
mod swarm;
#[cfg(test)]
pub(crate) mod testing;
mod transfer;
mod vectors;

pub use algorithm::{Algorithm, Family};
pub use bounds::Bounds;
pub use code::Code;
pub use operators::{LogisticMap, bounding_box, decaying_mutation_rate, move_sequentially, select_bits};
pub use optimizer::{Candidate, Filter, IterationCost, Next, Optimizer, Setup};
pub use random::Random;
pub use serde::{Deserialize, Serialize};
pub use swarm::{Individual, PersonalBests, Swarm, fittest, ranking, top_scoring};
pub use swarmsift_data::{Mask, Prepared};
pub use swarmsift_types::Basis;
pub use transfer::{TRANSFER, Transfer};
pub(crate) use vectors::simd_level;
pub use vectors::{bits_of, combine, gather, mean, merge, sum, threshold, update, vectorised, with_simd_level};

pub use crate::error::SettingError;
pub use crate::parameter::{Parameter, Parameters, STEPWISE_POPULATION, population};

/// The entry in a filter's `departures` that says how many features it selects.
pub const FILTER_SIZE_NOTE: &str = "It selects its top `max_features`; without a cap, its top 20 or half of the features, \
                               whichever is fewer.";
