//! Convergence and migration figures for one dataset, cheap enough for a dashboard to redraw every few seconds.

use swarmsift_store::{Store, StoreError, StoredStudy};
use swarmsift_types::Islands;

use super::figures::{DatasetFigures, drawn_algorithms};
use crate::ReportError;
use crate::figure::Figure;
use crate::results::ReportFilter;
use crate::results::grid::ResultGrid;
use crate::results::run_group::RunGroup;
use crate::results::traces::{MigrationStats, TraceStats};
use crate::table::{Cell, Table};

/// How many trace points and migrations are read, shared equally among the algorithms.
const MAX_ENTRIES: usize = 400_000;
/// The fixed cost of reading a run, counted in entries.
const ENTRIES_PER_RUN: usize = 100;

/// The figures and island table of the finished searches on one dataset.
pub struct SearchFigures {
    /// Fitness and subset size against evaluations.
    pub curves: Vec<Figure>,
    /// A row for each island of each archipelago.
    pub islands: Option<Table>,
    pub migrations: Vec<Figure>,
    /// How many runs the figures cover. They are taken evenly from the algorithms, in order of seed.
    pub read: usize,
    /// How many runs have finished on the dataset.
    pub finished: usize,
}

impl SearchFigures {
    /// Reads the traces on the dataset at position `dataset` in the study's plan.
    pub fn read(store: &Store, study: &StoredStudy, dataset: usize) -> Result<Self, ReportError> {
        let filter = ReportFilter {
            datasets: vec![study.plan.datasets[dataset].name.clone()],
            ..ReportFilter::default()
        };
        let mut results = ResultGrid::read(store, study, &filter)?;
        let (finished, drawn) = (results.finished(), drawn_algorithms(&results, 0));
        let mut traces_by_algorithm = Vec::new();
        for &algorithm in &drawn {
            let runs = &mut results.datasets[0].runs[algorithm];
            traces_by_algorithm.push((algorithm, read_within_budget(store, runs, MAX_ENTRIES / drawn.len())?));
        }
        let figures = DatasetFigures {
            results: &results,
            dataset: 0,
            traces_by_algorithm: &traces_by_algorithm,
            most_selected: &vec![],
        };
        Ok(Self {
            curves: figures.progress().map(|(_, figure)| figure).collect(),
            islands: island_table(&results, &traces_by_algorithm),
            migrations: figures.islands().map(|(_, figure)| figure).collect(),
            read: drawn
                .iter()
                .map(|&algorithm| results.runs((0, algorithm)).finished.len())
                .sum(),
            finished,
        })
    }
}

/// Reads traces until `budget` entries are read, and drops the other runs from `runs`.
fn read_within_budget(store: &Store, runs: &mut RunGroup, budget: usize) -> Result<TraceStats, StoreError> {
    let (mut traces, mut spent, mut read) = (TraceStats::default(), 0, 0);
    while spent < budget && read < runs.finished.len() {
        if let Some(detail) = runs.read_detail(store, runs.finished[read].seed)? {
            traces.add_trace(&detail.trace);
            for migration in &detail.migrations {
                traces.add_migration(migration);
            }
            spent += ENTRIES_PER_RUN + detail.trace.iteration.len() + detail.migrations.len();
        }
        read += 1;
    }
    runs.finished.truncate(read);
    Ok(traces)
}

struct IslandRow<'a> {
    algorithm: usize,
    number: u32,
    method: &'a str,
    traces: &'a TraceStats,
}

impl IslandRow<'_> {
    fn outgoing(&self) -> impl Iterator<Item = &MigrationStats> {
        let routes = self.traces.migrations_by_route.iter();
        routes
            .filter(|((from, _), _)| *from == self.number)
            .map(|(_, migrants)| migrants)
    }

    fn incoming(&self) -> impl Iterator<Item = &MigrationStats> {
        let routes = self.traces.migrations_by_route.iter();
        routes
            .filter(|((_, to), _)| *to == self.number)
            .map(|(_, migrants)| migrants)
    }
}

fn island_table(results: &ResultGrid, traces_by_algorithm: &[(usize, TraceStats)]) -> Option<Table> {
    let (mut rows, mut notes) = (Vec::new(), Vec::new());
    for (algorithm, traces) in traces_by_algorithm {
        let settings = &results.algorithms[*algorithm].config()?.settings;
        let Some(Islands { parameters, .. }) = &settings.islands else {
            continue;
        };
        let setting = |name: &str| parameters.get(name).map(ToString::to_string).unwrap_or_default();
        let numbered = (0..setting("count").parse().unwrap_or(0)).zip(settings.searchers().iter().cycle());
        rows.extend(numbered.map(|(number, method)| IslandRow {
            algorithm: *algorithm,
            number,
            method: &method.name,
            traces,
        }));
        notes.push(format!(
            "{}: topology {}, interval {}, migrants {}.",
            results.name(*algorithm),
            setting("topology"),
            setting("interval"),
            setting("migrants")
        ));
    }
    let archipelagos = results
        .algorithms
        .iter()
        .filter(|view| view.config().is_some_and(|config| config.settings.islands.is_some()))
        .count();
    if archipelagos > notes.len() {
        notes.push(format!(
            "This shows {} of the {archipelagos} archipelagos: those with figures above.",
            notes.len()
        ));
    }
    let mean_per_run = |island: &IslandRow, total: usize| {
        let runs = results.runs((0, island.algorithm)).finished.len();
        Cell::fixed(total as f64 / runs as f64, 1)
    };
    let table = Table::of(
        format!("{}: Islands, and their migrants in a mean run", results.dataset_name(0)),
        &rows,
    )
    .key("algorithm", "Archipelago", |island| {
        Cell::text(results.name(island.algorithm))
    })
    .key("island", "Island", |island| Cell::count(island.number as usize))
    .text("method", "Algorithm", |island| Cell::text(island.method))
    .number("sent", "Sent", |island| {
        mean_per_run(island, island.outgoing().map(|route| route.sent).sum())
    })
    .number("received", "Received", |island| {
        mean_per_run(island, island.incoming().map(|route| route.sent).sum())
    })
    .number("accepted", "Accepted", |island| {
        mean_per_run(island, island.incoming().map(|route| route.accepted).sum())
    })
    .note(notes.join(" "));
    (!rows.is_empty()).then(|| table.finish())
}
