//! Routes, the ways of finding the nearest neighbours, and the cost model that chooses one from the data's shape and
//! values. The choice changes the time taken and never a prediction.

use crate::distance::quantized_table::{QuantizationCache, QuantizedTable};
use crate::distance::{sparse, ternary};
use crate::lanes::Lanes;
use crate::table::{FeatureIndex, SortedTable};
use crate::top_k::MAX_LISTED_K;

/// With more columns, rows are seldom equal and bounding boxes prune nothing.
const MAX_TREE_COLUMNS: usize = 64;
/// With fewer columns, quantizing them costs more than it saves.
const MIN_QUANTIZED_COLUMNS: usize = 6;
/// From this many columns or rows on, re-ranking an undecided query is cheaper than scanning it.
const MIN_RERANKED_COLUMNS: usize = 32;
const MIN_RERANKED_ROWS: usize = 8_000;
/// Larger row numbers would take too many of a key's bits.
const MAX_RERANKED_ROWS: usize = 1 << 16;
/// Most distances are tied if there are at most this many columns, whose collision probabilities are above this as a
/// geometric mean, and each above half of it.
const MAX_DISCRETE_COLUMNS: usize = 16;
const DISCRETE_COLLISION_PROBABILITY: f32 = 0.2;

/// Costs in nanoseconds, roughly fitted on one AVX2 core. Only their ratios matter.
mod cost {
    /// The lanes of the core on which these were fitted.
    pub const FITTED_LANES: f32 = 8.0;

    /// Brute force, for each query.
    pub const QUERY: f32 = 25.0;
    /// Brute force, for each column of a pair of rows.
    pub const FLOAT_COLUMN: f32 = 0.025;
    pub const TERNARY_COLUMN: f32 = 0.009;
    /// How many times as fast a quantized column is, and a sparse product.
    pub const QUANTIZED_SPEEDUP: f32 = 2.0;
    pub const SPARSE_SPEEDUP: f32 = 5.0;
    /// Brute force, for selecting the neighbours: for each pair of rows.
    pub const SCAN_PAIR: f32 = 0.25;
    pub const BISECTION_PAIR: f32 = 2.0;
    pub const TILED_PAIR: f32 = 0.12;
    pub const QUANTIZED_PAIR: f32 = 0.15;
    /// The same, for each neighbour beyond those of a short list.
    pub const LISTED_KEY: f32 = 0.012;
    pub const SHORT_LIST: usize = 7;
    /// Searching for some of the queries: for each block of them. Gathering it costs as much as its distances to so
    /// many rows.
    pub const SCREENED_BLOCK: f32 = 200.0;
    pub const GATHERING_ROWS: f32 = 8.0;
    /// About so many of the gathered blocks hold queries of several folds, and so meet every row.
    pub const MIXED_BLOCKS: f32 = 30.0;

    /// Building a k-d tree: for each row, and for each of its columns.
    pub const BUILD_ROW: f32 = 8.0;
    pub const BUILD_COLUMN: f32 = 1.0;
    /// Searching it, at best: for each group of equal queries, and for each of its neighbours and columns.
    pub const GROUP: f32 = 40.0;
    pub const GROUP_NEIGHBOUR: f32 = 4.0;
    pub const GROUP_COLUMN: f32 = 25.0;
    /// Visiting a leaf or node: once, and for each neighbour and column.
    pub const VISIT: f32 = 20.0;
    pub const VISIT_NEIGHBOUR: f32 = 2.0;
    pub const VISIT_COLUMN: f32 = 2.0;

    /// The safety factor on a tree's cost, given the expected duplicates of a row. Merging duplicates is sure to save
    /// time. Pruning may not, and by the time that shows, the tree has been built.
    pub fn tree_safety_factor(duplicates: f32) -> f32 {
        match duplicates {
            1.0.. => 0.8,
            0.01.. => 2.0,
            _ => 4.0,
        }
    }
}

/// A way of finding the nearest neighbours. All but the last are brute force: they compare every pair of rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// All of a query's exact distances, then a count. For many ties, or a very large k.
    Scan,
    /// A tiled top-k search with exact distances.
    Tiled,
    /// A tiled top-k search with 16-bit distances.
    Quantized,
    /// 16-bit distances, with the uncertain neighbours re-ranked by exact ones. For many columns or rows.
    Reranked,
    /// Re-ranked 16-bit distances from the cached [`QuantizedTable`] of a short, wide table.
    Prequantized,
    /// Re-ranked 16-bit distances, updated from those of a [`BaseMask`](crate::base_mask::BaseMask).
    Delta,
    /// A tiled top-k search with distances from the values that are not their column's minimum.
    Sparse,
    /// A k-d tree over the distinct rows.
    KdTree,
}

/// The estimated costs of answering a table's queries on some of its columns.
pub struct CostModel {
    /// The cheapest brute-force route.
    pub brute_force: Route,
    brute_force_cost: f32,
    break_even: f32,
    tree_cost: f32,
    visit_cost: f32,
}

impl CostModel {
    pub fn new<L: Lanes>(
        lanes: L,
        table: &SortedTable,
        cache: &QuantizationCache,
        features: &[FeatureIndex],
        has_base: bool,
    ) -> Self {
        let (rows, queries, columns) = (table.rows as f32, table.queries as f32, features.len() as f32);
        let fold_rows = table.fold_rows(0).len() as f32;
        let collisions = || table.column_stats(features).map(|column| column.collision_probability);
        let suits_tree = features.len() <= MAX_TREE_COLUMNS;
        // The rows that are equal to a given one, if columns were independent.
        let duplicates = if suits_tree {
            collisions().fold(rows, |duplicates, probability| duplicates * probability)
        } else {
            0.0
        };
        let is_discrete = features.len() <= MAX_DISCRETE_COLUMNS
            && collisions().all(|probability| 2.0 * probability > DISCRETE_COLLISION_PROBABILITY)
            && duplicates > rows * DISCRETE_COLLISION_PROBABILITY.powi(features.len() as i32);
        let is_ternary = ternary::applies_to(table, features);
        let is_sparse = sparse::applies_to(table, features);
        let listed_k = table.uniform_k().filter(|&k| k <= MAX_LISTED_K);
        let is_costly_to_scan = features.len() >= MIN_RERANKED_COLUMNS || table.rows >= MIN_RERANKED_ROWS;

        let brute_force = if listed_k.is_none() || is_discrete || duplicates > 1.0 {
            Route::Scan
        } else if !cache.width_limit.allows(features.len()) {
            Route::Tiled
        } else if is_sparse && !is_ternary {
            Route::Sparse
        } else if (is_ternary || features.len() < MIN_QUANTIZED_COLUMNS) && !lanes.is_portable() {
            // On the portable level, exact distances need emulated instructions and quantized ones do not.
            Route::Tiled
        } else if has_base {
            Route::Delta
        } else if QuantizedTable::is_worthwhile(table, features) && cache.request_quantized_table(table, features.len())
        {
            Route::Prequantized
        } else if is_costly_to_scan && table.rows <= MAX_RERANKED_ROWS {
            Route::Reranked
        } else {
            Route::Quantized
        };

        let distance_cost = columns
            * if is_ternary {
                cost::TERNARY_COLUMN
            } else if is_sparse {
                cost::FLOAT_COLUMN * table.occupancy
            } else {
                cost::FLOAT_COLUMN
            };
        let long_lists = listed_k.map_or(0.0, |k| k.saturating_sub(cost::SHORT_LIST) as f32 * cost::LISTED_KEY);
        let (distance_cost, selection_cost) = match brute_force {
            Route::Scan if listed_k.is_none() => (distance_cost, cost::BISECTION_PAIR),
            Route::Scan => (distance_cost, cost::SCAN_PAIR + long_lists),
            Route::Sparse => (distance_cost / cost::SPARSE_SPEEDUP, cost::QUANTIZED_PAIR + long_lists),
            Route::Tiled => (distance_cost, cost::TILED_PAIR + long_lists),
            _ => (
                distance_cost / cost::QUANTIZED_SPEEDUP,
                cost::QUANTIZED_PAIR + long_lists,
            ),
        };
        let (lanes, other_rows) = (L::COUNT as f32, rows - fold_rows);
        let block_cost = |rows: f32, pair_cost: f32| lanes * (cost::QUERY + rows * pair_cost);
        let is_cross_validation = table.queries == table.rows;
        let brute_force_cost = if is_cross_validation && brute_force != Route::Scan {
            // Each distance serves both of its rows.
            (rows / lanes + 1.0) * block_cost(other_rows, distance_cost / 2.0 + selection_cost)
        } else {
            (queries / lanes).ceil() * block_cost(other_rows, distance_cost + selection_cost)
        };
        let mixed_share = if is_cross_validation {
            (cost::MIXED_BLOCKS * lanes / queries).min(1.0)
        } else {
            0.0
        };
        let screened_rows = other_rows + mixed_share * fold_rows;
        let gathering_cost = lanes * cost::GATHERING_ROWS * distance_cost;

        let k = table.uniform_k().map_or(f32::INFINITY, |k| k as f32);
        let grouped_share = match (table.leaves_one_out, &table.response) {
            (true, None) => 1.0 / table.classes as f32,
            _ => fold_rows / rows,
        };
        let groups = queries / (1.0 + duplicates * grouped_share);
        let build_cost = rows * (cost::BUILD_ROW + cost::BUILD_COLUMN * columns);
        let search_cost = groups * (cost::GROUP + cost::GROUP_NEIGHBOUR * k + cost::GROUP_COLUMN * columns);
        let tree_cost = if suits_tree {
            cost::tree_safety_factor(duplicates) * (build_cost + search_cost)
        } else {
            f32::INFINITY
        };
        let visit_cost = cost::VISIT + cost::VISIT_NEIGHBOUR * k + cost::VISIT_COLUMN * columns;
        let screening_cost =
            cost::SCREENED_BLOCK + gathering_cost + block_cost(screened_rows, distance_cost + selection_cost);
        Self {
            brute_force,
            brute_force_cost,
            // Wider vectors speed up a screen more than a tree.
            break_even: brute_force_cost.min(tree_cost * lanes / cost::FITTED_LANES) / screening_cost,
            tree_cost,
            // Wider vectors make fewer visits, but speed up the other routes as much.
            visit_cost: visit_cost * lanes / cost::FITTED_LANES,
        }
    }

    /// The route of the lowest estimated cost.
    pub fn cheapest(&self) -> Route {
        if self.tree_cost < self.brute_force_cost {
            Route::KdTree
        } else {
            self.brute_force
        }
    }

    /// How many blocks of queries can be searched on their own at the cost of searching all together.
    pub fn break_even(&self) -> f32 {
        self.break_even
    }

    /// Whether a tree that is already built, and needs `visits` visits, beats brute force.
    pub fn favours_traversal(&self, visits: usize) -> bool {
        visits as f32 * self.visit_cost < self.brute_force_cost
    }
}
