//! Takes a run forward on the calling thread, scoring its own masks.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use swarmsift_study::job::{Advanced, JobStats};

use crate::cpu_clock::CpuClock;
use crate::run::Pause;
use crate::{Run, RunError, SplitCache, Step};

/// Runs to the end of the first batch or pipeline after `slice`, or of the next mask once `interrupt` is set.
/// Where it pauses has no bearing on the result. `None` is an interrupted run that cannot be saved.
pub fn advance(
    mut run: Run,
    splits: &SplitCache,
    slice: Duration,
    interrupt: &AtomicBool,
    mut cpu: CpuClock,
) -> Result<Option<(Advanced, JobStats)>, RunError> {
    let started = Instant::now();
    let mut stats = JobStats::default();
    let pause = Pause {
        interrupt,
        after: started.checked_add(slice),
    };
    let mut step = run.step_or_pause(splits, None, pause)?;
    let advanced = loop {
        let batch = match step {
            Some(Step::Score(batch)) => batch,
            Some(Step::Finished(mut finished)) => {
                finished.result.seconds += cpu.lap().as_secs_f64();
                break Advanced::Finished(finished.encode());
            }
            None => match save(&mut run, &mut cpu) {
                Some(saved) => break Advanced::Paused(saved),
                None => return Ok(None),
            },
        };
        let clock = Instant::now();
        if stats.batches > 0
            && clock - started >= slice
            && let Some(saved) = save(&mut run, &mut cpu)
        {
            break Advanced::Paused(saved);
        }
        let Some(losses) = run.losses(&batch, interrupt) else {
            let Some(saved) = save(&mut run, &mut cpu) else {
                return Ok(None);
            };
            break Advanced::Paused(saved);
        };
        stats += JobStats {
            scoring: clock.elapsed(),
            batches: 1,
            masks: batch.masks.len() as u64,
            ..JobStats::default()
        };
        step = run.step_or_pause(splits, Some((batch, &losses)), pause)?;
    };
    stats.stepping = started.elapsed().saturating_sub(stats.scoring);
    Ok(Some((advanced, stats)))
}

/// The run's state, with its time so far.
fn save(run: &mut Run, cpu: &mut CpuClock) -> Option<Vec<u8>> {
    run.add_time(cpu.lap());
    run.save()
}
