//! The arguments that a tool's schema marks with `x-mcp-header`, which a request repeats as `Mcp-Param-…`.

use std::collections::HashMap;
use std::sync::Mutex;

use hyper::header::HeaderName;
use serde::Deserialize;
use serde_json::Value;

use crate::lock;

/// More tools than this are not remembered.
const MAX_TOOLS: usize = 10_000;

#[derive(Clone)]
struct Mirror {
    header: HeaderName,
    /// The keys that lead to the argument.
    path: Vec<String>,
}

/// By tool, as the server has last listed them.
#[derive(Default)]
pub(super) struct Mirrors(Mutex<HashMap<String, Vec<Mirror>>>);

#[derive(Deserialize)]
struct ListAnswer {
    result: List,
}

#[derive(Deserialize)]
struct List {
    tools: Vec<Value>,
}

impl Mirrors {
    /// Takes in a message, if it is an answer to `tools/list`.
    pub(super) fn learn(&self, message: &[u8]) {
        let Ok(ListAnswer { result }) = serde_json::from_slice(message) else { return };
        let mut known = lock(&self.0);
        for tool in &result.tools {
            if let Some(name) = tool["name"].as_str()
                && (known.len() < MAX_TOOLS || known.contains_key(name))
            {
                let mut mirrors = Vec::new();
                find(&tool["inputSchema"], &mut Vec::new(), &mut mirrors);
                known.insert(name.to_owned(), mirrors);
            }
        }
    }

    pub(super) fn knows(&self, tool: &str) -> bool {
        lock(&self.0).contains_key(tool)
    }

    pub(super) fn forget(&self) {
        lock(&self.0).clear();
    }

    /// Each of the tool's headers, with the argument that it repeats. One that is missing is null.
    pub(super) fn values(&self, tool: &str, arguments: &str) -> Vec<(HeaderName, Value)> {
        let mirrors = lock(&self.0).get(tool).cloned().unwrap_or_default();
        if mirrors.is_empty() {
            return Vec::new();
        }
        let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
        let value_at = |path: &[String]| path.iter().fold(&arguments, |value, key| &value[key]).clone();
        mirrors.into_iter().map(|mirror| (mirror.header, value_at(&mirror.path))).collect()
    }
}

/// `serde_json` reads no schema that is over 128 levels deep.
fn find(schema: &Value, path: &mut Vec<String>, mirrors: &mut Vec<Mirror>) {
    for (key, property) in schema["properties"].as_object().into_iter().flatten() {
        path.push(key.clone());
        if let Some(name) = property["x-mcp-header"].as_str()
            && let Ok(header) = format!("mcp-param-{name}").parse()
        {
            mirrors.push(Mirror { header, path: path.clone() });
        }
        find(property, path, mirrors);
        path.pop();
    }
}
