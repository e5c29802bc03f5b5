//! Every call with every role, and what a user can learn or spoil by making calls of their own.

use tokio_stream::StreamExt;
use tonic::codegen::Service;
use tonic::codegen::http::{Request, StatusCode};

use super::*;

async fn client_of(sandbox: &Sandbox, file: &str) -> Client {
    contact_of(sandbox, file).client().await.unwrap()
}

async fn scrape(sandbox: &Sandbox, file: Option<&str>) -> (StatusCode, String) {
    let mut request = Request::get("/metrics");
    if let Some(file) = file {
        let token = swarmsift_proto::Access::read(&sandbox.path(file)).unwrap().token;
        request = request.header("authorization", format!("Bearer {token}"));
    }
    let mut channel = contact(sandbox).channel().await.unwrap();
    std::future::poll_fn(|context| channel.poll_ready(context))
        .await
        .unwrap();
    let response = channel.call(request.body(Default::default()).unwrap()).await.unwrap();
    let (head, body) = response.into_parts();
    let bytes = axum::body::to_bytes(axum::body::Body::new(body), usize::MAX).await;
    (head.status, String::from_utf8(bytes.unwrap().into()).unwrap())
}

/// The calls that get past the check of the role. They are empty, so they fail later or change nothing.
async fn allowed_calls(sandbox: &Sandbox, file: &str) -> Vec<&'static str> {
    let mut client = client_of(sandbox, file).await;
    let outcomes = [
        ("Work", client.work(iter([])).await.map(drop)),
        ("Download", client.download(pb::DatasetName::default()).await.map(drop)),
        ("Upload", client.upload(iter([])).await.map(drop)),
        ("Submit", client.submit(iter([])).await.map(drop)),
        ("Status", client.status(pb::StatusRequest::default()).await.map(drop)),
        ("UnderWay", client.under_way(pb::StudyName::default()).await.map(drop)),
        ("Cancel", client.cancel(pb::StudyChange::default()).await.map(drop)),
        ("Delete", client.delete(pb::StudyChange::default()).await.map(drop)),
        ("Fetch", client.fetch(pb::FetchRequest::default()).await.map(drop)),
    ];
    let protocol = include_str!("../../proto/swarmsift.proto");
    assert_eq!(
        protocol.matches("  rpc ").count(),
        outcomes.len(),
        "a call is not tested"
    );
    let is_allowed = |outcome: Result<(), Status>| match outcome.map_err(|status| status.code()) {
        Ok(()) | Err(Code::InvalidArgument) => true,
        Err(Code::PermissionDenied | Code::Unauthenticated) => false,
        Err(other) => panic!("{other}"),
    };
    let allowed = outcomes
        .into_iter()
        .filter_map(|(call, outcome)| is_allowed(outcome).then_some(call));
    let has_metrics = scrape(sandbox, Some(file)).await.0 == StatusCode::OK;
    allowed.chain(has_metrics.then_some("metrics")).collect()
}

#[tokio::test]
async fn each_role_may_make_its_own_calls_and_no_other() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    for (role, name) in [
        ("user", "ada"),
        ("worker", "node"),
        ("monitor", "prometheus"),
        ("user", "gone"),
    ] {
        cluster.grant(role, name);
    }
    sandbox.ok("access --state state --revoke gone");
    // The role that a file names is only a note.
    sandbox.write(
        "edited.json",
        sandbox.read("node.json").replace("worker node", "user ada"),
    );

    let all = [
        "Work", "Download", "Upload", "Submit", "Status", "UnderWay", "Cancel", "Delete", "Fetch", "metrics",
    ];
    for (file, expected) in [
        ("state/access.json", &all[..]),
        ("ada.json", &all[..9]),
        ("state/worker.json", &all[..2]),
        ("node.json", &all[..2]),
        ("edited.json", &all[..2]),
        ("prometheus.json", &all[9..]),
        ("gone.json", &[]),
    ] {
        assert_eq!(allowed_calls(&sandbox, file).await, expected, "{file}");
    }
    assert_eq!(scrape(&sandbox, None).await.0, StatusCode::UNAUTHORIZED);
    assert_eq!(scrape(&sandbox, Some("ada.json")).await.0, StatusCode::FORBIDDEN);
}

/// The answer to every call that names the study or its dataset.
async fn probe(sandbox: &Sandbox, file: &str, study: &str) -> Vec<String> {
    let mut client = client_of(sandbox, file).await;
    let design = swarmsift::Study::from_file(sandbox.path("study.toml"))
        .unwrap()
        .plan()
        .design();
    let dataset = pb::DatasetName {
        digest: design.datasets[0].digest.to_string(),
        ..Default::default()
    };
    let submission = pb::Submission {
        build: build_id(),
        owner: "ada".into(),
        design: serde_json::to_vec(&design).unwrap(),
    };
    let change = pb::StudyChange {
        study: study.into(),
        requester: "ada".into(),
        force: true,
    };
    let (name, follow) = (pb::StudyName { study: study.into() }, Some(study.to_owned()));
    let status = |reply: tonic::Response<pb::StatusReply>| String::from_utf8(reply.into_inner().json).unwrap();
    let outcomes = [
        client.status(pb::StatusRequest::default()).await.map(status),
        client.status(pb::StatusRequest { follow }).await.map(status),
        client
            .submit(iter(split(&submission)))
            .await
            .map(|reply| format!("{:?}", reply.get_ref())),
        client.download(dataset).await.map(|_| "data".to_owned()),
        client.under_way(name).await.map(|_| "runs".to_owned()),
        client
            .fetch(pb::FetchRequest {
                study: study.into(),
                ..Default::default()
            })
            .await
            .map(|_| "runs".to_owned()),
        client.cancel(change.clone()).await.map(|_| "cancelled".to_owned()),
        client.delete(change).await.map(|_| "deleted".to_owned()),
    ];
    let describe = |status: Status| format!("{:?}: {}", status.code(), status.message());
    outcomes
        .into_iter()
        .map(|outcome| outcome.unwrap_or_else(describe))
        .collect()
}

#[tokio::test]
async fn another_users_study_data_and_worker_look_as_if_they_did_not_exist() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    let (ada, _) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    let submitted = sandbox.json(&format!("submit study.toml {ada}"));
    let study = submitted["study"].as_str().unwrap();
    let mut worker = MockWorker::join_as(&sandbox, "ada.json", hello()).await.unwrap();
    worker.next_job().await.unwrap();

    let while_it_exists = probe(&sandbox, "bo.json", study).await;
    sandbox.ok(&format!("delete {study} {ada}"));
    drop(worker);
    assert_eq!(while_it_exists, probe(&sandbox, "bo.json", study).await);
    assert!(while_it_exists[3].starts_with("PermissionDenied"));
    assert!(while_it_exists[4..].iter().all(|answer| answer.starts_with("NotFound")));
}

#[tokio::test]
async fn a_worker_downloads_only_the_data_of_its_jobs_and_loses_its_streams_when_revoked() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "--lease 1h");
    sandbox.write(
        "other.toml",
        sandbox.read("study.toml").replace("wine", "breast-cancer"),
    );
    for line in ["submit other.toml", "cancel other", "submit study.toml"] {
        cluster.spawn(line).succeed();
    }
    cluster.grant("worker", "node");
    let download = async |file: &str, study: &str| {
        let study = swarmsift::Study::from_file(sandbox.path(study)).unwrap();
        let digest = study.plan().datasets[0].digest.to_string();
        let name = pb::DatasetName {
            digest,
            ..Default::default()
        };
        client_of(&sandbox, file).await.download(name).await.map(drop)
    };

    check_rejected(
        download("node.json", "study.toml").await,
        Code::PermissionDenied,
        "has a job",
    );
    let mut worker = MockWorker::join_as(&sandbox, "node.json", hello()).await.unwrap();
    worker.next_job().await.unwrap();
    download("node.json", "study.toml").await.unwrap();
    check_rejected(
        download("node.json", "other.toml").await,
        Code::PermissionDenied,
        "has a job",
    );
    check_rejected(
        download("state/worker.json", "study.toml").await,
        Code::PermissionDenied,
        "has a job",
    );

    sandbox.ok("access --state state --revoke node");
    while worker.next_job().await.is_some() {}
    check_rejected(
        download("node.json", "study.toml").await,
        Code::Unauthenticated,
        "revoked",
    );
}

#[tokio::test]
async fn a_users_worker_cannot_spoil_the_same_study_of_anybody_else() {
    let sandbox = Sandbox::with_study(&wine_study("seeds = 1\n[budget]\niterations = 5", &["name = 'choa'"]));
    let cluster = Cluster::start(&sandbox, "--dispatch runs --lease 1h");
    let (ada, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));

    // A result that is well formed and wrong: that of another seed.
    sandbox.write(
        "forged.toml",
        sandbox.read("study.toml").replace("seeds = 1", "seeds = [77]"),
    );
    sandbox.ok("run forged.toml --out forged");
    let store = swarmsift_store::Store::open(&sandbox.path("forged")).unwrap();
    let cell = store.study(store.latest_study().unwrap()).unwrap().plan.cell(0, 0);
    let (_, forged) = store.runs_after(cell, 0, 0).unwrap().remove(0);

    sandbox.ok(&format!("submit study.toml {ada}"));
    sandbox.ok(&format!("submit study.toml {bo}"));
    let mut worker = MockWorker::join_as(&sandbox, "bo.json", hello()).await.unwrap();
    let (attempt_id, _) = worker.next_job().await.unwrap();
    worker.reply(
        attempt_id,
        JobOutcome::Advanced(Advanced::Finished(forged.unwrap()), JobStats::default()),
    );
    let waiting = sandbox.spawn(&format!("submit study.toml --wait --out bo {bo}"));
    tokio::task::spawn_blocking(|| waiting.succeed()).await.unwrap();
    assert_eq!(cluster.status().workers[0].jobs, 0);
    drop(worker);

    check_against_local(&cluster);
    let _worker = cluster.worker();
    sandbox.ok(&format!("submit study.toml --wait --out ada {ada}"));
    assert_eq!(sandbox.read("ada/runs.csv"), sandbox.read("local/runs.csv"));
    assert_ne!(sandbox.read("bo/runs.csv"), sandbox.read("local/runs.csv"));
}

#[tokio::test]
async fn an_upload_over_the_users_limit_is_refused_at_its_first_part() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    cluster.grant("user", "ada");
    sandbox.ok("access --state state --limit ada --max-storage 1MB");
    let chunk = pb::Chunk {
        digest: "0".repeat(64),
        length: 2_000_000,
        ..Default::default()
    };
    let outcome = client_of(&sandbox, "ada.json").await.upload(iter([chunk])).await;
    check_rejected(outcome, Code::ResourceExhausted, "your limit is 1.0 MB");
    // The room that it asked for is free again.
    sandbox.ok("submit study.toml --access ada.json");
}

#[tokio::test]
async fn a_users_stalled_uploads_hold_up_nobody_else() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    let (_, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    let chunk = pb::Chunk {
        digest: "0".repeat(64),
        length: 9,
        ..Default::default()
    };
    // More than the coordinator has threads for.
    for _ in 0..3 {
        let mut client = client_of(&sandbox, "ada.json").await;
        for _ in 0..200 {
            let (mut client, chunks) = (client.clone(), iter([chunk.clone()]).chain(tokio_stream::pending()));
            tokio::spawn(async move { client.upload(chunks).await });
        }
        tokio::task::yield_now().await;
        client.status(pb::StatusRequest::default()).await.unwrap();
    }
    let submission = sandbox.spawn(&format!("submit study.toml {bo}"));
    tokio::task::spawn_blocking(|| submission.succeed()).await.unwrap();
}

#[tokio::test]
async fn the_metrics_follow_the_queue_the_workers_and_the_runs() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    cluster.grant("monitor", "prometheus");
    let check = async |lines: &[&str]| {
        let (_, text) = scrape(&sandbox, Some("prometheus.json")).await;
        for line in lines {
            assert!(text.contains(&format!("\nswarmsift_{line}\n")), "{line}: {text}");
        }
    };
    cluster.spawn(r#"submit study.toml --owner 'a"} 1\'"#).succeed();
    check(&[
        r#"runs_pending{owner="a\"} 1\\"} 3"#,
        r#"studies{state="running"} 1"#,
        "workers 0",
    ])
    .await;
    let _worker = cluster.worker();
    cluster.wait_for_runs(3);
    scrape(&sandbox, None).await;
    check(&[
        "runs_finished_total 3",
        "runs_failed_total 0",
        "worker_threads 1",
        "calls_refused_total 1",
    ])
    .await;
}
