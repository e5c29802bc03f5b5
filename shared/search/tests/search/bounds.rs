//! Bounds never change a search, wherever a model stops.

use swarmsift_data::Mask;
use swarmsift_search::toolkit::Random;
use swarmsift_search::{Family, Outcome, Search, SearchError, algorithms};
use swarmsift_types::Budget::{Evaluations, Iterations};
use swarmsift_types::{Bound, Score, Settings};

use crate::support::{ToyProblem, capped, mix, on_islands};

/// Coarse errors, so that ties are common. Like those of a regression, they can be above the empty mask's.
fn score(toy: &ToyProblem, mask: &Mask, alpha: f64) -> Score {
    let error = (toy.wrong_bits(mask) / 2) as f64 * 5.0 / mask.features() as f64;
    Score {
        fitness: alpha * error + (1.0 - alpha) * mask.size() as f64 / mask.features() as f64,
        error,
        size: mask.size() as u32,
    }
}

/// Runs a search with a model that says "lost" with this chance whenever it may. Returns how often it did, too.
fn run(mut search: Search, score: impl Fn(&Mask) -> Score, chance: f64) -> (Outcome, usize) {
    let (mut random, mut lost) = (Random::new("stops", &[]), 0);
    while let Some(masks) = search.ask().unwrap() {
        let mut scores: Vec<Score> = masks.iter().map(&score).collect();
        let mut lowest = Bound::NONE;
        for (position, score) in scores.iter_mut().enumerate() {
            if search.bounds().unwrap().at(position, lowest).is_reached(score) && random.chance(chance) {
                *score = Score::UNKNOWN;
                lost += 1;
            }
            lowest = lowest.min((*score).into());
        }
        if chance < 1.0 && random.chance(0.02) {
            search = Search::load(&search.save().unwrap()).unwrap();
        }
        search.tell(&scores).unwrap();
    }
    (search.finish(), lost)
}

fn variants() -> impl Iterator<Item = Settings> {
    let chimps = |hierarchy: bool, lens: &str| {
        Settings::new("ali-choash")
            .with("hierarchy", hierarchy)
            .with("lens", lens)
    };
    let searchers = algorithms()
        .iter()
        .filter(|algorithm| algorithm.family != Family::Filter);
    searchers.map(|algorithm| Settings::new(algorithm.name)).chain([
        chimps(true, "all"),
        chimps(false, "off"),
        chimps(false, "all"),
        chimps(false, "best").with("transfer", "v2"),
        Settings::new("gwo").with("transfer", "v1"),
        Settings::new("sfe-pso")
            .with("warm_up", 20)
            .with("patience", 5)
            .with("particles", 3),
    ])
}

#[test]
fn every_algorithm_gives_the_same_outcome_with_bounds_as_without() {
    let mut random = Random::new("cases", &[]);
    for plain in variants() {
        for seed in 0..16 {
            let toy = ToyProblem::new([7, 18, 40][random.index(3)]).keeping(&[3][..random.index(2)]);
            let policy = [
                ("count", 3.into()),
                ("interval", [2, 3, 5][random.index(3)].into()),
                (
                    "replace",
                    ["worst-if-better", "worst", "random"][random.index(3)].into(),
                ),
            ];
            let mut settings = match seed % 4 {
                0 | 1 => plain.clone(),
                2 => on_islands(plain.clone(), &policy),
                _ => on_islands(
                    mix([plain.clone(), Settings::new("sfs"), Settings::new("sca")]),
                    &policy,
                ),
            };
            if random.chance(0.25) {
                settings = capped(settings, 5);
            }
            let budget = [Iterations(11), Evaluations(300 + random.index(200) as u64)][random.index(2)];
            let (alpha, keeps_front) = ([0.99, 0.99, 0.5, 1.0, 0.0][random.index(5)], random.chance(0.4));
            let start = || toy.start(&settings, budget, seed).unwrap();
            let with_front = || if keeps_front { start().with_front() } else { start() };
            let score = |mask: &Mask| score(&toy, mask, alpha);

            let (expected, lost) = run(with_front().without_bounds(), score, 1.0);
            assert_eq!(lost, 0);
            let case = format!("{settings:?}, {budget:?}, seed {seed}, alpha {alpha}, front {keeps_front}");
            for chance in [1.0, 0.5] {
                assert_eq!(run(with_front(), score, chance).0, expected, "{case}");
            }
            if keeps_front {
                let front = expected.front.clone();
                assert_eq!(
                    Outcome {
                        front,
                        ..run(start(), score, 1.0).0
                    },
                    expected,
                    "{case}"
                );
            }
        }
    }
}

#[test]
fn the_algorithms_that_the_manual_gives_a_bound_use_one() {
    let toy = ToyProblem::new(60);
    let mut unbounded = Vec::new();
    for algorithm in algorithms()
        .iter()
        .filter(|algorithm| algorithm.family != Family::Filter)
    {
        let search = toy.start(&Settings::new(algorithm.name), Iterations(10), 0).unwrap();
        if run(search, |mask| score(&toy, mask, 0.99), 1.0).1 == 0 {
            unbounded.push(algorithm.name);
        }
    }
    let known = ["bda", "sma", "bbo", "ecwsa", "ga", "all-features", "nsga2", "sparse-ea"];
    assert!(known.iter().all(|name| unbounded.contains(name)));
    // The manual's table lists the others. An algorithm of the user's own is in neither list.
    let manual = include_str!("../../../../docs/algorithms.md");
    let table = manual
        .split_once("| The bound |")
        .unwrap()
        .1
        .split_once("| None,")
        .unwrap()
        .0;
    unbounded.retain(|name| table.contains(&format!("`{name}`")));
    assert_eq!(unbounded, [""; 0]);
}

#[test]
fn a_front_is_the_least_error_at_each_size_among_all_the_masks_scored() {
    let toy = ToyProblem::new(30);
    let scored = std::cell::RefCell::new(Vec::new());
    let record = |mask: &Mask| {
        scored.borrow_mut().push(toy.score(mask));
        toy.score(mask)
    };
    let search = toy.start(&on_islands(Settings::new("gwo"), &[]), Iterations(20), 0);
    let (outcome, _) = run(search.unwrap().with_front(), record, 1.0);
    let mut expected = scored.take();
    expected.sort_by(|a, b| a.size.cmp(&b.size).then(a.error.total_cmp(&b.error)));
    expected.dedup_by(|larger, kept| larger.error >= kept.error);
    assert!(expected.len() > 2);
    assert_eq!(Vec::from_iter(outcome.front.iter().map(|member| member.1)), expected);
}

#[test]
fn a_mask_without_a_bound_cannot_be_told_that_it_lost() {
    let mut search = ToyProblem::new(30)
        .start(&Settings::new("de"), Iterations(3), 0)
        .unwrap();
    let asked = search.ask().unwrap().unwrap().len();
    assert!(matches!(
        search.tell(&vec![Score::UNKNOWN; asked]),
        Err(SearchError::Scores(_))
    ));
}
