//! Reading `:when` conditions, and refusing those whose kinds cannot fit.

use ddic_engine::Value;
use ddic_engine::write::{Operands, Type};
use foldhash::HashMap;
use meld_syntax::{Diagnostic, Kind, Node, Span};

use super::norm::{Scope, is_glob};
use super::shape::{Call, each, is_option, misplaced};
use super::{ConstantKey, Reader};
use crate::program::{ConstantId, Expr, Operator, Part, Pattern, intern};
use crate::unreadable::{Purpose, Reading, odd_step};

/// The functions that read a value, and so are leaves of a condition and not in the operator table.
const READERS: [&str; 3] = ["arg", "context", "setting"];

const ONLY_IN_DOUBT: &str = "the test could never be true or false, only in doubt";

/// An expression, with what is known of it before any request.
struct Typed {
    expr: Expr,
    /// [`Type::Any`] if only a request can tell.
    kind: Type,
    span: Span,
    /// Where it is set, if it is a setting.
    origin: Option<Span>,
}

impl Typed {
    fn new(expr: Expr, kind: Type, span: Span) -> Typed {
        Typed { expr, kind, span, origin: None }
    }
}

struct Conditions<'reader, 'run, 'text> {
    reader: &'reader mut Reader<'run, 'text>,
    scope: &'reader Scope<'text>,
    /// The type that each value of the request must have for the whole condition to hold.
    demands: HashMap<Expr, (Type, Span)>,
    /// How many `or` and `not` stand around the test being read.
    alternatives: u32,
}

impl<'text> Reader<'_, 'text> {
    /// Reads a condition, and gives its conjuncts.
    pub(super) fn condition(&mut self, node: &Node<'text>, scope: &Scope<'text>) -> Option<Vec<Expr>> {
        let test =
            Conditions { reader: self, scope, demands: HashMap::default(), alternatives: 0 }.test(node)?;
        Some(conjuncts(test.expr))
    }

    /// Reads the `:cost` of the budget `call`.
    pub(super) fn cost(
        &mut self,
        node: &Node<'text>,
        scope: &Scope<'text>,
        call: Call<'_, '_>,
    ) -> Option<Expr> {
        let mut conditions = Conditions { reader: self, scope, demands: HashMap::default(), alternatives: 0 };
        Some(conditions.operand(node, Type::Number, call)?.expr)
    }
}

fn conjuncts(test: Expr) -> Vec<Expr> {
    if let Expr::Call(Operator::And, tests) = test { tests } else { vec![test] }
}

fn names(operators: impl Iterator<Item = Operator>) -> impl Iterator<Item = &'static str> {
    operators.map(|operator| operator.definition().name)
}

impl<'text> Conditions<'_, '_, 'text> {
    fn test(&mut self, node: &Node<'text>) -> Option<Typed> {
        let problems = &mut *self.reader.problems;
        let Some(call) = Call::of(node) else {
            let help = "a test is a list such as `(= ?x yes)` or `(present (context ticket))`";
            return problems.fail(misplaced(node, "a test").help(help));
        };
        let (name, operator) = (call.name, Operator::named(call.name));
        if let Some(operator) = operator
            && operator.is_test()
        {
            let test = self.call(operator, call, node)?;
            self.warn_if_constant(call);
            return Some(test);
        }
        if operator.is_some() || READERS.contains(&name) {
            return problems.fail(
                Diagnostic::error(
                    "unknown-test",
                    call.head,
                    format!("`{name}` gives a value, and a test is needed"),
                )
                .label(call.span, "this is neither true nor false")
                .help("compare it, as in `(= … true)`, or ask `(present …)`"),
            );
        }
        let known: Vec<&str> = names(Operator::tests()).collect();
        let help = format!("the tests are `{}`", known.join("`, `"));
        problems.fail(problems.unknown(("unknown-test", "test"), (name, call.head), known, help))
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

    /// Reads a call by its operator's row in the table.
    fn call(&mut self, operator: Operator, call: Call<'_, 'text>, node: &Node<'text>) -> Option<Typed> {
        let definition = operator.definition();
        let Some(types) = definition.operands.types(call.arguments.len()) else {
            let (count, wanted) = match definition.operands {
                Operands::Fixed(types) => (types.len(), types.len().to_string()),
                Operands::AtLeast(least, _) => (least, format!("at least {least}")),
            };
            return self.reader.problems.fail(call.miscounted(
                count,
                &wanted,
                &format!("({} {})", call.name, definition.usage),
            ));
        };
        let is_alternative = u32::from(matches!(operator, Operator::Or | Operator::Not));
        self.alternatives += is_alternative;
        let operands: Option<Vec<Typed>> =
            each(call.arguments.iter().zip(types), |(node, wanted)| self.operand(node, wanted, call));
        self.alternatives -= is_alternative;
        let operands = operands?;
        self.check_together(operator, &operands, call)?;

        if operator == Operator::List {
            let literal =
                |item: &Typed| if item.origin.is_none() { self.constant(item).cloned() } else { None };
            if let Some(values) = operands.iter().map(literal).collect() {
                return Some(self.literal(Value::List(values), node));
            }
        }
        let operands = operands.into_iter().map(|operand| operand.expr);
        let operands = if operator == Operator::And {
            operands.flat_map(conjuncts).collect()
        } else {
            operands.collect()
        };
        Some(Typed::new(Expr::Call(operator, operands), definition.result, node.span))
    }

    fn operand(&mut self, node: &Node<'text>, wanted: Type, call: Call<'_, '_>) -> Option<Typed> {
        let expr = match wanted {
            Type::Test => return self.test(node),
            Type::Any => return self.value(node),
            Type::Text | Type::Number | Type::List | Type::Map | Type::Null => {
                let value = self.value(node)?;
                self.require(&value, wanted, call)?;
                return Some(value);
            }
            Type::Name => {
                let name = self.reader.name(node, Part::Value)?;
                Expr::Name(self.reader.program.text(name).to_owned())
            }
            Type::Keys => {
                if let Kind::Name(text) = &node.kind {
                    self.reader.problems.extend(odd_step(text, node.span));
                }
                Expr::Keys(
                    self.reader.problems.text(node, "a dotted key")?.split('.').map(str::to_owned).collect(),
                )
            }
            Type::Matcher if is_glob(node) => Expr::Matcher(self.reader.glob(node)?),
            Type::Matcher => Expr::Matcher(self.reader.regex(node)?),
        };
        Some(Typed::new(expr, wanted, node.span))
    }

    /// Checks what the table cannot say: how an operator's operands must fit each other.
    fn check_together(&mut self, operator: Operator, operands: &[Typed], call: Call<'_, '_>) -> Option<()> {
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
            (Operator::Matches, [text, _]) => self.note(&text.expr, text.span, Purpose::Search),
            (Operator::Mentions, [text, terms]) => {
                self.note(&text.expr, text.span, Purpose::Search);
                return self.check_terms(terms, call);
            }
            _ => {}
        }
        Some(())
    }

    fn check_terms(&mut self, terms: &Typed, call: Call<'_, '_>) -> Option<()> {
        if !matches!(terms.kind, Type::Any | Type::Text | Type::List) {
            return self.reader.problems.fail(self.kind_error(
                terms,
                "text or a list of texts",
                ONLY_IN_DOUBT,
                call,
            ));
        }
        let items = self.constant(terms).and_then(Value::as_list).unwrap_or_default();
        if let Some(item) = items.iter().find(|item| item.as_text().is_none()) {
            let error = Diagnostic::error("wrong-kind", terms.span, format!("the term `{item}` is not text"))
                .label(terms.origin.unwrap_or(terms.span), format!("this list holds {}", item.kind()))
                .help("put the term in quotes");
            return self.reader.problems.fail(error);
        }
        Some(())
    }

    fn value(&mut self, node: &Node<'text>) -> Option<Typed> {
        let problems = &mut *self.reader.problems;
        match &node.kind {
            Kind::Name(text) | Kind::String(text) if !is_option(node) => {
                Some(self.literal(text.to_string().into(), node))
            }
            Kind::Number(text) => {
                problems.number(text, node.span).map(|number| self.literal(number.into(), node))
            }
            Kind::Variable(variable) => match self.scope.variables.get(variable) {
                Some(Expr::Agent) => Some(Typed::new(Expr::Agent, Type::Text, node.span)),
                Some(position) => Some(Typed::new(position.clone(), Type::Any, node.span)),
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
        match (call.name, Operator::named(call.name)) {
            ("arg" | "context", _) => {
                let [written] = problems.exactly(call, "name")?;
                let key = problems.text(written, "a name")?.into_owned();
                let expr = if call.name == "arg" { Expr::Argument(key) } else { Expr::Context(key) };
                if matches!(written.kind, Kind::Name(_)) {
                    self.note(&expr, written.span, Purpose::Key);
                }
                Some(Typed::new(expr, Type::Any, node.span))
            }
            ("setting", _) => {
                let (key, setting) = self.reader.setting(call)?;
                let typed = self.add_constant(ConstantKey::Setting(key), || setting.to_value(), node);
                Some(Typed { origin: Some(setting.span()), ..typed })
            }
            (_, Some(operator)) if !operator.is_test() => self.call(operator, call, node),
            (name, _) => {
                let known: Vec<&str> = READERS.into_iter().chain(names(Operator::functions())).collect();
                let help = format!("values come from `{}`; a list is written `(list …)`", known.join("`, `"));
                problems.fail(problems.unknown(
                    ("unknown-function", "function"),
                    (name, call.head),
                    known,
                    help,
                ))
            }
        }
    }

    /// Keeps a reading for the warnings that need the action's parameters, which may be declared later.
    fn note(&mut self, operand: &Expr, span: Span, purpose: Purpose) {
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
        Typed::new(Expr::Constant(ConstantId(index)), Type::of(&constants[index as usize]), node.span)
    }

    fn constant(&self, value: &Typed) -> Option<&Value<'static>> {
        match value.expr {
            Expr::Constant(index) => self.reader.program.constants.get(index.index()),
            _ => None,
        }
    }

    fn require(&mut self, value: &Typed, kind: Type, call: Call<'_, '_>) -> Option<()> {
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

    fn wrong_kind(&mut self, value: &Typed, wanted: Type, call: Call<'_, '_>) -> Option<()> {
        let help = match (value.kind, wanted) {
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
        self.with_meant_variable(error.help(help))
    }
}
