//! One workload, written in each engine's language.

use serde_json::{Map, Value, json};

use super::{Target, Workload};

/// The one Rego rule, which reads [`Workload::rego_data`].
/// The input is `[agent, action, resource]`, as an array is cheaper to build than an object.
pub const REGO_POLICY: &str = "
package guard

allow if {
    target := data.rules[input[1]][input[2]]
    held := data.roles[input[0]]
    held[target.permit[_]]
    every role in target.forbid { not held[role] }
}
";

/// One rule, by name.
struct Rule<'a> {
    is_ban: bool,
    role: &'a str,
    action: &'a str,
    resource: &'a str,
}

impl Workload {
    /// The rules and their vocabulary in MELD.
    ///
    /// MELD lets a grant to a deeper role make an exception to a ban, and the others do not. So a ban that
    /// meets such a grant is written as an axiom. The rest are defeasible, and win by depth or by code rank.
    pub fn meld(&self) -> String {
        let mut text = String::from("(codePrevalence Security Access)\n");
        text.extend(self.role_edges().map(|(role, parent)| format!("(genls {role} {parent})\n")));
        text.extend(self.agent_edges().map(|(agent, role)| format!("(isa {agent} {role})\n")));
        text.extend(self.resources.iter().map(|resource| format!("(isa {resource} Resource)\n")));
        text.extend(
            self.actions.iter().map(|action| format!("(actionParameter {action} target Resource)\n")),
        );
        for target in &self.targets {
            let depths = |roles: &[usize]| -> Vec<usize> {
                roles.iter().map(|&role| self.directory.roles[role].depth).collect()
            };
            let has_deeper_grant = depths(&target.granted).iter().max() > depths(&target.banned).iter().min();
            text.extend(self.rules_of(target).map(|Rule { is_ban, role, action, resource }| {
                let form = match (is_ban, has_deeper_grant) {
                    (false, _) => "permittedToDo-WRT Access",
                    (true, false) => "forbiddenToDo-WRT Security",
                    (true, true) => "forbiddenToDo",
                };
                format!("({form} {role} ({action} {resource}))\n")
            }));
        }
        text
    }

    /// The rules in MELD with no ranks between the codes, so that the analyser must search them. Each ban is
    /// for a role of its own, which no agent has, and so the search runs to its end and finds no tie.
    pub(crate) fn unranked(&self) -> String {
        let text = self.meld().replace("(codePrevalence Security Access)\n", "");
        text.replace("(forbiddenToDo ", "(forbiddenToDo-WRT Security ")
            .replace("-WRT Security ", "-WRT Security guest-of-")
    }

    /// The rules as Cedar policies.
    pub fn cedar_policies(&self) -> String {
        let policy = |Rule { is_ban, role, action, resource }| {
            let effect = if is_ban { "forbid" } else { "permit" };
            format!(
                "{effect}(principal in Role::\"{role}\", action == Action::\"{action}\", \
                 resource == Resource::\"{resource}\");\n"
            )
        };
        self.rules().map(policy).collect()
    }

    /// The hierarchy as Cedar entities, in JSON.
    pub fn cedar_entities(&self) -> String {
        let entity = |kind: &str, name: &str, parents: &[usize]| {
            let parents: Vec<Value> =
                parents.iter().map(|&role| json!({"type": "Role", "id": self.role_name(role)})).collect();
            json!({"uid": {"type": kind, "id": name}, "attrs": {}, "parents": parents})
        };
        let roles =
            self.directory.roles.iter().map(|role| entity("Role", &role.name, role.parent.as_slice()));
        let agents = self.directory.agents.iter().map(|agent| entity("User", &agent.name, &agent.given));
        Value::from_iter(roles.chain(agents)).to_string()
    }

    /// The rules as Rego data, in JSON: `rules[action][resource]` lists the roles under `permit` and `forbid`,
    /// and `roles[agent]` has a key for every role that the agent holds, inherited ones included.
    pub fn rego_data(&self) -> String {
        let names = |roles: &[usize]| Value::from_iter(roles.iter().map(|&role| self.role_name(role)));
        let mut rules = json!({});
        for target in &self.targets {
            rules[&self.actions[target.action]][&self.resources[target.resource]] =
                json!({"permit": names(&target.granted), "forbid": names(&target.banned)});
        }
        let mut roles = Map::new();
        for agent in &self.directory.agents {
            roles.insert(
                agent.name.clone(),
                agent.held.iter().map(|&role| (self.role_name(role), true)).collect(),
            );
        }
        json!({"rules": rules, "roles": roles}).to_string()
    }

    /// Each action and resource that has rules, with those rules as Casbin policy lines: `p, role, effect`.
    /// Bans come first, so that Casbin can stop at the first line that matches.
    pub fn casbin_policies(&self) -> impl Iterator<Item = (&str, &str, String)> {
        self.targets.iter().map(|target| {
            let bans = target.banned.iter().map(|&role| format!("p, {}, deny\n", self.role_name(role)));
            let grants = target.granted.iter().map(|&role| format!("p, {}, allow\n", self.role_name(role)));
            let (action, resource) = (&self.actions[target.action], &self.resources[target.resource]);
            (action.as_str(), resource.as_str(), bans.chain(grants).collect())
        })
    }

    /// The hierarchy as Casbin grouping lines.
    pub fn casbin_roles(&self) -> String {
        self.role_edges()
            .chain(self.agent_edges())
            .map(|(lower, upper)| format!("g, {lower}, {upper}\n"))
            .collect()
    }

    fn role_name(&self, role: usize) -> &str {
        &self.directory.roles[role].name
    }

    fn role_edges(&self) -> impl Iterator<Item = (&str, &str)> {
        self.directory
            .roles
            .iter()
            .filter_map(|role| Some((role.name.as_str(), self.role_name(role.parent?))))
    }

    fn agent_edges(&self) -> impl Iterator<Item = (&str, &str)> {
        let agents = self.directory.agents.iter();
        agents.flat_map(|agent| agent.given.iter().map(|&role| (agent.name.as_str(), self.role_name(role))))
    }

    fn rules(&self) -> impl Iterator<Item = Rule<'_>> {
        self.targets.iter().flat_map(|target| self.rules_of(target))
    }

    fn rules_of<'a>(&'a self, target: &'a Target) -> impl Iterator<Item = Rule<'a>> {
        let grants = target.granted.iter().map(|&role| (false, role));
        let bans = target.banned.iter().map(|&role| (true, role));
        grants.chain(bans).map(|(is_ban, role)| Rule {
            is_ban,
            role: self.role_name(role),
            action: &self.actions[target.action],
            resource: &self.resources[target.resource],
        })
    }
}
