//! Distances between rows, exact or approximate, as non-negative integers.

mod delta;
mod exact;
mod matrix;
mod packing;
mod quantized;
pub mod quantized_table;
pub mod quantizer;
pub mod sparse;
mod sparse_product;
mod streamed;
mod summation;
pub mod ternary;
pub mod width_limit;

use std::ops::Range;

pub use self::delta::DeltaDistance;
pub use self::exact::ExactDistance;
pub use self::matrix::DistanceMatrix;
pub use self::quantized::QuantizedDistance;
use self::quantizer::ErrorBound;
pub use self::sparse_product::SparseProduct;
pub use self::summation::Summation;
use crate::block::Block;

/// The rows in one step of a distance loop: enough independent sums to keep the multipliers busy, and few enough to
/// stay in registers.
pub const ROW_UNROLL: usize = 8;

/// A way to compute the distances between pairs of rows on the selected columns.
pub trait PairDistance: Sync {
    /// Computes the distances from a block of queries to `rows`, with the bits of `tag_mask` cleared.
    /// `out` has a vector for each row from `rows.start` on, both ends rounded to whole blocks. Those outside `rows` may
    /// be left holding anything.
    fn compute(&self, block: Block, rows: Range<usize>, tag_mask: i32, out: &mut [i32]);

    /// The number of words that [`Self::gather`] writes.
    fn gathered_len(&self) -> usize;

    /// Packs rows in ascending order, at most one for each lane, for a [`Block::Gathered`].
    fn gather(&self, rows: &[usize], out: &mut [i32]);

    /// How far the distances from this block may be from the exact ones. `None` if they are in the same order, ties included.
    fn error_bound(&self, block: Block) -> Option<ErrorBound>;
}
