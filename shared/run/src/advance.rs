//! Takes a run forward on the calling thread, scoring its own masks.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use swarmsift_study::job::{Advanced, JobStats};

use crate::cpu_clock::CpuClock;
use crate::run::Pause;
use crate::{Run, RunError, SplitCache, Step};

/// Runs to the end of the first batch or pipeline after `slice`, or of the next mask once `interrupt` is set.
/// Slow steps [`stretch`] the slice. Where it pauses has no bearing on the result. `None` is an interrupted run that cannot be saved.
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
    let mut stretched = slice;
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
            && clock - started >= stretched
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
        let scored = Instant::now();
        stats += JobStats {
            scoring: scored - clock,
            batches: 1,
            masks: batch.masks.len() as u64,
            ..JobStats::default()
        };
        step = run.step_or_pause(splits, Some((batch, &losses)), pause)?;
        stretched = stretched.max(stretch(slice, scored.elapsed()));
    };
    stats.stepping = started.elapsed().saturating_sub(stats.scoring);
    Ok(Some((advanced, stats)))
}

/// How long a job goes on before it pauses, once a step of its optimizer has taken this long.
///
/// An optimizer loses its caches when it pauses, and a slow step may be one that filled them. With pauses this far
/// apart, filling them again takes a small share of the time.
fn stretch(slice: Duration, step: Duration) -> Duration {
    const SLICE_PER_STEP: u32 = 10;
    const MAX_STRETCH: u32 = 20;
    (step * SLICE_PER_STEP).clamp(slice, slice.saturating_mul(MAX_STRETCH))
}

/// The run's state, with its time so far.
fn save(run: &mut Run, cpu: &mut CpuClock) -> Option<Vec<u8>> {
    run.add_time(cpu.lap());
    run.save()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_slow_step_stretches_a_slice_and_not_without_limit() {
        let slice = Duration::from_secs(3);
        let seconds = [1, 300, 2000, 60_000].map(|step| stretch(slice, Duration::from_millis(step)).as_secs());
        assert_eq!(seconds, [3, 3, 20, 60]);
        assert_eq!(stretch(Duration::MAX, slice), Duration::MAX);
    }
}
