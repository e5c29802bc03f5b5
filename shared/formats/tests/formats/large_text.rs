//! Delimited text that is large enough to be read in blocks, on several threads.

use crate::support::*;

const ROWS: usize = 9000;

/// About 3 MB. `note` gives each row's first cell, and every thousandth row has a new level.
fn large(note: impl Fn(usize) -> String) -> String {
    let padding = " ".repeat(300);
    table("note,x,level,class", ROWS, |row| {
        format!("{},{row}.5,{padding}l{},{}", note(row), row / 1000, CLASSES[row % 3])
    })
}

#[track_caller]
fn assert_is_whole(text: &str, arguments: &str) -> swarmsift_formats::Loaded {
    let loaded = load(text, &format!("--ignore note {arguments}"));
    let expected = (0..ROWS).map(|row| vec![row as f64 + 0.5, (row / 1000) as f64]);
    assert!(rows(&loaded).into_iter().eq(expected));
    assert_eq!(labels(&loaded), CLASSES.repeat(ROWS / 3));
    loaded
}

#[test]
fn rows_keep_their_order_and_levels_and_what_is_skipped_is_counted() {
    let skipped = |row| {
        if row % 2500 == 2000 {
            "# remark\n\nnote,x,level,class\nn"
        } else {
            "n"
        }
    };
    let text = large(|row| skipped(row).to_owned());
    for text in [text.replace('\n', "\r\n"), text] {
        assert_reports(&assert_is_whole(&text, ""), &["3 repeats", "3 comments"]);
    }
}

#[test]
fn quoted_cells_may_span_lines_wherever_a_block_ends() {
    // Read from within, the note has rows of the wrong width and an opening quote.
    assert_is_whole(
        &large(|row| format!("\"{}\"", "a,\"\"b\n".repeat(row % 80))),
        "--delimiter comma",
    );
    let huge = format!("\"{}\"", "many lines\n".repeat(200_000));
    assert_is_whole(
        &large(|row| if row == 5000 { huge.clone() } else { "n".to_owned() }),
        "",
    );
}

#[test]
fn the_first_fault_is_named_by_its_line() {
    let with = |first: &'static str, second: &'static str| {
        large(|row| match row {
            3000 => "\"two\nlines\"".to_owned(),
            6000 => first.to_owned(),
            8000 => second.to_owned(),
            _ => "n".to_owned(),
        })
    };
    assert_refused(with("a,b", "c,d"), "", &["line 6003", "5 cells"]);
    assert_refused(with("\"a", "n"), "", &["a quote on line 6003 is never closed"]);
    assert_refused(format!("title\n{}", with("n", "c,d")), "--skip 1", &["line 8004"]);
}

#[test]
fn points_in_a_late_block_decide_whether_they_group_thousands() {
    let with = |late: &str| {
        let cell = |row| match row {
            4000 => "1.200",
            8000 => late,
            _ => "7",
        };
        table("x;pad;class", ROWS, |row| {
            format!("{};{:300}1;{}", cell(row), "", CLASSES[row % 3])
        })
    };
    assert_refused(with("2.400"), "", &["line 4002", "decimals or thousands"]);
    assert_eq!(column(&load(with("2.5"), ""), 0)[4000], 1.2);
}
