//! The messages of OpenAI's Chat Completions and of Anthropic's Messages. They do not clash, so one reader takes both.

use serde_json::json;
use serde_json::value::RawValue;

use crate::json::{self, Object, Result};
use crate::step::{Call, Step, Tool, ok_if};

pub(super) fn steps(message: &Object<'_>) -> Result<Vec<Step>> {
    let role = message.text("role")?;
    let content = message.get("content");
    let mut steps = Vec::new();
    match &*role {
        "system" | "developer" => {}
        // The older `function` names its call by the function.
        "tool" | "function" => steps.push(Step::End {
            id: message.text(if role == "tool" { "tool_call_id" } else { "name" })?,
            status: message.flag("is_error")?.map(|is_error| ok_if(!is_error)),
            result: content.and_then(json::result),
        }),
        "user" => {
            let content = message.require("content")?;
            steps = blocks(content)?;
            let texts = json::texts(content)?;
            if !texts.is_empty() {
                steps.push(Step::Says(texts.join("\n")));
            }
        }
        "assistant" => {
            if let Some(key) = foreign_key(message) {
                return Err(format!(
                    "`{key}` may hold calls, but is of neither OpenAI's nor Anthropic's format"
                ));
            }
            steps = content.map_or(Ok(Vec::new()), blocks)?;
            for call in message.list("tool_calls")? {
                let call = Object::read(call)?;
                let tool = if call.has("custom") {
                    custom(&call.object("custom")?)
                } else {
                    function(&call.object("function")?)
                };
                steps.push(Step::Call { id: call.word("id"), call: Call::Tool(tool?) });
            }
            if message.has("function_call") {
                let tool = function(&message.object("function_call")?)?;
                steps.push(Step::Call { id: tool.name.clone(), call: Call::Tool(tool) });
            }
        }
        _ => return Err(format!("unknown role `{role}`")),
    }
    Ok(steps)
}

/// A list in which another API keeps its calls.
fn foreign_key<'a>(message: &'a Object<'_>) -> Option<&'a String> {
    let may_hold_calls =
        |key: &str| key != "tool_calls" && (key == "parts" || key.to_lowercase().contains("tool"));
    message.0.keys().find(|key| may_hold_calls(key) && message.list(key).is_ok_and(|items| !items.is_empty()))
}

/// The API gives the arguments as JSON within a text. Some logs have them as they are.
pub(super) fn function(call: &Object<'_>) -> Result<Tool> {
    let arguments =
        call.find::<String>("arguments").or_else(|| Some(call.get("arguments")?.get().to_owned()));
    let arguments = arguments.filter(|text| !text.trim().is_empty());
    Ok(Tool::new(call.text("name")?, arguments.as_deref().unwrap_or("{}")))
}

/// A tool that takes free text.
pub(super) fn custom(call: &Object<'_>) -> Result<Tool> {
    Ok(Tool::new(call.text("name")?, json!({ "input": call.text("input")? })))
}

/// The calls and results among Anthropic's blocks.
pub(super) fn blocks(content: &RawValue) -> Result<Vec<Step>> {
    if content.get().starts_with('"') {
        return Ok(Vec::new());
    }
    let mut steps = Vec::new();
    for block in json::items(content).ok_or("`content` must be text or a list")? {
        let block = Object::read(block)?;
        let kind = block.text("type")?;
        if kind.ends_with("tool_use") {
            let tool = Tool::new(block.text("name")?, block.require("input")?);
            let tool = Tool { server: block.find("server_name"), ..tool };
            steps.push(Step::Call { id: block.text("id")?, call: Call::Tool(tool) });
        } else if kind.ends_with("tool_result") {
            // A tool that runs at Anthropic has a kind of content for its errors.
            let has_error =
                block.find::<Object<'_>>("content").is_some_and(|it| it.word("type").ends_with("_error"));
            steps.push(Step::End {
                id: block.text("tool_use_id")?,
                status: Some(ok_if(block.flag("is_error")? != Some(true) && !has_error)),
                result: block.get("content").and_then(json::result),
            });
        } else if ["tool", "call"].iter().any(|word| kind.contains(word)) {
            return Err(format!("unknown kind of content `{kind}`"));
        }
    }
    Ok(steps)
}
