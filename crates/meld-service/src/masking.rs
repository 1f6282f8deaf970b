//! Masking secrets in JSON that was stored by a process that may not have known them.

use meld_guard::Secrets;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// Masks each text and key. JSON with nothing to mask keeps its very digits.
pub(crate) fn masked_json(json: Box<RawValue>, secrets: &Secrets) -> serde_json::Result<Box<RawValue>> {
    let value: Value = serde_json::from_str(json.get())?;
    let masked = mask(&value, secrets);
    if masked == value { Ok(json) } else { to_raw_value(&masked) }
}

/// The same for a tree, whose depth is bounded where it is read or made.
pub(crate) fn mask(value: &Value, secrets: &Secrets) -> Value {
    match value {
        Value::String(text) => secrets.mask(text).into(),
        Value::Array(items) => items.iter().map(|item| mask(item, secrets)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, item)| (secrets.mask(key), mask(item, secrets))).collect()
        }
        _ => value.clone(),
    }
}
