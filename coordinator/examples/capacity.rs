//! Prints how many worker cores one coordinator can feed, from the real scheduler in virtual time.
//!
//! `bench/cluster.py --only capacity` measures its arguments, which are in seconds: the coordinator's CPU time for a run,
//! and then the time of a run in each cell of a study. The scheduler's own CPU time at each size is added to the first.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/scheduler/simulation.rs"]
mod simulation;

use std::time::Duration;

use cpu_time::ThreadTime;
use simulation::{Event, Machine, RunProfile, Simulation};
use swarmsift_coordinator::scheduler::{ActivationId, Dispatch};

/// A worker on a local network. With one thread each, workers send the most messages.
const WORKER: Machine = Machine {
    threads: 1,
    memory: u64::MAX,
    slowdown: 1,
    latency: Duration::from_micros(250),
    repeats_replies: false,
    code: 0,
    user: None,
};
/// Workers count as fed while they compute for this share of the time, and the coordinator is not falling behind.
const MIN_BUSY: f64 = 0.9;
const WARM_UP: Duration = Duration::from_secs(2);
const WINDOW: Duration = Duration::from_secs(3);
const PAPER_SEEDS: usize = 30;

fn cluster(cores: usize, per_run: Duration, cells: &[Duration], seeds: usize) -> Simulation {
    let mut simulation = Simulation::new(Dispatch::Auto);
    simulation.coordinator.per_outcome = per_run;
    simulation.coordinator.clock = || ThreadTime::now().as_duration();
    for _ in 0..cores {
        simulation.schedule(Duration::ZERO, Event::Join(WORKER));
    }
    let of_seed = cells.iter().zip(0..).map(|(&time, cell)| RunProfile {
        batches: 100,
        mask: time * 7 / 10_000,
        step: time * 3 / 1000,
        poison: None,
        // The simulation tells cells apart by their size.
        size: cell,
        code: 0,
    });
    let runs = Vec::from_iter(of_seed).repeat(seeds);
    let (study, owner) = (ActivationId(0), "ada");
    simulation.schedule(Duration::ZERO, Event::Submit { study, owner, runs });
    simulation
}

/// The shares of the time that workers and the coordinator are busy, in a study with seeds enough to outlast the window.
fn steady_state(cores: usize, per_run: Duration, cells: &[Duration]) -> (f64, f64) {
    let work = (WARM_UP + WINDOW + Duration::from_secs(2)) * cores as u32;
    let seeds = work.div_duration_f64(cells.iter().sum()).ceil() as usize;
    let mut simulation = cluster(cores, per_run, cells, seeds);
    simulation.run_until(WARM_UP);
    let (computed, spent) = (simulation.computed, simulation.coordinator.spent);
    simulation.run_until(WARM_UP + WINDOW);
    (
        (simulation.computed - computed).div_duration_f64(WINDOW) / cores as f64,
        (simulation.coordinator.spent - spent).div_duration_f64(WINDOW),
    )
}

fn main() {
    let seconds = |text: String| {
        text.parse()
            .ok()
            .and_then(|time| Duration::try_from_secs_f64(time).ok())
    };
    let times: Option<Vec<Duration>> = std::env::args().skip(1).map(seconds).collect();
    let Some([per_run, cells @ ..]) = times.as_deref().filter(|times| times.len() > 1) else {
        eprintln!("usage: capacity COORDINATOR_SECONDS_PER_RUN RUN_SECONDS...");
        std::process::exit(2);
    };
    println!("  cores  workers busy  coordinator busy  the study with {PAPER_SEEDS} seeds");
    let mut fed = 0;
    for cores in [64, 125, 250, 500, 750, 1000, 1500, 2000] {
        let (workers, coordinator) = steady_state(cores, *per_run, cells);
        let study = cluster(cores, *per_run, cells, PAPER_SEEDS).run_to_end();
        let [workers_percent, coordinator_percent] = [workers, coordinator].map(|share| 100.0 * share);
        println!("  {cores:5}  {workers_percent:11.0}%  {coordinator_percent:15.0}%  {study:.2?}");
        if workers < MIN_BUSY || coordinator >= 1.0 {
            break;
        }
        fed = cores;
    }
    println!("  the most of these that one coordinator core feeds: {fed} worker cores");
}
