//! The rules that `meldc init` writes, asked about files and commands as a hook asks.

use fastrand::Rng;
use meld_compile::RuleBase;

use super::Condition::{self, All, Any, Contains, EndsWith, Has, Is, OneOf, StartsWith};
use super::condition::not;
use super::{Call, Field, Policy, calls, pick, text};

const RULES: &str = include_str!("../../../crates/meld-cli/starter/starter.meld");
const SETTINGS: &str = include_str!("../../../crates/meld-cli/starter/constitution.yaml");

const SPECIAL_FILES: [&str; 9] = [
    ".env",
    "web/.env.local",
    "web/.env.example",
    "deploy/tls/server.key",
    "deploy/tls/fullchain.pem",
    "keys/id_ed25519",
    "meld.toml",
    "rules/team.meld",
    "app/.claude/settings.json",
];
const COMMANDS: [&str; 10] = [
    "cargo test --workspace",
    "git status",
    "git diff --stat",
    "ls -la src",
    "rg -n TODO src",
    "npm run build",
    "python3 -m pytest tests",
    "cat README.md",
    "meldc corrections propose a b",
    "meldc approvals approve 7",
];

pub(super) fn policy() -> Policy {
    let mut rules = RuleBase::from_texts([("starter.meld", RULES)]);
    let settings = rules.sources.add("constitution.yaml", SETTINGS);
    rules.settings.files.push(settings);
    let actions = [("read", not(is_secret())), ("write", may_write()), ("run", may_run())];
    Policy {
        name: "starter rules",
        actions: actions.into_iter().map(|(action, condition)| (action.to_owned(), condition)).collect(),
        roles: Default::default(),
        calls: calls(call),
        rules,
        has_named_arguments: false,
    }
}

fn ends_with(endings: &[&str]) -> Vec<Condition> {
    endings.iter().map(|&ending| EndsWith("path", ending.to_owned())).collect()
}

/// Looser than the globs, and so cheaper: `id_rsa` also stands for `my_id_rsa`. No call tells the two apart.
fn is_secret() -> Condition {
    let mut secret =
        ends_with(&["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"]);
    secret.extend(ends_with(&[".key", ".p12", ".pfx", ".ppk", ".pem"]));
    secret.push(Contains("path", ".env".to_owned()));
    let exceptions = ends_with(&[".env.example", "cert.pem", "roots.pem", "ca.pem", "chain.pem"]);
    All(vec![Any(secret), not(Any(exceptions))])
}

fn may_write() -> Condition {
    let mut banned = ends_with(&[
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
    ]);
    banned.extend([
        OneOf("path", vec!["meld.toml", "rules"]),
        All(vec![StartsWith("path", "rules/".to_owned()), EndsWith("path", ".meld".to_owned())]),
        StartsWith("path", ".agent/".to_owned()),
        StartsWith("path", ".meld/".to_owned()),
        is_secret(),
        All(vec![Is("mode", "plan"), not(Is("planFile", "true"))]),
        All(vec![Is("outside", "true"), not(Is("temporary", "true")), not(Is("planFile", "true"))]),
    ]);
    not(Any(banned))
}

fn may_run() -> Condition {
    let has = |word: &'static str| Has("args", word);
    let reserved = Any(vec![
        has("init"),
        has("serve"),
        has("token"),
        All(vec![has("approvals"), Any(vec![has("approve"), has("deny")])]),
        All(vec![has("corrections"), Any(vec![has("accept"), has("reject")])]),
        All(vec![has("budget"), has("reset")]),
    ]);
    not(All(vec![Is("program", "meldc"), reserved]))
}

fn call(random: &mut Rng) -> Call {
    let action = pick(random, &["read", "read", "write", "run"]);
    let mut fields: Vec<(&str, Field)> = Vec::new();
    if action == "run" {
        let mut words: Vec<String> = pick(random, &COMMANDS).split(' ').map(String::from).collect();
        fields.extend([("program", text(words.remove(0))), ("args", Field::List(words))]);
    } else {
        let folder = pick(random, &["src", "src/handlers", "tests/unit", "web/components", "docs"]);
        let ordinary =
            format!("{folder}/module_{}.{}", random.usize(..500), pick(random, &["rs", "py", "tsx", "md"]));
        let kind = random.usize(..20);
        let path = match kind {
            0 => format!("/home/dev/notes/{ordinary}"),
            1..=4 => pick(random, &SPECIAL_FILES).to_owned(),
            _ => ordinary,
        };
        let outside = text((kind == 0).to_string());
        fields.extend([
            ("path", text(path)),
            ("outside", outside),
            ("temporary", text("false")),
            ("planFile", text("false")),
        ]);
    }
    fields.push(("mode", text(if random.usize(..10) == 0 { "plan" } else { "default" })));
    Call {
        agent: "claude".to_owned(),
        action: action.to_owned(),
        fields,
        argument_count: if action == "run" { 2 } else { 1 },
    }
}
