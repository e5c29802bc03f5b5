//! What is taken as the label, the group and the features.

use serde_json::json;
use swarmsift_formats::ReadOptions;

use crate::support::*;

#[test]
fn the_label_is_asked_for_or_usually_named_or_last() {
    let text = "a,Target,b\n1,u,5\n2,v,5\n3,u,6\n4,v,6\n";
    assert_eq!(load(text, "").reading.label, "Target");
    assert_eq!(load(text, "--label b").reading.label, "b");
    assert_eq!(load(text, "--label 2").reading.label, "b");
    assert_eq!(load(text.replace("Target", "t"), "").reading.label, "b");
    assert_eq!(load(text.replace("Target", "t"), "--ignore b").reading.label, "t");
    assert_eq!(load("x,y,shape\n1,2,u\n2,1,v\n3,2,u\n", "").reading.label, "shape");
    assert_refused(text.replace(",b", ",class"), "", &["`Target`, `class`", "--label"]);
    assert_refused(text, "--label targit", &["did you mean `Target`"]);
    assert_refused(text, "--label 3", &["0 to 2"]);
    assert_refused(text, "--label b --ignore b", &["cannot also"]);
}

#[test]
fn a_number_that_is_also_a_name_is_asked_about() {
    let text = "class,2,7,9\nu,1,2,3\nv,4,5,6\n";
    assert_refused(text, "--ignore 2", &["name:2", "number:2"]);
    assert_eq!(names(&load(text, "--ignore name:2")), ["7", "9"]);
    assert_eq!(names(&load(text, "--ignore number:2")), ["2", "9"]);
    assert_eq!(names(&load(text, "--ignore 1-2")), ["9"]);
}

#[test]
fn a_continuous_or_unique_label_is_refused_with_the_likely_columns() {
    let measured = table("kind,a,b", 40, |row| format!("{},{},{}.5", row % 2, row * row, row / 2));
    assert_refused(&measured, "", &["`b`", "continuous", "`kind` (column 0, 2 values)"]);
    assert_eq!(load(&measured, "--categorical b").dataset.classes().len(), 20);
    assert_refused(
        table("kind,a,b", 40, |row| format!("{},1,s{row}", row % 2)),
        "",
        &["unique", "`kind`"],
    );
    assert_refused("a,class\n1,x\n2,x\n", "", &["only value is `x`"]);
}

#[test]
fn classes_are_sorted_as_numbers_only_if_all_are() {
    assert_eq!(
        load("a,class\n1,10\n2,9\n3,9.0\n4,-1\n5,+10\n", "").dataset.classes(),
        ["-1", "9", "10"]
    );
    assert_eq!(
        load("a,class\n1,b10\n2,b9\n3,b9\n", "").dataset.classes(),
        ["b10", "b9"]
    );
}

#[test]
fn slips_of_spelling_are_merged_aloud_and_short_codes_asked_about() {
    let loaded = load("a,class\n1,Yes\n2,yes\n3,yes \n4,no\n5,NO\n6,no\n7,yes.\n", "");
    assert_eq!(loaded.dataset.classes(), ["no", "yes"]);
    assert_says(&loaded.summary().spelt(), &["Read `Yes` as `yes`"]);

    let genotypes = "snp,class\nAA,x\nAa,y\naa,x\nAA,y\n";
    assert_refused(genotypes, "", &["line 3, column 0", "`Aa`", "--letter-case"]);
    assert_eq!(
        levels(&load(genotypes, "--letter-case distinguish"), 0),
        ["AA", "Aa", "aa"]
    );
    assert_eq!(levels(&load(genotypes, "--letter-case merge"), 0), ["AA"]);
}

#[test]
fn numbers_never_turn_into_categories_unasked() {
    let with = |cell: &str| {
        table("a,b,class", 30, |row| {
            format!(
                "{},1,{}",
                if row == 7 { cell.into() } else { (row % 2).to_string() },
                row % 3
            )
        })
    };
    for stray in ["oops", ">0.5", "1.2.3", "５"] {
        assert_refused(with(stray), "", &["line 9, column 0 (`a`)", stray, "--categorical"]);
    }
    assert_refused(with("#DIV/0!"), "", &["line 9, column 0 (`a`)", "--missing #DIV/0!"]);
    assert_eq!(levels(&load(with("more"), "--categorical a"), 0), ["0", "1", "more"]);
    assert_refused(
        table("a,class", 30, |row| format!("{}%,{}", row % 4, row % 3)),
        "",
        &["line 2", "`0%`"],
    );
    assert_refused(
        table("a,class", 30, |row| {
            format!(
                "{},{}",
                if row < 20 { "low".into() } else { format!("{row}.5") },
                row % 3
            )
        }),
        "",
        &["`low`"],
    );
    assert_refused("a,class\n1,0\n2,1\n3,0\n4,1\n5,l\n", "", &["line 6", "`l`"]);
}

#[test]
fn infinite_values_name_their_cell() {
    for value in ["inf", "-Inf", "Infinity", "1e999"] {
        assert_refused(
            format!("a,b,class\n1,2,x\n3,{value},y\n"),
            "",
            &["line 3, column 1 (`b`)", "infinite"],
        );
    }
    assert_refused("a,b,class\n1,2,x\n3,1e200,y\n", "", &["line 3", "beyond"]);
    assert_eq!(
        levels(&load("side,class\ninf,x\nsup,y\nsup,x\n", ""), 0),
        ["inf", "sup"]
    );
}

#[test]
fn ids_and_free_text_are_left_out_and_said_so() {
    let text = table("n,SampleID,remark,acid,colour,blank,class", 24, |row| {
        format!(
            "{},{},note {row},{},{},,{}",
            row + 1,
            900 - 7 * row,
            row * row,
            ["red", "blue"][row % 2],
            row % 3
        )
    });
    let loaded = load(&text, "");
    assert_eq!(names(&loaded), ["acid", "colour"]);
    assert_eq!(levels(&loaded, 1), ["blue", "red"]);
    assert_eq!(loaded.reading.row_names.as_ref().unwrap().names.len(), 24);
    assert_says(
        &loaded.summary().spelt(),
        &[
            "`n`, `SampleID` (ID)",
            "`remark` (names or free text)",
            "`blank` (empty)",
        ],
    );
    assert_eq!(
        names(&load(table("class,a,", 12, |row| format!("{},1,{row}", row % 2)), "")),
        ["a"]
    );
    assert_eq!(names(&load(&text, "--include n")), ["n", "acid", "colour"]);
}

#[test]
fn rows_without_a_label_are_dropped_and_counted() {
    let loaded = load("a,b,class\n1,?,x\nmean,5,\n3,4,y\n9,9,NA\n", "");
    assert_eq!((rows(&loaded).len(), loaded.reading.dropped_rows), (2, 2));
    assert_says(
        &loaded.summary().spelt(),
        &["Dropped 2 rows with no label", "1 missing value will be filled"],
    );
}

#[test]
fn repeated_names_are_made_distinct() {
    assert_eq!(
        names(&load("a,a,a_2,a,,class\n1,2,3,4,5,x\n2,3,4,5,6,y\n", "")),
        ["a", "a_3", "a_2", "a_4", "col4"]
    );
}

#[test]
fn text_guarded_against_spreadsheets_reads_back_as_it_was() {
    let loaded = load("'=a,'tis,class\n1,2,'-ve\n2,3,'+ve\n", "");
    assert_eq!(names(&loaded), ["=a", "'tis"]);
    assert_eq!(loaded.dataset.classes(), ["+ve", "-ve"]);
}

#[test]
fn groups_are_read_exactly_and_are_no_feature() {
    let text = table("who,a,class", 12, |row| {
        format!("1234567890123456789{},{row}.5,{}", row / 3, row % 2)
    });
    let loaded = load(&text, "--group who");
    assert_eq!(
        loaded.dataset.samples().targets().groups,
        Some((0..12).map(|row| row / 3).collect())
    );
    assert_eq!(names(&loaded), ["a"]);
    assert!(!loaded.summary().spelt().contains("decides"));

    let batches = table("batch,a,class", 12, |row| format!("b{},{row}.5,{}", row / 3, row / 6));
    assert_says(
        &load(&batches, "--group batch").summary().spelt(),
        &["nearly decides the class"],
    );
    assert_refused(
        batches.replacen("b1", "", 1),
        "--group batch",
        &["line 5, column 0", "--group"],
    );
}

#[test]
fn a_study_file_may_give_one_value_for_a_list() {
    let study = json!({"label": "kind", "ignore": "a", "missing": [-999, "-"], "sample_sheet": "s.csv", "transform": "log-cpm", "header": true});
    let typed = options(
        "--label kind --ignore a --missing -999 --missing - --sample-sheet s.csv --transform log-cpm --header true",
    );
    assert_eq!(serde_json::from_value::<ReadOptions>(study).unwrap(), typed);
    assert!(serde_json::from_value::<ReadOptions>(json!({"lable": 1})).is_err());
}
