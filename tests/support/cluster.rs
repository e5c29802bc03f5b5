use std::net::SocketAddr;

use swarmsift_study::status::{ClusterStatus, StudyStatus};

use super::{Process, Sandbox, wait_until};

/// A coordinator on a free loopback port, with its state in the sandbox's `state` folder.
pub struct Cluster<'a> {
    pub sandbox: &'a Sandbox,
    pub coordinator: Process,
}

impl<'a> Cluster<'a> {
    pub const ACCESS: &'static str = "--access state/access.json";

    pub fn start(sandbox: &'a Sandbox, options: &str) -> Self {
        Self::start_at(sandbox, "127.0.0.1:0", options)
    }

    pub fn start_at(sandbox: &'a Sandbox, address: &str, options: &str) -> Self {
        let coordinator = sandbox.spawn(&format!("coordinator --state state --listen {address} {options}"));
        coordinator.wait_for_log("ready");
        Self { sandbox, coordinator }
    }

    pub fn address(&self) -> SocketAddr {
        let access = self.sandbox.json("access --state state");
        access["address"].as_str().unwrap().parse().unwrap()
    }

    /// `line` with the access file added.
    pub fn line(line: &str) -> String {
        format!("{line} {}", Self::ACCESS)
    }

    pub fn spawn(&self, line: &str) -> Process {
        self.sandbox.spawn(&Self::line(line))
    }

    /// Writes the access file of an account as `NAME.json`, and gives the option that uses it.
    pub fn grant(&self, role: &str, name: &str) -> String {
        let file = self.sandbox.ok(&format!("access --state state --{role} {name}")).stdout;
        self.sandbox.write(&format!("{name}.json"), file);
        format!("--access {name}.json")
    }

    /// A worker with one thread, which has joined.
    pub fn worker(&self) -> Process {
        let worker = self.spawn("worker --threads 1");
        worker.wait_for_log("joined the coordinator");
        worker
    }

    pub fn status(&self) -> ClusterStatus {
        serde_json::from_value(self.sandbox.json(&Self::line("status"))).unwrap()
    }

    /// The latest study, once at least `runs` of it have finished.
    pub fn wait_for_runs(&self, runs: usize) -> StudyStatus {
        let mut latest = None;
        wait_until("enough runs have finished", || {
            latest = self.status().studies.pop();
            latest.as_ref().is_some_and(|study| study.finished >= runs)
        });
        latest.unwrap()
    }
}
