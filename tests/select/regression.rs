//! `select` and `predict` on a continuous target.

use serde_json::{Value, json};
use swarmsift_search::toolkit::Random;

use super::{names, number, prose};
use crate::support::{Cluster, Sandbox};

/// A CSV file of normal noise `x0`, `x1`, ..., of which `target` may change some values as it gives each row's `sugar`.
fn table(seed: u64, rows: usize, features: usize, mut target: impl FnMut(usize, &mut [f64], f64) -> f64) -> String {
    let mut random = Random::new("regression test", &[seed]);
    let mut text = String::from_iter((0..features).map(|feature| format!("x{feature},"))) + "sugar\n";
    for row in 0..rows {
        let mut values = Vec::from_iter((0..features).map(|_| random.normal()));
        let sugar = target(row, &mut values, random.normal());
        text.extend(values.iter().map(|value| format!("{value:.4},")));
        text += &format!("{sugar:.4}\n");
    }
    text
}

/// R² can reach 0.95, with an RMSE of 0.5.
fn line(x: &[f64], noise: f64) -> f64 {
    10.0 + 2.0 * x[1] - x[4] + 0.5 * noise
}

fn orchard(seed: u64, rows: usize) -> String {
    table(seed, rows, 8, |_, x, noise| line(x, noise))
}

fn select(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.json(&format!("select {arguments} --label sugar --repeats 2"))
}

#[track_caller]
fn assert_no_better_than_the_mean(result: &Value, split: &str) {
    let headline = result["verdict"][0].as_str().unwrap();
    assert!(
        result["split"] == split
            && result["better_than_chance"] == false
            && headline.contains("no better than the mean"),
        "{}",
        result["verdict"]
    );
}

#[test]
fn it_recognises_the_task_and_says_what_to_expect() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", orchard(0, 200));
    let result = select(&sandbox, "data.csv");
    assert_eq!(
        (&result["task"], names(&result)),
        (&json!("regression"), vec!["x1", "x4"])
    );
    for (score, truth) in [("r2", 0.95), ("rmse", 0.5), ("mae", 0.4)] {
        let [low, high] = [0, 1].map(|end| number(&result[format!("{score}_interval")][end]));
        let own = number(&result[score]);
        assert!(low < own && own < high && (own - truth).abs() < 0.06, "{score}: {own}");
    }
    assert!(number(&result["all_features"]["r2"]) > 0.9 && number(&result["mean"]["r2"]).abs() < 0.01);
    assert!((0.92..0.98).contains(&number(&result["coverage"]["observed"])));

    let ended = sandbox.ok("select data.csv --label sugar --repeats 1 --out panel");
    let text = prose(&(ended.stderr + &ended.stdout));
    for words in [
        "this is a regression",
        "Expect an R² of 0.9",
        "The mean",
        "prediction intervals held",
    ] {
        assert!(text.contains(words), "{words}: {text}");
    }
    let page = sandbox.read("panel/report.html");
    assert!(page.contains("Predicted against actual") && !page.contains("ccuracy"));
    assert_eq!(sandbox.rows("panel/reduced.csv")[0].len(), 3);
}

#[test]
fn new_rows_get_values_intervals_and_scores() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", orchard(0, 200));
    sandbox.write("new.csv", orchard(1, 400));
    sandbox.ok("select data.csv --label sugar --repeats 1 --out panel");
    let result = sandbox.json("predict panel new.csv");
    for _ in 0..2 {
        sandbox.ok("predict panel new.csv --out predictions.csv");
    }
    let rows = sandbox.rows("predictions.csv");
    let column = |name: &str| Vec::from_iter(rows.iter().map(|row| row[name].parse::<f64>().unwrap()));
    let [predicted, actual, low, high] = ["predicted", "actual", "low_95", "high_95"].map(column);
    let mean = |value: &dyn Fn(usize) -> f64| (0..400).map(value).sum::<f64>() / 400.0;
    let (square, centre) = (
        mean(&|row| (predicted[row] - actual[row]).powi(2)),
        mean(&|row| actual[row]),
    );
    let held = mean(&|row| f64::from((low[row]..=high[row]).contains(&actual[row])));
    for (reported, expected) in [
        (
            &result["r2"],
            1.0 - square / mean(&|row| (actual[row] - centre).powi(2)),
        ),
        (&result["rmse"], square.sqrt()),
        (&result["mae"], mean(&|row| (predicted[row] - actual[row]).abs())),
        (&result["coverage"]["observed"], held),
    ] {
        assert!((number(reported) - expected).abs() < 1e-9, "{reported} {expected}");
    }
    assert!(number(&result["r2"]) > 0.93 && (0.91..0.99).contains(&held));

    let trained_on = sandbox.json("predict panel data.csv");
    assert!(trained_on["training_rows"] == 200 && trained_on["r2"].is_null());
    sandbox.write("bare.csv", "x4,x1\n0,1\n");
    assert!((number(&sandbox.json("predict panel bare.csv")["predictions"][0]) - 12.0).abs() < 0.2);
    sandbox.write("mine.csv", "row,predicted,out_of_range,low_95,high_95\n1,5,,1,2\n");
    sandbox.refused("predict panel new.csv --out mine.csv", "would be overwritten");
}

#[test]
fn a_few_whole_levels_are_classes_unless_the_task_is_given() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", table(0, 120, 5, |_, x, _| x[0].round().clamp(-2.0, 2.0)));
    assert_eq!(select(&sandbox, "data.csv --model linear")["task"], "classification");
    let result = select(&sandbox, "data.csv --task regression");
    assert!(result["task"] == "regression" && number(&result["r2"]) > 0.85);
}

#[test]
fn a_target_of_noise_is_no_better_than_the_mean() {
    let sandbox = Sandbox::new();
    sandbox.write("wide.csv", table(0, 60, 500, |_, _, noise| noise));
    sandbox.write("tall.csv", table(1, 300, 8, |_, _, noise| noise.exp()));
    for file in ["wide.csv", "tall.csv"] {
        assert_no_better_than_the_mean(&select(&sandbox, file), "random");
    }
}

#[test]
fn copies_subjects_and_drift_do_not_flatter_noise() {
    let sandbox = Sandbox::new();
    let noise = table(0, 50, 8, |_, _, noise| noise);
    sandbox.write(
        "copies.csv",
        noise.clone() + &noise.split_once('\n').unwrap().1.repeat(2),
    );
    assert_no_better_than_the_mean(&select(&sandbox, "copies.csv"), "grouped");

    let traits = Random::new("subjects", &[]).uniforms(30 * 9);
    let visits = table(1, 180, 8, |row, x, noise| {
        let own = &traits[row % 30 * 9..][..9];
        for (value, own) in x.iter_mut().zip(own) {
            *value = own + 0.05 * *value;
        }
        own[8] + 0.05 * noise
    });
    let name = |(row, line): (usize, &str)| match row {
        0 => format!("tree,{line}\n"),
        _ => format!("T{},{line}\n", row % 30),
    };
    sandbox.write("subjects.csv", String::from_iter(visits.lines().enumerate().map(name)));
    for options in ["", "--group tree"] {
        assert_no_better_than_the_mean(&select(&sandbox, &format!("subjects.csv {options}")), "grouped");
    }

    let mut levels = [0.0; 9];
    let walks = table(2, 300, 8, |_, x, noise| {
        for (value, level) in x.iter_mut().zip(&mut levels) {
            *level += *value;
            *value = *level;
        }
        levels[8] += noise;
        levels[8]
    });
    sandbox.write("drift.csv", walks);
    assert_no_better_than_the_mean(&select(&sandbox, "drift.csv"), "blocked");
}

#[test]
fn a_slip_in_the_target_is_named_and_left_out() {
    let sandbox = Sandbox::new();
    let slip = |row, x: &mut [f64], noise| if row == 7 { 9999.0 } else { line(x, noise) };
    sandbox.write("data.csv", table(0, 150, 8, slip));
    let result = select(&sandbox, "data.csv");
    assert!(names(&result) == ["x1", "x4"] && number(&result["r2"]) > 0.92);
    assert!(result["outlying_targets"]["rows"] == 1 && number(&result["outlying_targets"]["r2_with_them"]) < 0.1);
    assert!(result["verdict"].to_string().contains("9999"), "{}", result["verdict"]);
}

#[test]
fn other_algorithms_models_and_limits_take_it_too() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", orchard(0, 100));
    for options in [
        "--model knn",
        "--algorithm gwo --evaluations 200",
        "--keep x0 --exact-features 3",
    ] {
        let result = select(&sandbox, &format!("data.csv {options}"));
        assert!(
            names(&result).contains(&"x1") && number(&result["r2"]) > 0.7,
            "{options}"
        );
    }
    let shuffled = select(&sandbox, "data.csv --permutations 19 --model additive");
    assert!(shuffled["p_value"] == 0.05 && number(&shuffled["permutations"]["mean"]) < 0.02);
}

#[test]
fn threads_and_a_cluster_change_no_byte() {
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", table(0, 100, 6, |_, x, noise| x[0] * x[1] + 0.2 * noise));
    let line = "select data.csv --label sugar --repeats 2 --json";
    let here = sandbox.ok(&format!("{line} --threads 1")).stdout;
    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    assert_eq!(here, sandbox.ok(&Cluster::line(line)).stdout);
}

#[test]
fn a_bad_target_or_option_is_refused_by_name() {
    let sandbox = Sandbox::new();
    for (target, words) in [
        (2.5, "is constant"),
        (f64::INFINITY, "inf"),
        (f64::NAN, "missing in every row"),
    ] {
        sandbox.write("bad.csv", table(0, 30, 3, |_, _, _| target));
        sandbox.refused("select bad.csv --label sugar --task regression", words);
    }
    sandbox.refused("select wine.csv --task regression", "needs a target of numbers");
    sandbox.write("data.csv", orchard(0, 30));
    sandbox.refused(
        "select data.csv --label sugar --threshold 0.3",
        "the target is continuous",
    );
}
