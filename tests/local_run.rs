//! `swarmsift run`: protocols, budgets and reuse.

use std::collections::BTreeSet;
use std::process::Command;

use crate::support::{Process, Row, Sandbox, python, repository, wine_study};

const CHOA: &str = "name = 'choa'";
const SMALL: &str = "seeds = 3\n[budget]\niterations = 5";

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

/// The error that a run's search saw, taken back out of its fitness on wine.
fn search_error(run: &Row) -> f64 {
    (number(run, "fitness") - 0.01 * number(run, "size") / 13.0) / 0.99
}

fn run_protocol(protocol: &str) -> (Vec<Row>, BTreeSet<String>, String) {
    let sandbox = Sandbox::with_study(&wine_study(&format!("protocol = '{protocol}'\n{SMALL}"), &[CHOA]));
    let table = sandbox.ok("run study.toml --out results").stdout;
    let splits = sandbox.rows("results/splits/wine.csv");
    assert_eq!(splits.len(), 178);
    (
        sandbox.rows("results/runs.csv"),
        splits.into_iter().map(|row| row["seed_2"].clone()).collect(),
        table,
    )
}

#[test]
fn held_out_protocols_report_rows_that_the_search_never_saw() {
    for (protocol, places, tested, searches) in [
        ("holdout", "0 1 2 3 4 test", 54.0, 1.0),
        ("nested-cv", "0 1 2 3 4", 178.0, 6.0),
    ] {
        let (runs, found, table) = run_protocol(protocol);
        assert_eq!(Vec::from_iter(found).join(" "), places);
        assert!(table.contains("held out") && !table.contains("optimistic"), "{table}");
        assert!(
            runs.iter()
                .any(|run| (1.0 - number(run, "accuracy") - search_error(run)).abs() > 1e-4)
        );
        for run in &runs {
            let correct = number(run, "accuracy") * tested;
            assert!((correct - correct.round()).abs() < 1e-6, "{run:?}");
            assert_eq!(number(run, "evaluations"), 60.0 * searches);
        }
    }
}

#[test]
fn the_papers_protocols_report_the_search_score_and_say_that_it_is_optimistic() {
    for (protocol, places) in [("cv-only", "0 1 2 3 4"), ("test-as-fitness", "test train")] {
        let (runs, found, table) = run_protocol(protocol);
        assert_eq!(Vec::from_iter(found).join(" "), places);
        assert!(table.contains("optimistic"), "{table}");
        assert!(
            runs.iter()
                .all(|run| (1.0 - number(run, "accuracy") - search_error(run)).abs() < 1e-9)
        );
    }
}

#[test]
fn nothing_about_the_test_rows_reaches_the_search() {
    let algorithms = [CHOA, "name = 'anova'\nmax_features = 3"];
    let sandbox = Sandbox::with_study(&wine_study("seeds = 1\n[budget]\niterations = 10", &algorithms));
    sandbox.ok("run study.toml --out before");
    let (wine, splits) = (sandbox.read("wine.csv"), sandbox.rows("before/splits/wine.csv"));
    let mut lines: Vec<String> = wine.lines().map(str::to_owned).collect();
    for (line, _) in lines[1..]
        .iter_mut()
        .zip(splits)
        .filter(|(_, place)| place["seed_0"] == "test")
    {
        *line = "9999.5,".repeat(13) + line.rsplit(',').next().unwrap();
    }
    sandbox.write("wine.csv", lines.join("\n"));
    sandbox.ok("run study.toml --out after");
    for (before, after) in sandbox
        .rows("before/runs.csv")
        .iter()
        .zip(sandbox.rows("after/runs.csv"))
    {
        assert_eq!(
            (&before["selected"], &before["fitness"]),
            (&after["selected"], &after["fitness"])
        );
        assert!(number(&after, "accuracy") < 0.5 && number(before, "accuracy") > 0.8);
    }
}

#[test]
#[ignore = "needs SWARMSIFT_TEST_PYTHON"]
fn another_tool_gets_the_same_scores_from_the_splits_file() {
    let sandbox = Sandbox::with_study(&wine_study(SMALL, &[CHOA, "name = 'ecapsa'"]));
    sandbox.ok("run study.toml --out results");
    let mut oracle = Command::new(python());
    oracle
        .arg(repository().join("tests/oracle/holdout.py"))
        .args([sandbox.path("wine.csv"), sandbox.path("results")]);
    let expected: Vec<[f64; 2]> = serde_json::from_str(&Process::start(oracle).succeed().stdout).unwrap();
    assert_eq!(expected.len(), 6);
    for (run, [accuracy, fitness]) in sandbox.rows("results/runs.csv").iter().zip(expected) {
        assert!((number(run, "accuracy") - accuracy).abs() < 1e-12 && (number(run, "fitness") - fitness).abs() < 1e-12);
    }
}

#[test]
fn an_evaluation_budget_is_met_exactly_and_caps_and_kept_features_hold() {
    let algorithms = [
        "name = 'ali-choash'",
        "name = 'capsa'\nmax_features = 2",
        "name = 'random'",
    ];
    let study = wine_study("seeds = 2\n[budget]\nevaluations = 137", &algorithms);
    let sandbox = Sandbox::with_study(&study.replace("'wine.csv'", "'wine.csv'\nmax_features = 4\nkeep = 'ash'"));
    sandbox.ok("run study.toml --out results");
    for run in sandbox.rows("results/runs.csv") {
        assert_eq!(run["evaluations"], "137");
        assert!(number(&run, "size") <= if run["algorithm"] == "capsa" { 2.0 } else { 4.0 });
        assert!(run["selected"].split(' ').any(|feature| feature == "2"), "{run:?}");
    }
}

#[test]
fn running_again_computes_only_what_is_new_and_never_mixes_settings() {
    let sandbox = Sandbox::with_study(&wine_study(SMALL, &[CHOA]));
    let rerun = |study: String, options: &str, computed: &str| {
        sandbox.write("study.toml", study);
        let log = sandbox.ok(&format!("run study.toml --out results {options}")).stderr;
        assert!(log.contains(&format!(": {computed} to compute")), "{log}");
        sandbox.read("results/runs.csv")
    };
    let first = rerun(wine_study(SMALL, &[CHOA]), "", "3 runs");
    assert_eq!(rerun(wine_study(SMALL, &[CHOA]), "", "0 runs"), first);
    assert_eq!(rerun(wine_study(SMALL, &[CHOA]), "--redo choa", "3 runs"), first);

    let grown = rerun(
        wine_study(&SMALL.replace("= 3", "= 4"), &["name = 'capsa'", CHOA]),
        "",
        "5 runs",
    );
    assert!(first.lines().all(|line| grown.contains(line)));

    std::fs::rename(sandbox.path("wine.csv"), sandbox.path("moved.csv")).unwrap();
    let moved = |algorithm| wine_study(SMALL, &[algorithm]).replace("wine.csv", "moved.csv");
    rerun(moved("name = 'choa'\nlabel = 'renamed'"), "", "0 runs");
    let changed = rerun(moved("name = 'choa'\npopulation = 5"), "", "3 runs");
    sandbox.ok("run study.toml --out fresh");
    assert_eq!(changed, sandbox.read("fresh/runs.csv"));
    assert_eq!(sandbox.json("run study.toml --out results --dry-run")["runs_to_do"], 0);
    sandbox.refused("run study.toml --out results --redo chao", "did you mean `choa`?");
}

#[test]
fn a_class_of_one_row_works_under_every_protocol() {
    for protocol in ["holdout", "nested-cv", "cv-only", "test-as-fitness"] {
        let sandbox = Sandbox::with_study(&wine_study(&format!("protocol = '{protocol}'\n{SMALL}"), &[CHOA]));
        let rows: String = (0..9)
            .map(|row| format!("{}.5,{},{}\n", row % 4, row % 3, ["a", "b", "c"][row / 4]))
            .collect();
        sandbox.write("wine.csv", format!("x,z,class\n{rows}"));
        sandbox.ok("run study.toml --out results");
        assert_eq!(sandbox.rows("results/runs.csv").len(), 3);
    }
}

#[test]
fn node_settings_come_from_the_file_then_the_environment_then_flags() {
    let sandbox = Sandbox::with_study(&wine_study(SMALL, &[CHOA]));
    sandbox.write("node.toml", "threads = 3\nlease = 20");
    let threads = |options: &str, variables: &[(&str, &str)]| {
        let mut command = sandbox.command(&format!("run study.toml --dry-run --json {options}"));
        command.envs(variables.iter().copied());
        serde_json::from_str::<serde_json::Value>(&Process::start(command).succeed().stdout).unwrap()["threads"].clone()
    };
    assert_eq!(threads("", &[("SLURM_CPUS_PER_TASK", "1")]), 1);
    assert_eq!(threads("", &[("SLURM_CPUS_ON_NODE", "4000")]), threads("", &[]));
    assert_eq!(threads("--config node.toml", &[("SLURM_CPUS_PER_TASK", "7")]), 3);
    assert_eq!(threads("--config node.toml", &[("SWARMSIFT_THREADS", "4")]), 4);
    assert_eq!(
        threads("--config node.toml --threads 5", &[("SWARMSIFT_THREADS", "4")]),
        5
    );
    sandbox.write("node.toml", "treads = 3");
    sandbox.refused("run study.toml --dry-run --config node.toml", "did you mean `threads`?");
}

#[test]
fn editing_a_command_mid_study_fails_its_runs_and_stores_none_under_the_old_code() {
    let sandbox = Sandbox::with_study(&wine_study(
        SMALL,
        &["name = 'mine'\ncommand = ['sh', 'edits-itself.sh']"],
    ));
    let climber = repository().join("examples/own-algorithm/hill_climber.py");
    sandbox.write(
        "edits-itself.sh",
        format!(
            "echo '#' >> edits-itself.sh\nexec '{}' '{}'\n",
            python(),
            climber.display()
        ),
    );
    let ended = sandbox.run("run study.toml --out results --allow-commands");
    assert!(
        ended.code == Some(1) && ended.stdout.contains("changed while"),
        "{ended:#?}"
    );
    assert!(sandbox.rows("results/runs.csv").is_empty());
}

#[test]
fn under_balanced_error_a_fronts_held_out_error_is_balanced_too_and_the_report_says_how_the_data_was_read() {
    let settings = "seeds = 1\nbudget.iterations = 3\nfitness.error = 'balanced'";
    let sandbox = Sandbox::with_study(&wine_study(settings, &["name = 'nsga2'\nmax_features = 1"]));
    sandbox.ok("run study.toml --out results");
    let (run, front) = (&sandbox.rows("results/runs.csv")[0], sandbox.rows("results/fronts.csv"));
    let answer = front
        .iter()
        .find(|member| member["selected"] == run["selected"])
        .unwrap();
    assert_ne!(run["accuracy"], run["balanced_accuracy"]);
    assert!((number(answer, "held_out_error") + number(run, "balanced_accuracy") - 1.0).abs() < 1e-12);
    assert!(sandbox.read("results/report.html").contains("the label is `class`"));
}

#[test]
fn a_study_says_which_dataset_each_reading_is_of() {
    let study = wine_study(SMALL, &[CHOA]).replace("[[datasets]]", "[[datasets]]\nname = 'cultivars'");
    let said = Sandbox::with_study(&study).ok("run study.toml --dry-run").stderr;
    assert!(said.starts_with("cultivars: 178 rows, 13 features"), "{said}");
}
