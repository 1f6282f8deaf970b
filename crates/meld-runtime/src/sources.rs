//! Records from files and URLs.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use ddic_engine::{Value, normalize};
use meld_guard::Source;
use meld_json::MAX_BYTES;
use meld_project::KEY_MARK;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::client::http_client;

/// All but what RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// A file's bytes, and its records by key in NFC.
type Parsed = (Vec<u8>, HashMap<String, Value<'static>>);

/// One byte past the limit is enough for the parser to refuse it.
fn read_limited(input: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
}

/// The file is read for each record, and parsed again when its bytes have changed.
pub(crate) fn of_file(path: PathBuf) -> Source {
    let last: Mutex<Option<Arc<Parsed>>> = Mutex::default();
    Arc::new(move |key, _| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let bytes = read_file(&path).map_err(|error| format!("`{name}` cannot be read: {error}"))?;
        let known = last.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let parsed = match known.filter(|known| known.0 == bytes) {
            Some(known) => known,
            None => {
                Arc::new(parse_table(bytes).map_err(|cause| format!("`{name}` cannot be used: {cause}"))?)
            }
        };
        let record = parsed.1.get(key).cloned().unwrap_or(Value::Null);
        *last.lock().unwrap_or_else(PoisonError::into_inner) = Some(parsed);
        Ok(record)
    })
}

fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for its writer.
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    read_limited(File::open(path)?)
}

fn parse_table(bytes: Vec<u8>) -> Result<Parsed, String> {
    let records = match meld_json::read_value(&bytes).map_err(|error| error.to_string())? {
        Value::Map(entries) => {
            entries.into_iter().map(|(key, it)| (normalize(&key).into_owned(), it.into_owned()))
        }
        other => return Err(format!("it must hold a map of records by key, and holds {}", other.kind())),
    };
    let records = records.collect();
    Ok((bytes, records))
}

/// The address may hold a credential, so no message quotes it.
pub(crate) fn of_url(pattern: String) -> Source {
    let client: OnceLock<ureq::Agent> = OnceLock::new();
    Arc::new(move |key, time_left| {
        if matches!(key, "" | "." | "..") {
            return Err("that key cannot be part of an address".to_owned());
        }
        get(
            client.get_or_init(new_client),
            &pattern.replace(KEY_MARK, &utf8_percent_encode(key, ESCAPED).to_string()),
            time_left,
        )
    })
}

/// A kept connection that the server has closed meanwhile would fail a call for nothing.
fn new_client() -> ureq::Agent {
    http_client().max_idle_connections(0).build().into()
}

fn get(client: &ureq::Agent, url: &str, time_left: Duration) -> Result<Value<'static>, String> {
    let request = client.get(url).header("accept", "application/json");
    let response =
        request.config().timeout_global(Some(time_left)).build().call().map_err(|error| match error {
            ureq::Error::Timeout(_) => "its server took too long".to_owned(),
            ureq::Error::Io(error) => format!("its server cannot be reached: {}", error.kind()),
            ureq::Error::HostNotFound => "its server's name cannot be looked up".to_owned(),
            _ => "its address or its server's answer is not valid HTTP".to_owned(),
        })?;
    match response.status().as_u16() {
        200 => {}
        404 => return Ok(Value::Null),
        status => return Err(format!("its server answered with status {status}")),
    }
    let body = read_limited(response.into_body().into_reader());
    let body = body.map_err(|error| format!("its server's answer is cut short: {}", error.kind()))?;
    // The parser quotes pieces of its input, which is not the caller's to see.
    let record = meld_json::read_value(&body)
        .map_err(|_| "its server's answer is not JSON that can be read exactly")?;
    Ok(record.into_owned())
}
