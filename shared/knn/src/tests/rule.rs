//! The rule's clauses on examples small enough to work out, and the evaluator's interface.

use std::rc::Rc;

use ndarray::{Array2, array};
use rand::{RngExt, SeedableRng};
use swarmsift_data::{Mask, Prepared};

use super::cases::{Case, Random, labels, prepared};
use crate::base_mask::BaseMask;
use crate::distance::quantized_table::QuantizationCache;
use crate::distance::quantizer::common_scale;
use crate::table::SortedTable;
use crate::{Evaluator, InstructionSet, Metric, Prediction, Rule, reference};

fn on_a_line(rows: &[(f32, u32)]) -> Prepared {
    let columns = Array2::from_shape_fn((1, rows.len()), |(_, row)| rows[row].0);
    prepared(columns, rows.iter().map(|row| row.1).collect(), 3)
}

/// The class of a query at 0, on which the reference and the kernel must agree.
fn class_at_zero(train: &Prepared, k: usize) -> u32 {
    let test = Prepared {
        categorical: train.categorical.clone(),
        ..on_a_line(&[(0.0, 0)])
    };
    let expected = labels(reference::train_test(train, &test, k.into(), &Mask::full(1)));
    assert_eq!(
        labels(Evaluator::train_test(train, &test, k).predict(&Mask::full(1))),
        expected
    );
    expected[0]
}

#[test]
fn rows_tied_at_the_kth_distance_share_the_votes_left() {
    // Two votes among four rows: class 0 gets 1.5, and class 2 its nearer row's 1 and 0.5, a tie.
    let mut rows = vec![(1.0, 2), (2.0, 0), (-2.0, 0), (2.0, 0), (2.0, 2)];
    assert_eq!(class_at_zero(&on_a_line(&rows), 3), 0);
    // Among five: class 0 gets 1.2, and class 2 gets 1.4.
    rows.push((-2.0, 1));
    assert_eq!(class_at_zero(&on_a_line(&rows), 3), 2);
}

#[test]
fn distances_that_differ_only_by_rounding_are_tied() {
    // A step in the value is two in its square, and the tolerance is eight.
    let class = |steps: f32| {
        let further = 1.0 + steps * f32::EPSILON;
        class_at_zero(&on_a_line(&[(1.0, 2), (further, 1), (-further, 1)]), 1)
    };
    assert_eq!([4.0, 5.0].map(class), [1, 2]);
}

#[test]
fn a_tied_vote_goes_to_the_first_class_and_not_the_nearest() {
    assert_eq!(class_at_zero(&on_a_line(&[(1.0, 2), (2.0, 1), (3.0, 0)]), 2), 1);
}

fn at_zero(train: &Prepared, rule: Rule) -> Prediction {
    let test = Prepared {
        response: train.response.as_ref().map(|_| vec![1e150]),
        ..on_a_line(&[(0.0, 0)])
    };
    Evaluator::train_test(train, &test, rule).predict(&Mask::full(1))
}

#[test]
fn balanced_votes_are_divided_by_the_size_of_their_class() {
    let train = on_a_line(&[(1.0, 0), (2.0, 0), (3.0, 2), (8.0, 0), (8.0, 0), (8.0, 0), (8.0, 0)]);
    let prediction = |is_balanced| {
        at_zero(
            &train,
            Rule {
                is_balanced,
                ..3.into()
            },
        )
    };
    let expected =
        [(0, [2.0 / 3.0, 0.0, 1.0 / 3.0]), (2, [0.25, 0.0, 0.75])].map(|(class, shares)| Prediction::Classes {
            labels: vec![class],
            shares: shares.to_vec(),
        });
    assert_eq!([false, true].map(prediction), expected);
}

#[test]
fn tied_rows_share_what_is_left_of_a_mean() {
    let train = Prepared {
        response: Some(vec![10.0, 1.0, 3.0, 1000.0]),
        ..on_a_line(&[(1.0, 0), (2.0, 0), (-2.0, 1), (3.0, 2)])
    };
    assert_eq!(at_zero(&train, 2.into()), Prediction::Values(vec![6.0]));
}

#[test]
fn manhattan_distance_prefers_one_large_difference_to_two_smaller_ones() {
    let train = prepared(array![[3.0, 2.0], [0.0, 2.0]], vec![0, 1], 2);
    let test = prepared(Array2::zeros((2, 1)), vec![0], 2);
    let class =
        |metric| labels(Evaluator::train_test(&train, &test, Rule { metric, ..1.into() }).predict(&Mask::full(2)));
    assert_eq!([Metric::Euclidean, Metric::Manhattan].map(class), [[1], [0]]);
}

#[test]
fn k_is_capped_at_the_training_rows() {
    assert_eq!(
        class_at_zero(&on_a_line(&[(1.0, 0), (2.0, 1), (3.0, 1)]), usize::MAX),
        1
    );
}

#[test]
fn categories_are_all_equally_far_apart() {
    let numeric = on_a_line(&[(1.0, 0), (5.0, 1), (9.0, 1)]);
    assert_eq!(class_at_zero(&numeric, 1), 0);
    assert_eq!(
        class_at_zero(
            &Prepared {
                categorical: vec![true],
                ..numeric
            },
            1
        ),
        1
    );
}

#[test]
fn no_test_rows_give_no_predictions() {
    let evaluator = Evaluator::train_test(&on_a_line(&[(1.0, 0), (2.0, 1)]), &on_a_line(&[]), 1);
    assert_eq!(
        (
            labels(evaluator.predict(&Mask::full(1))),
            evaluator.losses(&Mask::full(1))
        ),
        (vec![], vec![0.0; 3])
    );
}

#[test]
fn masks_scored_in_parallel_get_their_own_errors_whether_split_or_not() {
    let random = &mut Random::seed_from_u64(0);
    let case = Case::new(random, (40, 1200), |random, _, _| random.random());
    let evaluator = Evaluator::cross_validation(&case.rows, &case.folds, 5);
    let masks: Vec<Mask> = (0..5).map(|_| Mask::from_fn(40, |_| random.random_bool(0.7))).collect();
    let expected: Vec<Vec<f64>> = masks.iter().map(|mask| evaluator.losses(mask)).collect();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    for count in [0, 1, 5] {
        assert_eq!(
            pool.install(|| evaluator.losses_in_parallel(&masks[..count])),
            expected[..count]
        );
    }
}

/// Two tables of one shape take turns, so a base that outlived its table would show.
#[test]
fn batches_of_like_masks_share_a_base_and_each_mask_gets_its_own_errors() {
    let random = &mut Random::seed_from_u64(0);
    for (features, rows) in [(900, 50), (150, 300)] {
        let cases = [(); 2].map(|()| Case::new(random, (features, rows), |random, _, _| random.random()));
        let centre = Mask::from_fn(features, |_| random.random_bool(0.4));
        let mut like = || Mask::from_fn(features, |j| centre.contains(j) ^ random.random_bool(0.03));
        let (first, second) = ([(); 9].map(|()| like()), [(); 2].map(|()| like()));
        let unlike = [Mask::from_selected(features, [7]), Mask::full(features)];

        let table = SortedTable::new(&[&cases[0].rows], &cases[0].folds, rows, 5.into());
        let cache = QuantizationCache::default();
        let base_for = |masks: &[Mask]| BaseMask::for_batch(&table, &cache, masks);
        assert!(base_for(&[]).is_none() && base_for(&unlike).is_none());
        assert!(Rc::ptr_eq(&base_for(&first).unwrap(), &base_for(&second).unwrap()));
        for case in &cases {
            let evaluator = Evaluator::cross_validation(&case.rows, &case.folds, 5);
            for masks in [&first[..], &unlike, &second, std::slice::from_ref(&centre)] {
                let expected: Vec<Vec<f64>> = masks.iter().map(|mask| evaluator.losses(mask)).collect();
                let mut batch = evaluator.batch(masks);
                assert_eq!(
                    Vec::from_iter(masks.iter().filter_map(|mask| batch.losses(mask, None))),
                    expected
                );
            }
        }
    }
}

#[test]
fn columns_far_wider_than_a_quarter_of_the_others_rule_out_a_common_scale() {
    let random = &mut Random::seed_from_u64(0);
    for (features, wide) in [(40, 3), (40, 27), (400, 3), (400, 280)] {
        for (widest, is_common) in [(2.5, true), (1000.0, false)] {
            let width = |feature| if feature < wide { widest } else { 1.0 };
            let case = Case::new(random, (features, 30), |random, feature, _| {
                width(feature) * random.random::<f32>()
            });
            assert_eq!(
                common_scale(&SortedTable::new(&[&case.rows], &case.folds, 30, 5.into())).is_some(),
                is_common
            );
        }
    }
}

#[test]
fn an_unknown_instruction_set_is_refused_with_the_choices() {
    assert_eq!(
        InstructionSet::named("Portable").map(InstructionSet::name),
        Ok("portable")
    );
    let message = InstructionSet::named("mmx")
        .map(InstructionSet::name)
        .unwrap_err()
        .to_string();
    assert!(
        message.starts_with("SWARMSIFT_SIMD is `mmx`") && message.ends_with("portable"),
        "{message}"
    );
}
