//! An organisation, a team and a project, with roles, conditions and a check. The team adds a role of its own.

use std::collections::BTreeMap;

use meld_compile::RuleBase;

use super::Condition::{self, All, Any, AtLeast, AtMost, Is, Role};
use super::condition::not;
use super::{Call, Field, Policy, calls, pick, text};

const SERVICES: usize = 20;
const AGENTS: usize = 64;

pub(super) fn policy() -> Policy {
    let mut organisation = "(genls engineer staff) (genls contractor engineer) (genls analyst staff)
        (forbiddenToDo contractor deploy :when (= (context freeze) true))
        (requireApproval * (deploy production ?replicas) :when (> ?replicas 30))
        (actionParameter deploy stage Stage) (actionParameter deploy replicas Number)\n"
        .to_owned();
    let (mut team, mut project) = ("(genls on-call engineer)\n".to_owned(), String::new());
    let mut roles: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for number in 0..AGENTS {
        let (agent, role) =
            (format!("agent-{number}"), ["engineer", "engineer", "contractor", "analyst"][number % 4]);
        organisation += &format!("(isa {agent} {role})\n");
        let mut held = vec!["staff", role];
        if role == "contractor" {
            held.push("engineer");
        }
        if number % 4 == 0 {
            team += &format!("(isa {agent} on-call)\n");
            held.push("on-call");
        }
        roles.insert(agent, held);
    }
    let mut actions: BTreeMap<String, Condition> = BTreeMap::new();
    for service in 0..SERVICES {
        let (action, limit) = (format!("deploy_service_{service}"), 40 + service as i64);
        organisation += &format!(
            "(genls {action} deploy)
            (permittedToDo-WRT Company engineer ({action} * ?replicas) :when (<= ?replicas {limit}))\n"
        );
        team += &format!(
            "(forbiddenToDo-WRT Team engineer ({action} production))
            (permittedToDo-WRT Team on-call ({action} production))\n"
        );
        project +=
            &format!("(forbiddenToDo-WRT Project * ({action} preview ?replicas) :when (> ?replicas 25))\n");
        let banned = Any(vec![
            All(vec![Is("freeze", "true"), Role("contractor")]),
            All(vec![Is("stage", "production"), Any(vec![AtLeast("replicas", 31), not(Role("on-call"))])]),
            All(vec![Is("stage", "preview"), AtLeast("replicas", 26)]),
        ]);
        actions.insert(action, All(vec![Role("engineer"), AtMost("replicas", limit), not(banned)]));
    }
    let calls = calls(|random| {
        let fields = vec![
            ("stage", text(pick(random, &["production", "staging", "staging", "preview"]))),
            ("replicas", Field::Number(random.i64(1..50))),
            ("freeze", text((random.usize(..5) == 0).to_string())),
        ];
        let (agent, service) = (random.usize(..AGENTS), random.usize(..SERVICES));
        Call {
            agent: format!("agent-{agent}"),
            action: format!("deploy_service_{service}"),
            fields,
            argument_count: 2,
        }
    });
    let mut rules = RuleBase::default();
    for (name, text) in [("organisation", organisation), ("team", team), ("project", project)] {
        rules.add_layer(name, [(format!("{name}.meld").as_str(), text.as_str())]);
    }
    Policy { name: "three layers", actions, roles, calls, rules, has_named_arguments: true }
}
