//! Tables that compare the algorithms across datasets.

use swarmsift_stats::{ALPHA, Better, Friedman, Verdict, WinTieLoss, critical_difference, pairs_needed};

use super::{ReportTable, algorithm_cell, control_cell, finish_results_table, value_cell};
use crate::results::Analysis;
use crate::results::metrics::Metric;
use crate::results::pairwise::describe_test;
use crate::results::ranking::Ranking;
use crate::table::{Cell, Table, TableBuilder};
use crate::text::{count, fixed, p_value};

/// Starts a table with a row for each of the algorithms in `order`.
fn ranking_table<'a>(
    analysis: &Analysis,
    title: &str,
    ranking: &Ranking,
    order: &'a [usize],
) -> TableBuilder<'a, usize> {
    let results = &analysis.results;
    let datasets = count(ranking.datasets.len(), "dataset");
    let title = format!(
        "{title} over {datasets} ({} {})",
        results.headline().noun(),
        results.estimate()
    );
    Table::of(title, order).key("algorithm", "Algorithm", |&algorithm| {
        algorithm_cell(results, algorithm)
    })
}

fn rank_cell(ranking: &Ranking, algorithm: usize) -> Cell {
    Cell::fixed(
        ranking.position(algorithm).map(|position| ranking.mean_ranks[position]),
        2,
    )
}

/// Adds the control's wins, ties and losses against each row's algorithm, and the same as three columns of the CSV.
fn add_record<'a>(
    analysis: &Analysis,
    table: TableBuilder<'a, usize>,
    metric: Metric,
    heading: &str,
) -> TableBuilder<'a, usize> {
    let (name, record) = (metric.name(), |&algorithm: &usize| {
        analysis.control_record(algorithm, metric)
    });
    let show = |WinTieLoss { wins, ties, losses }| Cell::text(format!("{wins}/{ties}/{losses}"));
    table
        .number("", heading, |algorithm| match record(algorithm) {
            None if *algorithm == analysis.results.control => control_cell(),
            record => record.map_or_else(Cell::missing, show),
        })
        .csv_only(&format!("{name}_control_wins"), |algorithm| {
            record(algorithm).map(|record| record.wins)
        })
        .csv_only(&format!("{name}_ties"), |algorithm| {
            record(algorithm).map(|record| record.ties)
        })
        .csv_only(&format!("{name}_control_losses"), |algorithm| {
            record(algorithm).map(|record| record.losses)
        })
}

/// The mean headline score and share of features, with ranks and win/tie/loss counts. It needs two datasets.
pub fn standings(analysis: &Analysis) -> Option<Table> {
    let Analysis { results, rankings, .. } = analysis;
    let headline = rankings.headline().filter(|ranking| ranking.datasets.len() > 1)?;
    let order = headline.best_first();
    let mut table = ranking_table(analysis, "Standings", headline, &order);
    let score = headline.metric;
    for (metric, heading) in [(score, score.heading()), (Metric::Share, "Features")] {
        let ranking = rankings.ranking(metric)?;
        let mean = |&algorithm: &usize| value_cell(metric, ranking.position(algorithm).map(|at| ranking.means[at]));
        table = table
            .number(metric.name(), &metric.with_unit(heading), mean)
            .bold_best(order.len(), metric.better())
            .when(order.len() > 1, |table| {
                let table = table.number(&format!("{}_rank", metric.name()), "Rank", |&a| rank_cell(ranking, a));
                let table = table.attached().bold_best(order.len(), Better::Lower);
                add_record(analysis, table, metric, "W/T/L").attached()
            });
    }
    let table = table.note("Means over datasets.").when(order.len() > 1, |table| {
        let control = results.name(results.control);
        table.note(format!("Rank 1 is the best. W/T/L counts the datasets on which {control} significantly wins, ties and loses against that algorithm."))
    });
    Some(finish_results_table(results, table, |&algorithm| algorithm))
}

/// The control's wins, ties and losses against each rival, on every ranked metric.
pub fn win_tie_loss(analysis: &Analysis) -> Option<ReportTable> {
    let Analysis { results, rankings, .. } = analysis;
    let metrics = Vec::from_iter(rankings.by_metric.iter().map(|ranking| ranking.metric));
    let is_tested = |rival, metric| analysis.control_record(rival, metric).is_some();
    let rivals = Vec::from_iter(
        results
            .non_controls()
            .filter(|&a| metrics.iter().any(|&metric| is_tested(a, metric))),
    );
    let title = format!("Wins, ties and losses of {}", results.name(results.control));
    let mut table = ranking_table(analysis, &title, rankings.headline()?, &rivals);
    for metric in metrics
        .into_iter()
        .filter(|&metric| rivals.iter().any(|&a| is_tested(a, metric)))
    {
        let heading = if metric == Metric::Share {
            "Size"
        } else {
            metric.short_heading()
        };
        table = add_record(analysis, table, metric, heading);
    }
    let table = table.note(format!(
        "The datasets on which it is significantly better than that algorithm, not different, and worse ({}).",
        describe_test(results)
    ));
    (!rivals.is_empty()).then(|| ReportTable::plain("win-tie-loss", finish_results_table(results, table, |&a| a)))
}

/// The mean ranks on `metrics`, with post-hoc tests against the control. It needs two algorithms.
pub fn ranks(analysis: &Analysis, suffix: &str, subject: &str, metrics: &[Metric]) -> Option<ReportTable> {
    let Analysis { results, rankings, .. } = analysis;
    let shown = Vec::from_iter(
        metrics
            .iter()
            .filter_map(|&metric| rankings.ranking(Ranking::metric_for(metric))),
    );
    let first = shown.first().filter(|ranking| ranking.algorithms.len() > 1)?;
    let mut order = first.best_first();
    let is_only_in_others =
        |&a: &usize| first.position(a).is_none() && shown.iter().any(|ranking| ranking.position(a).is_some());
    order.extend((0..results.algorithms.len()).filter(is_only_in_others));
    let (datasets, is_tested) = (first.datasets.len(), first.datasets.len() > 1);
    let title = format!("Friedman mean ranks{subject}");
    let mut table = ranking_table(analysis, &title, first, &order).note("Rank 1 is the best.");
    for ranking in &shown {
        let p = |&algorithm: &usize| {
            if algorithm == results.control {
                return control_cell();
            }
            let test = ranking
                .position(algorithm)
                .and_then(|position| ranking.with_control[position]);
            Cell::number(test.map(|test| test.p_holm), p_value)
                .bold_if(test.is_some_and(|test| test.verdict != Verdict::Tie))
                .compared(test.map(|test| test.verdict))
        };
        let (name, heading) = (ranking.metric.name(), ranking.metric.heading());
        table = table
            .number(&format!("{name}_rank"), heading, |&algorithm| {
                rank_cell(ranking, algorithm)
            })
            .bold_best(order.len(), Better::Lower)
            .when(is_tested, |table| {
                table.number(&format!("{name}_p_holm"), "p", p).attached()
            });
    }
    let friedman_condition = if order.len() > 2 {
        ", where Friedman's test finds a difference too"
    } else {
        ""
    };
    let table = table.when(is_tested, |table| {
        let control = results.name(results.control);
        table
            .note(format!("p is of a two-sided signed-rank test against {control} on the datasets' means, Holm-adjusted over its rivals."))
            .note(format!("+ and − mark those better and worse than it at {ALPHA}{friedman_condition}."))
            .when(datasets < pairs_needed(order.len() - 1, ALPHA), |table| {
                table.note(format!("With only {datasets} datasets, no p can reach that."))
            })
    });
    Some(ReportTable::plain(
        &format!("ranks{suffix}"),
        finish_results_table(results, table, |&algorithm| algorithm),
    ))
}

/// Each metric's Friedman test. It needs two datasets and three algorithms.
pub fn friedman(Analysis { results, rankings, .. }: &Analysis) -> Option<ReportTable> {
    let rankings = rankings.by_metric.iter();
    let tests: Vec<(&Ranking, Friedman)> = rankings
        .filter_map(|ranking| Some((ranking, ranking.friedman.ok()?)))
        .collect();
    let is_rough = tests.first()?.1.is_rough;
    let shape_of = |(ranking, _): &(&Ranking, Friedman)| (ranking.algorithms.len(), ranking.datasets.len());
    // The critical difference is costly, and most metrics have the same.
    let mut differences = std::collections::HashMap::new();
    for shape @ (algorithms, datasets) in tests.iter().map(shape_of) {
        differences
            .entry(shape)
            .or_insert_with(|| critical_difference(algorithms, datasets, ALPHA));
    }
    let table = Table::of(format!("Friedman tests ({} {})", results.headline().noun(), results.estimate()), &tests)
    .key("metric", "Metric", |(ranking, _)| Cell::new(ranking.metric.name(), ranking.metric.heading()))
    .number("chi_square", "χ²", |(_, test)| Cell::fixed(test.chi_square, 2))
    .number("p_chi_square", "p", |(_, test)| {
        Cell::number(test.p_chi_square, p_value)
    })
    .attached()
    .number("f", "Iman-Davenport F", |(_, test)| {
        Cell::number(test.f, |f| {
            if f.is_finite() {
                fixed(f, 2)
            } else {
                "infinite".to_owned()
            }
        })
    })
    .number("p", "p", |(_, test)| {
        Cell::number(test.p, p_value).bold_if(test.p <= ALPHA)
    })
    .attached()
    .number("critical_difference", "CD", |test| Cell::fixed(differences[&shape_of(test)], 2))
    .csv_only("estimate", |_| results.estimate())
    .number("algorithms", "k", |(ranking, _)| Cell::count(ranking.algorithms.len()))
    .number("datasets", "N", |(ranking, _)| Cell::count(ranking.datasets.len()))
    .note(format!("Corrected for ties. The p-value of F decides. CD is Nemenyi's critical difference at {ALPHA}, for k algorithms on N datasets."))
    .when(is_rough, |table| {
        table.note("With fewer than 10 datasets both p-values are rough.")
    });
    Some(ReportTable::plain("friedman", table.finish()))
}
