//! The certificate of the routes' port.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use rustls::ServerConfig;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use tokio_rustls::TlsAcceptor;

use crate::error::Error;
use crate::options::TlsFiles;

/// It can be replaced while the service runs, since certificates expire.
pub(crate) struct Tls(RwLock<Identity>);

#[derive(Clone)]
pub(crate) struct Identity {
    pub(crate) chain: Vec<CertificateDer<'static>>,
    config: Arc<ServerConfig>,
}

/// Each item of one kind in a file. The parser's own messages are left out, since they may quote a line of the key.
fn read_all<T: PemObject>(path: &Path, kind: &str) -> Result<Vec<T>, Error> {
    let unusable = |cause: String| Error::Tls { path: path.to_owned(), cause };
    let text = std::fs::read(path).map_err(|error| unusable(error.kind().to_string()))?;
    let items = T::pem_slice_iter(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text));
    match items.collect::<Result<Vec<T>, _>>() {
        Ok(items) if !items.is_empty() => Ok(items),
        _ => Err(unusable(format!("it holds no {kind} in PEM"))),
    }
}

impl Identity {
    #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
    pub(crate) fn read(TlsFiles { certificate, key }: &TlsFiles) -> Result<Identity, Error> {
        let chain: Vec<CertificateDer<'static>> = read_all(certificate, "certificate")?;
        let secret: PrivateKeyDer<'static> = read_all(key, "unencrypted private key")?.swap_remove(0);
        let config = ServerConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()))
            .with_safe_default_protocol_versions()
            .and_then(|builder| builder.with_no_client_auth().with_single_cert(chain.clone(), secret));
        let config = config.map_err(|error| {
            let cause = match error {
                rustls::Error::InconsistentKeys(_) => "it is not the certificate's key".to_owned(),
                other => other.to_string(),
            };
            Error::Tls { path: key.clone(), cause }
        })?;
        Ok(Identity { chain, config: Arc::new(config) })
    }
}

impl Tls {
    pub(crate) fn open(files: &TlsFiles) -> Result<Tls, Error> {
        Identity::read(files).map(|identity| Tls(identity.into()))
    }

    pub(crate) fn chain(&self) -> Vec<CertificateDer<'static>> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).chain.clone()
    }

    pub(crate) fn set(&self, identity: Identity) {
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = identity;
    }

    pub(crate) fn acceptor(&self) -> TlsAcceptor {
        self.0.read().unwrap_or_else(PoisonError::into_inner).config.clone().into()
    }
}
