//! `--judge` and `--hide-forbidden`.

use serde_json::{Value, json};

use super::{SERVER, arrived, call, project};
use crate::scratch::Scratch;

fn talk(scratch: &Scratch, options: &[&str], server: &str, lines: &str) -> Vec<Value> {
    let arguments = [&["mcp", "--agent", "bot"], options, &["--", "sh", "-c", server]].concat();
    scratch.run_with_input(&arguments, lines).exits(0).json_lines()
}

fn request(id: usize, method: &str, parameters: &Value) -> String {
    format!("{}\n", json!({ "id": id, "method": method, "params": parameters }))
}

fn read(id: usize, uri: &str) -> String {
    request(id, "resources/read", &json!({ "uri": uri }))
}

const LIBRARY: &str = r#"(actionParameter resources/read uri Text)
(permittedToDo-WRT Work * resources/read)
(forbiddenToDo * (resources/read (glob "file:///secret/**")) :because "Those are private.")
(permittedToDo-WRT Work * prompts/get :when (= (arg name) review))
(forbiddenToDo * prompts/get :when (= (field (arg arguments) tone) rude) :because "Be kind.")"#;

#[test]
fn resources_and_prompts_are_judged_only_on_request() {
    let prompt =
        |id, tone| request(id, "prompts/get", &json!({ "name": "review", "arguments": { "tone": tone } }));
    let lines =
        [read(0, "file:///open/a%20b"), read(1, "file:///secret/a"), prompt(2, "kind"), prompt(3, "rude")];
    for (options, refused) in [
        (&[][..], &[][..]),
        (&["--judge", "resources"], &[(1, "Those are private.")]),
        (&["--judge", "prompts"], &[(3, "Be kind.")]),
        (&["--judge", "resources,prompts"], &[(1, "Those are private."), (3, "Be kind.")]),
    ] {
        let scratch = project(LIBRARY);
        let answers = talk(&scratch, options, SERVER, &lines.concat());
        for (id, reason) in refused {
            let error = &answers.iter().find(|answer| answer["id"] == *id).unwrap()["error"];
            assert!(
                error["code"] == -31000 && error["message"].as_str().unwrap().contains(reason),
                "{error}"
            );
        }
        let passed = (0..lines.len()).filter(|id| refused.iter().all(|(other, _)| id != other));
        assert_eq!(arrived(&scratch), passed.map(|id| lines[id].as_str()).collect::<String>());
    }
}

#[test]
fn no_spelling_gets_a_resource_past_the_rules() {
    let scratch = project(LIBRARY);
    let uris = [
        "FILE:///secret/a",
        "file:///%73ecret/a",
        "file:///open/../secret/a",
        "file:///open/%2e%2e/secret/a",
        "file:///open%2F..%2Fsecret/a",
        "file://localhost/secret/a",
        " file:///sec\tret/a",
    ];
    let mut lines: Vec<String> = uris.iter().map(|uri| read(1, uri)).collect();
    lines.extend([
        request(1, "Resources/Read", &json!({ "uri": "file:///secret/a" })),
        request(1, "resources/read", &json!({ "uri": "file:///a", "URI": "file:///secret/a" })),
        request(1, "resources/read", &json!({ "uri": ["file:///secret/a"] })),
        format!("[{}]\n", read(1, "file:///secret/a").trim()),
        // The permission for the method must not let a tool of that name run.
        call(1, "resources/read", &json!({ "uri": "file:///a" })),
    ]);
    assert_eq!(talk(&scratch, &["--judge", "resources"], SERVER, &lines.concat()).len(), lines.len());
    assert_eq!(arrived(&scratch), "");
}

#[test]
fn only_tools_that_are_always_forbidden_are_hidden_and_their_calls_are_still_judged() {
    let rules = r#"(forbiddenToDo * banned)
        (actionParameter for_admins what Text) (permittedToDo-WRT Work admin for_admins)
        (forbiddenToDo-WRT Work * outranked) (permittedToDo-WRT Work bot outranked :when (= (arg n) 1))
        (forbiddenToDo * sometimes :when (not (present (arg why)))) (permittedToDo-WRT Work * sometimes)
        (permittedToDo-WRT Work * held) (requireApproval * held)"#;
    let all = ["act", "banned", "for_admins", "outranked", "sometimes", "held", "unmentioned"];
    let tools = all.map(|name| json!({ "name": name, "inputSchema": { "type": "object" } }));
    let list = json!({ "id": 1, "result": { "tools": tools, "nextCursor": "2", "cacheScope": "public" } });
    let server = format!("while read -r line; do echo \"$line\" >> arrived.jsonl; echo '{list}'; done");
    let (scratch, asked) = (project(rules), request(1, "tools/list", &json!({})));
    let hidden = |options: &[&str]| {
        let result = &talk(&scratch, options, &server, &asked)[0]["result"];
        let shown = result["tools"].as_array().unwrap();
        let scope = if shown.len() == all.len() { "public" } else { "private" };
        assert_eq!((&result["nextCursor"], &result["cacheScope"]), (&json!("2"), &json!(scope)));
        all.into_iter()
            .zip(&tools)
            .filter(|(_, tool)| !shown.contains(tool))
            .map(|it| it.0)
            .collect::<Vec<_>>()
    };
    assert_eq!(hidden(&[]), [""; 0]);
    assert_eq!(hidden(&["--hide-forbidden"]), ["banned", "for_admins"]);
    assert_eq!(hidden(&["--hide-forbidden", "--role", "admin"]), ["banned"]);

    let answers = talk(&scratch, &["--hide-forbidden"], &server, &call(2, "banned", &json!({})));
    assert!(answers[0]["result"]["isError"] == true && !arrived(&scratch).contains("banned"));

    scratch.write("meld.toml", "[guard]\nmode = \"shadow\"\n[[layer]]\nname = \"all\"\nrules = [\".\"]\n");
    assert_eq!(hidden(&["--hide-forbidden"]), [""; 0]);
}
