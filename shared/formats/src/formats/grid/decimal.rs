//! Which mark a file uses for decimals, where the user has not said.

use super::record::Record;
use crate::cell::normalize;
use crate::error::{Result, bail, quote};
use crate::keys::DECIMAL;
use crate::notation::{Notation, is_grouped};
use crate::options::Decimal;

/// Commas, if more cells need them than need points. `1,234` and `1.234` could be thousands, so they tell nothing.
pub(super) fn likeliest(head: &[Record]) -> Decimal {
    let needing = |decimal, mark: char| {
        let notation = Notation::with_mark(decimal);
        let cells = head.iter().flat_map(|record| record.fields.iter().take(10_000));
        let marked = cells.filter(|field| field.contains(mark)).map(normalize);
        marked
            .filter(|text| !is_grouped(text, &[mark]) && notation.written_number(text).is_some())
            .count()
    };
    let commas = needing(Decimal::Comma, ',');
    if commas > 0 && commas > needing(Decimal::Point, '.') {
        Decimal::Comma
    } else {
        Decimal::Point
    }
}

/// Watches for a file whose every point could be grouping thousands, as in `1.200`.
#[derive(Default)]
pub(super) struct Points {
    are_decimal: bool,
    /// The line, column and text of the first number that could be either.
    doubtful: Option<(usize, usize, String)>,
}

impl Points {
    pub fn observe(&mut self, record: &Record) {
        if self.are_decimal {
            return;
        }
        for (column, field) in record
            .fields
            .iter()
            .enumerate()
            .filter(|(_, field)| field.contains('.'))
        {
            let text = normalize(field);
            if is_grouped(text.trim_start_matches('−'), &['.']) {
                self.doubtful
                    .get_or_insert_with(|| (record.line, column, text.into_owned()));
            } else {
                self.are_decimal |= Notation::PLAIN.written_number(&text).is_some();
            }
        }
    }

    /// Takes in what was seen in later rows.
    pub fn append(&mut self, later: Self) {
        self.are_decimal |= later.are_decimal;
        self.doubtful = self.doubtful.take().or(later.doubtful);
    }

    pub fn check(self) -> Result<()> {
        match self.doubtful {
            Some((line, column, text)) if !self.are_decimal => bail!(
                "line {line}, column {column}: the point in {} could mark decimals or thousands; \
                 say which with {} (decimals) or {} (thousands)",
                quote(&text),
                DECIMAL.with("point"),
                DECIMAL.with("comma")
            ),
            _ => Ok(()),
        }
    }
}
