//! Lays out a long table, which has a row for each dataset and algorithm, as papers do.

use super::{Cell, ColumnRole, SignificanceMark, Table, TableColumn};

const TALLY: &str = "+/=/−";

impl Table {
    /// Adds a last group of rows that counts each member's significance marks. Every group has `width` members.
    pub fn with_tally(mut self, width: usize) -> Self {
        let is_tested = |column: &TableColumn| column.cells.iter().any(|cell| cell.is_tested);
        if !self.columns.iter().any(is_tested) {
            return self;
        }
        for (position, column) in self.columns.iter_mut().enumerate() {
            let has_tally = is_tested(column) && column.role != ColumnRole::CsvOnly;
            let tally = |member: usize| {
                let tested = || {
                    column
                        .cells
                        .iter()
                        .skip(member)
                        .step_by(width)
                        .filter(|cell| cell.is_tested)
                };
                let marks = [Some(SignificanceMark::Better), None, Some(SignificanceMark::Worse)];
                match marks.map(|mark| tested().filter(|cell| cell.mark == mark).count()) {
                    [0, 0, 0] => Cell::missing(),
                    [better, same, worse] => Cell::text(format!("{better}/{same}/{worse}")),
                }
            };
            let cells = Vec::from_iter((0..width).map(|member| match position {
                0 => Cell {
                    is_footer: true,
                    ..Cell::text(TALLY)
                },
                1 => column.cells[member].clone(),
                _ if has_tally => tally(member),
                _ => Cell::text(""),
            }));
            column.cells.extend(cells);
        }
        let note = "counts the datasets on which an algorithm is significantly better than the control, not different, and worse.";
        self.notes.push(format!("{TALLY} {note}"));
        self
    }

    /// Pivots from long to wide form, as papers lay out results. The `width` values of the second key become columns,
    /// and each value of the first key gets a row for every measure.
    pub fn pivot(&self, width: usize) -> Self {
        let columns = self.visible_columns();
        let [groups, members, measures @ ..] = &columns[..] else {
            return self.clone();
        };
        let starts = (0..self.rows()).step_by(width.max(1));
        let rows: Vec<(usize, &TableColumn)> = starts
            .flat_map(|start| measures.iter().map(move |&m| (start, m)))
            .filter(|&(start, measure)| !groups.cells[start].is_footer || !measure.cells[start].text.is_empty())
            .collect();
        let mut table = Self::of(&self.title, &rows)
            .key("", &groups.heading, |&(start, _)| groups.cells[start].clone())
            .when(measures.len() > 1, |table| {
                table.key("", "", |(_, measure)| Cell::text(&measure.heading))
            });
        for (offset, member) in members.cells.iter().take(width).enumerate() {
            table = table.number("", &member.text, |&(start, measure)| {
                measure.cells[start + offset].clone()
            });
        }
        Self {
            notes: self.notes.clone(),
            ..table.finish()
        }
    }
}
