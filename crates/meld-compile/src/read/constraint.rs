//! Reading constraints on plans.

use ddic_engine::write::{Constraint, Demand};
use ddic_engine::{Number, Value};
use meld_syntax::{Kind, Node};

use super::Reader;
use super::forms::{Form, Meaning};
use super::request::value;
use super::shape::{Call, misplaced, one_line};
use crate::program::Part;

const DEADLINES: [&str; 3] = ["immediate", "same-session", "end-of-plan"];

impl<'text> Reader<'_, 'text> {
    pub(super) fn constraint(&mut self, node: &Node<'text>, call: Call<'_, 'text>, form: Form) -> Option<()> {
        let [first, second] = self.problems.exactly(call, form.arguments)?;
        let first = self.action_text(first);
        let (action, demand) = match (form.meaning, second.text()) {
            (Meaning::Sequence, _) => (self.action_text(second), Demand::After(first?)),
            (Meaning::Aggregate, _) => {
                let is_count = |number: Number| number.to_i64().is_some();
                (first, Demand::AtMost(self.amount(second, "a whole number from 0", is_count)?))
            }
            (Meaning::Within, Some("immediate")) => (first, Demand::First),
            (Meaning::Within, Some(deadline)) if DEADLINES.contains(&deadline) => return Some(()),
            (Meaning::Within, Some(deadline)) => {
                let help = format!("give a number of seconds, or one of `{}`", DEADLINES.join("`, `"));
                let error = self.problems.unknown(
                    ("unknown-deadline", "deadline"),
                    (deadline, second.span),
                    DEADLINES,
                    help,
                );
                return self.problems.fail(error);
            }
            (Meaning::Within, None) => {
                (first, Demand::Within(self.amount(second, "a number of seconds from 0", |_| true)?))
            }
            _ => (first, self.precondition(second)?),
        };
        let constraint =
            Constraint { action: action?, demand, source: one_line(node), place: self.place(call.span) };
        self.program.constraints.push(constraint);
        Some(())
    }

    fn action_text(&mut self, node: &Node<'text>) -> Option<String> {
        self.name(node, Part::Action).map(|name| self.program.text(name).to_owned())
    }

    fn amount(&mut self, node: &Node<'_>, wanted: &str, fits: impl Fn(Number) -> bool) -> Option<Number> {
        let number = match node.kind {
            Kind::Number(text) => Some(self.problems.number(text, node.span)?),
            _ => None,
        };
        number
            .filter(|&number| number >= Number::ZERO && fits(number))
            .or_else(|| self.problems.fail(misplaced(node, wanted)))
    }

    fn precondition(&mut self, node: &Node<'text>) -> Option<Demand> {
        let (key, wanted) = match node.list().unwrap_or(std::slice::from_ref(node)) {
            [key] => (key, Value::from(true)),
            [_, wanted] if matches!(wanted.kind, Kind::Variable(_) | Kind::Wildcard) => {
                return self.problems.fail(misplaced(wanted, "a value"));
            }
            [key, wanted] => (key, value(self.problems, wanted)?),
            _ => return self.problems.fail(misplaced(node, "`key` or `(key value)`")),
        };
        Some(Demand::State(self.problems.text(key, "a key")?.into_owned(), wanted))
    }
}
