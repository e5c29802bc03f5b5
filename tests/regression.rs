//! Studies and `score` on a continuous target.

use std::process::Command;

use swarmsift_search::toolkit::Random;

use crate::support::{Cluster, Process, Row, Sandbox, python, repository};

/// A number from 0 to 1 that looks random.
fn uniform(row: usize, column: usize) -> f64 {
    Random::new("table", &[row as u64, column as u64]).index(1_000_000) as f64 / 1e6
}

/// Ten features and a last column `target`.
fn table(rows: usize, target: impl Fn(usize) -> String) -> String {
    let line = |row| Vec::from_iter((0..10).map(|column| format!("{:.6},", uniform(row, column)))).concat();
    let lines = (0..rows).map(|row| format!("{}{}\n", line(row), target(row)));
    "a,b,c,d,e,f,g,h,i,j,target\n".to_owned() + &lines.collect::<String>()
}

/// It depends on the features 2 and 7.
fn crop(row: usize) -> String {
    let curve = uniform(row, 7) * uniform(row, 7);
    format!(
        "{:.4}",
        500.0 + 30.0 * uniform(row, 2) + 30.0 * curve + uniform(row, 10)
    )
}

fn sandbox(settings: &str, algorithms: &[&str]) -> Sandbox {
    let tables = Vec::from_iter(algorithms.iter().map(|table| format!("[[algorithms]]\n{table}\n")));
    let sandbox = Sandbox::with_study(&format!(
        "{settings}\n[[datasets]]\npath = 'crop.csv'\n{}",
        tables.concat()
    ));
    sandbox.write("crop.csv", table(120, crop));
    sandbox
}

fn number(row: &Row, column: &str) -> f64 {
    row[column].parse().unwrap()
}

#[test]
#[ignore = "needs SWARMSIFT_TEST_PYTHON"]
fn scores_and_fitness_are_those_of_scikit_learn() {
    let settings = "seeds = 2\n[budget]\niterations = 3\n[fitness]\nmodel = ['knn', 'kernel-ridge']";
    let sandbox = sandbox(settings, &["name = 'ga'", "name = 'all-features'"]);
    sandbox.ok("run study.toml --out out");
    let mut oracle = Command::new(python());
    oracle.arg(repository().join("tests/oracle/regression.py"));
    oracle.args(["crop.csv", "out"].map(|name| sandbox.path(name)));
    let expected: Vec<[f64; 4]> = serde_json::from_str(&Process::start(oracle).succeed().stdout).unwrap();
    let runs = sandbox.rows("out/runs.csv");
    assert_eq!((runs.len(), expected.len()), (8, 8));
    for (run, expected) in runs.iter().zip(expected) {
        for (column, expected) in ["r2", "rmse", "mae", "fitness"].into_iter().zip(expected) {
            assert!(
                (number(run, column) - expected).abs() < 1e-5,
                "{column} is not {expected}: {run:?}"
            );
        }
    }
}

#[test]
fn every_algorithm_runs_and_a_cluster_gives_the_same_bytes_under_either_dispatch() {
    let names = swarmsift_search::algorithms().iter();
    let mut tables = Vec::from_iter(names.map(|algorithm| format!("name = '{}'", algorithm.name)));
    tables.push("name = 'gwo'\nlabel = 'islands'\nislands = { count = 2 }".to_owned());
    let tables = Vec::from_iter(tables.iter().map(String::as_str));
    let sandbox = sandbox("seeds = 1\nfronts = true\n[budget]\niterations = 3", &tables);
    sandbox.ok("run study.toml --out local");
    assert_eq!(sandbox.rows("local/runs.csv").len(), tables.len());
    for dispatch in ["runs", "masks"] {
        let cluster = Cluster::start(&sandbox, &format!("--dispatch {dispatch}"));
        let _worker = cluster.worker();
        sandbox.ok(&Cluster::line(&format!("submit study.toml --wait --out {dispatch}")));
        for file in ["runs.csv", "fronts.csv"] {
            assert_eq!(
                sandbox.read(&format!("{dispatch}/{file}")),
                sandbox.read(&format!("local/{file}"))
            );
        }
        drop(cluster);
        std::fs::remove_dir_all(sandbox.path("state")).unwrap();
    }
}

#[test]
fn filters_find_the_features_that_matter_and_the_report_speaks_of_r2() {
    let filters = ["anova", "mutual-info", "mrmr", "relieff"].map(|name| format!("name = '{name}'\nmax_features = 2"));
    let tables = Vec::from_iter(filters.iter().map(String::as_str).chain(["name = 'sift'"]));
    let sandbox = sandbox("seeds = 1\nprotocol = 'nested-cv'\njudges = ['kernel-ridge']", &tables);
    let printed = sandbox.ok("run study.toml --out out").stdout;
    for run in sandbox.rows("out/runs.csv") {
        assert!(run["selected"] == "2 7" && number(&run, "r2") > 0.8, "{run:?}");
    }
    assert!(
        printed.contains("mean R²") && !printed.to_lowercase().contains("accuracy"),
        "{printed}"
    );
    let judged = sandbox.rows("out/judges.csv");
    assert!(
        judged.len() == 5 && judged.iter().all(|run| number(run, "r2") > 0.9),
        "{judged:?}"
    );
    let folds = sandbox.rows("out/outer-folds.csv");
    assert!(folds.len() == 25 && folds.iter().all(|fold| number(fold, "mae") < number(fold, "rmse")));
}

#[test]
fn the_unit_of_the_target_changes_no_subset_and_no_test() {
    let settings = "seeds = 6\n[budget]\niterations = 2";
    let sandbox = sandbox(settings, &["name = 'ga'", "name = 'all-features'"]);
    let [usual, tiny] = ["", "e-15"].map(|exponent| {
        sandbox.write("crop.csv", table(120, |row| crop(row) + exponent));
        sandbox.ok("run study.toml --out out");
        let column = |file, name: &str| Vec::from_iter(sandbox.rows(file).iter().map(|row| row[name].clone()));
        let corrected = column("out/comparisons.csv", "p_corrected");
        let to_four_decimals = |p: &String| p.parse::<f64>().ok().map(|p| format!("{p:.4}"));
        (
            column("out/runs.csv", "selected"),
            column("out/comparisons.csv", "p"),
            Vec::from_iter(corrected.iter().map(to_four_decimals)),
            sandbox.read("out/tables/regression.tex").matches("textbf").count(),
        )
    });
    assert_eq!(usual, tiny);
    assert!(sandbox.read("out/report.html").contains("e−15"));
}

#[test]
fn outer_folds_of_one_row_have_no_r2_of_their_own_but_give_an_interval() {
    let sandbox = sandbox(
        "seeds = 2\nprotocol = 'nested-cv'\nouter_folds = 40",
        &["name = 'sift'"],
    );
    sandbox.write("crop.csv", table(40, crop));
    sandbox.ok("run study.toml --out out");
    assert!(
        sandbox
            .rows("out/outer-folds.csv")
            .iter()
            .all(|fold| fold["r2"].is_empty())
    );
    let interval = &sandbox.rows("out/tables/intervals.csv")[0];
    assert!((0.01..0.3).contains(&(number(interval, "mean") - number(interval, "new_rows_low"))));
}

#[test]
fn a_shuffled_target_cannot_be_predicted() {
    let sandbox = sandbox("seeds = 5\nshuffle_labels = true", &["name = 'sift'"]);
    let summary = sandbox.json("run study.toml --out out");
    assert!(summary["results"][0]["r2"]["mean"].as_f64().unwrap() < 0.0);
    assert!(number(&sandbox.rows("out/splits/shuffled-labels/crop.csv")[0], "seed_0") > 500.0);
}

#[test]
fn score_gives_the_r2_and_fitness_of_a_cv_only_study() {
    let sandbox = sandbox("seeds = 1\nprotocol = 'cv-only'", &["name = 'sift'"]);
    sandbox.ok("run study.toml --out out");
    let (run, scores) = (
        &sandbox.rows("out/runs.csv")[0],
        sandbox.json("score crop.csv --features c,h"),
    );
    for column in ["r2", "rmse", "fitness"] {
        assert!((scores["results"][0][column].as_f64().unwrap() - number(run, column)).abs() < 1e-9);
    }
    sandbox.refused("score crop.csv --features c --model lda", "needs classes");
}

#[test]
fn what_needs_classes_and_a_target_that_cannot_be_predicted_are_refused() {
    for (settings, words) in [
        ("[fitness]\nmodel = 'lda'", "line 2: crop: `model` must be `knn`"),
        ("[fitness]\nerror = 'balanced'", "no classes to balance"),
        ("[fitness]\nvotes = 'balanced'", "no classes to balance"),
        ("judges = ['naive-bayes']", "the judge `naive-bayes`"),
        (
            "[[datasets]]\npath = 'wine.csv'",
            "`crop` has a continuous target and `wine` has classes",
        ),
    ] {
        sandbox(settings, &["name = 'ga'"]).refused("run study.toml --out out", words);
    }
    let sandbox = sandbox("", &[]);
    sandbox.write(
        "study.toml",
        sandbox.read("study.toml") + "task = 'regression'\n[[algorithms]]\nname = 'ga'",
    );
    let refused = |target: fn(usize) -> String, words| {
        sandbox.write("crop.csv", table(30, target));
        sandbox.refused("run study.toml --out out", words);
    };
    refused(|_| "2.5".into(), "constant");
    refused(|row| if row == 4 { "inf".into() } else { crop(row) }, "inf");
    refused(|row| format!("{row}e-200"), "varies by less than");
    refused(|_| String::new(), "`target`");
}

#[test]
fn many_numbered_classes_of_unequal_size_stay_classes() {
    let sandbox = sandbox("seeds = 1", &["name = 'all-features'"]);
    let codes = Vec::from_iter((0..60).flat_map(|class| vec![1001 + class; 3 + class / 4]));
    sandbox.write("crop.csv", table(codes.len(), |row| codes[row].to_string()));
    let ended = sandbox.ok("run study.toml --out out");
    assert!(ended.stderr.contains("60 classes"), "{ended:?}");
    assert!(sandbox.rows("out/runs.csv")[0].contains_key("accuracy"));
}
