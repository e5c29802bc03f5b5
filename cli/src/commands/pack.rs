use std::path::{Path, PathBuf};

use swarmsift::pack::{InputKind, Manifest, PackOptions, pack};

use crate::Context;
use crate::error::Result;
use crate::terminal::output::{count, printable};
use crate::terminal::progress::Progress;

#[derive(clap::Args)]
#[command(after_help = "Anyone can check the pack with `swarmsift verify`.\n\n\
                        Example:\n  swarmsift pack study.toml --results results --out supplement.zip")]
pub struct Args {
    /// The study file
    study: PathBuf,

    /// The folder that holds the study's results
    #[arg(long, value_name = "DIR")]
    results: PathBuf,

    /// The zip file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,

    /// Put the data files in the pack, and not only their hashes
    #[arg(long)]
    with_data: bool,
}

pub fn run(args: Args, context: &Context) -> Result {
    let options = PackOptions {
        with_data: args.with_data,
        cache: context.node.dataset_cache()?,
    };
    let manifest = pack(&args.study, &args.results, &args.out, &options, &mut Progress::new())?;
    context.output.print(&manifest, describe(&manifest, &args.out))
}

fn describe(manifest: &Manifest, out: &Path) -> String {
    let (runs, out) = (count(manifest.runs, "run"), out.display());
    let mut text = format!("Packed the report on {runs} into {out}, with:");
    for input in &manifest.inputs {
        let what = if input.included { "" } else { " (only its hash)" };
        text += &format!("\n  {}{what}", printable(&input.path));
    }
    if (manifest.inputs.iter()).any(|input| input.kind == InputKind::Data && !input.included) {
        text += "\nThe results name the features, and give each held-out row's label.";
    }
    text
}
