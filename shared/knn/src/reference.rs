//! The reference implementation of the KNN rule, one pair of rows at a time. Every faster route is tested against it.

use swarmsift_data::{Mask, Prepared};

use crate::rule::{Prediction, Rule};
use crate::ties::tied_range;

/// The rows that vote on one query, each with its vote as a whole number of parts.
type Voters = Vec<(usize, u64)>;

/// Predicts each test row from its neighbours among the training rows.
pub fn train_test(train: &Prepared, test: &Prepared, rule: Rule, mask: &Mask) -> Prediction {
    let voters = (0..test.rows()).map(|query| voters(train, 0..train.rows(), test, query, rule, mask));
    predict(train, rule, voters)
}

/// Predicts each row from its neighbours among the rows of the other folds.
pub fn cross_validation(rows: &Prepared, folds: &[u32], rule: Rule, mask: &Mask) -> Prediction {
    let other_folds = |query: usize| (0..rows.rows()).filter(move |&row| folds[row] != folds[query]);
    let voters = (0..rows.rows()).map(|query| voters(rows, other_folds(query), rows, query, rule, mask));
    predict(rows, rule, voters)
}

/// The voters on row `query` of `test`, among the `candidates` of `train`.
fn voters(
    train: &Prepared,
    candidates: impl Iterator<Item = usize>,
    test: &Prepared,
    query: usize,
    rule: Rule,
    mask: &Mask,
) -> Voters {
    let distance = |row: usize| {
        mask.selected().fold(0.0, |sum, feature| {
            let difference = test.column(feature)[query] - train.column(feature)[row];
            rule.metric.add(sum, difference, train.categorical[feature])
        })
    };
    let mut neighbours: Vec<(f32, usize)> = candidates.map(|row| (distance(row), row)).collect();

    let k = rule.k.min(neighbours.len());
    let [low, high] = tied_range(neighbours.select_nth_unstable_by(k - 1, |a, b| a.0.total_cmp(&b.0)).1.0);
    neighbours.retain(|&(distance, _)| distance <= high);
    let nearer = neighbours.iter().filter(|&&(distance, _)| distance < low).count();

    // The tied rows share the remaining votes. A vote has a part for each of them, which keeps this in integers.
    let (whole, shared) = ((neighbours.len() - nearer) as u64, (k - nearer) as u64);
    let vote = |(distance, row)| (row, if distance < low { whole } else { shared });
    neighbours.into_iter().map(vote).collect()
}

fn predict(train: &Prepared, rule: Rule, queries: impl Iterator<Item = Voters>) -> Prediction {
    if let Some(response) = &train.response {
        let mean = |voters: Voters| {
            let sum: f64 = voters.iter().map(|&(row, parts)| response[row] * parts as f64).sum();
            sum / voters.iter().map(|&(_, parts)| parts as f64).sum::<f64>()
        };
        return Prediction::Values(queries.map(mean).collect());
    }
    let size = |class| {
        train
            .labels
            .iter()
            .filter(|&&label| label as usize == class)
            .count()
            .max(1)
    };
    let divisors =
        Vec::from_iter((0..train.classes).map(|class| if rule.is_balanced { size(class) as u64 } else { 1 }));
    let (mut labels, mut shares) = (Vec::new(), Vec::new());
    for voters in queries {
        let mut votes = vec![0; train.classes];
        for (row, parts) in voters {
            votes[train.labels[row] as usize] += parts;
        }
        let winner = (0..train.classes).min_by(|&a, &b| (votes[b] * divisors[a]).cmp(&(votes[a] * divisors[b])));
        labels.push(winner.expect("there is a class") as u32);
        let scores = votes
            .iter()
            .zip(&divisors)
            .map(|(&votes, &divisor)| votes as f64 / divisor as f64);
        let total: f64 = scores.clone().sum();
        shares.extend(scores.map(|score| score / total));
    }
    Prediction::Classes { labels, shares }
}
