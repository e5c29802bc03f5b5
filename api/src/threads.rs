//! The threads and the instruction set that compute.

use std::num::NonZeroUsize;

pub use rayon::ThreadPool;
use swarmsift_formats::parallel::allowed_cores;
use swarmsift_proto::MAX_THREADS;

use crate::{Error, Result};

/// A pool of this many threads. By default it has one for each core that Slurm, the container and the CPU affinity allow.
pub fn thread_pool(threads: Option<NonZeroUsize>) -> Result<ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new().num_threads(thread_count(threads)?);
    builder.build().map_err(Error::internal)
}

pub(crate) fn thread_count(threads: Option<NonZeroUsize>) -> Result<usize> {
    match threads.map_or_else(allowed_cores, NonZeroUsize::get) {
        threads @ ..=MAX_THREADS => Ok(threads),
        threads => Err(Error::invalid(format!(
            "{threads} threads are too many; the limit is {MAX_THREADS}"
        ))),
    }
}

/// Makes this process use the instruction set that `SWARMSIFT_SIMD` names, if it is set. Call it before any computing.
///
/// The default is the best that the CPU has. The results are the same with each.
pub fn choose_instruction_set_from_environment() -> Result<()> {
    swarmsift_models::choose_instruction_set_from_environment().map_err(|error| Error::invalid(error.to_string()))
}
