//! The gRPC protocol between coordinator, workers and clients.

mod access;
mod connect;
mod convert;
pub mod frames;

pub use access::{Access, AccessError, SERVER_NAME};
pub use connect::{Client, ConnectError, Contact, backoff, is_transient};
pub use convert::Malformed;

/// The code generated from `swarmsift.proto`.
pub mod pb {
    tonic::include_proto!("swarmsift.v1");
}

use std::time::Duration;

/// The largest message about a job, which bounds an optimizer's saved state.
pub const MAX_MESSAGE_BYTES: u64 = 1 << 30;
/// The largest description of a study. Feature names are nearly all of it.
pub const MAX_STUDY_BYTES: u64 = 128 << 20;
/// The largest dataset, at 8 bytes a value.
pub const MAX_DATASET_BYTES: u64 = 16 << 30;

/// The metadata key of a refusal that forcing the call would overcome.
pub const NEEDS_FORCE: &str = "swarmsift-needs-force";

/// The most threads that one process computes on.
pub const MAX_THREADS: usize = 4096;

/// How often a worker renews its lease.
pub const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// HTTP/2 pings, by which each end notices that the other is frozen or cut off.
pub const PING_INTERVAL: Duration = Duration::from_secs(5);
pub const PING_TIMEOUT: Duration = Duration::from_secs(15);

/// HTTP/2 flow-control windows. The connection's is the wider, so that a download cannot stall the heartbeats beside
/// it.
pub const STREAM_WINDOW: u32 = 4 << 20;
pub const CONNECTION_WINDOW: u32 = 32 << 20;
