use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swarmsift_data::Targets;
use swarmsift_data::split::{folds, holdout, shuffle_labels};

fn with_counts(counts: &[usize]) -> Targets {
    let labels = counts
        .iter()
        .enumerate()
        .flat_map(|(class, &count)| vec![class as u32; count])
        .collect();
    Targets {
        labels,
        classes: counts.len(),
        groups: None,
        response: None,
        given_splits: None,
    }
}

fn all_rows(targets: &Targets) -> Vec<usize> {
    (0..targets.rows()).collect()
}

#[test]
fn holdout_is_stratified_and_differs_by_seed() {
    let targets = with_counts(&[59, 71, 48]);
    let split = holdout(&targets, 0.3, 0).unwrap();
    assert_eq!(targets.class_counts(split.test.iter().copied()), [18, 21, 15]);
    assert_eq!(split, holdout(&targets, 0.3, 0).unwrap());
    assert_ne!(split, holdout(&targets, 0.3, 1).unwrap());
    assert_eq!(holdout(&with_counts(&[5, 5]), 0.3, 0).unwrap().test.len(), 3);
}

#[test]
fn too_few_rows_or_groups_are_named() {
    let message = holdout(&with_counts(&[1, 1]), 0.3, 0).unwrap_err().to_string();
    assert_eq!(message, "holding rows out needs at least 3 rows, and has 2");
    assert!(holdout(&with_counts(&[1, 1, 1]), 0.3, 0).is_err());
    let one_group = Targets {
        groups: Some(vec![0; 6]),
        ..with_counts(&[3, 3])
    };
    let message = folds(&one_group, &all_rows(&one_group), 5, 0, 0)
        .unwrap_err()
        .to_string();
    assert_eq!(message, "cross-validation needs at least 2 groups, and has 1");
}

#[test]
fn shuffling_keeps_class_counts_and_pure_groups() {
    let targets = Targets {
        groups: Some((0..40).map(|row| row / 2).collect()),
        ..with_counts(&[10, 30])
    };
    let shuffled = shuffle_labels(&targets, 3);
    assert_ne!(shuffled.labels, targets.labels);
    assert_eq!(shuffled.class_counts(0..40), [10, 30]);
    assert!(shuffled.labels.chunks(2).all(|pair| pair[0] == pair[1]));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn every_class_keeps_a_training_row(small in prop::collection::vec(1..9usize, 1..8), share in 0.05..0.95, seed: u64) {
        let targets = with_counts(&[&small[..], &[4]].concat());
        let split = holdout(&targets, share, seed).unwrap();
        prop_assert!(!split.test.is_empty());
        prop_assert_eq!(split.train.len() + split.test.len(), targets.rows());
        prop_assert!(targets.class_counts(split.train).iter().all(|&count| count > 0));
    }

    #[test]
    fn folds_are_even_in_size_and_in_every_class(counts in prop::collection::vec(1..20usize, 2..6), count in 2..8usize, seed: u64) {
        let targets = with_counts(&counts);
        let folds = folds(&targets, &all_rows(&targets), count, seed, 0).unwrap();
        let per_fold: Vec<Vec<usize>> = (0..count.min(targets.rows()) as u32)
            .map(|fold| targets.class_counts((0..folds.len()).filter(|&row| folds[row] == fold)))
            .collect();
        let spread = |sizes: Vec<usize>| sizes.iter().max().unwrap() - sizes.iter().min().unwrap();
        prop_assert!(spread(per_fold.iter().map(|fold| fold.iter().sum()).collect()) <= 1);
        for class in 0..counts.len() {
            prop_assert!(spread(per_fold.iter().map(|fold| fold[class]).collect()) <= 1);
        }
    }

    #[test]
    fn a_group_is_never_parted(extra in prop::collection::vec(0..9u32, 27), seed: u64) {
        let groups = [vec![0, 1, 2], extra].concat();
        let distinct = groups.iter().collect::<BTreeSet<_>>().len();
        let targets = Targets { groups: Some(groups.clone()), ..with_counts(&[12, 18]) };

        let split = holdout(&targets, 0.3, seed).unwrap();
        let side = |rows: &[usize]| rows.iter().map(|&row| groups[row]).collect::<BTreeSet<_>>();
        prop_assert!(side(&split.train).is_disjoint(&side(&split.test)));
        prop_assert!(side(&split.train).len() >= 2 && !split.test.is_empty());

        let folds = folds(&targets, &all_rows(&targets), 5, seed, 0).unwrap();
        prop_assert_eq!(groups.iter().zip(&folds).collect::<BTreeSet<_>>().len(), distinct);
        prop_assert_eq!(folds.iter().collect::<BTreeSet<_>>().len(), distinct.min(5));
    }
}

#[test]
fn a_continuous_target_is_stratified_by_its_quantiles() {
    let targets = Targets::continuous((0..200).map(|row| f64::from(row * 37 % 200).powi(3)).collect());
    assert_eq!(targets.class_counts(0..200), [20; 10]);
    let test = swarmsift_data::split::holdout(&targets, 0.3, 1).unwrap().test;
    assert_eq!(targets.class_counts(test), [6; 10]);

    let mostly_zero = Targets::continuous((0..100).map(|row| f64::from(row.max(79) - 79)).collect());
    assert_eq!(mostly_zero.class_counts(0..100), [80, 10, 10]);
}

#[test]
fn shuffling_moves_values_with_their_strata() {
    let targets = Targets::continuous((0..50).map(f64::from).collect());
    let shuffled = swarmsift_data::split::shuffle_labels(&targets, 1);
    assert_ne!(shuffled, targets);
    assert_eq!(shuffled, Targets::continuous(shuffled.response.clone().unwrap()));
}
