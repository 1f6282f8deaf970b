//! Finding a key that the rules pass over, and that a tool which ignores case would take for one they read.

use std::borrow::Cow;

use crate::decide::{Atom, EvalContext, Matches, Truth};
use crate::expr::{Expr, Operator};
use crate::format::COMPUTING;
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
        let mut read: Vec<(&[Entry<'_>], Cow<'_, str>)> = Vec::new();
        // Which maps a loop or a definition reads shows only when it runs.
        if self.image.features & COMPUTING != 0 {
            let plan = self.plan_for(context.action);
            read = context.keys_read_by(|context| _ = context.match_plan(plan, &mut Matches::new()));
            for check in self.checks_for(request) {
                let mut context = EvalContext::new(self, &view)?;
                read.extend(context.keys_read_by(|context| _ = check.cost_in(context)));
            }
        }
        for vocabulary in 0..self.catalog.vocabulary_count() {
            context.set_vocabulary(vocabulary);
            read.extend(context.signature.parameters.iter().map(|it| (arguments, it.name.as_str().into())));
            for expr in self
                .expressions_for(&context)
                .into_iter()
                .flat_map(|expr| expr.walk(&self.catalog.definitions))
            {
                if let Expr::Argument(name) = expr {
                    read.push((arguments, name.into()));
                } else if let Some((Operator::Field, [map, Expr::Keys(keys)])) = expr.as_call() {
                    let mut value = context.part_of_request(map);
                    for key in keys {
                        let Some(Value::Map(entries)) = value else { break };
                        read.push((entries, key.into()));
                        value = entries.iter().find(|(name, _)| normalize(name) == *key).map(|it| &it.1);
                    }
                }
            }
        }
        read.sort_unstable_by(|one, other| (one.0.as_ptr(), &one.1).cmp(&(other.0.as_ptr(), &other.1)));
        read.dedup_by(|one, other| std::ptr::eq(one.0, other.0) && one.1 == other.1);
        read.chunk_by(|one, other| std::ptr::eq(one.0, other.0)).find_map(|of_one_map| {
            let mut folded: Vec<Cow<'_, str>> =
                of_one_map.iter().map(|(_, known)| fold_case(known)).collect();
            folded.sort_unstable();
            let is_read =
                |key: &str| of_one_map.binary_search_by(|(_, known)| known.cmp(&normalize(key))).is_ok();
            let mut keys = of_one_map.first()?.0.iter().map(|(key, _)| key);
            keys.find(|key| folded.binary_search(&fold_case(key)).is_ok() && !is_read(key))
                .map(ToString::to_string)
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
