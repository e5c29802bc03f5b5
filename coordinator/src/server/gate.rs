//! A listener that closes silent connections, so that they cannot use up a server's open files.
//!
//! A new connection must soon show a secret, upon which the server admits it. It then stays open while any byte
//! passes, however slowly, or while the server works on a request.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::net::{IpAddr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use axum::serve::{IncomingStream, Listener};
use futures_util::task::AtomicWaker;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpStream};

/// How long a connection has to be admitted. Once it is, it may be silent for four to eight times as long.
const ADMISSION_TIMEOUT: Duration = Duration::from_secs(15);
/// Half of the usual limit on open files. Beyond it, the connection that has waited longest is closed.
const MAX_WAITING: usize = 512;

/// A listener whose connections are closed unless they are admitted and in use.
pub struct Gate {
    listener: TcpListener,
    waiting: VecDeque<Connection>,
    admission_timeout: Duration,
    max_waiting: usize,
}

impl Gate {
    pub fn new(listener: TcpListener) -> Self {
        Self {
            listener,
            waiting: VecDeque::new(),
            admission_timeout: ADMISSION_TIMEOUT,
            max_waiting: MAX_WAITING,
        }
    }
}

impl Listener for Gate {
    type Io = GatedStream;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (GatedStream, SocketAddr) {
        let (stream, peer) = Listener::accept(&mut self.listener).await;
        _ = stream.set_nodelay(true);
        self.waiting
            .retain(|other| other.is_open() && !other.state.is_admitted.load(Relaxed));
        if self.waiting.len() >= self.max_waiting
            && let Some(oldest) = self.waiting.pop_front()
        {
            oldest.close();
        }
        let connection = Connection {
            peer,
            state: Arc::default(),
        };
        self.waiting.push_back(connection.clone());
        let watchdog = tokio::spawn(connection.clone().close_when_silent(self.admission_timeout)).abort_handle();
        (
            GatedStream {
                stream,
                connection,
                watchdog,
            },
            peer,
        )
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.listener.local_addr()
    }
}

#[derive(Default)]
struct ConnectionState {
    is_admitted: AtomicBool,
    is_closed: AtomicBool,
    /// Whether it was read or written since the last check.
    was_used: AtomicBool,
    open_requests: AtomicUsize,
    /// Wakes the task that serves the connection.
    waker: AtomicWaker,
}

/// A handle on one connection of a [`Gate`]. Each request has it as its connection info.
#[derive(Clone)]
pub struct Connection {
    peer: SocketAddr,
    state: Arc<ConnectionState>,
}

impl Connection {
    /// Lets the connection stay, because it has shown a secret.
    pub fn admit(&self) {
        self.state.is_admitted.store(true, Relaxed);
    }

    /// Keeps an admitted connection open during `work`, however long that is silent.
    pub async fn keep_open_during<T>(&self, work: impl Future<Output = T>) -> T {
        // Work is dropped unfinished only with its connection.
        self.state.open_requests.fetch_add(1, Relaxed);
        let outcome = work.await;
        self.state.was_used.store(true, Relaxed);
        self.state.open_requests.fetch_sub(1, Relaxed);
        outcome
    }

    pub(super) fn peer(&self) -> IpAddr {
        self.peer.ip()
    }

    pub(super) fn is_open(&self) -> bool {
        !self.state.is_closed.load(Relaxed)
    }

    /// Ends the connection, and every stream on it.
    pub(super) fn close(&self) {
        self.state.is_closed.store(true, Relaxed);
        self.state.waker.wake();
    }

    async fn close_when_silent(self, admission_timeout: Duration) {
        let state = &self.state;
        tokio::time::sleep(admission_timeout).await;
        while state.is_admitted.load(Relaxed)
            && (state.was_used.swap(false, Relaxed) || state.open_requests.load(Relaxed) > 0)
        {
            tokio::time::sleep(4 * admission_timeout).await;
        }
        self.close();
    }
}

impl PartialEq for Connection {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.state, &other.state)
    }
}

impl axum::extract::connect_info::Connected<IncomingStream<'_, Gate>> for Connection {
    fn connect_info(stream: IncomingStream<'_, Gate>) -> Self {
        stream.io().connection.clone()
    }
}

/// A TCP stream that fails once its [`Connection`] is closed.
pub struct GatedStream {
    stream: TcpStream,
    connection: Connection,
    watchdog: tokio::task::AbortHandle,
}

impl GatedStream {
    fn transfer<T>(
        &mut self,
        context: &mut Context<'_>,
        poll: impl FnOnce(Pin<&mut TcpStream>, &mut Context<'_>) -> Poll<io::Result<T>>,
    ) -> Poll<io::Result<T>> {
        let state = &self.connection.state;
        state.waker.register(context.waker());
        if !self.connection.is_open() {
            return Poll::Ready(Err(io::ErrorKind::ConnectionAborted.into()));
        }
        let outcome = poll(Pin::new(&mut self.stream), context);
        state.was_used.fetch_or(outcome.is_ready(), Relaxed);
        outcome
    }
}

impl Drop for GatedStream {
    fn drop(&mut self) {
        self.connection.close();
        self.watchdog.abort();
    }
}

impl tonic::transport::server::Connected for GatedStream {
    type ConnectInfo = Connection;

    fn connect_info(&self) -> Connection {
        self.connection.clone()
    }
}

impl AsyncRead for GatedStream {
    fn poll_read(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.transfer(context, |stream, context| stream.poll_read(context, buffer))
    }
}

impl AsyncWrite for GatedStream {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.transfer(context, |stream, context| stream.poll_write(context, bytes))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        context: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.transfer(context, |stream, context| stream.poll_write_vectored(context, parts))
    }

    fn is_write_vectored(&self) -> bool {
        self.stream.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

#[cfg(test)]
mod tests {
    use tokio::io::{AsyncReadExt, AsyncWriteExt};
    use tokio::time::sleep;

    use super::*;

    const TIMEOUT: Duration = Duration::from_millis(50);

    async fn gate(admission_timeout: Duration, max_waiting: usize) -> Gate {
        let gate = Gate::new(TcpListener::bind("127.0.0.1:0").await.unwrap());
        Gate {
            admission_timeout,
            max_waiting,
            ..gate
        }
    }

    async fn connect(gate: &mut Gate) -> (TcpStream, GatedStream) {
        let client = TcpStream::connect(gate.local_addr().unwrap()).await.unwrap();
        (client, gate.accept().await.0)
    }

    #[tokio::test]
    async fn talking_does_not_keep_a_stranger_in() {
        let (_client, mut served) = connect(&mut gate(TIMEOUT, 9).await).await;
        for _ in 0..4 {
            _ = served.write_u8(0).await;
            sleep(TIMEOUT / 2).await;
        }
        assert!(served.write_u8(0).await.is_err());
    }

    #[tokio::test]
    async fn an_admitted_connection_lasts_while_it_is_slow_or_waits_and_ends_when_silent() {
        let (_client, mut served) = connect(&mut gate(TIMEOUT, 9).await).await;
        served.connection.admit();
        for _ in 0..12 {
            served.write_u8(0).await.unwrap();
            sleep(TIMEOUT).await;
        }
        served.connection.keep_open_during(sleep(10 * TIMEOUT)).await;
        assert!(served.connection.is_open());
        assert_eq!(
            served.read_u8().await.unwrap_err().kind(),
            io::ErrorKind::ConnectionAborted
        );
    }

    #[tokio::test]
    async fn a_flood_pushes_out_the_oldest_stranger_and_nobody_who_was_admitted() {
        let (mut gate, mut all) = (gate(Duration::from_secs(3600), 2).await, Vec::new());
        for _ in 0..4 {
            all.push(connect(&mut gate).await);
            all[0].1.connection.admit();
        }
        let open: Vec<bool> = all.iter().map(|(_, served)| served.connection.is_open()).collect();
        assert_eq!(open, [true, false, true, true]);
    }
}
