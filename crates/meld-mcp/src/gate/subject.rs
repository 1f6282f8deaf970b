//! The action and the arguments by which rules know a request.

use ddic_engine::{Entry, Value};
use percent_encoding::percent_decode_str;
use serde_json::json;
use serde_json::value::RawValue;
use url::Url;

use crate::error::Invalid;
use crate::incoming::{RESOURCE_READ, TOOL_CALL};
use crate::message::Object;

/// A tool's name is its action. Any other method is an action itself.
pub(super) fn action(
    method: &str,
    parameters: &Object<'_>,
    judged: &[&'static str],
) -> Result<String, Invalid> {
    if method != TOOL_CALL {
        return Ok(method.to_owned());
    }
    let tool = required(parameters, "name")?;
    match judged.iter().find(|other| **other != TOOL_CALL && **other == tool) {
        Some(other) => Err(Invalid::ReservedName(other)),
        None => Ok(tool),
    }
}

/// The named arguments, as a JSON object.
pub(super) fn arguments(method: &str, parameters: &Object<'_>) -> Result<String, Invalid> {
    if method == RESOURCE_READ {
        return Ok(json!({ "uri": required(parameters, "uri")? }).to_string());
    }
    let arguments = parameters.get("arguments")?.map_or("{}", RawValue::get);
    if method == TOOL_CALL {
        return Ok(arguments.to_owned());
    }
    if !arguments.starts_with('{') {
        return Err(Invalid::Arguments);
    }
    Ok(format!(r#"{{"name":{},"arguments":{arguments}}}"#, json!(required(parameters, "name")?)))
}

/// The arguments again, for each other way in which a server may read a resource's address. Some parse it as a
/// URL, which drops `..` and tabs and lowers the scheme, and some decode `%73` to `s`.
pub(super) fn other_spellings(
    method: &str,
    parameters: &Object<'_>,
) -> Result<Vec<Vec<Entry<'static>>>, Invalid> {
    if method != RESOURCE_READ {
        return Ok(Vec::new());
    }
    let written = required(parameters, "uri")?;
    let parsed = |uri: &str| Url::parse(uri).map_or_else(|_| uri.to_owned(), String::from);
    let decoded = |uri: &str| percent_decode_str(uri).decode_utf8_lossy().into_owned();
    let mut spellings = vec![
        parsed(&written),
        decoded(&written),
        decoded(&parsed(&written)),
        decoded(&parsed(&decoded(&written))),
    ];
    spellings.sort_unstable();
    spellings.dedup();
    spellings.retain(|uri| *uri != written);
    Ok(spellings.into_iter().map(|uri| vec![("uri".into(), Value::Text(uri.into()))]).collect())
}

fn required(parameters: &Object<'_>, key: &'static str) -> Result<String, Invalid> {
    parameters.text(key)?.ok_or(Invalid::Missing(key))
}
