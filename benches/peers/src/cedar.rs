//! Cedar, with its entities built and its policies sliced beforehand, and no schema to check.

use std::time::Duration;

use anyhow::{Result, bail};
use cedar_policy::{
    ActionConstraint, Authorizer, Context, Decision, Entities, EntityId, EntityTypeName, EntityUid,
    PolicySet, Request, ResourceConstraint,
};
use meld_benches::{Contender, Query, Workload, time};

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
