//! What the report concludes.

use swarmsift_data::Targets;
use swarmsift_report::{ReportFilter, Summary};
use swarmsift_store::Change;
use swarmsift_study::{HolmFamily, Protocol, RunId, Test};
use swarmsift_types::{Settings, Stop};

use crate::support::{TestStudy, design, finished, run};

/// Each algorithm is five points better than the one before, with one feature more.
fn staircase(id: RunId) -> Option<Change> {
    finished(run(70 + 5 * id.algorithm + id.seed_index % 3, 1 + id.algorithm))
}

fn warns(summary: &Summary, words: &str) -> bool {
    summary.caveats.iter().any(|caveat| caveat.contains(words))
}

#[test]
fn the_answer_says_who_won_by_how_much_and_under_which_protocol() {
    let summary = TestStudy::new(design(&["wine"], &["old", "new"], 9), staircase).report();
    assert_eq!(
        summary.answer,
        "On wine, new has the highest mean accuracy, 76.0% with 2.0 of 6 features, 5.0 points above the control old; the \
         difference is significant (Wilcoxon signed-rank, Holm-adjusted p = 0.004). Accuracy is held out: it comes from 30% \
         of the rows, which the search never saw (holdout, 9 seeds)."
    );
    assert!(summary.caveats.is_empty());
    let row = summary
        .to_string()
        .lines()
        .find(|line| line.starts_with("new"))
        .unwrap()
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    assert_eq!(row, "new 76.00 ± 0.87 + 0.004 2.0 ± 0.0 − 0.004 0.1250 ± 0.0000");
}

#[test]
fn a_lead_that_may_not_hold_on_new_rows_is_qualified() {
    let uneven = |id: RunId| finished(run(70 + id.algorithm * if id.seed_index == 0 { 20 } else { 1 }, 1));
    let summary = TestStudy::new(design(&["wine"], &["old", "new"], 9), uneven).report();
    assert!(summary.answer.contains("significant on these rows") && summary.answer.contains("includes zero"));
}

#[test]
fn identical_runs_tie_with_a_p_value_of_one() {
    let study = TestStudy::new(design(&["wine"], &["a", "b"], 30), |_| finished(run(90, 2)));
    assert!(
        study
            .report()
            .answer
            .starts_with("On wine, a and b share the highest mean accuracy, 90.0%; ")
    );
    assert_eq!(study.column("comparisons.csv", "p_holm"), ["1"; 10]);
    assert!(
        study
            .files("csv")
            .iter()
            .chain(&study.files("svg"))
            .all(|file| !std::fs::read_to_string(file).unwrap().contains("NaN"))
    );
}

#[test]
fn many_datasets_are_ranked_and_tested_together() {
    let study = TestStudy::new(
        design(&["a", "b", "c", "d", "e", "f", "g"], &["old", "mid", "new"], 7),
        staircase,
    );
    let answer = study.report().answer;
    assert!(answer.starts_with(
        "Over 7 datasets, new ranks first with a mean accuracy of 80.9%, 10.0 points above the control old;"
    ));
    assert!(
        answer.contains("better on 7 of the datasets and worse on none, and across datasets its lead is significant")
    );
    assert_eq!(study.column("tables/ranks.csv", "accuracy_rank"), ["1", "2", "3"]);
    assert_eq!(study.column("tables/ranks.csv", "share_rank"), ["3", "2", "1"]);
    assert_eq!(
        study.column("tables/standings.csv", "accuracy_control_losses"),
        ["7", "7", ""]
    );
    assert!(
        study
            .text("tables/size.tex")
            .contains("\\midrule\n+/=/$-$ & Mean & -- & 0/0/7 & 0/0/7 \\\\\n\\bottomrule")
    );
    assert_eq!(study.column("tables/win-tie-loss.csv", "f1_control_losses"), ["7", "7"]);
    // Nemenyi's critical difference is 1.25 here, so it parts only the first from the last.
    assert_eq!(
        study.column("figures/critical-difference-accuracy-nemenyi.csv", "differ"),
        ["false", "true", "false"]
    );
    assert_eq!(
        study.column("figures/critical-difference-accuracy.csv", "differ"),
        ["true"; 3]
    );
    assert!(
        study
            .text("tables/accuracy.tex")
            .contains(r"a & Mean & 70.86 & 75.86\rlap{\textsuperscript{+}} & \textbf{80.86}\rlap")
    );
}

#[test]
fn the_filter_sets_the_family_the_control_and_the_test() {
    let study = TestStudy::new(design(&["x", "y"], &["a", "b", "c"], 7), staircase);
    let adjusted = |filter: ReportFilter| {
        study.try_report(&filter).unwrap();
        study.compared("accuracy", "p_holm")
    };
    let names = |names: &str| vec![names.to_owned()];
    // Seven pairs that all agree have p = 1/64.
    assert_eq!(adjusted(ReportFilter::default()), ["0.03125"; 4]);
    assert_eq!(
        [study.compared("accuracy", "verdict"), study.compared("size", "verdict")],
        [["loss"; 4], ["win"; 4]]
    );
    assert_eq!(study.compared("size", "a12"), ["1"; 4]);
    assert_eq!(
        adjusted(ReportFilter {
            family: Some(HolmFamily::AllPairs),
            ..ReportFilter::default()
        }),
        ["0.046875"; 6]
    );
    assert_eq!(
        adjusted(ReportFilter {
            family: Some(HolmFamily::AllDatasets),
            ..ReportFilter::default()
        }),
        ["0.0625"; 4]
    );
    assert_eq!(
        adjusted(ReportFilter {
            algorithms: names("c,b"),
            datasets: names("y"),
            ..ReportFilter::default()
        }),
        ["0.015625"]
    );
    assert_eq!(
        [study.compared("accuracy", "a"), study.compared("accuracy", "verdict")],
        [["c"], ["win"]]
    );
    adjusted(ReportFilter {
        control: Some("b".to_owned()),
        test: Some(Test::RankSum),
        ..ReportFilter::default()
    });
    assert_eq!(study.compared("accuracy", "verdict"), ["win", "loss", "win", "loss"]);
    assert_eq!(study.compared("accuracy", "test"), ["rank-sum"; 4]);

    let error = study
        .try_report(&ReportFilter {
            datasets: names("z"),
            ..ReportFilter::default()
        })
        .unwrap_err();
    assert!(error.is_bad_input() && error.to_string().starts_with("the study has no dataset `z`; "));
}

#[test]
fn a_partial_study_says_what_is_missing_and_pairs_by_seed() {
    let study = TestStudy::new(design(&["x", "y"], &["a", "b", "broken"], 8), |id| {
        match (id.dataset, id.algorithm, id.seed_index) {
            (_, 2, _) => Some(Change::Failed {
                reason: "division\nby zero".to_owned(),
            }),
            (0, 0, 0) | (0, 1, 7) | (1, 1, _) => None,
            _ => staircase(id),
        }
    });
    let summary = study.report();
    assert!(summary.answer.starts_with("Incomplete: 22 of 48 runs. On x, b has"));
    assert!(warns(
        &summary,
        "Missing 10 of 48 runs: a on x (1), b on x (1) and b on y (8)."
    ));
    assert!(warns(&summary, "16 runs failed") && warns(&summary, "broken on x, seed 0: division by zero"));
    assert!(warns(&summary, "leaves out y and broken."));
    assert_eq!(
        ["pairs", "dropped", "p"].map(|column| study.compared("accuracy", column)),
        [["6"], ["2"], ["0.03125"]]
    );
    assert_eq!(
        (study.rows("runs.csv").len(), study.rows("failures.csv").len()),
        (22, 16)
    );
}

#[test]
fn a_study_with_no_runs_one_run_or_one_algorithm_still_reports() {
    let empty = TestStudy::new(design(&["x"], &["a", "b"], 3), |_| None);
    assert!(
        empty.report().answer.starts_with("No run has finished")
            && empty.text("report.html").contains("Missing 6 of 6 runs")
    );
    let single = TestStudy::new(design(&["x"], &["a"], 1), staircase).report();
    assert!(
        single
            .answer
            .starts_with("On x, a has a mean accuracy of 70.0% with 1.0 of 6 features.")
    );
    assert_eq!(
        serde_json::to_value(&single).unwrap()["results"][0]["accuracy"]["sd"],
        serde_json::Value::Null
    );
}

#[test]
fn fitness_is_never_compared_across_settings() {
    let mut mixed = design(&["x", "y"], &["a", "b", "c"], 7);
    mixed.algorithms[2].fitness.alpha = 0.5;
    let study = TestStudy::new(mixed, staircase);
    assert!(warns(&study.report(), "different fitness settings"));
    assert_eq!(study.compared("fitness", "b"), ["b", "b"]);
    assert!(
        !study.text("tables/fitness.tex").contains("textbf") && !study.text("tables/ranks.csv").contains("fitness")
    );
    let drawn = |number| {
        study
            .column(&format!("figures/x/convergence-by-iteration-{number}.csv"), "algorithm")
            .concat()
    };
    assert_eq!([drawn(1), drawn(2)], ["aaabbb", "ccc"]);
}

#[test]
fn under_nested_cv_both_accuracies_have_an_interval_for_new_rows_around_the_pooled_difference() {
    let mut nested = design(&["x"], &["a", "b"], 3);
    nested.validation.protocol = Protocol::NestedCv;
    let study = TestStudy::new(nested, |id| {
        let mut pooled = run(90 - 10 * id.algorithm, 2);
        let folds = [0, 1].map(|fold| {
            run(80 + fold * id.seed_index * (1 - id.algorithm), 2)
                .result
                .searches
                .remove(0)
        });
        pooled.result.searches.splice(..0, folds);
        finished(pooled)
    });
    study.report();
    for metric in ["accuracy", "balanced_accuracy"] {
        let [low, high] =
            ["new_rows_low", "new_rows_high"].map(|end| study.compared(metric, end)[0].parse::<f64>().unwrap());
        assert!(
            low < high && ((low + high) / 2.0 - 0.1).abs() < 1e-9,
            "{metric}: {low} to {high}"
        );
    }
}

#[test]
fn algorithms_of_one_colour_are_not_drawn_as_bars() {
    let study = TestStudy::new(design(&["x"], &["a", "b", "c", "d", "e", "f", "g", "h"], 2), |_| {
        finished(run(80, 2))
    });
    let has_cell_values = |labels: &str| {
        study
            .try_report(&ReportFilter {
                algorithms: vec![labels.to_owned()],
                ..ReportFilter::default()
            })
            .unwrap();
        study.text("figures/x/features.svg").matches(">100<").count() > 1
    };
    assert_eq!([has_cell_values("a,b"), has_cell_values("a,h")], [false, true]);
}

#[test]
fn unequal_evaluations_and_too_few_seeds_are_pointed_out() {
    let report = |stop| {
        let shorter = |id: RunId| {
            let mut run = run(80, 1);
            if id.algorithm == 1 {
                (run.result.searches[0].evaluations, run.result.searches[0].stop) = (3, stop);
            }
            finished(run)
        };
        TestStudy::new(design(&["x"], &["a", "b"], 5), shorter).report()
    };
    assert!(warns(
        &report(Stop::Budget),
        "a run took from 3 (b) to 30 (a). A budget in evaluations"
    ));
    assert!(
        warns(&report(Stop::Finished), "methods that finish early")
            && warns(&report(Stop::Finished), "at least 6 seeds")
    );
}

#[test]
fn a_backward_elimination_that_the_budget_stopped_is_pointed_out() {
    let is_noted = |name: &str, stop| {
        let mut design = design(&["x"], &["a", "b"], 2);
        design.algorithms[1].settings.name = name.to_owned();
        let stopped = |_: RunId| {
            let mut run = run(80, 1);
            run.result.searches[0].stop = stop;
            finished(run)
        };
        warns(&TestStudy::new(design, stopped).report(), "On x the budget stopped sbs")
    };
    assert!(is_noted("sbs", Stop::Budget));
    assert!(!is_noted("sbs", Stop::Finished) && !is_noted("gwo", Stop::Budget));
}

#[test]
fn a_split_table_keeps_each_p_value_beside_its_rank() {
    let design = design(&["x", "y", "z"], &["a", "a rival with a long name", "c"], 2);
    let study = TestStudy::new(design, |id| finished(run(80 + id.algorithm, 1)));
    study.report();
    let source = study.text("tables/ranks-classification.tex");
    let headers = Vec::from_iter(source.lines().filter(|line| line.starts_with("Algorithm &")));
    assert!(headers.len() > 1, "{source}");
    assert!(headers.iter().all(|line| line.ends_with(r"& p \\")), "{source}");
}

#[test]
fn optimism_and_reconstruction_go_wherever_the_results_do() {
    let mut design = design(&["x", "y", "z"], &["a", "b", "schoa"], 2);
    design.validation.protocol = Protocol::CvOnly;
    design.algorithms[2].settings = Settings::new("schoa");
    let study = TestStudy::new(design, staircase);
    let printed = study.report().to_string();
    assert!(
        printed.contains("optimistic") && printed.contains("schoa†") && !study.text("report.html").contains("held out")
    );
    for file in study.files("svg").iter().chain(&study.files("tex")) {
        let text = std::fs::read_to_string(file).unwrap();
        assert!(
            !text.contains("schoa") || text.contains("Reconstructed"),
            "{}",
            file.display()
        );
    }
    for name in [
        "runs.csv",
        "comparisons.csv",
        "tables/accuracy.csv",
        "figures/x/box-accuracy.csv",
    ] {
        assert!(study.column(name, "estimate").iter().all(|label| label == "optimistic"));
        assert_eq!(study.column(name, "reconstructed").last().unwrap(), "true");
    }
    assert!(study.compared("accuracy", "new_rows_low").iter().all(String::is_empty));
}

#[test]
fn algorithms_of_one_mean_rank_share_first_place_whatever_their_means() {
    let correct = |id: RunId| [[90, 80], [70, 72]][id.dataset as usize][id.algorithm as usize];
    let study = TestStudy::new(design(&["x", "y"], &["a", "b"], 2), |id| finished(run(correct(id), 1)));
    let answer = study.report().answer;
    let expected = "Over 2 datasets, a and b share first place with a mean rank of 1.50, and a has a mean accuracy of 80.0%, 4.0 points above b;";
    assert!(answer.starts_with(expected), "{answer}");
}

#[test]
fn the_headline_gives_the_share_that_groups_really_hold_out() {
    let groups = (0..20).map(|row| row / 5).collect();
    let mut targets = Targets::of_classes((0..20).map(|row| row % 2).collect(), 2);
    targets.groups = Some(groups);
    let report = |protocol| {
        let mut design = design(&["x"], &["a"], 3);
        design.validation.protocol = protocol;
        TestStudy::with_targets(design, &targets, staircase).report().answer
    };
    let answer = report(Protocol::Holdout);
    assert!(
        answer.contains("from 25% of the rows") && answer.contains("groups kept whole"),
        "{answer}"
    );
    assert!(report(Protocol::NestedCv).contains("from 4 outer folds"));
}

#[test]
fn a_dataset_that_is_given_twice_is_pointed_out() {
    let mut design = design(&["x", "y"], &["a", "b"], 2);
    assert!(!warns(&TestStudy::new(design.clone(), staircase).report(), "twice"));
    design.datasets[1].digest = design.datasets[0].digest;
    assert!(warns(&TestStudy::new(design, staircase).report(), "twice: y (as x)"));
}
