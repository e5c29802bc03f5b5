//! Tables of what each algorithm scored on each dataset.

use swarmsift_stats::Better;

use super::{ReportTable, control_cell, describe_seeds, finish_grid_table, grid_table, significance_note, value_cell};
use crate::results::Analysis;
use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::run_group::RunGroup;
use crate::table::{Cell, Table, TableBuilder};
use crate::text::{list, p_value};

/// A statistic of one metric over seeds.
#[derive(Clone, Copy, PartialEq)]
enum Statistic {
    Sd,
    Best,
    Worst,
}

impl Statistic {
    /// Those that follow the mean in the table of `metric`.
    fn shown_for(results: &ResultGrid, metric: Metric) -> &'static [Self] {
        match metric {
            _ if metric == results.headline() => &[Self::Sd, Self::Best, Self::Worst],
            Metric::Fitness => &[Self::Sd, Self::Best],
            Metric::Evaluations => &[],
            _ => &[Self::Sd],
        }
    }

    fn heading(self) -> &'static str {
        match self {
            Self::Sd => "SD",
            Self::Best => "Best",
            Self::Worst => "Worst",
        }
    }

    fn of(self, runs: &RunGroup, metric: Metric) -> Option<f64> {
        match (self, metric.better()) {
            (Self::Sd, _) => runs.sd(metric),
            (Self::Best, Better::Higher) | (Self::Worst, Better::Lower) => Some(runs.summary(metric)?.max),
            (Self::Best, Better::Lower) | (Self::Worst, Better::Higher) => Some(runs.summary(metric)?.min),
        }
    }
}

/// Whether the best value of `metric` is shown in bold.
fn has_best_value(results: &ResultGrid, metric: Metric) -> bool {
    match metric {
        Metric::Fitness => results.has_shared_fitness(),
        Metric::Evaluations => false,
        _ => results.algorithms.len() > 1,
    }
}

/// Makes bold the best value on each dataset in the last column, if `metric` has one.
fn bold_best<'a>(
    results: &ResultGrid,
    table: TableBuilder<'a, GridIndex>,
    metric: Metric,
) -> TableBuilder<'a, GridIndex> {
    let algorithms = table.items().chunk_by(|a, b| a.0 == b.0).next().map_or(0, <[_]>::len);
    table.when(has_best_value(results, metric), |table| {
        table.bold_best(algorithms, metric.better())
    })
}

/// Adds a column of means, with significance marks and the best in bold.
pub(super) fn add_means<'a>(
    Analysis { results, pairwise, .. }: &Analysis,
    table: TableBuilder<'a, GridIndex>,
    metric: Metric,
    name: &str,
    heading: &str,
) -> TableBuilder<'a, GridIndex> {
    let table = table.number(name, heading, |&index| {
        value_cell(metric, results.runs(index).mean(metric)).compared(pairwise.verdict(index, metric))
    });
    bold_best(results, table, metric)
}

/// The stem and the title of the table of `metric`.
fn name_of(results: &ResultGrid, metric: Metric) -> (String, String) {
    let title = match metric {
        Metric::Fitness => "Fitness on the training rows (lower is better)",
        Metric::Size => "Number of features selected",
        Metric::Share => "Share of features selected (%)",
        Metric::Evaluations => "Fitness evaluations per run",
        Metric::Seconds => return ("time".to_owned(), "CPU time per run (s)".to_owned()),
        Metric::SearchHypervolume => "Hypervolume on the training rows",
        Metric::HeldOutHypervolume => "Hypervolume on the test rows",
        Metric::SearchIgd => "IGD on the training rows (lower is better)",
        Metric::HeldOutIgd => "IGD on the test rows (lower is better)",
        _ => &format!("{}, {}", metric.with_unit(metric.heading()), results.estimate()),
    };
    (metric.stem(), title.to_owned())
}

/// Says which class a score of one class against the rest is about.
fn describe_classes(results: &ResultGrid, metric: Metric) -> String {
    let entries = || results.datasets.iter().map(|dataset| dataset.entry);
    let positives = Vec::from_iter(entries().filter_map(|entry| {
        let class = &entry.classes[entry.positive_class()? as usize];
        Some(match results.datasets.len() {
            1 => class.clone(),
            _ => format!("{class} in {}", entry.name),
        })
    }));
    let positive = match positives.len() {
        _ if metric == Metric::Auc => None,
        0 => None,
        1..=4 => Some(format!("The positive class is {}.", list(&positives))),
        _ => Some("The table of datasets names the positive classes.".to_owned()),
    };
    let averaged = "With more than two classes, it is the macro average of each class against the rest.".to_owned();
    let averaged = entries().any(|entry| entry.classes.len() > 2).then_some(averaged);
    Vec::from_iter(positive.into_iter().chain(averaged)).join(" ")
}

/// One metric's mean and spread. It leaves out imported algorithms that lack the metric, and is `None` if all lack it.
pub fn metric(analysis: &Analysis, metric: Metric) -> Option<ReportTable> {
    let Analysis { results, pairwise, .. } = analysis;
    if !results.has(metric) {
        return None;
    }
    let expects_all = !Metric::OF_FRONTS.contains(&metric);
    let indices = results.indices_of(|a| (expects_all && a < results.computed()) || results.algorithm_has(a, metric));
    let ((stem, title), statistics) = (name_of(results, metric), Statistic::shown_for(results, metric));
    let mut table = add_means(analysis, grid_table(results, title, &indices), metric, "mean", "Mean");
    for &statistic in statistics {
        let value = |&index: &GridIndex| value_cell(metric, statistic.of(results.runs(index), metric));
        table = table
            .number(&statistic.heading().to_lowercase(), statistic.heading(), value)
            .when(statistic != Statistic::Sd, |table| bold_best(results, table, metric));
    }
    let over = if statistics.is_empty() { "Means over" } else { "Over" };
    let is_tested = metric == Metric::Share || results.metrics.tested().any(|tested| tested == metric);
    let table = table
        .csv_only("runs", |&index| results.runs(index).finished.len())
        .note(format!("{over} {}.", describe_seeds(results)))
        .when(results.metrics.further.contains(&metric), |table| {
            table.note(describe_classes(results, metric))
        })
        .when(has_best_value(results, metric), |table| {
            table.note("The best is in bold.")
        })
        .when(metric == Metric::Seconds, |table| {
            table.note("The first run on each split also pays for scaling its rows.")
        })
        .when(metric == Metric::Fitness && !results.has_shared_fitness(), |table| {
            table.note("The fitness settings differ, so none is called the best.")
        })
        .when(is_tested, |table| {
            let verdict = |&index: &GridIndex| pairwise.verdict(index, metric).map(|verdict| verdict.name());
            table
                .csv_only("control_verdict", verdict)
                .note(significance_note(results))
        });
    Some(ReportTable::grid(&stem, results, finish_grid_table(results, table)))
}

/// The headline score, size and fitness together, narrow enough for a terminal.
pub fn overview(Analysis { results, pairwise, .. }: &Analysis, indices: &[GridIndex]) -> Table {
    let headline = results.headline();
    let title = format!("{} ({}), size and fitness", headline.heading(), results.estimate());
    let mut table = grid_table(results, title, indices).when(results.finished() < results.planned(), |table| {
        table.number("runs", "Runs", |&index| Cell::count(results.runs(index).finished.len()))
    });
    for metric in [headline, Metric::Size, Metric::Fitness] {
        let mean = |&index: &GridIndex| {
            let runs = results.runs(index);
            let sd = runs
                .sd(metric)
                .map_or(String::new(), |sd| format!(" ± {}", metric.format(sd)));
            Cell::number(runs.mean(metric), |mean| metric.format(mean) + &sd).compared(pairwise.verdict(index, metric))
        };
        let p = |&index: &GridIndex| match pairwise.with_control(index, metric) {
            None if index.1 == results.control => control_cell(),
            test => Cell::number(test.map(|test| test.p_holm), p_value),
        };
        table = bold_best(
            results,
            table.number(metric.name(), &metric.with_unit(metric.heading()), mean),
            metric,
        )
        .csv_only(&format!("{}_sd", metric.name()), |&index| {
            results.runs(index).sd(metric)
        })
        .when(metric != Metric::Fitness && results.algorithms.len() > 1, |table| {
            table.number(&format!("{}_p_holm", metric.name()), "p", p).attached()
        });
    }
    let table = table.note(format!("Mean ± SD over {}.", describe_seeds(results)));
    finish_grid_table(results, table.note(significance_note(results)))
}

/// The task's main scores but for the headline, such as balanced accuracy, macro-F1 and MCC.
pub fn main_scores(analysis: &Analysis) -> ReportTable {
    let results = &analysis.results;
    let scores = || {
        results
            .metrics
            .main
            .iter()
            .copied()
            .filter(|&metric| metric != results.headline())
    };
    let indices =
        results.indices_of(|a| a < results.computed() || scores().any(|score| results.algorithm_has(a, score)));
    let mut table = grid_table(
        results,
        format!("{}, {}", results.metrics.title, results.estimate()),
        &indices,
    );
    for metric in scores() {
        table = add_means(
            analysis,
            table,
            metric,
            metric.name(),
            &metric.with_unit(metric.short_heading()),
        );
    }
    let table = table
        .note(format!(
            "Means of {} over {}.",
            list(scores().map(Metric::noun)),
            describe_seeds(results)
        ))
        .when(results.algorithms.len() > 1, |table| table.note("The best is in bold."))
        .note(significance_note(results));
    ReportTable::grid(results.metrics.stem, results, finish_grid_table(results, table))
}
