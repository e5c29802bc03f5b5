//! Settings of this process as opposed to a study's: from a file, then the environment, then flags.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use config::{Config, Environment, File, FileFormat};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use swarmsift::catalogue::Cache;
use swarmsift::text::did_you_mean;
use swarmsift::{Contact, default_owner};

use crate::error::{OrFail, Result, bad_input};

/// One file may serve every command, so a key is refused only if no command knows it.
const KEYS: [&str; 20] = [
    "access",
    "access_copy",
    "advertise",
    "cache_mb",
    "connect",
    "credentials",
    "dashboard_advertise",
    "dashboard_listen",
    "datasets_dir",
    "dispatch",
    "exit_when_idle",
    "lease",
    "listen",
    "log",
    "log_format",
    "memory",
    "owner",
    "state",
    "threads",
    "worker_access_copy",
];

pub struct NodeSettings(Config);

impl NodeSettings {
    pub fn load(file: Option<&Path>) -> Result<Self> {
        let from_file = file.map(|path| File::from(expand_home(path)).format(FileFormat::Toml));
        let from_file = Config::builder()
            .add_source(Vec::from_iter(from_file))
            .build()
            .or_bad_input()?;
        let keys: BTreeMap<String, config::Value> = from_file.clone().try_deserialize().or_bad_input()?;
        if let (Some(path), Some(key)) = (file, keys.keys().find(|key| !KEYS.contains(&key.as_str()))) {
            return bad_input(format!(
                "{}: unknown key `{key}`; {}",
                path.display(),
                did_you_mean(key, KEYS)
            ));
        }
        let environment = Environment::with_prefix("SWARMSIFT").ignore_empty(true);
        Config::builder()
            .add_source(from_file)
            .add_source(environment)
            .build()
            .map(Self)
            .or_bad_input()
    }

    /// Where fetched benchmark sets are kept.
    pub fn dataset_cache(&self) -> Result<Cache> {
        #[derive(Default, Serialize, Deserialize)]
        struct Location {
            datasets_dir: Option<PathBuf>,
        }
        Ok(self
            .resolve(Location::default())?
            .datasets_dir
            .map_or_else(Cache::default, Cache::at))
    }

    /// Fills in those of `flags` that were not given. Each of its fields must be optional, and named in [`KEYS`].
    pub fn resolve<T: Serialize + DeserializeOwned>(&self, flags: T) -> Result<T> {
        let mut given = serde_json::to_value(flags).or_bad_input()?;
        given
            .as_object_mut()
            .expect("flags are a struct")
            .retain(|_, value| !value.is_null());
        let mut layers = Config::builder()
            .add_source(self.0.clone())
            .add_source(Config::try_from(&given).or_bad_input()?);
        let values: BTreeMap<String, config::Value> =
            layers.build_cloned().and_then(Config::try_deserialize).or_bad_input()?;
        for (key, value) in values {
            // Only a path starts like this. No shell has seen it if it comes from a file, or follows `=` or a quote.
            if let Some(path) = value.into_string().ok().filter(|text| Path::new(text).starts_with("~")) {
                let expanded = expand_home(path.as_ref()).to_string_lossy().into_owned();
                layers = layers.set_override(key, expanded).or_bad_input()?;
            }
        }
        layers
            .build()
            .and_then(Config::try_deserialize)
            .or_else(|error| bad_input(format!("in the node settings: {error}")))
    }
}

/// Replaces a leading `~` by the user's home folder.
fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

#[derive(Clone, Copy, Default, clap::Args, Serialize, Deserialize)]
pub struct Threads {
    /// How many threads to compute on [default: what Slurm or the container allows, else all cores]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,
}

impl Threads {
    /// The number that is set, if any. From now on it limits the threads that read data too.
    pub fn apply(self, node: &NodeSettings) -> Result<Option<NonZeroUsize>> {
        let threads = node.resolve(self)?.threads;
        Ok(threads.inspect(|&threads| swarmsift::data::parallel::limit_threads(threads)))
    }
}

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Memory {
    /// The memory that it may use, such as 8GiB [default: what the machine, container, Slurm and ulimit allow]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
}

impl Memory {
    /// A bare number is MiB, as it is for Slurm.
    pub fn bytes(self, node: &NodeSettings) -> Result<Option<u64>> {
        let parse = |text: String| match text.parse::<u64>() {
            Ok(megabytes) => Ok(megabytes.saturating_mul(1 << 20)),
            Err(_) => (text.parse::<bytesize::ByteSize>().map(|size| size.0))
                .or_else(|_| bad_input(format!("`memory` must be a size such as 8GiB or 500MB, not `{text}`"))),
        };
        node.resolve(self)?.memory.map(parse).transpose()
    }
}

// What a command may use of this machine.
#[derive(Clone, clap::Args)]
pub struct Resources {
    #[command(flatten)]
    threads: Threads,

    #[command(flatten)]
    memory: Memory,
}

impl Resources {
    pub fn backend(self, node: &NodeSettings) -> Result<swarmsift::Backend> {
        Ok(swarmsift::Backend::Local {
            threads: self.threads.apply(node)?,
            memory: self.memory.bytes(node)?,
        })
    }
}

/// The coordinator's state folder, which has no default.
pub fn require_state(state: Option<PathBuf>) -> Result<PathBuf> {
    state.map_or_else(
        || bad_input("give the state folder with --state DIR, or in SWARMSIFT_STATE"),
        Ok,
    )
}

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Connection {
    /// The access file that the coordinator wrote
    #[arg(long, value_name = "FILE")]
    pub access: Option<PathBuf>,

    /// Dial this address in place of the one in the access file, such as the near end of an SSH tunnel
    #[arg(long, value_name = "HOST:PORT")]
    pub connect: Option<String>,
}

impl Connection {
    pub fn contact(self, node: &NodeSettings) -> Result<Contact> {
        match node.resolve(self)? {
            Self {
                access: Some(access_file),
                connect,
            } => Ok(Contact {
                access_file,
                address: connect,
            }),
            _ => bad_input("give the coordinator's access file with --access FILE, or in SWARMSIFT_ACCESS"),
        }
    }
}

#[derive(Clone, clap::Args, Serialize, Deserialize)]
pub struct Owner {
    /// Who you act as with the admin's access file; a user's file fixes it [default: your user name]
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
}

impl Owner {
    pub fn name(self, node: &NodeSettings) -> Result<String> {
        Ok(node.resolve(self)?.owner.unwrap_or_else(default_owner))
    }
}

/// A span of time such as `90s` or `10m`. A bare number is seconds.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Span(pub Duration);

impl std::str::FromStr for Span {
    type Err = humantime::DurationError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse()
            .map(Duration::from_secs)
            .or_else(|_| humantime::parse_duration(text))
            .map(Self)
    }
}

impl TryFrom<String> for Span {
    type Error = humantime::DurationError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        humantime::format_duration(span.0).to_string()
    }
}
