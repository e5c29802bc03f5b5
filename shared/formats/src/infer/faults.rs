//! Errors about single cells, each with the options that can settle it.

use swarmsift_data::MAX_MAGNITUDE;
use swarmsift_text::{OptionRef, printable};

use crate::error::{Error, Result, count, quote};
use crate::keys::{CATEGORICAL, DECIMAL, IGNORE, IGNORE_CLASSES, MISSING};
use crate::notation::Notation;
use crate::options::{Decimal, ReadOptions};
use crate::patterns::{is_spreadsheet_error, resembles_number};
use crate::table::{Container, RawTable};

/// What a column is being read as, which decides what the user can do about it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Feature,
    Label,
    /// A continuous label.
    Target,
    /// A feature of a saved model, which can be neither left out nor given another type.
    ModelInput,
}

/// The option with a text from the file as its value, unless that is too long to be shown.
fn suggest(option: OptionRef, value: &str) -> String {
    const MAX_VALUE_BYTES: usize = 80;
    if value.len() > MAX_VALUE_BYTES {
        return option.to_string();
    }
    option.with(&printable(value)).to_string()
}

/// The option with a column's name as its value.
pub(super) fn suggest_column(option: OptionRef, table: &RawTable, column: usize) -> String {
    let name = table.name(column);
    let prefix = if name.parse::<usize>().is_ok() { "name:" } else { "" };
    suggest(option, &format!("{prefix}{name}"))
}

/// The ways to use a column other than as numbers, to follow another remedy.
pub(super) fn column_remedy(table: &RawTable, column: usize, purpose: Purpose) -> String {
    let categorical = suggest_column(CATEGORICAL, table, column);
    match purpose {
        Purpose::Feature => format!(
            ", or else pass {categorical} or {}",
            suggest_column(IGNORE, table, column)
        ),
        Purpose::Label => format!(", or else pass {categorical}"),
        Purpose::Target | Purpose::ModelInput => String::new(),
    }
}

fn missing_remedy(text: &str) -> String {
    format!(
        "correct it, or pass {} if it stands for no value",
        suggest(MISSING, text)
    )
}

/// The error for a text among numbers. `bad_cells` counts all such cells of the column.
pub(super) fn not_a_number(
    table: &RawTable,
    (row, column): (usize, usize),
    bad_cells: usize,
    purpose: Purpose,
    options: &ReadOptions,
) -> Error {
    let text = table.text(row, column);
    let others = match bad_cells {
        0 | 1 => String::new(),
        cells => format!(" (nor can {} of this column)", count(cells - 1, "other cell")),
    };
    let takes_decimal = table.container == Container::DelimitedText;
    let is_number_with = |decimal: Decimal| {
        Notation {
            stated: true,
            ..Notation::with_mark(decimal)
        }
        .written_number(&text)
        .is_some()
    };
    let marks = [(Decimal::Point, "point"), (Decimal::Comma, "comma")];
    let marks: Vec<&str> = marks
        .into_iter()
        .filter(|&(mark, _)| takes_decimal && options.decimal != Some(mark) && is_number_with(mark))
        .map(|(_, name)| name)
        .collect();
    let remedy = if let (Some(_), [mark]) = (options.decimal, &marks[..]) {
        format!("it has a decimal {mark}, so change the decimal mark that was given")
    } else if !marks.is_empty() {
        let choices: Vec<String> = marks.iter().map(|mark| DECIMAL.with(mark).to_string()).collect();
        format!("give the decimal mark with {}", choices.join(" or "))
    } else if options.header == Some(false) && row == 0 && bad_cells == 1 && !table.is_transposed() {
        format!(
            "the file was said to have no header, but this may be a column's name; if not, {}",
            missing_remedy(&text)
        )
    } else if purpose == Purpose::ModelInput && table.container == Container::Memory {
        "the model needs numbers in this column, with NaN for no value".to_owned()
    } else if purpose == Purpose::Label && !resembles_number(&text) {
        format!(
            "correct it, or leave out its rows with {}",
            suggest(IGNORE_CLASSES, &text)
        )
    } else {
        missing_remedy(&text)
    };
    let column_remedy = if is_spreadsheet_error(&text) && purpose == Purpose::Feature {
        format!(", or else pass {}", suggest_column(IGNORE, table, column))
    } else {
        column_remedy(table, column, purpose)
    };
    let (place, text) = (table.place(row, column), quote(&text));
    Error::new(format!(
        "{place}: {text} cannot be read as a number{others}; {remedy}{column_remedy}"
    ))
}

/// The error for an `ND` that may be no amount at all.
pub(super) fn ambiguous_nd(table: &RawTable, row: usize, column: usize) -> Error {
    let (place, text) = (table.place(row, column), table.text(row, column));
    Error::new(format!(
        "{place}: among a few whole numbers, {} could mean not detected or not determined; \
         write `<LOD` for a low amount, or pass {} if it stands for no value{}",
        quote(&text),
        suggest(MISSING, &text),
        column_remedy(table, column, Purpose::Feature)
    ))
}

/// The error for a failed formula's text, which must not become a class or a category.
pub(super) fn spreadsheet_error(table: &RawTable, row: usize, column: usize) -> Error {
    let (place, text) = (table.place(row, column), table.text(row, column));
    Error::new(format!(
        "{place}: {} is a spreadsheet's error; {}",
        quote(&text),
        missing_remedy(&text)
    ))
}

/// Refuses a cell whose number is infinite, or too large to compute with.
pub(super) fn check_range(table: &RawTable, row: usize, column: usize) -> Result<()> {
    let fault = match table.strings.number(table.cell(row, column)) {
        Some(number) if number.is_infinite() => "is infinite".to_owned(),
        Some(number) if number.abs() > MAX_MAGNITUDE => format!("is beyond ±{MAX_MAGNITUDE:e}"),
        _ => return Ok(()),
    };
    let (place, text) = (table.place(row, column), table.text(row, column));
    Err(Error::new(format!(
        "{place}: {} {fault}; {}",
        quote(&text),
        missing_remedy(&text)
    )))
}
