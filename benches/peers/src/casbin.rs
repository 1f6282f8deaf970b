//! Casbin, with an enforcer for each slice and one role graph between them, and no logging or cache.

use anyhow::Result;
use casbin::{CoreApi, DefaultModel, Enforcer, StringAdapter};
use meld_benches::{Contender, Query, Workload};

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
