//! Checks a submitted study before the engine sees it.

use std::collections::HashSet;

use swarmsift_data::{Digest, Targets};
use swarmsift_proto::frames::MessageReader;
use swarmsift_proto::{MAX_STUDY_BYTES, Malformed, pb};
use swarmsift_study::{Design, Plan};
use tonic::{Status, Streaming};

use super::AuditAction;
use super::auth::Caller;
use super::datasets::{DatasetFiles, io_status};
use super::quota::Uploads;
use super::service::{Service, run_blocking, store_status};
use crate::engine::Engine;

const MAX_OWNER_BYTES: usize = 100;

impl Service {
    /// Starts a submitted study, or lists the datasets that must be uploaded first.
    pub async fn handle_submission(
        &self,
        caller: Caller,
        frames: Streaming<pb::Frame>,
    ) -> Result<pb::Submitted, Status> {
        let submission = MessageReader::new(frames, MAX_STUDY_BYTES).next().await?;
        let pb::Submission { build, owner, design } =
            submission.ok_or_else(|| Status::invalid_argument("no study was sent"))?;
        self.require_same_build("client", &build)?;
        // A user cannot act under another name, and so cannot get a second share of the workers.
        let owner = caller.user().map_or(owner, str::to_owned);
        if owner.is_empty() || owner.len() > MAX_OWNER_BYTES || owner.contains(char::is_control) {
            return Err(Status::invalid_argument(format!(
                "an owner's name has from 1 to {MAX_OWNER_BYTES} bytes, and no control character"
            )));
        }
        let plan = run_blocking(move || plan(&design)).await?.with_user(caller.user());
        self.check_storage(&caller, &plan).await?;
        let (datasets, uploads, name) = (self.datasets.clone(), self.uploads.clone(), plan.name.clone());
        let account = caller.name.clone();
        self.discard_damaged_datasets(&plan).await?;
        // On the engine's thread, where no deletion can take a dataset away between the check and the start.
        let submitted = self
            .engine
            .call(move |engine| -> Result<_, Status> {
                let is_held = |digest| is_held(engine, &uploads, plan.user(), digest);
                let missing = plan
                    .datasets
                    .iter()
                    .filter(|dataset| !(is_held(dataset.digest) && datasets.has(dataset.digest)));
                let missing: Vec<_> = missing
                    .map(|dataset| pb::DatasetName {
                        digest: dataset.digest.to_string(),
                        offset: datasets.received(&account, dataset.digest),
                    })
                    .collect();
                if !missing.is_empty() {
                    return Ok(pb::Submitted {
                        study: String::new(),
                        missing,
                    });
                }
                let targets = targets(&plan, &datasets)?;
                // An id is short enough for a search to find a plan with the id of another user's study.
                if engine.is_taken(plan.id(&owner), plan.user()) {
                    return Err(Status::already_exists(
                        "the study's id is taken; give the study another name",
                    ));
                }
                uploads.claim(&plan);
                let study = engine
                    .start(owner, plan, &targets.iter().collect::<Vec<_>>())
                    .map_err(store_status)?;
                Ok(pb::Submitted {
                    study: study.to_string(),
                    missing,
                })
            })
            .await??;
        if submitted.missing.is_empty() {
            self.audit
                .record(&caller.audit_entry(AuditAction::Submit, &submitted.study, name));
        }
        Ok(submitted)
    }

    /// Checks only the datasets that the plan's user holds: the time it takes would tell them that another's is here.
    async fn discard_damaged_datasets(&self, plan: &Plan) -> Result<(), Status> {
        let (user, uploads) = (plan.user().map(str::to_owned), self.uploads.clone());
        let mut digests = HashSet::<Digest>::from_iter(plan.datasets.iter().map(|dataset| dataset.digest));
        let held = self.engine.call(move |engine| {
            digests.retain(|&digest| is_held(engine, &uploads, user.as_deref(), digest));
            digests
        });
        let (held, datasets) = (held.await?, self.datasets.clone());
        run_blocking(move || {
            held.into_iter().for_each(|digest| datasets.discard_if_damaged(digest));
            Ok(())
        })
        .await
    }
}

/// Whether `user` has shown that they have the dataset. An admin may use any.
fn is_held(engine: &Engine, uploads: &Uploads, user: Option<&str>, dataset: Digest) -> bool {
    user.is_none_or(|user| engine.has_dataset(user, dataset) || uploads.has(user, dataset))
}

fn plan(design: &[u8]) -> Result<Plan, Status> {
    let design: Design = serde_json::from_slice(design).map_err(Malformed::from)?;
    // This comes first because planning reads the files that a command names.
    if design.algorithms.iter().any(|config| config.settings.runs_command()) {
        return Err(Status::invalid_argument(
            "a coordinator never runs an algorithm's `command`",
        ));
    }
    Plan::new(design, &swarmsift_run::BuiltIn).map_err(|error| Status::invalid_argument(error.to_string()))
}

fn targets(plan: &Plan, datasets: &DatasetFiles) -> Result<Vec<Targets>, Status> {
    let mut all = Vec::new();
    for dataset in &plan.datasets {
        let (features, targets) = datasets.describe(dataset.digest).map_err(io_status)?;
        let bytes = datasets.size(dataset.digest).map_err(io_status)?;
        let classes = if targets.task().is_classification() {
            targets.classes
        } else {
            0
        };
        if (features, targets.rows(), targets.task(), classes, bytes)
            != (
                dataset.features(),
                dataset.rows,
                dataset.task,
                dataset.classes.len(),
                dataset.bytes,
            )
        {
            return Err(Malformed(format!(
                "`{}` is described with another shape than its data has",
                dataset.name
            ))
            .into());
        }
        all.push(targets);
    }
    Ok(all)
}
