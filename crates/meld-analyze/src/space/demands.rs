//! Which parts of a request a norm looks at, and what it compares them with.

use ddic_engine::{Number, Value};
use meld_compile::program::{Expr, Operator, Pattern, Program, Target};

use super::signature::Signature;
use super::{Matchers, Names};

/// A part of a request. The walk takes them in this order, and so a whole before its parts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Path<'a> {
    pub(crate) root: Root<'a>,
    pub(super) steps: Vec<Step<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Root<'a> {
    Action,
    Argument(usize),
    Agent,
    /// An argument by a name that no parameter has.
    Named(&'a str),
    Context(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Step<'a> {
    Item(usize),
    Key(&'a str),
}

impl<'a> Path<'a> {
    pub(crate) fn to(root: Root<'a>) -> Path<'a> {
        Path { root, steps: Vec::new() }
    }

    pub(super) fn then(&self, step: Step<'a>) -> Path<'a> {
        Path { root: self.root, steps: [&self.steps[..], &[step]].concat() }
    }
}

/// The first four are patterns. The others come from conditions, and only say which values to try.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Demand<'a> {
    Name(u32),
    Number(Number),
    Glob(u32),
    List(usize),
    Like(&'a Value<'static>),
    Under(u32),
    Matcher(u32),
    Count(Number),
    Holding(&'a Value<'static>),
    Map,
    Presence,
    /// It is compared with another part of the request.
    Peer,
}

#[derive(Clone, Default)]
pub(crate) struct Demands<'a> {
    /// Sorted by path.
    pub(crate) all: Vec<(Path<'a>, Demand<'a>)>,
    /// Whether a condition may say no only because a part has yet to be chosen.
    pub(super) needs_all_parts: bool,
    /// Whether the values that are tried may leave out a case of its conditions.
    pub(super) is_inexact: bool,
    /// Whether a condition has a form that the analysis does not see through.
    pub(crate) is_opaque: bool,
    /// Whether a condition reads the history, a record, the session or the time. No request that is tried has those.
    pub(crate) reads_facts: bool,
    /// Whether a condition computes from the request alone. It may say no to every value that is tried, and yet hold.
    pub(crate) is_guessed: bool,
}

impl<'a> Demands<'a> {
    pub(super) fn of(
        target: &'a Target,
        program: &'a Program<'a>,
        names: &Names<'a>,
        matchers: &mut Matchers,
    ) -> Self {
        let mut reader = Reader { program, names, matchers, demands: Demands::default() };
        reader.pattern(Path::to(Root::Action), target.action);
        reader.pattern(Path::to(Root::Agent), target.agent);
        for (position, &pattern) in target.arguments.iter().enumerate() {
            reader.pattern(Path::to(Root::Argument(position)), pattern);
        }
        if let Some(details) = &target.details {
            let situation = details.situation.map_or(Pattern::Any, Pattern::Name);
            reader.pattern(Path::to(Root::Context("ddic_context")), situation);
            program.conditions_of(target).for_each(|test| reader.test(test));
        }
        reader.demands.all.sort_by(|left, right| left.0.cmp(&right.0));
        reader.demands
    }

    pub(super) fn reads_names(&self) -> bool {
        self.all.iter().any(|(path, _)| matches!(path.root, Root::Named(_)))
    }

    /// With each `(arg name)` moved to its parameter's position.
    pub(super) fn placed(&self, signature: &Signature<'a>, side: usize) -> Demands<'a> {
        let mut placed = self.clone();
        for (path, _) in &mut placed.all {
            let position = signature.names[side].iter().position(|&name| path.root == Root::Named(name));
            path.root = position.map_or(path.root, Root::Argument);
        }
        placed.all.sort_by(|left, right| left.0.cmp(&right.0));
        placed
    }

    /// Those for paths past `path`.
    pub(crate) fn after(&self, path: &Path<'a>) -> &[(Path<'a>, Demand<'a>)] {
        &self.all[self.all.partition_point(|(own, _)| own <= path)..]
    }

    pub(crate) fn at(&self, path: &Path<'a>) -> impl Iterator<Item = Demand<'a>> {
        let from = &self.all[self.all.partition_point(|(own, _)| own < path)..];
        from.iter().take_while(move |(own, _)| own == path).map(|&(_, demand)| demand)
    }
}

struct Reader<'a, 'run> {
    program: &'a Program<'a>,
    names: &'run Names<'a>,
    matchers: &'run mut Matchers,
    demands: Demands<'a>,
}

impl<'a> Reader<'a, '_> {
    fn pattern(&mut self, path: Path<'a>, pattern: Pattern) {
        let program = self.program;
        let demand = match pattern {
            Pattern::Any => return,
            Pattern::Name(name) => Demand::Name(self.names.find(program.text(name)).unwrap_or_default()),
            Pattern::Number(number) => Demand::Number(program.numbers[number.index()]),
            Pattern::Glob(glob) => Demand::Glob(self.matchers.add(program, glob)),
            Pattern::List(list) => {
                let items = &program.lists[list.index()];
                items
                    .iter()
                    .enumerate()
                    .for_each(|(at, &item)| self.pattern(path.then(Step::Item(at)), item));
                Demand::List(items.len())
            }
        };
        self.demands.all.push((path, demand));
    }

    fn constant(&self, operand: &Expr) -> Option<&'a Value<'static>> {
        if let Expr::Constant(index) = operand { self.program.constants.get(index.index()) } else { None }
    }

    fn test(&mut self, test: &'a Expr) {
        if test.computes() {
            // What it compares with a constant is still worth trying, but no choice of values is sure to cover it.
            (self.demands.is_inexact, self.demands.needs_all_parts) = (true, true);
            let reads_facts = test.walk(&self.program.definitions).any(Expr::reads_facts);
            self.demands.is_opaque = true;
            self.demands.reads_facts |= reads_facts;
            self.demands.is_guessed |= !reads_facts;
            for part in test.walk(&self.program.definitions) {
                match part {
                    Expr::Call(operator, _) if operator.is_test() && !part.computes() => self.test(part),
                    Expr::Agent | Expr::Position(..) | Expr::Argument(_) | Expr::Context(_) => {
                        self.ask(part, Demand::Peer)
                    }
                    _ => {}
                }
            }
            return;
        }
        let Some((operator, operands)) = test.as_call() else { return };
        match (operator, operands) {
            (Operator::And | Operator::Or | Operator::Not, tests) => {
                tests.iter().for_each(|test| self.test(test))
            }
            (
                Operator::Equal
                | Operator::Unequal
                | Operator::Less
                | Operator::AtMost
                | Operator::Greater
                | Operator::AtLeast,
                [left, right],
            ) => {
                for (own, other) in [(left, right), (right, left)] {
                    self.ask(own, self.constant(other).map_or(Demand::Peer, Demand::Like));
                }
            }
            (Operator::In, [item, list]) => {
                match (self.constant(item), self.constant(list).and_then(Value::as_list)) {
                    (_, Some([])) => self.ask(item, Demand::Presence),
                    (_, Some(items)) => items.iter().for_each(|value| self.ask(item, Demand::Like(value))),
                    (value, None) => {
                        self.ask(item, Demand::Peer);
                        self.ask(list, value.map_or(Demand::Peer, Demand::Holding));
                    }
                }
            }
            (Operator::Under, [value, Expr::Name(name)]) => {
                self.ask(value, self.names.find(name).map_or(Demand::Peer, Demand::Under));
            }
            (Operator::Present, [value]) => self.ask(value, Demand::Presence),
            (Operator::Matches, [text, Expr::Matcher(matcher)]) => {
                let matcher = self.matchers.add(self.program, *matcher);
                self.ask(text, Demand::Matcher(matcher));
            }
            (Operator::Mentions, [text, terms]) => {
                let matcher = self.constant(terms).map(|terms| self.matchers.add_terms(terms));
                self.ask(text, matcher.map_or(Demand::Peer, Demand::Matcher));
                self.ask(terms, Demand::Peer);
            }
            // Without a rule for choosing values, the analysis says that it may have missed a case.
            _ => {
                self.demands.is_inexact = true;
                operands.iter().for_each(|operand| self.ask(operand, Demand::Peer));
            }
        }
    }

    fn ask(&mut self, operand: &'a Expr, demand: Demand<'a>) {
        match (operand.as_call(), demand) {
            _ if matches!(operand, Expr::Constant(_)) => return,
            (Some((Operator::Count, [list])), Demand::Like(Value::Number(count))) => {
                return self.ask(list, Demand::Count(*count));
            }
            (None | Some((Operator::Field, _)), _) => {}
            (Some((operator, items)), _) => {
                for item in items {
                    self.ask(item, Demand::Peer);
                    if let (Operator::List, Demand::Holding(value)) = (operator, demand) {
                        self.ask(item, Demand::Like(value));
                    }
                }
                return;
            }
        }
        let is_loose = matches!(
            demand,
            Demand::Peer | Demand::Holding(_) | Demand::Like(Value::List(_) | Value::Map(_))
        );
        self.demands.is_inexact |= is_loose;
        self.demands.needs_all_parts |=
            is_loose || matches!(demand, Demand::Presence) || *operand == Expr::Agent;
        match self.path(operand) {
            Some(path) => self.demands.all.push((path, demand)),
            None => self.demands.is_inexact = true,
        }
    }

    fn path(&mut self, operand: &'a Expr) -> Option<Path<'a>> {
        Some(match operand {
            Expr::Agent => Path::to(Root::Agent),
            Expr::Position(argument, items) => Path {
                root: Root::Argument(*argument as usize),
                steps: items.iter().map(|&item| Step::Item(item as usize)).collect(),
            },
            Expr::Argument(name) => Path::to(Root::Named(name)),
            Expr::Context(key) => Path::to(Root::Context(key)),
            _ => {
                let (Operator::Field, [map, Expr::Keys(keys)]) = operand.as_call()? else { return None };
                keys.iter().fold(self.path(map)?, |path, key| {
                    self.demands.all.push((path.clone(), Demand::Map));
                    path.then(Step::Key(key))
                })
            }
        })
    }
}
