//! What every algorithm in the registry must do.

use std::collections::HashSet;

use fearless_simd::Level;
use swarmsift_data::Mask;
use swarmsift_search::toolkit::with_simd_level;
use swarmsift_search::{Algorithm, Family, Outcome, Search, algorithms};
use swarmsift_types::Budget::{Evaluations, Iterations};
use swarmsift_types::{Settings, Stop};

use crate::support::{ToyProblem, capped, mix, on_islands};

fn defaults() -> impl Iterator<Item = Settings> {
    algorithms().iter().map(|algorithm| Settings::new(algorithm.name))
}

/// The defaults, then each parameter in turn at each of its choices or at both ends of its range.
fn variants(algorithm: &'static Algorithm) -> impl Iterator<Item = Settings> {
    let default = || Settings::new(algorithm.name);
    let changed = algorithm.parameters.iter().flat_map(move |parameter| {
        parameter
            .extremes()
            .into_iter()
            .map(move |value| default().with(parameter.name, value))
    });
    std::iter::once(default())
        .chain(changed)
        .filter(|settings| swarmsift_search::check(settings, Iterations(1)).is_ok())
}

fn all_variants() -> impl Iterator<Item = Settings> {
    algorithms().iter().flat_map(variants)
}

fn reload(search: Search) -> Search {
    Search::load(&search.save().unwrap()).unwrap()
}

#[track_caller]
fn assert_sound(toy: &ToyProblem, settings: &Settings, outcome: &Outcome) {
    let Outcome {
        answer,
        score,
        evaluations,
        trace,
        ..
    } = outcome;
    assert!(!answer.is_empty() && *score == toy.score(answer), "{settings:?}");
    let entries = trace.iteration.len();
    let lengths = [
        trace.evaluations.len(),
        trace.fitness.len(),
        trace.error.len(),
        trace.size.len(),
    ];
    assert!(
        lengths == [entries; 4] && [0, entries].contains(&trace.diversity.len()),
        "{settings:?}"
    );
    assert!(
        trace.iteration.is_sorted_by(|a, b| a < b) && trace.evaluations.is_sorted_by(|a, b| a < b),
        "{settings:?}"
    );
    assert!(trace.fitness.is_sorted_by(|a, b| a >= b), "{settings:?}");
    assert!(
        trace.diversity.iter().all(|diversity| (0.0..=0.5).contains(diversity)),
        "{settings:?}"
    );
    let last = (
        trace.evaluations[entries - 1].into(),
        trace.fitness[entries - 1],
        trace.size[entries - 1],
    );
    assert_eq!(last, (*evaluations, score.fitness as f32, score.size), "{settings:?}");
}

#[test]
fn every_entry_is_well_formed() {
    let mut names = HashSet::new();
    for algorithm in algorithms() {
        assert!(
            names.insert(algorithm.name) && !algorithm.title.is_empty(),
            "{}",
            algorithm.name
        );
        assert_eq!(
            swarmsift_search::check(&Settings::new(algorithm.name), Iterations(100)),
            Ok(())
        );
        let declared: HashSet<&str> = algorithm.parameters.iter().map(|parameter| parameter.name).collect();
        assert_eq!(declared.len(), algorithm.parameters.len(), "{}", algorithm.name);
        assert!(
            !algorithm.family.has_generations() || declared.contains("population"),
            "{}",
            algorithm.name
        );
        assert!(
            algorithm.family != Family::Continuous || declared.contains("transfer"),
            "{}",
            algorithm.name
        );
        assert!(
            !algorithm.reconstructed() || !algorithm.departures.is_empty(),
            "{}",
            algorithm.name
        );
    }
}

#[test]
fn the_same_seed_gives_the_same_run_and_another_seed_another() {
    let toy = ToyProblem::new(70);
    for algorithm in algorithms() {
        let transcript = |seed| toy.transcript(&Settings::new(algorithm.name), Evaluations(300), seed);
        for seed in [0, 1, u64::MAX] {
            assert!(transcript(seed) == transcript(seed), "{}", algorithm.name);
        }
        assert!(
            !algorithm.family.has_generations() || transcript(0) != transcript(1),
            "{}",
            algorithm.name
        );
    }
}

#[test]
fn every_instruction_set_gives_the_same_run() {
    let best = Level::new();
    let mut levels = vec![Level::baseline()];
    #[cfg(target_arch = "x86_64")]
    levels.extend(
        best.as_sse4_2()
            .map(Level::Sse4_2)
            .into_iter()
            .chain(best.as_avx2().map(Level::Avx2)),
    );
    levels.dedup_by_key(|level| std::mem::discriminant(level));
    // Wider than one strip, and no multiple of any vector.
    let toy = ToyProblem::new(555);
    let transfers = ["s1", "v1", "v2", "v3", "v4"].map(|transfer| Settings::new("choa").with("transfer", transfer));
    for settings in defaults().chain(transfers) {
        // The saved state holds every bit of every position.
        let state = || {
            let mut search = toy.start(&settings, Iterations(6), 3).unwrap();
            while let Some(masks) = search.ask().unwrap() {
                let scores: Vec<_> = masks.iter().map(|mask| toy.score(mask)).collect();
                search.tell(&scores).unwrap();
            }
            search.save().unwrap()
        };
        let expected = with_simd_level(best, state);
        for &level in &levels {
            assert!(
                with_simd_level(level, state) == expected,
                "{} on {level:?}",
                settings.name
            );
        }
    }
}

#[test]
fn saving_and_loading_at_every_step_changes_nothing() {
    let toy = ToyProblem::new(21).keeping(&[4]);
    let on_two_islands = |settings| on_islands(capped(settings, 9), &[("count", 2.into()), ("interval", 1.into())]);
    for settings in all_variants().chain(defaults().map(on_two_islands)) {
        let budget = Evaluations(if settings.islands.is_some() { 611 } else { 253 });
        let resumed = toy.interrupted(&settings, budget, 5, reload);
        assert!(resumed.outcome == toy.run(&settings, budget, 5), "{settings:?}");
        assert_sound(&toy, &settings, &resumed.outcome);
    }
}

#[test]
fn a_budget_of_evaluations_is_never_exceeded_and_is_met_unless_the_method_finishes() {
    let toy = ToyProblem::new(40);
    for algorithm in algorithms() {
        let settings = Settings::new(algorithm.name);
        for budget in [1, 2, 9, 10, 11, 20, 21, 22, 100, 101, 157, 600] {
            let transcript = toy.transcript(&settings, Evaluations(budget), budget);
            let Outcome { evaluations, stop, .. } = transcript.outcome;
            assert!(
                transcript.masks().count() as u64 <= evaluations && evaluations <= budget,
                "{settings:?}"
            );
            assert_eq!(stop == Stop::Budget, evaluations == budget, "{settings:?}");
            assert!(
                stop == Stop::Budget || !algorithm.family.has_generations(),
                "{settings:?}"
            );
            assert_sound(&toy, &settings, &transcript.outcome);
        }
    }
}

#[test]
fn a_budget_of_iterations_is_traced_iteration_by_iteration_and_costs_about_what_was_planned() {
    let toy = ToyProblem::new(40);
    for (settings, iterations) in defaults().flat_map(|settings| [(settings.clone(), 1), (settings, 12)]) {
        let outcome = toy.run(&settings, Iterations(iterations), 0);
        assert_sound(&toy, &settings, &outcome);
        if outcome.stop == Stop::Budget {
            assert_eq!(
                outcome.trace.iteration,
                (0..=iterations as u32).collect::<Vec<_>>(),
                "{settings:?}"
            );
        }
        let ratio = outcome.evaluations as f64
            / swarmsift_search::planned_evaluations(&settings, Iterations(iterations), 40) as f64;
        assert!((0.4..=2.5).contains(&ratio), "{settings:?} took {ratio} times its plan");
    }
}

#[test]
fn only_distinct_new_masks_that_are_not_empty_are_asked_and_the_best_is_the_answer() {
    let toy = ToyProblem::new(6);
    for settings in defaults() {
        let transcript = toy.transcript(&settings, Evaluations(400), 0);
        let mut seen = HashSet::new();
        assert!(
            transcript.masks().all(|mask| !mask.is_empty() && seen.insert(mask)),
            "{settings:?}"
        );
        let least = transcript.masks().map(|mask| toy.wrong_bits(mask)).min();
        assert_eq!(Some(toy.wrong_bits(&transcript.outcome.answer)), least, "{settings:?}");
    }
}

#[test]
fn one_feature_and_two_features_work() {
    for toy in [
        ToyProblem::new(1),
        ToyProblem::new(2),
        ToyProblem::new(2).keeping(&[1]),
        ToyProblem::new(1).keeping(&[0]),
    ] {
        for settings in all_variants() {
            for (budget, seed) in [(1, 0), (1, 1), (130, 0)] {
                assert_sound(&toy, &settings, &toy.run(&settings, Evaluations(budget), seed));
            }
        }
    }
}

#[test]
fn the_cap_is_never_exceeded_and_kept_features_are_in_every_mask() {
    let toy = ToyProblem::new(130).keeping(&[7, 129]);
    for settings in defaults().filter(|settings| settings.name != "all-features") {
        for cap in [2, 3, 10, 500] {
            let transcript = toy.transcript(&capped(settings.clone(), cap), Evaluations(250), 0);
            let obeys = |mask: &Mask| mask.size() <= cap && mask.contains(7) && mask.contains(129);
            assert!(
                (settings.name == "sbs" || transcript.masks().all(obeys)) && obeys(&transcript.outcome.answer),
                "{} under {cap}",
                settings.name
            );
        }
    }
    assert_eq!(
        toy.run(&capped(Settings::new("all-features"), 1), Iterations(5), 0)
            .answer,
        Mask::full(130)
    );
}

#[test]
fn a_cap_of_ten_among_two_thousand_features_still_gives_a_search() {
    let toy = ToyProblem::with_target(Mask::from_fn(2000, |feature| feature % 10 == 0));
    for algorithm in algorithms()
        .iter()
        .filter(|algorithm| algorithm.family.has_generations())
    {
        let transcript = toy.transcript(&capped(Settings::new(algorithm.name), 10), Evaluations(600), 0);
        let tried: HashSet<usize> = transcript.masks().flat_map(Mask::selected).collect();
        let (masks, tried) = (transcript.masks().count(), tried.len());
        assert!(transcript.masks().all(|mask| mask.size() <= 10), "{}", algorithm.name);
        assert!(
            masks >= 60 && tried >= 100,
            "{} scored {masks} masks over {tried} features",
            algorithm.name
        );
    }
}

#[test]
fn one_island_is_the_plain_run() {
    let toy = ToyProblem::new(30);
    for settings in defaults() {
        for budget in [Iterations(12), Evaluations(333)] {
            let alone = on_islands(settings.clone(), &[("count", 1.into()), ("interval", 2.into())]);
            assert!(
                toy.transcript(&alone, budget, 0) == toy.transcript(&settings, budget, 0),
                "{}",
                settings.name
            );
        }
    }
}

#[test]
fn every_algorithm_exchanges_migrants_with_every_family() {
    let toy = ToyProblem::new(30);
    let partners: Vec<Settings> = [
        Family::Continuous,
        Family::Binary,
        Family::Genetic,
        Family::Stepwise,
        Family::Filter,
    ]
    .into_iter()
    .filter_map(|family| algorithms().iter().find(|algorithm| algorithm.family == family))
    .map(|algorithm| Settings::new(algorithm.name))
    .collect();
    for (settings, replace) in defaults().flat_map(|settings| [(settings.clone(), "worst"), (settings, "random")]) {
        let rules = [
            ("count", 6.into()),
            ("topology", "full".into()),
            ("interval", 1.into()),
            ("replace", replace.into()),
        ];
        let settings = on_islands(mix(partners.iter().cloned().chain([settings])), &rules);
        let outcome = toy.run(&settings, Evaluations(2001), 0);
        assert!(outcome.evaluations <= 2001 && outcome.migrations.iter().any(|migration| migration.accepted));
        assert_sound(&toy, &settings, &outcome);
    }
}
