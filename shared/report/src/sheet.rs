//! A CSV writer that escapes formulas, so that text stays text when a spreadsheet opens the file.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, Write};

/// One field of a CSV row.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
pub enum Value<'a> {
    Text(Cow<'a, str>),
    /// A number, written with the fewest digits that read back as the same value.
    Number(f64),
    Integer(u64),
    /// An empty field.
    Missing,
}

impl<'a> Value<'a> {
    /// A name that may be a plain number, as the class `-1` is. It is written exactly as it is spelt.
    pub fn number_or_text(name: &'a str) -> Self {
        let number = name.parse::<i32>().ok().filter(|number| number.to_string() == name);
        number.map_or(name.into(), |number| Self::Number(number.into()))
    }
}

macro_rules! value_from {
    ($($source:ty => $convert:expr,)*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                $convert(value)
            }
        }
    )*};
}

value_from! {
    &'a str => |text| Self::Text(Cow::Borrowed(text)),
    &'a String => |text| Self::Text(Cow::from(text)),
    String => |text| Self::Text(Cow::Owned(text)),
    bool => |flag| Self::from(if flag { "true" } else { "false" }),
    f64 => Self::Number,
    u64 => Self::Integer,
    u32 => |integer| Self::Integer(u64::from(integer)),
    usize => |integer| Self::Integer(integer as u64),
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

/// An array of [`Value`]s from expressions of mixed types.
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => { [$($crate::sheet::Value::from($value)),*] };
}

/// Writes CSV row by row. Text that a spreadsheet would run as a formula gets a leading apostrophe.
pub struct Sheet<W: Write> {
    writer: csv::Writer<W>,
    field: String,
}

impl<W: Write> Sheet<W> {
    /// Starts the file with its header.
    pub fn new<T: AsRef<str>>(destination: W, header: impl IntoIterator<Item = T>) -> io::Result<Self> {
        let mut sheet = Self {
            writer: csv::Writer::from_writer(destination),
            field: String::new(),
        };
        sheet.row(header.into_iter().map(|name| Value::from(name.as_ref().to_owned())))?;
        Ok(sheet)
    }

    pub fn row<'a>(&mut self, values: impl IntoIterator<Item = Value<'a>>) -> io::Result<()> {
        for value in values {
            self.field.clear();
            match value {
                Value::Text(text) if looks_like_a_formula(&text) => write!(self.field, "'{text}"),
                Value::Text(text) => self.field.write_str(&text),
                Value::Number(number) if number != 0.0 && number.abs() < 1e-6 => write!(self.field, "{number:e}"),
                Value::Number(number) => write!(self.field, "{}", number + 0.0),
                Value::Integer(integer) => write!(self.field, "{integer}"),
                Value::Missing => Ok(()),
            }
            .map_err(io::Error::other)?;
            self.writer.write_field(&self.field)?;
        }
        Ok(self.writer.write_record(None::<&str>)?)
    }

    /// Flushes the rows, and returns the destination.
    pub fn finish(self) -> io::Result<W> {
        self.writer.into_inner().map_err(csv::IntoInnerError::into_error)
    }
}

/// Returns a small CSV file as bytes. Every row must be as long as the header.
pub fn in_memory<'a, T: AsRef<str>>(
    header: impl IntoIterator<Item = T>,
    rows: impl IntoIterator<Item = impl IntoIterator<Item = Value<'a>>>,
) -> Vec<u8> {
    let write = || {
        let mut sheet = Sheet::new(Vec::new(), header)?;
        for row in rows {
            sheet.row(row)?;
        }
        sheet.finish()
    };
    write().expect("rows of equal length can be written to memory")
}

fn looks_like_a_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_escaped_and_numbers_are_not() {
        let mut sheet = Sheet::new(Vec::new(), ["@a", "b", "c", "d", "e"]).unwrap();
        sheet
            .row(values![" =1+1", -0.5, 3e-11, None::<f64>, "x,\"y\""])
            .unwrap();
        assert_eq!(
            sheet.finish().unwrap(),
            b"'@a,b,c,d,e\n' =1+1,-0.5,3e-11,,\"x,\"\"y\"\"\"\n"
        );
    }
}
