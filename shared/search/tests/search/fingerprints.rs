//! What changes a fingerprint, and what does not.

#[path = "../../build/canonical.rs"]
mod canonical;

use std::collections::HashSet;
use std::{env, fs};

use swarmsift_search::{algorithms, build_fingerprint, fingerprint};
use swarmsift_types::{Command, Prefilter, Settings};

use crate::support::{capped, mix, on_islands};

const MAIN_FILE: &str = r#"
//! A module.
mod part;
#[cfg(test)]
mod cases;
use crate::toolkit::*;
use std::f64::consts::{E, PI};

const PAPER: &str = "A paper";
const STREAM: &str = "a stream";
pub const ALGORITHM: Algorithm = Algorithm {
    name: "mine", title: "A title", source: PAPER, basis: Basis::Paper, departures: &["A departure", STREAM],
    parameters: &[Parameter::count("flips", 1, [1, 100], "What it means")],
};

/// A function.
fn step(x: Option<f64>) -> Vec<f64> {
    let Some(y) = x else { return draw(STREAM) }; // A comment.
    match y { 0.0 => vec![apply(|z| z * 0.25)], _ => draw("two words") }
}

#[cfg(test)]
mod tests { #[test] fn a_test() {} }
"#;

const FILES: [(&str, &str); 4] = [
    ("mine.rs", MAIN_FILE),
    ("mine/part.rs", "const RATE: f64 = 0.75;"),
    ("mine/cases.rs", "fn a_case() {}"),
    ("mine/weights.csv", "3,4,5\n"),
];

/// The canonical source of the files above, with `old` replaced by `new`.
fn source_after(old: &str, new: &str) -> String {
    assert!(FILES.iter().any(|(_, text)| text.contains(old)), "no file holds {old}");
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("mine")).unwrap();
    for (name, text) in FILES {
        fs::write(folder.path().join(name), text.replace(old, new)).unwrap();
    }
    canonical::module_source(folder.path(), "mine").unwrap()
}

#[test]
fn comments_tests_descriptions_and_formatting_are_not_source() {
    for (old, new) in [
        ("A module", "Another module"),
        ("/// A function.", ""),
        ("A comment", "Another comment"),
        ("fn a_test() {}", "fn another_test() { panic!() }"),
        ("a_case", "another_case"),
        ("/// A function.", "#[test] fn a_loose_test() {}"),
        ("A title", "Another title"),
        ("A paper", "Another paper"),
        ("Basis::Paper", "Basis::Textbook"),
        ("\"A departure\",", "\"One\", \"Two\","),
        ("What it means", "What else it means"),
        ("\n", "\r\n"),
        ("{E, PI}", "{\n    PI,\n    E,\n}"),
        (
            "mod part;\n#[cfg(test)]\nmod cases;\nuse crate::toolkit::*;",
            "use crate::toolkit::*;\n#[cfg(test)]\nmod cases;\nmod part;",
        ),
        ("return draw(STREAM)", "return draw(\n    STREAM,\n);"),
        ("|z| z * 0.25", "|z| { z * 0.25 }"),
        ("_ => draw(\"two words\")", "_ => { draw(\"two \\\n    words\") }"),
    ] {
        assert_eq!(
            source_after(old, new),
            source_after("mine", "mine"),
            "{old} became {new}"
        );
    }
}

#[test]
fn any_other_edit_is_source() {
    for (old, new) in [
        ("0.25", "0.26"),
        ("z * 0.25", "z / 0.25"),
        ("\"flips\", 1", "\"flips\", 2"),
        ("two words", "two  words"),
        ("a stream", "another stream"),
        ("0.75", "0.76"),
        ("3,4,5", "3,4,6"),
        ("#[cfg(test)]\nmod tests", "#[cfg(not(test))]\nmod tests"),
    ] {
        assert_ne!(
            source_after(old, new),
            source_after("mine", "mine"),
            "{old} became {new}"
        );
    }
}

fn choa() -> Settings {
    Settings::new("choa")
}

fn prefiltered(settings: Settings, filter: &str) -> Settings {
    let prefilter = Prefilter {
        filter: filter.to_owned(),
        top: 50,
    };
    Settings {
        prefilter: Some(prefilter),
        ..settings
    }
}

#[test]
fn fingerprints_are_pinned() {
    // Blessing rewrites the revisions, which only the next build reads.
    if env::var_os("SWARMSIFT_BLESS").is_some() {
        return;
    }
    let found = [
        Settings::new("ecapsa"),
        Settings::new("ali-choash").with("lens", "all"),
        Settings::new("sift"),
        on_islands(Settings::new("gwo"), &[("topology", "star".into())]),
        prefiltered(Settings::new("ga"), "mrmr"),
    ]
    .map(|settings| fingerprint(&settings).unwrap().short());
    assert_eq!(
        found,
        [
            "e0ec03cc9667",
            "8b1d49e84443",
            "d63005b60693",
            "77ac91116a41",
            "fceb2fecfbbc"
        ],
        "stored runs would be computed again; bring revisions.txt up to date first, and pin new values only if results \
         changed on purpose"
    );
}

#[test]
fn settings_that_run_different_code_have_different_fingerprints() {
    let variants = [
        choa().with("transfer", "v2"),
        choa().with("coefficients", "plain"),
        prefiltered(choa(), "anova"),
        prefiltered(choa(), "mrmr"),
        on_islands(choa(), &[]),
        on_islands(choa(), &[("topology", "full".into())]),
        mix([choa(), Settings::new("gwo")]),
    ];
    let plain = algorithms().iter().map(|algorithm| Settings::new(algorithm.name));
    let mut seen = HashSet::from([build_fingerprint()]);
    for settings in plain.chain(variants) {
        assert!(seen.insert(fingerprint(&settings).unwrap()), "{settings:?}");
    }
}

#[test]
fn settings_that_run_the_same_code_share_a_fingerprint() {
    for settings in [
        choa().with("m", 0.6),
        choa().with("coefficients", "Grouped"),
        capped(choa(), 5),
    ] {
        assert_eq!(fingerprint(&settings).unwrap(), fingerprint(&choa()).unwrap());
    }
}

#[test]
fn a_commands_fingerprint_follows_its_script_and_not_its_folder() {
    let of_script = |script: &str| {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("mine.py"), script).unwrap();
        let command = Command {
            argv: vec!["python3".to_owned(), "mine.py".to_owned()],
            folder: folder.path().to_owned(),
        };
        let settings = Settings {
            command: Some(command),
            ..Settings::new("mine")
        };
        fingerprint(&settings).unwrap()
    };
    assert_eq!(of_script("pass"), of_script("pass"));
    assert_ne!(of_script("pass"), of_script("exit()"));
}
