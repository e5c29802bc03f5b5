//! The table of a cluster's workers.

use maud::{Markup, html};
use swarmsift::report::table::{Cell, Table};
use swarmsift::report::text::whole;
use swarmsift::status::WorkerStatus;

use crate::dashboard::Snapshot;
use crate::terminal::output::{is_silent, worker_host, worker_summary};

pub(in crate::dashboard) fn workers(snapshot: &Snapshot) -> Markup {
    let mut workers: Vec<&WorkerStatus> = snapshot.status.workers.iter().collect();
    workers.sort_by_key(|worker| (!is_silent(worker), &worker.info.host, worker.id));
    let table = Table::of("Workers", &workers)
        .key("", "Host", |worker| Cell::text(worker_host(worker)))
        .text("", "Instruction set", |worker| Cell::text(&worker.info.instruction_set))
        .number("", "Process", |worker| Cell::text(worker.info.pid.to_string()))
        .number("", "Threads", |worker| Cell::count(worker.info.threads))
        .number("", "Jobs", |worker| Cell::count(worker.jobs))
        .number("", "Masks/s", |worker| Cell::number(worker.masks_per_second, whole))
        .number("", "Masks in all", |worker| Cell::count(worker.masks as usize))
        .number("", "Last heard", |worker| {
            Cell::text(format!("{:.0}s ago", worker.seconds_since_heard)).bold_if(is_silent(worker))
        })
        .note("A mask is one subset scored. Workers that have gone silent come first.");
    let throughput: f64 = workers.iter().map(|worker| worker.masks_per_second).sum();
    html! {
        section #workers .stale[snapshot.source_error.is_some()] {
            h2 { "Workers" }
            @if workers.is_empty() {
                p.empty { "There are none." }
            } @else {
                p.byline { (worker_summary(&snapshot.status.workers)) ", " (whole(throughput)) " masks a second" }
                (table.finish().html())
            }
        }
    }
}
