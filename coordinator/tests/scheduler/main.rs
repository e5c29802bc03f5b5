//! The scheduler in virtual time. The simulation itself asserts that no stale outcome is accepted, that each part of a
//! batch is scored exactly once, that no run is failed as poison without enough crashes, that none gets stuck,
//! that a job goes only to a worker that has its code and room for it and may work for its user,
//! and that no user passes their limit on cores.

mod bundles;
mod capabilities;
mod memory;
mod simulation;
mod users;

use std::time::Duration;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use simulation::{Event, Fault, LEASE, Machine, RunProfile, Simulation};
use swarmsift_coordinator::scheduler::{ActivationId, Dispatch, POISON_CRASH_LIMIT, POISON_LOSS_LIMIT, Shortage};

const USERS: [&str; 3] = ["ada", "bo", "cy"];
const NOW: Duration = Duration::ZERO;
const LOW_LATENCY: Machine = Machine {
    threads: 1,
    memory: u64::MAX,
    slowdown: 1,
    latency: Duration::from_micros(100),
    repeats_replies: false,
    code: 0,
    user: None,
};

fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

/// A run of 100 batches that takes `total` on one thread.
fn run_of(total: Duration) -> RunProfile {
    RunProfile {
        batches: 100,
        mask: total * 99 / 100_000,
        step: total / 10_000,
        poison: None,
        size: 0,
        code: 0,
    }
}

fn simulation(dispatch: Dispatch, machines: &[Machine], runs: Vec<RunProfile>) -> Simulation {
    let mut simulation = Simulation::new(dispatch);
    for &machine in machines {
        simulation.schedule(NOW, Event::Join(machine));
    }
    simulation.schedule(
        NOW,
        Event::Submit {
            study: ActivationId(0),
            owner: "ada",
            runs,
        },
    );
    simulation
}

fn seconds(machines: &[Machine], runs: Vec<RunProfile>) -> f64 {
    simulation(Dispatch::Auto, machines, runs).run_to_end().as_secs_f64()
}

/// With `code_sets` above 1, runs need code that only some workers have. Runs are of up to `max_size`, and workers
/// are short of memory for that. The first worker can do any run. With half of the seeds, some of the others are a user's own,
/// and users have limits on cores.
fn simulate_faults(seed: u64, workers: usize, code_sets: u8, max_size: u32) {
    let largest = simulation::memory_of(max_size).total();
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
    let mut simulation = Simulation::new([Dispatch::Auto, Dispatch::Masks, Dispatch::Runs][random.random_range(0..3)]);
    let has_roles = workers < 100 && random.random_ratio(1, 2);
    for user in USERS {
        if has_roles && random.random_ratio(1, 2) {
            simulation.limit_cores(user, random.random_range(1..4));
        }
    }
    for worker in 0..workers {
        let machine = Machine {
            threads: random.random_range(1..4),
            memory: random.random_range(if worker == 0 { largest } else { 0 }..=2 * largest),
            slowdown: if random.random_ratio(1, 10) { 8 } else { 1 },
            latency: Duration::from_micros(random.random_range(50..20_000)),
            repeats_replies: random.random_ratio(1, 5),
            code: if worker == 0 {
                code_sets - 1
            } else {
                random.random_range(0..code_sets)
            },
            user: (has_roles && worker > 0 && random.random_ratio(1, 2)).then_some(USERS[worker % USERS.len()]),
        };
        simulation.schedule(millis(random.random_range(0..1500)), Event::Join(machine));
    }
    let has_poison = random.random_ratio(1, 4);
    for study in 0..random.random_range(1..4) {
        let kind = |_| RunProfile {
            batches: random.random_range(1..6),
            mask: Duration::from_micros(10u64.pow(random.random_range(1..6))),
            step: Duration::from_micros(random.random_range(10..2000)),
            poison: (has_poison && random.random_ratio(1, 10 + workers as u32))
                .then_some([Fault::Kill, Fault::Crash][study as usize % 2]),
            size: max_size >> random.random_range(0..5),
            code: random.random_range(0..code_sets),
        };
        let runs = (0..workers + 1 + seed as usize % 12).map(kind).collect();
        let (study, at) = (ActivationId(study), millis(random.random_range(0..2000)));
        simulation.schedule(
            at,
            Event::Submit {
                study,
                owner: USERS[random.random_range(0..USERS.len())],
                runs,
            },
        );
        if random.random_ratio(1, 8) {
            simulation.schedule(at + millis(random.random_range(1..2000)), Event::Cancel(study));
        }
    }
    for _ in 0..random.random_range(0..8 + workers) {
        let faults = [
            Fault::Kill,
            Fault::Drain,
            Fault::Freeze(LEASE * 2),
            Fault::Freeze(LEASE / 4),
            Fault::Stall(LEASE * 3),
        ];
        let fault = Event::Fault(
            random.random_range(0..workers),
            faults[random.random_range(0..faults.len())],
        );
        simulation.schedule(millis(random.random_range(0..6000)), fault);
    }
    simulation.run_to_end();
    for run in simulation.runs.values() {
        // So many kills of one run's only worker cannot be told from poison.
        let is_poison = run.kind.poison.is_some();
        let looks_like_poison = is_poison || run.solo_losses >= POISON_LOSS_LIMIT;
        assert!(
            run.ended.is_some() && (run.failed_as_poison || !is_poison) && (looks_like_poison || !run.failed_as_poison),
            "seed {seed}"
        );
    }
}

#[test]
fn under_a_thousand_fault_schedules_every_run_ends_and_only_poison_fails() {
    for seed in 0..1000 {
        simulate_faults(seed, 1 + seed as usize % 6, 1, 0);
    }
}

#[test]
fn the_same_holds_with_a_thousand_workers() {
    for seed in 0..4 {
        simulate_faults(seed, 1000, 1, 0);
    }
}

#[test]
fn a_sweep_keeps_workers_busy_across_a_slow_network() {
    let far = Machine {
        latency: millis(10),
        ..LOW_LATENCY
    };
    assert!(seconds(&[far; 4], vec![run_of(millis(2)); 8000]) < 4.0 * 1.05);
}

#[test]
fn one_heavy_run_is_spread_over_the_workers() {
    assert!(seconds(&[LOW_LATENCY; 2], vec![run_of(millis(10_000))]) < 10.0 / 1.9);
}

#[test]
fn a_slow_first_answer_is_not_taken_for_a_slow_network() {
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 2], vec![run_of(millis(1000))]);
    for worker in 0..2 {
        simulation.schedule(NOW, Event::Fault(worker, Fault::Freeze(millis(40))));
    }
    assert!(simulation.run_to_end() < millis(600));
}

#[test]
fn preemption_fails_no_run_and_a_crashing_job_fails_after_three_workers() {
    let mut preempted = simulation(Dispatch::Runs, &[LOW_LATENCY], vec![run_of(millis(10_000))]);
    for second in (1..9).chain(13..21) {
        preempted.schedule(millis(1000 * second), Event::Fault(0, Fault::Kill));
    }
    preempted.run_to_end();
    assert!(
        preempted
            .runs
            .values()
            .all(|run| run.solo_losses == 16 && !run.failed_as_poison)
    );

    let poison = RunProfile {
        poison: Some(Fault::Crash),
        ..run_of(millis(10))
    };
    let mut poisoned = simulation(Dispatch::Runs, &[LOW_LATENCY], vec![poison]);
    poisoned.run_to_end();
    assert!(
        poisoned
            .runs
            .values()
            .all(|run| run.solo_crashes == POISON_CRASH_LIMIT && run.failed_as_poison)
    );
}

#[test]
fn a_light_run_is_not_split_for_long() {
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 2], vec![run_of(millis(10))]);
    assert!(simulation.run_to_end() < millis(12));
    assert_eq!(simulation.score_jobs, 2 + 1 + 1, "three batches, to learn its cost");
}

#[test]
fn a_very_slow_worker_does_not_hold_up_the_end() {
    let runs = vec![run_of(millis(100)); 50];
    let with_straggler = seconds(
        &[
            Machine {
                slowdown: 1000,
                ..LOW_LATENCY
            },
            LOW_LATENCY,
        ],
        runs.clone(),
    );
    assert!(with_straggler < seconds(&[LOW_LATENCY], runs) + 1.5, "{with_straggler}");
}

#[test]
fn on_a_busy_cluster_a_small_study_does_not_wait_for_workers_on_slow_links() {
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 5], vec![run_of(millis(500)); 10]);
    capabilities::submit(&mut simulation, 1, vec![run_of(millis(1000)); 1000]);
    for worker in 0..4 {
        simulation.schedule(millis(1), Event::Fault(worker, Fault::Stall(millis(600_000))));
    }
    simulation.run_until(millis(5000));
    assert_eq!(capabilities::ended(&simulation, 0), 2);
    simulation.run_until(millis(15_000));
    assert_eq!(capabilities::ended(&simulation, 0), 10);
}

#[test]
fn on_a_busy_cluster_a_short_run_does_not_wait_behind_one_that_never_pauses() {
    let endless = RunProfile {
        batches: 1,
        ..run_of(millis(60_000_000))
    };
    let mut simulation = simulation(Dispatch::Runs, &[LOW_LATENCY], vec![endless, run_of(millis(100))]);
    simulation.run_until(millis(10));
    capabilities::submit(&mut simulation, 1, vec![run_of(millis(1000)); 1000]);
    simulation.schedule(NOW, Event::Join(LOW_LATENCY));
    simulation.run_until(millis(5000));
    assert_eq!(capabilities::ended(&simulation, 0), 0);
    simulation.run_until(millis(10_000));
    assert_eq!(capabilities::ended(&simulation, 0), 1);
}

#[test]
fn people_get_equal_shares_however_many_studies_they_have() {
    let mut simulation = simulation(Dispatch::Auto, &[LOW_LATENCY; 4], vec![run_of(millis(1000)); 200]);
    simulation.schedule(
        NOW,
        Event::Submit {
            study: ActivationId(1),
            owner: "ada",
            runs: vec![run_of(millis(1000)); 200],
        },
    );
    simulation.schedule(
        millis(20_000),
        Event::Submit {
            study: ActivationId(2),
            owner: "bo",
            runs: vec![run_of(millis(20)); 2000],
        },
    );
    simulation.run_to_end();
    // Bo's 40 seconds of work on half of four threads take 20 seconds.
    let last = simulation
        .runs
        .iter()
        .filter(|(run, _)| run.study == ActivationId(2))
        .filter_map(|(_, run)| run.ended)
        .max()
        .unwrap();
    assert!((millis(37_000)..millis(44_000)).contains(&last), "{last:?}");
}
