//! Short runs, whose results come back in bundles.

use super::capabilities::{ended, submit};
use super::*;

#[test]
fn short_runs_take_few_messages_and_leave_no_worker_idle() {
    for (run, runs, least_in_a_bundle) in [(1, 8000, 64), (25, 2000, 10)] {
        let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 2], vec![run_of(millis(run)); runs]);
        let took = simulation.run_to_end();
        assert!(took < millis(run * runs as u64 / 2 + 50), "{took:?}");
        assert!(simulation.bundles * least_in_a_bundle < runs, "{}", simulation.bundles);
        assert!(
            simulation.computed <= millis(run * runs as u64 + 50),
            "runs were repeated"
        );
    }
}

#[test]
fn a_worker_that_joins_late_takes_a_part_of_a_long_queue() {
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY], vec![run_of(millis(4)); 250]);
    simulation.schedule(millis(20), Event::Join(LOW_LATENCY));
    let took = simulation.run_to_end();
    assert!(took < millis(600), "{took:?}");
}

#[test]
fn a_lost_worker_costs_only_the_results_that_it_held() {
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY; 2], vec![run_of(millis(10)); 1000]);
    simulation.schedule(millis(2400), Event::Fault(0, Fault::Kill));
    simulation.run_to_end();
    assert!(simulation.runs.values().all(|run| !run.failed_as_poison));
    let repeated = simulation.computed - millis(10_000);
    assert!((millis(10)..=millis(550)).contains(&repeated), "{repeated:?}");
}

#[test]
fn a_crashing_run_among_short_ones_fails_alone() {
    let mut runs = vec![run_of(millis(2)); 1000];
    runs[400].poison = Some(Fault::Crash);
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY; 2], runs);
    simulation.run_to_end();
    let failed = simulation.runs.iter().filter(|(_, run)| run.failed_as_poison);
    let failed = failed.map(|(id, run)| (id.run.seed_index, run.solo_crashes));
    assert_eq!(Vec::from_iter(failed), [(400, POISON_CRASH_LIMIT)]);
}

#[test]
fn bundles_do_not_take_the_share_of_a_study_with_longer_runs() {
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY; 2], vec![run_of(millis(5)); 8000]);
    submit(&mut simulation, 1, vec![run_of(millis(500)); 80]);
    simulation.run_until(millis(20_000));
    let (short, long) = (5 * ended(&simulation, 0), 500 * ended(&simulation, 1));
    assert!(short.min(long) > 18_000, "{short} ms and {long} ms");
}
