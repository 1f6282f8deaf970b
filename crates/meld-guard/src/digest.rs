//! SHA-256, in the forms that the guard needs.

use ddic_engine::{Entry, Request, Value};
use sha2::{Digest, Sha256};

/// The SHA-256 of `parts`, joined, in hexadecimal.
pub(crate) fn sha256(parts: &[&str]) -> String {
    hexadecimal(&parts.iter().fold(Sha256::new(), Digest::chain_update).finalize())
}

fn hexadecimal(bytes: &[u8]) -> String {
    let digit = |half: u8| char::from(b"0123456789abcdef"[usize::from(half)]);
    let mut text = String::with_capacity(bytes.len() * 2);
    text.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    text
}

/// A hash of several parts. Each is framed, so that no two series of parts give the same input.
#[derive(Default)]
pub(crate) struct Fingerprint(Sha256);

impl Fingerprint {
    pub(crate) fn frame(&mut self, tag: u8, length: usize) {
        self.0.update([tag]);
        self.0.update((length as u64).to_le_bytes());
    }

    pub(crate) fn text(&mut self, text: &str) -> &mut Fingerprint {
        self.frame(b't', text.len());
        self.0.update(text);
        self
    }

    /// The order of keys and of roles does not count.
    pub(crate) fn request(&mut self, request: &Request<'_>) -> &mut Fingerprint {
        self.request_with(request, request.context_entries())
    }

    /// With `context` in the place of the request's own.
    pub(crate) fn request_with(&mut self, request: &Request<'_>, context: &[Entry<'_>]) -> &mut Fingerprint {
        self.frame(b'r', request.roles().len());
        let mut roles: Vec<&str> = request.roles().iter().map(AsRef::as_ref).collect();
        roles.sort_unstable();
        for text in roles.into_iter().chain([request.agent(), request.action()]) {
            self.text(text);
        }
        self.list(request.arguments()).map(request.named_arguments()).map(context)
    }

    fn list(&mut self, items: &[Value<'_>]) -> &mut Fingerprint {
        self.frame(b'l', items.len());
        items.iter().fold(self, Fingerprint::value)
    }

    fn map(&mut self, entries: &[Entry<'_>]) -> &mut Fingerprint {
        self.frame(b'm', entries.len());
        let mut sorted: Vec<&Entry<'_>> = entries.iter().collect();
        sorted.sort_by_key(|(key, _)| key);
        sorted.into_iter().fold(self, |hash, (key, value)| hash.text(key).value(value))
    }

    fn value(&mut self, value: &Value<'_>) -> &mut Fingerprint {
        match value {
            Value::Null => {
                self.frame(b'0', 0);
                self
            }
            Value::Text(text) => self.text(text),
            Value::Number(number) => {
                self.frame(b'n', 0);
                self.text(&number.to_string())
            }
            Value::List(items) => self.list(items),
            Value::Map(entries) => self.map(entries),
        }
    }

    /// The first 64 bits.
    pub(crate) fn number(&mut self) -> i64 {
        self.0.finalize_reset().first_chunk().map_or(0, |bytes| i64::from_le_bytes(*bytes))
    }

    pub(crate) fn finish(&mut self) -> String {
        hexadecimal(&self.0.finalize_reset())
    }
}
