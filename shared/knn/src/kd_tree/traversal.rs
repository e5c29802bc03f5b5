//! Packet traversal of the k-d tree: a vector of nearby queries searches it together.

use std::cmp::Reverse;

use fearless_simd::prelude::*;

use super::boxes::FANOUT;
use super::{KdTree, QueryGroup};
use crate::bits::set_bits;
use crate::lanes::{Lanes, fill_lanes};
use crate::tally::{Standing, Tally};
use crate::ties::tied_keys;
use crate::top_k::NO_NEIGHBOUR;

/// A box still to visit, with its distance from each query.
struct PendingBox<L: Lanes> {
    distances: L::Ints,
    level: usize,
    node: usize,
}

/// The state of a search. Its buffers are reused from one vector of queries to the next.
pub struct Traversal<'a, L: Lanes> {
    lanes: L,
    tree: &'a KdTree<'a>,
    /// The queries' coordinates, a vector for each column.
    queries: Vec<L::Floats>,
    folds: L::Ints,
    /// The distances of the k nearest rows so far, in order. A query that finds itself has one more.
    nearest: Vec<L::Ints>,
    /// Every point that was within some query's reach when it was visited.
    candidates: Vec<(L::Ints, usize)>,
    pending: Vec<PendingBox<L>>,
    tally: Tally<'a, L>,
    /// The number of leaves and nodes visited so far.
    pub visits: usize,
}

impl<'a, L: Lanes> Traversal<'a, L> {
    pub fn new(lanes: L, tree: &'a KdTree<'a>) -> Self {
        Self {
            lanes,
            tree,
            queries: vec![lanes.float(0.0); tree.boxes.width()],
            folds: lanes.int(0),
            nearest: vec![lanes.int(NO_NEIGHBOUR); tree.k + usize::from(tree.table.leaves_one_out)],
            candidates: Vec::new(),
            pending: Vec::new(),
            tally: Tally::new(lanes, tree.table, tree.question),
            visits: 0,
        }
    }

    /// The neighbours of each group. There may be at most one for each lane.
    #[inline(always)]
    pub fn find_neighbours(&mut self, groups: &[QueryGroup]) -> &mut Tally<'a, L> {
        for (lane, group) in fill_lanes(groups).into_iter().enumerate().take(L::COUNT) {
            self.folds[lane] = self.tree.table.folds[group.query as usize];
            for (query, value) in self
                .queries
                .iter_mut()
                .zip(self.tree.boxes.coordinates(group.point as usize))
            {
                query[lane] = value;
            }
        }
        self.nearest.fill(self.lanes.int(NO_NEIGHBOUR));
        self.candidates.clear();

        // Working outwards from the queries' own leaf brings the k-th distances down early.
        let mut home = groups[groups.len() / 2].point as usize / FANOUT;
        self.visit_leaf(home);
        for level in 1..=self.tree.boxes.height() {
            self.visit_node(level, home / FANOUT, 1 << (home % FANOUT));
            while let Some(PendingBox { distances, level, node }) = self.pending.pop() {
                match level {
                    _ if distances.simd_gt(self.reach()).all_true() => {}
                    0 => self.visit_leaf(node),
                    _ => self.visit_node(level, node, 0),
                }
            }
            home /= FANOUT;
        }
        self.count_candidates(groups);
        &mut self.tally
    }

    #[inline(always)]
    fn kth(&self) -> L::Ints {
        self.nearest[self.nearest.len() - 1]
    }

    /// The greatest distance at which a row can still get a vote.
    #[inline(always)]
    fn reach(&self) -> L::Ints {
        tied_keys::<L>(self.kth())[1]
    }

    /// A bit for each child that is within some query's reach.
    #[inline(always)]
    fn unpruned_children(&self, distances: &[L::Ints; FANOUT]) -> u64 {
        let (reach, mut within) = (self.reach(), 0);
        for (child, distances) in distances.iter().enumerate() {
            within |= u64::from(distances.simd_le(reach).any_true()) << child;
        }
        within
    }

    /// Pushes a node's unpruned children, other than the `visited` ones, so that the nearest is taken first.
    #[inline(always)]
    fn visit_node(&mut self, level: usize, node: usize, visited: u64) {
        self.visits += 1;
        let distances = self
            .tree
            .boxes
            .distances_to_boxes(self.lanes, &self.queries, level, node);
        let (mut order, mut count) = ([(0, 0); FANOUT], 0);
        for child in set_bits(self.unpruned_children(&distances) & self.tree.boxes.children(level, node) & !visited) {
            order[count] = (distances[child].reduce_min(), child);
            count += 1;
        }
        order[..count].sort_unstable_by_key(|&(nearest, _)| Reverse(nearest));
        for &(_, child) in &order[..count] {
            self.pending.push(PendingBox {
                distances: distances[child],
                level: level - 1,
                node: node * FANOUT + child,
            });
        }
    }

    #[inline(always)]
    fn visit_leaf(&mut self, leaf: usize) {
        self.visits += 1;
        let distances = self.tree.boxes.distances_to_points(self.lanes, &self.queries, leaf);
        for child in set_bits(self.unpruned_children(&distances) & self.tree.boxes.children(0, leaf)) {
            let (distances, point) = (distances[child], leaf * FANOUT + child);
            self.candidates.push((distances, point));
            let mut duplicates = self.tree.points.duplicates(point).iter();
            while let Some(entry) = duplicates.next() {
                self.insert(
                    self.folds
                        .simd_eq(entry.fold)
                        .select(self.lanes.int(NO_NEIGHBOUR), distances),
                    entry.rows as usize,
                );
                if duplicates.len() == 0 || distances.simd_ge(self.kth()).all_true() {
                    break;
                }
            }
        }
    }

    /// Inserts `copies` of a distance among the nearest, in every lane at once.
    #[inline(always)]
    fn insert(&mut self, distances: L::Ints, copies: usize) {
        let nearest = &mut self.nearest[..];
        for rank in (0..nearest.len()).rev() {
            let inserted = if rank < copies {
                distances
            } else {
                distances.max(nearest[rank - copies])
            };
            nearest[rank] = nearest[rank].min(inserted);
        }
    }

    #[inline(always)]
    fn count_candidates(&mut self, groups: &[QueryGroup]) {
        let [low, high] = tied_keys::<L>(self.kth());
        // Dropping candidates without a branch is quicker than skipping them.
        let mut kept = 0;
        for index in 0..self.candidates.len() {
            let candidate = self.candidates[index];
            self.candidates[kept] = candidate;
            kept += usize::from(candidate.0.simd_le(high).any_true());
        }
        let (table, points) = (self.tree.table, &self.tree.points);
        for &(distances, point) in &self.candidates[..kept] {
            let nearer = distances.simd_lt(low);
            let tied = distances.simd_le(high) & !nearer;
            for entry in points.duplicates(point) {
                let rows = self.folds.simd_ne(entry.fold).to_vector() & entry.rows;
                self.tally
                    .add_counts(entry.class, nearer.to_vector() & rows, tied.to_vector() & rows);
            }
            if table.response.is_some() {
                for (entry, &sum) in points.duplicates(point).iter().zip(points.sums(point)) {
                    let is_other = self.folds.simd_ne(entry.fold);
                    self.tally.add_targets(sum, nearer & is_other, tied & is_other);
                }
            }
        }
        if table.leaves_one_out {
            for (lane, group) in groups.iter().enumerate() {
                let standing = if low[lane] > 0 {
                    Standing::Nearer
                } else {
                    Standing::Tied
                };
                self.tally.add_rows(lane, [group.query as usize], standing, -1);
            }
        }
    }
}
