//! The certificate of the routes' port.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use rustls::ServerConfig;
use rustls::pki_types::pem::{self, PemObject};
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

/// The parser's own messages may quote a line of the key.
fn unreadable(path: &Path, what: &str, error: pem::Error) -> Error {
    let cause = match error {
        pem::Error::Io(error) => error.kind().to_string(),
        _ => format!("it holds no {what} in PEM"),
    };
    Error::Tls { path: path.to_owned(), cause }
}

impl Identity {
    #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
    pub(crate) fn read(TlsFiles { certificate, key }: &TlsFiles) -> Result<Identity, Error> {
        let chain =
            CertificateDer::pem_file_iter(certificate).and_then(Iterator::collect::<Result<Vec<_>, _>>);
        let chain =
            chain.and_then(|chain| if chain.is_empty() { Err(pem::Error::NoItemsFound) } else { Ok(chain) });
        let chain = chain.map_err(|error| unreadable(certificate, "certificate", error))?;
        let secret = PrivateKeyDer::from_pem_file(key)
            .map_err(|error| unreadable(key, "unencrypted private key", error))?;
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
