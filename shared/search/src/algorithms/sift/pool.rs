//! The candidate pool: a sample of the rows, and the features that pass a univariate screening.

use ndarray::{Array2, Axis};

use crate::algorithms::anova::f_scores;
use crate::toolkit::*;

/// The most rows in the sample.
const MAX_ROWS: usize = 2000;
/// The most rows that are classified. The others only serve as their neighbours.
const MAX_QUERIES: usize = 1000;
/// Screening keeps at least this many features, if there are as many.
const MIN_POOL_FEATURES: usize = 400;
/// How often the labels are permuted to estimate the null distribution of F.
const PERMUTATIONS: usize = 2;
/// The false discovery rate (FDR) at which features count as significant.
const FALSE_DISCOVERY_RATE: f64 = 0.2;

/// One feature's values in the sample, with its statistics.
pub struct PoolFeature {
    /// Its values, divided by the widest range among the features, which keeps squares from overflowing on unscaled
    /// data.
    pub values: Vec<f32>,
    /// The most that it adds to a squared distance. All levels of a categorical feature are this far apart.
    pub limit: f32,
    /// The root mean square of the distance between two rows.
    pub spread: f64,
    /// Eta squared: the share of its variance that lies between the classes.
    pub relevance: f64,
}

/// The rows and features that sift works on.
pub struct CandidatePool {
    /// The candidate features, most relevant first. None is constant.
    pub features: Vec<PoolFeature>,
    /// Features that are part of every distance.
    pub kept: Vec<PoolFeature>,
    /// Each row's class. For a continuous target all are 0.
    pub labels: Vec<u32>,
    pub classes: usize,
    /// Each row's standardised value, if the target is continuous.
    pub response: Option<Vec<f32>>,
    /// The group of each row. Rows of one group are never neighbours. Without groups, each row is its own.
    pub groups: Vec<u32>,
    /// The weight of each query, with a mean of 1. The queries are the first rows.
    pub weights: Vec<f64>,
    /// The number of features whose F is significant at the [`FALSE_DISCOVERY_RATE`].
    pub significant: usize,
    /// The dataset's index of each of `features`, and then of those left out.
    dataset_indices: Vec<usize>,
}

impl CandidatePool {
    /// Samples the rows and screens the features. `wanted` is the most features that will be selected.
    pub fn new(
        rows: &Prepared,
        kept: Option<&Prepared>,
        groups: Option<&[u32]>,
        wanted: usize,
        balanced: bool,
        random: &mut Random,
    ) -> Self {
        let sampled = sample(rows, balanced, random);
        let mut rows = select_rows(rows, &sampled);
        let kept = kept.map(|kept| select_rows(kept, &sampled));
        let standardised = |response| Vec::from_iter(math::standardised(response).iter().map(|&y| y as f32));
        let response = rows.response.as_deref().map(standardised);
        let labels = match response {
            Some(_) => vec![0; rows.rows()],
            None => rows.labels.clone(),
        };

        let scores = f_scores(&rows);
        let mut dataset_indices = top_scoring(&scores, scores.len());
        let significant = count_significant(
            dataset_indices.iter().map(|&feature| scores[feature]),
            &mut rows,
            random,
        );
        let varying: Vec<usize> = dataset_indices
            .extract_if(.., |&mut feature| {
                rows.column(feature).iter().any(|&x| x != rows.column(feature)[0])
            })
            .collect();
        let pooled = &varying[..varying.len().min(MIN_POOL_FEATURES.max(labels.len()).max(2 * wanted))];

        let kept = kept
            .iter()
            .flat_map(|kept| (0..kept.features()).map(move |feature| (kept, feature)));
        let everything = pooled.iter().map(|&feature| (&rows, feature)).chain(kept.clone());
        let unit = everything
            .map(|(rows, feature)| range(rows, feature))
            .fold(f64::MIN_POSITIVE, math::max);
        let present = counts(&labels, rows.classes).iter().filter(|&&count| count > 0).count();
        // The F at which as much variance lies between the classes as within them.
        let balance_point = (labels.len() - present).max(1) as f64 / (present - 1).max(1) as f64;
        let relevance = |feature: usize| 1.0 - balance_point / (scores[feature] + balance_point);
        Self {
            features: pooled
                .iter()
                .map(|&feature| PoolFeature::new(&rows, feature, unit, relevance(feature)))
                .collect(),
            kept: kept
                .map(|(rows, feature)| PoolFeature::new(rows, feature, unit, 0.0))
                .collect(),
            weights: weights(&labels[..labels.len().min(MAX_QUERIES)], rows.classes, balanced),
            groups: sampled
                .iter()
                .map(|&row| groups.map_or(row as u32, |groups| groups[row]))
                .collect(),
            labels,
            classes: class_count(&rows),
            response,
            significant,
            dataset_indices: [varying, dataset_indices].concat(),
        }
    }

    /// The dataset's indices of `chosen`, padded with constant features if there are fewer than `size`.
    pub fn padded_to(&self, size: usize, chosen: &[usize]) -> Vec<usize> {
        let filling = self.dataset_indices[self.features.len()..]
            .iter()
            .take(size.saturating_sub(chosen.len()));
        chosen
            .iter()
            .map(|&feature| self.dataset_indices[feature])
            .chain(filling.copied())
            .collect()
    }
}

impl PoolFeature {
    fn new(rows: &Prepared, feature: usize, unit: f64, relevance: f64) -> Self {
        let column = rows.column(feature);
        let values: Vec<f32> = column
            .iter()
            .map(|&x| ((f64::from(x) - f64::from(column[0])) / unit) as f32)
            .collect();
        let count = values.len() as f64;
        let mean = |power: fn(f64) -> f64| values.iter().map(|&x| power(x.into())).sum::<f64>() / count;
        let (limit, mean_square) = if rows.categorical[feature] {
            let mut codes = column.to_vec();
            codes.sort_unstable_by(f32::total_cmp);
            let alike: usize = codes
                .chunk_by(|a, b| a == b)
                .map(|level| level.len() * level.len())
                .sum();
            (
                1.0 / (unit * unit),
                (1.0 - alike as f64 / (count * count)) / (unit * unit),
            )
        } else {
            (1.0, 2.0 * (mean(|x| x * x) - mean(|x| x) * mean(|x| x)))
        };
        Self {
            values,
            limit: limit as f32,
            spread: math::max(mean_square, 0.0).sqrt(),
            relevance,
        }
    }
}

/// The number of classes. A continuous target counts as two, low and high.
pub fn class_count(rows: &Prepared) -> usize {
    if rows.response.is_some() { 2 } else { rows.classes }
}

/// A sample of the rows in random order. With `balanced` the classes take turns, so that a rare one is not lost from a
/// large table.
fn sample(rows: &Prepared, balanced: bool, random: &mut Random) -> Vec<usize> {
    let mut order: Vec<usize> = (0..rows.rows()).collect();
    random.shuffle(&mut order);
    if balanced && order.len() > MAX_QUERIES {
        let (mut seen, mut turns) = (vec![0; rows.classes], vec![0; order.len()]);
        for &row in &order {
            turns[row] = seen[rows.labels[row] as usize];
            seen[rows.labels[row] as usize] += 1;
        }
        order.sort_by_key(|&row| turns[row]);
    }
    order.truncate(MAX_ROWS);
    order
}

fn select_rows(rows: &Prepared, sampled: &[usize]) -> Prepared {
    let mut cells = Vec::with_capacity(rows.features() * sampled.len());
    for column in rows.columns.axis_iter(Axis(0)) {
        cells.extend(sampled.iter().map(|&row| column[row]));
    }
    Prepared {
        columns: Array2::from_shape_vec((rows.features(), sampled.len()), cells).expect("one value a cell"),
        categorical: rows.categorical.clone(),
        labels: sampled.iter().map(|&row| rows.labels[row]).collect(),
        classes: rows.classes,
        response: (rows.response.as_ref()).map(|response| sampled.iter().map(|&row| response[row]).collect()),
    }
}

/// The number of the `ranked` scores that are significant, by a permutation estimate of the FDR. It leaves the labels
/// permuted.
fn count_significant(ranked: impl Iterator<Item = f64>, rows: &mut Prepared, random: &mut Random) -> usize {
    let mut null_scores = Vec::new();
    for _ in 0..PERMUTATIONS {
        match &mut rows.response {
            Some(response) => random.shuffle(response),
            None => random.shuffle(&mut rows.labels),
        }
        null_scores.extend(f_scores(rows));
    }
    null_scores.sort_unstable_by(|a, b| b.total_cmp(a));
    let meets_fdr = |&(count, score): &(usize, f64)| {
        null_scores.partition_point(|&null_score| null_score >= score) as f64
            <= FALSE_DISCOVERY_RATE * (PERMUTATIONS * count) as f64
    };
    (1..).zip(ranked).filter(meets_fdr).last().map_or(0, |(count, _)| count)
}

fn range(rows: &Prepared, feature: usize) -> f64 {
    let values = || rows.column(feature).iter().map(|&x| f64::from(x));
    if rows.categorical[feature] {
        1.0
    } else {
        values().fold(f64::MIN, math::max) - values().fold(f64::MAX, math::min)
    }
}

fn counts(labels: &[u32], classes: usize) -> Vec<usize> {
    let mut counts = vec![0; classes];
    for &label in labels {
        counts[label as usize] += 1;
    }
    counts
}

fn weights(labels: &[u32], classes: usize, balanced: bool) -> Vec<f64> {
    let counts = counts(labels, classes);
    let mean_class_size = labels.len() as f64 / counts.iter().filter(|&&count| count > 0).count() as f64;
    labels
        .iter()
        .map(|&label| {
            if balanced {
                mean_class_size / counts[label as usize] as f64
            } else {
                1.0
            }
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_class_stays_whole_in_a_balanced_sample_and_weighs_as_much_as_a_common_one() {
        let labels: Vec<u32> = (0..10_000).map(|row| u32::from(row % 200 == 0)).collect();
        let columns = Array2::from_shape_fn((1, labels.len()), |(_, row)| row as f32);
        let rows = Prepared {
            columns,
            categorical: vec![false],
            labels,
            classes: 2,
            response: None,
        };
        let pool = CandidatePool::new(&rows, None, None, 1, true, &mut Random::new("test", &[]));
        assert_eq!(
            (pool.labels.len(), counts(&pool.labels[..MAX_QUERIES], 2)),
            (MAX_ROWS, vec![950, 50])
        );
        let rare: f64 = pool
            .weights
            .iter()
            .zip(&pool.labels)
            .map(|(weight, &label)| weight * f64::from(label))
            .sum();
        assert_eq!(rare, 500.0);
    }
}
