//! Picking values out of other programs' JSON. What is not asked for stays text, so numbers keep their digits.

use std::collections::BTreeMap;
use std::fmt;

use ddic_engine::Value;
use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

/// The error says what is wrong with a line.
pub(crate) type Result<T> = std::result::Result<T, String>;

/// A JSON object. A key with null counts as left out, since SDKs write all the keys that they know.
pub(crate) struct Object<'a>(pub(crate) BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub(crate) fn read(value: &'a RawValue) -> Result<Object<'a>> {
        if !value.get().starts_with('{') {
            return Err("there must be a JSON object here".to_owned());
        }
        serde_json::from_str(value.get()).map_err(|error| cause(&error))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&'a RawValue> {
        self.0.get(key).copied().filter(|value| value.get() != "null")
    }

    pub(crate) fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    pub(crate) fn require(&self, key: &str) -> Result<&'a RawValue> {
        self.get(key).ok_or_else(|| format!("the key `{key}` is missing"))
    }

    /// The value, if it is there and of this kind.
    pub(crate) fn find<T: Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.get(key)?.get()).ok()
    }

    /// The text under a key, or an empty one.
    pub(crate) fn word(&self, key: &str) -> String {
        self.find(key).unwrap_or_default()
    }

    pub(crate) fn text(&self, key: &str) -> Result<String> {
        serde_json::from_str(self.require(key)?.get()).map_err(|_| format!("`{key}` must be valid text"))
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>> {
        let read = |_| self.find(key).ok_or_else(|| format!("`{key}` must be true or false"));
        self.get(key).map(read).transpose()
    }

    pub(crate) fn object(&self, key: &str) -> Result<Object<'a>> {
        Object::read(self.require(key)?).map_err(|problem| format!("in `{key}`, {problem}"))
    }

    /// The items under a key, which may be left out.
    pub(crate) fn list(&self, key: &str) -> Result<Vec<&'a RawValue>> {
        self.get(key)
            .map_or(Ok(Vec::new()), |list| items(list).ok_or_else(|| format!("`{key}` must be a list")))
    }
}

impl<'a> Deserialize<'a> for Object<'a> {
    fn deserialize<D: Deserializer<'a>>(input: D) -> std::result::Result<Object<'a>, D::Error> {
        input.deserialize_map(Object(BTreeMap::new()))
    }
}

impl<'a> Visitor<'a> for Object<'a> {
    type Value = Object<'a>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> std::result::Result<Object<'a>, A::Error> {
        while let Some((key, value)) = entries.next_entry::<String, _>()? {
            if self.0.contains_key(&key) {
                return Err(de::Error::custom(format_args!("the key `{key}` is given twice")));
            }
            self.0.insert(key, value);
        }
        Ok(self)
    }
}

pub(crate) fn items(value: &RawValue) -> Option<Vec<&RawValue>> {
    serde_json::from_str(value.get()).ok()
}

/// An error without its place, which is counted from the start of a value and not of the file.
pub(crate) fn cause(error: &impl fmt::Display) -> String {
    let message = error.to_string();
    message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause).to_owned()
}

pub(crate) fn value(json: &str) -> Result<Value<'static>> {
    meld_json::read_value(json.as_bytes()).map(Value::into_owned).map_err(|error| cause(&error))
}

/// The texts of a message's content, which is a text or a list of parts.
pub(crate) fn texts(content: &RawValue) -> Result<Vec<String>> {
    let Some(parts) = items(content) else {
        let text =
            serde_json::from_str(content.get()).map_err(|_| "`content` must be valid text or a list")?;
        return Ok(vec![text]);
    };
    let mut texts = Vec::new();
    for part in parts {
        let part = Object::read(part)?;
        if is_text(&part) {
            texts.push(part.text("text")?);
        }
    }
    Ok(texts)
}

fn is_text(part: &Object<'_>) -> bool {
    ["text", "input_text", "output_text"].contains(&&*part.word("type"))
}

/// What a tool gave, as the rules see it. `None` is unknown.
pub(crate) fn result(content: &RawValue) -> Option<Value<'static>> {
    let is_part = |item: &&RawValue| Object::read(item).is_ok_and(|part| is_text(&part));
    if !content.get().starts_with('"') && !items(content).is_some_and(|items| items.iter().any(is_part)) {
        return value(content.get()).ok();
    }
    meld_json::read_tool_text(&texts(content).ok()?.join("\n"))
}

/// An object's JSON, with one more entry as it is written.
pub(crate) fn with_entry(object: &serde_json::Value, key: &str, value: &RawValue) -> Result<String> {
    let others = serde_json::value::to_raw_value(object).map_err(|error| error.to_string())?;
    let mut entries = Object::read(&others)?.0;
    entries.insert(key.to_owned(), value);
    serde_json::to_string(&entries).map_err(|error| error.to_string())
}
