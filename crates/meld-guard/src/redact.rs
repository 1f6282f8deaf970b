//! Requests as they may be stored and shown.

use std::borrow::Cow;

use ddic_engine::{Entry, Pii, Request, Value};
use meld_json::Json;
use serde_json::value::RawValue;

use crate::conceal::Secrets;
use crate::digest::sha256;
use crate::error::Result;
use crate::screen::{mask, names_a_secret};

/// The audit trail keeps so many bytes of one text,
const LONGEST_TEXT: usize = 1024;
/// and about so many of one request.
const LONGEST_REQUEST: usize = 8 * 1024;

/// What is masked, beside all that looks like a credential.
#[derive(Clone, Copy)]
pub(crate) struct Hidden<'a> {
    pub(crate) kinds: &'a [Pii],
    pub(crate) secrets: &'a Secrets,
}

/// Makes a copy of one request.
pub(crate) struct Redactor<'hidden> {
    hidden: Hidden<'hidden>,
    /// How many more bytes may be kept. `None` keeps all.
    room: Option<usize>,
    /// Whether the copy differs from the request.
    pub(crate) has_altered: bool,
}

impl<'hidden> Redactor<'hidden> {
    pub(crate) fn masking(hidden: Hidden<'hidden>) -> Redactor<'hidden> {
        Redactor { hidden, room: None, has_altered: false }
    }

    /// Also cuts what is large.
    pub(crate) fn cutting(hidden: Hidden<'hidden>) -> Redactor<'hidden> {
        Redactor { room: Some(LONGEST_REQUEST), ..Redactor::masking(hidden) }
    }

    pub(crate) fn json(&mut self, request: &Request<'_>) -> Result<Box<RawValue>> {
        Ok(serde_json::value::to_raw_value(&Json(&self.request(request)))?)
    }

    /// The agent and its roles come from the host, and are kept as they are.
    pub(crate) fn request<'a>(&mut self, request: &'a Request<'_>) -> Request<'a> {
        let copy = Request::new(request.agent(), self.text(request.action()));
        let copy = request.roles().iter().fold(copy, |copy, role| copy.role(role.as_ref()));
        let context = self.map(request.context_entries());
        let copy = context.into_iter().fold(copy, |copy, (key, value)| copy.context(key, value));
        let copy = self.list(request.arguments()).into_iter().fold(copy, Request::arg);
        self.map(request.named_arguments())
            .into_iter()
            .fold(copy, |copy, (key, value)| copy.named(key, value))
    }

    /// Cuts after masking, so that neither half a value nor its hash is kept.
    fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let mut text = match self.hidden.secrets.mask(text) {
            Cow::Borrowed(text) => mask(text, self.hidden.kinds),
            Cow::Owned(text) => mask(&text, self.hidden.kinds).into_owned().into(),
        };
        if self.room.is_some() && text.len() > LONGEST_TEXT {
            let start = &text[..text.floor_char_boundary(LONGEST_TEXT)];
            text = format!("{start}[cut: {} bytes, sha256 {}]", text.len(), sha256(&[&text])).into();
        }
        self.has_altered |= matches!(text, Cow::Owned(_));
        self.spend(text.len());
        text
    }

    fn spend(&mut self, bytes: usize) {
        self.room = self.room.map(|room| room.saturating_sub(bytes + 4));
    }

    /// Stands for what there is no room for.
    fn rest(&mut self, count: usize, copy: impl FnOnce(&mut Redactor<'_>) -> String) -> Value<'static> {
        self.has_altered = true;
        format!("[cut: {count} more, sha256 {}]", sha256(&[&copy(&mut Redactor::masking(self.hidden))]))
            .into()
    }

    fn list<'a>(&mut self, items: &'a [Value<'_>]) -> Vec<Value<'a>> {
        let mut copy = Vec::new();
        for (index, item) in items.iter().enumerate() {
            if self.room == Some(0) {
                let rest = &items[index..];
                copy.push(self.rest(rest.len(), |whole| Value::List(whole.list(rest)).to_string()));
                break;
            }
            copy.push(self.value(item));
        }
        copy
    }

    fn map<'a>(&mut self, entries: &'a [Entry<'_>]) -> Vec<Entry<'a>> {
        let mut copy = Vec::new();
        for (index, (key, value)) in entries.iter().enumerate() {
            if self.room == Some(0) {
                let rest = &entries[index..];
                copy.push((
                    "[cut]".into(),
                    self.rest(rest.len(), |whole| Value::Map(whole.map(rest)).to_string()),
                ));
                break;
            }
            let is_secret =
                matches!(value, Value::Text(_) | Value::Number(_)) && names_a_secret(key.as_bytes());
            self.has_altered |= is_secret;
            let key = match self.text(key) {
                // Two masked keys must not become one.
                Cow::Owned(masked) => format!("{masked} #{}", index + 1).into(),
                same => same,
            };
            copy.push((key, if is_secret { "[secret]".into() } else { self.value(value) }));
        }
        copy
    }

    fn value<'a>(&mut self, value: &'a Value<'_>) -> Value<'a> {
        self.spend(0);
        match value {
            Value::Null => Value::Null,
            Value::Text(text) => Value::Text(self.text(text)),
            Value::Number(number) => match self.text(&number.to_string()) {
                Cow::Owned(masked) => masked.into(),
                Cow::Borrowed(_) => Value::Number(*number),
            },
            Value::List(items) => Value::List(self.list(items)),
            Value::Map(entries) => Value::Map(self.map(entries)),
        }
    }
}
