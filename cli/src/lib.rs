//! The `swarmsift` command, which the binary and the Python package both start.

#[cfg(target_os = "linux")]
mod allocator;
mod commands;
mod dashboard;
mod error;
mod reading;
mod results;
mod settings;
mod terminal;

use std::ffi::OsString;
use std::path::Path;

use clap::Parser;
use swarmsift::Study;

use crate::commands::Command;
use crate::error::Result;
use crate::settings::{NodeSettings, Threads};
use crate::terminal::logging;
use crate::terminal::output::{self, Output};
use crate::terminal::progress::Progress;
pub use crate::terminal::progress::{damaged_run_notice, waiting_notice};

/// Finds small sets of columns that predict well, and compares the algorithms that search for them.
#[derive(Parser)]
#[command(
    name = "swarmsift",
    version,
    after_help = "Results go to standard output, and progress and logs to standard error.\n\
                  The exit code is 0 on success, 2 for bad input and 1 otherwise."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// Print the result as one JSON document
    #[arg(long, global = true, help_heading = "General")]
    json: bool,

    /// A TOML file of node settings; SWARMSIFT_* variables override it, and flags override those
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        env = "SWARMSIFT_CONFIG",
        help_heading = "General"
    )]
    config: Option<OsString>,

    #[command(flatten)]
    logging: logging::Options,
}

/// What every command is given.
struct Context {
    /// The words after the program's name.
    pub arguments: Vec<OsString>,
    pub output: Output,
    pub node: NodeSettings,
}

impl Context {
    /// Reads a study file and its data, and says how each dataset was read.
    pub fn read_study(&self, path: &Path) -> Result<Study> {
        let spec = swarmsift::read_spec(path)?;
        Ok(Study::load(&spec, &self.node.dataset_cache()?, &mut Progress::new())?)
    }
}

/// Runs the command that `arguments` give, and returns its exit code. They start after the program's name.
///
/// Call it once in a process: it takes over the logs, the panic hook and the stop signals, and `--help` exits.
pub fn main(arguments: Vec<OsString>) -> u8 {
    reading::silence_caught_panics();
    match run(arguments) {
        Ok(()) => 0,
        Err(error) => {
            output::note(format_args!("error: {error}"));
            error.exit_code()
        }
    }
}

fn run(arguments: Vec<OsString>) -> Result {
    let cli = Cli::parse_from(["swarmsift".into()].iter().chain(&arguments));
    let node = NodeSettings::load(cli.config.as_deref().filter(|file| !file.is_empty()).map(Path::new))?;
    logging::start(node.resolve(cli.logging)?, cli.command.is_service());
    swarmsift::choose_instruction_set_from_environment()?;
    // The setting also holds for commands that read data and have no `--threads`. Those that have it report a bad one.
    let _ = Threads::default().apply(&node);
    let context = Context {
        arguments,
        output: Output { json: cli.json },
        node,
    };
    cli.command.run(&context)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    #[test]
    fn the_command_line_is_consistent_and_every_command_has_an_example() {
        let cli = super::Cli::command();
        cli.clone().debug_assert();
        check_examples(&cli, "swarmsift");
    }

    fn check_examples(parent: &clap::Command, line: &str) {
        for command in parent.get_subcommands() {
            let line = format!("{line} {}", command.get_name());
            assert!(
                command
                    .get_after_help()
                    .is_some_and(|after| after.to_string().contains(&line)),
                "{line}"
            );
            check_examples(command, &line);
        }
    }
}
