//! The top of the page: what is wrong, every study's progress, and the chosen one's heading.

use maud::{Markup, html};
use swarmsift::report::PAGE;
use swarmsift::status::{StudyState, StudyStatus};

use super::number;
use crate::dashboard::{Snapshot, Source};
use crate::terminal::output::{distinct_name, duration, printable, worker_summary};

pub(in crate::dashboard) struct StudiesView<'a> {
    pub source: &'a Source,
    pub owner: &'a str,
    pub snapshot: &'a Snapshot,
}

impl StudiesView<'_> {
    pub fn studies(&self, selected: Option<&StudyStatus>) -> Markup {
        let Snapshot {
            status, source_error, ..
        } = self.snapshot;
        // Those still running come first, and then the newest.
        let mut studies: Vec<&StudyStatus> = status.studies.iter().rev().collect();
        studies.sort_by_key(|study| study.state != StudyState::Running);
        html! {
            header.masthead {
                a.brand href="./" data-view { img src="icon.svg" alt=""; "swarmsift" }
                @match self.source {
                    Source::Folder(folder) => span.source { "Results folder " code { (printable(&folder.to_string_lossy())) } },
                    Source::Cluster(_) if source_error.is_some() => span.badge.warning { "No coordinator" },
                    Source::Cluster(_) => a.badge.warning[status.workers.is_empty()] href="#workers" { (worker_summary(&status.workers)) },
                }
            }
            div #alerts role="status" {
                @if let Some((headline, detail)) = self.alert() { p.alert { b { (headline) } " " (printable(&detail)) } }
                @if source_error.is_none() {
                    @for study in &studies {
                        @if let Some(notice) = crate::waiting_notice(study) {
                            p.alert {
                                b { (printable(&distinct_name(study, &status.studies))) " is waiting for a worker." }
                                " So far " (printable(&notice))
                            }
                        }
                    }
                }
            }
            section #studies .stale[source_error.is_some()] {
                @if !studies.is_empty() {
                    ul.studies { @for study in studies { (self.row(study, selected.is_some_and(|selected| selected.id == study.id))) } }
                } @else if source_error.is_none() {
                    p.empty { "No study has been submitted. " code { "swarmsift submit" } " starts one." }
                }
            }
            @match selected {
                Some(study) => (self.heading(study)),
                None if status.studies.is_empty() => {},
                None => p.empty { "That study is no longer here. Choose another above." },
            }
        }
    }

    fn is_cluster(&self) -> bool {
        matches!(self.source, Source::Cluster(_))
    }

    /// The most serious problem that blocks all studies, as a headline and a detail.
    fn alert(&self) -> Option<(&'static str, String)> {
        let Snapshot {
            status,
            source_error,
            silent_for,
            ..
        } = self.snapshot;
        let is_unfinished = status.studies.iter().any(|study| study.state == StudyState::Running);
        if let Some(source_error) = source_error {
            let headline = if self.snapshot.is_refused {
                "The access file does not work."
            } else if self.is_cluster() {
                "The coordinator is unreachable."
            } else {
                "The folder cannot be read."
            };
            Some((
                headline,
                format!("This page shows what it last knew, and keeps trying ({source_error})."),
            ))
        } else if let Some(problem) = &status.problem {
            Some(("All work is on hold.", format!("Results cannot be stored ({problem}).")))
        } else if self.is_cluster() && status.workers.is_empty() {
            Some((
                "No worker is connected.",
                "Studies wait until one is started with “swarmsift worker”.".to_owned(),
            ))
        } else {
            let quiet = duration(silent_for.filter(|_| is_unfinished)?.as_secs_f64());
            let detail = format!("It has given no sign of life for {quiet}. Start “swarmsift run” again to carry on.");
            Some(("The run seems to have stopped.", detail))
        }
    }

    /// A study's state for display. One that nothing is computing is not shown as running.
    fn state(&self, study: &StudyStatus) -> String {
        match study.state {
            StudyState::Running if self.snapshot.source_error.is_some() => "unknown".to_owned(),
            StudyState::Running if self.alert().is_some() && self.is_cluster() => "waiting".to_owned(),
            StudyState::Running if self.alert().is_some() => "stopped".to_owned(),
            StudyState::Running if crate::waiting_notice(study).is_some() => "waiting".to_owned(),
            StudyState::Cancelled if !self.is_cluster() => "stopped".to_owned(),
            state => state.to_string(),
        }
    }

    fn row(&self, study: &StudyStatus, is_selected: bool) -> Markup {
        let state = self.state(study);
        html! {
            li data-state=(state) {
                a href={ "?study=" (study.id) } data-view aria-current=[is_selected.then_some("true")] {
                    span.name { b { (printable(&study.name)) } @if self.is_cluster() { " " span.owner { (printable(&study.owner)) } } }
                    span.state { (state) }
                    progress value=(study.finished + study.failed) max=(study.runs) {}
                    span.runs {
                        (number(study.finished)) " of " (number(study.runs))
                        @if study.failed > 0 { span.failed { ", " (number(study.failed)) " failed" } }
                    }
                    span.left {
                        @if state == "running" {
                            (study.seconds_left.map_or_else(|| "estimating…".to_owned(), |left| duration(left) + " left"))
                        }
                    }
                }
            }
        }
    }

    fn heading(&self, study: &StudyStatus) -> Markup {
        let (name, base) = (printable(&study.name), format!("studies/{}", study.id));
        let is_foreign = self.snapshot.status.user.is_none() && study.owner != self.owner;
        let whose = if is_foreign {
            format!(" It was submitted by {}.", printable(&study.owner))
        } else {
            String::new()
        };
        html! {
            header #chosen data-study=(study.id) {
                h1 { (name) " " code.note { (study.id) } }
                p.actions {
                    a.button #report href={ (base) "/report/" (PAGE) } target="_blank" { "Open report" }
                    a.button #download href={ (base) "/results.zip" } download { "Download results" }
                    @if self.is_cluster() && study.state == StudyState::Running {
                        button.button #cancel type="button" data-post={ (base) "/cancel?force=" (is_foreign) }
                            data-question={ "Cancel " (name) "?" (whose) " Its finished runs are kept, and submitting it again resumes it." } {
                            "Cancel study"
                        }
                    }
                }
            }
        }
    }
}
