//! The crate's interface: a model for one split of the rows, to be asked about many masks.

use std::rc::Rc;
use std::sync::Mutex;

use rayon::prelude::*;
use swarmsift_data::{Mask, Prepared};

use crate::InstructionSet;
use crate::answers::{Answers, Question};
use crate::base_mask::BaseMask;
use crate::distance::quantized_table::QuantizationCache;
use crate::early_stop::{HardestFirst, Limit};
use crate::kernel::{Request, Search};
use crate::rule::{Prediction, Rule};
use crate::table::SortedTable;
use crate::threads::ThreadCount;

/// The least work, in pairs of rows times columns, for which one evaluation is shared among threads.
const MIN_WORK_TO_SPLIT: usize = 20_000_000;

/// Predicts a fixed set of queries from their nearest neighbours, on any subset of the features.
///
/// A mask's *losses* have a number for each class: how many of its queries are misclassified. For a continuous target
/// they are the sum of the squared errors in each stratum.
pub struct Evaluator {
    table: SortedTable,
    cache: QuantizationCache,
    instructions: InstructionSet,
    /// What earlier batches learnt of the queries. Each batch under way has taken one out.
    orders: Mutex<Vec<HardestFirst>>,
}

impl Evaluator {
    /// Predicts each row from the rows of the other folds. Folds are numbered densely from 0, and are at least two.
    pub fn cross_validation(rows: &Prepared, folds: &[u32], rule: impl Into<Rule>) -> Self {
        Self::new(SortedTable::new(&[rows], folds, rows.rows(), rule.into()))
    }

    /// Predicts each test row from the training rows, of which there is at least one.
    pub fn train_test(train: &Prepared, test: &Prepared, rule: impl Into<Rule>) -> Self {
        let mut folds = vec![0; test.rows()];
        folds.resize(test.rows() + train.rows(), 1);
        Self::new(SortedTable::new(&[test, train], &folds, test.rows(), rule.into()))
    }

    fn new(table: SortedTable) -> Self {
        Self {
            table,
            cache: QuantizationCache::default(),
            instructions: InstructionSet::chosen(),
            orders: Mutex::default(),
        }
    }

    #[cfg(test)]
    pub(crate) fn with_instruction_set(self, instructions: InstructionSet) -> Self {
        Self { instructions, ..self }
    }

    /// The losses of one mask. Runs on the calling thread alone.
    pub fn losses(&self, mask: &Mask) -> Vec<f64> {
        self.sum_losses(&self.search(self.request(mask)).answer_all())
    }

    /// Prepares to score these masks one after another, on the calling thread.
    pub fn batch(&self, masks: &[Mask]) -> Batch<'_> {
        Batch {
            evaluator: self,
            base: BaseMask::for_batch(&self.table, &self.cache, masks),
            order: None,
        }
    }

    /// [`Self::losses`] of each mask, on the current rayon pool. If the last masks are costly and fewer than the
    /// threads, each is split among them.
    pub fn losses_in_parallel(&self, masks: &[Mask]) -> Vec<Vec<f64>> {
        let pool = rayon::current_num_threads();
        let unsplit = masks.len() - masks.len() % pool;
        let losses = |(index, mask): (usize, &Mask)| {
            let work = || (self.table.queries * self.table.rows).saturating_mul(mask.size());
            let is_split = index >= unsplit && work() >= MIN_WORK_TO_SPLIT;
            let request = Request {
                threads: ThreadCount::new(if is_split { pool } else { 1 }),
                ..self.request(mask)
            };
            self.sum_losses(&self.search(request).answer_all())
        };
        masks.par_iter().enumerate().map(losses).collect()
    }

    /// The prediction for each query. Runs on the calling thread alone.
    pub fn predict(&self, mask: &Mask) -> Prediction {
        let mut request = self.request(mask);
        if request.question == Question::Class {
            request.question = Question::Shares;
        }
        let Answers { classes, values, .. } = self.in_given_order(&self.search(request).answer_all());
        match request.question {
            Question::Mean => Prediction::Values(values),
            _ => Prediction::Classes {
                labels: classes.into_iter().map(i32::cast_unsigned).collect(),
                shares: values,
            },
        }
    }

    /// The request for the answers that a mask's losses need.
    pub(crate) fn request<'a>(&'a self, mask: &'a Mask) -> Request<'a> {
        Request {
            table: &self.table,
            cache: &self.cache,
            mask,
            question: match self.table.response {
                Some(_) => Question::Mean,
                None => Question::Class,
            },
            base: None,
            route: None,
            threads: ThreadCount::ONE,
        }
    }

    pub(crate) fn search<'a>(&self, request: Request<'a>) -> Box<dyn Search + 'a> {
        self.instructions.kernel.search(request)
    }

    /// Puts the answers for all queries in the order that the rows were given.
    pub(crate) fn in_given_order(&self, answers: &Answers) -> Answers {
        let mut places = vec![0; self.table.queries];
        for (place, &row) in (0..self.table.queries as u32).zip(&self.table.original_rows) {
            places[row as usize] = place;
        }
        answers.pick(&places)
    }

    /// The losses, given the answers for all queries. They are added in the table's order.
    fn sum_losses(&self, answers: &Answers) -> Vec<f64> {
        let table = &self.table;
        let mut losses = vec![0.0; table.classes];
        for run in table.runs.iter().take_while(|run| run.start < table.queries) {
            let label = table.labels[run.start];
            losses[label as usize] += match table.response {
                Some(_) => run.clone().map(|query| answers.loss(query, table, query)).sum(),
                // The same sum, in a form that vectorises.
                None => f64::from(
                    answers.classes[run.clone()]
                        .iter()
                        .map(|&class| u32::from(class != label))
                        .sum::<u32>(),
                ),
            };
        }
        losses
    }
}

/// Scores the masks of one batch. Distances on the columns that most of them hold are computed once.
pub struct Batch<'a> {
    evaluator: &'a Evaluator,
    base: Option<Rc<BaseMask>>,
    order: Option<HardestFirst>,
}

impl Batch<'_> {
    /// [`Evaluator::losses`], or `None` if scoring stopped because they had reached the limit. Whether it stops depends on
    /// the masks that were scored before.
    pub fn losses(&mut self, mask: &Mask, limit: Option<Limit>) -> Option<Vec<f64>> {
        let Self { evaluator, .. } = *self;
        if limit.is_some_and(|limit| limit.total <= 0.0) {
            return None;
        }
        let table = &evaluator.table;
        let search = evaluator.search(Request {
            base: self.base.as_deref().filter(|base| base.columns_saved(table, mask) > 0),
            ..evaluator.request(mask)
        });
        let answers = match limit {
            Some(limit) => {
                let take = || evaluator.orders.lock().ok().and_then(|mut orders| orders.pop());
                let order = self.order.get_or_insert_with(|| take().unwrap_or_default());
                order.answer_within(table, &*search, limit)?
            }
            None => search.answer_all(),
        };
        Some(evaluator.sum_losses(&answers))
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        if let Some(order) = self.order.take()
            && let Ok(mut orders) = self.evaluator.orders.lock()
        {
            orders.push(order);
        }
    }
}
