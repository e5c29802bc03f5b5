//! The table that sets the judges side by side.

use super::scores::add_means;
use super::{ReportTable, describe_seeds, finish_grid_table, grid_table, significance_note};
use crate::results::Analysis;

/// The headline score of the same subsets under the fitness's model and under each judge, if there are any.
pub fn judges(analysis: &Analysis) -> Option<ReportTable> {
    let (results, score) = (&analysis.results, analysis.results.headline());
    // A judge's results have no imported algorithms, so their notes say nothing of those.
    let of_judges = &analysis.judges.first()?.results;
    let indices = results.computed_indices();
    let has_classes = results.datasets[0].entry.task.is_classification();
    let model = if has_classes { "classifier" } else { "model" };
    let title = format!(
        "{} of the same subsets by {model}, {}",
        score.with_unit(score.heading()),
        results.estimate()
    );
    let own = results
        .shared_fitness()
        .map(|fitness| format!("{} (fitness)", fitness.model.label()));
    let heading = own.as_deref().unwrap_or("Fitness model");
    let mut table = add_means(
        analysis,
        grid_table(results, title, &indices),
        score,
        score.name(),
        heading,
    );
    for (judged, judge) in analysis.judges.iter().zip(&results.plan.judges) {
        table = add_means(
            judged,
            table,
            score,
            &format!("{} by {}", score.name(), judge.label),
            &judge.label,
        );
    }
    let table = table
        .note(format!(
            "Means over {}. Each model is trained on a run's training rows with its subset.",
            describe_seeds(of_judges)
        ))
        .note(significance_note(of_judges));
    Some(ReportTable::grid("judges", results, finish_grid_table(results, table)))
}
