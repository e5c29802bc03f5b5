//! Judges score finished runs, here and on a cluster, and repeat no search.

use crate::support::{Cluster, Process, Row, Sandbox, wait_until, wine_study};

const JUDGES: &str = "judges = ['lda', 'naive-bayes', 'kernel-ridge', { name = 'knn', k = [1, 5] }]";
const FILES: [&str; 3] = ["runs.csv", "judges.csv", "judge-comparisons.csv"];

fn study(settings: &str) -> String {
    let settings = format!("{settings}\n[budget]\niterations = 2");
    wine_study(&settings, &["name = 'gwo'\npopulation = 6", "name = 'all-features'"])
}

fn files(sandbox: &Sandbox, folder: &str) -> [String; 3] {
    FILES.map(|name| sandbox.read(&format!("{folder}/{name}")))
}

/// That shows that a judge has the run's rows, subsets and scaling.
#[test]
fn a_judge_with_the_model_of_the_fitness_repeats_its_predictions_under_every_protocol() {
    let sandbox = Sandbox::new();
    for (protocol, model) in [
        ("'holdout'", "knn"),
        ("'nested-cv'\nshuffle_labels = true", "lda"),
        ("'cv-only'", "naive-bayes"),
        ("'test-as-fitness'", "kernel-ridge"),
    ] {
        let fitness = format!("[fitness]\nmodel = '{model}'\nscaling = 'z-score'\nfolds = 3");
        let settings = format!("seeds = 2\nprotocol = {protocol}\njudges = ['{model}']\n{fitness}");
        sandbox.write("study.toml", study(&settings));
        sandbox.ok(&format!("run study.toml --out {model}"));
        let scores = |file: &str| {
            let of_row = |row: Row| ["algorithm", "seed", "accuracy", "auc"].map(|column| row[column].clone());
            Vec::from_iter(sandbox.rows(&format!("{model}/{file}")).into_iter().map(of_row))
        };
        assert_eq!(scores("judges.csv").len(), 4);
        assert_eq!(scores("judges.csv"), scores("runs.csv"), "{protocol}");
        assert_eq!(
            sandbox.read(&format!("{model}/predictions/judge-{model}/wine.csv")),
            sandbox.read(&format!("{model}/predictions/wine.csv"))
        );
    }
}

#[test]
fn adding_a_judge_repeats_no_search_and_redoing_a_run_judges_it_again() {
    let sandbox = Sandbox::with_study(&study("seeds = 3\njudges = ['lda']"));
    sandbox.ok("run study.toml --out out --threads 2");
    let times = sandbox.read("out/times.csv");
    sandbox.write("study.toml", study(&format!("seeds = 3\n{JUDGES}")));
    let said = sandbox.ok("run study.toml --out out").stderr;
    assert!(
        said.contains("0 runs to compute (6 already done) and 24 judgements"),
        "{said}"
    );
    assert_eq!(sandbox.read("out/times.csv"), times);
    assert_eq!(sandbox.rows("out/judges.csv").len(), 30);
    assert!(!sandbox.ok("run study.toml --out out").stderr.contains("judgement"));
    assert!(
        sandbox
            .ok("run study.toml --out out --redo gwo")
            .stderr
            .contains("15 judgements")
    );

    sandbox.ok("run study.toml --out fresh --threads 1");
    assert_eq!(files(&sandbox, "out"), files(&sandbox, "fresh"));
}

#[test]
fn every_model_gives_the_same_bytes_on_every_instruction_set() {
    let models = "model = ['knn', 'naive-bayes', 'lda', 'kernel-ridge']\ndistance = 'manhattan'\nvotes = 'balanced'";
    let settings = format!("seeds = 1\n{JUDGES}\n[fitness]\n{models}\nfolds = [4, 'loo']\n[budget]\niterations = 1");
    let sandbox = Sandbox::with_study(&wine_study(&settings, &["name = 'gwo'\npopulation = 5"]));
    let with = |set: &str, line: &str| {
        let mut command = sandbox.command(line);
        command.env("SWARMSIFT_SIMD", set);
        Process::start(command)
    };
    let bytes = |set: &str| {
        with(set, &format!("run study.toml --out {set}")).succeed();
        (
            files(&sandbox, set),
            sandbox.read(&format!("{set}/predictions/wine.csv")),
        )
    };
    let portable = bytes("portable");
    assert_eq!(sandbox.rows("portable/runs.csv").len(), 8);
    for set in ["avx2", "avx512", "neon"] {
        if with(set, "score wine.csv --features 0").wait().code == Some(0) {
            assert!(bytes(set) == portable, "{set}");
        }
    }
}

#[test]
fn a_cluster_judges_each_users_runs_apart_and_carries_on_after_kills() {
    let sandbox = Sandbox::with_study(&study("seeds = 12"));
    sandbox.write("judged.toml", study(&format!("seeds = 16\n{JUDGES}")));
    let cluster = Cluster::start(&sandbox, "");
    let (ada, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    let worker = sandbox.spawn(&format!("worker --threads 1 {ada}"));
    sandbox.ok(&format!("submit study.toml --wait {ada}"));
    sandbox.ok(&format!("submit judged.toml {bo}"));
    sandbox.ok(&format!("submit judged.toml {ada}"));
    wait_until("a run is judged", || {
        cluster.status().studies[2].judgements.finished > 0
    });
    drop((worker, cluster));

    let cluster = Cluster::start(&sandbox, "");
    let (ada, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    let worker = sandbox.spawn(&format!("worker --threads 1 {ada}"));
    sandbox.ok(&format!("submit judged.toml --wait --out ada {ada}"));
    let of_bo = &sandbox.json(&format!("status {bo}"))["studies"][0]["judgements"];
    assert!(of_bo["total"] == 160 && of_bo["finished"] == 0, "{of_bo}");

    sandbox.ok(&format!("fetch judged --out fetched {ada}"));
    sandbox.ok("run judged.toml --out local");
    assert_eq!(sandbox.rows("local/judges.csv").len(), 160);
    assert_eq!(files(&sandbox, "ada"), files(&sandbox, "local"));
    assert_eq!(files(&sandbox, "fetched"), files(&sandbox, "local"));

    // Her other study keeps the runs, but not the judgements.
    drop(worker);
    sandbox.ok(&format!("delete judged {ada}"));
    sandbox.ok(&format!("submit judged.toml {ada}"));
    let again = &sandbox.json(&format!("status {ada}"))["studies"][1];
    assert!(
        again["finished"] != 0 && again["judgements"]["finished"] == 0,
        "{again}"
    );
}
