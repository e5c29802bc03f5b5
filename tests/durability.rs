//! Damage, readers that never let go, and backups.

use std::fs;

use rusqlite::Connection;
use rustix::process::Signal;
use swarmsift_study::status::StudyState;

use crate::support::{Cluster, Sandbox, wine_study};

fn study(seeds: usize) -> String {
    wine_study(&format!("seeds = {seeds}\n[budget]\niterations = 3"), &["name = 'gwo'"])
}

/// A sandbox with a study, and its results in `local`.
fn sandbox_with_results() -> Sandbox {
    let sandbox = Sandbox::with_study(&study(3));
    sandbox.ok("run study.toml --out local");
    sandbox
}

fn browse(sandbox: &Sandbox, folder: &str, sql: &str) -> Connection {
    let connection = Connection::open(sandbox.path(folder).join("swarmsift.db")).unwrap();
    connection.execute_batch(sql).unwrap();
    connection
}

const HOLD_A_READ_LOCK: &str = "BEGIN; SELECT count(*) FROM runs";
const SWAP_A_RESULT: &str = "UPDATE runs SET result = (SELECT result FROM runs WHERE seed = 0) WHERE seed = 1";

#[test]
fn a_damaged_run_is_named_and_computed_again() {
    let sandbox = sandbox_with_results();
    let clean = sandbox.read("local/runs.csv");
    browse(&sandbox, "local", SWAP_A_RESULT);
    let report = sandbox.ok("report local").stdout;
    assert!(
        Vec::from_iter(report.split_whitespace())
            .join(" ")
            .contains("gwo on wine, seed 1: its stored result is damaged"),
        "{report}"
    );
    assert_eq!(sandbox.rows("local/runs.csv").len(), 2);

    browse(
        &sandbox,
        "local",
        "UPDATE studies SET plan = replace(plan, 'wine', 'wane')",
    );
    sandbox.fails("report local", 1, "is damaged; run or submit the study again");
    let log = sandbox.ok("run study.toml --out local").stderr;
    assert!(
        log.contains("gwo on wine, seed 1 is damaged") && log.contains("1 run to compute"),
        "{log}"
    );
    assert_eq!(sandbox.read("local/runs.csv"), clean);
}

#[test]
fn a_coordinator_starts_on_a_damaged_state_and_submitting_again_mends_it() {
    let sandbox = sandbox_with_results();
    sandbox.write("other.toml", study(1));
    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    for study in ["study.toml", "other.toml"] {
        cluster.spawn(&format!("submit {study} --wait")).succeed();
    }
    drop(cluster);

    browse(&sandbox, "state", SWAP_A_RESULT);
    browse(
        &sandbox,
        "state",
        "UPDATE studies SET plan = replace(plan, 'seeds', 'sdeds') WHERE position = 2",
    );
    let dataset = fs::read_dir(sandbox.path("state/datasets"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    let intact = fs::read(&dataset).unwrap();
    let mut damaged = intact.clone();
    damaged[9000] ^= 1;
    fs::write(&dataset, damaged).unwrap();
    let orphan = format!("state/datasets/{}", "a".repeat(64));
    sandbox.write(&orphan, "an upload whose study never came");

    let cluster = Cluster::start(&sandbox, "");
    assert!(!sandbox.path(&orphan).exists());
    let studies = cluster.status().studies;
    assert_eq!(
        [studies[0].state, studies[1].state],
        [StudyState::Finished, StudyState::Damaged]
    );
    cluster.spawn("fetch study --out results").succeed();
    assert!(sandbox.read("results/failures.csv").contains("damaged"));
    cluster.spawn(&format!("delete {} --force", studies[1].id)).succeed();

    browse(&sandbox, "results", "UPDATE runs SET detail = x'00' WHERE seed = 2");
    cluster.spawn("submit study.toml --wait --out results").succeed();
    assert_eq!(sandbox.read("results/runs.csv"), sandbox.read("local/runs.csv"));
    assert!(fs::read(&dataset).unwrap() == intact);
    assert_eq!(cluster.status().studies.len(), 1);
}

#[test]
fn a_reader_holds_up_neither_run_nor_the_coordinator_and_a_kill_then_loses_nothing() {
    let sandbox = sandbox_with_results();
    sandbox.write("study.toml", study(4));
    let _reader = browse(&sandbox, "local", HOLD_A_READ_LOCK);
    sandbox.ok("run study.toml --out local");
    assert_eq!(sandbox.rows("local/runs.csv").len(), 4);

    let cluster = Cluster::start(&sandbox, "");
    let _reader = browse(&sandbox, "state", HOLD_A_READ_LOCK);
    let worker = cluster.worker();
    cluster.spawn("submit study.toml --wait").succeed();
    drop((cluster, worker));
    let cluster = Cluster::start(&sandbox, "");
    cluster.spawn("fetch study --out results").succeed();
    assert_eq!(sandbox.read("results/runs.csv"), sandbox.read("local/runs.csv"));
}

#[test]
fn a_paused_report_holds_up_no_run_and_brings_back_no_old_results() {
    let sandbox = sandbox_with_results();
    let has_drafts = || {
        let mut entries = fs::read_dir(sandbox.path("local")).unwrap();
        entries.any(|entry| entry.unwrap().file_name().to_string_lossy().contains("draft"))
    };
    let paused = loop {
        let report = sandbox.spawn("report local");
        while !has_drafts() && report.output().is_empty() {
            std::thread::sleep(std::time::Duration::from_millis(1));
        }
        report.signal(Signal::STOP);
        if has_drafts() {
            break report;
        }
    };
    sandbox.write("study.toml", study(5));
    sandbox.ok("run study.toml --out local");
    assert_eq!(sandbox.rows("local/runs.csv").len(), 5);
    paused.signal(Signal::CONT);
    paused.succeed();
    assert_eq!(sandbox.rows("local/runs.csv").len(), 5);
    assert!(!has_drafts());
}

#[test]
fn a_backup_of_a_running_coordinator_is_private_and_carries_on_its_studies() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = sandbox_with_results();
    sandbox.write("first.toml", study(2));
    let cluster = Cluster::start(&sandbox, "");
    let worker = cluster.worker();
    cluster.spawn("submit first.toml --wait").succeed();
    drop(worker);
    cluster.spawn("submit study.toml").succeed();
    let backup = sandbox.json("backup --state state --out backups/one");
    assert_eq!((&backup["studies"], &backup["datasets"]), (&2.into(), &1.into()));
    assert_eq!(
        sandbox.path("backups/one").metadata().unwrap().permissions().mode() & 0o077,
        0
    );
    sandbox.refused("backup --state state --out backups/one", "exists");
    sandbox.refused(
        "backup --state local --out backups/two",
        "not a coordinator's state folder",
    );
    let credentials = sandbox.read("state/credentials.json");
    drop(cluster);

    fs::remove_dir_all(sandbox.path("state")).unwrap();
    fs::rename(sandbox.path("backups/one"), sandbox.path("state")).unwrap();
    let cluster = Cluster::start(&sandbox, "");
    assert_eq!(sandbox.read("state/credentials.json"), credentials);
    assert_eq!(cluster.wait_for_runs(0).finished, 2);
    let _worker = cluster.worker();
    cluster.wait_for_runs(3);
    cluster.spawn("fetch study --out results").succeed();
    assert_eq!(sandbox.read("results/runs.csv"), sandbox.read("local/runs.csv"));
}
