//! Saying what was probably meant, where a word of a condition does not fit its place.

use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::history::{CALLED, CALLS};
use super::{Conditions, READERS};
use crate::problems::abridged;
use crate::program::Operator;
use crate::read::shape::Call;

fn names(operators: impl Iterator<Item = Operator>) -> impl Iterator<Item = &'static str> {
    operators.map(|operator| operator.definition().name)
}

impl<'text> Conditions<'_, '_, 'text> {
    /// The error for a call that is no test.
    pub(super) fn no_test(&self, Call { name, head, span, .. }: Call<'_, 'text>) -> Diagnostic {
        if Operator::named(name).is_some() || READERS.contains(&name) || name == CALLS {
            let message = format!("`{name}` gives a value, and a test is needed");
            let error = Diagnostic::error("unknown-test", head, message);
            return error.label(span, "this is neither true nor false").help(match name {
                CALLS => "`(called …)` asks whether there is such a call",
                "if" => "to choose between two tests, write `(or (and test a) (and (not test) b))`",
                _ => "compare it, as in `(= … true)`, or ask `(present …)`",
            });
        }
        let known: Vec<&str> = names(Operator::tests()).chain([CALLED]).collect();
        let help = format!("the tests are `{}`", known.join("`, `"));
        let known = known.into_iter().chain(self.reader.definitions.names());
        let error = self.reader.problems.unknown(("unknown-test", "test"), (name, head), known, help);
        match name {
            "any" | "exists" => error.did_you_mean("some"),
            "all" | "forall" => error.did_you_mean("every"),
            _ => error,
        }
    }

    /// The error for a call that gives no value.
    pub(super) fn no_value(&self, Call { name, head, span, arguments }: Call<'_, 'text>) -> Diagnostic {
        if name == CALLED || Operator::named(name).is_some() {
            let message = format!("`{name}` is a test, and a value is needed");
            let error = Diagnostic::error("unknown-function", head, message);
            return error.label(span, "this is true or false").help(match name {
                CALLED => "`(calls …)` lists such calls, and `(if test a b)` makes a value of a test",
                _ => "`(if test a b)` makes a value of a test; `each` takes its test after `:where`",
            });
        }
        let known: Vec<&str> =
            READERS.into_iter().chain(names(Operator::functions())).chain([CALLS]).collect();
        let help = match name {
            "/" => "there is no division, as it is not exact; multiply the other side".to_owned(),
            "glob" => "a glob stands in a pattern, or in `(matches text (glob …))`".to_owned(),
            _ => format!("values come from `{}`; a list is written `(list …)`", known.join("`, `")),
        };
        // `(main release)` is a list without its `list`, and no slip for `min`.
        let is_plain_list = arguments.iter().all(|argument| argument.text().is_some());
        let known = known.into_iter().filter(|known| known.len() > 3 || known.len() > 1 && !is_plain_list);
        let known = known.chain(self.reader.definitions.names());
        self.reader.problems.unknown(("unknown-function", "function"), (name, head), known, help)
    }

    fn variables(&self) -> impl Iterator<Item = &str> {
        self.scope.variables.keys().chain(self.bound.iter().map(|(name, _)| name)).map(AsRef::as_ref)
    }

    pub(super) fn has_variable(&self, name: &str) -> bool {
        self.scope.variables.contains_key(name) || self.bound.iter().any(|(other, _)| other == name)
    }

    pub(super) fn unbound(&self, variable: &str, span: Span) -> Diagnostic {
        let fault = ("unbound-variable", "variable");
        if let Some((map, path)) = variable.split_once('.').filter(|(map, _)| self.has_variable(map)) {
            let error = self.reader.problems.unknown(fault, (variable, span), [], "");
            return error.did_you_mean(&format!("(field {map} {path})"));
        }
        let help = if self.reader.definitions.is_reading_one() {
            "a definition sees only its own parameters"
        } else {
            "a variable gets its value in the rule's agent or action, or from a loop around it"
        };
        // Any two one-letter variables are near each other, so only longer ones are suggested.
        let is_alone = self.scope.variables.len() + self.bound.len() == 1;
        let known = self.variables().filter(|known| known.len() > 2 || is_alone);
        self.reader.problems.unknown(fault, (variable, span), known, help)
    }

    /// A forgotten `?` turns a variable into a word, and can switch a prohibition off for good.
    pub(super) fn warn_if_constant(&mut self, call: Call<'_, 'text>) {
        fn is_literal(node: &Node<'_>) -> bool {
            match node.call() {
                Some(("list" | "glob", items)) => items.iter().all(is_literal),
                _ => matches!(node.kind, Kind::Name(_) | Kind::String(_) | Kind::Number(_)),
            }
        }
        let Some(subject) = call.arguments.first().filter(|_| call.arguments.iter().all(is_literal)) else {
            return self.warn_of_bare_operands(call);
        };
        let message = format!("this `{}` gives the same answer for every request", call.name);
        let warning = Diagnostic::warning("constant-test", subject.span, message)
            .label(subject.span, "this stands for itself")
            .help("`?x`, `(arg name)` and `(context key)` read the request");
        self.reader.problems.report(self.with_meant_form(warning));
    }

    /// A word is often compared with the norm's variable of that name, as in `(= ?mode mode)`, so those are left out.
    fn warn_of_bare_operands(&mut self, call: Call<'_, 'text>) {
        for operand in call.arguments.iter().filter(|_| matches!(call.name, "=" | "!=" | "in")) {
            let Some(word) = operand.name() else { continue };
            let is_local = self.bound.iter().any(|(name, _)| name.strip_prefix('?') == Some(word));
            if is_local || self.reader.takes_no_arguments(word) {
                self.warn_if_bare(operand.span);
            } else {
                self.warn_if_pythons(operand.span);
            }
        }
    }

    /// Python's constants are only text here, so a prohibition that compares with one would never apply.
    fn warn_if_pythons(&mut self, span: Span) {
        let word = self.reader.sources.text(span);
        let warning = || {
            Diagnostic::warning("bare-word", span, format!("`{word}` is only text here"))
                .label(span, "put it in quotes if the word is meant")
        };
        let warning = match word {
            "True" | "False" => warning().did_you_mean(&word.to_lowercase()),
            "None" => warning().help("to test for a missing value, write `(not (present …))`"),
            _ => return,
        };
        self.reader.problems.report(warning);
    }

    /// Warns of a word that lacks only a `?`, or brackets, to give a value.
    pub(super) fn warn_if_bare(&mut self, span: Span) {
        let Some(meant) = self.meant_form(span) else { return };
        let word = abridged(self.reader.sources.text(span));
        let warning = Diagnostic::warning("bare-word", span, format!("`{word}` stands for itself here"));
        let warning = warning.label(span, "put it in quotes if the word is meant");
        self.reader.problems.report(warning.did_you_mean(&meant));
    }

    /// Suggests `?x` or `(x)` where `diagnostic` points at a bare `x`, and that has a meaning.
    pub(super) fn with_meant_form(&self, diagnostic: Diagnostic) -> Diagnostic {
        match self.meant_form(diagnostic.span) {
            Some(meant) => diagnostic.did_you_mean(&meant),
            None => diagnostic,
        }
    }

    fn meant_form(&self, span: Span) -> Option<String> {
        let word = self.reader.sources.text(span);
        if word.starts_with(['(', '"']) {
            return None;
        }
        let variable = format!("?{word}");
        if self.has_variable(&variable) {
            return Some(variable);
        }
        (matches!(word, "now" | "session") || self.reader.takes_no_arguments(word))
            .then(|| format!("({word})"))
    }
}
