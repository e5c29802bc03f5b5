//! A study's results: as typed rows, and as a folder of tables and figures.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use swarmsift_report::analysis::{StudyResults, Summary, analyse};
use swarmsift_report::{PAGE, PredictionFiles, ReportFilter};
use swarmsift_store::{FILE_NAME, Store};
use swarmsift_study::status::{JudgementCounts, UnderWay};
use swarmsift_study::{Plan, StudyId};
use swarmsift_text::{count, option, printable};

use crate::data::is_same_file;
use crate::{Error, Result};

/// The stored runs of one study, in a results folder or in memory.
///
/// ```
/// use swarmsift::{ReportFilter, Results};
///
/// let results = Results::open("../tests/stored/0.1.0/finished")?;
/// let all = results.tables()?;
/// assert_eq!((all.runs.len(), all.failures.len()), (36, 0));
///
/// let filter = ReportFilter { datasets: vec!["wine".into()], ..ReportFilter::default() };
/// let wine = results.tables_of(&filter)?;
/// assert!(wine.comparisons.iter().all(|comparison| comparison.dataset == "wine"));
/// # Ok::<(), swarmsift::Error>(())
/// ```
pub struct Results {
    store: Store,
    id: StudyId,
    folder: Option<PathBuf>,
    summary: OnceCell<Summary>,
}

impl Results {
    /// Opens the study that was last run or fetched into `folder`. It changes nothing there.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let store = Store::open(folder.as_ref())?;
        let id = store.latest_study()?;
        Ok(Self::new(store, id, Some(folder.as_ref())))
    }

    /// Opens an earlier study of `folder`, by its id or the start of its id. If none has it, the error lists them.
    pub fn open_study(folder: impl AsRef<Path>, id: &str) -> Result<Self> {
        let store = Store::open(folder.as_ref())?;
        let all = store.studies()?;
        if let [only] = Vec::from_iter(all.iter().filter(|study| study.to_string().starts_with(id)))[..] {
            return Ok(Self::new(store, *only, Some(folder.as_ref())));
        }
        let mut message = format!(
            "{}: `{}` is not the id of one study; the folder has these, oldest first:",
            option("study"),
            printable(id)
        );
        for id in all {
            let Some(plan) = store.intact_study(id)?.map(|study| study.plan) else {
                message += &format!("\n  {id}  damaged");
                continue;
            };
            let (name, runs) = (printable(&plan.name), count(plan.run_count(), "run"));
            message += &format!("\n  {id}  {name}, {runs}, by swarmsift {}", plan.version());
        }
        Err(Error::invalid(message))
    }

    fn new(store: Store, id: StudyId, folder: Option<&Path>) -> Self {
        Self {
            store,
            id,
            folder: folder.map(Path::to_owned),
            summary: OnceCell::new(),
        }
    }

    /// The end of running or fetching a study: a results folder gets its files.
    pub(crate) fn conclude(store: Store, id: StudyId, folder: Option<&Path>) -> Result<Self> {
        let mut results = Self::new(store, id, folder);
        if let Some(folder) = folder {
            results.summary = swarmsift_report::write(&results.store, id, folder, &ReportFilter::default())?.into();
        }
        Ok(results)
    }

    /// The study's id.
    pub fn id(&self) -> StudyId {
        self.id
    }

    /// The results folder, unless the results are in memory.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// The study as it was planned.
    pub fn plan(&self) -> Result<Plan> {
        Ok(self.store.study(self.id)?.plan)
    }

    /// How far the study's judges are.
    pub(crate) fn judgement_counts(&self) -> Result<JudgementCounts> {
        let plan = self.plan()?;
        Ok(self.store.judging_progress(&plan, &self.store.unfinished(&plan)?)?.0)
    }

    /// The headline, its caveats and each algorithm's means. Its `Display` is text for a terminal.
    pub fn summary(&self) -> Result<&Summary> {
        if let Some(summary) = self.summary.get() {
            return Ok(summary);
        }
        let summary = swarmsift_report::summarise(&self.store, self.id, &ReportFilter::default())?;
        Ok(self.summary.get_or_init(|| summary))
    }

    /// The headline, the means and the main figures, as HTML to place in another page, such as a notebook.
    pub fn to_html(&self) -> Result<String> {
        Ok(swarmsift_report::html_fragment(&self.store, self.id)?)
    }

    /// Every run, comparison, standing and failure, as typed rows.
    pub fn tables(&self) -> Result<StudyResults> {
        self.tables_of(&ReportFilter::default())
    }

    /// The same for a part of the study, or with other statistics.
    pub fn tables_of(&self, filter: &ReportFilter) -> Result<StudyResults> {
        Ok(analyse(&self.store, self.id, filter)?)
    }

    /// Every prediction on one dataset as CSV: those of the fitness's model, or of the `judge` with this label.
    pub fn predictions_csv(&self, dataset: &str, judge: Option<&str>) -> Result<Vec<u8>> {
        Ok(swarmsift_report::predictions_csv(&self.store, self.id, dataset, judge)?)
    }

    /// Writes the report, with its tables and figures, and returns the summary and the path of the page.
    ///
    /// With no `out`, the folder's latest study goes to the results folder itself. Anything else goes to a folder of its
    /// own under `subsets`, so that the main results stay as they are.
    pub fn write_report(&self, out: Option<&Path>, filter: &ReportFilter) -> Result<(Summary, PathBuf)> {
        self.write_report_with(out, filter, PredictionFiles::default())
    }

    /// As [`Self::write_report`], with a choice of when the predictions are written.
    pub fn write_report_with(
        &self,
        out: Option<&Path>,
        filter: &ReportFilter,
        predictions: PredictionFiles,
    ) -> Result<(Summary, PathBuf)> {
        let is_latest = self.id == self.store.latest_study()?;
        let is_main = is_latest && filter.is_whole_study();
        let out = match (out, self.folder()) {
            (Some(out), own) => {
                let is_in_place = is_main && own.is_some_and(|own| is_same_file(out, own));
                if out.join(FILE_NAME).exists() && !is_in_place {
                    let (key, out) = (option("out"), out.display());
                    return Err(Error::invalid(format!(
                        "{key}: {out} holds a study's main results; name another folder"
                    )));
                }
                out.to_owned()
            }
            (None, Some(own)) => {
                let of_study = (!is_latest).then(|| format!("study-{}", self.id));
                let of_filter = (!filter.is_whole_study()).then(|| filter.folder_name());
                let name = Vec::from_iter(of_study.into_iter().chain(of_filter)).join("-");
                if is_main {
                    own.to_owned()
                } else {
                    own.join("subsets").join(name)
                }
            }
            (None, None) => {
                return Err(Error::invalid(format!(
                    "results in memory need a folder: give {}",
                    option("out")
                )));
            }
        };
        Ok((
            swarmsift_report::write_with(&self.store, self.id, &out, filter, predictions)?,
            out.join(PAGE),
        ))
    }
}

/// How the unfinished runs of `plan` stood at their last checkpoints in `store`.
pub fn runs_under_way(store: &Store, plan: &Plan) -> Result<UnderWay> {
    Ok(store.under_way(plan, &swarmsift_run::build_id())?)
}
