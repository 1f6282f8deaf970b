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
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::watch;
use tokio_io_timeout::TimeoutStream;

use crate::connections::{Connections, Slot};
use crate::error::Error;
use crate::tls::Tls;

const MAX_HEAD_BYTES: usize = 64 << 10;
/// So many connections may wait to be accepted.
const BACKLOG: u32 = 4_096;
/// Within the 30 seconds that Kubernetes allows before it kills.
const DRAIN_TIME: Duration = Duration::from_secs(20);

pub(crate) struct Port {
    listener: TcpListener,
    pub(crate) address: SocketAddr,
    connections: Arc<Connections>,
    tls: Option<Arc<Tls>>,
}

impl Port {
    pub(crate) fn bind(
        address: SocketAddr,
        connections: Arc<Connections>,
        tls: Option<Arc<Tls>>,
    ) -> Result<Port, Error> {
        let bind = || {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
            // On Windows this would let another program take the port.
            socket.set_reuseaddr(cfg!(unix))?;
            socket.bind(address)?;
            let listener = socket.listen(BACKLOG)?;
            Ok(Port { address: listener.local_addr()?, listener, connections, tls })
        };
        bind().map_err(|error: io::Error| Error::Listen(address, error.kind()))
    }

    async fn accept(&self) -> TcpStream {
        loop {
            match self.listener.accept().await {
                Ok((stream, _)) => return stream,
                Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
                // Most likely there are too many open files, which time may mend.
                Err(error) => {
                    tracing::warn!("cannot accept a connection: {error}");
                    tokio::time::sleep(Duration::from_secs(1)).await;
                }
            }
        }
    }
}

pub(crate) struct Listeners {
    http: http1::Builder,
    timeout: Duration,
    is_stopping: watch::Sender<bool>,
    ports: Vec<Arc<Connections>>,
}

impl Listeners {
    /// A connection is closed if a request's head takes longer than `timeout`, counted from the last answer.
    pub(crate) fn new(timeout: Duration) -> Listeners {
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(timeout);
        http.max_buf_size(MAX_HEAD_BYTES).max_header_size(MAX_HEAD_BYTES);
        Listeners { http, timeout, is_stopping: watch::Sender::new(false), ports: Vec::new() }
    }

    /// Serves `port` in the background. A client that takes nothing of an answer for `stall` is cut off.
    pub(crate) fn serve<Answer: Future<Output = Response> + Send + 'static>(
        &mut self,
        port: Port,
        stall: Duration,
        answer: impl Fn(Request<Incoming>, Arc<Slot>) -> Answer + Clone + Send + 'static,
    ) {
        self.ports.push(port.connections.clone());
        let (http, timeout, mut is_stopping) =
            (self.http.clone(), self.timeout, self.is_stopping.subscribe());
        tokio::spawn(async move {
            loop {
                let next = async { (port.accept().await, port.connections.admit().await) };
                let (stream, slot) = tokio::select! {
                    (stream, slot) = next => (stream, Arc::new(slot)),
                    _ = is_stopping.changed() => return,
                };
                let _ = stream.set_nodelay(true);
                let mut stream = TimeoutStream::new(stream);
                stream.set_write_timeout(Some(stall));
                let (stream, tls) = (Box::pin(stream), port.tls.as_ref().map(|tls| tls.acceptor()));
                let (http, is_stopping, answer) = (http.clone(), is_stopping.clone(), answer.clone());
                tokio::spawn(async move {
                    let own_slot = slot.clone();
                    let answer = move |request: Request<Incoming>| answer(request, own_slot.clone());
                    let served = async move {
                        let Some(tls) = tls else {
                            return serve_connection(&http, stream, answer, is_stopping).await;
                        };
                        if let Ok(Ok(stream)) = tokio::time::timeout(timeout, tls.accept(stream)).await {
                            serve_connection(&http, stream, answer, is_stopping).await;
                        }
                    };
                    tokio::select! {
                        () = served => {}
                        () = slot.must_close() => {}
                    }
                });
            }
        });
    }

    /// Accepts no more, and waits for the requests and tunnels that are open.
    pub(crate) async fn drain(self) {
        self.is_stopping.send_replace(true);
        let emptied = async {
            for connections in &self.ports {
                connections.emptied().await;
            }
        };
        if tokio::time::timeout(DRAIN_TIME, emptied).await.is_err() {
            tracing::warn!("connections were still open after {DRAIN_TIME:?}, and are cut");
        }
    }
}

async fn serve_connection<Answer: Future<Output = Response> + Send + 'static>(
    http: &http1::Builder,
    stream: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    answer: impl Fn(Request<Incoming>) -> Answer,
    mut is_stopping: watch::Receiver<bool>,
) {
    let service = service_fn(move |request| {
        let answer = answer(request);
        async move { Ok::<Response, Infallible>(answer.await) }
    });
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    tokio::select! {
        _ = &mut connection => return,
        _ = is_stopping.changed() => connection.as_mut().graceful_shutdown(),
    }
    let _ = connection.await;
}
