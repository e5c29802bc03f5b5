//! Stops scoring a mask once its losses reach a limit.
//!
//! The queries that recent masks got wrong are searched first, in stages, since they are the likeliest to go wrong again.
//! Searching a query alone costs more than its part of a search of all, so this is given up as soon as it looks too slow.
//! None of these guesses can change an answer.

use crate::answers::{Answers, UNDECIDED};
use crate::kernel::Search;
use crate::lanes::MAX_LANES;
use crate::table::SortedTable;

/// The weight of the latest loss in a query's running mean.
const LEARNING_RATE: f32 = 0.1;
/// Queries are sorted again after this many masks.
const MASKS_PER_SORT: usize = 8;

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
    masks: usize,
}

impl HardestFirst {
    /// The answers for all queries, or `None` if some of them have reached the limit.
    pub fn answer_within(&mut self, table: &SortedTable, search: &dyn Search, limit: Limit) -> Option<Answers> {
        let break_even = search.break_even();
        if break_even < 2 * MAX_LANES {
            return Some(search.answer_all());
        }
        if self.masks == 0 {
            self.mean_losses = vec![0.0; table.queries];
        } else if self.masks < MASKS_PER_SORT || self.masks.is_multiple_of(MASKS_PER_SORT) {
            self.sort();
        }
        self.masks += 1;

        let mut progress = Progress::default();
        let mut stages: Vec<(Vec<usize>, Answers)> = Vec::new();
        let mut undecided = Vec::new();
        while let Some(size) = self.next_stage(&progress, limit.total, break_even) {
            let mut queries = self.order[progress.queries..][..size].to_vec();
            queries.sort_unstable();
            let answers = search.screen(&queries);
            undecided.extend(
                answers
                    .undecided_positions()
                    .into_iter()
                    .map(|position| queries[position]),
            );
            let expected = queries.iter().map(|&query| f64::from(self.mean_losses[query])).sum();
            progress.add(
                size,
                self.learn(table, queries.iter().copied(), &answers, limit),
                expected,
            );
            if progress.loss >= limit.total {
                return None;
            }
            stages.push((queries, answers));
        }

        if progress.queries < table.queries {
            let answers = search.answer_all();
            self.learn(table, 0..table.queries, &answers, limit);
            return Some(answers);
        }
        let mut all = Answers::undecided(table, search.question(), table.queries);
        for (queries, answers) in &stages {
            all.put(queries, answers);
        }
        if !undecided.is_empty() {
            undecided.sort_unstable();
            all.put(&undecided, &search.scan(&undecided));
        }
        Some(all)
    }

    /// How many queries to search next. `None` if all are done, or a search of all is the better bet.
    fn next_stage(&self, progress: &Progress, limit: f64, break_even: usize) -> Option<usize> {
        let rest = &self.order[progress.queries..];
        let needed = limit - progress.loss;
        let by_trend = if progress.queries == 0 {
            let mut sum = 0.0;
            rest.iter()
                .position(|&query| {
                    sum += f64::from(self.mean_losses[query]);
                    sum >= needed * 0.6
                })
                .unwrap_or(rest.len()) as f64
        } else {
            needed / progress.rate
        };
        if rest.is_empty() || (rest.len() > break_even && by_trend * 1.5 > break_even as f64) {
            return None;
        }
        Some(
            (((by_trend * 0.7).min(rest.len() as f64).min(break_even as f64 / 3.0) as usize).max(1))
                .next_multiple_of(MAX_LANES)
                .min(rest.len()),
        )
    }

    /// Updates the running means of the decided queries, and returns the sum of their weighted losses.
    fn learn(
        &mut self,
        table: &SortedTable,
        queries: impl Iterator<Item = usize>,
        answers: &Answers,
        limit: Limit,
    ) -> f64 {
        let rate = LEARNING_RATE.max(1.0 / self.masks as f32);
        let mut sum = 0.0;
        for (position, query) in queries
            .enumerate()
            .filter(|&(position, _)| answers.classes[position] != UNDECIDED)
        {
            let loss = answers.loss(position, table, query) * limit.weights[table.labels[query] as usize];
            let mean = &mut self.mean_losses[query];
            *mean += rate * (loss as f32 - *mean);
            sum += loss;
        }
        sum
    }

    fn sort(&mut self) {
        let key = |(mean, query): (&f32, u32)| u64::from(!mean.to_bits()) << 32 | u64::from(query);
        let mut keys = Vec::from_iter(self.mean_losses.iter().zip(0..).map(key));
        keys.sort_unstable();
        self.order = keys.into_iter().map(|key| key as u32 as usize).collect();
    }
}

/// How far one mask has got.
#[derive(Default)]
struct Progress {
    queries: usize,
    loss: f64,
    expected: f64,
    /// The mean loss of a query in the latest stages.
    rate: f64,
}

impl Progress {
    fn add(&mut self, queries: usize, loss: f64, expected: f64) {
        let rate = loss / queries as f64;
        self.rate = if self.queries == 0 {
            rate
        } else {
            self.rate + (rate - self.rate) * 0.7
        };
        self.queries += queries;
        self.loss += loss;
        self.expected += expected;
    }
}
