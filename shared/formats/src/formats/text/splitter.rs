//! Splits delimited text into rows of cells.
//!
//! Bare cells are cut where they lie, at delimiters that are found 64 bytes at a time. `csv_core` reads the quoted ones.

use std::io::{self, BufRead};
use std::ops::Range;

use csv_core::ReadFieldResult;

use crate::formats::grid::{Fields, Record};

/// Reads text in which every line ends in `\n`. Spaces that start a cell are dropped, unless they are the delimiter.
pub(super) struct Splitter<R> {
    pub text: R,
    delimiter: u8,
    /// Absent if a quote is a letter like any other.
    quoted: Option<csv_core::Reader>,
    unquoted: Vec<u8>,
    /// The lines read so far.
    pub lines: usize,
    /// The bytes read so far.
    pub bytes: usize,
    /// Whether the text has ended within a quoted cell.
    pub is_cut_short: bool,
}

impl<R: BufRead> Splitter<R> {
    pub fn new(text: R, delimiter: u8, quoting: bool) -> Self {
        Self {
            text,
            delimiter,
            quoted: quoting.then(|| csv_core::ReaderBuilder::new().delimiter(delimiter).build()),
            unquoted: Vec::new(),
            lines: 0,
            bytes: 0,
            is_cut_short: false,
        }
    }

    /// Reads the next row that is not an empty line; false at the end.
    pub fn next(&mut self, Record { line, fields }: &mut Record) -> io::Result<bool> {
        let mut rest = loop {
            fields.clear();
            let mut rest = self.read_line(fields)?;
            if rest.is_empty() {
                return Ok(false);
            }
            if fields.text.starts_with('\u{feff}') {
                rest.start += '\u{feff}'.len_utf8();
            }
            if self.unindented(fields.text.as_bytes(), rest.clone()).len() > 1 {
                break rest;
            }
        };
        *line = self.lines;
        while let Some(quote) = self.opening_quote(fields.text.as_bytes(), rest.clone()) {
            // This also cuts off the spaces before the quote, as a last cell.
            self.split_bare(fields, rest.start..quote);
            fields.spans.pop();
            match self.read_quoted(fields, quote..rest.end)? {
                Some(after) => rest = after,
                None => return Ok(true),
            }
        }
        self.split_bare(fields, rest.start..rest.end - 1);
        Ok(true)
    }

    /// Appends a line to the buffer of `fields`, and returns its span.
    fn read_line(&mut self, fields: &mut Fields) -> io::Result<Range<usize>> {
        let start = fields.text.len();
        let length = self.text.read_line(&mut fields.text)?;
        self.lines += usize::from(length > 0);
        self.bytes += length;
        Ok(start..start + length)
    }

    #[inline]
    fn unindented(&self, text: &[u8], mut span: Range<usize>) -> Range<usize> {
        while text[span.start] == b' ' && self.delimiter != b' ' && span.start < span.end {
            span.start += 1;
        }
        span
    }

    /// The first quote that starts a cell, in a span that starts with one.
    fn opening_quote(&self, text: &[u8], span: Range<usize>) -> Option<usize> {
        self.quoted.as_ref()?;
        let cells = &text[span.clone()];
        let starts_cell = |&quote: &usize| {
            let before = cells[..quote]
                .iter()
                .rfind(|&&byte| byte != b' ' || byte == self.delimiter);
            before.is_none_or(|&byte| byte == self.delimiter)
        };
        let quote = memchr::memchr_iter(b'"', cells).find(starts_cell)?;
        Some(span.start + quote)
    }

    fn split_bare(&self, Fields { text, spans }: &mut Fields, span: Range<usize>) {
        let (text, first) = (text.as_bytes(), spans.len());
        let (blocks, tail) = text[span.clone()].as_chunks();
        let mut padded = [0; 64];
        padded[..tail.len()].copy_from_slice(tail);
        let mut start = span.start;
        for (index, block) in blocks.iter().chain([&padded]).enumerate() {
            let mut found = positions_of(self.delimiter, block);
            spans.extend((0..found.count_ones()).map(|_| {
                let end = span.start + 64 * index + found.trailing_zeros() as usize;
                found &= found - 1;
                std::mem::replace(&mut start, end + 1)..end
            }));
        }
        spans.push(start..span.end);
        if memchr::memchr(b' ', &text[span]).is_some() {
            for span in &mut spans[first..] {
                *span = self.unindented(text, span.clone());
            }
        }
    }

    /// Reads the quoted cell that starts `rest`, with any further lines that it spans. Returns what is left of its last
    /// line, unless the row ends with it.
    fn read_quoted(&mut self, fields: &mut Fields, mut rest: Range<usize>) -> io::Result<Option<Range<usize>>> {
        let (kept, mut length) = (fields.text.len(), 0);
        let is_last = loop {
            // With no input left, the reader closes the cell and writes nothing.
            let room = length + rest.len();
            if self.unquoted.len() < room {
                self.unquoted.resize(room, 0);
            }
            let reader = self.quoted.as_mut().expect("only quoting gives an opening quote");
            let input = &fields.text.as_bytes()[rest.clone()];
            let (result, read, written) = reader.read_field(input, &mut self.unquoted[length..]);
            rest.start += read;
            length += written;
            match result {
                ReadFieldResult::Field { record_end } => break record_end,
                ReadFieldResult::End => break true,
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {
                    fields.text.truncate(kept);
                    rest = self.read_line(fields)?;
                    self.is_cut_short = rest.is_empty();
                }
            }
        };
        fields.push(str::from_utf8(&self.unquoted[..length]).expect("only ASCII was taken out of the text"));
        Ok((!is_last).then_some(rest))
    }
}

/// A bit for each byte of `block` that is `byte`, from the lowest.
#[inline]
fn positions_of(byte: u8, block: &[u8; 64]) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    const LOW_BITS: u64 = ONES * 0x7f;
    /// Multiplying by this moves the lowest bit of each byte into the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let words = block.as_chunks().0.iter().enumerate();
    words.fold(0, |found, (index, word)| {
        let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(byte));
        let high_bit_if_zero = !(((differences & LOW_BITS) + LOW_BITS) | differences | LOW_BITS);
        found | ((high_bit_if_zero >> 7).wrapping_mul(GATHER) >> 56) << (8 * index)
    })
}

#[cfg(test)]
mod tests {
    use rand::rngs::Xoshiro256PlusPlus;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn rows(text: &str, delimiter: u8, quoting: bool) -> Vec<(usize, Vec<String>)> {
        let mut splitter = Splitter::new(text.as_bytes(), delimiter, quoting);
        let (mut record, mut rows) = (Record::default(), Vec::new());
        while splitter.next(&mut record).unwrap() {
            rows.push((record.line, record.fields.iter().map(str::to_owned).collect()));
        }
        rows
    }

    #[test]
    fn any_text_is_split_as_the_csv_crate_splits_it() {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(0);
        for round in 0..3000 {
            let (delimiter, quoting) = (b",\t "[round % 3], round % 5 > 0);
            // Long rounds have few quotes and line ends, so that bare cells cross blocks.
            let rarity = [1, 3, 40][round / 3 % 3];
            let mut letters = vec!['"', '"', '\n'];
            letters.extend([char::from(delimiter), '1', '-', '¬'].repeat(rarity));
            let mut text: String = (0..random.random_range(0..12 * rarity))
                .map(|_| letters[random.random_range(0..letters.len())])
                .collect();
            text.push('\n');
            let mut builder = csv::ReaderBuilder::new();
            builder.delimiter(delimiter).quoting(quoting);
            let mut reader = builder.has_headers(false).flexible(true).from_reader(text.as_bytes());
            let expected = reader.deserialize::<Vec<String>>().map(Result::unwrap);
            let found = rows(&text, delimiter, quoting).into_iter().map(|(_, cells)| cells);
            assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{text:?}");
        }
    }

    #[test]
    fn a_row_has_its_first_line_and_no_indents() {
        let found = rows(
            "\u{feff}\"a\", b ,  \"c, d\"\n\n  \n \"e\n\n\",5\" f, \n g\n",
            b',',
            true,
        );
        let expected = [
            (1, vec!["a", "b ", "c, d"]),
            (4, vec!["e\n\n", "5\" f", ""]),
            (7, vec!["g"]),
        ];
        assert_eq!(format!("{found:?}"), format!("{expected:?}"));
    }
}
