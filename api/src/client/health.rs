//! The standard gRPC health check.

use std::time::{Duration, Instant};

use swarmsift_proto::{Contact, backoff};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

use super::{Client, within};
use crate::{Error, Result};

const ANSWER_TIME: Duration = Duration::from_secs(4);

impl Client {
    /// Succeeds if the coordinator is serving, which takes an engine that answers. It sends no token.
    ///
    /// It keeps trying for `wait`, also while the access file is missing or stale.
    pub fn check_health(&mut self, wait: Duration) -> Result<()> {
        let (started, mut pauses) = (Instant::now(), backoff());
        loop {
            match self
                .runtime
                .block_on(within(ANSWER_TIME, check(&self.connection.contact)))
            {
                Err(_) if started.elapsed() < wait => std::thread::sleep(pauses.next().unwrap_or_default()),
                outcome => return outcome,
            }
        }
    }
}

async fn check(contact: &Contact) -> Result<()> {
    let reply = HealthClient::new(contact.channel().await?)
        .check(HealthCheckRequest::default())
        .await?;
    match reply.get_ref().status() {
        ServingStatus::Serving => Ok(()),
        _ => Err(Error::Disconnected("the coordinator is stuck; see its log".to_owned())),
    }
}
