use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use swarmsift::node::Worker;

use crate::Context;
use crate::error::Result;
use crate::settings::{Connection, Memory, Span, Threads};
use crate::terminal::signals::{StopSignal, report_aborts};

#[derive(clap::Args)]
#[command(
    after_help = "It waits for the access file and for the coordinator, and comes back after any break.\n\n\
                        Example:\n  swarmsift worker --access state/worker.json"
)]
pub struct Args {
    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    threads: Threads,

    #[command(flatten)]
    memory: Memory,

    /// Offer the Python optimizers and models that this study file names, as they are now; may be repeated
    #[arg(long, value_name = "STUDY")]
    python_from: Vec<PathBuf>,

    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args, Serialize, Deserialize)]
struct Options {
    /// Exit after this long without work, such as 5m [default: never]
    #[arg(long, value_name = "TIME")]
    exit_when_idle: Option<Span>,

    /// The most memory for keeping datasets; the one last used is kept whatever its size [default: 2048]
    #[arg(long, value_name = "MB")]
    cache_mb: Option<usize>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut stop = StopSignal::catch();
    report_aborts();
    #[cfg(target_os = "linux")]
    use_batch_policy();
    let options = context.node.resolve(args.options)?;
    let worker = Worker {
        contact: args.connection.contact(&context.node)?,
        threads: args.threads.apply(&context.node)?,
        memory: args.memory.bytes(&context.node)?,
        cache_mb: options.cache_mb,
        exit_when_idle: options.exit_when_idle.map(|span| span.0),
        python_from: args.python_from,
    };
    Ok(worker.serve(&mut stop)?)
}

/// Keeps this thread, and those that it starts, from displacing another when they wake. A coordinator on the same machine
/// could otherwise lose its core to the first worker that it wakes, before it has sent the others their jobs.
/// The share of the CPU stays the same, and a policy that the user chose is kept.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn use_batch_policy() {
    // SAFETY: the parameters are plain integers, valid as zeros, and outlive the call. A refusal changes nothing.
    unsafe {
        if libc::sched_getscheduler(0) == libc::SCHED_OTHER {
            libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        }
    }
}
