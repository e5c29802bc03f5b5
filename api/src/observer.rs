//! Following and cancelling long work.

use std::cell::RefCell;
use std::time::Duration;

use swarmsift_study::StudyId;
use swarmsift_study::status::{ClusterStatus, StudyStatus};
use swarmsift_text::Message;
use swarmsift_types::Finding;

/// How often an observer is asked whether to stop.
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Is told how long work goes, and can stop it. It is called only on the thread that started the work.
///
/// `&mut ()` is an observer that does nothing.
///
/// ```
/// use swarmsift::{AlgorithmSpec, DatasetSpec, Error, Event, Observer, RunOptions, Seeds, Study, StudySpec};
///
/// /// Stops a study once any run has finished.
/// struct Impatient(usize);
///
/// impl Observer for Impatient {
///     fn notify(&mut self, event: Event) {
///         if let Event::Progress { study, .. } = event {
///             self.0 = study.finished;
///         }
///     }
///
///     fn is_cancelled(&mut self) -> bool {
///         self.0 > 0
///     }
/// }
///
/// let spec = StudySpec {
///     seeds: Seeds::Count(1_000_000),
///     datasets: vec![DatasetSpec::file("../examples/data/wine.csv")],
///     algorithms: vec![AlgorithmSpec::new("gwo")],
///     ..StudySpec::default()
/// };
/// let outcome = Study::new(&spec)?.run(&RunOptions::default(), &mut Impatient(0));
/// assert!(matches!(outcome, Err(Error::Interrupted { finished: 1.., .. })));
/// # Ok::<(), Error>(())
/// ```
pub trait Observer {
    /// Something has happened.
    fn notify(&mut self, event: Event) {
        _ = event;
    }

    /// Whether to stop. It is asked about twenty times a second while runs are computed or awaited.
    fn is_cancelled(&mut self) -> bool {
        false
    }

    /// How long a cancelled local study waits for its unfinished runs to save their state.
    fn grace_period(&self) -> Duration {
        Duration::from_secs(2)
    }
}

impl Observer for () {}

/// What an [`Observer`] is told.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// One of a study's data files was read.
    DatasetRead {
        /// The dataset's name in the study.
        name: &'a str,
        /// What was taken as the label, left out or filled in.
        reading: &'a Message,
    },
    /// Something in one of a study's datasets could flatter its accuracy. The study's splits stay as it asks.
    DatasetFinding {
        /// The dataset's name in the study.
        name: &'a str,
        /// What was found.
        finding: &'a Finding,
    },
    /// This process begins to compute a study.
    Started {
        /// The study's name.
        name: &'a str,
        /// All of its runs.
        runs: usize,
        /// Those that are not stored yet.
        to_do: usize,
        /// The judges' scores of runs that are not stored yet.
        judgements: usize,
        /// The threads that compute them.
        threads: usize,
    },
    /// The results folder has this study from a build whose runs cannot be reused. They stay in the folder.
    EarlierStudyKept {
        /// What [`Results::open_study`](crate::Results::open_study) takes to read them.
        id: StudyId,
    },
    /// A run in the results folder does not match its checksum, and is computed again.
    RunDamaged {
        /// Its algorithm, dataset and seed, in words.
        run: &'a str,
    },
    /// A coordinator has accepted a study.
    Submitted {
        /// The study's id there.
        id: StudyId,
        /// The study's name.
        name: &'a str,
        /// All of its runs.
        runs: usize,
    },
    /// A study is under way. This comes about four times a second.
    Progress {
        /// Its counts of runs, and the time left.
        study: &'a StudyStatus,
        /// What holds it up, such as there being no worker.
        blocked_by: Option<&'a str>,
    },
    /// The coordinator cannot be reached, for this reason. The call keeps trying.
    Reconnecting(&'a str),
    /// One stage of the work has ended, in whatever way: computing, uploading, waiting or downloading. Another may follow.
    Ended,
}

/// An observer that several futures of one thread can share. When it is dropped, it says that the work has ended.
pub(crate) struct SharedObserver<'a>(RefCell<&'a mut dyn Observer>);

impl<'a> SharedObserver<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Self {
        Self(RefCell::new(observer))
    }

    pub fn notify(&self, event: Event) {
        self.0.borrow_mut().notify(event);
    }

    pub fn progress(&self, study: &StudyStatus, cluster: &ClusterStatus) {
        let no_worker = cluster.workers.is_empty().then_some("no worker is connected");
        let no_code = (!study.missing_code.is_empty()).then_some("no worker has its Python code");
        let shortage = study.shortage();
        self.notify(Event::Progress {
            study,
            blocked_by: cluster
                .problem
                .as_deref()
                .or(no_code)
                .or(shortage.as_deref())
                .or(no_worker),
        });
    }

    pub fn grace_period(&self) -> Duration {
        self.0.borrow().grace_period()
    }

    /// Resolves once the observer asks to stop.
    pub async fn cancelled(&self) {
        while !self.0.borrow_mut().is_cancelled() {
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

impl Drop for SharedObserver<'_> {
    fn drop(&mut self) {
        self.notify(Event::Ended);
    }
}
