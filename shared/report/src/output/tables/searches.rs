//! Tables of how the searches went: overfitting, stability, exploration and fronts.

use swarmsift_stats::Better;
use swarmsift_study::ErrorMeasure;

use super::scores::add_means;
use super::{
    ReportTable, describe_seeds, finish_grid_table, grid_table, interval_columns, significance_note, value_cell,
};
use crate::results::Analysis;
use crate::results::fronts::size_limit;
use crate::results::grid::{GridIndex, ResultGrid};
use crate::results::metrics::Metric;
use crate::table::Cell;
use crate::text::fixed;

/// The training score beside the held-out score, where the protocol has one.
pub fn overfitting(results: &ResultGrid) -> Option<ReportTable> {
    let (indices, score) = (results.computed_indices(), results.headline());
    let mean = |index, metric| results.runs(index).mean(metric);
    let gap = |index| Some(mean(index, Metric::SearchScore)? - mean(index, Metric::HeldOutScore)?);
    let mut fitnesses = results.algorithms.iter().filter_map(|view| view.fitness());
    let is_any_balanced = fitnesses.any(|fitness| fitness.error == ErrorMeasure::Balanced);
    let title = score.with_unit(&format!("Training {0} and held-out {0}", score.noun()));
    let mut table = grid_table(results, title, &indices);
    for metric in [Metric::SearchScore, Metric::HeldOutScore] {
        table = table.number(metric.name(), metric.heading(), |&index| {
            value_cell(score, mean(index, metric))
        });
    }
    let table = table
        .number("gap", "Gap", |&index| Cell::number(gap(index), |gap| score.format_difference(gap)))
        .note(format!(
            "Means over {}. The training score is that of the search's cross-validation, and the gap is how far it overstated its subset.",
            describe_seeds(results)
        ))
        .when(score == Metric::R2, |table| table.note("A training R² below 0 counts as 0."))
        .when(is_any_balanced, |table| {
            table.note("Both are balanced accuracies where the fitness uses balanced error.")
        });
    (results.protocol().is_held_out())
        .then(|| ReportTable::grid("overfitting", results, finish_grid_table(results, table)))
}

/// Nogueira's stability index, and the features selected most often.
pub fn stability(results: &ResultGrid) -> ReportTable {
    let indices = results.computed_indices();
    let most_selected = |&index: &GridIndex| {
        let (runs, names) = (results.runs(index), &results.datasets[index.0].entry.feature_names);
        let describe = |&(feature, selections): &(usize, usize)| {
            let percentage = 100.0 * selections as f64 / runs.finished.len() as f64;
            format!("{} ({}%)", names[feature], fixed(percentage, 0))
        };
        Cell::text(runs.most_selected.iter().map(describe).collect::<Vec<_>>().join(", "))
    };
    let table = grid_table(
        results,
        "Selection stability, and the features selected most often",
        &indices,
    )
    .number("stability", "Stability", |&index| {
        Cell::fixed(results.runs(index).stability.map(|found| found.index), 2)
    })
    .bold_best(results.computed(), Better::Higher);
    let interval = |&index: &GridIndex| Some(results.runs(index).stability?.interval);
    let table = interval_columns(table, "stability", "95% CI", |end| fixed(end, 2), interval)
        .wrapped_text("most_chosen", "Most selected (share of runs)", most_selected)
        .note("Nogueira's index: 1 for identical subsets and about 0 for random ones. Overlapping splits push it up.")
        .note("It is undefined for a single run, and when every run keeps all features.")
        .when(
            results.datasets.iter().any(|dataset| !dataset.entry.keep.is_empty()),
            |table| table.note("Features that are always kept are left out."),
        );
    ReportTable::by_dataset("stability", results, finish_grid_table(results, table))
}

/// Mean exploration, for algorithms with a population. `means` is by dataset, then computed algorithm.
pub fn exploration(results: &ResultGrid, means: &[Vec<Option<f64>>]) -> Option<ReportTable> {
    let indices = results.indices_of(|a| {
        means
            .iter()
            .any(|of_dataset| matches!(of_dataset.get(a), Some(Some(_))))
    });
    let table = grid_table(results, "Exploration over the whole search (%)", &indices)
        .number("exploration", "Mean", |&(dataset, algorithm)| {
            Cell::percent(means[dataset][algorithm])
        })
        .note(
            "Diversity as a share of the run's greatest, averaged over iterations and seeds. The rest is exploitation.",
        );
    (!indices.is_empty()).then(|| ReportTable::grid("exploration", results, finish_grid_table(results, table)))
}

/// The hypervolume and IGD of the Pareto fronts, for algorithms that keep one.
pub fn fronts(analysis: &Analysis) -> Option<ReportTable> {
    let (results, score) = (&analysis.results, analysis.results.headline());
    let indices = results.indices_of(|algorithm| results.algorithm_has(algorithm, Metric::FrontSize));
    if indices.is_empty() {
        return None;
    }
    let mean = |metric| move |&index: &GridIndex| value_cell(metric, results.runs(index).mean(metric));
    let mut table = grid_table(results, "Hypervolume (HV) and IGD of the Pareto fronts", &indices)
        .number("size_limit", "Size limit", |&(dataset, _)| {
            Cell::count(size_limit(results.datasets[dataset].entry))
        })
        .number("members", "Members", mean(Metric::FrontSize));
    for metric in Metric::OF_FRONTS.into_iter().filter(|&metric| results.has(metric)) {
        table = add_means(analysis, table, metric, metric.name(), metric.heading());
    }
    let table = table
        .number(score.name(), &score.with_unit(score.heading()), mean(score))
        .note(format!(
            "Means over {}. Points are (error, size / size limit). The reference point of HV is (1, 1), and the reference front of IGD is the best of all runs on the dataset.",
            describe_seeds(results)
        ))
        .when(results.has(Metric::HeldOutHypervolume), |table| {
            table.note("The test values are still optimistic, as they reward the luckiest member.")
        })
        .note(format!("{} ({}) is that of the one member picked by its fitness.", score.heading(), results.estimate()))
        .when(results.algorithm_has(results.control, Metric::FrontSize), |table| table.note(significance_note(results)));
    Some(ReportTable::by_dataset(
        "hypervolume",
        results,
        finish_grid_table(results, table),
    ))
}
