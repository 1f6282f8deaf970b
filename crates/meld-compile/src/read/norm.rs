//! Reading a norm: its agent, its action's patterns, and its options.

use std::borrow::Cow;

use ddic_engine::Modality;
use ddic_engine::write::{MAX_NORMS, MAX_PATTERN_ITEMS};
use indexmap::IndexMap;
use meld_syntax::{Diagnostic, Kind, Node};
use smallvec::SmallVec;

use super::Reader;
use super::forms::{Form, Style};
use super::shape::{Call, each, is_option, misplaced, one_line};
use crate::problems::abridged;
use crate::program::{
    ConditionId, Details, Expr, ListId, Norm, NumberId, Operator, Part, Pattern, Target, intern,
};

/// The situation that always holds.
const TOP: &str = "Top";

/// What a norm's agent and action have bound so far.
#[derive(Default)]
pub(super) struct Scope<'text> {
    /// The action, once it has been read.
    pub(super) action: Option<Pattern>,
    /// Each variable's first position.
    pub(super) variables: IndexMap<Cow<'text, str>, Expr, foldhash::fast::FixedState>,
    /// The conditions that come from using a variable again.
    pub(super) equalities: Vec<Expr>,
    /// The way from the action to the pattern being read.
    position: SmallVec<[u32; 4]>,
    items: u32,
}

impl<'text> Scope<'text> {
    fn bind(&mut self, variable: Cow<'text, str>) {
        let here = match self.position.split_first() {
            Some((&argument, items)) => Expr::Position(argument, items.to_vec()),
            None => Expr::Agent,
        };
        match self.variables.get(&variable) {
            Some(first) => self.equalities.push(Expr::Call(Operator::Equal, vec![first.clone(), here])),
            None => drop(self.variables.insert(variable, here)),
        }
    }
}

impl<'text> Reader<'_, 'text> {
    pub(super) fn norm(
        &mut self,
        node: &Node<'text>,
        call: Call<'_, 'text>,
        form: Form,
        modality: Modality,
        style: Style,
    ) -> Option<()> {
        let (call, options) = call.split_options();
        let [id, overrides, when, because] =
            self.problems.options(options, [":id", ":overrides", ":when", ":because"]);
        // The id is known even if the rest is faulty, so that one slip gives one error.
        let id = id.map(|id| self.declare_id(id));
        let (code, agent, action, date) = match (style, call.arguments) {
            (Style::Defeasible, [code, agent, action]) => (Some(code), Some(agent), action, None),
            (Style::Axiom, [agent, action]) => (None, Some(agent), action, None),
            (Style::ForEveryone, [action]) => (None, None, action, None),
            (Style::Dated, [agent, action, situation, time]) => {
                (None, Some(agent), action, Some((situation, time)))
            }
            _ => return self.problems.fail(miscounted(call, form, style)),
        };
        let mut scope = Scope::default();
        let code = match code {
            Some(code) => self.code(code, Part::Code),
            None => Some(self.code_named(None)),
        };
        let agent = agent.map_or(Some(Pattern::Any), |agent| self.agent(agent, &mut scope));
        let action = self.action(action, &mut scope);
        scope.action = action.as_ref().map(|action| action.0);
        let date = date.map(|(situation, time)| (self.situation(situation), self.time(time)));
        // After a faulty action, variables would wrongly seem unbound.
        let conjuncts =
            when.filter(|_| action.is_some()).map_or(Some(Vec::new()), |when| self.condition(when, &scope));
        let because = self.reason(because.filter(|it| action.is_some() || it.list().is_none()), &scope);
        let overrides = overrides.map_or(Some(Vec::new()), |ids| self.overridden_ids(ids));

        let (code, agent, (action, arguments), overrides) = (code?, agent?, action?, overrides?);
        let mut details = None;
        if !options.is_empty() || date.is_some() || !scope.equalities.is_empty() {
            let (situation, time) =
                date.map_or(Some((None, None)), |(situation, time)| Some((situation?, Some(time?))))?;
            let (because, reason) = because?;
            let tests = scope.equalities.into_iter().chain(conjuncts?);
            details = Some(Box::new(Details {
                source: one_line(node),
                id: id.unwrap_or(Some(Cow::default()))?.into_owned(),
                because,
                reason,
                situation,
                time,
                overrides: Vec::new(),
                conjuncts: tests
                    .map(|test| ConditionId(intern(&mut self.program.conditions, test)))
                    .collect(),
            }));
        }
        if self.program.norms.len() == MAX_NORMS {
            return self.problems.fail(Diagnostic::error(
                "too-large",
                call.span,
                format!("there are over {MAX_NORMS} rules"),
            ));
        }
        let is_axiom = matches!(style, Style::Axiom | Style::ForEveryone);
        let (layer, place) = (self.layer.index, self.place(call.span));
        let target = Target { layer, agent, action, arguments, place, details };
        self.program.norms.push(Norm { target, modality, is_axiom, code, span: call.span });
        self.attach_ids(overrides);
        Some(())
    }

    pub(super) fn agent(&mut self, node: &Node<'text>, scope: &mut Scope<'text>) -> Option<Pattern> {
        match &node.kind {
            Kind::Wildcard => Some(Pattern::Any),
            Kind::Variable(variable) => {
                scope.bind(variable.clone());
                Some(Pattern::Any)
            }
            Kind::List(_) => {
                self.problems.fail(misplaced(node, "an agent").help("name one agent or role, or write `*`"))
            }
            _ => self.name(node, Part::Role).map(Pattern::Name),
        }
    }

    fn situation(&mut self, node: &Node<'text>) -> Option<Option<u32>> {
        match node.kind {
            _ if node.text() == Some(TOP) => Some(None),
            Kind::Wildcard | Kind::Variable(_) => self.problems.fail(
                misplaced(node, "a situation").help("`Top` stands for every situation").fix(node.span, TOP),
            ),
            _ => self.name(node, Part::Value).map(Some),
        }
    }

    pub(super) fn action(
        &mut self,
        node: &Node<'text>,
        scope: &mut Scope<'text>,
    ) -> Option<(Pattern, SmallVec<[Pattern; 2]>)> {
        let (name, arguments) = match node.list() {
            Some(items) if !is_glob(node) => items.split_first().or_else(|| {
                self.problems.fail(misplaced(node, "an action").help("write `*` for every action"))
            })?,
            _ => (node, [].as_slice()),
        };
        self.warn_if_norm(node);
        let name = match &name.kind {
            Kind::Wildcard => Some(Pattern::Any),
            _ if is_glob(name) => self.glob(name).map(Pattern::Glob),
            Kind::Variable(_) | Kind::List(_) => self.problems.fail(
                misplaced(name, "the name of an action")
                    .help("write `*` for every action, or `(glob \"…\")` for some"),
            ),
            _ => self.name(name, Part::Action).map(Pattern::Name),
        };
        let mut arguments: SmallVec<[Pattern; 2]> = self.patterns(arguments, scope)?;
        if scope.items > MAX_PATTERN_ITEMS {
            let message = format!("this action has over {MAX_PATTERN_ITEMS} patterns");
            return self.problems.fail(Diagnostic::error("too-large", node.span, message));
        }
        while arguments.last() == Some(&Pattern::Any) {
            arguments.pop();
        }
        Some((name?, arguments))
    }

    fn patterns<All: FromIterator<Pattern>>(
        &mut self,
        nodes: &[Node<'text>],
        scope: &mut Scope<'text>,
    ) -> Option<All> {
        let mut position = 0;
        each(nodes, |node| {
            scope.items = scope.items.saturating_add(1);
            scope.position.push(position);
            position += 1;
            let pattern = self.pattern(node, scope);
            scope.position.pop();
            pattern
        })
    }

    fn pattern(&mut self, node: &Node<'text>, scope: &mut Scope<'text>) -> Option<Pattern> {
        Some(match &node.kind {
            Kind::Wildcard => Pattern::Any,
            Kind::Variable(variable) => {
                scope.bind(variable.clone());
                Pattern::Any
            }
            Kind::Number(text) => Pattern::Number(NumberId(intern(
                &mut self.program.numbers,
                self.problems.number(text, node.span)?,
            ))),
            Kind::Name(name) if is_option(node) => self.problems.fail(
                Diagnostic::error(
                    "misplaced-option",
                    node.span,
                    format!("`{}` stands inside the action", abridged(name)),
                )
                .label(node.span, "this would be read as an argument")
                .help("close the action's `)` first; quote an argument that really starts with `:`"),
            )?,
            Kind::Name(text) | Kind::String(text) => {
                self.warn_if_like_glob(text, node);
                Pattern::Name(self.name(node, Part::Value)?)
            }
            Kind::List(_) if is_glob(node) => Pattern::Glob(self.glob(node)?),
            Kind::List(items) => {
                self.warn_if_norm(node);
                self.warn_if_setting(node);
                let items = self.patterns(items, scope)?;
                Pattern::List(ListId(intern(&mut self.program.lists, items)))
            }
        })
    }

    fn warn_if_like_glob(&mut self, text: &str, node: &Node<'_>) {
        if text.contains('*') && ["**", "*.", "/*"].iter().any(|sign| text.contains(sign)) {
            let glob =
                format!("(glob {})", one_line(&Node { kind: Kind::String(text.into()), span: node.span }));
            self.problems.report(
                Diagnostic::warning(
                    "plain-text-pattern",
                    node.span,
                    format!("`{}` is not a glob", abridged(text)),
                )
                .label(node.span, "this accepts only itself, letter for letter")
                .did_you_mean(&glob),
            );
        }
    }

    fn warn_if_setting(&mut self, node: &Node<'_>) {
        if let Some(("setting", [key])) = node.call()
            && key.text().is_some_and(|key| self.settings.get(key).is_some())
        {
            self.problems.report(
                Diagnostic::warning("setting-in-pattern", node.span, "a pattern does not read settings")
                    .label(node.span, "this accepts a list that starts with the word `setting`")
                    .help("bind a variable here and test it with `:when`, or write `(glob (setting …))`"),
            );
        }
    }
}

pub(super) fn is_glob(node: &Node<'_>) -> bool {
    matches!(node.call(), Some(("glob", _)))
}

fn miscounted(call: Call<'_, '_>, form: Form, style: Style) -> Diagnostic {
    let wanted = form.arguments.split(' ').count();
    let error = call.miscounted(wanted, &wanted.to_string(), &form.shape());
    let shape = form.shape();
    match (style, call.arguments) {
        (Style::Defeasible, [_, _]) => {
            let axiom = form.name.trim_end_matches("-WRT");
            error.help(format!("write `{shape}`, or `({axiom} agent action)` for an axiom, which has no code"))
        }
        (Style::Axiom, [_, agent, _]) if agent.list().is_none() => error.help(format!(
            "write `{shape}`, or `({}-WRT code agent action)` for a rule of a code; an action with arguments needs brackets",
            form.name
        )),
        _ => error,
    }
}
