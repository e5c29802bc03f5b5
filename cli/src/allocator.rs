//! The system's allocator, with huge pages for large blocks, as NumPy asks for them. Faults on small pages would take a
//! sixth of the time of reading a file, or of a selection on a wide table.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};

/// A smaller block may not hold a whole huge page.
const MIN_BYTES: usize = 4 << 20;

#[global_allocator]
static ALLOCATOR: HugePages = HugePages;

struct HugePages;

// SAFETY: every call goes to the system's allocator as it is, and its result comes back as it is.
unsafe impl GlobalAlloc for HugePages {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        advised(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        // SAFETY: as above.
        unsafe { System.realloc(block, layout, bytes) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// The advice covers whole pages. Less would split the block's mapping, which could then no longer grow in place.
#[inline]
fn advised(block: *mut u8, bytes: usize) -> *mut u8 {
    if bytes >= MIN_BYTES && !block.is_null() {
        // SAFETY: this advice changes no byte of any page, and a refusal changes nothing.
        unsafe {
            let before = block.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(block.wrapping_sub(before).cast(), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
    block
}
