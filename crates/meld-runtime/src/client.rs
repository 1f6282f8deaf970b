//! The settings of an HTTP client.

use ureq::Agent;
use ureq::config::ConfigBuilder;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::typestate::AgentScope;

/// A client that trusts the system's certificates, and takes any status for an answer.
///
/// A redirect could lead to a page for logging in, and a proxy from the environment could be this guard's own. So it
/// follows neither.
#[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
pub fn http_client() -> ConfigBuilder<AgentScope> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
    let tls = tls.unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None).tls_config(tls.build())
}
