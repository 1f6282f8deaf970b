//! Requests as they may be stored and shown.

use std::borrow::Cow;

use ddic_engine::{ContextReads, Entry, Pii, ReasonPart, Request, Value};
use meld_json::Json;
use serde_json::value::RawValue;

use crate::digest::{Fingerprint, sha256};
use crate::error::Result;
use crate::left_out::only_read;
use crate::screen::{mask, names_a_secret};
use crate::secrets::Secrets;

/// The audit trail keeps so many bytes of one text,
const MAX_TEXT_BYTES: usize = 1024;
/// and about so many of one request.
const MAX_REQUEST_BYTES: usize = 8 * 1024;

/// A long text's start, with the length and hash of the whole.
pub(crate) fn cut(text: Cow<'_, str>) -> Cow<'_, str> {
    if text.len() <= MAX_TEXT_BYTES {
        return text;
    }
    let start = &text[..text.floor_char_boundary(MAX_TEXT_BYTES)];
    format!("{start}[cut: {} bytes, sha256 {}]", text.len(), sha256(&[&text])).into()
}

/// serde_json refuses to keep or skip a map whose first key starts like its own marker, so the store must get none.
pub(crate) fn is_reserved_key(key: &str) -> bool {
    key.starts_with("$serde_json::private::RawValue")
}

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
    /// What is kept of the context. `None` keeps all.
    context: Option<&'hidden ContextReads>,
    /// Whether something in the copy is masked or cut.
    pub(crate) has_altered: bool,
}

impl<'hidden> Redactor<'hidden> {
    pub(crate) fn masking(hidden: Hidden<'hidden>) -> Redactor<'hidden> {
        Redactor { hidden, context: None, room: None, has_altered: false }
    }

    /// Also cuts what is large.
    pub(crate) fn cutting(hidden: Hidden<'hidden>) -> Redactor<'hidden> {
        Redactor { room: Some(MAX_REQUEST_BYTES), ..Redactor::masking(hidden) }
    }

    /// Cuts a request at about `room` bytes, if that is less than usual.
    pub(crate) fn cutting_at(hidden: Hidden<'hidden>, room: usize) -> Redactor<'hidden> {
        Redactor { room: Some(room.min(MAX_REQUEST_BYTES)), ..Redactor::masking(hidden) }
    }

    pub(crate) fn keeping(self, context: Option<&'hidden ContextReads>) -> Redactor<'hidden> {
        Redactor { context, ..self }
    }

    pub(crate) fn json(&mut self, request: &Request<'_>) -> Result<Box<RawValue>> {
        Ok(serde_json::value::to_raw_value(&Json(&self.request(request)))?)
    }

    /// The agent and its roles come from the host, and are not masked.
    pub(crate) fn request<'a>(&mut self, request: &'a Request<'_>) -> Request<'a> {
        let mut copy = Request::new(self.fit(request.agent().into()), self.text(request.action()));
        for (index, role) in request.roles().iter().enumerate() {
            if self.room == Some(0) {
                let rest = &request.roles()[index..];
                copy = copy
                    .role(self.rest(rest.len(), |_, hash| rest.iter().for_each(|role| _ = hash.text(role))));
                break;
            }
            copy = copy.role(self.fit(role.as_ref().into()));
        }
        let context = match self.context {
            None => self.map(request.context_entries()),
            Some(reads) => {
                let read = only_read(request.context_entries(), reads);
                let entries = self.map(&read).into_iter();
                entries.map(|(key, value)| (key.into_owned().into(), value.into_owned())).collect()
            }
        };
        let copy = context.into_iter().fold(copy, |copy, (key, value)| copy.context(key, value));
        let copy = self.list(request.arguments()).into_iter().fold(copy, Request::arg);
        self.map(request.named_arguments())
            .into_iter()
            .fold(copy, |copy, (key, value)| copy.named(key, value))
    }

    fn masked<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.hidden.secrets.mask(text) {
            Cow::Borrowed(text) => mask(text, self.hidden.kinds),
            Cow::Owned(text) => mask(&text, self.hidden.kinds).into_owned().into(),
        }
    }

    /// Cuts after masking, so that neither half a value nor its hash is kept.
    pub(crate) fn text<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        self.fit(self.masked(text))
    }

    /// A `:because`, with its values masked.
    pub(crate) fn reason(&mut self, parts: &[ReasonPart]) -> String {
        let texts = parts.iter().map(|part| match part {
            ReasonPart::Words(words) => words.into(),
            ReasonPart::Value(_, Some(name)) if names_a_secret(name.as_bytes()) => "[secret]".into(),
            ReasonPart::Value(text, _) => self.text(text),
        });
        texts.collect::<String>().split_whitespace().collect::<Vec<_>>().join(" ")
    }

    fn fit<'a>(&mut self, text: Cow<'a, str>) -> Cow<'a, str> {
        let text = if self.room.is_some() { cut(text) } else { text };
        self.has_altered |= matches!(text, Cow::Owned(_));
        self.spend(text.len());
        text
    }

    fn spend(&mut self, bytes: usize) {
        self.room = self.room.map(|room| room.saturating_sub(bytes + 4));
    }

    /// Stands for what there is no room for. That is hashed as it is masked, and never copied.
    fn rest(&mut self, count: usize, write: impl FnOnce(&Redactor<'_>, &mut Fingerprint)) -> String {
        self.has_altered = true;
        let mut hash = Fingerprint::default();
        write(self, &mut hash);
        format!("[cut: {count} more, sha256 {}]", hash.finish())
    }

    fn hash_list(&self, items: &[Value<'_>], hash: &mut Fingerprint) {
        hash.frame(b'l', items.len());
        items.iter().for_each(|item| self.hash_value(item, hash));
    }

    fn hash_map(&self, entries: &[Entry<'_>], hash: &mut Fingerprint) {
        hash.frame(b'm', entries.len());
        for (key, value) in entries {
            hash.text(&self.masked(key));
            self.hash_value(if is_secret(key, value) { &Value::Null } else { value }, hash);
        }
    }

    fn hash_value(&self, value: &Value<'_>, hash: &mut Fingerprint) {
        match value {
            Value::Null => hash.frame(b'0', 0),
            Value::Text(text) => _ = hash.text(&self.masked(text)),
            Value::Number(number) => _ = hash.text(&self.masked(&number.to_string())),
            Value::List(items) => self.hash_list(items, hash),
            Value::Map(entries) => self.hash_map(entries, hash),
        }
    }

    fn list<'a>(&mut self, items: &'a [Value<'_>]) -> Vec<Value<'a>> {
        let mut copy = Vec::new();
        for (index, item) in items.iter().enumerate() {
            if self.room == Some(0) {
                let rest = &items[index..];
                copy.push(self.rest(rest.len(), |redactor, hash| redactor.hash_list(rest, hash)).into());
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
                    self.rest(rest.len(), |redactor, hash| redactor.hash_map(rest, hash)).into(),
                ));
                break;
            }
            let is_secret = is_secret(key, value);
            self.has_altered |= is_secret;
            let key = match self.text(key) {
                // Two masked keys must not become one.
                Cow::Owned(masked) => format!("{masked} #{}", index + 1).into(),
                same => same,
            };
            let is_reserved = is_reserved_key(&key);
            self.has_altered |= is_reserved;
            let key = if is_reserved { format!("[{key}] #{}", index + 1).into() } else { key };
            copy.push((key, if is_secret { "[secret]".into() } else { self.value(value) }));
        }
        copy
    }

    pub(crate) fn value<'a>(&mut self, value: &'a Value<'_>) -> Value<'a> {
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

fn is_secret(key: &str, value: &Value<'_>) -> bool {
    matches!(value, Value::Text(_) | Value::Number(_)) && names_a_secret(key.as_bytes())
}
