//! Three users share a cluster through every kind of fault. One of them submits studies that are too large or that fail.

#![cfg(target_os = "linux")]

use std::fs;
use std::time::Duration;

use rustix::process::Signal;
use swarmsift_study::status::{StudyState, StudyStatus};

use crate::support::{Cluster, Process, Relay, Sandbox, wait_until, wide_table};

const MAX_COORDINATOR_BYTES: u64 = 300_000_000;
/// The runs of Ada's and Bo's studies together.
const RUNS: usize = 120;
const ADA: &str = "
seeds = 20
budget.evaluations = 15000
datasets = [{ path = 'breast-cancer.csv' }]
algorithms = [{ name = 'ali-choash' }, { name = 'ecapsa' }, { name = 'random' }]";
const BO: &str = "
seeds = 15
budget.evaluations = 15000
datasets = [{ path = 'breast-cancer.csv' }, { path = 'wine.csv' }]
algorithms = [{ name = 'ga' }, { name = 'gwo', islands.count = 2 }]";

/// Writes a study of Eve's that would never end, and gives the command that submits it.
fn eves_study(sandbox: &Sandbox, name: &str, seeds: usize, keys: &str) -> String {
    let study = format!(
        "seeds = {seeds}\nbudget.iterations = 10000\ndatasets = [{{ path = 'wide.csv' }}]\n\
         algorithms = [{{ name = 'capsa', {keys} }}]"
    );
    sandbox.write(&format!("{name}.toml"), study);
    format!("submit {name}.toml --access eve.json")
}

fn study(cluster: &Cluster, name: &str) -> StudyStatus {
    let mut studies = cluster.status().studies.into_iter();
    studies.find(|study| study.name == name).unwrap()
}

fn shared_worker(sandbox: &Sandbox, options: &str) -> Process {
    sandbox.spawn(&format!(
        "worker --access state/worker.json --threads 1 --memory 600 {options}"
    ))
}

fn worker_on_slow_link(cluster: &Cluster) -> Process {
    let relay = Relay::at_one_megabit(cluster.address());
    shared_worker(cluster.sandbox, &format!("--connect {}", relay.address))
}

/// Lets the workers go on in short bursts until Ada and Bo have so many runs, and leaves them stopped. What follows
/// then falls mid-study on any machine.
fn advance_to(runs: usize, cluster: &Cluster, workers: &[Process]) {
    let signal_all = |signal| workers.iter().for_each(|worker| worker.signal(signal));
    let mut finished = 0;
    wait_until("enough runs have finished", || {
        signal_all(Signal::CONT);
        std::thread::sleep(Duration::from_millis(100));
        signal_all(Signal::STOP);
        finished = cluster.status().studies.iter().map(|study| study.finished).sum();
        finished >= runs
    });
    assert!(finished < RUNS, "the studies ended before the faults did");
}

/// The most memory that the process has had.
fn peak_bytes(process: &Process) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    1024 * line.trim_end_matches("kB").trim().parse::<u64>().unwrap()
}

/// The size of the files that the process has open, which for a coordinator is mostly saved states.
fn open_file_bytes(process: &Process) -> u64 {
    let files = fs::read_dir(format!("/proc/{}/fd", process.id())).unwrap().flatten();
    files.filter_map(|file| Some(file.path().metadata().ok()?.len())).sum()
}

#[test]
fn two_users_get_the_bytes_of_a_local_run_whatever_a_third_submits() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.csv", wide_table(12, 20_000));
    let cluster = Cluster::start(&sandbox, "");
    let waiting = [("ada", ADA), ("bo", BO)].map(|(user, study)| {
        sandbox.write(&format!("{user}.toml"), study);
        let access = cluster.grant("user", user);
        let submit = sandbox.spawn(&format!("submit {user}.toml --wait --out {user} {access}"));
        submit.wait_for_log("submitted");
        (user, submit)
    });
    cluster.grant("user", "eve");
    sandbox.refused(
        &eves_study(&sandbox, "over-the-limit", 1, "population = 2000, islands.count = 3"),
        "6000 individuals",
    );
    sandbox.ok(&eves_study(
        &sandbox,
        "fits-nowhere",
        4,
        "population = 2000, islands.count = 2",
    ));
    sandbox.ok(&eves_study(&sandbox, "crashes", 1, "population = 1500"));

    let mut workers = [
        shared_worker(&sandbox, ""),
        shared_worker(&sandbox, ""),
        worker_on_slow_link(&cluster),
    ];
    advance_to(RUNS / 10, &cluster, &workers);

    // Eve's own worker claims memory that it does not have, and aborts each time.
    let line = "worker --access eve.json --threads 1 --memory 1500";
    wait_until("the run that crashes workers has failed", || {
        let ended = Process::start(sandbox.command_after("ulimit -c 0; ulimit -d 200000", line)).wait();
        assert!(ended.stderr.contains("memory allocation"), "{ended:#?}");
        study(&cluster, "crashes").failed == 1
    });

    // Each of these runs has a saved state of about 50 MB.
    sandbox.ok(&eves_study(&sandbox, "large-states", 8, "population = 100"));
    for (position, runs) in [RUNS / 5, RUNS / 3].into_iter().enumerate() {
        advance_to(runs, &cluster, &workers);
        workers[position] = shared_worker(&sandbox, "");
    }
    advance_to(RUNS / 2, &cluster, &workers);
    let first_peak = peak_bytes(&cluster.coordinator);
    // The users' files hold the address, so it must stay the same.
    let address = cluster.address();
    drop(cluster);
    let cluster = Cluster::start_at(&sandbox, &address.to_string(), "");
    workers[2] = worker_on_slow_link(&cluster);
    workers.iter().for_each(|worker| worker.signal(Signal::CONT));

    for (user, submit) in waiting {
        submit.succeed();
        sandbox.ok(&format!("run {user}.toml --out local-{user}"));
        let runs = |folder: &str| sandbox.read(&format!("{folder}/runs.csv"));
        assert!(runs(user) == runs(&format!("local-{user}")), "{user}'s runs differ");
    }
    wait_until("the coordinator holds several large states", || {
        open_file_bytes(&cluster.coordinator) > 90_000_000
    });
    let too_large = study(&cluster, "fits-nowhere");
    assert!(too_large.state == StudyState::Running && too_large.memory_needed.is_some());
    assert_eq!(study(&cluster, "large-states").failed, 0);
    for worker in &workers {
        assert!(peak_bytes(worker) < 600 << 20);
    }
    let peak = peak_bytes(&cluster.coordinator).max(first_peak);
    println!("the coordinator's peak memory: {} MB", peak / 1_000_000);
    assert!(peak < MAX_COORDINATOR_BYTES, "the coordinator took {peak} bytes");
}
