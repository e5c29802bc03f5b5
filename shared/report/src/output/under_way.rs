//! Runs that have not finished. One archipelago can take hours, and is in no other table until it ends.

use swarmsift_study::status::RunStatus;
use swarmsift_study::{AlgorithmConfig, Plan};
use swarmsift_types::{IslandInterim, Trace};

use super::figures::legend_entry;
use super::fitness::describe_fitness;
use crate::figure::{self, Axis, Figure, LegendEntry, LineChart, Point, Series, SeriesStyle};
use crate::results::algorithm_view::{AlgorithmView, DAGGER_NOTE};
use crate::table::{Cell, Table};
use crate::text::whole;
use crate::values;

/// The tables and figures of the runs that are being computed.
pub struct RunsUnderWay {
    /// A row for each run, with its progress and best subset so far.
    pub runs: Table,
    /// A convergence figure for each dataset and fitness setting.
    pub curves: Vec<Figure>,
    /// A row for each island of each archipelago.
    pub islands: Option<Table>,
}

/// A run's status, with what the plan says about the run.
struct ActiveRun<'a> {
    status: &'a RunStatus,
    dataset: &'a str,
    algorithm: AlgorithmView<'a>,
    config: &'a AlgorithmConfig,
    seed: u64,
}

impl ActiveRun<'_> {
    fn name(&self) -> String {
        format!("{}, seed {}", self.algorithm.name, self.seed)
    }

    fn trace(&self) -> &Trace {
        &self.status.search.trace
    }
}

impl RunsUnderWay {
    pub fn new(plan: &Plan, runs: &[RunStatus]) -> Self {
        let active_runs: Vec<ActiveRun> = runs
            .iter()
            .map(|status| ActiveRun {
                status,
                dataset: &plan.datasets[status.run.dataset as usize].name,
                algorithm: AlgorithmView::new(plan, status.run.algorithm as usize),
                config: &plan.algorithms[status.run.algorithm as usize],
                seed: plan.key(status.run).seed,
            })
            .collect();
        // Fitness values compare only on one dataset and under one setting.
        let comparable = active_runs.chunk_by(|a, b| a.dataset == b.dataset && a.config.fitness == b.config.fitness);
        Self {
            runs: table(&active_runs),
            curves: comparable.map(convergence).collect(),
            islands: islands(&active_runs),
        }
    }
}

fn table(active_runs: &[ActiveRun]) -> Table {
    let has_reconstruction = active_runs.iter().any(|run| run.algorithm.is_reconstructed);
    Table::of("Runs under way", active_runs)
        .key("", "Dataset", |run| Cell::text(run.dataset))
        .key("", "Run", |run| Cell::text(run.name()))
        .number("", "Done (%)", |run| Cell::fixed(100.0 * run.status.progress, 0))
        .number("", "Best fitness", |run| {
            Cell::fixed(run.trace().fitness.last().map(|&best| best.into()), 4)
        })
        .number("", "Size", |run| {
            Cell::number(run.trace().size.last().map(|&size| size.into()), whole)
        })
        .when(has_reconstruction, |table| table.note(DAGGER_NOTE))
        .finish()
}

fn convergence(active_runs: &[ActiveRun]) -> Figure {
    let points = |run: &ActiveRun| -> Vec<Point> {
        let Trace {
            evaluations, fitness, ..
        } = run.trace();
        evaluations
            .iter()
            .zip(fitness)
            .map(|(&x, &y)| Point::new(x, y.into()))
            .collect()
    };
    // An algorithm keeps its colour, so its seeds differ in their markers.
    let series = |(index, run): (usize, &ActiveRun)| {
        let style = SeriesStyle {
            marker: SeriesStyle::nth(index).marker,
            ..legend_entry(&run.algorithm).style
        };
        Series {
            key: LegendEntry::new(run.name(), style),
            points: points(run),
        }
    };
    let rows = active_runs.iter().flat_map(|run| {
        points(run)
            .into_iter()
            .map(|point| values![run.name(), point.x, point.y])
    });
    let (x, y) = (Axis::count("Evaluations"), Axis::new("Best training fitness"));
    let fitness = describe_fitness(&active_runs[0].config.fitness);
    Figure {
        title: "Convergence so far".to_owned(),
        caption: format!("Each run's best fitness, with {fitness}; lower is better."),
        drawing: LineChart::comparing(
            active_runs[0].dataset,
            x,
            y,
            active_runs.iter().enumerate().map(series).collect(),
            None,
        )
        .draw(),
        data: figure::data(["run", "evaluations", "fitness"], rows),
    }
}

fn islands(active_runs: &[ActiveRun]) -> Option<Table> {
    let mut rows: Vec<(&ActiveRun, usize, &str, &IslandInterim)> = Vec::new();
    for run in active_runs {
        let methods = run.config.settings.searchers().iter().cycle();
        let islands = run.status.search.islands.iter().zip(methods).enumerate();
        rows.extend(islands.map(|(number, (island, method))| (run, number, method.name.as_str(), island)));
    }
    let table = Table::of("Islands, and their migrants so far", &rows)
        .key("", "Run", |(run, ..)| {
            Cell::text(format!("{}: {}", run.dataset, run.name()))
        })
        .key("", "Island", |&(_, number, ..)| Cell::count(number))
        .text("", "Algorithm", |(.., method, _)| Cell::text(method))
        .number("", "Best fitness", |(.., island)| Cell::fixed(island.best.fitness, 4))
        .number("", "Size", |(.., island)| Cell::count(island.best.size as usize))
        .number("", "Sent", |(.., island)| Cell::count(island.sent))
        .number("", "Received", |(.., island)| Cell::count(island.received))
        .number("", "Accepted", |(.., island)| Cell::count(island.accepted));
    (!rows.is_empty()).then(|| table.finish())
}
