//! Results as tables, figures and a page.
//!
//! [`write`] fills a results folder from its store. The [`table`], [`figure`] and [`page`] pieces that it is built
//! from know nothing of studies, and serve any other page as well.

pub mod figure;
pub mod folder;
pub mod page;
pub mod sheet;
mod study;
pub mod table;
pub mod text;

pub use study::{
    Measure, PAGE, ReportError, Row, RunsUnderWay, Searches, Selection, Summary, excerpt, summarise, write,
};
