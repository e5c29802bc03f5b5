//! The k-nearest-neighbour (KNN) classifier that scores feature subsets, and its plain reference implementation.
//!
//! An [`Evaluator`] holds the rows of one split and classifies them on any subset of the features. On every CPU it
//! gives exactly the predictions of [`mod@reference`], which states the KNN rule of docs/fitness.md.
//!
//! A *query* is a row to classify. One source is compiled for each instruction set, and `lanes` holds all that differs
//! between them. A vector's lanes hold different pairs of rows, never different terms of one float sum, so the width of
//! a vector cannot change a bit.
//!
//! # Routes
//!
//! For each mask, `route` estimates the cost of each route from the numbers of rows and columns, k, and how often each
//! column repeats a value. Every route gives the rule's predictions, so a poor choice costs only time.
//!
//! | Route | Taken for | Method |
//! |---|---|---|
//! | Tiled | Few columns, or columns that are ternary or cannot be quantized | `tiled` computes one triangle of the distance matrix in tiles, and uses each tile for both its rows and its columns. A sorting network keeps each query's nearest rows. A vote that is too close to call is left undecided. |
//! | Quantized | Most other masks | The tiled search on values quantized to 16 bits, with either metric. `distance::quantizer` proves its error bound, and `tiled::vote` says why the vote is still the rule's. |
//! | Reranked | Many columns or rows | The same, but the few rows that a vote depends on are re-ranked by their exact distances. Shares, balanced votes and means are always re-ranked. |
//! | Prequantized | Many columns of a short table | Loading columns takes as long here as computing with them, so the table caches its quantized values. |
//! | Delta | A batch of masks that differ in far fewer columns than they hold | `base_mask` caches the quantized distances on the columns that most recent masks hold. Each mask computes only the columns that it adds or drops. |
//! | Sparse | Most values are their column's minimum | The tiled search on products of the other values alone. `distance::sparse_product` proves its error bound. |
//! | Scan | Many ties, k above 100, and undecided queries | `scan` takes all of a query's exact distances, finds the k-th, and counts. |
//! | k-d tree | Many equal rows, or many rows in few columns | `kd_tree` merges equal rows, and prunes distant ones by their bounding boxes. If a sample of searches is too slow, another route takes over. |
//!
//! On very many noisy columns, quantized distances leave so much in doubt that exact ones are faster. A table learns
//! from how many columns on that is so (`distance::width_limit`). If the table is short, they are summed a few
//! columns at a time while the next ones load (`distance::streamed`).
//!
//! The prequantized and delta routes need one scale for the whole table, so they are not taken if its columns differ
//! much in range, as unscaled data usually does. Memory is linear in rows, except that the delta route keeps a matrix of
//! distances for up to 2,048 rows (16 MB a thread), and very wide masks one for up to 512.
//!
//! # Stopping early
//!
//! Given a [`Limit`], [`Batch::losses`] searches the queries that are most often wrong first, and stops once the mask
//! has lost. This saves most where errors are rare and rows are many. It saves little on a few dozen rows, which fill
//! only three or four vectors, or in cross-validation where a fifth of the rows are wrong.
//!
//! # What limits the speed
//!
//! - With many rows and columns, one loop of 16-bit multiplications takes most of the time, close to the rate at which
//!   the CPU can issue them. AVX2 needs four times the instructions of AVX-512 for it.
//! - With few rows and many columns, fetching and packing the selected columns takes about a fifth.
//! - With few columns, the sorting networks take half. Their cost for each pair of rows grows in step with k.
//!
//! # Tests
//!
//! The tests force every route on every instruction set that the CPU has, on one thread and split in three, and compare
//! each prediction with the reference. The seeded cases cover ties, duplicate rows, constant and categorical columns,
//! every small size, large k, hundreds of classes, unequal folds, and distances that overflow or underflow. Others are
//! aimed at the error bound: they make the rounding errors of all columns point the same way, let the rule's own
//! rounding reverse two neighbours, or leave a mask's distances smaller than what a base mask's sums lose.

mod answers;
mod base_mask;
mod bits;
mod block;
mod column;
mod distance;
mod early_stop;
mod evaluator;
mod instructions;
mod kd_tree;
mod kernel;
mod lanes;
mod prefetch;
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
