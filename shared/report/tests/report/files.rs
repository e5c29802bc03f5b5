//! What the files hold.

use swarmsift_report::ReportFilter;
use swarmsift_study::Protocol;

use crate::support::{TestStudy, design, finished, run, with_front_and_migrations};

#[test]
fn runs_are_listed_in_plan_order_without_times() {
    let mut design = design(&["x"], &["a"], 0);
    design.seeds = vec![7, 3];
    let study = TestStudy::new(design, |id| finished(run(100 - 50 * id.seed_index, 3)));
    study.report();
    assert_eq!(
        study.text("runs.csv"),
        "dataset,algorithm,seed,accuracy,balanced_accuracy,macro_f1,mcc,fitness,search_error,size,evaluations,protocol,estimate,\
         reconstructed,selected,sensitivity,specificity,precision,f1,auc,positive_class\n\
         x,a,7,1,1,1,1,0.125,0.0625,3,30,holdout,held out,false,0 1 2,1,1,1,1,,yes\n\
         x,a,3,0.5,0.5,0.5,0,0.125,0.0625,3,30,holdout,held out,false,0 1 2,0.5,0.5,0.5,0.5,,yes\n"
    );
    assert_eq!(
        study.text("times.csv"),
        "dataset,algorithm,seed,seconds\nx,a,7,0.5\nx,a,3,0.5\n"
    );
    assert_eq!(
        study.column("features/x.csv", "chosen by a"),
        ["2", "2", "2", "0", "0", "0"]
    );
    assert!(study.text("splits/x.csv").starts_with("seed_7,seed_3\n"));
}

#[test]
fn splits_cover_other_fold_counts_and_shuffled_labels() {
    let mut design = design(&["x"], &["a", "b"], 2);
    design.algorithms[1].fitness.folds = 2.into();
    design.validation.shuffle_labels = true;
    let study = TestStudy::new(design, |_| None);
    study.report();
    let sorted = |name| {
        let mut column = study.column(name, "seed_1");
        column.sort();
        column.concat()
    };
    assert_eq!(sorted("splits/x.csv"), format!("00011122233344{}", "test".repeat(6)));
    assert_eq!(
        sorted("splits/2-folds/x.csv"),
        format!("00000001111111{}", "test".repeat(6))
    );
    assert_eq!(sorted("splits/shuffled-labels/x.csv"), "00000000001111111111");
}

#[test]
fn nested_cross_validation_takes_the_interval_for_new_rows_from_its_folds() {
    let mut design = design(&["x"], &["a"], 2);
    (design.validation.protocol, design.validation.outer_folds) = (Protocol::NestedCv, 2);
    let study = TestStudy::new(design, |_| {
        let mut whole = run(80, 3);
        whole
            .result
            .searches
            .splice(0..0, [70, 90].map(|correct| run(correct, 1).result.searches.remove(0)));
        finished(whole)
    });
    study.report();
    assert_eq!(
        study.column("outer-folds.csv", "accuracy"),
        ["0.7", "0.9", "0.7", "0.9"]
    );
    assert_eq!(
        [
            study.column("runs.csv", "evaluations"),
            study.column("runs.csv", "size")
        ],
        [["90"; 2], ["3"; 2]]
    );
    // Four scores with an sd of 0.1155, as many test as training rows, and t = 3.182.
    let high: f64 = study.column("tables/intervals.csv", "new_rows_high")[0]
        .parse()
        .unwrap();
    assert!((high - 0.8 - 3.182_446 * (0.04_f64 / 3.0 * 1.25).sqrt()).abs() < 1e-6);
}

#[test]
fn every_figure_and_table_has_its_formats_and_stale_ones_go() {
    let study = TestStudy::new(design(&["x", "y"], &["a", "b", "c"], 2), |id| {
        finished(with_front_and_migrations(run(80 + id.seed_index, 3)))
    });
    study.report();
    assert_eq!(study.files("svg").len(), 2 * 19 + 4 + 2);
    let page = study.text("report.html");
    for file in study.files("svg").iter().chain(&study.files("tex")) {
        assert!(file.with_extension("csv").is_file());
        assert!(page.contains(&format!(
            "href=\"{}\"",
            file.strip_prefix(study.path()).unwrap().display()
        )));
    }
    assert!(
        study
            .files("svg")
            .iter()
            .all(|svg| std::fs::read(svg.with_extension("pdf")).unwrap().starts_with(b"%PDF-"))
    );
    assert_eq!(
        study.column("figures/x/convergence-by-evaluations.csv", "fitness")[..3],
        ["0.5", "0.25", "0.125"]
    );
    assert_eq!(study.column("tables/exploration.csv", "exploration"), ["0.5"; 6]);
    let volume: f64 = study.column("tables/hypervolume.csv", "search_hypervolume")[0]
        .parse()
        .unwrap();
    assert!((volume - (0.5 * 5.0 / 6.0 + 0.25 * 0.5)).abs() < 1e-12);
    assert_eq!(study.column("figures/x/routes-a.csv", "accepted"), ["2", "0"]);
    assert_eq!(study.column("figures/x/islands-a.csv", "island"), ["0", "1"]);
    assert_eq!(
        (study.rows("fronts.csv").len(), study.rows("migrations.csv").len()),
        (24, 24)
    );

    std::fs::write(study.path().join("figures/mine.svg"), "").unwrap();
    study
        .try_report(&ReportFilter {
            datasets: vec!["x".to_owned()],
            ..ReportFilter::default()
        })
        .unwrap();
    let exists = [
        "figures/mine.svg",
        "figures/x",
        "figures/y",
        "splits/y.csv",
        "tables/friedman.tex",
    ]
    .map(|name| study.path().join(name).exists());
    assert_eq!(exists, [true, true, false, false, false]);
}

#[test]
fn a_large_sweep_draws_the_control_and_the_most_accurate() {
    let labels: Vec<String> = (0..45).map(|index| format!("v{index}")).collect();
    let labels: Vec<&str> = labels.iter().map(String::as_str).collect();
    let study = TestStudy::new(design(&["x"], &labels, 1), |id| finished(run(50 + id.algorithm, 1)));
    study.report();
    assert_eq!(
        study.column("figures/x/box-accuracy.csv", "algorithm"),
        [&labels[..1], &labels[6..]].concat()
    );
    assert_eq!(study.rows("tables/accuracy.csv").len(), 45);
    assert!(study.text("tables/accuracy.tex").contains("(part 2 of 2)"));
}
