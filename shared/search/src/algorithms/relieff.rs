//! The ReliefF filter: rewards a feature for differing from a row's nearest neighbours of other classes (misses), and
//! not from those of its own (hits).

use crate::toolkit::*;

pub const ALGORITHM: Algorithm = Algorithm {
    name: "relieff",
    title: "ReliefF",
    source: "Kononenko (1994), European Conference on Machine Learning, 171-182",
    basis: Basis::Textbook,
    departures: &[
        FILTER_SIZE_NOTE,
        "Every training row is visited once, or a random `sample` of them if there are more.",
        "Other classes are weighted by their share of the rows outside the row's own class, a rule that was not \
         checked against the paper. A class with too few rows gives all that it has.",
        "For a continuous target it is RReliefF (Robnik-Šikonja and Kononenko, 1997), with `neighbours` nearest rows \
         of equal weight.",
    ],
    family: Family::Filter,
    parameters: &[
        Parameter::count("neighbours", 10, [1, 1000], "nearest rows taken from each class"),
        Parameter::count(
            "sample",
            5000,
            [1, 1_000_000],
            "the most rows whose neighbours are looked at",
        ),
    ],
    code: Code::filter::<Relieff>(),
};

struct Relieff;

impl Filter for Relieff {
    fn rank(rows: &Prepared, top: usize, parameters: &Parameters, random: &mut Random) -> Vec<usize> {
        let visited = random.subset(rows.rows(), parameters.count("sample").min(rows.rows()));
        top_scoring(&weights(rows, &visited, parameters.count("neighbours")), top)
    }
}

/// Each feature's ReliefF weight, from the `visited` rows.
fn weights(rows: &Prepared, visited: &Mask, neighbours: usize) -> Vec<f64> {
    let columns: Vec<Vec<f32>> = (0..rows.features())
        .map(|feature| min_max_scaled(rows, feature))
        .collect();
    if let Some(response) = &rows.response {
        return regression_weights(&columns, response, visited, neighbours);
    }
    let mut classes = vec![Vec::new(); rows.classes];
    for (row, &label) in rows.labels.iter().enumerate() {
        classes[label as usize].push(row);
    }

    let mut weights = vec![0.0; columns.len()];
    for row in visited.selected() {
        let (distances, own) = (distances_from(row, &columns), rows.labels[row] as usize);
        let mut shares = Vec::new();
        for (class, members) in classes.iter().enumerate() {
            let share = if class == own {
                -1.0
            } else {
                members.len() as f64 / (rows.rows() - classes[own].len()) as f64
            };
            let nearest = nearest(
                members.iter().copied().filter(|&other| other != row),
                &distances,
                neighbours,
            );
            shares.extend(
                nearest
                    .iter()
                    .map(|&other| (other, share / (nearest.len() * visited.size()) as f64)),
            );
        }
        for (weight, column) in weights.iter_mut().zip(&columns) {
            let gain = |&(other, share): &(usize, f64)| share * f64::from(difference(column[row], column[other]));
            *weight += shares.iter().map(gain).sum::<f64>();
        }
    }
    weights
}

/// The RReliefF weights: a neighbour is a miss as far as its target differs, and for the rest a hit.
fn regression_weights(columns: &[Vec<f32>], response: &[f64], visited: &Mask, neighbours: usize) -> Vec<f64> {
    let values = || response.iter().copied();
    let range = values().fold(f64::MIN, math::max) - values().fold(f64::MAX, math::min);
    let (mut pairs, mut misses) = (0.0, 0.0);
    // Each feature's differences: summed over all pairs, and weighted by the difference in the target.
    let mut sums = vec![(0.0, 0.0); columns.len()];
    for row in visited.selected() {
        let others = (0..response.len()).filter(|&other| other != row);
        for other in nearest(others, &distances_from(row, columns), neighbours) {
            let miss = (response[row] - response[other]).abs() / math::max(range, f64::MIN_POSITIVE);
            (pairs, misses) = (pairs + 1.0, misses + miss);
            for ((in_all, in_misses), column) in sums.iter_mut().zip(columns) {
                let gap = f64::from(difference(column[row], column[other]));
                *in_all += gap;
                *in_misses += miss * gap;
            }
        }
    }
    let mean = |sum: f64, count: f64| if count > 0.0 { sum / count } else { 0.0 };
    let weight = |&(in_all, in_misses): &(f64, f64)| mean(in_misses, misses) - mean(in_all - in_misses, pairs - misses);
    sums.iter().map(weight).collect()
}

/// A feature scaled to [0, 1]. Categorical codes stay as they are.
fn min_max_scaled(rows: &Prepared, feature: usize) -> Vec<f32> {
    let column = rows.column(feature);
    let values = || column.iter().map(|&x| f64::from(x));
    let low = values().fold(f64::INFINITY, math::min);
    let high = values().fold(f64::NEG_INFINITY, math::max);
    if rows.categorical[feature] || low == high {
        return column.to_vec();
    }
    values().map(|x| ((x - low) / (high - low)) as f32).collect()
}

/// The absolute difference, capped at 1 so that any two categorical codes are equally far apart.
#[inline(always)]
fn difference(a: f32, b: f32) -> f32 {
    let gap = (a - b).abs();
    if gap < 1.0 { gap } else { 1.0 }
}

/// The Manhattan distance from one row to every row.
fn distances_from(row: usize, columns: &[Vec<f32>]) -> Vec<f32> {
    vectorised(
        #[inline(always)]
        move || {
            let mut distances = vec![0.0; columns[0].len()];
            for column in columns {
                let own = column[row];
                for (distance, &other) in distances.iter_mut().zip(column) {
                    *distance += difference(own, other);
                }
            }
            distances
        },
    )
}

/// The `count` nearest of `rows`, nearest first. A tie goes to the earlier row.
fn nearest(rows: impl Iterator<Item = usize>, distances: &[f32], count: usize) -> Vec<usize> {
    let mut nearest: Vec<usize> = Vec::with_capacity(count + 1);
    for row in rows {
        if nearest.len() < count || distances[row] < distances[nearest[count - 1]] {
            nearest.insert(
                nearest.partition_point(|&other| distances[other] <= distances[row]),
                row,
            );
            nearest.truncate(count);
        }
    }
    nearest
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::{assert_close, table, twelve_rows, twelve_values};

    #[test]
    fn weights_are_those_of_a_numpy_transcription() {
        let found = weights(&twelve_rows(), &Mask::full(12), 3);
        assert_close(found.try_into().unwrap(), [0.3319555, 0.0175816, -0.2552910, 0.2242063]);
        let found = weights(&twelve_values(), &Mask::full(12), 3);
        assert_close(
            found.try_into().unwrap(),
            [0.2249844, -0.0433705, 0.0123212, -0.0022178],
        );
    }

    #[test]
    fn features_that_matter_only_together_beat_noise_and_constants() {
        let bit = |row: usize, place: usize| (row >> place & 1) as f32;
        let rows: Vec<[f32; 5]> = (0..16)
            .map(|row| [bit(row, 2), 7.0, bit(row, 0), bit(row, 3), 9.0 * bit(row, 1)])
            .collect();
        let labels: Vec<u32> = (0..16).map(|row| (row ^ row >> 1) & 1).collect();
        assert_eq!(
            top_scoring(&weights(&table(&rows, &labels), &Mask::full(16), 2), 3),
            [2, 4, 1]
        );
    }
}
