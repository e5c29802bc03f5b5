//! The kernel's entry point: it runs a [`Route`], and is compiled once for each instruction set.

use std::cell::{Cell, OnceCell};

use swarmsift_data::Mask;

use crate::answers::{Answers, Question};
use crate::base_mask::{BaseMask, select};
use crate::block::QueryBlocks;
use crate::distance::quantized_table::QuantizationCache;
use crate::distance::quantizer::Quantizer;
use crate::distance::width_limit::Work;
use crate::distance::{ExactDistance, PairDistance, QuantizedDistance, SparseProduct};
use crate::kd_tree::KdTree;
use crate::lanes::Lanes;
use crate::route::{CostModel, Route};
use crate::scan;
use crate::table::{FeatureIndex, SortedTable, StridedMatrix};
use crate::threads::ThreadCount;
use crate::tiled::TiledSearch;
use crate::top_k::MAX_LISTED_K;

/// One mask to search a table's neighbours with, and how.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub table: &'a SortedTable,
    pub cache: &'a QuantizationCache,
    pub mask: &'a Mask,
    pub question: Question,
    /// A similar mask whose distances can be reused.
    pub base: Option<&'a BaseMask>,
    /// `None` leaves the choice to the [`CostModel`].
    pub route: Option<Route>,
    pub threads: ThreadCount,
}

/// The kernel for one instruction set, as a trait object.
pub trait Kernel: Send + Sync {
    fn search<'a>(&self, request: Request<'a>) -> Box<dyn Search + 'a>;
}

/// A request under way. What it prepares for one call serves the next. Lists of queries are in ascending order.
pub trait Search {
    fn question(&self) -> Question;

    /// The answer for every query, in the table's order.
    fn answer_all(&self) -> Answers;

    /// The answers for some queries. Those that would need a scan may be left undecided.
    fn screen(&self, queries: &[usize]) -> Answers;

    /// The answers for some queries, with none undecided.
    fn scan(&self, queries: &[usize]) -> Answers;

    /// The number of queries in a block. Fewer take as long to search.
    fn block_size(&self) -> usize;

    /// How many blocks [`Self::screen`] takes in the time of [`Self::answer_all`], roughly.
    fn break_even(&self) -> f32;
}

impl<L: Lanes + 'static> Kernel for L {
    fn search<'a>(&self, request: Request<'a>) -> Box<dyn Search + 'a> {
        let features = select(*self, request.table, request.mask);
        let costs = CostModel::new(*self, request.table, request.cache, &features, request.base.is_some());
        Box::new(Evaluation {
            lanes: *self,
            request,
            features,
            brute_force: request.route.unwrap_or(costs.brute_force),
            costs,
            exact: OnceCell::new(),
            approximate: OnceCell::new(),
            work: Cell::default(),
        })
    }
}

/// A request with the columns that its mask selects, and their distances once they are needed.
struct Evaluation<'a, L> {
    lanes: L,
    request: Request<'a>,
    features: Vec<FeatureIndex>,
    brute_force: Route,
    costs: CostModel,
    exact: OnceCell<ExactDistance<L>>,
    approximate: OnceCell<Option<Approximation<'a>>>,
    work: Cell<Work>,
}

impl<L> Drop for Evaluation<'_, L> {
    fn drop(&mut self) {
        if let Some(Some(_)) = self.approximate.get() {
            let Request { table, cache, .. } = self.request;
            let (is_sparse, has_paid) = (self.brute_force == Route::Sparse, self.work.get().has_paid(table.rows));
            cache.width_limit.record(self.features.len(), is_sparse, has_paid);
        }
    }
}

/// Approximate distances, and the exact values to re-rank from.
type Approximation<'a> = (Box<dyn PairDistance + 'a>, StridedMatrix<'a>);

impl<L: Lanes + 'static> Search for Evaluation<'_, L> {
    fn question(&self) -> Question {
        self.request.question
    }

    fn answer_all(&self) -> Answers {
        let table = self.request.table;
        let mut answers = match self.by_tree() {
            Some(answers) => return answers,
            None => match self.tiled() {
                Some(tiled) => {
                    let uses = if table.queries == table.rows { 2 } else { 1 };
                    self.search_tiles(&tiled, &QueryBlocks::all::<L>(table), uses)
                }
                None => return self.scan(&Vec::from_iter(0..table.queries)),
            },
        };
        let undecided = answers.undecided_positions();
        if !undecided.is_empty() {
            answers.put(&undecided, &self.scan(&undecided));
        }
        answers
    }

    fn screen(&self, queries: &[usize]) -> Answers {
        match self.tiled() {
            Some(tiled) => self.search_tiles(&tiled, &QueryBlocks::gather::<L>(tiled.distance, queries), 1),
            None => self.scan(queries),
        }
    }

    fn scan(&self, queries: &[usize]) -> Answers {
        let Request {
            table,
            question,
            threads,
            ..
        } = self.request;
        let (lanes, exact) = (self.lanes, self.exact());
        self.work.update(|work| Work {
            scanned: work.scanned + queries.len().div_ceil(L::COUNT) * table.rows,
            ..work
        });
        threads.map_chunks(queries, &|queries| scan::answer(lanes, table, exact, question, queries))
    }

    fn block_size(&self) -> usize {
        L::COUNT
    }

    fn break_even(&self) -> f32 {
        self.costs.break_even()
    }
}

impl<'a, L: Lanes + 'static> Evaluation<'a, L> {
    /// All answers from a k-d tree, if that is the cheapest route.
    fn by_tree(&self) -> Option<Answers> {
        let Request {
            table,
            question,
            route,
            threads,
            ..
        } = self.request;
        let k = table.uniform_k()?;
        if route.unwrap_or(self.costs.cheapest()) != Route::KdTree {
            return None;
        }
        let tree = KdTree::new(self.lanes, table, &self.features, question, k);
        let visits = route.is_none().then(|| tree.estimate_visits(self.lanes)).flatten();
        visits
            .is_none_or(|visits| self.costs.favours_traversal(visits))
            .then(|| tree.answer(self.lanes, threads))
    }

    /// Runs a tiled search in which each distance has so many `uses`, and counts its work.
    fn search_tiles(&self, tiled: &TiledSearch<L>, queries: &QueryBlocks, uses: usize) -> Answers {
        let (answers, reranked) = tiled.answer(queries);
        self.work.update(|work| Work {
            tiled: work.tiled + queries.blocks * self.request.table.rows / uses,
            reranked: work.reranked + reranked,
            ..work
        });
        answers
    }

    /// The tiled search of this route. `None` if the queries must be scanned.
    fn tiled(&self) -> Option<TiledSearch<'_, L>> {
        let table = self.request.table;
        let k = table.uniform_k().filter(|&k| k <= MAX_LISTED_K)?;
        if matches!(self.brute_force, Route::Scan | Route::KdTree) {
            return None;
        }
        let approximate = self.approximate.get_or_init(|| self.approximation()).as_ref();
        let (distance, cells): (&dyn PairDistance, _) = match approximate {
            Some((distance, cells)) => (&**distance, *cells),
            None => (self.exact(), table.cells()),
        };
        Some(TiledSearch {
            lanes: self.lanes,
            table,
            features: &self.features,
            distance,
            cells,
            prefers_reranking: approximate.is_some() && !matches!(self.brute_force, Route::Quantized | Route::Sparse),
            question: self.request.question,
            k,
            threads: self.request.threads,
        })
    }

    fn exact(&self) -> &ExactDistance<L> {
        self.exact
            .get_or_init(|| ExactDistance::new(self.lanes, self.request.table, &self.features))
    }

    /// The approximate distances of this route, or of a more general one if it does not apply.
    fn approximation(&self) -> Option<Approximation<'a>> {
        let (lanes, features) = (self.lanes, &self.features[..]);
        let Request {
            table,
            cache,
            mask,
            base,
            ..
        } = self.request;
        let special = || -> Option<Approximation<'a>> {
            match self.brute_force {
                Route::Delta => {
                    let (distance, cells) = base?.delta_distance(lanes, table, cache, mask)?;
                    Some((Box::new(distance), cells))
                }
                Route::Prequantized => {
                    let quantizer =
                        Quantizer::with_scale(table.rule.metric, cache.common_scale(table)?, features.len())?;
                    let copy = cache.quantized_table(table)?;
                    let distance = QuantizedDistance::with_quantizer(lanes, table, Some(copy), features, quantizer);
                    Some((Box::new(distance), copy.cells()))
                }
                _ => None,
            }
        };
        match self.brute_force {
            Route::Tiled => None,
            Route::Sparse => {
                let distance = SparseProduct::new(lanes, table.rule.metric, self.exact().sparse_blocks()?)?;
                Some((Box::new(distance), table.cells()))
            }
            _ => special().or_else(|| Some((Box::new(QuantizedDistance::new(lanes, table, features)?), table.cells()))),
        }
    }
}
