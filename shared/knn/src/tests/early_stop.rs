//! Scoring with a limit gives exact losses, or stops on a mask that has truly lost.

use rand::{RngExt, SeedableRng};
use swarmsift_data::Mask;

use super::cases::{Case, INSTRUCTION_SETS, Random, pick, split_off_a_third};
use crate::{Evaluator, Limit, Metric, Rule};

/// Rows whose class shows in every column, so that some are harder than others.
fn evaluator(random: &mut Random, features: usize) -> (Evaluator, usize) {
    let (least, levels) = (pick(random, &[40, 300, 300]), pick(random, &[2.0, 3.0, 1e4, 1e4]));
    let rows = random.random_range(least..2 * least);
    let mut case = Case::new(random, (features, rows), |random, _, _| random.random());
    let signal = 0.8 / (features as f32).sqrt();
    for mut column in case.rows.columns.rows_mut() {
        for (value, &label) in column.iter_mut().zip(&case.rows.labels) {
            *value = ((*value + signal * label as f32) * levels).floor() / levels;
        }
    }
    if random.random_bool(0.3) {
        let value = |&label: &u32| f64::from(label) + random.random::<f64>();
        case.rows.response = Some(case.rows.labels.iter().map(value).collect());
    }
    let rule = Rule {
        k: case.k,
        metric: pick(random, &[Metric::Euclidean, Metric::Euclidean, Metric::Manhattan]),
        is_balanced: random.random_bool(0.2),
    };
    let evaluator = if random.random() {
        Evaluator::cross_validation(&case.rows, &case.folds, rule)
    } else {
        let [test, train] = split_off_a_third(&case.rows);
        Evaluator::train_test(&train, &test, rule)
    };
    (evaluator, case.rows.classes)
}

#[test]
fn a_limit_changes_no_losses_and_stops_only_masks_that_reach_it() {
    let (mut could_stop, mut stopped) = (0, 0);
    for seed in 0..48 {
        let random = &mut Random::seed_from_u64(seed);
        let features = pick(random, &[6, 30, 200]);
        let (evaluator, classes) = evaluator(random, features);
        let evaluator = evaluator.with_instruction_set(INSTRUCTION_SETS[seed as usize % INSTRUCTION_SETS.len()]);
        let weights = Vec::from_iter((0..classes).map(|_| pick(random, &[1.0, 1.0, 0.25])));
        let centre = Mask::from_fn(features, |_| random.random_bool(0.6));
        let masks = [(); 12].map(|()| Mask::from_fn(features, |j| centre.contains(j) ^ random.random_bool(0.03)));

        let mut batch = evaluator.batch(&masks);
        for mask in &masks {
            let exact = evaluator.losses(mask);
            let loss: f64 = exact.iter().zip(&weights).map(|(loss, weight)| loss * weight).sum();
            let total = loss * pick(random, &[0.0, 0.3, 0.8, 1.0, 1.0 + 1e-9, 1.5]);
            could_stop += usize::from(total < loss);
            match batch.losses(
                mask,
                Some(Limit {
                    weights: &weights,
                    total,
                }),
            ) {
                Some(losses) => assert_eq!(losses, exact, "seed {seed}"),
                None => {
                    assert!(loss >= total, "seed {seed}");
                    stopped += 1;
                }
            }
        }
    }
    assert!(2 * stopped > could_stop, "{stopped} of {could_stop}");
}
