//! What `meldc serve` runs: the HTTP routes, the approvers' page, the secrets broker and the egress proxy.
//!
//! The routes are the stable interface, and `assets/openapi.json` describes them. This crate's items are not.

mod caller;
mod listen;
mod metrics;
mod policy;
mod proxy;
mod reply;
mod routes;
mod service;
mod tokens;
mod vault;
mod watch;

use std::fmt;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ddic_engine::printable;
use meld_project::LoadError;

pub use caller::Caller;
pub use tokens::issue_token;

use listen::{Listeners, Port};
use service::Service;

/// What to serve, and where.
#[derive(Clone, Debug)]
pub struct Options {
    /// The rules. There must be a path, so that other rules never take their place.
    pub rules: Vec<PathBuf>,
    /// The files of the public keys of which one must have signed the bundle, if any.
    pub trust: Vec<PathBuf>,
    /// The store's folder or URL.
    pub store: PathBuf,
    /// The file of tokens. Without one, only loopback is served.
    pub tokens: Option<PathBuf>,
    /// The address of the routes and the page.
    pub listen: SocketAddr,
    /// The address of the egress proxy, if there is to be one.
    pub proxy: Option<SocketAddr>,
    /// How long a client may take for a request's head, for its body, and to take more of the answer.
    pub timeout: Duration,
    /// Whether AuthZEN's subjects and resources are named `TYPE:ID`.
    pub has_typed_names: bool,
}

/// Why the service cannot start, or cannot take up an edit.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl Error {
    fn new(message: impl fmt::Display, help: Option<&str>) -> Error {
        Error { message: message.to_string(), help: help.map(str::to_owned) }
    }
}

impl From<LoadError> for Error {
    fn from(error: LoadError) -> Error {
        Error::new(&error, error.help())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.help.iter().try_for_each(|help| write!(formatter, "; {help}"))
    }
}

/// Serves until SIGTERM or SIGINT, and then lets open requests finish. `ready` gets the addresses that were
/// bound: that of the routes, and that of the proxy.
pub fn serve(options: &Options, ready: impl FnOnce(SocketAddr, Option<SocketAddr>)) -> Result<(), Error> {
    let mut addresses = [Some(options.listen), options.proxy].into_iter().flatten();
    if let Some(open) = addresses.find(|address| options.tokens.is_none() && !address.ip().is_loopback()) {
        return Err(Error::new(
            format!("`{open}` is not a loopback address, and no tokens are set"),
            Some("make some with `meldc token`, and name their file with `--tokens`"),
        ));
    }
    let service = Arc::new(Service::open(options)?);
    let cannot_start = |error: std::io::Error| Error::new(format!("cannot start: {error}"), None);
    let runtime = tokio::runtime::Runtime::new().map_err(cannot_start)?;
    let served = runtime.block_on(async {
        let stop = listen::stop_signal().map_err(cannot_start)?;
        let routes = Port::bind(options.listen).await?;
        let proxy = match options.proxy {
            Some(address) => Some(Port::bind(address).await?),
            None => None,
        };
        tokio::task::block_in_place(|| service.record_rules())?;
        watch::start(&service, options).map_err(cannot_start)?;
        ready(routes.address, proxy.as_ref().map(|port| port.address));

        let mut listeners = Listeners::new(options.timeout);
        let router = routes::router(service.clone());
        listeners.serve(routes, options.timeout, move |request, _| routes::answer(router.clone(), request));
        if let Some(port) = proxy {
            listeners
                .serve(port, proxy::IDLE, move |request, seat| proxy::answer(service.clone(), request, seat));
        }
        stop.await;
        listeners.drain().await;
        Ok(())
    });
    runtime.shutdown_background();
    served
}

/// One line for the operator. If standard error is gone, there is nowhere left to say so.
fn log(line: impl fmt::Display) {
    let _ = writeln!(std::io::stderr(), "{}", printable(&line.to_string()));
}
