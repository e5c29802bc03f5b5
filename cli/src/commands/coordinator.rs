use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use swarmsift::node::{Coordinator, Dispatch};

use crate::Context;
use crate::error::Result;
use crate::reading::one_of;
use crate::settings::{Span, Threads, require_state};
use crate::terminal::signals::StopSignal;

#[derive(clap::Args)]
#[command(
    after_help = "Once it is ready it writes DIR/access.json for its admin, and DIR/worker.json for workers.\n\n\
                        Examples:\n  swarmsift coordinator --state state\n  \
                        swarmsift coordinator --state state --listen 0.0.0.0:7340 --advertise head.lab.example"
)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    #[command(flatten)]
    threads: Threads,
}

#[derive(clap::Args, Serialize, Deserialize)]
struct Options {
    /// The folder for studies, data and credentials; started again on it, the coordinator carries on
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,

    /// Where to listen; port 0 takes a free one [default: 127.0.0.1:7340, or a free port if that is taken]
    #[arg(long, value_name = "HOST:PORT")]
    listen: Option<String>,

    /// The address for the access file [default: where it listens, or this host's name for 0.0.0.0]
    #[arg(long, value_name = "HOST[:PORT]")]
    advertise: Option<String>,

    /// Send workers batches of masks, stretches of whole runs, or whichever is faster [default: auto]
    #[arg(long, value_name = "MODE", value_parser = one_of::<Dispatch>())]
    dispatch: Option<Dispatch>,

    /// How long a silent worker keeps its jobs [default: 15s]
    #[arg(long, value_name = "TIME")]
    lease: Option<Span>,

    /// Also write the admin's access file here, for those who must not see the state folder
    #[arg(long, value_name = "FILE")]
    access_copy: Option<PathBuf>,

    /// Also write worker.json, the access file that can only compute, here
    #[arg(long, value_name = "FILE")]
    worker_access_copy: Option<PathBuf>,

    /// Use these credentials, made ahead by `swarmsift access` [default: DIR/credentials.json]
    #[arg(long, value_name = "FILE")]
    credentials: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let mut stop = StopSignal::catch();
    let Options {
        state,
        listen,
        advertise,
        dispatch,
        lease,
        access_copy,
        worker_access_copy,
        credentials,
    } = context.node.resolve(args.options)?;
    let coordinator = Coordinator {
        state: require_state(state)?,
        lease: lease.map(|span| span.0),
        threads: args.threads.apply(&context.node)?,
        listen,
        advertise,
        dispatch,
        access_copy,
        worker_access_copy,
        credentials,
    };
    Ok(coordinator.serve(&mut stop)?)
}
