//! The memory that this process may use.

use swarmsift_run::Footprint;
use swarmsift_study::job::MemoryNeed;
use swarmsift_study::{Plan, RunId};
use swarmsift_text::{memory_size, option};
use sysinfo::{MemoryRefreshKind, ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, ThreadPool};

/// Left free for what no job accounts for, such as network buffers and the store.
const RESERVED_BYTES: u64 = 32 << 20;
/// The same for each thread: its stack and its pool of buffers.
const RESERVED_BYTES_PER_THREAD: u64 = 4 << 20;

/// How a local study shares its memory between the engine and the worker.
#[derive(Clone, Copy)]
pub(crate) struct MemoryBudget {
    /// For runs that the engine steps while several threads score their masks.
    pub open_runs: u64,
    pub jobs: u64,
}

impl MemoryBudget {
    pub fn new(plan: &Plan, limit: Option<u64>, pool: &ThreadPool) -> Self {
        let total = memory_for_jobs(limit, pool);
        let largest = largest_run(plan, plan.runs().step_by(plan.seeds.len()));
        let at_once = pool.current_num_threads().min(plan.run_count()) as u64;
        // Whole runs come first, and the datasets are in memory already.
        let for_whole_runs = (largest.total() - largest.dataset).saturating_mul(at_once);
        let open_runs = total.saturating_sub(for_whole_runs).min(total / 2);
        Self {
            open_runs,
            jobs: total - open_runs,
        }
    }
}

/// The memory of the largest of `runs`.
pub(crate) fn largest_run(plan: &Plan, runs: impl Iterator<Item = RunId>) -> MemoryNeed {
    let needs = runs.map(|run| Footprint::of(plan, run).advance);
    needs.max_by_key(|need| need.total()).unwrap_or_default()
}

/// The error for a local study with a run that would not fit even alone.
pub(crate) fn too_little_memory(needed: u64, free: u64) -> Error {
    Error::invalid(format!(
        "a run of this study may need {} of memory, and this process has only {} to spare; use a smaller \
         `population` or a `prefilter`, or allow more with {}",
        memory_size(needed),
        memory_size(free),
        option("memory")
    ))
}

/// The bytes that jobs on `pool` may take, besides what the process holds already.
///
/// The `limit` on the whole process is by default the lowest of the machine's, the cgroup's, Slurm's and `ulimit`'s.
pub(crate) fn memory_for_jobs(limit: Option<u64>, pool: &ThreadPool) -> u64 {
    // The allocator takes address space at each thread's first allocation, and `ulimit -v` counts that.
    pool.broadcast(|_| std::hint::black_box(Box::new(0_u8)));
    let pid = sysinfo::Pid::from_u32(std::process::id());
    let system = System::new().ok().map(|mut system| {
        system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        system
    });
    let process = system.as_ref().and_then(|system| system.process(pid));
    let (resident, mapped) = process.map_or((0, 0), |process| (process.memory(), process.virtual_memory()));

    let free = match limit {
        Some(limit) => limit.saturating_sub(resident),
        None => {
            let machine = system.as_ref().map(System::total_memory).filter(|&bytes| bytes > 0);
            let cgroup = process.and_then(|process| Some(process.cgroup_limits()?.total_memory));
            let slurm = slurm_limit(|name| std::env::var(name).ok()?.parse().ok());
            let physical = [machine, cgroup, slurm].into_iter().flatten().min().unwrap_or(u64::MAX);
            // A tenth is left to the kernel and to other processes.
            ((physical / 10 * 9).saturating_sub(resident)).min(address_space_limit().saturating_sub(mapped))
        }
    };
    free.saturating_sub(RESERVED_BYTES + RESERVED_BYTES_PER_THREAD * pool.current_num_threads() as u64)
}

/// What Slurm has granted, from its variables. They are in MiB, and 0 means the whole node.
fn slurm_limit(variable: impl Fn(&str) -> Option<u64>) -> Option<u64> {
    let cpus = variable("SLURM_CPUS_PER_TASK").or_else(|| variable("SLURM_CPUS_ON_NODE"));
    let for_cpus = || Some(variable("SLURM_MEM_PER_CPU")?.saturating_mul(cpus.unwrap_or(1)));
    let megabytes = variable("SLURM_MEM_PER_NODE").or_else(for_cpus);
    Some(megabytes.filter(|&megabytes| megabytes > 0)?.saturating_mul(1 << 20))
}

/// The lower of `ulimit -v` and `ulimit -d`.
#[cfg(unix)]
fn address_space_limit() -> u64 {
    let limits = [rlimit::Resource::AS, rlimit::Resource::DATA].map(|resource| resource.get_soft().ok());
    limits.into_iter().flatten().min().unwrap_or(u64::MAX)
}

#[cfg(not(unix))]
fn address_space_limit() -> u64 {
    u64::MAX
}

#[cfg(test)]
mod tests {
    #[test]
    fn slurm_grants_memory_by_node_or_by_cpu() {
        let limit = |set: &[(&str, u64)]| {
            super::slurm_limit(|name| set.iter().find(|(key, _)| *key == name).map(|&(_, value)| value))
        };
        assert_eq!(limit(&[("SLURM_MEM_PER_NODE", 500)]), Some(500 << 20));
        assert_eq!(
            limit(&[("SLURM_MEM_PER_CPU", 100), ("SLURM_CPUS_PER_TASK", 4)]),
            Some(400 << 20)
        );
        assert_eq!([limit(&[("SLURM_MEM_PER_NODE", 0)]), limit(&[])], [None, None]);
    }
}
