//! Re-ranking: exact distances for the few neighbours that an undecided vote depends on.

use std::cmp::Reverse;
use std::ops::Range;

use crate::lanes::Lanes;
use crate::table::{FeatureIndex, SortedTable, StridedMatrix};
use crate::ties::tied_range;

/// The columns added to all pairs before the next ones, which keeps them in cache and several sums in flight.
const COLUMN_UNROLL: usize = 8;

/// Undecided queries, each with every row that can get a vote.
#[derive(Default)]
pub struct Reranker {
    /// Rows that are certainly among a query's k nearest.
    certain: Vec<usize>,
    /// Rows that may be.
    uncertain: Vec<Pair>,
    /// Each query's ranges in `certain` and in `uncertain`.
    queries: Vec<(Range<usize>, Range<usize>)>,
}

/// A query, a possible neighbour and their exact distance.
struct Pair {
    query: usize,
    row: usize,
    distance: f32,
}

impl Reranker {
    /// Adds a query with its nearest `rows`, of which the first `certain` have a full vote.
    pub fn add(&mut self, query: usize, mut rows: impl Iterator<Item = usize>, certain: usize) {
        let starts = (self.certain.len(), self.uncertain.len());
        self.certain.extend(rows.by_ref().take(certain));
        self.uncertain.extend(rows.map(|row| Pair {
            query,
            row,
            distance: 0.0,
        }));
        self.queries
            .push((starts.0..self.certain.len(), starts.1..self.uncertain.len()));
    }

    /// Computes the exact distances of the uncertain rows. No column may be capped.
    pub fn compute<L: Lanes>(&mut self, lanes: L, cells: StridedMatrix, features: &[FeatureIndex]) {
        if self.uncertain.is_empty() {
            return;
        }
        lanes.vectorize(
            #[inline(always)]
            || {
                let (groups, rest) = features.as_chunks::<COLUMN_UNROLL>();
                for group in groups {
                    self.add_columns(cells, group);
                }
                for &feature in rest {
                    self.add_columns(cells, &[feature]);
                }
            },
        );
    }

    #[inline(always)]
    fn add_columns<const COUNT: usize>(&mut self, cells: StridedMatrix, features: &[FeatureIndex; COUNT]) {
        // All columns are cut to the length of the last, so that one bounds check serves for each.
        let length = cells.values.len() - features[COUNT - 1] as usize * cells.feature_stride;
        let mut columns = [cells.values; COUNT];
        for (values, &feature) in columns.iter_mut().zip(features) {
            *values = &values[feature as usize * cells.feature_stride..][..length];
        }
        for pair in &mut self.uncertain {
            let (query, row) = (pair.query * cells.row_stride, pair.row * cells.row_stride);
            let mut sum = pair.distance;
            for values in columns {
                let delta = values[query] - values[row];
                sum = delta.mul_add(delta, sum);
            }
            pair.distance = sum;
        }
    }

    /// Writes each query's class into `classes`. Call [`Self::compute`] first.
    pub fn vote(mut self, table: &SortedTable, k: usize, classes: &mut [i32]) {
        let mut votes = vec![0; table.classes];
        for (certain, uncertain) in self.queries {
            let (certain, uncertain) = (&self.certain[certain], &mut self.uncertain[uncertain]);
            uncertain.sort_unstable_by_key(|pair| pair.distance.to_bits());
            let [low, high] = tied_range(uncertain[k - certain.len() - 1].distance);
            let (nearer, rest) = uncertain.split_at(uncertain.partition_point(|pair| pair.distance < low));
            let tied = &rest[..rest.partition_point(|pair| pair.distance <= high)];

            votes.fill(0);
            let mut add_votes = |row: usize, parts: usize| votes[table.labels[row] as usize] += parts;
            for &row in certain {
                add_votes(row, tied.len());
            }
            for pair in nearer {
                add_votes(pair.row, tied.len());
            }
            for pair in tied {
                add_votes(pair.row, k - certain.len() - nearer.len());
            }
            let winner = (0..table.classes).min_by_key(|&class| Reverse(votes[class]));
            classes[uncertain[0].query] = winner.expect("there is a class") as i32;
        }
    }
}
