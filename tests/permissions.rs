//! A study's outputs are no more readable than its data.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use walkdir::WalkDir;

use crate::support::{Cluster, Process, Sandbox, wine_study};

/// What anyone but the owner may do with some file in `folder` that is not empty.
fn widest_access(sandbox: &Sandbox, folder: &str) -> u32 {
    let entries = WalkDir::new(sandbox.path(folder)).into_iter();
    let files = entries.map(|entry| entry.unwrap().metadata().unwrap());
    files
        .filter(|file| file.is_file() && file.len() > 0)
        .fold(0, |all, file| all | file.permissions().mode() & 0o077)
}

#[test]
fn results_are_no_more_readable_than_their_data() {
    let sandbox = Sandbox::with_study(&wine_study("seeds = 1", &["name = 'all-features'"]));
    let set_mode = |mode| fs::set_permissions(sandbox.path("wine.csv"), Permissions::from_mode(mode)).unwrap();
    let usual = sandbox.path("study.toml").metadata().unwrap().permissions().mode() & 0o077;
    set_mode(0o644);
    sandbox.ok("run study.toml --out results");
    assert_eq!(widest_access(&sandbox, "results"), usual);

    let cluster = Cluster::start(&sandbox, "");
    let _worker = cluster.worker();
    cluster.spawn("submit study.toml --wait --out submitted").succeed();
    for folder in ["submitted", "fetched"] {
        cluster.spawn(&format!("fetch study --out {folder}")).succeed();
    }
    assert_eq!(widest_access(&sandbox, "submitted"), usual);

    set_mode(0o600);
    sandbox.ok("run study.toml --out results");
    sandbox.ok("report results --out elsewhere");
    sandbox.ok("select wine.csv --algorithm anova --repeats 1 --out panel");
    for folder in ["results", "elsewhere", "panel", "fetched", "state/datasets"] {
        assert_eq!(widest_access(&sandbox, folder), 0, "{folder}");
    }
}

#[test]
fn splits_and_imported_results_close_the_results_and_a_pack_is_as_closed_as_all_that_it_holds() {
    let study = "seeds = 1\n[[datasets]]\npath = 'wine.csv'\nsplit_file = 'splits.csv'\n\
                 [[algorithms]]\nname = 'all-features'\n[[algorithms]]\nresults = 'rival.csv'";
    let sandbox = Sandbox::with_study(study);
    sandbox.write("splits.csv", format!("part\n{}", "train\ntest\n".repeat(89)));
    sandbox.write("rival.csv", "dataset,accuracy,size\nwine,0.9,5\n");
    let set_mode = |file: &str, mode| fs::set_permissions(sandbox.path(file), Permissions::from_mode(mode)).unwrap();
    set_mode("wine.csv", 0o644);
    sandbox.ok("run study.toml --out open");
    for (file, out) in [("splits.csv", "a"), ("rival.csv", "b")] {
        set_mode(file, 0o600);
        sandbox.ok(&format!("run study.toml --out {out}"));
        set_mode(file, 0o644);
        assert_eq!(widest_access(&sandbox, out), 0, "{file}");
    }
    sandbox.ok("pack study.toml --results a --out a.zip");
    set_mode("study.toml", 0o600);
    sandbox.ok("pack study.toml --results open --out b.zip");
    assert_eq!(["a.zip", "b.zip"].map(|pack| widest_access(&sandbox, pack)), [0, 0]);
}

#[test]
fn an_access_file_that_the_shell_makes_is_closed_to_others() {
    let sandbox = Sandbox::new();
    let command = sandbox.command_after("umask 022; exec >ada.json", "access --state state --user ada");
    let ended = Process::start(command).succeed();
    assert!(ended.stderr.contains("new ones are made"), "{ended:#?}");
    assert!(sandbox.read("ada.json").contains("token"));
    assert_eq!(widest_access(&sandbox, "ada.json"), 0);
}
