//! Taking a form apart: counting its arguments, finding its options, and reading atoms.

use std::borrow::Cow;

use ddic_engine::Number;
use meld_syntax::{Diagnostic, Kind, Node, Span};

use crate::problems::{Problems, abridged};

/// A list that starts with a word, such as a form or a test.
#[derive(Clone, Copy)]
pub(super) struct Call<'node, 'text> {
    pub(super) name: &'node str,
    pub(super) head: Span,
    pub(super) span: Span,
    pub(super) arguments: &'node [Node<'text>],
}

impl<'node, 'text> Call<'node, 'text> {
    pub(super) fn of(node: &'node Node<'text>) -> Option<Call<'node, 'text>> {
        let (head, arguments) = node.list()?.split_first()?;
        Some(Call { name: head.name()?, head: head.span, span: node.span, arguments })
    }

    /// The call without its options, and the options with their values.
    pub(super) fn split_options(self) -> (Call<'node, 'text>, &'node [Node<'text>]) {
        let count = self.arguments.iter().position(is_option).unwrap_or(self.arguments.len());
        let (arguments, options) = self.arguments.split_at(count);
        (Call { arguments, ..self }, options)
    }

    /// The error for a call that should have had `wanted` arguments, as in `shape`.
    pub(super) fn miscounted(&self, wanted: usize, counted: &str, shape: &str) -> Diagnostic {
        let plural = if counted.ends_with('1') { "" } else { "s" };
        let message =
            format!("`{}` takes {counted} argument{plural}, but has {}", self.name, self.arguments.len());
        let error =
            Diagnostic::error("wrong-argument-count", self.span, message).help(format!("write `{shape}`"));
        match (self.arguments.get(wanted), self.arguments.last()) {
            (Some(first), Some(last)) => {
                error.label(Span { end: last.span.end, ..first.span }, "the form has no place for this")
            }
            _ => error.label(self.span, "something is missing here"),
        }
    }
}

pub(super) fn is_option(node: &Node<'_>) -> bool {
    node.name().is_some_and(|name| name.len() > 1 && name.starts_with(':'))
}

/// The error for a node that is not what its place needs.
pub(super) fn misplaced(node: &Node<'_>, wanted: &str) -> Diagnostic {
    let found = match &node.kind {
        Kind::Name(text) => format!("the name `{}`", abridged(text)),
        Kind::String(_) => "a string".to_owned(),
        Kind::Number(text) => format!("the number `{}`", abridged(text)),
        Kind::Variable(text) => format!("the variable `{}`", abridged(text)),
        Kind::Wildcard => "`*`".to_owned(),
        Kind::List(_) => "a list".to_owned(),
    };
    Diagnostic::error("wrong-argument", node.span, format!("expected {wanted}, found {found}"))
        .label(node.span, format!("this must be {wanted}"))
}

/// The error for something that is stated again.
pub(super) fn repeated(code: &'static str, message: String, first: Span, again: Span) -> Diagnostic {
    Diagnostic::error(code, again, message).label(first, "first here").label(again, "again here")
}

impl Problems {
    /// A call's arguments, if it has exactly `COUNT`.
    pub(super) fn exactly<'node, 'text, const COUNT: usize>(
        &mut self,
        call: Call<'node, 'text>,
        arguments: &str,
    ) -> Option<&'node [Node<'text>; COUNT]> {
        let shape = || format!("({} {arguments})", call.name);
        call.arguments
            .try_into()
            .ok()
            .or_else(|| self.fail(call.miscounted(COUNT, &COUNT.to_string(), &shape())))
    }

    /// The text of a name or a string.
    pub(super) fn text<'text>(&mut self, node: &Node<'text>, wanted: &str) -> Option<Cow<'text, str>> {
        match &node.kind {
            Kind::Name(_) if is_option(node) => self.fail(
                misplaced(node, wanted)
                    .help("this form takes no option here; quote a name that starts with `:`"),
            ),
            Kind::Name(text) | Kind::String(text) => Some(text.clone()),
            Kind::List(_) => self.fail(misplaced(node, wanted)),
            _ => self.fail(misplaced(node, wanted).help("put it in quotes if it is meant as a name")),
        }
    }

    pub(super) fn number(&mut self, text: &str, span: Span) -> Option<Number> {
        let error = |cause: ddic_engine::NumberError| {
            Diagnostic::error(
                "number-too-large",
                span,
                format!("`{}` cannot be held exactly", abridged(text)),
            )
            .label(span, cause.to_string())
            .help("put it in quotes if it is an identifier")
        };
        text.parse().map_err(|cause| self.report(error(cause))).ok()
    }

    /// The value of each of the `known` options, in that order.
    pub(super) fn options<'node, 'text, const COUNT: usize>(
        &mut self,
        nodes: &'node [Node<'text>],
        known: [&str; COUNT],
    ) -> [Option<&'node Node<'text>>; COUNT] {
        let mut found: [Option<(Span, &Node<'_>)>; COUNT] = [None; COUNT];
        let choices = || format!("the options here are `{}`", known.join("`, `"));
        for group in nodes.chunk_by(|_, next| !is_option(next)) {
            let (key, name) = (group[0].span, group[0].name().unwrap_or_default());
            let Some(slot) = known.iter().position(|&option| option == name) else {
                let help = advice_on_option(name, &known).map_or_else(choices, str::to_owned);
                self.report(self.unknown(("unknown-option", "option"), (name, key), known, help));
                continue;
            };
            match (group, found[slot]) {
                ([_, value], None) => found[slot] = Some((key, value)),
                ([_, _], Some((first, _))) => {
                    let error = repeated("duplicate-option", format!("`{name}` is given twice"), first, key);
                    self.report(error.help(if name == ":when" {
                        "join the conditions with `and`"
                    } else {
                        "keep one"
                    }));
                }
                ([_, _, extra, ..], _) => self.report(
                    Diagnostic::error("option-value", extra.span, format!("`{name}` takes one value"))
                        .label(extra.span, "this is a second one")
                        .help(match name {
                            ":because"
                                if group[1..]
                                    .iter()
                                    .any(|it| matches!(it.kind, Kind::List(_) | Kind::Variable(_))) =>
                            {
                                "put texts and values in one list: `:because (\"Order \" ?id)`".to_owned()
                            }
                            ":because" => "put the text in double quotes".to_owned(),
                            ":when" => "join the conditions with `and`".to_owned(),
                            ":overrides" | ":roles" | ":pii" | ":context" | ":args" | ":status" => {
                                format!("put them all in one list: `{name} (…)`")
                            }
                            _ => choices(),
                        }),
                ),
                _ => self.report(
                    Diagnostic::error("option-value", key, format!("`{name}` has no value"))
                        .label(key, "a value must follow"),
                ),
            }
        }
        found.map(|option| option.map(|(_, value)| value))
    }
}

/// Help with an option of a norm that stands in a `calls`, and the other way round.
fn advice_on_option(name: &str, known: &[&str]) -> Option<&'static str> {
    match name {
        ":status" | ":within" | ":since" | ":where" if known.contains(&":when") => {
            Some("it belongs to a form within the condition; is there a `)` too many before it?")
        }
        ":because" | ":id" | ":overrides" if known.contains(&":since") => {
            Some("it belongs to the rule; is a `)` missing before it?")
        }
        ":where" | ":when" | ":agent" | ":result" if known.contains(&":since") => {
            Some("test each call, as in `(some (?call (calls …)) (= (field ?call agent) kim))`")
        }
        _ => None,
    }
}

/// A node as MELD on one line, whatever the white space and comments in it were.
pub(super) fn one_line(node: &Node<'_>) -> String {
    fn write(node: &Node<'_>, output: &mut String) {
        match &node.kind {
            Kind::Name(text) | Kind::Variable(text) => output.push_str(text),
            Kind::Number(text) => output.push_str(text),
            Kind::Wildcard => output.push('*'),
            Kind::String(text) => {
                output.extend(["\"", &text.replace('\\', "\\\\").replace('"', "\\\""), "\""])
            }
            Kind::List(items) => {
                output.push('(');
                for (position, item) in items.iter().enumerate() {
                    output.push_str(if position == 0 { "" } else { " " });
                    write(item, output);
                }
                output.push(')');
            }
        }
    }
    let mut output = String::new();
    write(node, &mut output);
    output
}

/// Reads every node, so that each fault is reported, and gives the results if there was none.
pub(super) fn each<Item, T, All: FromIterator<T>>(
    nodes: impl IntoIterator<Item = Item>,
    read: impl FnMut(Item) -> Option<T>,
) -> Option<All> {
    let mut is_whole = true;
    let all = nodes.into_iter().map(read).inspect(|result| is_whole &= result.is_some()).flatten().collect();
    is_whole.then_some(all)
}
