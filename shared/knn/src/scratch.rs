//! A per-thread pool of buffers, reused from one evaluation to the next.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};

pub const CACHE_LINE: usize = 64;
/// A larger buffer is freed, so that one large dataset does not hold memory for good.
const MAX_POOLED_BYTES: usize = 16 << 20;
const MAX_POOLED_BUFFERS: usize = 12;
/// Buffers of this many items are pooled apart, so that no more of them are made than are in use at once.
const MIN_LARGE_LEN: usize = 1 << 16;

thread_local! {
    /// The small buffers, and the large ones.
    static POOLS: RefCell<[Vec<Vec<i32>>; 2]> = const { RefCell::new([Vec::new(), Vec::new()]) };
}

/// The number of items from `start` to the next cache line.
pub fn cache_line_offset<T>(start: *const T) -> usize {
    start.addr().wrapping_neg() % CACHE_LINE / size_of::<T>()
}

/// A buffer that is aligned to a cache line, and returns to the pool when dropped.
pub struct Scratch {
    storage: Vec<i32>,
    used: Range<usize>,
}

impl Scratch {
    /// A buffer of `len` items that holds whatever its last user left in it.
    pub fn uncleared(len: usize) -> Self {
        let mut storage = POOLS
            .with_borrow_mut(|pools| pools[usize::from(len >= MIN_LARGE_LEN)].pop())
            .unwrap_or_default();
        let needed = len + CACHE_LINE / size_of::<i32>();
        if storage.len() < needed {
            storage = vec![0; needed];
        }
        let start = cache_line_offset(storage.as_ptr());
        Self {
            storage,
            used: start..start + len,
        }
    }

    pub fn filled(len: usize, value: i32) -> Self {
        let mut scratch = Self::uncleared(len);
        scratch.fill(value);
        scratch
    }

    #[inline(always)]
    pub fn as_floats_mut(&mut self) -> &mut [f32] {
        bytemuck::cast_slice_mut(self)
    }
}

impl Deref for Scratch {
    type Target = [i32];

    #[inline(always)]
    fn deref(&self) -> &[i32] {
        &self.storage[self.used.clone()]
    }
}

impl DerefMut for Scratch {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [i32] {
        &mut self.storage[self.used.clone()]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        POOLS.with_borrow_mut(|pools| {
            let pool = &mut pools[usize::from(self.used.len() >= MIN_LARGE_LEN)];
            if size_of_val(&self.storage[..]) <= MAX_POOLED_BYTES && pool.len() < MAX_POOLED_BUFFERS {
                pool.push(std::mem::take(&mut self.storage));
            }
        });
    }
}
