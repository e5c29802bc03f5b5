//! One file a command.

mod access;
mod algorithms;
mod backup;
mod cancel;
mod completions;
mod coordinator;
mod dashboard;
mod datasets;
mod fetch;
mod health;
mod inspect;
mod pack;
mod predict;
mod report;
mod run;
mod score;
mod select;
mod status;
mod submit;
mod verify;
mod worker;

use crate::Context;
use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show how a data file is read, and what in it could mislead
    Inspect(Box<inspect::Args>),
    /// Pick a small set of features from a table, and estimate how well they do on new rows
    Select(Box<select::Args>),
    /// Predict new rows with the features and the model that `select` saved
    Predict(Box<predict::Args>),
    /// Cross-validate given subsets of features
    Score(Box<score::Args>),
    /// List the algorithms, with their parameters and sources
    Algorithms(algorithms::Args),
    /// Run a study on this machine; run again, it resumes
    Run(run::Args),
    /// Rebuild a results folder's report, tables and figures, or report on part of its study
    Report(report::Args),
    /// Put a study, its code and its results in one zip file, for a paper's supplement
    Pack(pack::Args),
    /// Run the study in a pack again, and check that the results are the same
    Verify(verify::Args),
    /// List and download the benchmark sets that a study can name
    Datasets(datasets::Args),
    /// Hold studies and hand their work to workers
    Coordinator(coordinator::Args),
    /// Compute for a coordinator
    Worker(worker::Args),
    /// Run a study on a cluster
    Submit(submit::Args),
    /// Show a cluster's studies and workers
    Status(status::Args),
    /// Watch a cluster or a results folder in a web browser
    Dashboard(dashboard::Args),
    /// Download a study's results, finished or not
    Fetch(fetch::Args),
    /// Stop a study and keep its finished runs
    #[command(after_help = "Example:\n  swarmsift cancel gene-panels --access access.json")]
    Cancel(cancel::Args),
    /// Remove a study, its results and its data from the coordinator
    #[command(after_help = "Example:\n  swarmsift delete gene-panels --access access.json")]
    Delete(cancel::Args),
    /// Make, limit and revoke a coordinator's access files, and show who did what
    Access(access::Args),
    /// Copy a coordinator's state folder, also while it runs
    Backup(backup::Args),
    /// Check that a coordinator is serving
    Health(health::Args),
    /// Print a shell's completion script
    Completions(completions::Args),
}

impl Command {
    /// Whether it runs until it is stopped, and so reports through its log.
    pub fn is_service(&self) -> bool {
        matches!(self, Self::Coordinator(_) | Self::Worker(_))
    }

    pub fn run(self, context: &Context) -> Result {
        match self {
            Self::Inspect(args) => inspect::run(*args, context),
            Self::Select(args) => select::run(*args, context),
            Self::Predict(args) => predict::run(*args, context),
            Self::Score(args) => score::run(*args, context),
            Self::Algorithms(args) => algorithms::run(args, context),
            Self::Run(args) => run::run(args, context),
            Self::Report(args) => report::run(args, context),
            Self::Pack(args) => pack::run(args, context),
            Self::Verify(args) => verify::run(args, context),
            Self::Datasets(args) => datasets::run(args, context),
            Self::Coordinator(args) => coordinator::run(args, context),
            Self::Worker(args) => worker::run(args, context),
            Self::Submit(args) => submit::run(args, context),
            Self::Status(args) => status::run(args, context),
            Self::Dashboard(args) => dashboard::run(args, context),
            Self::Fetch(args) => fetch::run(args, context),
            Self::Cancel(args) => cancel::cancel(args, context),
            Self::Delete(args) => cancel::delete(args, context),
            Self::Access(args) => access::run(args, context),
            Self::Backup(args) => backup::run(args, context),
            Self::Health(args) => health::run(args, context),
            Self::Completions(args) => completions::run(args),
        }
    }
}
