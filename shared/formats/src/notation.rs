//! How a file writes numbers.

use crate::options::Decimal;

/// A decimal mark, and how much of a number's spelling is kept.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Notation {
    pub decimal: Decimal,
    /// The user gave the decimal mark, so the other mark can only be grouping thousands.
    pub stated: bool,
    /// `1.10` keeps its spelling, in case it is a category other than `1.1`. This is slower.
    pub keeps_padding: bool,
}

impl Notation {
    /// For text that may be a name or a category.
    pub const PLAIN: Self = Self {
        decimal: Decimal::Point,
        stated: false,
        keeps_padding: true,
    };
    /// For text that is known to be a measurement.
    pub const MEASUREMENT: Self = Self {
        keeps_padding: false,
        ..Self::PLAIN
    };

    pub const fn with_mark(decimal: Decimal) -> Self {
        Self { decimal, ..Self::PLAIN }
    }

    #[inline(always)]
    pub fn number(self, text: &str) -> Option<f64> {
        match (text.as_bytes(), self.decimal) {
            // Genotypes, answers and sparse counts are mostly single digits.
            (&[digit @ b'0'..=b'9'], _) => Some(f64::from(digit - b'0')),
            (_, Decimal::Point) => fast_float2::parse(text).ok(),
            (_, Decimal::Comma) => with_decimal_comma(text),
        }
    }

    /// Also takes a typographic minus sign, and thousands in groups where they cannot be decimals.
    pub fn written_number(self, text: &str) -> Option<f64> {
        if let Some(magnitude) = text.strip_prefix('−') {
            return self.number(magnitude).map(|number| -number);
        }
        self.number(text)
            .filter(|number| !number.is_nan())
            .or_else(|| self.grouped_number(text))
    }

    fn grouped_number(self, text: &str) -> Option<f64> {
        let (mark, other) = if self.decimal == Decimal::Point {
            ('.', ',')
        } else {
            (',', '.')
        };
        let separators = [other, ' ', '\u{a0}', '\u{202f}', '\''];
        let is_certain = self.stated || !text.contains([other, ' ']);
        let whole = match text.split_once(mark) {
            Some((whole, _)) => whole,
            None if is_certain => text,
            None => return None,
        };
        if !is_grouped(whole, &separators) {
            return None;
        }
        let fraction = &text[whole.len()..];
        self.number(&(whole.replace(separators, "") + fraction))
    }
}

fn with_decimal_comma(text: &str) -> Option<f64> {
    let mut buffer = [0; 64];
    let swapped = buffer.get_mut(..text.len())?;
    for (to, from) in swapped.iter_mut().zip(text.bytes()) {
        *to = match from {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// Whether `text` is a whole number with its thousands set apart by one of `separators`.
pub(crate) fn is_grouped(text: &str, separators: &[char]) -> bool {
    let Some((first, rest)) = text.trim_start_matches(['-', '+']).split_once(separators) else {
        return false;
    };
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    (1..=3).contains(&first.len())
        && digits(first)
        && !first.starts_with('0')
        && rest.split(separators).all(|group| group.len() == 3 && digits(group))
}

/// Whether `text` is a fraction with zeros at its end, such as `1.10`. A whole number such as `2.0` is not one.
pub(crate) fn is_padded_fraction(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    text.ends_with('0')
        && text.split_once(['.', ',']).is_some_and(|(whole, fraction)| {
            is_digits(whole) && is_digits(fraction) && !fraction.trim_end_matches('0').is_empty()
        })
}
