//! A study's outputs are no more readable than its data.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use walkdir::WalkDir;

use crate::support::{Cluster, Sandbox, wine_study};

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
