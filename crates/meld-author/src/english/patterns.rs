//! Agents, actions, and the patterns for their arguments.

use meld_syntax::{Kind, Node};

use super::words::{ordinal, quoted};
use super::{Clause, Writer};

/// Whose arguments a pattern tests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    /// The call that is judged. Its variables get their values here.
    ThisCall,
    /// A call in the history. Its variables have values already.
    EarlierCall,
}

impl Owner {
    pub(super) fn article(self) -> &'static str {
        if self == Owner::ThisCall { "the" } else { "its" }
    }
}

impl Writer<'_> {
    pub(super) fn agent(&mut self, node: &Node<'_>) -> Option<String> {
        match &node.kind {
            Kind::Wildcard => {}
            Kind::Variable(name) => {
                _ = self.variables.insert(name.to_string(), "the agent's name".to_owned())
            }
            _ => return Some(format!("an agent acting as {}", self.kind(node.text()?))),
        }
        Some("any agent".to_owned())
    }

    /// The action, and what its arguments must be.
    pub(super) fn action(&mut self, node: &Node<'_>, owner: Owner) -> Option<(String, Vec<Clause>)> {
        let (head, patterns) = match node.list() {
            Some(items) if !matches!(node.call(), Some(("glob", _))) => items.split_first()?,
            _ => (node, &[][..]),
        };
        let action = match head.kind {
            Kind::Wildcard => "any action".to_owned(),
            Kind::List(_) => format!("any action whose name fits {}", self.glob(head)?),
            _ => self.kind(head.text()?),
        };
        let vocabulary = self.glossary.vocabulary.as_ref().zip(head.text());
        let parameters = vocabulary.map_or(&[][..], |(vocabulary, name)| vocabulary.parameters(name));
        let mut demands = Vec::new();
        for (position, pattern) in patterns.iter().enumerate() {
            let place = match parameters.get(position) {
                Some(parameter) => format!("{} argument {}", owner.article(), quoted(&parameter.name)),
                None => format!("{} {} argument", owner.article(), ordinal(position)),
            };
            self.pattern(pattern, place, owner, &mut demands)?;
        }
        Some((action, demands))
    }

    fn pattern(
        &mut self,
        node: &Node<'_>,
        place: String,
        owner: Owner,
        demands: &mut Vec<Clause>,
    ) -> Option<()> {
        let demand = match &node.kind {
            Kind::Wildcard => return Some(()),
            Kind::Variable(name) if owner == Owner::ThisCall && !self.variables.contains_key(&**name) => {
                self.variables.insert(name.to_string(), place);
                return Some(());
            }
            Kind::Variable(_) | Kind::Number(_) => format!("is {}", self.value(node)),
            Kind::Name(text) | Kind::String(text) => format!("is {}", self.kind(text)),
            Kind::List(_) if matches!(node.call(), Some(("glob", _))) => format!("fits {}", self.glob(node)?),
            Kind::List(items) => {
                demands.push(Clause::of(format!("{place} is a list")));
                for (position, item) in items.iter().enumerate() {
                    self.pattern(item, format!("the {} item of {place}", ordinal(position)), owner, demands)?;
                }
                return Some(());
            }
        };
        demands.push(Clause::of(format!("{place} {demand}")));
        Some(())
    }

    pub(super) fn glob(&mut self, node: &Node<'_>) -> Option<String> {
        let ("glob", [pattern]) = node.call()? else { return None };
        self.explain("In a pattern, * is any text without a /, and ** is any number of folders.".to_owned());
        if pattern.text().is_none_or(|text| text.contains(['?', '[', '{'])) {
            self.explain("? is one character, [a-z] is one of those, and {a,b} is either.".to_owned());
        }
        Some(match pattern.text() {
            Some(text) => format!("the pattern {}", quoted(text)),
            None => format!("a pattern in {}", self.value(pattern)),
        })
    }
}
