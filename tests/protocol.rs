//! The coordinator against peers that are not our worker or client: other builds, faulty ones, and oversized requests.

mod roles;

use swarmsift_proto::frames::{MessageReader, split};
use swarmsift_proto::{Client, Contact, MAX_DATASET_BYTES, MAX_MESSAGE_BYTES, MAX_STUDY_BYTES, pb};
use swarmsift_run::build_id;
use swarmsift_study::EncodedRun;
use swarmsift_study::job::{Advanced, JobStats};
use swarmsift_study::job::{AttemptId, CoordinatorMessage, Job, JobOutcome, WorkerMessage};
use swarmsift_types::Losses;
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio_stream::iter;
use tokio_stream::wrappers::UnboundedReceiverStream;
use tonic::{Code, Status};

use crate::support::{Cluster, Sandbox, wine_study};

fn sandbox() -> Sandbox {
    Sandbox::with_study(&wine_study("seeds = 3\n[budget]\niterations = 5", &["name = 'choa'"]))
}

fn contact(sandbox: &Sandbox) -> Contact {
    contact_of(sandbox, "state/access.json")
}

fn contact_of(sandbox: &Sandbox, file: &str) -> Contact {
    Contact {
        access_file: sandbox.path(file),
        address: None,
    }
}

async fn client(sandbox: &Sandbox) -> Client {
    contact(sandbox).client().await.unwrap()
}

/// What a worker of this build says first.
fn hello() -> pb::Hello {
    let code = swarmsift_run::built_in_code();
    pb::Hello {
        build: build_id(),
        protocol: swarmsift_proto::PROTOCOL_VERSION,
        threads: 1,
        memory: u64::MAX,
        built_in: code.identities,
        state_formats: code.state_formats.into_iter().collect(),
        ..Default::default()
    }
}

struct MockWorker {
    outgoing: UnboundedSender<pb::Frame>,
    incoming: MessageReader,
}

impl MockWorker {
    async fn join(sandbox: &Sandbox, hello: pb::Hello) -> Result<Self, Status> {
        Self::join_as(sandbox, "state/worker.json", hello).await
    }

    async fn join_as(sandbox: &Sandbox, file: &str, hello: pb::Hello) -> Result<Self, Status> {
        let (outgoing, frames) = unbounded_channel();
        for frame in split(&hello) {
            outgoing.send(frame).unwrap();
        }
        let incoming = contact_of(sandbox, file)
            .client()
            .await
            .unwrap()
            .work(UnboundedReceiverStream::new(frames))
            .await?
            .into_inner();
        Ok(Self {
            outgoing,
            incoming: MessageReader::new(incoming, MAX_MESSAGE_BYTES),
        })
    }

    /// `None` once the coordinator has ended the stream.
    async fn next_job(&mut self) -> Option<(AttemptId, Job)> {
        loop {
            if let CoordinatorMessage::Assign(attempt_id, job, _) = self
                .incoming
                .next::<pb::CoordinatorMessage>()
                .await
                .ok()??
                .try_into()
                .unwrap()
            {
                return Some((attempt_id, job));
            }
        }
    }

    fn reply(&self, attempt_id: AttemptId, reply: JobOutcome) {
        self.send(WorkerMessage::Outcome(attempt_id, reply));
    }

    fn send(&self, message: WorkerMessage) {
        for frame in split(&pb::WorkerMessage::from(message)) {
            self.outgoing.send(frame).unwrap();
        }
    }
}

#[track_caller]
fn check_rejected<T>(outcome: Result<T, Status>, code: Code, words: &str) {
    let status = outcome.err().expect("it is refused");
    assert!(status.code() == code && status.message().contains(words), "{status}");
}

fn check_against_local(cluster: &Cluster) {
    let _worker = cluster.worker();
    cluster.spawn("submit study.toml --wait --out results").succeed();
    cluster.sandbox.ok("run study.toml --out local");
    assert_eq!(
        cluster.sandbox.read("results/runs.csv"),
        cluster.sandbox.read("local/runs.csv")
    );
}

#[tokio::test]
async fn every_call_needs_the_token() {
    let sandbox = sandbox();
    let _cluster = Cluster::start(&sandbox, "");
    let mut anonymous = pb::coordinator_client::CoordinatorClient::new(contact(&sandbox).channel().await.unwrap());
    let outcomes = [
        anonymous.work(iter([])).await.map(drop),
        anonymous.download(pb::DatasetName::default()).await.map(drop),
        anonymous.upload(iter([])).await.map(drop),
        anonymous.under_way(pb::StudyName::default()).await.map(drop),
        anonymous.submit(iter([])).await.map(drop),
        anonymous.status(pb::StatusRequest::default()).await.map(drop),
        anonymous.cancel(pb::StudyChange::default()).await.map(drop),
        anonymous.delete(pb::StudyChange::default()).await.map(drop),
        anonymous.fetch(pb::FetchRequest::default()).await.map(drop),
    ];
    for outcome in outcomes {
        check_rejected(outcome, Code::Unauthenticated, "token");
    }
}

#[tokio::test]
async fn another_protocol_is_turned_away_with_the_reason() {
    let sandbox = sandbox();
    let _cluster = Cluster::start(&sandbox, "");
    check_rejected(
        MockWorker::join(
            &sandbox,
            pb::Hello {
                build: "0.0.1+old".into(),
                protocol: 0,
                ..hello()
            },
        )
        .await,
        Code::FailedPrecondition,
        "this worker is build 0.0.1+old",
    );
    let submission = pb::Submission {
        build: "0.0.1+old".into(),
        ..Default::default()
    };
    check_rejected(
        client(&sandbox).await.submit(iter(split(&submission))).await,
        Code::FailedPrecondition,
        "results could differ",
    );
}

#[tokio::test]
async fn what_is_over_a_limit_is_refused_at_its_first_part_and_bad_uploads_leave_nothing() {
    let sandbox = sandbox();
    let _cluster = Cluster::start(&sandbox, "");
    let mut client = client(&sandbox).await;
    let chunk = |digest: &str, length| {
        iter([pb::Chunk {
            offset: 0,
            digest: digest.to_owned(),
            length,
            part: vec![0; 4].into(),
        }])
    };
    let zeros = "0".repeat(64);
    check_rejected(
        client.upload(chunk(&zeros, MAX_DATASET_BYTES + 1)).await,
        Code::OutOfRange,
        "over the limit of 16384 MiB",
    );
    check_rejected(
        client.upload(chunk(&zeros, 4)).await,
        Code::InvalidArgument,
        "does not match its hash",
    );
    check_rejected(
        client.upload(chunk("wine.csv", 4)).await,
        Code::InvalidArgument,
        "64 hexadecimal digits",
    );
    let frame = pb::Frame {
        length: MAX_STUDY_BYTES + 1,
        part: vec![0; 4].into(),
        is_state: false,
    };
    check_rejected(
        client.submit(iter([frame])).await,
        Code::OutOfRange,
        "over the limit of 128 MiB",
    );
    assert_eq!(sandbox.path("state/datasets").read_dir().unwrap().count(), 0);
}

#[tokio::test]
async fn a_coordinator_refuses_a_study_with_a_command() {
    let sandbox = Sandbox::with_study(&wine_study("", &["name = 'mine'\ncommand = ['touch', 'ran']"]));
    let cluster = Cluster::start(&sandbox, "");
    sandbox.refused(
        &Cluster::line("submit study.toml"),
        "never runs an algorithm's `command`; run this study on this machine, with --allow-commands",
    );
    sandbox.refused("run study.toml --out results", "--allow-commands");

    // Our client does not send such a study, and another might.
    let design = swarmsift::Study::from_file(sandbox.path("study.toml"))
        .unwrap()
        .plan()
        .design();
    let submission = pb::Submission {
        build: build_id(),
        owner: "me".into(),
        design: serde_json::to_vec(&design).unwrap(),
    };
    check_rejected(
        client(&sandbox).await.submit(iter(split(&submission))).await,
        Code::InvalidArgument,
        "never runs an algorithm's `command`",
    );
    assert!(cluster.status().studies.is_empty() && !sandbox.path("ran").exists());
}

#[tokio::test]
async fn a_malformed_reply_gets_its_worker_dropped_and_changes_no_result() {
    let stats = JobStats::default();
    let scored = |losses: &[f64], job: &Job| match job {
        Job::Score { masks, .. } => JobOutcome::Scored(
            Losses::from_flat(losses.len(), losses.repeat(masks.len())).unwrap(),
            stats,
        ),
        Job::Advance { .. } | Job::Judge(_) => JobOutcome::Scored(Losses::zeros(0, 3), stats),
    };
    let answers: [&dyn Fn(&Job) -> JobOutcome; 7] = [
        &|_| JobOutcome::Scored(Losses::zeros(0, 3), stats),
        &|job| scored(&[0.0], job),
        &|job| scored(&[0.0, 0.0, 999.0], job),
        &|job| scored(&[0.0, 0.0, f64::NAN], job),
        &|job| scored(&[0.0, 0.0, 0.5], job),
        &|_| JobOutcome::Advanced(Advanced::Paused(vec![255; 9]), stats),
        &|_| {
            JobOutcome::Advanced(
                Advanced::Finished(EncodedRun {
                    result: vec![1],
                    detail: vec![2],
                }),
                stats,
            )
        },
    ];
    for dispatch in ["masks", "runs"] {
        let sandbox = sandbox();
        let cluster = Cluster::start(&sandbox, &format!("--dispatch {dispatch} --lease 1h"));
        cluster.spawn("submit study.toml").succeed();
        for answer in answers {
            let mut worker = MockWorker::join(&sandbox, hello()).await.unwrap();
            let (attempt_id, job) = worker.next_job().await.unwrap();
            worker.reply(attempt_id, answer(&job));
            while worker.next_job().await.is_some() {}
        }
        // A worker's stream may end just before the coordinator logs why.
        let drops = || {
            cluster
                .coordinator
                .log()
                .matches("its reply does not fit the job")
                .count()
        };
        crate::support::wait_until("every drop is logged", || drops() >= answers.len());
        assert_eq!(drops(), answers.len());
        check_against_local(&cluster);
    }
}

#[tokio::test]
async fn a_run_that_crashes_three_workers_fails_with_the_reason_and_is_retried_on_resuming() {
    let sandbox = Sandbox::with_study(&wine_study("seeds = 1\n[budget]\niterations = 5", &["name = 'choa'"]));
    let cluster = Cluster::start(&sandbox, "--dispatch runs");
    let waiting = cluster.spawn("submit study.toml --wait --out results");
    // The first four are preempted, which does not fail the run.
    for crashes in [false, false, false, false, true, true, true] {
        let mut doomed = MockWorker::join(&sandbox, hello()).await.unwrap();
        doomed.next_job().await.unwrap();
        if crashes {
            doomed.send(WorkerMessage::Crashing);
        }
        drop(doomed.outgoing);
        while let Ok(Some(_)) = doomed.incoming.next::<pb::CoordinatorMessage>().await {}
    }
    let ended = waiting.wait();
    assert!(
        ended.code == Some(1) && ended.stderr.contains("1 run failed"),
        "{ended:#?}"
    );
    assert!(ended.stdout.contains("7 workers died"), "{ended:#?}");
    check_against_local(&cluster);
}

#[tokio::test]
async fn another_build_gets_the_algorithms_that_it_shares_and_no_checkpoint_that_it_cannot_read() {
    let study = wine_study(
        "seeds = 1\n[budget]\niterations = 5",
        &["name = 'choa'", "name = 'gwo'"],
    );
    let sandbox = Sandbox::with_study(&study);
    let cluster = Cluster::start(&sandbox, "--dispatch runs --lease 1h");
    cluster.spawn("submit study.toml").succeed();
    let mut newer = pb::Hello {
        build: "9.0.0+new".into(),
        ..hello()
    };
    newer.built_in.retain(|identity| !identity.starts_with("choa@"));
    newer.state_formats.insert("gwo".into(), "new".into());

    let mut worker = MockWorker::join(&sandbox, newer).await.unwrap();
    let its_own_state = vec![255; 9];
    for expected in [None, Some(&its_own_state[..])] {
        let (attempt_id, Job::Advance { spec, saved, .. }) = worker.next_job().await.unwrap() else {
            panic!("runs are sent whole");
        };
        assert_eq!((spec.settings.name.as_str(), saved.as_deref()), ("gwo", expected));
        worker.reply(
            attempt_id,
            JobOutcome::Advanced(Advanced::Paused(its_own_state.clone()), JobStats::default()),
        );
    }
    assert_eq!(cluster.status().studies[0].missing_algorithms, ["choa"]);
    drop(worker);
    // A worker of this build would fail the run if it were given that state.
    check_against_local(&cluster);
}
