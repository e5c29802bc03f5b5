//! Tells titles and comments from the header, and the header from the first row of data.

use std::borrow::Cow;

use foldhash::HashSet;

use super::record::{Record, is_blank, mode};
use crate::cell::normalize;
use crate::error::{Result, bail, quote};
use crate::keys::{HEADER, SKIP, TRANSPOSE};
use crate::names;
use crate::notation::Notation;
use crate::options::ReadOptions;
use crate::patterns::{is_non_detect, means_missing, resembles_number};

/// Where a table's header and data start.
pub(super) struct HeaderLayout {
    /// Rows above the table that are no part of it.
    pub titles: usize,
    pub names: Option<Record>,
    /// The index in the head of the first row of data.
    pub first_row: usize,
}

pub(super) fn find(head: &[Record], notation: Notation, options: &ReadOptions) -> Result<HeaderLayout> {
    let detector = HeaderDetector { notation, options };
    let start = if options.skip.is_some() {
        0
    } else {
        detector.table_start(head)
    };
    // With no header to mark the table's start, a thin row that holds values is data, not a title.
    let first_row = head[..start]
        .iter()
        .position(|record| detector.could_be_data(record))
        .unwrap_or(start);
    if options.header != Some(false)
        && let Some(names) = detector.commented_header(head, first_row)
        && !detector.evidence(&head[start], &head[start + 1..]).is_header()
    {
        return Ok(HeaderLayout {
            titles: first_row - 1,
            names: Some(names),
            first_row,
        });
    }
    let has_header = match options.header {
        Some(stated) => stated,
        None => detector.starts_with_header(&head[start..])?,
    };
    if has_header {
        return Ok(HeaderLayout {
            titles: start,
            names: Some(head[start].clone()),
            first_row: start + 1,
        });
    }
    Ok(HeaderLayout {
        titles: first_row,
        names: None,
        first_row,
    })
}

/// Refuses a second row of names below the header: the first could be a title, or the second could be units.
pub(super) fn check_is_alone(names: &Record, body: &[Record], notation: Notation, options: &ReadOptions) -> Result<()> {
    let detector = HeaderDetector { notation, options };
    let Some((next, below)) = body.split_first() else {
        return Ok(());
    };
    if options.skip.is_some() || options.transpose || filled(next) < filled(names) || next.repeats(names) {
        return Ok(());
    }
    if detector
        .plain_header(next, below)
        .is_some_and(|evidence| evidence.for_header() > 1)
    {
        bail!(
            "line {} and line {}, which starts with {}, could both be column names; \
             if the first is a title give {}, if the second holds units or remarks remove it, \
             and if the samples are in columns pass {TRANSPOSE}",
            names.line,
            next.line,
            quote(&next.fields[0]),
            SKIP.with(&(next.line - 1).to_string())
        );
    }
    Ok(())
}

/// The number of cells that hold something. The first counts anyway: the corner above row names is often empty.
fn filled(record: &Record) -> usize {
    1 + record.fields.iter().skip(1).filter(|field| !is_blank(field)).count()
}

/// NumPy writes its header as a comment. But a lone `#` may also be the name of the first of `width` columns.
fn uncommented(record: &Record, width: usize) -> Record {
    if record.fields[0].trim() == "#" && record.extent() == width {
        return record.clone();
    }
    let first = record.fields[0].trim_start().trim_start_matches('#');
    let first = Some(first).filter(|name| !is_blank(name));
    Record {
        line: record.line,
        fields: first.into_iter().chain(record.fields.iter().skip(1)).collect(),
    }
}

enum FieldKind<'a> {
    Missing,
    Number(f64),
    Word(Cow<'a, str>),
}

/// How a row compares, column by column, with the rows below it.
#[derive(Default)]
struct Evidence {
    /// Columns of numbers in which the row has a word.
    words_over_numbers: Vec<usize>,
    /// Columns of a few repeated words in which the row has one of its own.
    unique_words: Vec<usize>,
    /// Columns of words in which the row has one of those below.
    repeats: usize,
    /// The row's numbers.
    numbers: Vec<f64>,
    /// One of the words that stand out is a usual name for a label or an ID.
    has_known_name: bool,
}

impl Evidence {
    fn for_header(&self) -> usize {
        self.words_over_numbers.len() + self.unique_words.len()
    }

    fn for_data(&self) -> usize {
        self.numbers.len() + self.repeats
    }

    fn is_header(&self) -> bool {
        let steps = || self.numbers.windows(2).map(|pair| pair[1] - pair[0]);
        // Wavelengths, years and the like; and the numbers that pandas gives to unnamed columns.
        let is_scale = self.numbers.len() >= 5 && (steps().all(|step| step > 0.0) || steps().all(|step| step < 0.0));
        let is_count = self.numbers.len() >= 4 && self.numbers[0] == 0.0 && steps().all(|step| step == 1.0);
        self.has_known_name
            || self.for_header() >= 2 * self.for_data()
            || (self.repeats == 0 && (is_count || (is_scale && self.for_header() > 0)))
    }
}

/// Compares rows with those below them.
struct HeaderDetector<'a> {
    notation: Notation,
    options: &'a ReadOptions,
}

impl HeaderDetector<'_> {
    fn kind<'a>(&self, field: &'a str) -> FieldKind<'a> {
        let text = normalize(field);
        if means_missing(&text) || self.options.missing.iter().any(|missing| *missing == text) {
            return FieldKind::Missing;
        }
        match self.notation.written_number(&text) {
            Some(number) => FieldKind::Number(number),
            // `ND` could also be a column's name.
            None if resembles_number(&text) || (text.starts_with('<') && is_non_detect(&text)) => {
                FieldKind::Number(f64::NAN)
            }
            None => FieldKind::Word(text),
        }
    }

    fn has_number(&self, record: &Record) -> bool {
        record
            .fields
            .iter()
            .any(|field| matches!(self.kind(field), FieldKind::Number(_)))
    }

    fn could_be_data(&self, record: &Record) -> bool {
        !record.is_comment() && (self.has_number(record) || record.extent() > 2 || is_blank(&record.fields[0]))
    }

    /// The index of the first row that is neither a comment nor a title.
    fn table_start(&self, head: &[Record]) -> usize {
        const MAX_TITLES: usize = 60;
        let later_rows = || head.iter().rev().take(head.len().div_ceil(2).min(20));
        // Where rows are called `#1`, `#2`, ... nothing is a comment.
        let has_comments = !later_rows().all(Record::is_comment);
        let is_comment = |record: &Record| has_comments && record.is_comment();
        let comments = head.iter().take_while(|record| is_comment(record)).count();
        let typical = mode(later_rows().filter(|record| !is_comment(record)).map(filled));
        let is_title = |index: usize| {
            is_comment(&head[index])
                || filled(&head[index]) * 2 <= typical
                || self.has_fuller_header_below(&head[index..])
                || self.has_likelier_header_below(&head[index..], typical)
        };
        (comments..head.len().min(comments + MAX_TITLES))
            .find(|&index| !is_title(index))
            .unwrap_or(comments)
    }

    /// Whether the first row that is fuller than `rows[0]` is plainly a header.
    fn has_fuller_header_below(&self, rows: &[Record]) -> bool {
        const MAX_ROWS_BELOW: usize = 20;
        // In a transposed table, a row of class names may follow a header that lacks its corner.
        let own = filled(&rows[0]) + usize::from(self.options.transpose);
        rows.iter()
            .take(MAX_ROWS_BELOW)
            .position(|record| filled(record) > own)
            .is_some_and(|index| {
                let evidence = self.evidence(&rows[index], &rows[index + 1..]);
                evidence.for_data() == 0 && !evidence.words_over_numbers.is_empty()
            })
    }

    /// Whether `rows[0]` is a title with delimiters in it, above a header that fills the `typical` number of cells.
    fn has_likelier_header_below(&self, rows: &[Record], typical: usize) -> bool {
        const MAX_ROWS_BELOW: usize = 6;
        let own = &rows[0];
        let is_remark = |record: &Record| ["%", "//"].iter().any(|mark| record.fields[0].starts_with(mark));
        let nearby = (1..rows.len()).take_while(|&index| is_remark(&rows[index]) || !self.has_number(&rows[index]));
        nearby
            .take(MAX_ROWS_BELOW)
            .filter(|&index| filled(&rows[index]) >= typical)
            .any(|index| {
                let (row, below) = (&rows[index], &rows[index + 1..]);
                self.plain_header(row, below).is_some_and(|evidence| {
                    // In a transposed table, a row of class names may follow the header.
                    let is_better_named = evidence.has_known_name && !self.options.transpose;
                    (is_better_named || is_remark(own) || own.fields.len() > row.fields.len())
                        && (is_remark(own) && evidence.has_known_name || !self.evidence(own, below).has_known_name)
                        && !row.repeats(own)
                })
            })
    }

    /// The evidence for `row`, if it stands out from the rows below and has no cell that looks like a value.
    fn plain_header(&self, row: &Record, below: &[Record]) -> Option<Evidence> {
        let evidence = (!self.has_number(row)).then(|| self.evidence(row, below))?;
        (evidence.for_data() == 0 && evidence.for_header() > 0).then_some(evidence)
    }

    /// The names in the comment just above `first_row`, if it reads as a header.
    fn commented_header(&self, head: &[Record], first_row: usize) -> Option<Record> {
        let (above, rows) = head.split_at(first_row);
        let width = mode(rows.iter().map(Record::extent));
        let names = uncommented(above.last().filter(|record| record.is_comment())?, width);
        ([width, rows[0].extent()].contains(&names.extent()) && self.evidence(&names, rows).is_header())
            .then_some(names)
    }

    /// Whether `first` is the `0,1,2` that pandas writes above unnamed columns, where so few could also be values.
    fn is_short_count(&self, first: &Record, below: &[Record]) -> Result<bool> {
        let corner = usize::from(is_blank(&first.fields[0]));
        let columns = corner..first.extent();
        let counts = columns
            .clone()
            .all(|column| normalize(&first.fields[column]) == (column - corner).to_string());
        if !counts || !(2..4).contains(&columns.len()) || below.is_empty() {
            return Ok(false);
        }
        let lacks_whole_numbers = |column: usize| {
            let mut cells = below
                .iter()
                .filter(|row| !row.repeats(first))
                .filter_map(|row| row.fields.get(column));
            cells.all(|cell| normalize(cell).parse::<i64>().is_err())
        };
        if corner == 0 && !columns.clone().any(lacks_whole_numbers) {
            bail!(
                "line {}, {}, could be column numbers or data; say which with {} or {}",
                first.line,
                quote(&Vec::from_iter(first.fields.iter()).join(",")),
                HEADER.with("true"),
                HEADER.with("false")
            );
        }
        Ok(true)
    }

    fn starts_with_header(&self, rows: &[Record]) -> Result<bool> {
        let (first, below) = (&rows[0], &rows[1..]);
        let evidence = self.evidence(first, below);
        let heads_feature_names = self.options.transpose && matches!(self.kind(&first.fields[0]), FieldKind::Word(_));
        if evidence.is_header() || heads_feature_names || self.is_short_count(first, below)? {
            return Ok(true);
        }
        let doubtful = evidence
            .words_over_numbers
            .first()
            .or(evidence.unique_words.first().filter(|_| evidence.repeats == 0));
        match doubtful {
            None => Ok(false),
            Some(&column) => bail!(
                "line {} could be column names or data: column {column} holds {}, unlike the rows below, \
                 but other cells look like values; say which with {} or {}",
                first.line,
                quote(&first.fields[column]),
                HEADER.with("true"),
                HEADER.with("false")
            ),
        }
    }

    fn evidence(&self, row: &Record, below: &[Record]) -> Evidence {
        const MIN_ROWS_FOR_UNIQUE_WORD: usize = 8;
        const COLUMNS_AT_EACH_END: usize = 2000;
        let width = row.fields.len();
        // A header recurs in files that were joined end to end.
        let below: Vec<&Record> = below.iter().filter(|record| !record.repeats(row)).collect();
        let shift = usize::from(mode(below.iter().map(|record| record.extent())) == width + 1);
        let mut evidence = Evidence::default();
        for column in (0..width).filter(|&column| column.min(width - column) < COLUMNS_AT_EACH_END) {
            let (mut numbers, mut words, mut distinct) = (0, 0, HashSet::default());
            for field in below.iter().filter_map(|record| record.fields.get(column + shift)) {
                match self.kind(field) {
                    FieldKind::Missing => {}
                    FieldKind::Number(_) => numbers += 1,
                    FieldKind::Word(word) => {
                        words += 1;
                        distinct.insert(word.to_lowercase());
                    }
                }
            }
            match self.kind(&row.fields[column]) {
                FieldKind::Number(number) => evidence.numbers.push(number),
                FieldKind::Word(word) if distinct.contains(&word.to_lowercase()) => evidence.repeats += 1,
                FieldKind::Word(word) => {
                    evidence.has_known_name |= (word.len() > 1 || numbers > words)
                        && (names::label_rank(&word).is_some() || names::is_feature_id(&word));
                    if numbers > words {
                        evidence.words_over_numbers.push(column);
                    } else if words >= MIN_ROWS_FOR_UNIQUE_WORD && distinct.len() * 4 <= words {
                        evidence.unique_words.push(column);
                    }
                }
                // An empty corner above a column of names.
                FieldKind::Missing if column == 0 && is_blank(&row.fields[0]) => {
                    evidence.has_known_name |= words > 2 && distinct.len() == below.len();
                }
                FieldKind::Missing => {}
            }
        }
        evidence
    }
}
