//! One table, written as HTML, LaTeX, terminal text, CSV or a sheet of a workbook.

mod html;
mod latex;
mod reshape;
mod terminal;
mod workbook;

use std::ops::Range;

use swarmsift_stats::{Better, Verdict, round_for_ties};
pub use workbook::Workbook;

use crate::sheet::{self, Value};
use crate::text;

/// Marks a score as significantly better or worse than the control's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SignificanceMark {
    Better,
    Worse,
}

impl SignificanceMark {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Better => "+",
            Self::Worse => "−",
        }
    }
}

/// One cell of a table: an exact value for the CSV, and its text for people.
#[derive(Clone, Debug)]
pub struct Cell {
    /// What the CSV holds, unrounded.
    value: Value<'static>,
    text: String,
    is_bold: bool,
    mark: Option<SignificanceMark>,
    /// Whether it was tested against the control, so that no mark means no significant difference.
    is_tested: bool,
    /// Whether it heads the rows that sum up the table.
    is_footer: bool,
}

impl Cell {
    pub fn new(value: impl Into<Value<'static>>, text: &str) -> Self {
        Self {
            value: value.into(),
            text: text::printable(text),
            is_bold: false,
            mark: None,
            is_tested: false,
            is_footer: false,
        }
    }

    pub fn text(text: impl AsRef<str>) -> Self {
        Self::new(text.as_ref().to_owned(), text.as_ref())
    }

    /// A cell without a value.
    pub fn missing() -> Self {
        Self::new(Value::Missing, "–")
    }

    /// A number that `format` turns into text, or a missing cell for `None`.
    pub fn number(value: impl Into<Option<f64>>, format: impl FnOnce(f64) -> String) -> Self {
        value
            .into()
            .map_or_else(Self::missing, |value| Self::new(value, &format(value)))
    }

    pub fn fixed(value: impl Into<Option<f64>>, decimals: usize) -> Self {
        Self::number(value, |value| text::fixed(value, decimals))
    }

    /// A fraction, shown as a percentage.
    pub fn percent(value: impl Into<Option<f64>>) -> Self {
        Self::number(value, |value| text::fixed(100.0 * value, 2))
    }

    pub fn count(count: usize) -> Self {
        Self::new(count, &text::whole(count as f64))
    }

    pub fn bold_if(self, is_bold: bool) -> Self {
        Self { is_bold, ..self }
    }

    /// Marks it by the outcome for the control, if the two were tested.
    pub fn compared(self, control_verdict: Option<Verdict>) -> Self {
        Self {
            mark: match control_verdict {
                Some(Verdict::Win) => Some(SignificanceMark::Worse),
                Some(Verdict::Loss) => Some(SignificanceMark::Better),
                Some(Verdict::Tie) | None => None,
            },
            is_tested: control_verdict.is_some(),
            ..self
        }
    }
}

/// How a column is aligned and where it appears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ColumnRole {
    /// Names the row. Keys come first, and are repeated when a wide table is split.
    Key,
    /// Short text that stays on one line.
    Text,
    /// Text that may be wrapped.
    WrappedText,
    Number,
    /// In the CSV only.
    CsvOnly,
}

#[derive(Clone, Debug)]
struct TableColumn {
    /// The name in the CSV, which leaves out a column whose name is empty.
    name: String,
    heading: String,
    role: ColumnRole,
    /// Whether it speaks of the column before it, so that a split table must keep the two together.
    is_attached: bool,
    cells: Vec<Cell>,
}

/// A table with a title and notes. [`Table::of`] starts one.
#[derive(Clone, Debug)]
pub struct Table {
    pub title: String,
    /// Sentences that go under the table.
    pub notes: Vec<String>,
    columns: Vec<TableColumn>,
}

/// Builds a [`Table`] column by column, with a row for each item. A column has a CSV name and a heading.
pub struct TableBuilder<'a, T> {
    items: &'a [T],
    table: Table,
}

impl<'a, T> TableBuilder<'a, T> {
    /// What the rows are about.
    pub fn items(&self) -> &'a [T] {
        self.items
    }

    /// Adds a column that identifies the row. Keys must come first.
    pub fn key(self, name: &str, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        self.column(ColumnRole::Key, name, heading, cell)
    }

    /// Adds a column of short text.
    pub fn text(self, name: &str, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        self.column(ColumnRole::Text, name, heading, cell)
    }

    /// Adds a column of long text, which may wrap.
    pub fn wrapped_text(self, name: &str, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        self.column(ColumnRole::WrappedText, name, heading, cell)
    }

    /// Adds a right-aligned column.
    pub fn number(self, name: &str, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        self.column(ColumnRole::Number, name, heading, cell)
    }

    /// Adds a column that only the CSV has.
    pub fn csv_only<V: Into<Value<'static>>>(self, name: &str, value: impl Fn(&T) -> V) -> Self {
        self.column(ColumnRole::CsvOnly, name, "", |item| Cell::new(value(item), ""))
    }

    /// Adds several such columns. `values` gives one for each name.
    pub fn csv_only_columns(mut self, names: &[&str], values: impl Fn(&T) -> Vec<Value<'static>>) -> Self {
        let mut columns = vec![Vec::with_capacity(self.items.len()); names.len()];
        for item in self.items {
            for (cells, value) in columns.iter_mut().zip(values(item)) {
                cells.push(Cell::new(value, ""));
            }
        }
        self.table
            .columns
            .extend(names.iter().zip(columns).map(|(&name, cells)| TableColumn {
                name: name.to_owned(),
                heading: String::new(),
                role: ColumnRole::CsvOnly,
                is_attached: false,
                cells,
            }));
        self
    }

    /// Keeps the last column that is shown beside the one before it, as a p-value belongs beside its score.
    pub fn attached(mut self) -> Self {
        let mut columns = self.table.columns.iter_mut();
        if let Some(column) = columns.rfind(|column| column.role != ColumnRole::CsvOnly) {
            column.is_attached = true;
        }
        self
    }

    /// Makes bold the best numbers of the last column within each run of `rows` rows.
    pub fn bold_best(mut self, rows: usize, better: Better) -> Self {
        let number = |cell: &Cell| match cell.value {
            Value::Number(number) => Some(number),
            _ => None,
        };
        let Some(column) = self.table.columns.last_mut() else {
            return self;
        };
        for group in column.cells.chunks_mut(rows.max(1)) {
            // Errors in a small unit must not all tie.
            let largest = group.iter().filter_map(number).map(f64::abs).fold(0.0, f64::max);
            let unit = largest.clamp(f64::MIN_POSITIVE, 1.0);
            let oriented = |cell: &Cell| Some(round_for_ties(better.oriented(number(cell)? / unit)));
            let best = group.iter().filter_map(oriented).reduce(f64::max);
            let has_several = group.iter().filter_map(oriented).count() > 1;
            for cell in group {
                cell.is_bold = has_several && oriented(cell) == best;
            }
        }
        self
    }

    /// Applies `build` only if `condition` holds.
    pub fn when(self, condition: bool, build: impl FnOnce(Self) -> Self) -> Self {
        if condition { build(self) } else { self }
    }

    /// Adds a note under the table, unless it is empty.
    pub fn note(mut self, note: impl AsRef<str>) -> Self {
        if !note.as_ref().is_empty() {
            self.table.notes.push(text::printable(note.as_ref()));
        }
        self
    }

    pub fn finish(self) -> Table {
        self.table
    }

    fn column(mut self, role: ColumnRole, name: &str, heading: &str, cell: impl Fn(&T) -> Cell) -> Self {
        let cells = self.items.iter().map(cell).collect();
        self.table.columns.push(TableColumn {
            name: name.to_owned(),
            heading: text::printable(heading),
            role,
            is_attached: false,
            cells,
        });
        self
    }
}

impl Table {
    /// Starts a table with a row for each item.
    pub fn of<T>(title: impl AsRef<str>, items: &[T]) -> TableBuilder<'_, T> {
        TableBuilder {
            items,
            table: Self {
                title: text::printable(title.as_ref()),
                notes: Vec::new(),
                columns: Vec::new(),
            },
        }
    }

    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, |column| column.cells.len())
    }

    /// The number of cells that are shown.
    pub fn size(&self) -> usize {
        self.rows() * self.visible_columns().len()
    }

    /// The table as CSV, with unrounded values.
    pub fn csv(&self) -> Vec<u8> {
        let columns = || self.columns.iter().filter(|column| !column.name.is_empty());
        let rows = (0..self.rows()).map(|row| columns().map(move |column| column.cells[row].value.clone()));
        sheet::in_memory(columns().map(|column| &column.name), rows)
    }

    /// Keeps the first `rows` rows, with a note if there were more.
    pub fn head(mut self, rows: usize) -> Self {
        if self.rows() > rows {
            self.notes.push(format!(
                "These are the first {rows} of {}.",
                text::count(self.rows(), "row")
            ));
            for column in &mut self.columns {
                column.cells.truncate(rows);
            }
        }
        self
    }

    /// Moves the first key, which is the same in every row, from the table into its title.
    pub fn with_first_key_in_title(mut self) -> Self {
        if let Some(TableColumn { role, cells, .. }) = self.columns.first_mut()
            && let Some(first) = cells.first()
        {
            self.title = format!("{}: {}", first.text, self.title);
            *role = ColumnRole::CsvOnly;
        }
        self
    }

    fn visible_columns(&self) -> Vec<&TableColumn> {
        self.columns
            .iter()
            .filter(|column| column.role != ColumnRole::CsvOnly)
            .collect()
    }

    /// Whether rows are grouped: with two keys, the first is shown once for all the rows that share it.
    fn is_grouped(&self) -> bool {
        self.visible_columns()
            .get(1)
            .is_some_and(|column| column.role == ColumnRole::Key)
    }

    /// The rows of each group. A table that is not grouped has one group of all its rows.
    fn row_groups(&self) -> Vec<Range<usize>> {
        if !self.is_grouped() {
            return std::iter::once(0..self.rows()).collect();
        }
        let mut groups = Vec::new();
        let mut start = 0;
        for group in self.visible_columns()[0].cells.chunk_by(|a, b| a.value == b.value) {
            groups.push(start..start + group.len());
            start += group.len();
        }
        groups
    }
}
