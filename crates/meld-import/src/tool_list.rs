//! Lists of tools, as MCP, OpenAI and Anthropic write them.

use serde_json::Value;

use crate::error::Error;
use crate::schema::{Schemas, Steps, items};
use crate::tool::{Tool, Tools, sha256};

/// Where MCP, Anthropic and OpenAI keep a tool's schema.
const SCHEMA_KEYS: [&str; 3] = ["inputSchema", "input_schema", "parameters"];

/// Reads a bare list, or one within a request to a model or the answer to `tools/list`.
pub(crate) fn read(document: &Value) -> Result<Tools, Error> {
    let holder = document.get("result").unwrap_or(document);
    let Some(list) = [holder, &holder["tools"], &holder["functions"]].into_iter().find_map(Value::as_array)
    else {
        return Err(Error::input("it is no OpenAPI document, no list of tools, and has no list `tools`"));
    };
    if holder["nextCursor"].as_str().is_some_and(|cursor| !cursor.is_empty()) {
        return Err(Error::input("it has a `nextCursor`, so it is only one page of the server's tools"));
    }
    Tools::from_list(list)
}

impl Tools {
    /// Reads each item as one tool.
    pub(crate) fn from_list(list: &[Value]) -> Result<Tools, Error> {
        let (mut tools, steps) = (Tools::default(), Steps::default());
        for (number, item) in (1..).zip(list) {
            // OpenAI calls the tools of a namespace by their own names.
            let is_namespace = item["type"] == "namespace";
            for item in if is_namespace { items(&item["tools"]) } else { std::slice::from_ref(item) } {
                add(&mut tools, number, item, &steps)?;
            }
        }
        tools.finish()
    }
}

fn add(tools: &mut Tools, number: usize, item: &Value, steps: &Steps) -> Result<(), Error> {
    // OpenAI's Chat Completions wrap a tool in the name of its type.
    let kind = item["type"].as_str();
    let item = kind.and_then(|kind| item.get(kind)).filter(|inner| inner.is_object()).unwrap_or(item);
    let (name, mut definition) = match (item["name"].as_str(), item.as_object(), kind) {
        (Some(name), Some(definition), _) => (name, definition.clone()),
        (None, _, Some(kind)) if !matches!(kind, "function" | "custom") => {
            return tools.leave_out(kind, "it is built into the model's provider, and has no name");
        }
        _ => return Err(Error::input(format!("tool number {number} has no `name`"))),
    };
    // The description is compared by itself. The others are for the host, and no model reads them.
    definition.retain(|key, value| match key.as_str() {
        "description" => !value.is_string(),
        other => !matches!(other, "_meta" | "cache_control"),
    });
    let mut tool = Tool {
        name: name.to_owned(),
        description: item["description"].as_str().unwrap_or_default().to_owned(),
        is_read_only: item["annotations"]["readOnlyHint"] == true,
        sha256: sha256(&Value::Object(definition).to_string()),
        ..Tool::default()
    };
    if let Some(root) = SCHEMA_KEYS.iter().map(|key| &item[key]).find(|schema| !schema.is_null()) {
        if !root.is_object() {
            return Err(Error::input(format!("the schema of tool number {number} is not a JSON object")));
        }
        Schemas { root, steps }.add_properties(root, &mut tool)?;
    }
    tools.add(tool)
}
