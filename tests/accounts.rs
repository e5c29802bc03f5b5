//! A cluster that several users share, through the commands.

use serde_json::Value;

use crate::dashboard::Dashboard;
use crate::support::{Cluster, Sandbox, wait_until, wine_study};

fn sandbox() -> Sandbox {
    Sandbox::with_study(&wine_study("seeds = 3\n[budget]\niterations = 5", &["name = 'choa'"]))
}

fn column(rows: &Value, key: &str) -> Vec<String> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row[key].as_str().unwrap().to_owned()).collect()
}

#[test]
fn two_users_run_the_same_study_apart_and_get_a_local_runs_bytes() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    let (ada, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    sandbox.ok(&format!("submit study.toml {bo} --owner ada"));
    let own_worker = sandbox.spawn(&format!("worker --threads 1 {ada}"));
    sandbox.ok(&format!("submit study.toml --wait --out ada {ada}"));

    // Bo gains nothing from Ada's results or her worker, also after a restart.
    drop((cluster, own_worker));
    let cluster = Cluster::start(&sandbox, "");
    let (ada, bo) = (cluster.grant("user", "ada"), cluster.grant("user", "bo"));
    let studies = &sandbox.json(&format!("status {bo}"))["studies"];
    assert_eq!(column(studies, "owner"), ["bo"]);
    assert!(studies[0]["finished"] == 0 && studies[0]["state"] == "running");
    assert_eq!(cluster.status().studies.len(), 2);

    sandbox.ok(&format!("delete study {ada}"));
    let _worker = sandbox.spawn("worker --threads 1 --access state/worker.json");
    sandbox.ok(&format!("submit study.toml --wait --out bo {bo}"));
    sandbox.ok("run study.toml --out local");
    assert_eq!(sandbox.read("ada/runs.csv"), sandbox.read("local/runs.csv"));
    assert_eq!(sandbox.read("bo/runs.csv"), sandbox.read("local/runs.csv"));

    let plan = |folder| {
        let store = swarmsift_store::Store::open(&sandbox.path(folder)).unwrap();
        store.study(store.latest_study().unwrap()).unwrap().plan
    };
    assert_eq!(plan("bo"), plan("local"));
}

#[test]
fn revoking_ends_a_users_worker_wait_and_dashboard_and_a_new_file_finds_their_studies() {
    let sandbox = sandbox();
    let cluster = Cluster::start(&sandbox, "");
    let ada = cluster.grant("user", "ada");
    sandbox.ok("access --state state --limit ada --max-cores 0");
    assert_eq!(
        sandbox.ok("access --state state --user ada").stdout,
        sandbox.read("ada.json")
    );
    let worker = sandbox.spawn(&format!("worker --threads 1 {ada}"));
    sandbox.ok(&format!("submit study.toml --wait {ada}"));
    sandbox.write(
        "long.toml",
        wine_study("[budget]\niterations = 1000000", &["name = 'choa'"]),
    );
    cluster.spawn("submit study.toml --owner secret-owner").succeed();
    let waiting = sandbox.spawn(&format!("submit long.toml --wait {ada}"));
    let dashboard = Dashboard::start(&sandbox, &ada);
    dashboard.wait_for("live/studies", "<b>long</b>");
    assert!(!dashboard.text("live/studies").contains("secret-owner"));

    sandbox.ok("access --state state --revoke ada");
    for ended in [worker.wait(), waiting.wait()] {
        assert!(ended.code == Some(2) && ended.stderr.contains("revoked"), "{ended:#?}");
    }
    dashboard.wait_for("live/studies", "revoked");
    assert!(!dashboard.text("live/studies").contains("<b>long</b>"));

    sandbox.write("old.json", sandbox.read("ada.json"));
    let status = sandbox.json(&format!("status {}", cluster.grant("user", "ada")));
    assert_eq!(column(&status["studies"], "name"), ["study", "long"]);
    assert_eq!(status["user"]["max_cores"], 0);
    sandbox.refused("status --access old.json", "revoked");
}

#[test]
fn limits_change_while_the_coordinator_runs() {
    let sandbox = sandbox();
    sandbox.ok("access --state state --user ada --max-storage 10kB --max-cores 0");
    let cluster = Cluster::start(&sandbox, "");
    let (ada, _worker) = (cluster.grant("user", "ada"), cluster.worker());
    sandbox.fails(&format!("submit study.toml {ada}"), 1, "your limit is 10.0 kB");
    assert_eq!(sandbox.path("state/datasets").read_dir().unwrap().count(), 0);

    sandbox.ok("access --state state --limit ada --max-storage 30kB");
    sandbox.ok(&format!("submit study.toml {ada}"));
    let storage = || {
        sandbox.json("access --state state --list")[0]["storage"]
            .as_u64()
            .unwrap()
    };
    let inputs = storage();
    assert!(inputs > 178 * 13 * 8);
    cluster.spawn("submit study.toml --wait").succeed();
    assert_eq!(cluster.status().studies[0].finished, 0);

    sandbox.ok("access --state state --limit ada --max-cores 1 --max-storage 1kB");
    sandbox.ok(&format!("submit study.toml --wait {ada}"));
    assert!(storage() > inputs);
    sandbox.ok(&format!("delete study {ada}"));
    assert_eq!(storage(), 0);
    sandbox.ok("access --state state --limit ada --max-storage none");
    sandbox.ok(&format!("submit study.toml {ada}"));
}

#[test]
fn the_audit_log_says_who_did_what_and_keeps_names_as_text() {
    let sandbox = sandbox();
    sandbox.write(
        "study.toml",
        format!("name = \"x\\\"}}\\n\\u001b[2J\"\n{}", sandbox.read("study.toml")),
    );
    let cluster = Cluster::start(&sandbox, "");
    let ada = cluster.grant("user", "ada");
    let submitted = sandbox.json(&format!("submit study.toml {ada}"));
    let id = submitted["study"].as_str().unwrap();
    sandbox.run(&format!("fetch {id} --out results {ada}"));
    sandbox.ok(&format!("cancel {id} {ada}"));
    sandbox.refused(&Cluster::line(&format!("delete {id} --owner root")), "--force");
    cluster.spawn(&format!("delete {id} --force")).succeed();
    sandbox.ok("access --state state --revoke ada");

    let log = sandbox.json("access --state state --audit");
    assert_eq!(
        column(&log, "action"),
        ["grant", "upload", "submit", "fetch", "cancel", "delete", "revoke"]
    );
    assert_eq!(
        column(&log, "account"),
        ["admin", "ada", "ada", "ada", "ada", "admin", "admin"]
    );
    assert!(log[5]["target"] == id && log[5]["detail"] == "x\"}  [2J" && log[5]["address"] == "127.0.0.1");
    assert_eq!(sandbox.read("state/audit.jsonl").lines().count(), 7);
}

#[test]
fn mistakes_with_accounts_are_named() {
    let sandbox = sandbox();
    sandbox.refused(
        "access --state nowhere --revoke ada",
        "not a coordinator's state folder",
    );
    let cluster = Cluster::start(&sandbox, "");
    cluster.grant("user", "ada");
    for (options, words) in [
        ("--user ../x", "cannot be an account's name"),
        ("--user admin", "is not an account"),
        ("--revoke adda", "did you mean `ada`?"),
        ("--worker ada", "is a user account"),
        ("--limit workers --max-cores 1", "is a worker account"),
        ("--limit ada --max-storage lots", "--max-storage"),
        ("--max-cores 1", "--limit"),
        ("--worker --max-cores 1", "--max-cores"),
        ("--user ada --revoke ada", "cannot be used with"),
    ] {
        sandbox.refused(&format!("access --state state {options}"), words);
    }
    sandbox.refused("status --access state/worker.json", "can only compute");

    // Nobody but the admin gets in while it is unknown who is revoked.
    sandbox.write("state/accounts.json", "{");
    sandbox.fails("status --access ada.json", 1, "cannot read its accounts");
    cluster.status();
}

#[test]
fn the_workers_file_can_be_made_ahead_and_renewed_and_no_file_outlives_the_credentials() {
    let sandbox = sandbox();
    let token = |file: &str| serde_json::from_str::<Value>(file).unwrap()["token"].clone();
    let ahead = token(&sandbox.ok("access --state secrets --worker").stdout);
    assert_eq!(token(&sandbox.read("secrets/worker.json")), ahead);
    let options = "--credentials secrets/credentials.json --worker-access-copy copy.json";
    let cluster = Cluster::start(&sandbox, options);
    assert_eq!(token(&sandbox.read("copy.json")), ahead);

    sandbox.ok("access --state state --revoke workers");
    let renewed = token(&sandbox.ok("access --state state --worker").stdout);
    assert_ne!(renewed, ahead);
    wait_until("the copy is renewed", || token(&sandbox.read("copy.json")) == renewed);
    assert!(!sandbox.read("state/accounts.json").contains(renewed.as_str().unwrap()));

    drop(cluster);
    sandbox.ok("access --state state --credentials secrets/credentials.json --replace");
    assert_ne!(token(&sandbox.ok("access --state state --worker").stdout), renewed);
}
