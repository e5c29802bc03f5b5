//! Finds replicates that nothing names: small sets of rows that are far closer to each other than to any other row.
//!
//! Among independent rows of intrinsic dimension D, the distances to the m-th neighbour and the next have a ratio over r
//! with probability r^(-mD). A row whose neighbours show a jump that is far less likely lies in such a set.
//! Sets that are looser or larger show no such jump. They are found as [cliques] of nearest neighbours.

use swarmsift_data::Samples;
use swarmsift_stats::quantile;

use super::{Partition, cliques, ranks};

/// The check runs on tables of this many rows, which have this many features of many values.
const ROWS: std::ops::RangeInclusive<usize> = 40..=20_000;
const MIN_FEATURES: usize = 5;
const MIN_VALUES: usize = 20;
/// Distances use about this many cells, but never fewer features than this.
const MAX_CELLS: usize = 100_000;
const ENOUGH_FEATURES: usize = 24;
/// The test looks at up to this many rows.
const MAX_QUERIES: usize = 300;
/// Cliques need every row's neighbours, so they are sought among no more rows than this.
const MAX_ROWS_FOR_CLIQUES: usize = 1000;
/// A row has up to this many replicates. The neighbours beyond them, up to this many, give the dimension.
const MAX_REPLICATES: usize = 10;
const NEIGHBOURS: usize = 25;
/// A jump is at least this ratio of distances, and no likelier by chance than this.
const MIN_JUMP: f64 = 1.4;
const MAX_CHANCE: f64 = 1e-4;
/// This share of the rows of some class must show one, and no fewer rows than this.
const MIN_SHARE: f64 = 0.3;
const MIN_ROWS: usize = 10;
/// A set of replicates is at most this part of its class. A larger cluster may be the class's own shape.
pub(super) const SETS_PER_CLASS: usize = 5;

/// Rows that nearly repeat each other.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replicates {
    /// How many rows nearly repeat an earlier one.
    pub rows: usize,
    /// The first such row, and the row that it is close to.
    pub example: [usize; 2],
}

/// The replicates among the distinct rows `copies`, and the sets that they form with those.
pub fn find(samples: &Samples, copies: &Partition) -> Option<(Replicates, Partition)> {
    let rows = copies.first_rows();
    let points = Points::new(samples, &rows)?;
    let are_small = |sets: &Partition| {
        sets.members()
            .iter()
            .all(|set| set.len() * SETS_PER_CLASS <= rows.len())
    };
    let sets = within_radius(samples, &rows, &points)
        .filter(are_small)
        .or_else(|| in_cliques(samples, &rows, &points).filter(are_small))?;
    let members = sets.members();
    let first = members.iter().filter(|set| set.len() > 1).min_by_key(|set| set[1])?;
    let replicates = Replicates {
        rows: rows.len() - sets.len(),
        example: [rows[first[1]], rows[first[0]]],
    };
    let of_rows = copies.codes().iter().map(|&copy| Some(sets.codes()[copy as usize]));
    Some((replicates, Partition::by_key(of_rows)))
}

/// Single linkage: each row joins every earlier row within the radius of replicates.
fn within_radius(samples: &Samples, rows: &[usize], points: &Points) -> Option<Partition> {
    let radius = replicate_radius(samples, rows, points)?;
    let close_pairs = (0..rows.len()).flat_map(|point| {
        let earlier = points.distances(point, point).zip(0..);
        earlier.filter_map(move |(distance, earlier)| (distance <= radius).then_some([point, earlier]))
    });
    Some(Partition::singletons(rows.len()).linked(close_pairs))
}

fn in_cliques(samples: &Samples, rows: &[usize], points: &Points) -> Option<Partition> {
    if rows.len() > MAX_ROWS_FOR_CLIQUES {
        return None;
    }
    let (distances, neighbours): (Vec<_>, Vec<_>) = (0..rows.len()).map(|point| points.nearest(point)).unzip();
    let labels: Vec<u32> = rows.iter().map(|&row| samples.targets().labels[row]).collect();
    let class_sizes = samples.targets().class_counts(rows.iter().copied());
    cliques::find(&neighbours, &labels, &class_sizes, intrinsic_dimension(&distances))
}

/// The distance within which rows are replicates, if enough rows have any.
fn replicate_radius(samples: &Samples, rows: &[usize], points: &Points) -> Option<f64> {
    let targets = samples.targets();
    let queries: Vec<usize> = (0..rows.len()).step_by(rows.len().div_ceil(MAX_QUERIES) | 1).collect();
    let neighbours: Vec<Vec<f64>> = queries.iter().map(|&query| points.nearest(query).0).collect();
    let dimension = intrinsic_dimension(&neighbours);
    let class_sizes = targets.class_counts(rows.iter().copied());
    let (mut jumps, mut rows_with_jump) = (Vec::new(), Vec::new());
    for (&query, distances) in queries.iter().zip(&neighbours) {
        let most = MAX_REPLICATES.min(class_sizes[targets.labels[rows[query]] as usize] / SETS_PER_CLASS);
        let ratio = |replicates: usize| distances[replicates] / distances[replicates - 1];
        let is_jump = |&replicates: &usize| {
            ratio(replicates) >= MIN_JUMP
                && libm::pow(ratio(replicates), -(replicates as f64) * dimension) <= MAX_CHANCE
        };
        if let Some(replicates) = (1..most).filter(is_jump).max_by(|&a, &b| ratio(a).total_cmp(&ratio(b))) {
            jumps.push([distances[replicates - 1], distances[replicates]]);
            rows_with_jump.push(rows[query]);
        }
    }
    let tested = targets.class_counts(queries.iter().map(|&query| rows[query]));
    let is_enough = |(&with_jump, &tested): (&usize, &usize)| {
        with_jump >= MIN_ROWS && with_jump as f64 >= MIN_SHARE * tested as f64
    };
    if !targets.class_counts(rows_with_jump).iter().zip(&tested).any(is_enough) {
        return None;
    }
    // Midway between the far end of the replicates and the near end of the other rows.
    let [inner, outer] = [(0, 0.9), (1, 0.1)].map(|(side, share)| {
        let mut distances: Vec<f64> = jumps.iter().map(|jump| jump[side]).collect();
        distances.sort_by(f64::total_cmp);
        quantile(&distances, share)
    });
    Some(inner.midpoint(outer).min(outer))
}

/// Levina and Bickel's maximum-likelihood estimate, from the neighbours beyond any replicates.
fn intrinsic_dimension(neighbours: &[Vec<f64>]) -> f64 {
    let mut total = 0.0;
    for distances in neighbours {
        for rank in MAX_REPLICATES + 1..NEIGHBOURS {
            total += rank as f64 * libm::log(distances[rank] / distances[rank - 1]);
        }
    }
    (neighbours.len() * (NEIGHBOURS - MAX_REPLICATES - 1)) as f64 / total
}

/// Rows as the ranks of their measured features.
struct Points {
    columns: Vec<Vec<f32>>,
}

impl Points {
    fn new(samples: &Samples, rows: &[usize]) -> Option<Self> {
        if !ROWS.contains(&rows.len()) {
            return None;
        }
        let step = samples.features().div_ceil(ENOUGH_FEATURES.max(MAX_CELLS / rows.len()));
        let numeric = (0..samples.features())
            .step_by(step)
            .filter(|&feature| !samples.categorical()[feature]);
        let has_many_values =
            |ranks: &Vec<f64>| Partition::by_key(ranks.iter().map(|rank| Some(rank.to_bits()))).len() >= MIN_VALUES;
        let columns: Vec<Vec<f32>> = numeric
            .map(|feature| ranks::standardised(samples, feature, rows))
            .filter(has_many_values)
            .map(|ranks| ranks.into_iter().map(|rank| rank as f32).collect())
            .collect();
        (columns.len() >= MIN_FEATURES).then_some(Self { columns })
    }

    /// The distances from a point to the first `count` points.
    fn distances(&self, point: usize, count: usize) -> impl Iterator<Item = f64> + use<> {
        let mut sums = vec![0.0; count];
        for column in &self.columns {
            let own = column[point];
            for (sum, other) in sums.iter_mut().zip(column) {
                *sum += (own - other) * (own - other);
            }
        }
        sums.into_iter().map(|sum: f32| f64::from(sum.sqrt()))
    }

    /// The distances to a point's nearest neighbours, ascending, and those neighbours.
    fn nearest(&self, point: usize) -> (Vec<f64>, Vec<usize>) {
        let mut others = Vec::from_iter(self.distances(point, self.columns[0].len()).zip(0..));
        others.swap_remove(point);
        let nearer = |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
        others.select_nth_unstable_by(NEIGHBOURS, nearer);
        others.truncate(NEIGHBOURS);
        others.sort_by(nearer);
        others.into_iter().unzip()
    }
}
