//! What a release stored opens, whole, in every later one.
//!
//! `stored/make` ran each release's binary, and kept what it stored and what it read back in `stored/VERSION`. Add a
//! folder for each release, and never change those that are there. Their keys and tokens guard nothing.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::dashboard::Dashboard;
use crate::support::{Cluster, Row, Sandbox, repository};

fn release() -> PathBuf {
    repository().join("tests/stored/0.1.0")
}

fn files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let files = WalkDir::new(folder)
        .into_iter()
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file());
    files.map(move |file| file.path().strip_prefix(folder).unwrap().to_owned())
}

/// A sandbox with a copy of each of the release's `folders`.
fn sandbox_with(folders: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    for folder in folders {
        for file in files(&release().join(folder)) {
            let name = Path::new(folder).join(file);
            sandbox.write(name.to_str().unwrap(), fs::read(release().join(&name)).unwrap());
        }
    }
    sandbox
}

/// Every old column of a CSV file has its old values. New columns, and rows for new metrics, may stand beside them.
#[track_caller]
fn assert_keeps_columns(sandbox: &Sandbox, old: &Path, new: &Path) {
    let [mut then, mut now] = [old, new].map(|file| sandbox.rows(file.to_str().unwrap()));
    now.retain(|now| then.is_empty() || then.iter().any(|then| then.get("metric") == now.get("metric")));
    if old.ends_with("stability.csv") {
        assert_stability_leaves_out_kept_features(sandbox, old, &mut then, &now);
    }
    assert_eq!(then.len(), now.len(), "{}", old.display());
    for (then, now) in then.iter().zip(&now) {
        let is_kept = then.iter().all(|(column, value)| now.get(column) == Some(value));
        assert!(is_kept, "{}: {then:?} became {now:?}", old.display());
    }
}

/// 0.1.0 counted the features in `keep` as stable. This checks the corrected index, and takes what changed out of `then`.
fn assert_stability_leaves_out_kept_features(sandbox: &Sandbox, old: &Path, then: &mut [Row], now: &[Row]) {
    let [datasets, sizes] =
        ["datasets.csv", "size.csv"].map(|name| sandbox.rows(old.with_file_name(name).to_str().unwrap()));
    for ((then, now), size) in then.iter_mut().zip(now).zip(&sizes) {
        let dataset = datasets.iter().find(|row| row["dataset"] == then["dataset"]).unwrap();
        let Some(keep) = dataset.get("keep").filter(|keep| !keep.is_empty()) else {
            continue;
        };
        let number = |text: &str| text.parse::<f64>().unwrap();
        let (size, features, kept) = (
            number(&size["mean"]),
            number(&dataset["features"]),
            keep.split(", ").count() as f64,
        );
        if let Ok(index) = then["stability"].parse::<f64>() {
            // Kept features add no variance, so only that of a random choice changes.
            let by_chance = |size: f64, features: f64| size * (1.0 - size / features);
            let expected = 1.0 - (1.0 - index) * by_chance(size, features) / by_chance(size - kept, features - kept);
            assert!(
                (number(&now["stability"]) - expected).abs() < 1e-12,
                "{then:?} became {now:?}"
            );
            then.retain(|column, _| !column.starts_with("stability"));
        }
        assert!(keep.split(", ").all(|name| !now["most_chosen"].contains(name)));
        then.remove("most_chosen");
    }
}

#[track_caller]
fn assert_keeps_tables(sandbox: &Sandbox, old: &Path, new: &str) {
    let tables: Vec<PathBuf> = files(old)
        .filter(|file| file.extension().is_some_and(|end| end == "csv"))
        .collect();
    assert!(tables.contains(&"runs.csv".into()));
    for table in tables {
        assert_keeps_columns(sandbox, &old.join(&table), &Path::new(new).join(&table));
    }
}

/// The runs of 0.1.0 whose results have changed on purpose, each as the start of "algorithm dataset seed".
const CHANGED_RUNS: &[&str] = &[
    // These meet distances that differ only by rounding, which 0.1.0 did not count as tied.
    "nsga2 breast-cancer 0",
    "ga breast-cancer 0",
    // In 0.1.0, a candidate whose fitness equalled a leader's could become a leader too.
    "schoa ",
];

/// Each run in the release's `old` folder was computed again, with its old values unless it is in [`CHANGED_RUNS`].
#[track_caller]
fn assert_repeats_runs(sandbox: &Sandbox, old: &str, new: &str) {
    let [then, now] =
        [&release().join(old), Path::new(new)].map(|folder| sandbox.rows(folder.join("runs.csv").to_str().unwrap()));
    let name = |run: &Row| format!("{} {} {}", run["algorithm"], run["dataset"], run["seed"]);
    for then in &then {
        let now = now.iter().find(|now| name(now) == name(then)).unwrap();
        let is_kept = then.iter().all(|(column, value)| now.get(column) == Some(value));
        let may_differ = CHANGED_RUNS.iter().any(|changed| name(then).starts_with(changed));
        assert!(is_kept || may_differ, "{then:?} became {now:?}");
    }
}

/// Every old field has its old value. New fields may stand beside them.
#[track_caller]
fn assert_keeps_fields(then: &Value, now: &Value) {
    match then {
        Value::Object(fields) => {
            for (name, value) in fields.iter().filter(|(name, _)| *name != "report") {
                assert_keeps_fields(value, &now[name]);
            }
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), now.as_array().map(Vec::len), "{then} became {now}");
            for (position, item) in items.iter().enumerate() {
                assert_keeps_fields(item, &now[position]);
            }
        }
        _ => assert_eq!(then, now),
    }
}

/// A file of the release, with its one wrong headline corrected: 0.1.0 named one winner among algorithms that tie.
fn old_text(name: &str) -> String {
    fs::read_to_string(release().join(name)).unwrap().replace(
        "schoa† ranks first with a mean accuracy of 94.9%, 0.04 points above the runner-up nsga2; they differ",
        "schoa†, nsga2 and gwo share first place with a mean rank of 2.00, and schoa† has a mean accuracy of 94.9%, \
         0.04 points above nsga2; schoa† and nsga2 differ",
    )
}

fn old_json(name: &str) -> Value {
    serde_json::from_str(&old_text(name)).unwrap()
}

/// The dashboard's headline, and each table cell that holds a decimal number, are as they were.
#[track_caller]
fn assert_shows_old_results(dashboard: &Dashboard, old: &str) {
    let then = old_text(old);
    let text_of = |element: &'_ str| element.split_once('>').unwrap().1.split('<').next().unwrap().to_owned();
    dashboard.wait_for(
        "live/results",
        &text_of(then.split("<p class=\"answer\"").nth(1).unwrap()),
    );
    let numbers = |page: &str| {
        // Only the build that wrote a checkpoint reads it.
        let sections = page
            .split("<section")
            .filter(|section| !section.starts_with(" id=\"under-way\""));
        let cells = sections.flat_map(|section| section.split("<td").skip(1)).map(text_of);
        Vec::from_iter(cells.filter(|text| text.contains('.') && text.starts_with(|c: char| c.is_ascii_digit())))
    };
    assert!(!numbers(&then).is_empty());
    assert_eq!(numbers(&then), numbers(&dashboard.text("live/results")));
}

#[test]
fn the_first_store_gives_back_its_runs_fronts_and_migrations() {
    let (sandbox, old) = (Sandbox::new(), repository().join("tests/stored/format-1"));
    sandbox.write("results/swarmsift.db", fs::read(old.join("swarmsift.db")).unwrap());
    sandbox.ok("report results");
    assert_keeps_tables(&sandbox, &old, "results");
}

#[test]
fn results_folders_report_their_old_values_and_stay_unchanged() {
    for folder in ["finished", "interrupted"] {
        let sandbox = sandbox_with(&[folder]);
        let summary = sandbox.json(&format!("report {folder} --out again"));
        assert_keeps_fields(&old_json(&format!("{folder}.json")), &summary);
        assert_keeps_tables(&sandbox, &release().join(folder), "again");
        let store = format!("{folder}/swarmsift.db");
        assert!(fs::read(sandbox.path(&store)).unwrap() == fs::read(release().join(&store)).unwrap());
    }
}

#[test]
fn an_old_study_stays_readable_after_it_is_run_again_in_its_folder() {
    let sandbox = sandbox_with(&["finished"]);
    let again = sandbox.ok(&format!(
        "run '{}' --out finished",
        release().join("finished.toml").display()
    ));
    assert_repeats_runs(&sandbox, "finished", "finished");

    let old_id = old_json("finished.json")["study"].as_str().unwrap().to_owned();
    sandbox.refused(
        "report finished --study none",
        &format!("{old_id}  finished, 36 runs, by swarmsift 0.1.0"),
    );
    assert!(again.stderr.contains(&format!("--study {old_id}")));
    sandbox.ok(&format!("report finished --study {old_id}"));
    assert_keeps_tables(
        &sandbox,
        &release().join("finished"),
        &format!("finished/subsets/study-{old_id}"),
    );
}

#[test]
fn the_dashboard_shows_an_old_results_folder() {
    let sandbox = sandbox_with(&["finished"]);
    assert_shows_old_results(&Dashboard::start(&sandbox, "finished"), "finished.html");
}

#[test]
fn a_coordinator_serves_its_old_state_to_an_old_access_file() {
    let sandbox = sandbox_with(&["state"]);
    let cluster = Cluster::start(&sandbox, "");
    sandbox.write("old-access.json", fs::read(release().join("access.json")).unwrap());
    let access: Value = serde_json::from_str(&sandbox.read("state/access.json")).unwrap();
    let options = format!(
        "--access old-access.json --connect {} --owner lab",
        access["address"].as_str().unwrap()
    );

    let summary = sandbox.json(&format!("fetch under-way --out fetched {options}"));
    assert_keeps_fields(&old_json("fetched.json"), &summary);
    assert_keeps_tables(&sandbox, &release().join("fetched"), "fetched");
    assert_shows_old_results(&Dashboard::start(&sandbox, &options), "fetched.html");

    // Submitted again, the study is computed afresh beside the old one.
    let old_id = cluster.status().studies[0].id;
    let _worker = cluster.worker();
    let study = release().join("under-way.toml");
    sandbox.ok(&format!("submit '{}' --wait --out again {options}", study.display()));
    assert_eq!(sandbox.rows("again/runs.csv").len(), 9);
    assert_repeats_runs(&sandbox, "fetched", "again");
    sandbox.ok(&format!("fetch {old_id} --out later {options}"));
    assert_keeps_tables(&sandbox, &release().join("fetched"), "later");
}

#[test]
fn an_old_model_predicts_as_it_did() {
    let sandbox = sandbox_with(&["selection"]);
    sandbox.write("new.csv", fs::read(release().join("new.csv")).unwrap());
    let printed = sandbox.json("predict selection new.csv --out predictions.csv");
    assert_keeps_fields(&old_json("predictions.json"), &printed);
    assert_keeps_columns(
        &sandbox,
        &release().join("predictions.csv"),
        Path::new("predictions.csv"),
    );

    sandbox.ok("report selection/runs --out again");
    assert_keeps_tables(&sandbox, &release().join("selection-report"), "again");
}
