//! Rows that are not independent, in generated tables whose features say nothing of the class.

use swarmsift_search::toolkit::Random;

use super::{assert_at_chance, covers_chance, names};
use crate::support::{Sandbox, test_data};

/// Makes a table from a seed. Its size and shape vary with the seed too.
type Generator = fn(u64) -> String;

struct Table {
    random: Random,
    features: usize,
    lines: Vec<String>,
}

impl Table {
    fn new(seed: u64) -> Self {
        let mut random = Random::new("dependent rows", &[seed]);
        Self {
            features: [6, 12, 30][random.index(3)],
            lines: Vec::new(),
            random,
        }
    }

    fn noise(&mut self) -> Vec<f64> {
        (0..self.features).map(|_| self.random.normal()).collect()
    }

    /// Adds a row that is scattered around `centre`, and ends in `rest`.
    fn push(&mut self, centre: &[f64], deviation: f64, rest: &str) {
        let cells = centre
            .iter()
            .map(|value| format!("{:.3},", value + deviation * self.random.normal()));
        let line = cells.collect::<String>() + rest;
        self.lines.push(line);
    }

    fn shuffled(mut self) -> Self {
        self.random.shuffle(&mut self.lines);
        self
    }

    fn text(&self, last_headings: &str) -> String {
        let features: String = (0..self.features).map(|feature| format!("x{feature},")).collect();
        format!("{features}{last_headings}\n{}\n", self.lines.join("\n"))
    }
}

fn copies(seed: u64) -> String {
    let mut table = Table::new(seed);
    for _ in 0..80 + table.random.index(120) {
        let (row, class) = (table.noise(), table.random.index(2));
        // Even seeds oversample one class, and odd seeds copy both.
        let times = if seed.is_multiple_of(2) {
            1 + 2 * class
        } else {
            1 + table.random.index(4)
        };
        (0..times).for_each(|_| table.push(&row, 0.0, ["no", "yes"][class]));
    }
    table.shuffled().text("class")
}

/// Subjects of a few rows each, one after another. `label` gives what follows a row's features.
fn subjects(seed: u64, label: impl Fn(usize, &str) -> String) -> Table {
    let mut table = Table::new(seed);
    let deviation = [0.3, 0.6][table.random.index(2)];
    for subject in 0..30 + table.random.index(50) {
        let (centre, class) = (table.noise(), ["no", "yes"][table.random.index(2)]);
        (0..3 + table.random.index(4)).for_each(|_| table.push(&centre, deviation, &label(subject, class)));
    }
    table
}

fn named_subjects(seed: u64) -> String {
    let name = |subject: usize| {
        if seed.is_multiple_of(2) {
            format!("u{subject}")
        } else {
            (subject * 37 % 101).to_string()
        }
    };
    subjects(seed, |subject, class| format!("{},{class}", name(subject)))
        .shuffled()
        .text("origin,class")
}

fn unnamed_subjects(seed: u64) -> String {
    let mut table = subjects(seed, |_, class| class.to_owned());
    if seed.is_multiple_of(2) {
        table.lines.sort_by_key(|line| line.ends_with("yes"));
    }
    table.text("class")
}

/// Random walks, or series that return to their mean, with a class that changes now and then.
fn drift(seed: u64) -> String {
    let mut table = Table::new(seed);
    let (memory, run_length) = ([1.0, 0.97][table.random.index(2)], [12, 25, 40][table.random.index(3)]);
    let (mut position, mut class) = (vec![0.0; table.features], 0);
    for _ in 0..400 + table.random.index(400) {
        position = position
            .iter()
            .zip(table.noise())
            .map(|(value, step)| memory * value + step)
            .collect();
        class ^= usize::from(table.random.index(run_length) == 0);
        table.push(&position, 0.2, ["no", "yes"][class]);
    }
    table.text("class")
}

/// Random walks, with a class that is high or low on another. Its runs are few, and some very long.
fn slow_drift(seed: u64) -> String {
    let mut table = Table::new(seed);
    let (mut level, mut position) = (0.0, vec![0.0; table.features]);
    let mut step = || {
        level += table.random.normal();
        level
    };
    let levels: Vec<f64> = (0..500).map(|_| step()).collect();
    let mean = levels.iter().sum::<f64>() / 500.0;
    for level in levels {
        position = position
            .iter()
            .zip(table.noise())
            .map(|(value, step)| value + step)
            .collect();
        table.push(&position, 0.2, if level > mean { "high" } else { "low" });
    }
    table.text("class")
}

/// A few noisy replicates of each sample, in no order and with no name.
fn replicates(seed: u64) -> String {
    let mut table = Table::new(seed);
    let deviation = [0.02, 0.1][table.random.index(2)];
    for _ in 0..50 + table.random.index(80) {
        let (centre, class) = (table.noise(), ["no", "yes"][table.random.index(2)]);
        (0..2 + table.random.index(3)).for_each(|_| table.push(&centre, deviation, class));
    }
    table.shuffled().text("class")
}

const KINDS: [(&str, Generator, &str); 6] = [
    ("copies", copies, "grouped"),
    ("replicates", replicates, "grouped"),
    ("named subjects", named_subjects, "grouped"),
    ("unnamed subjects", unnamed_subjects, "blocked"),
    ("drift", drift, "blocked"),
    ("slow drift", slow_drift, "blocked"),
];

#[test]
fn each_kind_of_dependence_gets_its_split_and_is_at_chance() {
    let sandbox = Sandbox::new();
    for (_, generate, split) in KINDS {
        sandbox.write("data.csv", generate(0));
        assert_at_chance(&sandbox.json("select data.csv --repeats 1"), split);
    }
}

#[test]
fn a_subject_column_is_a_feature_only_if_the_user_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", named_subjects(0));
    let found = sandbox.json("select data.csv --repeats 1 --out panel");
    assert!(
        found["split_reason"].as_str().unwrap().contains("--include origin"),
        "{found}"
    );
    assert!(!names(&found).contains(&"origin") && sandbox.read("panel/reduced.csv").starts_with("origin,"));
    // With the column as a feature, its subjects still show as replicates.
    for (option, split) in [("--include origin", "grouped"), ("--split random", "random")] {
        let result = sandbox.json(&format!("select data.csv --repeats 1 {option}"));
        assert!(
            result["split"] == split && result["feature_count"] != found["feature_count"],
            "{option}"
        );
        assert!(!result["split_reason"].to_string().contains("origin"), "{option}");
    }
}

#[test]
fn blocked_folds_can_be_asked_for() {
    let result = Sandbox::new().json("select wine.csv --split blocked");
    assert_eq!(
        [&result["split"], &result["better_than_chance"]],
        [&serde_json::json!("blocked"), &true.into()]
    );
    assert_eq!([&result["repeats"], &result["folds"]], [1, 5]);
}

#[test]
fn a_study_keeps_its_splits_and_shows_the_findings() {
    let sandbox =
        Sandbox::with_study("seeds = 2\n[[datasets]]\npath = 'data.csv'\n[[algorithms]]\nname = 'all-features'");
    sandbox.write("data.csv", named_subjects(0));
    let ended = sandbox.ok("run study.toml --out results");
    assert!(ended.stderr.contains("`origin` seems to name subjects"), "{ended:?}");
    assert!(
        sandbox
            .rows("results/runs.csv")
            .iter()
            .all(|run| run["accuracy"].parse::<f64>().unwrap() > 0.8)
    );
    sandbox.ok("report results --out again");
    assert!(sandbox.read("again/report.html").contains("seems to name subjects"));
}

/// Prints the counts that docs/benchmarks.md gives.
#[test]
#[ignore = "runs 120 selections"]
fn the_interval_covers_chance_in_19_of_20_tries() {
    const TRIES: u64 = 20;
    let (sandbox, mut total) = (Sandbox::new(), 0);
    for (kind, generate, split) in KINDS {
        let (mut covered, mut found, mut promised) = (0, 0, 0);
        for seed in 1..=TRIES {
            sandbox.write("data.csv", generate(seed));
            let result = sandbox.json("select data.csv --repeats 2");
            covered += u64::from(covers_chance(&result));
            promised += u64::from(result["better_than_chance"] == true);
            found += u64::from(result["split"] == split);
        }
        println!(
            "{kind}: {split} in {found} of {TRIES} tries, chance covered in {covered}, called better in {promised}"
        );
        total += covered;
    }
    assert!(20 * total >= 19 * TRIES * KINDS.len() as u64);
}

#[test]
#[ignore = "needs SWARMSIFT_TEST_DATA"]
fn of_the_benchmark_sets_only_those_of_successive_views_are_dependent() {
    let (sandbox, mut flagged) = (Sandbox::new(), Vec::new());
    for folder in ["asu", "gene", "uci"] {
        for file in test_data()
            .join(folder)
            .read_dir()
            .unwrap()
            .map(|file| file.unwrap().path())
        {
            let findings = sandbox.json(&format!("inspect '{}'", file.display()))["findings"].to_string();
            if findings.contains("flatter the score") {
                flagged.push(file.file_stem().unwrap().to_owned());
            }
        }
    }
    assert_eq!(flagged, ["COIL20", "Sonar"]);
}
