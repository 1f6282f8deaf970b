//! What a JSON Schema says of parameters. References may form circles, so nothing here recurses.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use ddic_engine::normalize;
use percent_encoding::percent_decode_str;
use serde_json::Value;

use crate::error::{Error, abridged};
use crate::tool::{ANY, Kind, MAX_ENUM_VALUES, TEXT, Tool, is_writable};

/// References let a small document stand for a vast one.
const MAX_STEPS: usize = 10_000_000;
const COMBINATIONS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

/// The work done for one document.
#[derive(Default)]
pub(crate) struct Steps(Cell<usize>);

impl Steps {
    pub(crate) fn take(&self, count: usize) -> Result<(), Error> {
        self.0.set(self.0.get() + count);
        if self.0.get() > MAX_STEPS {
            return Err(Error::input(format!("with its references followed, it has over {MAX_STEPS} parts")));
        }
        Ok(())
    }

    /// Counts a text that is about to be copied or hashed.
    pub(crate) fn take_text(&self, text: &str) -> Result<(), Error> {
        self.take(1 + text.len() / 32)
    }
}

/// The schemas within one `root`, which is where their references start.
#[derive(Clone, Copy)]
pub(crate) struct Schemas<'a> {
    pub(crate) root: &'a Value,
    pub(crate) steps: &'a Steps,
}

/// The items of a list, or none for any other value.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl<'a> Schemas<'a> {
    /// What a `$ref` names. Other files and addresses are never opened.
    pub(crate) fn target(self, reference: &str) -> Option<&'a Value> {
        self.root.pointer(&percent_decode_str(reference.strip_prefix('#')?).decode_utf8().ok()?)
    }

    /// The `schemas`, with all that they refer to or are combined of.
    fn parts(self, schemas: &[&'a Value], tool: &mut Tool) -> Result<Vec<&'a Value>, Error> {
        let (mut parts, mut seen) = (schemas.to_vec(), HashSet::new());
        let mut next = 0;
        while let Some(&part) = parts.get(next) {
            next += 1;
            self.steps.take(1)?;
            parts.extend(COMBINATIONS.iter().flat_map(|key| items(&part[key])));
            let Some(reference) = part["$ref"].as_str() else { continue };
            self.steps.take_text(reference)?;
            match self.target(reference) {
                Some(target) if seen.insert(std::ptr::from_ref(target)) => parts.push(target),
                Some(_) => {}
                None => {
                    tool.notes
                        .insert(format!("the reference `{}` was not followed", abridged(reference, 60)));
                }
            }
        }
        Ok(parts)
    }

    /// Makes each property of an object a parameter. Gives whether there was any.
    pub(crate) fn add_properties(self, schema: &'a Value, tool: &mut Tool) -> Result<bool, Error> {
        let parts = self.parts(&[schema], tool)?;
        let mut properties: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
        for (name, property) in parts.iter().filter_map(|part| part["properties"].as_object()).flatten() {
            self.steps.take_text(name)?;
            properties.entry(name).or_default().push(property);
        }
        let has_any = !properties.is_empty();
        for required in parts.iter().flat_map(|part| items(&part["required"])).filter_map(Value::as_str) {
            self.steps.take_text(required)?;
            if let Some(schemas) = properties.remove(required) {
                self.add_parameter(required, &schemas, tool)?;
            }
        }
        properties.into_iter().try_for_each(|(name, schemas)| self.add_parameter(name, &schemas, tool))?;
        Ok(has_any)
    }

    /// Adds a parameter that takes what one of `schemas` describes.
    pub(crate) fn add_parameter(
        self,
        name: &str,
        schemas: &[&'a Value],
        tool: &mut Tool,
    ) -> Result<(), Error> {
        // The tool compares its name with each earlier one.
        self.steps.take(1 + tool.parameters.len() / 32)?;
        let kind = match self.kind(schemas, tool)? {
            Kind::Plain("Text" | "List") if is_path(name) => Kind::Plain("Path"),
            kind => kind,
        };
        tool.add_parameter(name, kind)
    }

    fn kind(self, schemas: &[&'a Value], tool: &mut Tool) -> Result<Kind, Error> {
        let (mut types, mut values, mut takes_other_text) = (BTreeSet::new(), BTreeSet::new(), false);
        for part in self.parts(schemas, tool)? {
            let listed: Vec<&Value> = items(&part["enum"]).iter().chain(part.get("const")).collect();
            let named = items(&part["type"]).iter().chain([&part["type"]]).filter_map(Value::as_str);
            let named: Vec<&str> = named.collect();
            self.steps.take(listed.len() + named.len())?;
            let is_last = COMBINATIONS.iter().chain(&["$ref"]).all(|key| part.get(key).is_none());
            takes_other_text |= is_last && listed.is_empty() && named.contains(&"string");
            for name in named.into_iter().filter(|&name| name != "null") {
                types.insert(type_named(name).unwrap_or_else(|| {
                    tool.notes.insert(format!("JSON Schema has no type `{}`", abridged(name, 60)));
                    "Any"
                }));
            }
            types.extend(listed.iter().copied().filter_map(type_of));
            types.extend(part.get("properties").map(|_| "Map"));
            for value in listed.into_iter().filter_map(Value::as_str) {
                self.steps.take_text(value)?;
                values.insert(normalize(value).into_owned());
            }
        }
        // A value that is left out is no known member, so a prohibition is in doubt for it.
        values.retain(|value| is_writable(value));
        Ok(match Vec::from_iter(types)[..] {
            ["Text"] if takes_other_text || values.is_empty() || values.len() > MAX_ENUM_VALUES => TEXT,
            ["Text"] => Kind::Enum(values),
            [only] => Kind::Plain(only),
            _ => ANY,
        })
    }
}

fn type_named(name: &str) -> Option<&'static str> {
    match name {
        "string" => Some("Text"),
        "number" | "integer" => Some("Number"),
        "boolean" => Some("Boolean"),
        "array" => Some("List"),
        "object" => Some("Map"),
        _ => None,
    }
}

/// Null has no type: rules take it for an absent value.
fn type_of(value: &Value) -> Option<&'static str> {
    match value {
        Value::Null => None,
        Value::String(_) => Some("Text"),
        Value::Number(_) => Some("Number"),
        Value::Bool(_) => Some("Boolean"),
        Value::Array(_) => Some("List"),
        Value::Object(_) => Some("Map"),
    }
}

/// A schema cannot say that a text is a file's path, so only the plainest names are taken for that.
fn is_path(name: &str) -> bool {
    let name = name.to_lowercase().replace(['_', '-'], "");
    matches!(name.as_str(), "path" | "paths" | "filepath" | "filepaths")
}
