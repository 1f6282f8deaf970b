//! Reading `calls` and `called`.

use ddic_engine::write::Type;
use ddic_engine::{Status, seconds_of};
use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::{Conditions, Typed};
use crate::program::{Expr, Operator, Pattern, Query, QueryId, Selector, intern};
use crate::read::norm::Scope;
use crate::read::shape::{Call, each, misplaced, repeated};

pub(super) const CALLS: &str = "calls";
pub(super) const CALLED: &str = "called";
const USAGE: &str = "action [:args ((name value) …)] [:within seconds] [:since action] [:status (status …)]";

impl<'text> Conditions<'_, '_, 'text> {
    pub(super) fn history(&mut self, whole: Call<'_, 'text>) -> Option<Typed> {
        let (call, options) = whole.split_options();
        let [named, within, since, statuses] =
            self.reader.problems.options(options, [":args", ":within", ":since", ":status"]);
        if let [first, _, ..] = call.arguments
            && first.list().is_none()
        {
            let help =
                "an action with arguments needs brackets, as in `(refund ?order)`; no agent is named here";
            return self.reader.problems.fail(call.miscounted(1, "1", "").help(help));
        }
        let [action] = self.reader.problems.exactly(call, USAGE)?;
        // With no earlier call, nothing is asked of the operands.
        self.alternatives += 1;
        let mut calls = self.selector(action);
        let named = named.map_or(Some(Vec::new()), |named| {
            self.named_values(named, calls.as_ref().map_or(Pattern::Any, |(selector, _)| selector.action))
        });
        let since = since.map_or(Some(None), |action| self.since(action).map(Some));
        let seconds = within.map_or(Some(None), |seconds| self.seconds(seconds, call).map(Some));
        self.alternatives -= 1;
        let statuses = statuses.map_or(Some(0), |statuses| self.statuses(statuses));

        let (mut calls, mut operands) = calls.take()?;
        for (name, value) in named? {
            calls.compared.push(Expr::Argument(name));
            operands.push(value);
        }
        let (since, of_since) = since?.unzip();
        operands.extend(of_since.into_iter().flatten().chain(seconds?));
        let query = Query { calls: Selector { statuses: statuses?, ..calls }, since };
        let id = QueryId(intern(&mut self.reader.program.queries, query));
        Some(if call.name == CALLED {
            Typed::new(Expr::Called(id, operands), Type::Test, whole.span)
        } else {
            Typed::new(Expr::Calls(id, operands), Type::List, whole.span)
        })
    }

    /// Reads an action, and gives the values that its variables must equal.
    fn selector(&mut self, node: &Node<'text>) -> Option<(Selector, Vec<Expr>)> {
        if let Some(Call {
            name: name @ ("and" | "or" | "not" | "arg" | CALLS | CALLED), head, span, ..
        }) = Call::of(node)
        {
            let error =
                Diagnostic::error("value-in-pattern", head, "an action is named here, and not computed")
                    .label(span, format!("this would mean calls of an action named `{name}`"));
            let help = "put several actions under one name with `genls`, or join several `(called …)`";
            return self.reader.problems.fail(error.help(help));
        }
        let mut scope = Scope::default();
        let (action, arguments) = self.reader.action(node, &mut scope)?;
        self.refuse_values_in(node.list().and_then(|items| items.get(1..)).unwrap_or_default())?;
        let mut pairs: Vec<(Expr, Expr)> = each(scope.variables, |(name, place)| {
            let span = find_variable(node, &name).unwrap_or(node.span);
            if !self.has_variable(&name) {
                let error = self.unbound(&name, span);
                return self.reader.problems.fail(error.label(node.span, "`*` accepts anything here"));
            }
            Some((place, self.value(&Node { kind: Kind::Variable(name), span })?.expr))
        })?;
        for equality in &scope.equalities {
            let (_, [first, again]) = equality.as_call()? else { return None };
            pairs.push((again.clone(), pairs.iter().find(|(place, _)| place == first)?.1.clone()));
        }
        let (compared, operands) = pairs.into_iter().unzip();
        Some((Selector { action, arguments: arguments.to_vec(), compared, statuses: 0 }, operands))
    }

    fn since(&mut self, node: &Node<'text>) -> Option<(Selector, Vec<Expr>)> {
        if matches!(node.kind, Kind::Number(_)) || node.text().and_then(seconds_of).is_some() {
            let help = "`:since` takes an action; for a span of time, write `:within seconds`";
            return self.reader.problems.fail(misplaced(node, "an action").help(help));
        }
        self.selector(node)
    }

    /// `(refund (arg order))` would be a list pattern that no call fits, and so a ban that never applies.
    fn refuse_values_in(&mut self, patterns: &[Node<'text>]) -> Option<()> {
        each(patterns, |pattern| match Call::of(pattern) {
            Some(call @ Call { name, head, span, .. }) if self.looks_computed(call) => {
                let error = Diagnostic::error("value-in-pattern", head, "a pattern does not compute a value")
                    .label(span, format!("this would accept a list that starts with the word `{name}`"))
                    .help(match Operator::named(name).is_some_and(Operator::is_test) {
                        true => {
                            format!("test each call in `(some (?call (calls …)) …)`; or quote `\"{name}\"`")
                        }
                        false => format!(
                            "compare it by name, as in `:args ((name ({name} …)))`; or quote `\"{name}\"`"
                        ),
                    });
                self.reader.problems.fail(error)
            }
            _ => {
                self.warn_if_bare(pattern.span);
                self.refuse_values_in(pattern.list().unwrap_or_default())
            }
        })
    }

    /// A command's arguments may well be `(list)` or `(count all)`, so most operators must have more than words.
    fn looks_computed(&self, Call { name, arguments, .. }: Call<'_, 'text>) -> bool {
        let has_operands = arguments.iter().any(|it| matches!(it.kind, Kind::Variable(_) | Kind::List(_)));
        ["arg", "context", "field", "lookup", "session", "now", "=", "!=", "<", "<=", ">", ">="]
            .contains(&name)
            || self.reader.is_defined(name)
            || has_operands && Operator::named(name).is_some()
    }

    fn named_values(&mut self, node: &Node<'text>, action: Pattern) -> Option<Vec<(String, Expr)>> {
        const HELP: &str = "pairs are written `((name value) …)`";
        let Some(pairs) = node.list() else {
            return self.reader.problems.fail(misplaced(node, "a list of `(name value)` pairs").help(HELP));
        };
        let mut seen: Vec<(String, Span)> = Vec::new();
        each(pairs, |pair| {
            let Some([key, value]) = pair.list() else {
                return self.reader.problems.fail(misplaced(pair, "a `(name value)` pair").help(HELP));
            };
            let name = self.reader.problems.text(key, "a name")?.into_owned();
            if let Some((_, first)) = seen.iter().find(|(other, _)| *other == name) {
                let message = format!("the argument `{name}` is given twice");
                return self.reader.problems.fail(repeated("duplicate-key", message, *first, key.span));
            }
            seen.push((name.clone(), key.span));
            if matches!(key.kind, Kind::Name(_)) {
                self.note_argument_of(action, &name, key.span);
            }
            self.warn_if_bare(value.span);
            Some((name, self.value(value)?.expr))
        })
    }

    fn seconds(&mut self, node: &Node<'text>, call: Call<'_, 'text>) -> Option<Expr> {
        let seconds = self.operand(node, Type::Number, Call { name: ":within", ..call })?;
        if self.constant(&seconds).and_then(|it| it.as_number()).is_some_and(|it| it < 0i64.into()) {
            return self.reader.problems.fail(misplaced(node, "a number of seconds from 0"));
        }
        Some(seconds.expr)
    }

    /// A bit for each.
    fn statuses(&mut self, node: &Node<'text>) -> Option<u32> {
        let mut known: Vec<(&str, u32)> = Status::ALL.map(|it| (it.as_str(), 1 << it as u32)).to_vec();
        known.push(("any", known.iter().map(|(_, bit)| bit).sum()));
        let nodes = node.list().unwrap_or(std::slice::from_ref(node));
        if nodes.is_empty() {
            return self
                .reader
                .problems
                .fail(misplaced(node, "at least one status").help("write `(ok unknown)`"));
        }
        let bits: Vec<u32> = each(nodes, |status| self.reader.choice(status, "status", &known))?;
        Some(bits.into_iter().fold(0, |all, bit| all | bit))
    }
}

fn find_variable(node: &Node<'_>, name: &str) -> Option<Span> {
    match &node.kind {
        Kind::Variable(found) if found == name => Some(node.span),
        _ => node.list()?.iter().find_map(|item| find_variable(item, name)),
    }
}
