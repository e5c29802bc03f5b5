//! k-d tree search, for many rows in few dimensions or many equal rows. Equal rows are first merged into one *point*.
//!
//! The distance to a box is summed by the rule's own steps, to the nearest spot in the box. Rounding is monotone, so no
//! point inside can come out nearer. A box is pruned only if it is too far to be tied with the k-th distance.

mod boxes;
mod points;
mod traversal;

use self::boxes::BoundingBoxes;
use self::points::DistinctPoints;
use self::traversal::Traversal;
use crate::answers::{Answers, Question};
use crate::column::ColumnView;
use crate::lanes::{Lanes, MAX_LANES};
use crate::table::{FeatureIndex, SortedTable};
use crate::threads::ThreadCount;

/// A k-d tree over the distinct rows of a table, on the selected columns.
pub struct KdTree<'a> {
    table: &'a SortedTable,
    question: Question,
    k: usize,
    points: DistinctPoints,
    boxes: BoundingBoxes,
    /// The query groups in the order of their points, so that consecutive ones are close together.
    groups: Vec<QueryGroup>,
    group_of_query: Vec<u32>,
}

/// Queries at one point that get the same answer, with one of them.
#[derive(Clone, Copy, Default)]
struct QueryGroup {
    point: u32,
    query: u32,
}

impl<'a> KdTree<'a> {
    pub fn new<L: Lanes>(
        lanes: L,
        table: &'a SortedTable,
        features: &[FeatureIndex],
        question: Question,
        k: usize,
    ) -> Self {
        let columns = table.columns(features);
        Self::from_points(
            table,
            &columns,
            question,
            k,
            points::deduplicate(lanes, table, &columns),
        )
    }

    fn from_points(
        table: &'a SortedTable,
        columns: &[ColumnView],
        question: Question,
        k: usize,
        (mut point_of_row, mut representatives): (Vec<u32>, Vec<u32>),
    ) -> Self {
        boxes::kd_sort(&mut representatives, columns);
        let mut renumbered = vec![0; representatives.len()];
        for (place, &row) in (0..).zip(&representatives) {
            renumbered[point_of_row[row as usize] as usize] = place;
        }
        for point in &mut point_of_row {
            *point = renumbered[*point as usize];
        }

        // The queries of a point get one answer if the rows that they leave out vote alike.
        let left_out = match (table.leaves_one_out, question) {
            (false, _) => &table.folds,
            (true, Question::Mean) => &table.indices,
            (true, _) => &table.labels,
        };
        let queries = &point_of_row[..table.queries];
        let (starts, group_of_query) = points::group(queries, representatives.len(), left_out);
        let mut groups = vec![QueryGroup::default(); starts[representatives.len()] as usize];
        for (query, (&group, &point)) in (0..).zip(group_of_query.iter().zip(queries)) {
            groups[group as usize] = QueryGroup { point, query };
        }
        Self {
            table,
            question,
            k,
            points: DistinctPoints::new(table, &point_of_row, representatives.len()),
            boxes: BoundingBoxes::new(&representatives, columns, table.rule.metric),
            groups,
            group_of_query,
        }
    }

    /// The answer for each query.
    pub fn answer<L: Lanes>(&self, lanes: L, threads: ThreadCount) -> Answers {
        let of_groups = threads.map_chunks(&self.groups, &|groups| self.search(lanes, groups).0);
        of_groups.pick(&self.group_of_query)
    }

    /// The number of leaves and nodes that answering all queries would visit, estimated from a sample. `None` if
    /// there are too few queries for a sample to save time.
    pub fn estimate_visits<L: Lanes>(&self, lanes: L) -> Option<usize> {
        const MAX_SAMPLES: usize = 16;
        const MIN_STRIDE: usize = 32;
        let stride = MIN_STRIDE.max(self.groups.len() / (MAX_SAMPLES * L::COUNT));
        let sampled = self
            .groups
            .get(stride * L::COUNT / 2..)
            .filter(|rest| rest.len() > 2 * stride * L::COUNT)?;
        let sample = Vec::from_iter(sampled.chunks(L::COUNT).step_by(stride).flatten().copied());
        Some(self.search(lanes, &sample).1 * self.groups.len() / sample.len())
    }

    /// The answers for `groups`, and the number of leaves and nodes visited.
    fn search<L: Lanes>(&self, lanes: L, groups: &[QueryGroup]) -> (Answers, usize) {
        let mut traversal = Traversal::new(lanes, self);
        let mut answers = Answers::undecided(self.table, self.question, groups.len());
        lanes.vectorize(
            #[inline(always)]
            || {
                for (first, groups) in (0..).step_by(L::COUNT).zip(groups.chunks(L::COUNT)) {
                    let positions: [usize; MAX_LANES] = std::array::from_fn(|lane| first + lane);
                    let tally = traversal.find_neighbours(groups);
                    tally.close(&lanes.int(self.k as i32), &positions[..groups.len()], &mut answers);
                }
            },
        );
        (answers, traversal.visits)
    }
}
