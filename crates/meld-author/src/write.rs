//! A [`Form`] as MELD. Text from the form leaves only through [`atom`] and [`string`].

use std::fmt;

use ddic_engine::{Modality, Quoted};
use meld_syntax::Sources;

use crate::form::{Condition, Form, Operand, Pattern};

/// The norm in the standard layout, ending in a line break.
impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sources = Sources::default();
        let file = sources.add("", self.on_one_line() + "\n");
        // A syntax error, such as too deep a nesting, is the compiler's to report.
        let laid_out = meld_syntax::format(&sources, file);
        formatter.write_str(laid_out.as_deref().unwrap_or(sources.get(file).text()))
    }
}

impl Form {
    fn on_one_line(&self) -> String {
        let head = match self.modality {
            Modality::Permitted => "permittedToDo",
            Modality::Obligatory => "oughtToDo",
            Modality::Forbidden => "forbiddenToDo",
        };
        let mut items = match &self.code {
            Some(code) => vec![format!("{head}-WRT"), atom(code)],
            None => vec![head.to_owned()],
        };
        items.push(pattern(&self.agent, 0));
        let arguments = (1..).zip(&self.arguments).map(|(position, argument)| pattern(argument, position));
        let action = pattern(&self.action, 0);
        items.push(if self.arguments.is_empty() { action } else { call(&action, arguments) });

        let overrides = match self.overrides.as_slice() {
            [] => None,
            [id] => Some(atom(id)),
            ids => Some(list(ids.iter().map(|id| atom(id)))),
        };
        let when = match self.conditions.as_slice() {
            [] => None,
            [only] => Some(condition(only)),
            all => Some(call("and", all.iter().map(condition))),
        };
        let (id, because) = (self.id.as_deref().map(atom), self.because.as_deref().map(string));
        let options = [(":id", id), (":overrides", overrides), (":when", when), (":because", because)];
        items.extend(options.into_iter().filter_map(|(option, value)| Some(format!("{option} {}", value?))));
        list(items)
    }
}

fn pattern(given: &Pattern, position: usize) -> String {
    match given {
        Pattern::Any => "*".to_owned(),
        Pattern::Tested => variable(position),
        Pattern::Name(name) => atom(name),
        Pattern::Number(number) => number.to_string(),
        Pattern::Glob(glob) => call("glob", [string(glob)]),
        Pattern::List(items) => list(items.iter().map(|item| pattern(item, 0))),
    }
}

fn condition(given: &Condition) -> String {
    match given {
        Condition::All(parts) => call("and", parts.iter().map(condition)),
        Condition::Any(parts) => call("or", parts.iter().map(condition)),
        Condition::Not(inner) => call("not", [condition(inner)]),
        Condition::Test("matches", left, Some(Operand::Text(regex))) => {
            call("matches", [operand(left), string(regex)])
        }
        Condition::Test(word, left, right) => call(word, [left].into_iter().chain(right).map(operand)),
    }
}

fn operand(given: &Operand) -> String {
    match given {
        Operand::Text(text) => atom(text),
        Operand::Number(number) => number.to_string(),
        Operand::List(items) => call("list", items.iter().map(operand)),
        Operand::Position(position) => variable(position + 1),
        Operand::Argument(name) => call("arg", [atom(name)]),
        Operand::Context(key) => call("context", [atom(key)]),
        Operand::Setting(key) => call("setting", [atom(key)]),
        Operand::Glob(glob) => call("glob", [string(glob)]),
        Operand::Count(list) => call("count", [operand(list)]),
        Operand::Field(map, path) => call("field", [operand(map), atom(path)]),
    }
}

fn variable(position: usize) -> String {
    format!("?arg{position}")
}

/// Only plain words go bare. Quotes never change a value, and they show a reader where it ends.
fn atom(text: &str) -> String {
    let is_plain = text.chars().all(|character| character.is_alphanumeric() || "-_./".contains(character));
    if is_plain { Quoted(text).to_string() } else { string(text) }
}

fn string(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))
}

fn call(head: &str, arguments: impl IntoIterator<Item = String>) -> String {
    list([head.to_owned()].into_iter().chain(arguments))
}

fn list(items: impl IntoIterator<Item = String>) -> String {
    format!("({})", items.into_iter().collect::<Vec<_>>().join(" "))
}
