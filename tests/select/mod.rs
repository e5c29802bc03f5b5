//! `swarmsift select`.

mod cases;
mod dependence;
mod models;
mod regression;

use serde_json::{Value, json};
use swarmsift_search::toolkit::Random;

use crate::support::{Cluster, Sandbox, test_data};

/// A CSV file of uniform noise `x0`, `x1`, ..., of which `class` may change some values as it labels each row.
pub fn table(seed: u64, rows: usize, features: usize, class: impl Fn(usize, &mut [f64]) -> &'static str) -> String {
    let mut random = Random::new("select test", &[seed]);
    let mut text: String = (0..features)
        .map(|feature| format!("x{feature},"))
        .chain(["class\n".to_owned()])
        .collect();
    for row in 0..rows {
        let mut values = random.uniforms(features);
        let class = class(row, &mut values);
        text.extend(
            values
                .iter()
                .map(|value| format!("{value:.4},"))
                .chain([format!("{class}\n")]),
        );
    }
    text
}

/// The class is whether `x2` and `x5` lie on the same side of a half.
pub fn interaction(seed: u64, rows: usize) -> String {
    table(seed, rows, 12, |_, x| {
        if (x[2] > 0.5) == (x[5] > 0.5) { "same" } else { "differ" }
    })
}

pub fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_else(|| panic!("{value} is no number"))
}

fn names(result: &Value) -> Vec<&str> {
    let selected = result["selected"].as_array().unwrap();
    selected.iter().map(|name| name.as_str().unwrap()).collect()
}

/// Whether the interval of the balanced accuracy holds what guessing gets.
fn covers_chance(result: &Value) -> bool {
    let [low, high] = [0, 1].map(|end| number(&result["balanced_interval"][end]));
    (low..=high).contains(&number(&result["chance_balanced_accuracy"]))
}

#[track_caller]
fn assert_at_chance(result: &Value, split: &str) {
    assert_eq!(result["split"], split, "{}", result["verdict"]);
    assert!(
        covers_chance(result) && result["better_than_chance"] == false,
        "{}",
        result["verdict"]
    );
}

/// The output with its line breaks undone.
pub fn prose(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn it_finds_features_that_matter_only_together_and_says_what_to_expect() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", interaction(0, 240));
    let result = sandbox.json("select data.csv --repeats 2");
    assert_eq!(result["selected"], json!(["x2", "x5"]));
    let (accuracy, interval) = (number(&result["accuracy"]), &result["interval"]);
    assert!(
        accuracy > 0.9 && number(&interval[0]) < accuracy && accuracy < number(&interval[1]),
        "{result}"
    );
    assert!(number(&result["balanced_accuracy"]) > 0.9 && number(&result["all_features_accuracy"]) < 0.8);
    assert_eq!(
        (&result["stability"], &result["features"][0]["frequency"]),
        (&json!(1.0), &json!(1.0))
    );
    assert_eq!(
        [&result["better_than_chance"], &result["better_than_all_features"]],
        [true; 2]
    );
    assert_eq!(result["classes"][0]["sensitivity"], result["classes"][1]["specificity"]);

    let text = prose(&sandbox.ok("select data.csv --repeats 2").stdout);
    let expected = format!("Expect an accuracy of {:.1}%", 100.0 * accuracy);
    for words in [
        "Selected 2 of 12 features",
        "x2 100%",
        "Largest class",
        "Sensitivity",
        &expected,
    ] {
        assert!(text.contains(words), "{words}: {text}");
    }
}

#[test]
fn noise_is_at_chance_whatever_the_algorithm_and_the_command_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("noise.csv", table(0, 60, 1000, |row, _| ["a", "b"][row % 2]));
    for algorithm in ["sift", "anova", "sfe --evaluations 300"] {
        let result = sandbox.json(&format!("select noise.csv --repeats 3 --algorithm {algorithm}"));
        assert!(
            (0.3..0.65).contains(&number(&result["accuracy"])) && result["better_than_chance"] == false,
            "{result}"
        );
    }
    assert!(prose(&sandbox.ok("select noise.csv --repeats 3").stdout).contains("The result is no better than chance"));
}

#[test]
fn with_nearest_neighbours_the_estimate_is_that_of_a_nested_cross_validation_study() {
    let study = "seeds = 2\nprotocol = 'nested-cv'\n[[datasets]]\npath = 'wine.csv'\n[[algorithms]]\nname = 'sift'";
    let sandbox = Sandbox::with_study(study);
    sandbox.ok("run study.toml --out results");
    let runs = sandbox.rows("results/runs.csv");
    let mean = runs
        .iter()
        .map(|run| run["accuracy"].parse::<f64>().unwrap())
        .sum::<f64>()
        / 2.0;
    let result = sandbox.json("select wine.csv --repeats 2 --model knn --split random");
    assert!((number(&result["accuracy"]) - mean).abs() < 1e-12);
    assert_eq!(
        result["selected"].as_array().unwrap().len().to_string(),
        runs[0]["size"]
    );
    assert!(
        result["verdict"][1]
            .as_str()
            .unwrap()
            .contains("no better than using all 13 features"),
        "{result}"
    );
    sandbox.refused("select wine.csv --out results", "holds a study's results");
}

#[test]
fn shuffled_labels_give_a_p_value() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("select wine.csv --repeats 1 --permutations 19 --algorithm anova");
    assert_eq!(
        (&result["p_value"], &result["better_than_chance"]),
        (&json!(0.05), &json!(true))
    );
    assert!(
        (0.25..0.42).contains(&number(&result["permutations"]["mean"])),
        "{result}"
    );
    let too_few = sandbox.json("select wine.csv --repeats 1 --permutations 3 --algorithm anova");
    assert_eq!(
        (&too_few["p_value"], &too_few["better_than_chance"]),
        (&json!(0.25), &json!(true))
    );
}

#[test]
fn the_cap_and_kept_features_hold_for_any_algorithm() {
    let sandbox = Sandbox::new();
    for algorithm in ["sift", "sfs", "ecapsa --evaluations 60"] {
        let result = sandbox.json(&format!(
            "select wine.csv --repeats 1 --max-features 3 --keep ash --algorithm {algorithm}"
        ));
        let selected = result["selected"].as_array().unwrap();
        assert!(
            (2..=3).contains(&selected.len()) && selected.contains(&json!("ash")),
            "{result}"
        );
    }
}

#[test]
fn a_stand_in_is_named_and_lopsided_classes_go_by_balanced_error() {
    let sandbox = Sandbox::new();
    let rare = |row: usize, x: &mut [f64]| {
        x[1] += 2.0 * f64::from(row.is_multiple_of(5));
        x[4] = 0.5 * x[4] - x[1];
        if row.is_multiple_of(5) { "rare" } else { "common" }
    };
    sandbox.write("data.csv", table(0, 100, 6, rare));
    let result = sandbox.json("select data.csv --repeats 1 --keep x1 --max-features 1");
    assert_eq!(result["features"][0]["highest_in"], "rare");
    let stand_in = &result["features"][0]["stand_in"];
    assert!(
        stand_in["name"] == "x4" && number(&stand_in["correlation"]) < -0.95,
        "{result}"
    );
    assert_eq!(
        (&result["measure"], &result["majority_accuracy"]),
        (&json!("balanced"), &json!(0.8))
    );
    assert!(
        result["accuracy"] == 1.0 && number(&result["interval"][0]) < 0.97,
        "100 rows do not prove perfection"
    );
}

#[test]
fn rows_of_one_patient_do_not_vouch_for_each_other() {
    let sandbox = Sandbox::new();
    let patients = table(1, 30, 8, |row, _| ["a", "b"][row % 2]);
    let lines = patients.lines().enumerate().flat_map(|(patient, line)| match patient {
        0 => vec![format!("patient,{line}\n")],
        _ => vec![format!("p{patient},{line}\n"); 8],
    });
    sandbox.write("data.csv", lines.collect::<String>());
    assert_at_chance(&sandbox.json("select data.csv --repeats 2"), "grouped");
    let ungrouped = sandbox.json("select data.csv --repeats 2 --split random");
    assert!(number(&ungrouped["accuracy"]) > 0.95);
    assert!(
        ungrouped["verdict"]
            .to_string()
            .contains("Caution: 210 duplicated rows"),
        "{ungrouped}"
    );
    assert_eq!(
        sandbox.json("select data.csv --repeats 2 --group patient --out panel")["better_than_chance"],
        false
    );
    assert_eq!(sandbox.rows("panel/reduced.csv")[8]["patient"], "p2");
}

#[test]
fn one_stray_label_does_not_make_a_good_result_chance() {
    let sandbox = Sandbox::new();
    let class = |row: usize, x: &mut [f64]| {
        x[0] += 0.8 * (row % 2) as f64;
        if row == 0 { "unknown" } else { ["a", "b"][row % 2] }
    };
    sandbox.write("data.csv", table(0, 120, 4, class));
    let result = sandbox.json("select data.csv --repeats 2");
    assert!(
        number(&result["balanced_interval"][0]) < 1.0 / 3.0 && result["better_than_chance"] == true,
        "{result}"
    );
}

#[test]
fn kept_features_do_not_count_towards_stability() {
    let sandbox = Sandbox::new();
    sandbox.write("noise.csv", table(0, 60, 300, |row, _| ["a", "b"][row % 2]));
    let result = sandbox
        .json("select noise.csv --repeats 2 --algorithm random --evaluations 5 --keep x0,x1,x2,x3 --max-features 5");
    assert!(number(&result["stability"]) < 0.1, "{result}");
}

#[test]
fn the_folder_has_a_report_and_a_table_that_opens_again() {
    let sandbox = Sandbox::new();
    let result = sandbox.json("select wine.csv --repeats 2 --out panel");
    assert_eq!(
        result["selected"],
        sandbox.json("select wine.csv --repeats 2")["selected"]
    );
    let sizes: Vec<f64> = result["sizes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|size| number(&size["mean_size"]))
        .collect();
    assert_eq!(sizes, [1.0, 2.0, 3.0, 5.0, 10.0]);
    let page = sandbox.read("panel/report.html");
    for words in [
        "Accuracy against size",
        "Selection frequencies",
        "Confusion matrix",
        "flavanoids",
        "swarmsift select wine.csv --repeats 2 --out panel",
    ] {
        assert!(page.contains(words), "{words}");
    }

    let selected = names(&result);
    let errors = |file: &str| {
        sandbox.json(&format!("score {file} --features {}", selected.join(",")))["results"][0]["errors"].clone()
    };
    assert_eq!(errors("panel/reduced.csv"), errors("wine.csv"));
    assert_eq!(
        sandbox.read("panel/reduced.csv").lines().next().unwrap(),
        selected.join(",") + ",class"
    );
    sandbox.refused("select panel/reduced.csv --out panel", "would be overwritten");
}

#[test]
fn threads_and_a_cluster_change_nothing_and_a_seed_does() {
    let sandbox = Sandbox::new();
    let line = "select wine.csv --repeats 2 --permutations 2 --json";
    let here = sandbox.ok(&format!("{line} --threads 1")).stdout;
    assert_eq!(here, sandbox.ok(&format!("{line} --threads 3")).stdout);
    assert_ne!(here, sandbox.ok(&format!("{line} --seed 1")).stdout);
    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    assert_eq!(here, sandbox.ok(&Cluster::line(line)).stdout);
    assert_eq!(cluster.status().studies.len(), 2);

    let line = "select wine.csv --repeats 1 --sensitivity 0.9 --positive class_1 --out";
    sandbox.ok(&format!("{line} here"));
    sandbox.ok(&Cluster::line(&format!("{line} there")));
    for file in ["model.json", "summary.json", "reduced.csv"] {
        assert!(
            sandbox.read(&format!("here/{file}")) == sandbox.read(&format!("there/{file}")),
            "{file}"
        );
    }
}

#[test]
fn mistakes_are_refused_by_name() {
    let sandbox = Sandbox::new();
    sandbox.refused("select wine.csv --algorithm sfit", "`sift`");
    sandbox.refused("select wine.csv --keep alcohl", "did you mean `alcohol`?");
    sandbox.refused(
        "select wine.csv --keep ash,hue --max-features 1",
        "2 features are to be kept",
    );
    sandbox.refused("select wine.csv --max-features 0", "--max-features");
    sandbox.refused(
        "select wine.csv --algorithm all-features --max-features 3",
        "takes every feature",
    );
    sandbox.refused("select wine.csv --evaluations 0", "--evaluations must be at least 1");
    sandbox.write("two.csv", "a,class\n1,x\n2,y\n");
    sandbox.refused("select two.csv", "needs at least 2 rows");
}

#[test]
#[ignore = "needs SWARMSIFT_TEST_DATA"]
fn it_recovers_the_six_bits_of_exactly_and_of_m_of_n() {
    for name in ["Exactly", "M-of-n"] {
        let file = test_data().join(format!("uci/{name}.csv"));
        let result = Sandbox::new().json(&format!("select '{}' --repeats 1", file.display()));
        assert!(
            result["selected"].as_array().unwrap().len() == 6 && number(&result["accuracy"]) > 0.99,
            "{result}"
        );
    }
}
