use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use serde::Serialize;
use swarmsift::data::{Dataset, Mask, ReadOptions, Scaling, Task, read_text};
use swarmsift::report::text::significant;
use swarmsift::text::{did_you_mean, split_names};
use swarmsift::{
    Distance, ErrorMeasure, Fitness, FitnessFunction, FoldCount, Folds, MODELS, PredictionScores, SpecValue,
    SubsetScore, Table, Votes, instruction_set, thread_pool,
};

use crate::Context;
use crate::error::{OrFail, Result, bad_input};
use crate::reading::{ReadArgs, one_of, read_dataset};
use crate::settings::Threads;
use crate::terminal::output::{count, printable, table};

#[derive(clap::Args)]
#[command(
    after_help = "Scaling is fitted on all rows. The score is optimistic for a subset that was chosen on these rows.\n\n\
                        Example:\n  swarmsift score examples/data/wine.csv --features alcohol,flavanoids,proline"
)]
pub struct Args {
    /// The data file
    data: PathBuf,

    /// One subset: feature names, or their positions from 0 as in runs.csv
    #[arg(long, value_name = "A,B,...", required_unless_present = "masks")]
    features: Vec<String>,

    /// Many subsets: each line has a 0 or a 1 for every feature
    #[arg(long, value_name = "FILE", conflicts_with = "features")]
    masks: Option<PathBuf>,

    /// Each row's fold as a number, one a line
    #[arg(long, value_name = "FILE", conflicts_with_all = ["folds", "seed"])]
    fold_file: Option<PathBuf>,

    /// The number of stratified folds, or loo to leave one row or group out at a time
    #[arg(long, value_name = "N", default_value_t = Fitness::default().folds)]
    folds: FoldCount,

    /// Picks the folds, which are those of a cv-only study with this seed
    #[arg(long, default_value_t = 0)]
    seed: u64,

    /// The model
    #[arg(long, default_value = "knn", value_parser = MODELS.map(|(name, _)| name))]
    model: String,

    /// For knn: the number of neighbours [default: 5]
    #[arg(long)]
    k: Option<u32>,

    /// For knn: how far apart two rows are [default: euclidean]
    #[arg(long, value_parser = one_of::<Distance>())]
    distance: Option<Distance>,

    /// For knn: whether each neighbour or each class weighs alike [default: plain]
    #[arg(long, value_parser = one_of::<Votes>())]
    votes: Option<Votes>,

    /// For lda: what is added to the diagonal of the covariance [default: 0.3]
    #[arg(long)]
    shrinkage: Option<f64>,

    /// For kernel-ridge: the penalty [default: 0.3]
    #[arg(long)]
    ridge: Option<f64>,

    /// The weight of the error, against the subset's size, in the fitness
    #[arg(long, default_value_t = Fitness::default().alpha)]
    alpha: f64,

    /// How features are brought to one scale
    #[arg(long, default_value = "min-max", value_parser = one_of::<Scaling>())]
    scaling: Scaling,

    /// The error in the fitness: of all rows alike, or the mean over classes
    #[arg(long, default_value = "plain", value_parser = one_of::<ErrorMeasure>())]
    error: ErrorMeasure,

    #[command(flatten)]
    threads: Threads,

    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(Serialize)]
struct Scores {
    /// Evaluation alone: no reading or scaling.
    seconds: f64,
    instruction_set: &'static str,
    results: Vec<SubsetScore>,
}

impl Args {
    fn fitness(&self) -> Result<Fitness> {
        let model: [(&str, Option<SpecValue>); 6] = [
            ("model", Some(self.model.as_str().into())),
            ("k", self.k.map(Into::into)),
            ("distance", self.distance.map(|distance| distance.to_string().into())),
            ("votes", self.votes.map(|votes| votes.to_string().into())),
            ("shrinkage", self.shrinkage.map(Into::into)),
            ("ridge", self.ridge.map(Into::into)),
        ];
        let given = model
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?)));
        let fitness = Fitness {
            model: Fitness::from_table(&Table::from_iter(given)).or_bad_input()?.model,
            folds: self.folds,
            alpha: self.alpha,
            scaling: self.scaling,
            error: self.error,
        };
        fitness.check().or_bad_input()?;
        Ok(fitness)
    }
}

pub fn run(args: Args, context: &Context) -> Result {
    let (fitness, seed) = (args.fitness()?, args.seed);
    let pool = thread_pool(args.threads.apply(&context.node)?)?;
    let dataset = read_dataset(&args.data, &ReadOptions::from(args.reading).preferring_classes())?.dataset;
    fitness.check_task(dataset.task()).or_bad_input()?;
    let samples = dataset.samples();
    let masks = match &args.masks {
        Some(path) => read_masks(path, samples.features())?,
        None => vec![named_mask(&args.features, &dataset)?],
    };
    let function = match &args.fold_file {
        Some(path) => FitnessFunction::new(samples, fitness, Folds::Given(read_folds(path)?))
            .or_else(|error| bad_input(format!("{}: {error}", path.display())))?,
        None => FitnessFunction::new(samples, fitness, Folds::Stratified { seed })?,
    };

    let clock = Instant::now();
    let results = function.score_in_parallel(&masks, &pool)?;
    let seconds = clock.elapsed().as_secs_f64();

    let line = |(number, score): (usize, &SubsetScore)| {
        let [first, second] = match score.predictions {
            PredictionScores::Classification { errors, accuracy } => {
                [errors.to_string(), format!("{:.2}%", accuracy * 100.0)]
            }
            PredictionScores::Regression { r2, rmse } => [significant(rmse, 4), format!("{r2:.4}")],
        };
        let fitness = format!("{:.6}", score.fitness);
        vec![number.to_string(), score.size.to_string(), first, second, fitness]
    };
    let [first, second] = match dataset.task() {
        Task::Classification => ["errors", "accuracy"],
        Task::Regression => ["RMSE", "R²"],
    };
    let text = format!(
        "{}\n\nCross-validated on all {}: optimistic for a subset that was chosen on them.",
        table(
            &["subset", "size", first, second, "fitness"],
            0,
            (1..).zip(&results).map(line)
        ),
        count(samples.rows(), "row")
    );
    context.output.print(
        &Scores {
            seconds,
            instruction_set: instruction_set(),
            results,
        },
        text,
    )
}

/// A name wins over a position that is spelt alike.
fn named_mask(wanted: &[String], dataset: &Dataset) -> Result<Mask> {
    let positions: HashMap<&str, usize> = dataset.feature_names().zip(0..).collect();
    let features = dataset.samples().features();
    let position = |name: &str| match (positions.get(name.trim()), name.trim().parse()) {
        (Some(&position), _) => Ok(position),
        (None, Ok(position)) if position < features => Ok(position),
        (None, Ok(_)) => bad_input(format!(
            "there is no feature {name}: positions go from 0 to {}",
            features - 1
        )),
        (None, Err(_)) => bad_input(format!(
            "there is no feature `{name}`; {}",
            did_you_mean(name, dataset.feature_names())
        )),
    };
    let names = wanted
        .iter()
        .flat_map(|list| split_names(list, positions.keys().copied()));
    Ok(Mask::from_selected(
        features,
        names.map(position).collect::<Result<Vec<_>>>()?,
    ))
}

/// Parses every line that is not blank, and names the first that cannot be parsed.
fn read_lines<T>(path: &Path, parse: impl Fn(&str) -> Result<T, String>) -> Result<Vec<T>> {
    let text = read_text(path)?;
    let lines = (1..)
        .zip(text.lines().map(str::trim))
        .filter(|(_, line)| !line.is_empty());
    let parsed =
        lines.map(|(number, line)| parse(line).map_err(|why| format!("{}, line {number}: {why}", path.display())));
    match parsed.collect::<Result<Vec<T>, _>>().or_bad_input()? {
        nothing if nothing.is_empty() => bad_input(format!("{} is empty", path.display())),
        items => Ok(items),
    }
}

fn read_masks(path: &Path, features: usize) -> Result<Vec<Mask>> {
    read_lines(path, |line| {
        let bits: Vec<char> = line
            .chars()
            .filter(|letter| !letter.is_whitespace() && !",;".contains(*letter))
            .collect();
        if let Some(stray) = bits.iter().find(|bit| !"01".contains(**bit)) {
            return Err(format!("a mask holds only 0s and 1s, not {stray:?}"));
        }
        if bits.len() != features {
            return Err(format!(
                "the mask has {} and the data has {}",
                count(bits.len(), "digit"),
                count(features, "feature")
            ));
        }
        Ok(Mask::from_fn(features, |feature| bits[feature] == '1'))
    })
}

/// Any whole numbers will do as the folds' names, also as NumPy's `savetxt` writes them.
fn read_folds(path: &Path) -> Result<Vec<i64>> {
    let whole = |word: &str| {
        let number = word.parse::<f64>().ok().filter(|number| number.fract() == 0.0);
        number
            .map(|number| number as i64)
            .ok_or_else(|| format!("`{}` is not the number of a fold", printable(word)))
    };
    let line = |line: &str| {
        line.split([' ', '\t', ','])
            .filter(|word| !word.is_empty())
            .map(whole)
            .collect::<Result<Vec<_>, _>>()
    };
    Ok(read_lines(path, line)?.concat())
}
