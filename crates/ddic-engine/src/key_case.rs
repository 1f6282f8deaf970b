//! Finding a key that the rules pass over, and that a tool which ignores case would take for one they read.

use crate::decide::{Atom, EvalContext, Truth};
use crate::expr::{Expr, Operator};
use crate::format::records::{NormRecord, Pattern};
use crate::text::fold_case;
use crate::{Bundle, Entry, Request, Value, normalize};

impl Bundle {
    /// A key of the request, at any depth, that differs only in case from a parameter of its action or from a
    /// key that the rules for that action read in the same map.
    #[doc(hidden)]
    pub fn key_in_other_case(&self, request: &Request<'_>) -> Option<String> {
        let view = request.view();
        let mut context = EvalContext::new(self, &view)?;
        let arguments = request.named_arguments();
        let mut read: Vec<(&[Entry<'_>], &str)> = Vec::new();
        for vocabulary in 0..self.catalog.vocabulary_count() {
            context.set_vocabulary(vocabulary);
            read.extend(context.signature.parameters.iter().map(|it| (arguments, it.name.as_str())));
            for expr in self.expressions_for(&context).into_iter().flat_map(Expr::walk) {
                if let Expr::Argument(name) = expr {
                    read.push((arguments, name));
                } else if let Some((Operator::Field, [map, Expr::Keys(keys)])) = expr.as_call() {
                    let mut value = context.part_of_request(map);
                    for key in keys {
                        let Some(Value::Map(entries)) = value else { break };
                        read.push((entries, key));
                        value = entries.iter().find(|(name, _)| normalize(name) == *key).map(|it| &it.1);
                    }
                }
            }
        }
        let is_read = |map: &[Entry<'_>], key: &str| {
            read.iter().any(|&(other, known)| std::ptr::eq(other, map) && normalize(key) == known)
        };
        read.iter().find_map(|&(map, known)| {
            let folded = fold_case(known);
            let found = map.iter().find(|(key, _)| fold_case(key) == folded && !is_read(map, key))?;
            Some(found.0.to_string())
        })
    }

    /// The conditions and costs of the rules for a request's action.
    fn expressions_for(&self, context: &EvalContext<'_>) -> Vec<&Expr> {
        let mut expressions: Vec<&Expr> = Vec::new();
        for (index, record) in (0..).zip(self.image.all::<NormRecord>()) {
            let action = Pattern::from_word(record.action);
            if action != Pattern::Any && context.holds(Atom::Action(action)) == Truth::No {
                continue;
            }
            expressions.extend(self.conditions_of(&record));
            if index >= self.norm_count() {
                expressions
                    .extend(self.catalog.checks.get(record.code() as usize).and_then(|it| it.cost.as_ref()));
            }
        }
        expressions
    }
}
