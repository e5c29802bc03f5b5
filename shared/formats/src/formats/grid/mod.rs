//! Rows of typed or exported text, from a delimited file or a worksheet: finds the table among them.

mod body;
mod decimal;
mod fields;
mod header;
mod orange;
mod record;

use foldhash::HashSet;

pub(crate) use self::body::{Body, RowRules};
pub(crate) use self::fields::Fields;
pub(crate) use self::record::{Record, mode};
use crate::cell::RawCell;
use crate::error::{Result, bail, count, quote};
use crate::keys::{DELIMITER, SKIP};
use crate::limits;
use crate::notation::Notation;
use crate::options::{Decimal, ReadOptions};
use crate::table::{ColumnHeader, Container, DeclaredType, Origin, RawTable};

/// A source of rows.
pub(crate) trait Grid {
    const CONTAINER: Container;
    /// Whether each row spells out its empty cells, so that a short row is a fault.
    const RECTANGULAR: bool = matches!(Self::CONTAINER, Container::DelimitedText);

    /// Whether a number such as `1.10` keeps its spelling.
    fn keeps_padding(&self) -> bool {
        true
    }

    /// Whether the layout is usual in countries that write a thousand as `1.000`.
    fn may_group_with_points(&self) -> bool {
        false
    }

    /// Reads the next row into `record`; false at the end.
    fn next(&mut self, record: &mut Record) -> Result<bool>;

    /// Adds all further rows to `body`.
    fn read_rest(&mut self, body: &mut Body, rules: &RowRules) -> Result<()> {
        let mut record = Record::default();
        while self.next(&mut record)? {
            body.push(&record, rules)?;
        }
        Ok(())
    }
}

/// The table in a grid of at most `rows` rows.
pub(crate) fn read<G: Grid>(format: &str, grid: &mut G, rows: usize, options: &ReadOptions) -> Result<RawTable> {
    let mut head = read_head(grid)?;
    let decimal = match options.decimal {
        Some(decimal) => decimal,
        None if G::RECTANGULAR => decimal::likeliest(&head),
        None => Decimal::Point,
    };
    let notation = Notation {
        decimal,
        stated: options.decimal.is_some(),
        keeps_padding: grid.keeps_padding(),
    };
    let layout = header::find(&head, notation, options)?;
    let body = head.split_off(layout.first_row);
    drop(head);
    let shape = Shape::of::<G>(layout.names.as_ref(), &body, options)?;
    let headers = shape.headers(layout.names.as_ref());
    let mut table = RawTable::new(format, headers, rows.saturating_sub(layout.first_row), Origin::Lines)?;
    table.container = G::CONTAINER;
    if notation.decimal == Decimal::Comma {
        table.format += " with decimal commas";
    }
    if layout.titles > 0 {
        table
            .notes
            .push(format!("Skipped {} above the table.", count(layout.titles, "line")));
    }
    let declarations = layout.names.as_ref().map_or(0, |_| orange::declare(&mut table, &body));
    if let Some(names) = layout.names.as_ref().filter(|_| declarations == 0) {
        header::check_is_alone(names, &body, notation, options)?;
    }

    // Files joined end to end repeat their header. One of whole numbers over whole numbers could recur as data.
    let is_whole = |record: &Record| record.fields.iter().all(|field| field.trim().parse::<i64>().is_ok());
    let header = layout
        .names
        .filter(|names| !(is_whole(names) && body.iter().all(is_whole)));
    let rules = RowRules {
        shape,
        header,
        notation,
        doubts_points: grid.may_group_with_points() && decimal == Decimal::Point && !notation.stated,
        options,
    };
    let mut all_rows = Body::of(table);
    for record in body.into_iter().skip(declarations) {
        all_rows.push(&record, &rules)?;
    }
    grid.read_rest(&mut all_rows, &rules)?;
    let mut table = all_rows.into_table()?;
    drop_trailing_empty_columns(&mut table);
    Ok(table)
}

/// How many cells the rows of a table have.
struct Shape {
    width: usize,
    /// A row may leave off only the empty cells at its end that no other row uses.
    min_width: usize,
    /// R's `write.table` writes no cell above the row names.
    lacks_corner: bool,
}

impl Shape {
    fn remedy(options: &ReadOptions) -> String {
        let unused = [DELIMITER, SKIP].into_iter().filter(|&option| !options.has(option));
        let unused: Vec<String> = unused.map(|option| option.to_string()).collect();
        if unused.is_empty() {
            return "correct the line".to_owned();
        }
        format!(
            "correct the line, or set {} if the layout was misjudged",
            unused.join(" or ")
        )
    }

    /// A header for each column. Those at the start that the header row leaves unnamed are an index.
    fn headers(&self, names: Option<&Record>) -> Vec<ColumnHeader> {
        let mut headers = vec![ColumnHeader::default(); self.width];
        let Some(names) = names else { return headers };
        for (header, name) in headers
            .iter_mut()
            .skip(usize::from(self.lacks_corner))
            .zip(names.fields.iter())
        {
            *header = ColumnHeader::new(name, DeclaredType::Unknown);
        }
        let unnamed = headers.iter().take_while(|header| !header.named).count();
        let index_levels = if unnamed * 2 < self.width {
            unnamed
        } else {
            unnamed.min(1)
        };
        for header in &mut headers[..index_levels] {
            header.declared = DeclaredType::RowNames;
        }
        headers
    }

    fn of<G: Grid>(names: Option<&Record>, body: &[Record], options: &ReadOptions) -> Result<Self> {
        let lengths = body.iter().map(|record| record.fields.len());
        let named = names.map_or(0, Record::extent);
        if !G::RECTANGULAR {
            return Ok(Self {
                width: lengths.fold(named, usize::max),
                min_width: 0,
                lacks_corner: false,
            });
        }
        let (width, extent) = (mode(lengths), mode(body.iter().map(Record::extent)));
        let mut seen = HashSet::default();
        let is_row_name = |name: &str| name.parse::<f64>().is_err() || name.parse::<u64>().is_ok();
        let lacks_corner = names.is_some_and(|names| names.fields.len() > 1 && names.fields.len() + 1 == extent)
            && body
                .iter()
                .all(|record| is_row_name(&record.fields[0]) && seen.insert(&record.fields[0]));
        if let Some(names) = names.filter(|names| names.fields.len() < extent && !lacks_corner) {
            let (line, named) = (names.line, count(names.fields.len(), "column"));
            bail!(
                "line {line} names {named}, but the rows below it have {extent}; {}",
                Self::remedy(options)
            );
        }
        Ok(Self {
            width: width.max(named),
            min_width: extent.max(named),
            lacks_corner,
        })
    }

    fn fits(&self, record: &Record) -> bool {
        let found = record.fields.len();
        found >= self.min_width && (found <= self.width || record.extent() <= self.width)
    }

    fn is_comment(&self, record: &Record) -> bool {
        record.is_comment() && (!self.fits(record) || record.extent() == 1)
    }

    fn check(&self, record: &Record, options: &ReadOptions) -> Result<()> {
        if !self.fits(record) {
            let (line, start, found) = (
                record.line,
                quote(&record.fields[0]),
                count(record.fields.len(), "cell"),
            );
            bail!(
                "line {line}, which starts with {start}, has {found} where the table has {}; {}",
                self.width,
                Self::remedy(options)
            );
        }
        Ok(())
    }
}

/// The first rows that hold anything: enough to judge the layout by.
fn read_head(grid: &mut impl Grid) -> Result<Vec<Record>> {
    const MAX_ROWS: usize = 1000;
    const MAX_CELLS: usize = 100_000;
    const MIN_ROWS: usize = 4;
    let mut head = Vec::new();
    let (mut rows, mut cells) = (0, 0);
    let mut record = Record::default();
    while rows < MAX_ROWS && (cells < MAX_CELLS || rows < MIN_ROWS) && grid.next(&mut record)? {
        limits::check_shape(0, record.fields.len())?;
        if !record.is_blank() {
            cells += record.fields.len();
            rows += usize::from(!record.is_comment() || head.len() > 10 * MAX_ROWS);
            head.push(std::mem::take(&mut record));
        }
    }
    if head.is_empty() {
        bail!("the file holds no data");
    }
    Ok(head)
}

fn drop_trailing_empty_columns(table: &mut RawTable) {
    let in_use = |&column: &usize| table.headers[column].named || !table.column(column).all(RawCell::is_missing);
    let width = (0..table.width()).rfind(in_use).map_or(0, |last| last + 1);
    if width < table.width() {
        table.retain_columns(&Vec::from_iter(0..width));
    }
}
