//! Branch-free top-k selection with sorting networks, for one query in each lane.
//!
//! A *key* is a distance as a non-negative integer. Its low bits may hold a *tag*: the row's class or index. A *list*
//! is stored as one vector of keys for each rank, in ascending order.

use fearless_simd::prelude::*;

use crate::lanes::{Lanes, load, store};

/// The key of a row that cannot be a neighbour. It is above the bits of every distance, infinity included.
pub const NO_NEIGHBOUR: i32 = i32::MAX;

/// The largest k for which lists are kept. Their cost grows with k, and that of a bisection does not.
pub const MAX_LISTED_K: usize = 100;

/// Evaluates `$body` with `$name` bound to the shortest [`Selector`] that keeps `$wanted` keys.
macro_rules! with_selector {
    ($wanted:expr, $name:ident => $body:expr) => {
        with_selector!($wanted, $name => $body, [4, 6, 8, 12])
    };
    ($wanted:expr, $name:ident => $body:expr, [$($length:literal),+]) => {
        match $wanted {
            $(wanted if wanted <= $length => {
                let $name = $crate::top_k::InRegisters::<$length>;
                $body
            })+
            wanted => {
                let $name = $crate::top_k::InMemory(wanted.next_multiple_of(8));
                $body
            }
        }
    };
}
pub(crate) use with_selector;

/// A way to keep the smallest keys.
pub trait Selector: Copy + Sync {
    /// The number of keys that a list keeps. It is even.
    fn length(self) -> usize;

    /// Inserts into `list` the four keys that `keys` gives for each of `fours`.
    fn insert<L: Lanes>(
        self,
        lanes: L,
        list: &mut [i32],
        fours: impl Iterator<Item = usize>,
        keys: impl Fn(usize) -> [L::Ints; 4],
    );
}

/// For lists of `N` keys, which fit the registers.
#[derive(Clone, Copy)]
pub struct InRegisters<const N: usize>;

impl<const N: usize> Selector for InRegisters<N> {
    #[inline(always)]
    fn length(self) -> usize {
        N
    }

    #[inline(always)]
    fn insert<L: Lanes>(
        self,
        lanes: L,
        list: &mut [i32],
        fours: impl Iterator<Item = usize>,
        keys: impl Fn(usize) -> [L::Ints; 4],
    ) {
        let mut kept = load::<L, N>(lanes, list);
        for four in fours {
            // Sorted keys laid backwards over the end of a list, keeping the smaller, leave a bitonic sequence.
            for (rank, key) in sort_four::<L>(keys(four)).into_iter().enumerate() {
                kept[N - 1 - rank] = kept[N - 1 - rank].min(key);
            }
            sort_bitonic::<L, N>(&mut kept);
        }
        store::<L, N>(&kept, list);
    }
}

/// For lists of any multiple of eight keys. Each eight ranks keep the smaller half of themselves and the new keys, and
/// pass the larger half on.
#[derive(Clone, Copy)]
pub struct InMemory(pub usize);

impl Selector for InMemory {
    #[inline(always)]
    fn length(self) -> usize {
        self.0
    }

    #[inline(always)]
    fn insert<L: Lanes>(
        self,
        lanes: L,
        list: &mut [i32],
        mut fours: impl Iterator<Item = usize>,
        keys: impl Fn(usize) -> [L::Ints; 4],
    ) {
        while let Some(four) = fours.next() {
            let [a, b, c, d] = sort_four::<L>(keys(four));
            let [e, f, g, h] = match fours.next() {
                Some(four) => sort_four::<L>(keys(four)),
                None => [lanes.int(NO_NEIGHBOUR); 4],
            };
            let mut passed = [a, b, c, d, h, g, f, e];
            for ranks in list[..self.0 * L::COUNT].chunks_exact_mut(8 * L::COUNT) {
                sort_bitonic::<L, 8>(&mut passed);
                let mut kept = load::<L, 8>(lanes, ranks);
                for (kept, passed) in kept.iter_mut().rev().zip(&mut passed) {
                    (*kept, *passed) = ((*kept).min(*passed), (*kept).max(*passed));
                }
                sort_bitonic::<L, 8>(&mut kept);
                store::<L, 8>(&kept, ranks);
            }
        }
    }
}

#[inline(always)]
fn sort_four<L: Lanes>(mut keys: [L::Ints; 4]) -> [L::Ints; 4] {
    compare_exchange::<L>(&mut keys, 0, 1);
    compare_exchange::<L>(&mut keys, 2, 3);
    compare_exchange::<L>(&mut keys, 0, 2);
    compare_exchange::<L>(&mut keys, 1, 3);
    compare_exchange::<L>(&mut keys, 1, 2);
    keys
}

/// Sorts up to 16 keys that rise and then fall. A power of two of them may also fall and then rise.
#[inline(always)]
fn sort_bitonic<L: Lanes, const N: usize>(keys: &mut [L::Ints; N]) {
    merge_step::<L, N, 8>(keys);
    merge_step::<L, N, 4>(keys);
    merge_step::<L, N, 2>(keys);
    merge_step::<L, N, 1>(keys);
}

/// One stage of a bitonic merge. Counting from the end acts as if the keys were padded in front to a power of two.
#[inline(always)]
fn merge_step<L: Lanes, const N: usize, const STRIDE: usize>(keys: &mut [L::Ints; N]) {
    for from_end in 0..N {
        if from_end & STRIDE != 0 {
            let place = N - 1 - from_end;
            compare_exchange::<L>(keys, place, place + STRIDE);
        }
    }
}

#[inline(always)]
fn compare_exchange<L: Lanes>(keys: &mut [L::Ints], low: usize, high: usize) {
    (keys[low], keys[high]) = (keys[low].min(keys[high]), keys[low].max(keys[high]));
}
