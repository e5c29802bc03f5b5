//! One cell of a raw table, and how text becomes one.

use std::borrow::Cow;

use indexmap::IndexMap;
use unicode_normalization::UnicodeNormalization;

use crate::notation::{Notation, is_padded_fraction};
use crate::patterns::means_missing;

/// A number, a text or a missing value, in eight bytes.
///
/// A text is NaN-boxed: the NaN's payload is its index in the table's [`StringPool`]. So a raw table is no larger than
/// the matrix that it becomes, and that matrix can reuse its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct RawCell(u64);

impl RawCell {
    pub const MISSING: Self = Self(0x7ff8 << 48);
    pub const ZERO: Self = Self(0);
    const POOLED_TAG: u64 = 0x7ffc << 48;

    pub fn number(value: f64) -> Self {
        if value.is_nan() {
            Self::MISSING
        } else {
            Self((value + 0.0).to_bits())
        }
    }

    pub fn is_missing(self) -> bool {
        self == Self::MISSING
    }

    pub fn is_pooled(self) -> bool {
        self.0 >> 48 == Self::POOLED_TAG >> 48
    }

    /// NaN unless the cell is a plain number.
    pub fn as_f64(self) -> f64 {
        f64::from_bits(self.0)
    }

    fn pool_index(self) -> Option<usize> {
        self.is_pooled().then_some((self.0 ^ Self::POOLED_TAG) as usize)
    }
}

/// The interned strings of a table, each with the number that it also spells (`007`, `inf`), or else NaN.
#[derive(Debug, Default)]
pub(crate) struct StringPool(IndexMap<Box<str>, f64, foldhash::fast::RandomState>);

impl StringPool {
    /// The cell that `text` stands for.
    #[inline(always)]
    pub fn parse(&mut self, text: &str, notation: Notation) -> RawCell {
        match notation.number(text) {
            Some(number)
                if number.is_finite()
                    && !spelling_matters(text)
                    && !(notation.keeps_padding && is_padded_fraction(text)) =>
            {
                RawCell::number(number)
            }
            _ => self.parse_slow(text, notation),
        }
    }

    #[inline(never)]
    fn parse_slow(&mut self, text: &str, notation: Notation) -> RawCell {
        let text = normalize(text);
        if means_missing(&text) {
            return RawCell::MISSING;
        }
        match notation.written_number(&text) {
            Some(number) if notation.keeps_padding && notation.number(&text).is_some() && is_padded_fraction(&text) => {
                self.insert(&text.replace(',', "."), number)
            }
            Some(number) if number.is_finite() && !spelling_matters(&text) => RawCell::number(number),
            number => self.insert(&text, number.unwrap_or(f64::NAN)),
        }
    }

    /// The cell for text that is known to be a value, even if it reads `NA`.
    pub fn literal(&mut self, text: &str) -> RawCell {
        let text = normalize(text);
        self.insert(&text, Notation::PLAIN.number(&text).unwrap_or(f64::NAN))
    }

    /// Like [`StringPool::literal`], but blank text is missing, since a category needs a name.
    pub fn literal_or_blank(&mut self, text: &str) -> RawCell {
        if normalize(text).is_empty() {
            RawCell::MISSING
        } else {
            self.literal(text)
        }
    }

    /// The cell of this table for a cell of another.
    pub fn adopt(&mut self, cell: RawCell, other: &Self) -> RawCell {
        other
            .entry(cell)
            .map_or(cell, |(text, number)| self.insert(text, number))
    }

    /// Takes in all strings of `other`, and gives the function that turns its cells into this table's.
    pub fn absorb(&mut self, other: Self) -> impl Fn(RawCell) -> RawCell + use<> {
        let cells = Vec::from_iter(other.0.iter().map(|(text, number)| self.insert(text, *number)));
        move |cell| cell.pool_index().map_or(cell, |index| cells[index])
    }

    fn insert(&mut self, text: &str, number: f64) -> RawCell {
        let index = self
            .0
            .get_index_of(text)
            .unwrap_or_else(|| self.0.insert_full(text.into(), number).0);
        RawCell(RawCell::POOLED_TAG | index as u64)
    }

    fn entry(&self, cell: RawCell) -> Option<(&str, f64)> {
        self.0
            .get_index(cell.pool_index()?)
            .map(|(text, number)| (&**text, *number))
    }

    #[inline]
    pub fn number(&self, cell: RawCell) -> Option<f64> {
        let number = self.entry(cell).map_or(cell.as_f64(), |(_, number)| number);
        (!number.is_nan()).then_some(number)
    }

    /// Whether the cell is a text that stands for no number.
    pub fn is_text(&self, cell: RawCell) -> bool {
        cell.is_pooled() && self.number(cell).is_none()
    }

    /// Empty for a missing cell.
    pub fn text(&self, cell: RawCell) -> Cow<'_, str> {
        match (self.entry(cell), cell.as_f64()) {
            (Some((text, _)), _) => text.into(),
            (None, number) if number.is_nan() => "".into(),
            (None, number) if number.abs() >= 1e21 => format!("{number:e}").into(),
            (None, number) => number.to_string().into(),
        }
    }
}

/// Whether a number could be a name that an `f64` would spoil: padded with zeros, too long to be held exactly, or
/// with an E among its digits, as the gene 2310009E13 has.
#[inline]
fn spelling_matters(text: &str) -> bool {
    let digits = text.as_bytes();
    match digits.iter().position(|digit| !digit.is_ascii_digit()) {
        None => digits.len() > 15 || (digits.len() > 1 && digits[0] == b'0'),
        Some(index) => digits[index].eq_ignore_ascii_case(&b'e') && digits[index + 1..].iter().all(u8::is_ascii_digit),
    }
}

/// Text without the spaces and quotes around it or control characters within, and with its accents composed.
pub(crate) fn normalize(text: &str) -> Cow<'_, str> {
    let is_padding =
        |letter: char| letter.is_whitespace() || letter.is_control() || "\u{feff}\u{200b}".contains(letter);
    let text = text.trim_matches(is_padding);
    let unquoted = ['"', '\'']
        .into_iter()
        .find_map(|mark| text.strip_prefix(mark)?.strip_suffix(mark));
    let text = unquoted.map_or(text, |inner| inner.trim_matches(is_padding));
    // An apostrophe keeps a spreadsheet from taking text for a formula.
    let text = text
        .strip_prefix('\'')
        .filter(|rest| rest.starts_with(['=', '+', '-', '@']))
        .unwrap_or(text);
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.into();
    }
    text.nfc()
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect()
}
