//! Text formats, told apart by their first lines.

mod arff;
mod blocks;
mod delimited;
mod gct;
mod geo;
pub(crate) mod labels;
mod libsvm;
mod mothur;
mod source;
mod splitter;

use std::io::{BufRead, Read};
use std::path::Path;

use self::source::Source;
use super::content::Content;
use super::totals;
use crate::error::{Result, bail};
use crate::keys::{ENCODING, LABEL_FILE};
use crate::options::ReadOptions;
use crate::table::RawTable;

pub(super) fn read(path: &Path, options: &ReadOptions, content: Content) -> Result<RawTable> {
    let source = Source::open(path, options.encoding.as_deref())?;
    let opening = opening_lines(&source)?;
    let mut table = if opening.first().is_some_and(|line| gct::is_version(line)) {
        gct::read(&source, options, content)?
    } else if geo::is_opening(&opening) {
        geo::read(&source, options, content)?
    } else if labels::is_cls(&opening) {
        bail!("this CLS file holds only labels; open its data file, with {LABEL_FILE} if their names differ");
    } else if opening.iter().any(|line| arff::is_declaration(line)) {
        arff::read(&source)?
    } else if options.delimiter.is_none() && libsvm::is_opening(&opening) {
        libsvm::read(&source, options)?
    } else {
        let mut table = delimited::read(&source, options, content)?;
        totals::drop_summary_rows(&mut table);
        mothur::declare(&mut table)?;
        table
    };
    if source.encoding != encoding_rs::UTF_8 {
        table.format += &format!(", in {}", source.encoding.name());
    }
    if source.encoding == encoding_rs::WINDOWS_1252 && options.encoding.is_none() && content != Content::SampleSheet {
        table.notes.push(format!(
            "Read the text as Windows-1252; if names look wrong, give {ENCODING}."
        ));
    }
    Ok(table)
}

/// The first few lines that are neither blank nor ARFF's comments. The last may be cut short.
fn opening_lines(source: &Source) -> Result<Vec<String>> {
    const MAX_LINES: usize = 20;
    let mut lines = Vec::new();
    for line in source.reader()?.take(1 << 20).split(b'\n') {
        let line = String::from_utf8_lossy(&line?).trim().to_owned();
        if !line.is_empty() && !line.starts_with('%') {
            lines.push(line);
        }
        if lines.len() == MAX_LINES {
            break;
        }
    }
    Ok(lines)
}
