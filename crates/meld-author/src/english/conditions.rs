//! Tests. A `not` goes into the verb of the test below it, so that it is plain how far it reaches.

use meld_compile::program::Operator;
use meld_syntax::{Kind, Node};

use super::words::{listed, quoted, variable};
use super::{Clause, Writer};

impl Writer<'_> {
    /// The parts of an `and`, or else the one test.
    pub(super) fn conjuncts(&mut self, node: &Node<'_>) -> Vec<Clause> {
        match node.call() {
            Some(("and", parts)) => parts.iter().flat_map(|part| self.conjuncts(part)).collect(),
            _ => vec![self.test(node, true)],
        }
    }

    /// Says that the test is true if `holds`, and else that it is false.
    pub(super) fn test(&mut self, node: &Node<'_>, holds: bool) -> Clause {
        self.known_test(node, holds).unwrap_or_else(|| {
            Clause::of(format!("{} is {}", self.as_written(node), if holds { "true" } else { "false" }))
        })
    }

    /// A test within a value, on one line.
    pub(super) fn inline_test(&mut self, node: &Node<'_>) -> String {
        self.test(node, true).to_string()
    }

    fn known_test(&mut self, node: &Node<'_>, holds: bool) -> Option<Clause> {
        let (name, operands) = node.call()?;
        let choose = |yes: &'static str, no: &'static str| if holds { yes } else { no };
        let Some(operator) = Operator::named(name) else {
            if name == "called" {
                return self.called(operands, holds);
            }
            let (name, given) = self.use_of_definition(name, operands);
            return Some(Clause::of(format!("the test {name} {}{given}", choose("holds", "does not hold"))));
        };
        let (verb, left, right) = match (operator, operands) {
            (Operator::Not, [inner]) => return Some(self.test(inner, !holds)),
            (Operator::And | Operator::Or, [only]) => return Some(self.test(only, holds)),
            (Operator::And, _) => {
                let text = choose("all of these hold", "not all of these hold").to_owned();
                return Some(Clause { text, items: self.conjuncts(node) });
            }
            (Operator::Or, _) => {
                let text = choose("at least one of these holds", "none of these holds").to_owned();
                return Some(Clause { text, items: operands.iter().map(|it| self.test(it, true)).collect() });
            }
            (Operator::Some | Operator::Every, [binders, body]) => {
                let how_many = if operator == Operator::Some {
                    choose("for at least one", "for no")
                } else {
                    self.explain(
                        "What must hold for every item of a list holds for an empty list.".to_owned(),
                    );
                    choose("for every", "not for every")
                };
                let text = format!("{how_many} {}, the following holds", self.binders(binders)?);
                return Some(Clause { text, items: self.conjuncts(body) });
            }
            (Operator::Present, [value]) => {
                return Some(Clause::of(format!(
                    "{} {}",
                    self.value(value),
                    choose("is present", "is absent")
                )));
            }
            (Operator::Equal, [left, right]) => (choose("is", "is not"), left, self.value(right)),
            (Operator::Unequal, [left, right]) => (choose("is not", "is"), left, self.value(right)),
            (Operator::Less, [left, right]) => {
                (choose("is less than", "is at least"), left, self.value(right))
            }
            (Operator::AtMost, [left, right]) => {
                (choose("is at most", "is more than"), left, self.value(right))
            }
            (Operator::Greater, [left, right]) => {
                (choose("is more than", "is at most"), left, self.value(right))
            }
            (Operator::AtLeast, [left, right]) => {
                (choose("is at least", "is less than"), left, self.value(right))
            }
            (Operator::In, [left, right]) => (choose("is in", "is not in"), left, self.value(right)),
            (Operator::Under, [left, right]) => {
                if let Some(name) = right.text() {
                    self.note_names_under(name);
                }
                let kind = format!("{} (or anything under it)", self.value(right));
                (choose("is", "is not"), left, kind)
            }
            (Operator::Matches, [left, right]) if matches!(right.call(), Some(("glob", _))) => {
                (choose("fits", "does not fit"), left, self.glob(right)?)
            }
            (Operator::Matches, [left, right]) => {
                let verb = choose("has a match for", "has no match for");
                (verb, left, format!("the regular expression {}", self.value(right)))
            }
            (Operator::Mentions, [left, right]) => {
                self.explain(
                    "A mention counts in upper or lower case, and as part of a word too.".to_owned(),
                );
                let terms = match right.call() {
                    Some(("list", _)) => format!("any of {}", self.value(right)),
                    None if right.text().is_some() => self.value(right),
                    _ => format!("{} (or any of its items, if it is a list)", self.value(right)),
                };
                (choose("mentions", "does not mention"), left, terms)
            }
            (Operator::InNetwork, [left, right]) => {
                let verb = choose("is an address within the network", "is an address outside the network");
                (verb, left, self.value(right))
            }
            _ => return None,
        };
        Some(Clause::of(format!("{} {verb} {right}", self.value(left))))
    }

    /// The variables of a loop, each with its list.
    pub(super) fn binders(&mut self, node: &Node<'_>) -> Option<String> {
        let mut pairs = Vec::new();
        for pair in node.list()?.chunks(2) {
            let [Node { kind: Kind::Variable(name), .. }, list] = pair else { return None };
            pairs.push(format!("{} in {}", variable(name), self.value(list)));
        }
        let in_step = if pairs.len() > 1 { ", taken side by side" } else { "" };
        Some(format!("{}{in_step}", listed(&pairs, "and")))
    }

    /// The quoted name, and the words for what it is given.
    pub(super) fn use_of_definition(&mut self, name: &str, arguments: &[Node<'_>]) -> (String, String) {
        if self.glossary.definitions.contains(name) {
            self.uses.insert(name.to_owned());
        } else {
            self.is_whole = false;
            self.explain(format!("The definition of {} is only in the rule files.", quoted(name)));
        }
        let given: Vec<String> = arguments.iter().map(|argument| self.value(argument)).collect();
        let lead = if given.is_empty() { "" } else { " for " };
        (quoted(name), format!("{lead}{}", listed(&given, "and")))
    }
}
