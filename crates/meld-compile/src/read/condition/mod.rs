//! Reading `:when` conditions.

mod binders;
mod calls;
mod history;
mod kinds;
mod reason;
mod slips;

use std::borrow::Cow;

use ddic_engine::Value;
use ddic_engine::write::{Operands, Type};
use foldhash::HashMap;
use meld_syntax::{Kind, Node, Span};

use history::{CALLED, CALLS};

use super::norm::{Scope, is_glob};
use super::shape::{Call, each, is_option, misplaced};
use super::{ConstantKey, Reader};
use crate::program::{ConstantId, Expr, Operator, Part, Pattern, QueryId, intern};
use crate::unreadable::{Purpose, Reading, odd_step};

/// The functions that read a value, and so are leaves of a condition and not in the operator table.
pub(super) const READERS: [&str; 3] = ["arg", "context", "setting"];

/// An expression, with what is known of it before any request.
pub(super) struct Typed {
    pub(super) expr: Expr,
    /// [`Type::Any`] if only a request can tell.
    pub(super) kind: Type,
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
    /// How many forms stand around the test being read that can do without it, such as `or`.
    alternatives: u32,
    /// The variables of loops and of the definition that are in scope, the outermost first.
    bound: Vec<(Cow<'text, str>, Span)>,
    /// The numbers of those that stand for an earlier call, each with the query that lists it.
    call_variables: Vec<(u32, QueryId)>,
}

impl<'text> Reader<'_, 'text> {
    /// Reads a condition, and gives its conjuncts.
    pub(super) fn condition(&mut self, node: &Node<'text>, scope: &Scope<'text>) -> Option<Vec<Expr>> {
        let test = Conditions::new(self, scope).test(node)?;
        self.check_depth(&test.expr, node.span)?;
        Some(conjuncts(test.expr))
    }

    /// Reads the body of a definition, which is a test or a value.
    pub(super) fn body(&mut self, parameters: &[Node<'text>], node: &Node<'text>) -> Option<Typed> {
        let operator = Call::of(node).and_then(|call| Operator::named(call.name));
        let is_test = match Call::of(node) {
            Some(call) if self.is_defined(call.name) => {
                self.definition(call.name, call.head)?.kind == Type::Test
            }
            Some(call) if call.name == CALLED => true,
            _ => operator.is_some_and(Operator::is_test),
        };
        let scope = Scope::default();
        let mut conditions = Conditions::new(self, &scope);
        each::<_, _, ()>(parameters, |parameter| conditions.bind(parameter))?;
        if is_test { conditions.test(node) } else { conditions.value(node) }
    }

    /// Reads the `:cost` of the budget `call`.
    pub(super) fn cost(
        &mut self,
        node: &Node<'text>,
        scope: &Scope<'text>,
        call: Call<'_, '_>,
    ) -> Option<Expr> {
        let cost = Conditions::new(self, scope).operand(node, Type::Number, call)?.expr;
        self.check_depth(&cost, node.span).map(|()| cost)
    }

    /// Reads the `:key` of the limit `call`.
    pub(super) fn limit_key(
        &mut self,
        node: &Node<'text>,
        scope: &Scope<'text>,
        call: Call<'_, '_>,
    ) -> Option<Expr> {
        let mut conditions = Conditions::new(self, scope);
        let key = conditions.value(node)?;
        conditions.require_key(&key, Call { name: ":key", ..call })?;
        conditions.warn_if_bare(key.span);
        self.check_depth(&key.expr, node.span).map(|()| key.expr)
    }
}

fn conjuncts(test: Expr) -> Vec<Expr> {
    if let Expr::Call(Operator::And, tests) = test { tests } else { vec![test] }
}

/// Like [`Call::of`], but `*` may be the first word.
fn call_of<'node, 'text>(node: &'node Node<'text>) -> Option<Call<'node, 'text>> {
    match node.list()? {
        [head @ Node { kind: Kind::Wildcard, .. }, arguments @ ..] => {
            Some(Call { name: "*", head: head.span, span: node.span, arguments })
        }
        _ => Call::of(node),
    }
}

impl<'reader, 'run, 'text> Conditions<'reader, 'run, 'text> {
    fn new(reader: &'reader mut Reader<'run, 'text>, scope: &'reader Scope<'text>) -> Self {
        let (demands, bound, call_variables) = Default::default();
        Conditions { reader, scope, demands, alternatives: 0, bound, call_variables }
    }

    fn test(&mut self, node: &Node<'text>) -> Option<Typed> {
        if let Some(call) = call_of(node).filter(|call| self.reader.is_defined(call.name)) {
            return self.use_definition(call, true);
        }
        let Some(call) = call_of(node) else {
            let help = "a test is a list such as `(= ?x yes)` or `(present (context ticket))`";
            return self.reader.problems.fail(self.with_meant_form(misplaced(node, "a test").help(help)));
        };
        let (name, operator) = (call.name, Operator::named(call.name));
        if let Some(operator) = operator.filter(|operator| operator.is_test()) {
            let test = self.call(operator, call, node)?;
            self.warn_if_constant(call);
            return Some(test);
        }
        if name == CALLED {
            return self.history(call);
        }
        self.reader.problems.fail(self.no_test(call))
    }

    /// Reads a call by its operator's row in the table.
    fn call(&mut self, operator: Operator, call: Call<'_, 'text>, node: &Node<'text>) -> Option<Typed> {
        if operator.binds() {
            return self.walk_lists(operator, call);
        }
        let definition = operator.definition();
        let Some(types) = definition.operands.types(call.arguments.len()) else {
            let (count, wanted) = match definition.operands {
                Operands::Fixed(types) => (types.len(), types.len().to_string()),
                Operands::AtLeast(least, _) => (least, format!("at least {least}")),
            };
            return self.reader.problems.fail(call.miscounted(
                count,
                &wanted,
                &format!("({})", format!("{} {}", call.name, definition.usage).trim_end()),
            ));
        };
        let is_alternative = u32::from(matches!(operator, Operator::Or | Operator::Not | Operator::If));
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
            Type::Name if matches!(node.kind, Kind::List(_) | Kind::Variable(_)) => {
                return self.operand(node, Type::Text, call);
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

    fn value(&mut self, node: &Node<'text>) -> Option<Typed> {
        let problems = &mut *self.reader.problems;
        match &node.kind {
            Kind::Name(text) | Kind::String(text) if !is_option(node) => {
                Some(self.literal(text.to_string().into(), node))
            }
            Kind::Number(text) => {
                problems.number(text, node.span).map(|number| self.literal(number.into(), node))
            }
            Kind::Variable(variable)
                if let Some(index) = self.bound.iter().position(|(name, _)| name == variable) =>
            {
                Some(Typed::new(Expr::Variable(index as u32), Type::Any, node.span))
            }
            Kind::Variable(variable) => match self.scope.variables.get(variable) {
                Some(Expr::Agent) => Some(Typed::new(Expr::Agent, Type::Text, node.span)),
                Some(position) => {
                    let typed = Typed::new(position.clone(), Type::Any, node.span);
                    self.note_variable(variable, &typed.expr, node.span);
                    Some(typed)
                }
                None => self.reader.problems.fail(self.unbound(variable, node.span)),
            },
            _ => match call_of(node) {
                Some(call) if self.reader.is_defined(call.name) => self.use_definition(call, false),
                Some(call) => self.function(call, node),
                None => self
                    .reader
                    .problems
                    .fail(misplaced(node, "a value").help("a list of values is written `(list …)`")),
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
                    let is_shared = call.name == "arg" && self.reader.definitions.is_reading_one();
                    self.note(&expr, written.span, if is_shared { Purpose::SharedKey } else { Purpose::Key });
                }
                Some(Typed::new(expr, Type::Any, node.span))
            }
            (CALLS, _) => self.history(call),
            ("setting", _) => {
                let (key, setting) = self.reader.setting(call)?;
                let typed = self.add_constant(ConstantKey::Setting(key), || setting.to_value(), node);
                Some(Typed { origin: Some(setting.span()), ..typed })
            }
            (_, Some(operator)) if !operator.is_test() => self.call(operator, call, node),
            _ => self.reader.problems.fail(self.no_value(call)),
        }
    }

    /// Keeps a reading for the warnings that need the action's parameters, which may be declared later.
    fn note(&mut self, operand: &Expr, span: Span, purpose: Purpose) {
        let action = self.scope.action.unwrap_or(Pattern::Any);
        self.reader.program.readings.push(Reading { action, operand: operand.clone(), span, purpose });
    }

    fn note_variable(&mut self, variable: &str, value: &Expr, span: Span) {
        if let Expr::Position(position, items) = value
            && items.is_empty()
        {
            let name = variable.trim_start_matches('?').to_owned();
            self.note(&Expr::Argument(name), span, Purpose::Variable(*position));
        }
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
}
