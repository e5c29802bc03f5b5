//! Small tables on which a selection easily goes wrong, each with its right result. They are in `cases/`, gzipped.

use std::fs;

use serde_json::{Value, json};
use swarmsift_search::toolkit::Random;

use super::{assert_at_chance, names, number, prose};
use crate::support::{Sandbox, repository};

/// A sandbox with the files of one case. They lose their `.gz`, since a format is told from the contents.
fn case(name: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    for file in repository().join("tests/select/cases").join(name).read_dir().unwrap() {
        let path = file.unwrap().path();
        sandbox.write(path.file_stem().unwrap().to_str().unwrap(), fs::read(&path).unwrap());
    }
    sandbox
}

fn select(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.json(&format!("select {arguments} --repeats 2"))
}

/// The message of the finding of this kind.
#[track_caller]
fn finding(result: &Value, kind: &str) -> String {
    let found = result["findings"]
        .as_array()
        .unwrap()
        .iter()
        .find(|finding| finding["kind"] == kind);
    found.unwrap_or_else(|| panic!("no {kind}: {}", result["findings"]))["message"].to_string()
}

#[test]
fn a_class_name_changes_no_prediction() {
    let sandbox = case("class-name-breaks-ties");
    let [first, last] = ["a", "z"].map(|name| {
        select(
            &sandbox,
            &format!("named_{name}.csv --keep m0,m1,m2 --max-features 3 --out {name}"),
        );
        sandbox.json(&format!("predict {name} new.csv"))["predictions"].to_string()
    });
    assert!(first.contains("adenoma") && first == last.replace("tubular adenoma", "adenoma"));
}

/// Answers of 0 to 3 scale to thirds, whose sums in `f32` depend on their order.
#[test]
fn the_order_of_the_columns_changes_no_score() {
    let sandbox = case("column-order");
    for k in [1, 3, 5, 9] {
        let [first, second] = ["a", "b"].map(|order| {
            let scores = sandbox.json(&format!(
                "score order_{order}.csv --features q0,q1,q2,q3,q4,q5,q6,q7 --k {k}"
            ));
            scores["results"][0]["errors"].as_u64().unwrap()
        });
        assert_eq!(first, second, "k = {k}");
    }
}

#[test]
fn copies_of_a_row_stay_in_one_fold() {
    let sandbox = case("duplicates");
    for file in ["oversampled.csv", "join_fanout.csv"] {
        let result = select(&sandbox, file);
        assert_at_chance(&result, "grouped");
        assert!(
            result["verdict"].to_string().contains("--split random overrides"),
            "{result}"
        );
    }
}

#[test]
fn an_exact_size_is_met() {
    let sandbox = case("exact-size");
    for model in ["auto", "knn", "additive", "linear", "kernel-ridge"] {
        let result = select(&sandbox, &format!("table.csv --exact-features 10 --model {model}"));
        assert_eq!(
            (names(&result).len(), number(&result["mean_size"])),
            (10, 10.0),
            "{model}"
        );
    }
}

#[test]
fn a_near_leak_is_pointed_out() {
    let message = finding(&case("near-leak").json("inspect data.csv"), "nearly-gives-label-away");
    assert!(
        message.contains("`treated` alone gives the class in 490 of 500 rows"),
        "{message}"
    );
}

#[test]
fn a_yes_no_marker_is_not_padded_with_noise() {
    assert_eq!(names(&select(&case("noise-padding"), "data.csv")), ["test"]);
}

#[test]
fn a_marker_that_is_often_not_detected_is_found() {
    let sandbox = case("not-detected-values");
    for file in ["blanks.csv", "lod.csv", "lod.csv --missing '<LOD'", "low_filled.csv"] {
        let result = select(&sandbox, file);
        assert!(
            names(&result).contains(&"onoff") && number(&result["accuracy"]) > 0.8,
            "{file}: {result}"
        );
    }
    assert!(finding(&sandbox.json("inspect blanks.csv"), "gaps-follow-class").contains("`onoff`"));
}

#[test]
fn two_bad_cells_hide_no_marker_and_are_named() {
    let sandbox = case("one-outlier");
    let [clean, dirty] = ["clean.csv", "two_bad_cells.csv"].map(|file| select(&sandbox, file));
    assert!(names(&dirty).starts_with(&["m0", "m1"]), "{dirty}");
    assert!((number(&clean["accuracy"]) - number(&dirty["accuracy"])).abs() < 0.04);
    let message = finding(&sandbox.json("inspect two_bad_cells.csv"), "outlying-cells");
    assert!(
        message.contains("`m0` is 9999 in line 5; `m1` is 9999 in line 9"),
        "{message}"
    );
}

#[test]
fn an_outlier_or_a_code_for_gaps_hides_no_marker() {
    let sandbox = case("outlier");
    for (file, kind) in [
        ("one_outlier.csv", "outlying-cells"),
        ("sentinel.csv", "sentinel-values"),
    ] {
        let result = select(&sandbox, file);
        assert!(number(&result["accuracy"]) > 0.85, "{result}");
        let best = &result["features"][0];
        assert_eq!([&best["name"], &best["highest_in"]], ["crp", "case"]);
        assert!(finding(&result, kind).contains("`crp` is "));
    }
}

#[test]
fn new_rows_that_equal_training_rows_by_chance_are_scored() {
    let sandbox = case("predict-skips");
    select(&sandbox, "train.csv --out m");
    let result = sandbox.json("predict m new.csv");
    assert_eq!([&result["labelled_rows"], &result["training_rows"]], [600, 0]);
    assert!(prose(&sandbox.ok("predict m new.csv").stderr).contains("cannot tell training rows from new ones"));
    assert_eq!(sandbox.json("predict m train.csv")["training_rows"], 400);
}

#[test]
fn a_rare_class_is_found_with_probabilities_and_an_auc() {
    let sandbox = case("rare-class-vote");
    let result = select(&sandbox, "risk.csv --out panel");
    assert!(names(&result).starts_with(&["m0", "m1", "m2"]), "{result}");
    assert!(
        number(&result["balanced_accuracy"]) >= 0.65 && number(&result["auc"]) > 0.7,
        "{result}"
    );
    assert_eq!(result["better_than_chance"], true);
    sandbox.ok("predict panel risk.csv --out p.csv");
    let rows = sandbox.rows("p.csv");
    let mean = rows
        .iter()
        .map(|row| row["p_none"].parse::<f64>().unwrap())
        .sum::<f64>()
        / 800.0;
    let share = rows.iter().filter(|row| row["actual"] == "none").count() as f64 / 800.0;
    assert!((mean - share).abs() < 0.02, "{mean} against {share}");
}

#[test]
fn a_gene_that_separates_the_classes_may_be_a_true_marker() {
    let result = case("real-marker-called-leak").json("inspect genes.csv --transpose --sample-sheet sheet.csv");
    assert!(finding(&result, "gives-label-away").contains("may be a true marker or a leak"));
}

#[test]
fn repeated_subjects_are_found_whatever_their_column_is_called() {
    let sandbox = case("repeated-id");
    for (file, column) in [
        ("donor", "donor"),
        ("mrn", "MRN"),
        ("barcode", "sample"),
        ("patient_id", "patient_id"),
    ] {
        let result = select(&sandbox, &format!("{file}.csv"));
        assert_at_chance(&result, "grouped");
        assert!(
            result["split_reason"].to_string().contains(column) && result["feature_count"] == 20,
            "{result}"
        );
    }
}

#[test]
fn a_later_visit_of_a_training_subject_is_not_scored() {
    let sandbox = case("repeated-id");
    for group in ["--group patient_id", ""] {
        select(&sandbox, &format!("visits_1_to_4.csv {group} --out m"));
        let result = sandbox.json("predict m visit_5.csv");
        assert_eq!(
            [&result["training_rows"], &result["accuracy"]],
            [&json!(60), &Value::Null]
        );
    }
}

#[test]
fn columns_that_differ_only_by_rounding_are_constant() {
    let sandbox = case("rounding-noise-column");
    let result = select(&sandbox, "totals.csv");
    assert!(finding(&result, "constant-features").contains("8 features with a single value"));
    assert!(names(&result).iter().all(|name| name.starts_with('m')) && result["better_than_all_features"] == false);
}

#[test]
fn the_order_of_rows_does_not_change_the_panel() {
    let sandbox = case("row-order");
    let [one, other] = ["a", "b"].map(|order| sandbox.json(&format!("select rows_{order}.csv --repeats 1")));
    assert_eq!(one["selected"], other["selected"]);
}

#[test]
fn a_panel_of_wavelengths_has_no_neighbours() {
    let result = select(&case("spectra-neighbours"), "spectra.csv");
    let wavelengths: Vec<u32> = names(&result).iter().map(|name| name[2..].parse().unwrap()).collect();
    assert!(
        wavelengths.windows(2).all(|pair| pair[1] - pair[0] > 4),
        "{wavelengths:?}"
    );
    assert_eq!(result["better_than_chance"], true);
}

#[test]
fn a_stand_ins_correlation_is_the_whole_files() {
    // `b` follows `a` in one glitch and opposes it in another.
    let mut random = Random::new("stand-in", &[]);
    let mut text = "a,b,class\n300,300,0\n300,-300,1\n".to_owned();
    for row in 0..6000 {
        text += &format!(
            "{:.2},{:.2},{}\n",
            (2 * (row % 2)) as f64 + random.normal(),
            random.normal(),
            row % 2
        );
    }
    let sandbox = Sandbox::new();
    sandbox.write("data.csv", text);
    let result = sandbox.json("select data.csv --max-features 1 --repeats 1 --model additive");
    assert_eq!(
        [&result["features"][0]["name"], &result["features"][0]["stand_in"]],
        [&json!("a"), &Value::Null]
    );
}

#[test]
fn a_subject_in_the_sample_sheet_groups_the_rows() {
    let result = select(
        &case("subject-in-sample-sheet"),
        "abundances.csv --sample-sheet sheet.csv",
    );
    assert_at_chance(&result, "grouped");
    assert!(
        result["verdict"].to_string().contains("grouped by `subject`"),
        "{result}"
    );
}

#[test]
fn random_walks_are_no_better_than_chance() {
    let sandbox = case("time-order");
    let result = sandbox.json("select past.csv");
    assert_at_chance(&result, "blocked");
    let overridden = select(&sandbox, "past.csv --split random");
    assert!(overridden["split"] == "random" && number(&overridden["accuracy"]) > 0.85);
    assert!(
        overridden["verdict"]
            .to_string()
            .contains("Caution: Neighbouring rows are not independent")
    );
}

#[test]
fn with_two_groups_each_is_tested_on_the_other() {
    let sandbox = case("two-groups");
    for model in ["auto", "knn"] {
        let result = sandbox.json(&format!(
            "select two_sites.csv --group site --model {model} --out {model}"
        ));
        assert_eq!((&result["folds"], &result["split"]), (&json!(2), &json!("grouped")));
        assert!(number(&result["accuracy"]) > 0.6, "{result}");
    }
}
