use std::path::PathBuf;

use serde_json::json;
use swarmsift::{Backend, Client, RunOptions};

use crate::error::Result;
use crate::settings::{Connection, Owner};
use crate::terminal::progress::{Progress, submitted};
use crate::{Context, results};

#[derive(clap::Args)]
#[command(
    after_help = "Submitting a study again resumes it and retries its failed runs; it makes no second study.\n\n\
                        Example:\n  swarmsift submit examples/quickstart.toml --access state/access.json --wait --out results"
)]
pub struct Args {
    /// The study file; its data is read here and uploaded
    study: PathBuf,

    #[command(flatten)]
    connection: Connection,

    /// Show progress until the study has finished; Ctrl-C leaves it running
    #[arg(long)]
    wait: bool,

    /// Then write its results to this folder
    #[arg(long, value_name = "DIR", requires = "wait")]
    out: Option<PathBuf>,

    #[command(flatten)]
    owner: Owner,
}

pub fn run(args: Args, context: &Context) -> Result {
    let (contact, owner) = (args.connection.contact(&context.node)?, args.owner.name(&context.node)?);
    let study = context.read_study(&args.study)?;
    let mut progress = if args.wait {
        Progress::announcing()
    } else {
        Progress::new()
    };
    if let Some(out) = args.out {
        let options = RunOptions {
            backend: Backend::Cluster { contact, owner },
            out: Some(out.clone()),
            ..RunOptions::default()
        };
        let results = study.run(&options, &mut progress)?;
        results::conclude(&results, &out, context.output)?;
        let summary = results.summary()?;
        return results::require_no_failure(summary.failed, summary.failed_judgements());
    }

    let mut client = Client::new(contact)?;
    let id = client.submit(&study, &owner, &mut progress)?;
    let (name, runs) = (study.plan().name.clone(), study.plan().run_count());
    drop(study);
    if !args.wait {
        return context.output.print(
            &json!({ "study": id, "name": name, "runs": runs }),
            submitted(id, &name, runs),
        );
    }
    let status = client.wait(id, &mut progress)?;
    let result =
        json!({ "study": id, "name": name, "runs": runs, "finished": status.finished, "failed": status.failed });
    context.output.print(
        &result,
        format!("Finished. Get the results with: swarmsift fetch {id} --out DIR"),
    )?;
    results::require_no_failure(status.failed, status.judgements.failed)
}
