//! The copy that the dashboard keeps of a study, and the files that it gives from it.

use std::io::{Cursor, read_to_string};

use swarmsift_proto::frames::MessageReader;
use swarmsift_proto::{Contact, MAX_MESSAGE_BYTES, pb};

use super::{Dashboard, request, submit};
use crate::support::{Cluster, Sandbox, wait_until, wine_study};

fn study(seeds: usize) -> String {
    wine_study(
        &format!("name = 'a \"b\"'\nseeds = {seeds}\n[budget]\niterations = 5"),
        &["name = 'choa'", "name = 'gwo'"],
    )
}

#[tokio::test]
async fn a_fetch_with_a_cursor_gives_only_what_is_new_unless_the_cursor_is_another_coordinators() {
    let sandbox = Sandbox::with_study(&study(5));
    sandbox.write("fewer.toml", study(2));
    let cluster = Cluster::start(&sandbox, "");
    let id = submit(&cluster, "study.toml");
    cluster.spawn(&format!("cancel {id}")).succeed();
    let _worker = cluster.worker();
    let fetch = async |after| {
        let contact = Contact {
            access_file: sandbox.path("state/access.json"),
            address: None,
        };
        let frames = contact
            .client()
            .await
            .unwrap()
            .fetch(pb::FetchRequest {
                study: id.clone(),
                after,
                resume: None,
            })
            .await;
        let mut messages = MessageReader::new(frames.unwrap().into_inner(), MAX_MESSAGE_BYTES);
        let (header, mut seeds) = (messages.next::<pb::StoredStudy>().await.unwrap().unwrap(), Vec::new());
        while let Some(run) = messages.next::<pb::StoredRun>().await.unwrap() {
            seeds.push(run.seed);
        }
        seeds.sort_unstable();
        (header, seeds)
    };

    submit(&cluster, "fewer.toml --wait");
    let (first, seeds) = fetch(None).await;
    assert!(
        first.cancelled && !first.plan.is_empty() && seeds == [0, 0, 1, 1],
        "{seeds:?}"
    );
    submit(&cluster, "study.toml --wait");
    let (second, seeds) = fetch(first.cursor).await;
    assert!(
        !second.cancelled && second.plan.is_empty() && seeds == [2, 2, 3, 3, 4, 4],
        "{seeds:?}"
    );
    assert!(fetch(second.cursor).await.1.is_empty());
    let foreign = second.cursor.map(|cursor| pb::Cursor {
        boot_id: !cursor.boot_id,
        ..cursor
    });
    assert_eq!(fetch(foreign).await.1.len(), 10);
}

#[test]
fn the_download_holds_what_fetch_writes_although_the_copy_grew_in_steps() {
    let sandbox = Sandbox::with_study(&study(5));
    sandbox.write("fewer.toml", study(2));
    let cluster = Cluster::start(&sandbox, "");
    let worker = cluster.worker();
    submit(&cluster, "fewer.toml --wait");
    drop(worker);
    let id = submit(&cluster, "study.toml");
    let dashboard = Dashboard::start(&sandbox, Cluster::ACCESS);
    let runs = format!("studies/{id}/report/runs.csv");
    assert_eq!(dashboard.text(&runs).lines().count(), 1 + 4);

    let _worker = cluster.worker();
    cluster.spawn("submit study.toml --wait --out results").succeed();
    dashboard.wait_for("live/studies", "10 of 10");
    assert_eq!(dashboard.text(&runs), sandbox.read("results/runs.csv"));
    let download = request("GET", &format!("{}studies/{id}/results.zip", dashboard.url), &[]);
    assert!(
        download.headers()["content-disposition"]
            .to_str()
            .unwrap()
            .starts_with("attachment; filename=\"a__b_")
    );
    let mut archive = zip::ZipArchive::new(Cursor::new(download.into_body())).unwrap();
    for name in [
        "runs.csv",
        "comparisons.csv",
        "report.html",
        "tables/overview.tex",
        "splits/wine.csv",
    ] {
        assert_eq!(
            read_to_string(archive.by_name(name).unwrap()).unwrap(),
            sandbox.read(&format!("results/{name}"))
        );
    }

    dashboard.wait_for("live/results", "5 of 5 finished");
    let results = format!("{}live/results", dashboard.url);
    let tag = request("GET", &results, &[]).headers()["etag"]
        .to_str()
        .unwrap()
        .to_owned();
    assert_eq!(request("GET", &results, &[("If-None-Match", &tag)]).status(), 304);
}

#[test]
fn runs_that_are_redone_replace_those_that_the_dashboard_has_read() {
    let sandbox = Sandbox::with_study(&study(2));
    sandbox.ok("run study.toml --out results");
    let dashboard = Dashboard::start(&sandbox, "results");
    let studies = dashboard.text("live/studies");
    let id = &studies.split_once("?study=").unwrap().1[..12];
    let times = || {
        dashboard.get(&format!("studies/{id}/report/runs.csv"));
        dashboard.text(&format!("studies/{id}/report/times.csv"))
    };
    let before = times();
    sandbox.ok("run study.toml --out results --redo gwo");
    assert_ne!(before, sandbox.read("results/times.csv"));
    wait_until("the new times are served", || {
        times() == sandbox.read("results/times.csv")
    });
}
