//! `meldc serve`.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use meld_project::{LoadError, nearest_manifest};
use meld_service::{Options, TlsFiles};
use serde_json::json;

use super::DEFAULT_ADDRESS;
use crate::guard::store::StoreOption;
use crate::log::LogOption;
use crate::outcome::{Outcome, Status};
use crate::output::{Format, FormatOption, print, print_json};
use crate::rules::RulesOption;

const EXAMPLES: &str = "\
Examples:
  meldc serve -r policy/
  meldc serve --listen 0.0.0.0:6353 --proxy 0.0.0.0:6354 --tokens tokens.toml --store postgres://meld@db/meld

PGPASSWORD gives the password of a store whose URL has none.

Exit status: 0 it was asked to stop, 2 it cannot start.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Serve {
    #[command(flatten)]
    rules: RulesOption,
    /// Where to serve the routes and the page. Anything but loopback needs --tokens
    #[arg(long, value_name = "ADDRESS", default_value = DEFAULT_ADDRESS, value_parser = address)]
    listen: SocketAddr,
    /// Where people reach the page, for the link in a hold's message [default: the address of --listen]
    #[arg(long, value_name = "URL", value_parser = meld_service::public_url)]
    public_url: Option<String>,
    /// Serve the routes and the page over TLS, with this certificate chain in PEM
    #[arg(long, value_name = "FILE", requires = "tls_key")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert")]
    tls_key: Option<PathBuf>,
    /// Also open an egress proxy here
    #[arg(long, value_name = "ADDRESS", value_parser = address)]
    proxy: Option<SocketAddr>,
    /// Serve only those who have a token in this file, which `meldc token` writes
    #[arg(long, value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// Send each hold and answer to the webhooks in this file
    #[arg(long, value_name = "FILE")]
    webhooks: Option<PathBuf>,
    #[command(flatten)]
    store: StoreOption,
    /// How long a slow client is waited for
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u16).range(1..))]
    timeout: u16,
    /// Name AuthZEN's subjects and resources TYPE:ID, as in user:alice
    #[arg(long)]
    typed_names: bool,
    /// Read AuthZEN's requests as its certification demands: any Content-Type but JSON gets 400
    #[arg(long)]
    strict_authzen: bool,
    #[command(flatten)]
    output: FormatOption,
    #[command(flatten)]
    log: LogOption,
}

pub(crate) fn address(text: &str) -> Result<SocketAddr, &'static str> {
    match text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>() {
        Ok(port) => Ok((Ipv4Addr::LOCALHOST, port).into()),
        Err(_) => text.parse().map_err(|_| "write `IP:PORT`, or a port alone for loopback"),
    }
}

impl Serve {
    pub(crate) fn run(self) -> Outcome {
        crate::log::start(self.log.format);
        let mut rules = self.rules.paths;
        // Settled now, or the rules of a folder further up would take over if these went missing.
        if rules.is_empty() {
            let here = std::env::current_dir().unwrap_or_default();
            rules.push(nearest_manifest(&here).ok_or(LoadError::NoManifest(here))?);
        }
        let options = Options {
            store: self.store.location(&rules)?,
            rules,
            trust: self.rules.trust.keys,
            tokens: self.tokens,
            webhooks: self.webhooks,
            listen: self.listen,
            public_url: self.public_url,
            tls: self.tls_cert.zip(self.tls_key).map(|(certificate, key)| TlsFiles { certificate, key }),
            proxy: self.proxy,
            has_typed_names: self.typed_names,
            is_authzen_strict: self.strict_authzen,
            timeout: Duration::from_secs(self.timeout.into()),
        };
        meld_service::serve(&options, |address, proxy| {
            if options.tokens.is_none() {
                tracing::warn!(
                    "with no `--tokens`, any program on this machine can speak as any agent, and approve"
                );
            }
            let scheme = if options.tls.is_some() { "https" } else { "http" };
            let (url, proxy) =
                (format!("{scheme}://{address}"), proxy.map(|proxy| format!("http://{proxy}")));
            // The service is of use even if nobody reads this.
            let _ = match self.output.format {
                Format::Json => print_json([json!({ "url": url, "proxy": proxy })]),
                Format::Text => {
                    let proxy = proxy.map_or(String::new(), |proxy| format!(", with the proxy on {proxy}"));
                    print(&format!("listening on {url}{proxy}\n"))
                }
            };
        })?;
        Ok(Status::Yes)
    }
}
