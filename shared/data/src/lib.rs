//! Datasets, feature masks, splits, imputation and scaling.

mod dataset;
mod digest;
mod encoding;
mod mask;
mod prepare;
pub mod split;
mod suggest;
pub mod wording;

pub use dataset::{Column, ColumnKind, DataError, Dataset, MAX_MAGNITUDE, Samples, Targets};
pub use digest::Digest;
pub use mask::Mask;
pub use prepare::{Prepared, Scaler, Scaling};
pub use suggest::{closest, did_you_mean};
