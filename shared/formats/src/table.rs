//! The raw table that every format yields: cells and headers, with no meaning given to them yet.

use std::borrow::Cow;

use foldhash::HashSet;
use swarmsift_data::MAX_MAGNITUDE;
use swarmsift_text::Message;

use crate::cell::{RawCell, StringPool, normalize};
use crate::error::{Result, bail, quote};
use crate::limits;
use crate::options::ReadOptions;

/// What the file itself says about a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DeclaredType {
    #[default]
    Unknown,
    Numeric,
    Categorical,
    /// Row names: an index, or the sample names by which a sample sheet was joined.
    RowNames,
    Dates,
    NotAnInput,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ColumnHeader {
    pub name: String,
    /// False where the name is one that we made up.
    pub named: bool,
    pub declared: DeclaredType,
}

impl ColumnHeader {
    pub fn new(name: &str, declared: DeclaredType) -> Self {
        let name = normalize(name).into_owned();
        Self {
            named: !name.is_empty(),
            name,
            declared,
        }
    }
}

/// What the file itself says about its label.
#[derive(Clone, Debug, Default)]
pub(crate) enum DeclaredLabel {
    #[default]
    Unknown,
    /// This column, for this reason.
    Column(usize, &'static str),
    /// No column can be assumed to be the label, for this reason.
    NoSingleClass(String),
    /// One of these annotations of the samples, if any: the other columns are measurements.
    Among(Vec<usize>),
}

impl DeclaredLabel {
    /// What follows from the file marking these columns as its outputs.
    pub fn of(columns: &[usize]) -> Self {
        match columns {
            [] => Self::Unknown,
            [column] => Self::Column(*column, "as the file designates"),
            _ => Self::NoSingleClass(format!("it marks {} columns as outputs", columns.len())),
        }
    }
}

/// Where the table's rows stand in the file.
#[derive(Debug, Default)]
pub(crate) enum Origin {
    /// A binary format: rows are counted from 1.
    #[default]
    Rows,
    Lines,
    /// The file has a sample in each column, and the table's first column holds their names.
    Transposed {
        line_of_column: Vec<u32>,
    },
}

/// How many of a column's cells hold numbers, and how many other text.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct CellCounts {
    pub numbers: u32,
    pub texts: u32,
    /// Some cell is neither missing nor a plain number within the range that a dataset allows.
    pub needs_conversion: bool,
}

/// What holds the table, as far as that decides which options can help.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Container {
    DelimitedText,
    Workbook,
    /// The caller has chosen the features, so none is left out for looking like an ID or being empty.
    Memory,
    #[default]
    Other,
}

/// A named list of cells that is kept beside the table. Its texts are in the table's pool.
#[derive(Clone, Debug)]
pub(crate) struct Annotation {
    pub name: String,
    pub cells: Vec<RawCell>,
}

/// Cells in rows and columns, with what the file says about them.
#[derive(Debug, Default)]
pub(crate) struct RawTable {
    pub format: String,
    pub headers: Vec<ColumnHeader>,
    /// Row after row.
    pub cells: Vec<RawCell>,
    pub strings: StringPool,
    /// Each row's line, or other number, in the file.
    pub row_numbers: Vec<u32>,
    pub origin: Origin,
    pub label: DeclaredLabel,
    /// A column that the file never mentions is all zeros.
    pub sparse: bool,
    pub container: Container,
    /// Named parts of the file that are not in the table: other variables, or columns set aside before transposing.
    pub set_aside: Vec<String>,
    /// The other columns of the sample sheet, with a cell for each row.
    pub sheet_columns: Vec<Annotation>,
    /// The columns that described the features of a transposed file, with a cell for each column after the first.
    pub feature_annotations: Vec<Annotation>,
    /// The samples of a transposed file that the `ignore` option removed, counted from 0.
    pub ignored_samples: Vec<usize>,
    /// The workbook's other worksheets, one of which may hold the labels.
    pub other_sheets: Vec<String>,
    /// ColumnOptions made in reading, as the templates of messages for the user.
    pub notes: Vec<String>,
}

impl RawTable {
    /// An empty table with room for `rows`, if that is within the limits.
    pub fn new(format: &str, headers: Vec<ColumnHeader>, rows: usize, origin: Origin) -> Result<Self> {
        let mut cells = Vec::new();
        limits::reserve(&mut cells, limits::check_shape(rows, headers.len())?)?;
        Ok(Self {
            format: format.to_owned(),
            headers,
            cells,
            origin,
            ..Self::default()
        })
    }

    pub fn take_notes(&mut self) -> Vec<Message> {
        self.notes.drain(..).map(Message::new).collect()
    }

    pub fn rows(&self) -> usize {
        self.row_numbers.len()
    }

    pub fn unnamed_columns(&self) -> usize {
        self.headers.iter().filter(|header| !header.named).count()
    }

    pub fn width(&self) -> usize {
        self.headers.len()
    }

    /// Closes the row whose cells have just been pushed.
    pub fn end_row(&mut self, number: usize) {
        self.row_numbers.push(u32::try_from(number).unwrap_or(u32::MAX));
        debug_assert!(self.headers.is_empty() || self.cells.len() == self.rows() * self.width());
    }

    pub fn name(&self, column: usize) -> &str {
        &self.headers[column].name
    }

    pub fn cell(&self, row: usize, column: usize) -> RawCell {
        self.cells[row * self.width() + column]
    }

    pub fn set(&mut self, row: usize, column: usize, cell: RawCell) {
        let index = row * self.width() + column;
        self.cells[index] = cell;
    }

    pub fn text(&self, row: usize, column: usize) -> Cow<'_, str> {
        self.strings.text(self.cell(row, column))
    }

    pub fn column(&self, column: usize) -> impl Iterator<Item = RawCell> + Clone {
        self.cells.iter().skip(column).step_by(self.width()).copied()
    }

    /// The number of different values in a column, counted no further than `limit`.
    pub fn distinct(&self, column: usize, limit: usize) -> usize {
        let mut seen = HashSet::default();
        self.column(column)
            .filter(|cell| !cell.is_missing() && seen.insert(*cell))
            .take(limit)
            .count()
    }

    pub fn is_mostly_missing(&self, column: usize) -> bool {
        self.column(column).filter(|cell| cell.is_missing()).count() * 2 > self.rows()
    }

    /// Whether a column is a few remarks beside a table: mostly empty, and with no name in the header.
    pub fn is_margin(&self, column: usize) -> bool {
        let has_header = self.headers.iter().take(2).any(|header| header.named);
        has_header && !self.headers[column].named && !self.sparse && self.is_mostly_missing(column)
    }

    pub fn cell_counts(&self) -> Vec<CellCounts> {
        let mut all_counts = vec![CellCounts::default(); self.width()];
        for row in self.cells.chunks_exact(self.width().max(1)) {
            for (counts, &cell) in all_counts.iter_mut().zip(row) {
                if cell.as_f64().abs() <= MAX_MAGNITUDE {
                    counts.numbers += 1;
                } else if !cell.is_missing() {
                    let is_number = self.strings.number(cell).is_some();
                    counts.numbers += u32::from(is_number);
                    counts.texts += u32::from(!is_number);
                    counts.needs_conversion = true;
                }
            }
        }
        all_counts
    }

    /// The number in each row of a column, or none.
    pub fn numbers(&self, column: usize) -> impl Iterator<Item = Option<f64>> + Clone {
        self.column(column).map(|cell| self.strings.number(cell))
    }

    /// Whether none of a column's numbers has a fraction.
    pub fn has_no_fractions(&self, column: usize) -> bool {
        self.numbers(column).flatten().all(|number| number.fract() == 0.0)
    }

    /// Each different text of a column that is not a number, with the first row that has it.
    pub fn distinct_texts(&self, column: usize) -> impl Iterator<Item = (usize, Cow<'_, str>)> {
        let mut seen = HashSet::default();
        self.column(column)
            .enumerate()
            .filter(move |&(_, cell)| self.strings.is_text(cell) && seen.insert(cell))
            .map(|(row, cell)| (row, self.strings.text(cell)))
    }

    pub fn is_transposed(&self) -> bool {
        matches!(self.origin, Origin::Transposed { .. })
    }

    /// Whether the `transpose` option could still change how this table is read.
    pub fn can_transpose(&self, options: &ReadOptions) -> bool {
        !options.transpose && !self.is_transposed() && !self.sparse && self.container != Container::Memory
    }

    /// Where a row is, for a message.
    pub fn row_place(&self, row: usize) -> String {
        match self.origin {
            Origin::Rows => format!("row {}", self.row_numbers[row]),
            Origin::Lines => format!("line {}", self.row_numbers[row]),
            Origin::Transposed { .. } => format!("sample {}", quote(&self.text(row, 0))),
        }
    }

    /// Where a cell is, for a message.
    pub fn place(&self, row: usize, column: usize) -> String {
        let (row, name) = (self.row_place(row), quote(self.name(column)));
        match &self.origin {
            Origin::Transposed { line_of_column } => match line_of_column.get(column) {
                Some(line) => format!("line {line} ({name}), {row}"),
                None => format!("{row}, column {name}"),
            },
            _ => format!("{row}, column {column} ({name})"),
        }
    }

    /// Adds columns at the end, each with a cell for every row, and returns the number of the first.
    pub fn append(&mut self, columns: Vec<(ColumnHeader, Vec<RawCell>)>) -> Result<usize> {
        let (rows, old_width) = (self.rows(), self.width());
        if columns.is_empty() {
            return Ok(old_width);
        }
        if let Some((header, cells)) = columns.iter().find(|(_, cells)| cells.len() != rows) {
            bail!(
                "{} has {} values, but the data has {rows} samples",
                quote(&header.name),
                cells.len()
            );
        }
        let width = old_width + columns.len();
        limits::reserve(&mut self.cells, rows * columns.len())?;
        self.cells.resize(rows * width, RawCell::MISSING);
        for row in (0..rows).rev() {
            self.cells
                .copy_within(row * old_width..(row + 1) * old_width, row * width);
            for (offset, (_, cells)) in columns.iter().enumerate() {
                self.cells[row * width + old_width + offset] = cells[row];
            }
        }
        self.headers.extend(columns.into_iter().map(|(header, _)| header));
        Ok(old_width)
    }

    /// Appends a column from another file. One of that name in the data most likely says the same, so is no feature.
    pub fn append_overriding(&mut self, name: &str, cells: Vec<RawCell>) -> Result<usize> {
        for header in self.headers.iter_mut().filter(|header| header.name == name) {
            *header = ColumnHeader::new(&format!("{name} (in the data)"), DeclaredType::NotAnInput);
        }
        self.append(vec![(ColumnHeader::new(name, DeclaredType::Unknown), cells)])
    }

    /// Makes `column` the label. One that the data itself designated is then no feature either.
    pub fn designate_label(&mut self, column: usize, reason: &'static str) {
        if let DeclaredLabel::Column(former, _) = self.label {
            self.headers[former].declared = DeclaredType::NotAnInput;
        }
        self.label = DeclaredLabel::Column(column, reason);
    }

    /// Drops the entries of [`RawTable::ignored_samples`] from a list that has one for every sample of the file.
    pub fn without_ignored_samples<T>(&self, entries: Vec<T>) -> Vec<T> {
        let numbered = entries.into_iter().enumerate();
        let kept = numbered.filter(|(sample, _)| !self.ignored_samples.contains(sample));
        kept.map(|(_, entry)| entry).collect()
    }

    pub fn retain_rows(&mut self, keep: &[bool]) {
        let width = self.width();
        let mut kept = 0;
        for row in (0..self.rows()).filter(|&row| keep[row]) {
            if kept < row {
                self.cells.copy_within(row * width..(row + 1) * width, kept * width);
                self.row_numbers[kept] = self.row_numbers[row];
            }
            kept += 1;
        }
        self.cells.truncate(kept * width);
        self.row_numbers.truncate(kept);
        for column in &mut self.sheet_columns {
            let mut keep = keep.iter();
            column.cells.retain(|_| keep.next() == Some(&true));
        }
    }

    /// Keeps only `columns`, which are in ascending order.
    pub fn retain_columns(&mut self, columns: &[usize]) {
        let width = self.width();
        let runs: Vec<&[usize]> = columns.chunk_by(|a, b| a + 1 == *b).collect();
        let mut end = 0;
        for row in 0..self.rows() {
            for run in &runs {
                let start = row * width + run[0];
                self.cells.copy_within(start..start + run.len(), end);
                end += run.len();
            }
        }
        self.cells.truncate(self.rows() * columns.len());
        for (to, &from) in columns.iter().enumerate() {
            self.headers.swap(to, from);
        }
        self.headers.truncate(columns.len());
    }
}

/// The transpose of a matrix stored row after row. It is blocked by rows, so that reads and writes stay in the cache.
pub(crate) fn transposed(cells: &[RawCell], rows: usize, columns: usize) -> Result<Vec<RawCell>> {
    const BLOCK_ROWS: usize = 32;
    let mut result = Vec::new();
    limits::reserve(&mut result, cells.len())?;
    result.resize(cells.len(), RawCell::ZERO);
    for block in (0..rows).step_by(BLOCK_ROWS) {
        for column in 0..columns {
            for row in block..rows.min(block + BLOCK_ROWS) {
                result[column * rows + row] = cells[row * columns + column];
            }
        }
    }
    Ok(result)
}
