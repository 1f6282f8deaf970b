//! Cedar, with its entities built and its policies sliced beforehand, and no schema to check.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use anyhow::{Result, bail};
use cedar_policy::{
    ActionConstraint, Authorizer, Context, Decision, Entities, Entity, EntityId, EntityTypeName, EntityUid,
    PolicySet, Request, ResourceConstraint, RestrictedExpression,
};
use meld_benches::{Call, Condition, Contender, Field, Judge, Policy, Query, Workload, time};

use crate::slices::Slices;

struct Cedar {
    authorizer: Authorizer,
    slices: Slices<PolicySet>,
    entities: Entities,
    // Parsed once: reading `User::"ada"` as text for each request would run Cedar's whole parser.
    user: EntityTypeName,
    action: EntityTypeName,
    resource: EntityTypeName,
}

pub(crate) fn prepare(workload: &Workload) -> Result<Box<dyn Contender>> {
    let mut slices: Slices<PolicySet> = Slices::new();
    for policy in workload.cedar_policies().parse::<PolicySet>()?.policies() {
        let (ActionConstraint::Eq(action), ResourceConstraint::Eq(resource)) =
            (policy.action_constraint(), policy.resource_constraint())
        else {
            bail!("policy `{}` does not name one action and one resource", policy.id());
        };
        let by_resource = slices.of_action(action.id().unescaped());
        by_resource.entry(resource.id().unescaped().to_owned()).or_default().add(policy.clone())?;
    }
    Ok(Box::new(Cedar {
        authorizer: Authorizer::new(),
        slices,
        entities: Entities::from_json_str(&workload.cedar_entities(), None)?,
        user: "User".parse()?,
        action: "Action".parse()?,
        resource: "Resource".parse()?,
    }))
}

/// Parsing alone, without the entities or the slicing.
pub(crate) fn time_parse(policies: &str) -> Result<Duration> {
    time(|| Ok(policies.parse::<PolicySet>()?))
}

impl Contender for Cedar {
    fn permits(&mut self, query: &Query) -> Result<bool> {
        let Some(policies) = self.slices.find(query) else { return Ok(false) };
        let uid = |kind: &EntityTypeName, id: &str| {
            EntityUid::from_type_name_and_id(kind.clone(), EntityId::new(id))
        };
        let request = Request::new(
            uid(&self.user, &query.agent),
            uid(&self.action, &query.action),
            uid(&self.resource, &query.argument),
            Context::empty(),
            None,
        )?;
        Ok(self.authorizer.is_authorized(&request, policies, &self.entities).decision() == Decision::Allow)
    }
}

/// One policy for each action, found through a hash map.
pub(crate) fn prepare_policy(policy: &Policy) -> Result<Judge> {
    let [user, role, action]: [EntityTypeName; 3] = ["User".parse()?, "Role".parse()?, "Action".parse()?];
    let uid =
        |kind: &EntityTypeName, id: &str| EntityUid::from_type_name_and_id(kind.clone(), EntityId::new(id));
    let mut by_action: HashMap<String, (EntityUid, PolicySet)> = HashMap::new();
    for (name, condition) in &policy.actions {
        let text = format!("permit(principal, action, resource) when {{ {} }};", expression(condition));
        by_action.insert(name.clone(), (uid(&action, name), text.parse()?));
    }
    let agents = policy.roles.iter().map(|(agent, roles)| {
        Entity::new_no_attrs(
            uid(&user, agent),
            roles.iter().map(|name| uid(&role, name)).collect::<HashSet<_>>(),
        )
    });
    let (entities, authorizer) = (Entities::from_entities(agents, None)?, Authorizer::new());
    Ok(Box::new(move |call: &Call| {
        let Some((action, policies)) = by_action.get(&call.action) else { return Ok(false) };
        let context =
            Context::from_pairs(call.fields.iter().map(|(name, field)| (name.to_string(), value(field))))?;
        let request = Request::new(uid(&user, &call.agent), action.clone(), action.clone(), context, None)?;
        Ok(authorizer.is_authorized(&request, policies, &entities).decision() == Decision::Allow)
    }))
}

fn value(field: &Field) -> RestrictedExpression {
    match field {
        Field::Text(text) => RestrictedExpression::new_string(text.clone()),
        Field::Number(number) => RestrictedExpression::new_long(*number),
        Field::List(items) => {
            RestrictedExpression::new_set(items.iter().cloned().map(RestrictedExpression::new_string))
        }
    }
}

fn expression(condition: &Condition) -> String {
    let joined = |parts: &[Condition], by: &str| parts.iter().map(expression).collect::<Vec<_>>().join(by);
    match condition {
        Condition::Role(role) => format!("principal in Role::{role:?}"),
        Condition::AtLeast(name, limit) => format!("context.{name} >= {limit}"),
        Condition::AtMost(name, limit) => format!("context.{name} <= {limit}"),
        Condition::Is(name, text) => format!("context.{name} == {text:?}"),
        Condition::OneOf(name, texts) => format!("{texts:?}.contains(context.{name})"),
        Condition::StartsWith(name, text) => format!("context.{name} like \"{text}*\""),
        Condition::EndsWith(name, text) => format!("context.{name} like \"*{text}\""),
        Condition::Contains(name, text) => format!("context.{name} like \"*{text}*\""),
        Condition::Has(name, item) => format!("context.{name}.contains({item:?})"),
        Condition::All(all) => format!("({})", joined(all, " && ")),
        Condition::Any(any) => format!("({})", joined(any, " || ")),
        Condition::Not(inner) => format!("!({})", expression(inner)),
    }
}
