//! Files that hold only labels, in the order of the samples: GenePattern's CLS, or a plain list.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use super::gct;
use super::source::Source;
use crate::error::{Result, bail, count};
use crate::formats::detect::check_is_file;
use crate::table::RawTable;

/// `x.cls`, if it lies beside the GCT file `x.gct` or `x.gct.gz`.
pub(crate) fn companion_of(path: &Path, table: &RawTable) -> Option<PathBuf> {
    let candidates = [
        path.with_extension("cls"),
        path.with_extension("").with_extension("cls"),
    ];
    let gzipped = path.extension().is_some_and(|extension| extension == "gz");
    let companion = &candidates[usize::from(gzipped)];
    (table.format.starts_with(gct::NAME) && companion.is_file()).then(|| companion.clone())
}

pub(super) fn is_cls(lines: &[String]) -> bool {
    matches!(lines, [counts, names, ..] if cls_counts(counts).is_some() && names.starts_with('#'))
}

/// The numbers of samples and of classes.
fn cls_counts(line: &str) -> Option<(usize, usize)> {
    match line.split_whitespace().collect::<Vec<_>>()[..] {
        [samples, classes, "1"] => Some((samples.parse().ok()?, classes.parse().ok()?)),
        _ => None,
    }
}

/// The label of each row of `table`. The file may also have labels for the samples that were ignored.
pub(crate) fn read(path: &Path, table: &RawTable, encoding: Option<&str>) -> Result<Vec<String>> {
    /// A CLS file's two lines of counts and names, and one to show that a list is too long.
    const SPARE_LINES: usize = 3;
    check_is_file(path)?;
    let all_samples = table.rows() + table.ignored_samples.len();
    let source = Source::open(path, encoding)?;
    let lines = source
        .lines()?
        .take(all_samples + SPARE_LINES)
        .map(|line| Ok(line?.1.trim().to_owned()));
    let lines: Vec<String> = lines.collect::<Result<_>>()?;
    let is_cut = lines.len() == all_samples + SPARE_LINES;
    let mut labels = match &lines[..] {
        [kind, profiles @ ..] if kind.starts_with("#numeric") => match profiles {
            [_name, values] => split_line(values)?,
            _ => bail!("a numeric CLS file must hold one profile: a line with its name, and a line of values"),
        },
        _ if is_cls(&lines) => cls_labels(&lines)?,
        [line] if all_samples > 1 => split_line(line)?,
        _ => lines,
    };
    let has_title = labels
        .split_first()
        .is_some_and(|(first, rest)| !rest.contains(first) && first.parse::<f64>().is_err());
    if has_title && [all_samples, table.rows()].contains(&(labels.len() - 1)) {
        labels.remove(0);
    }
    match labels.len() {
        found if found == all_samples => Ok(table.without_ignored_samples(labels)),
        found if found == table.rows() => Ok(labels),
        found => {
            let found = count(if is_cut { source.filled_lines } else { found }, "label");
            bail!(
                "the file has {found}, but the data has {}",
                count(all_samples, "sample")
            )
        }
    }
}

/// The labels on one line, which tabs, commas, semicolons or spaces set apart.
fn split_line(line: &str) -> Result<Vec<String>> {
    let delimiter = b"\t,;"
        .iter()
        .copied()
        .find(|delimiter| line.as_bytes().contains(delimiter));
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter.unwrap_or(b' '))
        .from_reader(line.as_bytes());
    let labels = reader
        .headers()?
        .iter()
        .filter(|label| delimiter.is_some() || !label.is_empty());
    Ok(labels.map(|label| label.trim().to_owned()).collect())
}

fn cls_labels(lines: &[String]) -> Result<Vec<String>> {
    let names: Vec<&str> = lines[1][1..].split_whitespace().collect();
    let labels: Vec<&str> = lines[2..].iter().flat_map(|line| line.split_whitespace()).collect();
    let classes: IndexSet<&str> = labels.iter().copied().collect();
    if cls_counts(&lines[0]) != Some((labels.len(), classes.len())) {
        bail!(
            "the first line does not agree with the {} labels of {} classes below it",
            labels.len(),
            classes.len()
        );
    }
    // Some programs match names to codes by number, others by first appearance. Codes stay where those two differ.
    let count_from = |first: usize| {
        classes
            .iter()
            .zip(first..)
            .all(|(code, number)| code.parse() == Ok(number))
    };
    let are_names = classes.iter().all(|code| names.contains(code));
    let in_order = names.len() == classes.len() && (count_from(0) || (count_from(1) && !are_names));
    let name_of = |label| match classes.get_index_of(label) {
        Some(class) if in_order => names[class],
        _ => label,
    };
    Ok(labels.iter().map(|&label| name_of(label).to_owned()).collect())
}
