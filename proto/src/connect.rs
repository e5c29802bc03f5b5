//! Connects to a coordinator over TLS.

use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use tonic::metadata::{Ascii, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Certificate, Channel, ClientTlsConfig, Endpoint};
use tonic::{Code, Request, Status};

use crate::pb::coordinator_client::CoordinatorClient;
use crate::{Access, AccessError, CONNECTION_WINDOW, PING_INTERVAL, PING_TIMEOUT, SERVER_NAME, STREAM_WINDOW};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(8);

/// A download moves one window in each round trip. A worker's can be wide, since no ping waits behind it: pings go only
/// to an end that has been silent, and the worker's heartbeats go on during a download.
const WORKER_WINDOW: u32 = 4 << 20;

/// A gRPC client that sends the token with every call.
pub type Client = CoordinatorClient<InterceptedService<Channel, Bearer>>;

/// Adds the bearer token to each request.
#[derive(Clone)]
pub struct Bearer(MetadataValue<Ascii>);

impl Interceptor for Bearer {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        request.metadata_mut().insert("authorization", self.0.clone());
        Ok(request)
    }
}

/// Why no connection to a coordinator could be made.
#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error(transparent)]
    Access(#[from] AccessError),
    #[error("`{0}` is not an address; give HOST:PORT")]
    Address(String),
    #[error("cannot reach a coordinator at {address}: {cause}")]
    Unreachable { address: String, cause: String },
    #[error(
        "the server at {address} does not hold the certificate in {}: the access file is stale or is another \
         coordinator's; copy the current one", file.display()
    )]
    WrongCertificate { address: String, file: PathBuf },
}

/// Where to find a coordinator. The access file is read for every connection, so a coordinator that has moved is found
/// again.
#[derive(Clone, Debug)]
pub struct Contact {
    pub access_file: PathBuf,
    /// Overrides the file's address.
    pub address: Option<String>,
}

impl Contact {
    /// Connects, and returns a client that sends the token.
    pub async fn client(&self) -> Result<Client, ConnectError> {
        self.client_with(STREAM_WINDOW).await
    }

    /// The same for a worker.
    pub async fn worker_client(&self) -> Result<Client, ConnectError> {
        self.client_with(WORKER_WINDOW).await
    }

    async fn client_with(&self, window: u32) -> Result<Client, ConnectError> {
        let access = Access::read(&self.access_file)?;
        let mut bearer = MetadataValue::try_from(format!("Bearer {}", access.token))
            .map_err(|_| AccessError::Invalid(self.access_file.clone(), "its token is damaged"))?;
        bearer.set_sensitive(true);
        let client = CoordinatorClient::with_interceptor(self.connect(access, window).await?, Bearer(bearer));
        // The status of a large cluster is one message.
        Ok(client.max_decoding_message_size(64 << 20))
    }

    /// A connection that sends no token, for health checks.
    pub async fn channel(&self) -> Result<Channel, ConnectError> {
        self.connect(Access::read(&self.access_file)?, STREAM_WINDOW).await
    }

    async fn connect(&self, access: Access, window: u32) -> Result<Channel, ConnectError> {
        let address = self.address.clone().unwrap_or(access.address);
        let tls = ClientTlsConfig::new()
            .ca_certificate(Certificate::from_pem(access.certificate))
            .domain_name(SERVER_NAME);
        let endpoint = Endpoint::from_shared(format!("https://{address}"))
            .ok()
            .filter(|endpoint| endpoint.uri().port().is_some())
            .ok_or_else(|| ConnectError::Address(address.clone()))?
            .tls_config(tls)
            .map_err(|_| AccessError::Invalid(self.access_file.clone(), "its certificate is damaged"))?
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PING_TIMEOUT)
            .initial_stream_window_size(window)
            .initial_connection_window_size(window + (CONNECTION_WINDOW - STREAM_WINDOW));
        let error = match tokio::time::timeout(CONNECT_TIMEOUT, endpoint.connect()).await {
            Ok(Ok(channel)) => return Ok(channel),
            Ok(Err(error)) => error,
            Err(_) => {
                return Err(ConnectError::Unreachable {
                    address,
                    cause: "no answer".to_owned(),
                });
            }
        };
        let causes = || std::iter::successors(Some(&error as &(dyn Error + 'static)), |&error| error.source());
        // A failed TLS handshake surfaces as invalid data.
        if causes()
            .filter_map(|cause| cause.downcast_ref::<io::Error>())
            .any(|e| e.kind() == io::ErrorKind::InvalidData)
        {
            return Err(ConnectError::WrongCertificate {
                address,
                file: self.access_file.clone(),
            });
        }
        Err(ConnectError::Unreachable {
            address,
            cause: causes().last().map(ToString::to_string).unwrap_or_default(),
        })
    }
}

/// Whether a call failed because of the connection, so that a retry may help. A broken or frozen connection shows under
/// several codes, so our coordinator never uses those to reject a request.
pub fn is_transient(status: &Status) -> bool {
    matches!(
        status.code(),
        Code::Unavailable | Code::Unknown | Code::Cancelled | Code::Internal | Code::DeadlineExceeded
    )
}

/// An endless exponential backoff, up to a few seconds. Jitter keeps workers from all reconnecting at once.
pub fn backoff() -> impl Iterator<Item = Duration> + Send {
    let (min_delay, max_delay) = (Duration::from_millis(50), Duration::from_secs(2));
    ExponentialBuilder::new()
        .with_min_delay(min_delay)
        .with_max_delay(max_delay)
        .with_jitter()
        .without_max_times()
        .build()
}
