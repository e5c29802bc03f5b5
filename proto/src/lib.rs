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

pub use swarmsift_study::limits::{MAX_DATASET_BYTES, MAX_STUDY_BYTES};

/// Raise it when a worker and a coordinator from before and after a change could no longer understand each other.
pub const PROTOCOL_VERSION: u32 = 2;

/// The largest job or saved state.
pub const MAX_MESSAGE_BYTES: u64 = 1 << 30;
/// The largest reply to a job, apart from its saved state.
pub const MAX_REPLY_BYTES: u64 = swarmsift_study::limits::MAX_RESULT_BYTES + (1 << 20);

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
/// it. A ping waits behind a full window, which at 1 Mbit/s takes 8 s of [`PING_TIMEOUT`].
pub const STREAM_WINDOW: u32 = 512 << 10;
pub const CONNECTION_WINDOW: u32 = 1 << 20;
