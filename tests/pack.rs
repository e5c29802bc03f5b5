//! A pack for a paper's supplement, and its check by someone else.

use std::fs::{self, File};
use std::io::{Read, Write};

use swarmsift::store::{Change, Writer};
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::support::Sandbox;

/// A sandbox whose study has been run and packed. Its study names one file by a relative path and one by an absolute.
fn packed(options: &str) -> Sandbox {
    let author = Sandbox::new();
    author.write("paper/split.csv", "train\ntest\n".repeat(89));
    let study = format!(
        "seeds = 3\njudges = ['lda']\n[budget]\niterations = 3\n\
         [[datasets]]\npath = '../wine.csv'\nsplit_file = 'split.csv'\n[[datasets]]\npath = '{}'\n\
         [[algorithms]]\nname = 'gwo'\n[[algorithms]]\nname = 'de'\n",
        author.path("breast-cancer.csv").display()
    );
    author.write("paper/study.toml", study);
    author.ok("run paper/study.toml --out results");
    author.ok(&format!(
        "pack paper/study.toml --results results --out pack.zip {options}"
    ));
    author
}

/// Someone else's sandbox, with the pack alone. The author's files are gone.
fn received_from(author: Sandbox) -> Sandbox {
    let reader = Sandbox::new();
    fs::copy(author.path("pack.zip"), reader.path("pack.zip")).unwrap();
    reader
}

/// Copies pack.zip to edited.zip, with one file's text changed.
fn edit(sandbox: &Sandbox, name: &str, change: impl Fn(String) -> String) {
    let mut pack = ZipArchive::new(File::open(sandbox.path("pack.zip")).unwrap()).unwrap();
    let mut edited = ZipWriter::new(File::create(sandbox.path("edited.zip")).unwrap());
    for index in 0..pack.len() {
        let mut entry = pack.by_index(index).unwrap();
        if entry.name().unwrap() == name {
            let mut text = String::new();
            entry.read_to_string(&mut text).unwrap();
            edited.start_file(name, SimpleFileOptions::default()).unwrap();
            edited.write_all(change(text).as_bytes()).unwrap();
        } else {
            edited.raw_copy_file(entry).unwrap();
        }
    }
    edited.finish().unwrap();
}

#[test]
fn another_person_verifies_a_pack_with_their_own_copy_of_the_data() {
    let reader = received_from(packed(""));
    let mut pack = ZipArchive::new(File::open(reader.path("pack.zip")).unwrap()).unwrap();
    assert!(pack.by_name("study/paper/split.csv").is_ok() && pack.by_name("study/wine.csv").is_err());
    reader.refused("verify pack.zip", "needs 2 data files");

    reader.write("data/renamed.csv", reader.read("breast-cancer.csv"));
    reader.write("data/wine.csv", reader.read("wine.csv").replace('\n', "\r\n"));
    let verification = reader.json("verify pack.zip --data data");
    assert_eq!(verification["runs"], 12);
    assert!(verification["tables"].as_u64().unwrap() > 10);
    assert_eq!(reader.json("verify pack.zip --data data --seeds 1")["runs"], 4);

    reader.write("data/wine.csv", reader.read("wine.csv").replacen("14.23", "14.24", 1));
    reader.refused("verify pack.zip --data data", "`wine` has other values");
}

#[test]
fn a_changed_pack_fails_its_check() {
    let reader = received_from(packed("--with-data"));
    reader.ok("verify pack.zip");

    edit(&reader, "results/runs.csv", |runs| runs.replacen(",0.9", ",0.8", 1));
    for options in ["", "--seeds 2"] {
        let ended = reader.run(&format!("verify edited.zip {options}"));
        assert_eq!(ended.code, Some(1), "{ended:?}");
        assert!(ended.stdout.contains("runs.csv differs in 1 line"), "{ended:?}");
    }
    edit(&reader, "study/paper/study.toml", |study| study.replace("= 3", "= 4"));
    reader.refused("verify edited.zip", "was changed after the pack was made");
    edit(&reader, "pack.json", |manifest| {
        manifest.replace("\"wine.csv\"", "\"../../wine.csv\"")
    });
    reader.refused("verify edited.zip", "leads out of the pack");
    reader.refused("verify wine.csv", "not a pack");
}

#[test]
fn only_the_results_of_the_study_as_it_is_now_are_packed_and_no_other_file_is_replaced() {
    let author = packed("");
    let pack = |out: &str| format!("pack paper/study.toml --results results --out {out}");
    author.ok(&pack("pack.zip"));
    author.refused(&pack("wine.csv"), "would be overwritten");
    author.write("paper/split.csv", "test\ntrain\n".repeat(89));
    author.refused(&pack("pack.zip"), "run it again first");
}

#[test]
fn a_study_whose_judges_have_not_finished_is_not_packed() {
    let author = packed("");
    let mut store = Writer::open(&author.path("results")).unwrap();
    let plan = store
        .reader()
        .study(store.reader().latest_study().unwrap())
        .unwrap()
        .plan;
    let key = plan.key(plan.runs().next().unwrap());
    let (_, run) = store.reader().runs_after(key.cell, 0, key.seed).unwrap().remove(0);
    // The run is stored again without its judgement, as if the study had been stopped in between.
    store.forget([key]).unwrap();
    store.commit([(&key, &Change::Finished(run.unwrap()))]).unwrap();
    drop(store);

    let pack = "pack paper/study.toml --results results --out pack.zip";
    author.refused(pack, "lacks 1 judgement of");
    author.ok("run paper/study.toml --out results");
    author.ok(pack);
}
