//! Learns above how many columns approximate distances stop paying on a table.
//!
//! The error bound grows with the number of columns, and on noisy data the gaps between neighbours shrink. So quantized
//! distances may leave so much undecided that exact ones are needed anyway. So may sparse products, if a few rows are far
//! larger than the rest or many are nearly equal.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::sparse;

/// Dense masks of fewer columns are always quantized.
const MIN_DENSE_LIMIT: usize = 1000;
const INITIAL_LIMIT: usize = 32_768;

/// The distances that one mask has needed.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Vectors of approximate distances.
    pub tiled: usize,
    /// Vectors of exact distances.
    pub scanned: usize,
    /// Single exact distances.
    pub reranked: usize,
}

impl Work {
    /// Whether this cost less than exact distances alone would have, on a table of so many rows.
    pub fn has_paid(self, rows: usize) -> bool {
        // A quantized vector costs half as much as an exact one, and so does packing. A single distance costs as much.
        let packing = if self.scanned > 0 { rows } else { 0 };
        2 * (self.scanned + self.reranked + packing) <= self.tiled + rows
    }
}

/// The most columns to approximate. Threads may overwrite each other's updates, which costs only time.
pub struct WidthLimit(AtomicUsize);

impl Default for WidthLimit {
    fn default() -> Self {
        Self(AtomicUsize::new(INITIAL_LIMIT))
    }
}

impl WidthLimit {
    /// Whether to approximate this many columns. Each refusal raises the limit a little, so that it is tried again.
    pub fn allows(&self, columns: usize) -> bool {
        let limit = self.0.load(Ordering::Relaxed);
        if columns > limit {
            self.0.store(limit + limit.div_ceil(128), Ordering::Relaxed);
        }
        columns <= limit
    }

    /// Takes note of whether approximating this many columns paid. A few failures in a row bring the limit below them.
    pub fn record(&self, columns: usize, is_sparse: bool, has_paid: bool) {
        let least = if is_sparse {
            sparse::MIN_COLUMNS
        } else {
            MIN_DENSE_LIMIT
        };
        if columns > least {
            let limit = self.0.load(Ordering::Relaxed);
            let next = if has_paid {
                limit.max((limit + limit / 8).min(2 * columns))
            } else {
                limit.min(2 * columns) * 3 / 4
            };
            self.0.store(next.max(least), Ordering::Relaxed);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::WidthLimit;

    #[test]
    fn sparse_products_that_fail_are_seldom_tried_until_they_pay_again() {
        let limit = WidthLimit::default();
        let tries = |has_paid| {
            let allowed = (0..1000).filter(|_| limit.allows(300));
            allowed.map(|_| limit.record(300, true, has_paid)).count()
        };
        assert!((10..50).contains(&tries(false)));
        assert!(tries(true) > 950);
    }
}
