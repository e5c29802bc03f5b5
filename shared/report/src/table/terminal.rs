//! A table as plain text for a terminal.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, presets};

use super::{ColumnRole, SignificanceMark, Table, TableColumn};

/// The blanks after each column.
const GAP: usize = 2;
/// A table is split rather than wrap a column of names to less than this.
const MIN_NAME_WIDTH: usize = 10;
/// What a column of names may take in each part of a split table.
const NAME_WIDTH: usize = 24;

/// The width of a column that does not wrap, with its marks and gap.
fn full_width(column: &TableColumn) -> usize {
    let texts = column.cells.iter().map(|cell| &cell.text).chain([&column.heading]);
    let marks = if column.cells.iter().any(|cell| cell.mark.is_some()) {
        2
    } else {
        0
    };
    texts.map(|text| text.chars().count()).max().unwrap_or(0) + marks + GAP
}

impl Table {
    /// The rows as plain text of at most `width` columns, without title or notes. Names wrap, and numbers never do.
    ///
    /// If the numbers do not fit, they are shared among several parts, each with the names.
    pub fn terminal(&self, width: u16) -> String {
        let columns = self.visible_columns();
        let (numbers, names): (Vec<&TableColumn>, Vec<&TableColumn>) =
            columns.iter().partition(|column| column.role == ColumnRole::Number);
        let room = |name_width: usize| {
            let taken = names.iter().map(|column| full_width(column).min(name_width + GAP));
            (usize::from(width) + GAP).saturating_sub(taken.sum())
        };
        if numbers.iter().map(|column| full_width(column)).sum::<usize>() <= room(MIN_NAME_WIDTH) {
            return self.terminal_part(&columns, width);
        }
        let (mut parts, mut used) = (vec![names.clone()], 0);
        for column in numbers {
            if used > 0 && used + full_width(column) > room(NAME_WIDTH) {
                parts.push(names.clone());
                used = 0;
            }
            used += full_width(column);
            parts.last_mut().expect("there is a part").push(column);
        }
        Vec::from_iter(parts.iter().map(|part| self.terminal_part(part, width))).join("\n\n")
    }

    fn terminal_part(&self, columns: &[&TableColumn], width: u16) -> String {
        let mut table = comfy_table::Table::new();
        table
            .load_style(presets::NOTHING)
            .set_content_arrangement(ContentArrangement::Dynamic)
            .set_width(width);
        let has_marks: Vec<bool> = columns
            .iter()
            .map(|column| column.cells.iter().any(|c| c.mark.is_some()))
            .collect();
        let with_mark = |position: usize, text: &str, mark: Option<SignificanceMark>| {
            if has_marks[position] {
                format!("{text} {}", mark.map_or(" ", SignificanceMark::symbol))
            } else {
                text.to_owned()
            }
        };
        table.set_header(
            columns
                .iter()
                .enumerate()
                .map(|(position, column)| with_mark(position, &column.heading, None)),
        );

        let is_grouped = self.is_grouped();
        for group in self.row_groups() {
            if group.start > 0 && group.len() > 1 {
                table.add_row([""]);
            }
            for row in group.clone() {
                let cells = columns.iter().map(|column| &column.cells[row]);
                table.add_row(cells.enumerate().map(|(position, cell)| {
                    let is_repeat = position == 0 && is_grouped && row > group.start;
                    with_mark(position, if is_repeat { "" } else { &cell.text }, cell.mark)
                }));
            }
        }
        for (column, layout) in columns.iter().zip(table.column_iter_mut()) {
            layout.set_padding((0, GAP as u16));
            if column.role == ColumnRole::Number {
                layout
                    .set_constraint(ColumnConstraint::ContentWidth)
                    .set_cell_alignment(CellAlignment::Right);
            }
        }
        table.trim_fmt()
    }
}

#[cfg(test)]
mod tests {
    use crate::table::{Cell, Table};

    #[test]
    fn a_table_with_too_many_numbers_is_split_and_keeps_its_names_whole() {
        let mut table = Table::of("Wide", &["breast-cancer"]).key("", "Dataset", |name| Cell::text(name));
        for column in 0..12 {
            table = table.number("", &format!("gwo population={column:02}"), |_| Cell::count(column));
        }
        let text = table.finish().terminal(100);
        assert!(text.lines().all(|line| line.len() <= 100), "{text}");
        assert_eq!(
            (
                text.matches("breast-cancer").count(),
                text.matches("population").count()
            ),
            (3, 12)
        );
    }
}
