//! Values. One whose end could be mistaken stands in brackets.

use ddic_engine::Value;
use meld_compile::program::Operator;
use meld_syntax::{Kind, Node};

use super::words::{bracketed, constant, duration, listed, ordinal, quoted, variable};
use super::{Options, Writer};

const MAX_SETTING_BYTES: usize = 8 << 10;

impl Writer<'_> {
    pub(super) fn value(&mut self, node: &Node<'_>) -> String {
        self.known_value(node).unwrap_or_else(|| self.as_written(node))
    }

    /// A value that is a number of seconds.
    pub(super) fn seconds(&mut self, node: &Node<'_>) -> String {
        match node.kind {
            Kind::Number(digits) if let Ok(seconds) = digits.parse() => duration(seconds),
            _ => format!("{} seconds", self.value(node)),
        }
    }

    fn values(&mut self, nodes: &[Node<'_>]) -> Vec<String> {
        nodes.iter().map(|node| self.value(node)).collect()
    }

    fn known_value(&mut self, node: &Node<'_>) -> Option<String> {
        let (head, operands) = match &node.kind {
            Kind::Name(text) | Kind::String(text) => return Some(quoted(text)),
            Kind::Number(digits) => return Some((*digits).to_owned()),
            Kind::Variable(name) => {
                return Some(self.variables.get(&**name).cloned().unwrap_or_else(|| variable(name)));
            }
            Kind::Wildcard => return None,
            Kind::List(items) => items.split_first()?,
        };
        let name = if head.kind == Kind::Wildcard { "*" } else { head.name()? };
        if let Some(operator) = Operator::named(name) {
            return self.function(operator, operands);
        }
        Some(match (name, operands) {
            ("arg", [key]) => format!("the argument {}", quoted(key.text()?)),
            ("context", [key]) => format!("the context's {}", quoted(key.text()?)),
            ("setting", [key]) => self.setting(key.text()?),
            ("calls", _) => self.calls(operands)?,
            _ => match self.use_of_definition(name, operands) {
                (name, given) if given.is_empty() => format!("the value {name}"),
                (name, given) => format!("(the value {name}{given})"),
            },
        })
    }

    fn setting(&mut self, key: &str) -> String {
        let name = format!("the setting {}", quoted(key));
        match self.bundle.setting(key) {
            Some(value @ (Value::Number(_) | Value::Text(_))) => {
                return format!("{} ({name})", constant(value));
            }
            Some(value) => {
                let words = constant(value);
                let words = if words.len() > MAX_SETTING_BYTES { "too long to show here" } else { &words };
                self.explain(format!("The setting {} is {words}.", quoted(key)));
            }
            None => {}
        }
        name
    }

    fn function(&mut self, operator: Operator, operands: &[Node<'_>]) -> Option<String> {
        Some(match (operator, operands) {
            (Operator::Field, [map, path]) => format!("the {} of {}", quoted(path.text()?), self.value(map)),
            (Operator::Count, [list]) => format!("the number of items in {}", self.value(list)),
            (Operator::List, _) => format!("the list {}", bracketed(self.values(operands).into_iter())),
            (Operator::At, [whole, keys @ ..]) => {
                let whole = self.value(whole);
                keys.iter().fold(whole, |whole, key| format!("{} of {whole}", self.entry(key)))
            }
            (Operator::Keys, [map]) => format!("the keys of {}", self.value(map)),
            (Operator::Add, _) => format!("({})", self.values(operands).join(" plus ")),
            (Operator::Subtract, [_, _]) => format!("({})", self.values(operands).join(" minus ")),
            (Operator::Multiply, _) => format!("({})", self.values(operands).join(" times ")),
            (Operator::Min, _) => format!("(the least of {})", listed(&self.values(operands), "and")),
            (Operator::Max, _) => format!("(the greatest of {})", listed(&self.values(operands), "and")),
            (Operator::Sum, [list]) => format!("the sum of {}", self.value(list)),
            (Operator::Length, [text]) => format!("the number of characters in {}", self.value(text)),
            (Operator::Lower, [text]) => format!("the lower-case spelling of {}", self.value(text)),
            (Operator::Seconds, [text]) => {
                format!("(the moment of {}, in seconds since 1970)", self.value(text))
            }
            (Operator::If, [test, yes, no]) => {
                format!(
                    "(if {}, then {}, otherwise {})",
                    self.inline_test(test),
                    self.value(yes),
                    self.value(no)
                )
            }
            (Operator::Each, _) => self.each(operands)?,
            (Operator::Now, []) => "(the present moment, in seconds since 1970)".to_owned(),
            (Operator::Session, []) => "the session's id".to_owned(),
            (Operator::Lookup, [table, key]) => {
                format!("(the record in {} for {})", self.value(table), self.value(key))
            }
            _ => return None,
        })
    }

    /// One step of `at`.
    fn entry(&mut self, key: &Node<'_>) -> String {
        match key.kind {
            Kind::Number("-1") => "the last item".to_owned(),
            Kind::Number(digits) if let Ok(position) = digits.parse::<u16>() => {
                format!("the {} item", ordinal(position.into()))
            }
            _ if key.text().is_some() => format!("the entry {}", self.value(key)),
            _ => {
                self.explain(
                    "Positions in a list count from 0, or back from -1 for the last item.".to_owned(),
                );
                format!("the entry (at the key or position that is {})", self.value(key))
            }
        }
    }

    fn each(&mut self, operands: &[Node<'_>]) -> Option<String> {
        let ([binders, value], mut options) = Options::split(operands)? else { return None };
        let (value, binders) = (self.value(value), self.binders(binders)?);
        let filter = options.take(":where").map(|test| format!(" where {}", self.inline_test(test)));
        options.finish()?;
        Some(format!("(the list of {value} for each {binders}{})", filter.unwrap_or_default()))
    }
}
