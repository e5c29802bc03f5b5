//! The nodes of the k-d tree and their bounding boxes. A leaf holds eight points, and a node eight leaves or nodes.

use fearless_simd::prelude::*;

use crate::column::{ColumnView, min_max};
use crate::distance::{ROW_UNROLL, Summation};
use crate::lanes::Lanes;
use crate::rule::Metric;

/// The number of children of a leaf or node.
pub const FANOUT: usize = ROW_UNROLL;

/// One column's values for the children of a leaf or node.
type ChildValues = [f32; FANOUT];

/// An implicit tree: a node's children are numbered from its own number times [`FANOUT`], so it needs no links.
pub struct BoundingBoxes {
    /// The number of columns.
    width: usize,
    summation: Summation,
    /// For each leaf, its points' values in each column.
    leaves: Vec<ChildValues>,
    /// From the leaves' parents up to the root: for each node, its children's lower and upper bounds in each column.
    levels: Vec<Vec<[ChildValues; 2]>>,
    /// The number of points, then of leaves, then of nodes on each level below the root.
    counts: Vec<usize>,
}

/// Orders `rows` so that those in one leaf or node are close together, by splitting along the widest column again and
/// again.
pub fn kd_sort(rows: &mut [u32], columns: &[ColumnView]) {
    let mut keyed: Vec<u64> = rows.iter().map(|&row| u64::from(row)).collect();
    split_at_median(&mut keyed, columns);
    for (row, keyed) in rows.iter_mut().zip(keyed) {
        *row = keyed as u32;
    }
}

/// Splits `items` recursively, at the multiple of a subtree's size that is nearest their median. Each item has its row
/// in the low half, and a sort key in the high half.
fn split_at_median(items: &mut [u64], columns: &[ColumnView]) {
    if items.len() <= FANOUT {
        return;
    }
    let Some(column) = widest_column(items, columns) else {
        return;
    };
    for item in items.iter_mut() {
        let row = *item as u32;
        *item = u64::from(ordered_bits(column.values[row as usize])) << 32 | u64::from(row);
    }
    let child = FANOUT.pow((items.len() - 1).ilog(FANOUT));
    let middle = items.len().div_ceil(child) / 2 * child;
    items.select_nth_unstable(middle);
    let (front, back) = items.split_at_mut(middle);
    split_at_median(front, columns);
    split_at_median(back, columns);
}

/// The column in which a sample of the rows differ most.
fn widest_column<'a>(items: &[u64], columns: &'a [ColumnView<'a>]) -> Option<&'a ColumnView<'a>> {
    const SAMPLE: usize = 8;
    let sample: [usize; SAMPLE] = std::array::from_fn(|index| items[index * items.len() / SAMPLE] as u32 as usize);
    columns.iter().max_by_key(|column| {
        let values = sample.map(|row| column.values[row]);
        let mean = values.iter().sum::<f32>() / SAMPLE as f32;
        let spread = values.iter().map(|value| (value - mean).abs()).sum::<f32>() / SAMPLE as f32;
        if column.stats.capped { spread.min(0.5) } else { spread }.to_bits()
    })
}

/// The bits of a float, changed so that they sort as the float does.
fn ordered_bits(value: f32) -> u32 {
    if value.is_sign_negative() {
        !value.to_bits()
    } else {
        value.to_bits() | 1 << 31
    }
}

impl BoundingBoxes {
    /// `rows` has one row of each point, as [`kd_sort`] left them.
    pub fn new(rows: &[u32], columns: &[ColumnView], metric: Metric) -> Self {
        let width = columns.len();
        let mut leaves = Vec::with_capacity(rows.len().div_ceil(FANOUT) * width);
        for rows in rows.chunks(FANOUT) {
            // Spare slots repeat the last child, which leaves the box as it is.
            let rows: [usize; FANOUT] = std::array::from_fn(|place| rows[place.min(rows.len() - 1)] as usize);
            leaves.extend(columns.iter().map(|column| rows.map(|row| column.values[row])));
        }
        let (mut levels, mut counts) = (Vec::<Vec<[ChildValues; 2]>>::new(), vec![rows.len()]);
        let mut children = rows.len().div_ceil(FANOUT);
        while children > 1 {
            let mut nodes = vec![[[0.0; FANOUT]; 2]; children.div_ceil(FANOUT) * width];
            for place in 0..children.next_multiple_of(FANOUT) {
                for (column, [lows, highs]) in nodes[place / FANOUT * width..][..width].iter_mut().enumerate() {
                    let values = place.min(children - 1) * width + column;
                    let [low, high] = levels
                        .last()
                        .map_or([&leaves[values]; 2], |below| below[values].each_ref());
                    (lows[place % FANOUT], highs[place % FANOUT]) = min_max(low, high);
                }
            }
            levels.push(nodes);
            counts.push(children);
            children = children.div_ceil(FANOUT);
        }
        Self {
            width,
            summation: Summation::new(metric, columns.iter().map(|column| column.stats)),
            leaves,
            levels,
            counts,
        }
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// The root's level. Leaves are on level 0.
    pub fn height(&self) -> usize {
        self.levels.len()
    }

    /// A bit for each child that a leaf or node has.
    #[inline(always)]
    pub fn children(&self, level: usize, node: usize) -> u64 {
        (1 << (self.counts[level] - node * FANOUT).min(FANOUT)) - 1
    }

    #[inline(always)]
    pub fn coordinates(&self, point: usize) -> impl Iterator<Item = f32> {
        self.leaves[point / FANOUT * self.width..][..self.width]
            .iter()
            .map(move |values| values[point % FANOUT])
    }

    /// The exact distances to the points of a leaf. `queries` has a vector for each column.
    #[inline(always)]
    pub fn distances_to_points<L: Lanes>(&self, lanes: L, queries: &[L::Floats], leaf: usize) -> [L::Ints; FANOUT] {
        self.summation.distances(
            lanes,
            [lanes.int(0); FANOUT],
            queries.iter().zip(&self.leaves[leaf * self.width..]),
            #[inline(always)]
            |&(&queries, values), child| queries - values[child],
        )
    }

    /// The exact distances to the nearest spot in each child's box. Rounding is monotone, so no point inside is nearer.
    #[inline(always)]
    pub fn distances_to_boxes<L: Lanes>(
        &self,
        lanes: L,
        queries: &[L::Floats],
        level: usize,
        node: usize,
    ) -> [L::Ints; FANOUT] {
        self.summation.distances(
            lanes,
            [lanes.int(0); FANOUT],
            queries.iter().zip(&self.levels[level - 1][node * self.width..]),
            #[inline(always)]
            |&(&queries, [lows, highs]), child| queries - queries.max(lows[child]).min(highs[child]),
        )
    }
}
