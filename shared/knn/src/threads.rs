//! Splits one evaluation among threads.

use rayon::prelude::*;

use crate::answers::Answers;

/// The number of parts that one evaluation is split into. A single part never leaves the calling thread.
///
/// Jobs are passed as `dyn`, so that rayon's machinery is not compiled again for each of them.
#[derive(Clone, Copy, Debug)]
pub struct ThreadCount(usize);

impl ThreadCount {
    pub const ONE: Self = Self(1);

    pub fn new(count: usize) -> Self {
        Self(count.max(1))
    }

    pub fn count(self) -> usize {
        self.0
    }

    /// Runs `job` for each part, and joins the results in order.
    pub fn map_reduce<T: Send>(self, job: &(dyn Fn(usize) -> T + Sync), join: impl Fn(T, T) -> T) -> T {
        if self.0 == 1 {
            return job(0);
        }
        let results: Vec<T> = (0..self.0).into_par_iter().map(job).collect();
        results.into_iter().reduce(join).expect("there are parts")
    }

    /// Answers for an equal chunk of `items` in each part, and concatenates the answers.
    pub fn map_chunks<T: Sync>(self, items: &[T], answer: &(dyn Fn(&[T]) -> Answers + Sync)) -> Answers {
        let boundary = |part: usize| items.len() * part / self.0;
        self.map_reduce(
            &|part| answer(&items[boundary(part)..boundary(part + 1)]),
            Answers::followed_by,
        )
    }
}
