//! A study's results as people see them: the files of a results folder, the closing summary and the live views.

mod columns;
mod csv_files;
mod figures;
mod fitness;
mod html_fragment;
mod html_report;
mod live_searches;
mod predictions;
mod publisher;
mod sections;
mod splits;
mod summary;
mod tables;
mod under_way;

use std::path::Path;

pub use columns::CsvHeaders;
pub use csv_files::holds_times;
pub use html_fragment::html_fragment;
pub use live_searches::SearchFigures;
pub use predictions::PredictionFiles;
pub use summary::{JudgeSummary, MetricSummary, Summary, SummaryRow};
use swarmsift_store::Store;
use swarmsift_study::StudyId;
pub use under_way::RunsUnderWay;

use crate::ReportError;
use crate::access::Access;
use crate::folder::Folder;
use crate::results::grid::ResultGrid;
use crate::results::{Analysis, ReportFilter};

/// The page's name in a results folder.
pub const PAGE: &str = "report.html";

/// Writes the files for the part of a study that `filter` names into `folder`, from the runs that have finished so far.
///
/// Each file is replaced whole. Files of an earlier call that this one does not write are removed, and no others.
/// No file is more readable than the store. The store's own folder always gets its latest study, so that a process which
/// was paused cannot bring back an older one.
pub fn write(store: &Store, study: StudyId, folder: &Path, filter: &ReportFilter) -> Result<Summary, ReportError> {
    write_with(store, study, folder, filter, PredictionFiles::default())
}

/// As [`write()`], with a choice of when the predictions are written.
pub fn write_with(
    store: &Store,
    study: StudyId,
    folder: &Path,
    filter: &ReportFilter,
    predictions: PredictionFiles,
) -> Result<Summary, ReportError> {
    let is_own_folder = store.is_in(folder);
    let (shown, summary) = Folder::fill(folder, &Access::of(store.file().as_deref()), |folder| {
        let shown = if is_own_folder { store.latest_study()? } else { study };
        let stored = store.study(shown)?;
        let analysis = Analysis::read(store, &stored, filter)?;
        let summary = Summary::new(&analysis);
        let most_selected = csv_files::write_runs(store, &analysis.results, folder)?;
        csv_files::write_rows(&analysis, folder)?;
        let has_predictions = predictions::write(store, &analysis, predictions, folder)?;
        splits::write(store, &analysis.results, folder)?;
        html_report::write(store, &analysis, &summary, &most_selected, has_predictions, folder)?;
        Ok::<_, ReportError>((shown, summary))
    })?;
    match shown == study {
        true => Ok(summary),
        false => summarise(store, study, filter),
    }
}

/// Returns the summary that [`write()`] would, without reading traces or writing files.
pub fn summarise(store: &Store, study: StudyId, filter: &ReportFilter) -> Result<Summary, ReportError> {
    let stored = store.study(study)?;
    Ok(Summary::new(&Analysis::read(store, &stored, filter)?))
}

/// One file of `predictions/`, in memory: those on `dataset` of the fitness's model, or of the `judge` with this label.
pub fn predictions_csv(
    store: &Store,
    study: StudyId,
    dataset: &str,
    judge: Option<&str>,
) -> Result<Vec<u8>, ReportError> {
    let filter = ReportFilter {
        datasets: vec![dataset.to_owned()],
        ..ReportFilter::default()
    };
    let stored = store.study(study)?;
    let mut results = ResultGrid::read(store, &stored, &filter)?;
    if let Some(label) = judge {
        let labels = || stored.plan.judges.iter().map(|judge| judge.label.as_str());
        let Some(position) = labels().position(|known| known == label) else {
            let message = format!(
                "the study has no judge `{label}`; {}",
                swarmsift_text::did_you_mean(label, labels())
            );
            return Err(ReportError::Filter(crate::text::printable(&message).into()));
        };
        results = results.judged(store)?.swap_remove(position);
    }
    predictions::csv(store, &results, 0)
}
