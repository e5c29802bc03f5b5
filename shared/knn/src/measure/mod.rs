//! Ways to put a non-negative integer on a pair of rows that grows with their distance.

mod amended;
mod exact;
pub mod grid;
pub mod levels;
mod screen;

use std::ops::Range;

pub use self::amended::{Amended, Kept};
pub use self::exact::{Caps, Exact};
use self::grid::Margin;
pub use self::screen::Screen;

/// Enough independent sums to keep the multipliers busy, and few enough to stay in registers.
pub const ROWS_AT_ONCE: usize = 8;

pub trait Measure: Sync {
    /// Measures a block of rows, one to a lane, against `rows`, and clears the tag bits. `out` has a vector for each
    /// row from the start rounded down to [`ROWS_AT_ONCE`]. Those outside `rows` may be left holding anything.
    fn measure(&self, block: usize, rows: Range<usize>, tag_bits: i32, out: &mut [i32]);

    /// `None` if measures are in the very order of the rule's distances, ties included.
    fn margin(&self) -> Option<Margin>;
}
