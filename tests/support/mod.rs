//! A scratch folder to run the binary in.

mod cluster;
mod process;
mod relay;

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

pub use cluster::Cluster;
pub use process::Process;
pub use relay::Relay;
use serde_json::Value;
use tempfile::TempDir;

pub type Row = HashMap<String, String>;

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// The folder of benchmark data, for tests marked as needing it.
pub fn test_data() -> PathBuf {
    std::env::var_os("SWARMSIFT_TEST_DATA")
        .expect("SWARMSIFT_TEST_DATA names the data folder")
        .into()
}

pub fn python() -> String {
    std::env::var("SWARMSIFT_TEST_PYTHON").unwrap_or_else(|_| "python3".to_owned())
}

/// Polls until `condition` holds. The limit is only there so that a broken test ends.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(
            started.elapsed() < Duration::from_secs(240),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(40));
    }
}

/// A study of `wine.csv` with these top-level settings, and one table for each of `algorithms`.
pub fn wine_study(settings: &str, algorithms: &[&str]) -> String {
    let tables: String = algorithms
        .iter()
        .map(|algorithm| format!("[[algorithms]]\n{algorithm}\n"))
        .collect();
    format!("{settings}\n[[datasets]]\npath = 'wine.csv'\n{tables}")
}

/// A CSV file of two classes, with any number of features.
pub fn wide_table(rows: usize, features: usize) -> String {
    let mut table: String = (0..features).map(|feature| format!("f{feature},")).collect();
    table.push_str("class\n");
    for row in 0..rows {
        for feature in 0..features {
            write!(table, "{}.5,", (row * 7919 + feature * 31) * (row + feature + 3) % 1009).unwrap();
        }
        table.push_str(["a\n", "b\n"][row % 2]);
    }
    table
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

/// Starts with `wine.csv` and `breast-cancer.csv` in it. Command lines are split as a shell would split them.
pub struct Sandbox(TempDir);

impl Sandbox {
    pub fn new() -> Self {
        let sandbox = Self(TempDir::new().unwrap());
        for name in ["wine.csv", "breast-cancer.csv"] {
            fs::copy(repository().join("examples/data").join(name), sandbox.path(name)).unwrap();
        }
        sandbox
    }

    pub fn with_study(study: &str) -> Self {
        let sandbox = Self::new();
        sandbox.write("study.toml", study);
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    pub fn rows(&self, csv_file: &str) -> Vec<Row> {
        csv::Reader::from_path(self.path(csv_file))
            .unwrap()
            .deserialize()
            .map(Result::unwrap)
            .collect()
    }

    pub fn command(&self, line: &str) -> Command {
        self.prepare(Command::new(env!("CARGO_BIN_EXE_swarmsift")), line)
    }

    /// The same in a shell that has first run `setup`, such as `ulimit`.
    pub fn command_after(&self, setup: &str, line: &str) -> Command {
        let (mut shell, script) = (Command::new("sh"), format!("set -e; {setup}; exec \"$0\" \"$@\""));
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_swarmsift")]);
        self.prepare(shell, line)
    }

    fn prepare(&self, mut command: Command, line: &str) -> Command {
        command
            .args(shlex::split(line).unwrap())
            .current_dir(self.0.path())
            .stdin(Stdio::null());
        // The developer's own settings must not point a test at their cluster.
        for (name, _) in
            std::env::vars().filter(|(name, _)| name.starts_with("SWARMSIFT_") || name.starts_with("SLURM_"))
        {
            command.env_remove(name);
        }
        command
            .env("SWARMSIFT_DATASETS_DIR", self.path("cache"))
            .env("NO_PROXY", "127.0.0.1");
        command
    }

    pub fn spawn(&self, line: &str) -> Process {
        Process::start(self.command(line))
    }

    pub fn run(&self, line: &str) -> Ended {
        self.spawn(line).wait()
    }

    #[track_caller]
    pub fn ok(&self, line: &str) -> Ended {
        self.spawn(line).succeed()
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.ok(&format!("{line} --json")).stdout).unwrap()
    }

    /// Asserts that the command exits with `code` and that its message has `words` in it.
    #[track_caller]
    pub fn fails(&self, line: &str, code: i32, words: &str) {
        let ended = self.run(line);
        assert!(
            ended.code == Some(code) && ended.stderr.contains(words),
            "expected exit {code} and {words:?}: {ended:#?}"
        );
    }

    /// Asserts that the command is refused as bad input, with `words` in the message.
    #[track_caller]
    pub fn refused(&self, line: &str, words: &str) {
        self.fails(line, 2, words);
    }
}
