use std::path::PathBuf;

use swarmsift::report::PredictionFiles;
use swarmsift::{HolmFamily, ReportFilter, Results, Test};

use crate::error::Result;
use crate::reading::one_of;
use crate::{Context, results};

#[derive(clap::Args)]
#[command(
    after_help = "A report on part of a study, or with other statistics, gets a folder of its own under \
                        DIR/subsets, so the main results stay as they are.\n\n\
                        Examples:\n  swarmsift report results\n  \
                        swarmsift report results --algorithms ecapsa,capsa --datasets wine"
)]
pub struct Args {
    /// The results folder
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// An earlier study of the folder, by its id; a wrong id lists them all [default: the latest]
    #[arg(long, value_name = "ID")]
    study: Option<String>,

    /// Only these algorithms, by label or by a swept value such as alpha=0.99, with commas between; may be repeated
    #[arg(long, value_name = "LABELS")]
    algorithms: Vec<String>,

    /// Only these datasets, by name, with commas between; may be repeated
    #[arg(long, value_name = "NAMES")]
    datasets: Vec<String>,

    /// Test the others against this algorithm, and not the study's control
    #[arg(long, value_name = "LABEL")]
    control: Option<String>,

    /// The Wilcoxon test to use, and not the study's
    #[arg(long, value_parser = one_of::<Test>())]
    test: Option<Test>,

    /// What Holm's correction covers together, and not the study's choice
    #[arg(long, value_parser = one_of::<HolmFamily>())]
    family: Option<HolmFamily>,

    /// Write every held-out prediction, also where they are over a million
    #[arg(long)]
    predictions: bool,

    /// Write the files to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, context: &Context) -> Result {
    let results = match &args.study {
        Some(id) => Results::open_study(&args.folder, id)?,
        None => Results::open(&args.folder)?,
    };
    let predictions = match args.predictions {
        true => PredictionFiles::Always,
        false => PredictionFiles::IfSmall,
    };
    let Args {
        datasets,
        algorithms,
        control,
        test,
        family,
        out,
        ..
    } = args;
    let filter = ReportFilter {
        datasets,
        algorithms,
        control,
        test,
        family,
    };
    let (summary, page) = results.write_report_with(out.as_deref(), &filter, predictions)?;
    results::print_summary(&summary, &page, context.output)
}
