//! The nearest-neighbour fitness kernel and its plain reference.
//!
//! [`mod@reference`] states the rule. An [`Evaluator`] gives the same predictions on every CPU, by one of three means:
//!
//! - `sweep` takes a `measure` of each pair of rows once, exactly or in 16-bit integers, and keeps a `shortlist` for
//!   each query. A query whose vote is in doubt is left open.
//! - `scan` applies the rule as it stands, to the open queries or to all.
//! - `tree` merges equal rows and passes over distant ones.
//!
//! `route` chooses among them, and `lanes` holds all that differs between instruction sets. `copies` feeds the sweep on
//! wide tables, and a `base` spares it the columns that a population's masks share.

mod base;
mod copies;
mod evaluator;
mod instructions;
mod kernel;
mod lanes;
mod measure;
pub mod reference;
mod route;
mod scan;
mod scratch;
mod shortlist;
mod sweep;
mod table;
mod tally;
#[cfg(test)]
mod tests;
mod threads;
mod tree;

pub use evaluator::Evaluator;
pub use instructions::{
    InstructionSet, UnknownInstructionSet, choose_instruction_set_from_environment, instruction_set,
};
