//! Conversions between the protocol's messages and the types that the coordinator and workers use.

use std::time::Duration;

use serde_json::Value;
use swarmsift_data::Mask;
use swarmsift_study::job::{
    Advanced, AttemptId, CoordinatorMessage, Job, JobOutcome, JobStats, MemoryNeed, WorkerMessage,
};
use swarmsift_study::status::WorkerInfo;
use swarmsift_study::{BuiltInCode, EncodedRun};
use swarmsift_types::{BatchBounds, Bound, Losses};

use crate::{MAX_THREADS, PROTOCOL_VERSION, pb};

/// A message that decodes, but is not valid.
#[derive(Debug, thiserror::Error)]
#[error("a malformed message: {0}")]
pub struct Malformed(pub String);

impl From<serde_json::Error> for Malformed {
    fn from(error: serde_json::Error) -> Self {
        Self(error.to_string())
    }
}

impl From<Malformed> for tonic::Status {
    fn from(error: Malformed) -> Self {
        Self::invalid_argument(error.to_string())
    }
}

fn required<T>(field: Option<T>, name: &str) -> Result<T, Malformed> {
    field.ok_or_else(|| Malformed(format!("it has no {name}")))
}

fn json(settings: &impl serde::Serialize) -> Vec<u8> {
    serde_json::to_vec(settings).expect("settings serialise")
}

/// Reads a job's settings. A later build may send one that this build lacks, and to ignore it would change a result.
fn settings<T: serde::Serialize + serde::de::DeserializeOwned>(sent: &[u8]) -> Result<T, Malformed> {
    fn is_within(sent: &Value, read: &Value) -> bool {
        match sent {
            Value::Object(fields) => fields.iter().all(|(key, value)| is_within(value, &read[key])),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .all(|(index, item)| is_within(item, &read[index])),
            _ => sent == read,
        }
    }
    let read = serde_json::from_slice(sent)?;
    let written = json(&read);
    if written == sent || is_within(&serde_json::from_slice(sent)?, &serde_json::from_slice(&written)?) {
        return Ok(read);
    }
    Err(Malformed("its job has a setting that this build lacks".to_owned()))
}

fn nanos(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

impl From<AttemptId> for pb::AttemptId {
    fn from(AttemptId { job, attempt }: AttemptId) -> Self {
        Self { job, attempt }
    }
}

impl From<pb::AttemptId> for AttemptId {
    fn from(pb::AttemptId { job, attempt }: pb::AttemptId) -> Self {
        Self { job, attempt }
    }
}

impl From<JobStats> for pb::JobStats {
    fn from(stats: JobStats) -> Self {
        Self {
            cpu_nanos: nanos(stats.cpu),
            scoring_nanos: nanos(stats.scoring),
            stepping_nanos: nanos(stats.stepping),
            batches: stats.batches,
            masks: stats.masks,
        }
    }
}

impl From<pb::JobStats> for JobStats {
    fn from(stats: pb::JobStats) -> Self {
        Self {
            cpu: Duration::from_nanos(stats.cpu_nanos),
            scoring: Duration::from_nanos(stats.scoring_nanos),
            stepping: Duration::from_nanos(stats.stepping_nanos),
            batches: stats.batches,
            masks: stats.masks,
        }
    }
}

impl From<EncodedRun> for pb::FinishedRun {
    fn from(EncodedRun { result, detail }: EncodedRun) -> Self {
        Self { result, detail }
    }
}

impl From<pb::FinishedRun> for EncodedRun {
    fn from(pb::FinishedRun { result, detail }: pb::FinishedRun) -> Self {
        Self { result, detail }
    }
}

impl From<MemoryNeed> for pb::MemoryNeed {
    fn from(
        MemoryNeed {
            dataset,
            run,
            thread,
            message,
        }: MemoryNeed,
    ) -> Self {
        Self {
            dataset,
            run,
            thread,
            message,
        }
    }
}

impl From<pb::MemoryNeed> for MemoryNeed {
    fn from(
        pb::MemoryNeed {
            dataset,
            run,
            thread,
            message,
        }: pb::MemoryNeed,
    ) -> Self {
        Self {
            dataset,
            run,
            thread,
            message,
        }
    }
}

impl From<WorkerInfo> for pb::Hello {
    fn from(info: WorkerInfo) -> Self {
        Self {
            build: info.build,
            protocol: PROTOCOL_VERSION,
            memory: info.memory,
            built_in: info.built_in.identities,
            state_formats: info.built_in.state_formats.into_iter().collect(),
            host: info.host,
            pid: info.pid,
            threads: info.threads as u32,
            instruction_set: info.instruction_set,
            capabilities: info.capabilities,
        }
    }
}

impl TryFrom<pb::Hello> for WorkerInfo {
    type Error = Malformed;

    fn try_from(hello: pb::Hello) -> Result<Self, Malformed> {
        let pb::Hello {
            host,
            pid,
            threads,
            instruction_set,
            capabilities,
            build,
            memory,
            built_in,
            state_formats,
            ..
        } = hello;
        if !(1..=MAX_THREADS).contains(&(threads as usize)) {
            return Err(Malformed(format!(
                "a worker has from 1 to {MAX_THREADS} threads, not {threads}"
            )));
        }
        Ok(Self {
            user: None,
            host,
            pid,
            threads: threads as usize,
            instruction_set,
            capabilities,
            build,
            memory,
            built_in: BuiltInCode {
                identities: built_in,
                state_formats: state_formats.into_iter().collect(),
            },
        })
    }
}

impl From<CoordinatorMessage> for pb::CoordinatorMessage {
    fn from(message: CoordinatorMessage) -> Self {
        use pb::coordinator_message::Kind;
        let memory = match message {
            CoordinatorMessage::Assign(.., memory) => Some(memory.into()),
            CoordinatorMessage::Cancel(_) => None,
        };
        let (attempt_id, kind) = match message {
            CoordinatorMessage::Cancel(attempt_id) => (attempt_id, Kind::Cancel(pb::Empty {})),
            CoordinatorMessage::Assign(
                attempt_id,
                Job::Score {
                    split,
                    masks,
                    fitness,
                    bounds,
                },
                _,
            ) => {
                let features = masks.first().map_or(0, Mask::features) as u64;
                let words = masks.iter().flat_map(Mask::words).copied().collect();
                (
                    attempt_id,
                    Kind::Score(pb::Score {
                        split: json(&split),
                        features,
                        words,
                        fitness: json(&fitness),
                        bounds: bounds
                            .each
                            .iter()
                            .flat_map(|bound| [bound.fitness, bound.error])
                            .collect(),
                        tighten: bounds.tighten,
                    }),
                )
            }
            CoordinatorMessage::Assign(attempt_id, Job::Judge(judging), _) => (attempt_id, Kind::Judge(json(&judging))),
            CoordinatorMessage::Assign(attempt_id, Job::Advance { spec, saved, slice }, _) => {
                let saved = saved.map(|saved| saved.to_vec());
                (
                    attempt_id,
                    Kind::Advance(pb::Advance {
                        spec: json(&spec),
                        saved,
                        slice_nanos: nanos(slice),
                    }),
                )
            }
        };
        Self {
            attempt_id: Some(attempt_id.into()),
            kind: Some(kind),
            memory,
        }
    }
}

impl TryFrom<pb::CoordinatorMessage> for CoordinatorMessage {
    type Error = Malformed;

    fn try_from(message: pb::CoordinatorMessage) -> Result<Self, Malformed> {
        use pb::coordinator_message::Kind;
        let attempt_id = required(message.attempt_id, "attempt id")?.into();
        let job = match required(message.kind, "kind")? {
            Kind::Cancel(_) => return Ok(Self::Cancel(attempt_id)),
            Kind::Score(pb::Score {
                split,
                features,
                words,
                fitness,
                bounds,
                tighten,
            }) => {
                let (features, width) = (features as usize, features.div_ceil(64) as usize);
                if width == 0 || words.len() % width != 0 {
                    return Err(Malformed("its masks are not whole".to_owned()));
                }
                let masks = words
                    .chunks(width)
                    .map(|words| Mask::from_words(features, words.to_vec()))
                    .collect();
                let each = bounds
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&[fitness, error]| Bound { fitness, error });
                Job::Score {
                    fitness: settings(&fitness)?,
                    bounds: BatchBounds {
                        each: each.collect(),
                        tighten,
                    },
                    split: settings(&split)?,
                    masks,
                }
            }
            Kind::Judge(judging) => Job::Judge(settings(&judging)?),
            Kind::Advance(pb::Advance {
                spec,
                saved,
                slice_nanos,
            }) => Job::Advance {
                spec: settings(&spec)?,
                saved: saved.map(Into::into),
                slice: Duration::from_nanos(slice_nanos),
            },
        };
        Ok(Self::Assign(attempt_id, job, message.memory.unwrap_or_default().into()))
    }
}

impl From<WorkerMessage> for pb::WorkerMessage {
    fn from(message: WorkerMessage) -> Self {
        use pb::worker_message::Kind;
        let notice = |kind: fn(pb::Empty) -> Kind| Self {
            kind: Some(kind(pb::Empty {})),
            ..Self::default()
        };
        let (attempt_id, outcome) = match message {
            WorkerMessage::Heartbeat => return notice(Kind::Heartbeat),
            WorkerMessage::Transferring => return notice(Kind::Transferring),
            WorkerMessage::Draining => return notice(Kind::Draining),
            WorkerMessage::Crashing => return notice(Kind::Crashing),
            WorkerMessage::Outcome(attempt_id, outcome) => (attempt_id, outcome),
        };
        let (kind, stats) = match outcome {
            JobOutcome::Scored(losses, stats) => {
                let scored = pb::Scored {
                    strata: losses.strata() as u32,
                    losses: losses.into_flat(),
                };
                (Kind::Scored(scored), Some(stats))
            }
            JobOutcome::Advanced(Advanced::Paused(saved), stats) => (Kind::Paused(saved), Some(stats)),
            JobOutcome::Advanced(Advanced::Finished(run), stats) => (Kind::Finished(run.into()), Some(stats)),
            JobOutcome::Judged(judgement, stats) => (Kind::Judged(judgement), Some(stats)),
            JobOutcome::Failed(reason) => (Kind::Failed(reason), None),
            JobOutcome::Returned => (Kind::Returned(pb::Empty {}), None),
        };
        Self {
            attempt_id: Some(attempt_id.into()),
            stats: stats.map(Into::into),
            kind: Some(kind),
        }
    }
}

impl TryFrom<pb::WorkerMessage> for WorkerMessage {
    type Error = Malformed;

    fn try_from(message: pb::WorkerMessage) -> Result<Self, Malformed> {
        use pb::worker_message::Kind;
        let stats = || required(message.stats, "statistics").map(JobStats::from);
        let outcome = match required(message.kind, "kind")? {
            Kind::Heartbeat(_) => return Ok(Self::Heartbeat),
            Kind::Transferring(_) => return Ok(Self::Transferring),
            Kind::Draining(_) => return Ok(Self::Draining),
            Kind::Crashing(_) => return Ok(Self::Crashing),
            Kind::Scored(pb::Scored { strata, losses }) => {
                let losses = Losses::from_flat(strata as usize, losses);
                JobOutcome::Scored(required(losses, "whole table of losses")?, stats()?)
            }
            Kind::Paused(saved) => JobOutcome::Advanced(Advanced::Paused(saved), stats()?),
            Kind::Finished(run) => JobOutcome::Advanced(Advanced::Finished(run.into()), stats()?),
            Kind::Judged(judgement) => JobOutcome::Judged(judgement, stats()?),
            Kind::Failed(reason) => JobOutcome::Failed(reason),
            Kind::Returned(_) => JobOutcome::Returned,
        };
        Ok(Self::Outcome(
            required(message.attempt_id, "attempt id")?.into(),
            outcome,
        ))
    }
}

#[cfg(test)]
mod tests {
    use swarmsift_study::Validation;

    #[test]
    fn a_setting_that_this_build_lacks_is_not_ignored() {
        #[derive(serde::Serialize, serde::Deserialize)]
        struct Earlier {
            validation: Validation,
            #[serde(default)]
            added: u32,
        }
        let validation = serde_json::to_string(&Validation::default()).unwrap();
        let read = |rest| super::settings::<Earlier>(format!("{{\"validation\":{validation}{rest}}}").as_bytes());
        assert!(read("").is_ok() && read(",\"later\":1").is_err());
    }
}
