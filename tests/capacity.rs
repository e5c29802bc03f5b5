//! Studies that are large for the memory or the network that they have.

use rustix::process::Signal;
use swarmsift_store::Store;

use crate::dashboard::Dashboard;
use crate::support::{Cluster, Process, Relay, Sandbox, wait_until, wide_table, wine_study};

/// A sandbox with `wide.csv`, and `study.toml`, which has these keys and runs on it.
fn wide(rows: usize, features: usize, study: &str) -> Sandbox {
    let sandbox = Sandbox::with_study(&format!("datasets = [{{ path = 'wide.csv' }}]\n{study}"));
    sandbox.write("wide.csv", wide_table(rows, features));
    sandbox
}

#[track_caller]
fn check_against_local(sandbox: &Sandbox, waiting: Process) {
    sandbox.ok("run study.toml --out local");
    waiting.succeed();
    assert!(sandbox.read("results/runs.csv") == sandbox.read("local/runs.csv"));
}

/// Each run needs about 100 MiB.
const LARGE_RUNS: &str = "seeds = 3\nbudget.iterations = 1\nalgorithms = [{ name = 'gwo', population = 200 }]";

#[test]
fn sizes_over_a_limit_are_refused_when_the_study_is_planned() {
    let study = "algorithms = [{ name = 'gwo', population = 2000, islands.count = 5 }]";
    let sandbox = wide(12, 10_001, study);
    sandbox.refused(
        "run study.toml --dry-run",
        "gwo on wide: 10000 individuals of 10001 features",
    );

    let alphas: Vec<String> = (1..700).map(|step| format!("0.9{step:03}")).collect();
    let keys = format!(
        "statistics.family = 'all-pairs'\nfitness.alpha = [{}]",
        alphas.join(",")
    );
    sandbox.write("study.toml", wine_study(&keys, &["name = 'all-features'"]));
    sandbox.refused("run study.toml --out results", "would test 243,951 pairs");
    assert!(!sandbox.path("results").exists());

    // A report cannot ask for them later either.
    let keys = keys.replace("statistics.family = 'all-pairs'", "seeds = 1");
    sandbox.write("study.toml", wine_study(&keys, &["name = 'all-features'"]));
    sandbox.ok("run study.toml --out results");
    sandbox.refused("report results --family all-pairs", "would test 243,951 pairs");
}

#[test]
fn a_local_study_needs_the_memory_of_one_run_and_no_more() {
    let sandbox = wide(12, 4000, LARGE_RUNS);
    let forecast = sandbox.json("run study.toml --dry-run --threads 3 --memory 100");
    let one_run = forecast["memory_per_run"].as_u64().unwrap();
    assert!(forecast["fits"] == false && forecast["memory"].as_u64().unwrap() > 5 * one_run / 2);
    sandbox.refused("run study.toml --out results --memory 100", "allow more with --memory");
    sandbox.ok("run study.toml --out results --threads 3 --memory 250MiB");
}

#[test]
fn a_run_that_fits_no_worker_waits_with_the_reason_while_other_studies_finish() {
    let sandbox = wide(12, 4000, LARGE_RUNS);
    sandbox.write(
        "small.toml",
        wine_study("seeds = 2\nbudget.iterations = 3", &["name = 'gwo'"]),
    );
    let cluster = Cluster::start(&sandbox, "");
    let mut small_worker = sandbox.command(&Cluster::line("worker --threads 1"));
    small_worker.env("SLURM_MEM_PER_NODE", "130");
    let _small_worker = Process::start(small_worker);
    let waiting = cluster.spawn("submit study.toml --wait --out results");
    waiting.wait_for_log("no worker has that much");
    cluster.spawn("submit small.toml --wait").succeed();
    let status = cluster.status();
    assert!(status.studies[0].finished == 0 && status.studies[0].memory_needed > Some(status.workers[0].info.memory));

    sandbox.write(
        "long.toml",
        wine_study("seeds = 10000\nbudget.iterations = 1000", &["name = 'gwo'"]),
    );
    cluster.spawn("submit long.toml").succeed();
    let dashboard = Dashboard::start(&sandbox, Cluster::ACCESS);
    dashboard.wait_for("live/studies", "study is waiting for a worker");
    dashboard.wait_for("live/studies", "<li data-state=\"running\"");
    cluster.spawn("cancel long").succeed();

    let _large_worker = cluster.worker();
    check_against_local(&sandbox, waiting);
}

#[test]
fn a_large_saved_state_passes_from_one_worker_to_the_next() {
    let sandbox = wide(
        12,
        2000,
        "seeds = 1\nbudget.iterations = 600\nalgorithms = [{ name = 'capsa' }]",
    );
    let cluster = Cluster::start(&sandbox, "--dispatch runs");
    let (first, waiting) = (
        cluster.worker(),
        cluster.spawn("submit study.toml --wait --out results"),
    );
    first.wait_for_log("fetched a dataset");
    first.signal(Signal::TERM);
    first.succeed();
    wait_until("its state is stored", || {
        let store = Store::open(&sandbox.path("state")).unwrap();
        let cell = store.study(store.latest_study().unwrap()).unwrap().plan.cell(0, 0);
        let sizes = store.checkpoint_sizes(cell, &swarmsift_run::build_id()).unwrap();
        sizes.iter().any(|&(_, bytes)| bytes > 200_000)
    });
    let _second = cluster.worker();
    check_against_local(&sandbox, waiting);
}

#[test]
fn a_dataset_gets_through_a_link_that_always_breaks_before_its_end() {
    let sandbox = wide(100, 2000, "seeds = 1\nalgorithms = [{ name = 'all-features' }]");
    let cluster = Cluster::start(&sandbox, "--dispatch runs");
    let relay = Relay::breaking_after(700_000, cluster.address());
    let _worker = cluster.spawn(&format!("worker --threads 1 --connect {}", relay.address));
    let submit = format!("submit study.toml --wait --out results --connect {}", relay.address);
    check_against_local(&sandbox, cluster.spawn(&submit));
}

#[test]
fn results_get_through_a_link_that_always_breaks_before_their_end() {
    let study = wine_study(
        "seeds = 80\nbudget.iterations = 1",
        &["name = 'gwo'", "name = 'all-features'"],
    );
    let sandbox = Sandbox::with_study(&study);
    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    cluster.spawn("submit study.toml --wait").succeed();
    let relay = Relay::breaking_after(50_000, cluster.address());
    let fetch = format!("fetch study --out results --connect {}", relay.address);
    check_against_local(&sandbox, cluster.spawn(&fetch));
    assert!(relay.connections() > 2, "the results are too small to be cut off");
}

#[test]
fn a_worker_on_a_slow_link_keeps_its_connection_and_finishes() {
    // The download takes longer than a ping may wait.
    let sandbox = wide(100, 3600, "seeds = 2\nalgorithms = [{ name = 'all-features' }]");
    let cluster = Cluster::start(&sandbox, "");
    let relay = Relay::at_one_megabit(cluster.address());
    let _worker = cluster.spawn(&format!("worker --threads 1 --connect {}", relay.address));
    check_against_local(&sandbox, cluster.spawn("submit study.toml --wait --out results"));
    let log = cluster.coordinator.log();
    assert!(log.contains("waits for its link"), "{log}");
    assert_eq!(log.matches("a worker joined").count(), 1, "{log}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_worker_keeps_within_its_ulimit_and_its_cpu_affinity() {
    let sandbox = Sandbox::new();
    let cluster = Cluster::start(&sandbox, "");
    let one_cpu = r"taskset -pc $(sed -n 's/Cpus_allowed_list:\s*\([0-9]*\).*/\1/p' /proc/self/status) $$";
    let _workers = ["-v", "-d"].map(|resource| {
        let setup = format!("{one_cpu}; ulimit {resource} 1000000; export SLURM_CPUS_ON_NODE=64");
        let worker = Process::start(sandbox.command_after(&setup, &Cluster::line("worker")));
        worker.wait_for_log("joined the coordinator");
        worker
    });
    wait_until("both are listed", || cluster.status().workers.len() == 2);
    for info in cluster.status().workers.into_iter().map(|worker| worker.info) {
        assert_eq!(info.threads, 1);
        assert!((300_000_000..1_000_000_000).contains(&info.memory), "{info:?}");
    }
}
