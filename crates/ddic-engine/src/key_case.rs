//! Finding a key that the rules pass over, and that a tool which ignores case would take for one they read.

use std::borrow::Cow;

use crate::decide::{Atom, EvalContext, Matches, Truth};
use crate::expr::{Expr, Operator};
use crate::format::records::{NormRecord, Pattern};
use crate::request::RequestView;
use crate::text::fold_case;
use crate::{Bundle, EarlierCall, Entry, Evaluation, Known, Request, Value, normalize};

fn has_map(value: &Value<'_>) -> bool {
    matches!(value, Value::Map(_)) || value.as_list().is_some_and(|items| items.iter().any(has_map))
}

impl Evaluation<'_, '_> {
    /// A key of the request, at any depth, that differs only in case from a parameter of its action or from a
    /// key that the rules for that action read in the same map.
    #[doc(hidden)]
    pub fn key_in_other_case(&self) -> Option<String> {
        let (bundle, view) = (self.bundle, &self.request);
        let arguments = view.named;
        let mut values = view.positional.iter().chain(arguments.iter().chain(view.context).map(|(_, it)| it));
        let has_maps = values.any(has_map);
        if !has_maps && arguments.is_empty() {
            return None;
        }
        // The host's own records and results are not the caller's to mend.
        let mut own: Vec<*const Entry<'_>> = vec![arguments.as_ptr()];
        let mut context = EvalContext::new(bundle, view)?;
        let mut read: Vec<(&[Entry<'_>], Cow<'_, str>)> = Vec::new();
        if has_maps {
            view.positional.iter().for_each(|value| collect_maps(value, &mut own));
            arguments.iter().chain(view.context).for_each(|(_, value)| collect_maps(value, &mut own));
            own.sort_unstable();
        }
        // Which maps a loop or a definition reads shows only when it runs.
        if has_maps && bundle.computes() {
            let plan = bundle.plan_for(context.action);
            read = context.keys_read_by(|context| _ = context.match_plan(plan, &mut Matches::new()));
            for check in self.checks() {
                let values = |context: &mut EvalContext<'_>| {
                    let entry = context.bundle.catalog.checks.get(check.index());
                    entry.into_iter().flat_map(|it| it.values()).for_each(|value| _ = context.key_of(value));
                };
                read.extend(self.context_for(&check)?.keys_read_by(values));
            }
        }
        for vocabulary in 0..bundle.catalog.vocabulary_count() {
            context.set_vocabulary(vocabulary);
            read.extend(context.signature.parameters.iter().map(|it| (arguments, it.name.as_str().into())));
            for expr in bundle
                .expressions_for(&context)
                .into_iter()
                .flat_map(|expr| expr.walk(&bundle.catalog.definitions))
            {
                if let Expr::Argument(name) = expr {
                    read.push((arguments, name.into()));
                } else if has_maps && let Some((Operator::Field, [map, Expr::Keys(keys)])) = expr.as_call() {
                    let mut value = context.part_of_request(map);
                    for key in keys {
                        let Some(Value::Map(entries)) = value else { break };
                        read.push((entries, key.into()));
                        value = entries.iter().find(|(name, _)| normalize(name) == *key).map(|it| &it.1);
                    }
                }
            }
        }
        read.retain(|(map, _)| own.binary_search(&map.as_ptr()).is_ok());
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
}

impl EarlierCall {
    /// The same for the keys that later calls will read: this is what [`Bundle::kept_call`] keeps of `request`.
    #[doc(hidden)]
    pub fn key_in_other_case(&self, request: &Request<'_>) -> Option<String> {
        match &self.arguments {
            Known::Entries(kept) => in_entries(kept, request.named_arguments()),
            Known::Items(kept) => in_items(kept, request.arguments()),
            _ => None,
        }
    }
}

fn in_items(kept: &[Known], items: &[Value<'_>]) -> Option<String> {
    kept.iter().zip(items).find_map(|(kept, item)| in_value(kept, item))
}

fn in_entries(kept: &[(String, Known)], entries: &[Entry<'_>]) -> Option<String> {
    entries.iter().find_map(|(key, value)| match kept.iter().find(|(name, _)| *name == normalize(key)) {
        Some((_, inner)) => in_value(inner, value),
        None => kept.iter().any(|(name, _)| fold_case(name) == fold_case(key)).then(|| key.to_string()),
    })
}

fn in_value(kept: &Known, value: &Value<'_>) -> Option<String> {
    match (kept, value) {
        (Known::Entries(kept), Value::Map(entries)) => in_entries(kept, entries),
        (Known::Items(kept), Value::List(items)) => in_items(kept, items),
        _ => None,
    }
}

fn collect_maps<'a>(value: &Value<'a>, maps: &mut Vec<*const Entry<'a>>) {
    match value {
        Value::Map(entries) => {
            maps.push(entries.as_ptr());
            entries.iter().for_each(|(_, value)| collect_maps(value, maps));
        }
        Value::List(items) => items.iter().for_each(|item| collect_maps(item, maps)),
        _ => {}
    }
}

impl Bundle {
    /// Whether the rules cannot read any argument of `action` by its name, in that call or from a later one.
    #[doc(hidden)]
    pub fn ignores_argument_names(&self, action: &str) -> bool {
        let view = RequestView::of_action(action);
        let mut context = EvalContext::of_valid(self, &view);
        !self.reads_history()
            && (0..self.catalog.vocabulary_count()).all(|vocabulary| {
                context.set_vocabulary(vocabulary);
                let tests = self.expressions_for(&context).into_iter();
                let mut parts = tests.flat_map(|expr| expr.walk(&self.catalog.definitions));
                context.signature.parameters.is_empty()
                    && !parts.any(|part| matches!(part, Expr::Argument(_)))
            })
    }

    /// The conditions, costs and keys of the rules for a request's action.
    fn expressions_for(&self, context: &EvalContext<'_>) -> Vec<&Expr> {
        let mut expressions: Vec<&Expr> = Vec::new();
        for (index, record) in (0..).zip(self.image.all::<NormRecord>()) {
            let action = Pattern::from_word(record.action);
            if action != Pattern::Any && context.holds(Atom::Action(action)) == Truth::No {
                continue;
            }
            expressions.extend(self.conditions_of(&record));
            if index >= self.norm_count() {
                expressions.extend(
                    self.catalog.checks.get(record.code() as usize).into_iter().flat_map(|it| it.values()),
                );
            }
        }
        expressions
    }
}
