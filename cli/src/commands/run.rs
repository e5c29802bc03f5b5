use std::path::PathBuf;

use swarmsift::text::memory_size;
use swarmsift::{Forecast, Plan, RunOptions};

use crate::error::{CliError, Result};
use crate::settings::Resources;
use crate::terminal::output::{count, duration, printable};
use crate::terminal::progress::Progress;
use crate::{Context, results};

pub const CARRY_ON: &str = "Run the same command again to carry on";

#[derive(clap::Args)]
#[command(after_help = "Runs that the folder already holds are not computed again.\n\n\
                        Example:\n  swarmsift run examples/quickstart.toml --out results")]
pub struct Args {
    /// The study file
    study: PathBuf,

    /// The results folder
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,

    /// Only count the runs and evaluations still to do, and estimate their time and memory
    #[arg(long)]
    dry_run: bool,

    /// Compute this algorithm's runs again, although the folder has them; may be repeated
    #[arg(long, value_name = "LABEL")]
    redo: Vec<String>,

    /// Let the study start the programs that its `command` keys name, and run its `python` code
    #[arg(long)]
    allow_commands: bool,

    #[command(flatten)]
    resources: Resources,
}

pub fn run(args: Args, context: &Context) -> Result {
    let options = RunOptions {
        backend: args.resources.backend(&context.node)?,
        out: args.out,
        redo: args.redo,
        allow_commands: args.allow_commands,
    };
    let study = context.read_study(&args.study)?;
    let Some(out) = options.out.as_deref().filter(|_| !args.dry_run) else {
        let forecast = study.forecast(&options)?;
        return context.output.print(&forecast, describe(study.plan(), &forecast));
    };
    let results = study
        .run(&options, &mut Progress::announcing())
        .map_err(|error| CliError::of_study(error, CARRY_ON))?;
    results::conclude(&results, out, context.output)?;
    let summary = results.summary()?;
    results::require_no_failure(summary.failed, summary.failed_judgements())
}

fn describe(plan: &Plan, forecast: &Forecast) -> String {
    format!(
        "{} x {} x {} = {}\n{}\nStill to do: {} with about {}.\nRoughly {} on {}, judging by how runs begin{}.\n\
         Memory: up to {} for one run, and {} for {}.{}",
        count(plan.datasets.len(), "dataset"),
        count(plan.algorithms.len(), "algorithm"),
        count(plan.seeds.len(), "seed"),
        count(forecast.runs, "run"),
        forecast
            .algorithms
            .iter()
            .map(|label| format!("  {}\n", printable(label)))
            .collect::<String>(),
        count(forecast.runs_to_do, "run"),
        count(forecast.evaluations as usize, "evaluation"),
        duration(forecast.seconds),
        count(forecast.threads, "thread"),
        match (plan.runs_commands() || plan.runs_python(), plan.judges.is_empty()) {
            (true, true) => " and leaving out those of commands and Python code",
            (true, false) => " and leaving out commands, Python code and the judges",
            (false, false) => " and leaving out the judges",
            (false, true) => "",
        },
        memory_size(forecast.memory_per_run),
        memory_size(forecast.memory),
        count(forecast.threads, "thread"),
        if forecast.fits {
            ""
        } else {
            "\nThe largest run does not fit in this process's memory, and the time leaves it out."
        },
    )
}
