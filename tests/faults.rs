//! After any fault, a study ends with the bytes that an undisturbed run on one thread gives.

use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::Signal;
use swarmsift_store::Store;
use swarmsift_study::status::StudyState;

use crate::support::{Cluster, Process, Relay, Sandbox, wait_until};

const RUNS: usize = 96;
const STUDY: &str = "
seeds = 32
budget.evaluations = 300
datasets = [{ path = 'breast-cancer.csv' }]
algorithms = [{ name = 'ali-choash' }, { name = 'ecapsa' }, { name = 'random' }]";

static UNDISTURBED: LazyLock<String> = LazyLock::new(|| {
    let sandbox = Sandbox::with_study(STUDY);
    sandbox.ok("run study.toml --out results --threads 1");
    assert_eq!(sandbox.rows("results/runs.csv").len(), RUNS);
    sandbox.read("results/runs.csv")
});

fn submit(cluster: &Cluster) -> Process {
    cluster.spawn("submit study.toml --wait --out results")
}

#[track_caller]
fn check_result(sandbox: &Sandbox, command: Process) {
    command.succeed();
    assert!(sandbox.read("results/runs.csv") == *UNDISTURBED, "runs.csv differs");
}

/// Lets the workers go on in short bursts and returns with them stopped, so that what follows falls mid-study
/// however fast the machine is.
fn freeze_midway(cluster: &Cluster, workers: &[&Process], runs: usize) {
    let signal_all = |signal| workers.iter().for_each(|worker| worker.signal(signal));
    wait_until("enough runs have finished", || {
        signal_all(Signal::CONT);
        std::thread::sleep(Duration::from_millis(60));
        signal_all(Signal::STOP);
        cluster
            .status()
            .studies
            .first()
            .is_some_and(|study| study.finished >= runs)
    });
    assert_eq!(cluster.status().studies[0].state, StudyState::Running);
}

#[test]
fn two_threads_give_the_same_bytes() {
    let sandbox = Sandbox::with_study(STUDY);
    check_result(&sandbox, sandbox.spawn("run study.toml --out results --threads 2"));
}

#[test]
fn a_killed_workers_jobs_go_to_the_other() {
    for dispatch in ["masks", "runs"] {
        let sandbox = Sandbox::with_study(STUDY);
        let cluster = Cluster::start(&sandbox, &format!("--dispatch {dispatch}"));
        let (doomed, survivor, waiting) = (cluster.worker(), cluster.worker(), submit(&cluster));
        freeze_midway(&cluster, &[&doomed, &survivor], RUNS / 4);
        drop(doomed);
        survivor.signal(Signal::CONT);
        check_result(&sandbox, waiting);
    }
}

#[test]
fn a_study_outlasts_all_its_workers_and_a_late_one_ends_it() {
    let sandbox = Sandbox::with_study(STUDY);
    let cluster = Cluster::start(&sandbox, "");
    let (first, waiting) = (cluster.worker(), submit(&cluster));
    freeze_midway(&cluster, &[&first], 5);
    drop(first);
    waiting.wait_for_log("no worker is connected");
    let _late = cluster.worker();
    check_result(&sandbox, waiting);
}

#[test]
fn a_worker_frozen_past_its_lease_rejoins_when_woken() {
    let sandbox = Sandbox::with_study(STUDY);
    let cluster = Cluster::start(&sandbox, "--lease 3s");
    let (worker, waiting) = (cluster.worker(), submit(&cluster));
    freeze_midway(&cluster, &[&worker], 5);
    cluster.coordinator.wait_for_log("its lease ran out");
    worker.signal(Signal::CONT);
    check_result(&sandbox, waiting);
}

#[test]
fn a_stalled_workers_jobs_go_to_an_idle_one_without_waiting_for_its_lease() {
    let sandbox = Sandbox::with_study(STUDY);
    let cluster = Cluster::start(&sandbox, "--lease 1h");
    let (stalled, waiting) = (cluster.worker(), submit(&cluster));
    freeze_midway(&cluster, &[&stalled], 5);
    let _healthy = cluster.worker();
    check_result(&sandbox, waiting);
}

#[test]
fn a_worker_behind_a_tunnel_works_until_it_is_cut_off() {
    let sandbox = Sandbox::with_study(STUDY);
    let cluster = Cluster::start(&sandbox, "--lease 3s");
    let relay = Relay::to(cluster.address());
    let (tunnelled, waiting) = (
        cluster.spawn(&format!("worker --threads 1 --connect {}", relay.address)),
        submit(&cluster),
    );
    freeze_midway(&cluster, &[&tunnelled], 5);
    relay.cut();
    tunnelled.signal(Signal::CONT);
    cluster.coordinator.wait_for_log("its lease ran out");
    let _direct = cluster.worker();
    check_result(&sandbox, waiting);
}

#[test]
fn sigterm_makes_a_worker_hand_back_its_jobs_and_exit_cleanly() {
    let sandbox = Sandbox::with_study(STUDY);
    let cluster = Cluster::start(&sandbox, "");
    let (leaving, waiting) = (cluster.worker(), submit(&cluster));
    freeze_midway(&cluster, &[&leaving], 5);
    leaving.signal(Signal::TERM);
    leaving.signal(Signal::CONT);
    assert!(leaving.succeed().stderr.contains("handing back"));
    let _next = cluster.worker();
    check_result(&sandbox, waiting);
}

fn stored_runs(sandbox: &Sandbox, folder: &str) -> usize {
    let count = |store: Store| {
        let plan = store.study(store.latest_study().ok()?).ok()?.plan;
        Some(plan.run_count() - store.unfinished(&plan).ok()?.len())
    };
    Store::open(&sandbox.path(folder)).ok().and_then(count).unwrap_or(0)
}

#[test]
fn a_killed_coordinator_resumes_by_itself_and_everyone_finds_it_again() {
    let sandbox = Sandbox::with_study(STUDY);
    let mut cluster = Cluster::start(&sandbox, "--dispatch masks");
    let (worker, waiting) = (cluster.worker(), submit(&cluster));
    for next in ["--dispatch runs", ""] {
        let runs = cluster.status().studies.first().map_or(0, |study| study.finished) + 3;
        freeze_midway(&cluster, &[&worker], runs);
        wait_until("the runs are stored", || stored_runs(&sandbox, "state") >= runs);
        drop(cluster);
        cluster = Cluster::start(&sandbox, next);
        assert!(cluster.status().studies[0].finished >= runs);
        worker.signal(Signal::CONT);
    }
    check_result(&sandbox, waiting);
    assert_eq!(cluster.status().studies.len(), 1);
}

/// One run of a few seconds.
const LONG_RUN: &str = "
seeds = 1
budget.evaluations = 600000
datasets = [{ path = 'breast-cancer.csv' }]
algorithms = [{ name = 'random' }]";

#[test]
fn an_interrupted_local_run_goes_on_from_its_checkpoint() {
    let sandbox = Sandbox::with_study(LONG_RUN);
    let start = |folder: &str| sandbox.spawn(&format!("run study.toml --out {folder} --threads 1"));
    let has_checkpoint = || {
        let store = Store::open(&sandbox.path("results")).unwrap();
        let cell = store.study(store.latest_study().unwrap()).unwrap().plan.cell(0, 0);
        !store.checkpoints(cell, &swarmsift_run::build_id()).unwrap().is_empty()
    };
    let interrupted = start("results");
    wait_until("the study is stored", || {
        Store::open(&sandbox.path("results")).is_ok_and(|store| store.latest_study().is_ok())
    });
    std::thread::sleep(Duration::from_millis(300));
    interrupted.signal(Signal::STOP);
    sandbox.fails(
        "run study.toml --out results",
        1,
        "another swarmsift process is writing to this folder",
    );
    interrupted.signal(Signal::INT);
    interrupted.signal(Signal::CONT);
    let ended = interrupted.wait();
    assert!(
        ended.code == Some(1) && ended.stderr.contains("Run the same command again"),
        "{ended:#?}"
    );
    assert!(has_checkpoint());

    let (resumed, whole) = (start("results"), start("whole"));
    resumed.succeed();
    whole.succeed();
    assert_eq!(sandbox.read("results/runs.csv"), sandbox.read("whole/runs.csv"));
    assert!(!has_checkpoint());
}

#[test]
fn a_killed_local_run_keeps_its_finished_runs_and_its_lock_clears_itself() {
    let sandbox = Sandbox::with_study(STUDY);
    let killed = sandbox.spawn("run study.toml --out results --threads 1");
    wait_until("some runs are stored", || stored_runs(&sandbox, "results") > 0);
    drop(killed);
    let resumed = sandbox.spawn("run study.toml --out results");
    resumed.wait_for_log("already done");
    check_result(&sandbox, resumed);
}

/// A small file system in the sandbox, filled to the brim until `make_room`.
struct SmallDisk(std::path::PathBuf);

impl SmallDisk {
    fn mount(folder: std::path::PathBuf) -> Self {
        std::fs::create_dir(&folder).unwrap();
        let mut mount = std::process::Command::new("mount");
        mount.args(["-t", "tmpfs", "-o", "size=8m", "tmpfs"]).arg(&folder);
        Process::start(mount).succeed();
        Self(folder)
    }

    fn fill(&self) {
        assert!(std::fs::write(self.0.join("ballast"), vec![1; 8 << 20]).is_err());
    }

    fn make_room(&self) {
        std::fs::remove_file(self.0.join("ballast")).unwrap();
    }
}

impl Drop for SmallDisk {
    fn drop(&mut self) {
        _ = std::process::Command::new("umount").arg("--lazy").arg(&self.0).status();
    }
}

#[test]
#[ignore = "needs root, to mount a tmpfs"]
fn on_a_full_disk_a_coordinator_says_so_and_goes_on_once_there_is_room() {
    let sandbox = Sandbox::with_study(STUDY);
    let disk = SmallDisk::mount(sandbox.path("state"));
    let cluster = Cluster::start(&sandbox, "");
    let waiting = submit(&cluster);
    waiting.wait_for_log("submitted");
    disk.fill();
    let _worker = cluster.worker();
    waiting.wait_for_log("the disk is full");
    assert!(cluster.status().problem.is_some());
    disk.make_room();
    check_result(&sandbox, waiting);
}

#[test]
#[ignore = "needs root, to mount a tmpfs"]
fn on_a_full_disk_a_local_run_stops_with_its_store_intact() {
    let sandbox = Sandbox::with_study(&STUDY.replace("seeds = 32", "seeds = 2"));
    let disk = SmallDisk::mount(sandbox.path("results"));
    sandbox.ok("run study.toml --out results");
    sandbox.write("study.toml", STUDY);
    let stopped = sandbox.spawn("run study.toml --out results --threads 1");
    wait_until("the longer study is stored", || {
        Store::open(&sandbox.path("results")).is_ok_and(|store| store.studies().is_ok_and(|studies| studies.len() == 2))
    });
    disk.fill();
    let ended = stopped.wait();
    assert!(
        ended.code == Some(1) && ended.stderr.contains("the disk is full"),
        "{ended:#?}"
    );
    assert!(stored_runs(&sandbox, "results") >= 6);
    disk.make_room();
    check_result(&sandbox, sandbox.spawn("run study.toml --out results"));
}
