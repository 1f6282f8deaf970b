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
    /// The file of webhooks, if any are to be sent.
    pub webhooks: Option<PathBuf>,
    /// The address of the routes and the page.
    pub listen: SocketAddr,
    /// Where people reach the page, with no slash at its end, if that is not `listen`.
    pub public_url: Option<String>,
    /// With these, the routes and the page are served over TLS.
    pub tls: Option<TlsFiles>,
    /// The address of the egress proxy, if there is to be one.
    pub proxy: Option<SocketAddr>,
    /// How long a client may take for a request's head, for its body, and to take more of the answer.
    pub timeout: Duration,
    /// Whether AuthZEN's subjects and resources are named `TYPE:ID`.
    pub has_typed_names: bool,
    /// Whether AuthZEN's routes read a request as its certification scenario demands.
    pub is_authzen_strict: bool,
}

/// Two files in PEM.
#[derive(Clone, Debug)]
pub struct TlsFiles {
    /// The certificate, followed by those of the authorities above it.
    pub certificate: PathBuf,
    /// Its private key.
    pub key: PathBuf,
}

/// Reads a value for [`Options::public_url`]. Agents are told it, so it may hold no password.
pub fn public_url(text: &str) -> Result<String, &'static str> {
    let is_plain = |url: &url::Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && (url.password(), url.query(), url.fragment()) == (None, None, None)
    };
    let url = url::Url::parse(text).ok().filter(is_plain);
    url.map(|url| url.as_str().trim_end_matches('/').to_owned())
        .ok_or("write an address such as `https://meld.example.org`, with no user, `?` or `#`")
}
