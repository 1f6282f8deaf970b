//! From the parser's tree to vocabularies and norms.

use ddic_engine::{Modality, Status, Value};
use meld_syntax::{Kind, Node, Sources};
use regex_automata::meta::Regex;

use super::earlier::{Query, Selector};
use super::plan::Constraint;
use super::vocabulary::{Parameter, Vocabulary};
use super::{Glob, Layer, Norm, Pattern, Reference, Source, Spelling, Term};
use crate::RuleText;

/// Each variable, and the position that binds it.
type Bindings<'tree> = Vec<(&'tree str, Term)>;

impl Reference {
    /// Reads a rule base that compiles. Forms without effect on verdicts are skipped.
    pub fn read(rules: &RuleText) -> Result<Reference, String> {
        let mut reference = Reference { settings: rules.settings.clone(), ..Reference::default() };
        let mut vocabulary = Vocabulary::default();
        for text in &rules.layers {
            let mut layer = Layer { name: text.name.clone(), ..Layer::default() };
            for file in &text.files {
                let mut sources = Sources::default();
                let id = sources.add(&file.name, file.text());
                let tree = meld_syntax::parse(&sources, id);
                if let Some(error) = tree.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
                    return Err(error.render(&sources, false));
                }
                for form in &tree.forms {
                    let place = (file.name.as_str(), sources.get(id).line(form.span.start));
                    reference
                        .form(form, place, &mut layer, &mut vocabulary)
                        .ok_or_else(|| format!("cannot read `{}`", sources.text(form.span)))?;
                }
            }
            vocabulary.complete();
            reference.vocabularies.push(vocabulary.clone());
            reference.layers.push(layer);
        }
        Ok(reference)
    }

    fn form(
        &mut self,
        form: &Node,
        place: (&str, u32),
        layer: &mut Layer,
        known: &mut Vocabulary,
    ) -> Option<()> {
        let (head, items) = form.call()?;
        let names: Vec<&str> = items.iter().map_while(Node::text).collect();
        match (head, names.as_slice()) {
            ("genls" | "isa" | "genlPreds" | "narrowerThan", [lower, upper])
            | ("behavior-subsumes" | "context-subsumes", [lower, upper])
            | ("broaderThan", [upper, lower]) => known.strictly_under.add(lower, upper),
            ("behavior-intersects" | "context-intersects", [left, right, lower]) => {
                known.strictly_under.add(lower, left);
                known.strictly_under.add(lower, right);
            }
            ("actionParameter", &[action, name, type_name]) => {
                let parameter = Parameter { name: name.into(), type_name: type_name.into() };
                known.own_parameters.entry(action.into()).or_default().push(parameter);
            }
            ("requiredContext", &[action, key, ..]) => {
                known.required_context.push((action.into(), key.into()))
            }
            ("define", _) => {
                let [header, body] = items else { return None };
                let (name, parameters) = header.call()?;
                let body = self.term(body, &with_variables(&Bindings::new(), parameters.iter())?)?;
                self.definitions.insert(name.into(), body);
            }
            ("before", [earlier, later]) => known.before.add(earlier, later),
            ("codePrevalence", codes) => layer.prevalence = codes.iter().map(ToString::to_string).collect(),
            ("requireApproval" | "limitRate" | "limitBudget" | "screenContent" | "styleGate", _) => {
                layer.checks.push(self.norm(Modality::Forbidden, "ToDo", items, place)?);
            }
            _ => {
                if let Some((modality, family)) = norm_form(head) {
                    layer.norms.push(self.norm(modality, family, items, place)?);
                }
                layer.constraints.extend(Constraint::read(head, items, place));
            }
        }
        Some(())
    }

    fn norm(&mut self, modality: Modality, family: &str, items: &[Node], place: (&str, u32)) -> Option<Norm> {
        let text = |node: &Node| node.text().map(String::from);
        let (source, agent, action, options) = match (family, items) {
            ("ToDo-WRT", [code, agent, action, rest @ ..]) => {
                (Source::Code(text(code)?), Some(agent), action, rest)
            }
            ("ToDo", [agent, action, rest @ ..]) => (Source::Axiom, Some(agent), action, rest),
            ("ToBe", [action, rest @ ..]) => (Source::Axiom, None, action, rest),
            ("dated", [agent, action, situation, time, rest @ ..]) => (
                Source::Testimony { situation: text(situation)?, time: text(time)? },
                Some(agent),
                action,
                rest,
            ),
            _ => return None,
        };
        let (action, arguments) = split_action(action)?;
        let mut bindings = Bindings::new();
        let agent = agent.map_or(Some(Pattern::Variable), |agent| self.pattern(agent, &[], &mut bindings))?;
        let action = self.pattern(action, &[], &mut Bindings::new())?;
        let arguments = self.patterns(arguments, &[], &mut bindings)?;

        let mut conjuncts = Vec::new();
        for (variable, position) in &bindings {
            let first = first_position(&bindings, variable)?;
            if first != *position {
                conjuncts.push(Term::Call("=".into(), vec![first, position.clone()]));
            }
        }
        let (mut id, mut overrides, mut because, mut key, mut cost) = Default::default();
        for option in options.chunks(2) {
            let [keyword, value] = option else { return None };
            match keyword.name()? {
                ":id" => id = Some(text(value)?),
                ":overrides" => {
                    let ids = value.list().unwrap_or(std::slice::from_ref(value));
                    overrides = ids.iter().map(text).collect::<Option<_>>()?;
                }
                ":when" => flatten(self.term(value, &bindings)?, &mut conjuncts),
                ":because" => {
                    let parts = value.list().unwrap_or(std::slice::from_ref(value));
                    because = parts.iter().map(|part| self.term(part, &bindings)).collect::<Option<_>>()?;
                }
                ":key" => key = Some(self.term(value, &bindings)?),
                ":cost" => cost = Some(self.term(value, &bindings)?),
                ":max" | ":per" | ":pii" | ":profile" | ":mode" => {}
                _ => return None,
            }
        }
        let (file, line) = (place.0.into(), place.1);
        Some(Norm {
            file,
            line,
            modality,
            source,
            agent,
            action,
            arguments,
            conjuncts,
            id,
            overrides,
            because,
            key,
            cost,
        })
    }

    fn patterns<'t>(
        &mut self,
        nodes: &'t [Node],
        path: &[usize],
        bindings: &mut Bindings<'t>,
    ) -> Option<Vec<Pattern>> {
        (0..)
            .zip(nodes)
            .map(|(index, node)| self.pattern(node, &[path, &[index]].concat(), bindings))
            .collect()
    }

    /// The empty path is the agent's place.
    fn pattern<'t>(
        &mut self,
        node: &'t Node,
        path: &[usize],
        bindings: &mut Bindings<'t>,
    ) -> Option<Pattern> {
        if is_glob(node) {
            return self.glob(node).map(Pattern::Glob);
        }
        Some(match &node.kind {
            Kind::Wildcard => Pattern::Variable,
            Kind::Variable(name) => {
                bindings
                    .push((name, if path.is_empty() { Term::Agent } else { Term::Argument(path.into()) }));
                Pattern::Variable
            }
            Kind::List(items) => Pattern::List(self.patterns(items, path, bindings)?),
            _ => Pattern::Literal(literal(node)?),
        })
    }

    fn term<'t>(&mut self, node: &'t Node, bindings: &Bindings<'t>) -> Option<Term> {
        if let Kind::Variable(name) = &node.kind {
            return first_position(bindings, name);
        }
        let (mut head, items) = match node.list() {
            Some([Node { kind: Kind::Wildcard, .. }, items @ ..]) => ("*", items),
            Some(_) => node.call()?,
            None => return literal(node).map(Term::Literal),
        };
        if let ("some" | "every" | "each", [pairs, rest @ ..]) = (head, items) {
            let pairs = pairs.list()?;
            let lists = pairs
                .iter()
                .skip(1)
                .step_by(2)
                .map(|list| self.term(list, bindings))
                .collect::<Option<_>>()?;
            let inner = with_variables(bindings, pairs.iter().step_by(2))?;
            let bodies = rest.iter().step_by(2).map(|body| self.term(body, &inner)).collect::<Option<_>>()?;
            return Some(Term::Loop(head.into(), variable_count(bindings), lists, bodies));
        }
        match head {
            "calls" => return self.calls(items, bindings),
            "under" if items.last()?.text().is_none() => head = "under a value",
            "called" => return Some(Term::Call(head.into(), vec![self.calls(items, bindings)?])),
            _ => {}
        }
        if is_glob(node) {
            return self.glob(node).map(Term::Glob);
        }
        if head == "matches" && !is_glob(items.last()?) {
            let source = self.texts(items.last()?)?.pop()?;
            if !self.regexes.contains_key(&source) {
                self.regexes.insert(source.clone(), Regex::new(&source).ok()?);
            }
        }
        Some(Term::Call(
            head.into(),
            items.iter().map(|item| self.term(item, bindings)).collect::<Option<_>>()?,
        ))
    }

    fn calls<'t>(&mut self, items: &'t [Node], bindings: &Bindings<'t>) -> Option<Term> {
        let (action, options) = items.split_first()?;
        let option = |name: &str| options.chunks(2).find(|pair| pair[0].name() == Some(name))?.get(1);
        let mut operands = Vec::new();
        let mut calls = self.selector(action, bindings, &mut operands)?;
        for pair in option(":args").and_then(Node::list).unwrap_or_default() {
            let [name, value] = pair.list()? else { return None };
            calls
                .compared
                .push((Term::Call("arg".into(), vec![Term::Literal(literal(name)?)]), operands.len()));
            operands.push(self.term(value, bindings)?);
        }
        if let Some(listed) = option(":status") {
            let listed = listed.list().unwrap_or(std::slice::from_ref(listed));
            let is_listed = |name: &str| listed.iter().any(|node| node.text() == Some(name));
            let statuses =
                Status::ALL.into_iter().filter(|status| is_listed(status.as_str()) || is_listed("any"));
            calls.statuses = Some(statuses.collect());
        }
        let mut query = Query { calls, since: None, within: None };
        if let Some(action) = option(":since") {
            query.since = Some(self.selector(action, bindings, &mut operands)?);
        }
        if let Some(seconds) = option(":within") {
            query.within = Some(operands.len());
            operands.push(self.term(seconds, bindings)?);
        }
        Some(Term::Calls(query.into(), operands))
    }

    /// Reads the action of earlier calls. What its variables stand for joins `operands`.
    fn selector(&mut self, node: &Node, bindings: &Bindings, operands: &mut Vec<Term>) -> Option<Selector> {
        let (action, arguments) = split_action(node)?;
        let (mut places, mut compared) = (Bindings::new(), Vec::new());
        let action = self.pattern(action, &[], &mut Bindings::new())?;
        let mut arguments = self.patterns(arguments, &[], &mut places)?;
        // `refund` and `(refund *)` are the same condition.
        while arguments.pop_if(|last| *last == Pattern::Variable).is_some() {}
        for (variable, place) in places {
            compared.push((place, operands.len()));
            operands.push(first_position(bindings, variable)?);
        }
        Some(Selector { action, arguments, compared, statuses: None })
    }

    /// Reads `(glob …)`, and gives the key that it is kept under.
    fn glob(&mut self, node: &Node) -> Option<String> {
        let written = node.call()?.1.first()?;
        let sources = self.texts(written)?;
        let key = format!("{sources:?} {:?}", written.call().and_then(|(_, key)| key.first()?.text()));
        for spelling in [Spelling::Plain, Spelling::Path, Spelling::Host] {
            let respelt: Vec<String> = sources.iter().map(|source| spelling.respell(source)).collect();
            self.globs.insert((key.clone(), spelling), Glob::parse(&respelt.join("\n"), &respelt)?);
        }
        Some(key)
    }

    /// A text, or those of a setting.
    fn texts(&self, node: &Node) -> Option<Vec<String>> {
        let Some(("setting", [key])) = node.call() else { return Some(vec![node.text()?.into()]) };
        let found = self.setting(key.text()?);
        let items = found.value().map(|value| value.as_list().unwrap_or(std::slice::from_ref(value)))?;
        items.iter().map(|item| item.as_text().map(String::from)).collect()
    }
}

/// A norm form's modality, and the family that fixes its arguments.
fn norm_form(head: &str) -> Option<(Modality, &str)> {
    let dated = head.strip_prefix("testimony-").or(head.strip_prefix("belief-"));
    [
        (Modality::Permitted, "permitted", "optional"),
        (Modality::Obligatory, "ought", "obligatory"),
        (Modality::Forbidden, "forbidden", "forbidden"),
    ]
    .into_iter()
    .find_map(|(modality, prefix, suffix)| match head.strip_prefix(prefix) {
        Some(family @ ("ToDo-WRT" | "ToDo" | "ToBe")) => Some((modality, family)),
        _ => (dated == Some(suffix)).then_some((modality, "dated")),
    })
}

/// An action's name or glob, and its patterns.
fn split_action<'a, 't>(action: &'a Node<'t>) -> Option<(&'a Node<'t>, &'a [Node<'t>])> {
    match action.list() {
        Some(items) if !is_glob(action) => items.split_first(),
        _ => Some((action, &[])),
    }
}

fn is_glob(node: &Node) -> bool {
    matches!(node.call(), Some(("glob", [_])))
}

pub(super) fn literal(node: &Node) -> Option<Value<'static>> {
    match node.kind {
        Kind::Number(digits) => digits.parse().ok().map(Value::Number),
        _ => node.text().map(|text| text.to_owned().into()),
    }
}

fn variable_count(bindings: &Bindings) -> usize {
    bindings.iter().filter(|(_, term)| matches!(term, Term::Variable(_))).count()
}

fn with_variables<'t>(
    outer: &Bindings<'t>,
    variables: impl Iterator<Item = &'t Node<'t>>,
) -> Option<Bindings<'t>> {
    let mut bindings = outer.clone();
    for variable in variables {
        let Kind::Variable(name) = &variable.kind else { return None };
        bindings.push((name, Term::Variable(variable_count(&bindings))));
    }
    Some(bindings)
}

fn first_position(bindings: &Bindings, variable: &str) -> Option<Term> {
    bindings.iter().find(|(name, _)| *name == variable).map(|(_, position)| position.clone())
}

fn flatten(term: Term, conjuncts: &mut Vec<Term>) {
    match term {
        Term::Call(head, items) if head == "and" => {
            items.into_iter().for_each(|item| flatten(item, conjuncts))
        }
        other => conjuncts.push(other),
    }
}
