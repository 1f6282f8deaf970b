//! Checking how a condition reads an earlier call. A slip here gives the same answer whatever happened.

use ddic_engine::write::Type;
use ddic_engine::{Status, Value};
use meld_syntax::{Diagnostic, Span};

use super::{Conditions, Typed};
use crate::program::{Expr, Operator, Pattern, QueryId};
use crate::unreadable::{Purpose, Reading};

const KEYS: [&str; 6] = ["agent", "action", "args", "result", "status", "time"];

impl Conditions<'_, '_, '_> {
    /// Checks an operator's operands, if one is an earlier call or a list of them.
    pub(super) fn check_calls(&mut self, operator: Operator, operands: &[Typed]) -> Option<()> {
        let is_calls = |value: &Typed| matches!(value.expr, Expr::Calls(..));
        match (operator, operands) {
            (Operator::Field, [map, Typed { expr: Expr::Keys(path), span, .. }]) => {
                let Some(query) = self.query_of(&map.expr) else { return Some(()) };
                if let [first, name, ..] = &path[..]
                    && first == "args"
                    && self.reader.sources.text(*span) == path.join(".")
                {
                    let start = span.start + "args.".len() as u32;
                    let action = self.reader.program.queries[query.index()].calls.action;
                    self.note_argument_of(
                        action,
                        name,
                        Span { start, end: start + name.len() as u32, ..*span },
                    );
                }
                return self.check_key(path.first()?, *span);
            }
            (Operator::At, [calls, _, key, ..]) if is_calls(calls) => return self.check_written_key(key),
            (Operator::At, [call, key, ..]) if self.query_of(&call.expr).is_some() => {
                return self.check_written_key(key);
            }
            (Operator::Equal | Operator::Unequal, [left, right]) => {
                self.check_status(left, right);
                self.check_status(right, left);
            }
            (Operator::Present, [calls]) if is_calls(calls) => {
                let warning =
                    Diagnostic::warning("constant-test", calls.span, "this `present` is never false")
                        .label(calls.span, "with no such call, this is an empty list");
                self.reader.problems.report(warning.help("`(called …)` asks whether there is such a call"));
            }
            (Operator::Sum, [calls]) if is_calls(calls) => {
                return self.refuse_whole_calls(calls, Type::Number);
            }
            (Operator::In, [item, calls])
                if is_calls(calls) && matches!(item.kind, Type::Text | Type::Number) =>
            {
                return self.refuse_whole_calls(calls, item.kind);
            }
            _ => {}
        }
        Some(())
    }

    /// Keeps the name of an earlier call's argument for the warning about misspelt ones.
    pub(super) fn note_argument_of(&mut self, action: Pattern, name: &str, span: Span) {
        let operand = Expr::Argument(name.to_owned());
        self.reader.program.readings.push(Reading { action, operand, span, purpose: Purpose::Key });
    }

    /// The query that lists it, if `value` is known to be an earlier call.
    fn query_of(&self, value: &Expr) -> Option<QueryId> {
        match (value, value.as_call()) {
            (Expr::Variable(index), _) => {
                self.call_variables.iter().find(|(variable, _)| variable == index).map(|&(_, query)| query)
            }
            (_, Some((Operator::At, [Expr::Calls(query, _), _]))) => Some(*query),
            _ => None,
        }
    }

    fn check_written_key(&mut self, key: &Typed) -> Option<()> {
        match self.constant(key).and_then(Value::as_text).map(str::to_owned) {
            Some(text) => self.check_key(&text, key.span),
            None => Some(()),
        }
    }

    /// `span` is that of the key, or of a path that starts with it.
    fn check_key(&mut self, key: &str, mut span: Span) -> Option<()> {
        if KEYS.contains(&key) {
            return Some(());
        }
        if self.reader.sources.text(span).starts_with(key) {
            span.end = span.start + key.len() as u32;
        }
        let help = format!("a call has `{}`; its arguments are under `args`", KEYS.join("`, `"));
        let problems = &mut *self.reader.problems;
        problems.fail(problems.unknown(("unknown-key", "key of a call"), (key, span), KEYS, help))
    }

    /// Warns if a call's status is compared with one that its query does not list.
    fn check_status(&mut self, field: &Typed, wanted: &Typed) {
        let Some((Operator::Field, [call, Expr::Keys(path)])) = field.expr.as_call() else { return };
        let Some(query) = self.query_of(call).filter(|_| *path == ["status"]) else { return };
        let Some(text) = self.constant(wanted).and_then(Value::as_text) else { return };
        let help = match (Status::named(text), self.reader.program.queries[query.index()].calls.statuses) {
            (None, _) => "a status is `ok`, `failed` or `unknown`",
            (Some(Status::Failed), 0) => {
                "failed calls are listed only with `:status failed` or `:status any`"
            }
            (Some(status), listed) if listed != 0 && listed >> status as u32 & 1 == 0 => {
                "add it to `:status`"
            }
            _ => return,
        };
        let warning = Diagnostic::warning("constant-test", wanted.span, "no listed call has this status");
        self.reader.problems.report(warning.label(wanted.span, "it is compared with this").help(help));
    }

    fn refuse_whole_calls(&mut self, calls: &Typed, wanted: Type) -> Option<()> {
        let message = format!("each item must be {wanted} here, and a call is a map");
        let error =
            Diagnostic::error("wrong-kind", calls.span, message).label(calls.span, "this lists whole calls");
        self.reader
            .problems
            .fail(error.help("take a part of each: `(each (?call (calls …)) (field ?call args.name))`"))
    }
}
