//! What to serve, and where.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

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
    /// With these, the routes and the page are served over TLS.
    pub tls: Option<TlsFiles>,
    /// The address of the egress proxy, if there is to be one.
    pub proxy: Option<SocketAddr>,
    /// How long a client may take for a request's head, for its body, and to take more of the answer.
    pub timeout: Duration,
    /// Whether AuthZEN's subjects and resources are named `TYPE:ID`.
    pub has_typed_names: bool,
}

/// Two files in PEM.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The certificate, followed by those of the authorities above it.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}
