//! The file of webhooks. Both a URL and a secret let their holder post, so no message quotes either.

use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use hmac::{Hmac, KeyInit, Mac};
use serde::Deserialize;
use sha2::{Digest, Sha256};
use url::Url;

use crate::error::Error;
use crate::tokens::read_text;

/// Each has a thread, and a connection to the store.
const MAX_ENDPOINTS: usize = 8;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    webhook: Vec<Table>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    url: String,
    secret: Option<String>,
    format: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Json,
    Slack,
}

/// One receiver.
pub(crate) struct Endpoint {
    /// Its place in the file, counted from 1. The log knows it by this.
    pub(super) number: usize,
    pub(super) url: Url,
    pub(super) format: Format,
    signer: Option<Hmac<Sha256>>,
}

impl Endpoint {
    pub(crate) fn read_all(path: &Path) -> Result<Vec<Endpoint>, Error> {
        let endpoints = read_text(path).and_then(|text| parse(&text));
        endpoints.map_err(|cause| Error::Webhooks { path: path.to_owned(), cause })
    }

    fn new(number: usize, table: Table) -> Result<Endpoint, &'static str> {
        let url = Url::parse(&table.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or("its `url` must be an address that starts with `https://` or `http://`")?;
        let format = match table.format.as_deref() {
            None | Some("json") => Format::Json,
            Some("slack") => Format::Slack,
            Some(_) => return Err("its `format` must be `json` or `slack`"),
        };
        let signer = match table.secret {
            Some(secret) => {
                Some(signer(&secret).ok_or("its `secret` must be `whsec_` and 24 to 64 bytes in Base64")?)
            }
            None if format == Format::Slack => None,
            None => return Err("it needs a `secret`; make one with `echo whsec_$(openssl rand -base64 32)`"),
        };
        Ok(Endpoint { number, url, format, signer })
    }

    /// What the store knows it by, in every instance of a fleet.
    pub(super) fn name(&self) -> String {
        hex::encode(Sha256::digest(self.url.as_str()))
    }

    /// The header `webhook-signature` of Standard Webhooks.
    pub(super) fn signature(&self, id: &str, timestamp: u64, body: &str) -> Option<String> {
        let signer = self.signer.clone()?.chain_update(format!("{id}.{timestamp}.")).chain_update(body);
        Some(format!("v1,{}", BASE64_STANDARD.encode(signer.finalize().into_bytes())))
    }
}

fn signer(secret: &str) -> Option<Hmac<Sha256>> {
    let key = BASE64_STANDARD.decode(secret.strip_prefix("whsec_")?).ok()?;
    Hmac::new_from_slice(&key).ok().filter(|_| (24..=64).contains(&key.len()))
}

fn parse(text: &str) -> Result<Vec<Endpoint>, String> {
    let line =
        |error: &toml::de::Error| error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
    // A fault of syntax is worded without the file's text, but a value of the wrong kind would be quoted.
    text.parse::<toml::Table>().map_err(|error| format!("line {}: {}", line(&error), error.message()))?;
    let file: File = toml::from_str(text).map_err(|error| {
        format!(
            "line {}: write `[[webhook]]` tables, with `url`, `secret` and `format` as texts",
            line(&error)
        )
    })?;
    if file.webhook.len() > MAX_ENDPOINTS {
        return Err(format!("there are over {MAX_ENDPOINTS}"));
    }
    let mut endpoints: Vec<Endpoint> = Vec::new();
    for (number, table) in (1..).zip(file.webhook) {
        let endpoint = Endpoint::new(number, table).map_err(|cause| format!("webhook {number}: {cause}"))?;
        if let Some(same) = endpoints.iter().find(|other| other.url == endpoint.url) {
            return Err(format!("webhook {number} has the `url` of webhook {}", same.number));
        }
        endpoints.push(endpoint);
    }
    Ok(endpoints)
}
