//! Reading `calls` and `called`.

use ddic_engine::Status;
use ddic_engine::write::Type;
use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::{Conditions, Typed};
use crate::program::{Expr, Operator, Pattern, Query, QueryId, Selector, intern};
use crate::read::norm::Scope;
use crate::read::shape::{Call, each, misplaced, repeated};
use crate::unreadable::{Purpose, Reading};

pub(super) const CALLS: &str = "calls";
pub(super) const CALLED: &str = "called";
const USAGE: &str = "action [:args ((name value) …)] [:within seconds] [:since action] [:status (status …)]";

impl<'text> Conditions<'_, '_, 'text> {
    pub(super) fn history(&mut self, whole: Call<'_, 'text>) -> Option<Typed> {
        let (call, options) = whole.split_options();
        let [named, within, since, statuses] =
            self.reader.problems.options(options, [":args", ":within", ":since", ":status"]);
        let [action] = self.reader.problems.exactly(call, USAGE)?;
        // With no earlier call, nothing is asked of the operands.
        self.alternatives += 1;
        let mut calls = self.selector(action);
        let named = named.map_or(Some(Vec::new()), |named| {
            self.named_values(named, calls.as_ref().map_or(Pattern::Any, |(selector, _)| selector.action))
        });
        let since = since.map_or(Some(None), |action| self.selector(action).map(Some));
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
        let mut scope = Scope::default();
        let (action, arguments) = self.reader.action(node, &mut scope)?;
        self.refuse_values_in(node.list().and_then(|items| items.get(1..)).unwrap_or_default())?;
        let mut pairs: Vec<(Expr, Expr)> = each(scope.variables, |(name, place)| {
            let span = find_variable(node, &name).unwrap_or(node.span);
            Some((place, self.value(&Node { kind: Kind::Variable(name), span })?.expr))
        })?;
        for equality in &scope.equalities {
            let (_, [first, again]) = equality.as_call()? else { return None };
            pairs.push((again.clone(), pairs.iter().find(|(place, _)| place == first)?.1.clone()));
        }
        let (compared, operands) = pairs.into_iter().unzip();
        Some((Selector { action, arguments: arguments.to_vec(), compared, statuses: 0 }, operands))
    }

    /// `(refund (arg order))` would be a list pattern that no call fits, and so a ban that never applies.
    fn refuse_values_in(&mut self, patterns: &[Node<'text>]) -> Option<()> {
        each(patterns, |pattern| match Call::of(pattern) {
            Some(Call { name, head, span, .. })
                if ["arg", "context", "field", "lookup", "session"].contains(&name)
                    || self.reader.is_defined(name) =>
            {
                let error = Diagnostic::error("value-in-pattern", head, "a pattern does not compute a value")
                    .label(span, format!("this would accept a list that starts with the word `{name}`"))
                    .help(format!(
                        "compare it by name, as in `:args ((name ({name} …)))`; or quote `\"{name}\"`"
                    ));
                self.reader.problems.fail(error)
            }
            _ => self.refuse_values_in(pattern.list().unwrap_or_default()),
        })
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
                let operand = Expr::Argument(name.clone());
                self.reader.program.readings.push(Reading {
                    action,
                    operand,
                    span: key.span,
                    purpose: Purpose::Key,
                });
            }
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

    /// A misspelt key of a call is always absent, and so is never a slip that a request would show.
    pub(super) fn check_key_of_call(&mut self, map: &Typed, keys: &Typed) -> Option<()> {
        const KEYS: [&str; 6] = ["agent", "action", "args", "result", "status", "time"];
        let is_call = match &map.expr {
            Expr::Variable(index) => self.call_variables.contains(index),
            other => matches!(other.as_call(), Some((Operator::At, [Expr::Calls(..), _]))),
        };
        match &keys.expr {
            Expr::Keys(path) if is_call && !KEYS.contains(&path.first()?.as_str()) => {
                let help = format!("a call has `{}`; an argument is `args.name`", KEYS.join("`, `"));
                let span =
                    Span { end: keys.span.end.min(keys.span.start + path[0].len() as u32), ..keys.span };
                let span =
                    if self.reader.sources.text(keys.span).starts_with(&path[0]) { span } else { keys.span };
                let error = self.reader.problems.unknown(
                    ("unknown-key", "key of a call"),
                    (&path[0], span),
                    KEYS,
                    help,
                );
                self.reader.problems.fail(error)
            }
            _ => Some(()),
        }
    }
}

fn find_variable(node: &Node<'_>, name: &str) -> Option<Span> {
    match &node.kind {
        Kind::Variable(found) if found == name => Some(node.span),
        _ => node.list()?.iter().find_map(|item| find_variable(item, name)),
    }
}
