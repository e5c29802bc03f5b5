use std::io::{IsTerminal, stdout};
use std::time::Duration;

use bytesize::ByteSize;
use swarmsift::status::{ClusterStatus, JudgementCounts, StudyStatus, UserStatus, WorkerStatus};
use swarmsift::text::{count, grouped};
use swarmsift::{Client, ErrorKind};

use crate::Context;
use crate::error::{Result, bad_input};
use crate::settings::Connection;
use crate::terminal::output::{
    distinct_name, duration, print_while_read, printable, table, worker_host, worker_summary,
};
use crate::terminal::progress::waiting_notice;

const REFRESH: Duration = Duration::from_secs(2);
const CLEAR_SCREEN: &str = "\x1b[H\x1b[2J";

#[derive(clap::Args)]
#[command(after_help = "Example:\n  swarmsift status --access access.json --watch")]
pub struct Args {
    #[command(flatten)]
    connection: Connection,

    /// Keep showing it until Ctrl-C
    #[arg(long)]
    watch: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    if args.watch && context.output.json {
        return bad_input("--json prints one document, so it cannot go with --watch");
    }
    let mut client = Client::new(args.connection.contact(&context.node)?)?;
    let status = client.status()?;
    let mut text = describe(&status);
    if !args.watch {
        return context.output.print(&status, text);
    }
    let between = if stdout().is_terminal() { CLEAR_SCREEN } else { "\n" };
    while print_while_read(format_args!("{between}{text}"))? {
        std::thread::sleep(REFRESH);
        text = match client.status() {
            Ok(status) => describe(&status),
            Err(error) if error.kind() == ErrorKind::Connection => format!("waiting: {error}"),
            Err(error) => return Err(error.into()),
        };
    }
    Ok(())
}

fn describe(
    ClusterStatus {
        studies,
        workers,
        problem,
        user,
    }: &ClusterStatus,
) -> String {
    let mut parts: Vec<String> = problem
        .iter()
        .map(|problem| format!("All work is on hold: {}", printable(problem)))
        .collect();
    parts.extend(user.as_ref().map(describe_user));
    parts.push(match studies.is_empty() {
        true => "No study has been submitted.".to_owned(),
        false => table(
            &["study", "name", "owner", "state", "runs done", "failed", "time left"],
            4,
            studies.iter().map(study_row),
        ),
    });
    for study in studies {
        let name = distinct_name(study, studies);
        let notice = waiting_notice(study).map(|notice| format!("{name} is waiting: {notice}"));
        parts.extend(notice.map(|notice| printable(&notice).to_string()));
        let JudgementCounts {
            total,
            finished,
            failed,
        } = study.judgements;
        if finished < total {
            let (name, made, all) = (printable(&name), grouped(finished as u64), count(total, "judgement"));
            parts.push(format!(
                "The judges of {name} have made {made} of {all}; {failed} failed."
            ));
        }
    }
    if workers.is_empty() {
        parts.push("No worker is connected.".to_owned());
    } else {
        let header = [
            "worker",
            "host",
            "instruction set",
            "process",
            "threads",
            "memory",
            "jobs",
            "masks/s",
            "last heard",
        ];
        let total = worker_summary(workers);
        parts.push(format!(
            "{}\n{total}",
            table(&header, 3, workers.iter().map(worker_row))
        ));
    }
    parts.join("\n\n")
}

fn describe_user(UserStatus { name, limits }: &UserStatus) -> String {
    let cores = limits.max_cores.map(|cores| count(cores, "shared core"));
    let storage = limits
        .max_storage
        .map(|bytes| format!("{} of storage", ByteSize(bytes).display().si()));
    let limits = match Vec::from_iter(cores.into_iter().chain(storage)).join(" and ") {
        limits if limits.is_empty() => limits,
        limits => format!(", who may use {limits}"),
    };
    format!("The studies of {}{limits}.", printable(name))
}

fn study_row(study: &StudyStatus) -> Vec<String> {
    vec![
        study.id.to_string(),
        study.name.clone(),
        study.owner.clone(),
        study.state.to_string(),
        format!("{}/{}", grouped(study.finished as u64), grouped(study.runs as u64)),
        study.failed.to_string(),
        study.seconds_left.map_or_else(|| "-".to_owned(), duration),
    ]
}

fn worker_row(worker: &WorkerStatus) -> Vec<String> {
    vec![
        worker.id.to_string(),
        worker_host(worker),
        worker.info.instruction_set.clone(),
        worker.info.pid.to_string(),
        worker.info.threads.to_string(),
        swarmsift::text::memory_size(worker.info.memory),
        worker.jobs.to_string(),
        grouped(worker.masks_per_second as u64),
        format!("{:.0}s ago", worker.seconds_since_heard),
    ]
}
