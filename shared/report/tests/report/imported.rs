//! Results that were computed elsewhere.

use swarmsift_study::{ImportedResults, ImportedRow};

use crate::support::{TestStudy, design, finished, run};

/// Accuracies of 60% and a little more on these datasets: six runs on each, or one mean.
fn imported(label: &str, datasets: &[usize], are_means: bool, same_splits: bool) -> ImportedResults {
    let rows = |&dataset: &usize| {
        (0..if are_means { 1 } else { 6 }).map(move |seed| ImportedRow {
            dataset,
            seed: (!are_means).then_some(seed),
            values: [("accuracy".to_owned(), 0.6 + seed as f64 / 100.0)].into(),
            ..ImportedRow::default()
        })
    };
    ImportedResults {
        label: label.to_owned(),
        file: format!("{label}.csv"),
        are_means,
        same_splits,
        rows: datasets.iter().flat_map(rows).collect(),
        notes: Vec::new(),
    }
}

fn study() -> TestStudy {
    let mut design = design(&["x", "y", "z"], &["ours"], 6);
    design.imported = vec![
        imported("paired", &[0, 1, 2], false, true),
        imported("unpaired", &[0, 1, 2], false, false),
        imported("published", &[0, 1, 2], true, false),
        imported("partial", &[0, 2], true, false),
    ];
    TestStudy::new(design, |id| finished(run(80 + 2 * id.seed_index, 2)))
}

#[test]
fn imported_results_get_only_the_tests_that_are_valid_for_them() {
    let study = study();
    let summary = study.report();
    assert_eq!(
        [summary.planned, summary.finished, study.rows("runs.csv").len()],
        [18; 3]
    );
    let tests = study.rows("comparisons.csv");
    let seen = Vec::from_iter(
        tests
            .iter()
            .map(|test| ["metric", "b", "test", "pairs", "imported"].map(|name| &*test[name])),
    );
    let on_each = [
        ["accuracy", "paired", "signed-rank", "6", "true"],
        ["accuracy", "unpaired", "rank-sum", "0", "true"],
    ];
    assert_eq!(seen, on_each.repeat(3));
    assert!(!tests[0]["new_rows_low"].is_empty() && tests[1]["same_rows_low"].is_empty());

    // Means on some of the datasets must not shrink the ranking of the others.
    assert!(summary.answer.starts_with("Over 3 datasets, ours ranks first"));
    assert_eq!(
        study.column("tables/ranks.csv", "algorithm"),
        ["ours", "paired", "unpaired", "published"]
    );
    assert!(
        summary
            .caveats
            .iter()
            .any(|caveat| caveat.ends_with("leaves out partial‡."))
    );
    assert_eq!(
        study.column("tables/imported.csv", "control_better"),
        ["3", "3", "3", "2"]
    );
    assert_eq!(
        study.column("tables/imported.csv", "p"),
        ["0.25", "0.25", "0.25", "0.5"]
    );
}

#[test]
fn imported_results_are_marked_wherever_they_appear() {
    let study = study();
    assert!(study.report().to_string().contains("published‡"));
    for file in study.files("svg").iter().chain(&study.files("tex")) {
        let text = std::fs::read_to_string(file).unwrap();
        assert!(
            !text.contains("published") || text.contains("Imported: computed elsewhere"),
            "{}",
            file.display()
        );
    }
    let estimates = ["held out", "imported", "imported", "imported", "imported"];
    assert_eq!(study.column("tables/accuracy.csv", "estimate"), estimates.repeat(3));
    assert_eq!(study.rows("imported.csv").len(), 2 * 18 + 3 + 2);
}

#[test]
fn a_table_of_tests_leaves_out_imported_results_that_lack_its_scores() {
    let mut design = design(&["x"], &["ours", "rival"], 6);
    design.imported = vec![imported("theirs", &[0], false, false)];
    let study = TestStudy::new(design, |id| finished(run(80 + id.seed_index, 2)));
    study.report();
    assert_eq!(study.column("tables/p-values.csv", "algorithm"), ["rival", "theirs"]);
    assert_eq!(
        study.column("tables/p-values-classification.csv", "algorithm"),
        ["rival"]
    );
}
