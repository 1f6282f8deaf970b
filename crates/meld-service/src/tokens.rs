//! The file of tokens. It holds only their hashes, so reading it lets nobody in.

use std::collections::HashMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::caller::Caller;
use crate::error::Error;

/// The guard masks what starts like this.
const PREFIX: &str = "meld-token-";
const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    agent: Vec<Table>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    gateway: Vec<Table>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    approver: Vec<Table>,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Table {
    name: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    roles: Vec<String>,
    sha256: String,
}

/// Callers, by the hash of their token. Looking up a hash takes no time that tells of any token.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Tokens(HashMap<[u8; 32], Arc<Caller>>);

impl Tokens {
    pub(crate) fn read(path: &Path) -> Result<Tokens, Error> {
        read_text(path).and_then(|text| Tokens::parse(&text)).map_err(|cause| unusable(path, &cause))
    }

    /// No error quotes a value, where a slip may have put a token.
    fn parse(text: &str) -> Result<Tokens, String> {
        let file: File = toml::from_str(text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            format!("line {line}: {}", error.message().split('"').next().unwrap_or_default().trim())
        })?;
        if let Some(other) = file.gateway.iter().chain(&file.approver).find(|table| !table.roles.is_empty()) {
            return Err(format!("`{}` has roles, and only an agent can", other.name));
        }
        let agents =
            file.agent.into_iter().map(|it| (it.sha256, Caller::Agent { name: it.name, roles: it.roles }));
        let gateways = file.gateway.into_iter().map(|it| (it.sha256, Caller::Gateway { name: it.name }));
        let approvers = file.approver.into_iter().map(|it| (it.sha256, Caller::Approver { name: it.name }));
        let mut tokens = HashMap::new();
        for (digits, caller) in agents.chain(gateways).chain(approvers) {
            let (mut hash, name) = ([0; 32], caller.name().unwrap_or_default().to_owned());
            let roles = if let Caller::Agent { roles, .. } = &caller { &roles[..] } else { &[] };
            // With a stray space it would be another name, which no ban reaches.
            if roles.iter().chain([&name]).any(|text| text.is_empty() || text.trim() != text) {
                return Err(format!(
                    "the name `{name}`, or one of its roles, is empty or has a space at an end"
                ));
            }
            hex::decode_to_slice(&digits, &mut hash)
                .map_err(|_| format!("the `sha256` of `{name}` is not 64 hexadecimal digits"))?;
            if tokens.insert(hash, Arc::new(caller)).is_some() {
                return Err(format!("`{name}` has a token that is listed twice"));
            }
        }
        Ok(Tokens(tokens))
    }

    pub(crate) fn find(&self, token: &str) -> Option<Arc<Caller>> {
        self.0.get(&<[u8; 32]>::from(Sha256::digest(token))).cloned()
    }
}

pub(crate) fn read_text(path: &Path) -> Result<String, String> {
    let metadata = fs::metadata(path).map_err(|error| error.kind().to_string())?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(format!("it is not a regular file of at most {} MiB", MAX_FILE_BYTES >> 20));
    }
    String::from_utf8(fs::read(path).map_err(|error| error.kind().to_string())?)
        .map_err(|_| "it is not UTF-8 text".to_owned())
}

fn unusable(path: &Path, cause: &str) -> Error {
    Error::Tokens { path: path.to_owned(), cause: cause.to_owned() }
}

/// Makes a token for `caller`, and adds its hash to the file at `path`, which is made if need be.
pub fn issue_token(path: &Path, caller: Caller) -> Result<String, Error> {
    let failed = |cause: &dyn ToString| unusable(path, &cause.to_string());
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(Error::Randomness)?;
    let token = format!("{PREFIX}{}", hex::encode(random));
    let table = |name: String, roles: Vec<String>| {
        vec![Table { name, roles, sha256: hex::encode(Sha256::digest(&token)) }]
    };
    let addition = match caller {
        Caller::Agent { name, roles } => File { agent: table(name, roles), ..File::default() },
        Caller::Gateway { name } => File { gateway: table(name, Vec::new()), ..File::default() },
        Caller::Approver { name } => File { approver: table(name, Vec::new()), ..File::default() },
        Caller::Anyone => return Err(Error::TokenForAnyone),
    };
    let old = if path.exists() { read_text(path).map_err(|cause| failed(&cause))? } else { String::new() };
    let gap = if old.is_empty() { "" } else { "\n" };
    let addition = format!("{gap}{}", toml::to_string(&addition).map_err(|error| failed(&error))?);
    Tokens::parse(&(old + &addition)).map_err(|cause| failed(&cause))?;
    let mut file =
        OpenOptions::new().append(true).create(true).open(path).map_err(|error| failed(&error.kind()))?;
    file.write_all(addition.as_bytes()).map_err(|error| failed(&error.kind()))?;
    Ok(token)
}
