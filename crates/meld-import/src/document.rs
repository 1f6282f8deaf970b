//! From the bytes of a saved file to its tools.

use meld_syntax::Sources;
use serde_json::Value;

use crate::error::Error;
use crate::tool::Tools;
use crate::{openapi, tool_list};

/// The size of the largest file, and of all that a server may say: 64 MiB.
pub const MAX_BYTES: usize = 64 << 20;
/// The same as serde_json's.
const MAX_DEPTH: usize = 128;
const MAX_YAML_VALUES: usize = 5_000_000;

/// How a file is written.
#[derive(Clone, Copy)]
pub enum Syntax {
    /// JSON.
    Json,
    /// YAML 1.2.
    Yaml,
}

/// Reads an OpenAPI document, or a list of tools as MCP, OpenAI or Anthropic write them.
pub fn read_document(bytes: Vec<u8>, syntax: Syntax) -> Result<Tools, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error::input(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let mut sources = Sources::default();
    let file = sources.add_bytes("", bytes).map_err(|fault| Error::Input(fault.message))?;
    let text = sources.get(file).text();
    let document = match syntax {
        Syntax::Json => serde_json::from_str(text).map_err(|error| format!("it is not valid JSON: {error}")),
        Syntax::Yaml => read_yaml(text).map_err(|error| format!("it is not valid YAML: {error}")),
    };
    let document: Value = document.map_err(Error::Input)?;
    if document.get("openapi").or(document.get("swagger")).is_some() {
        openapi::read(&document)
    } else {
        tool_list::read(&document)
    }
}

fn read_yaml(text: &str) -> Result<Value, serde_saphyr::Error> {
    let options = serde_saphyr::options! {
        // An enum of countries has `NO`.
        strict_booleans: true,
        with_snippet: false,
        non_finite_float_policy: serde_saphyr::options::NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_YAML_VALUES,
            max_events: 2 * MAX_YAML_VALUES,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options)
}
