//! Shows how a study is coming along: a bar on a terminal, and now and then a line in a log.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use swarmsift::status::StudyStatus;
use swarmsift::text::grouped;
use swarmsift::{Event, Observer, StudyId};

use super::output::{count, duration, note, printable};
use super::signals::StopSignal;

const LINE_INTERVAL: Duration = Duration::from_secs(10);

/// The observer of every command that computes or waits.
///
/// Ctrl-C stops a local study in good order, so that its runs are saved. At any other time it ends the process.
pub struct Progress {
    /// Whether to say that a study has started or was submitted.
    announces: bool,
    bar: Option<ProgressBar>,
    last_line: Instant,
    /// What holds the study up, so that it is said once.
    blocked_by: Option<String>,
    stop: Option<StopSignal>,
}

impl Progress {
    /// For a study of the user's own.
    pub fn announcing() -> Self {
        Self {
            announces: true,
            ..Self::new()
        }
    }

    pub fn new() -> Self {
        Self {
            announces: false,
            bar: None,
            last_line: Instant::now(),
            blocked_by: None,
            stop: None,
        }
    }

    fn bar(&mut self) -> &ProgressBar {
        self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:32} {human_pos}/{human_len} runs, {wide_msg}");
            ProgressBar::new(0).with_style(style.expect("the template is valid"))
        })
    }

    fn show(&mut self, study: &StudyStatus) {
        let mut message = match study.seconds_left {
            _ if self.blocked_by.is_some() => "waiting".to_owned(),
            _ if study.finished + study.failed == study.runs && study.judgements.remaining() > 0 => {
                format!("{} left", count(study.judgements.remaining(), "judgement"))
            }
            Some(seconds) => format!("{} left", duration(seconds)),
            None => "estimating the time left".to_owned(),
        };
        if study.failed > 0 {
            message += &format!(", {} failed", study.failed);
        }
        let ended = study.finished + study.failed;
        if self.bar().is_hidden() && self.last_line.elapsed() >= LINE_INTERVAL {
            self.last_line = Instant::now();
            note(format_args!(
                "{} of {}, {message}",
                grouped(ended as u64),
                count(study.runs, "run")
            ));
        }
        self.bar().update(|state| {
            state.set_len(study.runs as u64);
            state.set_pos(ended as u64);
        });
        self.bar().set_message(message);
    }

    fn set_blocked_by(&mut self, reason: Option<&str>) {
        if let Some(new) = reason.filter(|_| reason != self.blocked_by.as_deref()) {
            self.bar().suspend(|| note(format_args!("waiting: {}", printable(new))));
        }
        self.blocked_by = reason.map(str::to_owned);
    }
}

/// What to tell the user about [`Event::RunDamaged`].
pub fn damaged_run_notice(run: &str) -> String {
    format!(
        "The stored run of {} is damaged, and is computed again.",
        printable(run)
    )
}

impl Observer for Progress {
    fn notify(&mut self, event: Event) {
        match event {
            Event::DatasetRead { name, reading } => note(format_args!("{}: {reading}", printable(name))),
            Event::DatasetFinding { name, finding } => note(format_args!("{}: {}", printable(name), finding.message)),
            Event::Started {
                name,
                runs,
                to_do,
                judgements,
                threads,
            } => {
                self.stop = Some(StopSignal::catch());
                if self.announces {
                    let stored = if to_do < runs {
                        format!(" ({} already done)", runs - to_do)
                    } else {
                        String::new()
                    };
                    let (to_do, threads) = (count(to_do, "run"), count(threads, "thread"));
                    let judged = match judgements {
                        0 => String::new(),
                        _ => format!(" and {} to make", count(judgements, "judgement")),
                    };
                    note(format_args!(
                        "{}: {to_do} to compute{stored}{judged}, on {threads}",
                        printable(name)
                    ));
                }
            }
            Event::EarlierStudyKept { id } => note(format_args!(
                "Another build ran this study in the folder. Its runs are kept: see them with `swarmsift report DIR --study {id}`."
            )),
            Event::RunDamaged { run } => note(damaged_run_notice(run)),
            Event::Submitted { id, name, runs } if self.announces => note(submitted(id, name, runs)),
            Event::Progress { study, blocked_by } => {
                self.set_blocked_by(waiting_notice(study).as_deref().or(blocked_by));
                self.show(study);
            }
            Event::Reconnecting(reason) => self.set_blocked_by(Some(reason)),
            Event::Ended => {
                self.stop = None;
                if let Some(bar) = self.bar.take() {
                    bar.finish_and_clear();
                }
            }
            _ => {}
        }
    }

    fn is_cancelled(&mut self) -> bool {
        self.stop.as_mut().is_some_and(StopSignal::is_cancelled)
    }
}

/// The sentence that says that a coordinator has accepted a study.
pub fn submitted(id: StudyId, name: &str, runs: usize) -> String {
    format!(
        "{}: submitted as study {id}, with {}",
        printable(name),
        count(runs, "run")
    )
}

/// Says what kind of worker a study waits for, if any.
pub fn waiting_notice(study: &StudyStatus) -> Option<String> {
    missing_code_notice(study).or_else(|| study.shortage())
}

/// Says which Python code a study waits for, if any, and how to start a worker that has it.
fn missing_code_notice(study: &StudyStatus) -> Option<String> {
    let file = study.missing_code.first()?.study_file.as_deref();
    let file = file.and_then(|file| shlex::try_quote(file).ok());
    let names: Vec<String> = study
        .missing_code
        .iter()
        .map(|code| format!("`{}`", code.name))
        .collect();
    Some(format!(
        "no worker has the Python code of {} as it was submitted. On a machine with the same files, start one with: \
         swarmsift worker --python-from {} --access ACCESS_FILE",
        names.join(" and "),
        file.as_deref().unwrap_or("STUDY_FILE")
    ))
}
