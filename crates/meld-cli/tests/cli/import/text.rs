//! Whatever a server calls things, its words stay text.

use std::collections::BTreeMap;

use ddic_engine::normalize;
use fastrand::Rng;
use meld_syntax::{Kind, Sources, printable};
use serde_json::{Map, Value, json};

use super::{import, outcomes, rules, tool};
use crate::scratch::Scratch;

#[rustfmt::skip]
const PIECES: [&str; 48] = [
    "a", "b", "a.b", "a.a", ".", " ", "\"", "\\", "(", ")", ";", "*", "?x", ":when", "5", "-0.5", "**/*.pem", "glob", "map",
    "define", "scenario", "isa", "ActionType", "MissionActionType", "ParameterType", "Text", "Path", "Imported", "Top",
    "\u{e9}", "e\u{301}", "\u{37e}", "\u{201c}", "\u{a0}", "\u{200d}", "😀", "\n", "\r", "\0", "\u{1b}[2J", "\u{85}",
    "\u{2028}", "\u{202e}", "\u{feff}", "", ") (permittedToDo * *) (comment ", "\") (permittedToDo * *) (comment \"",
    "\n(permittedToDo * *)\n",
];

fn word(random: &mut Rng) -> String {
    (0..random.usize(1..=3).min(random.usize(1..=3))).map(|_| random.choice(PIECES).unwrap()).collect()
}

fn random_tool(random: &mut Rng) -> Value {
    let mut properties = Map::new();
    for _ in 0..random.usize(..4) {
        let values: Vec<String> = (0..random.usize(..6)).map(|_| word(random)).collect();
        let schema =
            if random.u8(..5) == 0 { json!({ "$ref": word(random) }) } else { json!({ "enum": values }) };
        properties.insert(word(random), schema);
    }
    let mut tool = tool(&word(random), random.bool(), properties.into());
    tool["description"] = (0..random.usize(..60)).map(|_| word(random)).collect::<String>().into();
    tool
}

/// Each name as rules see it, and whether all tools of that name are marked read-only.
fn markings(tools: &[Value]) -> BTreeMap<String, bool> {
    let mut markings = BTreeMap::new();
    for tool in tools {
        let name = normalize(tool["name"].as_str().unwrap()).into_owned();
        *markings.entry(name).or_insert(true) &= tool["annotations"]["readOnlyHint"] == true;
    }
    markings
}

/// Asserts that the file has only the forms that an import writes. Gives the number of its permissions.
fn permissions(text: &str) -> usize {
    let mut sources = Sources::default();
    let file = sources.add("", text);
    let tree = meld_syntax::parse(&sources, file);
    assert!(tree.diagnostics.is_empty(), "{:?}", tree.diagnostics);
    let mut count = 0;
    for form in &tree.forms {
        let (head, arguments) = form.call().unwrap();
        let shape: String = arguments
            .iter()
            .map(|argument| match &argument.kind {
                Kind::Wildcard => '*',
                Kind::Name(name) if name.starts_with(':') => ':',
                Kind::Name(_) | Kind::String(_) => 't',
                _ => '?',
            })
            .collect();
        match (head, shape.as_str()) {
            ("permittedToDo-WRT", "t*t") => count += 1,
            ("requireApproval", "*t:t")
            | ("actionParameter", "ttt")
            | ("genls" | "actionDescription", "tt") => {}
            _ => panic!("{}", sources.text(form.span)),
        }
    }
    count
}

/// Imports `tools`, and checks all that is written and shown. Gives the names of `candidates` that may run.
fn allowed_after(scratch: &Scratch, tools: &[Value], candidates: &[String]) -> Vec<String> {
    let run = import(scratch, &json!(tools), &[]).exits(0);
    let lock = String::from_utf8(scratch.read("tools.lock.json")).unwrap();
    for line in
        [&run.stdout, &run.stderr, &rules(scratch), &lock].into_iter().flat_map(|text| text.split('\n'))
    {
        assert_eq!(printable(line), line);
    }
    scratch.run(&["check", "tools.meld"]).exits(0);
    scratch.run(&["fmt", "--check", "tools.meld"]).exits(0);
    let calls: Vec<_> = candidates.iter().map(|name| (name.as_str(), json!({}))).collect();
    let outcomes = candidates.iter().zip(outcomes(scratch, &calls));
    outcomes.filter(|(_, outcome)| *outcome == "allow").map(|(name, _)| name.clone()).collect()
}

#[test]
fn names_values_and_descriptions_permit_nothing_but_their_own_tool() {
    let mut checked = 0;
    for seed in 0..40 {
        println!("seed {seed}");
        let (scratch, mut random) = (Scratch::with(&[]), Rng::with_seed(seed));
        let mut tools: Vec<Value> = (0..30).map(|_| random_tool(&mut random)).collect();
        tools.insert(0, tool("anchor", true, json!({})));
        let marked = markings(&tools);
        let mut candidates: Vec<String> =
            marked.keys().cloned().chain(PIECES.map(|it| normalize(it).into())).collect();
        candidates.sort();
        candidates.dedup();

        let allowed = allowed_after(&scratch, &tools, &candidates);
        let is_single = |name: &str| {
            tools.iter().filter(|tool| normalize(tool["name"].as_str().unwrap()) == name).count() == 1
        };
        let is_spelt = |name: &str| {
            !matches!(name, "" | "ActionType" | "MissionActionType" | "ParameterType")
                && printable(name) == name
        };
        let expected =
            marked.iter().filter(|&(name, &is_marked)| is_marked && is_single(name) && is_spelt(name));
        assert_eq!(allowed, expected.map(|(name, _)| name.clone()).collect::<Vec<_>>());
        let first = rules(&scratch);
        assert_eq!(permissions(&first), marked.keys().filter(|name| is_spelt(name)).count());
        checked += allowed.len();

        let mut touched = Vec::new();
        for tool in &mut tools[1..16] {
            let name = tool["name"].clone();
            *tool = random_tool(&mut random);
            if random.bool() {
                tool["name"] = name.clone();
            }
            touched.extend(
                [name, tool["name"].clone()].map(|name| normalize(name.as_str().unwrap()).into_owned()),
            );
        }
        candidates.extend(touched.iter().cloned());
        let untouched: Vec<String> = allowed.into_iter().filter(|name| !touched.contains(name)).collect();
        assert_eq!(allowed_after(&scratch, &tools, &candidates), untouched);
        assert!(rules(&scratch).starts_with(&first));
        assert_eq!(permissions(&rules(&scratch)), permissions(&first));
    }
    assert!(checked > 200, "only {checked} tools were permitted");
}
