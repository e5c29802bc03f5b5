//! Does a worker's job.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use swarmsift_data::Samples;
use swarmsift_study::RunSpec;
use swarmsift_study::job::{Advanced, Job, JobOutcome, JobStats};

use crate::advance::advance;
use crate::bounds::SplitFitness;
use crate::cpu_clock::CpuClock;
use crate::{PythonContext, Run, RunError, SplitCache, judge};

/// Does `job` on the calling thread. Setting `interrupt` ends it after the mask at hand.
pub fn execute(job: Job, samples: Arc<Samples>, splits: &SplitCache, interrupt: &AtomicBool) -> JobOutcome {
    let outcome = RunError::catch(|| match job {
        Job::Score {
            split,
            masks,
            fitness,
            bounds,
        } => {
            let mut cpu = CpuClock::of_thread();
            let split = splits.get(split, &samples)?;
            // Building the scorer is paid once, so the scheduler's clock starts after it.
            let scorer = split.scorer();
            let clock = Instant::now();
            let Some(losses) = SplitFitness::new(&fitness, &split).losses(scorer, &masks, &bounds, interrupt) else {
                return Ok(JobOutcome::Returned);
            };
            let stats = JobStats {
                scoring: clock.elapsed(),
                cpu: cpu.lap(),
                masks: masks.len() as u64,
                ..JobStats::default()
            };
            Ok(JobOutcome::Scored(losses, stats))
        }
        Job::Advance { spec, saved, slice } => {
            let advanced = advance(
                Run::new(*spec, samples, saved.as_deref())?,
                splits,
                slice,
                interrupt,
                CpuClock::of_thread(),
            )?;
            Ok(advanced.map_or(JobOutcome::Returned, |(advanced, stats)| {
                JobOutcome::Advanced(advanced, stats)
            }))
        }
        Job::Judge(judging) => {
            let judged = judge(&judging, &samples, splits, interrupt)?;
            Ok(judged.map_or(JobOutcome::Returned, |(judgement, stats)| {
                JobOutcome::Judged(judgement, stats)
            }))
        }
    });
    outcome.unwrap_or_else(|error| JobOutcome::Failed(error.0))
}

/// Does an Advance job of a run that has Python code. `Ok(None)` is an interrupted run that cannot be saved.
pub fn execute_python(
    spec: RunSpec,
    saved: Option<&[u8]>,
    slice: Duration,
    samples: Arc<Samples>,
    splits: &SplitCache,
    python: &PythonContext,
) -> Result<Option<(Advanced, JobStats)>, RunError> {
    let mut advanced = RunError::catch(|| {
        let run = Run::new(spec, samples, saved)?.with_python(python.clone());
        advance(run, splits, slice, &python.interrupt, CpuClock::of_process())
    })?;
    if let Some((_, stats)) = &mut advanced {
        stats.masks += python.masks();
    }
    Ok(advanced)
}
