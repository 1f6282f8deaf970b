//! Refusing conditions whose kinds cannot fit.

use ddic_engine::Value;
use ddic_engine::write::{Type, is_network, seconds_of};
use meld_syntax::Diagnostic;

use super::{Conditions, Typed};
use crate::program::Operator;
use crate::read::shape::Call;
use crate::unreadable::Purpose;

const ONLY_IN_DOUBT: &str = "the test could never be true or false, only in doubt";

impl Conditions<'_, '_, '_> {
    /// Checks what the table cannot say: how an operator's operands must fit each other.
    pub(super) fn check_together(
        &mut self,
        operator: Operator,
        operands: &[Typed],
        call: Call<'_, '_>,
    ) -> Option<()> {
        self.check_calls(operator, operands)?;
        match (operator, operands) {
            (Operator::Equal | Operator::Unequal, [left, right]) => {
                for (one, other) in [(left, right), (right, left)] {
                    match one.kind {
                        Type::Null => return self.wrong_kind(one, Type::Any, call),
                        Type::Any => {}
                        kind => self.require(other, kind, call)?,
                    }
                }
            }
            (Operator::In, [item, _]) if item.kind == Type::Null => {
                return self.wrong_kind(item, Type::Any, call);
            }
            (Operator::In, [item, list]) if item.kind != Type::Any => {
                let items = self.constant(list).and_then(Value::as_list).unwrap_or_default();
                if let Some(first) = items.first()
                    && items.iter().all(|other| Type::of(other) != item.kind)
                {
                    return self.wrong_kind(item, Type::of(first), call);
                }
            }
            (Operator::InNetwork, [_, range]) => {
                return self.check_text(
                    range,
                    is_network,
                    ("a range of addresses", "write one such as `\"10.0.0.0/8\"`"),
                    call,
                );
            }
            (Operator::Seconds, [time]) => {
                let wanted =
                    ("a date or a time", "write one such as `\"2026-01-31\"` or `\"2026-01-31T09:30:00Z\"`");
                return self.check_text(time, |text| seconds_of(text).is_some(), wanted, call);
            }
            (Operator::At, [whole, keys @ ..]) => {
                self.require_either(whole, [Type::List, Type::Map], "a list or a map", call)?;
                for key in keys {
                    self.require_key(key, call)?;
                }
                if whole.kind != Type::Any {
                    return self.require(
                        keys.first()?,
                        if whole.kind == Type::List { Type::Number } else { Type::Text },
                        call,
                    );
                }
            }
            (Operator::Lookup, [table, key]) => {
                if let Some(name) = self.constant(table).and_then(Value::as_text).map(str::to_owned) {
                    self.reader.note_table(name, table.span);
                }
                self.warn_if_bare(key.span);
                return self.require_key(key, call);
            }
            (Operator::Matches, [text, _]) => self.note(&text.expr, text.span, Purpose::Search),
            (Operator::Mentions, [text, terms]) => {
                self.note(&text.expr, text.span, Purpose::Search);
                return self.check_terms(terms, call);
            }
            _ => {}
        }
        Some(())
    }

    /// Refuses a literal or a setting that is not the `wanted` sort of text.
    fn check_text(
        &mut self,
        value: &Typed,
        fits: fn(&str) -> bool,
        (wanted, help): (&str, &str),
        call: Call<'_, '_>,
    ) -> Option<()> {
        if self.constant(value).and_then(Value::as_text).is_none_or(fits) {
            return Some(());
        }
        let error =
            Diagnostic::error("wrong-kind", value.span, format!("`{}` needs {wanted} here", call.name));
        self.reader.problems.fail(error.label(value.origin.unwrap_or(value.span), "this is none").help(help))
    }

    fn check_terms(&mut self, terms: &Typed, call: Call<'_, '_>) -> Option<()> {
        self.require_either(terms, [Type::Text, Type::List], "text or a list of texts", call)?;
        let items = self.constant(terms).and_then(Value::as_list).unwrap_or_default();
        if let Some(item) = items.iter().find(|item| item.as_text().is_none()) {
            let error = Diagnostic::error("wrong-kind", terms.span, format!("the term `{item}` is not text"))
                .label(terms.origin.unwrap_or(terms.span), format!("this list holds {}", item.kind()))
                .help("put the term in quotes");
            return self.reader.problems.fail(error);
        }
        Some(())
    }

    pub(super) fn require(&mut self, value: &Typed, kind: Type, call: Call<'_, '_>) -> Option<()> {
        if value.kind != Type::Any && value.kind != kind {
            return self.wrong_kind(value, kind, call);
        }
        if self.alternatives == 0 {
            let (earlier_kind, earlier) =
                *self.demands.entry(value.expr.clone()).or_insert((kind, value.span));
            if earlier_kind != kind {
                self.reader.problems.report(
                    Diagnostic::warning("clashing-kinds", value.span, "this condition can never hold")
                        .label(earlier, format!("here the value must be {earlier_kind}"))
                        .label(value.span, format!("and here {kind}")),
                );
            }
        }
        Some(())
    }

    pub(super) fn require_key(&mut self, key: &Typed, call: Call<'_, '_>) -> Option<()> {
        self.require_either(key, [Type::Text, Type::Number], "text or a number", call)
    }

    fn require_either(
        &mut self,
        value: &Typed,
        kinds: [Type; 2],
        wanted: &str,
        call: Call<'_, '_>,
    ) -> Option<()> {
        if value.kind == Type::Any || kinds.contains(&value.kind) {
            return Some(());
        }
        let help = if call.name == ":key" { "a call with any other key is denied" } else { ONLY_IN_DOUBT };
        self.reader.problems.fail(self.kind_error(value, wanted, help, call))
    }

    fn wrong_kind(&mut self, value: &Typed, wanted: Type, call: Call<'_, '_>) -> Option<()> {
        let is_time = self.constant(value).and_then(Value::as_text).and_then(seconds_of).is_some();
        let help = match (value.kind, wanted) {
            (Type::Text, Type::Number) if is_time => "`(seconds \"…\")` makes a number of a date or a time",
            (Type::Text, Type::Number) if call.name == "at" => "the first item is 0, and the last is -1",
            (Type::Text, Type::Number) if call.name == ":within" => {
                "write the seconds, as in `3600` or `(* 24 3600)`"
            }
            (Type::List, _) if wanted == Type::Number || call.name == "length" => {
                "`(count …)` gives the number of its items"
            }
            (Type::List, Type::Map) => "`(at … -1)` gives its last item, and `some` goes through all",
            (Type::Text, Type::List) => "a list is written `(list …)`",
            (Type::Text, Type::Number) => "a number has no quotes, unit or separators, as in `1500.25`",
            _ => ONLY_IN_DOUBT,
        };
        self.reader.problems.fail(self.kind_error(value, &wanted.to_string(), help, call))
    }

    fn kind_error(&self, value: &Typed, wanted: &str, help: &str, call: Call<'_, '_>) -> Diagnostic {
        let found = value.kind;
        let message = format!("`{}` needs {wanted} here, and this is {found}", call.name);
        let mut error = Diagnostic::error("wrong-kind", value.span, message)
            .label(value.span, format!("this is {found}"));
        if let Some(origin) = value.origin {
            error = error.label(origin, "it is set here");
        }
        self.with_meant_form(error.help(help))
    }
}
