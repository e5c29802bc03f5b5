//! The k-nearest-neighbour (KNN) classifier that scores feature subsets, and its plain reference implementation.
//!
//! An [`Evaluator`] holds the rows of one split and classifies them on any subset of the features. On every CPU it
//! gives exactly the predictions of [`mod@reference`], which states the KNN rule of docs/fitness.md.
//!
//! A *query* is a row to classify. The cost model in `route` chooses one of three searches for its neighbours:
//!
//! - `tiled` computes the distance of each pair of rows once, and keeps each query's top k. The `distance` may be exact
//!   or quantized to 16 bits. A query whose vote is too close to call is left undecided.
//! - `scan` computes all of a query's exact distances and counts. It takes the undecided queries, or all.
//! - `kd_tree` merges equal rows, and prunes distant ones by their bounding boxes.
//!
//! `lanes` holds all that differs between instruction sets. `base_mask` reuses distances between similar subsets.

mod answers;
mod base_mask;
mod block;
mod column;
mod distance;
mod early_stop;
mod evaluator;
mod instructions;
mod kd_tree;
mod kernel;
mod lanes;
pub mod reference;
mod response;
mod route;
mod rule;
mod scan;
mod scratch;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod threads;
mod ties;
mod tiled;
mod top_k;

pub use early_stop::Limit;
pub use evaluator::{Batch, Evaluator};
pub use instructions::{
    InstructionSet, UnknownInstructionSet, choose_instruction_set_from_environment, instruction_set,
};
pub use rule::{Metric, Prediction, Rule};
