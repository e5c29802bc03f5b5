use std::num::NonZeroUsize;
use std::path::PathBuf;

use swarmsift::RunOptions;
use swarmsift::pack::{Verification, VerifyOptions, verify};
use swarmsift::text::shortened;

use crate::Context;
use crate::error::{Result, fail};
use crate::settings::Resources;
use crate::terminal::output::{count, printable};
use crate::terminal::progress::Progress;

/// How many of the tables that differ are shown.
const MAX_SHOWN: usize = 5;

#[derive(clap::Args)]
#[command(after_help = "It exits with 1 if the results differ.\n\n\
                        Example:\n  swarmsift verify supplement.zip --data my-data")]
pub struct Args {
    /// A zip file that `swarmsift pack` made
    pack: PathBuf,

    /// A file or folder in which to look for the data that the pack does not hold; may be repeated
    #[arg(long, value_name = "PATH")]
    data: Vec<PathBuf>,

    /// Run only the first N seeds again, and compare those runs
    #[arg(long, value_name = "N")]
    seeds: Option<NonZeroUsize>,

    /// Keep the new results in this folder, so that a check that was stopped carries on
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Let the pack's study start its programs and run its Python code
    #[arg(long)]
    allow_commands: bool,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args, context: &Context) -> Result {
    let options = VerifyOptions {
        data: args.data,
        seeds: args.seeds,
        run: RunOptions {
            backend: args.resources.backend(&context.node)?,
            out: args.out,
            allow_commands: args.allow_commands,
            ..RunOptions::default()
        },
        cache: context.node.dataset_cache()?,
    };
    let verification = verify(&args.pack, &options, &mut Progress::announcing())?;
    context.output.print(&verification, describe(&verification))?;
    match verification.differences.len() {
        0 => Ok(()),
        tables => fail(format!("the rerun differs from the pack in {}", count(tables, "table"))),
    }
}

fn describe(verification: &Verification) -> String {
    let Verification {
        runs,
        packed_runs,
        version,
        packed_version,
        ..
    } = verification;
    if verification.differences.is_empty() {
        return if runs < packed_runs {
            let (some, all) = (count(*runs, "run"), count(*packed_runs, "run"));
            format!("Verified {some} of the pack's {all}: their rows of runs.csv are the same.")
        } else {
            let (runs, tables) = (count(*runs, "run"), count(verification.tables, "table"));
            format!("Verified: {runs} gave the same {tables} as in the pack. Times are not compared.")
        };
    }
    let shown = |line: &Option<String>| {
        line.as_ref()
            .map_or("(no line)".to_owned(), |line| shortened(&printable(line), 160))
    };
    let mut lines = Vec::new();
    for difference in verification.differences.iter().take(MAX_SHOWN) {
        lines.push(format!(
            "{} differs in {}. The first:\n  pack:  {}\n  rerun: {}",
            printable(&difference.file),
            count(difference.lines, "line"),
            shown(&difference.packed),
            shown(&difference.rerun),
        ));
    }
    if version != packed_version {
        let packed_version = printable(packed_version);
        lines.push(format!(
            "The pack was made by swarmsift {packed_version}, and this is {version}. Check it with {packed_version}."
        ));
    }
    lines.join("\n")
}
