//! A soft nearest-neighbour classifier, whose smooth loss measures the importance of each feature.
//!
//! A query's neighbours vote with weight `exp(-squared distance / temperature)`. With `p` the share of the vote that
//! goes to its own class, the loss is the sum of `-ln(p + PROBABILITY_FLOOR)` over the queries. For a continuous
//! target, a neighbour is of the query's class to the degree `exp(-squared gap between their standardised values)`.
//!
//! Loops run across features or rows in lanes that never mix, so every instruction set gives the same bits.

use super::pool::{CandidatePool, PoolFeature};
use crate::toolkit::*;

/// The number of neighbours that vote.
const MAX_NEIGHBOURS: usize = 64;
/// A query's *bandwidth* is how much further its neighbour of this rank is than its nearest.
const BANDWIDTH_RANK: usize = 10;
/// The temperature is this times the mean bandwidth, divided by the square root of the number of classes. With more
/// classes, fewer of a query's neighbours are of its own, so the vote must be more local.
const TEMPERATURE_SCALE: f64 = 2.2;
const MIN_TEMPERATURE: f64 = 1e-6;
/// Added to each probability. It bounds the loss of a row that no subset gets right, such as one with a wrong label.
const PROBABILITY_FLOOR: f64 = 0.05;
/// The slope of the sigmoid that turns a query's vote margin into an error between 0 and 1.
const ERROR_STEEPNESS: f64 = 6.0;

const LANES: usize = 16;
type FeatureLanes = [f32; LANES];

/// One of a query's nearest rows.
#[derive(Clone, Copy)]
struct Neighbour {
    row: usize,
    /// Its squared distance, minus that of the nearest.
    relative_distance: f32,
    /// 1 if it is of the query's class, else 0. For a continuous target it lies in between.
    same_class: f32,
    /// The weight of its vote.
    vote: f32,
}

/// A row that is classified, with its neighbours.
#[derive(Clone, Default)]
struct Query {
    neighbours: Vec<Neighbour>,
    /// The total weight of their votes.
    votes: f32,
    true_class_probability: f64,
}

/// The classifier on a changing subset of a pool's features.
pub struct SoftKnn<'a> {
    pool: &'a CandidatePool,
    /// The features that are in the distances, beside the kept ones.
    pub active: Vec<usize>,
    /// The squared distance from each query to each row. In `f64`, subtracting a feature leaves too little rounding
    /// error to separate tied rows.
    distances: Vec<f64>,
    queries: Vec<Query>,
    temperature: f32,
}

impl<'a> SoftKnn<'a> {
    /// The classifier on the whole pool.
    pub fn new(pool: &'a CandidatePool) -> Self {
        let queries = pool.weights.len();
        let group_distances = |own: u32| {
            pool.groups
                .iter()
                .map(move |&group| if group == own { f64::INFINITY } else { 0.0 })
        };
        let mut model = Self {
            pool,
            active: (0..pool.features.len()).collect(),
            distances: pool.groups[..queries]
                .iter()
                .copied()
                .flat_map(group_distances)
                .collect(),
            queries: vec![Query::default(); queries],
            temperature: 1.0,
        };
        let features = pool.kept.iter().chain(&pool.features);
        let additions: Vec<_> = features.map(|feature| (feature, 1.0)).collect();
        model.update_distances(&additions);
        model
    }

    /// Adds and removes features.
    pub fn change(&mut self, added: &[usize], removed: &[usize]) {
        self.active.retain(|feature| !removed.contains(feature));
        self.active.extend(added);
        let pool = self.pool;
        let signed = |features: &[usize], sign| features.iter().map(|&at| (&pool.features[at], sign)).collect();
        let changes: [Vec<_>; 2] = [signed(added, 1.0), signed(removed, -1.0)];
        self.update_distances(&changes.concat());
    }

    /// The weighted log loss over the queries.
    pub fn loss(&self) -> f64 {
        self.weighted()
            .map(|(query, weight)| -weight * math::ln(query.true_class_probability + PROBABILITY_FLOOR))
            .sum()
    }

    /// A smooth estimate of the number of misclassified queries: a near miss or a narrow win counts in part.
    pub fn errors(&self) -> f64 {
        // Half the temperature, since fewer neighbours vote in the real classifier than a smooth gradient needs.
        let inverse_temperature = 2.0 / self.temperature;
        if let Some(response) = &self.pool.response {
            let error = |(query, &own): (&Query, &f32)| query.regression_error(own, response, inverse_temperature);
            return self.queries.iter().zip(response).map(error).sum();
        }
        let mut votes = vec![0.0; self.pool.classes];
        let error = |((query, weight), &label): ((&Query, f64), &u32)| {
            votes.fill(0.0);
            for neighbour in &query.neighbours {
                votes[self.pool.labels[neighbour.row] as usize] +=
                    f64::from(fast_exp_neg(neighbour.relative_distance * inverse_temperature));
            }
            let (total, own) = (votes.iter().sum::<f64>(), std::mem::take(&mut votes[label as usize]));
            let margin = own - votes.iter().copied().fold(0.0, math::max);
            weight * math::logistic(-ERROR_STEEPNESS * margin / math::max(total, 1.0))
        };
        self.weighted().zip(&self.pool.labels).map(error).sum()
    }

    /// The negative gradient of the loss with respect to each feature's weight in the distances.
    pub fn gradients(&self, features: &[usize]) -> Vec<f64> {
        self.for_each_feature(
            features,
            #[inline(always)]
            |query, differences| {
                let mut gradients = [0.0; LANES];
                for neighbour in &query.neighbours {
                    let pull = neighbour.vote * (query.true_class_probability as f32 - neighbour.same_class);
                    let differences = differences.to(neighbour);
                    for lane in 0..LANES {
                        gradients[lane] += pull * differences[lane];
                    }
                }
                let scale = 1.0
                    / (f64::from(query.votes * self.temperature) * (query.true_class_probability + PROBABILITY_FLOOR));
                gradients.map(|gradient| f64::from(gradient) * scale)
            },
        )
    }

    /// How much adding each feature would lower the loss.
    pub fn gains_if_added(&self, features: &[usize]) -> Vec<f64> {
        self.loss_reductions(features, 1.0)
    }

    /// How much removing each feature would raise the loss.
    pub fn losses_if_removed(&self, features: &[usize]) -> Vec<f64> {
        self.loss_reductions(features, -1.0)
            .iter()
            .map(|reduction| -reduction)
            .collect()
    }

    /// How much the loss falls if each feature is added to the distances with this sign. Each query keeps its
    /// neighbours, and only their votes change.
    fn loss_reductions(&self, features: &[usize], sign: f32) -> Vec<f64> {
        let inverse_temperature = 1.0 / self.temperature;
        self.for_each_feature(
            features,
            #[inline(always)]
            |query, differences| {
                let (mut own, mut all) = ([0.0; LANES], [0.0; LANES]);
                for neighbour in &query.neighbours {
                    let differences = differences.to(neighbour);
                    for lane in 0..LANES {
                        let vote = fast_exp_neg(
                            (neighbour.relative_distance + sign * differences[lane]) * inverse_temperature,
                        );
                        own[lane] += vote * neighbour.same_class;
                        all[lane] += vote;
                    }
                }
                let mut reductions = [0.0; LANES];
                for lane in 0..LANES {
                    reductions[lane] = math::ln(
                        (f64::from(own[lane] / all[lane]) + PROBABILITY_FLOOR)
                            / (query.true_class_probability + PROBABILITY_FLOOR),
                    );
                }
                reductions
            },
        )
    }

    /// For each feature, the weighted sum of `term` over the queries. `term` handles a block of features, one in each
    /// lane.
    #[inline(always)]
    fn for_each_feature(
        &self,
        features: &[usize],
        term: impl Fn(&Query, SquaredDifferences) -> [f64; LANES],
    ) -> Vec<f64> {
        let (mut sums, mut rows) = (Vec::new(), vec![[0.0; LANES]; self.pool.labels.len()]);
        for block in features.chunks(LANES) {
            let (mut limits, mut totals) = ([0.0; LANES], [0.0; LANES]);
            for (lane, &feature) in block.iter().enumerate() {
                let feature = &self.pool.features[feature];
                limits[lane] = feature.limit;
                for (row, &value) in rows.iter_mut().zip(&feature.values) {
                    row[lane] = value;
                }
            }
            vectorised(
                #[inline(always)]
                || {
                    for ((query, weight), &own) in self.weighted().zip(&rows) {
                        if !query.neighbours.is_empty() {
                            let terms = term(
                                query,
                                SquaredDifferences {
                                    rows: &rows,
                                    own,
                                    limits,
                                },
                            );
                            for lane in 0..LANES {
                                totals[lane] += weight * terms[lane];
                            }
                        }
                    }
                },
            );
            sums.extend(&totals[..block.len()]);
        }
        sums
    }

    #[inline(always)]
    fn weighted(&self) -> impl Iterator<Item = (&Query, f64)> {
        self.queries.iter().zip(self.pool.weights.iter().copied())
    }

    /// Adds each feature's squared differences to the distances with its sign, then updates the neighbours and votes.
    fn update_distances(&mut self, changes: &[(&PoolFeature, f32)]) {
        let (labels, mut keys, mut bandwidths) = (&self.pool.labels, Vec::new(), 0.0);
        let queries = self.distances.chunks_mut(labels.len()).zip(&mut self.queries);
        for (own, (distances, query)) in queries.enumerate() {
            vectorised(
                #[inline(always)]
                || {
                    for &(feature, sign) in changes {
                        let (value, limit) = (feature.values[own], feature.limit);
                        for (distance, &other) in distances.iter_mut().zip(&feature.values) {
                            *distance += f64::from(sign * squared_difference(value, other, limit));
                        }
                    }
                },
            );
            bandwidths += f64::from(query.find_neighbours(own, distances, self.pool, &mut keys));
        }
        let scale = TEMPERATURE_SCALE / (self.pool.classes as f64).sqrt();
        self.temperature = (scale * bandwidths / self.queries.len() as f64 + MIN_TEMPERATURE) as f32;
        for query in &mut self.queries {
            query.vote(1.0 / self.temperature);
        }
    }
}

impl Query {
    /// Finds the query's nearest rows, and returns its bandwidth.
    fn find_neighbours(&mut self, own: usize, distances: &[f64], pool: &CandidatePool, keys: &mut Vec<u64>) -> f32 {
        // No row beyond the furthest of the old neighbours can be among the new.
        let bound = self
            .neighbours
            .iter()
            .map(|old| distances[old.row])
            .reduce(math::max)
            .unwrap_or(f64::MAX);
        let rows = distances.len();
        keys.resize(rows, 0);
        let mut found = 0;
        for (row, &distance) in distances.iter().enumerate() {
            keys[found] = row as u64;
            found += usize::from(distance <= bound);
        }
        // Ties go to the rows that follow the query, so that different queries get different neighbours.
        let keys = &mut keys[..found];
        for key in keys.iter_mut() {
            let row = *key as usize;
            let distance = math::max(distances[row], 0.0) as f32;
            *key = (u64::from(distance.to_bits()) << 32) | u64::from((row as u32).wrapping_sub(own as u32));
        }
        keys.sort_unstable();

        let distance = |key: u64| f32::from_bits((key >> 32) as u32);
        self.neighbours.clear();
        self.neighbours.extend(keys.iter().take(MAX_NEIGHBOURS).map(|&key| {
            let row = (key as u32).wrapping_add(own as u32) as usize;
            let same_class = match &pool.response {
                Some(response) => fast_exp_neg((response[row] - response[own]) * (response[row] - response[own])),
                None => f32::from(pool.labels[row] == pool.labels[own]),
            };
            Neighbour {
                row,
                relative_distance: distance(key) - distance(keys[0]),
                same_class,
                vote: 0.0,
            }
        }));
        self.neighbours
            .iter()
            .take(BANDWIDTH_RANK)
            .next_back()
            .map_or(0.0, |neighbour| neighbour.relative_distance)
    }

    /// Half the squared error of the neighbours' weighted mean. Guessing then costs as much as it does with two classes.
    fn regression_error(&self, own: f32, response: &[f32], inverse_temperature: f32) -> f64 {
        let (mut sum, mut total) = (0.0, 0.0);
        for neighbour in &self.neighbours {
            let vote = f64::from(fast_exp_neg(neighbour.relative_distance * inverse_temperature));
            (sum, total) = (sum + vote * f64::from(response[neighbour.row]), total + vote);
        }
        let residual = sum / math::max(total, 1.0) - f64::from(own);
        0.5 * residual * residual
    }

    fn vote(&mut self, inverse_temperature: f32) {
        let (mut own, mut all) = (0.0, f32::MIN_POSITIVE);
        for neighbour in &mut self.neighbours {
            neighbour.vote = fast_exp_neg(neighbour.relative_distance * inverse_temperature);
            own += neighbour.vote * neighbour.same_class;
            all += neighbour.vote;
        }
        (self.votes, self.true_class_probability) = (all, f64::from(own / all));
    }
}

/// The squared differences between one query and the other rows, in a block of features.
struct SquaredDifferences<'a> {
    rows: &'a [FeatureLanes],
    own: FeatureLanes,
    limits: FeatureLanes,
}

impl SquaredDifferences<'_> {
    #[inline(always)]
    fn to(&self, neighbour: &Neighbour) -> FeatureLanes {
        let mut differences = self.rows[neighbour.row];
        for (lane, other) in differences.iter_mut().enumerate() {
            *other = squared_difference(self.own[lane], *other, self.limits[lane]);
        }
        differences
    }
}

/// `(a - b)²`, capped at `limit`.
#[inline(always)]
fn squared_difference(a: f32, b: f32, limit: f32) -> f32 {
    let square = (a - b) * (a - b);
    if square < limit { square } else { limit }
}

/// `exp(-x)` to a part in a thousand, which is all that a vote needs. Arguments beyond ±60 count as ±60.
#[inline(always)]
fn fast_exp_neg(x: f32) -> f32 {
    /// Adding this rounds to a whole number, which then stands in the low bits.
    const ROUNDING_BIAS: f32 = 12_582_912.0;
    let power = x.clamp(-60.0, 60.0) * -std::f32::consts::LOG2_E;
    let rounded = power + ROUNDING_BIAS;
    let rest = power - (rounded - ROUNDING_BIAS);
    let whole = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
    whole * (1.0 + rest * (std::f32::consts::LN_2 + rest * (0.2422 + rest * 0.0555)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::toolkit::testing::twelve_rows;

    #[test]
    fn the_fast_exponential_is_accurate() {
        for x in (-600..=600).map(|tenths| tenths as f32 / 10.0) {
            assert!(
                (f64::from(fast_exp_neg(x)) / libm::exp(-f64::from(x)) - 1.0).abs() < 1e-3,
                "{x}"
            );
        }
    }

    #[test]
    fn the_importance_of_a_feature_is_what_the_loss_does_without_it() {
        let pool = CandidatePool::new(&twelve_rows(), None, None, 1, false, &mut Random::new("test", &[]));
        for feature in 0..pool.features.len() {
            let mut neighbours = SoftKnn::new(&pool);
            let (loss, inverse_temperature) = (neighbours.loss(), 1.0 / neighbours.temperature);
            let importance = neighbours.losses_if_removed(&[feature])[0];
            neighbours.change(&[], &[feature]);
            for query in &mut neighbours.queries {
                query.vote(inverse_temperature);
            }
            assert!(
                (neighbours.loss() - loss - importance).abs() < 0.01,
                "feature {feature}"
            );
        }
    }
}
