//! Turns a raw table into a labelled dataset.

use std::collections::BTreeMap;
use std::path::Path;

use ndarray::Array2;
use swarmsift_data::{Column, ColumnKind, Dataset, Targets, Task};

use super::class_filter::ClassFilter;
use super::faults::{self, Purpose};
use super::label::{self, Label};
use super::levels::Levels;
use super::numeric::{self, NonDetects};
use super::open::{NamedTable, open};
use super::roles::{self, ColumnOptions, Role};
use super::{companions, identifiers, target, transform};
use crate::cell::RawCell;
use crate::error::{Error, ErrorKind, MAX_NAMES_SHOWN, Result, bail, count, quote, quote_some};
use crate::formats::Content;
use crate::keys::{DELIMITER, GROUP, IGNORE, SHEET, TRANSPOSE};
use crate::names;
use crate::options::ReadOptions;
use crate::reading::{LeftOutReason, Loaded, Reading, RowPlaces, Unmatched};
use crate::side_columns::RawSideColumns;
use crate::table::{CellCounts, Container, DeclaredType, RawTable};

pub(crate) fn read(path: &Path, options: &ReadOptions) -> Result<Loaded> {
    let mut input = Input::open(path, options, Content::Measurements)?;
    let hints = input.hints();
    let with_hints = |error| hints.add_to(error);
    let mut targets = input.choose_targets().map_err(with_hints)?;
    // Keeping `1.10` apart from `1.1` slows the reading of text, so it is done only for files that may need it.
    if input.named.table.container == Container::DelimitedText && targets.has_fractional_codes(&input.named.table) {
        drop(input);
        input = Input::open(path, options, Content::Codes)?;
        targets = input.choose_targets()?;
    }
    input.into_dataset(targets).map_err(with_hints)
}

/// The dataset of a table that needs no other file.
pub(crate) fn from_table(named: NamedTable, options: ReadOptions) -> Result<Loaded> {
    let mut input = Input {
        named,
        options,
        unmatched: Unmatched::default(),
    };
    let targets = input.choose_targets()?;
    input.into_dataset(targets)
}

/// A table with the columns of its label file and sample sheet, at which `options` point.
struct Input {
    named: NamedTable,
    options: ReadOptions,
    unmatched: Unmatched,
}

/// The label, and the columns that the options single out.
struct TargetColumns {
    label: Label,
    chosen: ColumnOptions,
}

/// Advice that fits any error in a table, because the wrong table may have been read.
struct Hints {
    transpose: bool,
    other_sheets: Vec<String>,
}

impl Hints {
    fn add_to(&self, mut error: Error) -> Error {
        if self.transpose && error.kind != ErrorKind::NoClasses {
            error = error.map_text(|cause| format!("{cause}. If the samples are in columns, pass {TRANSPOSE}"));
        }
        if !self.other_sheets.is_empty() {
            let others = quote_some(&self.other_sheets);
            error = error
                .map_text(|cause| format!("{cause}. If the data is on another sheet ({others}), name it with {SHEET}"));
        }
        error
    }
}

impl TargetColumns {
    /// Whether the label, the group or a column given as categorical has codes such as `1.1`.
    fn has_fractional_codes(&self, table: &RawTable) -> bool {
        const MAX_UNDECLARED_CODES: usize = 100;
        (0..table.width()).any(|column| {
            let is_coded = table.headers[column].declared == DeclaredType::Categorical
                || Some(column) == self.chosen.group
                || (column == self.label.column && table.distinct(column, MAX_UNDECLARED_CODES) < MAX_UNDECLARED_CODES);
            is_coded && !table.has_no_fractions(column)
        })
    }
}

impl Input {
    fn open(path: &Path, options: &ReadOptions, content: Content) -> Result<Self> {
        let mut named = open(path, options, content)?;
        let mut options = options.clone();
        let unmatched = companions::add_to(&mut named, path, &mut options, content, &[])?;
        Ok(Self {
            named,
            options,
            unmatched,
        })
    }

    fn hints(&self) -> Hints {
        let (table, options) = (&self.named.table, &self.options);
        let starts_with_genes =
            names::is_gene_id(table.name(0)) || names::is_among(table.name(0), &["geneid", "idref"]);
        let is_sheet_open = options.sheet.is_none() && options.sample_sheet.is_none();
        Hints {
            transpose: starts_with_genes && table.can_transpose(options),
            other_sheets: if is_sheet_open {
                table.other_sheets.clone()
            } else {
                Vec::new()
            },
        }
    }

    fn choose_targets(&mut self) -> Result<TargetColumns> {
        let (table, options) = (&mut self.named.table, &self.options);
        if table.width() == 1 {
            let mut text = "the file has a single column, but a label and a feature are needed".to_owned();
            if table.container == Container::DelimitedText {
                text += &match options.delimiter.map(<&str>::from) {
                    Some(given) => format!("; the delimiter that was given, {given}, does not split its lines"),
                    None => format!("; is {DELIMITER} needed?"),
                };
            }
            return Err(Error::new(text));
        }
        let chosen = ColumnOptions::resolve(table, options)?;
        let mut taken = chosen.ignored.clone();
        if let Some(group) = chosen.group {
            taken[group] = true;
        }
        let label = label::choose(table, options, &taken)?;
        if taken[label.column] {
            let option = if chosen.ignored[label.column] { IGNORE } else { GROUP };
            bail!(
                "{} is the label, so it cannot also be given to {option}",
                quote(table.name(label.column))
            );
        }
        table.notes.splice(..0, label::alternatives(table, label, &taken));
        Ok(TargetColumns { label, chosen })
    }

    fn into_dataset(self, TargetColumns { label, chosen }: TargetColumns) -> Result<Loaded> {
        let Self {
            named: NamedTable { mut table, repeats },
            options,
            unmatched,
        } = self;
        let dropped_rows = keep_labelled_rows(&mut table, label, &options)?;
        let task = label::check(&table, label, &options)?;
        if task.is_classification() {
            target::note_doubtful_classes(&mut table, label.column, &options);
        }
        let cell_counts = table.cell_counts();

        let mut errors = Vec::new();
        let targets = match task {
            Task::Classification => encode_labels(&mut table, label.column, cell_counts[label.column], &options)
                .map(|Encoded { names, codes }| (Targets::of_classes(codes, names.len()), names)),
            Task::Regression => {
                target::read(&mut table, label.column, &options).map(|values| (Targets::continuous(values), Vec::new()))
            }
        };
        let targets = collect_error(targets, &mut errors);
        let groups = chosen
            .group
            .and_then(|group| collect_error(encode_groups(&mut table, group, &options), &mut errors));
        let mut features = Features::default();
        let mut left_out = Vec::new();
        for (column, &counts) in cell_counts.iter().enumerate() {
            if column == label.column || Some(column) == chosen.group {
                continue;
            }
            let added = roles::role_of(&table, column, counts, &chosen, &options).and_then(|role| match role {
                Role::Numeric => features.add_numeric(&mut table, column, counts, &options),
                Role::Categorical => features.add_categorical(&mut table, column, &options),
                Role::LeftOut(reason) => {
                    left_out.push((column, reason));
                    Ok(())
                }
            });
            collect_error(added, &mut errors);
        }
        let Some((targets, classes)) = targets.filter(|_| errors.is_empty()) else {
            return Err(Error::list(errors, "column"));
        };
        let non_detect_values = features.finish_numbers(&mut table, &options)?;

        let (group_names, groups) = groups.map(|groups| (groups.names, groups.codes)).unzip();
        let spare_columns = left_out.iter().map(|&(column, _)| column);
        let reading = Reading {
            format: table.format.clone(),
            label: table.name(label.column).to_owned(),
            label_reason: label.reason,
            group: chosen.group.map(|group| table.name(group).to_owned()),
            group_names: group_names.unwrap_or_default(),
            row_names: identifiers::row_names(&table, &cell_counts, spare_columns),
            ignored: left_out
                .iter()
                .map(|&(column, _)| table.name(column).to_owned())
                .collect(),
            ignored_reasons: left_out.iter().map(|&(_, reason)| reason).collect(),
            dropped_rows,
            unmatched,
            transform: options.transform,
            notes: table.take_notes(),
            unnamed_columns: table.unnamed_columns(),
            row_places: RowPlaces::of(&table),
            non_detect_values,
            repeats,
            side_columns: side_columns(&mut table, &left_out),
        };
        if features.kinds.is_empty() {
            let left_out = reading.left_out(MAX_NAMES_SHOWN).unwrap_or_default();
            bail!(
                "no feature is left beside the label {}. {left_out}",
                quote(&reading.label)
            );
        }
        let (values, columns) = features.into_matrix(table);
        let dataset = Dataset::with_targets(values, columns, targets.with_groups(groups), classes)
            .map_err(|error| Error::new(error.to_string()))?;
        Ok(Loaded { dataset, reading })
    }
}

fn side_columns(table: &mut RawTable, left_out: &[(usize, LeftOutReason)]) -> RawSideColumns {
    /// A wide table may have thousands of ignored measurements, which are not worth a copy.
    const MAX_IGNORED_COLUMNS: usize = 100;
    let ignored = left_out
        .iter()
        .filter(|(_, reason)| *reason == LeftOutReason::Ignored)
        .count();
    let describes_rows = |reason| match reason {
        LeftOutReason::Empty | LeftOutReason::UnassignedReads => false,
        LeftOutReason::Ignored => ignored <= MAX_IGNORED_COLUMNS,
        _ => true,
    };
    let columns = left_out.iter().filter(|&&(_, reason)| describes_rows(reason));
    RawSideColumns::take_from(table, columns.map(|&(column, _)| column))
}

/// Moves an error to `errors`, so that the user hears of all bad columns at once.
fn collect_error<T>(result: Result<T>, errors: &mut Vec<Error>) -> Option<T> {
    result.map_err(|error| errors.push(error)).ok()
}

/// Drops the rows with no label and those of unwanted classes, and returns how many had no label.
fn keep_labelled_rows(table: &mut RawTable, label: Label, options: &ReadOptions) -> Result<usize> {
    let mut keep: Vec<bool> = table.column(label.column).map(|cell| !cell.is_missing()).collect();
    let unlabelled = keep.iter().filter(|&&kept| !kept).count();
    if let Some(filter) = ClassFilter::new(table, label.column, options) {
        filter.check_names()?;
        let unwanted = filter.unwanted_rows(table, label.column);
        for &row in &unwanted.rows {
            keep[row] = false;
        }
        if !keep.contains(&true) {
            bail!("no row is left once the classes {} are left out", unwanted.classes);
        }
        if !unwanted.rows.is_empty() {
            let kept_rows = (0..table.rows()).filter(|&row| keep[row]);
            let mut labels = kept_rows.map(|row| table.cell(row, label.column));
            if let Some(only) = labels.next().filter(|&first| labels.all(|cell| cell == first)) {
                bail!(
                    "with {} left out, the label's only value is {}, but two classes are needed",
                    unwanted.classes,
                    quote(&table.strings.text(only))
                );
            }
            table.notes.push(format!(
                "Left out {} of {}.",
                count(unwanted.rows.len(), "row"),
                unwanted.classes
            ));
        }
    }
    // With no label at all, the rows stay for the error to look at.
    if keep.contains(&true) {
        table.retain_rows(&keep);
    }
    Ok(unlabelled)
}

/// A label or a group: the names of its levels, and each row's code.
struct Encoded {
    names: Vec<String>,
    codes: Vec<u32>,
}

/// No cell of the column may be missing.
fn encode(table: &mut RawTable, column: usize, options: &ReadOptions) -> Result<Encoded> {
    let mut levels = Levels::of(table, column, options)?;
    table.notes.append(&mut levels.notes);
    let codes = table.column(column).filter_map(|cell| levels.code(cell)).collect();
    Ok(Encoded {
        names: levels.names,
        codes,
    })
}

fn encode_labels(table: &mut RawTable, column: usize, counts: CellCounts, options: &ReadOptions) -> Result<Encoded> {
    if table.headers[column].declared != DeclaredType::Categorical {
        roles::check_not_mixed(table, column, counts, Purpose::Label, options)?;
    }
    if counts.texts == 0 && counts.needs_conversion {
        for row in 0..table.rows() {
            faults::check_range(table, row, column)?;
        }
    }
    let labels = encode(table, column, options)?;
    if let [only] = &labels.names[..] {
        bail!(
            "the label {} has a single class, {}",
            quote(table.name(column)),
            quote(only)
        );
    }
    Ok(labels)
}

fn encode_groups(table: &mut RawTable, column: usize, options: &ReadOptions) -> Result<Encoded> {
    if let Some(row) = table.column(column).position(RawCell::is_missing) {
        bail!(
            "{} is empty, but {GROUP} needs a group for every row",
            table.place(row, column)
        );
    }
    let groups = encode(table, column, options)?;
    if groups.names.len() < 2 {
        let (name, found) = (quote(table.name(column)), count(groups.names.len(), "group"));
        bail!("{GROUP} {name} has {found}, so nothing can be held out");
    }
    Ok(groups)
}

/// The feature columns so far. Adding one turns its cells into plain numbers or level codes.
#[derive(Default)]
struct Features {
    kinds: Vec<(usize, ColumnKind)>,
    non_detects: Vec<NonDetects>,
}

impl Features {
    fn add_numeric(
        &mut self,
        table: &mut RawTable,
        column: usize,
        counts: CellCounts,
        options: &ReadOptions,
    ) -> Result<()> {
        if counts.needs_conversion {
            self.non_detects
                .extend(numeric::convert(table, column, Purpose::Feature, options)?);
        }
        self.kinds.push((column, ColumnKind::Numeric));
        Ok(())
    }

    fn add_categorical(&mut self, table: &mut RawTable, column: usize, options: &ReadOptions) -> Result<()> {
        let mut levels = Levels::of(table, column, options)?;
        table.notes.append(&mut levels.notes);
        let width = table.width();
        for cell in table.cells.iter_mut().skip(column).step_by(width) {
            *cell = levels
                .code(*cell)
                .map_or(RawCell::MISSING, |code| RawCell::number(code.into()));
        }
        self.kinds
            .push((column, ColumnKind::Categorical { levels: levels.names }));
        Ok(())
    }

    /// Applies the transform and fills in the non-detects. Returns the value that they got, by feature name.
    fn finish_numbers(&self, table: &mut RawTable, options: &ReadOptions) -> Result<BTreeMap<String, f64>> {
        if let Some(transform) = options.transform {
            let numeric = self.kinds.iter().filter(|(_, kind)| *kind == ColumnKind::Numeric);
            let columns: Vec<usize> = numeric.map(|&(column, _)| column).collect();
            transform::apply(table, &columns, transform)?;
        }
        let mut values = BTreeMap::new();
        for non_detects in &self.non_detects {
            let value = non_detects.value_below_column(table, options.transform.is_some());
            non_detects.fill(table, value);
            values.insert(table.name(non_detects.column).to_owned(), value);
        }
        table.notes.extend(numeric::non_detect_note(table, &self.non_detects));
        Ok(values)
    }

    fn into_matrix(self, mut table: RawTable) -> (Array2<f64>, Vec<Column>) {
        let (kept, kinds): (Vec<usize>, Vec<ColumnKind>) = self.kinds.into_iter().unzip();
        table.retain_columns(&kept);
        let shape = (table.rows(), table.width());
        // A cell is as large as an `f64`, so this reuses the table's memory.
        let mut values: Vec<f64> = table.cells.into_iter().map(RawCell::as_f64).collect();
        values.shrink_to_fit();
        let values = Array2::from_shape_vec(shape, values).expect("a table has a cell for each row and column");
        let columns = table.headers.into_iter().zip(kinds);
        (
            values,
            columns
                .map(|(header, kind)| Column {
                    name: header.name,
                    kind,
                })
                .collect(),
        )
    }
}
