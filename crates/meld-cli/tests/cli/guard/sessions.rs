//! What the proxy reports of its calls, and `meldc session`.

use serde_json::{Value, json};

use super::{call, project, proxy};
use crate::scratch::Scratch;

/// Answers each call with the text of its argument `answer`, in which `'` stands for a quote.
const ECHO: &str = r#"while IFS= read -r line; do
    printf '%s\n' "$line" | sed -n 's/^{"id":\([0-9]*\),.*"answer":"\([^"]*\)".*/{"id":\1,\2}/p' | tr "'" '"' | sed 's/~/\\"/g'
done"#;

fn history(scratch: &Scratch) -> (String, Vec<Value>) {
    let id = scratch.run(&["session", "list", "--format", "json"]).exits(0).json_lines()[0]["id"].clone();
    let shown = scratch.run(&["session", "show", id.as_str().unwrap(), "--format", "json"]).exits(0);
    (id.as_str().unwrap().to_owned(), shown.json_lines()[0]["history"].as_array().unwrap().clone())
}

#[test]
fn the_proxy_reports_a_status_and_a_result_as_far_as_the_answer_proves_them() {
    let scratch = project("(forbiddenToDo * other :when (= (field (at (calls act) 0) result) 1))");
    let (text, unknown) =
        (|text: &str| format!("'content':[{{'type':'text','text':'{text}'}}]"), json!("[unknown]"));
    let cases = [
        (format!("'result':{{{},'structuredContent':{{'a':0.10}}}}", text("x")), "ok", json!({ "a": 0.1 })),
        (format!("'result':{{{}}}", text("{~a~:[1]}")), "ok", json!({ "a": [1] })),
        (format!("'result':{{{}}}", text("7")), "ok", json!("7")),
        (format!("'result':{{{}}}", text("[error] bo@example.org")), "ok", json!("[error] [email]")),
        (format!("'result':{{{},'isError':true}}", text("no")), "failed", json!("no")),
        ("'result':{'isError':'maybe'}".to_owned(), "unknown", unknown.clone()),
        ("'result':{'task':{'taskId':'1'}}".to_owned(), "unknown", unknown.clone()),
        ("'result':{'resultType':'input_required'}".to_owned(), "unknown", unknown.clone()),
        ("'error':{'code':-32602,'message':'bad'}".to_owned(), "failed", unknown.clone()),
        ("'error':{'code':-32001,'message':'timeout'}".to_owned(), "unknown", unknown),
    ];
    let calls =
        cases.iter().enumerate().map(|(id, (answer, ..))| call(id, "act", &json!({ "answer": answer })));
    scratch.run_with_input(&proxy(ECHO), calls.collect::<String>()).exits(0);
    let (_, history) = history(&scratch);
    assert_eq!(history.len(), cases.len());
    for (call, (answer, status, result)) in history.iter().zip(&cases) {
        assert_eq!((call["status"].as_str(), &call["result"]), (Some(*status), result), "{answer}");
    }
}

#[test]
fn a_person_clears_doubt_and_empties_a_session_on_record() {
    let scratch = project("");
    scratch.run_with_input(&proxy("read -r line"), call(1, "act", &json!({}))).exits(2);
    let (id, calls) = history(&scratch);
    assert_eq!((&calls[0]["record"], &calls[0]["status"]), (&json!(2), &json!("unknown")));
    scratch.run(&["session", "resolve", "1", "ok"]).exits(2);
    scratch.run(&["session", "resolve", "2", "failed", "--by", "kim"]).exits(0);
    scratch.run(&["session", "resolve", "2", "ok"]).exits(2);
    assert!(scratch.run(&["session", "show", &id]).exits(0).stdout.contains("failed  bot  act"));
    scratch.run(&["session", "reset", &id, "--by", "kim"]).exits(0);
    scratch.run(&["session", "show", &id]).exits(2);
    let trail = scratch.run(&["audit", "list"]).exits(0).stdout;
    assert!(trail.contains("resolved  2: failed by kim") && trail.contains("session reset  mcp-"), "{trail}");
    scratch.run(&["audit", "verify"]).exits(0);
}

#[test]
fn a_faulty_lookup_or_option_in_the_manifest_is_named() {
    for (table, said) in [
        ("[[lookup]]\nfile = \"a.json\"", "has no `table`"),
        ("[[lookup]]\ntable = \"a\"", "just one of"),
        ("[[lookup]]\ntable = \"a\"\ntool = \"get\"", "both `tool` and `argument`"),
        ("[[lookup]]\ntable = \"a\"\nurl = \"http://{key}.example/a\"", "after its host"),
        ("[[lookup]]\ntable = \"a\"\nurl = \"http://shop.example/a\"", "after its host"),
        ("[[lookup]]\ntable = \"a\"\nfile = \"a\"\n[[lookup]]\ntable = \"a\"\nfile = \"b\"", "two lookups"),
        ("[lookup]\ntable = \"a\"", "a list of tables"),
        ("[guard]\nundecidable = \"allow\"", "`hold` or `deny`"),
        ("[guard]\nsession_seconds = 0", "a whole number from 1"),
    ] {
        let scratch = project("");
        scratch.write("meld.toml", format!("[[layer]]\nname = \"all\"\nrules = [\".\"]\n{table}"));
        let run = scratch.run(&["check"]).exits(1);
        assert!(format!("{}{}", run.stdout, run.stderr).contains(said), "{table}: {}", run.stderr);
    }
}
