//! The control against each imported algorithm, on the datasets that both have.

use swarmsift_stats::{Test, TestResult, compare, holm, round_for_ties};

use super::{ReportTable, algorithm_cell, finish_results_table, value_cell};
use crate::results::grid::ResultGrid;
use crate::results::metrics::Metric;
use crate::table::{Cell, Table};
use crate::text::p_value;

/// One metric of the control and of an imported algorithm.
struct Row {
    metric: Metric,
    algorithm: usize,
    /// The control's mean on each dataset that both have, and the other's.
    means: [Vec<f64>; 2],
    test: Option<TestResult>,
    p_holm: Option<f64>,
}

impl Row {
    fn new(results: &ResultGrid, metric: Metric, algorithm: usize) -> Option<Self> {
        let pair = |dataset| {
            let mean = |algorithm| results.runs((dataset, algorithm)).mean(metric);
            mean(results.control).zip(mean(algorithm))
        };
        let (own, other): (Vec<f64>, Vec<f64>) = (0..results.datasets.len()).filter_map(pair).unzip();
        let test = compare(&own, &other, Test::SignedRank, metric.better()).ok()?;
        Some(Self {
            test: (own.len() > 1).then_some(test),
            means: [own, other],
            metric,
            algorithm,
            p_holm: None,
        })
    }

    fn mean(&self, side: usize) -> Cell {
        let means = &self.means[side];
        value_cell(self.metric, Some(means.iter().sum::<f64>() / means.len() as f64))
    }

    /// The datasets on which the control's mean is in this `order` to the other's, where greater is better.
    fn count(&self, order: std::cmp::Ordering) -> Cell {
        let lead = |(own, other): (&f64, &f64)| round_for_ties(self.metric.better().oriented(own - other));
        let leads = self.means[0].iter().zip(&self.means[1]).map(lead);
        Cell::count(leads.filter(|lead| lead.partial_cmp(&0.0) == Some(order)).count())
    }
}

/// It needs only means, so it is the test that published results allow.
pub fn against_imported(results: &ResultGrid) -> Option<ReportTable> {
    use std::cmp::Ordering::{Equal, Greater, Less};
    let mut rows = Vec::new();
    for metric in results
        .metrics
        .scores()
        .filter(|metric| !metric.has_unit())
        .chain([Metric::Share])
    {
        let imported = results.computed()..results.algorithms.len();
        let mut family = Vec::from_iter(imported.filter_map(|algorithm| Row::new(results, metric, algorithm)));
        let adjusted = holm(&Vec::from_iter(family.iter().filter_map(|row| Some(row.test?.p))));
        for (row, p_holm) in family.iter_mut().filter(|row| row.test.is_some()).zip(adjusted) {
            row.p_holm = Some(p_holm);
        }
        rows.extend(family);
    }
    let control = results.name(results.control);
    let table = Table::of(format!("{control} against imported results, across datasets"), &rows)
        .key("metric", "Metric", |row| Cell::new(row.metric.name(), &row.metric.with_unit(row.metric.heading())))
        .key("algorithm", "Algorithm", |row| algorithm_cell(results, row.algorithm))
        .number("datasets", "Datasets", |row| Cell::count(row.means[0].len()))
        .number("mean", "Mean", |row| row.mean(1))
        .number("control_mean", "Control", |row| row.mean(0))
        .number("control_better", "Better", |row| row.count(Greater))
        .number("equal", "Equal", |row| row.count(Equal))
        .number("control_worse", "Worse", |row| row.count(Less))
        .number("p", "p", |row| Cell::number(row.test.map(|test| test.p), p_value))
        .number("p_holm", "Holm p", |row| Cell::number(row.p_holm, p_value))
        .note(format!("Means over the datasets that both have, and the number on which the mean of {control} is better, equal and worse."))
        .note("p is of a two-sided signed-rank test on those means, Holm-adjusted over the imported algorithms.");
    (!rows.is_empty())
        .then(|| ReportTable::plain("imported", finish_results_table(results, table, |row| row.algorithm)))
}
