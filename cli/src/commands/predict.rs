use std::path::PathBuf;

use swarmsift::data::ReadOptions;
use swarmsift::select::{Model, prediction_text, prediction_warnings};

use crate::Context;
use crate::error::Result;
use crate::reading::{ReadArgs, with_flags};
use crate::terminal::output::note;

#[derive(clap::Args)]
#[command(
    after_help = "Features are matched by name. If the file has labels, the predictions are scored.\n\n\
                        Example:\n  swarmsift predict panel cohort.csv --out predictions.csv"
)]
pub struct Args {
    /// A folder that `select --out` wrote
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    /// The rows to predict
    data: PathBuf,

    /// Write the predictions to this CSV file, which may replace only earlier ones [default: standard output]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,

    #[command(flatten)]
    reading: ReadArgs,
}

pub fn run(args: Args, context: &Context) -> Result {
    let predictions = Model::open(&args.folder)?.predict_file(&args.data, &ReadOptions::from(args.reading))?;
    let summary = &predictions.summary;
    for warning in predictions
        .notes()
        .iter()
        .map(with_flags)
        .chain(prediction_warnings(summary))
    {
        note(warning);
    }
    match &args.out {
        Some(out) => predictions.save(out)?,
        None if context.output.json => {}
        None => {
            note(prediction_text(summary));
            return context
                .output
                .print(summary, String::from_utf8_lossy(&predictions.to_csv()));
        }
    }
    context.output.print(summary, prediction_text(summary))
}
