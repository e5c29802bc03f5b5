//! What it takes to get a file read: errors that say everything at once, and options that choose classes.

use crate::support::*;

#[test]
fn one_error_lists_every_bad_column_with_its_option() {
    let file = "mixed-text-column/passengers.csv";
    let message = case_error(file, "");
    assert_says(
        &message,
        &["2 columns cannot be read", "--categorical children", "--missing #NAME?"],
    );
    assert!(!message.contains("booking"), "{message}");
    let loaded = case(file, "--categorical children --missing #NAME?");
    assert_reports(&loaded, &["`booking` (names or free text)"]);

    let text = "a,snp,site,class\ninf,AA,#REF!,x\n1,Aa,east,y\n2,AA,east,x\n";
    assert_refused(
        text,
        "",
        &["3 columns", "infinite", "--letter-case", "spreadsheet's error"],
    );
}

#[test]
fn a_few_typing_errors_do_not_make_measurements_free_text() {
    let cell = |row: usize| {
        if row % 20 == 7 {
            format!("{row}x")
        } else {
            (row * row).to_string()
        }
    };
    assert_refused(
        table("a,class", 60, |row| format!("{},{}", cell(row), row % 2)),
        "",
        &["`7x`", "2 other cells"],
    );
}

#[test]
fn advice_names_no_option_that_was_given() {
    let folder = Folder::new();
    folder.write("genes", "gene,s1,s2,s3\ng1,1.5,2.5,3.5\ng2,4.5,5.5,6.5\n");
    folder.write("strangers", "id,class\nx,a\ny,b\n");
    folder.write("ragged", "a,b,class\n1,2,x\n3,y\n4,5,x\n");
    folder.write("marks", "a;class\n1,5;x\n1.2.3;y\n2,5;y\n");
    for (file, arguments) in [
        ("genes", "--transpose"),
        ("genes", "--transpose --sample-sheet strangers"),
        ("genes", "--transpose --label sample"),
        ("genes", "--delimiter tab"),
        ("ragged", "--delimiter comma --skip 0"),
        ("marks", "--decimal comma"),
    ] {
        let message = folder.read(file, arguments).unwrap_err().spelt();
        for flag in arguments.split(' ').filter(|word| word.starts_with("--")) {
            assert!(
                !message.split([' ', ',', ';']).any(|word| word == flag),
                "{arguments}: {message}"
            );
        }
    }
    let message = folder
        .read("genes", "--transpose --sample-sheet strangers")
        .unwrap_err()
        .spelt();
    assert_says(&message, &["`s1`", "the sheet has `x`, `y`"]);
}

#[test]
fn a_guessed_label_names_its_rivals() {
    let file = "last-column-guess/traffic.csv";
    assert_reports(
        &case(file, ""),
        &["(the last column)", "`col4` (column 4, 2 values)", "--label"],
    );
    assert_eq!(case(file, "--label 4").reading.notes, []);
    assert_eq!(load("sex,a,class\nF,1,x\nM,2,y\nF,3,y\n", "").reading.notes, []);
    assert_reports(
        &load("outcome,a,class\nF,1,x\nM,2,y\nF,3,y\n", ""),
        &["likely columns: `outcome`"],
    );
}

fn with_controls() -> String {
    table("a,class", 20, |row| {
        let class = ["1", "2", "3", "QC", "Blank"][row % 5];
        format!(
            "{},{class}",
            if class == "Blank" {
                "none".into()
            } else {
                format!("0.{row}")
            }
        )
    })
}

#[test]
fn classes_can_be_kept_or_left_out() {
    let text = with_controls();
    assert_refused(&text, "", &["--ignore-classes QC"]);
    let samples = load(&text, "--ignore-classes QC,blank");
    assert_eq!((shape(&samples), samples.reading.dropped_rows), ((12, 1, 3), 0));
    assert_reports(&samples, &["Left out 8 rows of `QC`, `Blank`"]);
    assert_eq!(load(&text, "--classes 3,1").dataset.classes(), ["1", "3"]);
    assert_refused(&text, "--ignore-classes Blnak", &["did you mean `Blank`"]);
    assert_refused(&text, "--classes 1", &["only value is `1`"]);
    assert_refused(&text, "--classes 1 --ignore-classes 1", &["no row is left"]);
}

#[test]
fn rows_of_left_out_classes_are_predicted_but_not_scored() {
    let model = load(with_controls(), "--classes 1,3");
    let folder = Folder::new();
    let new = rows_for(
        &model,
        "--classes 1,3",
        &folder.write("new", "a,class\n0.5,3\n0.7,QC\n"),
        "",
    )
    .unwrap();
    assert_eq!(new.class_codes(model.dataset.classes()), Some(vec![Some(1), None]));
}

#[test]
fn a_wrong_option_is_given_as_the_cause() {
    let text = "a,b,class\n0.066,1,x\n2.5,2,y\n3.25,4,x\n4.5,3,y\n";
    assert_refused(text, "--decimal comma", &["has a decimal point", "mark that was given"]);
    let commas = text.replace(',', ";").replace('.', ",");
    assert_refused(commas, "--decimal point", &["has a decimal comma"]);
    assert_refused(text, "--delimiter tab", &["the delimiter that was given, tab,"]);
    assert_refused(text, "--header false", &["said to have no header"]);
    assert_refused(text, "--classes x", &["with `y` left out", "two classes are needed"]);
}
