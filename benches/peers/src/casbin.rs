//! Casbin, with an enforcer for each slice and one role graph between them, and no logging or cache.

use std::collections::HashMap;

use anyhow::Result;
use casbin::function_map::OperatorFunction;
use casbin::rhai::Dynamic;
use casbin::{CoreApi, DefaultModel, Enforcer, StringAdapter};
use meld_benches::{Call, Condition, Contender, Field, Judge, Policy, Query, Workload};

use crate::slices::Slices;

/// The enforcer is chosen by action and resource, so the matcher need test neither.
/// With bans listed first, `priority` means that a ban wins, and stops at the first match.
const MODEL: &str = "
[request_definition]
r = sub
[policy_definition]
p = sub, eft
[role_definition]
g = _, _
[policy_effect]
e = priority(p.eft) || deny
[matchers]
m = g(r.sub, p.sub)
";

struct Casbin {
    slices: Slices<Enforcer>,
}

pub(crate) fn prepare(workload: &Workload) -> Result<Box<dyn Contender>> {
    // Only Casbin's set-up is asynchronous.
    tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
        let model = DefaultModel::from_str(MODEL).await?;
        let roles = Enforcer::new(model.clone(), StringAdapter::new(workload.casbin_roles())).await?;
        let mut slices = Slices::new();
        for (action, resource, lines) in workload.casbin_policies() {
            let mut enforcer = Enforcer::new(model.clone(), StringAdapter::new(lines)).await?;
            // Otherwise the shared graph would be rebuilt from this slice, which has no roles.
            enforcer.enable_auto_build_role_links(false);
            enforcer.set_role_manager(roles.get_role_manager())?;
            slices.of_action(action).insert(resource.to_owned(), enforcer);
        }
        Ok(Box::new(Casbin { slices }) as Box<dyn Contender>)
    })
}

impl Contender for Casbin {
    fn permits(&mut self, query: &Query) -> Result<bool> {
        let Some(enforcer) = self.slices.find(query) else { return Ok(false) };
        // A list is converted directly, where a tuple would go through serde.
        Ok(enforcer.enforce(vec![query.agent.as_str()])?)
    }
}

/// One enforcer for each action, found through a hash map. The whole rule is in its matcher, which runs once.
pub(crate) fn prepare_policy(policy: &Policy) -> Result<Judge> {
    let links = policy
        .roles
        .iter()
        .flat_map(|(agent, roles)| roles.iter().map(move |role| format!("g, {agent}, {role}\n")));
    let links: String = links.collect();
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let mut by_action: HashMap<String, Enforcer> = HashMap::new();
    for (action, condition) in &policy.actions {
        let Some(sample) = policy.calls.iter().find(|call| call.action == *action) else { continue };
        let fields: String = sample.fields.iter().map(|(name, _)| format!(", {name}")).collect();
        let model = format!(
            "[request_definition]\nr = sub{fields}\n[policy_definition]\np = sub\n[role_definition]\ng = _, _\n\
             [policy_effect]\ne = some(where (p.eft == allow))\n[matchers]\nm = {}\n",
            expression(condition)
        );
        let mut enforcer = runtime.block_on(async {
            Enforcer::new(DefaultModel::from_str(&model).await?, StringAdapter::new(&links)).await
        })?;
        // Casbin's own functions for these go through regular expressions.
        enforcer.add_function(
            "startsWith",
            OperatorFunction::Arg2(|text, part| test(&text, &part, |text, part| text.starts_with(part))),
        );
        enforcer.add_function(
            "endsWith",
            OperatorFunction::Arg2(|text, part| test(&text, &part, |text, part| text.ends_with(part))),
        );
        enforcer.add_function(
            "holds",
            OperatorFunction::Arg2(|text, part| test(&text, &part, |text, part| text.contains(part))),
        );
        by_action.insert(action.clone(), enforcer);
    }
    Ok(Box::new(move |call: &Call| {
        let Some(enforcer) = by_action.get(&call.action) else { return Ok(false) };
        let fields = call.fields.iter().map(|(_, field)| match field {
            Field::Text(text) => Dynamic::from(text.clone()),
            Field::Number(number) => Dynamic::from_int(*number as _),
            Field::List(items) => Dynamic::from_array(items.iter().cloned().map(Dynamic::from).collect()),
        });
        Ok(enforcer
            .enforce(std::iter::once(Dynamic::from(call.agent.clone())).chain(fields).collect::<Vec<_>>())?)
    }))
}

fn test(text: &Dynamic, part: &Dynamic, holds: fn(&str, &str) -> bool) -> Dynamic {
    matches!((text.as_immutable_string_ref(), part.as_immutable_string_ref()), (Ok(text), Ok(part)) if holds(&text, &part)).into()
}

fn expression(condition: &Condition) -> String {
    let joined = |parts: &[Condition], by: &str| parts.iter().map(expression).collect::<Vec<_>>().join(by);
    match condition {
        Condition::Role(role) => format!("g(r.sub, {role:?})"),
        Condition::AtLeast(name, limit) => format!("r.{name} >= {limit}"),
        Condition::AtMost(name, limit) => format!("r.{name} <= {limit}"),
        Condition::Is(name, text) => format!("r.{name} == {text:?}"),
        Condition::OneOf(name, texts) => format!(
            "({})",
            texts.iter().map(|text| format!("r.{name} == {text:?}")).collect::<Vec<_>>().join(" || ")
        ),
        Condition::StartsWith(name, text) => format!("startsWith(r.{name}, {text:?})"),
        Condition::EndsWith(name, text) => format!("endsWith(r.{name}, {text:?})"),
        Condition::Contains(name, text) => format!("holds(r.{name}, {text:?})"),
        Condition::Has(name, item) => format!("({item:?} in r.{name})"),
        Condition::All(all) => format!("({})", joined(all, " && ")),
        Condition::Any(any) => format!("({})", joined(any, " || ")),
        Condition::Not(inner) => format!("!({})", expression(inner)),
    }
}
