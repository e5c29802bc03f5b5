//! Tables of what was run, and of what was not.

use std::collections::BTreeMap;

use swarmsift_types::{Settings, Value};

use super::{ReportTable, algorithm_cell, grid_table};
use crate::output::fitness::describe_fitness;
use crate::results::algorithm_view::{Origin, mark_notes};
use crate::results::caveats::excerpt;
use crate::results::grid::{DatasetResults, GridIndex, ResultGrid};
use crate::table::{Cell, Table};

/// Each dataset's size and class balance.
pub fn datasets(results: &ResultGrid) -> ReportTable {
    let share = |dataset: &DatasetResults, rows: Option<&usize>| {
        Cell::percent(rows.map(|&rows| rows as f64 / dataset.entry.rows as f64))
    };
    let any = |condition: fn(&DatasetResults) -> bool| results.datasets.iter().any(condition);
    let kept = |DatasetResults { entry, .. }: &DatasetResults| {
        entry
            .keep
            .iter()
            .map(|&feature| entry.feature_names[feature].as_str())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let table = Table::of("Datasets", &results.datasets)
        .key("dataset", "Dataset", |dataset| Cell::text(&dataset.entry.name))
        .number("rows", "Rows", |dataset| Cell::count(dataset.entry.rows))
        .number("features", "Features", |dataset| Cell::count(dataset.entry.features()))
        .when(any(|dataset| !dataset.entry.classes.is_empty()), |table| {
            table
                .number("classes", "Classes", |dataset| Cell::count(dataset.entry.classes.len()))
                .number("largest_class", "Largest (%)", |dataset| {
                    share(dataset, dataset.entry.class_counts.iter().max())
                })
                .number("smallest_class", "Smallest (%)", |dataset| {
                    share(dataset, dataset.entry.class_counts.iter().min())
                })
                .note("The largest class's share of the rows is the accuracy of always predicting it.")
        })
        .when(any(|dataset| dataset.entry.max_features.is_some()), |table| {
            table.number("max_features", "Size limit", |dataset| {
                dataset.entry.max_features.map_or_else(Cell::missing, Cell::count)
            })
        })
        .when(any(|dataset| !dataset.entry.keep.is_empty()), |table| {
            table.wrapped_text("keep", "Always kept", |dataset| Cell::text(kept(dataset)))
        })
        .csv_only("hash", |dataset| dataset.entry.digest.to_string())
        .csv_only("splits_file", |dataset| format!("splits/{}.csv", dataset.file_stem))
        .when(any(|dataset| dataset.entry.positive_class().is_some()), |table| {
            table.text(
                "positive_class",
                "Positive class",
                |DatasetResults { entry, .. }| {
                    entry
                        .positive_class()
                        .map_or_else(Cell::missing, |class| Cell::text(&entry.classes[class as usize]))
                },
            )
        });
    ReportTable::plain("datasets", table.finish())
}

/// Each algorithm's method and parameters.
pub fn algorithms(results: &ResultGrid) -> ReportTable {
    let positions: Vec<usize> = (0..results.algorithms.len()).collect();
    let view = |&algorithm: &usize| &results.algorithms[algorithm];
    let method = |algorithm: &usize| match view(algorithm).origin {
        Origin::Computed(config) => describe_method(config),
        Origin::Imported(imported) if imported.are_means => format!("Means imported from {}", imported.file),
        Origin::Imported(imported) => format!("Runs imported from {}", imported.file),
    };
    let text = |text: Option<String>| text.map_or_else(Cell::missing, Cell::text);
    let table = Table::of("Algorithms and their parameters", &positions)
        .key("algorithm", "Algorithm", |&algorithm| {
            algorithm_cell(results, algorithm)
        })
        .wrapped_text("method", "Method", |algorithm| Cell::text(method(algorithm)))
        .wrapped_text("parameters", "Parameters", |algorithm| {
            text(
                view(algorithm)
                    .config()
                    .map(|config| describe_settings(&config.settings)),
            )
        })
        .when(!results.has_shared_fitness(), |table| {
            table.wrapped_text("fitness", "Fitness", |algorithm| {
                text(view(algorithm).fitness().map(describe_fitness))
            })
        })
        .csv_only_columns(&results.tag_columns()[1..], |&algorithm| {
            results.tags(algorithm).split_off(1)
        })
        .note("Defaults are filled in.")
        .note(mark_notes(&results.algorithms).join(" "));
    ReportTable::plain("algorithms", table.finish())
}

/// What the checks of each dataset found when the study was read, if anything.
pub fn findings(results: &ResultGrid) -> Option<ReportTable> {
    let mut rows = Vec::new();
    for DatasetResults { entry, .. } in &results.datasets {
        rows.extend(entry.findings.iter().map(|finding| (&entry.name, true, finding)));
        rows.extend(entry.other_findings.iter().map(|finding| (&entry.name, false, finding)));
    }
    let table = Table::of("What the checks of the data found", &rows)
        .key("dataset", "Dataset", |(dataset, ..)| Cell::text(dataset))
        .text("may_inflate_scores", "May inflate scores", |&(_, inflates, _)| {
            Cell::new(inflates, if inflates { "yes" } else { "no" })
        })
        .wrapped_text("finding", "Finding", |(.., finding)| Cell::text(finding))
        .note("The study used the data as it is, and its splits take no account of these.");
    (!rows.is_empty()).then(|| ReportTable::plain("findings", table.finish()))
}

fn describe_method(config: &swarmsift_study::AlgorithmConfig) -> String {
    if let Some(command) = &config.settings.command {
        return format!("Command: {}", command.argv.join(" "));
    }
    let describe = |algorithm: &swarmsift_types::Provenance| {
        format!("{} ({}; {})", algorithm.title, algorithm.name, algorithm.basis)
    };
    let python = config
        .settings
        .python_code()
        .map(|code| format!("Python: {}", code.name));
    let methods = python.chain(config.provenance.iter().map(describe));
    methods.collect::<Vec<_>>().join(", ")
}

fn describe_settings(settings: &Settings) -> String {
    let pairs = |parameters: &BTreeMap<String, Value>| {
        parameters
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut parts = vec![pairs(&settings.parameters)];
    parts.extend(settings.max_features.map(|cap| format!("max_features={cap}")));
    parts.extend(
        settings
            .prefilter
            .as_ref()
            .map(|prefilter| format!("prefilter: top {} by {}", prefilter.top, prefilter.filter)),
    );
    if let Some(islands) = &settings.islands {
        parts.push(format!("islands: {}", pairs(&islands.parameters)));
        parts.extend(
            islands
                .members
                .iter()
                .map(|member| format!("{}: {}", member.name, pairs(&member.parameters))),
        );
    }
    parts.retain(|part| !part.is_empty());
    if parts.is_empty() {
        "none".to_owned()
    } else {
        parts.join("; ")
    }
}

/// The runs that failed or have not run, if there are any.
pub fn missing(results: &ResultGrid) -> Option<ReportTable> {
    let seeds = results.plan.seeds.len();
    let indices: Vec<GridIndex> = results
        .computed_indices()
        .into_iter()
        .filter(|&index| results.runs(index).finished.len() < seeds)
        .collect();
    let finished = |index| results.runs(index).finished.len();
    let failures = |index| &results.runs(index).failures;
    let first_failure = |&index: &GridIndex| {
        failures(index).first().map_or_else(Cell::missing, |(seed, reason)| {
            Cell::text(format!("Seed {seed}: {}", excerpt(reason)))
        })
    };
    let table = grid_table(results, "Runs that are missing", &indices)
        .number("finished", "Finished", |&index| Cell::count(finished(index)))
        .number("failed", "Failed", |&index| Cell::count(failures(index).len()))
        .number("not_run", "Not run", |&index| {
            Cell::count(seeds.saturating_sub(finished(index) + failures(index).len()))
        })
        .when(results.failed() > 0, |table| {
            table.wrapped_text("first_failure", "First failure", first_failure)
        });
    (!indices.is_empty()).then(|| ReportTable::by_dataset("missing", results, table.finish()))
}
