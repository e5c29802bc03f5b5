//! Tables of tests and intervals on each dataset.

use swarmsift_stats::{ALPHA, Magnitude, PValueMethod, Test};

use super::{ReportTable, finish_grid_table, grid_table, interval_columns, significance_note, value_cell};
use crate::results::Analysis;
use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::results::pairwise::{Intervals, describe_test};
use crate::table::{Cell, TableBuilder};
use crate::text::p_value;

/// The indices of the algorithms that have runs to test against the control's. `None` if there are none.
fn rival_indices(results: &ResultGrid) -> Option<Vec<GridIndex>> {
    let indices = results.indices_of(|algorithm| algorithm != results.control && has_runs(results, algorithm));
    (!indices.is_empty()).then_some(indices)
}

fn has_runs(results: &ResultGrid, algorithm: usize) -> bool {
    results.algorithms[algorithm]
        .imported()
        .is_none_or(|imported| !imported.are_means)
}

/// The adjusted p-values of each algorithm against the control, on those of `metrics` that were tested.
pub fn p_values(
    Analysis { results, pairwise, .. }: &Analysis,
    suffix: &str,
    subject: &str,
    metrics: &[Metric],
) -> Option<ReportTable> {
    let metrics = Vec::from_iter(
        metrics
            .iter()
            .copied()
            .filter(|&metric| results.algorithm_has(results.control, metric)),
    );
    metrics.first()?;
    let mut indices = rival_indices(results)?;
    indices.retain(|&(_, a)| a < results.computed() || metrics.iter().any(|&metric| results.algorithm_has(a, metric)));
    indices.first()?;
    let (control, score) = (results.name(results.control), results.headline().noun());
    let title = format!(
        "Adjusted p-values against {control}{subject} ({score} {})",
        results.estimate()
    );
    let mut table = grid_table(results, title, &indices);
    for metric in metrics {
        table = table.number(&format!("{}_p_holm", metric.name()), metric.short_heading(), |&index| {
            let p = pairwise.with_control(index, metric).map(|test| test.p_holm);
            Cell::number(p, p_value)
                .bold_if(p.is_some_and(|p| p <= ALPHA))
                .compared(pairwise.verdict(index, metric))
        });
    }
    let table = table
        .note("Each metric is a family of its own, and significant values are in bold.")
        .note(significance_note(results));
    Some(ReportTable::grid(
        &format!("p-values{suffix}"),
        results,
        finish_grid_table(results, table),
    ))
}

/// Adds the columns of the 95% intervals for the same rows and for new rows.
fn add_intervals<'a>(
    results: &ResultGrid,
    table: TableBuilder<'a, GridIndex>,
    intervals: impl Fn(GridIndex) -> Intervals,
) -> TableBuilder<'a, GridIndex> {
    let points = |value: f64| results.headline().format_briefly(value);
    let table = interval_columns(table, "same_rows", "Same rows", points, |&index| intervals(index).plain)
        .note("Same rows: the 95% interval for further splits of this dataset, which more seeds shrink.");
    if !results.protocol().is_held_out() {
        return table.note("An optimistic protocol gives no interval for new rows.");
    }
    interval_columns(table, "new_rows", "New rows", points, |&index| {
        intervals(index).corrected
    })
    .note("New rows: Nadeau and Bengio's 95% interval for new data, which allows for the overlap between splits.")
}

/// Each mean of the headline score with its intervals.
pub fn intervals(results: &ResultGrid) -> ReportTable {
    let (indices, score) = (
        results.indices_of(|algorithm| has_runs(results, algorithm)),
        results.headline(),
    );
    let intervals = |index @ (dataset, algorithm): GridIndex| {
        let runs: Vec<_> = results.runs(index).finished.iter().map(|run| (run, None)).collect();
        // The correction needs the sizes of the splits, which are known only for the study's own.
        let ratio = results.datasets[dataset].splits.test_to_train;
        Intervals::of(
            score,
            &runs,
            ratio.filter(|_| results.algorithms[algorithm].shares_splits()),
        )
    };
    let title = format!(
        "Confidence intervals for the mean {}, {}",
        score.with_unit(score.noun()),
        results.estimate()
    );
    let table = grid_table(results, title, &indices).number("mean", "Mean", |&index| {
        value_cell(score, results.runs(index).mean(score))
    });
    let table = add_intervals(results, table, intervals)
        .note("Intervals are symmetric about the mean and not clipped, so they can pass the best possible score.");
    ReportTable::by_dataset("intervals", results, finish_grid_table(results, table))
}

/// The control's lead in the headline score over each other algorithm, with its intervals, effect size and test.
pub fn differences(Analysis { results, pairwise, .. }: &Analysis) -> Option<ReportTable> {
    let indices = rival_indices(results)?;
    let (control, score) = (results.name(results.control), results.headline());
    let test_at = |index| pairwise.with_control(index, score);
    let result = |index| test_at(index).map(|test| test.result);
    let unit = if score.is_percentage() { " (points)" } else { "" };
    let title = format!(
        "{} of {control} less that of each rival{unit}, {}",
        score.heading(),
        results.estimate()
    );
    let table = grid_table(results, title, &indices).number("difference", "Difference", |&index| {
        Cell::number(test_at(index).and_then(|test| test.difference), |difference| {
            score.format_difference(difference)
        })
    });
    let method = |method: PValueMethod| {
        if method == PValueMethod::Degenerate {
            "all equal"
        } else {
            method.name()
        }
    };
    let n = match results.statistics.test {
        Test::SignedRank if results.has_imported() => {
            "the seeds on which the two differ, or in a rank-sum test the runs of both"
        }
        Test::SignedRank => "the seeds on which the two differ",
        Test::RankSum => "the runs of both",
    };
    let table = add_intervals(results, table, |index| {
        test_at(index).map(|test| test.intervals).unwrap_or_default()
    })
    .number("a12", "A12", |&index| {
        Cell::fixed(result(index).map(|test| test.a12), 2)
    })
    .text("magnitude", "Effect", |&index| {
        result(index).map_or_else(Cell::missing, |test| Cell::text(Magnitude::of(test.a12).name()))
    })
    .number("n", "n", |&index| {
        result(index).map_or_else(Cell::missing, |test| Cell::count(test.n))
    })
    .text("method", "Method", |&index| {
        result(index).map_or_else(Cell::missing, |test| Cell::new(test.method.name(), method(test.method)))
    })
    .number("p", "p", |&index| {
        Cell::number(result(index).map(|test| test.p), p_value)
    })
    .number("p_holm", "Holm p", |&index| {
        let p = test_at(index).map(|test| test.p_holm);
        Cell::number(p, p_value).bold_if(p.is_some_and(|p| p <= ALPHA))
    })
    .note(format!(
        "A12 is the chance that a run of {control} beats one of the rival. n counts {n}."
    ))
    .note(format!(
        "The p-values, like the first interval, speak of the same rows ({}).",
        describe_test(results)
    ));
    Some(ReportTable::by_dataset(
        "differences",
        results,
        finish_grid_table(results, table),
    ))
}
