//! Forty tools, each with a range, a list, two path globs and a context key. Arguments come by name.

use std::collections::BTreeMap;

use meld_compile::RuleBase;

use super::Condition::{self, All, AtLeast, AtMost, EndsWith, Is, OneOf, Role, StartsWith};
use super::condition::not;
use super::{Call, Field, Policy, calls, pick, text};

const VERBS: [&str; 5] = ["upload", "export", "convert", "archive", "publish"];
const NOUNS: [&str; 8] = ["invoice", "ticket", "contract", "report", "dataset", "image", "release", "backup"];
const REGIONS: [&str; 4] = ["eu-west-1", "eu-central-1", "eu-north-1", "us-east-1"];
const AGENTS: [&str; 3] = ["support-bot", "billing-bot", "research-bot"];

pub(super) fn policy() -> Policy {
    let tools: Vec<(String, String)> = VERBS
        .iter()
        .flat_map(|verb| NOUNS.map(|noun| (format!("{verb}_{noun}"), format!("shared/{noun}s/"))))
        .collect();
    let limit = |number: usize| 500 + 25 * number as i64;
    let mut rules = "(codePrevalence Security Work)\n".to_owned();
    rules.extend(AGENTS.map(|agent| format!("(isa {agent} assistant)\n")));
    let mut actions: BTreeMap<String, Condition> = BTreeMap::new();
    for (number, (tool, folder)) in tools.iter().enumerate() {
        let (limit, regions) = (limit(number), REGIONS.join(" "));
        rules += &format!(
            r#"(actionParameter {tool} path Path) (actionParameter {tool} size Number) (actionParameter {tool} region Region)
            (permittedToDo-WRT Work assistant ({tool} (glob "{folder}**") ?size ?region)
              :when (and (>= ?size 1) (<= ?size {limit}) (in ?region (list {regions})) (= (context network) office)))
            (forbiddenToDo-WRT Security assistant ({tool} (glob "**/*.pem")))
            "#
        );
        let condition = All(vec![
            Role("assistant"),
            StartsWith("path", folder.clone()),
            AtLeast("size", 1),
            AtMost("size", limit),
            OneOf("region", REGIONS.to_vec()),
            Is("network", "office"),
            not(EndsWith("path", ".pem".to_owned())),
        ]);
        actions.insert(tool.clone(), condition);
    }
    // Half the calls may run. Each of the others fails one of five tests.
    let calls = calls(|random| {
        let (number, fault) = (random.usize(..tools.len()), random.usize(..10));
        let (tool, folder) = &tools[number];
        let folder = if fault == 0 { "private/" } else { folder };
        let ending = if fault == 1 { "pem" } else { pick(random, &["pdf", "csv", "json"]) };
        let size = random.i64(1..=limit(number)) + if fault == 2 { limit(number) } else { 0 };
        let fields = vec![
            ("path", text(format!("{folder}2026/file-{}.{ending}", random.usize(..10_000)))),
            ("size", Field::Number(size)),
            ("region", text(if fault == 3 { "ap-south-1" } else { pick(random, &REGIONS) })),
            ("network", text(if fault == 4 { "public" } else { "office" })),
        ];
        Call { agent: pick(random, &AGENTS).to_owned(), action: tool.clone(), fields, argument_count: 3 }
    });
    Policy {
        name: "tool rules",
        actions,
        roles: AGENTS.iter().map(|&agent| (agent.to_owned(), vec!["assistant"])).collect(),
        calls,
        rules: RuleBase::from_texts([("tools.meld", rules.as_str())]),
        has_named_arguments: true,
    }
}
