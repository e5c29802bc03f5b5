//! What a finished study prints: a table for people, or the same as JSON.

use std::collections::BTreeMap;
use std::fmt;

use serde::Serialize;
use swarmsift_stats::Verdict;
use swarmsift_study::{Protocol, Statistics};

use super::tables;
use crate::results::grid::GridIndex;
use crate::results::metrics::Metric;
use crate::results::{Analysis, caveats, headline};
use crate::table::Table;

const TERMINAL_WIDTH: u16 = 100;

/// A study's outcome in brief. It displays as text for a terminal, and serialises as the same facts.
#[derive(Clone, Debug, Serialize)]
pub struct Summary {
    /// The study's name.
    pub name: String,
    /// The study's id.
    pub study: String,
    /// The validation protocol.
    pub protocol: Protocol,
    /// `held out` or `optimistic`.
    pub estimate: &'static str,
    /// The label of the algorithm that the others are tested against.
    pub control: String,
    /// The test, and the family of Holm's correction.
    pub statistics: Statistics,
    /// The number of runs in the study, or in the part reported on.
    pub planned: usize,
    /// How many of those have finished.
    pub finished: usize,
    /// How many of those have failed.
    pub failed: usize,
    /// The headline: which algorithm leads, by how much, and whether that is significant.
    pub answer: String,
    /// What limits that conclusion, such as missing runs or too few seeds.
    pub caveats: Vec<String>,
    /// The score that the headline is about.
    pub metric: Metric,
    /// The means of each computed algorithm on each dataset.
    pub results: Vec<SummaryRow>,
    /// The same for each imported algorithm.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub imported: Vec<SummaryRow>,
    /// The outcome by each judge's scores.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub judges: Vec<JudgeSummary>,
    /// The table of the headline score under each judge, if there are any.
    #[serde(skip)]
    pub by_judge: Option<Table>,
    /// A table of the headline score, size and fitness for each dataset.
    #[serde(skip)]
    pub overviews: Vec<Table>,
    /// The table of ranks across datasets, if there are several.
    #[serde(skip)]
    pub standings: Option<Table>,
}

/// A study's outcome by the scores of one judge.
#[derive(Clone, Debug, Serialize)]
pub struct JudgeSummary {
    /// The judge's label.
    pub judge: String,
    /// How many finished runs it failed to score.
    pub failed: usize,
    /// Which algorithm leads, by how much, and whether that is significant.
    pub answer: String,
    /// The means of each algorithm on each dataset. They have no size or fitness.
    pub results: Vec<SummaryRow>,
}

/// The results of one algorithm on one dataset. A metric is `None` until a run has finished.
#[derive(Clone, Debug, Serialize)]
pub struct SummaryRow {
    /// The dataset's name.
    pub dataset: String,
    /// The algorithm's label.
    pub algorithm: String,
    /// Whether the algorithm was reconstructed from an incomplete description.
    pub reconstructed: bool,
    /// The number of finished runs.
    pub runs: usize,
    pub accuracy: Option<MetricSummary>,
    pub balanced_accuracy: Option<MetricSummary>,
    pub size: Option<MetricSummary>,
    pub fitness: Option<MetricSummary>,
    /// The task's other scores, such as the AUC or R².
    #[serde(flatten)]
    pub other_scores: BTreeMap<Metric, MetricSummary>,
    /// The score that the headline is about.
    #[serde(skip)]
    pub headline: Option<MetricSummary>,
    /// The seed and error message of each failed run.
    #[serde(skip)]
    pub failures: Vec<(u64, String)>,
}

/// One metric over the runs of one algorithm on one dataset, with its test against the control.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct MetricSummary {
    pub mean: f64,
    /// The sample standard deviation. A single run has none.
    pub sd: Option<f64>,
    /// The p-value before correction. The control itself has none.
    pub p: Option<f64>,
    /// The p-value after Holm's correction.
    pub p_holm: Option<f64>,
    /// The outcome for the control.
    pub control_verdict: Option<Verdict>,
}

impl Summary {
    /// How often a judge failed to score a finished run.
    pub fn failed_judgements(&self) -> usize {
        self.judges.iter().map(|judge| judge.failed).sum()
    }

    pub(crate) fn new(analysis: &Analysis) -> Self {
        let results = &analysis.results;
        let overview = |indices: &[GridIndex]| tables::overview(analysis, indices).with_first_key_in_title();
        let indices = results.indices();
        let rows = |analysis, indices: Vec<GridIndex>| {
            indices
                .into_iter()
                .map(|index| SummaryRow::new(analysis, index))
                .collect()
        };
        let judges = analysis
            .judges
            .iter()
            .zip(&results.plan.judges)
            .map(|(judged, judge)| JudgeSummary {
                judge: judge.label.clone(),
                failed: judged.results.failed(),
                answer: headline::outcome(judged),
                results: rows(judged, judged.results.indices()),
            });
        Self {
            name: results.plan.name.clone(),
            study: results.study.id.to_string(),
            protocol: results.protocol(),
            estimate: results.estimate(),
            control: results.label(results.control).to_owned(),
            statistics: results.statistics,
            planned: results.planned(),
            finished: results.finished(),
            failed: results.failed(),
            answer: headline::headline(analysis),
            caveats: caveats::caveats(analysis),
            metric: results.headline(),
            results: rows(analysis, results.computed_indices()),
            imported: rows(
                analysis,
                results.indices_of(|algorithm| algorithm >= results.computed()),
            ),
            judges: judges.collect(),
            by_judge: tables::judges(analysis).map(|table| table.shown),
            overviews: indices.chunks(results.algorithms.len()).map(overview).collect(),
            standings: tables::standings(analysis),
        }
    }
}

impl SummaryRow {
    fn new(Analysis { results, pairwise, .. }: &Analysis, index @ (dataset, algorithm): GridIndex) -> Self {
        let measure = |metric| {
            let test = pairwise.with_control(index, metric);
            Some(MetricSummary {
                mean: results.runs(index).mean(metric)?,
                sd: results.runs(index).sd(metric),
                p: test.map(|test| test.result.p),
                p_holm: test.map(|test| test.p_holm),
                control_verdict: test.map(|test| test.verdict()),
            })
        };
        Self {
            dataset: results.dataset_name(dataset).to_owned(),
            algorithm: results.label(algorithm).to_owned(),
            reconstructed: results.algorithms[algorithm].is_reconstructed,
            runs: results.runs(index).finished.len(),
            accuracy: measure(Metric::Accuracy),
            balanced_accuracy: measure(Metric::BalancedAccuracy),
            size: measure(Metric::Size),
            fitness: measure(Metric::Fitness),
            other_scores: (results.metrics.scores())
                .filter(|metric| !matches!(metric, Metric::Accuracy | Metric::BalancedAccuracy))
                .filter_map(|metric| Some((metric, measure(metric)?)))
                .collect(),
            headline: measure(results.headline()),
            failures: results.runs(index).failures.clone(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wrap = |text: &str, prefix| crate::text::wrap(prefix, text, TERMINAL_WIDTH.into());
        let wrap_each = |texts: &[String], prefix| {
            let wrapped: Vec<String> = texts.iter().map(|text| wrap(text, prefix)).collect();
            wrapped.join("\n")
        };
        let mut paragraphs = Vec::new();
        if self.finished > 0 {
            for tables in [&self.overviews, self.by_judge.as_slice(), self.standings.as_slice()] {
                for table in tables {
                    paragraphs.push(format!(
                        "{}\n{}",
                        wrap(&table.title, ""),
                        table.terminal(TERMINAL_WIDTH)
                    ));
                }
                // The overviews all have the same notes.
                paragraphs.extend(tables.first().map(|table| wrap_each(&table.notes, "")));
            }
        }
        for JudgeSummary { judge, answer, .. } in &self.judges {
            paragraphs.push(wrap(&format!("Judge {}. {answer}", crate::text::printable(judge)), ""));
        }
        if !self.caveats.is_empty() {
            paragraphs.push(wrap_each(&self.caveats, "* "));
        }
        paragraphs.push(wrap(&self.answer, ""));
        f.write_str(&paragraphs.join("\n\n"))
    }
}
