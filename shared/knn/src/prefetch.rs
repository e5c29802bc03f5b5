//! Asks the CPU to load values that will soon be read. It changes only the time, and does nothing except on x86-64.

use crate::lanes::Lanes;
use crate::scratch::CACHE_LINE;

/// Starts to load `values` into the cache.
#[inline(always)]
pub fn prefetch<L: Lanes, T>(lanes: L, values: &[T]) {
    for line in values.chunks(CACHE_LINE / size_of::<T>()) {
        prefetch_line(lanes, line.as_ptr().cast());
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn prefetch_line<L: Lanes>(lanes: L, address: *const i8) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};

    use fearless_simd::Simd;

    fearless_simd::kernel!(
        #[inline(always)]
        fn hint(_sse2: Sse2, address: *const i8) {
            _mm_prefetch::<_MM_HINT_T0>(address);
        }
    );
    if let Some(sse2) = lanes.simd().level().as_sse2() {
        hint(sse2, address);
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line<L: Lanes>(_: L, _: *const i8) {}
