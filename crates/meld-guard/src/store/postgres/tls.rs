//! TLS to PostgreSQL, as libpq's options and environment variables ask for it.
//!
//! One thing is stricter than in libpq: `require` checks the certificate and its name, as `verify-full` does.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres_rustls::MakeRustlsConnect;

/// Each option that is read here, and the variable that stands in for it.
const OPTIONS: [(&str, &str); 6] = [
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslcrl", "PGSSLCRL"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
];

/// Variables that ask libpq for a protection which is not offered here.
const REFUSED_VARIABLES: [&str; 3] = ["PGSSLCRLDIR", "PGREQUIREAUTH", "PGREQUIREPEER"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mode {
    Disable,
    Allow,
    Prefer,
    VerifyCa,
    /// Also `require`.
    VerifyFull,
}

pub(super) struct Tls {
    pub(super) mode: Mode,
    options: BTreeMap<&'static str, String>,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

impl Tls {
    /// Takes its options out of a URL, and gives what is left of that.
    pub(super) fn take_from(url: &str) -> Result<(Tls, String), String> {
        // A password may hold a `?`.
        let host = url.find('@').filter(|&at| !url[..at].contains("?ssl")).unwrap_or(0);
        let (start, query) = url.split_at(url[host..].find('?').map_or(url.len(), |at| host + at));
        let mut options: BTreeMap<&str, String> =
            OPTIONS.iter().filter_map(|&(option, name)| Some((option, variable(name)?))).collect();
        let binding = variable("PGCHANNELBINDING").map(|value| format!("channel_binding={value}"));
        let mut others: Vec<&str> = binding.as_deref().into_iter().collect();
        for pair in query.trim_start_matches('?').split('&').filter(|pair| !pair.is_empty()) {
            let pair = if pair == "ssl=true" { "sslmode=require" } else { pair };
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            match OPTIONS.iter().find(|(option, _)| *option == key) {
                Some((option, _)) => {
                    _ = options.insert(option, percent_decode_str(value).decode_utf8_lossy().into())
                }
                None => others.push(pair),
            }
        }
        let needs_gss =
            variable("PGGSSENCMODE").is_some_and(|mode| mode == "require").then_some("PGGSSENCMODE");
        if let Some(name) = REFUSED_VARIABLES.into_iter().find(|name| variable(name).is_some()).or(needs_gss)
        {
            return Err(format!("cannot be used as `{name}` asks"));
        }
        let trusts_system = options.get("sslrootcert").is_some_and(|root| root == "system");
        let demands_tls =
            trusts_system || variable("PGREQUIRESSL").is_some_and(|value| value.starts_with('1'));
        let mode = match options.get("sslmode").map(String::as_str) {
            None if demands_tls => Mode::VerifyFull,
            Some("disable") => Mode::Disable,
            Some("allow") => Mode::Allow,
            None | Some("prefer") => Mode::Prefer,
            Some("verify-ca") => Mode::VerifyCa,
            Some("require" | "verify-full") => Mode::VerifyFull,
            Some(_) => {
                return Err(
                    "needs an `sslmode` (or `PGSSLMODE`) of `disable`, `allow`, `prefer`, `require`, \
                            `verify-ca` or `verify-full`"
                        .to_owned(),
                );
            }
        };
        if trusts_system && mode != Mode::VerifyFull {
            return Err("has `sslrootcert=system`, which needs `sslmode=verify-full`".to_owned());
        }
        let mark = if others.is_empty() { "" } else { "?" };
        Ok((Tls { mode, options }, format!("{start}{mark}{}", others.join("&"))))
    }

    /// The file that an option names, or else libpq's usual one if that exists.
    fn file(&self, option: &str, usual: &str) -> Option<PathBuf> {
        let usual =
            || Some(std::env::home_dir()?.join(".postgresql").join(usual)).filter(|path| path.exists());
        self.options.get(option).map(PathBuf::from).or_else(usual)
    }

    #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
    pub(super) fn connector(&self) -> Result<MakeRustlsConnect, String> {
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let is_newest_only =
            self.options.get("ssl_min_protocol_version").is_some_and(|it| it.ends_with("1.3"));
        let versions = if is_newest_only { &[&rustls::version::TLS13][..] } else { rustls::DEFAULT_VERSIONS };
        let builder = ClientConfig::builder_with_provider(provider.clone()).with_protocol_versions(versions);
        let verifier = Arc::new(self.verifier(provider)?);
        let builder = builder.map_err(text)?.dangerous().with_custom_certificate_verifier(verifier);
        let Some(certificate) = self.file("sslcert", "postgresql.crt") else {
            return Ok(MakeRustlsConnect::new(builder.with_no_client_auth()));
        };
        let key = self.file("sslkey", "postgresql.key").ok_or("`sslcert` needs `sslkey`")?;
        let key = read_pem::<PrivateKeyDer<'static>>(&key)?.swap_remove(0);
        builder.with_client_auth_cert(read_pem(&certificate)?, key).map(MakeRustlsConnect::new).map_err(text)
    }

    fn verifier(&self, provider: Arc<CryptoProvider>) -> Result<Verifier, String> {
        let roots = self.file("sslrootcert", "root.crt").filter(|path| path.as_os_str() != "system");
        let mut pinned = Vec::new();
        let chain: Option<Arc<dyn ServerCertVerifier>> = match (self.mode, roots) {
            (Mode::Disable | Mode::Allow | Mode::Prefer, _) => None,
            (_, Some(roots)) => {
                pinned = read_pem::<CertificateDer<'static>>(&roots)?;
                let mut store = RootCertStore::empty();
                store.add_parsable_certificates(pinned.iter().cloned());
                let revoked = self.file("sslcrl", "root.crl").map(|path| read_pem(&path)).transpose()?;
                let builder = WebPkiServerVerifier::builder_with_provider(store.into(), provider.clone());
                Some(builder.with_crls(revoked.unwrap_or_default()).build().map_err(text)?)
            }
            // Anyone can get a certificate from the system's authorities, for a name of their own.
            (Mode::VerifyCa, None) => return Err("`sslmode=verify-ca` needs `sslrootcert`".to_owned()),
            (Mode::VerifyFull, None) if self.options.contains_key("sslcrl") => {
                return Err("`sslcrl` needs `sslrootcert`".to_owned());
            }
            (Mode::VerifyFull, None) => {
                Some(Arc::new(rustls_platform_verifier::Verifier::new(provider.clone()).map_err(text)?))
            }
        };
        Ok(Verifier { chain, pinned, checks_name: self.mode == Mode::VerifyFull, provider })
    }
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

/// At least one item.
fn read_pem<T: PemObject>(path: &std::path::Path) -> Result<Vec<T>, String> {
    let items = T::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<T>, _>>);
    match items {
        Ok(items) if !items.is_empty() => Ok(items),
        Ok(_) => Err(format!("`{}` does not hold what its option needs, in PEM", path.display())),
        Err(error) => Err(format!("cannot read `{}`: {error}", path.display())),
    }
}

#[derive(Debug)]
struct Verifier {
    /// `None` accepts any certificate.
    chain: Option<Arc<dyn ServerCertVerifier>>,
    /// The roots. PostgreSQL's manual has a server show a self-signed one as its own.
    pinned: Vec<CertificateDer<'static>>,
    checks_name: bool,
    provider: Arc<CryptoProvider>,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Some(chain) = &self.chain else { return Ok(ServerCertVerified::assertion()) };
        // The library tests the dates first, then whether an authority poses as a server, then the chain, and the
        // name last. So each of these two errors means that all before it is sound.
        match chain.verify_server_cert(certificate, intermediates, name, ocsp, now) {
            Err(rustls::Error::InvalidCertificate(
                CertificateError::NotValidForName | CertificateError::NotValidForNameContext { .. },
            )) if !self.checks_name => {}
            Err(rustls::Error::InvalidCertificate(CertificateError::Other(_)))
                if self.pinned.contains(certificate) =>
            {
                if self.checks_name {
                    verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
                }
            }
            verified => return verified,
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signed: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signed, &self.provider.signature_verification_algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
