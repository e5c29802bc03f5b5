//! Runs that need code which only some workers have.

use super::simulation::CODE_SETS;
use super::*;

const WITH_CODE: Machine = Machine { code: 1, ..LOW_LATENCY };

fn needing_code(total: Duration) -> RunProfile {
    RunProfile {
        code: 1,
        ..run_of(total)
    }
}

pub fn submit(simulation: &mut Simulation, study: u64, runs: Vec<RunProfile>) {
    let study = ActivationId(study);
    simulation.schedule(
        NOW,
        Event::Submit {
            study,
            owner: "bo",
            runs,
        },
    );
}

pub fn ended(simulation: &Simulation, study: u64) -> usize {
    let runs = simulation.runs.iter();
    runs.filter(|(run, state)| run.study == ActivationId(study) && state.ended.is_some())
        .count()
}

#[test]
fn under_a_thousand_fault_schedules_runs_go_only_to_workers_with_their_code() {
    for seed in 0..1000 {
        simulate_faults(seed, 1 + seed as usize % 6, CODE_SETS, 0);
    }
}

#[test]
fn runs_without_a_worker_hold_up_neither_their_study_nor_another() {
    let mut runs = vec![needing_code(millis(10)); 500];
    runs.push(run_of(millis(10)));
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 2], runs);
    submit(&mut simulation, 1, vec![run_of(millis(10_000))]);

    // After its first time slice, the other study's run of 10 s is spread over both workers.
    simulation.run_until(millis(7000));
    assert_eq!((ended(&simulation, 0), ended(&simulation, 1)), (1, 1));
    let shortages = simulation.scheduler.shortages(ActivationId(0));
    assert!(matches!(shortages[..], [(run, Shortage::Code)] if run.algorithm == 1));

    simulation.schedule(NOW, Event::Join(WITH_CODE));
    simulation.run_until(millis(7100));
    assert!(simulation.scheduler.shortages(ActivationId(0)).is_empty());
    simulation.run_to_end();
}

#[test]
fn a_study_that_waited_for_code_does_not_then_take_more_than_its_share() {
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY], vec![needing_code(millis(100)); 2000]);
    submit(&mut simulation, 1, vec![run_of(millis(100)); 4000]);
    simulation.run_until(millis(100_000));
    let before = ended(&simulation, 1);

    simulation.schedule(
        NOW,
        Event::Join(Machine {
            threads: 3,
            ..WITH_CODE
        }),
    );
    simulation.run_until(millis(130_000));
    // Half of four threads do 600 runs in that time.
    let since = ended(&simulation, 1) - before;
    assert!((550..650).contains(&since), "{since}");
}
