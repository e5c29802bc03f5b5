//! Joins a sample sheet, a table with a row for each sample, to the data by the samples' names.

use std::path::Path;

use foldhash::HashSet;
use indexmap::IndexSet;
use swarmsift_text::OptionRef;

use super::matching::{Matches, Rule, SAMPLE_RULES};
use super::open::open;
use super::{label, lookup};
use crate::cell::RawCell;
use crate::error::{Error, ErrorKind, Result, bail, quote, quote_first};
use crate::formats::Content;
use crate::keys::{GROUP, LABEL, LABEL_FILE, TRANSPOSE};
use crate::names;
use crate::options::{ColumnRef, ReadOptions};
use crate::reading::Unmatched;
use crate::table::{Annotation, DeclaredLabel, DeclaredType, RawTable};

/// Where a sample sheet is.
pub(super) struct SheetSource<'a> {
    pub path: &'a Path,
    pub worksheet: Option<ColumnRef>,
}

impl SheetSource<'_> {
    fn open(&self, has_header: bool, options: &ReadOptions) -> Result<RawTable> {
        let mut layout = ReadOptions {
            header: Some(has_header),
            sheet: self.worksheet.clone(),
            missing: options.missing.clone(),
            encoding: options.encoding.clone(),
            ..ReadOptions::default()
        };
        let mut sheet = open(self.path, &layout, Content::SampleSheet);
        // The sheet need not write numbers as the data does, so the data's decimal mark counts only where it is needed.
        if sheet.is_err() && options.decimal.is_some() {
            layout.decimal = options.decimal;
            sheet = open(self.path, &layout, Content::SampleSheet);
        }
        Ok(sheet?.table)
    }
}

/// Appends the sheet's label and group to the table, and points `options` at them.
///
/// The columns that `features` or the `include` option name are appended too. The others are kept beside the table.
pub(super) fn join(
    table: &mut RawTable,
    source: &SheetSource,
    options: &mut ReadOptions,
    features: &[&str],
) -> Result<Unmatched> {
    let mut sheet = source.open(true, options)?;
    let mut key = Key::find(table, &sheet, options)?;
    // A sheet whose header is a sample's row has no header.
    if (0..table.rows()).any(|row| table.text(row, key.in_data) == sheet.name(key.in_sheet)) {
        sheet = source.open(false, options)?;
        key = Key::find(table, &sheet, options)?;
    }
    let group = column_in_sheet(table, &sheet, options.group.as_ref(), GROUP)?;
    let label = match column_in_sheet(table, &sheet, options.label.as_ref(), LABEL)? {
        None if options.label.is_none() && options.label_file.is_none() => {
            guess_label(table, &sheet, &key, group, options)?
        }
        asked => asked,
    };
    let included = lookup::items(&sheet, &options.include);
    let is_feature = |&column: &usize| {
        let name = sheet.name(column);
        (features.contains(&name) || included.iter().any(|item| item.is_name(name)))
            && lookup::by_name(table, name).is_none()
    };
    let others = (0..sheet.width()).filter(|&column| ![label, group, Some(key.in_sheet)].contains(&Some(column)));
    let (features, others): (Vec<usize>, Vec<usize>) = others.partition(is_feature);

    let used: Vec<usize> = label.into_iter().chain(group).chain(features.iter().copied()).collect();
    let (sheet_rows, unmatched) = key.match_rows(table, &sheet, &used)?;
    table.headers[key.in_data].declared = DeclaredType::RowNames;
    let cells_of = |table: &mut RawTable, column| -> Vec<RawCell> {
        let cells = sheet_rows
            .iter()
            .map(|row| row.map_or(RawCell::MISSING, |row| sheet.cell(row, column)));
        cells.map(|cell| table.strings.adopt(cell, &sheet.strings)).collect()
    };
    for column in used {
        let cells = cells_of(table, column);
        let appended = table.append_overriding(sheet.name(column), cells)?;
        if Some(column) == label {
            table.designate_label(appended, "from the sample sheet");
            options.label = None;
        }
        if Some(column) == group {
            options.group = Some(appended.into());
        }
    }
    for column in others {
        let (name, cells) = (sheet.name(column).to_owned(), cells_of(table, column));
        if lookup::by_name(table, &name).is_none() {
            table.set_aside.push(name.clone());
        }
        table.sheet_columns.push(Annotation { name, cells });
    }
    Ok(unmatched)
}

/// The sheet's column that an option names. A name that only the data has stays with the data.
fn column_in_sheet(
    table: &RawTable,
    sheet: &RawTable,
    wanted: Option<&ColumnRef>,
    option: OptionRef,
) -> Result<Option<usize>> {
    let is_only_in_data = |name| lookup::by_name(sheet, name).is_none() && lookup::by_name(table, name).is_some();
    match wanted {
        Some(ColumnRef::Text(name)) if is_only_in_data(name) => Ok(None),
        Some(wanted) => lookup::one(sheet, wanted, option).map(Some),
        None => Ok(None),
    }
}

/// The sheet's label, unless only the data has a column with a label's name.
fn guess_label(
    table: &RawTable,
    sheet: &RawTable,
    key: &Key,
    group: Option<usize>,
    options: &ReadOptions,
) -> Result<Option<usize>> {
    let ignored = lookup::items(sheet, &options.ignore);
    let is_ignored = |column| ignored.iter().any(|item| item.is_name(sheet.name(column)));
    let taken: Vec<bool> = (0..sheet.width())
        .map(|column| column == key.in_sheet || Some(column) == group || is_ignored(column))
        .collect();
    let in_data = label::by_common_name(table, &vec![false; table.width()])?;
    let data_has_label = in_data.is_some_and(|column| label::is_candidate(table, column, options));
    if data_has_label && label::by_common_name(sheet, &taken)?.is_none() {
        return Ok(None);
    }
    let label = label::choose_in_sheet(sheet, options, &taken)?;
    if !lookup::items(sheet, &options.categorical)
        .iter()
        .any(|item| item.is_name(sheet.name(label.column)))
    {
        label::check(sheet, label, options)?;
    }
    Ok(Some(label.column))
}

/// The columns of the data and of the sheet that hold the samples' names.
struct Key {
    in_data: usize,
    in_sheet: usize,
}

/// A column that may hold the samples' names.
struct Candidate {
    column: usize,
    names: IndexSet<String>,
    /// It holds text, or has a name such as `id`. Other numbers match by chance, as row counters and ages do.
    is_name_like: bool,
    /// It is where sample names usually are: a first column, row names or a column with an ID's name.
    is_expected: bool,
    /// It is the index that R or pandas adds, which any two tables share.
    is_row_numbers: bool,
}

impl Candidate {
    /// The columns of `table` that could identify its rows.
    fn all_in(table: &RawTable) -> Vec<Self> {
        const ROWS_JUDGED: usize = 20;
        /// Among measurements, names stand at the start.
        const MAX_LEADING_COLUMNS: usize = 10;
        const MAX_CANDIDATES: usize = 100;
        let has_row_numbers = starts_with_row_numbers(table);
        let candidate = |column: usize| {
            let is_id = names::is_id(table.name(column));
            let has_text = table
                .column(column)
                .take(ROWS_JUDGED)
                .any(|cell| table.strings.is_text(cell));
            let is_expected = is_id || column == 0 || table.headers[column].declared == DeclaredType::RowNames;
            let is_leading = column < MAX_LEADING_COLUMNS && !table.is_transposed();
            if !(is_expected || has_text || (is_leading && table.has_no_fractions(column))) {
                return None;
            }
            let names = distinct_names(table, column);
            let is_name_like = is_id || has_text;
            let is_expected = is_expected || (has_row_numbers && column == 1 && names.len() == table.rows());
            (is_expected || names.len() > 2).then_some(Self {
                column,
                names,
                is_name_like,
                is_expected,
                is_row_numbers: has_row_numbers && column == 0,
            })
        };
        (0..table.width()).filter_map(candidate).take(MAX_CANDIDATES).collect()
    }
}

/// Whether the first column is an unnamed index that counts the rows from 0 or 1.
fn starts_with_row_numbers(table: &RawTable) -> bool {
    let counts_from = |start: u32| {
        let mut numbers = table.numbers(0).zip(start..);
        numbers.all(|(number, expected)| number == Some(expected.into()))
    };
    let header = &table.headers[0];
    header.declared == DeclaredType::RowNames && !header.named && (counts_from(0) || counts_from(1))
}

fn distinct_names(table: &RawTable, column: usize) -> IndexSet<String> {
    let cells: IndexSet<RawCell> = table.column(column).filter(|cell| !cell.is_missing()).collect();
    cells
        .into_iter()
        .map(|cell| table.strings.text(cell).into_owned())
        .collect()
}

fn as_strs(names: &IndexSet<String>) -> Vec<&str> {
    names.iter().map(String::as_str).collect()
}

impl Key {
    /// The pair of columns that share the most names.
    fn find(table: &RawTable, sheet: &RawTable, options: &ReadOptions) -> Result<Self> {
        let in_data = Candidate::all_in(table);
        let mut in_sheet = Candidate::all_in(sheet);
        let label = options
            .label
            .as_ref()
            .and_then(|label| lookup::one(sheet, label, LABEL).ok());
        // A sheet has about one row for each sample.
        in_sheet.retain(|key| Some(key.column) != label && (key.is_expected || key.names.len() * 2 > sheet.rows()));

        let best_under = |rules: &[Rule]| {
            let mut best = None;
            for data in &in_data {
                for key in &in_sheet {
                    let shared = Matches::new(&as_strs(&data.names), &as_strs(&key.names), rules).count();
                    let has_same_name =
                        table.headers[data.column].named && table.name(data.column) == sheet.name(key.column);
                    let is_name_like = data.is_name_like && key.is_name_like;
                    let is_complete = shared == table.rows() || shared == sheet.rows();
                    let is_credible = is_name_like
                        || (has_same_name && (key.is_expected || is_complete))
                        || (data.is_name_like && key.is_expected)
                        || (key.is_expected && table.headers[data.column].declared == DeclaredType::RowNames)
                        || (key.is_name_like && is_complete && !is_counter(&data.names));
                    // Row numbers are the key only if no other columns join most rows.
                    let joins_most = shared * 2 > table.rows().min(sheet.rows());
                    let joins_by_names = joins_most && !data.is_row_numbers && !key.is_row_numbers;
                    let merit = (is_name_like, joins_by_names, shared, has_same_name);
                    if shared > 0 && is_credible && best.as_ref().is_none_or(|(best, _)| merit > *best) {
                        best = Some((
                            merit,
                            Self {
                                in_data: data.column,
                                in_sheet: key.column,
                            },
                        ));
                    }
                }
            }
            best
        };
        // Rewritten names are slower to match, so they are tried only if equal ones leave most rows out.
        let best = match best_under(&[]) {
            Some(((true, _, shared, _), key)) if shared * 2 > table.rows().min(sheet.rows()) => Some(key),
            _ => best_under(SAMPLE_RULES).map(|(_, key)| key),
        };
        best.ok_or_else(|| no_shared_names(table, &in_data, &in_sheet, options))
    }

    /// The sheet's row for each row of the data. Rows of one sample must agree in the `used` columns.
    fn match_rows(
        &self,
        table: &mut RawTable,
        sheet: &RawTable,
        used: &[usize],
    ) -> Result<(Vec<Option<usize>>, Unmatched)> {
        let mut in_sheet: IndexSet<String> = IndexSet::new();
        let mut first_rows = Vec::new();
        for row in (0..sheet.rows()).filter(|&row| !sheet.cell(row, self.in_sheet).is_missing()) {
            let name = sheet.text(row, self.in_sheet);
            let (position, is_new) = in_sheet.insert_full(name.to_string());
            if is_new {
                first_rows.push(row);
            }
            let first = first_rows[position];
            if used
                .iter()
                .any(|&column| sheet.cell(row, column) != sheet.cell(first, column))
            {
                let (first, second) = (sheet.row_place(first), sheet.row_place(row));
                bail!("{first} and {second} disagree about the sample {}", quote(&name));
            }
        }
        let in_data = distinct_names(table, self.in_data);
        let (wanted, offered) = (as_strs(&in_data), as_strs(&in_sheet));
        let matches = Matches::new(&wanted, &offered, SAMPLE_RULES);
        table.notes.extend(matches.note(&wanted, &offered, "sample"));

        let mut unmatched = Unmatched::default();
        let mut sheet_rows = Vec::new();
        for row in 0..table.rows() {
            let name = table.text(row, self.in_data);
            let position = in_data.get_index_of(&*name).and_then(|index| matches.found[index]);
            if position.is_none() {
                unmatched.only_in_data.push(name.into_owned());
            }
            sheet_rows.push(position.map(|position| first_rows[position]));
        }
        let claimed: HashSet<usize> = matches.found.iter().flatten().copied().collect();
        let unclaimed = (0..offered.len()).filter(|position| !claimed.contains(position));
        unmatched.only_in_sheet = unclaimed.map(|position| offered[position].to_owned()).collect();
        Ok((sheet_rows, unmatched))
    }
}

/// Whether `names` are whole numbers in ascending order with none left out.
fn is_counter(names: &IndexSet<String>) -> bool {
    let numbers: Option<Vec<i64>> = names.iter().map(|name| name.parse().ok()).collect();
    numbers.is_some_and(|numbers| numbers.windows(2).all(|pair| pair[1].checked_sub(pair[0]) == Some(1)))
}

fn no_shared_names(table: &RawTable, in_data: &[Candidate], in_sheet: &[Candidate], options: &ReadOptions) -> Error {
    const MAX_EXAMPLES: usize = 3;
    let header: Vec<&str> = table.headers.iter().map(|header| header.name.as_str()).collect();
    let is_in_header =
        |key: &Candidate| key.is_name_like && Matches::new(&header, &as_strs(&key.names), SAMPLE_RULES).count() > 0;
    let examples = |candidates: &[Candidate]| {
        let names = candidates.iter().find(|candidate| candidate.is_name_like)?;
        Some(quote_first(&names.names, MAX_EXAMPLES))
    };
    let in_order = if options.label_file.is_none() && !matches!(table.label, DeclaredLabel::Column(..)) {
        format!("; labels in the samples' order go to {LABEL_FILE}")
    } else {
        String::new()
    };
    let text = match (examples(in_data), examples(in_sheet)) {
        _ if table.can_transpose(options) && in_sheet.iter().any(is_in_header) => {
            format!("the sample names are in the data's header, so its samples are in columns; pass {TRANSPOSE}")
        }
        (Some(data), Some(sheet)) => {
            format!("no column holds the data's sample names: the data has {data}, and the sheet has {sheet}")
        }
        (Some(data), None) => format!("no column holds the data's sample names, which are {data}{in_order}"),
        (None, _) => format!("the data has no column of sample names to join by{in_order}"),
    };
    Error::of_kind(ErrorKind::NoClasses, text)
}
