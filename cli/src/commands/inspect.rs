use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;
use swarmsift::data::{Column, ColumnKind, Dataset, FindingKind, Loaded, Task, Unmatched};

use crate::Context;
use crate::error::Result;
use crate::reading::{ReadArgs, with_flags};
use crate::terminal::output::{self, count, printable, table};

/// Longer lists are cut unless `--all` is given.
const MAX_LISTED: usize = 40;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  swarmsift inspect examples/data/wine.csv
  swarmsift inspect counts.tsv.gz --transpose --sample-sheet samples.csv --label condition")]
pub struct Args {
    /// The data file
    data: PathBuf,
    /// List every feature and class, however many
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    reading: ReadArgs,
}

#[derive(Serialize)]
struct Document<'a> {
    format: &'a str,
    rows: usize,
    features: usize,
    task: Task,
    /// The least value, the quartiles and the greatest value of a continuous target.
    target_quantiles: Option<[f64; 5]>,
    classes: usize,
    class_counts: BTreeMap<&'a str, usize>,
    missing: usize,
    label: &'a str,
    group: Option<&'a str>,
    groups: usize,
    feature_names: Vec<&'a str>,
    /// The levels of each categorical feature.
    categorical: BTreeMap<&'a str, &'a [String]>,
    ignored: &'a [String],
    dropped_rows: usize,
    unmatched: &'a Unmatched,
    notes: Vec<String>,
    findings: Vec<FindingEntry>,
}

#[derive(Serialize)]
struct FindingEntry {
    kind: FindingKind,
    message: String,
}

pub fn run(args: Args, context: &Context) -> Result {
    let loaded = swarmsift::data::read(&args.data, &args.reading.into())?;
    if context.output.json {
        return context.output.print(&document(&loaded), "");
    }
    let limit = if args.all { usize::MAX } else { MAX_LISTED };
    let sections = [
        format!(
            "{}: {}\n{}",
            printable(&args.data.display().to_string()),
            loaded.reading.format,
            loaded.overview()
        ),
        target(&loaded).unwrap_or_else(|| classes(&loaded.dataset, limit)),
        features(&loaded.dataset, limit),
        bullets("In reading", loaded.details(limit).iter().map(with_flags).collect()),
        bullets(
            "Worth a look",
            findings(&loaded).into_iter().map(|finding| finding.message).collect(),
        ),
    ];
    output::print(
        sections
            .into_iter()
            .filter(|section| !section.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n"),
    )
}

fn document(loaded: &Loaded) -> Document<'_> {
    let Loaded { dataset, reading } = loaded;
    Document {
        format: &reading.format,
        rows: dataset.samples().rows(),
        features: dataset.columns().len(),
        task: dataset.task(),
        target_quantiles: target_quantiles(dataset),
        classes: dataset.classes().len(),
        class_counts: class_counts(dataset).collect(),
        missing: dataset.samples().missing(),
        label: &reading.label,
        group: reading.group.as_deref(),
        groups: reading.group_names.len(),
        feature_names: dataset.feature_names().collect(),
        categorical: dataset
            .columns()
            .iter()
            .filter_map(|column| Some((&*column.name, levels(column)?)))
            .collect(),
        ignored: &reading.ignored,
        dropped_rows: reading.dropped_rows,
        unmatched: &reading.unmatched,
        notes: reading.notes.iter().map(with_flags).collect(),
        findings: findings(loaded),
    }
}

fn findings(loaded: &Loaded) -> Vec<FindingEntry> {
    let findings = swarmsift::data::findings(loaded).into_iter();
    findings
        .map(|finding| FindingEntry {
            kind: finding.kind,
            message: with_flags(&finding.message),
        })
        .collect()
}

fn levels(column: &Column) -> Option<&[String]> {
    match &column.kind {
        ColumnKind::Categorical { levels } => Some(levels),
        ColumnKind::Numeric => None,
    }
}

fn class_counts(dataset: &Dataset) -> impl Iterator<Item = (&str, usize)> {
    let samples = dataset.samples();
    dataset
        .classes()
        .iter()
        .map(String::as_str)
        .zip(samples.targets().class_counts(0..samples.rows()))
}

fn target_quantiles(dataset: &Dataset) -> Option<[f64; 5]> {
    let mut sorted = dataset.samples().targets().response.clone()?;
    sorted.sort_unstable_by(f64::total_cmp);
    Some([0, 1, 2, 3, 4].map(|quarter| sorted[quarter * (sorted.len() - 1) / 4]))
}

fn target(loaded: &Loaded) -> Option<String> {
    let mut row = vec![loaded.reading.label.clone()];
    row.extend(target_quantiles(&loaded.dataset)?.map(short));
    Some(table(
        &["target", "least", "25%", "median", "75%", "greatest"],
        1,
        [row],
    ))
}

fn classes(dataset: &Dataset, limit: usize) -> String {
    let share = |rows| format!("{:.1}%", 100.0 * rows as f64 / dataset.samples().rows() as f64);
    let rows = class_counts(dataset)
        .take(limit)
        .map(|(class, rows)| vec![class.to_owned(), rows.to_string(), share(rows)]);
    table(&["class", "rows", "share"], 1, rows) + &rest(dataset.classes().len(), limit)
}

fn features(dataset: &Dataset, limit: usize) -> String {
    const MAX_LEVELS_SHOWN: usize = 4;
    let samples = dataset.samples();
    let mut summaries = vec![(f64::NAN, f64::NAN, 0_usize); samples.features().min(limit)];
    for row in 0..samples.rows() {
        for ((least, greatest, missing), &value) in summaries.iter_mut().zip(samples.row(row)) {
            (*least, *greatest) = (least.min(value), greatest.max(value));
            *missing += usize::from(value.is_nan());
        }
    }
    let rows = dataset
        .columns()
        .iter()
        .zip(summaries)
        .map(|(column, (least, greatest, missing))| {
            let content = match levels(column) {
                None => [least, greatest].map(short).join(" to "),
                Some(levels) => {
                    let more = if levels.len() > MAX_LEVELS_SHOWN { ", ..." } else { "" };
                    format!(
                        "{}: {}{more}",
                        count(levels.len(), "level"),
                        levels[..levels.len().min(MAX_LEVELS_SHOWN)].join(", ")
                    )
                }
            };
            vec![column.name.clone(), content, missing.to_string()]
        });
    table(&["feature", "values", "missing"], 2, rows) + &rest(dataset.columns().len(), limit)
}

/// At most six significant digits.
fn short(value: f64) -> String {
    let rounded: f64 = format!("{value:.5e}").parse().unwrap_or(value);
    if rounded == 0.0 || (1e-4..1e9).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

fn rest(total: usize, shown: usize) -> String {
    if total > shown {
        format!("\n... and {} more; --all lists them", total - shown)
    } else {
        String::new()
    }
}

fn bullets(title: &str, items: Vec<String>) -> String {
    if items.is_empty() {
        String::new()
    } else {
        format!("{title}:\n- {}", items.join("\n- "))
    }
}
