//! The rows below a table's header. Stretches of them can be read apart, and then joined.

use super::decimal::Points;
use super::{Record, Shape};
use crate::cell::RawCell;
use crate::error::{Result, bail, count};
use crate::notation::Notation;
use crate::options::ReadOptions;
use crate::table::RawTable;

/// How each row of one table is read.
pub(crate) struct RowRules<'a> {
    pub(super) shape: Shape,
    /// The header, if a row that repeats it is to be skipped.
    pub(super) header: Option<Record>,
    pub(super) notation: Notation,
    /// Whether a point might group thousands.
    pub(super) doubts_points: bool,
    pub(super) options: &'a ReadOptions,
}

/// Consecutive rows, and what was skipped or seen among them.
#[derive(Default)]
pub(crate) struct Body {
    table: RawTable,
    comments: usize,
    repeated_headers: usize,
    points: Points,
}

impl Body {
    /// A body that fills `table`, which has no rows yet.
    pub(super) fn of(table: RawTable) -> Self {
        Self {
            table,
            ..Self::default()
        }
    }

    /// A body for so many lines and bytes of text, to be [appended](Self::append) to another.
    pub fn for_text(lines: usize, bytes: usize, rules: &RowRules) -> Self {
        Self::of(RawTable {
            cells: Vec::with_capacity(bytes.min(lines.saturating_mul(rules.shape.width))),
            ..RawTable::default()
        })
    }

    pub fn push(&mut self, record: &Record, rules: &RowRules) -> Result<()> {
        if rules.shape.is_comment(record) {
            self.comments += 1;
        } else if rules.header.as_ref().is_some_and(|header| record.repeats(header)) {
            self.repeated_headers += 1;
        } else if !record.is_blank() {
            rules.shape.check(record, rules.options)?;
            if rules.doubts_points {
                self.points.observe(record);
            }
            let (width, RawTable { cells, strings, .. }) = (rules.shape.width, &mut self.table);
            let end = cells.len() + width;
            let fields = record.fields.iter().take(width);
            cells.extend(fields.map(|field| strings.parse(field, rules.notation)));
            cells.resize(end, RawCell::MISSING);
            self.table.end_row(record.line);
        }
        Ok(())
    }

    /// Adds the rows that follow these.
    pub fn append(&mut self, later: Self) {
        let RawTable {
            cells,
            strings,
            row_numbers,
            ..
        } = &mut self.table;
        let renumber = strings.absorb(later.table.strings);
        cells.extend(later.table.cells.into_iter().map(renumber));
        row_numbers.extend(later.table.row_numbers);
        self.comments += later.comments;
        self.repeated_headers += later.repeated_headers;
        self.points.append(later.points);
    }

    /// The table, with a note on the rows that were skipped.
    pub(super) fn into_table(self) -> Result<RawTable> {
        let mut table = self.table;
        if table.rows() == 0 {
            bail!("the file has no rows of data");
        }
        self.points.check()?;
        if self.repeated_headers > 0 {
            let repeats = count(self.repeated_headers, "repeat");
            table.notes.push(format!("Skipped {repeats} of the header."));
        }
        if self.comments > 0 {
            let comments = count(self.comments, "comment");
            table.notes.push(format!("Skipped {comments} within the table."));
        }
        Ok(table)
    }
}
