//! The top-level forms: rules, definitions, constraints on plans, and the vocabulary.

use meld_compile::FORMS;
use meld_compile::program::{ACTION_TYPES, Operator};
use meld_syntax::{Kind, Node};

use super::patterns::Owner;
use super::words::{capitalized, listed, quoted, variable};
use super::{Clause, Glossary, Options, Purpose, Writer, one_or_more};

const DECLARED: &str = "This declares the action, so it is forbidden where no rule applies.";

impl Glossary {
    /// What a top-level form is for. Tests, headers, annotations and the rules' own predicates bear on no verdict.
    pub fn purpose(&self, form: &Node<'_>) -> Option<Purpose> {
        let (name, arguments) = form.call()?;
        FORMS.iter().find(|form| form.name == name && !form.has_no_effect())?;
        Some(match name {
            "expect" | "scenario" | "case" | "aegis-schema-version" => return None,
            "requireApproval" | "limitRate" | "limitBudget" | "screenContent" | "styleGate" => Purpose::Check,
            // After `(isa define …)` it defines nothing.
            "define" => self.definitions.get(arguments.first()?.call()?.0).map(|_| Purpose::Definition)?,
            "obligateSequence" | "obligate-sequence" | "forbidAggregate" | "forbid-aggregate" => {
                Purpose::Plan
            }
            "obligateWithin" | "obligate-within" | "requirePrecondition" | "require-precondition" => {
                Purpose::Plan
            }
            _ if name.starts_with("permittedTo") || name.ends_with("-optional") => Purpose::Permission,
            _ if name.starts_with("oughtTo") || name.ends_with("-obligatory") => Purpose::Obligation,
            _ if name.starts_with("forbiddenTo") || name.ends_with("-forbidden") => Purpose::Prohibition,
            _ => Purpose::Vocabulary,
        })
    }
}

impl Writer<'_> {
    pub(super) fn form(&mut self, node: &Node<'_>, purpose: Purpose) -> Clause {
        self.known_form(node, purpose).unwrap_or_else(|| Clause::of(capitalized(&self.as_written(node))))
    }

    fn known_form(&mut self, node: &Node<'_>, purpose: Purpose) -> Option<Clause> {
        let (name, arguments) = node.call()?;
        match purpose {
            Purpose::Permission => self.norm(name, "may", arguments),
            Purpose::Obligation => {
                self.explain("An obligation permits the action. It does not make it happen.".to_owned());
                self.norm(name, "must", arguments)
            }
            Purpose::Prohibition => self.norm(name, "must not", arguments),
            Purpose::Check => self.check(name, arguments),
            Purpose::Definition => {
                let (header, rest) = arguments.split_first()?;
                let (defined, parameters) = header.call()?;
                self.definition(defined, parameters, rest)
            }
            Purpose::Plan => {
                self.notes
                    .push("It binds whole plans. The guard does not enforce it on single calls.".to_owned());
                self.constraint(name, arguments).map(Clause::of)
            }
            Purpose::Vocabulary => {
                let parent = arguments.get(usize::from(name != "broaderThan")).and_then(Node::text);
                let is_edge = !matches!(name, "requiredContext" | "codePrevalence" | "before");
                if name == "actionParameter" || is_edge && parent.is_some_and(|it| ACTION_TYPES.contains(&it))
                {
                    self.notes.push(DECLARED.to_owned());
                }
                vocabulary(name, arguments).map(Clause::of)
            }
        }
    }

    fn norm(&mut self, name: &str, verb: &str, arguments: &[Node<'_>]) -> Option<Clause> {
        const AXIOM: &str = "It is an axiom: no rule of its layer can overrule it.";
        let (arguments, mut options) = Options::split(arguments)?;
        let (standing, agent, action, situation) = match arguments {
            [action] if name.ends_with("ToBe") => (AXIOM.to_owned(), None, action, None),
            [agent, action] if name.ends_with("ToDo") => (AXIOM.to_owned(), Some(agent), action, None),
            [code, agent, action] if name.ends_with("-WRT") => {
                let code = quoted(code.text()?);
                (
                    format!("It belongs to the code {code}, so other rules can overrule it."),
                    Some(agent),
                    action,
                    None,
                )
            }
            [agent, action, situation, time] => {
                let time = atom(time)?;
                let standing = format!("It was said at the time {time}, and other rules can overrule it.");
                (standing, Some(agent), action, Some(situation.text()?).filter(|name| *name != "Top"))
            }
            _ => return None,
        };
        self.notes.push(standing);
        let agent = agent.map_or(Some("any agent".to_owned()), |agent| self.agent(agent))?;
        let (action, mut demands) = self.action(action, Owner::ThisCall)?;
        if let Some(situation) = situation {
            let (key, kind) = (quoted("ddic_context"), self.kind(situation));
            demands.push(Clause::of(format!("the situation (the context's {key}) is {kind}")));
        }
        demands.extend(options.take(":when").map(|test| self.conjuncts(test)).unwrap_or_default());
        if let Some(id) = options.take(":id") {
            self.notes.push(format!("It is called {}.", atom(id)?));
        }
        if let Some(ids) = options.take(":overrides") {
            let ids: Vec<String> = one_or_more(ids).iter().map(atom).collect::<Option<_>>()?;
            self.notes.extend(ids.iter().map(|id| format!("It wins against the rule called {id}.")));
        }
        self.because = options.take(":because").map(|reason| self.reason(reason));
        options.finish()?;
        let text = format!("{} {verb} do {action}", capitalized(&agent));
        Some(
            Clause::all(demands).map_or_else(|| Clause::of(&text), |all| all.after(&format!("{text} when "))),
        )
    }

    /// Its texts, with the words for each value between them.
    pub(super) fn reason(&mut self, node: &Node<'_>) -> String {
        let parts: Vec<String> = one_or_more(node).iter().map(|part| self.value(part)).collect();
        parts.join(" + ")
    }

    fn definition(&mut self, name: &str, parameters: &[Node<'_>], rest: &[Node<'_>]) -> Option<Clause> {
        let [body] = rest else { return None };
        let parameter = |node: &Node<'_>| {
            if let Kind::Variable(name) = &node.kind { Some(variable(name)) } else { None }
        };
        let parameters: Vec<String> = parameters.iter().map(parameter).collect::<Option<_>>()?;
        let lead = if parameters.is_empty() { "" } else { " for " };
        let (name, given) = (quoted(name), format!("{lead}{}", listed(&parameters, "and")));
        let head = body.call().map_or("", |(head, _)| head);
        let is_test = head == "called"
            || Operator::named(head).is_some_and(Operator::is_test)
            || self.glossary.defined_tests.contains(head);
        Some(if is_test {
            self.test(body, true).after(&format!("The test {name} holds{given} when "))
        } else {
            Clause::of(format!("The value {name}{given} is {}", self.value(body)))
        })
    }

    fn constraint(&mut self, name: &str, arguments: &[Node<'_>]) -> Option<String> {
        let [action, demand] = arguments else { return None };
        let action = self.kind(action.text()?);
        Some(match (name, demand.text()) {
            ("obligateSequence" | "obligate-sequence", Some(later)) => {
                format!("In a plan, each step of {} must come after a step of {action}", self.kind(later))
            }
            ("forbidAggregate" | "forbid-aggregate", None) => {
                format!("In a plan, the number of steps of {action} is limited to {}", self.value(demand))
            }
            ("obligateWithin" | "obligate-within", deadline) => {
                let when = match deadline {
                    Some("immediate") => "be the plan's first step".to_owned(),
                    Some(deadline) => format!("come by {}, which always holds", quoted(deadline)),
                    None => format!("start within {}", self.seconds(demand)),
                };
                format!("In a plan that has steps of {action}, the first of them must {when}")
            }
            ("requirePrecondition" | "require-precondition", _) => {
                let (key, wanted) = match one_or_more(demand) {
                    [key] => (key, quoted("true")),
                    [key, wanted] => (key, atom(wanted).unwrap_or_else(|| self.as_written(wanted))),
                    _ => return None,
                };
                format!("In a plan, the state's {} must be {wanted} at each step of {action}", atom(key)?)
            }
            _ => return None,
        })
    }
}

/// A name or a number, which stands for itself alone.
fn atom(node: &Node<'_>) -> Option<String> {
    if let Kind::Number(digits) = node.kind { Some(digits.to_owned()) } else { node.text().map(quoted) }
}

fn vocabulary(name: &str, arguments: &[Node<'_>]) -> Option<String> {
    if !arguments.is_empty() && arguments.iter().all(|node| node.list().is_some()) {
        return Some("This joins two lists, and so has no effect".to_owned());
    }
    let names: Vec<String> = arguments.iter().map(atom).collect::<Option<_>>()?;
    Some(match (name, names.as_slice()) {
        (
            "isa" | "genls" | "genlPreds" | "narrowerThan" | "behavior-subsumes" | "context-subsumes",
            [narrower, broader],
        )
        | ("broaderThan", [broader, narrower]) => format!("{narrower} is under {broader}"),
        ("behavior-intersects" | "context-intersects", [one, other, both]) => {
            format!("{both} is under both {one} and {other}")
        }
        ("actionParameter", [action, parameter, kind]) => {
            format!(
                "{action} (or anything under it) takes as its next argument {parameter}, of the type {kind}"
            )
        }
        ("requiredContext", [action, key, kind @ ..]) => {
            let kind: String = kind.iter().map(|kind| format!(", described as {kind}")).collect();
            format!("{action} (or anything under it) cannot be permitted without the context's {key}{kind}")
        }
        ("codePrevalence", codes) => {
            format!(
                "The codes rank in this order, the highest first, and above all others: {}",
                codes.join(", ")
            )
        }
        ("before", [earlier, later]) => format!("The time {earlier} comes before {later}"),
        _ => return None,
    })
}
