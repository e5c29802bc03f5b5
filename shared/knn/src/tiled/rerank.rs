//! Re-ranking: exact distances for the few neighbours that an answer depends on.

use std::ops::Range;

use super::TiledSearch;
use crate::answers::Answers;
use crate::lanes::{Lanes, MAX_LANES};
use crate::rule::Metric;
use crate::table::{FeatureIndex, StridedMatrix};
use crate::tally::{Standing, Tally};
use crate::ties::tied_range;

/// The columns added to all pairs before the next ones, which keeps them in cache and several sums in flight.
const COLUMN_UNROLL: usize = 8;

/// Undecided queries, each with every row that can get a vote.
#[derive(Default)]
pub struct Reranker {
    /// Rows that certainly have a whole vote.
    certain: Vec<usize>,
    /// Rows that may have a vote or a share of one.
    doubtful: Vec<Pair>,
    queries: Vec<Query>,
}

/// A query's position among the answers, and its ranges in the two lists of rows.
struct Query {
    position: usize,
    certain: Range<usize>,
    doubtful: Range<usize>,
}

/// A query, a possible neighbour and their exact distance.
struct Pair {
    query: usize,
    row: usize,
    distance: f32,
}

impl Reranker {
    /// Adds a query with its nearest `rows`, of which the first `certain` have a whole vote.
    #[inline]
    pub fn add(
        &mut self,
        (position, query): (usize, usize),
        rows: impl Iterator<Item = usize> + Clone,
        certain: usize,
    ) {
        let starts = (self.certain.len(), self.doubtful.len());
        self.certain.extend(rows.clone().take(certain));
        self.doubtful.extend(rows.skip(certain).map(|row| Pair {
            query,
            row,
            distance: 0.0,
        }));
        self.queries.push(Query {
            position,
            certain: starts.0..self.certain.len(),
            doubtful: starts.1..self.doubtful.len(),
        });
    }

    /// Writes each query's answer at its position.
    pub fn answer<L: Lanes>(mut self, search: &TiledSearch<L>, answers: &mut Answers) {
        if self.queries.is_empty() {
            return;
        }
        if !self.doubtful.is_empty() {
            self.compute(search);
        }
        let mut tally = Tally::new(search.lanes, search.table, search.question);
        let (k, mut positions) = (search.lanes.int(search.k as i32), [0; MAX_LANES]);
        for queries in self.queries.chunks(L::COUNT) {
            for (lane, query) in queries.iter().enumerate() {
                positions[lane] = query.position;
                for &row in &self.certain[query.certain.clone()] {
                    tally.add_row(lane, row, Standing::Nearer, 1);
                }
                let doubtful = &mut self.doubtful[query.doubtful.clone()];
                if doubtful.is_empty() {
                    continue;
                }
                doubtful.sort_unstable_by_key(|pair| pair.distance.to_bits());
                let [low, high] = tied_range(doubtful[search.k - query.certain.len() - 1].distance);
                for pair in doubtful.iter().take_while(|pair| pair.distance <= high) {
                    let standing = if pair.distance < low {
                        Standing::Nearer
                    } else {
                        Standing::Tied
                    };
                    tally.add_row(lane, pair.row, standing, 1);
                }
            }
            tally.close(&k, &positions[..queries.len()], answers);
        }
    }

    /// Computes the exact distances of the doubtful rows.
    fn compute<L: Lanes>(&mut self, search: &TiledSearch<L>) {
        let TiledSearch {
            table, cells, features, ..
        } = *search;
        let metric = table.rule.metric;
        search.lanes.vectorize(
            #[inline(always)]
            || {
                // The usual case has a loop of its own, without branches.
                let is_plain = metric == Metric::Euclidean && !table.has_capped_column;
                let (groups, rest) = if is_plain {
                    features.as_chunks::<COLUMN_UNROLL>()
                } else {
                    (&[][..], features)
                };
                for group in groups {
                    self.add_columns(cells, group, Metric::Euclidean, false);
                }
                for &feature in rest {
                    self.add_columns(cells, &[feature], metric, table.column(feature).stats.capped);
                }
            },
        );
    }

    #[inline(always)]
    fn add_columns<const COUNT: usize>(
        &mut self,
        cells: StridedMatrix,
        features: &[FeatureIndex; COUNT],
        metric: Metric,
        capped: bool,
    ) {
        // All columns are cut to the length of the last, so that one bounds check serves for each.
        let length = cells.values.len() - features[COUNT - 1] as usize * cells.feature_stride;
        let mut columns = [cells.values; COUNT];
        for (values, &feature) in columns.iter_mut().zip(features) {
            *values = &values[feature as usize * cells.feature_stride..][..length];
        }
        for pair in &mut self.doubtful {
            let (query, row) = (pair.query * cells.row_stride, pair.row * cells.row_stride);
            let mut sum = pair.distance;
            for values in columns {
                sum = metric.add(sum, values[query] - values[row], capped);
            }
            pair.distance = sum;
        }
    }
}
