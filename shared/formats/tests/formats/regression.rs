//! A label that is a continuous target.

use swarmsift_data::Task;
use swarmsift_formats::{MemoryTable, ReadOptions, Series};

use crate::support::*;

fn with_target(rows: usize, target: impl Fn(usize) -> String) -> String {
    table("a,b,sugar", rows, |row| {
        format!("{}.25,{}.5,{}", row * 7 % rows, row * 13 % rows, target(row))
    })
}

fn task(rows: usize, target: impl Fn(usize) -> String, arguments: &str) -> Task {
    load(with_target(rows, target), arguments).dataset.task()
}

#[test]
fn a_continuous_label_is_recognised_aloud() {
    let loaded = load(with_target(40, |row| format!("{row}.5")), "");
    assert_eq!(
        loaded.dataset.samples().targets().response.as_ref().unwrap()[..2],
        [0.5, 1.5]
    );
    assert_says(
        &loaded.summary().spelt(),
        &["a continuous target", "regression", "--task"],
    );
    assert_eq!(task(40, |row| (900 + row * row).to_string(), ""), Task::Regression);
    let age = |row: usize| (18 + row % 35 + row / 35 % 31).to_string();
    assert_eq!(task(5000, age, ""), Task::Regression);
}

#[test]
fn a_few_levels_stay_classes_and_the_task_overrides_either() {
    let grade = |row: usize| (3 + row % 7).to_string();
    assert_eq!(task(70, grade, ""), Task::Classification);
    assert_eq!(task(70, grade, "--task regression"), Task::Regression);
    assert_eq!(task(300, |row| (row % 100).to_string(), ""), Task::Classification);
    let dose = |row: usize| format!("{}.5", row % 8);
    assert_eq!(task(40, dose, ""), Task::Regression);
    assert_eq!(task(40, dose, "--task classification"), Task::Classification);
}

#[test]
fn the_last_of_a_series_of_measurements_is_not_assumed_to_be_the_target() {
    let series = with_target(40, |row| format!("{row}.5")).replace("a,b,sugar", "s1,s2,s3");
    assert_refused(&series, "", &["`s3`", "--task"]);
    assert_eq!(load(&series, "--label s3").dataset.task(), Task::Regression);
}

#[test]
fn a_bad_target_is_named() {
    let with_cell = |cell: &str| with_target(40, |row| if row == 3 { cell.to_owned() } else { format!("{row}.5") });
    assert_refused(with_cell("inf"), "", &["line 5", "is infinite"]);
    assert_refused(with_cell("pending"), "", &["line 5", "`pending`", "--missing"]);
    assert_eq!(load(with_cell(""), "").reading.dropped_rows, 1);
    for (cell, cause) in [
        ("2.5", "is constant"),
        ("", "missing in every row"),
        ("high", "holds text"),
    ] {
        assert_refused(
            with_target(40, |_| cell.to_owned()),
            "--task regression --label sugar",
            &["`sugar`", cause],
        );
    }
}

#[test]
fn whole_numbers_in_memory_are_a_target_unless_they_are_codes() {
    let task = |label: Vec<f64>| {
        let values = ndarray::Array2::from_shape_fn((label.len(), 1), |(row, _)| row as f64);
        let table = MemoryTable::from_matrix(values.view()).with_label(Series::numbers("y", &label[..]));
        table.load(&ReadOptions::default()).unwrap().dataset.task()
    };
    assert_eq!(
        task((0..30).map(|row| f64::from(25 + row * 3)).collect()),
        Task::Regression
    );
    assert_eq!(
        task((0..12).map(|row| f64::from(row % 10)).collect()),
        Task::Classification
    );
}
