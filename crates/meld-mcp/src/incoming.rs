//! What a client has sent: one message, or a batch of them.

use serde_json::value::RawValue;

use crate::error::Invalid;
use crate::message::{INVALID_REQUEST, Id, Object, PARSE_ERROR, fold};

pub(crate) const TOOL_CALL: &str = "tools/call";
pub(crate) const TOOL_LIST: &str = "tools/list";
pub(crate) const RESOURCE_READ: &str = "resources/read";
pub(crate) const PROMPT_GET: &str = "prompts/get";
pub(crate) const INITIALIZE: &str = "initialize";
/// It stays open for as long as the client wants notifications.
pub(crate) const SUBSCRIPTION: &str = "subscriptions/listen";

pub(crate) struct Incoming<'a> {
    json: &'a RawValue,
    pub(crate) messages: Vec<Message<'a>>,
    is_batch: bool,
}

pub(crate) struct Unreadable {
    pub(crate) id: Option<Id>,
    pub(crate) code: i32,
    pub(crate) cause: Invalid,
}

pub(crate) struct Message<'a> {
    id: Option<Id>,
    pub(crate) method: Option<String>,
    pub(crate) parameters: Option<&'a RawValue>,
}

impl<'a> Incoming<'a> {
    /// A method that a lenient server might take for one of the `judged` is an error.
    pub(crate) fn read(text: &'a [u8], judged: &[&'static str]) -> Result<Incoming<'a>, Unreadable> {
        let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text).trim_ascii();
        let json = if text.len() > meld_json::MAX_BYTES {
            Err(meld_json::Error::too_large().into())
        } else {
            serde_json::from_slice::<&RawValue>(text).map_err(Invalid::NotJson)
        };
        let json = json.map_err(|cause| Unreadable { id: None, code: PARSE_ERROR, cause })?;
        let batch: Option<Vec<&RawValue>> = serde_json::from_str(json.get()).ok();
        let is_batch = batch.is_some();
        let messages = batch.unwrap_or(vec![json]).into_iter().map(|json| Message::read(json, judged));
        match messages.collect() {
            Ok(messages) => Ok(Incoming { json, messages, is_batch }),
            Err(cause) => {
                let id = Object::read(json).ok().and_then(|object| Id::read(object.get("id").ok()??).ok());
                Err(Unreadable { id, code: INVALID_REQUEST, cause })
            }
        }
    }

    /// The message, unless this is a batch.
    pub(crate) fn single(&self) -> Option<&Message<'a>> {
        self.messages.first().filter(|_| !self.is_batch)
    }

    pub(crate) fn request_ids(&self) -> Vec<Id> {
        self.messages.iter().filter_map(Message::request_id).cloned().collect()
    }

    /// What the server gets.
    pub(crate) fn text(&self) -> String {
        // In JSON a bare CR is white space. To many servers it ends a line, and what follows is a new message.
        self.json.get().replace(['\r', '\n'], " ")
    }
}

impl<'a> Message<'a> {
    fn read(json: &'a RawValue, judged: &[&'static str]) -> Result<Message<'a>, Invalid> {
        let object = Object::read(json)?;
        let method = object.text("method")?;
        if let Some(written) = &method {
            let plain = fold(written.split('\0').next().unwrap_or_default().trim());
            if let Some(meant) = judged.iter().find(|meant| **meant == plain && *meant != written) {
                return Err(Invalid::MisspeltMethod(meant));
            }
        }
        let id = object.get("id")?.map(Id::read).transpose()?;
        Ok(Message { id, method, parameters: object.get("params")? })
    }

    pub(crate) fn is(&self, method: &str) -> bool {
        self.method.as_deref() == Some(method)
    }

    /// A message without a method is the client's answer to the server.
    pub(crate) fn request_id(&self) -> Option<&Id> {
        self.method.as_ref().and(self.id.as_ref())
    }

    /// `None` also if it cannot be read beyond doubt.
    pub(crate) fn parameter(&self, key: &'static str) -> Option<&'a RawValue> {
        Object::read(self.parameters?).ok()?.get(key).ok()?
    }

    /// The request that it takes back.
    pub(crate) fn cancelled(&self) -> Option<Id> {
        if self.is("notifications/cancelled") { Id::read(self.parameter("requestId")?).ok() } else { None }
    }
}
