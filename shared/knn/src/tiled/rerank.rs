//! Re-ranking: exact distances for the few neighbours that an answer depends on.

use super::TiledSearch;
use crate::answers::Answers;
use crate::lanes::{Lanes, MAX_LANES};
use crate::rule::Metric;
use crate::table::{FeatureIndex, StridedMatrix};
use crate::tally::{Standing, Tally};
use crate::ties::tied_range;

/// The columns added to all pairs before the next ones, which keeps them in cache and several sums in flight.
const COLUMN_UNROLL: usize = 8;

/// Undecided queries whose lists hold every row that can get a vote.
pub struct Reranker<'a, L> {
    search: &'a TiledSearch<'a, L>,
    tag_mask: i32,
    queries: Vec<ListedQuery<'a>>,
    /// For each query in turn, the rows that are possible and not certain.
    doubtful: Vec<Pair>,
}

/// A query with its top-k list.
pub struct ListedQuery<'a> {
    /// Its place among the answers.
    pub position: usize,
    /// Its keys, a vector apart. They are tagged with rows.
    pub keys: &'a [i32],
    /// How many of the first keys certainly have a whole vote.
    pub certain: usize,
    /// How many of the first keys can have a vote.
    pub possible: usize,
}

impl ListedQuery<'_> {
    #[inline(always)]
    fn row<L: Lanes>(&self, rank: usize, tag_mask: i32) -> usize {
        (self.keys[rank * L::COUNT] & tag_mask) as usize
    }
}

/// A query, a possible neighbour and their exact distance.
struct Pair {
    query: usize,
    row: usize,
    distance: f32,
}

impl<'a, L: Lanes> Reranker<'a, L> {
    pub fn new(search: &'a TiledSearch<'a, L>, tag_mask: i32) -> Self {
        Self {
            search,
            tag_mask,
            queries: Vec::new(),
            doubtful: Vec::new(),
        }
    }

    /// Adds the query in row `query` of the table.
    #[inline(always)]
    pub fn add(&mut self, query: usize, listed: ListedQuery<'a>) {
        for rank in listed.certain..listed.possible {
            self.doubtful.push(Pair {
                query,
                row: listed.row::<L>(rank, self.tag_mask),
                distance: 0.0,
            });
        }
        self.queries.push(listed);
    }

    /// The number of exact distances to compute.
    pub fn pairs(&self) -> usize {
        self.doubtful.len()
    }

    /// Writes each query's answer at its position.
    pub fn answer(mut self, answers: &mut Answers) {
        if self.queries.is_empty() {
            return;
        }
        if !self.doubtful.is_empty() {
            self.compute();
        }
        let (search, mut pairs) = (self.search, &mut self.doubtful[..]);
        let mut tally = Tally::new(search.lanes, search.table, search.question);
        let (k, mut positions) = (search.lanes.int(search.k as i32), [0; MAX_LANES]);
        for queries in self.queries.chunks(L::COUNT) {
            for (lane, query) in queries.iter().enumerate() {
                positions[lane] = query.position;
                let certain = (0..query.certain).map(|rank| query.row::<L>(rank, self.tag_mask));
                tally.add_rows(lane, certain, Standing::Nearer, 1);
                if query.certain == query.possible {
                    continue;
                }
                let doubtful = pairs
                    .split_off_mut(..query.possible - query.certain)
                    .expect("they were added");
                doubtful.sort_unstable_by_key(|pair| pair.distance.to_bits());
                let [low, high] = tied_range(doubtful[search.k - query.certain - 1].distance);
                for pair in doubtful.iter().take_while(|pair| pair.distance <= high) {
                    let standing = if pair.distance < low {
                        Standing::Nearer
                    } else {
                        Standing::Tied
                    };
                    tally.add_rows(lane, [pair.row], standing, 1);
                }
            }
            tally.close(&k, &positions[..queries.len()], answers);
        }
    }

    /// Computes the exact distances of the doubtful rows.
    fn compute(&mut self) {
        let TiledSearch {
            lanes,
            table,
            cells,
            features,
            ..
        } = *self.search;
        let metric = table.rule.metric;
        lanes.vectorize(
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
