//! `meldc mcp`, and the commands on its store. `tests/mcp` does the same with a real client and server.

#![cfg(unix)]

mod options;
mod protocol;
mod retries;
mod rules;
mod sessions;
mod shutdown;
mod state;

use serde_json::{Value, json};

use crate::scratch::{Run, Scratch};

/// Notes each line that it gets, and answers each request with an empty result.
const SERVER: &str = r#"while IFS= read -r line; do
    printf '%s\n' "$line" >> arrived.jsonl
    printf '%s\n' "$line" | sed -n '/"id"/s/"method":"[^"]*"/"result":{}/p'
done"#;

fn proxy(server: &str) -> [&str; 7] {
    ["mcp", "--agent", "bot", "--", "sh", "-c", server]
}

/// A project with `rules`, under which `act` is permitted.
fn project(rules: &str) -> Scratch {
    Scratch::with(&[
        ("meld.toml", "[[layer]]\nname = \"all\"\nrules = [\".\"]\n"),
        ("rules.meld", &format!("(permittedToDo-WRT Work * act)\n{rules}")),
        ("arrived.jsonl", ""),
    ])
}

fn call(id: usize, tool: &str, arguments: &Value) -> String {
    let parameters = json!({ "name": tool, "arguments": arguments });
    format!("{}\n", json!({ "jsonrpc": "2.0", "id": id, "method": "tools/call", "params": parameters }))
}

fn talk(scratch: &Scratch, lines: impl AsRef<[u8]>) -> Run {
    scratch.run_with_input(&proxy(SERVER), lines).exits(0)
}

fn arrived(scratch: &Scratch) -> String {
    String::from_utf8(scratch.read("arrived.jsonl")).unwrap()
}
