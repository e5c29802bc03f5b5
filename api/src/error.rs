//! What can go wrong, and whether the input is at fault.

use std::io;
use std::path::{Path, PathBuf};

use swarmsift_coordinator::engine::EngineStopped;
use swarmsift_coordinator::server::ServerError;
use swarmsift_formats::ReadError;
use swarmsift_proto::ConnectError;
use swarmsift_report::ReportError;
use swarmsift_run::WrongAnswer;
use swarmsift_select::SelectError;
use swarmsift_store::StoreError;
use swarmsift_study::StudyId;
use swarmsift_study::spec::SpecError;
use swarmsift_study::status::StudyState;
use swarmsift_text::{Message, count, grouped, option};
use swarmsift_worker::WorkerError;
use tonic::Code;

/// The result of any call of this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. `Display` gives a whole message for the user, and [`Error::kind`] says who can mend it.
///
/// ```
/// use swarmsift::{AlgorithmSpec, Error, ErrorKind, Study, StudySpec};
///
/// let spec = StudySpec { algorithms: vec![AlgorithmSpec::new("ecapas")], ..StudySpec::default() };
/// let error = Study::new(&spec).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::InvalidInput);
/// assert!(matches!(&error, Error::Spec(mistake) if mistake.key == "algorithms.0.name"));
/// assert!(error.to_string().ends_with("did you mean `ecapsa`?"));
/// ```
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A mistake in a study.
    #[error(transparent)]
    Spec(#[from] SpecError),
    /// Data that cannot be read.
    #[error(transparent)]
    Read(#[from] ReadError),
    /// A selection that cannot be made, or a saved model that cannot be used.
    #[error(transparent)]
    Select(#[from] SelectError),
    /// An argument that cannot be used.
    #[error("{0}")]
    InvalidInput(Message),
    /// The study runs other programs or Python code, and [`RunOptions::allow_commands`](crate::RunOptions) is not set.
    #[error("{}", commands_not_allowed())]
    CommandsNotAllowed,
    /// The study starts other programs, which a coordinator never does.
    #[error("{}", commands_on_cluster())]
    CommandsOnCluster,
    /// The study to cancel or delete is someone else's, and the call was not forced. This holds the coordinator's words.
    #[error("{}", not_owner(.0))]
    NotOwner(String),
    /// A results folder or a coordinator's state cannot be used.
    #[error(transparent)]
    Store(#[from] StoreError),
    /// A report cannot be made.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// A file cannot be written, or a port cannot be opened.
    #[error("{action}: {source}")]
    Io {
        /// What was tried, such as "cannot write model.json".
        action: String,
        /// What the operating system said.
        source: io::Error,
    },
    /// A benchmark set cannot be downloaded.
    #[error(transparent)]
    Fetch(#[from] crate::catalogue::FetchError),
    /// The access file or the coordinator's address is wrong, or the coordinator cannot be reached.
    #[error(transparent)]
    Connect(#[from] ConnectError),
    /// The connection to the coordinator broke, or the coordinator is silent.
    #[error("{0}")]
    Disconnected(String),
    /// The coordinator refused a call.
    #[error("{reason}")]
    Refused {
        /// What the coordinator said.
        reason: String,
        /// Whether the call was at fault, and not the coordinator.
        is_bad_input: bool,
    },
    /// A coordinator cannot start or go on.
    #[error(transparent)]
    Server(ServerError),
    /// Credentials cannot be made while a coordinator has the state folder.
    #[error("a coordinator is running on this folder; stop it before making credentials")]
    CoordinatorRunning,
    /// The [`Observer`](crate::Observer) cancelled a call to a cluster. A study that was submitted goes on there.
    #[error("stopped waiting for the cluster")]
    Detached,
    /// The [`Observer`](crate::Observer) cancelled a local study. In a results folder, the finished runs are kept.
    #[error("stopped with {} of {} stored", grouped(*finished as u64), count(*runs, "run"))]
    Interrupted {
        /// The runs that had finished.
        finished: usize,
        /// All of the study's runs.
        runs: usize,
    },
    /// The [`Observer`](crate::Observer) cancelled the fitting of a model.
    #[error("stopped before the model was fitted")]
    FitInterrupted,
    /// The [`Observer`](crate::Observer) cancelled the scoring of a batch.
    #[error("stopped before the batch was scored")]
    ScoringInterrupted,
    /// A local study stopped because its runs could not be stored, as on a full disk. Those stored before are kept.
    #[error(transparent)]
    NotStored(StoreError),
    /// A study on a cluster will not finish.
    #[error("{}", abandoned(*study, *state))]
    Abandoned {
        /// The study.
        study: StudyId,
        /// Its state, or `None` if it was deleted.
        state: Option<StudyState>,
    },
    /// A run failed, and the result cannot do without it.
    #[error("a run of {algorithm} failed: {reason}")]
    RunFailed {
        /// The algorithm's name.
        algorithm: String,
        /// Why it failed.
        reason: String,
    },
    /// This build gives wrong answers on this CPU.
    #[error(transparent)]
    SelfTest(#[from] WrongAnswer),
    /// A fault that no input should cause.
    #[error("{0}")]
    Internal(String),
}

/// The broad kind of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The user can mend it, by changing the study, the data or an option.
    InvalidInput,
    /// The coordinator could not be reached, or the connection broke. Trying again may help.
    Connection,
    /// The observer asked to stop.
    Cancelled,
    /// Anything else, such as a full disk.
    Other,
}

impl Error {
    /// The broad kind of this error.
    pub fn kind(&self) -> ErrorKind {
        let bad_input_if = |holds| {
            if holds {
                ErrorKind::InvalidInput
            } else {
                ErrorKind::Other
            }
        };
        match self {
            Self::Connect(ConnectError::Unreachable { .. }) | Self::Disconnected(_) => ErrorKind::Connection,
            Self::Spec(_)
            | Self::Read(_)
            | Self::Select(_)
            | Self::InvalidInput(_)
            | Self::CommandsNotAllowed
            | Self::CommandsOnCluster
            | Self::NotOwner(_)
            | Self::Connect(_) => ErrorKind::InvalidInput,
            Self::Store(error) => bad_input_if(error.is_bad_input()),
            Self::Report(error) => bad_input_if(error.is_bad_input()),
            Self::Refused { is_bad_input, .. } => bad_input_if(*is_bad_input),
            Self::Detached | Self::Interrupted { .. } | Self::FitInterrupted | Self::ScoringInterrupted => {
                ErrorKind::Cancelled
            }
            _ => ErrorKind::Other,
        }
    }

    /// The message, with the options that it names not yet spelt. `Display` spells them as keys.
    pub fn message(&self) -> Message {
        match self {
            Self::Read(error) => error.message(),
            Self::Report(error) => error.message(),
            Self::Select(error) => error.message(),
            Self::InvalidInput(message) => message.clone(),
            Self::CommandsNotAllowed => commands_not_allowed(),
            Self::CommandsOnCluster => commands_on_cluster(),
            Self::NotOwner(refusal) => not_owner(refusal),
            other => other.to_string().into(),
        }
    }

    pub(crate) fn invalid(message: impl Into<Message>) -> Self {
        Self::InvalidInput(message.into())
    }

    pub(crate) fn internal(cause: impl ToString) -> Self {
        Self::Internal(cause.to_string())
    }

    /// For `map_err`, on a write to `path`.
    pub(crate) fn writing(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io {
            action: format!("cannot write {}", path.into().display()),
            source,
        }
    }

    /// For `map_err`, on a read of a file that the user named.
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |error| Self::invalid(format!("{}: {error}", path.display()))
    }
}

fn commands_not_allowed() -> Message {
    let allow = option("allow_commands");
    format!("the study runs other programs through `command` or `python`; read it, and if you trust them, pass {allow}")
        .into()
}

fn commands_on_cluster() -> Message {
    let allow = option("allow_commands");
    format!("a coordinator never runs an algorithm's `command`; run this study on this machine, with {allow}").into()
}

fn not_owner(refusal: &str) -> Message {
    format!("{refusal}; pass {} to do this to someone else's study", option("force")).into()
}

fn abandoned(study: StudyId, state: Option<StudyState>) -> String {
    match state {
        None => format!("study {study} was deleted"),
        Some(StudyState::Outdated) => {
            format!("the coordinator is now a build with other results; submit study {study} again")
        }
        Some(state) => format!("study {study} was {state}; submit it again to resume it"),
    }
}

impl From<EngineStopped> for Error {
    fn from(error: EngineStopped) -> Self {
        Self::Server(error.into())
    }
}

impl From<ServerError> for Error {
    fn from(error: ServerError) -> Self {
        match error {
            ServerError::Store(error) => Self::Store(error),
            ServerError::Account(error) => Self::invalid(error.to_string()),
            other => Self::Server(other),
        }
    }
}

impl From<tonic::Status> for Error {
    fn from(status: tonic::Status) -> Self {
        if swarmsift_proto::is_transient(&status) {
            Self::Disconnected(format!("the connection to the coordinator broke: {}", status.message()))
        } else if status.metadata().contains_key(swarmsift_proto::NEEDS_FORCE) {
            Self::NotOwner(status.message().to_owned())
        } else {
            Self::Refused {
                reason: status.message().to_owned(),
                is_bad_input: matches!(
                    status.code(),
                    Code::InvalidArgument
                        | Code::NotFound
                        | Code::OutOfRange
                        | Code::Unauthenticated
                        | Code::PermissionDenied
                ),
            }
        }
    }
}

impl From<WorkerError> for Error {
    fn from(error: WorkerError) -> Self {
        match error {
            WorkerError::Connect(error) => error.into(),
            WorkerError::Call(status) => status.into(),
        }
    }
}
