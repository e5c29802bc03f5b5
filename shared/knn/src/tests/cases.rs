//! Seeded test cases, and the check that compares every route with the reference on one.

use std::sync::LazyLock;

use ndarray::{Array2, s};
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use swarmsift_data::{Mask, Prepared};

use crate::base_mask::BaseMask;
use crate::route::Route;
use crate::threads::ThreadCount;
use crate::{Evaluator, InstructionSet, reference};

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

const ROUTES: [Option<Route>; 7] = [
    None,
    Some(Route::Scan),
    Some(Route::Tiled),
    Some(Route::Quantized),
    Some(Route::Reranked),
    Some(Route::Prequantized),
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
        let k = pick(random, &[1, 2, 3, 4, 5, 5, 5, 6, 7, 9, 11, 15]);
        Self {
            rows: prepared(columns, labels, classes as usize),
            folds,
            k,
            mask: Mask::full(features),
        }
    }

    /// Cross-validates, and then tests on the first third of the rows.
    fn check(&self, seed: u64) {
        let Self { rows, folds, k, mask } = self;
        let expected = reference::cross_validation(rows, folds, *k, mask);
        self.compare(
            Evaluator::cross_validation(rows, folds, *k),
            &expected,
            &rows.labels,
            seed,
        );

        let part = |span: std::ops::Range<usize>| Prepared {
            columns: rows
                .columns
                .slice(s![.., span.clone()])
                .as_standard_layout()
                .into_owned(),
            labels: rows.labels[span].to_vec(),
            ..rows.clone()
        };
        let edge = rows.rows().div_ceil(3);
        let (test, train) = (part(0..edge), part(edge..rows.rows()));
        let expected = reference::train_test(&train, &test, *k, mask);
        self.compare(Evaluator::train_test(&train, &test, *k), &expected, &test.labels, seed);
    }

    fn compare(&self, mut evaluator: Evaluator, expected: &[u32], labels: &[u32], seed: u64) {
        let mut errors = vec![0; self.rows.classes];
        for (label, class) in labels.iter().zip(expected) {
            errors[*label as usize] += u32::from(label != class);
        }
        assert_eq!(evaluator.errors(&self.mask), errors, "seed {seed}");

        let threads = ThreadCount::new(if seed % 4 == 3 { 3 } else { 1 });
        for &set in INSTRUCTION_SETS.iter() {
            evaluator = evaluator.with_instruction_set(set);
            let bases = self.bases(seed);
            let from_bases = bases.iter().map(|base| (Some(base), Some(Route::Delta)));
            for (base, route) in ROUTES.map(|route| (None, route)).into_iter().chain(from_bases) {
                let predicted = evaluator.predict_by(&self.mask, base, route, threads);
                assert_eq!(
                    predicted,
                    expected,
                    "seed {seed}, {route:?} on {}, k = {}",
                    set.name(),
                    self.k
                );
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
