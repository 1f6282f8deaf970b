//! `meldc secret`: the client of the secrets broker.

use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::{Value, json};
use ureq::Agent;
use ureq::tls::{RootCerts, TlsConfig};

use super::DEFAULT_ADDRESS;
use crate::outcome::{Failure, Outcome, Status};
use crate::output::{Format, FormatOption, print, print_error, print_json, printable_lines};

const EXAMPLES: &str = "\
Examples:
  GH_TOKEN=$(meldc secret get github --scope read) gh issue list
  git config credential.https://github.com.helper ''
  git config --add credential.https://github.com.helper '!meldc secret get github --git x-access-token'

MELD_TOKEN holds the agent's token. It is no option, since other users can see those.

Exit status: 0 allowed, 1 denied, 3 held for a person, 2 no answer could be had.";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Secret {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write a secret's value to standard output, if the guard allows it
    #[command(after_help = EXAMPLES)]
    Get(Get),
}

#[derive(Args)]
struct Get {
    /// The system that it opens
    system: String,
    /// What it may do there
    #[arg(long, default_value = meld_project::DEFAULT_SCOPE)]
    scope: String,
    /// The service
    #[arg(long, env = "MELD_URL", hide_env_values = true, default_value_t = format!("http://{DEFAULT_ADDRESS}"))]
    url: String,
    /// Answer as a credential helper of git, with this user name
    #[arg(long, value_name = "USER", conflicts_with = "format")]
    git: Option<String>,
    /// What git asks of its helper
    #[arg(hide = true, requires = "git")]
    operation: Option<String>,
    #[command(flatten)]
    output: FormatOption,
}

impl Secret {
    pub(crate) fn run(self) -> Outcome {
        let Action::Get(get) = self.action;
        // git also offers what it was given for storing, or for erasing.
        if get.operation.as_deref().is_some_and(|operation| operation != "get") {
            return Ok(Status::Yes);
        }
        let ending = get.fetch();
        // Otherwise git would go on to its next helper, which may hold the very secret.
        if get.git.is_some() && !matches!(ending, Ok(Status::Yes)) {
            print("quit=1\n")?;
        }
        ending
    }
}

impl Get {
    fn fetch(&self) -> Outcome {
        if self.operation.is_some() {
            super::git_helper::require_no_other()?;
        }
        let (status, answer) = self.ask()?;
        let text = |key: &str| answer[key].as_str();
        let message = text("message").or(text("error")).unwrap_or("its answer is not that of MELD");
        let ending = match (status, text("outcome"), text("value")) {
            (200, Some("allow"), Some(_)) => Status::Yes,
            (403, Some("hold"), _) => Status::Undecidable,
            (403 | 429, Some("deny"), _) => Status::No,
            _ => {
                let cause = answer["findings"][0]["message"].as_str().unwrap_or(message);
                return Err(Failure::new(format!("the service answered {status}: {cause}")));
            }
        };
        match (self.output.format, text("value").filter(|_| ending == Status::Yes)) {
            (Format::Json, _) => print_json([&answer])?,
            (Format::Text, Some(value)) => print(&self.spell(value)?)?,
            (Format::Text, None) => print_error(&printable_lines(message)),
        }
        Ok(ending)
    }

    fn ask(&self) -> Result<(u16, Value), Failure> {
        let token = std::env::var("MELD_TOKEN").unwrap_or_default();
        let token = Some(token.trim())
            .filter(|token| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic()));
        let token = token.ok_or_else(|| {
            Failure::new("`MELD_TOKEN` does not hold a token")
                .help("the operator makes one with `meldc token`")
        })?;
        #[allow(deprecated, reason = "the other provider, AWS-LC, takes minutes to build")]
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // Neither a proxy nor a redirection may get to see the token or the value.
        let config = Agent::config_builder().proxy(None).max_redirects(0).tls_config(tls.build());
        let config = config.http_status_as_error(false).timeout_global(Some(Duration::from_secs(30)));
        let failed = |error: ureq::Error| {
            Failure::new(format!("the service cannot be reached: {error}"))
                .help("name it with `--url` or `MELD_URL`")
        };
        let mut response = Agent::from(config.build())
            .post(format!("{}/v1/secret", self.url.trim_end_matches('/')))
            .header("authorization", format!("Bearer {token}"))
            .content_type("application/json")
            .send(json!({ "system": self.system, "scope": self.scope }).to_string())
            .map_err(failed)?;
        let body = response.body_mut().read_to_vec().map_err(failed)?;
        Ok((response.status().as_u16(), serde_json::from_slice(&body).unwrap_or_default()))
    }

    fn spell(&self, value: &str) -> Result<String, Failure> {
        let text = match &self.git {
            Some(user) if [user, value].iter().any(|text| text.contains(['\n', '\r'])) => {
                return Err(Failure::new("git takes no credential with a line break in it"));
            }
            Some(user) => format!("username={user}\npassword={value}\n"),
            None => format!("{value}\n"),
        };
        Ok(if std::io::stdout().is_terminal() { printable_lines(&text) } else { text })
    }
}
