//! What belongs to each user. A `viewer` is a user, who sees only what is theirs, or `None` for one who sees all.

use std::collections::HashMap;

use swarmsift_data::Digest;
use swarmsift_study::StudyId;
use swarmsift_study::status::ClusterStatus;

use super::{Engine, KnownStudy, StudyError};

impl Engine {
    /// As [`Engine::status`], without the studies and workers of other users.
    pub fn status_for(&self, viewer: Option<&str>, only: Option<StudyId>) -> ClusterStatus {
        let studies = self
            .visible(viewer)
            .filter(|study| only.is_none_or(|id| id == study.id()));
        let mut workers: Vec<_> = (self.workers.iter())
            .filter_map(|(&id, worker)| self.worker_status(id, worker))
            .collect();
        workers
            .retain(|worker| viewer.is_none() || worker.info.user.as_deref().is_none_or(|user| Some(user) == viewer));
        ClusterStatus {
            studies: studies.map(|study| self.study_status(study)).collect(),
            workers,
            problem: self.write_buffer.problem().map(str::to_owned),
            user: None,
        }
    }

    /// The name of a study. Another user's gives the same error as one that does not exist.
    pub fn study_name(&self, viewer: Option<&str>, id: StudyId) -> Result<String, StudyError> {
        let study = self.visible(viewer).find(|study| study.id() == id);
        study
            .map(|study| study.name().to_owned())
            .ok_or(StudyError::NoStudy(id))
    }

    /// Whether there is a study with this id that is not `user`'s.
    pub fn is_taken(&self, id: StudyId, user: Option<&str>) -> bool {
        self.studies
            .iter()
            .any(|study| study.id() == id && study.user.as_deref() != user && !study.is_damaged())
    }

    pub fn studies_of(&self, user: &str) -> Vec<StudyId> {
        self.visible(Some(user)).map(KnownStudy::id).collect()
    }

    /// Whether any study of `user` has this dataset.
    pub fn has_dataset(&self, user: &str, dataset: Digest) -> bool {
        self.visible(Some(user)).any(|study| study.datasets.contains(&dataset))
    }

    /// Replaces the limits on the users' cores.
    pub fn set_core_limits(&mut self, limits: HashMap<String, usize>) {
        self.scheduler.set_core_limits(limits);
    }

    fn visible(&self, viewer: Option<&str>) -> impl Iterator<Item = &KnownStudy> {
        (self.studies.iter()).filter(move |study| viewer.is_none() || study.user.as_deref() == viewer)
    }
}
