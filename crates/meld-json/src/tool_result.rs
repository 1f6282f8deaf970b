//! The result of an MCP tool, as rules see it.

use ddic_engine::{Status, Value};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::read_value;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<'a> {
    is_error: Option<bool>,
    #[serde(borrow)]
    structured_content: Option<&'a RawValue>,
    #[serde(default)]
    content: Vec<Block>,
}

#[derive(Deserialize)]
struct Block {
    text: Option<String>,
}

/// How a tool ended, and its `structuredContent` or else its text. Whatever cannot be read is unknown.
pub fn read_tool_result(json: &[u8]) -> (Status, Option<Value<'static>>) {
    let Ok(result) = serde_json::from_slice::<ToolResult<'_>>(json) else { return (Status::Unknown, None) };
    let status = if result.is_error == Some(true) { Status::Failed } else { Status::Ok };
    if let Some(structured) = result.structured_content {
        return (status, read_value(structured.get().as_bytes()).ok().map(Value::into_owned));
    }
    let texts: Vec<String> = result.content.into_iter().filter_map(|block| block.text).collect();
    (status, if texts.is_empty() { None } else { read_tool_text(&texts.join("\n")) })
}

/// A tool's text, read as JSON if it is an object or a list. `None` for JSON that cannot be read exactly.
pub fn read_tool_text(text: &str) -> Option<Value<'static>> {
    if text.trim_start().starts_with(['{', '[']) && serde_json::from_str::<&RawValue>(text).is_ok() {
        return read_value(text.as_bytes()).ok().map(Value::into_owned);
    }
    Some(text.to_owned().into())
}
