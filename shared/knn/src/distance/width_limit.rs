//! Learns above how many columns quantized distances stop paying on a table.
//!
//! The error bound grows with the number of columns, and on noisy data the gaps between neighbours shrink. So quantized
//! distances may leave so much undecided that exact ones are needed anyway.

use std::sync::atomic::{AtomicUsize, Ordering};

/// Masks of fewer columns are always quantized.
const MIN_LIMIT: usize = 1000;
const INITIAL_LIMIT: usize = 32_768;

/// The distances that one mask has needed.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Vectors of quantized distances.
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

/// The most columns to quantize. Threads may overwrite each other's updates, which costs only time.
pub struct WidthLimit(AtomicUsize);

impl Default for WidthLimit {
    fn default() -> Self {
        Self(AtomicUsize::new(INITIAL_LIMIT))
    }
}

impl WidthLimit {
    /// Whether to quantize this many columns. Each refusal raises the limit a little, so that it is tried again.
    pub fn allows(&self, columns: usize) -> bool {
        let limit = self.0.load(Ordering::Relaxed);
        if columns > limit {
            self.0.store(limit + limit / 128, Ordering::Relaxed);
        }
        columns <= limit
    }

    /// Takes note of whether quantizing this many columns paid. A few failures in a row bring the limit below them.
    pub fn record(&self, columns: usize, has_paid: bool) {
        if columns > MIN_LIMIT {
            let limit = self.0.load(Ordering::Relaxed);
            let next = if has_paid {
                limit.max((limit + limit / 8).min(2 * columns))
            } else {
                limit.min(2 * columns) * 3 / 4
            };
            self.0.store(next.max(MIN_LIMIT), Ordering::Relaxed);
        }
    }
}
