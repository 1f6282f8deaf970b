//! Reading `:when` conditions, and refusing those whose kinds cannot fit.

use ddic_engine::Value;
use foldhash::HashMap;
use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::norm::{Scope, is_glob};
use super::shape::{Call, each, is_option, misplaced};
use super::{ConstantKey, Reader};
use crate::program::{Comparison, Operand, Part, Pattern, Test, intern};
use crate::unreadable::{Purpose, Reading, odd_step};

const TESTS: [&str; 14] =
    ["and", "or", "not", "=", "!=", "<", "<=", ">", ">=", "in", "under", "present", "matches", "mentions"];
const VALUES: [&str; 6] = ["arg", "context", "field", "setting", "count", "list"];

/// Kinds, in the words of [`Value::kind`].
const TEXT: &str = "text";
const NUMBER: &str = "a number";
const LIST: &str = "a list";
const MAP: &str = "a map";
const NULL: &str = "null";

/// An operand, with what is known of it before any request.
struct Typed {
    operand: Operand,
    kind: Option<&'static str>,
    span: Span,
    /// Where it is set, if it is a setting.
    origin: Option<Span>,
}

struct Conditions<'reader, 'run, 'text> {
    reader: &'reader mut Reader<'run, 'text>,
    scope: &'reader Scope<'text>,
    /// The kind that each value of the request must have for the whole condition to hold.
    demands: HashMap<Operand, (&'static str, Span)>,
    /// How many `or` and `not` stand around the test being read.
    alternatives: u32,
}

impl<'text> Reader<'_, 'text> {
    /// Reads a condition, and gives its conjuncts.
    pub(super) fn condition(&mut self, node: &Node<'text>, scope: &Scope<'text>) -> Option<Vec<Test>> {
        let test =
            Conditions { reader: self, scope, demands: HashMap::default(), alternatives: 0 }.test(node)?;
        Some(conjuncts(test))
    }

    /// Reads the `:cost` of the budget `call`.
    pub(super) fn cost(
        &mut self,
        node: &Node<'text>,
        scope: &Scope<'text>,
        call: Call<'_, '_>,
    ) -> Option<Operand> {
        Conditions { reader: self, scope, demands: HashMap::default(), alternatives: 0 }
            .value_of_kind(node, NUMBER, call)
    }
}

fn conjuncts(test: Test) -> Vec<Test> {
    if let Test::All(tests) = test { tests } else { vec![test] }
}

impl<'text> Conditions<'_, '_, 'text> {
    fn test(&mut self, node: &Node<'text>) -> Option<Test> {
        let Some(call) = Call::of(node) else {
            let help = "a test is a list such as `(= ?x yes)` or `(present (context ticket))`";
            return self.reader.problems.fail(misplaced(node, "a test").help(help));
        };
        let test = self.call(call)?;
        self.warn_if_constant(call);
        Some(test)
    }

    /// A forgotten `?` turns a variable into a word, and can switch a prohibition off for good.
    fn warn_if_constant(&mut self, call: Call<'_, 'text>) {
        fn is_literal(node: &Node<'_>) -> bool {
            match node.call() {
                Some(("list" | "glob", items)) => items.iter().all(is_literal),
                _ => matches!(node.kind, Kind::Name(_) | Kind::String(_) | Kind::Number(_)),
            }
        }
        let Some(subject) = call.arguments.first().filter(|_| call.arguments.iter().all(is_literal)) else {
            return;
        };
        let message = format!("this `{}` gives the same answer for every request", call.name);
        let warning = Diagnostic::warning("constant-test", subject.span, message)
            .label(subject.span, "this stands for itself")
            .help("`?x`, `(arg name)` and `(context key)` read the request");
        self.reader.problems.report(self.with_meant_variable(warning));
    }

    /// Suggests `?x` where `diagnostic` points at a bare `x`, and the norm binds that variable.
    fn with_meant_variable(&self, diagnostic: Diagnostic) -> Diagnostic {
        let meant = format!("?{}", self.reader.sources.text(diagnostic.span));
        if self.scope.variables.contains_key(meant.as_str()) {
            diagnostic.did_you_mean(&meant)
        } else {
            diagnostic
        }
    }

    fn call(&mut self, call: Call<'_, 'text>) -> Option<Test> {
        match call.name {
            "and" | "or" if call.arguments.is_empty() => self.reader.problems.fail(call.miscounted(
                1,
                "at least 1",
                &format!("({} test …)", call.name),
            )),
            "and" => {
                let tests: Vec<Test> = each(call.arguments, |test| self.test(test))?;
                Some(Test::All(tests.into_iter().flat_map(conjuncts).collect()))
            }
            "or" => each(call.arguments, |test| self.alternative(test)).map(Test::Any),
            "not" => {
                let [test] = self.reader.problems.exactly(call, "test")?;
                Some(Test::Not(Box::new(self.alternative(test)?)))
            }
            "=" => self.equality(call, Comparison::Equal),
            "!=" => self.equality(call, Comparison::Unequal),
            "<" => self.order(call, Comparison::Less),
            "<=" => self.order(call, Comparison::AtMost),
            ">" => self.order(call, Comparison::Greater),
            ">=" => self.order(call, Comparison::AtLeast),
            "in" => self.membership(call),
            "under" => {
                let [value, name] = self.reader.problems.exactly(call, "value name")?;
                let (value, name) =
                    (self.value_of_kind(value, TEXT, call), self.reader.name(name, Part::Value));
                Some(Test::Under(value?, self.reader.program.text(name?).to_owned()))
            }
            "present" => {
                let [value] = self.reader.problems.exactly(call, "value")?;
                Some(Test::Present(self.value(value)?.operand))
            }
            "matches" => {
                let [text, pattern] = self.reader.problems.exactly(call, "text \"regex\"")?;
                let text = self
                    .value_of_kind(text, TEXT, call)
                    .inspect(|operand| self.note(operand, text.span, Purpose::Search));
                let matcher =
                    if is_glob(pattern) { self.reader.glob(pattern) } else { self.reader.regex(pattern) };
                Some(Test::Matches(text?, matcher?))
            }
            "mentions" => self.mentions(call),
            name if VALUES.contains(&name) => self.reader.problems.fail(
                Diagnostic::error(
                    "unknown-test",
                    call.head,
                    format!("`{name}` gives a value, and a test is needed"),
                )
                .label(call.span, "this is neither true nor false")
                .help("compare it, as in `(= … true)`, or ask `(present …)`"),
            ),
            name => {
                let help = format!("the tests are `{}`", TESTS.join("`, `"));
                let problems = &mut *self.reader.problems;
                problems.fail(problems.unknown(("unknown-test", "test"), (name, call.head), TESTS, help))
            }
        }
    }

    fn alternative(&mut self, node: &Node<'text>) -> Option<Test> {
        self.alternatives += 1;
        let test = self.test(node);
        self.alternatives -= 1;
        test
    }

    fn pair(&mut self, call: Call<'_, 'text>, arguments: &str) -> Option<(Typed, Typed)> {
        let [left, right] = self.reader.problems.exactly(call, arguments)?;
        let (left, right) = (self.value(left), self.value(right));
        left.zip(right)
    }

    fn equality(&mut self, call: Call<'_, 'text>, comparison: Comparison) -> Option<Test> {
        let (left, right) = self.pair(call, "value value")?;
        for (one, other) in [(&left, &right), (&right, &left)] {
            match one.kind {
                Some(NULL) => return self.wrong_kind(one, "a value", call),
                Some(kind) => self.require(other, kind, call)?,
                None => {}
            }
        }
        Some(Test::Compare(comparison, left.operand, right.operand))
    }

    fn order(&mut self, call: Call<'_, 'text>, comparison: Comparison) -> Option<Test> {
        let (left, right) = self.pair(call, "number number")?;
        self.require(&left, NUMBER, call).and(self.require(&right, NUMBER, call))?;
        Some(Test::Compare(comparison, left.operand, right.operand))
    }

    fn membership(&mut self, call: Call<'_, 'text>) -> Option<Test> {
        let (item, list) = self.pair(call, "value list")?;
        self.require(&list, LIST, call)?;
        let items = self.constant(&list).and_then(Value::as_list).unwrap_or_default();
        match (item.kind, items.first().map(Value::kind)) {
            (Some(NULL), _) => self.wrong_kind(&item, "a value", call),
            (Some(kind), Some(listed)) if items.iter().all(|other| other.kind() != kind) => {
                self.wrong_kind(&item, listed, call)
            }
            _ => Some(Test::In(item.operand, list.operand)),
        }
    }

    fn mentions(&mut self, call: Call<'_, 'text>) -> Option<Test> {
        let (text, terms) = self.pair(call, "text terms")?;
        self.require(&text, TEXT, call)?;
        self.note(&text.operand, text.span, Purpose::Search);
        if !matches!(terms.kind, None | Some(TEXT | LIST)) {
            return self.wrong_kind(&terms, "text or a list of texts", call);
        }
        let items = self.constant(&terms).and_then(Value::as_list).unwrap_or_default();
        if let Some(item) = items.iter().find(|item| item.as_text().is_none()) {
            let error = Diagnostic::error("wrong-kind", terms.span, format!("the term `{item}` is not text"))
                .label(terms.origin.unwrap_or(terms.span), format!("this list holds {}", item.kind()))
                .help("put the term in quotes");
            return self.reader.problems.fail(error);
        }
        Some(Test::Mentions(text.operand, terms.operand))
    }

    fn value(&mut self, node: &Node<'text>) -> Option<Typed> {
        let typed = |operand: Operand, kind| Typed { operand, kind, span: node.span, origin: None };
        let problems = &mut *self.reader.problems;
        match &node.kind {
            Kind::Name(text) | Kind::String(text) if !is_option(node) => {
                Some(self.literal(text.to_string().into(), node))
            }
            Kind::Number(text) => {
                problems.number(text, node.span).map(|number| self.literal(number.into(), node))
            }
            Kind::Variable(variable) => match self.scope.variables.get(variable) {
                Some(operand) => Some(typed(operand.clone(), (*operand == Operand::Agent).then_some(TEXT))),
                None => {
                    let known = self.scope.variables.keys().map(AsRef::as_ref);
                    let help = "a variable gets its value in the norm's agent or action";
                    // Any two one-letter variables are near each other, so only longer ones are suggested.
                    let known =
                        known.filter(|known: &&str| known.len() > 2 || self.scope.variables.len() == 1);
                    let fault = ("unbound-variable", "variable");
                    problems.fail(problems.unknown(fault, (variable, node.span), known, help))
                }
            },
            _ => match Call::of(node) {
                Some(call) => self.function(call, node),
                None => {
                    problems.fail(misplaced(node, "a value").help("a list of values is written `(list …)`"))
                }
            },
        }
    }

    fn function(&mut self, call: Call<'_, 'text>, node: &Node<'text>) -> Option<Typed> {
        let problems = &mut *self.reader.problems;
        let (operand, kind) = match call.name {
            "arg" | "context" => {
                let [written] = problems.exactly(call, "name")?;
                let key = problems.text(written, "a name")?.into_owned();
                let operand = if call.name == "arg" { Operand::Argument(key) } else { Operand::Context(key) };
                if matches!(written.kind, Kind::Name(_)) {
                    self.note(&operand, written.span, Purpose::Key);
                }
                (operand, None)
            }
            "field" => {
                let [map, path] = problems.exactly(call, "value a.b")?;
                if let Kind::Name(text) = &path.kind {
                    problems.extend(odd_step(text, path.span));
                }
                let path = problems.text(path, "a dotted key");
                let map = self.value_of_kind(map, MAP, call)?;
                (Operand::Field(Box::new(map), path?.split('.').map(str::to_owned).collect()), None)
            }
            "setting" => {
                let (key, setting) = self.reader.setting(call)?;
                let typed = self.add_constant(ConstantKey::Setting(key), || setting.to_value(), node);
                return Some(Typed { origin: Some(setting.span()), ..typed });
            }
            "count" => {
                let [list] = problems.exactly(call, "list")?;
                (Operand::Count(Box::new(self.value_of_kind(list, LIST, call)?)), Some(NUMBER))
            }
            "list" => {
                let items: Vec<Typed> = each(call.arguments, |item| self.value(item))?;
                let literal = |item: &Typed| self.constant(item).filter(|_| item.origin.is_none()).cloned();
                if let Some(values) = items.iter().map(literal).collect() {
                    return Some(self.literal(Value::List(values), node));
                }
                (Operand::List(items.into_iter().map(|item| item.operand).collect()), Some(LIST))
            }
            name => {
                let help =
                    format!("values come from `{}`; a list is written `(list …)`", VALUES.join("`, `"));
                return problems.fail(problems.unknown(
                    ("unknown-function", "function"),
                    (name, call.head),
                    VALUES,
                    help,
                ));
            }
        };
        Some(Typed { operand, kind, span: node.span, origin: None })
    }

    /// Keeps a reading for the warnings that need the action's parameters, which may be declared later.
    fn note(&mut self, operand: &Operand, span: Span, purpose: Purpose) {
        let action = self.scope.action.unwrap_or(Pattern::Any);
        self.reader.program.readings.push(Reading { action, operand: operand.clone(), span, purpose });
    }

    fn literal(&mut self, value: Value<'static>, node: &Node<'_>) -> Typed {
        self.add_constant(ConstantKey::Literal(value.clone()), || value, node)
    }

    fn add_constant(
        &mut self,
        key: ConstantKey,
        value: impl FnOnce() -> Value<'static>,
        node: &Node<'_>,
    ) -> Typed {
        let setting = if let ConstantKey::Setting(name) = &key { Some(name.clone()) } else { None };
        let index = intern(&mut self.reader.constant_keys, key);
        let constants = &mut self.reader.program.constants;
        if index as usize == constants.len() {
            constants.push(value());
            self.reader.program.constant_settings.push(setting);
        }
        Typed {
            operand: Operand::Constant(index),
            kind: Some(constants[index as usize].kind()),
            span: node.span,
            origin: None,
        }
    }

    fn constant(&self, value: &Typed) -> Option<&Value<'static>> {
        match value.operand {
            Operand::Constant(index) => self.reader.program.constants.get(index as usize),
            _ => None,
        }
    }

    fn value_of_kind(
        &mut self,
        node: &Node<'text>,
        kind: &'static str,
        call: Call<'_, '_>,
    ) -> Option<Operand> {
        let value = self.value(node)?;
        self.require(&value, kind, call).map(|()| value.operand)
    }

    fn require(&mut self, value: &Typed, kind: &'static str, call: Call<'_, '_>) -> Option<()> {
        if value.kind.is_some_and(|known| known != kind) {
            return self.wrong_kind(value, kind, call);
        }
        if self.alternatives == 0 {
            let (earlier_kind, earlier) =
                *self.demands.entry(value.operand.clone()).or_insert((kind, value.span));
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

    fn wrong_kind<T>(&mut self, value: &Typed, wanted: &str, call: Call<'_, '_>) -> Option<T> {
        let found = value.kind.unwrap_or_default();
        let message = format!("`{}` needs {wanted} here, and this is {found}", call.name);
        let mut error = Diagnostic::error("wrong-kind", value.span, message)
            .label(value.span, format!("this is {found}"));
        if let Some(origin) = value.origin {
            error = error.label(origin, "it is set here");
        }
        let error = error.help(match (found, wanted) {
            (TEXT, LIST) => "a list is written `(list …)`",
            (TEXT, NUMBER) => "a number has no quotes, unit or separators, as in `1500.25`",
            _ => "the test could never be true or false, only in doubt",
        });
        self.reader.problems.fail(self.with_meant_variable(error))
    }
}
