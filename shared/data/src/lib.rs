//! Datasets, feature masks, splits, imputation and scaling.

mod dataset;
mod digest;
mod encoding;
mod given_splits;
mod mask;
mod prepare;
pub mod split;
mod targets;

pub use dataset::{Column, ColumnKind, DataError, Dataset, MAX_MAGNITUDE, Samples};
pub use digest::Digest;
pub use given_splits::{GivenSplits, RowRole, dense_folds};
pub use mask::Mask;
pub use prepare::{Prepared, Scaler, Scaling};
pub use targets::{Targets, Task, class_counts};
