//! Runs and workers of different sizes.

use super::capabilities::{ended, submit};
use super::simulation::{CODE_SETS, OPEN_BYTES, memory_of};
use super::*;

fn sized(size: u32, total: Duration) -> RunProfile {
    RunProfile { size, ..run_of(total) }
}

/// A worker of four threads, with just the memory for one run of this size.
fn holding(size: u32) -> Machine {
    Machine {
        threads: 4,
        memory: memory_of(size).total(),
        ..LOW_LATENCY
    }
}

#[test]
fn under_a_thousand_fault_schedules_no_worker_runs_out_of_memory() {
    for seed in 0..1000 {
        simulate_faults(seed, 1 + seed as usize % 6, [1, CODE_SETS][seed as usize / 6 % 2], 800);
    }
}

#[test]
fn a_run_that_fits_nowhere_is_named_and_holds_up_no_other() {
    let mut simulation = simulation(Dispatch::Auto, &[holding(100)], vec![sized(200, millis(10)); 5]);
    submit(&mut simulation, 1, vec![sized(10, millis(100)); 40]);
    simulation.run_until(millis(1100));
    assert_eq!((ended(&simulation, 0), ended(&simulation, 1)), (0, 40));
    let shortages = simulation.scheduler.shortages(ActivationId(0));
    assert!(matches!(shortages[..], [(_, Shortage::Memory(820))]), "{shortages:?}");

    simulation.schedule(NOW, Event::Join(holding(200)));
    simulation.run_to_end();
}

#[test]
fn large_and_small_runs_do_not_starve_each_other() {
    let mut simulation = simulation(Dispatch::Auto, &[holding(100)], vec![sized(1, millis(70)); 10_000]);
    simulation.run_until(millis(1000));
    submit(&mut simulation, 1, vec![sized(100, millis(1000)); 100]);
    simulation.run_until(millis(21_000));
    let (small, large) = (ended(&simulation, 0), ended(&simulation, 1));
    assert!(small > 150 && large > 8, "{small} and {large}");
}

#[test]
fn a_run_too_large_for_the_coordinator_is_never_opened_there() {
    for dispatch in [Dispatch::Auto, Dispatch::Masks] {
        let runs = vec![sized(OPEN_BYTES as u32, millis(10_000))];
        let mut simulation = simulation(dispatch, &[LOW_LATENCY; 2], runs);
        simulation.run_to_end();
        assert_eq!(simulation.score_jobs, 0);
    }
}
