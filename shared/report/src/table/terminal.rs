//! A table as plain text for a terminal.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Width, presets};

use super::{ColumnRole, SignificanceMark, Table, TableColumn};

/// The blanks after each column.
const GAP: usize = 2;
/// A table is split rather than wrap a column of names to less than this.
const MIN_NAME_WIDTH: usize = 10;
/// What a column of names may take in each part of a split table. A longer heading gets a line for each word.
const NAME_WIDTH: usize = 24;

fn heading_lines(column: &TableColumn) -> Vec<&str> {
    if column.role == ColumnRole::Number && column.heading.chars().count() > NAME_WIDTH {
        column.heading.split(' ').collect()
    } else {
        vec![column.heading.as_str()]
    }
}

/// The least width that breaks no word of a column, with its gap. It is at most a third of the table's `width`.
fn word_width(column: &TableColumn, width: u16) -> usize {
    let texts = column.cells.iter().map(|cell| &cell.text).chain([&column.heading]);
    let words = texts.flat_map(|text| text.split(' '));
    let longest = words.map(|word| word.chars().count()).max().unwrap_or(0);
    longest.min(usize::from(width) / 3) + GAP
}

/// The width of a column that does not wrap, with its marks and gap.
fn full_width(column: &TableColumn) -> usize {
    let texts = column
        .cells
        .iter()
        .map(|cell| cell.text.as_str())
        .chain(heading_lines(column));
    let marks = if column.cells.iter().any(|cell| cell.mark.is_some()) {
        2
    } else {
        0
    };
    texts.map(|text| text.chars().count()).max().unwrap_or(0) + marks + GAP
}

impl Table {
    /// The rows as plain text of at most `width` columns, without title or notes. Names wrap between words, and numbers never do.
    ///
    /// If the numbers do not fit, they are shared among several parts, each with the names.
    pub fn terminal(&self, width: u16) -> String {
        let columns = self.visible_columns();
        let (numbers, names): (Vec<&TableColumn>, Vec<&TableColumn>) =
            columns.iter().partition(|column| column.role == ColumnRole::Number);
        let room = |name_width: usize| {
            let taken = names
                .iter()
                .map(|column| full_width(column).min(name_width + GAP).max(word_width(column, width)));
            (usize::from(width) + GAP).saturating_sub(taken.sum())
        };
        if numbers.iter().map(|column| full_width(column)).sum::<usize>() <= room(MIN_NAME_WIDTH) {
            return self.terminal_part(&columns, width);
        }
        let (mut parts, mut used) = (vec![names.clone()], 0);
        for together in numbers.chunk_by(|_, next| next.is_attached) {
            let needed: usize = together.iter().map(|column| full_width(column)).sum();
            if used > 0 && used + needed > room(NAME_WIDTH) {
                parts.push(names.clone());
                used = 0;
            }
            used += needed;
            parts.last_mut().expect("there is a part").extend_from_slice(together);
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
        table.set_header(columns.iter().enumerate().map(|(position, column)| {
            let lines = heading_lines(column).into_iter();
            Vec::from_iter(lines.map(|line| with_mark(position, line, None))).join("\n")
        }));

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
            } else {
                let least = Width::Fixed(word_width(column, width) as u16);
                layout.set_constraint(ColumnConstraint::LowerBoundary(least));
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

    #[test]
    fn long_headings_break_no_name() {
        let name = "sparse-random-search";
        let judges = [
            "LogisticRegression C=10 class_weight=balanced max_iter=500",
            "RandomForestClassifier",
            "KNeighborsClassifier",
            "naive-bayes",
        ];
        for count in 1..=judges.len() {
            let names = [name];
            let mut table = Table::of("Judges", &names).key("", "Algorithm", |name| Cell::text(name));
            for judge in &judges[..count] {
                table = table.number("", judge, |_| Cell::count(1));
            }
            let table = table.finish();
            for width in 60..=100 {
                let text = table.terminal(width);
                assert_eq!(text.matches(name).count(), text.matches("Algorithm").count(), "{text}");
                assert!(text.contains(name), "{text}");
                assert!(text.lines().all(|line| line.len() <= usize::from(width)), "{text}");
            }
        }
    }
}
