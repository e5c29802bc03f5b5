use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use swarmsift::Backend;
use swarmsift::data::{ReadOptions, dataset_name};
use swarmsift::select::{ModelChoice, Output, PAGE, Request, SelectOptions, SplitChoice, select, selection_text};

use super::run::CARRY_ON;
use crate::Context;
use crate::error::{CliError, OrFail, Result};
use crate::reading::{ReadArgs, one_of, read_dataset, with_flags};
use crate::settings::{Connection, Owner, Resources};
use crate::terminal::progress::Progress;

#[derive(clap::Args)]
#[command(after_help = "Every score comes from rows that the selection never saw.\n\
                        With --access, the table is uploaded and the cluster computes in place of --threads.\n\n\
                        Examples:\n  swarmsift select examples/data/breast-cancer.csv\n  \
                        swarmsift select genes.csv --max-features 10 --keep age --group patient --out panel")]
pub struct Args {
    /// The table
    data: PathBuf,

    /// The selector; `swarmsift algorithms` lists them
    #[arg(long, value_name = "NAME", default_value = "sift")]
    algorithm: String,

    /// Select no more than this many, kept features included
    #[arg(long, value_name = "N")]
    max_features: Option<NonZeroUsize>,

    /// Select exactly this many, kept features included
    #[arg(long, value_name = "N")]
    exact_features: Option<NonZeroUsize>,

    /// The model; `auto` compares the additive, kernel ridge and linear ones on held-out rows
    #[arg(long, default_value_t, value_parser = one_of::<ModelChoice>())]
    model: ModelChoice,

    /// The folds; `auto` keeps copies, subjects and dependent neighbours together
    #[arg(long, default_value_t, value_parser = one_of::<SplitChoice>())]
    split: SplitChoice,

    /// The class that a threshold, the ROC curve and odds ratios are about [default: the smaller of two]
    #[arg(long, value_name = "CLASS", allow_hyphen_values = true)]
    positive: Option<String>,

    /// Predict the positive class from this probability on
    #[arg(long, value_name = "P")]
    threshold: Option<f64>,

    /// Choose the threshold that finds this share of the positive class, such as 0.9
    #[arg(long, value_name = "SHARE")]
    sensitivity: Option<f64>,

    /// Features that must be among those selected
    #[arg(long, value_name = "NAME,...")]
    keep: Vec<String>,

    /// Write a report, the reduced table and a model for `predict` to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,

    /// Repeat the procedure on this many shuffles of the labels, for a p-value
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(0..=100_000))]
    permutations: Option<usize>,

    /// How often to repeat the outer cross-validation [default: 10 up to 333 rows, falling to 2 from 1,500]
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..=1000))]
    repeats: Option<usize>,

    /// The most subsets that one search may score [default: 2000, or all that a method with an end needs]
    #[arg(long, value_name = "N")]
    evaluations: Option<u64>,

    /// Decides the splits and every other draw
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u32,

    #[command(flatten)]
    resources: Resources,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    owner: Owner,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: Args, context: &Context) -> Result {
    // Data leaves this machine only when a flag asks for that, never through the environment alone.
    let backend = if args.connection.access.is_none() && args.connection.connect.is_none() {
        args.resources.backend(&context.node)?
    } else {
        Backend::Cluster {
            contact: args.connection.contact(&context.node)?,
            owner: args.owner.name(&context.node)?,
        }
    };
    let reading = ReadOptions::from(args.reading);
    let mut out = args
        .out
        .map(|folder| Output::for_file(folder, &args.data, &reading))
        .transpose()?;
    if let Some(out) = &mut out {
        out.command = Some(command_line(context)?);
    }
    let table = read_dataset(&args.data, &reading)?;
    let request = Request {
        algorithm: args.algorithm,
        max_features: args.max_features.map(NonZeroUsize::get),
        exact_features: args.exact_features.map(NonZeroUsize::get),
        model: args.model,
        split: args.split,
        positive: args.positive,
        threshold: args.threshold,
        sensitivity: args.sensitivity,
        keep: args.keep,
        seed: args.seed,
        repeats: args.repeats,
        permutations: args.permutations.unwrap_or(0),
        evaluations: args.evaluations,
        size_curve: out.is_some(),
    };
    let advice = if out.is_some() {
        CARRY_ON
    } else {
        "With --out DIR, a selection can be carried on"
    };
    let options = SelectOptions {
        request,
        reading,
        backend,
        out,
        spell: with_flags,
    };
    let selection = select(&dataset_name(&args.data), table, &options, &mut Progress::new())
        .map_err(|error| CliError::of_study(error, advice))?;

    let mut text = selection_text(&selection.summary);
    if let Some(out) = &options.out {
        text += &format!("\nThe report is {}", out.folder.join(PAGE).display());
    }
    context.output.print(&selection.summary, text)
}

/// This command, as a shell would take it.
fn command_line(context: &Context) -> Result<String> {
    let arguments: Vec<String> = context
        .arguments
        .iter()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    shlex::try_join(["swarmsift"].into_iter().chain(arguments.iter().map(String::as_str))).or_fail()
}
