//! Filters, prefilters, and the methods made for feature selection.

use std::collections::HashSet;

use swarmsift_data::Mask;
use swarmsift_search::toolkit::merge;
use swarmsift_search::{Family, Outcome, algorithms};
use swarmsift_types::Budget::{Evaluations, Iterations};
use swarmsift_types::{Prefilter, Score, Settings, Stop};

use crate::support::{ToyProblem, capped};

fn filters() -> impl Iterator<Item = &'static str> {
    algorithms()
        .iter()
        .filter(|algorithm| algorithm.family == Family::Filter)
        .map(|filter| filter.name)
}

fn five_among(features: usize) -> ToyProblem {
    ToyProblem::with_target(Mask::from_selected(features, [3, 14, 15, 26, 35]))
}

/// Runs on an error of the test's own, which is also the fitness.
fn run_on(features: usize, settings: &Settings, error: impl Fn(&Mask) -> f64) -> Outcome {
    let toy = ToyProblem::new(features);
    let score = |mask: &Mask| Score {
        fitness: error(mask),
        error: error(mask),
        size: mask.size() as u32,
    };
    toy.start(settings, Evaluations(6000), 0).unwrap().run(score).unwrap()
}

#[test]
fn a_filter_scores_its_top_features_once() {
    for name in ["anova", "mutual-info", "relieff"] {
        let toy = five_among(90);
        let outcome = toy.run(&capped(Settings::new(name), 5), Iterations(100), 0);
        assert_eq!(
            (outcome.answer, outcome.evaluations, outcome.stop),
            (toy.target, 1, Stop::Finished),
            "{name}"
        );
    }
    for name in ["anova", "mutual-info", "mrmr", "relieff"] {
        let size = |features| {
            ToyProblem::new(features)
                .run(&Settings::new(name), Iterations(1), 0)
                .score
                .size
        };
        assert_eq!([1, 13, 90].map(size), [1, 6, 20], "{name}");
    }
}

#[test]
fn a_prefilter_confines_any_algorithm_to_its_top_features_and_the_kept_ones() {
    let toy = five_among(90).keeping(&[0, 14]);
    let behind = |name: &str, filter: &str, top| Settings {
        prefilter: Some(Prefilter {
            filter: filter.to_owned(),
            top,
        }),
        ..Settings::new(name)
    };
    for filter in filters() {
        let pool = toy.run(&behind("all-features", filter, 8), Iterations(1), 0).answer;
        // On its own, `sift` chooses its size and minds the kept features; as a prefilter it does neither.
        if filter == "sift" {
            assert!(pool.size() == 10 && pool.contains(0) && toy.target.selected().all(|j| pool.contains(j)));
        } else {
            assert_eq!(
                pool,
                toy.run(&capped(Settings::new(filter), 10), Iterations(1), 0).answer,
                "{filter}"
            );
        }
    }
    let pool = toy.run(&behind("all-features", "anova", 8), Iterations(1), 0).answer;
    for algorithm in algorithms() {
        let transcript = toy.transcript(&behind(algorithm.name, "anova", 8), Evaluations(200), 0);
        assert!(
            transcript
                .masks()
                .all(|mask| mask.contains(0) && mask.selected().all(|j| pool.contains(j)))
        );
    }
    let transcript = |settings: &Settings| toy.transcript(settings, Iterations(3), 0);
    assert!(transcript(&behind("choa", "anova", usize::MAX)) == transcript(&Settings::new("choa")));
}

#[test]
fn forward_selection_finds_an_additive_optimum_at_the_planned_cost() {
    // More features than one batch holds.
    let toy = five_among(1100);
    for name in ["sfs", "sffs"] {
        let settings = capped(Settings::new(name), 7);
        let outcome = toy.run(&settings, Evaluations(10_000), 0);
        assert_eq!((&outcome.answer, outcome.stop), (&toy.target, Stop::Finished));
        assert_eq!(
            outcome.evaluations,
            swarmsift_search::planned_evaluations(&settings, Evaluations(10_000), 1100),
            "{name}"
        );
    }
}

#[test]
fn only_the_floating_form_takes_back_a_feature_that_was_best_alone() {
    let error = |mask: &Mask| match mask.selected().collect::<Vec<_>>()[..] {
        [0] => 0.4,
        [0, 1] => 0.3,
        [0, 1, 2] => 0.25,
        [1, 2] => 0.2,
        [1, 2, 3] => 0.1,
        _ => 0.5,
    };
    let answer = |name| {
        run_on(5, &capped(Settings::new(name), 3), error)
            .answer
            .selected()
            .collect::<Vec<_>>()
    };
    assert_eq!([answer("sfs"), answer("sffs")], [[0, 1, 2], [1, 2, 3]]);
}

#[test]
fn sfe_only_sheds_features_or_adds_one() {
    let toy = five_among(300);
    let transcript = toy.transcript(&Settings::new("sfe"), Evaluations(1500), 0);
    let mut current = &transcript.batches[0][0];
    for mask in transcript.masks().skip(1) {
        let added = merge([mask, current], |[new, old]| new & !old).size();
        assert!(
            added == 0 || (added == 1 && mask.size() == current.size() + 1),
            "{current:?} to {mask:?}"
        );
        current = if toy.wrong_bits(mask) <= toy.wrong_bits(current) {
            mask
        } else {
            current
        };
    }
    assert!(transcript.outcome.score.size < 10);
}

#[test]
fn sfe_pso_is_sfe_until_it_stalls_and_then_stays_within_sfes_features() {
    let toy = ToyProblem::new(120);
    let transcript = |settings: &Settings, budget| toy.transcript(settings, Evaluations(budget), 0);
    assert!(transcript(&Settings::new("sfe-pso"), 2000) == transcript(&Settings::new("sfe"), 2000));

    let impatient = Settings::new("sfe-pso")
        .with("warm_up", 1)
        .with("patience", 1)
        .with("ur_max", 0.02);
    let (hybrid, plain) = (
        transcript(&impatient, 3000),
        transcript(&Settings::new("sfe").with("ur_max", 0.02), 3000),
    );
    let switch = hybrid.masks().zip(plain.masks()).position(|(a, b)| a != b).unwrap();
    let pool = hybrid
        .masks()
        .take(switch)
        .min_by_key(|mask| toy.wrong_bits(mask))
        .unwrap();
    assert!(
        hybrid
            .masks()
            .skip(switch)
            .all(|mask| mask.selected().all(|feature| pool.contains(feature)))
    );
    assert_eq!(
        hybrid.outcome.answer,
        merge([pool, &toy.target], |[pool, target]| pool & target)
    );
}

#[test]
fn nsga2_stores_the_whole_front_and_answers_from_it() {
    // Feature j lowers the error by 2^-(j+1) if j < 6, so the best subset of each size is known.
    let error = |mask: &Mask| {
        1.0 - mask
            .selected()
            .filter(|&j| j < 6)
            .map(|j| 0.5 / f64::from(1 << j))
            .sum::<f64>()
    };
    let outcome = run_on(30, &Settings::new("nsga2").with("population", 30), error);
    let front: Vec<Mask> = outcome.front.into_iter().map(|(mask, _)| mask).collect();
    assert_eq!(
        front,
        (1..=6).map(|size| Mask::from_selected(30, 0..size)).collect::<Vec<_>>()
    );
    assert_eq!(outcome.answer, front[5]);
    assert!(run_on(30, &Settings::new("choa"), error).front.is_empty());
}

#[test]
fn nsga2_starts_sparse_on_wide_data_and_ends_when_nothing_is_new() {
    let settings = Settings::new("nsga2").with("population", 20);
    let sizes: HashSet<usize> = ToyProblem::new(2000)
        .transcript(&settings, Evaluations(20), 0)
        .masks()
        .map(Mask::size)
        .collect();
    assert!(sizes.len() > 10 && sizes.iter().all(|&size| size <= 60));
    assert_eq!(
        ToyProblem::new(3).run(&settings, Evaluations(1000), 0).stop,
        Stop::Finished
    );
}

#[test]
fn backward_selection_removes_the_feature_that_costs_least_and_passes_through_masks_above_its_cap() {
    let toy = ToyProblem::with_target(Mask::from_selected(6, [1, 2, 4]));
    let selected = |mask: &Mask| mask.selected().collect::<Vec<_>>();
    let whole = toy.transcript(&Settings::new("sbs"), Evaluations(100), 0);
    assert_eq!(
        (selected(&whole.outcome.answer), whole.outcome.evaluations),
        (vec![1, 2, 4], 21)
    );
    assert_eq!(whole.batches[0], [Mask::full(6)]);
    // Features 0, 3 and 5 tie, and the lowest goes first.
    assert_eq!(selected(&whole.batches[2][0]), [2, 3, 4, 5]);

    let of_two = toy.transcript(&capped(Settings::new("sbs"), 2), Evaluations(100), 0);
    assert_eq!(
        (&of_two.batches, selected(&of_two.outcome.answer)),
        (&whole.batches, vec![2, 4])
    );
    for budget in 1..21 {
        let search = toy
            .start(&capped(Settings::new("sbs"), 2), Evaluations(budget), 0)
            .unwrap();
        let outcome = search.with_front().run(|mask| toy.score(mask)).unwrap();
        assert!(outcome.answer.size() <= 2 && outcome.front.iter().all(|(mask, _)| mask.size() <= 2));
    }
}
