//! Accepting connections, bounding what they can take, and letting them finish.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::response::Response;
use hyper::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_io_timeout::TimeoutStream;

use crate::{Error, log};

/// For each port. Further connections wait to be accepted.
const MOST_CONNECTIONS: u32 = 2_048;
const LONGEST_HEAD: usize = 64 << 10;
/// Within the 30 seconds that Kubernetes allows before it kills.
const DRAIN_TIME: Duration = Duration::from_secs(20);

/// A connection's place among [`MOST_CONNECTIONS`]. A tunnel keeps it after HTTP has ended.
pub(crate) type Seat = Arc<OwnedSemaphorePermit>;

pub(crate) struct Port {
    listener: TcpListener,
    pub(crate) address: SocketAddr,
}

impl Port {
    pub(crate) async fn bind(address: SocketAddr) -> Result<Port, Error> {
        let failed =
            |error: io::Error| Error::new(format!("cannot listen on `{address}`: {}", error.kind()), None);
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Port { address: listener.local_addr().map_err(failed)?, listener })
    }

    async fn accept(&self) -> TcpStream {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => return stream,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // Most likely there are too many open files, which time may mend.
                Err(error) => {
                    log(format_args!("warning: cannot accept a connection: {error}"));
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

pub(crate) struct Listeners {
    http: http1::Builder,
    is_stopping: watch::Sender<bool>,
    seats: Vec<Arc<Semaphore>>,
}

impl Listeners {
    /// A connection is closed if a request's head takes longer than `timeout`, counted from the last answer.
    pub(crate) fn new(timeout: Duration) -> Listeners {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(timeout).max_buf_size(LONGEST_HEAD);
        Listeners { http, is_stopping: watch::Sender::new(false), seats: Vec::new() }
    }

    /// Serves `port` in the background. A client that takes nothing of an answer for `stall` is cut off.
    pub(crate) fn serve<Answer: Future<Output = Response> + Send + 'static>(
        &mut self,
        port: Port,
        stall: Duration,
        answer: impl Fn(Request<Incoming>, Seat) -> Answer + Clone + Send + 'static,
    ) {
        let seats = Arc::new(Semaphore::new(MOST_CONNECTIONS as usize));
        self.seats.push(seats.clone());
        let (http, mut is_stopping) = (self.http.clone(), self.is_stopping.subscribe());
        tokio::spawn(async move {
            loop {
                let next = async { (seats.clone().acquire_owned().await, port.accept().await) };
                let (seat, stream) = tokio::select! {
                    (Ok(seat), stream) = next => (Arc::new(seat), stream),
                    _ = is_stopping.changed() => return,
                };
                let _ = stream.set_nodelay(true);
                let mut stream = TimeoutStream::new(stream);
                stream.set_write_timeout(Some(stall));
                let answer = answer.clone();
                let service = service_fn(move |request| {
                    let answer = answer(request, seat.clone());
                    async move { Ok::<Response, Infallible>(answer.await) }
                });
                let connection =
                    http.serve_connection(TokioIo::new(Box::pin(stream)), service).with_upgrades();
                let mut is_stopping = is_stopping.clone();
                tokio::spawn(async move {
                    let mut connection = pin!(connection);
                    tokio::select! {
                        _ = &mut connection => return,
                        _ = is_stopping.changed() => connection.as_mut().graceful_shutdown(),
                    }
                    let _ = connection.await;
                });
            }
        });
    }

    /// Accepts no more, and waits for the requests and tunnels that are open.
    pub(crate) async fn drain(self) {
        self.is_stopping.send_replace(true);
        let emptied = async {
            for seats in &self.seats {
                let _ = seats.acquire_many(MOST_CONNECTIONS).await;
            }
        };
        if tokio::time::timeout(DRAIN_TIME, emptied).await.is_err() {
            log(format_args!("warning: connections were still open after {DRAIN_TIME:?}, and are cut"));
        }
    }
}

/// Ends when the process is asked to. The signals are caught from this call on.
#[cfg(unix)]
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
pub(crate) fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
