//! A stored request's arguments, by name.

use std::fmt;

use ddic_engine::Bundle;
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::value::RawValue;

use crate::error::Result;

#[derive(Debug, Serialize)]
pub(super) struct Argument {
    pub(super) name: Option<String>,
    pub(super) value: Box<RawValue>,
}

/// A list or an object. Its order stays, and so does each number's spelling.
#[derive(Default)]
struct Arguments(Vec<Argument>);

impl<'a> Visitor<'a> for Arguments {
    type Value = Arguments;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a list or an object")
    }

    fn visit_seq<A: SeqAccess<'a>>(mut self, mut items: A) -> std::result::Result<Arguments, A::Error> {
        while let Some(value) = items.next_element()? {
            self.0.push(Argument { name: None, value });
        }
        Ok(self)
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut entries: A) -> std::result::Result<Arguments, A::Error> {
        while let Some((name, value)) = entries.next_entry()? {
            self.0.push(Argument { name: Some(name), value });
        }
        Ok(self)
    }
}

impl<'a> Deserialize<'a> for Arguments {
    fn deserialize<D: Deserializer<'a>>(input: D) -> std::result::Result<Arguments, D::Error> {
        input.deserialize_any(Arguments::default())
    }
}

/// Positional arguments get the names that `rules` declare. Those must be the rules that judged the request, since
/// others may have the parameters in another order.
pub(super) fn of(request: &RawValue, rules: Option<&Bundle>) -> Result<Vec<Argument>> {
    #[derive(Deserialize)]
    struct Parts {
        action: String,
        #[serde(default)]
        args: Arguments,
        #[serde(default)]
        named_args: Arguments,
    }
    let Parts { action, args: Arguments(mut arguments), named_args } = serde_json::from_str(request.get())?;
    if let Some(rules) = rules {
        let positional = arguments.iter_mut().filter(|argument| argument.name.is_none());
        for (argument, name) in positional.zip(rules.parameter_names(&action)) {
            argument.name = Some(name.to_owned());
        }
    }
    arguments.extend(named_args.0);
    Ok(arguments)
}
