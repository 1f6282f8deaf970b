//! `meldc replay`.

mod files;
mod lists;
mod logs;
mod requests;

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

const SHOP: &str = r#"(permittedToDo-WRT Shop * *)
(actionParameter refund order Text)
(forbiddenToDo * refund :id first :when (not (called logIn)) :because "Log in first.")
(forbiddenToDo * (refund ?order) :id once :when (called (refund ?order)) :because ("Order " ?order " is refunded."))
(forbiddenToDo * close :id asked :when (not (some (?m (calls userSays)) (mentions (field ?m args.text) close))))
(forbiddenToDo * upgrade :id gold :when (!= (field (at (calls logIn :status any) -1) result.tier) gold))
(forbiddenToDo * wipe :id never)
(actionParameter userSays text Text)
"#;

const MANIFEST: (&str, &str) = ("meld.toml", "[[layer]]\nname = 'all'\nrules = ['rules.meld']\n");

fn shop() -> Scratch {
    Scratch::with(&[("rules.meld", SHOP)])
}

fn lines(values: &[Value]) -> String {
    values.iter().map(|value| format!("{value}\n")).collect()
}

/// Replays `log` by the rules in the folder.
fn replay(scratch: &Scratch, log: impl AsRef<[u8]>, options: &[&str]) -> Run {
    scratch.write("log", log);
    scratch.run(&[&["replay", "-r", ".", "log", "--format", "json"], options].concat())
}

/// Each example as `LINE DECISION RULE`, and each error as `LINE error`, in the order of the lines.
fn found(run: &Run) -> Vec<String> {
    let mut found = Vec::new();
    for entry in run.json_lines() {
        if entry["error"].is_string() {
            found.push((entry["line"].as_u64(), "error".to_owned()));
        }
        for example in entry["examples"].as_array().into_iter().flatten() {
            let (decision, id) = (entry["decision"].as_str().unwrap(), entry["id"].as_str().unwrap_or("-"));
            found.push((example["line"].as_u64(), format!("{decision} {id}")));
        }
    }
    found.sort();
    found.into_iter().map(|(line, text)| format!("{} {text}", line.unwrap())).collect()
}

fn total(run: &Run, key: &str) -> u64 {
    run.json_lines().last().unwrap()[key].as_u64().unwrap()
}

fn request(session: &str, action: &str, args: Value) -> Value {
    json!({"agent": "bot", "session": session, "action": action, "args": args})
}
