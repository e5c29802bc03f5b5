//! The `report` command.

use std::fs;

use crate::support::{Sandbox, wine_study};

#[test]
fn a_report_is_rebuilt_alike_and_a_part_of_it_goes_to_its_own_folder() {
    let algorithms = [
        "name = 'gwo'\npopulation = [5, 6]",
        "name = 'random'",
        "name = 'all-features'",
    ];
    let sandbox = Sandbox::with_study(&wine_study("seeds = 3\n[budget]\niterations = 2", &algorithms));
    let printed = sandbox.ok("run study.toml --out out").stdout;
    let main_results =
        || ["runs.csv", "comparisons.csv", "report.html"].map(|name| sandbox.read(&format!("out/{name}")));
    let before = main_results();
    fs::remove_file(sandbox.path("out/report.html")).unwrap();
    assert_eq!(sandbox.ok("report out").stdout, printed);

    let part = sandbox.json("report out --algorithms gwo --control random --test rank-sum");
    let page = part["report"].as_str().unwrap();
    assert!(page.starts_with("out/subsets/") && sandbox.read(page).contains("chosen after the runs"));
    assert_eq!(
        (&part["control"], part["results"].as_array().unwrap().len()),
        (&"random".into(), 3)
    );
    sandbox.refused("report out --control random --out ./out", "main results");
    sandbox.refused("report out --algorithms randon", "did you mean `random`?");
    sandbox.refused("report nowhere", "not a results folder");
    assert_eq!(main_results(), before);
}
