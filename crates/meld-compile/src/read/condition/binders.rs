//! The forms that bring variables into scope: `some`, `every`, `each`, and uses of definitions.

use ddic_engine::Value;
use ddic_engine::write::Type;
use meld_syntax::{Diagnostic, Kind, Node};

use super::{Conditions, Typed};
use crate::program::{Expr, Operator};
use crate::read::shape::{Call, each, misplaced};

impl<'text> Conditions<'_, '_, 'text> {
    /// Brings a variable into scope. One that hid another would make a slip hard to see.
    pub(super) fn bind(&mut self, node: &Node<'text>) -> Option<()> {
        let Kind::Variable(name) = &node.kind else {
            return self
                .reader
                .problems
                .fail(misplaced(node, "a variable").help("a variable starts with `?`"));
        };
        let earlier = self.bound.iter().find(|(other, _)| other == name).map(|(_, span)| *span);
        self.bound.push((name.clone(), node.span));
        if earlier.is_none() && !self.scope.variables.contains_key(name) {
            return Some(());
        }
        let mut error =
            Diagnostic::error("reused-variable", node.span, format!("`{name}` has a value already"));
        if let Some(earlier) = earlier {
            error = error.label(earlier, "it gets one here");
        }
        self.reader
            .problems
            .fail(error.label(node.span, "this would hide it").help("give this one another name"))
    }

    /// Reads `(some (?x list …) test)` and its like.
    pub(super) fn walk_lists(&mut self, operator: Operator, whole: Call<'_, 'text>) -> Option<Typed> {
        let definition = operator.definition();
        let (call, options) =
            if operator == Operator::Each { whole.split_options() } else { (whole, &[][..]) };
        let [filter] = self.reader.problems.options(options, [":where"]);
        if let Some(option) = call.arguments.iter().find(|node| node.name() == Some(":where")) {
            let error =
                Diagnostic::error("unknown-option", option.span, format!("`{}` has no `:where`", call.name));
            let help = format!(
                "walk the items that pass, as in `({} (?x (each (?y list) ?y :where …)) test)`",
                call.name
            );
            return self.reader.problems.fail(error.label(option.span, "only `each` takes this").help(help));
        }
        let [binders, body] = self.reader.problems.exactly(call, definition.usage)?;
        let Some(pairs) = binders.list().filter(|items| !items.is_empty() && items.len() % 2 == 0) else {
            let error = misplaced(binders, "a list of variables, each followed by its list");
            return self
                .reader
                .problems
                .fail(error.help(format!("write `({} {})`", call.name, definition.usage)));
        };
        let lists: Option<Vec<Expr>> =
            each(pairs.iter().skip(1).step_by(2), |list| Some(self.operand(list, Type::List, call)?.expr));

        let outer = self.bound.len();
        for (variable, list) in (outer as u32..).zip(lists.iter().flatten()) {
            if let Expr::Calls(query, _) = list {
                self.call_variables.push((variable, *query));
            }
        }
        // With no items, nothing is asked of the body.
        self.alternatives += 1;
        let inner = each(pairs.iter().step_by(2), |variable| self.bind(variable)).and_then(|()| {
            if operator != Operator::Each {
                return Some(vec![self.test(body)?.expr]);
            }
            let value = self.value(body);
            let filter = match filter {
                Some(filter) => self.test(filter)?.expr,
                None => Expr::Call(Operator::Present, vec![self.literal(Value::from(0), body).expr]),
            };
            Some(vec![value?.expr, filter])
        });
        self.alternatives -= 1;
        self.bound.truncate(outer);
        self.call_variables.retain(|&(variable, _)| (variable as usize) < outer);
        let operands = [vec![Expr::Call(Operator::List, lists?)], inner?].concat();
        Some(Typed::new(Expr::Call(operator, operands), definition.result, whole.span))
    }

    pub(super) fn use_definition(&mut self, call: Call<'_, 'text>, wants_test: bool) -> Option<Typed> {
        let defined = self.reader.definition(call.name, call.head)?;
        if call.arguments.len() != defined.parameters {
            let shape = self.reader.sources.text(defined.span);
            return self.reader.problems.fail(call.miscounted(
                defined.parameters,
                &defined.parameters.to_string(),
                shape,
            ));
        }
        if wants_test != (defined.kind == Type::Test) {
            let (code, message, help) = if wants_test {
                (
                    "unknown-test",
                    "gives a value, and a test is needed",
                    "compare it, as in `(= … true)`, or ask `(present …)`",
                )
            } else {
                (
                    "unknown-function",
                    "is a test, and a value is needed",
                    "`(if test a b)` makes a value of a test",
                )
            };
            let error = Diagnostic::error(code, call.head, format!("`{}` {message}", call.name));
            return self.reader.problems.fail(
                error
                    .label(call.span, "it is used here")
                    .label(defined.span, "it is defined here")
                    .help(help),
            );
        }
        let arguments: Vec<Expr> = each(call.arguments, |argument| Some(self.value(argument)?.expr))?;
        Some(Typed::new(Expr::Use(defined.id, arguments), defined.kind, call.span))
    }
}
