//! Tables as the sheets of one Excel workbook.

use rust_xlsxwriter::{DocProperties, ExcelDateTime, Format, Url, Worksheet, XlsxError};

use super::Table;
use crate::sheet::Value;

/// A table with more cells gets no sheet, since the whole workbook is built in memory.
const MAX_CELLS: usize = 100_000;
/// Excel's limits.
const MAX_NAME_LENGTH: usize = 31;
const MAX_TEXT_LENGTH: usize = 32_767;
const MAX_COLUMNS: usize = 16_384;

/// A sheet for each table, with the columns of its CSV file, after a sheet of their titles and notes.
#[derive(Default)]
pub struct Workbook {
    entries: Vec<Entry>,
}

struct Entry {
    name: String,
    title: String,
    notes: String,
    sheet: Option<Worksheet>,
}

impl Workbook {
    /// `name` is distinct, and has only letters, digits, `-` and `_`.
    pub fn add(&mut self, name: &str, table: &Table) -> Result<(), XlsxError> {
        let columns = Vec::from_iter(table.columns.iter().filter(|column| !column.name.is_empty()));
        let mut entry = Entry {
            name: name.to_owned(),
            title: table.title.clone(),
            notes: table.notes.join(" "),
            sheet: None,
        };
        if columns.len() * table.rows() <= MAX_CELLS && columns.len() <= MAX_COLUMNS {
            let (sheet, bold) = (entry.sheet.insert(Worksheet::new()), Format::new().set_bold());
            match name.len() {
                ..=MAX_NAME_LENGTH => sheet.set_name(name)?,
                // The end of a name tells it from its neighbours, and the number makes it distinct.
                length => sheet.set_name(format!(
                    "{}~{}",
                    self.entries.len() + 1,
                    &name[length + 5 - MAX_NAME_LENGTH..]
                ))?,
            };
            sheet.set_freeze_panes(1, 0)?;
            for (position, column) in (0..).zip(columns) {
                sheet.write_string_with_format(0, position, fitted(&column.name), &bold)?;
                let mut width = column.name.len().max(10);
                for (row, cell) in (1..).zip(&column.cells) {
                    match &cell.value {
                        Value::Text(text) => {
                            width = width.max(text.len());
                            sheet.write_string(row, position, fitted(text))?
                        }
                        Value::Number(number) => sheet.write_number(row, position, *number)?,
                        Value::Integer(integer) => sheet.write_number(row, position, *integer as f64)?,
                        Value::Missing => continue,
                    };
                }
                sheet.set_column_width(position, width.min(50) as f64 + 2.0)?;
            }
        }
        self.entries.push(entry);
        Ok(())
    }

    /// The workbook's file. The same tables give the same bytes.
    pub fn finish(self) -> Result<Vec<u8>, XlsxError> {
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.set_properties(&DocProperties::new().set_creation_datetime(&ExcelDateTime::from_ymd(2000, 1, 1)?));
        let contents = workbook.add_worksheet().set_name("contents")?;
        contents.write_row_with_format(0, 0, ["table", "title", "notes"], &Format::new().set_bold())?;
        contents.set_column_width(0, 32)?.set_column_width(1, 70)?;
        for (row, entry) in (1..).zip(&self.entries) {
            let (name, mut notes) = (&entry.name, entry.notes.as_str());
            match &entry.sheet {
                Some(sheet) => contents.write_url(
                    row,
                    0,
                    Url::new(format!("internal:'{}'!A1", sheet.name())).set_text(name),
                )?,
                None => {
                    notes = "This table is too large for the workbook. Open its CSV file.";
                    contents.write_string(row, 0, name)?
                }
            };
            contents.write_row(row, 1, [fitted(&entry.title), fitted(notes)])?;
        }
        for sheet in self.entries.into_iter().filter_map(|entry| entry.sheet) {
            workbook.push_worksheet(sheet);
        }
        workbook.save_to_buffer()
    }
}

/// As much of `text` as a cell can hold.
fn fitted(text: &str) -> &str {
    &text[..text.floor_char_boundary(MAX_TEXT_LENGTH)]
}
