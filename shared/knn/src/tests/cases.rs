//! Seeded test cases, and the check that compares every route with the reference on one.

use std::sync::LazyLock;

use ndarray::{Array2, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use swarmsift_data::{Mask, Prepared};

use crate::answers::Question;
use crate::base_mask::BaseMask;
use crate::kernel::Request;
use crate::route::Route;
use crate::threads::ThreadCount;
use crate::{Evaluator, InstructionSet, Metric, Prediction, Rule, reference};

pub type Random = Xoshiro256PlusPlus;

/// What this CPU can run, and the sixteen lanes of AVX-512 on whichever instructions it has.
pub static INSTRUCTION_SETS: LazyLock<Vec<InstructionSet>> = LazyLock::new(|| {
    #[cfg(target_arch = "x86_64")]
    let wide = fearless_simd::Level::new()
        .as_avx2()
        .map(|simd| InstructionSet::new("wide", crate::lanes::Lanes16(simd)));
    #[cfg(not(target_arch = "x86_64"))]
    let wide = None;
    InstructionSet::available().iter().copied().chain(wide).collect()
});

const ROUTES: [Option<Route>; 8] = [
    None,
    Some(Route::Scan),
    Some(Route::Tiled),
    Some(Route::Quantized),
    Some(Route::Reranked),
    Some(Route::Prequantized),
    Some(Route::Sparse),
    Some(Route::KdTree),
];

pub struct Case {
    pub rows: Prepared,
    pub folds: Vec<u32>,
    pub k: usize,
    pub mask: Mask,
}

/// Checks the case that `make` gives for each seed.
pub fn for_seeds(seeds: u64, make: impl Fn(&mut Random) -> Case) {
    for seed in 0..seeds {
        make(&mut Random::seed_from_u64(seed)).check(seed);
    }
}

/// Checks plain classification by each metric, on the case that `make` gives for it and each seed.
pub fn for_metrics(seeds: u64, make: impl Fn(&mut Random, Metric) -> Case) {
    for metric in [Metric::Euclidean, Metric::Manhattan] {
        for seed in 0..seeds {
            make(&mut Random::seed_from_u64(seed), metric).check_metric(metric, seed);
        }
    }
}

pub fn pick<T: Copy>(random: &mut Random, choices: &[T]) -> T {
    *choices.choose(random).expect("there are choices")
}

pub fn prepared(columns: Array2<f32>, labels: Vec<u32>, classes: usize) -> Prepared {
    Prepared {
        categorical: vec![false; columns.nrows()],
        columns,
        labels,
        classes,
        response: None,
    }
}

impl Case {
    /// All features, with random labels, folds and k. `value` is given the feature and the row.
    pub fn new(
        random: &mut Random,
        (features, rows): (usize, usize),
        mut value: impl FnMut(&mut Random, usize, usize) -> f32,
    ) -> Self {
        let columns = Array2::from_shape_fn((features, rows), |(feature, row)| value(random, feature, row));
        let classes = pick(random, &[2, 2, 3, 4, 7]);
        let labels = (0..rows).map(|_| random.random_range(0..classes)).collect();
        let count = pick(random, &[2, 3, 5, 5, 10, rows]).min(rows);
        let mut folds: Vec<u32> = (0..rows).map(|row| (row % count) as u32).collect();
        folds.shuffle(random);
        let k = pick(random, &[1, 2, 3, 4, 5, 5, 5, 6, 7, 9, 11, 15, 17, 31]);
        Self {
            rows: prepared(columns, labels, classes as usize),
            folds,
            k,
            mask: Mask::full(features),
        }
    }

    /// Checks plain classification, and one other use of the same rows that the seed picks.
    fn check(&self, seed: u64) {
        self.check_metric(Metric::Euclidean, seed);
        let random = &mut Random::seed_from_u64(seed + self.rows.rows() as u64);
        let rule = Rule {
            k: self.k,
            metric: pick(random, &[Metric::Euclidean, Metric::Manhattan]),
            is_balanced: random.random(),
        };
        let size = pick(random, &[1.0, 1e-200, 1e150]);
        let values = Vec::from_iter((0..self.rows.rows()).map(|_| random.random_range(-1.0..1.0) * size));
        let rows = Prepared {
            response: random.random_bool(0.4).then_some(values),
            ..self.rows.clone()
        };
        self.check_rule(&rows, rule, random.random(), seed);
    }

    /// Checks plain classification by this metric.
    fn check_metric(&self, metric: Metric, seed: u64) {
        self.check_rule(
            &self.rows,
            Rule {
                metric,
                ..self.k.into()
            },
            false,
            seed,
        );
    }

    /// Cross-validates, and then tests on the first third of the rows.
    fn check_rule(&self, rows: &Prepared, rule: Rule, asks_shares: bool, seed: u64) {
        let Self { folds, mask, .. } = self;
        let expected = reference::cross_validation(rows, folds, rule, mask);
        self.compare(
            Evaluator::cross_validation(rows, folds, rule),
            &expected,
            rows,
            asks_shares,
            seed,
        );

        let [test, train] = split_off_a_third(rows);
        let expected = reference::train_test(&train, &test, rule, mask);
        self.compare(
            Evaluator::train_test(&train, &test, rule),
            &expected,
            &test,
            asks_shares,
            seed,
        );
    }

    fn compare(
        &self,
        mut evaluator: Evaluator,
        expected: &Prediction,
        queries: &Prepared,
        asks_shares: bool,
        seed: u64,
    ) {
        let question = match expected {
            Prediction::Values(_) => Question::Mean,
            _ if asks_shares => Question::Shares,
            _ => Question::Class,
        };
        let request = Request {
            question,
            ..evaluator.request(&self.mask)
        };
        let answers = evaluator.search(request).answer_all();
        let in_order = evaluator.in_given_order(&answers);
        let mut losses = vec![0.0; queries.classes];
        match expected {
            Prediction::Classes { labels, shares } => {
                assert!(
                    in_order
                        .classes
                        .iter()
                        .map(|&class| class as u32)
                        .eq(labels.iter().copied()),
                    "seed {seed}"
                );
                if asks_shares {
                    assert_close(&in_order.values, shares, 1.0);
                }
                for (&label, &class) in queries.labels.iter().zip(labels) {
                    losses[label as usize] += f64::from(label != class);
                }
            }
            Prediction::Values(means) => {
                let targets = queries.response.as_ref().unwrap();
                assert_close(&in_order.values, means, 1e3 * largest(targets));
                for ((&stratum, target), mean) in queries.labels.iter().zip(targets).zip(&in_order.values) {
                    losses[stratum as usize] += (target - mean).powi(2);
                }
            }
        }
        assert_close(&evaluator.losses(&self.mask), &losses, largest(&losses));

        let threads = ThreadCount::new(if seed % 4 == 3 { 3 } else { 1 });
        let mut random = Random::seed_from_u64(seed);
        let some = Vec::from_iter((0..queries.rows()).filter(|_| random.random_bool(0.3)));
        for &set in INSTRUCTION_SETS.iter() {
            evaluator = evaluator.with_instruction_set(set);
            let bases = self.bases(seed);
            let from_bases = bases.iter().map(|base| (Some(base), Some(Route::Delta)));
            let routes = ROUTES.map(|route| (None, route)).into_iter().chain(from_bases);
            let request = evaluator.request(&self.mask);
            for (base, route) in routes {
                let search = evaluator.search(Request {
                    question,
                    base,
                    route,
                    threads,
                    ..request
                });
                let case = format!(
                    "seed {seed}, {question:?} by {route:?} on {}, {:?}",
                    set.name(),
                    request.table.rule
                );
                assert_eq!(search.answer_all(), answers, "{case}");

                let (mut screened, mut with_screened) = (search.screen(&some), answers.clone());
                let undecided = screened.undecided_positions();
                let left = Vec::from_iter(undecided.iter().map(|&position| some[position] as u32));
                screened.put(&undecided, &answers.pick(&left));
                with_screened.put(&some, &screened);
                assert_eq!(with_screened, answers, "{case}, some of the queries");
            }
        }
    }

    /// Every feature, so that columns are only taken out, and a base that differs from the mask both ways.
    fn bases(&self, seed: u64) -> [BaseMask; 2] {
        let (features, mut random) = (self.rows.features(), Random::seed_from_u64(seed));
        let flips = pick(&mut random, &[0.02, 0.5, 0.9]);
        let near = Mask::from_fn(features, |feature| {
            self.mask.contains(feature) ^ random.random_bool(flips)
        });
        [Mask::full(features), near].map(|base| BaseMask::new(base, self.mask.size()))
    }
}

/// The first third of the rows, and the rest.
pub fn split_off_a_third(rows: &Prepared) -> [Prepared; 2] {
    let edge = rows.rows().div_ceil(3);
    [0..edge, edge..rows.rows()].map(|span| Prepared {
        columns: rows
            .columns
            .slice(s![.., span.clone()])
            .as_standard_layout()
            .into_owned(),
        labels: rows.labels[span.clone()].to_vec(),
        response: rows.response.as_ref().map(|values| values[span].to_vec()),
        ..rows.clone()
    })
}

/// The classes of a prediction.
pub fn labels(prediction: Prediction) -> Vec<u32> {
    match prediction {
        Prediction::Classes { labels, .. } => labels,
        Prediction::Values(_) => panic!("the target has classes"),
    }
}

fn largest(values: &[f64]) -> f64 {
    values.iter().fold(0.0, |largest, value| value.abs().max(largest))
}

/// The values differ only by the rounding of numbers up to `size`.
#[track_caller]
fn assert_close(found: &[f64], expected: &[f64], size: f64) {
    assert_eq!(found.len(), expected.len());
    for (found, expected) in found.iter().zip(expected) {
        assert!((found - expected).abs() <= 1e-14 * size, "{found} is not {expected}");
    }
}
