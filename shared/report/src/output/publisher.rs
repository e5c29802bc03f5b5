//! Writes each table and figure of the page to its files, and the tables to one workbook too.

use maud::{Markup, html};

use super::figures::NamedFigure;
use super::tables::ReportTable;
use crate::ReportError;
use crate::folder::Folder;
use crate::page::{publish_figure, publish_table};
use crate::results::grid::JudgeView;
use crate::table::Workbook;
use crate::text::printable;

/// The workbook's name in a results folder.
pub const WORKBOOK: &str = "tables.xlsx";

pub struct Publisher<'a> {
    pub folder: &'a mut Folder,
    workbook: Workbook,
    /// What comes before each stem, and before each title.
    prefixes: [String; 2],
}

impl<'a> Publisher<'a> {
    pub fn new(folder: &'a mut Folder) -> Self {
        Self {
            folder,
            workbook: Workbook::default(),
            prefixes: Default::default(),
        }
    }

    /// Names what follows after this judge, or after none.
    pub fn set_judge(&mut self, judge: Option<&JudgeView>) {
        let prefixes = |judge: &JudgeView| {
            [
                format!("judge-{}-", judge.stem),
                format!("Judge {}. ", printable(judge.label)),
            ]
        };
        self.prefixes = judge.map(prefixes).unwrap_or_default();
    }

    pub fn tables(&mut self, tables: impl IntoIterator<Item = Option<ReportTable>>) -> Result<Markup, ReportError> {
        let [before_stem, before_title] = &self.prefixes;
        let mut published = Vec::new();
        for ReportTable {
            stem,
            mut shown,
            mut data,
        } in tables.into_iter().flatten()
        {
            let stem = format!("{before_stem}{stem}");
            shown.title.insert_str(0, before_title);
            data.title.insert_str(0, before_title);
            self.workbook.add(&stem, &data)?;
            published.push(publish_table(self.folder, &stem, &shown, &data)?);
        }
        Ok(html! { div.tables { @for table in published { (table) } } })
    }

    pub fn figures(&mut self, figures: impl IntoIterator<Item = NamedFigure>) -> Result<Markup, ReportError> {
        let [before_stem, before_title] = &self.prefixes;
        let mut published = Vec::new();
        for (stem, mut figure) in figures {
            figure.title.insert_str(0, before_title);
            if !before_title.is_empty() {
                figure.drawing.footnote(before_title);
            }
            published.push(publish_figure(self.folder, &format!("{before_stem}{stem}"), &figure)?);
        }
        Ok(html! { @if !published.is_empty() { div.plots { @for figure in published { (figure) } } } })
    }

    /// Writes the workbook.
    pub fn finish(self) -> Result<(), ReportError> {
        Ok(self.folder.write(WORKBOOK, self.workbook.finish()?)?)
    }
}
