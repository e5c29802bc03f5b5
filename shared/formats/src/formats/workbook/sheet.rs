//! The cells of one worksheet, as text that reads back as exactly their values.

use std::borrow::Cow;
use std::ops::Range;

use calamine::{Data, ExcelDateTime, ExcelDateTimeType};
use foldhash::HashSet;

use crate::error::{Error, Result, bail};
use crate::formats::grid::{Grid, Record};
use crate::limits;
use crate::patterns::is_spreadsheet_error;
use crate::table::Container;

/// A row and a column, each from 0.
type Position = (u32, u32);

/// The cells that hold something.
#[derive(Default)]
pub(super) struct Sheet {
    cells: Vec<SheetCell>,
    /// The text of all cells, end to end.
    text: String,
    skip: usize,
    first_column: u32,
    /// How many cells hold a number.
    numbers: usize,
    /// How many cells hold an error such as `#VALUE!`.
    pub errors: usize,
    /// The first formula whose result is not stored.
    uncalculated: Option<Position>,
}

pub(super) struct SheetCell {
    position: Position,
    text: Range<usize>,
}

impl Sheet {
    /// An empty sheet that takes no cells in its first `skip` rows.
    pub fn below(skip: usize) -> Self {
        Self {
            skip,
            ..Self::default()
        }
    }

    pub fn push(&mut self, position: Position, value: &Data) {
        if (position.0 as usize) < self.skip || *value == Data::Empty {
            return;
        }
        let start = self.text.len();
        let text = text_of(value);
        if matches!(value, Data::Error(_)) || is_spreadsheet_error(&text) {
            self.errors += 1;
            self.text += "#N/A";
        } else {
            self.text += &text;
        }
        self.numbers += usize::from(matches!(value, Data::Int(_) | Data::Float(_)));
        self.cells.push(SheetCell {
            position,
            text: start..self.text.len(),
        });
    }

    pub fn push_uncalculated(&mut self, position: Position) {
        if position.0 as usize >= self.skip {
            self.uncalculated.get_or_insert(position);
        }
    }

    /// Puts the cells in order, once all are pushed.
    pub fn sorted(mut self) -> Self {
        self.cells.sort_by_key(|cell| cell.position);
        self.first_column = self.cells.iter().map(|cell| cell.position.1).min().unwrap_or(0);
        self
    }

    /// Refuses a sheet that is too large, or whose values are not all stored.
    pub fn check(&self) -> Result<()> {
        if let Some((row, column)) = self.uncalculated {
            bail!(
                "the formula in cell {}{} has no stored result; \
                 open the workbook in a spreadsheet program, recalculate it and save it",
                column_letters(column),
                u64::from(row) + 1
            );
        }
        let last_column = self.cells.iter().map(|cell| cell.position.1).max().unwrap_or(0);
        limits::check_shape(self.rows().count(), (last_column - self.first_column) as usize + 1)?;
        Ok(())
    }

    pub fn rows(&self) -> impl Iterator<Item = &[SheetCell]> {
        self.cells.chunk_by(|a, b| a.position.0 == b.position.0)
    }

    pub fn filled_cells(&self) -> usize {
        self.cells.len()
    }

    /// The first column that holds anything, which is the table's column 0.
    pub fn first_column(&self) -> u32 {
        self.first_column
    }

    pub fn table_column(&self, column: u32) -> Option<usize> {
        column.checked_sub(self.first_column).map(|column| column as usize)
    }

    pub fn text_at(&self, position: Position) -> Option<&str> {
        let index = self.cells.binary_search_by_key(&position, |cell| cell.position).ok()?;
        Some(&self.text[self.cells[index].text.clone()])
    }

    /// Whether the sheet has rows of numbers or of recurring categories, as a cover page or a legend has not.
    pub fn holds_data(&self) -> bool {
        const MIN_ROWS: usize = 3;
        let rows = self.rows().filter(|row| row.len() > 1).count();
        let distinct = || {
            self.cells
                .iter()
                .map(|cell| &self.text[cell.text.clone()])
                .collect::<HashSet<_>>()
                .len()
        };
        rows >= MIN_ROWS && (self.numbers + 1 >= rows || distinct() * 3 <= self.cells.len() * 2)
    }

    pub fn records(&self) -> impl Grid {
        Records {
            sheet: self,
            rows: self.rows(),
        }
    }
}

/// `A` for column 0, `AA` for column 26.
fn column_letters(column: u32) -> String {
    let before = (column / 26).checked_sub(1).map(column_letters).unwrap_or_default();
    format!("{before}{}", char::from(b'A' + (column % 26) as u8))
}

struct Records<'a, R> {
    sheet: &'a Sheet,
    rows: R,
}

impl<'a, R: Iterator<Item = &'a [SheetCell]>> Grid for Records<'a, R> {
    const CONTAINER: Container = Container::Workbook;

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        let Some(row) = self.rows.next() else {
            return Ok(false);
        };
        record.line = row[0].position.0 as usize + 1;
        record.fields.clear();
        for cell in row {
            let column = (cell.position.1 - self.sheet.first_column) as usize;
            let Some(gap) = column.checked_sub(record.fields.len()) else {
                return Err(Error::corrupt("a cell is given twice"));
            };
            record.fields.extend(std::iter::repeat_n("", gap));
            record.fields.push(&self.sheet.text[cell.text.clone()]);
        }
        Ok(true)
    }
}

fn text_of(value: &Data) -> Cow<'_, str> {
    match value {
        Data::String(text) | Data::DateTimeIso(text) => text.into(),
        Data::DurationIso(text) => iso_duration_in_days(text).map_or(text.into(), |days| days.to_string().into()),
        Data::DateTime(moment) => text_of_moment(moment).into(),
        other => other.to_string().into(),
    }
}

/// A date in ISO form. A time with no date, such as `01:04.8`, is a duration in days.
fn text_of_moment(moment: &ExcelDateTime) -> String {
    if moment.is_duration() || moment.as_f64() < 1.0 {
        return moment.as_f64().to_string();
    }
    iso_date(moment)
}

/// The names that a time of day has as a level in models of format 1: a moment on day 0 of either date system.
pub(crate) fn time_as_stored_level(days: f64) -> [String; 2] {
    [false, true].map(|is_1904| iso_date(&ExcelDateTime::new(days, ExcelDateTimeType::DateTime, is_1904)))
}

fn iso_date(moment: &ExcelDateTime) -> String {
    match moment.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, _) => {
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

/// The length of a duration as OpenDocument spreadsheets write it: `PT01H30M04.8S`.
fn iso_duration_in_days(text: &str) -> Option<f64> {
    const SECONDS_IN_A_DAY: f64 = 86_400.0;
    let mut seconds = 0.0;
    let mut rest = text.strip_prefix("PT")?;
    for (unit, length) in [('H', 3600.0), ('M', 60.0), ('S', 1.0)] {
        if let Some((amount, after)) = rest.split_once(unit) {
            seconds += amount.parse::<f64>().ok()? * length;
            rest = after;
        }
    }
    rest.is_empty().then_some(seconds / SECONDS_IN_A_DAY)
}
