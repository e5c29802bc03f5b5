//! Stops scoring a mask once its losses reach a limit.
//!
//! The queries that recent masks got wrong are searched first, in stages, since they are the likeliest to go wrong again.
//! Searching a query alone costs more than its part of a search of all, above all in cross-validation, where that search
//! uses each distance twice. So stages are given up when the forecast says that too many queries are needed, and are
//! seldom tried while they have not paid on recent masks. None of these guesses can change an answer.

use crate::answers::{Answers, UNDECIDED};
use crate::kernel::Search;
use crate::table::SortedTable;

/// The weight of the latest mask in a running mean.
const LEARNING_RATE: f32 = 0.03;
/// Queries are sorted again after this many masks, and more often at first.
const MASKS_PER_SORT: usize = 32;
/// The share of the forecast queries that one stage searches.
const STAGE_SHARE: f32 = 0.5;
/// The loss, as a share of the limit, with which a forecast assumes that the mask has begun like recent ones.
const PRIOR_SHARE: f32 = 0.2;
/// Stages go on until the forecast is this many times the cost of a search of all, since they may also end sooner.
const MAX_FORECAST_COST: f32 = 1.2;
/// Stages are not tried unless a search of all costs as much as this many blocks.
const MIN_BREAK_EVEN: f32 = 1.2;
/// The share that stages are taken to save on a mask where they were not tried, so that they are tried again.
const UNTRIED_SAVING: f32 = 0.05;

/// A mask has lost once the weighted sum of its losses, over all queries or some, is at least `total`.
#[derive(Clone, Copy, Debug)]
pub struct Limit<'a> {
    /// The weight of each class's or stratum's loss.
    pub weights: &'a [f64],
    /// The sum that loses.
    pub total: f64,
}

/// The queries of one table, ordered by their recent losses.
#[derive(Default)]
pub struct HardestFirst {
    /// The running mean of each query's weighted loss.
    mean_losses: Vec<f32>,
    order: Vec<usize>,
    /// For each number of queries from the start of the order, the sum of their mean losses when they were sorted.
    expected: Vec<f32>,
    masks: usize,
    /// The running mean of the blocks that stages saved on a mask.
    mean_saving: f32,
}

impl HardestFirst {
    /// The answers for all queries, or `None` if some of them have reached the limit.
    pub fn answer_within(&mut self, table: &SortedTable, search: &dyn Search, limit: Limit) -> Option<Answers> {
        if search.break_even() < MIN_BREAK_EVEN {
            return Some(search.answer_all());
        }
        if self.masks == 0 {
            self.mean_losses = vec![0.0; table.queries];
        } else if self.masks.is_power_of_two() || self.masks.is_multiple_of(MASKS_PER_SORT) {
            self.sort();
        }
        self.masks += 1;

        let (mut searched, mut loss, mut undecided) = (0, 0.0, Vec::new());
        let mut all = Answers::undecided(table, search.question(), table.queries);
        while let Some(size) = self.next_stage(searched, loss as f32, limit.total as f32, search) {
            let mut queries = self.order[searched..][..size].to_vec();
            queries.sort_unstable();
            let answers = search.screen(&queries);
            all.put(&queries, &answers);
            loss += self.learn(table, queries.iter().copied(), &answers, limit);
            searched += size;

            // The undecided queries wait until they are likely to settle the matter.
            undecided.extend(answers.undecided_positions().iter().map(|&position| queries[position]));
            let likely: f32 = undecided.iter().map(|&query| self.mean_losses[query]).sum();
            let is_due = searched == table.queries || loss + f64::from(likely) >= limit.total;
            if is_due && loss < limit.total && !undecided.is_empty() {
                undecided.sort_unstable();
                let answers = search.scan(&undecided);
                all.put(&undecided, &answers);
                loss += self.learn(table, undecided.drain(..), &answers, limit);
            }
            if loss >= limit.total {
                break;
            }
        }

        let has_lost = loss >= limit.total;
        let mut saving = search.break_even() - searched.div_ceil(search.block_size()) as f32;
        if !has_lost && searched < table.queries {
            all = search.answer_all();
            self.learn(table, 0..table.queries, &all, limit);
            saving -= search.break_even() * if searched == 0 { 1.0 - UNTRIED_SAVING } else { 1.0 };
        }
        self.mean_saving += LEARNING_RATE * (saving - self.mean_saving);
        (!has_lost).then_some(all)
    }

    /// How many queries to search next, once the first `searched` have given this loss. `None` if all are done, or a
    /// search of all is the better bet.
    fn next_stage(&self, searched: usize, loss: f32, limit: f32, search: &dyn Search) -> Option<usize> {
        let rest = Some(self.order.len() - searched).filter(|&rest| rest > 0)?;
        // The forecast takes the mask to go on as it has begun, compared with recent masks.
        let (so_far, prior) = (self.expected[searched], limit * PRIOR_SHARE);
        let goal = so_far + (limit - loss) * (so_far + prior) / (loss + prior);
        let forecast = self.expected[searched..].partition_point(|&sum| sum < goal);
        let (block_size, break_even) = (search.block_size(), search.break_even());
        let blocks = |queries: usize| queries.div_ceil(block_size) as f32;
        if blocks(forecast) > MAX_FORECAST_COST * break_even || self.mean_saving < 0.0 {
            return None;
        }
        let stage = (blocks(forecast).min(break_even) * STAGE_SHARE) as usize;
        Some(rest.min(stage.max(1) * block_size))
    }

    /// Updates the running means of the decided queries, and returns the sum of their weighted losses.
    fn learn(
        &mut self,
        table: &SortedTable,
        queries: impl Iterator<Item = usize>,
        answers: &Answers,
        limit: Limit,
    ) -> f64 {
        let rate = self.learning_rate();
        let mut sum = 0.0;
        for (position, query) in queries.enumerate() {
            if answers.classes[position] != UNDECIDED {
                let loss = answers.loss(position, table, query) * limit.weights[table.labels[query] as usize];
                let mean = &mut self.mean_losses[query];
                *mean += rate * (loss as f32 - *mean);
                // Subnormal numbers are slow, and a mean that has overflowed would stay so.
                *mean = if mean.is_normal() { *mean } else { 0.0 };
                sum += loss;
            }
        }
        sum
    }

    /// The first masks weigh alike.
    fn learning_rate(&self) -> f32 {
        LEARNING_RATE.max(1.0 / self.masks as f32)
    }

    fn sort(&mut self) {
        let key = |(mean, query): (&f32, u32)| u64::from(!mean.to_bits()) << 32 | u64::from(query);
        let mut keys = Vec::from_iter(self.mean_losses.iter().zip(0..).map(key));
        keys.sort_unstable();
        self.order = keys.into_iter().map(|key| key as u32 as usize).collect();
        let sums = self.order.iter().scan(0.0, |sum, &query| {
            *sum += self.mean_losses[query];
            Some(*sum)
        });
        self.expected = std::iter::once(0.0).chain(sums).collect();
    }
}
