//! Text whose cells are set apart by commas, semicolons, tabs, pipes or runs of spaces.

use std::io::{self, BufRead, BufReader, Read};

use super::blocks::{self, Block};
use super::source::Source;
use super::splitter::Splitter;
use crate::cell::normalize;
use crate::error::{Result, bail};
use crate::formats::content::Content;
use crate::formats::grid::{self, Body, Grid, Record, RowRules};
use crate::notation::Notation;
use crate::options::{Decimal, Delimiter, ReadOptions};
use crate::table::{Container, RawTable};

pub(super) fn read(source: &Source, options: &ReadOptions, content: Content) -> Result<RawTable> {
    let skip = options.skip.unwrap_or(0);
    let delimiter = match options.delimiter {
        Some(delimiter) => delimiter,
        None => likeliest_delimiter(source, skip, content)?,
    };
    let format = match delimiter {
        Delimiter::Comma => "comma-separated text",
        Delimiter::Semicolon => "semicolon-separated text",
        Delimiter::Tab => "tab-separated text",
        Delimiter::Pipe => "pipe-separated text",
        Delimiter::Space => "space-separated text",
    };
    let mut records = Records::open(
        source,
        Dialect {
            delimiter,
            quoting: true,
        },
        skip,
        content,
    )?;
    grid::read(format, &mut records, source.filled_lines, options)
}

/// How cells are set apart.
#[derive(Clone, Copy)]
pub(super) struct Dialect {
    pub delimiter: Delimiter,
    /// A cell in double quotes may hold delimiters and line ends.
    pub quoting: bool,
}

/// The rows of a delimited file.
pub(super) struct Records {
    content: Content,
    splitter: Splitter<Box<dyn BufRead>>,
    dialect: Dialect,
}

impl Dialect {
    /// A splitter for text that comes after so many lines.
    fn splitter<R: BufRead>(self, text: R, lines_before: usize) -> Splitter<R> {
        let mut splitter = Splitter::new(text, byte_of(self.delimiter), self.quoting);
        splitter.lines = lines_before;
        splitter
    }

    /// Checks and completes a row that was split from the text up to line `last_line`.
    fn finish(self, record: &mut Record, last_line: usize) -> Result<()> {
        // A quoted cell may span lines, but one that holds whole rows has lost its closing quote.
        let delimiter = char::from(byte_of(self.delimiter));
        let holds_a_row = |line: &str| line.matches(delimiter).count() + 1 >= record.fields.len().max(2);
        if last_line > record.line && (record.fields.iter()).any(|field| field.split('\n').skip(1).any(holds_a_row)) {
            bail!(
                "a quote on line {} is never closed, so the rows after it run into one cell",
                record.line
            );
        }
        if self.delimiter == Delimiter::Space {
            record.fields.spans.retain(|span| !span.is_empty());
        }
        Ok(())
    }

    fn read_block(self, block: &Block, rules: &RowRules) -> blocks::Split<Body> {
        let mut splitter = self.splitter(&block.text[..], block.lines_before);
        let (mut body, mut record) = (Body::for_text(block.lines, block.text.len(), rules), Record::default());
        while splitter.next(&mut record)? {
            if splitter.is_cut_short && !block.is_last {
                return Ok((body, record.line - 1 - block.lines_before));
            }
            self.finish(&mut record, splitter.lines)?;
            body.push(&record, rules)?;
        }
        Ok((body, block.lines))
    }
}

impl Records {
    pub fn open(source: &Source, dialect: Dialect, skip: usize, content: Content) -> Result<Self> {
        let mut text = source.reader()?;
        for _ in 0..skip {
            if text.skip_until(b'\n')? == 0 {
                break;
            }
        }
        let text: Box<dyn BufRead> = match dialect.delimiter {
            Delimiter::Space => Box::new(BufReader::new(TabsAsSpaces(text))),
            _ => Box::new(text),
        };
        Ok(Self {
            splitter: dialect.splitter(text, skip),
            dialect,
            content,
        })
    }
}

impl Grid for Records {
    const CONTAINER: Container = Container::DelimitedText;

    fn keeps_padding(&self) -> bool {
        self.content != Content::Measurements
    }

    fn may_group_with_points(&self) -> bool {
        self.dialect.delimiter == Delimiter::Semicolon
    }

    fn next(&mut self, record: &mut Record) -> Result<bool> {
        if !self.splitter.next(record)? {
            return Ok(false);
        }
        self.dialect.finish(record, self.splitter.lines)?;
        Ok(true)
    }

    fn read_rest(&mut self, body: &mut Body, rules: &RowRules) -> Result<()> {
        let dialect = self.dialect;
        blocks::for_each(
            &mut self.splitter.text,
            self.splitter.lines,
            |block| dialect.read_block(block, rules),
            |rows| body.append(rows),
        )
    }
}

fn byte_of(delimiter: Delimiter) -> u8 {
    match delimiter {
        Delimiter::Comma => b',',
        Delimiter::Semicolon => b';',
        Delimiter::Tab => b'\t',
        Delimiter::Pipe => b'|',
        Delimiter::Space => b' ',
    }
}

/// The delimiter under which the first lines look most like a table of measurements.
///
/// General dialect sniffers take the decimal commas of a file without a header for its delimiter.
fn likeliest_delimiter(source: &Source, skip: usize, content: Content) -> Result<Delimiter> {
    let (mut best, mut best_fits_header) = ((0.0, Delimiter::Comma), false);
    for delimiter in [
        Delimiter::Tab,
        Delimiter::Semicolon,
        Delimiter::Comma,
        Delimiter::Pipe,
        Delimiter::Space,
    ] {
        // Spaces also occur within cells, so they must do clearly better.
        let handicap = if delimiter == Delimiter::Space { 0.3 } else { 0.0 };
        let records = Records::open(
            source,
            Dialect {
                delimiter,
                quoting: true,
            },
            skip,
            Content::Measurements,
        )?;
        let (score, fits_header) = table_score(records)?;
        // Facts such as `95.5 ± 1.2` hold numbers between spaces, so there the header decides.
        let splits_facts =
            content == Content::SampleSheet && delimiter == Delimiter::Space && best_fits_header && !fits_header;
        if score - handicap > best.0 && !splits_facts {
            (best, best_fits_header) = ((score - handicap, delimiter), fits_header);
        }
    }
    Ok(best.1)
}

/// Zero unless most rows have one width above 1; then 1, plus the share of their cells that are numbers.
/// With it comes whether the first row has that width.
fn table_score(mut records: Records) -> Result<(f64, bool)> {
    const MAX_ROWS: usize = 100;
    const MAX_BYTES: usize = 1 << 18;
    const MAX_CELLS_PER_ROW: usize = 100;
    let comma = Notation::with_mark(Decimal::Comma);
    let is_number = |field: &&str| {
        let text = normalize(field);
        !text.ends_with(',')
            && [Notation::PLAIN, comma]
                .iter()
                .any(|way| way.written_number(&text).is_some())
    };
    let mut rows = Vec::new();
    let mut record = Record::default();
    while rows.len() < MAX_ROWS && (rows.len() < 3 || records.splitter.bytes < MAX_BYTES) {
        if !records.splitter.next(&mut record)? {
            break;
        }
        let cells = || {
            record
                .fields
                .iter()
                .filter(|field| records.dialect.delimiter != Delimiter::Space || !field.is_empty())
        };
        let is_comment = cells().flat_map(str::chars).next() == Some('#');
        if !is_comment && !record.is_blank() {
            rows.push((
                cells().count(),
                cells().take(MAX_CELLS_PER_ROW).filter(is_number).count(),
            ));
        }
    }
    let first_width = rows.first().map(|row| row.0);
    // Titles are at the top, so the later rows tell more.
    let rows = &rows[rows.len() / 2..];
    let width = grid::mode(rows.iter().map(|&(width, _)| width));
    let numbers: Vec<usize> = rows
        .iter()
        .filter(|row| row.0 == width)
        .map(|&(_, numbers)| numbers)
        .collect();
    if width < 2 || numbers.len() * 2 < rows.len() {
        return Ok((0.0, false));
    }
    let share = numbers.iter().sum::<usize>() as f64 / (numbers.len() * width.min(MAX_CELLS_PER_ROW)) as f64;
    Ok((1.0 + share, first_width == Some(width)))
}

struct TabsAsSpaces<R>(R);

impl<R: Read> Read for TabsAsSpaces<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.0.read(buffer)?;
        for byte in &mut buffer[..length] {
            *byte = if *byte == b'\t' { b' ' } else { *byte };
        }
        Ok(length)
    }
}
