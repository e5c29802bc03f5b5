use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Context;
use crate::error::Result;
use crate::settings::require_state;
use crate::terminal::output::{count, note};

#[derive(clap::Args)]
#[command(
    after_help = "The copy is a state folder: to restore it, start a coordinator on it.\n\n\
                        Example:\n  swarmsift backup --state state --out backups/monday"
)]
pub struct Args {
    #[command(flatten)]
    options: Options,

    /// The folder to make
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

#[derive(clap::Args, Serialize, Deserialize)]
struct Options {
    /// The coordinator's state folder
    #[arg(long, value_name = "DIR")]
    state: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let state = require_state(context.node.resolve(args.options)?.state)?;
    let backup = swarmsift::node::back_up(&state, &args.out)?;
    for dataset in &backup.missing_datasets {
        note(format_args!(
            "Dataset {dataset} is missing or damaged, and was left out. Submitting its study uploads it again."
        ));
    }
    let studies = if backup.studies == 1 { "study" } else { "studies" };
    let (datasets, out) = (count(backup.datasets, "dataset"), args.out.display());
    let text = format!("Copied {} {studies} and {datasets} to {out}", backup.studies);
    context.output.print(&backup, text)
}
