//! The typed results.

use serde_json::Value;
use swarmsift_report::ReportFilter;
use swarmsift_report::analysis::{Metric, Verdict};
use swarmsift_store::Change;
use swarmsift_study::{HolmFamily, Test};

use crate::support::{TestStudy, design, finished, run};

/// Each algorithm is five points better than the one before, with one feature more. One run fails.
fn study() -> TestStudy {
    TestStudy::new(design(&["x", "y"], &["a", "b", "c"], 9), |id| {
        match (id.dataset, id.algorithm, id.seed_index) {
            (1, 1, 4) => Some(Change::Failed {
                reason: "no memory".to_owned(),
            }),
            _ => finished(run(70 + 5 * id.algorithm + id.seed_index % 3, 1 + id.algorithm)),
        }
    })
}

fn is_written_as(value: &Value, field: &str) -> bool {
    match value {
        Value::Null => field.is_empty(),
        Value::String(text) => text == field,
        Value::Number(number) => number.as_f64() == field.parse().ok(),
        Value::Array(items) => items.iter().map(Value::to_string).eq(field.split(' ')),
        other => field.parse::<Value>().is_ok_and(|parsed| parsed == *other),
    }
}

#[test]
fn typed_rows_hold_every_column_of_their_files() {
    let study = study();
    let results = serde_json::to_value(study.analyse()).unwrap();
    assert!(!study.path().join("generated-files.txt").exists());
    study.report();
    for (list, file, count) in [
        ("runs", "runs.csv", 53),
        ("runs", "times.csv", 53),
        ("comparisons", "comparisons.csv", 40),
        ("failures", "failures.csv", 1),
    ] {
        let (typed, written) = (results[list].as_array().unwrap(), study.rows(file));
        assert_eq!([typed.len(), written.len()], [count; 2], "{file}");
        for (typed, written) in typed.iter().zip(&written) {
            for (column, field) in written {
                let value = typed.get(column).unwrap();
                assert!(is_written_as(value, field), "{file}, {column}: {value} and {field}");
            }
        }
    }
}

#[test]
fn runs_name_their_features_and_standings_start_with_the_most_accurate() {
    let results = study().analyse();
    assert_eq!(results.runs.last().unwrap().selected_names, ["y0", "y1", "y2"]);
    let ranks = |metric| -> Vec<(&str, f64)> {
        let rows = results.standings.iter().filter(|row| row.metric == metric);
        rows.map(|row| (row.algorithm.as_str(), row.mean_rank)).collect()
    };
    assert_eq!(ranks(Metric::Accuracy), [("c", 1.0), ("b", 2.0), ("a", 3.0)]);
    assert_eq!(ranks(Metric::Share), [("a", 1.0), ("b", 2.0), ("c", 3.0)]);
    let (best, control) = (&results.standings[0], &results.standings[2]);
    assert_eq!(best.control_record.unwrap().losses, 2);
    assert_eq!((best.p_holm, best.control_verdict), (Some(1.0), Some(Verdict::Tie)));
    assert_eq!((control.control_record, control.p_holm), (None, None));
}

#[test]
fn a_filter_keeps_its_folder_name() {
    let filter = ReportFilter {
        datasets: vec!["wine".to_owned()],
        test: Some(Test::RankSum),
        family: Some(HolmFamily::AllPairs),
        ..ReportFilter::default()
    };
    assert_eq!(filter.folder_name(), "wine_rank-sum_all-pairs-3dfeff");
}
