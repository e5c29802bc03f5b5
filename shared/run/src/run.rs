//! One run as a state machine: losses go in, and the next masks or the result come out.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use swarmsift_data::split::SplitError;
use swarmsift_data::{Mask, Samples};
use swarmsift_pipeline::FittedPipeline;
use swarmsift_search::{Outcome, Problem, Search, SearchError};
use swarmsift_stats::Confusion;
use swarmsift_study::status::CheckpointHeader;
use swarmsift_study::{
    Evaluation, FinishedRun, Fitness, FrontMember, PooledPredictions, Protocol, RunDetail, RunResult, RunSpec,
    SearchResult,
};
use swarmsift_types::{BatchBounds, Losses, Predictions, Stop, Trace};

use crate::bounds::SplitFitness;
use crate::cpu_clock::CpuClock;
use crate::front::FoldFronts;
use crate::known_answer::test_pipeline;
use crate::{Footprint, PythonContext, SplitCache, SplitData, pipeline};

/// Why a run cannot go on. The other runs of its study do.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct RunError(pub String);

impl From<SearchError> for RunError {
    fn from(error: SearchError) -> Self {
        Self(error.to_string())
    }
}

impl From<SplitError> for RunError {
    fn from(error: SplitError) -> Self {
        Self(error.to_string())
    }
}

impl RunError {
    /// Turns a panic in `work` into an error, so that one faulty optimizer does not end the process.
    pub fn catch<T>(work: impl FnOnce() -> Result<T, Self>) -> Result<T, Self> {
        catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
            let text = panic
                .downcast_ref::<String>()
                .map(String::as_str)
                .or(panic.downcast_ref::<&str>().copied());
            Err(Self(format!("internal error: {}", text.unwrap_or("a panic"))))
        })
    }
}

/// Masks whose losses a run waits for.
pub struct Batch {
    pub split: Arc<SplitData>,
    pub masks: Vec<Mask>,
    pub bounds: BatchBounds,
}

/// What a run needs next.
pub enum Step {
    Score(Batch),
    Finished(Box<FinishedRun>),
}

/// When a step that fits pipelines gives way.
#[derive(Clone, Copy)]
pub(crate) struct Pause<'a> {
    /// Abandons the pipeline at hand.
    pub interrupt: &'a AtomicBool,
    /// Pauses after the first pipeline that is finished later than this.
    pub after: Option<Instant>,
}

/// What the run's finished searches gave, and its time so far.
#[derive(Serialize, Deserialize)]
struct Completed {
    searches: Vec<SearchResult>,
    evaluation: Evaluation,
    predictions: PooledPredictions,
    fronts: FoldFronts,
    time: Duration,
}

/// Part of the build's id. Raise it when what [`Run::save`] puts before the search changes.
pub(crate) const CHECKPOINT_VERSION: u32 = 7;

/// One algorithm on one dataset with one seed: one search, or under `nested-cv` several in turn.
pub struct Run {
    spec: RunSpec,
    samples: Arc<Samples>,
    completed: Completed,
    search: Option<Search>,
    python: Option<PythonContext>,
    /// How many searches at its start are left out.
    skipped: usize,
}

impl Run {
    /// Starts the run, or carries on from what [`Run::save`] gave.
    pub fn new(spec: RunSpec, samples: Arc<Samples>, saved: Option<&[u8]>) -> Result<Self, RunError> {
        let Some(saved) = saved else {
            let completed = Completed {
                searches: Vec::new(),
                evaluation: Evaluation::empty(samples.targets()),
                predictions: PooledPredictions::default(),
                fronts: FoldFronts::default(),
                time: Duration::ZERO,
            };
            return Ok(Self {
                spec,
                samples,
                completed,
                search: None,
                python: None,
                skipped: 0,
            });
        };
        let (completed, search) = load(saved)?;
        Ok(Self {
            spec,
            samples,
            completed,
            search,
            python: None,
            skipped: 0,
        })
    }

    /// Starts a run of only the last search of `spec`. It finds what that search finds in the whole run. Never save it.
    pub(crate) fn of_last_search(spec: RunSpec, samples: Arc<Samples>) -> Result<Self, RunError> {
        let splits = swarmsift_study::Splits::new(samples.targets(), &spec.validation, spec.fitness.folds, spec.seed)?;
        Ok(Self {
            skipped: splits.searches.len() - 1,
            ..Self::new(spec, samples, None)?
        })
    }

    /// Lets the run call its Python optimizers. Without this, they fail it.
    pub(crate) fn with_python(self, python: PythonContext) -> Self {
        Self {
            python: Some(python),
            ..self
        }
    }

    /// Whether [`Run::new`] could carry on from these bytes.
    pub fn is_saved_state(bytes: &[u8]) -> bool {
        load(bytes).is_ok()
    }

    /// The share of its budget that the run has spent.
    pub fn progress(&self) -> f64 {
        let current = self.search.as_ref().map_or(0.0, Search::progress);
        (self.completed.searches.len() as f64 + current) / self.spec.validation.searches() as f64
    }

    /// The whole state, or `None` if an optimizer of the user's cannot be saved or the state is too large.
    pub fn save(&self) -> Option<Vec<u8>> {
        Footprint::new(&self.spec, (&*self.samples).into()).state?;
        let header = CheckpointHeader {
            progress: self.progress(),
            search: self.search.as_ref().and_then(Search::interim),
        };
        // Results leave out fields that are empty, which postcard cannot read back.
        let completed = rmp_serde::to_vec_named(&self.completed).expect("results serialise");
        let mut saved = postcard::to_stdvec(&(header, completed, self.search.is_some())).expect("a header serialises");
        if let Some(search) = &self.search {
            saved.extend(search.save()?);
        }
        // The estimate cannot know what a Python class keeps.
        (saved.len() as u64 <= 2 * swarmsift_study::limits::MAX_STATE_BYTES).then_some(saved)
    }

    /// Counts CPU time that was spent on this run outside [`Self::step`], such as on scoring its masks.
    pub fn add_time(&mut self, time: Duration) {
        self.completed.time += time;
    }

    /// The fitness that its searches minimise.
    pub fn fitness(&self) -> &Fitness {
        &self.spec.fitness
    }

    /// Scores one of its batches on the calling thread. `None` if `interrupt` was set.
    pub(crate) fn losses(&self, batch: &Batch, interrupt: &AtomicBool) -> Option<Losses> {
        let Batch { split, masks, bounds } = batch;
        SplitFitness::new(&self.spec.fitness, split).losses(split.scorer(), masks, bounds, interrupt)
    }

    /// `scored` is the last batch with its losses; it is `None` for the first step after `new`.
    pub fn step(&mut self, splits: &SplitCache, scored: Option<(Batch, &Losses)>) -> Result<Step, RunError> {
        let never = Pause {
            interrupt: &AtomicBool::new(false),
            after: None,
        };
        let mut cpu = CpuClock::of_thread();
        let mut step = self.step_or_pause(splits, scored, never)?.expect("nothing pauses it");
        self.add_time(cpu.lap());
        if let Step::Finished(finished) = &mut step {
            finished.result.seconds = self.completed.time.as_secs_f64();
        }
        Ok(step)
    }

    /// As [`Self::step`], but `None` if it paused. The run can then be saved. The caller counts the time.
    pub(crate) fn step_or_pause(
        &mut self,
        splits: &SplitCache,
        mut scored: Option<(Batch, &Losses)>,
        pause: Pause,
    ) -> Result<Option<Step>, RunError> {
        loop {
            let split = match &scored {
                Some((batch, _)) => batch.split.clone(),
                None => splits.get(
                    self.spec.split(self.skipped + self.completed.searches.len()),
                    &self.samples,
                )?,
            };
            let to_fit = pipeline::spec_on(&self.spec, &split);
            let is_searched =
                to_fit.is_none_or(|spec| pipeline::built_in_selector(&self.spec.settings, &spec).is_none());
            if is_searched && scored.is_none() && !self.open_search(&split)? {
                // The run carries on from the start of this search.
                return Ok(None);
            }
            if is_searched && let Some((masks, bounds)) = self.ask(&split, scored.take())? {
                return Ok(Some(Step::Score(Batch { split, masks, bounds })));
            }
            let searched = self.search.take().map(Search::finish);
            let mut fitted = None;
            if let Some(spec) = &to_fit {
                test_pipeline().map_err(|error| RunError(error.to_string()))?;
                let found = searched.as_ref().map(|outcome| &outcome.answer);
                fitted = pipeline::fit_and_test(&self.spec, spec, &split, found, pause.interrupt);
                if fitted.is_none() {
                    // The run carries on from the start of this search.
                    return Ok(None);
                }
            }
            let outcome = searched.or_else(|| Some(self.outcome_of(&fitted.as_ref()?.0)));
            let outcome = outcome.expect("without a search there is a pipeline");
            let fitted = fitted.filter(|_| split.has_test_rows());
            if let Some(finished) = self.conclude(&split, outcome, fitted) {
                return Ok(Some(Step::Finished(finished)));
            }
            if (to_fit.is_some() || self.python.is_some())
                && pause.after.is_some_and(|after| Instant::now() >= after)
                && !self.spec.settings.runs_command()
            {
                return Ok(None);
            }
        }
    }

    /// Starts the search if need be, and connects it to its Python optimizers. Returns false if that was interrupted.
    fn open_search(&mut self, split: &Arc<SplitData>) -> Result<bool, RunError> {
        let spec = &self.spec;
        let training = || split.training().clone();
        let problem = Problem {
            features: self.samples.features(),
            keep: &spec.keep,
            training: &training,
            groups: split.groups(),
        };
        let search = match self.search.take() {
            Some(search) => search,
            None => Search::start(
                &spec.settings,
                spec.budget,
                &problem,
                spec.seed,
                split.spec().index as u32,
            )
            .map(|search| if spec.fronts { search.with_front() } else { search })?,
        };
        self.search = match &self.python {
            Some(python) => python.connect(search, spec, &problem, split)?,
            None => Some(search),
        };
        Ok(self.search.is_some())
    }

    /// The open search's next masks with their bounds, or `None` once it is over.
    fn ask(
        &mut self,
        split: &SplitData,
        scored: Option<(Batch, &Losses)>,
    ) -> Result<Option<(Vec<Mask>, BatchBounds)>, RunError> {
        let search = self.search.as_mut().expect("the search is open");
        if let Some((batch, losses)) = scored {
            search.tell(&SplitFitness::new(&self.spec.fitness, split).scores(&batch.masks, losses))?;
        }
        Ok(search.ask()?.map(<[Mask]>::to_vec).zip(search.bounds().cloned()))
    }

    /// A pipeline's own choice of features, as a search of one evaluation. Its error is that of its inner folds.
    fn outcome_of(&self, fitted: &FittedPipeline) -> Outcome {
        let (selected, features) = (fitted.features(), self.samples.features());
        let score = self
            .spec
            .fitness
            .weigh(fitted.held_out_error(), selected.len(), features);
        Outcome {
            answer: Mask::from_selected(features, selected.iter().copied()),
            score,
            evaluations: 1,
            stop: Stop::Finished,
            trace: Trace {
                iteration: vec![0],
                evaluations: vec![1],
                fitness: vec![score.fitness as f32],
                error: vec![score.error as f32],
                size: vec![score.size],
                diversity: Vec::new(),
            },
            front: Vec::new(),
            migrations: Vec::new(),
        }
    }

    /// Scores a finished search's answer on the rows that the protocol reports. The last search ends the run.
    fn conclude(
        &mut self,
        split: &SplitData,
        outcome: Outcome,
        fitted: Option<(FittedPipeline, Predictions)>,
    ) -> Option<Box<FinishedRun>> {
        let Outcome {
            answer,
            score,
            evaluations,
            stop,
            trace,
            front,
            migrations,
        } = outcome;
        let intervals = (fitted.as_ref()).map_or(Vec::new(), |(fitted, predictions)| fitted.intervals(predictions));
        let (model, predictions) = fitted
            .map(|(fitted, predictions)| (fitted.model(), predictions))
            .unzip();
        let own = predictions.is_none().then(|| split.predict_test(&answer)).flatten();
        let tested = (predictions.as_ref().or(own.as_ref())).map(|predictions| split.test_evaluation(predictions));
        let confusion = tested.as_ref().and_then(Evaluation::confusion);
        let test_accuracy = confusion.map(Confusion::accuracy);
        let test_balanced_accuracy = confusion.map(Confusion::balanced_accuracy);
        let test_residuals = tested.as_ref().and_then(Evaluation::residuals);
        let (reported, kept) = match self.spec.validation.protocol {
            Protocol::CvOnly => {
                let validated = split.scorer().predict(&answer);
                (Some(split.training_evaluation(&validated)), Some(validated))
            }
            _ => (tested, own),
        };
        if let Some(kept) = kept {
            self.completed.predictions.push(split.reported_labels(), kept);
        }
        if let Some(reported) = reported {
            self.completed.evaluation.merge(&reported);
        }
        self.completed.searches.push(SearchResult {
            selected: positions(&answer),
            score,
            test_accuracy,
            test_balanced_accuracy,
            test_residuals,
            predictions,
            intervals,
            model,
            evaluations,
            stop,
        });
        let member = |(mask, score)| FrontMember {
            selected: positions(&mask),
            score,
            test_error: split.test(&mask).map(|tested| tested.error(self.spec.fitness.error)),
        };
        if !split.is_last() {
            if self.spec.fronts {
                self.completed
                    .fronts
                    .push(&Vec::from_iter(front.into_iter().map(member)));
            }
            return None;
        }
        let mut front: Vec<FrontMember> = front.into_iter().map(member).collect();
        self.completed.fronts.estimate(&mut front);
        let Completed {
            searches,
            evaluation,
            predictions,
            time,
            ..
        } = &self.completed;
        Some(Box::new(FinishedRun {
            result: RunResult {
                evaluation: evaluation.clone(),
                auc: predictions.auc(),
                searches: searches.clone(),
                seconds: time.as_secs_f64(),
            },
            detail: RunDetail {
                trace,
                front,
                migrations,
                predictions: predictions.pack(),
            },
        }))
    }
}

fn load(saved: &[u8]) -> Result<(Completed, Option<Search>), RunError> {
    let damaged = |error: &dyn std::error::Error| RunError(format!("its saved state is damaged: {error}"));
    let ((_, completed, has_search), search): ((CheckpointHeader, &[u8], bool), _) =
        postcard::take_from_bytes(saved).map_err(|error| damaged(&error))?;
    Ok((
        rmp_serde::from_slice(completed).map_err(|error| damaged(&error))?,
        has_search.then(|| Search::load(search)).transpose()?,
    ))
}

fn positions(mask: &Mask) -> Vec<u32> {
    mask.selected().map(|feature| feature as u32).collect()
}
