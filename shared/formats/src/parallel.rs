//! Spreads the reading and checking of a large file over a few threads. None of them outlives its call, so that a
//! process can fork afterwards.

use std::collections::VecDeque;
use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

/// More threads would only wait for the one that reads the file.
const MAX_THREADS: usize = 4;
static LIMIT: AtomicUsize = AtomicUsize::new(MAX_THREADS);

/// From now on, this process reads and checks data on about so many threads at most. With 1 it starts none.
pub fn limit_threads(threads: NonZeroUsize) {
    LIMIT.store(threads.get().min(MAX_THREADS), Ordering::Relaxed);
}

/// The number of cores that Slurm, the container and the CPU affinity allow.
pub fn allowed_cores() -> usize {
    // Without cgroups, a Slurm job sees every core of its node.
    let variables = ["SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"];
    let from_slurm = variables.iter().find_map(|name| std::env::var(name).ok()?.parse().ok());
    // Slurm may count the CPUs of the whole node or job, while it binds this process to fewer.
    let limits = from_slurm.into_iter().chain(thread::available_parallelism().ok());
    limits.min().map_or(1, NonZeroUsize::get)
}

fn threads() -> usize {
    allowed_cores().min(LIMIT.load(Ordering::Relaxed))
}

/// Gives `take` the result of `work` on each item, in order, until it fails. Only a few results are held at a time.
///
/// The first item is done on the calling thread, so a lone item starts no other.
pub(crate) fn map_in_order<T: Send, R: Send, E>(
    items: impl IntoIterator<Item = T>,
    work: impl Fn(T) -> R + Sync,
    mut take: impl FnMut(R) -> Result<(), E>,
) -> Result<(), E> {
    let (mut items, work, threads) = (items.into_iter().fuse(), &work, threads());
    let inline = if threads == 1 { usize::MAX } else { 1 };
    items.by_ref().take(inline).try_for_each(|item| take(work(item)))?;
    thread::scope(|scope| {
        let mut under_way = VecDeque::new();
        loop {
            let room = threads + 1 - under_way.len();
            under_way.extend(items.by_ref().take(room).map(|item| scope.spawn(move || work(item))));
            match under_way.pop_front() {
                Some(oldest) => take(oldest.join().unwrap_or_else(|panic| resume_unwind(panic)))?,
                None => return Ok(()),
            }
        }
    })
}

/// The results of both functions. They run side by side if they go through so many `cells` that a thread pays.
pub fn join<A, B: Send>(cells: usize, first: impl FnOnce() -> A, second: impl FnOnce() -> B + Send) -> (A, B) {
    const MIN_CELLS: usize = 100_000;
    if cells < MIN_CELLS || threads() == 1 {
        return (first(), second());
    }
    thread::scope(|scope| {
        let second = scope.spawn(second);
        (first(), second.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// What `work` gives for the first half of `items` and then for the second, [joined](join).
pub fn map_halves<T: Sync, R: Send>(items: &[T], cells_each: usize, work: impl Fn(&[T]) -> Vec<R> + Sync) -> Vec<R> {
    let (first, second) = items.split_at(items.len() / 2);
    let (mut results, later) = join(first.len() * cells_each, || work(first), || work(second));
    results.extend(later);
    results
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_come_in_order_and_the_first_failure_ends_them() {
        let mut taken = Vec::new();
        let take = |square: usize| (square < 900).then(|| taken.push(square)).ok_or(square);
        assert_eq!(super::map_in_order(0.., |number| number * number, take), Err(900));
        assert!(taken.into_iter().eq((0..30).map(|number| number * number)));
    }
}
