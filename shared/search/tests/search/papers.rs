//! The two papers' algorithms against their parents.

use swarmsift_types::Budget::{Evaluations, Iterations};
use swarmsift_types::Settings;

use crate::support::ToyProblem;

const ECAPSA_SWITCHES: [&str; 4] = ["chaotic_inertia", "sine_cosine", "stochastic_learning", "levy"];

fn ecapsa_with_only(on: &str) -> Settings {
    ECAPSA_SWITCHES
        .into_iter()
        .fold(Settings::new("ecapsa"), |settings, switch| {
            settings.with(switch, switch == on)
        })
}

fn ali_choash(hierarchy: bool, lens: &str) -> Settings {
    Settings::new("ali-choash")
        .with("hierarchy", hierarchy)
        .with("lens", lens)
}

#[test]
fn with_every_addition_off_each_is_its_parent_draw_for_draw() {
    let toy = ToyProblem::new(90);
    for (child, parent) in [(ecapsa_with_only("none"), "capsa"), (ali_choash(false, "off"), "choa")] {
        for (seed, budget) in [(0, Iterations(40)), (1, Evaluations(555))] {
            assert!(
                toy.transcript(&child, budget, seed) == toy.transcript(&Settings::new(parent), budget, seed),
                "{parent}"
            );
        }
    }
}

#[test]
fn each_addition_alone_changes_the_run() {
    let toy = ToyProblem::new(90);
    let transcript = |settings: &Settings| toy.transcript(settings, Iterations(20), 0).batches;
    for switch in ECAPSA_SWITCHES {
        assert!(
            transcript(&ecapsa_with_only(switch)) != transcript(&Settings::new("capsa")),
            "{switch}"
        );
    }
    for settings in [
        ali_choash(true, "off"),
        ali_choash(false, "best"),
        ali_choash(false, "all"),
        Settings::new("schoa"),
    ] {
        assert!(
            transcript(&settings) != transcript(&Settings::new("choa")),
            "{settings:?}"
        );
    }
}

#[test]
fn each_printed_form_changes_the_run() {
    let toy = ToyProblem::new(90);
    let transcript = |settings: &Settings| toy.transcript(settings, Iterations(40), 0);
    let chimps = ["choa", "schoa", "ali-choash"].map(|name| [(name, "chaotic_m"), (name, "chaotic_jump")]);
    let others = [
        ("ecapsa", "rising_inertia"),
        ("ecapsa", "uniform_levy"),
        ("ali-choash", "still_attacker"),
    ];
    for (name, form) in chimps.concat().into_iter().chain(others) {
        let printed = Settings::new(name).with(form, true);
        assert!(transcript(&printed) != transcript(&Settings::new(name)), "{printed:?}");
    }
}

#[test]
fn a_hundred_iterations_cost_the_papers_evaluations() {
    for (settings, evaluations) in [
        (Settings::new("capsa"), 2020),
        (Settings::new("ecapsa"), 2020),
        (Settings::new("choa"), 1010),
        (Settings::new("schoa"), 1010),
        (ali_choash(true, "off"), 1010),
        (ali_choash(true, "best"), 1110),
        (ali_choash(false, "best"), 1110),
        (ali_choash(true, "all"), 2010),
        (Settings::new("random"), 1010),
        (Settings::new("sparse-random").with("population", 20), 2020),
        (Settings::new("all-features"), 1),
    ] {
        assert_eq!(
            ToyProblem::new(13).run(&settings, Iterations(100), 0).evaluations,
            evaluations,
            "{settings:?}"
        );
        assert_eq!(
            swarmsift_search::planned_evaluations(&settings, Iterations(100), 13),
            evaluations,
            "{settings:?}"
        );
    }
}

#[test]
fn a_budget_of_whole_iterations_is_the_same_in_either_unit() {
    let (toy, settings) = (ToyProblem::new(50), Settings::new("ali-choash"));
    assert!(toy.transcript(&settings, Iterations(30), 0) == toy.transcript(&settings, Evaluations(10 + 30 * 11), 0));
}

#[test]
fn the_image_is_the_complement_of_the_best() {
    let toy = ToyProblem::new(200);
    let batches = toy.transcript(&Settings::new("ali-choash"), Iterations(1), 0).batches;
    let best = batches[0].iter().min_by_key(|mask| toy.wrong_bits(mask)).unwrap();
    let image = batches[1].last().unwrap();
    assert!((0..200).all(|feature| image.contains(feature) != best.contains(feature)));
}

/// The figures are the mean and standard deviation of 200 runs of a separate NumPy transcription.
#[test]
fn wrong_bits_at_the_end_match_an_independent_implementation() {
    let toy = ToyProblem::new(50);
    for (settings, mean, deviation) in [
        (Settings::new("capsa"), 10.58, 2.38),
        (Settings::new("ecapsa"), 10.35, 2.23),
        (Settings::new("choa"), 10.46, 2.38),
        (Settings::new("choa").with("coefficients", "plain"), 4.20, 1.95),
        (Settings::new("schoa"), 10.77, 2.72),
        (ali_choash(true, "best"), 6.93, 2.01),
        (ali_choash(true, "all"), 6.89, 2.23),
        (Settings::new("pso").with("w_end", 0.9), 6.09, 2.15),
        (Settings::new("sparse-ea"), 1.33, 1.24),
        (Settings::new("sfe"), 15.35, 1.40),
    ] {
        let settings = settings.with("population", 20);
        let wrong: usize = (0..200)
            .map(|seed| toy.wrong_bits(&toy.run(&settings, Iterations(50), seed).answer))
            .sum();
        assert!(
            (wrong as f64 / 200.0 - mean).abs() < 0.4 * deviation,
            "{wrong} in 200 runs of {settings:?}"
        );
    }
}
