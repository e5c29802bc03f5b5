//! The end of `run`, `submit --wait`, `fetch` and `report`: the closing table, and where the report is.

use std::path::Path;

use serde::Serialize;
use swarmsift::report::PAGE;
use swarmsift::{Results, Summary};

use crate::error::{Result, fail};
use crate::terminal::output::{Output, count};

#[derive(Serialize)]
struct Conclusion<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    report: String,
}

/// For results that have just been written to `folder`.
pub fn conclude(results: &Results, folder: &Path, output: Output) -> Result {
    print_summary(results.summary()?, &folder.join(PAGE), output)
}

pub fn print_summary(summary: &Summary, page: &Path, output: Output) -> Result {
    let report = page.to_string_lossy().into_owned();
    let text = format!("{summary}\n\nThe report is {report}");
    output.print(&Conclusion { summary, report }, text)
}

/// Fails if any `runs` or `judgements` have.
pub fn require_no_failure(runs: usize, judgements: usize) -> Result {
    let failed = [(runs, "run"), (judgements, "judgement")].into_iter();
    let failed = Vec::from_iter(
        failed
            .filter(|kind| kind.0 > 0)
            .map(|(number, kind)| count(number, kind)),
    );
    match failed.is_empty() {
        true => Ok(()),
        false => fail(format!(
            "{} failed; the same command retries only those",
            failed.join(" and ")
        )),
    }
}
