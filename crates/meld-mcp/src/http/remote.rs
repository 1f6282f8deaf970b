//! A server's address, its credentials, and the connections to it.

use std::error::Error as _;
use std::sync::Arc;
use std::time::Duration;

use http_body_util::{BodyExt, Full, LengthLimitError, Limited};
use hyper::body::{Bytes, Incoming};
use hyper::header::{self, HeaderMap, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use url::Url;

use super::address::{is_loopback, web_url};
use super::failure::Failure;
use super::mirrors::Mirrors;
use super::{EVENT_STREAM, JSON, MAX_ANSWER_BYTES};
use crate::error::Error;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Uvicorn and Node.js close an idle connection after five seconds. A call that met that might or might not have run.
const IDLE_TIMEOUT: Duration = Duration::from_secs(4);
const KEEP_ALIVE: Duration = Duration::from_secs(60);
const USER_AGENT: &str = concat!("meldc/", env!("CARGO_PKG_VERSION"));

/// An MCP server that speaks Streamable HTTP. No redirect is followed, and no proxy is used.
pub struct Remote {
    pub(super) url: Url,
    endpoint: Uri,
    /// From the environment. They go to the endpoint alone.
    pub(super) credentials: HeaderMap,
    client: Client<HttpsConnector<HttpConnector>, Full<Bytes>>,
    pub(super) mirrors: Mirrors,
}

impl Remote {
    /// Each of `headers` is `HEADER=VARIABLE`, and names the environment variable that has the header's value.
    pub fn new(url: &str, headers: &[String]) -> Result<Remote, Error> {
        let url = web_url(url).ok_or(Error::Url("--url"))?;
        let endpoint = url.as_str().parse().map_err(|_| Error::Url("--url"))?;
        let credentials =
            headers.iter().map(|option| header_from_env(option)).collect::<Result<HeaderMap, _>>()?;
        let has_tls = url.scheme() == "https";
        if !has_tls && !url.host().is_some_and(|host| is_loopback(&host)) {
            tracing::warn!("`--url` is not `https`, so calls and credentials cross the network unencrypted");
        }

        #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
        let tls = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
        let tls = tls.with_safe_default_protocol_versions()?;
        // Plain HTTP must work on a system that has no certificates.
        let tls = if has_tls {
            tls.with_platform_verifier()?
        } else {
            tls.with_root_certificates(RootCertStore::empty())
        };
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        tcp.set_keepalive(Some(KEEP_ALIVE));
        let connector = HttpsConnectorBuilder::new().with_tls_config(tls.with_no_client_auth());
        let client = Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(IDLE_TIMEOUT)
            .build(connector.https_or_http().enable_http1().wrap_connector(tcp));
        Ok(Remote { url, endpoint, credentials, client, mirrors: Mirrors::default() })
    }

    /// Sends a request to the endpoint. Only a POST has a `body`.
    pub(super) async fn send(
        &self,
        method: Method,
        mut headers: HeaderMap,
        body: Option<String>,
    ) -> Result<Response<Incoming>, Failure> {
        let accepted = if body.is_some() { "application/json, text/event-stream" } else { EVENT_STREAM };
        headers.entry(header::ACCEPT).or_insert(HeaderValue::from_static(accepted));
        if body.is_some() {
            // Never the client's: under another charset, the server would read other text than was judged.
            headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(JSON));
        }
        headers.extend(self.credentials.clone());
        self.request(method, self.endpoint.clone(), headers, body.unwrap_or_default()).await
    }

    /// Fetches a public document from the server's own host, with no credentials.
    pub(super) async fn get(&self, path: &str) -> Result<Response<Incoming>, Failure> {
        let mut url = self.url.clone();
        url.set_path(path);
        url.set_query(None);
        let uri = url.as_str().parse().map_err(|_| Failure::NotMcp)?;
        self.request(Method::GET, uri, HeaderMap::new(), String::new()).await
    }

    async fn request(
        &self,
        method: Method,
        uri: Uri,
        mut headers: HeaderMap,
        body: String,
    ) -> Result<Response<Incoming>, Failure> {
        headers.entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
        let mut request = Request::new(Full::from(body));
        (*request.method_mut(), *request.uri_mut(), *request.headers_mut()) = (method, uri, headers);
        match self.client.request(request).await {
            // A client that followed it would reach the server past the guard.
            Ok(response) if response.status().is_redirection() => Err(Failure::Redirect(response.status())),
            Ok(response) => Ok(response),
            Err(error) if error.is_connect() => {
                let cause = std::iter::successors(error.source(), |&cause| cause.source()).last();
                Err(Failure::Unreachable(cause.unwrap_or(&error).to_string().to_lowercase()))
            }
            Err(_) => Err(Failure::Broken),
        }
    }
}

/// An option that is wrong may hold the secret itself, so no error repeats what follows the header's name.
fn header_from_env(option: &str) -> Result<(HeaderName, HeaderValue), Error> {
    let (name, variable) = option.split_once('=').ok_or(Error::HeaderOption)?;
    let name: HeaderName = name.parse().map_err(|_| Error::HeaderOption)?;
    let own = ["mcp-", "content-", "transfer-encoding", "connection", "accept", "last-event-id"];
    if own.iter().any(|start| name.as_str().starts_with(start)) {
        return Err(Error::OwnHeader(name.to_string()));
    }
    let text = std::env::var(variable).unwrap_or_default();
    let value = HeaderValue::from_str(text.trim()).ok().filter(|value| !value.is_empty());
    let mut value = value.ok_or_else(|| Error::HeaderValue(name.to_string()))?;
    value.set_sensitive(true);
    Ok((name, value))
}

/// Whether the server has turned a request away for its credentials, and so before any tool ran. Other causes
/// of a 403 prove nothing: a firewall may have withheld the answer.
pub(super) fn is_unauthorised(response: &Response<Incoming>) -> bool {
    let mut challenges = response.headers().get_all(header::WWW_AUTHENTICATE).iter();
    match response.status() {
        StatusCode::UNAUTHORIZED => true,
        StatusCode::FORBIDDEN => {
            challenges.any(|it| it.to_str().is_ok_and(|it| it.contains("insufficient_scope")))
        }
        _ => false,
    }
}

pub(super) async fn whole(body: Incoming) -> Result<Vec<u8>, Failure> {
    match Limited::new(body, MAX_ANSWER_BYTES).collect().await {
        Ok(collected) => Ok(collected.to_bytes().into()),
        Err(error) if error.is::<LengthLimitError>() => Err(Failure::TooLarge),
        Err(_) => Err(Failure::Broken),
    }
}
