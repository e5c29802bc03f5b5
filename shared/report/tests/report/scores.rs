//! The scores beside accuracy, the predictions behind them, and the scores of judges, fronts and sweeps.

use swarmsift_data::{Targets, Task};
use swarmsift_stats::{Confusion, Residuals};
use swarmsift_study::{Evaluation, FrontMember, Judgement, PackedPredictions, RunId, SweptValue};
use swarmsift_types::{ModelSpec, Predictions, Score};

use crate::support::{TestStudy, design, finished, run};

fn numbers(fields: Vec<String>) -> Vec<f64> {
    let rounded = |field: &String| (field.parse::<f64>().unwrap() * 1e6).round() / 1e6;
    fields.iter().map(rounded).collect()
}

/// The expected values are scikit-learn's.
#[test]
fn scores_are_of_the_positive_class_or_macro_averages() {
    let scores = |classes: usize, positive, cells: &[(u32, u32, u32)]| {
        let mut design = design(&["x"], &["a"], 1);
        let entry = &mut design.datasets[0];
        entry.classes = (0..classes).map(|class| format!("c{class}")).collect();
        (entry.class_counts, entry.positive) = ((0..classes).map(|class| 10 - class).collect(), positive);
        let mut confusion = Confusion::new(classes);
        for &(truth, predicted, rows) in cells {
            (0..rows).for_each(|_| confusion.record(truth, predicted));
        }
        let mut run = run(0, 1);
        run.result.evaluation = Evaluation::Confusion(confusion);
        let study = TestStudy::new(design, |_| finished(run.clone()));
        study.report();
        let row = study.rows("runs.csv").remove(0);
        let scores = ["sensitivity", "specificity", "precision", "f1"].map(|name| row[name].clone());
        (row["positive_class"].clone(), numbers(scores.into()))
    };
    let two = [(0, 0, 8), (0, 1, 2), (1, 0, 1), (1, 1, 3)];
    assert_eq!(scores(2, None, &two), ("c1".into(), vec![0.75, 0.8, 0.6, 0.666667]));
    assert_eq!(
        scores(2, Some(0), &two),
        ("c0".into(), vec![0.8, 0.75, 0.888889, 0.842105])
    );
    let three = [(0, 0, 3), (0, 1, 1), (1, 1, 4), (2, 0, 2)];
    assert_eq!(
        scores(3, None, &three),
        (String::new(), vec![0.583333, 0.833333, 0.466667, 0.518519])
    );
}

#[test]
fn a_judge_gets_its_own_scores_tests_tables_and_predictions() {
    let mut design = design(&["x"], &["a", "b"], 6);
    design.judges = vec![ModelSpec::knn(1).into(), ModelSpec::NaiveBayes.into()];
    let study = TestStudy::new(design, |id| finished(run(80 + id.algorithm, 2)));
    let predictions = PackedPredictions::new(&[Predictions::Classes {
        labels: vec![1; 6],
        probabilities: Some([0.25, 0.75].repeat(6)),
    }]);
    study.judge(1, |id| {
        Some(Judgement {
            evaluation: run(70 - 10 * id.algorithm, 2).result.evaluation,
            auc: Some(0.5),
            predictions: predictions.clone(),
        })
    });
    let summary = study.report();
    assert!(
        summary.judges[1]
            .answer
            .starts_with("On x, a has the highest mean accuracy, 70.0%, 10.0 points above")
    );
    assert!(
        summary
            .caveats
            .iter()
            .any(|caveat| caveat.ends_with("from a judge: knn k=1 (12 runs)."))
    );
    assert_eq!(study.compared("accuracy", "verdict"), ["loss"]);
    let test = study.rows("judge-comparisons.csv").remove(0);
    assert_eq!(
        ["judge", "metric", "p", "verdict"].map(|name| &test[name]),
        ["naive-bayes", "accuracy", "0.03125", "win"]
    );
    assert_eq!(study.column("judges.csv", "auc"), ["0.5"; 12]);
    assert_eq!(
        numbers(study.column("tables/judges.csv", "accuracy by naive-bayes")),
        [0.7, 0.6]
    );
    assert!(
        study
            .text("tables/judge-naive-bayes-auc.tex")
            .contains("Judge naive-bayes. x: AUC")
    );

    let (rows, splits) = (
        study.rows("predictions/judge-naive-bayes/x.csv"),
        study.rows("splits/x.csv"),
    );
    assert_eq!(rows.len(), 12 * 6);
    for fields in rows {
        let row: usize = fields["row"].parse().unwrap();
        assert_eq!(splits[row][&format!("seed_{}", fields["seed"])], "test");
        let written = ["actual", "predicted", "p_no", "p_yes"].map(|name| &fields[name]);
        assert_eq!(written, [["no", "yes"][row % 2], "yes", "0.25", "0.75"]);
    }
    assert!(!study.path().join("predictions/x.csv").exists(), "these runs kept none");
}

#[test]
fn hypervolume_and_igd_are_tested_on_training_and_test_rows() {
    // b is better on the training rows, and a on the test rows.
    let study = TestStudy::new(design(&["x"], &["a", "b"], 6), |id| {
        let (mut run, [error, test_error]) = (run(80, 3), [[0.3, 0.4], [0.2, 0.6]][id.algorithm as usize]);
        let (fitness, size) = (error, 3);
        run.detail.front = vec![FrontMember {
            selected: vec![0, 1, 2],
            score: Score { fitness, error, size },
            test_error: Some(test_error),
        }];
        finished(run)
    });
    study.report();
    for (metric, means, verdict) in [
        ("search_hypervolume", [0.35, 0.4], "loss"),
        ("held_out_hypervolume", [0.3, 0.2], "win"),
        ("search_igd", [0.1, 0.0], "loss"),
        ("held_out_igd", [0.0, 0.2], "win"),
    ] {
        assert_eq!(numbers(study.column("tables/hypervolume.csv", metric)), means);
        assert_eq!(study.compared(metric, "verdict"), [verdict]);
    }
    assert_eq!(study.rows("front-indicators.csv").len(), 12);
}

#[test]
fn kept_features_do_not_count_as_stable() {
    let mut design = design(&["x"], &["a"], 4);
    design.datasets[0].keep = vec![0, 3];
    let study = TestStudy::new(design, |id| {
        let (mut run, mut selected) = (run(80, 3), vec![0, 3, [1, 2, 4, 5][id.seed_index as usize]]);
        selected.sort_unstable();
        run.result.searches[0].selected = selected;
        finished(run)
    });
    study.report();
    assert_eq!(numbers(study.column("tables/stability.csv", "stability")), [-0.333333]);
    assert!(study.column("tables/stability.csv", "most_chosen")[0].starts_with("x1 (25%)"));
}

#[test]
fn swept_values_are_columns_and_each_setting_has_a_plot() {
    let labels = ["s alpha=2 k=1", "s alpha=2 k=3", "s alpha=-1 k=1", "s alpha=-1 k=3"];
    let mut design = design(&["x"], &labels, 2);
    for config in &mut design.algorithms {
        let swept = |(key, value): (&str, &str)| SweptValue {
            key: key.into(),
            value: value.into(),
            of_fitness: key == "k",
        };
        config.swept = config
            .label
            .split(' ')
            .filter_map(|word| word.split_once('='))
            .map(swept)
            .collect();
    }
    let study = TestStudy::new(design, |id| finished(run(80 + id.algorithm + id.seed_index, 1)));
    study.report();
    let has_band = study
        .text("figures/sweep-param_alpha-accuracy.svg")
        .contains("fill-opacity");
    assert!(has_band, "a mean over the other swept setting has a standard error too");
    for file in [
        "runs.csv",
        "times.csv",
        "tables/accuracy.csv",
        "figures/sweep-param_alpha-size.csv",
    ] {
        let mut values = study.column(file, "param_alpha");
        values.sort();
        let each = if file.contains('/') { 2 } else { 4 };
        assert_eq!(values, [["-1"].repeat(each), ["2"].repeat(each)].concat(), "{file}");
    }
    assert_eq!(study.compared("accuracy", "b_fitness_k"), ["3", "1", "3"]);
    assert!(
        study
            .text("figures/sweep-fitness_k-accuracy.svg")
            .contains("k of the fitness")
    );
}

#[test]
fn a_continuous_target_is_reported_by_r2_rmse_and_mae() {
    let mut design = design(&["x", "y", "z"], &["a", "b", "c"], 2);
    for entry in &mut design.datasets {
        (entry.task, entry.classes, entry.class_counts) = (Task::Regression, Vec::new(), Vec::new());
    }
    let targets = Targets::continuous((0..20).map(f64::from).collect());
    let study = TestStudy::with_targets(design, &targets, |id: RunId| {
        let mut run = run(0, 2);
        run.result.evaluation = Evaluation::Residuals(Residuals {
            rows: 4,
            squared_error: 16.0 + 20.0 * f64::from(id.algorithm),
            absolute_error: 6.0,
            mean: 0.0,
            total_squares: 80.0,
        });
        finished(run)
    });
    let summary = study.report();
    assert!(
        summary
            .answer
            .starts_with("Over 3 datasets, a ranks first with a mean R² of 0.800, 0.25 above"),
        "{summary}"
    );
    assert!(
        study
            .text("runs.csv")
            .starts_with("dataset,algorithm,seed,r2,rmse,mae,fitness,")
    );
    assert!(study.text("runs.csv").contains("\nx,a,0,0.8,2,1.5,"));
    assert_eq!(study.compared("rmse", "a12"), ["1"; 6]);
    assert!(
        !study
            .text("report.html")
            .replace("accuracy\"", "")
            .to_lowercase()
            .contains("accura")
    );
}
