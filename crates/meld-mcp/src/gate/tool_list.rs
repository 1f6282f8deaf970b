//! Leaving tools out of a list. That only saves the model a try: a call of such a tool is judged like any other.

use std::collections::BTreeMap;

use ddic_engine::Bundle;
use serde::Deserialize;
use serde_json::value::{RawValue, to_raw_value};

use super::Gate;

#[derive(Deserialize)]
struct Tool {
    name: String,
}

impl Gate {
    /// A result of `tools/list` without the tools that `rules` always forbid. `None` if it needs no change.
    pub(super) fn without_forbidden(&self, rules: &Bundle, result: &RawValue) -> Option<String> {
        let mut fields: BTreeMap<String, Box<RawValue>> = serde_json::from_str(result.get()).ok()?;
        let mut tools: Vec<Box<RawValue>> = serde_json::from_str(fields.get("tools")?.get()).ok()?;
        let count = tools.len();
        tools.retain(|tool| {
            !serde_json::from_str(tool.get())
                .is_ok_and(|Tool { name }| rules.always_forbids(&self.request(&name, Vec::new())))
        });
        if tools.len() == count {
            return None;
        }
        fields.insert("tools".to_owned(), to_raw_value(&tools).ok()?);
        // The list is now this agent's, so no shared cache may give it to another.
        if let Some(scope) = fields.get_mut("cacheScope") {
            *scope = to_raw_value("private").ok()?;
        }
        serde_json::to_string(&fields).ok()
    }
}
