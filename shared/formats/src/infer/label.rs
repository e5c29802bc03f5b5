//! Which column is the label, and whether it can be one.

use foldhash::HashSet;
use swarmsift_data::Task;

use super::lookup;
use super::target::LabelValues;
use crate::error::{Error, ErrorKind, Result, bail, quote, quote_some};
use crate::keys::{IGNORE, LABEL, LABEL_FILE, SAMPLE_SHEET, TASK, TRANSPOSE};
use crate::names;
use crate::options::{ReadOptions, TaskChoice};
use crate::table::{Container, DeclaredLabel, DeclaredType, RawTable};

/// The label's column.
#[derive(Clone, Copy)]
pub(super) struct Label {
    pub column: usize,
    /// Why it was taken, in a few words.
    pub reason: &'static str,
    guess: Option<Guess>,
}

/// What a guess at the label rests on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Guess {
    Name,
    Position,
    OnlyCandidate,
}

/// Chooses the label. `taken` marks the columns that other options have claimed.
pub(super) fn choose(table: &RawTable, options: &ReadOptions, taken: &[bool]) -> Result<Label> {
    let stated = |column, reason| {
        Ok(Label {
            column,
            reason,
            guess: None,
        })
    };
    if let Some(wanted) = &options.label {
        return stated(lookup::one(table, wanted, LABEL)?, "as asked");
    }
    match &table.label {
        DeclaredLabel::Column(column, reason) if !taken[*column] => return stated(*column, reason),
        DeclaredLabel::NoSingleClass(reason) => {
            return Err(no_label(
                table,
                None,
                &format!("the file has no single class: {reason}"),
                options,
            ));
        }
        DeclaredLabel::Among(annotations) => return choose_among(table, annotations, options, taken),
        _ => {}
    }
    if let Some(column) = by_common_name(table, taken)? {
        return guessed(table, column, Guess::Name, options);
    }
    let Some(last) = free_columns(table, taken).next_back() else {
        bail!("no column is left to be the label")
    };
    // The last row of an expression table is a gene, however few values it has.
    if table.is_transposed() && !table.column(last).any(|cell| table.strings.is_text(cell)) {
        return Err(labels_are_elsewhere(table, options));
    }
    if names::is_numbered_label(table.name(last)) {
        let labels = free_columns(table, taken).filter(|&column| names::is_numbered_label(table.name(column)));
        let labels: Vec<&str> = labels.map(|column| table.name(column)).collect();
        if labels.len() > 1 {
            bail!(
                "the file has no single class: {} all look like labels; \
                 name one with {LABEL}, and leave out the others with {IGNORE}",
                quote_some(labels)
            );
        }
    }
    guessed(table, last, Guess::Position, options)
}

/// Chooses the label in a sample sheet, where the order of the columns says nothing.
pub(super) fn choose_in_sheet(sheet: &RawTable, options: &ReadOptions, taken: &[bool]) -> Result<Label> {
    if matches!(sheet.label, DeclaredLabel::Unknown)
        && by_common_name(sheet, taken)?.is_none()
        && let Some(column) = only_candidate(sheet, free_columns(sheet, taken), options)?
    {
        return guessed(sheet, column, Guess::OnlyCandidate, options);
    }
    choose(sheet, options, taken)
}

/// Chooses the label among the samples' annotations.
fn choose_among(table: &RawTable, annotations: &[usize], options: &ReadOptions, taken: &[bool]) -> Result<Label> {
    let mut excluded = vec![true; table.width()];
    for &column in annotations {
        excluded[column] = taken[column];
    }
    if let Some(column) = by_common_name(table, &excluded)?.filter(|&column| is_candidate(table, column, options)) {
        return guessed(table, column, Guess::Name, options);
    }
    match only_candidate(table, free_columns(table, &excluded), options)? {
        Some(column) => guessed(table, column, Guess::OnlyCandidate, options),
        None => Err(labels_are_elsewhere(table, options)),
    }
}

fn free_columns(table: &RawTable, taken: &[bool]) -> impl DoubleEndedIterator<Item = usize> {
    (0..table.width()).filter(move |&column| {
        !taken[column] && table.headers[column].declared != DeclaredType::RowNames && !table.is_margin(column)
    })
}

/// The one of `columns` that could be the label. It is an error if several could.
fn only_candidate(
    table: &RawTable,
    columns: impl Iterator<Item = usize>,
    options: &ReadOptions,
) -> Result<Option<usize>> {
    let candidates: Vec<usize> = columns.filter(|&column| is_candidate(table, column, options)).collect();
    if candidates.len() > 1 {
        let names = quote_some(candidates.iter().map(|&column| table.name(column)));
        bail!("the label could be {names}; name one with {LABEL}");
    }
    Ok(candidates.first().copied())
}

/// Accepts a guess, unless it would cost most of the rows.
fn guessed(table: &RawTable, column: usize, guess: Guess, options: &ReadOptions) -> Result<Label> {
    let reason = match guess {
        Guess::Name => "by its name",
        Guess::Position => "the last column",
        Guess::OnlyCandidate if options.task == TaskChoice::Regression => "the only continuous column",
        Guess::OnlyCandidate => "the only column of classes",
    };
    let label = Label {
        column,
        reason,
        guess: Some(guess),
    };
    if table.is_mostly_missing(column) {
        check(table, label, options)?;
        let name = quote(table.name(column));
        let cause = format!("{name} ({reason}) is empty in most rows, so it is not assumed to be the label");
        return Err(no_label(table, None, &cause, options));
    }
    Ok(label)
}

/// The column with a name such as `class` or `diagnosis`.
pub(super) fn by_common_name(table: &RawTable, taken: &[bool]) -> Result<Option<usize>> {
    let is_coordinate = |column| {
        table.name(column).eq_ignore_ascii_case("y")
            && lookup::by_name(table, "x").is_some()
            && (column + 1 < table.width() || !holds_classes(table, column))
    };
    let ranked: Vec<(usize, usize)> = (0..table.width())
        .filter(|&column| !taken[column] && table.headers[column].named)
        .filter_map(|column| Some((names::label_rank(table.name(column))?, column)))
        .filter(|&(_, column)| !is_coordinate(column))
        .collect();
    let Some(&(best_rank, first)) = ranked.iter().min() else {
        return Ok(None);
    };
    let best: Vec<usize> = ranked
        .iter()
        .filter(|&&(rank, _)| rank == best_rank)
        .map(|&(_, column)| column)
        .collect();
    if best.len() == 1 {
        return Ok(Some(first));
    }
    Ok(Some(
        only_candidate(table, best.into_iter(), &ReadOptions::default())?.unwrap_or(first),
    ))
}

/// The task that the label sets. It refuses a label that is neither a set of classes nor a continuous target.
pub(super) fn check(table: &RawTable, label: Label, options: &ReadOptions) -> Result<Task> {
    let (column, name) = (label.column, quote(table.name(label.column)));
    let values = LabelValues::of(table, column);
    let objection = match (options.task, &values) {
        (TaskChoice::Regression, _) => return Ok(Task::Regression),
        (_, LabelValues::Classes) | (TaskChoice::Classification, LabelValues::Continuous { .. }) => {
            return Ok(Task::Classification);
        }
        (
            _,
            LabelValues::Continuous {
                could_be_codes: true, ..
            },
        ) if options.prefers_classes => {
            return Ok(Task::Classification);
        }
        (_, LabelValues::Continuous { .. }) if !is_doubtful_target(table, label) => return Ok(Task::Regression),
        (_, LabelValues::Continuous { distinct, rows, .. }) => format!(
            "is not assumed to be the label: it looks continuous, with {distinct} different values in {rows} rows \
             ({} takes it as the target)",
            TASK.with("regression")
        ),
        (_, LabelValues::Unusable(objection)) => format!("cannot be the label: {objection}"),
    };
    let cause = format!("{name} ({}) {objection}", label.reason);
    Err(no_label(table, Some(column), &cause, options))
}

/// Whether a continuous column was taken only for being the last, in a table that speaks against that: another column
/// looks like classes, or it is one of a series of measurements, or the rows are genes.
fn is_doubtful_target(table: &RawTable, label: Label) -> bool {
    let column = label.column;
    let stem = |column| {
        table
            .name(column)
            .trim_end_matches(|letter: char| !letter.is_alphabetic())
    };
    let is_in_series =
        || table.headers[column].named && (0..column).any(|other| stem(other).eq_ignore_ascii_case(stem(column)));
    label.guess == Some(Guess::Position)
        && (likely_columns(table, |other| other != column, 1).is_some()
            || is_in_series()
            || names::is_gene_id(table.name(0)))
}

/// Whether a column could be taken for the label without being named.
pub(super) fn is_candidate(table: &RawTable, column: usize, options: &ReadOptions) -> bool {
    match LabelValues::of(table, column) {
        LabelValues::Classes => options.task != TaskChoice::Regression,
        LabelValues::Continuous { .. } => options.task == TaskChoice::Regression,
        LabelValues::Unusable(_) => false,
    }
}

fn holds_classes(table: &RawTable, column: usize) -> bool {
    matches!(LabelValues::of(table, column), LabelValues::Classes)
}

/// A sentence on the other columns that could be the label, if it is only a guess.
pub(super) fn alternatives(table: &RawTable, label: Label, taken: &[bool]) -> Option<String> {
    const MAX_SHOWN: usize = 3;
    let guess = label.guess?;
    // A column with a label's name is in doubt only beside another.
    let is_rival = |column: usize| {
        column != label.column
            && !taken[column]
            && (guess == Guess::Position || names::label_rank(table.name(column)).is_some())
    };
    let likely = likely_columns(table, is_rival, MAX_SHOWN)?;
    Some(format!(
        "The label is a guess; if it is wrong, name it with {LABEL}. Other likely columns: {likely}."
    ))
}

/// Describes up to `limit` of the columns that pass `is_eligible` and could be a label, the likeliest first.
fn likely_columns(table: &RawTable, is_eligible: impl Fn(usize) -> bool, limit: usize) -> Option<String> {
    const MAX_CLASSES: usize = 30;
    /// A label is nearly always at one end of a wide table.
    const COLUMNS_AT_EACH_END: usize = 500;
    const SAMPLED_ROWS: usize = 1000;
    let width = table.width();
    // An odd step meets both classes where they alternate.
    let step = (table.rows() / SAMPLED_ROWS) | 1;
    let mut ranked = Vec::new();
    for column in (0..width).filter(|&column| column.min(width - column) < COLUMNS_AT_EACH_END && is_eligible(column)) {
        let mut seen = HashSet::default();
        let sample = (0..table.rows()).step_by(step).map(|row| table.cell(row, column));
        let classes = sample
            .filter(|&cell| !cell.is_missing() && seen.insert(cell))
            .take(MAX_CLASSES + 1)
            .count();
        if (2..=MAX_CLASSES).contains(&classes) {
            let has_other_name = names::label_rank(table.name(column)).is_none();
            let is_numeric = !seen.iter().any(|&cell| table.strings.is_text(cell));
            ranked.push(((has_other_name, is_numeric, column != 0, classes), column));
        }
    }
    ranked.sort_unstable();
    let describe = |column| {
        format!(
            "{} (column {column}, {} values)",
            quote(table.name(column)),
            table.distinct(column, usize::MAX)
        )
    };
    let likely = ranked
        .into_iter()
        .map(|(_, column)| column)
        .filter(|&column| holds_classes(table, column));
    let likely: Vec<String> = likely.take(limit).map(describe).collect();
    (!likely.is_empty()).then(|| likely.join(", "))
}

/// An error with this cause, which names the columns other than `refused` that could be the label.
fn no_label(table: &RawTable, refused: Option<usize>, cause: &str, options: &ReadOptions) -> Error {
    const MAX_SHOWN: usize = 6;
    // Labels from another file are no column's to replace.
    if options.label_file.is_some() {
        return Error::of_kind(ErrorKind::NoClasses, cause);
    }
    if let Some(likely) = likely_columns(table, |column| Some(column) != refused, MAX_SHOWN) {
        let advice = match options.label {
            None => format!("name the label with {LABEL}"),
            Some(_) => "name another".to_owned(),
        };
        return Error::new(format!("{cause}; {advice}; likely columns are {likely}"));
    }
    if table.container == Container::Memory {
        return Error::of_kind(ErrorKind::NoClasses, cause);
    }
    let mut text = format!("{cause}; no column looks like a class");
    if options.sample_sheet.is_none() {
        if table.can_transpose(options) {
            text += &format!(". If the samples are in columns, pass {TRANSPOSE}");
        }
        text += &format!(". If the labels are in another file, give it to {SAMPLE_SHEET} or {LABEL_FILE}");
    }
    Error::of_kind(ErrorKind::NoClasses, text)
}

/// The error for a table that holds only measurements.
fn labels_are_elsewhere(table: &RawTable, options: &ReadOptions) -> Error {
    let mut text = "the samples have no labels; ".to_owned();
    if options.sample_sheet.is_none() {
        let sheets = match &table.other_sheets[..] {
            [] => String::new(),
            others => format!(" (a file, or the worksheet {})", quote_some(others)),
        };
        text += &format!("give them with {SAMPLE_SHEET}{sheets} or {LABEL_FILE}, or ");
    }
    let holder = if table.is_transposed() { "row" } else { "column" };
    Error::of_kind(ErrorKind::NoClasses, format!("{text}name their {holder} with {LABEL}"))
}
