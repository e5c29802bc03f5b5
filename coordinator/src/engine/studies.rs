//! Starts, resumes, finishes, cancels and deletes studies.

use std::collections::HashSet;
use std::time::Duration;

use swarmsift_data::{Digest, Targets};
use swarmsift_store::{StoreError, StoredStudy};
use swarmsift_study::status::{JudgementCounts, StudyState, StudyStatus};
use swarmsift_study::{Plan, RunId, RunKey, StudyId};

use super::judging::scheduled_as;
use super::{Engine, needs_of};
use crate::scheduler::ActivationId;

/// Why a study could not be cancelled or deleted.
#[derive(Debug, thiserror::Error)]
pub enum StudyError {
    #[error("there is no study {0}")]
    NoStudy(StudyId),
    #[error("study {study} was submitted by {owner}")]
    NotOwner { study: StudyId, owner: String },
    #[error(transparent)]
    Store(#[from] StoreError),
}

/// A stored study, active or not.
pub struct KnownStudy {
    /// Its status when it was loaded or ended. While it is active, [`ActiveStudy`] has the current counts.
    status: StudyStatus,
    /// Its id in the scheduler, while it is active.
    activation: Option<ActivationId>,
    /// Whose it is, unless it is an admin's.
    pub(super) user: Option<String>,
    pub(super) datasets: Vec<Digest>,
}

impl KnownStudy {
    pub fn id(&self) -> StudyId {
        self.status.id
    }

    /// Whether its plan cannot be read, so that its user is not known.
    pub fn is_damaged(&self) -> bool {
        self.status.state == StudyState::Damaged
    }

    pub fn name(&self) -> &str {
        &self.status.name
    }
}

/// A study with runs in the scheduler.
pub struct ActiveStudy {
    pub plan: Plan,
    /// Its runs that had a checkpoint when it became active.
    pub checkpoints: HashSet<RunKey>,
    pub finished: usize,
    pub failed: usize,
    pub judgements: JudgementCounts,
    /// How many of its runs had already finished or failed when it became active.
    ended_at_start: usize,
    /// Its share of the workers' threads, integrated over time. The time left is estimated from this, so that it holds
    /// as workers come and go.
    thread_time: Duration,
}

impl ActiveStudy {
    pub fn is_complete(&self) -> bool {
        self.finished + self.failed == self.plan.run_count() && self.judgements.remaining() == 0
    }
}

impl Engine {
    /// Stores a study and starts on whatever of it is not done. For one that is known, this retries its failed runs.
    /// `targets` are those of its datasets, in order.
    pub fn start(&mut self, owner: String, plan: Plan, targets: &[&Targets]) -> Result<StudyId, StoreError> {
        let id = plan.id(&owner);
        let damaged = self.write_buffer.store.discard_damaged(&plan)?;
        for &run in &damaged {
            tracing::warn!(study = %id, run = plan.describe(run), "a stored run is damaged, and is computed again");
        }
        let known = self.studies.iter().find(|study| study.id() == id);
        if known
            .and_then(|study| self.active.get(&study.activation?))
            .is_some_and(|active| active.failed + active.judgements.failed == 0 && damaged.is_empty())
        {
            return Ok(id);
        }
        self.commit()?;
        self.write_buffer.store.put_study(id, &owner, &plan, targets)?;
        self.deactivate(id, StudyState::Cancelled);
        self.studies.retain(|study| study.id() != id);
        self.load_study(
            StoredStudy {
                id,
                owner,
                cancelled: false,
                plan,
            },
            |_| true,
        )?;
        Ok(id)
    }

    /// Loads every stored study, and resumes those that are unfinished.
    pub fn restore(&mut self) -> Result<(), StoreError> {
        for id in self.write_buffer.store.reader().studies()? {
            let study = self.write_buffer.store.reader().study(id);
            match study.and_then(|study| self.load_study(study, |plan| plan.is_current(&swarmsift_run::BuiltIn))) {
                Err(error) if error.is_damage() => {
                    tracing::error!(study = %id, "{}", error.kind);
                    self.studies.push(KnownStudy {
                        status: StudyStatus::damaged(id),
                        activation: None,
                        user: None,
                        datasets: Vec::new(),
                    });
                }
                loaded => loaded?,
            }
        }
        Ok(())
    }

    /// The datasets of all stored studies, also of those whose plans are damaged.
    pub fn datasets_in_use(&self) -> Result<HashSet<Digest>, StoreError> {
        let mut datasets = self.write_buffer.store.reader().datasets()?;
        datasets.extend(self.studies.iter().flat_map(|study| &study.datasets));
        Ok(datasets)
    }

    /// Stops a study and keeps its finished runs. `requester` must be its owner, or `None` to skip that check.
    pub fn cancel(&mut self, id: StudyId, requester: Option<&str>) -> Result<(), StudyError> {
        if self.find_owned(id, requester)?.activation.is_some() {
            self.write_buffer.store.cancel(id)?;
            self.deactivate(id, StudyState::Cancelled);
        }
        Ok(())
    }

    /// Deletes a study with its results. `release` is called for each dataset that no other study needs.
    pub fn delete(
        &mut self,
        id: StudyId,
        requester: Option<&str>,
        release: impl FnMut(Digest),
    ) -> Result<(), StudyError> {
        self.find_owned(id, requester)?;
        self.deactivate(id, StudyState::Cancelled);
        // Releasing datasets may be what makes room on a full disk, so it must not wait for this to succeed.
        _ = self.commit();
        self.write_buffer.store.delete_study(id, release)?;
        self.studies.retain(|study| study.id() != id);
        tracing::info!(study = %id, "deleted a study");
        Ok(())
    }

    fn find_owned(&self, id: StudyId, requester: Option<&str>) -> Result<&KnownStudy, StudyError> {
        let study = self
            .studies
            .iter()
            .find(|study| study.id() == id)
            .ok_or(StudyError::NoStudy(id))?;
        if requester.is_some_and(|requester| requester != study.status.owner) {
            return Err(StudyError::NotOwner {
                study: id,
                owner: study.status.owner.clone(),
            });
        }
        Ok(study)
    }

    /// Adds a stored study, and schedules its remaining runs unless it is cancelled. `is_current` says whether this
    /// build gives the same results as the one that planned it.
    fn load_study(&mut self, study: StoredStudy, is_current: fn(&Plan) -> bool) -> Result<(), StoreError> {
        let StoredStudy {
            id,
            owner,
            cancelled,
            plan,
        } = study;
        let unfinished = self.write_buffer.store.reader().unfinished(&plan)?;
        let mut to_run: Vec<RunId> = unfinished
            .iter()
            .filter(|(_, failed)| !failed)
            .map(|&(run, _)| run)
            .collect();
        let (judgements, to_judge) = self.write_buffer.store.reader().judging_progress(&plan, &unfinished)?;
        to_run.extend(to_judge.into_iter().map(|id| scheduled_as(&plan, id)));
        let status = StudyStatus::new(id, owner, &plan, &unfinished, judgements, || match cancelled {
            true => StudyState::Cancelled,
            false if is_current(&plan) => StudyState::Running,
            false => StudyState::Outdated,
        });
        let StudyStatus {
            state,
            runs,
            finished,
            failed,
            ..
        } = status;
        tracing::info!(study = %id, name = plan.name, owner = status.owner, %state, runs, finished, "took up a study");
        let user = plan.user().map(str::to_owned);
        let datasets = plan.datasets.iter().map(|dataset| dataset.digest).collect();
        let activation = (state == StudyState::Running).then(|| ActivationId(self.next_id()));
        if let Some(activation) = activation {
            // Seed by seed: algorithms then share their scaled rows, every cell fills evenly, and the rate is steady.
            to_run.sort_by_key(|run| run.seed_index);
            self.scheduler.add_study(
                activation,
                &status.owner,
                to_run,
                needs_of(&plan, &self.step_context.site),
            );
            let ended_at_start = finished + failed;
            self.active.insert(
                activation,
                ActiveStudy {
                    checkpoints: self.stored_checkpoints(&plan),
                    plan,
                    finished,
                    failed,
                    judgements,
                    ended_at_start,
                    thread_time: Duration::ZERO,
                },
            );
        }
        self.studies.push(KnownStudy {
            status,
            activation,
            user,
            datasets,
        });
        Ok(())
    }

    /// Marks complete studies as finished. Call it only when every change is committed, since clients then fetch the
    /// results.
    pub(super) fn close_complete_studies(&mut self) {
        let is_complete = |study: &&KnownStudy| {
            study
                .activation
                .is_some_and(|activation| self.active[&activation].is_complete())
        };
        let complete: Vec<StudyId> = self.studies.iter().filter(is_complete).map(KnownStudy::id).collect();
        for id in complete {
            self.deactivate(id, StudyState::Finished);
        }
    }

    /// Takes a study out of the scheduler, and leaves it in `state`.
    fn deactivate(&mut self, id: StudyId, state: StudyState) {
        let Some(study) = self.studies.iter_mut().find(|study| study.id() == id) else {
            return;
        };
        let Some(activation) = study.activation.take() else {
            return;
        };
        let Some(ActiveStudy {
            finished,
            failed,
            judgements,
            ..
        }) = self.active.remove(&activation)
        else {
            return;
        };
        study.status.state = state;
        study.status.finished = finished;
        study.status.failed = failed;
        study.status.judgements = judgements;
        self.scheduler.remove_study(activation);
        self.runs.retain(|run, _| run.study != activation);
        self.study_ended.send_replace(());
        tracing::info!(study = %id, %state, finished, failed, "a study ended");
    }

    fn threads_per_study(&self) -> f64 {
        self.scheduler.threads() as f64 / self.active.len().max(1) as f64
    }

    pub(super) fn record_elapsed(&mut self, elapsed: Duration) {
        let thread_time = elapsed.mul_f64(self.threads_per_study());
        for study in self.active.values_mut() {
            study.thread_time += thread_time;
        }
        for worker in self.workers.values_mut() {
            worker.record_elapsed(elapsed);
        }
    }

    pub(super) fn study_status(&self, study: &KnownStudy) -> StudyStatus {
        let Some(activation) = study.activation else {
            return study.status.clone();
        };
        let active = &self.active[&activation];
        let ended = active.finished + active.failed;
        let per_run = active.thread_time.as_secs_f64() / (ended - active.ended_at_start) as f64;
        let seconds_left = (study.status.runs - ended) as f64 * per_run / self.threads_per_study();
        let mut status = StudyStatus {
            finished: active.finished,
            failed: active.failed,
            judgements: active.judgements,
            // How long the judges take after the last run is not known.
            seconds_left: (seconds_left.is_finite() && (ended < study.status.runs || active.is_complete()))
                .then_some(seconds_left),
            ..study.status.clone()
        };
        self.add_shortages(activation, &mut status);
        status
    }
}
