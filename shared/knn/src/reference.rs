//! The reference implementation of the KNN rule, one pair of rows at a time. Every faster route is tested against it.

use std::cmp::Reverse;

use swarmsift_data::{Mask, Prepared};

use crate::ties::tied_range;

/// The class of each test row, by its neighbours among the training rows.
pub fn train_test(train: &Prepared, test: &Prepared, k: usize, mask: &Mask) -> Vec<u32> {
    (0..test.rows())
        .map(|query| classify(train, 0..train.rows(), test, query, k, mask))
        .collect()
}

/// The class of each row, by its neighbours among the rows of the other folds.
pub fn cross_validation(rows: &Prepared, folds: &[u32], k: usize, mask: &Mask) -> Vec<u32> {
    let other_folds = |query: usize| (0..rows.rows()).filter(move |&row| folds[row] != folds[query]);
    (0..rows.rows())
        .map(|query| classify(rows, other_folds(query), rows, query, k, mask))
        .collect()
}

/// The class of row `query` of `test`, by its neighbours among the `candidates` of `train`.
fn classify(
    train: &Prepared,
    candidates: impl Iterator<Item = usize>,
    test: &Prepared,
    query: usize,
    k: usize,
    mask: &Mask,
) -> u32 {
    let distance = |row: usize| {
        mask.selected().fold(0.0, |sum: f32, feature| {
            let delta = test.column(feature)[query] - train.column(feature)[row];
            let delta = if train.categorical[feature] {
                delta.abs().min(1.0)
            } else {
                delta
            };
            delta.mul_add(delta, sum)
        })
    };
    let mut neighbours: Vec<(f32, u32)> = candidates.map(|row| (distance(row), train.labels[row])).collect();

    let k = k.min(neighbours.len());
    let kth = neighbours.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0)).1.0;
    let [low, high] = tied_range(kth);
    let nearer: Vec<_> = neighbours.iter().filter(|(distance, _)| *distance < low).collect();
    let tied: Vec<_> = neighbours
        .iter()
        .filter(|(distance, _)| (low..=high).contains(distance))
        .collect();

    // The tied rows share the remaining votes. Multiplying all votes by their number keeps this in integers.
    let mut votes = vec![0; train.classes];
    for (_, class) in &nearer {
        votes[*class as usize] += tied.len();
    }
    for (_, class) in &tied {
        votes[*class as usize] += k - nearer.len();
    }
    (0..train.classes)
        .min_by_key(|&class| Reverse(votes[class]))
        .expect("there is a class") as u32
}
