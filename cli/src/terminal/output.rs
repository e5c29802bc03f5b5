//! Results go to standard output, and everything else to standard error.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use serde::Serialize;
pub use swarmsift::report::text::{count, printable};

use swarmsift::status::{StudyStatus, WorkerStatus};

use crate::error::{Result, fail};

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// Prints a command's result, as JSON if that was asked for and else for a person.
    pub fn print(self, document: &impl Serialize, text: impl Display) -> Result {
        if self.json {
            print(serde_json::to_string_pretty(document).expect("results serialise"))
        } else {
            print(text)
        }
    }
}

/// A reader that has had enough, such as `head`, is no failure.
pub fn print(text: impl Display) -> Result {
    print_while_read(text).map(drop)
}

/// Returns whether anybody still reads standard output.
pub fn print_while_read(text: impl Display) -> Result<bool> {
    match writeln!(io::stdout(), "{}", text.to_string().trim_end()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => fail(format!("cannot print the result: {error}")),
        written => Ok(written.is_ok()),
    }
}

pub fn note(text: impl Display) {
    _ = writeln!(io::stderr(), "{text}");
}

/// A table without borders, whose columns from `first_numeric` on are aligned right.
pub fn table(header: &[&str], first_numeric: usize, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = comfy_table::Table::new();
    table.load_style(comfy_table::presets::NOTHING).set_header(header);
    table.add_rows(
        rows.into_iter()
            .map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    for (position, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        if position >= first_numeric {
            column.set_cell_alignment(comfy_table::CellAlignment::Right);
        }
    }
    table.trim_fmt()
}

/// A study's name, with its id if another of `studies` has that name.
pub fn distinct_name(study: &StudyStatus, studies: &[StudyStatus]) -> String {
    if studies
        .iter()
        .any(|other| other.name == study.name && other.id != study.id)
    {
        format!("{} ({})", study.name, study.id)
    } else {
        study.name.clone()
    }
}

/// "40s", "3m 20s", "2h 5m".
pub fn duration(seconds: f64) -> String {
    let whole = seconds.ceil() as u64;
    let shown = if whole < 3600 { whole } else { whole / 60 * 60 };
    humantime::format_duration(std::time::Duration::from_secs(shown)).to_string()
}

/// Workers report once a second.
const SILENT_AFTER_SECONDS: f64 = 5.0;

pub fn is_silent(worker: &WorkerStatus) -> bool {
    worker.seconds_since_heard >= SILENT_AFTER_SECONDS
}

/// A worker's host, and its user if it computes for one alone.
pub fn worker_host(worker: &WorkerStatus) -> String {
    match &worker.info.user {
        Some(user) => format!("{} (for {user})", worker.info.host),
        None => worker.info.host.clone(),
    }
}

/// "3 workers, 48 threads".
pub fn worker_summary(workers: &[WorkerStatus]) -> String {
    let threads = workers.iter().map(|worker| worker.info.threads).sum();
    let silent = match workers.iter().filter(|worker| is_silent(worker)).count() {
        0 => String::new(),
        silent => format!(" ({silent} silent)"),
    };
    match workers.len() {
        0 => "No worker".to_owned(),
        all => format!("{}{silent}, {}", count(all, "worker"), count(threads, "thread")),
    }
}
