//! Fixed test files, splits from a file, and unstratified splits.

use std::collections::BTreeSet;

use crate::support::{Cluster, Sandbox};

fn study(settings: &str, dataset: &str) -> String {
    format!(
        "seeds = 3\n{settings}\n[budget]\niterations = 3\n[[datasets]]\nname = 'd'\n{dataset}\n[[algorithms]]\nname = 'gwo'\n"
    )
}

fn run(sandbox: &Sandbox, out: &str, settings: &str, dataset: &str) -> String {
    sandbox.write("study.toml", study(settings, dataset));
    sandbox.ok(&format!("run study.toml --out {out}"));
    sandbox.read(&format!("{out}/runs.csv"))
}

#[track_caller]
fn refused(sandbox: &Sandbox, settings: &str, dataset: &str, words: &str) {
    sandbox.write("study.toml", study(settings, dataset));
    sandbox.refused("run study.toml --dry-run", words);
}

/// Writes every third row of wine.csv to test.csv, with its columns reversed, and the others to train.csv.
/// both.csv has the training rows and then the test rows.
fn part_wine(sandbox: &Sandbox) -> (usize, usize) {
    let wine = sandbox.read("wine.csv");
    let (header, rows) = wine.split_once('\n').unwrap();
    let part = |is_test| {
        Vec::from_iter(
            (rows.lines().enumerate())
                .filter(|(row, _)| (row % 3 == 0) == is_test)
                .map(|row| row.1),
        )
    };
    let (train, test) = (part(false), part(true));
    let reversed = |line: &&str| Vec::from_iter(line.rsplit(',')).join(",") + "\n";
    sandbox.write("train.csv", format!("{header}\n{}\n", train.join("\n")));
    sandbox.write(
        "test.csv",
        [header].iter().chain(&test).map(reversed).collect::<String>(),
    );
    sandbox.write(
        "both.csv",
        format!("{header}\n{}\n{}\n", train.join("\n"), test.join("\n")),
    );
    (train.len(), test.len())
}

#[test]
fn a_studys_own_splits_file_gives_its_runs_again_under_every_protocol() {
    let sandbox = Sandbox::new();
    for protocol in ["holdout", "nested-cv", "cv-only", "test-as-fitness"] {
        let settings = format!("protocol = '{protocol}'");
        let drawn = run(&sandbox, protocol, &settings, "path = 'wine.csv'");
        let dataset = format!("path = 'wine.csv'\nsplit_file = '{protocol}/splits/d.csv'");
        assert_eq!(run(&sandbox, "given", &settings, &dataset), drawn, "{protocol}");
    }
}

#[test]
fn a_test_file_is_matched_by_name_and_is_every_seeds_test_set() {
    let sandbox = Sandbox::new();
    let (train, test) = part_wine(&sandbox);
    let dataset = "path = 'train.csv'\ntest_path = 'test.csv'";
    let from_two_files = run(&sandbox, "two", "", dataset);
    for (row, places) in sandbox.rows("two/splits/d.csv").iter().enumerate() {
        assert!(places.values().all(|place| (place == "test") == (row >= train)));
    }
    assert!(sandbox.read("two/report.html").contains("same test rows"));

    sandbox.write("split.csv", "train\n".repeat(train) + &"Test\n".repeat(test));
    assert_eq!(
        run(&sandbox, "one", "", "path = 'both.csv'\nsplit_file = 'split.csv'"),
        from_two_files
    );

    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    sandbox.ok(&Cluster::line("submit study.toml --wait --out remote"));
    assert_eq!(sandbox.read("remote/runs.csv"), from_two_files);
}

#[test]
fn a_splits_file_reads_alike_as_pandas_and_r_write_it_and_by_names_in_any_order() {
    let sandbox = Sandbox::new();
    let wine = sandbox.read("wine.csv");
    let named = (wine.lines().enumerate()).map(|(row, line)| match row {
        0 => format!("sample_id,{line}\n"),
        _ => format!("S{row},{line}\n"),
    });
    sandbox.write("named.csv", named.collect::<String>());
    let lines = |line: &dyn Fn(usize, usize) -> String| {
        (0..178)
            .map(|row| line(row, 1 + row * 7 % 4) + "\n")
            .collect::<Vec<_>>()
    };
    let mut by_name = lines(&|row, fold| format!("S{};{fold}", row + 1));
    by_name.reverse();
    let files = [
        lines(&|_, fold| format!("{}", fold - 1)).concat(),
        ",0\n".to_owned() + &lines(&|row, fold| format!("{row},{fold}.0")).concat(),
        "\"fold\"\n".to_owned() + &lines(&|row, fold| format!("\"{}\",{fold}", row + 1)).concat(),
        "\u{feff}id;fold\r\n".to_owned() + &by_name.concat(),
        "fold,note,id,\n".to_owned() + &lines(&|row, fold| format!("{fold},checked,S{},", row + 1)).concat(),
    ];
    let results = files.map(|file| {
        sandbox.write("folds.csv", file);
        run(
            &sandbox,
            "out",
            "protocol = 'nested-cv'",
            "path = 'named.csv'\nsplit_file = 'folds.csv'",
        )
    });
    assert_eq!(BTreeSet::from_iter(results).len(), 1);
    let folds = sandbox.rows("out/splits/d.csv");
    assert!((0..178).all(|row| folds[row]["seed_2"] == (row * 7 % 4).to_string()));
}

#[test]
fn splits_that_do_not_suit_the_study_are_refused() {
    let sandbox = Sandbox::new();
    part_wine(&sandbox);
    let with_splits = |settings, file: String, words| {
        sandbox.write("split.csv", file);
        refused(&sandbox, settings, "path = 'wine.csv'\nsplit_file = 'split.csv'", words);
    };
    with_splits("", "train\ntest\n".repeat(88), "it has 176 rows and the data has 178");
    with_splits(
        "",
        "train\ntest\n".repeat(88) + "train\nvalid\n",
        "`valid` is not `train`, `test`",
    );
    with_splits("", "0\n1\n".repeat(89), "needs rows that are marked `test`");
    with_splits(
        "",
        "seed_0\n".to_owned() + &"train\ntest\n".repeat(89),
        "no column for seed 1",
    );
    with_splits(
        "test_share = 0.2",
        "train\ntest\n".repeat(89),
        "`test_share` has no part",
    );
    with_splits(
        "protocol = 'cv-only'",
        "train\ntest\n".repeat(89),
        "needs a fold for every row",
    );
    with_splits(
        "protocol = 'nested-cv'\nouter_folds = 3",
        "0\n1\n".repeat(89),
        "the file has 2 folds",
    );

    let table = |rows: std::ops::Range<usize>, class: &dyn Fn(usize) -> usize| {
        let line = |row: usize| format!("p{},{},c{}\n", row / 2, row as f64 * 0.37, class(row));
        "patient,x,class\n".to_owned() + &rows.map(line).collect::<String>()
    };
    sandbox.write("a.csv", table(0..21, &|row| row % 2));
    sandbox.write("b.csv", table(21..30, &|row| row % 2));
    sandbox.write("c.csv", table(22..30, &|row| row % 3));
    sandbox.write("split.csv", "train\n".repeat(15) + &"test\n".repeat(6));
    let grouped = |rest| format!("path = 'a.csv'\ngroup = 'patient'\n{rest}");
    refused(
        &sandbox,
        "",
        &grouped("test_path = 'b.csv'"),
        "rows of 1 group too (`p10`)",
    );
    refused(
        &sandbox,
        "",
        &grouped("test_path = 'c.csv'"),
        "labels that no training row has: `c2`",
    );
    refused(
        &sandbox,
        "",
        &grouped("split_file = 'split.csv'"),
        "rows 15 and 16 are of one `group`",
    );
    let two_files = "path = 'train.csv'\ntest_path = 'test.csv'";
    refused(
        &sandbox,
        "protocol = 'nested-cv'",
        two_files,
        "use the protocol `holdout`",
    );
    refused(
        &sandbox,
        "",
        &format!("{two_files}\nsplit_file = 'split.csv'"),
        "not both",
    );
}

#[test]
fn test_rows_that_copy_training_rows_are_pointed_out() {
    let sandbox = Sandbox::new();
    part_wine(&sandbox);
    run(&sandbox, "out", "", "path = 'train.csv'\ntest_path = 'wine.csv'");
    assert!(sandbox.read("out/report.html").contains("118 of the 178 test rows"));
}

#[test]
fn unstratified_splits_let_the_classes_shares_vary() {
    let sandbox = Sandbox::new();
    let classes = Vec::from_iter(
        sandbox
            .read("wine.csv")
            .lines()
            .skip(1)
            .map(|line| line.rsplit(',').next().unwrap().to_owned()),
    );
    let held_out_of_first_class = |settings| {
        run(&sandbox, "out", settings, "path = 'wine.csv'");
        let splits = sandbox.rows("out/splits/d.csv");
        let count = |seed: &str| {
            (splits.iter().zip(&classes))
                .filter(|(row, class)| row[seed] == "test" && **class == classes[0])
                .count()
        };
        BTreeSet::from(["seed_0", "seed_1", "seed_2"].map(count))
    };
    assert_eq!(held_out_of_first_class(""), BTreeSet::from([18]));
    assert!(held_out_of_first_class("stratify = false").len() > 1);
}
